//! Goes looking for inputs on which more of a port runs.
//!
//! A trial is one short scene with a choice for each free input. The values that either side's code
//! tests an input against are tried first; then trials that reached something new are varied at
//! random. Everything follows from the seed. Each trial runs on the marked port before it is
//! compared, and is set aside if a loop runs too long or an index leaves its array there.

mod clues;
pub(crate) mod coverage;
mod inputs;

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use glam::UVec2;
use indexmap::IndexMap;
use itertools::Itertools;
use shaderport_manifest::{MAX_FRAMES, Manifest, Text};
use shaderport_plan::interface::WordTypes;

use crate::Job;
use crate::error::Stop;
use crate::scene::encode::pattern::Seeded;
use crate::scene::stimulus::Stimulus;
use crate::scene::stimulus::choices::{Choices, Fields, Pick, Subject};
use crate::scene::stimulus::episode::{Episode, Profile};
use crate::search::coverage::recorder::{Marks, Recorder};
use crate::verdict::{Coverage, Effort, Line};
pub(crate) use inputs::Survey;
use inputs::{FreeInput, FreeInputs};

/// The label of the checks that gather all trials.
const SCENE: &str = "search";
const DEFAULT_TRIALS: u32 = 200;
/// The other half of the budget: invocations, turns of loops and words of input, for each trial allowed.
const WORK_PER_TRIAL: u64 = 250_000;
/// Odd, and small so that trials are cheap.
const SIZES: [UVec2; 2] = [UVec2::new(53, 31), UVec2::new(69, 35)];
/// At the other sizes, tiles of 64 or 128 pixels are as many across as down, which hides a mix-up of the axes.
const WIDE_SIZES: [UVec2; 2] = [UVec2::new(131, 21), UVec2::new(131, 35)];
/// One trial in so many has those, where a pass has workgroups.
const WIDE_PERIOD: u32 = 4;
const FRAMES_WITH_HISTORY: u32 = 3;
/// Random trials for each free input, although all has run: a statement can run and yet not show.
const TRIALS_PER_INPUT: u32 = 6;
const MAX_UNPROMPTED_TRIALS: u32 = 48;
/// With something still unreached, the search ends after this many trials that reach nothing new.
const PATIENCE: u32 = 64;
/// A lead is a trial that met a new condition. At most so many variations of it are tried, and so many
/// for one input.
const MAX_LEADS: usize = 32;
const LEADS_PER_INPUT: usize = 8;
/// A trial with an endless loop takes as long as all others together, so the search ends after so many.
const MAX_RUNAWAYS: u32 = 3;
/// Each set of specialization constants compiles every pass anew.
const MAX_SPECIALIZATIONS: usize = 12;

#[derive(Clone, Default)]
struct Trial {
    seed: u64,
    picks: IndexMap<Subject, Pick>,
}

impl Trial {
    fn set(&mut self, subject: &Subject, pick: &Pick) {
        self.picks.insert(subject.clone(), pick.clone());
    }

    fn constants(&self) -> impl Iterator<Item = (&Subject, &Pick)> {
        self.picks.iter().filter(|pick| is_constant(pick.0))
    }
}

fn is_constant(subject: &Subject) -> bool {
    matches!(subject, Subject::Constant(_))
}

/// Gives the numbers of a seeded stream in turn.
struct Dice {
    stream: Seeded,
    rolls: usize,
}

impl Dice {
    /// From 0 to 1.
    fn roll(&mut self) -> f64 {
        self.rolls += 1;
        self.stream.at(self.rolls)
    }
}

/// The item that is `share` of the way through a list.
fn at_share<T>(list: &[T], share: f64) -> Option<&T> {
    list.get((share * list.len() as f64) as usize)
}

/// A trial that met a new condition, with its marks on each recorder.
type Lead = (Trial, Vec<Marks>);

pub(crate) struct Search<'a> {
    job: &'a Job,
    fields: Arc<Fields>,
    /// What trials take their scenes from.
    episodes: Vec<Episode>,
    inputs: FreeInputs,
    /// The port's, and last the one that stands for upstream, if that is another.
    recorders: Vec<Recorder<'a>>,
    /// The indexes that leave their arrays in the scenes already, and so set no trial aside.
    out_of_range: Vec<&'a Line>,
    /// Groups of picks that have yet to be tried.
    due: VecDeque<Vec<(Subject, Pick)>>,
    /// Trials to repeat, the last first, each with an input's index and another pick for it.
    leads: Vec<(Arc<Lead>, usize, Pick)>,
    /// Trials that reached something new, and how much each reached in all.
    fruitful: Vec<(Arc<Lead>, u32)>,
    specializations: HashSet<String>,
    dice: Dice,
    effort: Effort,
    unprompted: u32,
    since_fruitful: u32,
    runaways: u32,
    /// Whether the marked port's loops all ended in the last trial, as its guide's did. `None` with no marks.
    pub has_trial_ended: Option<bool>,
    work: u64,
}

impl<'a> Search<'a> {
    pub fn new(
        job: &'a Job,
        survey: &Survey<'_>,
        episodes: &[Episode],
        words: &[WordTypes],
        recorders: Vec<Recorder<'a>>,
    ) -> Self {
        let (fields, mut inputs) = (survey.fields.clone(), survey.free_inputs(words));
        // With no marks, nothing would stop a trial that hangs.
        inputs.retain(|_, input| input.is_bounded || !recorders.is_empty());
        let budget = match job.frames {
            Some(_) => 0,
            None => job.manifest.verify.trials.unwrap_or(DEFAULT_TRIALS),
        };
        let mut episodes = episodes.to_vec();
        for episode in &mut episodes {
            episode.choices = Arc::new(Choices {
                fields: fields.clone(),
                ..Choices::default()
            });
        }
        Self {
            job,
            fields,
            episodes,
            due: schedule(&inputs, budget as usize / 2),
            inputs,
            recorders,
            out_of_range: Vec::new(),
            leads: Vec::new(),
            fruitful: Vec::new(),
            specializations: HashSet::new(),
            dice: Dice {
                stream: Seeded::new(job.seed(), SCENE, 0),
                rolls: 0,
            },
            effort: Effort {
                budget,
                ..Effort::default()
            },
            unprompted: 0,
            since_fruitful: 0,
            runaways: 0,
            has_trial_ended: None,
            work: 0,
        }
    }

    /// The scenes that come before the trials.
    pub fn episodes(&self) -> Vec<Episode> {
        self.episodes.clone()
    }

    /// Stands for all trials together.
    pub fn episode(&self) -> Episode {
        let frames = self.effort.budget.saturating_mul(FRAMES_WITH_HISTORY);
        Episode {
            label: crate::SceneLabel::new(SCENE, None),
            ..Episode::of(
                self.episodes[0]
                    .scene
                    .with_frames(frames.clamp(1, MAX_FRAMES)),
            )
        }
    }

    pub fn has_reached_all(&self) -> bool {
        self.recorders.iter().all(Recorder::has_reached_all)
    }

    /// Whether the last trial reached something new.
    pub fn was_fruitful(&self) -> bool {
        self.since_fruitful == 0
    }

    /// Notes what a frame of a scene reaches, and gives whether a loop ran away in it.
    /// Once all is reached, frames run only if the caller `needs_answer`.
    pub fn observe(&mut self, stimulus: &Stimulus, needs_answer: bool) -> Result<bool, Stop> {
        let mut ran_away = false;
        for recorder in &mut self.recorders {
            if needs_answer || !recorder.has_reached_all() {
                let marks = recorder.run(stimulus)?;
                ran_away |= marks.ran_away;
                recorder.reached.add(&marks);
            }
        }
        if let Some(recorder) = self.recorders.last() {
            self.out_of_range = recorder.out_of_range(&recorder.reached);
        }
        Ok(ran_away)
    }

    /// The frames of the next trial that is safe to compare.
    pub fn next_trial(&mut self) -> Result<Option<Vec<Stimulus>>, Stop> {
        while self.has_more_to_try() {
            let Effort { trials, budget, .. } = self.effort;
            if trials >= budget
                || self.work > WORK_PER_TRIAL * u64::from(budget)
                || self.runaways >= MAX_RUNAWAYS
            {
                self.effort.spent = budget > 0;
                break;
            }
            // Leads take turns with what is due, so that neither can spend the whole budget.
            let follows = self.due.is_empty() || trials % 2 == 0;
            let lead = follows.then(|| self.follow_lead()).flatten();
            let due = (trials > 0 && lead.is_none())
                .then(|| self.due.pop_front())
                .flatten();
            let trial = lead.unwrap_or_else(|| self.propose(due.as_deref()));
            let stimuli = self.stimuli(&trial)?;
            self.effort.trials += 1;
            self.since_fruitful += 1;
            if self.admit(trial, &stimuli)? {
                return Ok(Some(stimuli));
            }
            self.effort.set_aside += 1;
            // One of them was to blame, so each gets a trial of its own.
            let together = due.into_iter().filter(|picks| picks.len() > 1);
            self.due.extend(together.flatten().map(|pick| vec![pick]));
        }
        Ok(None)
    }

    /// `None` where the port could not be marked.
    pub fn coverage(&self) -> Option<Coverage> {
        Some(Coverage {
            search: self.effort.clone(),
            ..self.recorders.first()?.coverage()
        })
    }

    pub fn warnings(&self) -> Option<String> {
        let place = |at: &&Line| format!("{}:{}", at.file, at.line);
        let lines = self.out_of_range.iter().map(place).dedup().join(", ");
        (!lines.is_empty()).then(|| {
            format!("an index leaves its array at {lines}, which GLSL leaves undefined; check the sizes and ranges in the manifest")
        })
    }

    fn has_more_to_try(&self) -> bool {
        let least = (2 + TRIALS_PER_INPUT * self.inputs.len() as u32).min(MAX_UNPROMPTED_TRIALS);
        let patience = if self.inputs.is_empty() { 0 } else { PATIENCE };
        let is_complete = self.has_reached_all();
        !self.due.is_empty()
            || self.unprompted < least
            || (!is_complete && (self.since_fruitful < patience || !self.leads.is_empty()))
    }

    /// Whether a condition that `marks` met, and that has yet to go every way, depends on `input`.
    fn may_decide(&self, input: &FreeInput, marks: &[Marks]) -> bool {
        let mut ports = self.recorders.iter().zip(marks).zip(&input.reach);
        ports.any(|((recorder, marks), reach)| {
            (recorder.undecided(marks)).any(|line| reach.contains(line))
        })
    }

    fn add_leads(&mut self, lead: Arc<Lead>) {
        let mut leads = Vec::new();
        for (index, (subject, input)) in self.inputs.iter().enumerate() {
            if self.may_decide(input, &lead.1) {
                let picks = input.due.iter().take(LEADS_PER_INPUT).chain(&input.usual);
                let picks = picks.filter(|pick| lead.0.picks.get(subject) != Some(pick));
                let ranked = picks.cloned().enumerate();
                leads.extend(ranked.map(|(rank, pick)| (rank, index, pick)));
            }
        }
        leads.sort_by_key(|(rank, ..)| *rank);
        let leads = leads.into_iter().take(MAX_LEADS).rev();
        self.leads
            .extend(leads.map(|(_, index, pick)| (lead.clone(), index, pick)));
    }

    fn follow_lead(&mut self) -> Option<Trial> {
        while let Some((lead, index, pick)) = self.leads.pop() {
            let (subject, input) = self.inputs.get_index(index)?;
            let mut trial = lead.0.clone();
            trial.picks.insert(subject.clone(), pick);
            if self.may_decide(input, &lead.1) && self.can_specialize(&trial) {
                return Some(trial);
            }
        }
        None
    }

    fn propose(&mut self, due: Option<&[(Subject, Pick)]>) -> Trial {
        let (lot, any) = (self.dice.roll(), self.dice.roll());
        let best = self.fruitful.iter().max_by_key(|(_, reached)| reached);
        let parent = match lot {
            0.0..0.45 => best,
            0.45..0.7 if due.is_none() => at_share(&self.fruitful, any),
            _ => None,
        };
        let parent = parent.map(|(lead, _)| lead.clone());
        let inherited = parent.as_ref().map(|lead| lead.0.clone());
        let inherited = inherited.unwrap_or_default();
        let mut trial = inherited.clone();
        if parent.is_none() || self.dice.roll() < 0.7 {
            trial.seed = self.dice.roll().to_bits();
        }

        match due {
            Some(due) => trial.picks.extend(due.iter().cloned()),
            None if self.effort.trials == 0 => self.unprompted += 1,
            None => {
                self.unprompted += 1;
                let is_aimed = self.dice.roll() < 0.7
                    && parent.is_some_and(|lead| self.aim(&mut trial, &lead.1));
                if !is_aimed {
                    self.vary(&mut trial);
                }
            }
        }
        let dice = Seeded::new(trial.seed, SCENE, 0);
        for (index, (subject, input)) in self.inputs.iter().enumerate() {
            let is_open = input.is_discrete && !trial.picks.contains_key(subject);
            if let Some(pick) = at_share(&input.due, dice.at(index)).filter(|_| is_open) {
                trial.set(subject, pick);
            }
        }
        if !self.can_specialize(&trial) {
            trial.picks.retain(|subject, _| !is_constant(subject));
            for (subject, pick) in inherited.constants() {
                trial.set(subject, pick);
            }
        }
        trial
    }

    /// Draws anew what bears on a condition that `marks` left undecided, all at once, since `a && b` needs both.
    /// Gives whether there is any such input.
    fn aim(&mut self, trial: &mut Trial, marks: &[Marks]) -> bool {
        let mut deciding = self.inputs.iter().collect_vec();
        deciding.retain(|(_, input)| !input.due.is_empty() && self.may_decide(input, marks));
        // Some of them are what leads to the condition.
        let chance = (3.0 / deciding.len() as f64).min(0.85);
        for (subject, input) in &deciding {
            let (changes, which) = (self.dice.roll() < chance, self.dice.roll());
            // The nearest clues come first.
            if let Some(pick) = at_share(&input.due, which * which).filter(|_| changes) {
                trial.set(subject, pick);
            }
        }
        !deciding.is_empty()
    }

    /// Draws anew about one, two or four of the inputs.
    fn vary(&mut self, trial: &mut Trial) {
        let count = (3.0 * self.dice.roll()).floor().exp2();
        for (subject, input) in &self.inputs {
            let [luck, lot, which] = [(); 3].map(|()| self.dice.roll());
            let picks = match lot {
                _ if luck >= count / self.inputs.len() as f64 => continue,
                0.0..0.15 => &[][..],
                0.15..0.55 if !input.due.is_empty() => &input.due,
                _ if input.usual.is_empty() => &input.due,
                _ => &input.usual,
            };
            match at_share(picks, which) {
                Some(pick) => trial.set(subject, pick),
                None => _ = trial.picks.shift_remove(subject),
            }
        }
    }

    /// Counts the trial's constants against their budget.
    fn can_specialize(&mut self, trial: &Trial) -> bool {
        let constants = trial.constants().map(|pick| format!("{pick:?}"));
        let key: String = constants.sorted().collect();
        if self.specializations.len() < MAX_SPECIALIZATIONS {
            self.specializations.insert(key.clone());
        }
        self.specializations.contains(&key)
    }

    fn stimuli(&self, trial: &Trial) -> Result<Vec<Stimulus>, Stop> {
        let manifest = &self.job.manifest;
        // A trial's small size may leave no room for a smaller one.
        let scenes = self.episodes.iter().filter(|it| !it.absent);
        let scenes = scenes.min_set_by_key(|it| it.scene.kind == crate::scene::Kind::Resize);
        let mut scene = scenes[trial.seed as usize % scenes.len()].scene;
        scene.seed = trial.seed;
        scene.frames = match Profile::of(manifest).has_history {
            true => FRAMES_WITH_HISTORY,
            false => 1,
        };
        let choices = Arc::new(Choices {
            fields: self.fields.clone(),
            picks: trial.picks.clone(),
            trial: Some(self.effort.trials),
        });
        let at_size = |size| {
            let episode = Episode {
                choices: choices.clone(),
                ..Episode::of(scene.with_render_size(size))
            };
            episode.stimuli(self.job.inputs()).try_collect()
        };
        // A manifest's sizes and levels may need more room than that.
        let has_room = |stimuli: &Vec<Stimulus>| {
            manifest.textures.iter().all(|(name, texture)| {
                let asked = texture.levels.as_ref().and_then(|count| count.parse().ok());
                let needed = asked.max(last_named_level(manifest, name).map(|level| level + 1));
                needed.is_none_or(|needed| stimuli[0].facts.shapes[name.as_str()].levels >= needed)
            })
        };
        let has_workgroups = manifest.passes.iter().any(|pass| pass.compute.is_some());
        let is_wide = has_workgroups && self.effort.trials % WIDE_PERIOD == 1;
        let small = (WIDE_SIZES.iter().filter(|_| is_wide))
            .chain(&SIZES)
            .find_map(|&size| at_size(size).ok().filter(has_room));
        Ok(small.map_or_else(|| at_size(scene.render_size), Ok)?)
    }

    /// Runs a trial on the marked ports, and keeps what it reached if it is safe to compare.
    fn admit(&mut self, trial: Trial, stimuli: &[Stimulus]) -> Result<bool, Stop> {
        let mut all = Vec::new();
        for recorder in &mut self.recorders {
            let mut marks = Marks::default();
            for stimulus in stimuli {
                marks.add(&recorder.run(stimulus)?);
            }
            all.push(marks);
        }
        if let Some((recorder, marks)) = self.recorders.last().zip(all.last()) {
            self.runaways += u32::from(marks.ran_away);
            let mut lines = recorder.out_of_range(marks).into_iter();
            if marks.ran_away || lines.any(|line| !self.out_of_range.contains(&line)) {
                return Ok(false);
            }
            self.work += marks.work;
        }
        self.has_trial_ended = all.first().map(|marks| !marks.ran_away);
        let inputs = stimuli.iter().flat_map(|stimulus| &stimulus.host);
        self.work += inputs.map(|it| it.bytes.len() as u64 / 4).sum::<u64>();
        let mut is_fruitful = self.fruitful.is_empty();
        for (recorder, marks) in self.recorders.iter_mut().zip(&all) {
            let before = recorder.reached.count();
            recorder.reached.add(marks);
            is_fruitful |= recorder.reached.count() > before;
        }
        if is_fruitful {
            let count = all.iter().map(Marks::count).sum();
            let lead = Arc::new((trial, all));
            self.fruitful.push((lead.clone(), count));
            // The first trial needs no leads, since the scheduled picks are variations of it already.
            if self.fruitful.len() > 1 {
                self.add_leads(lead);
            }
            self.since_fruitful = 0;
        }
        Ok(true)
    }
}

/// The highest level of `texture` that a pass's wiring gives as a number.
fn last_named_level(manifest: &Manifest, texture: &Text) -> Option<u32> {
    let reads = manifest.passes.iter().flat_map(|pass| pass.read.values());
    let writes = manifest.passes.iter().flat_map(|pass| pass.write.values());
    let parts = (reads.map(|own| (&own.resource, &own.level)))
        .chain(writes.map(|own| (&own.resource, &own.level)));
    let levels = parts.filter(|own| own.0 == texture).flat_map(|own| own.1);
    levels
        .filter_map(|level| level.parse::<u8>().ok())
        .max()
        .map(u32::from)
}

/// Every input's first pick, then every input's second, and so on; several to a trial where there
/// are more than `trials`.
fn schedule(inputs: &FreeInputs, trials: usize) -> VecDeque<Vec<(Subject, Pick)>> {
    let counts = || inputs.values().map(|input| input.due.len());
    let together = counts().sum::<usize>().div_ceil(trials.max(1)).max(1);
    let mut groups = VecDeque::new();
    for rank in 0..counts().max().unwrap_or(0) {
        let pick = |(subject, input): (&Subject, &FreeInput)| {
            Some((subject.clone(), input.due.get(rank)?.clone()))
        };
        let picks = inputs.iter().filter_map(pick).collect_vec();
        groups.extend(picks.chunks(together).map(<[_]>::to_vec));
    }
    groups
}
