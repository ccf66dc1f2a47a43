//! How much good a repair does.

use super::{Attempt, Repairer, Repairs, Round};
use crate::explain::case::{PORT, UPSTREAM};
use crate::explain::locate::suspects::{Source, Suspect, sorted_operands};
use crate::explain::locate::traced::{Name, Traced, is_telling};
use rustc_hash::{FxHashMap, FxHashSet};
use shaderport_ir::code::op::Op;
use shaderport_ir::replay::graph::{NodeId, Step, What};

/// A repair that does some good.
#[derive(Clone)]
pub(super) struct Trial {
    pub score: f64,
    /// Of two that score the same, the earlier is the cause.
    pub turn: i64,
    pub is_mended: bool,
    /// It mends the result, and the fault can be nowhere before it.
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
                Source::Parting => true,
                Source::SharedOperand => is_test,
                _ => is_test || !node.is_boolean,
            }
    }
}

/// The names of what upstream computes for the wrong outputs: the values that they are made of,
/// and those that only decide something. Each has whether the port makes it too.
pub(super) struct Missing([FxHashMap<Name, bool>; 2]);

impl Missing {
    pub fn new(upstream: &Traced, port: &Traced, outputs: &[[NodeId; 2]]) -> Self {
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
        let (is_better, is_mended) = (
            attempt.wrong.len() < now.wrong.len(),
            attempt.wrong.is_empty(),
        );
        let [values, conditions] = missing.regained(&attempt.traced, &given);
        let is_doubtful = self.is_doubtful(&now.traced, &suspect);
        let is_proof = is_mended && suspect.is_root && !is_doubtful;
        let is_pick = matches!(now.traced.node(ours).what, What::Pick(_));
        // Many a repair has the same effect as that of a wrong pick or test, by undoing it elsewhere.
        let is_test = now.traced.node(ours).is_boolean
            && matches!(now.traced.node(ours).what, What::Op(op) if op != Op::Not);
        let is_simplest = (is_proof && is_pick) || (is_mended && is_test);
        let regained = match is_better {
            true => values + conditions + 0.5,
            false => 0.5 * values + 0.125 * conditions,
        };
        let score = regained + 0.25 * f64::from(is_proof) + 0.125 * f64::from(is_simplest)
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
}
