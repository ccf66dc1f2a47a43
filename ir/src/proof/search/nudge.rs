//! Changes one input so that a value of a recorded run becomes another, by undoing the operations
//! between them one at a time. It is only a guess: the next replay shows what came of it.

use super::Random;
use super::world::World;
use crate::code::op::{Kind, Op, Operation};
use crate::code::{BuiltIn, Instruction, Shader, Slot};
use crate::proof::problem::{Leaf, Problem};
use crate::replay::graph::{Given, Graph, NodeId, What};

/// One side's recorded run.
pub(super) struct Record<'a> {
    problem: &'a Problem<'a>,
    side: usize,
    pub graph: Graph,
    /// By node: it depends on a leaf.
    pub varies: Vec<bool>,
}

impl<'a> Record<'a> {
    pub fn new(problem: &'a Problem<'a>, side: usize, graph: Graph) -> Self {
        let mut record = Self {
            problem,
            side,
            graph,
            varies: Vec::new(),
        };
        for id in 0..record.graph.nodes.len() as NodeId {
            let varies = record.varying_args(id).next().is_some() || record.leaf(id).is_some();
            record.varies.push(varies);
        }
        record
    }

    fn shader(&self) -> &'a Shader {
        self.problem.sides[self.side].shader
    }

    pub fn varying_args(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        let args = self.graph.args(id).iter().copied();
        args.filter(|&arg| self.varies[arg as usize])
    }

    pub fn leaf(&self, id: NodeId) -> Option<Leaf> {
        match self.graph[id].what {
            What::Read { cell, .. } => World::leaf(self.problem, self.side, cell),
            What::Constant(index) => {
                let own = self.shader().constants[index as usize].overridden?;
                self.problem
                    .open_override(self.side, own)
                    .map(Leaf::Override)
            }
            _ => self.graph.given.get(&id).map(|given| match *given {
                Given::Wire(slot, component) => Leaf::Wire(slot, component),
                Given::Size(memory, axis) => Leaf::Size(memory, axis),
            }),
        }
    }

    fn instruction(&self, id: NodeId) -> Option<&'a Instruction> {
        let step = self.graph[id].step;
        self.shader()
            .code
            .get(step.instruction as usize)
            .filter(|_| step.order > 0)
    }

    /// As far as the record tells.
    pub fn kind(&self, id: NodeId) -> Kind {
        let node = &self.graph[id];
        match (node.what, self.instruction(id)) {
            (What::Pick(_) | What::Element | What::Output(_), _) => {
                self.kind(self.graph.args(id)[0])
            }
            (What::Op(_), Some(Instruction::Compute { operation, .. })) => operation.kind,
            (
                What::Read { .. },
                Some(&(Instruction::Load { kind, .. } | Instruction::Atomic { kind, .. })),
            ) if kind != Kind::Half => kind,
            _ if node.is_boolean => Kind::Bool,
            _ if node.is_float => Kind::Float,
            _ => Kind::Sint,
        }
    }

    /// Sets a leaf of `world` so that the node may become `wanted`.
    pub fn solve(&self, mut id: NodeId, mut wanted: f64, world: &mut World, random: &mut Random) {
        loop {
            let args = self.graph.args(id);
            if let Some(leaf) = self.leaf(id) {
                return self.set(id, leaf, wanted, world, random);
            }
            let open: Vec<usize> = (0..args.len())
                .filter(|&at| self.varies[args[at] as usize])
                .collect();
            let Some(&(mut at)) = random.pick(&open) else {
                return;
            };
            let numbers: Vec<f64> = args.iter().map(|&arg| self.graph[arg].number).collect();
            match (self.graph[id].what, self.instruction(id)) {
                (What::Op(Op::Select), _) => {
                    let chosen = if numbers[0] != 0.0 { 1 } else { 2 };
                    (at, wanted) = match open.contains(&chosen) && at != 0 {
                        true => (chosen, wanted),
                        false => (0, 1.0 - numbers[0]),
                    };
                }
                (What::Op(_), Some(Instruction::Compute { operation, .. })) => {
                    wanted = operand(*operation, at, &numbers, wanted, random);
                }
                (What::Logic(_), _) => {
                    at = open
                        .iter()
                        .copied()
                        .find(|&at| numbers[at] != wanted)
                        .unwrap_or(at)
                }
                // Another element is as good a way as another value in this one.
                (What::Element, _) if at == 1 => wanted = random.below(16) as f64,
                (What::Address | What::Output(_), _) if open.contains(&0) => at = 0,
                _ => {}
            }
            id = args[at];
        }
    }

    fn set(&self, id: NodeId, leaf: Leaf, wanted: f64, world: &mut World, random: &mut Random) {
        let size = self.shader().workgroup.map(|side| side.max(1));
        let whole = wanted as u32;
        let mut set_id = |name, axis: usize, id: u32| {
            let leaf = Leaf::Wire(Slot::BuiltIn(name), axis as u32);
            world.set(self.problem, leaf, id.into())
        };
        match leaf {
            Leaf::Wire(Slot::BuiltIn(BuiltIn::GlobalId), axis) => {
                let axis = axis as usize;
                set_id(BuiltIn::GroupId, axis, whole / size[axis]);
                set_id(BuiltIn::LocalId, axis, whole % size[axis]);
            }
            Leaf::Wire(Slot::BuiltIn(BuiltIn::LocalIndex), _) => {
                let ids = crate::replay::place(whole, size);
                (0..3).for_each(|axis| set_id(BuiltIn::LocalId, axis, ids[axis]));
            }
            Leaf::Word(..) => world.set(self.problem, leaf, self.kind(id).bits(wanted).into()),
            // A filter blends several texels, and a change of coordinates finds others.
            Leaf::Texel(memory, _, channel) if random.toss() => {
                world.set(self.problem, Leaf::Texel(memory, None, channel), wanted)
            }
            _ => world.set(self.problem, leaf, wanted),
        }
    }
}

/// A value for the operand `at` with which the result may be `wanted`.
fn operand(
    operation: Operation,
    at: usize,
    numbers: &[f64],
    wanted: f64,
    random: &mut Random,
) -> f64 {
    use Op::*;
    let Operation { op, kind, from, .. } = operation;
    let own = numbers[at];
    let other = numbers[if at == 0 { numbers.len() - 1 } else { 0 }];
    let [own_bits, other_bits, bits] = [own, other, wanted].map(|number| Kind::Uint.bits(number));
    let gap = match (from.is_float(), random.below(4)) {
        (false, 0..3) => 1.0,
        (false, _) => 7.0,
        (true, size) => [1e-5, 1e-2, 0.25, 1.0][size] * other.abs().max(0.125),
    };
    let word = |bits: u32| from.number(bits);
    match op {
        Less | LessEqual | Step => {
            let is_below = (wanted != 0.0) == (at == 0);
            let allows_tie = (op == Less) == (wanted == 0.0);
            match allows_tie && random.toss() {
                true => other,
                false => other + if is_below { -gap } else { gap },
            }
        }
        Equal | NotEqual if from == Kind::Bool => {
            f64::from((other != 0.0) == ((wanted != 0.0) == (op == Equal)))
        }
        Equal | NotEqual if (wanted != 0.0) == (op == Equal) => other,
        // A test of one bit is against zero, so any bit may be the one.
        Equal | NotEqual if !from.is_float() && random.toss() => word(!other_bits),
        Equal | NotEqual => other + gap,
        IsNan if wanted != 0.0 => f64::NAN,
        IsInf if wanted != 0.0 => f64::INFINITY,
        Not if kind == Kind::Bool => 1.0 - wanted,
        Add => wanted - other,
        Subtract if at == 0 => wanted + other,
        Subtract => other - wanted,
        Multiply if !kind.is_float() && other_bits % 2 == 1 => {
            word(bits.wrapping_mul(odd_inverse(other_bits)))
        }
        Multiply if other != 0.0 => wanted / other,
        Divide if at == 0 => wanted * other,
        Divide if wanted != 0.0 => other / wanted,
        Negate => -wanted,
        Abs => wanted.copysign(own),
        Floor | Trunc => wanted + 0.5,
        Fract => own.floor() + wanted,
        Remainder | Modulo if at == 0 && other != 0.0 => own - own % other + wanted,
        And => word(own_bits & !other_bits | bits & other_bits),
        Xor => word(bits ^ other_bits),
        Not => word(!bits),
        ShiftLeft if at == 0 => word(bits >> (other_bits % 32)),
        ShiftRight if at == 0 => {
            word(bits << (other_bits % 32) | own_bits & !(u32::MAX << (other_bits % 32)))
        }
        Bitcast(from) => from.number(kind.bits(wanted)),
        Sqrt => wanted * wanted,
        InverseSqrt => 1.0 / (wanted * wanted),
        Exp => wanted.abs().max(1e-9).log(std::f64::consts::E),
        Exp2 => wanted.abs().max(1e-9).log(2.0),
        Log => wanted.min(80.0).exp(),
        Log2 => wanted.min(120.0).exp2(),
        Pow if at == 0 && other != 0.0 => wanted.abs().powf(1.0 / other),
        _ => wanted,
    }
}

/// What an odd number must be multiplied by to wrap to 1. Each of Newton's steps doubles the bits that are right.
fn odd_inverse(of: u32) -> u32 {
    (0..4).fold(of, |near, _| {
        near.wrapping_mul(2u32.wrapping_sub(of.wrapping_mul(near)))
    })
}
