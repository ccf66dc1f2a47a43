//! The port's WGSL as scalar code. It starts from naga's IR, before any back end adds its own
//! checks, so that only the author's operations appear.

mod expression;
mod function;
mod lines;
mod statement;
mod votes;

use std::collections::{HashMap, HashSet};

use naga::{AddressSpace, ArraySize, Handle, ScalarKind, TypeInner};
use shaderport_webgpu::{Dimension, Format};

use super::builder::{Builder, Signature};
use super::item::{Item, Pointer, Value};
use crate::code::op::Kind;
use crate::code::types::{Member, Texture, Type};
use crate::code::{
    Binding, BuiltIn, Control, Interpolation, Label, Modelled, Sampling, Shader, Site, Slot, Space,
    Stage, Wire,
};
pub use function::Library;
use lines::Lines;

/// A validated entry point.
pub struct Source<'a> {
    pub text: &'a str,
    pub module: &'a naga::Module,
    pub entry: &'a naga::EntryPoint,
    /// The value that the host gives an `override`.
    pub overrides: &'a dyn Fn(&naga::Override) -> Option<f64>,
}

struct Lowering<'a> {
    overrides: &'a dyn Fn(&naga::Override) -> Option<f64>,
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
    /// Those that a `let` names.
    named: HashSet<Handle<naga::Expression>>,
    parameters: Vec<Item>,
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
            named: HashSet::new(),
            parameters: Vec::new(),
            locals: Vec::new(),
            result: None,
            exits: [0; 2],
        }
    }
}

pub fn compile(source: &Source<'_>) -> Modelled<Shader> {
    let mut lowering = Lowering::new(source.text, source.module, source.overrides);
    lowering.entry_point(source.entry)?;
    lowering.finish()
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
        AddressSpace::Uniform | AddressSpace::Storage { .. } | AddressSpace::Immediate => {
            Ok(Space::Buffer)
        }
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
        ViewIndex => BuiltIn::ViewIndex,
        ClipDistances => BuiltIn::ClipDistance,
        PrimitiveIndex => BuiltIn::PrimitiveIndex,
        SampleIndex => BuiltIn::SampleIndex,
        SampleMask => BuiltIn::SampleMask,
        SubgroupSize => BuiltIn::SubgroupSize,
        SubgroupInvocationId => BuiltIn::Lane,
        SubgroupId => BuiltIn::SubgroupId,
        NumSubgroups => BuiltIn::Subgroups,
        other => return Err(format!("the built-in {other:?}")),
    })
}

fn texture(
    dim: naga::ImageDimension,
    is_layered: bool,
    class: naga::ImageClass,
) -> Modelled<Texture> {
    let mut texture = Texture {
        dimension: match (dim, is_layered) {
            (naga::ImageDimension::D1, _) => Dimension::D1,
            (naga::ImageDimension::D2, false) => Dimension::D2,
            (naga::ImageDimension::D2, true) => Dimension::D2Array,
            (naga::ImageDimension::D3, _) => Dimension::D3,
            (naga::ImageDimension::Cube, false) => Dimension::Cube,
            (naga::ImageDimension::Cube, true) => Dimension::CubeArray,
        },
        kind: Kind::Float,
        is_depth: class.is_depth(),
        is_multisampled: class.is_multisampled(),
        is_storage: false,
        format: None,
    };
    match class {
        naga::ImageClass::Sampled { kind: of, .. } => {
            texture.kind = kind(naga::Scalar { kind: of, width: 4 })?;
        }
        naga::ImageClass::Storage { format, .. } => {
            (texture.kind, texture.is_storage) = (kind(format.into())?, true);
            texture.format = Format::from_name(&format!("{format:?}").to_lowercase());
        }
        naga::ImageClass::Depth { .. } => {}
        naga::ImageClass::External => return Err("external textures".into()),
    }
    Ok(texture)
}

impl<'a> Lowering<'a> {
    fn new(
        text: &'a str,
        module: &'a naga::Module,
        overrides: &'a dyn Fn(&naga::Override) -> Option<f64>,
    ) -> Self {
        Self {
            overrides,
            module,
            lines: Lines::new(text),
            builder: Builder::default(),
            globals: HashMap::new(),
            signatures: HashMap::new(),
            pending: Vec::new(),
        }
    }

    /// Lowers every function that has been called.
    fn finish(mut self) -> Modelled<Shader> {
        while let Some(function) = self.pending.pop() {
            let signature = self.signatures[&function].clone();
            self.function(&self.module.functions[function], signature)?;
        }
        Ok(self.builder.finish())
    }

    fn callee(&mut self, function: Handle<naga::Function>) -> Modelled<Signature> {
        if !self.signatures.contains_key(&function) {
            let signature = self.signature(&self.module.functions[function])?;
            self.signatures.insert(function, signature);
            self.pending.push(function);
        }
        Ok(self.signatures[&function].clone())
    }

    fn declarations(&mut self) {
        for (handle, _) in self.module.overrides.iter() {
            // So that even one that is never read is declared.
            self.builder.site = self.lines.start(self.module.overrides.get_span(handle));
            self.overridable(handle).ok();
        }
        self.builder.site = Site::default();
        for (handle, global) in self.module.global_variables.iter() {
            if global.space == AddressSpace::WorkGroup && votes::is_vote(self.module, handle) {
                self.builder.shader.votes.push(self.builder.shader.shared);
            }
            // One that cannot be modelled matters only if this entry point uses it.
            if let Ok(item) = self.global(handle) {
                self.globals.insert(handle, item);
            }
        }
    }

    fn entry_point(&mut self, entry: &'a naga::EntryPoint) -> Modelled<()> {
        self.builder.shader.stage = match entry.stage {
            naga::ShaderStage::Vertex => Stage::Vertex,
            naga::ShaderStage::Fragment => Stage::Fragment,
            _ => Stage::Compute,
        };
        self.builder.shader.tests_early =
            entry.early_depth_test == Some(naga::EarlyDepthTest::Force);
        self.declarations();
        for axis in 0..3 {
            let by_override = entry.workgroup_size_overrides.and_then(|sizes| sizes[axis]);
            self.builder.shader.workgroup[axis] = match by_override {
                Some(size) => self.count(size)?,
                None => entry.workgroup_size[axis],
            };
        }
        let signature = self.signature(&entry.function)?;
        // naga's first expressions are the arguments.
        let declared = entry
            .function
            .expressions
            .iter()
            .map(|it| entry.function.expressions.get_span(it.0));
        for ((argument, item), span) in entry
            .function
            .arguments
            .iter()
            .zip(&signature.parameters)
            .zip(declared)
        {
            let wires = self.wires(
                argument.ty,
                &argument.binding,
                (&argument.name, self.lines.start(span)),
                &item.clone().value()?,
            )?;
            self.builder.shader.inputs.extend(wires);
        }
        if let Some((result, value)) = entry
            .function
            .result
            .as_ref()
            .zip(signature.result.as_ref())
        {
            self.builder.shader.outputs =
                self.wires(result.ty, &result.binding, (&None, Site::default()), value)?;
        }
        self.function(&entry.function, signature)
    }

    fn global(&mut self, handle: Handle<naga::GlobalVariable>) -> Modelled<Item> {
        let global = &self.module.global_variables[handle];
        let ty = self.ty(global.ty)?;
        let pointer = match (space(global.space)?, &global.binding) {
            (Space::Workgroup, _) => self.builder.shared(ty)?,
            (Space::Private, _) => {
                let initial = global.init.map(|init| self.global_value(init));
                self.variable(ty, initial.transpose()?)?
            }
            (space, at) => {
                let declared = Binding {
                    group: at.map_or(Binding::PUSH_CONSTANTS, |at| at.group),
                    binding: at.map_or(0, |at| at.binding),
                    element: 0,
                    name: global.name.clone().unwrap_or_default(),
                    type_name: self.module.types[global.ty]
                        .name
                        .clone()
                        .unwrap_or_default(),
                    site: self
                        .lines
                        .start(self.module.global_variables.get_span(handle)),
                    ty,
                    is_storage: matches!(global.space, AddressSpace::Storage { .. }),
                    is_used: false,
                    is_writable: self.is_writable(global),
                    is_coherent: !global.memory_decorations.is_empty()
                        || self.has_atomics(global.ty),
                };
                self.builder.resource(space, declared)
            }
        };
        self.reference(pointer)
    }

    fn is_writable(&self, global: &naga::GlobalVariable) -> bool {
        let mut ty = &self.module.types[global.ty].inner;
        if let TypeInner::BindingArray { base, .. } = ty {
            ty = &self.module.types[*base].inner;
        }
        match (global.space, ty) {
            (AddressSpace::Storage { access }, _)
            | (
                _,
                &TypeInner::Image {
                    class: naga::ImageClass::Storage { access, .. },
                    ..
                },
            ) => access != naga::StorageAccess::LOAD,
            _ => false,
        }
    }

    fn has_atomics(&self, ty: Handle<naga::Type>) -> bool {
        match &self.module.types[ty].inner {
            TypeInner::Array { base, .. } => self.has_atomics(*base),
            TypeInner::Struct { members, .. } => members.iter().any(|it| self.has_atomics(it.ty)),
            other => matches!(other, TypeInner::Atomic(_)),
        }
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
        Ok(self.builder.size(count))
    }

    fn overridable(&mut self, handle: Handle<naga::Override>) -> Modelled<Value> {
        let declared = &self.module.overrides[handle];
        let value = match ((self.overrides)(declared), declared.init) {
            (None, Some(default)) => self.global_value(default)?,
            (given, _) => {
                let kind = self.ty(declared.ty)?.kind();
                let bits = kind.bits(given.unwrap_or(0.0));
                self.builder.constant(kind, kind.number(bits))
            }
        };
        // One whose default is another override follows that one.
        if self.builder.known(value.first()).is_some() {
            let (id, name) = (declared.id.map(u32::from), declared.name.as_deref());
            self.builder
                .make_overridable(&value, id, name.unwrap_or(""));
        }
        Ok(value)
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
                let members = members.iter().map(|member| {
                    Ok(Member {
                        name: member.name.clone().unwrap_or_default(),
                        offset: member.offset,
                        ty: self.ty(member.ty)?,
                    })
                });
                Type::Struct(members.collect::<Modelled<_>>()?)
            }
            TypeInner::Image {
                dim,
                arrayed,
                class,
            } => Type::Handle(Some(texture(dim, arrayed, class)?)),
            TypeInner::Sampler { .. } => Type::Handle(None),
            _ => return Err("ray queries and cooperative matrices".into()),
        })
    }

    fn array_size(&mut self, size: ArraySize) -> Modelled<u32> {
        match size {
            ArraySize::Constant(count) => Ok(count.get()),
            ArraySize::Dynamic => Ok(0),
            ArraySize::Pending(by) => {
                let count = self.overridable(by)?.first();
                Ok(self.builder.size(count))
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
            result: signature.result,
            named: function.named_expressions.keys().copied().collect(),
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
        self.builder.control(Control::Return);
        Ok(())
    }

    fn wires(
        &mut self,
        ty: Handle<naga::Type>,
        binding: &Option<naga::Binding>,
        (name, site): (&Option<String>, Site),
        value: &Value,
    ) -> Modelled<Vec<Wire>> {
        let (slot, interpolation, sampling) = match (binding, &self.module.types[ty].inner) {
            (Some(naga::Binding::BuiltIn(name)), _) => {
                (Slot::BuiltIn(built_in(*name)?), &None, &None)
            }
            (
                Some(naga::Binding::Location {
                    location,
                    interpolation,
                    sampling,
                    blend_src,
                    ..
                }),
                _,
            ) => match blend_src {
                Some(1) => (Slot::SecondSource, interpolation, sampling),
                _ => (Slot::Location(*location), interpolation, sampling),
            },
            (None, TypeInner::Struct { members, .. }) => {
                let (mut wires, mut rest) = (Vec::new(), &value.registers[..]);
                let whole = self.module.types.get_span(ty);
                for member in members {
                    let ty = self.ty(member.ty)?;
                    let own;
                    (own, rest) = rest.split_at(ty.width() as usize);
                    let registers = own.to_vec();
                    let site = self
                        .lines
                        .member(whole, member.name.as_deref().unwrap_or(""));
                    wires.extend(self.wires(
                        member.ty,
                        &member.binding,
                        (&member.name, site),
                        &Value { registers, ty },
                    )?);
                }
                return Ok(wires);
            }
            _ => return Err("an input or output with no place".into()),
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
                kind: value.kind(),
                interpolation,
                sampling: match sampling {
                    Some(naga::Sampling::Centroid) => Sampling::Centroid,
                    Some(naga::Sampling::Sample) => Sampling::Sample,
                    _ => Sampling::Center,
                },
                name: name.clone().unwrap_or_default(),
                site,
                register,
            });
        Ok(wires.collect())
    }
}
