//! Finds a pass whose output rests on rows, columns or levels that no pass wrote, as when a texture is too large for its writer.
//!
//! A frame runs twice, on cleared targets and on patterns, to tell what is written. Writes that are scattered rely on
//! the clear by design, so only what lies outside a filled rectangle counts. The reader then runs with a pattern there.

use std::sync::Arc;

use glam::UVec2;
use shaderport_manifest::Draw;
use shaderport_plan::wiring::Link;

use super::{FrameChecks, fault};
use crate::Check;
use crate::backend::call::Fetch;
use crate::backend::side::{FrameRecord, PassRecord};
use crate::error::Stop;
use crate::scene::encode::pattern::Seeded;
use crate::scene::encode::shape::Plane;
use crate::scene::encode::texels::Texels;
use crate::scene::stimulus::episode::Episode;
use crate::scene::stimulus::facts::Facts;
use crate::scene::stimulus::variation::{covered, starts_undefined};

/// What the passes have written of one plane.
#[derive(Clone, Copy, PartialEq)]
enum Written {
    Nothing,
    /// Every texel from the first corner to the second, and no other.
    Rectangle(UVec2, UVec2),
    /// All of it, or texels here and there.
    Other,
}

impl Written {
    /// `runs` has the plane at the start of a frame and later, for each run of the frame.
    fn of(runs: [[&Texels; 2]; 2]) -> Self {
        let size = runs[0][0].size;
        let (mut first, mut last, mut count) = (size, UVec2::ZERO, 0);
        for at in (0..size.y).flat_map(|y| (0..size.x).map(move |x| UVec2::new(x, y))) {
            if runs
                .iter()
                .any(|[start, later]| start.raw(at.x, at.y) != later.raw(at.x, at.y))
            {
                (first, last, count) = (first.min(at), last.max(at), count + 1);
            }
        }
        match count {
            0 => Self::Nothing,
            _ if count == (last + 1 - first).element_product()
                && count < size.element_product() =>
            {
                Self::Rectangle(first, last)
            }
            _ => Self::Other,
        }
    }

    fn lacks(self, at: UVec2) -> bool {
        match self {
            Self::Nothing => true,
            Self::Rectangle(first, last) => at.clamp(first, last) != at,
            Self::Other => false,
        }
    }

    /// `None` where nothing is known to be missing.
    fn describe(self, texels: &Texels, plane: Plane) -> Option<String> {
        let (UVec2 { x, y }, name) = (texels.level_size(plane.level), texels.shape.describe(plane));
        let of_plane = if name.is_empty() {
            name.clone()
        } else {
            format!(" of {name}")
        };
        match self {
            Self::Nothing => Some(format!("nothing of {name} is written")),
            Self::Rectangle(first, last) => {
                let UVec2 {
                    x: width,
                    y: height,
                } = last + 1 - first;
                Some(format!(
                    "only {width}x{height} of the {x}x{y} texels{of_plane} are written"
                ))
            }
            Self::Other => None,
        }
    }
}

impl FrameChecks<'_> {
    /// Whether its writers are meant to fill it. What is drawn from geometry covers only a part.
    fn is_meant_to_be_filled(&self, resource: usize) -> bool {
        let (manifest, own) = (self.port.manifest, &self.port.resources[resource]);
        let mut writers = (manifest.passes.iter()).filter(|pass| pass.writes(&own.name));
        manifest
            .textures
            .get(&own.name)
            .is_some_and(starts_undefined)
            && !own.format.is_depth()
            && manifest.swapped().flatten().all(|name| *name != own.name)
            && writers.all(|pass| {
                pass.indirect.is_none() && matches!(pass.draw, None | Some(Draw::Fullscreen))
            })
    }

    /// The links through which the pass at `index` reads such a texture.
    fn suspects(&self, index: usize) -> impl Iterator<Item = &Link> {
        let links = self.port.passes[index].0.textures.iter();
        links.filter(|link| !link.written && self.is_meant_to_be_filled(link.resource))
    }

    pub(super) fn unwritten_reads(&self) -> Result<Vec<Check>, Stop> {
        let ages =
            (0..self.port.passes.len()).flat_map(|pass| self.suspects(pass).map(|link| link.age));
        let Some(oldest) = ages.max() else {
            return Ok(Vec::new());
        };
        let episode = Episode::of(self.scene.with_frames(oldest + 1));
        let mut frames = self.port.frames(episode.stimuli(self.inputs), self.words);
        let (stimulus, cleared) = frames
            .try_fold(None, |_, frame| frame.map(Some))?
            .expect("it has a frame");
        let cover = |(index, texels): (usize, &Arc<Texels>)| match self.is_meant_to_be_filled(index)
        {
            true => Arc::new(covered(
                texels,
                Seeded::new(self.scene.seed, "unwritten", 0),
            )),
            false => texels.clone(),
        };
        let start = cleared.start.iter().enumerate().map(cover).collect();
        let patterned = match self
            .port
            .run_passes(&stimulus, start, cleared.earlier.clone())
        {
            // A loop may need the zeros to end.
            Err(Stop::Endless { .. }) => return Ok(Vec::new()),
            other => other?,
        };
        let mut faults = Vec::<Check>::new();
        for run in &cleared.passes {
            let pass = self.port.manifest.passes[run.pass].name.as_str();
            for link in self.suspects(run.pass) {
                let name = self.port.resources[link.resource].name.as_str();
                let is_known = |own: &Check| {
                    (own.pass.as_deref(), own.subject.as_deref()) == (Some(pass), Some(name))
                };
                if !faults.iter().any(is_known)
                    && let Some(gap) =
                        self.gap_that_shows(&stimulus.facts, [&cleared, &patterned], run, link)?
                {
                    let summary = format!("its output depends on texels that no pass wrote: {gap}");
                    let hint = format!(
                        "check the `size` of `{name}` and the `dispatch` of its writer; if upstream's host clears it, give it a `clear-value`"
                    );
                    faults.push(fault(pass, name, summary, hint));
                }
            }
        }
        Ok(faults)
    }

    /// Says what is missing in the texture behind `link`, if `run` gives something else with a pattern there.
    fn gap_that_shows(
        &self,
        facts: &Facts,
        records @ [cleared, patterned]: [&FrameRecord; 2],
        run: &PassRecord,
        link: &Link,
    ) -> Result<Option<String>, Stop> {
        let Some(twin) = patterned.runs_of(run.pass).find(|own| own.turn == run.turn) else {
            return Ok(None);
        };
        let (resource, given) = (link.resource, cleared.given(run));
        let later = match link.age {
            0 => [&run.before, &twin.before],
            _ => [&cleared.end, &patterned.end],
        };
        let written_of = |plane| {
            let planes = [0, 1]
                .map(|at| [&records[at].start, later[at]].map(|held| held[resource].plane(plane)));
            Written::of(
                planes
                    .each_ref()
                    .map(|pair| pair.each_ref().map(|own| &**own)),
            )
        };
        let held = given(resource, link.age);
        let written = Vec::from_iter(held.shape.planes().map(|plane| (plane, written_of(plane))));
        let gap = written
            .iter()
            .find_map(|(plane, own)| own.describe(&held, *plane));
        // With nothing written at all, its writer was left out or had nothing to store.
        if gap.is_none() || written.iter().all(|own| own.1 == Written::Nothing) {
            return Ok(None);
        }
        let mut each = written.iter();
        let spoilt = Arc::new(Texels::from_planes(
            held.size,
            held.format,
            held.shape,
            |plane, size| {
                let written = each.next().map_or(Written::Other, |own| own.1);
                let sources = [&held, &patterned.start[resource]];
                Texels::from_fn(size, held.format, |x, y| {
                    sources[usize::from(written.lacks([x, y].into()))].get_in(plane, x, y)
                })
            },
        ));
        let with_pattern = |at, age| match (at, age) == (resource, link.age) {
            true => spoilt.clone(),
            false => given(at, age),
        };
        let differs =
            |fetch: Fetch<'_>| match self
                .port
                .run_pass(run.pass, &facts.at_turn(&run.turn), fetch)
            {
                Err(Stop::Endless { .. }) => Ok(true),
                other => {
                    Ok::<_, Stop>(other?.iter().any(|(at, own)| {
                        (*at, 0) != (resource, link.age) && *own != *run.after[*at]
                    }))
                }
            };
        // A pass whose result varies by itself shows nothing.
        let shows = differs(&with_pattern)? && !differs(&given)? && !differs(&given)?;
        Ok(gap.filter(|_| shows))
    }
}
