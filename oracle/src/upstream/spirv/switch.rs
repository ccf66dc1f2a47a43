//! Chooses between pieces of code at run time, where wgpu cannot index an array of bindings.
//!
//! The `OpSwitch` gets a function of its own, so that the caller's blocks stay as they are.

use std::collections::{BTreeMap, HashMap, HashSet};

use rspirv::dr::{Block, Function, Instruction, Operand};
use rspirv::spirv::{FunctionControl, Op, SelectionControl, Word};

use super::editor::{Editor, Operands, ids, statement};

pub(super) struct Switches {
    /// The type of every id, as glslang gave it.
    pub types: HashMap<Word, Word>,
    /// The `OpLine` in force.
    pub line: Option<Instruction>,
    /// Those made so far, which the module must get.
    pub functions: Vec<Function>,
}

impl Switches {
    pub fn new(editor: &Editor) -> Self {
        let typed = editor.module.all_inst_iter();
        Self {
            types: typed
                .filter_map(|found| found.result_id.zip(found.result_type))
                .collect(),
            line: None,
            functions: Vec::new(),
        }
    }

    /// Gives what stands for `original`: a call that runs the case which `key` picks. The last
    /// instruction of a case gives its result, and the last case also takes any other key.
    pub fn call(
        &mut self,
        editor: &mut Editor,
        original: &Instruction,
        key: Word,
        cases: Vec<(u32, Vec<Instruction>)>,
    ) -> Instruction {
        let mut function = Function::new();
        let parameters = &mut function.parameters;
        let uint = editor.uint_type();
        let selector = editor.emit(parameters, Op::FunctionParameter, uint, Vec::new());
        // Each of the caller's values that a case names, and its parameter.
        let mut handed = BTreeMap::new();
        let mut arguments = vec![key];
        let mut targets = Vec::new();
        for (case, mut code) in cases {
            let own: HashSet<Word> = code.iter().map(Operands::result).collect();
            let operands = code.iter_mut().flat_map(|found| &mut found.operands);
            for id in operands.filter_map(Operand::id_ref_any_mut) {
                if let Some(&ty) = self.types.get(id)
                    && !own.contains(id)
                    && editor.global(*id).is_none()
                {
                    *id = *handed.entry(*id).or_insert_with(|| {
                        arguments.push(*id);
                        editor.emit(parameters, Op::FunctionParameter, ty, Vec::new())
                    });
                }
            }
            code.push(match original.result_id.and(code.last()) {
                Some(last) => statement(Op::ReturnValue, ids([last.result()])),
                None => statement(Op::Return, Vec::new()),
            });
            code.splice(..0, self.line.clone());
            let label = editor.fresh_id();
            targets.extend([Operand::LiteralBit32(case), Operand::IdRef(label)]);
            function.blocks.push(block(label, code));
        }
        let [id, start, merge] = [(); 3].map(|()| editor.fresh_id());
        let default = targets.split_off(targets.len() - 2).swap_remove(1);
        let control = Operand::SelectionControl(SelectionControl::NONE);
        let head = vec![
            statement(Op::SelectionMerge, vec![Operand::IdRef(merge), control]),
            statement(
                Op::Switch,
                [vec![Operand::IdRef(selector), default], targets].concat(),
            ),
        ];
        function.blocks.insert(0, block(start, head));
        function
            .blocks
            .push(block(merge, vec![statement(Op::Unreachable, Vec::new())]));
        let void = editor.declare(Op::TypeVoid, None, Vec::new());
        let returned = original.result_type.or(Some(void));
        let control = Operand::FunctionControl(FunctionControl::NONE);
        function.def = Some(Instruction::new(
            Op::Function,
            returned,
            Some(id),
            vec![control, Operand::IdRef(0)],
        ));
        function.end = Some(statement(Op::FunctionEnd, Vec::new()));
        editor.retype(&mut function);
        self.functions.push(function);
        let result = original.result_id.unwrap_or_else(|| editor.fresh_id());
        let operands = ids([id].into_iter().chain(arguments));
        Instruction::new(Op::FunctionCall, returned, Some(result), operands)
    }
}

fn block(label: Word, instructions: Vec<Instruction>) -> Block {
    Block {
        label: Some(Instruction::new(Op::Label, None, Some(label), Vec::new())),
        instructions,
    }
}
