//! A manifest's limits on metrics, and the figures that a verdict records.

use std::iter::zip;

use itertools::Itertools;
use shaderport_manifest::{Error, Limit, Manifest};

use super::{Metric, Region, Shot};
use crate::Measurement;
use crate::scene::{Image, Kind, Scene};

const DEFAULT_RATIO: f64 = 2.0;

/// A `[[limit]]` with its names resolved.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Bound {
    pub metric: Metric,
    pub scene: Scene,
    pub region: Region,
    pub min: Option<f64>,
    pub max: Option<f64>,
}

impl Bound {
    pub fn all(manifest: &Manifest) -> Result<Vec<Bound>, Error> {
        let built_in = |name: &str| Region::BUILT_IN.iter().any(|region| region.name() == name);
        if let Some(name) = manifest.regions.keys().find(|name| built_in(name)) {
            let cause = format!("`{name}` is a built-in region; choose another name");
            return Err(manifest.error(name.span(), cause));
        }
        let limits = manifest.limits.iter();
        limits.map(|limit| Self::resolve(manifest, limit)).collect()
    }

    fn resolve(manifest: &Manifest, limit: &Limit) -> Result<Bound, Error> {
        let metric = limit.metric.parse::<Metric>();
        let metric = metric.map_err(|cause| manifest.error(limit.metric.span(), cause))?;
        let kind = limit.scene.parse::<Kind>();
        let kind = kind.map_err(|cause| manifest.error(limit.scene.span(), cause))?;
        let ratio = limit.ratio.as_ref().map(|ratio| *ratio.get_ref());
        let mut scene = Scene::new(kind, ratio.unwrap_or(DEFAULT_RATIO), manifest.verify.seed);
        if let Some(frames) = &limit.frames {
            scene = scene.with_frames(*frames.get_ref());
        }
        let mut regions = Region::BUILT_IN.to_vec();
        for (name, &bounds) in &manifest.regions {
            let name = name.to_string();
            regions.push(Region::Rectangle { name, bounds });
        }
        let region = match &limit.region {
            None => Region::Whole,
            Some(name) => {
                let known = regions.iter().map(Region::name).join(", ");
                let cause = format!("there is no region `{name}`; the regions are {known}");
                let found = regions.into_iter().find(|it| it.name() == name.as_str());
                found.ok_or_else(|| manifest.error(name.span(), cause))?
            }
        };
        Ok(Bound {
            metric,
            scene,
            region,
            min: limit.min,
            max: limit.max,
        })
    }

    /// Judges the end of a free run of this bound's scene.
    pub fn judge(&self, shots: &[Shot]) -> Measurement {
        let value = self.metric.measure(shots, &self.region);
        let figure = Measurement::new(self.metric, &self.scene, &self.region, value);
        let passed = figure.value.is_some_and(|value| {
            self.min.is_none_or(|min| value >= min) && self.max.is_none_or(|max| value <= max)
        });
        Measurement {
            min: self.min,
            max: self.max,
            passed,
            ..figure
        }
    }
}

/// Every metric in every built-in region, wherever there is something to measure.
pub fn survey(scene: &Scene, results: &[Image]) -> Vec<Measurement> {
    let of_lamps = |metric: &Metric| matches!(metric, Metric::Trail | Metric::LightKept);
    let mut metrics = Metric::ALL.to_vec();
    metrics.retain(|metric| scene.kind == Kind::Lamps || !of_lamps(metric));
    let frames = metrics.iter().map(|metric| metric.frames()).max();
    let shots = Shot::last(frames.unwrap_or(1), scene, results);
    let figures = |metric: Metric| {
        let values = metric.measure_each(&shots, &Region::BUILT_IN);
        let measured = zip(values, Region::BUILT_IN).filter(|(value, _)| value.is_some());
        measured.map(move |(value, region)| Measurement::new(metric, scene, &region, value))
    };
    metrics.into_iter().flat_map(figures).collect()
}

impl Measurement {
    fn new(metric: Metric, scene: &Scene, region: &Region, value: Option<f64>) -> Self {
        Self {
            metric: metric.to_string(),
            scene: scene.label().to_string(),
            region: region.name().to_owned(),
            value: value.filter(|value| value.is_finite()),
            min: None,
            max: None,
            passed: true,
        }
    }
}
