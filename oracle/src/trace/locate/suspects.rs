//! Pairs values of the port with those of upstream that they may be meant to be.
//!
//! Pairs come from two directions: down from the outputs for as long as both sides do the same
//! operation, and up from values that both share to operations that use them differently.

use std::collections::{HashMap, HashSet};

use super::traced::{Name, Traced, are_equal, is_telling, sort_of};
use crate::trace::case::{PORT, UPSTREAM};
use crate::trace::code::op::Op;
use crate::trace::machine::graph::{NodeId, What};

/// How many counterparts are tried for an operation that only one side has.
const PARTNERS: usize = 2;
/// An operand with more users than this says little about which of them is the counterpart.
const MAX_USERS: usize = 256;

/// Two values that differ. Each array holds upstream's and the port's.
#[derive(Clone, Copy, Debug)]
pub(super) struct Suspect {
    pub nodes: [NodeId; 2],
    /// The operations that use them, or 0.
    pub users: [NodeId; 2],
    /// The nearest pair of reads whose coordinates they go into.
    pub reads: Option<[NodeId; 2]>,
    /// Nothing that they are made from differs, so the fault can be nowhere before them.
    pub is_root: bool,
    pub source: Source,
    /// How far they are from values that both sides share.
    pub depth: u32,
}

/// How a pair was come upon. A guess that is wrong must not spoil the repair of pairs that are right.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Source {
    Outputs,
    SharedOperand,
    /// Both read one texel, whatever they compute to find it.
    SameTexel,
}

pub(super) struct Pairing<'a> {
    sides: [&'a Traced; 2],
    depths: [Vec<u32>; 2],
    seen: HashSet<[NodeId; 2]>,
    suspects: Vec<Suspect>,
    source: Source,
}

/// `outputs` are the nodes of each channel that is wrong. The likeliest suspects come first.
pub(super) fn suspects(sides: [&Traced; 2], outputs: &[[NodeId; 2]]) -> Vec<Suspect> {
    let mut pairing = Pairing {
        sides,
        depths: [
            sides[UPSTREAM].depths(sides[PORT]),
            sides[PORT].depths(sides[UPSTREAM]),
        ],
        seen: HashSet::new(),
        suspects: Vec::new(),
        source: Source::Outputs,
    };
    outputs.iter().for_each(|&pair| pairing.descend(pair));
    pairing
        .coverage()
        .into_iter()
        .for_each(|pair| pairing.descend(pair));
    pairing.add_same_texels();
    pairing.source = Source::SharedOperand;
    let mut partners = Vec::new();
    for side in [PORT, UPSTREAM] {
        let roots: Vec<NodeId> = outputs.iter().map(|pair| pair[side]).collect();
        partners.extend(pairing.partners(side, &roots));
    }
    partners.sort_by(|a, b| b.0.total_cmp(&a.0));
    partners
        .into_iter()
        .for_each(|(_, pair)| pairing.descend(pair));
    pairing
        .suspects
        .sort_by_key(|suspect| (!suspect.is_root, suspect.depth));
    pairing.suspects
}

impl Pairing<'_> {
    fn differ(&self, pair: [NodeId; 2]) -> bool {
        let [theirs, ours] = [UPSTREAM, PORT].map(|side| self.sides[side].node(pair[side]).number);
        !pair.contains(&0) && !are_equal(theirs, ours)
    }

    /// The triangles that cover the pixel on one side only.
    fn coverage(&self) -> Vec<[NodeId; 2]> {
        let [theirs, ours] = self.sides.map(|traced| {
            traced
                .ids()
                .filter(move |&id| matches!(traced.node(id).what, What::Covers(_)))
        });
        theirs
            .zip(ours)
            .map(<[NodeId; 2]>::from)
            .filter(|&pair| self.differ(pair))
            .collect()
    }

    fn add_same_texels(&mut self) {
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
        let theirs: HashMap<_, _> = theirs.into_iter().rev().collect();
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

    fn descend(&mut self, top: [NodeId; 2]) {
        let source = self.source;
        let mut pending = vec![(top, [0; 2], None)];
        while let Some((pair, users, mut reads)) = pending.pop() {
            if pair.contains(&0) || !self.seen.insert(pair) {
                continue;
            }
            let [(their_way, theirs), (our_way, ours)] =
                [UPSTREAM, PORT].map(|side| self.sides[side].passage(pair[side]));
            let suspect = |nodes: [NodeId; 2], is_root, depths: &[Vec<u32>; 2]| Suspect {
                nodes,
                users,
                reads,
                is_root,
                source,
                depth: depths[UPSTREAM][nodes[UPSTREAM] as usize]
                    .min(depths[PORT][nodes[PORT] as usize]),
            };
            let is_shared = self.depths[PORT][ours as usize] == 0;
            let wrong_pick = self
                .wrong_pick([&their_way, &our_way])
                .filter(|_| self.differ(pair));
            if let Some(picks) = wrong_pick {
                let picks = [picks[UPSTREAM].max(theirs), picks[PORT]];
                self.suspects.push(suspect(picks, is_shared, &self.depths));
            }
            let indices = self.indices([&their_way, &our_way]);
            pending.extend(indices.map(|indices| (indices, users, reads)));
            let sources = [theirs, ours];
            let whats = [UPSTREAM, PORT].map(|side| self.sides[side].node(sources[side]).what);
            let is_alike = sort_of(whats[UPSTREAM]) == sort_of(whats[PORT]);
            let chosen = [UPSTREAM, PORT].map(|side| self.sides[side].chosen(sources[side]));
            // One side may branch where the other selects.
            if !is_alike && chosen != sources && self.differ(sources) {
                pending.push((chosen, users, reads));
            }
            let operands = self.operands(sources);
            let differing: Vec<_> = operands
                .into_iter()
                .filter(|&pair| self.differ(pair))
                .collect();
            if self.differ(sources) && !matches!(whats[PORT], What::Output(_)) {
                let is_root = differing.is_empty()
                    && indices.is_none()
                    && (wrong_pick.is_none() || !is_shared);
                self.suspects.push(suspect(sources, is_root, &self.depths));
            }
            // Another component of a vector that is right has its own history, which is right too.
            let is_mispicked = wrong_pick.is_some() && is_shared;
            if is_alike && !(is_mispicked && matches!(whats[PORT], What::Varying(_))) {
                if matches!(whats[PORT], What::Read { .. }) {
                    reads = Some(sources);
                }
                pending.extend(differing.into_iter().map(|pair| (pair, sources, reads)));
            }
        }
    }

    /// The operands of two operations, side by side.
    fn operands(&self, pair: [NodeId; 2]) -> Vec<[NodeId; 2]> {
        let [theirs, ours] = [UPSTREAM, PORT].map(|side| self.sides[side].graph.args(pair[side]));
        let straight: Vec<_> = theirs.iter().zip(ours).map(|(&a, &b)| [a, b]).collect();
        let likeness = |pairs: &[[NodeId; 2]]| -> u32 {
            let one = |&pair: &[NodeId; 2]| {
                let sorts = [UPSTREAM, PORT].map(|side| {
                    let traced = self.sides[side];
                    sort_of(traced.node(traced.passage(pair[side]).1).what)
                });
                3 * u32::from(!self.differ(pair)) + u32::from(sorts[UPSTREAM] == sorts[PORT])
            };
            pairs.iter().map(one).sum()
        };
        let whats = [UPSTREAM, PORT].map(|side| self.sides[side].node(pair[side]).what);
        match (whats, &straight[..]) {
            // What was not chosen does not matter.
            ([What::Op(Op::Select), What::Op(Op::Select)], &[condition, accept, reject]) => {
                let accepts = self.sides[PORT].node(condition[PORT]).number != 0.0;
                vec![if self.differ(condition) {
                    condition
                } else if accepts {
                    accept
                } else {
                    reject
                }]
            }
            // A comparison that is turned round has its operands the other way.
            ([What::Op(their_op), What::Op(our_op)], &[[a, b], [c, d]])
                if our_op.commutes() || their_op != our_op =>
            {
                let crossed = vec![[a, d], [c, b]];
                if likeness(&crossed) > likeness(&straight) {
                    crossed
                } else {
                    straight
                }
            }
            _ => straight,
        }
    }

    /// The port's last pick that upstream does not make on the way, after upstream's in its place or 0.
    fn wrong_pick(&self, ways: [&[NodeId]; 2]) -> Option<[NodeId; 2]> {
        // Either compiler may pick the same component again to build a vector.
        let [theirs, ours] = [UPSTREAM, PORT].map(|side| {
            let picks = ways[side]
                .iter()
                .filter_map(|&id| match self.sides[side].node(id).what {
                    What::Pick(index) => Some((index, id)),
                    _ => None,
                });
            picks.collect::<Vec<_>>()
        });
        let (mut their_rest, mut last) = (&theirs[..], None);
        for &(index, id) in &ours {
            let repeats = their_rest
                .iter()
                .take_while(|pick| Some(pick.0) == last && pick.0 != index)
                .count();
            match their_rest[repeats..].split_first() {
                Some((pick, rest)) if pick.0 == index => their_rest = rest,
                _ if last == Some(index) && their_rest.is_empty() => {}
                other => return Some([other.map_or(0, |other| other.0.1), id]),
            }
            last = Some(index);
        }
        None
    }

    /// The computed indices at which the two values were found, if they differ.
    fn indices(&self, ways: [&[NodeId]; 2]) -> Option<[NodeId; 2]> {
        let addresses = |side: usize| {
            let traced = self.sides[side];
            let elements = ways[side]
                .iter()
                .filter(move |&&id| traced.node(id).what == What::Element);
            elements.map(move |&id| traced.graph.args(id)[1])
        };
        let mut pairs = addresses(UPSTREAM)
            .zip(addresses(PORT))
            .map(<[NodeId; 2]>::from);
        pairs.find(|&pair| self.differ(pair))
    }

    /// For each operation that only `side` has and that reaches a root or a decision, the other
    /// side's likeliest counterparts among those that share an operand with it.
    fn partners(&self, side: usize, roots: &[NodeId]) -> Vec<(f64, [NodeId; 2])> {
        let (own, other) = (self.sides[side], self.sides[1 - side]);
        let mut users: HashMap<Name, Vec<NodeId>> = HashMap::new();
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
                .filter(|&pair| self.differ(pair))
                .map(|pair| (self.resemblance(pair), pair))
                .collect();
            partners.sort_by(|a, b| b.0.total_cmp(&a.0));
            partners.dedup();
            all.extend(partners.into_iter().take(PARTNERS));
        }
        all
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
                if is_telling(self.sides[PORT].node(arg).number) {
                    4.0
                } else {
                    2.5
                }
            })
            .sum();
        let unshared = (0..2)
            .filter(|&side| self.depths[side][pair[side] as usize] > 0)
            .count() as f64;
        // Ports tend to keep the order of things, so it breaks ties.
        let [their_turn, our_turn] = [UPSTREAM, PORT].map(|side| self.sides[side].turn(pair[side]));
        let is_alike = sort_of(theirs.what) == sort_of(ours.what)
            && channel(theirs.what) == channel(ours.what);
        shared / our_names.len().max(2) as f64 * 2.0 + 3.0 * f64::from(is_alike) + 3.0 * unshared
            - 8.0 * (their_turn - our_turn).abs()
    }
}

fn channel(what: What) -> Option<usize> {
    match what {
        What::Read { cell, .. } => Some(cell.channel),
        _ => None,
    }
}

/// A decision is looked at through a `!`, which either side may have.
fn operand_names(traced: &Traced, id: NodeId) -> Vec<Name> {
    let args = traced.graph.args(id).iter().copied();
    match traced.node(id).what {
        What::Pick(_) | What::Element => Vec::new(),
        What::Branch => args
            .map(|arg| match traced.node(arg).what {
                What::Op(Op::Not) => traced.name(traced.graph.args(arg)[0]),
                _ => traced.name(arg),
            })
            .collect(),
        _ => args.map(|arg| traced.name(arg)).collect(),
    }
}
