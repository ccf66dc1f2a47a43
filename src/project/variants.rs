//! A port's variants: the same manifest under other macros, with the same binding for the same name.

use std::collections::BTreeMap;

use super::port::{Port, Translated};
use crate::error::{Error, Result};

/// By pass and WGSL name, the group and binding that a resource has in every variant.
pub type PinnedBindings = BTreeMap<String, BTreeMap<String, (u32, u32)>>;

impl Port {
    /// Each `[variant]` of the manifest as a port of its own, named `<port>/<variant>`.
    ///
    /// # Errors
    /// The port or a variant does not translate.
    pub fn variants(&self) -> Result<Vec<Port>> {
        let mut variants = Vec::new();
        if self.manifest.variants.is_empty() {
            return Ok(variants);
        }
        // Each takes the bindings of those before it, so adding a variant at the end moves none.
        let mut pinned = PinnedBindings::new();
        pin(&mut pinned, &self.translate(&self.rewrites()?)?);
        for (name, declared) in &self.manifest.variants {
            let variant = Port {
                name: format!("{}/{name}", self.name),
                dir: self.dir.join(name.as_str()),
                upstream_dir: self.upstream_dir.clone(),
                manifest: self.manifest.with_variant(declared),
                pinned: Some(pinned.clone()),
            };
            let passes = variant.translate(&variant.rewrites()?);
            pin(&mut pinned, &passes.map_err(|error| variant.blame(error))?);
            variants.push(variant);
        }
        Ok(variants)
    }

    pub(super) fn variant(&self, name: &str) -> Result<Port> {
        let Some(index) = self.manifest.variants.get_index_of(name) else {
            let error = Error::input(format_args!(
                "the port `{}` has no variant `{name}`",
                self.name
            ));
            let names: Vec<&str> = self
                .manifest
                .variants
                .keys()
                .map(|name| name.as_str())
                .collect();
            return Err(match names.is_empty() {
                true => error,
                false => error.help(format_args!("the variants are: {}", names.join(", "))),
            });
        };
        Ok(self.variants()?.swap_remove(index))
    }

    /// The name of the port, or of the one that this is a variant of; and that of the variant.
    pub(crate) fn name_parts(&self) -> (&str, Option<&str>) {
        match self.name.split_once('/') {
            Some((port, variant)) => (port, Some(variant)),
            None => (&self.name, None),
        }
    }

    /// Says which variant an error is in.
    pub(crate) fn blame(&self, error: Error) -> Error {
        match self.name_parts().1 {
            Some(name) => error.help(format_args!(
                "this is in the variant `{name}`; `sites` under [variant.{name}] gives a rewrite other counts there"
            )),
            None => error,
        }
    }
}

fn pin(pinned: &mut PinnedBindings, passes: &[Translated]) {
    for pass in passes {
        let resources = pass
            .modules()
            .flat_map(|module| &module.reflection.resources);
        let places =
            resources.map(|resource| (resource.name.clone(), (resource.group, resource.binding)));
        pinned.entry(pass.name.clone()).or_default().extend(places);
    }
}
