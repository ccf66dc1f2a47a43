//! Tries suspects by experiment: the port is replayed with upstream's values in their place. The
//! fault is the suspect whose repair brings back the most of upstream's later values. A rewrite's
//! conversion or an equivalent form brings back none, and a value that a fault has only spoiled
//! brings back fewer than the fault itself.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use super::finding::Finding;
use super::suspects::{Source, Suspect, suspects};
use super::traced::{Name, Traced, sort_of};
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
    numbers: Forced,
    names: HashMap<Step, Name>,
}

/// A replay of the port.
struct Attempt {
    traced: Traced,
    left: Left,
    /// The channels that are still wrong.
    wrong: Vec<usize>,
    steps: u64,
}

struct Bench<'a> {
    case: &'a Case<'a>,
    spot: &'a Spot,
    unit: Unit,
    upstream: Traced,
    expected: Left,
    guide: Vec<f64>,
    /// For a repaired port. One that never ends would spend the steps of all other trials.
    max_steps: Option<u64>,
}

/// The faults that show at a spot, in the order in which they are found. It tries no further
/// suspect once the case has taken `limit` steps.
pub(super) fn faults_at(case: &Case<'_>, spot: &Spot, limit: u64) -> Modelled<Vec<Finding>> {
    let [their_unit, unit] = case.units(spot)?;
    let run = case.record(UPSTREAM, &their_unit, Arithmetic::Exact, None)?;
    let expected = case.left(UPSTREAM, &run, spot);
    let upstream = Traced::new(run.graph.ok_or("a run with no record")?, &HashMap::new());
    let their_steps = run.steps;
    let mut bench = Bench {
        max_steps: None,
        case,
        spot,
        unit,
        guide: upstream.graph.guide(),
        upstream,
        expected,
    };
    let mut repairs = Repairs::default();
    let mut attempt = bench.attempt(&repairs)?;
    bench.max_steps = Some(4 * attempt.steps.max(their_steps));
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
        let Some((suspect, more, next)) = bench.best_repair(&attempt, &outputs, &repairs, limit)
        else {
            if findings.is_empty() {
                findings.push(Finding::unpaired(case, sides, &outputs));
            }
            break;
        };
        // A later repair that is not at a root only mops up after an earlier fault.
        if findings.is_empty() || suspect.is_root {
            findings.push(Finding::new(case, sides, &suspect, &outputs));
        }
        (repairs, attempt) = (more, next);
    }
    Ok(findings)
}

impl Bench<'_> {
    fn attempt(&self, repairs: &Repairs) -> Modelled<Attempt> {
        let run = Run::new(&self.case.inputs[PORT], Arithmetic::Guided(&self.guide));
        let mut run = run.recording(Some(&repairs.numbers));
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
        limit: u64,
    ) -> Option<(Suspect, Repairs, Attempt)> {
        let wanted = self.wanted(&now.traced, outputs);
        let regained = |port: &Traced| {
            wanted
                .iter()
                .filter(|name| port.present.contains(name))
                .count() as f64
        };
        let before = regained(&now.traced);
        let mut best: Option<(f64, NodeId, (Suspect, Repairs, Attempt))> = None;
        for (rank, group) in self
            .groups(&now.traced, outputs)
            .into_iter()
            .take(TRIALS)
            .enumerate()
        {
            if self.case.steps.get() > limit && (best.is_some() || rank >= LEAST_TRIALS) {
                break;
            }
            let (repairs, given) = self.with(made, &now.traced, &group);
            // A repair that sends the port into an endless loop is no repair.
            let Ok(attempt) = self.attempt(&repairs) else {
                continue;
            };
            let first = group[0];
            let is_new = |name: &&Name| wanted.contains(name) && !now.traced.present.contains(name);
            let is_mended = attempt.wrong.is_empty();
            let ours = first.nodes[PORT];
            // A value that upstream has too is more likely used wrongly than made wrongly.
            let is_doubtful =
                !first.is_root && self.upstream.present.contains(&now.traced.name(ours));
            let score =
                regained(&attempt.traced) - before - given.iter().filter(is_new).count() as f64
                    + 0.5 * f64::from(attempt.wrong.len() < now.wrong.len())
                    + 0.25 * f64::from(is_mended && first.is_root)
                    - 1.25 * f64::from(is_doubtful);
            // A constant counts from where it is used.
            let turn = if ours < first.users[PORT] && first.is_root {
                first.users[PORT]
            } else {
                ours
            };
            if score > 0.0
                && best
                    .as_ref()
                    .is_none_or(|best| (score, best.1) > (best.0, turn))
            {
                best = Some((score, turn, (first, repairs, attempt)));
            }
        }
        best.map(|best| best.2)
    }

    /// The names of what upstream computes on its way to the wrong outputs.
    fn wanted(&self, port: &Traced, outputs: &[[NodeId; 2]]) -> HashSet<Name> {
        let roots: Vec<NodeId> = outputs.iter().map(|pair| pair[UPSTREAM]).collect();
        // Two vertex shaders may differ in every value and give the pixel the same.
        let is_settled = |id: NodeId| {
            matches!(
                self.upstream.node(id).what,
                What::Covers(_) | What::Varying(_)
            ) && port.present.contains(&self.upstream.name(id))
        };
        let reached = self.upstream.reach(&roots, |id| !is_settled(id));
        let counts = |&id: &NodeId| {
            reached[id as usize].is_some()
                && !matches!(
                    self.upstream.node(id).what,
                    What::Output(_) | What::Constant(_)
                )
        };
        self.upstream
            .ids()
            .filter(counts)
            .map(|id| self.upstream.name(id))
            .collect()
    }

    /// Suspects that are one operation in the source: its components, and its turns in a loop.
    fn groups(&self, port: &Traced, outputs: &[[NodeId; 2]]) -> Vec<Vec<Suspect>> {
        let mut groups: IndexMap<_, Vec<Suspect>> = IndexMap::new();
        for suspect in suspects([&self.upstream, port], outputs) {
            let (theirs, ours) = (
                self.upstream.node(suspect.nodes[UPSTREAM]),
                port.node(suspect.nodes[PORT]),
            );
            let constant = matches!(ours.what, What::Constant(_))
                .then_some((ours.step, theirs.number.to_bits()));
            // One read of the port's may stand for several of upstream's.
            let counterpart = if suspect.source == Source::SameTexel {
                ours
            } else {
                theirs
            };
            let places =
                [counterpart, ours].map(|node| (node.step.stage, node.site, sort_of(node.what)));
            let group = groups
                .entry((places, constant, suspect.is_root, suspect.source))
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

    /// The repairs with a group's added, and the names that the port is given outright.
    fn with(&self, made: &Repairs, port: &Traced, group: &[Suspect]) -> (Repairs, HashSet<Name>) {
        let (mut repairs, mut given) = (made.clone(), HashSet::new());
        for suspect in group {
            let [theirs, ours] = suspect.nodes;
            let (number, name, step) = (
                self.upstream.node(theirs).number,
                self.upstream.name(theirs),
                port.node(ours).step,
            );
            repairs.numbers.insert(step, number);
            repairs.names.insert(step, name);
            given.insert(name);
        }
        (repairs, given)
    }
}
