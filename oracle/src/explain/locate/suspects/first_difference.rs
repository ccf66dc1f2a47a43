//! The first step at which two runs differ, where they take the same steps in the same order.

use super::{Pairing, Source, Suspect, operand_names};
use crate::explain::case::{PORT, UPSTREAM};
use crate::explain::locate::traced::{in_step, kind_of, nodes};
use shaderport_ir::replay::graph::{NodeId, What};

impl Pairing<'_> {
    /// Where the runs part, one side may have another step, one more, or one less.
    pub(super) fn add_first_difference(&mut self) {
        let sides = self.sides;
        let is_step = |side: usize, id: NodeId| !sides[side].node(id).is_constant();
        let Some(first) = in_step(sides, is_step).find(|&pair| self.differ(pair)) else {
            return;
        };
        let suspect = |nodes| Suspect::root(nodes, Source::FirstDifference, 0);
        let mut found = Vec::new();
        let kinds = nodes(sides, first).map(|node| kind_of(node.what));
        let [theirs, ours] = [UPSTREAM, PORT].map(|side| operand_names(sides[side], first[side]));
        if kinds[UPSTREAM] == kinds[PORT] || ours.iter().any(|name| theirs.contains(name)) {
            let are_texels = (0..2).all(|side| sides[side].is_texel(first[side]));
            let mut operands = self.differing_operands(first).into_iter();
            let constants = operands.find(|pair| (0..2).all(|side| !is_step(side, pair[side])));
            found.push(constants.map_or(suspect(first), |constants| Suspect {
                users: first,
                reads: are_texels.then_some(first),
                ..suspect(constants)
            }));
        }
        for side in [PORT, UPSTREAM] {
            let operands = sides[side].args(first[side]).iter();
            let latest = operands.filter(|&&id| id != 0 && is_step(side, id)).max();
            let mut nodes = first;
            nodes[1 - side] = latest.map_or(0, |latest| {
                first[1 - side].saturating_sub(first[side] - latest)
            });
            found.extend(self.differ(nodes).then(|| suspect(nodes)));
        }
        // Two programs take their inputs in any order.
        found.retain(|suspect| sides[PORT].node(suspect.nodes[PORT]).what != What::Given);
        self.suspects.extend(found);
    }
}
