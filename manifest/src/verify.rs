//! What the oracle runs, and the limits that a port sets itself.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::Text;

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
