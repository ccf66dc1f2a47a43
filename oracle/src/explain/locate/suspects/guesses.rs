//! Suspects that the descent from the outputs does not reach.

use super::{Pairing, Source, Suspect, operand_names};
use crate::explain::case::{PORT, UPSTREAM};
use crate::explain::locate::traced::{Name, is_distinctive, kind_of};
use rustc_hash::{FxHashMap, FxHashSet};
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

fn channel(what: What) -> Option<usize> {
    match what {
        What::Read { cell, .. } => Some(cell.channel),
        _ => None,
    }
}

impl Pairing<'_> {
    /// Each decision and boolean constant of the port's, and each test that upstream does not make.
    pub(super) fn add_conditions(&mut self) {
        let (port, depths) = (self.sides[PORT], &self.depths[PORT]);
        let mut is_used = vec![false; depths.len()];
        port.ids()
            .flat_map(|id| port.graph.args(id))
            .for_each(|&arg| is_used[arg as usize] = true);
        let mut seen = FxHashSet::default();
        for id in port.ids().filter(|&id| port.node(id).is_boolean) {
            let depth = depths[id as usize];
            let is_suspect = match port.node(id).what {
                What::Branch => port.node(id).site.line > 0,
                What::Constant(_) => is_used[id as usize],
                What::Op(_) => depth > 0,
                _ => false,
            };
            if is_suspect && seen.insert(port.node(id).step.first()) {
                self.suspects.push(Suspect {
                    nodes: [0, id],
                    users: [0; 2],
                    reads: None,
                    is_root: depth <= 1,
                    source: Source::Condition,
                    depth: if matches!(port.node(id).what, What::Op(_)) {
                        depth
                    } else {
                        depth.max(2)
                    },
                });
            }
        }
    }

    pub(super) fn add_same_texels(&mut self) {
        let [theirs, ours] = [UPSTREAM, PORT].map(|side| {
            let (traced, depths) = (self.sides[side], &self.depths[side]);
            let own = traced.ids().filter(|&id| depths[id as usize] > 0);
            let reads = own.filter_map(|id| match traced.node(id).what {
                What::Read { cell, .. } if !traced.graph.args(id).is_empty() => {
                    Some(((cell.at, cell.channel), id))
                }
                _ => None,
            });
            reads.collect::<Vec<_>>()
        });
        let theirs: FxHashMap<_, _> = theirs.into_iter().rev().collect();
        for (texel, id) in ours {
            let nodes = theirs.get(&texel).map(|&other| [other, id]);
            let nodes = nodes.filter(|nodes| self.differ(*nodes) && !self.seen.contains(nodes));
            self.suspects.extend(nodes.map(|nodes| Suspect {
                nodes,
                users: [0; 2],
                reads: None,
                is_root: true,
                source: Source::SameTexel,
                depth: 1,
            }));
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
        let is_own = |id: NodeId| self.depths[side][id as usize] > 0;
        let reached = own.reach(roots, is_own);
        let mut all = Vec::new();
        for id in own
            .ids()
            .filter(|&id| is_own(id) && reached[id as usize].is_some())
        {
            let names = operand_names(own, id);
            let sharing = names
                .iter()
                .filter_map(|name| users.get(name))
                .filter(|users| users.len() <= MAX_USERS);
            let mut partners: Vec<_> = sharing
                .flatten()
                .map(|&partner| {
                    if side == PORT {
                        [partner, id]
                    } else {
                        [id, partner]
                    }
                })
                .filter(|&pair| self.may_correspond(pair))
                .map(|pair| (self.resemblance(pair), pair))
                .collect();
            partners.sort_by(|a, b| b.0.total_cmp(&a.0));
            partners.dedup();
            all.extend(partners.into_iter().take(PARTNERS));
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
        let [theirs, ours] = [UPSTREAM, PORT].map(|side| self.sides[side].node(pair[side]));
        let [their_names, our_names] =
            [UPSTREAM, PORT].map(|side| operand_names(self.sides[side], pair[side]));
        let shared = self.sides[PORT]
            .graph
            .args(pair[PORT])
            .iter()
            .zip(&our_names)
            .filter(|(_, name)| their_names.contains(name));
        let shared: f64 = shared
            .map(|(&arg, _)| {
                if is_distinctive(self.sides[PORT].node(arg).number) {
                    SHARED_DISTINCTIVE_OPERAND
                } else {
                    SHARED_OPERAND
                }
            })
            .sum();
        let unshared = (0..2)
            .filter(|&side| self.depths[side][pair[side] as usize] > 0)
            .count() as f64;
        let [their_progress, our_progress] =
            [UPSTREAM, PORT].map(|side| self.sides[side].progress(pair[side]));
        let is_alike = kind_of(theirs.what) == kind_of(ours.what)
            && channel(theirs.what) == channel(ours.what);
        shared / our_names.len().max(2) as f64
            + SAME_OPERATION * f64::from(is_alike)
            + UNMATCHED * unshared
            - DISTANCE_IN_RUN * (their_progress - our_progress).abs()
    }
}
