//! A manifest's limits on metrics, and the figures that a verdict records.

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
            return Err(manifest.error(
                name.span(),
                format!("`{name}` is a built-in region; choose another name"),
            ));
        }
        manifest
            .limits
            .iter()
            .map(|limit| Self::resolve(manifest, limit))
            .collect()
    }

    fn resolve(manifest: &Manifest, limit: &Limit) -> Result<Bound, Error> {
        let metric = limit
            .metric
            .parse()
            .map_err(|cause: String| manifest.error(limit.metric.span(), cause))?;
        let kind: Kind = limit
            .scene
            .parse()
            .map_err(|cause: String| manifest.error(limit.scene.span(), cause))?;
        let ratio = limit
            .ratio
            .as_ref()
            .map_or(DEFAULT_RATIO, |ratio| *ratio.get_ref());
        let scene = Scene::new(kind, ratio, manifest.verify.seed);
        let scene = limit
            .frames
            .as_ref()
            .map_or(scene, |frames| scene.with_frames(*frames.get_ref()));

        let rectangles = manifest
            .regions
            .iter()
            .map(|(name, &bounds)| Region::Rectangle {
                name: name.to_string(),
                bounds,
            });
        let regions: Vec<_> = Region::BUILT_IN.into_iter().chain(rectangles).collect();
        let region = match &limit.region {
            None => Region::Whole,
            Some(name) => regions
                .iter()
                .find(|region| region.name() == name.as_str())
                .cloned()
                .ok_or_else(|| {
                    let known = regions
                        .iter()
                        .map(Region::name)
                        .collect::<Vec<_>>()
                        .join(", ");
                    manifest.error(
                        name.span(),
                        format!("there is no region `{name}`; the regions are {known}"),
                    )
                })?,
        };
        Ok(Bound {
            metric,
            scene,
            region,
            min: limit.min,
            max: limit.max,
        })
    }

    /// Judges a free run of this bound's scene: one result for each frame, in linear radiance.
    pub fn judge(&self, results: &[Image]) -> Measurement {
        let shots = Shot::last(self.metric.frames(), &self.scene, results);
        let value = self.metric.measure(&shots, &self.region);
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
    let metrics = Metric::ALL
        .iter()
        .filter(|metric| scene.kind == Kind::Lamps || !of_lamps(metric));
    let frames = metrics
        .clone()
        .map(|metric| metric.frames())
        .max()
        .unwrap_or(1);
    let shots = Shot::last(frames, scene, results);
    let figures = |&metric: &Metric| {
        let values = metric
            .measure_each(&shots, &Region::BUILT_IN)
            .into_iter()
            .zip(Region::BUILT_IN);
        let measured = values.filter(|(value, _)| value.is_some());
        measured.map(move |(value, region)| Measurement::new(metric, scene, &region, value))
    };
    metrics.flat_map(figures).collect()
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
