//! The gate: each pass of the port gets the reference's inputs and history, and must write what
//! the reference wrote. Errors cannot pile up, so the tolerance can be tight.

use std::collections::HashMap;
use std::sync::Arc;

use glam::DVec2;
use indexmap::IndexSet;

use super::compare::{Comparison, Pair};
use super::order::{Dependence, ordered_targets};
use super::tally::Ruling;
use super::target::Target;
use crate::backend::Written;
use crate::bench::Bench;
use crate::encode::shape::{Plane, Shape};
use crate::encode::texels::{Texels, widened};
use crate::error::Stop;
use crate::expr::facts::Facts;
use crate::plan::call::Fetch;
use crate::plan::episode::Episode;
use crate::plan::interface::WordTypes;
use crate::plan::resources::{Contents, Kind};
use crate::plan::stimulus::Stimulus;
use crate::side::{FrameRecord, Port, Upstream};
use crate::{Check, Error, Picture, Wgsl};

/// How often each side runs again to tell whether a result that may depend on the order of atomics does.
const REPEATS: usize = 6;

/// One frame of the reference, with all that the port needs to repeat any pass of it.
#[derive(Clone)]
pub(crate) struct ReferenceFrame {
    pub stimulus: Stimulus,
    pub record: FrameRecord,
    /// The host's inputs of the previous frame.
    pub earlier_inputs: Contents,
}

/// Runs upstream from a fresh start, a frame at a time.
pub(crate) fn reference_frames<'a>(
    upstream: &'a Upstream<'_>,
    stimuli: impl Iterator<Item = Result<Stimulus, Error>> + 'a,
    words: &'a [WordTypes],
) -> impl Iterator<Item = Result<ReferenceFrame, Stop>> + 'a {
    let mut last_inputs = None;
    upstream.frames(stimuli, words).map(move |frame| {
        let (stimulus, record) = frame?;
        let earlier = last_inputs.replace(stimulus.host.clone());
        let earlier_inputs = earlier.unwrap_or_else(|| stimulus.host.clone());
        Ok(ReferenceFrame {
            stimulus,
            record,
            earlier_inputs,
        })
    })
}

/// How a job's targets are compared, in every scene.
pub(crate) struct Terms {
    /// By resource.
    pub words: Vec<WordTypes>,
    ordered: HashMap<(usize, usize), Dependence>,
    widens: bool,
    keeps_pictures: bool,
}

impl Terms {
    /// `wgsl` is the text of `port`.
    pub fn new(
        bench: &Bench<'_>,
        upstream: &Upstream<'_>,
        port: &Port<'_>,
        wgsl: &Wgsl,
    ) -> Result<Self, Stop> {
        let job = bench.job;
        // The guide stands for upstream, so that a port cannot excuse itself by adding an atomic.
        let guided = job
            .guide
            .as_ref()
            .and_then(|guide| ordered_targets(job, guide, upstream).ok());
        Ok(Self {
            words: port.words(Some(upstream)),
            ordered: guided.map_or_else(|| ordered_targets(job, wgsl, upstream), Ok)?,
            widens: bench.gpu.filters_wide_floats(),
            keeps_pictures: job.keep_pictures,
        })
    }
}

/// One pass of one frame, as each side is given it.
struct Turn<'a> {
    pass: usize,
    frame: &'a ReferenceFrame,
    /// The port's facts and resources.
    facts: &'a Facts,
    fetch: Fetch<'a>,
}

/// Follows the port through one episode, or through the trials of the search.
pub(crate) struct LockStep<'a> {
    upstream: &'a Upstream<'a>,
    port: &'a Port<'a>,
    terms: &'a Terms,
    episode: &'a Episode,
    targets: Vec<Target>,
    frames: u32,
    /// Factors on the jitter and motion that the port is given.
    pub distortion: Option<[DVec2; 2]>,
}

impl<'a> LockStep<'a> {
    pub fn new(
        upstream: &'a Upstream<'a>,
        port: &'a Port<'a>,
        terms: &'a Terms,
        episode: &'a Episode,
    ) -> Self {
        let passes = port.manifest.passes.iter().enumerate();
        let passes = passes.filter(|(_, pass)| !port.is_left_out(pass, episode.absent));
        let writes = passes.flat_map(|(index, pass)| {
            pass.write
                .values()
                .map(move |write| (index, &write.resource))
        });
        let writes: IndexSet<_> = writes.collect();
        let targets = writes
            .into_iter()
            .filter_map(|(pass, name)| Some(Target::new(pass, port.resources.index(name)?)));
        Self {
            upstream,
            port,
            terms,
            episode,
            targets: targets.collect(),
            frames: 0,
            distortion: None,
        }
    }

    /// What the reference held, as the host would store it.
    fn translated(
        &self,
        held: &Contents,
        resource: usize,
        exposure: f64,
        wide: bool,
    ) -> Arc<Texels> {
        let ours = &self.port.resources[resource];
        let texels = &held[ours.counterpart];
        let (from, to) = (
            self.upstream.resources[ours.counterpart].codec(texels.size, exposure),
            ours.codec(texels.size, exposure),
        );
        match from.same_numbers(&to) {
            true if from.same_rows(&to) && texels.format == ours.format => texels.clone(),
            // Converted values are kept in 32 bits, as rounding them again would be blamed on the port.
            false if wide => Arc::new(from.convert(texels, &to, widened(ours.format))),
            _ => Arc::new(from.convert(texels, &to, ours.format)),
        }
    }

    pub fn step(&mut self, frame: &ReferenceFrame) -> Result<(), Stop> {
        let mut targets = std::mem::take(&mut self.targets);
        targets
            .iter_mut()
            .for_each(|target| target.tally.clock = self.frames);
        let stepped = self.run_passes(frame, &mut targets);
        self.targets = targets;
        self.frames += 1;
        stepped
    }

    fn run_passes(&self, frame: &ReferenceFrame, targets: &mut [Target]) -> Result<(), Stop> {
        let distorted = self
            .distortion
            .map(|[jitter, motion]| frame.stimulus.distorted(self.port.manifest, jitter, motion));
        let stimulus = distorted.as_ref().unwrap_or(&frame.stimulus);
        let (facts, widens) = (&stimulus.facts, self.terms.widens);
        for (index, pass) in self.port.manifest.passes.iter().enumerate() {
            if self.port.is_left_out(pass, stimulus.absent) {
                continue;
            }
            let before = &frame.record.moments[index];
            let fetch = |resource: usize, old: bool| match (self.port.resources[resource].kind, old)
            {
                (Kind::Input, false) => stimulus.host[resource].clone(),
                (Kind::Input, true) => frame.earlier_inputs[resource].clone(),
                (_, false) => self.translated(before, resource, facts.exposure, widens),
                (_, true) => self.translated(
                    &frame.record.previous,
                    resource,
                    facts.previous_exposure,
                    widens,
                ),
            };
            let turn = Turn {
                pass: index,
                frame,
                facts,
                fetch: &fetch,
            };
            let written = self.port.run_pass(index, facts, &fetch)?;
            for target in targets.iter_mut().filter(|target| target.pass == index) {
                match written_to(&written, target.resource) {
                    Some(texels) => self.compare(&turn, target, texels)?,
                    None => {
                        let untouched =
                            self.translated(before, target.resource, facts.exposure, false);
                        self.compare(&turn, target, &untouched)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// What upstream's version of a target held before the pass, and after.
    fn theirs<'p>(&self, turn: &Turn<'p>, resource: usize) -> [&'p Texels; 2] {
        let theirs = self.port.resources[resource].counterpart;
        [0, 1].map(|step| &*turn.frame.record.moments[turn.pass + step][theirs])
    }

    fn pair<'p>(
        &'p self,
        turn: &Turn<'_>,
        resource: usize,
        [before, reference, port]: [&'p Texels; 3],
    ) -> Pair<'p> {
        let (ours, exposure) = (&self.port.resources[resource], turn.facts.exposure);
        Pair {
            reference,
            theirs: self.upstream.resources[ours.counterpart].codec(reference.size, exposure),
            port,
            ours: ours.codec(port.size, exposure),
            allowance: super::target::tolerance(self.port, resource),
            has_alpha: !turn
                .frame
                .record
                .without_alpha
                .contains(&(turn.pass, ours.counterpart)),
            buffer: (ours.kind == Kind::Buffer).then(|| (before, &self.terms.words[resource])),
        }
    }

    fn compare(&self, turn: &Turn<'_>, target: &mut Target, port: &Texels) -> Result<(), Stop> {
        let [before, reference] = self.theirs(turn, target.resource);
        for plane in port.shape.planes() {
            let planes = [before, reference, port].map(|texels| texels.plane(plane));
            // The levels and layers that the pass leaves alone would dilute its faults.
            if port.shape != Shape::FLAT && planes.iter().all(|after| *after == planes[0]) {
                continue;
            }
            let pair = self.pair(
                turn,
                target.resource,
                planes.each_ref().map(|texels| &**texels),
            );
            self.compare_plane(turn, target, port, plane, pair)?;
        }
        Ok(())
    }

    /// `port` is the whole of what the port wrote.
    fn compare_plane(
        &self,
        turn: &Turn<'_>,
        target: &mut Target,
        port: &Texels,
        plane: Plane,
        pair: Pair<'_>,
    ) -> Result<(), Stop> {
        let ordered = self.terms.ordered.get(&(turn.pass, target.resource));
        let aligned = ordered.and_then(|order| aligned(*order, &pair));
        let pair = Pair {
            port: aligned.as_ref().unwrap_or(pair.port),
            ..pair
        };
        let comparison = pair.compare();
        let rulings = match ordered {
            _ if comparison.differences.is_empty() => Vec::new(),
            Some(order)
                if order.value
                    || (order.control
                        && !self.is_steady(turn, target.resource, *order, port)?) =>
            {
                target.set_aside(turn.facts);
                return Ok(());
            }
            // Which invocation wrote a place differs between the sides, so neither can be replayed.
            Some(_) => vec![Ruling::Unjudged(
                "the order of atomics decides who writes them".into(),
            )],
            None => self.rule(turn, target, &pair, &comparison)?,
        };
        if aligned.is_some() {
            target.tally.unordered += comparison.compared[0];
        }
        let outliers = target.add(
            &pair,
            &comparison,
            &rulings,
            self.episode,
            turn.facts,
            &port.shape.describe(plane),
        );
        if self.terms.keeps_pictures && pair.buffer.is_none() {
            target.keep_picture(self.port, self.episode, turn.facts, &pair, outliers);
        }
        Ok(())
    }

    /// Why each difference arose. The last ruling given stands for all that follow it.
    fn rule(
        &self,
        _turn: &Turn<'_>,
        _target: &Target,
        _pair: &Pair<'_>,
        _comparison: &Comparison,
    ) -> Result<Vec<Ruling>, Stop> {
        Ok(vec![Ruling::Unjudged(
            "this reference cannot be replayed".into(),
        )])
    }

    /// Whether each side gives its result again and again, whatever order its atomics take.
    fn is_steady(
        &self,
        turn: &Turn<'_>,
        resource: usize,
        order: Dependence,
        port: &Texels,
    ) -> Result<bool, Stop> {
        let Turn { pass, frame, .. } = *turn;
        let [before, reference] = self.theirs(turn, resource);
        let pair = self.pair(turn, resource, [before, reference, port]);
        let repeats = |first: &Texels, again: Option<&Texels>| {
            again.is_none_or(|again| {
                let pair = Pair {
                    reference: first,
                    port: again,
                    ..pair
                };
                aligned(order, &pair).as_ref().unwrap_or(again) == first
            })
        };
        let held = |resource: usize, old: bool| frame.record.held(pass, old)[resource].clone();
        for _ in 0..REPEATS {
            let theirs = self.upstream.run_pass(pass, &frame.stimulus.facts, &held)?;
            let ours = self.port.run_pass(pass, turn.facts, turn.fetch)?;
            if !repeats(pair.reference, written_to(&theirs, resource))
                || !repeats(port, written_to(&ours, resource))
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// A check that fails whatever the episode's remaining frames hold.
    pub fn first_failure(&self) -> Option<Check> {
        let progress = [
            self.frames,
            self.episode.scene.frames.saturating_sub(self.frames),
        ];
        let failed = self.targets.iter().find(|target| target.fails(progress))?;
        Some(failed.check(self.upstream, self.port, self.episode))
    }

    pub fn finish(self) -> (Vec<Check>, Vec<Picture>) {
        let checks = self.targets.iter();
        let checks = checks.map(|target| target.check(self.upstream, self.port, self.episode));
        (
            checks.collect(),
            self.targets
                .into_iter()
                .filter_map(Target::into_picture)
                .collect(),
        )
    }
}

fn written_to(written: &Written, resource: usize) -> Option<&Texels> {
    let found = written.iter().find(|(found, _)| *found == resource);
    found.map(|(_, texels)| texels)
}

/// The port's buffer in upstream's order, if any of it may come in another.
fn aligned(order: Dependence, pair: &Pair<'_>) -> Option<Texels> {
    let (_, words) = pair
        .buffer
        .filter(|_| order.head || order.tail || order.value)?;
    Some(order.aligned(pair.reference, pair.port, words))
}
