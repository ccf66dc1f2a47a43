//! Named sets of macros and features, each of which gives a port of its own.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Manifest, Names, Text};

/// The port again with other macros or features, generated into a folder of its name and verified by itself.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
#[schemars(!default)]
#[non_exhaustive]
pub struct Variant {
    /// Macros for every shader, over all others.
    pub defines: IndexMap<Text, Text>,
    /// For a rewrite that matches otherwise here, the `sites` of each of its steps. All zeros leave it out.
    pub sites: IndexMap<Text, Vec<usize>>,
    /// Features that it may use, beside those under `[target]`.
    pub features: Names,
    /// The port's runners hold this variant too, and run it on a device that has what it needs.
    pub faster: bool,
}

impl Manifest {
    /// The name of the variant that has `faster`.
    pub fn faster_variant(&self) -> Option<&str> {
        let mut variants = self.variants.iter();
        variants.find_map(|(name, own)| own.faster.then_some(name.as_str()))
    }

    /// This manifest with the macros, features and site counts of `variant`, and no variants.
    pub fn with_variant(&self, variant: &Variant) -> Self {
        let mut manifest = self.clone();
        manifest.variants = IndexMap::new();
        manifest
            .target
            .features
            .0
            .extend(variant.features.iter().cloned());
        for pass in &mut manifest.passes {
            pass.defines.extend(variant.defines.clone());
            for of_stage in [&mut pass.vertex_defines, &mut pass.fragment_defines] {
                of_stage.retain(|name, _| !variant.defines.contains_key(name));
            }
        }
        manifest.rewrites.retain_mut(|rewrite| {
            let Some(counts) = variant.sites.get(&rewrite.name) else {
                return true;
            };
            for (step, count) in rewrite.steps.iter_mut().zip(counts) {
                *step.sites.get_mut() = *count;
            }
            counts.iter().any(|count| *count > 0)
        });
        manifest
    }
}
