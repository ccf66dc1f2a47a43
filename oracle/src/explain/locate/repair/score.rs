//! Scores a repair by how many of upstream's values it restores.

use super::{Attempt, Repairer, Repairs, Round};
use crate::explain::case::{PORT, UPSTREAM};
use crate::explain::locate::suspects::{Source, Suspect, sorted_operands};
use crate::explain::locate::traced::{Name, Runs, Traced, is_distinctive};
use rustc_hash::{FxHashMap, FxHashSet};
use shaderport_ir::code::op::Op;
use shaderport_ir::replay::graph::{NodeId, Step, What};

// A score counts restored values, so these weights are in values.
/// For making a channel of the result right.
const IMPROVES: f64 = 0.5;
/// What a restored value, and a restored condition, count if no channel became right.
const VALUE_WITHOUT_EFFECT: f64 = 0.5;
const CONDITION_WITHOUT_EFFECT: f64 = 0.125;
/// These two only break ties.
const CONFIRMED: f64 = 0.25;
const SIMPLEST: f64 = 0.125;
/// More than one value, since a value that is right but misused restores one more than its use does.
const DOUBTFUL: f64 = 1.25;

/// A repair that does some good.
#[derive(Clone)]
pub(super) struct Trial {
    pub score: f64,
    /// Where it is in the run. Of two that score the same, the earlier is the cause.
    pub position: i64,
    pub is_mended: bool,
    /// It makes a value wrong that was right, so the value that it replaces has another use.
    pub spoils: bool,
    /// It mends the result, and its operands are the same on both sides.
    pub is_proof: bool,
    pub suspect: Suspect,
    pub repairs: Repairs,
}

impl Trial {
    /// A pair that was guessed from an operand, or a flag or decision that is turned over, may mend
    /// the result by making up for a fault elsewhere.
    pub fn is_conclusive(&self, port: &Traced) -> bool {
        let node = port.node(self.suspect.nodes[PORT]);
        let is_test = node.is_boolean && matches!(node.what, What::Op(_) | What::Logic(_));
        self.is_proof
            && match self.suspect.source {
                Source::FirstDifference => true,
                Source::SharedOperand => is_test,
                _ => is_test || !node.is_boolean,
            }
    }
}

/// The names of the values behind upstream's version of the wrong outputs: first those that the outputs
/// are computed from, then those that only decide a branch. Each maps to whether the port has it too.
pub(super) struct Missing([FxHashMap<Name, bool>; 2]);

impl Missing {
    pub fn new(runs: Runs<'_>) -> Self {
        let ([upstream, port], roots) = (runs.sides, runs.roots(UPSTREAM));
        // Two vertex shaders may differ in every value and give the pixel the same.
        let follows = |id: NodeId| {
            !(matches!(upstream.node(id).what, What::Covers(_) | What::Varying(_))
                && upstream.shares(id, port))
        };
        let entry = |id: NodeId| {
            let counts = !matches!(upstream.node(id).what, What::Output(_) | What::Constant(_));
            counts.then(|| (upstream.name(id), upstream.shares(id, port)))
        };
        let dependencies = roots
            .iter()
            .flat_map(|&root| upstream.dependencies(root, follows).into_keys());
        let values: FxHashMap<_, _> = dependencies.filter_map(entry).collect();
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

    /// How many more values of each kind the repaired port has, leaving out those that the repair itself
    /// has `given` it.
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

impl Repairer<'_> {
    /// `None` if the repair does no good.
    pub(super) fn try_out(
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
        let attempt = self
            .attempt(&repairs)
            .ok()
            .filter(|attempt| attempt.has_ended)?;
        let ours = suspect.nodes[PORT];
        if suspect.source == Source::Condition {
            suspect.nodes[UPSTREAM] = self.condition_for(now, ours, &attempt, missing);
        }
        let is_better = attempt.wrong.len() < now.wrong.len();
        let is_mended = attempt.wrong.is_empty();
        let [values, conditions] = missing.regained(&attempt.traced, &given);
        let is_doubtful = self.is_doubtful(&now.traced, &suspect);
        let is_proof = is_mended && suspect.is_root && !is_doubtful;
        let is_pick = matches!(now.traced.node(ours).what, What::Pick(_));
        // Other repairs can cancel a wrong swizzle or test further on, so these two win a tie.
        let is_test = now.traced.node(ours).is_boolean
            && matches!(now.traced.node(ours).what, What::Op(op) if op != Op::Not);
        let is_simplest = (is_proof && is_pick) || (is_mended && is_test);
        let regained = match is_better {
            true => values + conditions + IMPROVES,
            false => VALUE_WITHOUT_EFFECT * values + CONDITION_WITHOUT_EFFECT * conditions,
        };
        let score = regained + CONFIRMED * f64::from(is_proof) + SIMPLEST * f64::from(is_simplest)
            - DOUBTFUL * f64::from(is_doubtful);
        let matters = is_better || values > 0.0 || attempt.replayed.texel != now.replayed.texel;
        (matters && score > 0.0).then(|| Trial {
            score,
            position: match suspect.is_root {
                // In a chain of swizzles the last is blamed: the earlier ones are right for the
                // component that it wrongly takes.
                true if is_pick && suspect.source == Source::Outputs => -i64::from(ours),
                // A constant counts from where it is used.
                true => ours.max(suspect.users[PORT]).into(),
                false => ours.into(),
            },
            is_mended,
            spoils: missing.0[0]
                .iter()
                .any(|(name, &had)| had && !attempt.traced.present.contains(name)),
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
            _ if suspect.source == Source::FirstDifference => false,
            What::Constant(_) if suspect.source == Source::Condition => false,
            // A variable's initial value, where the port lacks a later assignment.
            What::Constant(_) => {
                !self.upstream.is_fixed(theirs) && !is_distinctive(port.node(ours).number)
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
            _ => self.operations.contains(&port.operation_name(ours)),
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
            |&id: &NodeId| upstream.node(id).is_boolean && !upstream.args(id).is_empty();
        let mut earlier = (1..=first).rev().filter(is_condition);
        let same = earlier
            .clone()
            .find(|&id| sorted_operands(upstream, id) == operands);
        same.or_else(|| earlier.next()).unwrap_or(first)
    }
}
