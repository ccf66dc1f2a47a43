//! A translated shader's interface, joined with the types and the data flow of its WGSL.

use naga::{ArraySize, Handle, Module, ScalarKind, StructMember, Type, TypeInner};
use shaderport_translate::placement::{Number, Placement};
use shaderport_translate::{Member, Reflection, Resource, ResourceKind, Translation};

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
    /// As a manifest names it: after the struct that holds it, if that is the whole block.
    pub path: String,
    /// What the flow calls it.
    pub wgsl_name: String,
    pub glsl_type: String,
    pub kind: ScalarKind,
    /// How many numbers it holds.
    pub numbers: usize,
    /// The columns and rows of a matrix, or of each in an array.
    pub matrix: Option<(usize, usize)>,
    /// Code that the entry point calls names it, whether or not that code can run.
    pub is_named: bool,
    /// If WGSL has no member for just this: the block's variable, and the offset of each number.
    pub bytes: Option<(String, Vec<u32>)>,
}

impl UniformField {
    /// With its WGSL name, and no GLSL type.
    pub fn of(module: &Module, block: &str, name: &str, ty: Handle<Type>) -> Self {
        let (kind, numbers) = numbers(module, ty);
        Self {
            block: block.to_owned(),
            name: name.to_owned(),
            path: name.to_owned(),
            wgsl_name: name.to_owned(),
            glsl_type: String::new(),
            kind,
            numbers,
            matrix: matrix(module, ty),
            is_named: true,
            bytes: None,
        }
    }

    /// From where its numbers lie in `block`.
    fn placed(
        block: &Resource,
        name: &str,
        path: String,
        offset: u32,
        placement: &Placement,
    ) -> Option<Self> {
        let leaves = placement.leaves(&path, offset);
        let (kind, scalar) = match leaves.first()?.number {
            Number::Float | Number::Half => (ScalarKind::Float, "float"),
            Number::Int => (ScalarKind::Sint, "int"),
            Number::Uint | Number::Bool => (ScalarKind::Uint, "uint"),
        };
        let offsets = Vec::from_iter(leaves.into_iter().flat_map(|leaf| leaf.offsets));
        let (mut counts, mut item) = (Vec::new(), placement);
        while let Placement::Repeated(count, _, inner) = item {
            counts.push(*count as usize);
            item = inner;
        }
        Some(Self {
            block: block.glsl_name.clone(),
            name: name.to_owned(),
            wgsl_name: path.clone(),
            path,
            glsl_type: format!("{} of `{scalar}`", offsets.len()),
            kind,
            numbers: offsets.len(),
            matrix: match (kind, &counts[..]) {
                (ScalarKind::Float, &[.., columns @ 2..=4, rows]) => Some((columns, rows)),
                _ => None,
            },
            is_named: true,
            bytes: Some((block.name.clone(), offsets)),
        })
    }
}

impl ShaderAnalysis {
    pub fn of(translation: &Translation) -> Self {
        let module = flow::parse(translation);
        let mut this = Self {
            reflection: translation.reflection.clone(),
            reach: Reach::of(&module),
            module,
            flow: Flow::default(),
            not_followed: None,
        };
        let fields = this.uniform_fields();
        match Flow::with_uniforms(&this.module, &fields) {
            Ok(flow) => this.flow = flow,
            Err(cause) => {
                let named = fields.iter().filter(|field| field.is_named);
                this.flow.uniforms_read = named.map(|it| it.wgsl_name.as_str().into()).collect();
                let globals = this.reach.globals.iter();
                this.flow.buffers_read = globals.map(|name| name.as_str().into()).collect();
                this.not_followed = Some(cause);
            }
        }
        this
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
                let is_alone = members.len() == 1;
                fields.extend(
                    members
                        .iter()
                        .flat_map(|it| self.fields_of(resource, it, typed, is_alone)),
                );
            }
        }
        fields
    }

    /// One field, unless it is a struct that is all of its block, as in HLSL's `cbuffer { Constants c; }`.
    fn fields_of(
        &self,
        block: &Resource,
        member: &Member,
        typed: &[StructMember],
        is_alone: bool,
    ) -> Vec<UniformField> {
        let bytes = member.offset..member.offset + member.size;
        let mut holders = typed.iter().filter(|it| bytes.contains(&it.offset));
        let is_named = holders.any(|it| {
            it.name
                .as_ref()
                .is_some_and(|it| self.reach.fields.contains(it))
        });
        let twin = typed
            .iter()
            .find(|it| it.name.as_ref() == Some(&member.name));
        let placed = |name: &str, path: String, offset, placement: &Placement| {
            let field = UniformField::placed(block, name, path, offset, placement)?;
            Some(UniformField { is_named, ..field })
        };
        match (&member.placement, twin) {
            (Some(Placement::Struct(parts)), _) if is_alone => {
                let part = |(name, at, placement): &(String, u32, Placement)| {
                    placed(
                        name,
                        format!("{}.{name}", member.glsl_name),
                        member.offset + at,
                        placement,
                    )
                };
                parts.iter().filter_map(part).collect()
            }
            (_, Some(twin)) => vec![UniformField {
                name: member.glsl_name.clone(),
                path: member.glsl_name.clone(),
                glsl_type: member.glsl_type.clone(),
                is_named,
                ..UniformField::of(&self.module, &block.glsl_name, &member.name, twin.ty)
            }],
            // WGSL cannot place it, and has its parts.
            (Some(placement), None) => Vec::from_iter(placed(
                &member.glsl_name,
                member.glsl_name.clone(),
                member.offset,
                placement,
            )),
            (None, None) => Vec::new(),
        }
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
