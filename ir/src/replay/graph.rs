//! The record of a replay: every scalar that it made, and what from.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Guide;
use super::inputs::Cell;
use crate::code::op::Op;
use crate::code::{Register, Site, Slot};

/// An index into a graph. 0 stands for no node.
pub type NodeId = u32;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum What {
    /// By its index among its shader's constants.
    Constant(u32),
    /// A built-in, an attribute, or the size of a resource.
    Given,
    /// From a memory. Its arguments are the coordinates.
    Read {
        cell: Cell,
        is_outside: bool,
    },
    Op(Op),
    /// `And` or `Or` of booleans. Where the first argument settles it the second is left out, so it
    /// is the same whether or not a compiler evaluates both.
    Logic(Op),
    /// The component or element with this index, unchanged.
    Pick(u32),
    /// A value and the computed address that it was found at.
    Element,
    /// An index, and the address that it is added to.
    Address,
    /// From the three vertices, or from one if it is flat.
    Varying(Slot),
    Derivative(usize),
    /// A decision of the control flow or of the depth test.
    Branch,
    /// Whether this triangle covers the pixel, from its corners' positions.
    Covers(u32),
    /// A value and where it is written, with its channel.
    Output(usize),
}

/// What a [`What::Given`] is.
#[derive(Clone, Copy, Debug)]
pub enum Given {
    /// With its component.
    Wire(Slot, u32),
    /// Of a memory, along an axis.
    Size(usize, usize),
}

impl What {
    pub fn is_decision(self) -> bool {
        matches!(self, Self::Branch | Self::Covers(_))
    }
}

/// Which value of a run a node is. It is the same in another run that takes the same path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Step {
    pub stage: u8,
    /// A constant's register, or an instruction's index.
    pub instruction: u32,
    /// How many nodes that instruction has made in this run, this one included. 0 for a constant.
    pub order: u32,
}

impl Step {
    pub fn of_constant(stage: usize, register: Register) -> Self {
        Self {
            stage: stage as u8,
            instruction: register,
            order: 0,
        }
    }

    /// The first that its instruction makes.
    pub fn first(self) -> Self {
        let order = self.order.min(1);
        Self { order, ..self }
    }
}

#[derive(Clone, Debug)]
pub struct Node {
    pub what: What,
    pub number: f64,
    pub is_float: bool,
    pub is_boolean: bool,
    pub step: Step,
    pub site: Site,
    /// The innermost call that was open.
    pub call: u32,
    args: (u32, u32),
}

/// What takes the place of values that a run would make.
#[derive(Clone, Default)]
pub struct Forced {
    pub numbers: FxHashMap<Step, f64>,
    /// The instructions, or constants, whose every boolean becomes its opposite.
    pub inverted: FxHashSet<Step>,
}

impl Forced {
    pub fn apply(&self, step: Step, number: f64) -> f64 {
        match self.numbers.get(&step) {
            Some(&given) => given,
            None if self.inverted.contains(&step.first()) => 1.0 - number,
            None => number,
        }
    }
}

pub struct Graph {
    /// In the order in which they were made, so a node's arguments come before it.
    pub nodes: Vec<Node>,
    pub given: FxHashMap<NodeId, Given>,
    args: Vec<NodeId>,
    /// Each call's site and the call that it was made in. 0 is the entry point.
    calls: Vec<(Site, u32)>,
    /// By stage and instruction.
    made: Vec<Vec<u32>>,
}

impl Graph {
    /// `instructions` is how many each stage has.
    pub fn new(instructions: impl Iterator<Item = usize>) -> Self {
        let mut graph = Self {
            nodes: Vec::new(),
            given: FxHashMap::default(),
            args: Vec::new(),
            calls: vec![(Site::default(), 0)],
            made: instructions.map(|count| vec![0; count + 1]).collect(),
        };
        graph.add(Node::new(What::Given, 0.0, false), []);
        graph
    }

    pub fn next_step(&mut self, stage: usize, instruction: usize) -> Step {
        let order = &mut self.made[stage][instruction];
        *order += 1;
        Step {
            stage: stage as u8,
            instruction: instruction as u32,
            order: *order,
        }
    }

    pub fn add(&mut self, mut node: Node, args: impl IntoIterator<Item = NodeId>) -> NodeId {
        let start = self.args.len() as u32;
        self.args.extend(args);
        node.args = (start, self.args.len() as u32);
        self.nodes.push(node);
        self.nodes.len() as NodeId - 1
    }

    /// The nodes that `of` is made from in at most so many steps.
    pub fn sources(&self, of: NodeId, steps: usize) -> FxHashSet<NodeId> {
        let (mut all, mut last) = (FxHashSet::default(), vec![of]);
        for _ in 0..steps {
            if last.is_empty() {
                break;
            }
            let args = last.iter().flat_map(|&node| self.args(node)).copied();
            last = args.filter(|&node| node != 0 && all.insert(node)).collect();
        }
        all
    }

    pub fn args(&self, of: NodeId) -> &[NodeId] {
        let (start, end) = self[of].args;
        &self.args[start as usize..end as usize]
    }

    pub fn ids(&self) -> std::ops::Range<NodeId> {
        1..self.nodes.len() as NodeId
    }

    /// The line of each node that is no constant.
    pub fn sites(&self) -> impl Iterator<Item = Site> {
        let made = self.nodes.iter().filter(|node| !node.is_constant());
        made.map(|node| node.site)
    }

    pub fn enter(&mut self, site: Site, from: u32) -> u32 {
        self.calls.push((site, from));
        self.calls.len() as u32 - 1
    }

    /// The sites of the calls that led to a node, the innermost first.
    pub fn callers(&self, of: NodeId) -> impl Iterator<Item = Site> {
        let open = std::iter::successors(Some(self[of].call), |&call| {
            Some(self.calls[call as usize].1)
        });
        open.take_while(|&call| call != 0)
            .map(|call| self.calls[call as usize].0)
    }

    pub fn guide(&self) -> Guide {
        let floats = self.nodes.iter().filter(|node| node.is_float);
        Guide::new(floats.map(|node| node.number))
    }
}

impl std::ops::Index<NodeId> for Graph {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id as usize]
    }
}

impl Node {
    pub fn is_constant(&self) -> bool {
        matches!(self.what, What::Constant(_))
    }

    /// The component or element that it takes, if it is a pick.
    pub fn picked(&self) -> Option<u32> {
        match self.what {
            What::Pick(index) => Some(index),
            _ => None,
        }
    }

    /// What it reads, if it is a read.
    pub fn cell(&self) -> Option<Cell> {
        match self.what {
            What::Read { cell, .. } => Some(cell),
            _ => None,
        }
    }

    pub fn new(what: What, number: f64, is_float: bool) -> Self {
        Self {
            what,
            number,
            is_float,
            is_boolean: matches!(what, What::Branch | What::Logic(_)),
            step: Step::default(),
            site: Site::default(),
            call: 0,
            args: (0, 0),
        }
    }
}
