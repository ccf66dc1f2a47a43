//! Follows a pair of differing values back through their operands, for as long as both sides use the
//! same operation.

use super::{Pairing, Suspect, sorted_operands};
use crate::explain::case::{PORT, UPSTREAM};
use crate::explain::locate::traced::{Traced, kind_of, nodes};
use shaderport_ir::code::op::Op;
use shaderport_ir::replay::graph::{NodeId, What};

/// The index and the node of each pick on a path.
fn picks(traced: &Traced, way: &[NodeId]) -> Vec<(u32, NodeId)> {
    let pick = |&id: &NodeId| Some((traced.node(id).picked()?, id));
    way.iter().filter_map(pick).collect()
}

impl Pairing<'_> {
    pub(super) fn descend(&mut self, top: [NodeId; 2]) {
        let source = self.source;
        let mut pending = vec![(top, [0; 2], None)];
        while let Some((pair, users, mut reads)) = pending.pop() {
            if pair.contains(&0) || !self.seen.insert(pair) {
                continue;
            }
            let [(their_way, theirs), (our_way, ours)] =
                [UPSTREAM, PORT].map(|side| self.sides[side].forwarding_path(pair[side]));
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
            let whats = nodes(self.sides, sources).map(|node| node.what);
            let is_alike = kind_of(whats[UPSTREAM]) == kind_of(whats[PORT]);
            let chosen = [UPSTREAM, PORT].map(|side| self.sides[side].chosen(sources[side]));
            if !is_alike && self.differ(sources) {
                // One side may branch where the other selects.
                pending.extend((chosen != sources).then_some((chosen, users, reads)));
                if let Some(texels) = self.converted(sources) {
                    let coordinates = self.differing_operands(texels).into_iter();
                    pending.extend(coordinates.map(|pair| (pair, texels, Some(texels))));
                }
                let unconverted = self.before_conversion(sources);
                pending.extend(unconverted.map(|pair| (pair, [0; 2], reads)));
            }
            let differing = self.differing_operands(sources);
            if self.differ(sources) && !matches!(whats[PORT], What::Output(_)) {
                let is_root = differing.is_empty()
                    && (is_alike || self.have_one_origin(sources))
                    && indices.is_none()
                    && (wrong_pick.is_none() || !is_shared);
                self.suspects.push(suspect(sources, is_root, &self.depths));
            }
            // Two operations on one operand may each be a link of a chain, as in a loop.
            let is_chain = matches!(whats, [What::Logic(_), What::Logic(_)])
                || (differing.len() == 1 && self.operands(sources).len() == 2);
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

    /// The port's counterpart of a value that it goes on to convert or pack: the nearest of that sort.
    fn before_conversion(&self, [theirs, ours]: [NodeId; 2]) -> Option<[NodeId; 2]> {
        let (upstream, port) = (self.sides[UPSTREAM].node(theirs), self.sides[PORT]);
        let dependencies = port.nearest_dependencies(ours).0.into_keys();
        let alike = dependencies.filter(|&id| {
            upstream.is_float
                && port.node(id).is_float
                && kind_of(port.node(id).what) == kind_of(upstream.what)
        });
        let distance = |id: &NodeId| (port.node(*id).number - upstream.number).abs();
        let nearest = alike.min_by(|a, b| distance(a).total_cmp(&distance(b)));
        Some([theirs, nearest.filter(|_| !port.node(ours).is_float)?])
            .filter(|&pair| self.differ(pair))
    }

    /// Whether two operations have the same operands, or one works on the other's result.
    fn have_one_origin(&self, pair: [NodeId; 2]) -> bool {
        let operands = [UPSTREAM, PORT].map(|side| sorted_operands(self.sides[side], pair[side]));
        let takes_other =
            |side: usize| operands[side].contains(&self.sides[1 - side].name(pair[1 - side]));
        operands[UPSTREAM] == operands[PORT] || takes_other(UPSTREAM) || takes_other(PORT)
    }

    pub(super) fn differing_operands(&self, pair: [NodeId; 2]) -> Vec<[NodeId; 2]> {
        let operands = self.operands(pair).into_iter();
        operands.filter(|&pair| self.differ(pair)).collect()
    }

    /// The operands of two operations, side by side.
    fn operands(&self, pair: [NodeId; 2]) -> Vec<[NodeId; 2]> {
        let [theirs, ours] = [UPSTREAM, PORT].map(|side| self.sides[side].args(pair[side]));
        let straight: Vec<_> = theirs.iter().zip(ours).map(|(&a, &b)| [a, b]).collect();
        let likeness = |pairs: &[[NodeId; 2]]| -> u32 {
            let one = |&pair: &[NodeId; 2]| {
                let sorts = [UPSTREAM, PORT].map(|side| {
                    let traced = self.sides[side];
                    kind_of(traced.node(traced.forwarding_path(pair[side]).1).what)
                });
                3 * u32::from(!self.differ(pair)) + u32::from(sorts[UPSTREAM] == sorts[PORT])
            };
            pairs.iter().map(one).sum()
        };
        let whats = nodes(self.sides, pair).map(|node| node.what);
        match (whats, &straight[..]) {
            // What was not chosen does not matter.
            ([What::Op(Op::Select), What::Op(Op::Select)], &[condition, ..]) => {
                match self.differ(condition) {
                    true => vec![condition],
                    false => vec![[UPSTREAM, PORT].map(|side| self.sides[side].chosen(pair[side]))],
                }
            }
            // A comparison that is turned round has its operands the other way.
            ([What::Op(their_op), What::Op(our_op)], &[[a, b], [c, d]])
                if our_op.commutes() || their_op != our_op =>
            {
                let crossed = vec![[a, d], [c, b]];
                std::cmp::max_by_key(crossed, straight, |pairs| likeness(pairs))
            }
            _ => straight,
        }
    }

    /// The port's last swizzle that differs from upstream's on these paths, after upstream's counterpart
    /// or 0.
    fn wrong_pick(&self, ways: [&[NodeId]; 2]) -> Option<[NodeId; 2]> {
        // Either compiler may pick the same component again to build a vector.
        let [theirs, ours] = [UPSTREAM, PORT].map(|side| picks(self.sides[side], ways[side]));
        let (mut their_rest, mut last) = (&theirs[..], None);
        for &(index, id) in &ours {
            let repeats = their_rest
                .iter()
                .take_while(|pick| Some(pick.0) == last && pick.0 != index)
                .count();
            match their_rest[repeats..].split_first() {
                // The port has brought the right value as far as the component in which upstream keeps it,
                // so this pick only happens to be like one of those.
                Some(_) if repeats > 0 && self.are_made_too(&their_rest[repeats..]) => {
                    return Some([their_rest[repeats - 1].1, id]);
                }
                Some((pick, rest)) if pick.0 == index => their_rest = rest,
                _ if last == Some(index) && their_rest.is_empty() => {}
                other => return Some([other.map_or(0, |other| other.0.1), id]),
            }
            last = Some(index);
        }
        None
    }

    /// Whether the port takes the same value through the same picks as these of upstream's, and no further.
    fn are_made_too(&self, theirs: &[(u32, NodeId)]) -> bool {
        let [upstream, port] = self.sides;
        let (last, indices) = (theirs[0].1, theirs.iter().map(|pick| pick.0));
        let is_twin = |&id: &NodeId| {
            let way = || picks(port, &port.forwarding_path(id).0).into_iter();
            port.name(id) == upstream.name(last) && way().map(|pick| pick.0).eq(indices.clone())
        };
        let is_used = |id: NodeId| (id..port.ids().end).any(|user| port.args(user).contains(&id));
        upstream.shares(last, port) && port.ids().rfind(is_twin).is_some_and(|id| !is_used(id))
    }

    /// The computed indices at which the two values were found, if they differ.
    fn indices(&self, ways: [&[NodeId]; 2]) -> Option<[NodeId; 2]> {
        let addresses = |side: usize| {
            let traced = self.sides[side];
            let elements = ways[side]
                .iter()
                .filter(move |&&id| traced.node(id).what == What::Element);
            elements.map(move |&id| traced.args(id)[1])
        };
        let mut pairs = addresses(UPSTREAM)
            .zip(addresses(PORT))
            .map(<[NodeId; 2]>::from);
        pairs.find(|&pair| self.differ(pair))
    }
}
