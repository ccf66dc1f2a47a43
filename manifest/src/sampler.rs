//! How a texture is sampled: as the manifest says, or as a separate sampler's name tells.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Compare, Filter, Manifest, Read, Wrap};

/// A separate sampler. What it leaves out is guessed from its name, such as `linearRepeat`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default, rename_all = "kebab-case")]
#[schemars(!default)]
#[non_exhaustive]
pub struct Sampler {
    /// Default: what its name tells, else `nearest`.
    pub filter: Option<Filter>,
    /// The filter between levels. Default: `filter`.
    pub mip_filter: Option<Filter>,
    /// Default: what its name tells, else `clamp`.
    pub wrap: Option<Wrap>,
    /// How a shadow sampler compares its reference with a texel. Default `less-equal`.
    pub compare: Option<Compare>,
}

/// A sampler's whole state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
pub struct Sampling {
    pub filter: Filter,
    pub mip_filter: Filter,
    pub wrap: Wrap,
    /// Set for a shadow sampler.
    pub compare: Option<Compare>,
}

impl Default for Sampling {
    fn default() -> Self {
        Sampler::default().sampling(false)
    }
}

impl Sampling {
    /// Whether it blends texels.
    pub fn is_linear(self) -> bool {
        self.filter == Filter::Linear || self.mip_filter == Filter::Linear
    }
}

impl Sampler {
    /// What a name such as `pointClamp` or `s_LinearRepeat` tells.
    pub fn guess(name: &str) -> Self {
        let name = name.to_lowercase();
        let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
        let filter = match () {
            () if has(&["linear", "aniso", "smooth"]) => Some(Filter::Linear),
            () => has(&["point", "nearest"]).then_some(Filter::Nearest),
        };
        let wrap = match () {
            () if has(&["mirror"]) => Some(Wrap::Mirror),
            () if has(&["clamp"]) => Some(Wrap::Clamp),
            () => has(&["repeat", "wrap"]).then_some(Wrap::Repeat),
        };
        Self {
            filter,
            mip_filter: has(&["bilinear", "mippoint", "mip_point"]).then_some(Filter::Nearest),
            wrap,
            compare: has(&["greater"]).then_some(Compare::GreaterEqual),
        }
    }

    /// With its defaults. `compares` is whether the shader has it as a shadow sampler.
    pub fn sampling(&self, compares: bool) -> Sampling {
        let filter = self.filter.unwrap_or(Filter::Nearest);
        Sampling {
            filter,
            mip_filter: self.mip_filter.unwrap_or(filter),
            wrap: self.wrap.unwrap_or(Wrap::Clamp),
            compare: compares.then(|| self.compare.unwrap_or(Compare::LessEqual)),
        }
    }
}

impl Manifest {
    /// The separate sampler that GLSL calls `name`: its table, over what its name tells.
    pub fn sampler(&self, name: &str) -> Sampler {
        let guessed = Sampler::guess(name);
        let array = || self.samplers.get(crate::element_of(name)?.0);
        let Some(declared) = self.samplers.get(name).or_else(array) else {
            return guessed;
        };
        Sampler {
            filter: declared.filter.or(guessed.filter),
            mip_filter: declared.mip_filter.or(guessed.mip_filter),
            wrap: declared.wrap.or(guessed.wrap),
            compare: declared.compare.or(guessed.compare),
        }
    }

    /// The sampler of a combined sampler that reads the input or texture `resource`.
    pub fn combined_sampler(&self, resource: &str, read: Option<&Read>) -> Sampler {
        let input = self
            .inputs
            .get(resource)
            .map(|input| (input.filter, &input.levels));
        let texture = self
            .textures
            .get(resource)
            .map(|texture| (texture.filter, &texture.levels));
        let (own_filter, levels) = input.or(texture).unwrap_or((None, &None));
        let between_levels = read.and_then(|read| read.mip_filter);
        Sampler {
            filter: read.and_then(|read| read.filter).or(own_filter),
            mip_filter: between_levels.or(levels.is_none().then_some(Filter::Nearest)),
            wrap: read.and_then(|read| read.wrap),
            compare: read.and_then(|read| read.compare),
        }
    }
}
