//! Finds a pass whose output rests on rows, columns or levels that no pass wrote, as when a texture is too large for its writer.
//!
//! Each pass runs twice, on cleared targets and on patterns, to tell what it writes. Writes that are scattered rely on
//! the clear by design, so only what lies outside a filled rectangle counts. The reader then runs with a pattern there.

use std::collections::BTreeSet;
use std::sync::Arc;

use glam::UVec2;
use shaderport_manifest::Draw;
use shaderport_plan::wiring::Link;

use super::{FrameChecks, fault};
use crate::backend::call::Fetch;
use crate::backend::side::{FrameRecord, PassRecord, Snapshot};
use crate::error::Stop;
use crate::scene::encode::pattern::Seeded;
use crate::scene::encode::shape::Plane;
use crate::scene::encode::texels::Texels;
use crate::scene::stimulus::episode::Episode;
use crate::scene::stimulus::facts::Facts;
use crate::scene::stimulus::variation::{covered, starts_undefined};
use crate::{Check, Outcome};

const CLEAR_HINT: &str = "if upstream's host clears it, give it a `clear-value`";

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
        let (facts, mut checks) = (&stimulus.facts, Vec::new());
        let patterned = self.on_patterns(facts, &cleared, &mut checks)?;
        for (run, twin) in cleared.passes.iter().zip(&patterned.passes) {
            for link in self.suspects(run.pass) {
                let (pass, name) = self.names(run.pass, link.resource);
                if !is_reported(&checks, pass, name) {
                    let records = [&cleared, &patterned];
                    checks.extend(self.check_read(facts, records, [run, twin], link)?);
                }
            }
        }
        Ok(checks)
    }

    fn names(&self, pass: usize, resource: usize) -> (&str, &str) {
        let port = self.port;
        (
            &port.manifest.passes[pass].name,
            &port.resources[resource].name,
        )
    }

    /// The frame again, with patterns in the targets. Each pass reads what it read in `cleared`, since a loop may need
    /// the zeros to end. `checks` gets each target of which this tells nothing.
    fn on_patterns(
        &self,
        facts: &Facts,
        cleared: &FrameRecord,
        checks: &mut Vec<Check>,
    ) -> Result<FrameRecord, Stop> {
        let (mut twin, seeded) = (
            cleared.clone(),
            Seeded::new(self.scene.seed, "unwritten", 0),
        );
        for (resource, texels) in twin.start.iter_mut().enumerate() {
            if self.is_meant_to_be_filled(resource) {
                *texels = Arc::new(covered(texels, seeded));
            }
        }
        let (mut held, mut last) = (twin.start.clone(), &cleared.start);
        for (run, own) in cleared.passes.iter().zip(&mut twin.passes) {
            self.follow_copies([last, &run.before], &mut held);
            own.before = held.clone();
            let writes = self.port.manifest.passes[run.pass].write.values();
            let names = writes.flat_map(|write| [&write.resource].into_iter().chain(&write.onto));
            let mut targets =
                BTreeSet::from_iter(names.filter_map(|name| self.port.resources.index(name)));
            targets.retain(|target| self.is_meant_to_be_filled(*target));
            let given = cleared.given(run);
            let fetch = |at, age| match age == 0 && targets.contains(&at) {
                true => own.before[at].clone(),
                false => given(at, age),
            };
            let written = match targets.is_empty() {
                true => Ok(Vec::new()),
                false => self
                    .port
                    .run_pass(run.pass, &facts.at_turn(&run.turn), &fetch),
            };
            match written {
                Ok(written) => {
                    (written.into_iter()).for_each(|(at, texels)| held[at] = Arc::new(texels))
                }
                Err(Stop::Endless { .. }) => {
                    for &target in &targets {
                        held[target] = run.after[target].clone();
                        let (pass, name) = self.names(run.pass, target);
                        let why = "it is not shown to end unless its targets start cleared, so which texels it writes is not known";
                        checks.extend(
                            (!is_reported(checks, pass, name))
                                .then(|| undecided(pass, name, why.into())),
                        );
                    }
                }
                Err(stop) => return Err(stop),
            }
            (own.after, last) = (held.clone(), &run.after);
        }
        self.follow_copies([last, &cleared.end], &mut held);
        twin.end = held;
        Ok(twin)
    }

    /// Does to `held` what the passes that were left out did between two moments of the cleared frame.
    fn follow_copies(&self, [earlier, later]: [&Snapshot; 2], held: &mut Snapshot) {
        let index = |name: &str| self.port.resources.index(name);
        for write in (self.port.manifest.passes.iter()).flat_map(|pass| pass.write.values()) {
            if let Some(source) = write.otherwise.as_deref().and_then(index)
                && let Some(target) = index(&write.resource)
                && !Arc::ptr_eq(&earlier[target], &later[target])
            {
                held[target] = match self.is_meant_to_be_filled(source) {
                    true => held[source].clone(),
                    false => later[target].clone(),
                };
            }
        }
    }

    /// Fails if `run` gives something else with a pattern in what is missing of the texture behind `link`.
    fn check_read(
        &self,
        facts: &Facts,
        records @ [cleared, patterned]: [&FrameRecord; 2],
        [run, twin]: [&PassRecord; 2],
        link: &Link,
    ) -> Result<Option<Check>, Stop> {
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
        let Some(gap) = gap.filter(|_| written.iter().any(|own| own.1 != Written::Nothing)) else {
            return Ok(None);
        };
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
        let changed_outputs = |fetch: Fetch<'_>| {
            let written = self
                .port
                .run_pass(run.pass, &facts.at_turn(&run.turn), fetch)?;
            let changed = written
                .into_iter()
                .filter(|(at, own)| (*at, 0) != (resource, link.age) && *own != *run.after[*at]);
            Ok::<_, Stop>(BTreeSet::from_iter(changed.map(|(at, _)| at)))
        };
        let (pass, name) = self.names(run.pass, resource);
        let failure = |what: &str| {
            let summary = format!("{what} on texels that no pass wrote: {gap}");
            let hint = format!(
                "check the `size` of `{name}` and the `dispatch` of its writer; {CLEAR_HINT}"
            );
            Ok(Some(fault(pass, name, summary, hint)))
        };
        let changed = match changed_outputs(&with_pattern) {
            Err(Stop::Endless { .. }) => return failure("the end of a loop depends"),
            Ok(changed) if changed.is_empty() => return Ok(None),
            other => other?,
        };
        // An output that varies by itself shows nothing.
        if !changed.is_subset(&(&changed_outputs(&given)? | &changed_outputs(&given)?)) {
            return failure("its output depends");
        }
        let why = format!(
            "its output varies from run to run, and may depend on texels that no pass wrote: {gap}"
        );
        Ok(Some(undecided(pass, name, why)))
    }
}

fn is_reported(checks: &[Check], pass: &str, texture: &str) -> bool {
    (checks.iter())
        .any(|own| (own.pass.as_deref(), own.subject.as_deref()) == (Some(pass), Some(texture)))
}

fn undecided(pass: &str, texture: &str, why: String) -> Check {
    Check {
        outcome: Outcome::Skipped,
        ..fault(pass, texture, why, CLEAR_HINT.into())
    }
}
