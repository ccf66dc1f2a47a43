//! Pairs values of the port with those of upstream that they may be meant to be.
//!
//! Pairs come from two directions: down from the outputs for as long as both sides do the same
//! operation, and up from values that both share to operations that use them differently.

use rustc_hash::{FxHashMap, FxHashSet};

use super::traced::{Name, Traced, are_equal, is_telling, sort_of};
use crate::trace::case::{PORT, UPSTREAM};
use crate::trace::code::op::Op;
use crate::trace::machine::graph::{Node, NodeId, What};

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
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Source {
    /// Until here, the two runs made the same values in the same order.
    Parting,
    Outputs,
    /// Both read one texel, whatever they compute to find it.
    SameTexel,
    /// A condition of the port's, which is tried the other way round. It needs no counterpart.
    Condition,
    SharedOperand,
}

pub(super) struct Pairing<'a> {
    sides: [&'a Traced; 2],
    depths: [Vec<u32>; 2],
    seen: FxHashSet<[NodeId; 2]>,
    suspects: Vec<Suspect>,
    source: Source,
}

/// `outputs` are the nodes of each channel that is wrong. The likeliest suspects come first.
pub(super) fn suspects(sides: [&Traced; 2], outputs: &[[NodeId; 2]]) -> Vec<Suspect> {
    let mut pairing = Pairing::new(sides);
    pairing.add_parting();
    outputs.iter().for_each(|&pair| pairing.descend(pair));
    pairing
        .triangles()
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
    pairing.add_conditions();
    pairing.finish()
}

/// The suspects among what one pair is made of.
pub(super) fn beneath(sides: [&Traced; 2], pair: [NodeId; 2]) -> Vec<Suspect> {
    let mut pairing = Pairing::new(sides);
    pairing.descend(pair);
    pairing.finish()
}

impl<'a> Pairing<'a> {
    fn new(sides: [&'a Traced; 2]) -> Self {
        Self {
            sides,
            depths: [UPSTREAM, PORT].map(|side| sides[side].depths(sides[1 - side])),
            seen: FxHashSet::default(),
            suspects: Vec::new(),
            source: Source::Outputs,
        }
    }

    fn finish(mut self) -> Vec<Suspect> {
        self.suspects.sort_by_key(|suspect| {
            (
                !suspect.is_root,
                suspect.source.min(Source::SameTexel),
                suspect.depth,
                suspect.source,
            )
        });
        self.suspects
    }

    /// Whether they differ, and are not plainly of different types.
    fn may_correspond(&self, pair: [NodeId; 2]) -> bool {
        let [theirs, ours] = [UPSTREAM, PORT]
            .map(|side| self.sides[side].node(self.sides[side].passage(pair[side]).1));
        let is_fraction = |node: &Node| node.number.fract() != 0.0;
        self.differ(pair)
            && theirs.is_boolean == ours.is_boolean
            && (theirs.is_float || !is_fraction(ours))
            && (ours.is_float || !is_fraction(theirs))
    }

    fn add_parting(&mut self) {
        let is_constant =
            |side: usize, id: NodeId| matches!(self.sides[side].node(id).what, What::Constant(_));
        let [theirs, ours] = [UPSTREAM, PORT].map(|side| {
            self.sides[side]
                .ids()
                .filter(move |&id| !is_constant(side, id))
        });
        let Some(first) = theirs
            .zip(ours)
            .map(<[NodeId; 2]>::from)
            .find(|&pair| self.differ(pair))
        else {
            return;
        };
        let mut operands = self
            .operands(first)
            .into_iter()
            .filter(|&pair| self.differ(pair));
        let constants = operands
            .find(|pair| is_constant(UPSTREAM, pair[UPSTREAM]) && is_constant(PORT, pair[PORT]));
        let is_read = (0..2).all(|side| self.sides[side].is_texel(first[side]));
        self.suspects.push(Suspect {
            nodes: constants.unwrap_or(first),
            users: constants.map_or([0; 2], |_| first),
            reads: (is_read && constants.is_some()).then_some(first),
            is_root: true,
            source: Source::Parting,
            depth: 0,
        });
    }

    /// The port's counterpart of a value that it goes on to convert or pack: the nearest of that sort.
    fn before_conversion(&self, [theirs, ours]: [NodeId; 2]) -> Option<[NodeId; 2]> {
        let (upstream, port) = (self.sides[UPSTREAM].node(theirs), self.sides[PORT]);
        let makings = port.nearest_makings(ours).0.into_keys();
        let alike = makings.filter(|&id| {
            upstream.is_float
                && port.node(id).is_float
                && sort_of(port.node(id).what) == sort_of(upstream.what)
        });
        let distance = |id: &NodeId| (port.node(*id).number - upstream.number).abs();
        let nearest = alike.min_by(|a, b| distance(a).total_cmp(&distance(b)));
        Some([theirs, nearest.filter(|_| !port.node(ours).is_float)?])
            .filter(|&pair| self.differ(pair))
    }

    fn differ(&self, pair: [NodeId; 2]) -> bool {
        let [theirs, ours] = [UPSTREAM, PORT].map(|side| self.sides[side].node(pair[side]).number);
        !pair.contains(&0) && !are_equal(theirs, ours)
    }

    /// The triangles that cover the pixel on either side.
    fn triangles(&self) -> Vec<[NodeId; 2]> {
        let [theirs, ours] = self.sides.map(|traced| {
            traced
                .ids()
                .filter(move |&id| matches!(traced.node(id).what, What::Covers(_)))
        });
        theirs
            .zip(ours)
            .map(<[NodeId; 2]>::from)
            .filter(|&pair| self.differ(pair) || self.sides[PORT].node(pair[PORT]).number != 0.0)
            .collect()
    }

    /// Each decision and boolean constant of the port's, and each test that upstream does not make.
    fn add_conditions(&mut self) {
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
            if !is_alike
                && self.differ(sources)
                && let Some(texels) = self.converted(sources)
            {
                let coordinates = self
                    .operands(texels)
                    .into_iter()
                    .filter(|&pair| self.differ(pair));
                pending.extend(coordinates.map(|pair| (pair, texels, Some(texels))));
            }
            if !is_alike && self.differ(sources) {
                pending.extend(
                    self.before_conversion(sources)
                        .map(|pair| (pair, [0; 2], reads)),
                );
            }
            let operands = self.operands(sources);
            let operand_count = operands.len();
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
            // Two operations on one operand may each be a link of a chain, as in a loop.
            let is_chain = matches!(whats, [What::Logic(_), What::Logic(_)])
                || (operand_count == 2 && differing.len() == 1);
            if is_alike || is_chain {
                if matches!(whats[PORT], What::Read { .. }) {
                    reads = Some(sources);
                }
                pending.extend(differing.into_iter().map(|pair| (pair, sources, reads)));
            }
        }
    }

    /// The texels, where one side converts what the other takes as it is or in another way.
    fn converted(&self, pair: [NodeId; 2]) -> Option<[NodeId; 2]> {
        let [theirs, ours] =
            [UPSTREAM, PORT].map(|side| self.sides[side].converted_from(pair[side]));
        Some([theirs?.0, ours?.0])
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
            ([What::Op(Op::Select), What::Op(Op::Select)], &[condition, ..]) => {
                let chosen = [UPSTREAM, PORT].map(|side| self.sides[side].chosen(pair[side]));
                vec![if self.differ(condition) {
                    condition
                } else {
                    chosen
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

pub(super) fn sorted_operands(traced: &Traced, id: NodeId) -> Vec<Name> {
    let mut names = operand_names(traced, id);
    names.sort_unstable();
    names
}
