//! The values of one side's run, each with a hash, its name, that is equal where the other side has the
//! same value.
//!
//! A distinctive value, with many significant bits, is named by its bits alone: the other side does not
//! compute it by chance. Zeros, ones, small integers and booleans do occur by chance, so their names
//! include their operation and its operands.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet, FxHasher};
use std::cell::{Cell as Counter, OnceCell};
use std::hash::{Hash, Hasher};

use crate::explain::case::Case;
use crate::scene::noise::scramble;
use shaderport_ir::are_equal;
use shaderport_ir::code::op::Op;
use shaderport_ir::replay::graph::{Graph, Node, NodeId, Step, What};
use shaderport_ir::replay::inputs::Cell;

pub(super) type Name = u64;

/// Converting or packing a value takes no more steps than this.
const LONGEST_CONVERSION: u32 = 64;

/// Both sides' runs at one texel.
#[derive(Clone, Copy)]
pub(super) struct Runs<'a> {
    pub case: &'a Case<'a>,
    pub sides: [&'a Traced; 2],
    /// The nodes of each channel that is wrong.
    pub outputs: &'a [[NodeId; 2]],
}

pub(super) struct Traced {
    pub graph: Graph,
    pub names: Vec<Name>,
    pub present: FxHashSet<Name>,
    /// For each node, how many operations came before it.
    operations_before: Vec<u32>,
    /// For each node, whether it depends on no input.
    is_fixed: Vec<bool>,
    steps: OnceCell<FxHashMap<Step, NodeId>>,
}

/// Whether two runs would hardly have this number by chance.
pub(super) fn is_distinctive(number: f64) -> bool {
    number.is_finite() && ((number * 16.0).fract() != 0.0 || number.abs() > 4096.0)
}

fn name_of(number: f64) -> Name {
    let bits = (number + 0.0).to_bits();
    scramble(if number.is_nan() { 1 } else { bits })
}

/// Upstream's node and the port's.
pub(super) fn nodes(sides: [&Traced; 2], pair: [NodeId; 2]) -> [&Node; 2] {
    [0, 1].map(|side| sides[side].node(pair[side]))
}

pub(super) fn numbers(sides: [&Traced; 2], pair: [NodeId; 2]) -> [f64; 2] {
    nodes(sides, pair).map(|node| node.number)
}

/// What they read, if both are reads.
pub(super) fn cells(sides: [&Traced; 2], pair: [NodeId; 2]) -> Option<[Cell; 2]> {
    let [theirs, ours] = nodes(sides, pair);
    Some([theirs.cell()?, ours.cell()?])
}

/// Each side's first node that `accepts` takes, then each side's second, and so on.
pub(super) fn in_step(
    sides: [&Traced; 2],
    accepts: impl Fn(usize, NodeId) -> bool + Copy,
) -> impl Iterator<Item = [NodeId; 2]> {
    let [theirs, ours] = [0, 1].map(|side| sides[side].ids().filter(move |&id| accepts(side, id)));
    theirs.zip(ours).map(Into::into)
}

/// The triangles that may cover the pixel.
pub(super) fn triangles(sides: [&Traced; 2]) -> impl Iterator<Item = [NodeId; 2]> {
    in_step(sides, move |side, id| {
        matches!(sides[side].node(id).what, What::Covers(_))
    })
}

/// What a node does, without what is particular to one side.
pub(super) fn kind_of(what: What) -> u64 {
    let mut hasher = FxHasher::default();
    std::mem::discriminant(&what).hash(&mut hasher);
    match what {
        What::Op(op) | What::Logic(op) => op.hash(&mut hasher),
        What::Derivative(index) | What::Output(index) => index.hash(&mut hasher),
        _ => {}
    }
    scramble(hasher.finish())
}

/// Names a value by its operation and its operands too.
fn name_of_operation(node: &Node, args: &[NodeId], names: &[Name]) -> Name {
    let commutes = matches!(node.what, What::Op(op) if op.commutes());
    let operands = (1u64..).zip(args).map(|(place, &arg)| {
        scramble(names[arg as usize].wrapping_add(if commutes { 0 } else { place }))
    });
    scramble(operands.fold(kind_of(node.what) ^ name_of(node.number), u64::wrapping_add))
}

impl Traced {
    /// A node that was forced takes the name of the one whose value it was given.
    pub fn new(graph: Graph, forced: &FxHashMap<Step, Name>) -> Self {
        let mut names: Vec<Name> = Vec::with_capacity(graph.nodes.len());
        // Either compiler may fold what depends on no input.
        let mut is_fixed: Vec<bool> = Vec::with_capacity(graph.nodes.len());
        for (id, node) in (0..).zip(&graph.nodes) {
            let args = graph.args(id);
            let fixed = match node.what {
                What::Constant(_) => true,
                What::Op(Op::Less | Op::LessEqual | Op::Equal | Op::NotEqual) => false,
                What::Op(_) | What::Pick(_) | What::Element | What::Address => {
                    args.iter().all(|&arg| arg == 0 || is_fixed[arg as usize])
                }
                _ => false,
            };
            let name = match node.what {
                _ if id == 0 => 0,
                _ if !forced.is_empty() && forced.contains_key(&node.step) => forced[&node.step],
                What::Pick(_) | What::Element => names[args[0] as usize],
                What::Given | What::Read { .. } | What::Varying(_) => name_of(node.number),
                // Other corners, or the same in another order, may cover the same.
                What::Covers(triangle) => scramble(name_of(node.number) ^ u64::from(triangle + 1)),
                _ if fixed || is_distinctive(node.number) => name_of(node.number),
                _ => name_of_operation(node, args, &names),
            };
            names.push(name);
            is_fixed.push(fixed);
        }
        let present = names.iter().copied().collect();
        let operations_before = graph.nodes.iter().scan(0, |count, node| {
            *count += u32::from(matches!(node.what, What::Op(_)));
            Some(*count)
        });
        Self {
            operations_before: operations_before.collect(),
            graph,
            names,
            present,
            is_fixed,
            steps: OnceCell::new(),
        }
    }

    pub fn name(&self, id: NodeId) -> Name {
        self.names[id as usize]
    }

    pub fn is_fixed(&self, id: NodeId) -> bool {
        self.is_fixed[id as usize]
    }

    pub fn node(&self, id: NodeId) -> &Node {
        &self.graph[id]
    }

    /// How far through the run a node was made, from 0 to 1.
    pub fn progress(&self, id: NodeId) -> f64 {
        f64::from(self.operations_before[id as usize])
            / f64::from(self.operations_before[self.operations_before.len() - 1].max(1))
    }

    /// Whether `other` makes this value too.
    pub fn shares(&self, id: NodeId, other: &Self) -> bool {
        other.present.contains(&self.name(id))
    }

    pub fn operation_name(&self, id: NodeId) -> Name {
        name_of_operation(self.node(id), self.args(id), &self.names)
    }

    pub fn at(&self, step: Step) -> Option<NodeId> {
        let steps = self
            .steps
            .get_or_init(|| self.ids().map(|id| (self.node(id).step, id)).collect());
        steps.get(&step).copied()
    }

    pub fn ids(&self) -> std::ops::Range<NodeId> {
        self.graph.ids()
    }

    pub fn args(&self, id: NodeId) -> &[NodeId] {
        self.graph.args(id)
    }

    /// Whether it has `number` anywhere, with either sign.
    pub fn has_magnitude(&self, number: f64, among: impl Fn(&Node) -> bool) -> bool {
        let mut nodes = self.graph.nodes.iter();
        nodes.any(|node| among(node) && node.number.abs() == number.abs())
    }

    /// Follows a value back through swizzles and array indexes, which only forward it. Gives those
    /// steps, the last first, and the node that computed it.
    pub fn forwarding_path(&self, id: NodeId) -> (Vec<NodeId>, NodeId) {
        let (mut passed, mut source) = (Vec::new(), id);
        while matches!(self.node(source).what, What::Pick(_) | What::Element) {
            let from = self.args(source)[0];
            // A swizzle whose result a repair has replaced counts as the value's source.
            if !are_equal(self.node(from).number, self.node(source).number) {
                break;
            }
            passed.push(source);
            source = from;
        }
        (passed, source)
    }

    /// The operand that a `select` took, or any other node itself.
    pub fn chosen(&self, id: NodeId) -> NodeId {
        match (self.node(id).what, self.args(id)) {
            (What::Op(Op::Select), &[condition, accept, reject]) => {
                let accepts = self.node(condition).number != 0.0;
                if accepts { accept } else { reject }
            }
            _ => id,
        }
    }

    /// What a node's value is made of, without the conditions that chose it.
    fn inputs(&self, id: NodeId) -> &[NodeId] {
        let args = self.args(id);
        match self.node(id).what {
            What::Op(Op::Select) if args[1] == self.chosen(id) => &args[1..2],
            What::Op(Op::Select) => &args[2..],
            _ => args,
        }
    }

    /// `id` and what it depends on, breadth first, each with the node that uses it. It goes no further
    /// than a node that `follows` rejects.
    pub fn dependencies(
        &self,
        id: NodeId,
        follows: impl Fn(NodeId) -> bool,
    ) -> IndexMap<NodeId, NodeId> {
        let mut users = IndexMap::from([(id, 0)]);
        let mut next = 0;
        while let Some((&user, _)) = users.get_index(next) {
            if user == id || follows(user) {
                for &arg in self.inputs(user).iter().filter(|&&arg| arg != 0) {
                    users.entry(arg).or_insert(user);
                }
            }
            next += 1;
        }
        users
    }

    /// The dependencies of a value within the length of a conversion, and whether it has no others.
    pub fn nearest_dependencies(&self, id: NodeId) -> (IndexMap<NodeId, NodeId>, bool) {
        let budget = Counter::new(LONGEST_CONVERSION);
        let follows = |id| !self.is_texel(id) && budget.replace(budget.get().saturating_sub(1)) > 0;
        (self.dependencies(id, follows), budget.get() > 0)
    }

    pub fn is_texel(&self, id: NodeId) -> bool {
        matches!(self.node(id).what, What::Read { .. }) && self.args(id).len() > 1
    }

    /// The one texel that a value is converted from, and the picks on the way from that.
    pub fn converted_from(&self, id: NodeId) -> Option<(NodeId, Vec<NodeId>)> {
        if self.is_texel(id) {
            return Some((id, Vec::new()));
        }
        let (users, is_all) = self.nearest_dependencies(id);
        let texels = users.keys().copied().filter(|&id| self.is_texel(id));
        let texel = texels.exactly_one().ok().filter(|_| is_all)?;
        let way = std::iter::successors(Some(texel), |id| users.get(id).copied());
        let picks = way.filter(|&id| matches!(self.node(id).what, What::Pick(_)));
        Some((texel, picks.collect()))
    }

    /// Walks back from `roots` and from every branch, no further than a node that `follows` rejects.
    /// Gives each node that it reaches its user on a shortest path. A root is its own user.
    pub fn reach(&self, roots: &[NodeId], follows: impl Fn(NodeId) -> bool) -> Vec<Option<NodeId>> {
        let mut users = vec![None; self.graph.nodes.len()];
        let decisions = self.ids().filter(|&id| self.node(id).what.is_decision());
        for roots in [
            roots.to_vec(),
            decisions.filter(|&id| follows(id)).collect(),
        ] {
            let mut queue = std::collections::VecDeque::new();
            for root in roots {
                users[root as usize] = Some(root);
                queue.push_back(root);
            }
            while let Some(user) = queue.pop_front() {
                for &arg in self.args(user) {
                    if users[arg as usize].is_none() {
                        users[arg as usize] = Some(user);
                        queue.extend(follows(arg).then_some(arg));
                    }
                }
            }
        }
        users
    }

    /// For each node, how many operations lie between it and the last values that `other` shares.
    /// 0 if it is shared itself.
    pub fn depths(&self, other: &Self) -> Vec<u32> {
        let mut depths: Vec<u32> = vec![0];
        for id in self.ids() {
            let deepest = self.args(id).iter().map(|&arg| depths[arg as usize]).max();
            depths.push(match self.node(id).what {
                _ if self.shares(id, other) => 0,
                What::Pick(_) | What::Element => deepest.unwrap_or(0).max(1),
                What::Constant(_) => 1,
                _ => deepest.unwrap_or(0) + 1,
            });
        }
        depths
    }
}
