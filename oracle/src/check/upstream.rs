//! The gate: each pass of the port gets the reference's inputs and history, and must write what
//! the reference wrote. Errors cannot pile up, so the tolerance can be tight.

use std::collections::HashMap;
use std::sync::Arc;

use glam::DVec2;
use indexmap::IndexSet;
use shaderport_plan::interface::WordTypes;
use shaderport_plan::resources::ResourceKind;

use super::compare::{Comparison, Difference, Pair};
use super::order::{Dependence, ordered_targets};
use super::tally::Ruling;
use super::target::Target;
use super::turn::Turn;
use crate::bench::Bench;
use crate::call::Call;
use crate::call::Written;
use crate::encode::codec::Codec;
use crate::encode::shape::{Plane, Shape};
use crate::encode::texels::{Texels, widened};
use crate::error::Stop;
use crate::side::{FrameRecord, History, Port, Snapshot, Upstream};
use crate::stimulus::Stimulus;
use crate::stimulus::episode::Episode;
use crate::trace::{Dispute, Evidence, FailedFrame, Tracer};
use crate::{Check, Error, Outcome, Picture, Wgsl};

/// How often each side runs again to tell whether a result that may depend on the order of atomics does.
const REPEATS: usize = 6;

/// One frame of the reference, with all that the port needs to repeat any pass of it.
#[derive(Clone)]
pub(crate) struct ReferenceFrame {
    pub stimulus: Stimulus,
    pub record: FrameRecord,
    /// The host's inputs of the previous frame.
    pub earlier_inputs: Snapshot,
}

/// Runs upstream from a fresh start, a frame at a time.
pub(crate) fn reference_frames<'a>(
    upstream: &'a Upstream<'_>,
    stimuli: impl Iterator<Item = Result<Stimulus, Error>> + 'a,
    words: &'a [WordTypes],
) -> impl Iterator<Item = Result<ReferenceFrame, Stop>> + 'a {
    let mut last_inputs = History::default();
    upstream.frames(stimuli, words).map(move |frame| {
        let (stimulus, record) = frame?;
        let earlier_inputs = last_inputs.or(&stimulus.host);
        last_inputs = upstream.history(&stimulus.host);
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
    /// The texels for each view of a large picture.
    picture_share: Option<usize>,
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
        let targets: usize = job
            .manifest
            .passes
            .iter()
            .map(|pass| pass.write.len())
            .sum();
        Ok(Self {
            words: port.words(Some(upstream)),
            ordered: guided.map_or_else(|| ordered_targets(job, wgsl, upstream), Ok)?,
            widens: bench.gpu.filters_wide_floats(),
            keeps_pictures: job.keep_pictures,
            picture_share: job
                .texels_of_large_pictures
                .map(|all| (all / (2 * targets).max(1)).max(1)),
        })
    }
}

/// Is shown each plane of each target, by its resource, in place of a comparison.
pub(crate) type Observer<'a> = &'a dyn Fn(&Turn<'_>, usize, Plane, &Pair<'_>) -> Result<(), Stop>;

/// Follows the port through one episode, or through the trials of the search.
pub(crate) struct LockStep<'a> {
    upstream: &'a Upstream<'a>,
    port: &'a Port<'a>,
    tracer: Tracer<'a>,
    terms: &'a Terms,
    episode: &'a Episode,
    targets: Vec<Target>,
    frames: u32,
    /// Factors on the jitter and motion that the port is given.
    pub distortion: Option<[DVec2; 2]>,
    pub observer: Option<Observer<'a>>,
}

impl<'a> LockStep<'a> {
    pub fn new(tracer: Tracer<'a>, terms: &'a Terms, episode: &'a Episode) -> Self {
        let (upstream, port) = (tracer.upstream, tracer.port);
        let passes = port.manifest.passes.iter().enumerate();
        let passes = passes.filter(|(index, _)| !port.is_left_out(*index, episode.absent));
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
            observer: None,
            tracer,
        }
    }

    /// The other passes are neither run nor compared.
    pub fn keep_passes(&mut self, keeps: impl Fn(usize) -> bool) {
        self.targets.retain(|target| keeps(target.pass));
    }

    /// What the reference held, as the host would store it.
    fn translated(
        &self,
        held: &Snapshot,
        resource: usize,
        exposure: f64,
        wide: bool,
    ) -> Arc<Texels> {
        let ours = &self.port.resources[resource];
        let texels = &held[ours.counterpart];
        let (from, to) = (
            Codec::of(
                &self.upstream.resources[ours.counterpart],
                texels.size,
                exposure,
            ),
            Codec::of(ours, texels.size, exposure),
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
        for index in 0..self.port.passes.len() {
            let is_compared = targets.iter().any(|target| target.pass == index);
            if !is_compared || self.port.is_left_out(index, stimulus.absent) {
                continue;
            }
            let before = &frame.record.moments[index];
            let fetch = |resource: usize, old: bool| match (self.port.resources[resource].kind, old)
            {
                (ResourceKind::Input, false) => stimulus.host[resource].clone(),
                (ResourceKind::Input, true) => frame.earlier_inputs[resource].clone(),
                (_, false) => self.translated(before, resource, facts.exposure, widens),
                (_, true) => self.translated(
                    &frame.record.previous,
                    resource,
                    facts.previous_exposure,
                    widens,
                ),
            };
            let written = self.port.run_pass(index, facts, &fetch)?;
            let turn = Turn {
                written: &written,
                pass: index,
                frame,
                facts,
                fetch: &fetch,
            };
            if self.observer.is_none() && self.tracer.are_barriers_due(index) {
                self.tracer
                    .compare_barriers(index, &self.calls(&turn, Plane::default())?);
            }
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
        let by_hand = self.port.manifest.hand_written.textures.get(&ours.name);
        let by_hand = by_hand.filter(|_| self.port.is_hand_written());
        Pair {
            ignored: by_hand.map_or([false; 4], |own| own.ignored()),
            reference,
            theirs: Codec::of(
                &self.upstream.resources[ours.counterpart],
                reference.size,
                exposure,
            ),
            port,
            ours: Codec::of(ours, port.size, exposure),
            allowance: super::target::tolerance(self.port, resource),
            has_alpha: !turn
                .frame
                .record
                .without_alpha
                .contains(&(turn.pass, ours.counterpart)),
            buffer: (ours.kind == ResourceKind::Buffer)
                .then(|| (before, &self.terms.words[resource])),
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
            match self.observer {
                Some(observer) => observer(turn, target.resource, plane, &pair)?,
                None => self.compare_plane(turn, target, port, plane, pair)?,
            }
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
        let mut comparison = pair.compare();
        let rulings = match ordered {
            None if comparison.differences.is_empty() => {
                self.audit(turn, target, plane, &pair, &mut comparison)?
            }
            _ if comparison.differences.is_empty() => Vec::new(),
            Some(order)
                if order.value
                    || (order.control
                        && !self.is_steady(turn, target.resource, *order, port)?) =>
            {
                target.set_aside(turn.facts);
                return Ok(());
            }
            // Which invocation wrote a place differs between the sides, so a replay excuses nothing.
            Some(_) => {
                if aligned.is_none() {
                    let dispute = self.dispute(turn, target, plane, &pair)?;
                    let outliers = comparison.differences.iter();
                    self.keep_evidence(
                        turn,
                        &mut target.evidence,
                        (dispute, &pair),
                        outliers,
                        false,
                    );
                }
                vec![Ruling::Unjudged(
                    "the order of atomics decides who writes them".into(),
                )]
            }
            None => self.rule(turn, target, plane, &pair, &comparison)?,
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
            target.keep_picture(
                self.port,
                self.episode,
                turn.facts,
                &pair,
                outliers,
                self.terms.picture_share,
            );
        }
        Ok(())
    }

    fn calls(&self, turn: &Turn<'_>, plane: Plane) -> Result<[Call; 2], Error> {
        Ok([
            turn.their_call(self.upstream, plane)?,
            turn.our_call(self.port, plane)?,
        ])
    }

    fn dispute(
        &self,
        turn: &Turn<'_>,
        target: &Target,
        plane: Plane,
        pair: &Pair<'_>,
    ) -> Result<Dispute, Error> {
        Ok(turn.dispute(self.calls(turn, plane)?, target.resource, plane, pair))
    }

    /// Keeps the frame to look for the line in, if it tells more than the one that is kept.
    fn keep_evidence<'d>(
        &self,
        turn: &Turn<'_>,
        kept: &mut Option<Evidence>,
        (dispute, pair): (Dispute, &Pair<'_>),
        outliers: impl Iterator<Item = &'d Difference> + Clone,
        is_wholesale: bool,
    ) {
        let count = outliers.clone().count() as u64;
        let stays = |kept: &Evidence| !kept.yields_to(dispute.frame, count);
        if count == 0 || kept.as_ref().is_some_and(stays) {
            return;
        }
        let generated = self.tracer.generated;
        let witness = generated.and_then(|own| turn.our_call(own, dispute.plane).ok());
        let evidence = Evidence::new(
            FailedFrame::new(dispute, witness, pair, outliers),
            is_wholesale,
        );
        // A captured frame is too large to keep beside the next.
        *kept = Some(match self.episode.capture {
            Some(_) => evidence.settled(&self.tracer, kept.take()),
            None => evidence,
        });
    }

    /// Why each difference arose. The last ruling given stands for all that follow it.
    fn rule(
        &self,
        turn: &Turn<'_>,
        target: &mut Target,
        plane: Plane,
        pair: &Pair<'_>,
        comparison: &Comparison,
    ) -> Result<Vec<Ruling>, Stop> {
        if let Some(why) = self.tracer.obstacle(turn.pass) {
            return Ok(vec![Ruling::Unjudged(why)]);
        }
        // One function makes both sides' levels from their first, which is judged by itself.
        let texture = self
            .port
            .manifest
            .textures
            .get(&self.port.resources[target.resource].name);
        if plane.level > 0 && texture.is_some_and(|texture| texture.generate_levels) {
            return Ok(vec![Ruling::Sampled]);
        }
        let dispute = self.dispute(turn, target, plane, pair)?;
        let (rulings, is_wholesale) = match &target.evidence {
            Some(evidence) if evidence.is_wholesale => (vec![Ruling::Fault], true),
            _ => self.tracer.rule(&dispute, pair, &comparison.differences),
        };
        let ruled = comparison.ruled(&rulings);
        let outliers =
            ruled.filter_map(|(difference, ruling)| ruling.is_outlier().then_some(difference));
        self.keep_evidence(
            turn,
            &mut target.evidence,
            (dispute, pair),
            outliers,
            is_wholesale,
        );
        Ok(rulings)
    }

    /// Looks for a fault in a plane on which the GPUs agree, and adds it to `comparison`.
    fn audit(
        &self,
        turn: &Turn<'_>,
        target: &mut Target,
        plane: Plane,
        pair: &Pair<'_>,
        comparison: &mut Comparison,
    ) -> Result<Vec<Ruling>, Stop> {
        if target.evidence.is_some() || !self.tracer.is_audit_due(turn.pass, target.resource) {
            return Ok(Vec::new());
        }
        let dispute = self.dispute(turn, target, plane, pair)?;
        let seed = turn.facts.seed ^ crate::scene::noise::scramble(self.frames.into());
        comparison
            .differences
            .extend(self.tracer.audit(&dispute, pair, seed));
        if comparison.differences.is_empty() {
            return Ok(Vec::new());
        }
        let outliers = comparison.differences.iter();
        self.keep_evidence(turn, &mut target.evidence, (dispute, pair), outliers, false);
        target.has_faint_fault = true;
        Ok(vec![Ruling::Fault])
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

    /// The first target that fails whatever the episode's remaining frames hold.
    fn failing(&self) -> Option<usize> {
        let progress = [
            self.frames,
            self.episode.scene.frames.saturating_sub(self.frames),
        ];
        self.targets
            .iter()
            .position(|target| target.fails(progress))
    }

    pub fn first_failure(&self) -> Option<Check> {
        Some(self.check(&self.targets[self.failing()?]))
    }

    /// Whether [`Self::first_failure`] has one.
    pub fn has_failed(&self) -> bool {
        self.failing().is_some()
    }

    /// The frame behind [`Self::first_failure`].
    pub fn take_evidence(&mut self) -> Option<Evidence> {
        let index = self.failing()?;
        self.targets[index].evidence.take()
    }

    fn check(&self, target: &Target) -> Check {
        let mut check = target.check(self.port, self.episode);
        let evidence = target
            .evidence
            .as_ref()
            .filter(|_| check.outcome == Outcome::Failed);
        match evidence.map(|evidence| self.tracer.locate(evidence)) {
            Some(Ok(divergences)) => check.divergences = divergences,
            Some(Err(why)) => check.hint = check.hint.or(Some(why)),
            None => {}
        }
        check
    }

    pub fn finish(self) -> (Vec<Check>, Vec<Picture>) {
        let checks = self.targets.iter();
        let checks = checks.map(|target| self.check(target));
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
