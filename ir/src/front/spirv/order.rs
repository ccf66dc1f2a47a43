//! Puts a function's blocks in the order that makes its code structured.

use std::collections::{HashMap, HashSet};

use rspirv::dr::{self, Operand};
use rspirv::spirv::{Op as Code, Word};

/// The block's merge instruction, if it heads a selection or a loop.
pub(super) fn merge(block: &dr::Block) -> Option<&dr::Instruction> {
    let mut instructions = block.instructions.iter().rev();
    instructions.find(|it| matches!(it.class.opcode, Code::LoopMerge | Code::SelectionMerge))
}

/// Reverse postorder, with each merge block after its construct and each continue target after
/// its loop's body. Every branch then goes forwards, but for a loop's own to its header.
pub(super) fn structured(function: &dr::Function) -> Vec<&dr::Block> {
    let blocks: HashMap<Word, &dr::Block> = (function.blocks.iter())
        .filter_map(|block| Some((block.label_id()?, block)))
        .collect();
    let labels = |of: Option<&dr::Instruction>| -> Vec<Word> {
        let ids = of.iter().flat_map(|of| &of.operands);
        ids.filter_map(Operand::id_ref_any).collect()
    };
    // The last is visited first, and so ends up last.
    let successors = |block: &dr::Block| {
        let mut all = labels(block.instructions.last());
        all.extend(labels(merge(block)).into_iter().rev());
        all
    };
    let first = function.blocks.first();
    let mut open = Vec::from_iter(first.map(|block| (block, successors(block))));
    let mut seen: HashSet<Word> = HashSet::from_iter(first.and_then(dr::Block::label_id));
    let mut order = Vec::new();
    while let Some((block, rest)) = open.last_mut() {
        let Some(next) = rest.pop() else {
            order.push(*block);
            open.pop();
            continue;
        };
        if let Some(&block) = blocks.get(&next).filter(|_| seen.insert(next)) {
            open.push((block, successors(block)));
        }
    }
    order.reverse();
    order
}
