//! A translated shader's interface, joined with the types and the data flow of its WGSL.

use std::collections::BTreeSet;

use naga::{ArraySize, Handle, Module, ScalarKind, Type, TypeInner};
use shaderport_translate::{Reflection, Resource, ResourceKind, Translation};

use super::flow::{self, Flow};
use super::reach::Reach;

pub struct ShaderAnalysis {
    pub reflection: Reflection,
    pub module: Module,
    pub flow: Flow,
    /// What stopped the data flow, if anything. `flow` then says only that all that the code names is read.
    pub not_followed: Option<String>,
    pub reach: Reach,
}

/// A member of a uniform block.
#[derive(Clone)]
pub struct UniformField {
    pub block: String,
    pub name: String,
    pub wgsl_name: String,
    pub glsl_type: String,
    pub kind: ScalarKind,
    /// How many numbers it holds.
    pub numbers: usize,
    /// The columns and rows of a matrix, or of each in an array.
    pub matrix: Option<(usize, usize)>,
}

impl UniformField {
    /// With its WGSL name, and no GLSL type.
    pub fn of(module: &Module, block: &str, name: &str, ty: Handle<Type>) -> Self {
        let (kind, numbers) = numbers(module, ty);
        Self {
            block: block.to_owned(),
            name: name.to_owned(),
            wgsl_name: name.to_owned(),
            glsl_type: String::new(),
            kind,
            numbers,
            matrix: matrix(module, ty),
        }
    }
}

impl ShaderAnalysis {
    pub fn of(translation: &Translation) -> Self {
        let module = flow::parse(translation);
        let reach = Reach::of(&module);
        let (flow, not_followed) = match Flow::of(&module) {
            Ok(flow) => (flow, None),
            Err(cause) => {
                let names = |names: &BTreeSet<String>| {
                    names.iter().map(|name| name.as_str().into()).collect()
                };
                let flow = Flow {
                    uniforms_read: names(&reach.fields),
                    buffers_read: names(&reach.globals),
                    ..Flow::default()
                };
                (flow, Some(cause))
            }
        };
        Self {
            reflection: translation.reflection.clone(),
            module,
            flow,
            not_followed,
            reach,
        }
    }

    /// The type of a resource, or of one element if it is an array of bindings; and then also their number.
    pub fn type_of(&self, resource: &Resource) -> (Handle<Type>, Option<u32>) {
        let (_, global) = (self.module.global_variables.iter())
            .find(|(_, global)| global.name.as_ref() == Some(&resource.name))
            .expect("a resource is in its WGSL");
        match self.module.types[global.ty].inner {
            TypeInner::BindingArray {
                base,
                size: ArraySize::Constant(length),
            } => (base, Some(length.get())),
            _ => (global.ty, None),
        }
    }

    pub fn inner(&self, resource: &Resource) -> &TypeInner {
        &self.module.types[self.type_of(resource).0].inner
    }

    pub fn uniform_fields(&self) -> Vec<UniformField> {
        let mut fields = Vec::new();
        for resource in &self.reflection.resources {
            if let (
                ResourceKind::Buffer {
                    holds_uniforms: true,
                    members,
                    ..
                },
                TypeInner::Struct { members: typed, .. },
            ) = (&resource.kind, self.inner(resource))
            {
                fields.extend(members.iter().filter_map(|member| {
                    let ty = typed
                        .iter()
                        .find(|typed| typed.name.as_ref() == Some(&member.name))?
                        .ty;
                    Some(UniformField {
                        name: member.glsl_name.clone(),
                        glsl_type: member.glsl_type.clone(),
                        ..UniformField::of(&self.module, &resource.glsl_name, &member.name, ty)
                    })
                }));
            }
        }
        fields
    }

    /// The resources that the entry point refers to.
    pub fn resources(&self) -> impl Iterator<Item = &Resource> {
        let all = self.reflection.resources.iter();
        all.filter(|resource| self.reach.globals.contains(&resource.name))
    }

    /// Whether live code reads the uniform field.
    pub fn reads(&self, field: &UniformField) -> bool {
        self.flow.uniforms_read.contains(field.wgsl_name.as_str())
    }
}

/// The columns and rows of a matrix, or of each in an array.
pub fn matrix(module: &Module, ty: Handle<Type>) -> Option<(usize, usize)> {
    match module.types[ty].inner {
        TypeInner::Matrix { columns, rows, .. } => Some((columns as usize, rows as usize)),
        TypeInner::Array { base, .. } => matrix(module, base),
        _ => None,
    }
}

/// The kind of a type's first number, and how many numbers it has.
fn numbers(module: &Module, ty: Handle<Type>) -> (ScalarKind, usize) {
    match &module.types[ty].inner {
        TypeInner::Scalar(scalar) => (scalar.kind, 1),
        TypeInner::Vector { size, scalar } => (scalar.kind, *size as usize),
        TypeInner::Matrix {
            columns,
            rows,
            scalar,
        } => (scalar.kind, *columns as usize * *rows as usize),
        TypeInner::Array {
            base,
            size: ArraySize::Constant(length),
            ..
        } => {
            let (kind, each) = numbers(module, *base);
            (kind, each * length.get() as usize)
        }
        TypeInner::Struct { members, .. } => {
            (members.iter().map(|member| numbers(module, member.ty)))
                .reduce(|(kind, sum), (_, more)| (kind, sum + more))
                .unwrap_or((ScalarKind::Float, 0))
        }
        _ => (ScalarKind::Float, 0),
    }
}

/// The kind and the width of a stage input or output whose WGSL type is such as `vec3f` or `u32`.
pub fn shape(ty: &str) -> (ScalarKind, usize) {
    let kind = match () {
        () if ty.contains('u') => ScalarKind::Uint,
        () if ty.contains('i') => ScalarKind::Sint,
        () => ScalarKind::Float,
    };
    (
        kind,
        (2..=4)
            .find(|width| ty.starts_with(&format!("vec{width}")))
            .unwrap_or(1),
    )
}
