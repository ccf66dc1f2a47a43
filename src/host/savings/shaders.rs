//! What a run of a compute shader on symbols shows about its stores and its workgroups.

use std::collections::HashMap;

use shaderport_ir::analysis::coverage::{self, Coverage};
use shaderport_ir::analysis::last_workgroup::{self, Counter};
use shaderport_ir::code::{BuiltIn, Shader, Slot};
use shaderport_ir::front::wgsl;
use shaderport_ir::symbolic::{self, Algebra, Host, Memory, OwnBindings, Term, Terms};
use shaderport_plan::steps::{PassSteps, SecondDispatch};
use shaderport_plan::wgsl::Entry;
use shaderport_translate::placement::Number;

use crate::host::{Binding, BindingType, Expression, Limit, Node, Pass, Value};

/// A shader that takes more work than this saves nothing.
const STEPS: u64 = 2_000_000;
/// The longest loop that is unrolled.
const TURNS: usize = 16;

/// What is known of one pass. The default is nothing.
#[derive(Default)]
pub(in crate::host) struct Survey {
    /// By group and binding, the images that it never reads and stores whole tiles of.
    pub(super) tiled: HashMap<(u32, u32), Tiled>,
    pub(super) second_dispatch: Option<SecondDispatch>,
}

pub(super) struct Tiled {
    /// What each workgroup stores.
    pub tile: [u32; 2],
    /// Each axis along which it stores only below a uniform, with that uniform's value and what the shader divides it by.
    pub limits: Vec<(usize, String, u32)>,
}

impl Survey {
    /// `entry` is the pass's last stage.
    pub fn of(pass: &Pass, steps: &PassSteps, entry: &Entry) -> Self {
        Self::if_followed(pass, steps, entry).unwrap_or_default()
    }

    fn if_followed(pass: &Pass, steps: &PassSteps, entry: &Entry) -> Option<Self> {
        let is_image = |own: &&Binding| matches!(own.layout, BindingType::StorageTexture { .. });
        let may_exchange = entry.text.contains("atomicLoad");
        steps.invocations()?;
        if !may_exchange && !pass.bindings.iter().any(|own| is_image(&own)) {
            return None;
        }
        let shader = wgsl::compile(&wgsl::Source {
            text: "",
            module: &entry.module,
            entry: entry.point(),
            overrides: &|declared| {
                let mut given = pass.overrides.iter();
                given
                    .find(|own| declared.id.map(u32::from) == Some(own.id))?
                    .value
            },
        });
        let (shader, mut terms) = (shader.ok()?, Terms::new(Algebra::Exact, STEPS));
        let host = PassHost {
            shader: &shader,
            pass,
        };
        let outcome = symbolic::run(&mut terms, &shader, &host, TURNS).ok()?;
        let tiled = |index: usize| {
            let binding = host.binding(index).filter(is_image)?;
            if binding.count.is_some() || coverage::reads(&terms, &outcome, index) {
                return None;
            }
            let Coverage { tile, limits } =
                coverage::of(&terms, &outcome, shader.workgroup, index)?;
            let limits = limits.iter().map(|limit| {
                let (value, component, count) =
                    host.uniform(limit.binding, limit.offset, limit.is_float)?;
                let value = match count {
                    1 => format!("float({value})"),
                    _ => format!("vec{count}({value})[{component}]"),
                };
                Some((limit.axis, value, 1 << limit.halvings))
            });
            let limits = limits.collect::<Option<_>>()?;
            Some(((binding.group, binding.binding), Tiled { tile, limits }))
        };
        let counter = last_workgroup::counter(&terms, &outcome, &shader);
        let reads_grid =
            (shader.inputs.iter()).any(|own| own.slot == Slot::BuiltIn(BuiltIn::Groups));
        let second_dispatch =
            counter
                .zip(pass.bindings.last())
                .map(|(counter, last)| SecondDispatch {
                    is_per_slice: counter == Counter::PerSlice,
                    grid: reads_grid.then_some((last.group, last.binding.saturating_add(1))),
                });
        let has_room = [
            Limit::UniformBuffersPerShaderStage,
            Limit::BindingsPerBindGroup,
        ]
        .iter()
        .all(|limit| {
            pass.limits
                .get(limit)
                .is_none_or(|&used| used < limit.default_value())
        });
        let second_dispatch = second_dispatch.filter(|_| has_room || !reads_grid);
        (pass.workgroup_size == Some(shader.workgroup)).then(|| Self {
            tiled: (0..shader.bindings.len()).filter_map(tiled).collect(),
            second_dispatch: second_dispatch.filter(|own| own.shader(&entry.text).is_some()),
        })
    }
}

/// Gives a shader the integer uniforms that its manifest fixes.
struct PassHost<'a> {
    shader: &'a Shader,
    pass: &'a Pass,
}

impl<'a> PassHost<'a> {
    fn binding(&self, index: usize) -> Option<&'a Binding> {
        let wanted = &self.shader.bindings[index];
        let mut bindings = self.pass.bindings.iter().chain(&self.pass.immediates);
        bindings.find(|own| (own.group, own.binding) == (wanted.group, wanted.binding))
    }

    /// The value of the scalar or vector of this kind that has this byte, its component there, and how many it has.
    fn uniform(
        &self,
        binding: usize,
        offset: u32,
        is_float: bool,
    ) -> Option<(&'a Expression, usize, usize)> {
        let kinds: &[_] = if is_float {
            &[Number::Float]
        } else {
            &[Number::Int, Number::Uint]
        };
        self.binding(binding)?.fields.iter().find_map(|field| {
            let leaves = field.placement.as_ref()?.leaves(&field.name, field.offset);
            let ([leaf], Some(Value::Expression(value))) = (&leaves[..], &field.value) else {
                return None;
            };
            let is_plain = leaf.offsets.len() <= 4 && field.inner_values.is_empty();
            let component = leaf.offsets.iter().position(|&own| own == offset)?;
            (is_plain && kinds.contains(&leaf.number)).then_some((
                value,
                component,
                leaf.offsets.len(),
            ))
        })
    }
}

impl Host for PassHost<'_> {
    fn memory(&self, binding: usize) -> Memory {
        OwnBindings(self.shader).memory(binding)
    }

    fn sampler(&self, binding: usize) -> u32 {
        binding as u32
    }

    fn override_number(&self, index: usize) -> Option<u32> {
        Some(index as u32)
    }

    fn word(&self, terms: &mut Terms, binding: usize, offset: u32, indexed: Term) -> Option<Term> {
        if indexed != Term::FALSE {
            return None;
        }
        if let Some(lowered) = &self.binding(binding)?.lowered {
            let is_header = offset < lowered.buffer()?.texels_offset(lowered.stored);
            let address = terms.number(offset.into());
            return is_header.then(|| terms.unwritten_word(binding, address));
        }
        match self.uniform(binding, offset, false)?.0.tree {
            Some(Node::Number(number)) if f64::from(number as i32) == number => {
                Some(terms.number(number))
            }
            _ => None,
        }
    }
}
