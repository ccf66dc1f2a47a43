//! The upstream check of a job: its proofs, its scenes, the trials of the search, and the aimed search.

use shaderport_plan::interface::WordTypes;

use super::agenda::Agenda;
use super::guard::{in_trial, try_frame};
use crate::backend::call::Call;
use crate::backend::devices::Devices;
use crate::backend::side::{Port, Side};
use crate::check::keys::unused_keys;
use crate::check::upstream::{
    CompareSettings, LockStep, ReferenceFrame, SHORT_RUN_FRAMES, reference_frames,
};
use crate::check::watch::{Watch, excuses};
use crate::error::Stop;
use crate::explain::{ReplayState, Texts, Tracer};
use crate::prove::{Pass, PassProof};
use crate::scene::stimulus::episode::{Episode, with_stimuli};
use crate::search::coverage::recorder::{MarkedPort, Recorder};
use crate::search::{Search, Survey};
use crate::{Check, CheckKind, Error, Job, Line, Outcome, Proof, ProofLevel, Verdict};

/// A larger port gets no coverage in a short run, since compiling it with marks takes longer than all the rest.
const MAX_STATEMENTS_IN_SHORT_RUN: usize = 500;

/// `changed` is `port` with its `changes` rewrites, if it has any.
pub(super) fn lock_step(
    devices: &Devices<'_>,
    sides @ [_, port]: [&Side<'_>; 2],
    changed: Option<&Port<'_>>,
    agenda: &Agenda,
    verdict: &mut Verdict,
) -> Result<(), Stop> {
    let job = devices.job;
    (0..port.passes.len()).try_for_each(|index| Pass { job, sides, index }.check_reads())?;
    let reference =
        (devices.reference.as_ref()).map_err(|cause| Stop::Unavailable(cause.clone()))?;
    let prove = |index| PassProof::new(Pass { job, sides, index }, reference);
    let mut proofs = Vec::from_iter((0..port.passes.len()).map(prove));
    if let Some(changed) = changed {
        (proofs.iter_mut()).for_each(|own| own.confine(changed, reference));
    }
    verdict.proofs = proofs.iter().map(|own| own.proof.clone()).collect();
    let generated = job.guide.as_ref().and_then(|own| devices.port(own).ok());
    let mut compare = |extent, verdict: &mut Verdict| {
        let compared = (sides, generated.as_ref());
        compare(devices, compared, agenda, extent, &mut proofs, verdict)
    };
    match Extent::of(job, &verdict.proofs) {
        Extent::Short => {
            let mut short = verdict.clone();
            compare(Extent::Short, &mut short)?;
            if short.outcome() != Outcome::Passed {
                compare(Extent::Full, verdict)?;
            }
            // A scene that is cut short has other frames, so its failure may not come again.
            let is_missed =
                short.outcome() == Outcome::Failed && verdict.outcome() != Outcome::Failed;
            if short.outcome() == Outcome::Passed || is_missed {
                *verdict = short;
            }
        }
        extent => compare(extent, verdict)?,
    }
    for missed in verdict
        .coverage
        .iter_mut()
        .flat_map(|all| &mut all.unreached)
    {
        if job.wgsl.linked.contains_key(&missed.port.file) {
            missed.port = Line::new(&missed.file, missed.line);
        }
    }
    verdict.proofs = proofs.into_iter().map(|own| own.proof).collect();
    if job.no_gpu && (verdict.proofs.iter()).all(|proof| proof.outcome() == Outcome::Passed) {
        let proved = Check::new(CheckKind::Proof, Outcome::Passed, "every pass is proved");
        verdict.checks.push(proved);
    }
    Ok(())
}

/// How much the two sides run.
#[derive(Clone, Copy, PartialEq)]
enum Extent {
    /// One scene, the start of the others, and trials only for code that has not run. A proof leaves no more to see
    /// than what naga, the driver and the host's layouts make of the port.
    Short,
    /// Every scene and trial, in which an `exact` pass is compared only for its short run.
    Usual,
    /// Every pass is compared in every frame.
    Full,
}

impl Extent {
    fn of(job: &Job, proofs: &[Proof]) -> Self {
        let is_exact = proofs.iter().all(|proof| proof.level == ProofLevel::Exact);
        if job.manifest.verify.min_coverage_percent().is_some() {
            Self::Full
        } else if is_exact && !job.no_gpu && job.frames.is_none() {
            Self::Short
        } else {
            Self::Usual
        }
    }
}

fn compare(
    devices: &Devices<'_>,
    (sides @ [upstream, port], generated): ([&Side<'_>; 2], Option<&Port<'_>>),
    agenda: &Agenda,
    extent: Extent,
    proofs: &mut [PassProof<'_>],
    verdict: &mut Verdict,
) -> Result<(), Stop> {
    let job = devices.job;
    let (settings, mut marked) = (
        CompareSettings::new(devices, upstream, port),
        Marked::new(job),
    );
    if extent == Extent::Short && marked.statements() > MAX_STATEMENTS_IN_SHORT_RUN {
        marked.0.clear();
    }
    let survey = Survey::new(upstream, port, generated);
    let replays = ReplayState::new(&verdict.proofs);
    let is_proved = (0..proofs.len()).all(|pass| replays.is_proved(pass));
    let mut comparison = Comparison {
        job,
        sides,
        generated,
        settings: &settings,
        replays: &replays,
        search: marked.search(
            devices,
            survey,
            agenda,
            &settings.words,
            &mut verdict.warnings,
        ),
        watch: Watch::new(devices, upstream),
        extent,
        marks_every_frame: !is_proved || extent == Extent::Full,
        unproved: proofs.iter().map(PassProof::wants_search).collect(),
        examples: vec![None; proofs.len()],
    };
    let mut episodes = comparison.search.episodes();
    // The first stays whole, since some passes do nothing until a history has built up.
    for episode in episodes
        .iter_mut()
        .skip(1)
        .filter(|_| extent == Extent::Short)
    {
        episode.scene.frames = episode.scene.frames.min(SHORT_RUN_FRAMES);
    }
    match job.no_gpu {
        true => comparison.run_without_gpu(&episodes, proofs, verdict)?,
        false => {
            comparison.run_scenes(&episodes, verdict)?;
            comparison.run_trials(verdict)?;
        }
    }
    comparison.report(verdict);
    let has_failed = verdict.outcome() == Outcome::Failed;
    if !has_failed {
        comparison.aim(proofs);
    }
    for own in proofs {
        (verdict.checks).extend(own.check(verdict.coverage.as_ref(), has_failed));
    }
    Ok(())
}

/// Both sides, run on the same inputs.
struct Comparison<'a, 's> {
    job: &'a Job,
    /// Upstream and the port.
    sides: [&'a Side<'a>; 2],
    /// What the manifest generates, where the port is other WGSL.
    generated: Option<&'a Port<'a>>,
    settings: &'a CompareSettings,
    replays: &'a ReplayState,
    search: Search<'s>,
    watch: Watch<'a>,
    extent: Extent,
    /// Whether the marked ports follow each scene to its end. No outcome rests on the coverage of a proved port.
    marks_every_frame: bool,
    /// By pass, whether it needs an aimed search.
    unproved: Vec<bool>,
    /// By pass, both sides' first calls of it.
    examples: Vec<Option<[Call; 2]>>,
}

impl<'a> Comparison<'a, '_> {
    fn follow<'e>(&self, episode: &'e Episode) -> LockStep<'e>
    where
        'a: 'e,
    {
        let [upstream, port] = self.sides;
        let tracer = Tracer::new(upstream, port, Texts::of(self.job), self.replays);
        let mut steps = LockStep::new(tracer.beside(self.generated), self.settings, episode);
        steps.compares_all = self.extent == Extent::Full;
        // The machine that proved a pass would only say the same again.
        steps.keep_passes(|pass| {
            !(self.job.no_gpu && self.replays.level(pass) == ProofLevel::Exact)
        });
        steps
    }

    /// Runs the aimed search of each pass with no proof, once.
    fn aim(&mut self, proofs: &mut [PassProof<'_>]) {
        for (index, own) in proofs.iter_mut().enumerate() {
            if let Some(calls) = self.examples[index].take() {
                own.search(&calls);
                self.unproved[index] = false;
            }
        }
    }

    /// Whole frames are slow on the CPU, so they run only while a pass has neither a proof nor a known fault.
    fn run_without_gpu(
        &mut self,
        episodes: &[Episode],
        proofs: &mut [PassProof<'_>],
        verdict: &mut Verdict,
    ) -> Result<(), Stop> {
        let is_open = |proofs: &[PassProof<'_>], verdict: &Verdict| {
            let worst = proofs.iter().map(|own| own.proof.outcome()).max();
            worst == Some(Outcome::Skipped) && verdict.outcome() != Outcome::Failed
        };
        // Real arithmetic knows nothing of overflow or cancellation, so such a proof needs a scene too.
        let has_real = proofs.iter().any(|own| own.proof.level == ProofLevel::Real);
        for (index, episode) in episodes.chunks(1).enumerate() {
            if is_open(proofs, verdict) || (has_real && index == 0) {
                self.run_scenes(episode, verdict)?;
            }
            if is_open(proofs, verdict) {
                self.aim(proofs);
            }
        }
        match is_open(proofs, verdict) {
            true => self.run_trials(verdict),
            false => Ok(()),
        }
    }

    fn run_scenes(&mut self, episodes: &[Episode], verdict: &mut Verdict) -> Result<(), Stop> {
        let (sides, words, inputs) = (self.sides, &self.settings.words, self.job.inputs());
        with_stimuli(inputs, episodes, |stimuli| {
            for episode in episodes {
                let mut steps = self.follow(episode);
                let own = stimuli.take(episode.scene.frames as usize);
                let own = (0..).zip(own).map(|(index, stimulus)| {
                    let is_marked = self.marks_every_frame || index < SHORT_RUN_FRAMES;
                    match episode.capture {
                        None => try_frame(&mut self.search, sides, stimulus?, words, is_marked),
                        Some(_) => Ok(stimulus?),
                    }
                });
                for frame in reference_frames(sides[0], own, words) {
                    let frame = frame?;
                    steps.step(&frame)?;
                    self.watch.look(&frame)?;
                    if episode.capture.is_none() {
                        keep_examples(&mut self.examples, &self.unproved, &frame, sides)?;
                    }
                }
                steps.report(verdict);
                // Captured frames are large, so the marked port gets memory for its history only now.
                let mut again = episode.stimuli(inputs);
                while episode.capture.is_some()
                    && !self.search.has_reached_all()
                    && let Some(stimulus) = again.next()
                {
                    let mut stimulus = stimulus?;
                    stimulus.upstream.clear();
                    self.search.observe(&stimulus, false)?;
                }
            }
            Ok(())
        })
    }

    /// None runs once a check has failed.
    fn run_trials(&mut self, verdict: &mut Verdict) -> Result<(), Stop> {
        let all_trials = self.search.episode();
        let (mut steps, mut has_tried) = (self.follow(&all_trials), false);
        while verdict.outcome() != Outcome::Failed
            && !steps.has_failed()
            && !(self.extent == Extent::Short && self.search.has_reached_all())
            && let Some(trial) = self.search.next_trial()?
        {
            // Code that counts as covered must have been compared.
            steps.compares_all = self.extent == Extent::Full || self.search.was_fruitful();
            in_trial(&self.search, self.sides, || {
                let stimuli = trial.into_iter().map(Ok::<_, Stop>);
                for frame in reference_frames(self.sides[0], stimuli, &self.settings.words) {
                    let frame = frame?;
                    steps.step(&frame)?;
                    self.watch.look(&frame)?;
                    keep_examples(&mut self.examples, &self.unproved, &frame, self.sides)?;
                }
                Ok::<_, Stop>(())
            })?;
            has_tried = true;
            if let Some((tell, coverage)) = self.job.progress.zip(self.search.coverage()) {
                tell(&coverage);
            }
        }
        if has_tried {
            steps.report(verdict);
        }
        Ok(())
    }

    /// What all scenes and trials show together.
    fn report(&self, verdict: &mut Verdict) {
        (verdict.checks).extend(self.replays.barrier_checks(&self.job.manifest));
        if !self.job.no_gpu {
            (verdict.checks).extend(self.watch.nothing_shown(&verdict.proofs));
            verdict.warnings.extend(self.watch.warnings());
        }
        verdict.warnings.extend(self.search.warnings());
        verdict.warnings.extend(excuses(verdict));
        verdict.warnings.extend(unused_keys(self.job, |pass| {
            let interfaces = self.sides.map(|side| &side.passes[pass].0.interface);
            interfaces.into_iter().flat_map(|own| &own.blocks).collect()
        }));
        verdict.coverage = self.search.coverage();
    }
}

fn keep_examples(
    examples: &mut [Option<[Call; 2]>],
    unproved: &[bool],
    frame: &ReferenceFrame,
    sides: [&Side<'_>; 2],
) -> Result<(), Error> {
    for (index, example) in examples.iter_mut().enumerate() {
        if unproved[index] && example.is_none() {
            *example = calls_in(frame, sides, index).transpose()?;
        }
    }
    Ok(())
}

/// Both sides' first calls of a pass, from which the aimed search takes what the manifest fixes. `None` if the frame leaves it out.
pub(super) fn calls_in(
    frame: &ReferenceFrame,
    sides: [&Side<'_>; 2],
    index: usize,
) -> Option<Result<[Call; 2], Error>> {
    let run = frame.record.runs_of(index).next()?;
    let (facts, given) = (
        frame.stimulus.facts.at_turn(&run.turn),
        frame.record.given(run),
    );
    let held = |resource: usize, age| given(sides[0].resources[resource].counterpart, age);
    let [theirs, ours] = sides.map(|side| side.call(index, &facts, &held));
    Some(theirs.and_then(|theirs| Ok([theirs, ours?])))
}

/// The marked copies of what is compared, and of its guide.
pub(crate) struct Marked(Vec<Result<MarkedPort, Stop>>);

impl Marked {
    pub fn new(job: &Job) -> Self {
        let ports = [job.compared()].into_iter().chain(&job.guide);
        let ports = ports.filter(|_| !job.no_gpu);
        Self(
            ports
                .map(|wgsl| MarkedPort::new(&job.manifest, wgsl))
                .collect(),
        )
    }

    fn statements(&self) -> usize {
        self.0.iter().flatten().map(MarkedPort::statements).sum()
    }

    /// A port that cannot run with marks gets a warning, and a search of its bounded inputs alone.
    pub fn search<'a>(
        &'a self,
        devices: &Devices<'a>,
        survey: Survey<'_>,
        agenda: &Agenda,
        words: &[WordTypes],
        warnings: &mut Vec<String>,
    ) -> Search<'a> {
        let gpu =
            (devices.device.gpu().and_then(|gpu| gpu.unrestricted())).map_err(Stop::Unavailable);
        let mut recorders = self.0.iter().map(|marked| {
            let marked = marked.as_ref().map_err(Stop::clone)?;
            Recorder::new(
                gpu.as_ref().map_err(Stop::clone)?,
                marked,
                survey.upstream,
                words,
            )
        });
        let recorders = match recorders.next() {
            Some(Err(stop)) => {
                warnings.push(format!(
                    "coverage is not measured, since the port does not run with marks in it: {}",
                    Error::from(stop)
                ));
                Vec::new()
            }
            own => own.into_iter().chain(recorders).flatten().collect(),
        };
        Search::new(devices.job, &survey, &agenda.episodes, words, recorders)
    }
}
