//! One draw or dispatch, and how its bindings are wired.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::convention::words;
use crate::value::or_short;
use crate::{Compare, Filter, Format, Text, Uniform, Wrap};

/// The key under a pass's `write` that names its depth attachment.
pub const DEPTH_OUTPUT: &str = "gl_FragDepth";
/// The oldest frame that a pass can read.
pub const MAX_FRAMES_AGO: u32 = 8;

/// One draw or dispatch. Passes run in the order written.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Pass {
    /// Names the generated `<name>.wgsl`.
    pub name: Text,
    /// The fragment shader, relative to the upstream folder.
    pub fragment: Option<Text>,
    /// Upstream's own vertex shader. Without one, a full-screen triangle is generated.
    pub vertex: Option<Text>,
    /// The compute shader, relative to the upstream folder.
    pub compute: Option<Text>,
    /// A file of functions with no `main`, in place of a shader. `verify` calls each function.
    pub library: Option<Text>,
    /// In HLSL, the function that is the fragment or compute shader. Default `main`.
    pub entry: Option<Text>,
    /// In HLSL, the function that is the vertex shader. Default `main`.
    pub vertex_entry: Option<Text>,
    /// The fragment or compute shader as SPIR-V, relative to the upstream folder. The reference then compiles nothing.
    pub spirv: Option<Text>,
    /// The vertex shader as SPIR-V.
    pub vertex_spirv: Option<Text>,
    /// Macros for this pass, over those of `[upstream]`.
    #[serde(default)]
    pub defines: IndexMap<Text, Text>,
    /// Macros for the vertex shader alone, where one file holds both stages.
    #[serde(default)]
    pub vertex_defines: IndexMap<Text, Text>,
    /// Macros for the fragment shader alone.
    #[serde(default)]
    pub fragment_defines: IndexMap<Text, Text>,
    /// GLSL sampler, image or storage block to the input, texture or buffer that it reads.
    #[serde(default)]
    pub read: IndexMap<Text, Read>,
    /// GLSL output, image or storage block to the texture or buffer that it writes.
    #[serde(default)]
    pub write: IndexMap<Text, Write>,
    /// Uniform values for this pass, over those of `[uniforms]`.
    #[serde(default)]
    pub uniforms: IndexMap<Text, Uniform>,
    /// Specialization constants for this pass, over those of `[constants]`.
    #[serde(default)]
    pub constants: IndexMap<Text, Text>,
    /// An expression over parameters and facts. The pass is left out of a frame in which it is 0.
    pub when: Option<Text>,
    /// `[first, last]`: the pass runs once for each of these values of the fact `level`.
    pub each_level: Option<Text>,
    /// Invocations to cover, rounded up to whole workgroups: `"render"`, `"output"` or an
    /// expression. Default: the size of the first texture written.
    pub dispatch: Option<Text>,
    /// The buffer that holds its counts of workgroups, or of vertices and instances.
    pub indirect: Option<Indirect>,
    /// Each side's clip space. Required with `vertex`.
    pub clip: Option<Clip>,
    /// What the vertex shader draws. Default `fullscreen`.
    pub draw: Option<Draw>,
    /// How many vertices a vertex shader with no attributes draws. Default 3.
    pub vertex_count: Option<u32>,
    /// How many instances are drawn. Default 2 of a mesh, else 1.
    pub instances: Option<u32>,
    /// Vertex input to its data. One that is left out is seeded.
    #[serde(default, rename = "attribute")]
    pub attributes: IndexMap<Text, Attribute>,
}

impl Pass {
    /// Whether one of its bindings writes that texture or buffer.
    pub fn writes(&self, name: &Text) -> bool {
        self.write.values().any(|write| write.resource == *name)
    }

    /// The entry point that it names for its vertex shader, or for its other shader.
    pub fn entry_of(&self, vertex_shader: bool) -> Option<&Text> {
        [&self.entry, &self.vertex_entry][usize::from(vertex_shader)].as_ref()
    }

    /// The ready SPIR-V that it names for its vertex shader, or for its other shader.
    pub fn spirv_of(&self, vertex_shader: bool) -> Option<&Text> {
        [&self.spirv, &self.vertex_spirv][usize::from(vertex_shader)].as_ref()
    }

    /// All the ready SPIR-V that it names.
    pub fn spirv_files(&self) -> impl Iterator<Item = &Text> {
        self.vertex_spirv.iter().chain(&self.spirv)
    }

    /// The pass's shader files: the vertex shader first, if it has one.
    pub fn files(&self) -> impl Iterator<Item = &Text> {
        [&self.vertex, &self.fragment, &self.compute, &self.library]
            .into_iter()
            .flatten()
    }
}

/// Where an indirect dispatch or draw has its arguments. A string stands for `{ buffer = ".." }`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(transform = or_short)]
#[non_exhaustive]
pub struct Indirect {
    /// The buffer.
    pub buffer: Text,
    /// In bytes. Default 0.
    #[serde(default)]
    pub offset: u32,
}

/// What a binding reads. A string stands for `{ texture = ".." }`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[schemars(transform = or_short, !deny_unknown_fields)]
#[non_exhaustive]
pub struct Read {
    /// The input, texture or buffer.
    #[serde(rename = "texture", alias = "buffer")]
    #[schemars(default)]
    pub resource: Text,
    /// `previous` reads history. Default `current`.
    pub frame: Option<Frame>,
    /// Reads what it held at the end of an earlier frame, up to 8 back. 1 is `frame = "previous"`.
    pub frames_ago: Option<u32>,
    /// Default: the texture's own `filter`.
    pub filter: Option<Filter>,
    /// Default `clamp`.
    pub wrap: Option<Wrap>,
    /// The filter between levels. Default: `filter`.
    pub mip_filter: Option<Filter>,
    /// How a shadow sampler compares its reference with a texel. Default `less-equal`.
    pub compare: Option<Compare>,
    /// The one level that it sees. Default: all for a sampler, and the first for an image.
    pub level: Option<Text>,
    /// The one layer, face or slice that it sees. Default: all.
    pub layer: Option<Text>,
}

impl Read {
    /// All of this frame's, with the default sampler.
    pub fn of(resource: Text) -> Self {
        Self {
            resource,
            frame: None,
            frames_ago: None,
            filter: None,
            wrap: None,
            mip_filter: None,
            compare: None,
            level: None,
            layer: None,
        }
    }

    /// How many frames ago: 0 for this frame.
    pub fn age(&self) -> u32 {
        (self.frames_ago).unwrap_or(u32::from(self.frame == Some(Frame::Previous)))
    }
}

/// What a binding writes. A string stands for `{ texture = ".." }`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[schemars(transform = or_short, !deny_unknown_fields)]
#[non_exhaustive]
pub struct Write {
    /// The texture or buffer.
    #[serde(rename = "texture", alias = "buffer")]
    #[schemars(default)]
    pub resource: Text,
    /// How a fragment is combined with what the target holds.
    pub blend: Option<Blend>,
    /// The target starts as a copy of this input or texture. Default: what an earlier pass
    /// wrote in this frame, or zeros.
    pub onto: Option<Text>,
    /// Where the pass's `when` leaves it out, the target becomes a copy of this input or texture.
    pub otherwise: Option<Text>,
    /// The level that it writes. Default: the first, or `level` in a pass with `each-level`.
    pub level: Option<Text>,
    /// The one layer, face or slice that it writes. Default: all for an image, and the first for an output.
    pub layer: Option<Text>,
    /// The depth test, on `gl_FragDepth`. Default `less-equal`.
    pub compare: Option<Compare>,
    /// The pass only clears it, or counts in it and sets it back. It is compared, but need show nothing.
    #[serde(default)]
    pub resets: bool,
}

impl Write {
    pub fn to(resource: Text) -> Self {
        Self {
            resource,
            blend: None,
            onto: None,
            otherwise: None,
            level: None,
            layer: None,
            compare: None,
            resets: false,
        }
    }

    /// The textures that its target may be copied from.
    pub fn sources(&self) -> impl Iterator<Item = &Text> {
        self.onto.iter().chain(&self.otherwise)
    }
}

/// Blend state: `source * fragment (operation) destination * target`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Blend {
    /// The fragment's factor.
    pub source: BlendFactor,
    /// The target's factor.
    pub destination: BlendFactor,
    /// The fragment's factor for alpha. Default `source`.
    pub source_alpha: Option<BlendFactor>,
    /// The target's factor for alpha. Default `destination`.
    pub destination_alpha: Option<BlendFactor>,
    /// Default `add`.
    pub operation: Option<BlendOperation>,
}

/// The clip space in which each side's positions and matrices are given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Clip {
    /// The API that upstream was written for.
    pub upstream: ClipSpace,
    /// What the host feeds the port. Anything but `webgpu` needs rewrites of `gl_Position`.
    pub host: ClipSpace,
}

/// One vertex input. A string stands for `{ value = ".." }`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(transform = or_short)]
#[non_exhaustive]
pub struct Attribute {
    /// An expression over frame facts and those of a vertex, such as `position`, `uv` and `seeded`.
    pub value: Text,
    /// Default: 32 bits for each component that the shader declares.
    pub format: Option<VertexFormat>,
    /// Default: `instance` for a matrix, else `vertex`.
    pub step: Option<VertexStep>,
}

words! {
    /// Which frame a read sees.
    Frame {
        /// What earlier passes wrote in this frame.
        Current,
        /// What it held at the end of the previous frame; zeros in the first.
        Previous,
    }
}

words! {
    /// How clip coordinates land in a target.
    ClipSpace {
        /// Y = -1 is the first row in memory; depth runs from -1 to 1.
        Gl,
        /// Y = -1 is the first row in memory; depth runs from 0 to 1.
        Vulkan,
        /// Y = 1 is the first row in memory; depth runs from 0 to 1.
        Webgpu,
    }
}

words! {
    /// The geometry that a vertex shader is given.
    Draw {
        /// One triangle that covers the target.
        Fullscreen,
        /// A batch of overlapping coloured quads that fade in.
        Sprites,
        /// A lit, skinned, instanced mesh, with a depth attachment.
        Mesh,
    }
}

words! {
    /// What a vertex input has a value for.
    VertexStep {
        /// Each vertex.
        Vertex,
        /// Each instance.
        Instance,
    }
}

words! {
    /// How a vertex input is stored.
    VertexFormat {
        /// One float.
        Float32,
        /// Two floats.
        Float32x2,
        /// Three floats.
        Float32x3,
        /// Four floats.
        Float32x4,
        /// Four bytes, read as 0 to 1.
        Unorm8x4,
    }
}

words! {
    /// A blend factor, by its WebGPU name.
    BlendFactor {
        /// 0.
        Zero,
        /// 1.
        One,
        /// The fragment.
        Src,
        /// 1 minus the fragment.
        OneMinusSrc,
        /// The fragment's alpha.
        SrcAlpha,
        /// 1 minus the fragment's alpha.
        OneMinusSrcAlpha,
        /// The target.
        Dst,
        /// 1 minus the target.
        OneMinusDst,
        /// The target's alpha.
        DstAlpha,
        /// 1 minus the target's alpha.
        OneMinusDstAlpha,
    }
}

words! {
    /// A blend operation, by its WebGPU name.
    BlendOperation {
        /// Source plus destination.
        Add,
        /// Source minus destination.
        Subtract,
        /// Destination minus source.
        ReverseSubtract,
        /// The smaller.
        Min,
        /// The larger.
        Max,
    }
}

impl crate::Manifest {
    /// The format of the input or texture behind each binding name that `pass` may use.
    /// An image that GLSL declares with no format takes its format from here.
    pub fn binding_formats(&self, pass: &Pass) -> Vec<(String, Format)> {
        self.formats_where(pass, |_| true)
    }

    /// Those that the manifest spells out. Each replaces the format that an image declares, on both sides.
    pub fn format_overrides(&self, pass: &Pass) -> Vec<(String, Format)> {
        let mut stated =
            self.formats_where(pass, |resource| self.stated_formats.contains(resource));
        stated.retain(|(_, format)| format.is_storable());
        stated
    }

    fn formats_where(&self, pass: &Pass, counts: impl Fn(&Text) -> bool) -> Vec<(String, Format)> {
        let reads = pass.read.iter().map(|(name, read)| (name, &read.resource));
        let writes = pass
            .write
            .iter()
            .map(|(name, write)| (name, &write.resource));
        let unwired = self
            .inputs
            .keys()
            .filter(|name| !pass.read.contains_key(*name));
        reads
            .chain(writes)
            .chain(unwired.map(|name| (name, name)))
            .filter(|(_, resource)| counts(resource))
            .filter_map(|(binding, resource)| {
                let input = self.inputs.get(resource).map(|input| input.format());
                let texture = self.textures.get(resource).map(|texture| texture.format());
                let format = input.or(texture).filter(|format| format.is_storable())?;
                Some((binding.to_string(), format))
            })
            .collect()
    }
}
