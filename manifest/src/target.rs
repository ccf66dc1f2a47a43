//! What `[target]` allows, in the terms of the WebGPU table.

use shaderport_webgpu::{Feature, Format, Limit, Limits, Loss, Support, Usage};

use crate::{Error, Manifest, Text};

/// The features and limits of the devices that a port is for.
#[derive(Clone, Debug, Default)]
pub struct Capabilities {
    pub features: Vec<Feature>,
    pub limits: Limits,
}

impl Capabilities {
    /// `Err` says why the texture that a shader calls `name` cannot be used so.
    pub fn allows(&self, name: &str, format: Format, usage: Usage) -> Result<(), String> {
        let used = match usage {
            Usage::Sample => "",
            Usage::Filter => " with a linear filter",
            Usage::Draw => " as a draw's target",
            Usage::Blend => " with blending",
            Usage::Multisample => " with several samples",
            Usage::Store => " as an image",
            Usage::ReadWrite => " as an image that is read and written",
            Usage::Atomic => " with atomics",
        };
        match format.support(usage) {
            Support::With(feature) if !self.features.contains(&feature) => Err(format!(
                "`{name}` is {format}{used}, which needs the feature `{feature}`"
            )),
            Support::Never => Err(format!(
                "`{name}` is {format}{used}, which WebGPU does not have"
            )),
            _ => Ok(()),
        }
    }
}

impl Manifest {
    /// The losses that `[target]` accepts.
    pub fn allowed_losses(&self) -> Result<Vec<Loss>, Error> {
        let loss = |name: &Text| {
            name.parse().map_err(|_| {
                self.error(name.span(), format!("unknown loss `{name}`"))
                    .suggest(name, Loss::ALL.iter().map(|known| known.name()))
            })
        };
        self.target.allow.iter().map(loss).collect()
    }

    /// Reads `[target]`'s features and limits.
    pub fn capabilities(&self) -> Result<Capabilities, Error> {
        let feature = |name: &Text| {
            name.parse().map_err(|_| {
                self.error(name.span(), format!("unknown feature `{name}`"))
                    .suggest(name, Feature::ALL.iter().map(|known| known.name()))
            })
        };
        let limit = |(name, &value): (&Text, &u32)| match Limit::from_name(&name.replace('_', "-"))
        {
            Some(limit) => Ok((limit, value)),
            None => Err(self
                .error(name.span(), format!("unknown limit `{name}`"))
                .suggest(name, Limit::ALL.iter().map(|known| known.name()))),
        };
        let features = self.target.features.iter().map(feature);
        let features = Feature::with_implied(&features.collect::<Result<Vec<_>, _>>()?);
        let asked = self.target.limits.iter().map(limit);
        let limits = Limits::new(&features, &asked.collect::<Result<Vec<_>, _>>()?);
        Ok(Capabilities { features, limits })
    }
}
