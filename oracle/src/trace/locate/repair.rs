//! Tries suspects by experiment: the port is replayed with upstream's values in their place. The
//! fault is the suspect whose repair brings back the most of upstream's later values. A rewrite's
//! conversion or an equivalent form brings back none, and a value that a fault has only spoiled
//! brings back fewer than the fault itself.

use rustc_hash::{FxHashMap, FxHashSet};

use indexmap::IndexMap;

use super::Budget;
use super::finding::Finding;
use super::suspects::{Source, Suspect, beneath, sorted_operands, suspects};
use super::traced::{Name, Traced, are_equal, is_telling, sort_of};
use crate::trace::case::{Case, Left, PORT, Spot, UPSTREAM};
use crate::trace::code::Modelled;
use crate::trace::machine::graph::{Forced, NodeId, Step, What};
use crate::trace::machine::{Arithmetic, Run, Unit};

/// The most repairs that are made at one spot, and the most that are tried for each.
const ROUNDS: usize = 4;
const TRIALS: usize = 80;
/// How many are tried even when the steps are spent.
const LEAST_TRIALS: usize = 4;

/// The port's values that are replaced, each with the number and the name of upstream's.
#[derive(Clone, Default)]
struct Repairs {
    forced: Forced,
    names: FxHashMap<Step, Name>,
}

/// A replay of the port.
struct Attempt {
    traced: Traced,
    left: Left,
    /// The channels that are still wrong.
    wrong: Vec<usize>,
    steps: u64,
}

/// A repair that does some good.
#[derive(Clone)]
struct Trial {
    score: f64,
    /// Of two that score the same, the earlier is the cause.
    turn: i64,
    is_mended: bool,
    /// It mends the result, and the fault can be nowhere before it.
    is_proof: bool,
    suspect: Suspect,
    repairs: Repairs,
}

/// The names of what upstream computes for the wrong outputs: the values that they are made of,
/// and those that only decide something. Each has whether the port makes it too.
struct Missing([FxHashMap<Name, bool>; 2]);

impl Missing {
    fn new(upstream: &Traced, port: &Traced, outputs: &[[NodeId; 2]]) -> Self {
        let roots: Vec<NodeId> = outputs.iter().map(|pair| pair[UPSTREAM]).collect();
        // Two vertex shaders may differ in every value and give the pixel the same.
        let follows = |id: NodeId| {
            !(matches!(upstream.node(id).what, What::Covers(_) | What::Varying(_))
                && upstream.shares(id, port))
        };
        let entry = |id: NodeId| {
            let counts = !matches!(upstream.node(id).what, What::Output(_) | What::Constant(_));
            counts.then(|| (upstream.name(id), upstream.shares(id, port)))
        };
        let makings = roots
            .iter()
            .flat_map(|&root| upstream.makings(root, follows).into_keys());
        let values: FxHashMap<_, _> = makings.filter_map(entry).collect();
        let reached = upstream.reach(&roots, follows);
        let rest = upstream
            .ids()
            .filter(|&id| reached[id as usize].is_some())
            .filter_map(entry);
        let conditions = rest
            .filter(|(name, _)| !values.contains_key(name))
            .collect();
        Self([values, conditions])
    }

    fn has(&self, name: Name) -> bool {
        self.0.iter().any(|names| names.get(&name) == Some(&false))
    }

    /// How many more of each kind a repaired port makes, but for those that it was `given`.
    fn regained(&self, port: &Traced, given: &FxHashSet<Name>) -> [f64; 2] {
        self.0.each_ref().map(|names| {
            let change = |(name, &had): (&Name, &bool)| {
                f64::from(port.present.contains(name) && (had || !given.contains(name)))
                    - f64::from(had)
            };
            names.iter().map(change).sum()
        })
    }
}

/// One search for the next repair.
struct Round<'a> {
    now: &'a Attempt,
    missing: &'a Missing,
    made: &'a Repairs,
    budget: Budget,
}

struct Bench<'a> {
    case: &'a Case<'a>,
    spot: &'a Spot,
    unit: Unit,
    upstream: Traced,
    /// Each operation of upstream's, with its operands and its result.
    works: FxHashSet<Name>,
    expected: Left,
    guide: Vec<f64>,
    /// For a repaired port. One that never ends would spend the steps of all other trials.
    max_steps: Option<u64>,
}

/// The faults that show at a spot, in the order in which they are found.
pub(super) fn faults_at(case: &Case<'_>, spot: &Spot, budget: Budget) -> Modelled<Vec<Finding>> {
    let [their_unit, unit] = case.units(spot)?;
    let run = case.record(UPSTREAM, &their_unit, Arithmetic::Exact, None)?;
    let expected = case.left(UPSTREAM, &run, spot);
    let upstream = Traced::new(
        run.graph.ok_or("a run with no record")?,
        &FxHashMap::default(),
    );
    let their_steps = run.steps;
    let mut bench = Bench {
        max_steps: None,
        case,
        spot,
        unit,
        guide: upstream.graph.guide(),
        works: upstream.ids().map(|id| upstream.work(id)).collect(),
        upstream,
        expected,
    };
    let mut repairs = Repairs::default();
    let mut attempt = bench.attempt(&repairs)?;
    bench.max_steps = Some(4 * attempt.steps.max(their_steps) + 10_000);
    let mut findings = Vec::new();
    for _ in 0..ROUNDS {
        if attempt.wrong.is_empty() {
            break;
        }
        let outputs: Vec<_> = attempt
            .wrong
            .iter()
            .map(|&channel| [expected.nodes[channel], attempt.left.nodes[channel]])
            .collect();
        let sides = [&bench.upstream, &attempt.traced];
        if let Some(finding) = Finding::between_apis(case, sides, &outputs) {
            findings.push(finding);
            break;
        }
        let Some((trial, next)) = bench.best_repair(&attempt, &outputs, &repairs, budget) else {
            if findings.is_empty() {
                findings.push(Finding::unpaired(case, sides, &outputs));
            }
            break;
        };
        // A later repair that is not at a root only mops up after an earlier fault.
        if findings.is_empty() || trial.suspect.is_root {
            // A decision or a flag that is turned over may only make up for a fault elsewhere.
            let is_flag = trial.suspect.source != Source::Parting
                && attempt.traced.node(trial.suspect.nodes[PORT]).is_boolean
                && !matches!(
                    attempt.traced.node(trial.suspect.nodes[PORT]).what,
                    What::Op(_) | What::Logic(_)
                );
            let is_proved = trial.is_proof && findings.is_empty() && !is_flag;
            findings.push(Finding {
                is_proved,
                ..Finding::new(case, sides, &trial.suspect, &outputs)
            });
        }
        (repairs, attempt) = (trial.repairs, next);
        if case.steps.get() > budget.most {
            break;
        }
    }
    Ok(findings)
}

impl Bench<'_> {
    fn attempt(&self, repairs: &Repairs) -> Modelled<Attempt> {
        let run = Run::new(&self.case.inputs[PORT], Arithmetic::Guided(&self.guide));
        let mut run = run.recording(Some(&repairs.forced));
        run.max_steps = self.max_steps.unwrap_or(run.max_steps);
        let run = self.case.finish(run, &self.unit)?;
        let left = self.case.left(PORT, &run, self.spot);
        Ok(Attempt {
            steps: run.steps,
            traced: Traced::new(run.graph.ok_or("a run with no record")?, &repairs.names),
            wrong: self
                .case
                .differing(self.spot, [self.expected.texel, left.texel]),
            left,
        })
    }

    fn best_repair(
        &self,
        now: &Attempt,
        outputs: &[[NodeId; 2]],
        made: &Repairs,
        budget: Budget,
    ) -> Option<(Trial, Attempt)> {
        let missing = Missing::new(&self.upstream, &now.traced, outputs);
        let sides = [&self.upstream, &now.traced];
        let round = Round {
            now,
            missing: &missing,
            made,
            budget,
        };
        let mut trials = self.try_each(&round, suspects(sides, outputs));
        let rank = |a: &&Trial, b: &&Trial| a.score.total_cmp(&b.score).then(b.turn.cmp(&a.turn));
        // A decision that goes the wrong way has no pair until its repair shows upstream's.
        let top = trials.iter().rev().max_by(rank)?.score;
        let is_symptom = |trial: &&Trial| {
            trial.suspect.source == Source::Condition
                && !trial.suspect.is_root
                && trial.score == top
        };
        if let Some(pair) = trials
            .iter()
            .find(is_symptom)
            .map(|trial| trial.suspect.nodes)
        {
            trials.extend(self.try_each(&round, beneath(sides, pair)));
        }
        let mut best = trials.iter().rev().max_by(rank)?;
        // A difference that does no harm may keep the fault's repair from bringing back what follows it.
        if !best.suspect.is_root {
            let makings = now.traced.makings(best.suspect.nodes[PORT], |_| true);
            let is_cause = |trial: &&Trial| {
                trial.is_proof
                    && (trial.suspect.source == Source::Parting
                        || makings.contains_key(&trial.suspect.nodes[PORT]))
            };
            best = trials
                .iter()
                .filter(is_cause)
                .rev()
                .max_by(rank)
                .unwrap_or(best);
        }
        Some((best.clone(), self.attempt(&best.repairs).ok()?))
    }

    fn try_each(&self, round: &Round<'_>, suspects: Vec<Suspect>) -> Vec<Trial> {
        let (port, mut trials) = (&round.now.traced, Vec::<Trial>::new());
        for (rank, group) in self
            .groups(port, suspects)
            .into_iter()
            .take(TRIALS)
            .enumerate()
        {
            let has_proof = trials.iter().any(|trial| trial.is_proof);
            let limit = if has_proof {
                round.budget.plenty
            } else {
                round.budget.most
            };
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
                given.extend(
                    self.kin(port, &group[0])
                        .into_iter()
                        .filter(|(_, step)| !paired.contains(step)),
                );
                if given.len() > count
                    && let Some(whole) = self.try_out(round, group[0], &given)
                {
                    trials.extend(trial.replace(whole));
                }
            }
            // Nothing differs before it, so no other suspect can be the first.
            if trial
                .as_ref()
                .is_some_and(|trial| trial.is_mended && trial.suspect.source == Source::Parting)
            {
                return trial.into_iter().collect();
            }
            trials.extend(trial);
        }
        trials
    }

    /// Upstream's values for the other components and turns of a root's operation, or the other
    /// uses of its constant. They may have no pair, where the fault has cut the way to them.
    fn kin(&self, port: &Traced, suspect: &Suspect) -> Vec<(NodeId, Step)> {
        let sides = [&self.upstream, port];
        let known = [UPSTREAM, PORT].map(|side| sides[side].node(suspect.nodes[side]));
        match known.map(|node| node.step.order == 0) {
            _ if !suspect.is_root || suspect.source == Source::Condition => return Vec::new(),
            [true, true] => {
                let is_same = |pair: &(NodeId, NodeId)| {
                    [pair.0, pair.1].iter().enumerate().all(|(side, &id)| {
                        let node = sides[side].node(id);
                        node.step.order == 0 && node.number == known[side].number
                    })
                };
                let pairs = self.upstream.ids().zip(port.ids()).filter(is_same);
                return pairs
                    .map(|(theirs, ours)| (theirs, port.node(ours).step))
                    .collect();
            }
            [false, false] => {}
            _ => return Vec::new(),
        }
        let step = |side: usize, shift: i32, order: u32| Step {
            instruction: known[side].step.instruction.wrapping_add_signed(shift),
            order,
            ..known[side].step
        };
        let at = |side: usize, shift: i32, order: u32| {
            let is_kin = |&id: &NodeId| {
                let node = sides[side].node(id);
                (node.site, sort_of(node.what)) == (known[side].site, sort_of(known[side].what))
            };
            sides[side].at(step(side, shift, order)).filter(is_kin)
        };
        let differs = |shift: &i32| {
            let mut pairs =
                (1..).map_while(|order| at(UPSTREAM, *shift, order).zip(at(PORT, *shift, order)));
            pairs.any(|(theirs, ours)| {
                !are_equal(self.upstream.node(theirs).number, port.node(ours).number)
            })
        };
        let turns = |shift: i32| {
            (1..).map_while(move |order| {
                Some((at(UPSTREAM, shift, order)?, step(PORT, shift, order)))
            })
        };
        (-3..=3).filter(differs).flat_map(turns).collect()
    }

    /// `None` if the repair does no good.
    fn try_out(
        &self,
        round: &Round<'_>,
        mut suspect: Suspect,
        given: &[(NodeId, Step)],
    ) -> Option<Trial> {
        let Round {
            now, missing, made, ..
        } = *round;
        let (repairs, given) = self.with(made, suspect.source, given);
        // A repair that sends the port into an endless loop is no repair.
        let attempt = self.attempt(&repairs).ok()?;
        let ours = suspect.nodes[PORT];
        if suspect.source == Source::Condition {
            suspect.nodes[UPSTREAM] = self.condition_for(now, ours, &attempt, missing);
        }
        let (is_better, is_mended) = (
            attempt.wrong.len() < now.wrong.len(),
            attempt.wrong.is_empty(),
        );
        let [values, conditions] = missing.regained(&attempt.traced, &given);
        let is_doubtful = self.is_doubtful(&now.traced, &suspect);
        let is_proof = is_mended && suspect.is_root && !is_doubtful;
        let is_pick = matches!(now.traced.node(ours).what, What::Pick(_));
        // Many a repair has the same effect as that of a wrong pick or test, by undoing it elsewhere.
        let is_simplest = is_pick
            || (suspect.source == Source::Condition
                && matches!(now.traced.node(ours).what, What::Op(_)));
        let regained = match is_better {
            true => values + conditions + 0.5,
            false => 0.5 * values + 0.125 * conditions,
        };
        let score =
            regained + 0.25 * f64::from(is_proof) + 0.125 * f64::from(is_proof && is_simplest)
                - 1.25 * f64::from(is_doubtful);
        let matters = is_better || values > 0.0 || attempt.left.texel != now.left.texel;
        (matters && score > 0.0).then(|| Trial {
            score,
            turn: match suspect.is_root {
                // What a wrong pick takes was made by picks that are right for their own component.
                true if is_pick && suspect.source == Source::Outputs => -i64::from(ours),
                // A constant counts from where it is used.
                true => ours.max(suspect.users[PORT]).into(),
                false => ours.into(),
            },
            is_mended,
            is_proof,
            suspect,
            repairs,
        })
    }

    /// Whether the port's value is more likely used wrongly than made wrongly.
    fn is_doubtful(&self, port: &Traced, suspect: &Suspect) -> bool {
        let [theirs, ours] = suspect.nodes;
        let has_same_operands =
            || sorted_operands(&self.upstream, theirs) == sorted_operands(port, ours);
        match port.node(ours).what {
            _ if suspect.source == Source::Parting => false,
            What::Constant(_) if suspect.source == Source::Condition => false,
            // A first value that should have been replaced.
            What::Constant(_) => {
                !self.upstream.is_fixed(theirs) && !is_telling(port.node(ours).number)
            }
            What::Pick(_) | What::Read { .. } if suspect.is_root => false,
            What::Op(_) | What::Logic(_)
                if suspect.is_root
                    && suspect.source != Source::Condition
                    && has_same_operands() =>
            {
                false
            }
            What::Pick(_) | What::Given => port.shares(ours, &self.upstream),
            _ => self.works.contains(&port.work(ours)),
        }
    }

    /// Upstream's counterpart of a condition whose opposite gave `repaired`: a test of the same
    /// operands, or else its last decision before the first value that came back.
    fn condition_for(
        &self,
        now: &Attempt,
        ours: NodeId,
        repaired: &Attempt,
        missing: &Missing,
    ) -> NodeId {
        let upstream = &self.upstream;
        let is_back =
            |&id: &NodeId| missing.has(upstream.name(id)) && upstream.shares(id, &repaired.traced);
        let first = upstream
            .ids()
            .find(is_back)
            .unwrap_or(upstream.ids().end - 1);
        let operands = sorted_operands(&now.traced, ours);
        let is_condition =
            |&id: &NodeId| upstream.node(id).is_boolean && !upstream.graph.args(id).is_empty();
        let mut earlier = (1..=first).rev().filter(is_condition);
        let same = earlier
            .clone()
            .find(|&id| sorted_operands(upstream, id) == operands);
        same.or_else(|| earlier.next()).unwrap_or(first)
    }

    /// Suspects that are one operation in the source: its components, and its turns in a loop.
    fn groups(&self, port: &Traced, suspects: Vec<Suspect>) -> Vec<Vec<Suspect>> {
        let mut groups: IndexMap<_, Vec<Suspect>> = IndexMap::new();
        for suspect in suspects {
            let (theirs, ours) = (
                self.upstream.node(suspect.nodes[UPSTREAM]),
                port.node(suspect.nodes[PORT]),
            );
            let constant = matches!(ours.what, What::Constant(_))
                .then_some((ours.step, theirs.number.to_bits()));
            // One line may have several decisions, but the components of a test go together.
            let decision = (suspect.source == Source::Condition && ours.what == What::Branch)
                .then_some((ours.step, 0));
            // One read of the port's may stand for several of upstream's.
            let counterpart = if suspect.source == Source::SameTexel {
                ours
            } else {
                theirs
            };
            let places =
                [counterpart, ours].map(|node| (node.step.stage, node.site, sort_of(node.what)));
            let group = groups
                .entry((
                    places,
                    constant.or(decision),
                    suspect.is_root,
                    suspect.source,
                ))
                .or_default();
            if group
                .iter()
                .all(|known| known.nodes[PORT] != suspect.nodes[PORT])
            {
                group.push(suspect);
            }
        }
        groups.into_values().collect()
    }

    /// The repairs with upstream's values `given` to steps of the port, and the names of those values.
    fn with(
        &self,
        made: &Repairs,
        source: Source,
        given: &[(NodeId, Step)],
    ) -> (Repairs, FxHashSet<Name>) {
        let (mut repairs, mut names) = (made.clone(), FxHashSet::default());
        for &(theirs, step) in given {
            if source == Source::Condition {
                repairs.forced.inverted.insert(step.first());
            } else {
                repairs
                    .forced
                    .numbers
                    .insert(step, self.upstream.node(theirs).number);
                repairs.names.insert(step, self.upstream.name(theirs));
                names.insert(self.upstream.name(theirs));
            }
        }
        (repairs, names)
    }
}
