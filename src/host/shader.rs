//! One translated stage, with what naga knows of its WGSL.

use std::borrow::Cow;

use naga::back::pipeline_constants::process_overrides;
use naga::valid::{Capabilities, FunctionInfo, ModuleInfo, ValidationFlags, Validator};
use naga::{ArraySize, Expression, GlobalVariable, Handle, Module, TypeInner};
use shaderport_manifest::Manifest;
use shaderport_translate::{Reflection, Resource, Translation, has_only_finite_loops};

use super::{Override, Stage, Visibility};
use crate::import::flow;

pub(super) struct Shader<'a> {
    pub reflection: &'a Reflection,
    pub module: Module,
    pub info: ModuleInfo,
}

/// An input or output of the entry point.
pub(super) type Io<'a> = (&'a naga::Binding, Handle<naga::Type>);

impl<'a> Shader<'a> {
    pub fn of(translation: &'a Translation) -> Self {
        let validated = "the translator validates its output";
        let module = flow::slices::joined(flow::parse(translation))
            .unwrap_or_else(|| naga::front::wgsl::parse_str(&translation.wgsl).expect(validated));
        let mut validator = Validator::new(ValidationFlags::empty(), Capabilities::all());
        Self {
            reflection: &translation.reflection,
            info: validator.validate(&module).expect(validated),
            module,
        }
    }

    pub fn visibility(&self) -> Visibility {
        match self.reflection.stage {
            Stage::Vertex => Visibility::VERTEX,
            Stage::Fragment => Visibility::FRAGMENT,
            _ => Visibility::COMPUTE,
        }
    }

    /// What the entry point uses, through the functions that it calls too.
    pub fn uses(&self) -> &FunctionInfo {
        self.info.get_entry_point(0)
    }

    /// With its specialization constants set. `None` if their values make it invalid.
    pub fn specialized(
        &self,
        overrides: &[Override],
    ) -> Option<(Cow<'_, Module>, Cow<'_, ModuleInfo>)> {
        let own = overrides.iter().filter(|constant| {
            self.reflection
                .overrides
                .iter()
                .any(|(_, id)| *id == constant.id)
        });
        let values = own.filter_map(|constant| Some((constant.id.to_string(), constant.value?)));
        process_overrides(&self.module, &self.info, None, &values.collect()).ok()
    }

    pub fn global(&self, resource: &Resource) -> Handle<GlobalVariable> {
        let place = Some(naga::ResourceBinding {
            group: resource.group,
            binding: resource.binding,
        });
        (self.module.global_variables)
            .fetch_if(|global| global.binding == place)
            .expect("a resource is in its WGSL")
    }

    /// Whether any function has a use for this member of a block, or for all of the block.
    pub fn accesses(&self, block: &Resource, member: &str) -> bool {
        let global = self.global(block);
        let TypeInner::Struct { members, .. } = &self.module.types[self.type_of(block).0].inner
        else {
            return true;
        };
        let called = self.module.functions.iter().map(|(_, function)| function);
        let entries = self.module.entry_points.iter().map(|entry| &entry.function);
        called.chain(entries).any(|function| {
            let is_block = |base| function.expressions[base] == Expression::GlobalVariable(global);
            function
                .expressions
                .iter()
                .any(|(_, expression)| match *expression {
                    Expression::AccessIndex { base, index } => {
                        is_block(base) && members[index as usize].name.as_deref() == Some(member)
                    }
                    Expression::Load { pointer } => is_block(pointer),
                    _ => false,
                })
        })
    }

    /// The type of a resource or, for an array of bindings, that of one element and their number.
    pub fn type_of(&self, resource: &Resource) -> (Handle<naga::Type>, Option<u32>) {
        let ty = self.module.global_variables[self.global(resource)].ty;
        match self.module.types[ty].inner {
            TypeInner::BindingArray {
                base,
                size: ArraySize::Constant(length),
            } => (base, Some(length.get())),
            _ => (ty, None),
        }
    }

    pub fn inputs(&self) -> Vec<Io<'_>> {
        let arguments = self.module.entry_points[0].function.arguments.iter();
        arguments
            .flat_map(|argument| self.flatten(&argument.binding, argument.ty))
            .collect()
    }

    pub fn outputs(&self) -> Vec<Io<'_>> {
        let result = self.module.entry_points[0].function.result.iter();
        result
            .flat_map(|result| self.flatten(&result.binding, result.ty))
            .collect()
    }

    fn flatten<'b>(
        &'b self,
        binding: &'b Option<naga::Binding>,
        ty: Handle<naga::Type>,
    ) -> Vec<Io<'b>> {
        match (binding, &self.module.types[ty].inner) {
            (None, TypeInner::Struct { members, .. }) => (members.iter())
                .flat_map(|member| self.flatten(&member.binding, member.ty))
                .collect(),
            _ => binding.iter().map(|binding| (binding, ty)).collect(),
        }
    }
}

/// Whether a native host compiles this shader without the counter that wgpu adds to each loop.
pub(crate) fn needs_no_loop_counter(manifest: &Manifest, wgsl: &str) -> bool {
    !manifest.target.keep_loop_counter && has_only_finite_loops(wgsl)
}

pub(super) fn location((binding, _): &Io<'_>) -> Option<u32> {
    match binding {
        naga::Binding::Location { location, .. } => Some(*location),
        naga::Binding::BuiltIn(_) => None,
    }
}
