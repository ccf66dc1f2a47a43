//! What `[target]` allows, in the terms of the WebGPU table.

use shaderport_webgpu::{Feature, Format, Limit, Limits, Loss, Support, Usage};

use crate::{Error, Manifest, Text};

/// The features and limits of the devices that a port is for.
#[derive(Clone, Debug, Default)]
pub struct Capabilities {
    pub features: Vec<Feature>,
    pub limits: Limits,
    /// 0 where any will do.
    pub min_subgroup_size: u32,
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
        let known = Loss::ALL.iter().map(|known| known.name());
        let loss =
            |name: &Text| (name.parse()).map_err(|_| self.unknown("loss", name, known.clone()));
        self.target.allow.iter().map(loss).collect()
    }

    /// Reads `[target]`'s features and limits.
    pub fn capabilities(&self) -> Result<Capabilities, Error> {
        let feature = |name: &Text| {
            let known = Feature::ALL.iter().map(|known| known.name());
            (name.parse()).map_err(|_| self.unknown("feature", name, known))
        };
        let limit = |(name, &value): (&Text, &u32)| {
            let unknown = || self.unknown("limit", name, Limit::ALL.iter().map(|it| it.name()));
            let limit = Limit::from_name(&name.replace('_', "-"));
            Ok((limit.ok_or_else(unknown)?, value))
        };
        let features = self.target.features.iter().map(feature);
        let features = Feature::with_implied(&features.collect::<Result<Vec<_>, _>>()?);
        let asked = self.target.limits.iter().map(limit);
        let limits = Limits::new(&features, &asked.collect::<Result<Vec<_>, Error>>()?);
        let min_subgroup_size = self.min_subgroup_size(&features)?;
        Ok(Capabilities {
            features,
            limits,
            min_subgroup_size,
        })
    }

    fn min_subgroup_size(&self, features: &[Feature]) -> Result<u32, Error> {
        let Some(size) = &self.target.min_subgroup_size else {
            return Ok(0);
        };
        let problem = match *size.get_ref() {
            _ if !features.contains(&Feature::Subgroups) => "needs the feature `subgroups`",
            lanes @ 4..=128 if lanes.is_power_of_two() => return Ok(lanes),
            _ => "must be a power of two from 4 to 128",
        };
        Err(self.error(size.span(), format!("`min-subgroup-size` {problem}")))
    }

    fn unknown<'a>(&self, kind: &str, name: &Text, known: impl Iterator<Item = &'a str>) -> Error {
        let error = self.error(name.span(), format!("unknown {kind} `{name}`"));
        error.suggest(name, known)
    }
}
