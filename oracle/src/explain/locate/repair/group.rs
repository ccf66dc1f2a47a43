//! Which values one repair replaces.

use super::{Repairer, Repairs};
use crate::explain::case::{PORT, UPSTREAM};
use crate::explain::locate::suspects::{Source, Suspect};
use crate::explain::locate::traced::{Name, Traced, kind_of, nodes};
use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use shaderport_ir::are_equal;
use shaderport_ir::replay::graph::{NodeId, Step, What};

impl Repairer<'_> {
    /// Suspects that are one operation in the source: its components, and its iterations in a loop.
    pub(super) fn groups(&self, port: &Traced, suspects: Vec<Suspect>) -> Vec<Vec<Suspect>> {
        let mut groups: IndexMap<_, Vec<Suspect>> = IndexMap::new();
        for suspect in suspects {
            let [theirs, ours] = nodes([&self.upstream, port], suspect.nodes);
            let constant = ours
                .is_constant()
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
                [counterpart, ours].map(|node| (node.step.stage, node.site, kind_of(node.what)));
            let own = constant.or(decision);
            let key = (places, own, suspect.is_root, suspect.source);
            let group = groups.entry(key).or_default();
            if group.iter().all(|it| it.nodes[PORT] != suspect.nodes[PORT]) {
                group.push(suspect);
            }
        }
        groups.into_values().collect()
    }

    /// Upstream's values for the other components and loop iterations of the suspect's operation, or for
    /// the other uses of its constant. The fault may have kept those from being paired.
    pub(super) fn siblings(&self, port: &Traced, suspect: &Suspect) -> Vec<(NodeId, Step)> {
        let sides = [&self.upstream, port];
        let known = nodes(sides, suspect.nodes);
        match known.map(|node| node.step.order == 0) {
            _ if !suspect.is_root || suspect.source == Source::Condition => return Vec::new(),
            [true, true] => {
                let is_same = |side: usize, id| {
                    let node = sides[side].node(id);
                    node.step.order == 0 && node.number == known[side].number
                };
                let same = port.ids().take(self.upstream.ids().len());
                let same = same.filter(|&id| is_same(UPSTREAM, id) && is_same(PORT, id));
                return same.map(|id| (id, port.node(id).step)).collect();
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
            let is_sibling = |&id: &NodeId| {
                let node = sides[side].node(id);
                (node.site, kind_of(node.what)) == (known[side].site, kind_of(known[side].what))
            };
            sides[side].at(step(side, shift, order)).filter(is_sibling)
        };
        let differs = |shift: &i32| {
            let mut pairs =
                (1..).map_while(|order| at(UPSTREAM, *shift, order).zip(at(PORT, *shift, order)));
            pairs.any(|(theirs, ours)| {
                !are_equal(self.upstream.node(theirs).number, port.node(ours).number)
            })
        };
        let iterations = |shift: i32| {
            (1..).map_while(move |order| {
                Some((at(UPSTREAM, shift, order)?, step(PORT, shift, order)))
            })
        };
        (-3..=3).filter(differs).flat_map(iterations).collect()
    }

    /// The repairs with upstream's values `given` to steps of the port, and the names of those values.
    pub(super) fn with(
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
                let number = self.upstream.node(theirs).number;
                repairs.forced.numbers.insert(step, number);
                repairs.names.insert(step, self.upstream.name(theirs));
                names.insert(self.upstream.name(theirs));
            }
        }
        (repairs, names)
    }
}
