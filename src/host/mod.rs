//! What a host must create, bind and run for a port.
//!
//! A [`Description`] is the plan that the oracle executes, with the names that the translator gave things.
//! `shaderport inspect --json` serialises it, and the target's limits, `bindings.rs` and the runners are read from it.

mod bindings;
mod describe;
pub(crate) mod limits;
pub(crate) mod runner;
pub(crate) mod rust;
pub(crate) mod savings;
mod shader;
mod slices;
mod text;
mod usage;

use std::collections::BTreeMap;
use std::fmt::Display;

use serde::{Serialize, Serializer};
pub use shaderport_manifest::{
    BlendFactor, BlendOperation, Compare, Filter, Node, Sampling, Setting, Wrap,
};
pub use shaderport_plan::Expression;
use shaderport_plan::Plan;
pub use shaderport_plan::resources::{Contents, Shape};
pub use shaderport_plan::steps::{Indirect, Step};
pub use shaderport_plan::types::{Member, Scalar, Struct, Type};
pub use shaderport_plan::uniforms::Value;
pub use shaderport_plan::vertices::{VertexAttribute, VertexBuffer, VertexFormat};
pub use shaderport_plan::wiring::Part;
pub use shaderport_translate::{Stage, image};
pub use shaderport_webgpu::layout::{
    Access, BindingType, BufferType, Dimension, SampleType, SamplerType, Visibility,
};
pub use shaderport_webgpu::{Feature, Format, Limit};

pub(crate) use shader::needs_no_loop_counter;

/// A port, or one shader, as its host sees it. `Display` gives the text of `shaderport inspect`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Description {
    format: u32,
    /// The port's or the file's name.
    pub name: String,
    /// The optional features that any pass needs, by name.
    pub features: Vec<Feature>,
    /// What the host may set in each frame.
    pub parameters: Vec<Parameter>,
    /// In running order.
    pub passes: Vec<Pass>,
    /// The host's inputs, then what the passes write.
    pub textures: Vec<Texture>,
    /// The storage buffers.
    pub buffers: Vec<Buffer>,
    /// What a host does in each frame, in order.
    pub steps: Vec<Step>,
    /// In the order in which they apply.
    pub rewrites: Vec<Rewrite>,
    /// The names of the port's variants, each of which has a description of its own.
    pub variants: Vec<String>,
    #[serde(skip)]
    pub(crate) plan: Plan,
}

/// A setting of the port's. Its name is a fact in expressions.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Parameter {
    /// In the manifest.
    pub name: String,
    /// What the scenes ran with.
    pub default: Setting,
    /// The values of each component that were verified. Absent for a boolean.
    pub range: Option<[f64; 2]>,
    /// It takes only whole numbers.
    pub whole: bool,
    /// What it does.
    pub about: Option<String>,
}

/// One pipeline.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Pass {
    /// Its WGSL is `<name>.wgsl` and, if it draws, `<name>.vert.wgsl`.
    pub name: String,
    /// Its last stage.
    #[serde(serialize_with = "as_text")]
    pub stage: Stage,
    /// Of a compute pass.
    pub workgroup_size: Option<[u32; 3]>,
    /// Whether upstream has a vertex shader for it. Otherwise a full-screen triangle is generated.
    pub own_vertex_shader: bool,
    /// Per pixel or invocation, in live code, on the costliest path.
    pub fetches: Option<Fetches>,
    /// By group and binding.
    pub bindings: Vec<Binding>,
    /// Its push constants, if they are immediates. They are in no bind group, so their group and binding mean nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub immediates: Option<Binding>,
    /// What the first stage takes at each location.
    pub inputs: Vec<Slot>,
    /// What the last stage gives at each location.
    pub targets: Vec<Target>,
    /// How the oracle lays out the vertex inputs. A host may lay them out otherwise.
    pub vertex_buffers: Vec<VertexBuffer>,
    /// Its depth attachment.
    pub depth: Option<Depth>,
    /// The samples in each pixel of its attachments.
    pub samples: u32,
    /// The specialization constants that a host can set.
    pub overrides: Vec<Override>,
    /// Everything whose WGSL name is not its GLSL name.
    pub renamed: Vec<Rename>,
    /// The layout of each struct in a buffer, innermost first.
    pub structs: Vec<Struct>,
    /// The optional features that its WGSL and its textures need.
    pub features: Vec<Feature>,
    /// How much it needs of each limit that it uses at all.
    pub limits: BTreeMap<Limit, u32>,
}

/// One entry of a bind group.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Binding {
    /// Its bind group.
    pub group: u32,
    /// Its number in the group.
    pub binding: u32,
    /// What the GLSL asks for, which differs only where it had to be renumbered.
    pub declared_binding: Option<u32>,
    /// In the GLSL. A sampler that was split off has its texture's.
    pub name: String,
    /// The variable's name in the WGSL.
    pub wgsl_name: String,
    /// Its type as the WGSL spells it.
    #[serde(rename = "type")]
    pub wgsl_type: String,
    /// The stages that see it.
    #[serde(serialize_with = "stage_names")]
    pub visibility: Visibility,
    /// The length of an array of bindings.
    pub count: Option<u32>,
    /// What the layout says of it.
    pub layout: BindingType,
    /// The manifest's input, texture or buffer that is bound here.
    pub resource: Option<String>,
    /// The format of that resource, if it is a texture.
    pub format: Option<Format>,
    /// Whether it is as an earlier frame left it.
    pub previous_frame: bool,
    /// How many frames ago that was, or 0.
    pub frames_ago: u32,
    /// What it stands for, if upstream has an image here that the target cannot bind.
    pub lowered: Option<image::LoweredImage>,
    /// If that is a buffer, each image in it. The host makes the buffer and writes its header.
    pub images: Vec<BufferedImage>,
    /// The part of the texture that it sees.
    #[serde(flatten)]
    pub part: Part,
    /// The state of the sampler that is bound here.
    pub sampler: Option<Sampling>,
    /// Of a texture that is read.
    pub fetches: Option<Fetches>,
    /// A block's members, by offset.
    pub fields: Vec<Field>,
    /// A block's type.
    pub data_type: Option<Type>,
    /// Whether an entry point reaches it.
    #[serde(skip)]
    is_used: bool,
}

/// A texture, or one level of it, that a binding's buffer stands for while its pass runs.
///
/// Before the pass, the host copies the texture into its place in the buffer.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct BufferedImage {
    /// In the GLSL: `trail`, or `mips[3]`.
    pub name: String,
    /// The manifest's input or texture.
    pub resource: Option<String>,
    /// Whether that is as an earlier frame left it.
    pub previous_frame: bool,
    /// How many frames ago that was, or 0.
    pub frames_ago: u32,
    /// The part of the texture. An `element` is a level if the texture has several;
    /// those past the last level stand for that level, and are not copied back.
    #[serde(flatten)]
    pub part: Part,
    /// Whether the host copies it back into the texture after the pass.
    pub copied_back: bool,
}

/// A member of a uniform or storage block.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Field {
    /// In the GLSL.
    pub name: String,
    /// In the WGSL.
    pub wgsl_name: String,
    /// Its type as the WGSL spells it.
    #[serde(rename = "type")]
    pub wgsl_type: String,
    /// In bytes.
    pub offset: u32,
    /// In bytes; one element's for an array with no length.
    pub size: u32,
    /// Whether the port's live code reads it. Absent for a storage buffer.
    pub read: Option<bool>,
    /// The same without the rewrites.
    pub read_by_upstream: Option<bool>,
    /// What the manifest puts in it.
    pub value: Option<Value>,
    /// What it puts in parts of it, by keys such as `lights[1].color`.
    pub inner_values: BTreeMap<String, Value>,
    #[serde(skip)]
    glsl_type: String,
    /// Of a uniform.
    #[serde(skip)]
    placement: Option<shaderport_translate::placement::Placement>,
    /// Whether any code of the WGSL has it, live or not.
    #[serde(skip)]
    is_accessed: bool,
}

/// A count of texture fetches.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Fetches {
    /// Without the rewrites. Absent if upstream does not translate without them.
    pub upstream: Option<usize>,
    /// With the rewrites.
    pub port: usize,
    /// Some are in a loop of unknown length, which is counted once.
    pub in_open_loop: bool,
}

/// A stage's input or output.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Slot {
    /// In the GLSL.
    pub name: String,
    /// Its `@location`.
    pub location: u32,
    /// Its type as the WGSL spells it.
    #[serde(rename = "type")]
    pub wgsl_type: String,
    /// Its type.
    pub data_type: Type,
}

/// A stage's output, and where it goes.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Target {
    /// The output.
    #[serde(flatten)]
    pub slot: Slot,
    /// The manifest's texture that it is drawn into.
    pub texture: Option<String>,
    /// That texture's format.
    pub format: Option<Format>,
    /// The part of it that is drawn into.
    #[serde(flatten)]
    pub part: Part,
    /// Absent where a fragment replaces what the texture holds.
    pub blend: Option<Blend>,
}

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

/// Blend state: `source * fragment (operation) destination * target`.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Blend {
    /// For colour and alpha.
    pub operation: BlendOperation,
    /// The fragment's factor.
    pub source: BlendFactor,
    /// The target's factor.
    pub destination: BlendFactor,
    /// The fragment's factor for alpha.
    pub source_alpha: BlendFactor,
    /// The target's factor for alpha.
    pub destination_alpha: BlendFactor,
}

/// A specialization constant.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Override {
    /// In the WGSL.
    pub name: String,
    /// Its `@id`, by which a host sets it.
    pub id: u32,
    /// What the manifest sets it to, if not its default.
    pub value: Option<f64>,
}

/// A name that WGSL could not keep.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Rename {
    /// The name in the GLSL.
    pub glsl: String,
    /// The name in the WGSL.
    pub wgsl: String,
}

/// An input or a texture of the manifest.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Texture {
    /// In the manifest.
    pub name: String,
    /// Its `role` in the manifest.
    pub role: Option<String>,
    /// The format that the host creates it with.
    pub format: Format,
    /// Upstream's format, where `format` is a wider one. The channels that it lacks are cleared to 0, and alpha to 1.
    pub widened_from: Option<Format>,
    /// The text of its `extent`.
    pub size: String,
    /// Its extent, layers, levels and samples.
    #[serde(flatten)]
    pub shape: Shape,
    /// Who fills it.
    pub contents: Contents,
    /// The host may leave it out, and then binds one texel of zeros.
    pub optional: bool,
    /// Empty for an input from the host.
    pub written_by: Vec<String>,
    /// The passes whose live code reads it in the same frame.
    pub read_by: Vec<String>,
    /// The passes that read it as history.
    pub read_next_frame_by: Vec<String>,
}

/// A storage buffer of the manifest.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Buffer {
    /// In the manifest.
    pub name: String,
    /// Its size. Absent while neither the manifest nor a file gives it.
    pub bytes: Option<Expression>,
    /// Who fills it.
    pub contents: Contents,
}

/// A rewrite of the manifest.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Rewrite {
    /// In the manifest.
    pub name: String,
    /// How many places it changed.
    pub sites: usize,
}

fn as_text<S: Serializer>(value: &impl Display, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(value)
}

fn stage_names<S: Serializer>(stages: &Visibility, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(stages.names())
}
