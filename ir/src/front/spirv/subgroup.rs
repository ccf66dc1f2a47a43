//! SPIR-V's subgroup instructions, and the built-in masks of lanes.

use rspirv::dr::{self, Operand};
use rspirv::spirv::{self, GroupOperation, Op as Code};

use super::{Lowering, id, unmodelled};
use crate::code::op::Op;
use crate::code::{BuiltIn, Collective, Modelled};
use crate::front::item::Value;
use crate::front::subgroups::Lookup;

#[rustfmt::skip]
fn folded_with(code: Code) -> Option<Op> {
    use Code::*;
    Some(match code {
        GroupNonUniformIAdd | GroupNonUniformFAdd => Op::Add,
        GroupNonUniformIMul | GroupNonUniformFMul => Op::Multiply,
        GroupNonUniformSMin | GroupNonUniformUMin | GroupNonUniformFMin => Op::Min,
        GroupNonUniformSMax | GroupNonUniformUMax | GroupNonUniformFMax => Op::Max,
        GroupNonUniformBitwiseAnd | GroupNonUniformLogicalAnd => Op::And,
        GroupNonUniformBitwiseOr | GroupNonUniformLogicalOr => Op::Or,
        GroupNonUniformBitwiseXor | GroupNonUniformLogicalXor => Op::Xor,
        _ => return None,
    })
}

impl Lowering<'_> {
    pub(super) fn subgroup(&mut self, instruction: &dr::Instruction) -> Modelled<Value> {
        use Code::*;
        let code = instruction.class.opcode;
        // The scope comes first, and then whether it is a scan.
        let scan = match instruction.operands.get(1) {
            Some(Operand::GroupOperation(scan)) => Some(*scan),
            _ => None,
        };
        let operands = self.values(instruction, 1 + usize::from(scan.is_some()))?;
        let direction = id(instruction, 2).ok().and_then(|id| self.known(id));
        let builder = &mut self.builder;
        if let (Some(op), [of]) = (folded_with(code), &operands[..]) {
            let op = match scan {
                Some(GroupOperation::Reduce) => Collective::Reduce(op),
                Some(GroupOperation::InclusiveScan) => Collective::InclusiveScan(op),
                Some(GroupOperation::ExclusiveScan) => Collective::ExclusiveScan(op),
                _ => return Err(unmodelled(instruction)),
            };
            return Ok(builder.collective(op, of));
        }
        Ok(match (code, &operands[..]) {
            (GroupNonUniformElect, []) => builder.elect(),
            (GroupNonUniformAll, [of]) => builder.collective(Collective::Reduce(Op::And), of),
            (GroupNonUniformAny, [of]) => builder.collective(Collective::Reduce(Op::Or), of),
            (GroupNonUniformAllEqual, [of]) => builder.all_equal(of),
            (GroupNonUniformBroadcastFirst, [of]) => builder.collective(Collective::First, of),
            (GroupNonUniformBroadcast | GroupNonUniformShuffle, [of, lane]) => {
                builder.shuffle(of, Lookup::Lane, lane)
            }
            (GroupNonUniformShuffleXor, [of, mask]) => {
                builder.shuffle(of, Lookup::Relative(Op::Xor), mask)
            }
            (GroupNonUniformShuffleUp, [of, by]) => {
                builder.shuffle(of, Lookup::Relative(Op::Subtract), by)
            }
            (GroupNonUniformShuffleDown, [of, by]) => {
                builder.shuffle(of, Lookup::Relative(Op::Add), by)
            }
            (GroupNonUniformQuadBroadcast, [of, lane]) => builder.shuffle(of, Lookup::InQuad, lane),
            (GroupNonUniformQuadSwap, [of, _]) => builder.quad_swap(of, direction.unwrap_or(0)),
            (GroupNonUniformBallot, [of]) => builder.ballot(of),
            (GroupNonUniformBallotBitExtract, [ballot, lane]) => {
                builder.ballot_bit(ballot, lane)?
            }
            (GroupNonUniformInverseBallot, [ballot]) => {
                let own = builder.built_in(BuiltIn::Lane);
                builder.ballot_bit(ballot, &own)?
            }
            (GroupNonUniformBallotFindLSB, [ballot]) => builder.ballot_end(ballot, true),
            (GroupNonUniformBallotFindMSB, [ballot]) => builder.ballot_end(ballot, false),
            (GroupNonUniformBallotBitCount, [ballot]) => {
                let counted = match scan {
                    Some(GroupOperation::InclusiveScan) => Some(spirv::BuiltIn::SubgroupLeMask),
                    Some(GroupOperation::ExclusiveScan) => Some(spirv::BuiltIn::SubgroupLtMask),
                    _ => None,
                };
                let ballot = match counted.and_then(|name| self.mask(name)) {
                    Some(mask) => self.builder.op(Op::And, &[ballot, &mask]),
                    None => ballot.clone(),
                };
                self.builder.ballot_count(&ballot)
            }
            _ => return Err(unmodelled(instruction)),
        })
    }

    /// The value of a built-in, if it is one of the masks.
    pub(super) fn mask(&mut self, name: spirv::BuiltIn) -> Option<Value> {
        use spirv::BuiltIn::*;
        // How far past the invocation's own lane the mask starts and ends, or else at the subgroup's ends.
        let (start, end) = match name {
            SubgroupEqMask => (Some(0.0), Some(1.0)),
            SubgroupGeMask => (Some(0.0), None),
            SubgroupGtMask => (Some(1.0), None),
            SubgroupLeMask => (None, Some(1.0)),
            SubgroupLtMask => (None, Some(0.0)),
            _ => return None,
        };
        let builder = &mut self.builder;
        let own = builder.built_in(BuiltIn::Lane);
        let end = match end {
            Some(past) => builder.with_number(Op::Add, &own, past),
            None => builder.built_in(BuiltIn::SubgroupSize),
        };
        let below_end = builder.lanes_below(&end);
        let Some(past) = start else {
            return Some(below_end);
        };
        let start = builder.with_number(Op::Add, &own, past);
        let below_start = builder.lanes_below(&start);
        Some(builder.op(Op::Xor, &[&below_start, &below_end]))
    }
}
