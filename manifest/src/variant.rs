//! Named sets of macros, each of which gives a port of its own.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Manifest, Text};

/// The port again with other macros, generated into a folder of its name and verified by itself.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
#[schemars(!default)]
#[non_exhaustive]
pub struct Variant {
    /// Macros for every shader, over all others.
    pub defines: IndexMap<Text, Text>,
    /// For a rewrite that matches otherwise here, the `sites` of each of its steps. All zeros leave it out.
    pub sites: IndexMap<Text, Vec<usize>>,
}

impl Manifest {
    /// This manifest with the macros and site counts of `variant`, and no variants.
    pub fn with_variant(&self, variant: &Variant) -> Self {
        let mut manifest = self.clone();
        manifest.variants = IndexMap::new();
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
