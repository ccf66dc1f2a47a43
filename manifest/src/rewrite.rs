//! Declared departures from upstream. Only the translator acts on these.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::convention::words;
use crate::{Names, Text};

/// A named departure from upstream. The keys of a single step may stand directly in it.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[schemars(transform = with_step_keys)]
#[non_exhaustive]
pub struct Rewrite {
    /// Marks each rewritten site. Default: the name of the ready-made rewrite in `use`.
    #[serde(default)]
    pub name: Text,
    /// The reason, for the diff. A ready-made rewrite has its own.
    pub why: Option<Text>,
    /// Default `preserves`, or the ready-made rewrite's own.
    pub effect: Option<Effect>,
    /// GLSL helpers and uniforms that the steps use.
    pub prelude: Option<Text>,
    /// The passes that it applies to. Default: all.
    #[serde(default)]
    pub passes: Names,
    /// Applied in order.
    #[serde(default)]
    pub steps: Vec<Step>,
}

impl Rewrite {
    /// Whether it applies to the pass of this name.
    pub fn applies_to(&self, pass: &str) -> bool {
        self.passes.is_empty() || self.passes.iter().any(|name| name.as_str() == pass)
    }
}

fn with_step_keys(schema: &mut schemars::Schema) {
    schema.remove("additionalProperties");
    schema.insert(
        "anyOf".into(),
        serde_json::json!([{ "required": ["steps"] }, { "required": ["sites"] }]),
    );
}

/// The keys of a [`Rewrite`] that are not those of its single step.
pub(crate) const OWN_KEYS: &[&str] = &["name", "why", "effect", "prelude", "passes", "steps"];

/// Exactly one of `map-read`, `map-write`, `clamp-loads`, `assume`, `replace` and `use`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Step {
    /// Maps every value read from a texture.
    pub map_read: Option<MapRead>,
    /// Maps every value written to an output or image.
    pub map_write: Option<MapWrite>,
    /// Clamps the coordinates of loads from these textures.
    pub clamp_loads: Option<Names>,
    /// A condition whose value, `is`, the host guarantees.
    pub assume: Option<Text>,
    /// The value of the condition in `assume`.
    pub is: Option<bool>,
    /// A GLSL pattern with `$holes`, replaced by `with`.
    pub replace: Option<Text>,
    /// What takes the place of `replace`.
    pub with: Option<Text>,
    /// The name of a ready-made rewrite.
    #[serde(rename = "use")]
    pub ready_made: Option<Text>,
    /// The textures or outputs that the ready-made rewrite works on.
    #[serde(default)]
    pub on: Names,
    /// The ready-made rewrite's parameters.
    #[serde(default)]
    pub set: IndexMap<Text, Text>,
    /// Exactly how many places it changes, summed over the rewrite's passes.
    #[schemars(with = "usize")]
    pub sites: toml::Spanned<usize>,
}

/// Maps every value read from a texture.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct MapRead {
    /// The GLSL sampler or image, or several.
    pub resource: Names,
    /// The channels to map, such as `"r"` or `"rgb"`. Default: all.
    pub channel: Option<Text>,
    /// A GLSL expression of `value`.
    pub to: Text,
    /// Acknowledges that a non-linear map is applied after filtering.
    #[serde(default)]
    pub after_filtering: bool,
}

/// Maps every value written to an output or image.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct MapWrite {
    /// The GLSL output or image.
    pub resource: Text,
    /// The channels to map, such as `"rgb"`. Default: all.
    pub channel: Option<Text>,
    /// A GLSL expression of `value`.
    pub to: Text,
    /// Sends the mapped value to a new output or image of this name, and leaves `resource` alone.
    pub target: Option<Text>,
}

words! {
    /// What a rewrite does to the result.
    Effect {
        /// The port must equal upstream.
        Preserves,
        /// It settles behaviour that GLSL leaves undefined.
        Defines,
        /// It is compared with upstream while off, and with ground truth while on.
        Changes,
    }
}
