//! The first step at which two runs differ, where they take the same steps in the same order.

use super::{Pairing, Source, Suspect, operand_names};
use crate::explain::case::{PORT, UPSTREAM};
use crate::explain::locate::traced::kind_of;
use shaderport_ir::replay::graph::{NodeId, What};

impl Pairing<'_> {
    /// Where the runs part, one side may have another step, one more, or one less.
    pub(super) fn add_first_difference(&mut self) {
        let sides = self.sides;
        let is_constant =
            |side: usize, id: NodeId| matches!(sides[side].node(id).what, What::Constant(_));
        let [theirs, ours] = [UPSTREAM, PORT]
            .map(|side| sides[side].ids().filter(move |&id| !is_constant(side, id)));
        let Some(first) = theirs
            .zip(ours)
            .map(<[NodeId; 2]>::from)
            .find(|&pair| self.differ(pair))
        else {
            return;
        };
        let suspect = |nodes| Suspect {
            nodes,
            users: [0; 2],
            reads: None,
            is_root: true,
            source: Source::FirstDifference,
            depth: 0,
        };
        let mut found = Vec::new();
        let whats = [UPSTREAM, PORT].map(|side| sides[side].node(first[side]).what);
        let names = [UPSTREAM, PORT].map(|side| operand_names(sides[side], first[side]));
        if kind_of(whats[UPSTREAM]) == kind_of(whats[PORT])
            || names[PORT]
                .iter()
                .any(|name| names[UPSTREAM].contains(name))
        {
            let mut operands = self
                .operands(first)
                .into_iter()
                .filter(|&pair| self.differ(pair));
            found.push(
                match operands.find(|pair| (0..2).all(|side| is_constant(side, pair[side]))) {
                    Some(constants) => Suspect {
                        users: first,
                        reads: (0..2)
                            .all(|side| sides[side].is_texel(first[side]))
                            .then_some(first),
                        ..suspect(constants)
                    },
                    None => suspect(first),
                },
            );
        }
        for side in [PORT, UPSTREAM] {
            let operands = sides[side].graph.args(first[side]).iter();
            let latest = operands
                .filter(|&&id| id != 0 && !is_constant(side, id))
                .max();
            let mut nodes = first;
            nodes[1 - side] = latest.map_or(0, |latest| {
                first[1 - side].saturating_sub(first[side] - latest)
            });
            found.extend(self.differ(nodes).then(|| suspect(nodes)));
        }
        // Two programs take their inputs in any order.
        let is_input =
            |suspect: &Suspect| sides[PORT].node(suspect.nodes[PORT]).what == What::Given;
        self.suspects
            .extend(found.into_iter().filter(|suspect| !is_input(suspect)));
    }
}
