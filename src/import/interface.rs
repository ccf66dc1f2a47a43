//! A translated shader's interface, joined with the types and the data flow of its WGSL.

use naga::{ArraySize, Expression, Handle, ImageClass, Module, ScalarKind, Type, TypeInner};
use shaderport_translate::{Reflection, Resource, ResourceKind, Translation};

use crate::import::flow::{self, Flow};

pub struct Interface {
    pub reflection: Reflection,
    pub module: Module,
    pub flow: Flow,
}

/// A member of a uniform block.
pub struct Field {
    pub name: String,
    pub wgsl_name: String,
    pub glsl_type: String,
    pub kind: ScalarKind,
    /// How many numbers it holds.
    pub numbers: usize,
}

impl Interface {
    pub fn of(translation: &Translation) -> Self {
        let module = flow::parse(translation);
        Self {
            reflection: translation.reflection.clone(),
            flow: Flow::of(&module),
            module,
        }
    }

    /// The type of a resource, or of one element if it is an array of bindings; and then also their number.
    pub fn type_of(&self, resource: &Resource) -> (Handle<Type>, Option<u32>) {
        let mut globals = self
            .module
            .global_variables
            .iter()
            .map(|(_, global)| global);
        let global = globals
            .find(|global| global.name.as_ref() == Some(&resource.name))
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

    pub fn image_class(&self, resource: &Resource) -> Option<ImageClass> {
        match self.inner(resource) {
            TypeInner::Image { class, .. } => Some(*class),
            _ => None,
        }
    }

    pub fn uniform_fields(&self) -> Vec<Field> {
        let mut fields = Vec::new();
        for resource in &self.reflection.resources {
            if let (
                ResourceKind::Buffer {
                    storage: false,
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
                    let (kind, numbers) = self.numbers(ty);
                    Some(Field {
                        name: member.glsl_name.clone(),
                        wgsl_name: member.name.clone(),
                        glsl_type: member.glsl_type.clone(),
                        kind,
                        numbers,
                    })
                }));
            }
        }
        fields
    }

    /// Whether any code, live or not, names the uniform field.
    pub fn mentions(&self, field: &Field) -> bool {
        let module = &self.module;
        let entry_points = module.entry_points.iter().map(|entry| &entry.function);
        let mut functions = module
            .functions
            .iter()
            .map(|(_, function)| function)
            .chain(entry_points);
        functions.any(|function| {
            function.expressions.iter().any(|(_, expression)| {
                let Expression::AccessIndex { base, index } = *expression else { return false };
                let Expression::GlobalVariable(block) = function.expressions[base] else { return false };
                matches!(&module.types[module.global_variables[block].ty].inner,
                    TypeInner::Struct { members, .. } if members[index as usize].name.as_ref() == Some(&field.wgsl_name))
            })
        })
    }

    /// The kind of a type's first number, and how many numbers it has.
    fn numbers(&self, ty: Handle<Type>) -> (ScalarKind, usize) {
        match &self.module.types[ty].inner {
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
                let (kind, each) = self.numbers(*base);
                (kind, each * length.get() as usize)
            }
            TypeInner::Struct { members, .. } => {
                (members.iter().map(|member| self.numbers(member.ty)))
                    .reduce(|(kind, sum), (_, more)| (kind, sum + more))
                    .unwrap_or((ScalarKind::Float, 0))
            }
            _ => (ScalarKind::Float, 0),
        }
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
