//! Pairs values of the port with those of upstream that they may be meant to be.
//!
//! Pairs come from three directions: along both runs for as long as they agree, down from the outputs
//! for as long as both sides do the same, and up from shared values to operations that use them differently.

mod descent;
mod first_difference;
mod guesses;

use rustc_hash::FxHashSet;

use crate::explain::case::{PORT, UPSTREAM};
use crate::explain::locate::traced::{Name, Runs, Traced, numbers, triangles};
use shaderport_ir::are_equal;
use shaderport_ir::code::op::Op;
use shaderport_ir::replay::graph::{NodeId, What};

/// Two values that differ. Each array holds upstream's and the port's.
#[derive(Clone, Copy, Debug)]
pub(super) struct Suspect {
    pub nodes: [NodeId; 2],
    /// The operations that use them, or 0.
    pub users: [NodeId; 2],
    /// The nearest pair of reads whose coordinates they go into.
    pub reads: Option<[NodeId; 2]>,
    /// Their operands are the same on both sides, so the fault is not earlier.
    pub is_root: bool,
    pub source: Source,
    /// How far they are from values that both sides share.
    pub depth: u32,
}

impl Suspect {
    fn root(nodes: [NodeId; 2], source: Source, depth: u32) -> Self {
        Self {
            nodes,
            users: [0; 2],
            reads: None,
            is_root: true,
            source,
            depth,
        }
    }
}

/// How a pair was found. Pairs of different sources are repaired apart, so that a wrong guess cannot
/// spoil a right pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Source {
    /// The first step at which the two runs differ.
    FirstDifference,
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

/// The likeliest suspects come first.
pub(super) fn suspects(runs: Runs<'_>) -> Vec<Suspect> {
    let Runs { sides, outputs, .. } = runs;
    let mut pairing = Pairing::new(sides);
    pairing.add_first_difference();
    outputs.iter().for_each(|&pair| pairing.descend(pair));
    for pair in triangles(sides) {
        // It covers the pixel on either side.
        if pairing.differ(pair) || numbers(sides, pair)[PORT] != 0.0 {
            pairing.descend(pair);
        }
    }
    pairing.add_same_texels();
    pairing.source = Source::SharedOperand;
    let mut partners = [PORT, UPSTREAM]
        .map(|side| pairing.partners(side, &runs.roots(side)))
        .concat();
    partners.sort_by(|a, b| b.0.total_cmp(&a.0));
    partners.iter().for_each(|&(_, pair)| pairing.descend(pair));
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
            let tier = suspect.source.min(Source::SameTexel);
            (!suspect.is_root, tier, suspect.depth, suspect.source)
        });
        self.suspects
    }

    fn differ(&self, pair: [NodeId; 2]) -> bool {
        let [theirs, ours] = numbers(self.sides, pair);
        !pair.contains(&0) && !are_equal(theirs, ours)
    }

    /// Whether only `side` has this value.
    fn is_own(&self, side: usize, id: NodeId) -> bool {
        self.depths[side][id as usize] > 0
    }
}

/// A decision is looked at through a `!`, which either side may have.
fn operand_names(traced: &Traced, id: NodeId) -> Vec<Name> {
    let args = traced.args(id).iter().copied();
    match traced.node(id).what {
        What::Pick(_) | What::Element => Vec::new(),
        What::Branch => args
            .map(|arg| match traced.node(arg).what {
                What::Op(Op::Not) => traced.name(traced.args(arg)[0]),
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
