//! One entry point of a WGSL file, as naga reads it.

use std::collections::HashSet;
use std::sync::Arc;

use naga::back::pipeline_constants::process_overrides;
use naga::compact::{KeepUnused, compact};
use naga::valid::ModuleInfo;
use naga::{
    AddressSpace, BuiltIn, Expression, GlobalVariable, Handle, ScalarKind, ShaderStage, TypeInner,
};
use shaderport_manifest::HandWrittenPass;
use shaderport_webgpu::Limit;
use shaderport_webgpu::layout::{IMMEDIATES, Visibility};

use crate::interface::{Aliases, Number, Varying};
use crate::types::{Struct, Type};

/// A WGSL file that naga has validated.
#[derive(Clone, Debug)]
pub struct Parsed {
    pub text: Arc<str>,
    pub module: Arc<naga::Module>,
    pub info: Arc<ModuleInfo>,
}

/// One entry point and the module around it.
pub struct Entry {
    pub file: String,
    pub text: Arc<str>,
    pub name: String,
    pub stage: ShaderStage,
    pub module: Arc<naga::Module>,
    pub info: Arc<ModuleInfo>,
    pub index: usize,
}

/// An input or an output of an entry point.
#[derive(Clone, Copy)]
pub struct Io<'a> {
    name: Option<&'a str>,
    pub binding: &'a naga::Binding,
    ty: Handle<naga::Type>,
}

impl Io<'_> {
    pub fn location(&self) -> Option<u32> {
        match *self.binding {
            naga::Binding::Location { location, .. } => Some(location),
            naga::Binding::BuiltIn(_) => None,
        }
    }

    pub fn is(&self, built_in: BuiltIn) -> bool {
        *self.binding == naga::Binding::BuiltIn(built_in)
    }
}

/// Its group and binding, if a host gives it its contents.
pub(super) fn place(global: &GlobalVariable) -> Option<naga::ResourceBinding> {
    let (group, binding) = IMMEDIATES;
    let immediates = naga::ResourceBinding { group, binding };
    (global.binding).or((global.space == AddressSpace::Immediate).then_some(immediates))
}

impl Entry {
    /// The entry point of this stage, which needs its `name` only if there are several. `Err` says why there is none.
    pub fn new(
        file: &str,
        parsed: Parsed,
        stage: ShaderStage,
        name: Option<&str>,
    ) -> Result<Self, String> {
        let Parsed { text, module, info } = parsed;
        let is_it = |point: &naga::EntryPoint| {
            point.stage == stage && name.is_none_or(|name| name == point.name)
        };
        let mut found =
            (0..module.entry_points.len()).filter(|&at| is_it(&module.entry_points[at]));
        let kind = format!("{stage:?}").to_lowercase();
        let index = match (found.next(), found.next(), name) {
            (Some(index), None, _) => Ok(index),
            (None, _, Some(name)) => Err(format!("no {kind} entry point is named `{name}`")),
            (None, _, None) => Err(format!("there is no {kind} entry point")),
            _ => Err(format!(
                "there are several {kind} entry points; name one under `[wgsl.pass]`"
            )),
        }?;
        Ok(Self {
            file: file.to_owned(),
            text,
            name: module.entry_points[index].name.clone(),
            stage,
            module,
            info,
            index,
        })
    }

    pub fn point(&self) -> &naga::EntryPoint {
        &self.module.entry_points[self.index]
    }

    pub fn visibility(&self) -> Visibility {
        match self.stage {
            ShaderStage::Vertex => Visibility::VERTEX,
            ShaderStage::Fragment => Visibility::FRAGMENT,
            _ => Visibility::COMPUTE,
        }
    }

    pub(super) fn inner(&self, ty: Handle<naga::Type>) -> &TypeInner {
        &self.module.types[ty].inner
    }

    pub fn inputs(&self) -> Vec<Io<'_>> {
        let arguments = self.point().function.arguments.iter();
        arguments
            .flat_map(|own| self.io(&own.name, &own.binding, own.ty))
            .collect()
    }

    pub fn outputs(&self) -> Vec<Io<'_>> {
        let result = self.point().function.result.iter();
        result
            .flat_map(|own| self.io(&None, &own.binding, own.ty))
            .collect()
    }

    fn io<'a>(
        &'a self,
        name: &'a Option<String>,
        binding: &'a Option<naga::Binding>,
        ty: Handle<naga::Type>,
    ) -> Vec<Io<'a>> {
        let name = name.as_deref();
        match self.inner(ty) {
            TypeInner::Struct { members, .. } => (members.iter())
                .flat_map(|own| self.io(&own.name, &own.binding, own.ty))
                .collect(),
            _ => Vec::from_iter(binding.iter().map(|binding| Io { name, binding, ty })),
        }
    }

    /// Those of its inputs or outputs that have a location.
    pub fn varyings(&self, all: &[Io<'_>], table: &HandWrittenPass) -> Vec<Varying> {
        let varying = |io: &Io<'_>| {
            let (size, scalar) = self.inner(io.ty).vector_size_and_scalar()?;
            Some(Varying {
                names: io.name.map_or(Vec::new(), |name| aliases(table, name)),
                location: io.location()?,
                number: number(scalar.kind),
                components: size.map_or(1, |size| size as usize),
            })
        };
        all.iter().filter_map(varying).collect()
    }

    pub fn io_type(&self, io: &Io<'_>) -> Type {
        Type::of(&self.module, io.ty, &mut Vec::new())
    }

    /// The variable at a group and binding.
    pub fn global(&self, group: u32, binding: u32) -> Option<Handle<GlobalVariable>> {
        let place = Some(naga::ResourceBinding { group, binding });
        (self.module.global_variables).fetch_if(|global| self::place(global) == place)
    }

    pub fn uses(&self, global: Handle<GlobalVariable>) -> bool {
        !self.info.get_entry_point(self.index)[global].is_empty()
    }

    /// The type of a buffer. Adds each struct in it to `structs`.
    pub fn data_type(&self, global: Handle<GlobalVariable>, structs: &mut Vec<Struct>) -> Type {
        Type::of(
            &self.module,
            self.module.global_variables[global].ty,
            structs,
        )
    }

    /// The offsets of the members of a block that the entry point's functions read. `None` when it is read whole.
    pub fn members_read(&self, global: Handle<GlobalVariable>) -> Option<HashSet<u32>> {
        let TypeInner::Struct { members, .. } = self.inner(self.module.global_variables[global].ty)
        else {
            return None;
        };
        let (mut read, mut own) = (HashSet::new(), naga::Module::clone(&self.module));
        own.entry_points = vec![self.point().clone()];
        compact(&mut own, KeepUnused::No);
        let wanted = place(&self.module.global_variables[global]);
        let global = own.global_variables.fetch_if(|own| place(own) == wanted);
        let functions = own.functions.iter().map(|(_, function)| function);
        for function in functions.chain([&own.entry_points[0].function]) {
            let is_it = |base| {
                Some(&function.expressions[base]) == global.map(Expression::GlobalVariable).as_ref()
            };
            for (_, expression) in function.expressions.iter() {
                match *expression {
                    Expression::AccessIndex { base, index } if is_it(base) => {
                        read.extend([members[index as usize].offset])
                    }
                    Expression::Load { pointer } if is_it(pointer) => return None,
                    _ => {}
                }
            }
        }
        Some(read)
    }

    /// Along each axis, the workgroup's size by default, and the constant that gives it.
    pub fn workgroup(&self) -> [(u32, Option<Handle<naga::Override>>); 3] {
        let module = &self.module;
        [0, 1, 2].map(|axis| {
            let (mut size, mut constant) = (self.point().workgroup_size[axis], None);
            let mut next = self
                .point()
                .workgroup_size_overrides
                .and_then(|sizes| sizes[axis]);
            while let Some(expression) = next.take() {
                match module.global_expressions[expression] {
                    Expression::Override(handle) => {
                        constant.get_or_insert(handle);
                        next = module.overrides[handle].init;
                    }
                    Expression::As { expr, .. } => next = Some(expr),
                    Expression::Literal(naga::Literal::U32(literal)) => size = literal,
                    Expression::Literal(naga::Literal::I32(literal)) => size = literal as u32,
                    _ => {}
                }
            }
            (size, constant)
        })
    }

    /// The bytes of workgroup memory that it uses, as WebGPU counts them. `constants` are by their keys.
    pub fn workgroup_bytes(&self, constants: &[(String, f64)]) -> u64 {
        let length_is_pending = |(_, ty): (_, &naga::Type)| matches!(ty.inner, TypeInner::Array { size, .. } if matches!(size, naga::ArraySize::Pending(_)));
        // An array whose length is a specialization constant has no size until those are set.
        let specialize = || {
            process_overrides(
                &self.module,
                &self.info,
                None,
                &constants.iter().cloned().collect(),
            )
        };
        let specialized = (self.module.types.iter().any(length_is_pending)).then(specialize);
        let (module, info) = match &specialized {
            Some(Ok((module, info))) => (&**module, &**info),
            _ => (&*self.module, &*self.info),
        };
        let uses = info.get_entry_point(self.index);
        (module.global_variables.iter())
            .filter(|(handle, own)| {
                own.space == AddressSpace::WorkGroup && !uses[*handle].is_empty()
            })
            .map(|(_, own)| u64::from(module.types[own.ty].inner.size(module.to_ctx())))
            .map(|bytes| bytes.next_multiple_of(16))
            .sum()
    }

    /// How much its inputs and outputs need of each limit, as WebGPU counts it.
    pub fn io_limits(&self) -> Vec<(Limit, u32)> {
        let (inputs, outputs) = (self.inputs(), self.outputs());
        let locations = |all: &[Io<'_>]| {
            let highest = all.iter().filter_map(Io::location).max();
            highest.map_or(0, |location| location.saturating_add(1))
        };
        let varyings = Limit::InterStageShaderVariables;
        match self.stage {
            ShaderStage::Vertex => {
                // Four clip distances take the last location that is free.
                let clips = outputs.iter().filter(|io| io.is(BuiltIn::ClipDistances));
                let clips =
                    clips.map(|io| self.inner(io.ty).size(self.module.to_ctx()).div_ceil(16));
                let taken = clips.fold(locations(&outputs), u32::saturating_add);
                vec![
                    (Limit::VertexAttributes, locations(&inputs)),
                    (varyings, taken),
                ]
            }
            ShaderStage::Fragment => {
                // Every built-in input but the position takes the room of a varying.
                let is_position = |io: &&Io<'_>| {
                    matches!(io.binding, naga::Binding::BuiltIn(BuiltIn::Position { .. }))
                };
                let count = inputs.iter().filter(|io| !is_position(io)).count() as u32;
                let taken = locations(&inputs).max(count);
                vec![
                    (varyings, taken),
                    (Limit::ColorAttachments, locations(&outputs)),
                ]
            }
            _ => Vec::new(),
        }
    }
}

/// The GLSL names that a WGSL name may stand for, the likeliest first.
pub fn aliases(table: &HandWrittenPass, name: &str) -> Aliases {
    let renamed = table.names.iter().filter(|(_, wgsl)| wgsl.as_str() == name);
    let unreserved = name.replace("_.", ".").replace("_[", "[");
    let unreserved = unreserved.strip_suffix('_').unwrap_or(&unreserved);
    // Upstream's binding of this name may be another of the port's.
    let is_taken = renamed.clone().count() > 0 && table.names.contains_key(name);
    (renamed.map(|(glsl, _)| glsl.as_str()))
        .chain((unreserved != name).then_some(unreserved))
        .chain((!is_taken).then_some(name))
        .map(str::to_owned)
        .collect()
}

pub fn number(kind: ScalarKind) -> Number {
    match kind {
        ScalarKind::Float => Number::Float,
        ScalarKind::Sint => Number::Sint,
        _ => Number::Uint,
    }
}
