//! Holds the plan to its word that a texture needs no clear: whatever it starts with, its first writer leaves none of that.

use std::sync::Arc;

use shaderport_plan::resources::{Contents, Resource, ResourceKind};
use shaderport_plan::steps::Step;

use super::{FrameChecks, fault};
use crate::Check;
use crate::backend::side::FrameRecord;
use crate::error::Stop;
use crate::scene::encode::shape::Plane;
use crate::scene::encode::texels::Texels;
use crate::scene::stimulus::episode::Episode;
use crate::scene::stimulus::facts::{Facts, Scope};

impl FrameChecks<'_> {
    /// The planes of a texture that this frame does not clear, though the frame before has no say in them.
    fn uncleared_planes(
        &self,
        own: &Resource,
        texels: &Texels,
        facts: &Facts,
    ) -> Result<Vec<Plane>, Stop> {
        let is_fresh = own.kind == ResourceKind::Texture && !own.is_kept && own.is_written;
        let mut planes = match own.contents {
            Contents::Cleared { .. } if is_fresh => Vec::from_iter(texels.shape.planes()),
            _ => return Ok(Vec::new()),
        };
        let scope = Scope::new(self.port.manifest, facts);
        for step in self.port.steps.iter() {
            if let Step::Clear {
                resource,
                levels,
                unless,
            } = step
                && *own.name == **resource
                && unless.as_ref().map_or(Ok(0.0), |own| scope.number(own))? == 0.0
            {
                planes.retain(|plane| {
                    levels
                        .as_ref()
                        .is_some_and(|own| !own.contains(&plane.level))
                });
            }
        }
        Ok(planes)
    }

    /// Runs a frame twice, with all zeros and then all ones in what is not cleared. A texel that keeps both is unwritten.
    pub(super) fn stale_texels(&self) -> Result<Vec<Check>, Stop> {
        let (resources, steps) = (&self.port.resources, &self.port.steps);
        let is_copied_over = |name: &str| {
            let copies = steps.passes.iter().flat_map(|pass| &pass.steps);
            copies
                .into_iter()
                .any(|step| matches!(step, Step::Copy { to, .. } if to == name))
        };
        let is_spared = |own: &Resource| !steps.clears(&own.name) && !is_copied_over(&own.name);
        let is_suspect =
            |own: &Resource| own.kind == ResourceKind::Texture && !own.is_kept && is_spared(own);
        if !resources.iter().any(is_suspect) {
            return Ok(Vec::new());
        }
        let episode = Episode::of(self.scene.with_frames(1));
        let stimulus = episode
            .stimuli(self.inputs)
            .next()
            .expect("it has a frame")?;
        let (cleared, earlier) =
            self.port
                .start_frame(&stimulus, self.words, &Default::default())?;
        let planes = resources
            .iter()
            .zip(&cleared)
            .map(|(own, texels)| match is_suspect(own) {
                true => self.uncleared_planes(own, texels, &stimulus.facts),
                false => Ok(Vec::new()),
            });
        let planes = planes.collect::<Result<Vec<_>, _>>()?;
        let written_levels = |resource: usize| {
            let links = self
                .port
                .passes
                .iter()
                .flat_map(|(wiring, _)| wiring.links());
            let links = links.filter(move |link| link.written && link.resource == resource);
            links.map(|link| {
                link.part
                    .select(1, false)
                    .1
                    .and_then(|own| own.text.parse::<u32>().ok())
            })
        };
        // A level that no pass can write keeps its first contents.
        let stale = Vec::from_iter(
            planes
                .into_iter()
                .enumerate()
                .map(|(resource, mut planes)| {
                    planes.retain(|plane| {
                        written_levels(resource)
                            .any(|own| own.is_none_or(|level| level == plane.level))
                    });
                    planes
                }),
        );
        if stale.iter().all(Vec::is_empty) {
            return Ok(Vec::new());
        }
        let run = |value: f64| {
            let start =
                cleared
                    .iter()
                    .zip(&stale)
                    .map(|(texels, planes)| match planes.is_empty() {
                        true => texels.clone(),
                        false => Arc::new(Texels::from_planes(
                            texels.size,
                            texels.format,
                            texels.shape,
                            |plane, size| match planes.contains(&plane) {
                                true => Texels::from_fn(size, texels.format, |_, _| [value; 4]),
                                false => texels.plane(plane).into_owned(),
                            },
                        )),
                    });
            self.port
                .run_passes(&stimulus, start.collect(), earlier.clone())
        };
        let records = [run(0.0)?, run(1.0)?];
        let faults = stale.iter().enumerate().filter_map(|(resource, planes)| {
            planes
                .iter()
                .find_map(|&plane| self.stale_texel(&records, resource, plane))
        });
        Ok(faults.collect())
    }

    /// The first texel that both runs still have as they began, when the first pass that changes the plane is done.
    fn stale_texel(
        &self,
        records: &[FrameRecord; 2],
        resource: usize,
        plane: Plane,
    ) -> Option<Check> {
        let starts = records
            .each_ref()
            .map(|own| own.start[resource].plane(plane));
        let mut runs = records[0].passes.iter().zip(&records[1].passes);
        let first = runs
            .find(|(a, b)| (0..2).any(|at| [a, b][at].after[resource].plane(plane) != starts[at]));
        let laters = match first {
            Some((a, b)) => [&a.after, &b.after],
            None => [&records[0].end, &records[1].end],
        };
        let (laters, size) = (laters.map(|own| own[resource].plane(plane)), starts[0].size);
        let mut places = (0..size.y).flat_map(|y| (0..size.x).map(move |x| (x, y)));
        let (x, y) =
            places.find(|&(x, y)| (0..2).all(|at| starts[at].raw(x, y) == laters[at].raw(x, y)))?;
        let (passes, name) = (
            &self.port.manifest.passes,
            &self.port.resources[resource].name,
        );
        let writer = passes.iter().find(|pass| pass.writes(name))?;
        let pass = first.map_or(writer, |(run, _)| &passes[run.pass]);
        let level = plane.level;
        let summary = format!(
            "it leaves texel ({x}, {y}) of level {level} unwritten, which its runner does not clear"
        );
        let hint = "the plan was made for other WGSL: run `shaderport regen`";
        Some(fault(&pass.name, name, summary, hint.into()))
    }
}
