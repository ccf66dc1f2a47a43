//! Tests suspects by replaying the port with upstream's value in place of each.
//!
//! The fault is the suspect whose repair restores the most of upstream's later values. Repairing a
//! rewrite's conversion or an equivalent form restores none, and repairing a value that is merely
//! downstream of the fault restores fewer.

mod choice;
mod group;
mod score;

use rustc_hash::{FxHashMap, FxHashSet};

use choice::{Choice, highest};
use score::{Missing, Trial};

use crate::explain::case::{Case, PORT, Replayed, TexelPair, UPSTREAM};
use crate::explain::locate::finding::Finding;
use crate::explain::locate::suspects::{Source, Suspect, beneath, suspects};
use crate::explain::locate::traced::{Name, Runs, Traced};
use crate::explain::state::Budget;
use shaderport_ir::code::Modelled;
use shaderport_ir::replay::graph::{Forced, Step};
use shaderport_ir::replay::{Arithmetic, Guide, Run, TOO_LONG, Unit};

/// The most repairs that are made at one texel, and the most that are tried for each.
const ROUNDS: usize = 4;
const TRIALS: usize = 80;
/// How many are tried even when the steps are spent.
const LEAST_TRIALS: usize = 4;
/// A port that takes this many times upstream's steps, and some to spare, is in a loop that runs on.
const RUNAWAY: u64 = 8;
const SPARE_STEPS: u64 = 50_000;

/// The port's values that are replaced, each with the number and the name of upstream's.
#[derive(Clone, Default)]
struct Repairs {
    forced: Forced,
    names: FxHashMap<Step, Name>,
}

impl Repairs {
    /// These repairs, without those that were made between `before` and `after`.
    fn without(&self, [before, after]: &[Self; 2]) -> Self {
        let (before, after, mut rest) = (&before.forced, &after.forced, self.clone());
        let stays =
            |step: &Step| before.numbers.contains_key(step) || !after.numbers.contains_key(step);
        rest.forced.numbers.retain(|step, _| stays(step));
        rest.names.retain(|step, _| stays(step));
        (rest.forced.inverted)
            .retain(|step| before.inverted.contains(step) || !after.inverted.contains(step));
        rest
    }
}

/// A replay of the port.
struct Attempt {
    traced: Traced,
    replayed: Replayed,
    /// The channels that are still wrong.
    wrong: Vec<usize>,
    /// Else it was stopped in a loop that runs on, and its record is cut short.
    has_ended: bool,
}

/// One search for the next repair.
struct Round<'a> {
    now: &'a Attempt,
    missing: &'a Missing,
    made: &'a Repairs,
    budget: Budget,
}

struct Repairer<'a> {
    case: &'a Case<'a>,
    texel_pair: &'a TexelPair,
    unit: Unit,
    upstream: Traced,
    /// Each operation of upstream's, with its operands and its result.
    operations: FxHashSet<Name>,
    expected: Replayed,
    guide: Guide,
    /// A port that never ends would spend the steps of all other trials.
    max_steps: u64,
    /// The port's own rounding hides the fault, so its values count as they were before that.
    is_faint: bool,
}

/// The faults that show at a texel, in the order in which they are found.
pub(super) fn faults_at(
    case: &Case<'_>,
    texel_pair: &TexelPair,
    budget: Budget,
) -> Modelled<Vec<Finding>> {
    let [their_unit, unit] = case.units(texel_pair)?;
    let run = case.record(UPSTREAM, &their_unit, Arithmetic::Exact)?;
    let expected = case.replayed(UPSTREAM, &run, texel_pair);
    let graph = run.graph.ok_or("a run with no record")?;
    let upstream = Traced::new(graph, &FxHashMap::default());
    let their_steps = run.steps;
    let mut unrecorded = Run::new(&case.inputs[PORT], Arithmetic::Exact);
    unrecorded.max_steps = RUNAWAY * their_steps + SPARE_STEPS;
    // A port whose loop does not end is recorded only as far as it can have counterparts upstream.
    let our_steps = case
        .finish(&mut unrecorded, &unit)
        .map_or(0, |()| unrecorded.steps);
    let mut repairer = Repairer {
        is_faint: false,
        max_steps: 2 * their_steps.max(our_steps) + SPARE_STEPS,
        case,
        texel_pair,
        unit,
        guide: upstream.graph.guide(),
        operations: upstream
            .ids()
            .map(|id| upstream.operation_name(id))
            .collect(),
        upstream,
        expected,
    };
    let repairs = Repairs::default();
    let mut attempt = repairer.attempt(&repairs)?;
    if attempt.wrong.is_empty() && case.is_rounded() {
        repairer.is_faint = true;
        attempt = repairer.attempt(&repairs)?;
    }

    Ok(repairer.findings(attempt, budget))
}

impl Repairer<'_> {
    /// Makes the best repair, and then the best of what is left, until the result is right.
    fn findings(&self, mut attempt: Attempt, budget: Budget) -> Vec<Finding> {
        let (case, mut repairs) = (self.case, Repairs::default());
        // Each finding has the repairs as they stood before its own, and after.
        let (mut found, mut earliest) = (Vec::<(Finding, [Repairs; 2])>::new(), None);
        let mut are_all_roots = true;
        for round in 0..ROUNDS {
            if attempt.wrong.is_empty() || (round > 0 && case.steps.get() > budget.most) {
                break;
            }
            let output =
                |&channel: &usize| [self.expected, attempt.replayed].map(|it| it.nodes[channel]);
            let outputs = Vec::from_iter(attempt.wrong.iter().map(output));
            let runs = Runs {
                case,
                sides: [&self.upstream, &attempt.traced],
                outputs: &outputs,
            };
            if let Some(finding) = runs.between_apis() {
                found.push((finding, Default::default()));
                break;
            }
            let best = self.best_repair(&attempt, runs, &repairs, budget);
            let is_conclusive = best
                .as_ref()
                .is_some_and(|(trial, _)| trial.is_conclusive(&attempt.traced));
            if round == 0 && !is_conclusive {
                if let Some(store) = runs.misplaced() {
                    return vec![store];
                }

                // Conversions and their helpers are the port's own too, so this helps only where there are none.
                let may_help = best.is_none() || case.is_bare();
                earliest = may_help.then(|| runs.unpaired()).filter(|first| {
                    best.as_ref().is_none_or(|(Trial { suspect, .. }, next)| {
                        let is_earlier = !attempt.traced.node(suspect.nodes[PORT]).is_boolean
                            && first.node < suspect.nodes[PORT];
                        is_earlier || next.replayed.texel == attempt.replayed.texel
                    })
                });
            }
            let Some((trial, next)) = best else {
                break;
            };
            // A later repair is a second fault only if it is a root. Otherwise it undoes what is left of the first.
            are_all_roots &= trial.suspect.is_root;
            if round == 0 || trial.suspect.is_root {
                let finding = Finding {
                    is_proved: round == 0 && is_conclusive,
                    is_guess: next.wrong.len() >= attempt.wrong.len() && !trial.suspect.is_root,
                    ..runs.blame(&trial.suspect)
                };
                found.push((finding, [repairs, trial.repairs.clone()]));
            }
            (repairs, attempt) = (trial.repairs, next);
        }
        let is_explained = are_all_roots && attempt.wrong.is_empty();
        if is_explained && found.len() > 1 {
            let is_needed = |made: &[Repairs; 2]| {
                !self
                    .attempt(&repairs.without(made))
                    .is_ok_and(|it| it.wrong.is_empty())
            };
            let last = found.pop();
            found.retain(|(_, made)| is_needed(made));
            found.extend(last);
        }
        match earliest.filter(|_| !is_explained) {
            Some(earliest) => vec![earliest],
            None => Vec::from_iter(found.into_iter().map(|(finding, _)| Finding {
                is_separate: is_explained,
                ..finding
            })),
        }
    }

    fn attempt(&self, repairs: &Repairs) -> Modelled<Attempt> {
        let run = Run::new(&self.case.inputs[PORT], Arithmetic::Guided(&self.guide));
        let mut run = run.recording(Some(&repairs.forced));
        run.max_steps = run.max_steps.min(self.max_steps);
        let has_ended = match self.case.finish(&mut run, &self.unit) {
            Err(cause) if cause == TOO_LONG => false,
            other => other.map(|()| true)?,
        };
        let (case, texel_pair, expected) = (self.case, self.texel_pair, self.expected.texel);
        let replayed = match self.is_faint {
            true => case.unrounded(&run, texel_pair, expected),
            false => case.replayed(PORT, &run, texel_pair),
        };
        Ok(Attempt {
            has_ended,
            traced: Traced::new(run.graph.ok_or("a run with no record")?, &repairs.names),
            wrong: match self.is_faint {
                true => case.faintly_differing(texel_pair, [expected, replayed.texel]),
                false => case.differing(texel_pair, [expected, replayed.texel]),
            },
            replayed,
        })
    }

    fn best_repair(
        &self,
        now: &Attempt,
        runs: Runs<'_>,
        made: &Repairs,
        budget: Budget,
    ) -> Option<(Trial, Attempt)> {
        let missing = Missing::new(runs);
        let round = Round {
            now,
            missing: &missing,
            made,
            budget,
        };
        let mut trials = self.try_each(&round, suspects(runs));
        // A branch that goes the wrong way gets its counterpart only from its repair, so its operands
        // are tried now.
        let top = highest(trials.iter())?.score;
        let is_symptom = |trial: &&Trial| {
            trial.suspect.source == Source::Condition
                && !trial.suspect.is_root
                && trial.score == top
        };
        if let Some(symptom) = trials.iter().rfind(is_symptom) {
            trials.extend(self.try_each(&round, beneath(runs.sides, symptom.suspect.nodes)));
        }
        let choice = Choice {
            port: &now.traced,
            trials: &trials,
            is_bare: self.case.is_bare(),
        };
        let best = choice.blamed()?;
        let attempt = self.attempt(&best.repairs).ok()?;
        Some((best, attempt))
    }

    fn try_each(&self, round: &Round<'_>, suspects: Vec<Suspect>) -> Vec<Trial> {
        let (port, mut trials) = (&round.now.traced, Vec::<Trial>::new());
        let groups = self.groups(port, suspects);
        for (rank, group) in groups.iter().take(TRIALS).enumerate() {
            let has_proof = trials.iter().any(|trial| trial.is_proof);
            let limit = round.budget.limit(has_proof);
            if self.case.steps.get() > limit && (!trials.is_empty() || rank >= LEAST_TRIALS) {
                break;
            }
            let mut given: Vec<_> = group
                .iter()
                .map(|suspect| (suspect.nodes[UPSTREAM], port.node(suspect.nodes[PORT]).step))
                .collect();
            let mut trial = self.try_out(round, group[0], &given);
            if !trial.as_ref().is_some_and(|trial| trial.is_mended) {
                let count = given.len();
                let paired: FxHashSet<_> = given.iter().map(|(_, step)| *step).collect();
                let siblings = self.siblings(port, &group[0]).into_iter();
                given.extend(siblings.filter(|(_, step)| !paired.contains(step)));
                if given.len() > count
                    && let Some(whole) = self.try_out(round, group[0], &given)
                {
                    trials.extend(trial.replace(whole));
                }
            }
            // Nothing differs before it, so no other suspect can be the first.
            if trial.as_ref().is_some_and(|trial| {
                trial.is_mended && trial.suspect.source == Source::FirstDifference
            }) {
                return trial.into_iter().collect();
            }
            trials.extend(trial);
        }
        trials
    }
}
