//! Runs a shader on symbols, and names what the run's terms refer to.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use shaderport_ir::code::op::Kind;
use shaderport_ir::code::types::{Member, Type};
use shaderport_ir::code::{
    Binding, BuiltIn, Interpolation, Modelled, Sampling, Shader, Slot, Wire,
};
use shaderport_ir::front::wgsl;
use shaderport_ir::symbolic::{
    self, Algebra, Form, Host, Input, Memory, MemoryId, OUT_OF_STEPS, Outcome, OwnBindings, Range,
    Term, Terms,
};

use crate::import::interface::{UniformField, matrix};

/// The work that one try may take: about a second.
const STEPS: u64 = 2_000_000;
/// For each try, the most turns of a loop that are unrolled: if they are certain, and once one may be the last.
/// Unrolling gives exact counts of fetches, but can run out of steps.
const TRIES: [(usize, usize); 3] = [(1024, 32), (32, 8), (0, 0)];

pub(super) struct Run {
    pub shader: Shader,
    pub terms: Terms,
    pub outcome: Outcome,
    /// The names of the fields that hold matrices. To the scalar code they are arrays of vectors.
    pub matrices: BTreeSet<String>,
    /// By a block's name and a byte offset, the field that WGSL has no member for.
    fields: HashMap<(String, u32), Rc<Member>>,
}

impl Run {
    pub fn of(
        module: &naga::Module,
        uniforms: &[UniformField],
        vertex_index: Option<u32>,
    ) -> Modelled<Self> {
        let shader = wgsl::compile(&wgsl::Source {
            // It only gives line numbers.
            text: "",
            module,
            entry: &module.entry_points[0],
            overrides: &|_| None,
        })?;
        let members = module.types.iter().flat_map(|(_, ty)| match &ty.inner {
            naga::TypeInner::Struct { members, .. } => &members[..],
            _ => &[],
        });
        let matrices = members.filter(|member| matrix(module, member.ty).is_some());
        for (turns, uncertain_turns) in TRIES {
            let host = Survey {
                own: OwnBindings(&shader),
                vertex_index,
                uncertain_turns,
            };
            let mut terms = Terms::new(Algebra::Exact, STEPS);
            let outcome = symbolic::run(&mut terms, &shader, &host, turns);
            if terms.check_steps().is_ok() {
                return Ok(Self {
                    outcome: outcome?,
                    matrices: matrices.filter_map(|member| member.name.clone()).collect(),
                    fields: by_bytes(uniforms),
                    shader,
                    terms,
                });
            }
        }
        Err(OUT_OF_STEPS.into())
    }

    pub fn binding(&self, memory: MemoryId) -> Option<&Binding> {
        match memory {
            MemoryId::Bound(index) => self.shader.bindings.get(index as usize),
            MemoryId::Workgroup(_) => None,
        }
    }

    pub fn name(&self, memory: MemoryId) -> Rc<str> {
        self.binding(memory)
            .map_or("", |binding| &binding.name)
            .into()
    }

    /// The member at a byte offset, if `binding` is a uniform block.
    pub fn uniform_field<'a>(&'a self, binding: &'a Binding, offset: u32) -> Option<&'a Member> {
        if let Some(field) = self.fields.get(&(binding.name.clone(), offset)) {
            return Some(field);
        }
        match &binding.ty {
            Type::Struct(members) if !binding.is_storage => {
                members.iter().rfind(|member| member.offset <= offset)
            }
            _ => None,
        }
    }
}

fn by_bytes(uniforms: &[UniformField]) -> HashMap<(String, u32), Rc<Member>> {
    let mut fields = HashMap::new();
    for field in uniforms {
        let Some((variable, offsets)) = &field.bytes else {
            continue;
        };
        let is_vector = field.matrix.is_none() && offsets.is_sorted_by(|a, b| a + 4 == *b);
        let member = Rc::new(Member {
            name: field.wgsl_name.clone(),
            offset: offsets[0],
            // Only the numbers of a vector are told apart.
            ty: match is_vector {
                true => Type::vector(Kind::Float, offsets.len()),
                false => Type::Struct([].into()),
            },
        });
        fields.extend(
            offsets
                .iter()
                .map(|&at| ((variable.clone(), at), member.clone())),
        );
    }
    fields
}

/// The host of a run that surveys a shader, and proves nothing of it.
struct Survey<'a> {
    own: OwnBindings<'a>,
    vertex_index: Option<u32>,
    uncertain_turns: usize,
}

impl Host for Survey<'_> {
    fn memory(&self, binding: usize) -> Memory {
        self.own.memory(binding)
    }

    fn sampler(&self, binding: usize) -> u32 {
        self.own.sampler(binding)
    }

    fn override_number(&self, index: usize) -> Option<u32> {
        self.own.override_number(index)
    }

    /// Each input is an unknown of its own, with no range. So the invocation's id is not taken apart into its
    /// workgroup's and its local one, and no clamp is simplified away.
    fn input(&self, terms: &mut Terms, _: &Shader, wire: &Wire) -> Term {
        if let (Slot::BuiltIn(BuiltIn::VertexIndex), Some(index)) = (wire.slot, self.vertex_index) {
            return terms.constant(wire.kind, index.into());
        }
        let input = Input::Wire {
            slot: wire.slot,
            component: wire.component,
            kind: wire.kind,
            interpolation: Interpolation::Flat,
            sampling: Sampling::Center,
        };
        terms.unknown(Form::Input(input), &[], Range::ANY)
    }

    fn most_uncertain_turns(&self) -> usize {
        self.uncertain_turns
    }

    fn are_elements_alike(&self) -> bool {
        true
    }
}
