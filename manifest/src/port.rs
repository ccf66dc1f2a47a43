//! The top level of `port.toml`.
//!
//! A manifest holds what its file says, and nothing of a run. Whoever needs it otherwise derives a new one,
//! as [`Manifest::with_variant`] does.

use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use shaderport_webgpu::Language;

use crate::convention::words;
use crate::{
    Buffer, Error, Expectation, HandWritten, Input, Limit, Names, Parameter, Pass, Repeat, Rewrite,
    Sampler, Text, Texture, Uniform, Verify,
};

/// A port's manifest. Any value may be `{ ask = "a question" }`: see [`Manifest::questions`].
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Manifest {
    /// Always 1.
    pub format: u32,
    /// Where the shaders are, and how to read them.
    pub upstream: Upstream,
    /// What the WGSL may use, and what is generated beside it.
    #[serde(default)]
    pub target: Target,
    /// Settings that the host may change in any frame.
    #[serde(default, rename = "parameter")]
    pub parameters: IndexMap<Text, Parameter>,
    /// Names for expressions. Each may use those above it.
    #[serde(default)]
    pub values: IndexMap<Text, Text>,
    /// Textures that the host provides.
    #[serde(default, rename = "input")]
    pub inputs: IndexMap<Text, Input>,
    /// Textures that passes write.
    #[serde(default, rename = "texture")]
    pub textures: IndexMap<Text, Texture>,
    /// Storage buffers.
    #[serde(default, rename = "buffer")]
    pub buffers: IndexMap<Text, Buffer>,
    /// Separate samplers, by their GLSL names.
    #[serde(default, rename = "sampler")]
    pub samplers: IndexMap<Text, Sampler>,
    /// Departures from upstream, in the order in which they apply.
    #[serde(default, rename = "rewrite")]
    pub rewrites: Vec<Rewrite>,
    /// Passes, in the order in which they run.
    #[serde(rename = "pass")]
    pub passes: Vec<Pass>,
    /// Groups of passes that repeat, by the name of the fact that counts their turns.
    #[serde(default, rename = "repeat")]
    pub repeats: IndexMap<Text, Repeat>,
    /// Uniform field to its value.
    #[serde(default)]
    pub uniforms: IndexMap<Text, Uniform>,
    /// Specialization constant to its value. One that is left out has its default.
    #[serde(default)]
    pub constants: IndexMap<Text, Text>,
    /// The port again under other macros, by name.
    #[serde(default, rename = "variant")]
    pub variants: IndexMap<Text, crate::Variant>,
    /// Changes to what `verify` runs.
    #[serde(default)]
    pub verify: Verify,
    /// What must hold of the frame's results.
    #[serde(default, rename = "expect")]
    pub expectations: Vec<Expectation>,
    /// Bounds on metrics.
    #[serde(default, rename = "limit")]
    pub limits: Vec<Limit>,
    /// Named rectangles: `[left, top, width, height]` as fractions of the picture.
    #[serde(default)]
    pub regions: IndexMap<Text, [f64; 4]>,
    /// How the WGSL given to `verify --wgsl` differs from the generated files.
    #[serde(default, rename = "wgsl")]
    pub hand_written: HandWritten,
    /// The values written as `{ ask = ".." }`. They read as absent, and stop `verify`.
    #[serde(skip)]
    pub questions: Vec<Question>,
    /// The inputs and textures whose `format` the file itself gives.
    #[serde(skip)]
    pub(crate) stated_formats: Vec<Text>,
    #[serde(skip)]
    pub(crate) path: String,
    #[serde(skip)]
    pub(crate) source: Arc<str>,
}

/// Where the shaders are, and how to read them.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Upstream {
    /// The folder, relative to the project root.
    pub dir: Text,
    /// Default: what each file's extension or text tells.
    language: Option<SourceLanguage>,
    /// An SPDX expression.
    pub license: Option<Text>,
    /// Macros for every pass.
    #[serde(default)]
    pub defines: IndexMap<Text, Text>,
    /// Folders searched by `#include`, relative to `dir`.
    #[serde(default)]
    pub include_dirs: Names,
}

words! {
    /// The language that upstream is written in.
    SourceLanguage {
        /// Desktop, ES or Vulkan GLSL.
        Glsl,
        /// Shader model 5 or 6.
        Hlsl,
    }
}

impl Upstream {
    /// The language of every shader, if the manifest states it.
    pub fn language(&self) -> Option<Language> {
        self.language.map(|stated| match stated {
            SourceLanguage::Glsl => Language::Glsl,
            SourceLanguage::Hlsl => Language::Hlsl,
        })
    }
}

/// What the WGSL may use, and what is generated beside it.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default, rename_all = "kebab-case")]
#[schemars(!default)]
#[non_exhaustive]
pub struct Target {
    /// Optional WebGPU and native wgpu features, as `--feature` names them.
    pub features: Names,
    /// The losses that are accepted, as `--allow` names them. What else WGSL cannot express is refused.
    pub allow: Names,
    /// Limits above core WebGPU's defaults, such as `max-storage-buffers-per-shader-stage`.
    pub limits: IndexMap<Text, u32>,
    /// The fewest lanes of a subgroup with which upstream is right. The oracle and the runners refuse a device that may have fewer.
    #[schemars(with = "Option<u32>")]
    pub min_subgroup_size: Option<toml::Spanned<u32>>,
    /// Also write `bindings.rs`, with uniform structs and layout entries.
    pub rust: bool,
    /// Also write `runner.rs` for `"rust"`, and `runner.ts` for `"typescript"`: host code that runs the port.
    pub runner: Names,
    /// The textures, beside the result, that the host reads from a runner. Default: all. The others may need fewer copies.
    pub runner_textures: Option<Names>,
    /// A runner may keep other textures in a history's memory while that is idle. No recorded frame may then be dropped.
    pub reuse_history: bool,
    /// Keep wgpu's loop counter in `runner.rs` and `bench`, even in a shader whose loops are all proved to end.
    pub keep_loop_counter: bool,
}

/// A value that the manifest's author has yet to supply.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Question {
    /// The key that it stands at.
    pub key: String,
    /// The question.
    pub ask: Text,
}

impl Manifest {
    /// The name by which errors refer to the file.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// The decoded text, with line feeds for line ends. Spans index it.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// The line that `text` is on, counted from 1.
    pub fn line_of(&self, text: &Text) -> usize {
        self.source[..text.span().start].matches('\n').count() + 1
    }

    /// An error that points at `span`, such as that of a [`Text`].
    pub fn error(&self, span: Range<usize>, message: impl Into<String>) -> Error {
        Error::new(&self.path, &self.source, span, message.into())
    }

    /// The macros of the vertex shader of `pass`, or of its other shader: those of `[upstream]`,
    /// then the pass's, then the stage's.
    pub fn defines(&self, pass: &Pass, of_vertex_shader: bool) -> Vec<(String, String)> {
        let stage = if of_vertex_shader {
            &pass.vertex_defines
        } else {
            &pass.fragment_defines
        };
        let all = self
            .upstream
            .defines
            .iter()
            .chain(&pass.defines)
            .chain(stage);
        let all: IndexMap<_, _> = all.map(|(k, v)| (k.to_string(), v.to_string())).collect();
        all.into_iter().collect()
    }

    /// The pass that is a library, with its file, if the port is one.
    pub fn library(&self) -> Option<(&Pass, &Text)> {
        let mut passes = self.passes.iter();
        passes.find_map(|pass| Some((pass, pass.library.as_ref()?)))
    }

    /// How many earlier frames of the input, texture or buffer `name` its passes reach back to.
    pub fn history_of(&self, name: &Text) -> u32 {
        let reads = self.passes.iter().flat_map(|pass| pass.read.values());
        let ages = reads
            .filter(|read| read.resource == *name)
            .map(crate::Read::age);
        let mut writes = self.passes.iter().flat_map(|pass| pass.write.values());
        let is_copied =
            writes.any(|own| own.resource == *name && own.sources().any(|it| it == name));
        ages.fold(is_copied.into(), u32::max)
    }

    /// The texture whose role is `result`.
    pub fn result(&self) -> Option<&Text> {
        let mut textures = self.textures.iter();
        Some(textures.find(|(_, texture)| texture.role.is_some())?.0)
    }

    /// The `file` of each input and buffer that has one.
    pub fn data_files(&self) -> impl Iterator<Item = &Text> {
        let inputs = self.inputs.values().map(|input| &input.file);
        inputs
            .chain(self.buffers.values().map(|buffer| &buffer.file))
            .flatten()
    }

    /// The JSON Schema of `port.toml`, for editors.
    pub fn json_schema() -> String {
        format!("{:#}\n", schemars::schema_for!(Self).to_value())
    }
}
