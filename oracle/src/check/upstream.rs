//! The upstream check. Each pass of the port gets the reference's inputs and history, and must write
//! what the reference wrote. Errors cannot pile up, so the tolerance can be tight.

use std::collections::HashMap;
use std::sync::Arc;

use glam::DVec2;
use indexmap::IndexSet;
use shaderport_ir::analysis::order::Dependence;
use shaderport_plan::interface::WordTypes;
use shaderport_plan::resources::ResourceKind;

use super::order::ordered_targets;
use super::pass_run::PassRun;
use super::target::TargetCheck;
use crate::backend::call::{Fetch, Written, overlaid};
use crate::backend::devices::Devices;
use crate::backend::gpu::Gpu;
use crate::backend::side::{FrameRecord, History, Port, Upstream};
use crate::compare::Pair;
use crate::error::Stop;
use crate::explain::{Evidence, Tracer};
use crate::scene::encode::codec::Codec;
use crate::scene::encode::shape::{MeasuredShape, Plane};
use crate::scene::encode::texels::{Texels, widened};
use crate::scene::stimulus::Stimulus;
use crate::scene::stimulus::episode::Episode;
use crate::{Check, Outcome, ProofLevel, Verdict};

/// The frames of each scene in which an `exact` pass is compared: a start, and two with a history.
pub(crate) const SHORT_RUN_FRAMES: u32 = 3;

/// One frame of the reference, with all that the port needs to repeat any pass of it.
#[derive(Clone)]
pub(crate) struct ReferenceFrame {
    pub stimulus: Stimulus,
    pub record: FrameRecord,
    /// The host's inputs of earlier frames.
    pub earlier_inputs: History,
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
        last_inputs = upstream.history(&earlier_inputs, &stimulus.host);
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
    pub(super) ordered: HashMap<(usize, usize), Dependence>,
    widens: bool,
    pub(super) keeps_pictures: bool,
    /// The texels for each view of a large picture.
    pub(super) picture_share: Option<usize>,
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
            widens: devices.device.gpu().map_or(true, Gpu::filters_wide_floats),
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
    pub(super) upstream: &'a Upstream<'a>,
    pub(super) port: &'a Port<'a>,
    pub(super) tracer: Tracer<'a>,
    pub(super) settings: &'a CompareSettings,
    pub(super) episode: &'a Episode,
    targets: Vec<TargetCheck>,
    pub(super) frames: u32,
    /// Whether the next frames are compared even for a target that has had its short run.
    pub compares_all: bool,
    /// Factors on the jitter and motion that the port is given.
    pub distortion: Option<[DVec2; 2]>,
    pub observer: Option<Observer<'a>>,
}

impl<'a> LockStep<'a> {
    pub fn new(tracer: Tracer<'a>, settings: &'a CompareSettings, episode: &'a Episode) -> Self {
        let (upstream, port) = (tracer.upstream, tracer.port);
        let passes = port.manifest.passes.iter().enumerate();
        let passes = passes.filter(|(_, pass)| {
            let other = (port.manifest.merger_of(pass)).or(port.manifest.whole_of(pass));
            !port.is_hand_written() || other.is_none()
        });
        let writes = passes.flat_map(|(index, pass)| {
            pass.write
                .values()
                .map(move |write| (index, &write.resource))
        });
        let writes: IndexSet<_> = writes.collect();
        let targets = writes.into_iter().filter_map(|(pass, name)| {
            Some(TargetCheck::new(
                pass,
                port.resources.index(name)?,
                tracer.level(pass) > ProofLevel::None,
            ))
        });
        Self {
            upstream,
            port,
            settings,
            episode,
            targets: targets.collect(),
            frames: 0,
            compares_all: false,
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
        held: Fetch<'_>,
        (resource, age): (usize, u32),
        exposure: f64,
        wide: bool,
    ) -> Arc<Texels> {
        let ours = &self.port.resources[resource];
        let texels = &held(ours.counterpart, age);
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
        let stepped = self.run_passes(frame, &mut targets);
        for target in &mut targets {
            let theirs = self.port.resources[target.resource].counterpart;
            let mut runs = frame.record.runs_of(target.pass).peekable();
            target.has_run |= runs.peek().is_some();
            target.telling_frames +=
                u32::from(runs.any(|run| run.before[theirs] != run.after[theirs]));
        }
        self.targets = targets;
        self.frames += 1;
        stepped
    }

    /// Whether a target has had its short run, and has shown no difference in it. Captured frames are all compared.
    pub(super) fn has_had_short_run(&self, target: &TargetCheck) -> bool {
        target.telling_frames >= SHORT_RUN_FRAMES
            && !self.compares_all
            && self.episode.capture.is_none()
            && !target.tally.has_differed()
    }

    fn run_passes(&self, frame: &ReferenceFrame, targets: &mut [TargetCheck]) -> Result<(), Stop> {
        let distorted = self
            .distortion
            .map(|[jitter, motion]| frame.stimulus.distorted(self.port.manifest, jitter, motion));
        let stimulus = distorted.as_ref().unwrap_or(&frame.stimulus);
        let widens = self.settings.widens;
        // What the port's own passes write, for which upstream has nothing.
        let (manifest, mut handed_on) = (self.port.manifest, Vec::new());
        for record in &frame.record.passes {
            let index = record.pass;
            let is_part = manifest.whole_of(&manifest.passes[index]).is_some();
            let is_exact = self.tracer.level(index) == ProofLevel::Exact;
            let mut own = targets.iter().filter(|target| target.pass == index);
            if !is_part && own.all(|target| is_exact && self.has_had_short_run(target)) {
                continue;
            }
            let (facts, held) = (
                &stimulus.facts.at_turn(&record.turn),
                frame.record.given(record),
            );
            let inputs = frame.earlier_inputs.beside(&stimulus.host);
            let fetch = |resource: usize, age| match (self.port.resources[resource].kind, age) {
                (ResourceKind::Input, _) => inputs(resource, age),
                (_, 0) => self.translated(&held, (resource, 0), facts.exposure, widens),
                _ => self.translated(&held, (resource, age), facts.previous_exposure, widens),
            };
            let own = handed_on.clone();
            let fetch = overlaid(&own, &fetch);
            let written = self.port.run_pass(index, facts, &fetch)?;
            if is_part {
                handed_on.splice(..0, written.into_iter().map(|(at, it)| (at, Arc::new(it))));
                continue;
            }
            let run = PassRun {
                written: &written,
                pass: index,
                record,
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
                            self.translated(&held, (target.resource, 0), facts.exposure, false);
                        self.compare(&run, target, &untouched)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// What upstream's version of a target held before the pass, and after.
    pub(super) fn theirs<'p>(&self, run: &PassRun<'p>, resource: usize) -> [&'p Texels; 2] {
        let theirs = self.port.resources[resource].counterpart;
        [&run.record.before[theirs], &run.record.after[theirs]]
    }

    pub(super) fn pair<'p>(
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
            stated_tolerance: super::target::tolerance(self.port, resource),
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
            if port.shape != MeasuredShape::FLAT && planes.iter().all(|after| *after == planes[0]) {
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

    fn failing(&self) -> Option<usize> {
        self.targets.iter().position(TargetCheck::fails)
    }

    /// The first target that differs for no known cause.
    pub fn first_doubt(&self) -> Option<Check> {
        let target = self.targets.iter().find(|target| target.tally.unknown > 0);
        Some(self.check(target?))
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

    /// Adds each target's check and picture to `verdict`.
    pub fn report(self, verdict: &mut Verdict) {
        let compared = self.targets.iter().filter(|target| target.has_run);
        (verdict.checks).extend(compared.map(|target| self.check(target)));
        let pictures = self.targets.into_iter().map(TargetCheck::into_picture);
        verdict.pictures.extend(pictures.flatten());
    }
}

pub(super) fn written_to(written: &Written, resource: usize) -> Option<&Texels> {
    let found = written.iter().find(|(found, _)| *found == resource);
    found.map(|(_, texels)| texels)
}
