//! One side's record, with a name for each value that the other side's record can share.
//!
//! A value with many significant bits is named by itself: the other side does not come upon it by
//! chance, however differently it computes. Zeros, ones, small integers and booleans do come by
//! chance, so they are named by their operation and its operands too.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::scene::noise::scramble;
use crate::trace::code::op::Op;
use crate::trace::machine::graph::{Graph, Node, NodeId, Step, What};

pub(super) type Name = u64;

pub(super) struct Traced {
    pub graph: Graph,
    pub names: Vec<Name>,
    pub present: HashSet<Name>,
    /// For each node, how many operations came before it.
    turns: Vec<u32>,
}

pub(super) fn is_telling(number: f64) -> bool {
    number.is_finite() && ((number * 16.0).fract() != 0.0 || number.abs() > 4096.0)
}

pub(super) fn are_equal(a: f64, b: f64) -> bool {
    a == b || (a.is_nan() && b.is_nan())
}

fn name_of(number: f64) -> Name {
    scramble(if number.is_nan() {
        1
    } else {
        (number + 0.0).to_bits()
    })
}

/// What a node does, without what is particular to one side.
pub(super) fn sort_of(what: What) -> u64 {
    let mut hasher = DefaultHasher::new();
    std::mem::discriminant(&what).hash(&mut hasher);
    match what {
        What::Op(op) => op.hash(&mut hasher),
        What::Derivative(index) | What::Output(index) => index.hash(&mut hasher),
        _ => {}
    }
    hasher.finish()
}

impl Traced {
    /// A node that was forced takes the name of the one whose value it was given.
    pub fn new(graph: Graph, forced: &HashMap<Step, Name>) -> Self {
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
                _ if fixed || is_telling(node.number) => name_of(node.number),
                what => {
                    let commutes = matches!(what, What::Op(op) if op.commutes());
                    let operands = (1u64..).zip(args).map(|(place, &arg)| {
                        scramble(names[arg as usize].wrapping_add(if commutes { 0 } else { place }))
                    });
                    scramble(operands.fold(sort_of(what) ^ name_of(node.number), u64::wrapping_add))
                }
            };
            names.push(name);
            is_fixed.push(fixed);
        }
        let present = names.iter().copied().collect();
        let turns = graph.nodes.iter().scan(0, |count, node| {
            *count += u32::from(matches!(node.what, What::Op(_)));
            Some(*count)
        });
        Self {
            turns: turns.collect(),
            graph,
            names,
            present,
        }
    }

    pub fn name(&self, id: NodeId) -> Name {
        self.names[id as usize]
    }

    pub fn node(&self, id: NodeId) -> &Node {
        &self.graph[id]
    }

    /// How far through the run a node was made, from 0 to 1.
    pub fn turn(&self, id: NodeId) -> f64 {
        f64::from(self.turns[id as usize]) / f64::from(self.turns[self.turns.len() - 1].max(1))
    }

    pub fn ids(&self) -> std::ops::Range<NodeId> {
        1..self.graph.nodes.len() as NodeId
    }

    /// The picks and indexings through which a value came, the last first, and then what made it.
    pub fn passage(&self, id: NodeId) -> (Vec<NodeId>, NodeId) {
        let (mut passed, mut source) = (Vec::new(), id);
        while matches!(self.node(source).what, What::Pick(_) | What::Element) {
            let from = self.graph.args(source)[0];
            // A pick that was forced is where its value starts.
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
        match (self.node(id).what, self.graph.args(id)) {
            (What::Op(Op::Select), &[condition, accept, reject]) => {
                let accepts = self.node(condition).number != 0.0;
                if accepts { accept } else { reject }
            }
            _ => id,
        }
    }

    /// Marks what `roots` and every decision were made from, going on from those that `follows`.
    /// Gives for each marked node the one that uses it on a short way to a root, or itself.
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
                for &arg in self.graph.args(user) {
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
            let deepest = self
                .graph
                .args(id)
                .iter()
                .map(|&arg| depths[arg as usize])
                .max();
            depths.push(match self.node(id).what {
                _ if other.present.contains(&self.name(id)) => 0,
                What::Pick(_) | What::Element => deepest.unwrap_or(0).max(1),
                What::Constant(_) => 1,
                _ => deepest.unwrap_or(0) + 1,
            });
        }
        depths
    }
}
