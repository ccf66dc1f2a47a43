//! The upstream check. Each pass of the port gets the reference's inputs and history, and must write
//! what the reference wrote. Errors cannot pile up, so the tolerance can be tight.

use std::collections::HashMap;
use std::sync::Arc;

use glam::DVec2;
use indexmap::IndexSet;
use shaderport_ir::analysis::order::Dependence;
use shaderport_plan::interface::WordTypes;
use shaderport_plan::resources::ResourceKind;

use super::order::{aligned, ordered_targets};
use super::pass_run::PassRun;
use super::target::TargetCheck;
use crate::backend::call::Call;
use crate::backend::call::Written;
use crate::backend::devices::Devices;
use crate::backend::side::{FrameRecord, History, Port, Snapshot, Upstream};
use crate::compare::{Comparison, Difference, Pair};
use crate::error::Stop;
use crate::explain::{ComparedPlane, Evidence, Explanation, FailedFrame, Tracer};
use crate::scene::encode::codec::Codec;
use crate::scene::encode::shape::{Plane, Shape};
use crate::scene::encode::texels::{Texels, widened};
use crate::scene::stimulus::Stimulus;
use crate::scene::stimulus::episode::Episode;
use crate::{Check, Error, Outcome, Picture};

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
    stimuli: impl Iterator<Item = Result<Stimulus, impl Into<Stop>>> + 'a,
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
pub(crate) struct CompareSettings {
    /// By resource.
    pub words: Vec<WordTypes>,
    ordered: HashMap<(usize, usize), Dependence>,
    widens: bool,
    keeps_pictures: bool,
    /// The texels for each view of a large picture.
    picture_share: Option<usize>,
}

impl CompareSettings {
    pub fn new(devices: &Devices<'_>, upstream: &Upstream<'_>, port: &Port<'_>) -> Self {
        let job = devices.job;
        let targets: usize = job
            .manifest
            .passes
            .iter()
            .map(|pass| pass.write.len())
            .sum();
        Self {
            words: port.words(Some(upstream)),
            ordered: ordered_targets(upstream),
            widens: devices.gpu.filters_wide_floats(),
            keeps_pictures: job.keep_pictures,
            picture_share: job
                .texels_of_large_pictures
                .map(|all| (all / (2 * targets).max(1)).max(1)),
        }
    }
}

/// Called with each plane of each target and its resource, in place of a comparison.
pub(crate) type Observer<'a> =
    &'a dyn Fn(&PassRun<'_>, usize, Plane, &Pair<'_>) -> Result<(), Stop>;

/// Follows the port through one episode, or through the trials of the search.
pub(crate) struct LockStep<'a> {
    upstream: &'a Upstream<'a>,
    port: &'a Port<'a>,
    tracer: Tracer<'a>,
    settings: &'a CompareSettings,
    episode: &'a Episode,
    targets: Vec<TargetCheck>,
    frames: u32,
    /// Factors on the jitter and motion that the port is given.
    pub distortion: Option<[DVec2; 2]>,
    pub observer: Option<Observer<'a>>,
}

impl<'a> LockStep<'a> {
    pub fn new(tracer: Tracer<'a>, settings: &'a CompareSettings, episode: &'a Episode) -> Self {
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
            .filter_map(|(pass, name)| Some(TargetCheck::new(pass, port.resources.index(name)?)));
        Self {
            upstream,
            port,
            settings,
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

    fn run_passes(&self, frame: &ReferenceFrame, targets: &mut [TargetCheck]) -> Result<(), Stop> {
        let distorted = self
            .distortion
            .map(|[jitter, motion]| frame.stimulus.distorted(self.port.manifest, jitter, motion));
        let stimulus = distorted.as_ref().unwrap_or(&frame.stimulus);
        let (facts, widens) = (&stimulus.facts, self.settings.widens);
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
            let run = PassRun {
                written: &written,
                pass: index,
                frame,
                facts,
                fetch: &fetch,
            };
            if self.observer.is_none() && self.tracer.are_barriers_due(index) {
                self.tracer
                    .compare_barriers(index, &self.calls(&run, Plane::default())?);
            }
            for target in targets.iter_mut().filter(|target| target.pass == index) {
                match written_to(&written, target.resource) {
                    Some(texels) => self.compare(&run, target, texels)?,
                    None => {
                        let untouched =
                            self.translated(before, target.resource, facts.exposure, false);
                        self.compare(&run, target, &untouched)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// What upstream's version of a target held before the pass, and after.
    fn theirs<'p>(&self, run: &PassRun<'p>, resource: usize) -> [&'p Texels; 2] {
        let theirs = self.port.resources[resource].counterpart;
        [0, 1].map(|step| &*run.frame.record.moments[run.pass + step][theirs])
    }

    fn pair<'p>(
        &'p self,
        run: &PassRun<'_>,
        resource: usize,
        [before, reference, port]: [&'p Texels; 3],
    ) -> Pair<'p> {
        let (ours, exposure) = (&self.port.resources[resource], run.facts.exposure);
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
            has_alpha: !run
                .frame
                .record
                .without_alpha
                .contains(&(run.pass, ours.counterpart)),
            buffer: (ours.kind == ResourceKind::Buffer)
                .then(|| (before, &self.settings.words[resource])),
        }
    }

    fn compare(
        &self,
        run: &PassRun<'_>,
        target: &mut TargetCheck,
        port: &Texels,
    ) -> Result<(), Stop> {
        let [before, reference] = self.theirs(run, target.resource);
        for plane in port.shape.planes() {
            let planes = [before, reference, port].map(|texels| texels.plane(plane));
            // The levels and layers that the pass leaves alone would dilute its faults.
            if port.shape != Shape::FLAT && planes.iter().all(|after| *after == planes[0]) {
                continue;
            }
            let pair = self.pair(
                run,
                target.resource,
                planes.each_ref().map(|texels| &**texels),
            );
            match self.observer {
                Some(observer) => observer(run, target.resource, plane, &pair)?,
                None => self.compare_plane(run, target, port, plane, pair)?,
            }
        }
        Ok(())
    }

    /// `port` is the whole of what the port wrote.
    fn compare_plane(
        &self,
        run: &PassRun<'_>,
        target: &mut TargetCheck,
        port: &Texels,
        plane: Plane,
        pair: Pair<'_>,
    ) -> Result<(), Stop> {
        let theirs = self.port.resources[target.resource].counterpart;
        let ordered = self.settings.ordered.get(&(run.pass, theirs));
        let aligned = ordered.and_then(|order| aligned(*order, &pair));
        let pair = Pair {
            port: aligned.as_ref().unwrap_or(pair.port),
            ..pair
        };
        let mut comparison = pair.compare();
        let explanations = match ordered {
            None if comparison.differences.is_empty() => {
                self.audit(run, target, plane, &pair, &mut comparison)?
            }
            _ if comparison.differences.is_empty() => Vec::new(),
            Some(order)
                if order.value
                    || (order.control
                        && !self.is_steady(run, target.resource, *order, port)?) =>
            {
                target.set_aside(run.facts);
                return Ok(());
            }
            // Which invocation wrote a place differs between the sides, so a replay excuses nothing.
            Some(_) => {
                if aligned.is_none() {
                    let compared_plane = self.compared_plane(run, target, plane, &pair)?;
                    let outliers = comparison.differences.iter();
                    self.keep_evidence(
                        run,
                        &mut target.evidence,
                        (compared_plane, &pair),
                        outliers,
                        false,
                    );
                }
                vec![Explanation::Unknown(
                    "the order of atomics decides who writes them".into(),
                )]
            }
            None => self.explain(run, target, plane, &pair, &comparison)?,
        };
        if aligned.is_some() {
            target.tally.unordered += comparison.compared[0];
        }
        let outliers = target.add(
            &pair,
            &comparison,
            &explanations,
            self.episode,
            run.facts,
            &port.shape.describe(plane),
        );
        if self.settings.keeps_pictures && pair.buffer.is_none() {
            target.keep_picture(
                self.port,
                self.episode,
                run.facts,
                &pair,
                outliers,
                self.settings.picture_share,
            );
        }
        Ok(())
    }

    fn calls(&self, run: &PassRun<'_>, plane: Plane) -> Result<[Call; 2], Error> {
        Ok([
            run.their_call(self.upstream, plane)?,
            run.our_call(self.port, plane)?,
        ])
    }

    fn compared_plane(
        &self,
        run: &PassRun<'_>,
        target: &TargetCheck,
        plane: Plane,
        pair: &Pair<'_>,
    ) -> Result<ComparedPlane, Error> {
        Ok(run.compared_plane(self.calls(run, plane)?, target.resource, plane, pair))
    }

    /// Keeps the frame to look for the line in, if it tells more than the one that is kept.
    fn keep_evidence<'d>(
        &self,
        run: &PassRun<'_>,
        kept: &mut Option<Evidence>,
        (compared_plane, pair): (ComparedPlane, &Pair<'_>),
        outliers: impl Iterator<Item = &'d Difference> + Clone,
        is_widespread: bool,
    ) {
        let count = outliers.clone().count() as u64;
        let stays = |kept: &Evidence| !kept.is_outweighed_by(compared_plane.frame, count);
        if count == 0 || kept.as_ref().is_some_and(stays) {
            return;
        }
        let generated = self.tracer.generated;
        let generated_call = generated.and_then(|own| run.our_call(own, compared_plane.plane).ok());
        let evidence = Evidence::new(
            FailedFrame::new(compared_plane, generated_call, pair, outliers),
            is_widespread,
        );
        // A captured frame is too large to keep beside the next.
        *kept = Some(match self.episode.capture {
            Some(_) => evidence.located(&self.tracer, kept.take()),
            None => evidence,
        });
    }

    /// Why each difference arose. The last explanation given stands for all that follow it.
    fn explain(
        &self,
        run: &PassRun<'_>,
        target: &mut TargetCheck,
        plane: Plane,
        pair: &Pair<'_>,
        comparison: &Comparison,
    ) -> Result<Vec<Explanation>, Stop> {
        if let Some(why) = self.tracer.obstacle(run.pass) {
            return Ok(vec![Explanation::Unknown(why)]);
        }
        // One function makes both sides' levels from their first, which is judged by itself.
        let texture = self
            .port
            .manifest
            .textures
            .get(&self.port.resources[target.resource].name);
        if plane.level > 0 && texture.is_some_and(|texture| texture.generate_levels) {
            return Ok(vec![Explanation::Sampled]);
        }
        let compared_plane = self.compared_plane(run, target, plane, pair)?;
        let (explanations, is_widespread) = match &target.evidence {
            Some(evidence) if evidence.is_widespread => (vec![Explanation::Fault], true),
            _ => self
                .tracer
                .explain(&compared_plane, pair, &comparison.differences),
        };
        let explained = comparison.explained(&explanations);
        let outliers = explained
            .filter_map(|(difference, explanation)| explanation.is_outlier().then_some(difference));
        self.keep_evidence(
            run,
            &mut target.evidence,
            (compared_plane, pair),
            outliers,
            is_widespread,
        );
        Ok(explanations)
    }

    /// Looks for a fault in a plane on which the GPUs agree, and adds it to `comparison`.
    fn audit(
        &self,
        run: &PassRun<'_>,
        target: &mut TargetCheck,
        plane: Plane,
        pair: &Pair<'_>,
        comparison: &mut Comparison,
    ) -> Result<Vec<Explanation>, Stop> {
        if target.evidence.is_some() || !self.tracer.is_audit_due(run.pass, target.resource) {
            return Ok(Vec::new());
        }
        let compared_plane = self.compared_plane(run, target, plane, pair)?;
        let seed = run.facts.seed ^ crate::scene::noise::scramble(self.frames.into());
        comparison
            .differences
            .extend(self.tracer.audit(&compared_plane, pair, seed));
        if comparison.differences.is_empty() {
            return Ok(Vec::new());
        }
        let outliers = comparison.differences.iter();
        self.keep_evidence(
            run,
            &mut target.evidence,
            (compared_plane, pair),
            outliers,
            false,
        );
        target.has_faint_fault = true;
        Ok(vec![Explanation::Fault])
    }

    /// Whether each side gives its result again and again, whatever order its atomics take.
    fn is_steady(
        &self,
        run: &PassRun<'_>,
        resource: usize,
        order: Dependence,
        port: &Texels,
    ) -> Result<bool, Stop> {
        let PassRun { pass, frame, .. } = *run;
        let [before, reference] = self.theirs(run, resource);
        let pair = self.pair(run, resource, [before, reference, port]);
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
            let ours = self.port.run_pass(pass, run.facts, run.fetch)?;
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

    fn check(&self, target: &TargetCheck) -> Check {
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
                .filter_map(TargetCheck::into_picture)
                .collect(),
        )
    }
}

fn written_to(written: &Written, resource: usize) -> Option<&Texels> {
    let found = written.iter().find(|(found, _)| *found == resource);
    found.map(|(_, texels)| texels)
}
