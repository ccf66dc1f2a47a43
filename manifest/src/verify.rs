//! What the oracle runs, and the limits that a port sets itself.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Convention, Format, Manifest, Text, Uniform};

/// The longest side of a texture: core WebGPU's own limit.
pub const MAX_TEXTURE_SIDE: u32 = 8192;
/// The most frames in one scene.
pub const MAX_FRAMES: u32 = 1000;

/// Changes to what `verify` runs. The defaults suit most ports.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default, rename_all = "kebab-case")]
#[schemars(!default)]
#[non_exhaustive]
pub struct Verify {
    /// The scenes of the upstream check. Default: all that the inputs suit.
    pub scenes: Option<Vec<Text>>,
    /// Output size over render size. Default 1, 1.5, 1.7 and 2.
    #[schemars(with = "Option<Vec<f64>>")]
    pub ratios: Option<Vec<toml::Spanned<f64>>>,
    /// Frames of each scene in the upstream check.
    #[schemars(with = "Option<u32>")]
    pub frames: Option<toml::Spanned<u32>>,
    /// Seeds scenes, patterns and uniform ranges.
    pub seed: u64,
    /// The most trials of the search for what the scenes do not reach. Default 200.
    pub trials: Option<u32>,
    /// The percentage of the port's statements that must run. A number up to 1 is a share.
    #[schemars(with = "Option<f64>")]
    pub min_coverage: Option<toml::Spanned<f64>>,
    /// A pass with no proof fails.
    pub require_proof: bool,
    /// Whether the port is a spatial upscaler, which must come nearer to ground truth than a bilinear filter does.
    /// Default: it is one if its result is larger than its colour and shows nearly the same picture.
    pub upscaler: Option<bool>,
}

impl Verify {
    /// `min-coverage`, from 0 to 100.
    pub fn min_coverage_percent(&self) -> Option<f64> {
        let least = *self.min_coverage.as_ref()?.get_ref();
        Some(if least <= 1.0 { least * 100.0 } else { least })
    }
}

/// What must hold of a buffer or a texture at the end of each frame that the port runs by itself.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Expectation {
    /// The buffer or the texture.
    pub of: Text,
    /// An expression: only a buffer's first so many words count. Default: all.
    pub count: Option<Text>,
    /// No word of the buffer is less than the one before it.
    #[serde(default)]
    pub sorted: bool,
    /// The buffer holds the words that this one had when the frame began, in any order.
    pub permutes: Option<Text>,
    /// An expression for the sum of the buffer's words.
    pub sum: Option<Text>,
    /// A condition on each word or texel, over `value`, and `index` or `texel`.
    pub each: Option<Text>,
}

/// A bound on a metric of the port's result, running freely, against ground truth.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Limit {
    /// The metric's name.
    pub metric: Text,
    /// The scene's name.
    pub scene: Text,
    /// Output size over render size. Default 2.
    #[schemars(with = "Option<f64>")]
    pub ratio: Option<toml::Spanned<f64>>,
    /// How many frames to run.
    #[schemars(with = "Option<u32>")]
    pub frames: Option<toml::Spanned<u32>>,
    /// A built-in region or a name from `[regions]`. Default: the whole frame.
    pub region: Option<Text>,
    /// The least value that passes.
    pub min: Option<f64>,
    /// The greatest value that passes.
    pub max: Option<f64>,
}

/// How the WGSL given to `verify --wgsl` differs from the generated files.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
#[schemars(!default)]
#[non_exhaustive]
pub struct HandWritten {
    /// By pass name.
    #[serde(rename = "pass")]
    pub passes: IndexMap<Text, HandWrittenPass>,
    /// By input name.
    #[serde(rename = "input")]
    pub inputs: IndexMap<Text, HandWrittenInput>,
    /// By texture name.
    #[serde(rename = "texture")]
    pub textures: IndexMap<Text, HandWrittenTexture>,
    /// Values of WGSL uniform fields that upstream lacks or defines otherwise.
    pub uniforms: IndexMap<Text, Uniform>,
    /// Code that the port does otherwise on purpose. Upstream is run with it replaced.
    #[serde(rename = "replace")]
    pub replacements: Vec<Replacement>,
}

impl HandWritten {
    /// Whether it says nothing.
    pub fn is_empty(&self) -> bool {
        self.passes.is_empty()
            && self.inputs.is_empty()
            && self.textures.is_empty()
            && self.uniforms.is_empty()
            && self.replacements.is_empty()
    }
}

impl Manifest {
    /// This manifest with what the `[wgsl]` table says of its inputs, and of upstream's side of its textures.
    pub fn with_hand_written_conventions(&self) -> Self {
        let mut manifest = self.clone();
        for (name, own) in &self.hand_written.inputs {
            let input = &mut manifest.inputs[name];
            input.host = own.host.clone().or(input.host.take());
            input.upstream = own.upstream.clone().unwrap_or(input.upstream.clone());
            input.format = own.format.or(input.format);
        }
        for (name, own) in &self.hand_written.textures {
            if let Some(upstream) = &own.upstream {
                manifest.textures[name].upstream = upstream.clone();
            }
        }
        manifest
    }
}

/// An input that a hand-written port takes otherwise.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
#[schemars(!default)]
#[non_exhaustive]
pub struct HandWrittenInput {
    /// What the hand-written port means by it.
    pub host: Option<Convention>,
    /// What upstream means by it, in place of the input's own `upstream`.
    pub upstream: Option<Convention>,
    /// The format that it has there.
    pub format: Option<Format>,
    /// The port reads each texel where the nearest surface among its neighbours is, and upstream does not.
    pub dilated: bool,
    /// Those neighbours as `[x, y]`, in the order searched. Default: the 3x3 texels, row by row.
    pub neighbours: Option<Vec<[i8; 2]>>,
}

/// A piece of upstream's GLSL, and the GLSL for what a hand-written port does in its place.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Replacement {
    /// Upstream's tokens.
    pub glsl: Text,
    /// What stands in their place.
    pub with: Text,
    /// How often they occur, summed over the files that passes name.
    pub sites: std::num::NonZeroU32,
    /// The reason, for the verdict.
    pub why: Option<Text>,
}

/// One pass of a hand-written port.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default, rename_all = "kebab-case")]
#[schemars(!default)]
#[non_exhaustive]
pub struct HandWrittenPass {
    /// Default `<pass>.wgsl`.
    pub file: Option<Text>,
    /// Default: the file's only entry point of the pass's stage.
    pub entry: Option<Text>,
    /// Default: `<pass>.vert.wgsl` if it exists, else `file`.
    pub vertex_file: Option<Text>,
    /// Default: the file's only vertex entry point.
    pub vertex_entry: Option<Text>,
    /// GLSL name to WGSL name, for textures, buffers, uniform fields and vertex inputs.
    pub names: IndexMap<Text, Text>,
    /// GLSL output to its WGSL location, where that differs.
    pub locations: IndexMap<Text, u32>,
}

/// An intermediate texture that a hand-written port stores otherwise.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
#[schemars(!default)]
#[non_exhaustive]
pub struct HandWrittenTexture {
    /// What the hand-written port means by it.
    pub host: Option<Convention>,
    /// The format that it has there.
    pub format: Option<Format>,
    /// What upstream means by it, in place of the texture's own `upstream`.
    pub upstream: Option<Convention>,
    /// Channels in which the port keeps something else, such as `"a"`. They are not compared.
    pub ignore: Option<Text>,
}

impl HandWrittenTexture {
    /// Which of the four channels are not compared.
    pub fn ignored(&self) -> [bool; 4] {
        let letters = self.ignore.as_deref().unwrap_or_default();
        [['r', 'x'], ['g', 'y'], ['b', 'z'], ['a', 'w']].map(|names| letters.contains(names))
    }
}
