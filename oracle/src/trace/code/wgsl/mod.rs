//! The port's WGSL as scalar code. It starts from naga's IR, before any back end adds its own
//! checks, so that only the author's operations appear.

mod expression;
mod lines;
mod statement;

use std::collections::HashMap;

use naga::{AddressSpace, ArraySize, Handle, ScalarKind, TypeInner};

use super::builder::{Builder, Item, Pointer, Signature, Value};
use super::op::Kind;
use super::types::Type;
use super::{BuiltIn, Instruction, Interpolation, Label, Modelled, Shader, Slot, Space, Wire};
use lines::Lines;

/// A validated entry point.
pub(crate) struct Source<'a> {
    pub text: &'a str,
    pub module: &'a naga::Module,
    pub entry: &'a naga::EntryPoint,
    /// The value that the host gives an `override`.
    pub overrides: &'a dyn Fn(&naga::Override) -> Option<f64>,
}

struct Lowering<'a> {
    source: &'a Source<'a>,
    module: &'a naga::Module,
    lines: Lines<'a>,
    builder: Builder,
    globals: HashMap<Handle<naga::GlobalVariable>, Item>,
    signatures: HashMap<Handle<naga::Function>, Signature>,
    /// Called, and not lowered yet.
    pending: Vec<Handle<naga::Function>>,
}

/// The function that is being lowered, or the module's own expressions.
struct Scope<'a> {
    expressions: &'a naga::Arena<naga::Expression>,
    items: HashMap<Handle<naga::Expression>, Item>,
    parameters: Vec<Item>,
    argument_types: Vec<Handle<naga::Type>>,
    locals: Vec<Pointer>,
    result: Option<Value>,
    /// Where `break` and `continue` go.
    exits: [Label; 2],
}

impl<'a> Scope<'a> {
    fn new(expressions: &'a naga::Arena<naga::Expression>) -> Self {
        Self {
            expressions,
            items: HashMap::new(),
            parameters: Vec::new(),
            argument_types: Vec::new(),
            locals: Vec::new(),
            result: None,
            exits: [0; 2],
        }
    }
}

pub(crate) fn compile(source: &Source<'_>) -> Modelled<Shader> {
    let mut lowering = Lowering {
        source,
        module: source.module,
        lines: Lines::new(source.text),
        builder: Builder::default(),
        globals: HashMap::new(),
        signatures: HashMap::new(),
        pending: Vec::new(),
    };
    lowering.entry_point()?;
    while let Some(function) = lowering.pending.pop() {
        let signature = lowering.signatures[&function].clone();
        lowering.function(&source.module.functions[function], signature)?;
    }
    Ok(lowering.builder.finish())
}

fn kind(scalar: naga::Scalar) -> Modelled<Kind> {
    match (scalar.kind, scalar.width) {
        (ScalarKind::Float, 4) => Ok(Kind::Float),
        (ScalarKind::Float, 2) => Ok(Kind::Half),
        (ScalarKind::Sint, 4) => Ok(Kind::Sint),
        (ScalarKind::Uint, 4) => Ok(Kind::Uint),
        (ScalarKind::Bool, _) => Ok(Kind::Bool),
        (_, bytes) => Err(format!("{}-bit numbers", 8 * bytes)),
    }
}

fn space(space: AddressSpace) -> Modelled<Space> {
    match space {
        AddressSpace::Function | AddressSpace::Private => Ok(Space::Private),
        AddressSpace::WorkGroup => Ok(Space::Workgroup),
        AddressSpace::Uniform | AddressSpace::Storage { .. } => Ok(Space::Buffer),
        AddressSpace::Handle => Ok(Space::Handle),
        other => Err(format!("the address space {other:?}")),
    }
}

fn built_in(built_in: naga::BuiltIn) -> Modelled<BuiltIn> {
    use naga::BuiltIn::*;
    Ok(match built_in {
        Position { .. } => BuiltIn::Position,
        VertexIndex => BuiltIn::VertexIndex,
        InstanceIndex => BuiltIn::InstanceIndex,
        FrontFacing => BuiltIn::FrontFacing,
        FragDepth => BuiltIn::Depth,
        GlobalInvocationId => BuiltIn::GlobalId,
        LocalInvocationId => BuiltIn::LocalId,
        LocalInvocationIndex => BuiltIn::LocalIndex,
        WorkGroupId => BuiltIn::GroupId,
        NumWorkGroups => BuiltIn::Groups,
        other => return Err(format!("the built-in {other:?}")),
    })
}

impl<'a> Lowering<'a> {
    fn entry_point(&mut self) -> Modelled<()> {
        let entry = self.source.entry;
        for (handle, global) in self.module.global_variables.iter() {
            // One that cannot be modelled matters only if this entry point uses it.
            if let Ok(item) = self.global(global) {
                self.globals.insert(handle, item);
            }
        }
        for axis in 0..3 {
            let by_override = entry.workgroup_size_overrides.and_then(|sizes| sizes[axis]);
            self.builder.shader.workgroup[axis] = match by_override {
                Some(size) => self.count(size)?,
                None => entry.workgroup_size[axis],
            };
        }
        let signature = self.signature(&entry.function)?;
        for (argument, item) in entry.function.arguments.iter().zip(&signature.parameters) {
            let wires = self.wires(argument.ty, &argument.binding, &item.clone().value()?)?;
            self.builder.shader.inputs.extend(wires);
        }
        if let Some((result, value)) = entry
            .function
            .result
            .as_ref()
            .zip(signature.result.as_ref())
        {
            self.builder.shader.outputs = self.wires(result.ty, &result.binding, value)?;
        }
        self.function(&entry.function, signature)
    }

    fn global(&mut self, global: &naga::GlobalVariable) -> Modelled<Item> {
        let ty = self.ty(global.ty)?;
        let pointer = match (space(global.space)?, &global.binding) {
            (Space::Workgroup, _) => self.builder.shared(ty)?,
            (space, Some(at)) => self.builder.resource(space, at.group, at.binding, ty),
            (_, None) => {
                let initial = global.init.map(|init| self.global_value(init));
                self.variable(ty, initial.transpose()?)?
            }
        };
        self.reference(pointer)
    }

    /// naga does not load a texture or a sampler: its variable is its value.
    fn reference(&mut self, to: Pointer) -> Modelled<Item> {
        Ok(match to.ty {
            Type::Handle(_) => Item::Value(self.builder.load(&to)?),
            _ => Item::Pointer(to),
        })
    }

    fn variable(&mut self, ty: Type, initial: Option<Value>) -> Modelled<Pointer> {
        let zero = self.builder.constant(ty.kind(), 0.0).first();
        Ok(self.builder.variable(ty, initial.as_ref(), zero)?.0)
    }

    fn global_value(&mut self, expression: Handle<naga::Expression>) -> Modelled<Value> {
        let folded = std::mem::replace(&mut self.builder.folds, true);
        let value = self.value(&mut Scope::new(&self.module.global_expressions), expression);
        self.builder.folds = folded;
        value
    }

    fn count(&mut self, expression: Handle<naga::Expression>) -> Modelled<u32> {
        let count = self.global_value(expression)?.first();
        Ok(self.builder.known(count).unwrap_or(0.0) as u32)
    }

    fn overridable(&mut self, handle: Handle<naga::Override>) -> Modelled<Value> {
        let declared = &self.module.overrides[handle];
        match ((self.source.overrides)(declared), declared.init) {
            (Some(number), _) => {
                let kind = self.ty(declared.ty)?.kind();
                Ok(self.builder.constant(kind, kind.number(kind.bits(number))))
            }
            (None, Some(default)) => self.global_value(default),
            (None, None) => Err("an override with no value".into()),
        }
    }

    fn ty(&mut self, handle: Handle<naga::Type>) -> Modelled<Type> {
        Ok(match self.module.types[handle].inner {
            TypeInner::Scalar(scalar) | TypeInner::Atomic(scalar) => Type::Scalar(kind(scalar)?),
            TypeInner::Vector { size, scalar } => Type::vector(kind(scalar)?, size as usize),
            TypeInner::Matrix {
                columns,
                rows,
                scalar,
            } => Type::matrix(kind(scalar)?, columns as usize, rows as usize),
            TypeInner::Array { base, size, stride } => {
                Type::sequence(self.ty(base)?, self.array_size(size)?, stride)
            }
            TypeInner::BindingArray { base, size } => match self.ty(base)? {
                handle @ Type::Handle(_) => Type::sequence(handle, self.array_size(size)?, 1),
                _ => return Err("arrays of buffers".into()),
            },
            TypeInner::Struct { ref members, .. } => {
                let members = members
                    .iter()
                    .map(|member| Ok((member.offset, self.ty(member.ty)?)));
                Type::Struct(members.collect::<Modelled<_>>()?)
            }
            TypeInner::Image { .. } | TypeInner::Sampler { .. } => Type::Handle(0),
            _ => return Err("ray queries and cooperative matrices".into()),
        })
    }

    fn array_size(&mut self, size: ArraySize) -> Modelled<u32> {
        match size {
            ArraySize::Constant(count) => Ok(count.get()),
            ArraySize::Dynamic => Ok(0),
            ArraySize::Pending(by) => {
                let count = self.overridable(by)?.first();
                Ok(self.builder.known(count).unwrap_or(0.0) as u32)
            }
        }
    }

    fn signature(&mut self, function: &naga::Function) -> Modelled<Signature> {
        let mut parameters = Vec::new();
        for argument in &function.arguments {
            parameters.push(match self.module.types[argument.ty].inner {
                TypeInner::Pointer { base, space: of } => {
                    let ty = self.ty(base)?;
                    Item::Pointer(Pointer::new(space(of)?, self.builder.register(0.0), ty))
                }
                _ => Item::Value(self.fresh(argument.ty)?),
            });
        }
        let result = function.result.as_ref().map(|result| self.fresh(result.ty));
        Ok(Signature {
            start: self.builder.label(),
            parameters,
            result: result.transpose()?,
        })
    }

    fn fresh(&mut self, ty: Handle<naga::Type>) -> Modelled<Value> {
        let ty = self.ty(ty)?;
        self.builder.fresh(ty)
    }

    fn function(&mut self, function: &'a naga::Function, signature: Signature) -> Modelled<()> {
        self.builder.place(signature.start);
        let mut scope = Scope {
            parameters: signature.parameters,
            argument_types: function
                .arguments
                .iter()
                .map(|argument| argument.ty)
                .collect(),
            result: signature.result,
            ..Scope::new(&function.expressions)
        };
        for (handle, local) in function.local_variables.iter() {
            self.builder.site = self.lines.start(function.local_variables.get_span(handle));
            let initial = local
                .init
                .map(|init| self.value(&mut scope, init))
                .transpose()?;
            let ty = self.ty(local.ty)?;
            scope.locals.push(self.variable(ty, initial)?);
        }
        self.block(&mut scope, &function.body)?;
        self.builder.emit(Instruction::Return);
        Ok(())
    }

    fn wires(
        &mut self,
        ty: Handle<naga::Type>,
        binding: &Option<naga::Binding>,
        value: &Value,
    ) -> Modelled<Vec<Wire>> {
        let (slot, interpolation) = match (binding, &self.module.types[ty].inner) {
            (Some(naga::Binding::BuiltIn(name)), _) => (Slot::BuiltIn(built_in(*name)?), &None),
            (
                Some(naga::Binding::Location {
                    location,
                    interpolation,
                    blend_src: None,
                    ..
                }),
                _,
            ) => (Slot::Location(*location), interpolation),
            (None, TypeInner::Struct { members, .. }) => {
                let (mut wires, mut rest) = (Vec::new(), &value.registers[..]);
                for member in members {
                    let ty = self.ty(member.ty)?;
                    let own;
                    (own, rest) = rest.split_at(ty.width() as usize);
                    let registers = own.to_vec();
                    wires.extend(self.wires(
                        member.ty,
                        &member.binding,
                        &Value { registers, ty },
                    )?);
                }
                return Ok(wires);
            }
            _ => return Err("blending from two sources".into()),
        };
        let interpolation = match interpolation {
            Some(naga::Interpolation::Flat) => Interpolation::Flat,
            Some(naga::Interpolation::Linear) => Interpolation::Linear,
            _ => Interpolation::Perspective,
        };
        let wires = (0..)
            .zip(&value.registers)
            .map(|(component, &register)| Wire {
                slot,
                component,
                interpolation,
                register,
            });
        Ok(wires.collect())
    }
}
