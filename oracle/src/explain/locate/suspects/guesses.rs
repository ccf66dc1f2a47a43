//! Suspects that the descent from the outputs does not reach.

use itertools::Itertools;

use super::{Pairing, Source, Suspect, operand_names};
use crate::explain::case::{PORT, UPSTREAM};
use crate::explain::locate::traced::{Name, is_distinctive, kind_of, nodes};
use rustc_hash::{FxHashMap, FxHashSet};
use shaderport_ir::proof::ordered;
use shaderport_ir::replay::graph::{Node, NodeId, What};

/// How many counterparts are tried for an operation that only one side has.
const PARTNERS: usize = 2;

/// An operand with more users than this says little about which of them is the counterpart.
const MAX_USERS: usize = 256;

// How much each sign counts that two operations are counterparts.
/// For each operand that they share, as a share of all operands. A distinctive value is no accident.
const SHARED_DISTINCTIVE_OPERAND: f64 = 8.0;
const SHARED_OPERAND: f64 = 5.0;
const SAME_OPERATION: f64 = 3.0;
/// For each of the two whose result the other side lacks, and which so has no counterpart yet.
const UNMATCHED: f64 = 3.0;
/// Against them, if one is at the start of its run and the other at the end. Ports tend to keep upstream's order.
const DISTANCE_IN_RUN: f64 = 8.0;

impl Pairing<'_> {
    /// Each decision and boolean constant of the port's, and each test that upstream does not make.
    pub(super) fn add_conditions(&mut self) {
        let (port, depths) = (self.sides[PORT], &self.depths[PORT]);
        let used = FxHashSet::from_iter(port.ids().flat_map(|id| port.args(id)));
        let mut seen = FxHashSet::default();
        for id in port.ids().filter(|&id| port.node(id).is_boolean) {
            let depth = depths[id as usize];
            let is_suspect = match port.node(id).what {
                What::Branch => port.node(id).site.line > 0,
                What::Constant(_) => used.contains(&id),
                What::Op(_) => depth > 0,
                _ => false,
            };
            if is_suspect && seen.insert(port.node(id).step.first()) {
                let is_operation = matches!(port.node(id).what, What::Op(_));
                let least = if is_operation { 0 } else { 2 };
                self.suspects.push(Suspect {
                    is_root: depth <= 1,
                    ..Suspect::root([0, id], Source::Condition, depth.max(least))
                });
            }
        }
    }

    pub(super) fn add_same_texels(&mut self) {
        let [theirs, ours] = [UPSTREAM, PORT].map(|side| {
            let traced = self.sides[side];
            let is_placed = |&id: &NodeId| self.is_own(side, id) && !traced.args(id).is_empty();
            let read = |id| traced.node(id).cell().map(|it| ((it.at, it.channel), id));
            Vec::from_iter(traced.ids().filter(is_placed).filter_map(read))
        });
        let theirs: FxHashMap<_, _> = theirs.into_iter().rev().collect();
        for (texel, id) in ours {
            let nodes = theirs.get(&texel).map(|&other| [other, id]);
            let nodes = nodes.filter(|nodes| self.differ(*nodes) && !self.seen.contains(nodes));
            self.suspects
                .extend(nodes.map(|nodes| Suspect::root(nodes, Source::SameTexel, 1)));
        }
    }

    /// For each operation that only `side` has and that reaches a root or a decision, the other
    /// side's likeliest counterparts among those that share an operand with it.
    pub(super) fn partners(&self, side: usize, roots: &[NodeId]) -> Vec<(f64, [NodeId; 2])> {
        let (own, other) = (self.sides[side], self.sides[1 - side]);
        let mut users: FxHashMap<Name, Vec<NodeId>> = FxHashMap::default();
        for id in other.ids() {
            for name in operand_names(other, id) {
                users.entry(name).or_default().push(id);
            }
        }
        users.retain(|_, users| users.len() <= MAX_USERS);
        let reached = own.reach(roots, |id| self.is_own(side, id));
        let matters = |&id: &NodeId| self.is_own(side, id) && reached[id as usize].is_some();
        let mut all = Vec::new();
        for id in own.ids().filter(matters) {
            let names = operand_names(own, id);
            let sharing = names.iter().filter_map(|name| users.get(name)).flatten();
            let partners = sharing
                .map(|&partner| ordered(side, id, partner))
                .filter(|&pair| self.may_correspond(pair))
                .map(|pair| (self.resemblance(pair), pair))
                .sorted_by(|a, b| b.0.total_cmp(&a.0));
            all.extend(partners.dedup().take(PARTNERS));
        }
        all
    }

    /// Whether they differ, and are not plainly of different types.
    fn may_correspond(&self, pair: [NodeId; 2]) -> bool {
        let [theirs, ours] = [UPSTREAM, PORT]
            .map(|side| self.sides[side].node(self.sides[side].forwarding_path(pair[side]).1));
        let is_fraction = |node: &Node| node.number.fract() != 0.0;
        self.differ(pair)
            && theirs.is_boolean == ours.is_boolean
            && (theirs.is_float || !is_fraction(ours))
            && (ours.is_float || !is_fraction(theirs))
    }

    fn resemblance(&self, pair: [NodeId; 2]) -> f64 {
        let [upstream, port] = self.sides;
        let their_names = operand_names(upstream, pair[UPSTREAM]);
        let our_names = operand_names(port, pair[PORT]);
        let weight = |(&arg, name)| match is_distinctive(port.node(arg).number) {
            _ if !their_names.contains(name) => 0.0,
            true => SHARED_DISTINCTIVE_OPERAND,
            false => SHARED_OPERAND,
        };
        let operands = port.args(pair[PORT]).iter().zip(&our_names);
        let shared: f64 = operands.map(weight).sum();
        let unshared = (0..2).filter(|&side| self.is_own(side, pair[side])).count();
        let sort = |node: &Node| (kind_of(node.what), node.cell().map(|cell| cell.channel));
        let [theirs, ours] = nodes(self.sides, pair).map(sort);
        let distance = upstream.progress(pair[UPSTREAM]) - port.progress(pair[PORT]);
        shared / our_names.len().max(2) as f64
            + SAME_OPERATION * f64::from(theirs == ours)
            + UNMATCHED * unshared as f64
            - DISTANCE_IN_RUN * distance.abs()
    }
}
