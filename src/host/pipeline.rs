//! A pass's state beside its layout: vertex buffers, depth, specialization constants and uniform values.

use std::fmt;

use naga::BuiltIn;
use serde::Serialize;
use shaderport_manifest::{self as manifest, DEPTH_OUTPUT, Draw, Uniform, VertexStep, element_of};

use super::shader::Shader;
use super::wiring::Declared;
use super::{Compare, Expression, Format, Part, Pass, Scalar, Shape, Slot, Stage, Type, as_text};

/// A depth attachment. A fragment that passes the test writes its depth.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Depth {
    /// The manifest's texture, or else `<pass>-depth`.
    pub texture: String,
    /// That texture's format.
    pub format: Format,
    /// The part of it that is drawn into.
    #[serde(flatten)]
    pub part: Part,
    /// The test of a fragment's depth against the stored one.
    pub compare: Compare,
}

/// Vertex inputs that are interleaved in one buffer.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct VertexBuffer {
    /// In bytes.
    pub stride: u32,
    /// Whether it steps with the instance, and not with the vertex.
    pub per_instance: bool,
    /// By location.
    pub attributes: Vec<VertexAttribute>,
}

/// One input in a vertex buffer.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct VertexAttribute {
    /// Its `@location`.
    pub location: u32,
    /// In bytes.
    pub offset: u32,
    /// How it is stored.
    #[serde(serialize_with = "as_text")]
    pub format: VertexFormat,
}

/// How a vertex input is stored. `Display` gives WebGPU's name for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum VertexFormat {
    /// Four bytes, read as 0 to 1.
    Unorm8x4,
    /// From one to four 32-bit numbers.
    Words(Scalar, u32),
}

/// What the manifest puts in a uniform.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Value {
    /// This, in every frame.
    Expression(Expression),
    /// The host's choice. The port was verified with values between these two.
    Range([f64; 2]),
    /// The host's choice.
    Free,
}

impl fmt::Display for VertexFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let &Self::Words(scalar, count) = self else {
            return f.write_str("unorm8x4");
        };
        f.write_str(match scalar {
            Scalar::I32 => "sint32",
            Scalar::U32 => "uint32",
            Scalar::F16 | Scalar::F32 => "float32",
        })?;
        if count > 1 {
            write!(f, "x{count}")
        } else {
            Ok(())
        }
    }
}

impl Value {
    fn of(uniform: &Uniform) -> Self {
        match (
            uniform.host.as_ref().or(uniform.value.as_ref()),
            uniform.range,
        ) {
            (Some(text), _) => Self::Expression(Expression::new(text)),
            (None, Some(range)) => Self::Range(range),
            (None, None) => Self::Free,
        }
    }
}

impl Pass {
    pub(super) fn add_pipeline_state(
        &mut self,
        shaders: &[Shader<'_>],
        declared: Option<Declared<'_>>,
    ) {
        if shaders[0].reflection.stage == Stage::Vertex {
            self.vertex_buffers = vertex_buffers(&self.inputs, declared);
        }
        let Some(declared) = declared else {
            return;
        };
        let last = &shaders[shaders.len() - 1];
        self.depth = depth(last, declared);
        let attached = self
            .targets
            .iter()
            .filter_map(|target| target.texture.as_deref());
        let mut attached = attached.chain(
            declared
                .wired(DEPTH_OUTPUT)
                .map(|wired| wired.resource.as_str()),
        );
        let first = attached.find(|name| declared.manifest.textures.contains_key(*name));
        self.samples = first.map_or(1, |name| Shape::declared(declared.manifest, name).samples);
        self.set_constants(declared);
        if self.stage == Stage::Compute
            && self
                .overrides
                .iter()
                .any(|constant| constant.value.is_some())
            && let Some((module, _)) = last.specialized(&self.overrides)
        {
            self.workgroup_size = Some(module.entry_points[0].workgroup_size);
        }
        self.set_uniforms(declared);
    }

    fn set_constants(&mut self, Declared { manifest, pass, .. }: Declared<'_>) {
        for constant in &mut self.overrides {
            let renamed = self
                .renamed
                .iter()
                .find(|rename| rename.wgsl == constant.name);
            let name = renamed
                .map_or(&constant.name, |rename| &rename.glsl)
                .as_str();
            let text = pass.constants.get(name).or(manifest.constants.get(name));
            constant.value = text.and_then(|text| {
                text.parse()
                    .ok()
                    .or(text.parse::<bool>().ok().map(f64::from))
            });
        }
    }

    fn set_uniforms(&mut self, Declared { manifest, pass, .. }: Declared<'_>) {
        // A block that has one of the manifest's buffers behind it holds no uniforms.
        for block in self
            .bindings
            .iter_mut()
            .filter(|binding| binding.resource.is_none())
        {
            let prefix = format!("{}.", block.name);
            for field in &mut block.fields {
                let keys = [format!("{prefix}{}", field.name), field.name.clone()];
                let tables = [&pass.uniforms, &manifest.uniforms];
                let own = tables
                    .iter()
                    .find_map(|table| keys.iter().find_map(|key| table.get(key.as_str())));
                field.value = own.map(Value::of);
                for (key, uniform) in tables.into_iter().rev().flatten() {
                    let path = key.strip_prefix(&prefix).unwrap_or(key);
                    if path
                        .split_once(['.', '['])
                        .is_some_and(|(outer, _)| outer == field.name)
                    {
                        field
                            .inner_values
                            .insert(path.to_owned(), Value::of(uniform));
                    }
                }
            }
        }
    }
}

fn depth(shader: &Shader<'_>, declared: Declared<'_>) -> Option<Depth> {
    let wired = declared.wired(DEPTH_OUTPUT);
    let writes_depth = (shader.outputs().iter())
        .any(|(binding, _)| **binding == naga::Binding::BuiltIn(BuiltIn::FragDepth));
    (wired.is_some() || writes_depth || declared.pass.draw == Some(Draw::Mesh)).then(|| Depth {
        texture: (wired.as_ref()).map_or(format!("{}-depth", declared.pass.name), |wired| {
            wired.resource.to_string()
        }),
        format: declared
            .format(DEPTH_OUTPUT)
            .unwrap_or(Format::Depth32Float),
        part: wired.as_ref().map(|wired| wired.part()).unwrap_or_default(),
        compare: wired
            .and_then(|wired| wired.write?.compare)
            .unwrap_or(Compare::LessEqual),
    })
}

/// One buffer for the inputs of each vertex, and one for those of each instance.
fn vertex_buffers(inputs: &[Slot], declared: Option<Declared<'_>>) -> Vec<VertexBuffer> {
    let mut buffers = [false, true].map(|per_instance| VertexBuffer {
        stride: 0,
        per_instance,
        attributes: Vec::new(),
    });
    let mut inputs: Vec<_> = inputs.iter().collect();
    inputs.sort_by_key(|input| input.location);
    for input in inputs {
        let given = |name: &str| declared?.pass.attributes.get(name);
        let whole = element_of(&input.name).map(|(whole, _)| whole);
        let whole = whole.filter(|whole| {
            given(&input.name).is_none() && (input.name.ends_with(']') || given(whole).is_some())
        });
        let given = given(whole.unwrap_or(&input.name));
        let format = vertex_format(&input.data_type, given.and_then(|given| given.format));
        let is_matrix = whole.is_some() && matches!(format, VertexFormat::Words(Scalar::F32, _));
        let step = given.and_then(|given| given.step);
        let buffer =
            &mut buffers[usize::from(step.map_or(is_matrix, |step| step == VertexStep::Instance))];
        buffer.attributes.push(VertexAttribute {
            location: input.location,
            offset: buffer.stride,
            format,
        });
        buffer.stride += match format {
            VertexFormat::Unorm8x4 => 4,
            VertexFormat::Words(_, count) => 4 * count,
        };
    }
    buffers
        .into_iter()
        .filter(|buffer| buffer.stride > 0)
        .collect()
}

fn vertex_format(ty: &Type, given: Option<manifest::VertexFormat>) -> VertexFormat {
    use manifest::VertexFormat::*;
    match (given, ty) {
        (Some(Unorm8x4), _) => VertexFormat::Unorm8x4,
        (Some(Float32), _) => VertexFormat::Words(Scalar::F32, 1),
        (Some(Float32x2), _) => VertexFormat::Words(Scalar::F32, 2),
        (Some(Float32x3), _) => VertexFormat::Words(Scalar::F32, 3),
        (None, &Type::Scalar { scalar }) => VertexFormat::Words(scalar, 1),
        (None, &Type::Vector { scalar, size }) => VertexFormat::Words(scalar, size),
        _ => VertexFormat::Words(Scalar::F32, 4),
    }
}
