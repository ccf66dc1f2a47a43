//! A port's variants: the same manifest under other macros, with the same binding for the same name.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;
use shaderport_manifest::{Manifest, Variant};
use shaderport_webgpu::layout::IMMEDIATES;

use super::port::{Port, Translated};
use crate::error::{Error, Result};

/// By pass and WGSL name, the group and binding of each resource, in the order in which they were first seen.
type Bindings = IndexMap<(String, String), (u32, u32)>;

/// The bindings that a variant takes over from the port and from the variants before it.
#[derive(Clone, Debug, Default)]
pub struct PinnedBindings {
    /// Shared by all variants, of which each sees the first `count`.
    all: Arc<Bindings>,
    count: usize,
}

impl PinnedBindings {
    pub fn of_pass(&self, pass: &str) -> Vec<(String, (u32, u32))> {
        let own = self.all.iter().take(self.count);
        own.filter(|((of, _), _)| of == pass)
            .map(|((_, name), place)| (name.clone(), *place))
            .collect()
    }
}

/// Numbers the resources of a port, and then those of one variant after another.
struct Numbering<'a> {
    port: &'a Port,
    /// The port's with no variants, so that a copy for each of them is small.
    manifest: Manifest,
    bindings: Arc<Bindings>,
}

impl<'a> Numbering<'a> {
    fn start(port: &'a Port) -> Result<Self> {
        Ok(Self {
            port,
            manifest: port.manifest.with_variant(&Variant::default()),
            bindings: Arc::new(port.bindings()?),
        })
    }

    /// The variant, with the bindings that are known so far.
    fn variant(&self, index: usize) -> Port {
        let (name, declared) =
            (self.port.manifest.variants.get_index(index)).expect("it is in range");
        Port {
            name: format!("{}/{name}", self.port.name),
            dir: self.port.dir.join(name.as_str()),
            upstream_dir: self.port.upstream_dir.clone(),
            manifest: self.manifest.with_variant(declared),
            pinned: Some(PinnedBindings {
                all: self.bindings.clone(),
                count: self.bindings.len(),
            }),
        }
    }

    fn add(&mut self, index: usize) -> Result<()> {
        let own = self.variant(index).bindings()?;
        Arc::make_mut(&mut self.bindings).extend(own);
        Ok(())
    }
}

impl Port {
    /// Each `[variant]` of the manifest as a port of its own, named `<port>/<variant>`.
    ///
    /// # Errors
    /// The port or a variant does not translate.
    pub fn variants(&self) -> Result<Vec<Port>> {
        if self.manifest.variants.is_empty() {
            return Ok(Vec::new());
        }
        // Each takes the bindings of those before it, so adding a variant at the end moves none.
        let (mut numbering, mut counts) = (Numbering::start(self)?, Vec::new());
        for index in 0..self.manifest.variants.len() {
            counts.push(numbering.bindings.len());
            numbering.add(index)?;
        }
        let variants = counts.into_iter().enumerate().map(|(index, count)| {
            let all = numbering.bindings.clone();
            Port {
                pinned: Some(PinnedBindings { all, count }),
                ..numbering.variant(index)
            }
        });
        Ok(variants.collect())
    }

    /// Translates earlier variants only until each resource of this one has its binding.
    pub(super) fn variant(&self, name: &str) -> Result<Port> {
        let Some(index) = self.manifest.variants.get_index_of(name) else {
            let error = Error::input(format_args!(
                "the port `{}` has no variant `{name}`",
                self.name
            ));
            let names = self.manifest.variants.keys().join(", ");
            return Err(match names.is_empty() {
                true => error,
                false => error.help(format_args!("the variants are: {names}")),
            });
        };
        let mut numbering = Numbering::start(self)?;
        let mut unnumbered: HashSet<_> = numbering.variant(index).bindings()?.into_keys().collect();
        for earlier in 0..index {
            unnumbered.retain(|name| !numbering.bindings.contains_key(name));
            if unnumbered.is_empty() {
                break;
            }
            numbering.add(earlier)?;
        }
        Ok(numbering.variant(index))
    }

    fn bindings(&self) -> Result<Bindings> {
        let passes = self.translate(&self.rewrites()?);
        let passes = passes.map_err(|error| self.blame(error))?;
        Ok(passes.iter().flat_map(bindings_of).collect())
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

fn bindings_of(pass: &Translated) -> impl Iterator<Item = ((String, String), (u32, u32))> {
    let resources = pass
        .modules()
        .flat_map(|module| &module.reflection.resources);
    let bound = resources.filter(|own| (own.group, own.binding) != IMMEDIATES);
    bound.map(|resource| {
        let name = (pass.name.clone(), resource.name.clone());
        (name, (resource.group, resource.binding))
    })
}
