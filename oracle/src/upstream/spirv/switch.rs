//! Chooses between pieces of code at run time, where wgpu cannot index an array of bindings.
//!
//! The `OpSwitch` gets a function of its own, so that the caller's blocks stay as they are.

use std::collections::HashSet;

use indexmap::IndexMap;
use rspirv::dr::{Block, Function, Instruction, Operand};
use rspirv::spirv::{FunctionControl, Op, SelectionControl, Word};

use super::editor::{Editor, Operands, ids, statement};

/// Appends what stands for `original`: a call that runs the one of `cases` which `key` holds, or else the
/// last. `emit` appends a case, given a copy of `original`; the last thing that it appends is the result.
pub(super) fn choose(
    editor: &mut Editor,
    original: &Instruction,
    key: Word,
    cases: impl IntoIterator<Item = u32>,
    mut emit: impl FnMut(&mut Editor, u32, Instruction),
) {
    let callers = std::mem::take(&mut editor.code);
    let (uint, [id, start, merge]) = (editor.uint_type(), [(); 3].map(|()| editor.fresh_id()));
    let selector = editor.emit(Op::FunctionParameter, uint, Vec::new());
    let mut function = Function::new();
    function.parameters.append(&mut editor.code);
    // Each of the caller's values that a case names, and its parameter.
    let (mut handed, mut targets) = (IndexMap::new(), Vec::new());
    for case in cases {
        let mut copy = original.clone();
        copy.result_id = copy.result_id.map(|_| editor.fresh_id());
        editor.code.extend(editor.line.clone());
        emit(editor, case, copy);
        let mut code = std::mem::take(&mut editor.code);
        let own: HashSet<Word> = code.iter().map(Operands::result).collect();
        let operands = code.iter_mut().flat_map(|found| &mut found.operands);
        for id in operands.filter_map(Operand::id_ref_any_mut) {
            if let Some(&ty) = editor.types.get(id)
                && !own.contains(id)
                && editor.global(*id).is_none()
            {
                let parameter = || editor.emit(Op::FunctionParameter, ty, Vec::new());
                *id = *handed.entry(*id).or_insert_with(parameter);
            }
        }
        function.parameters.append(&mut editor.code);
        code.push(match original.result_id.and(code.last()) {
            Some(last) => statement(Op::ReturnValue, ids([last.result()])),
            None => statement(Op::Return, Vec::new()),
        });
        let label = editor.fresh_id();
        targets.extend([case.into(), Operand::IdRef(label)]);
        function.blocks.push(block(label, code));
    }
    let default = targets.split_off(targets.len() - 2).swap_remove(1);
    targets.splice(..0, [Operand::IdRef(selector), default]);
    let control = vec![Operand::IdRef(merge), SelectionControl::NONE.into()];
    let head = [(Op::SelectionMerge, control), (Op::Switch, targets)];
    let head = head.map(|(op, operands)| statement(op, operands));
    let tail = vec![statement(Op::Unreachable, Vec::new())];
    function.blocks.insert(0, block(start, head.into()));
    function.blocks.push(block(merge, tail));
    let void = editor.declare(Op::TypeVoid, None, Vec::new());
    let returned = original.result_type.or(Some(void));
    let operands = vec![FunctionControl::NONE.into(), Operand::IdRef(0)];
    function.def = Some(Instruction::new(Op::Function, returned, Some(id), operands));
    function.end = Some(statement(Op::FunctionEnd, Vec::new()));
    editor.retype(&mut function);
    editor.raw.functions.push(function);
    let result = original.result_id.or_else(|| Some(editor.fresh_id()));
    let operands = ids([id, key].into_iter().chain(handed.into_keys()));
    editor.code = callers;
    editor.keep(Instruction::new(
        Op::FunctionCall,
        returned,
        result,
        operands,
    ));
}

fn block(label: Word, instructions: Vec<Instruction>) -> Block {
    Block {
        label: Some(Instruction::new(Op::Label, None, Some(label), Vec::new())),
        instructions,
    }
}
