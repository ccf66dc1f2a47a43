//! Gives each element of an array of blocks a variable of its own, as wgpu needs, and atomic
//! counters the offsets that upstream declares.

use std::collections::{HashMap, HashSet};

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Decoration, Op, StorageClass, Word};

use super::editor::{Editor, Operands, Type, Variable, ids};
use super::switch::Switches;

/// Bounds the size of a switch.
const MAX_ELEMENTS: usize = 64;
/// What glslang calls the block of a binding's atomic counters, before the binding's number.
const COUNTER_BLOCK: &str = "gl_AtomicCounterBlock_";

struct BlockArray {
    /// The outermost first.
    lengths: Vec<u32>,
    /// The variable of each element, the last index running fastest.
    elements: Vec<Word>,
}

pub(crate) fn split_arrays(editor: &mut Editor) -> Result<(), String> {
    let mut arrays = HashMap::new();
    let used = editor.used();
    for variable in editor.variables() {
        let is_bound = matches!(
            variable.class,
            StorageClass::Uniform | StorageClass::StorageBuffer
        );
        if is_bound
            && used.contains(&variable.id)
            && matches!(editor.ty(variable.ty), Type::Array(..))
        {
            arrays.insert(variable.id, BlockArray::new(editor, variable)?);
        }
    }
    if arrays.is_empty() {
        return Ok(());
    }
    let mut switches = Switches::new(editor);
    // Each pointer into an array, as one access chain from its variable.
    let mut chains: HashMap<Word, Instruction> = HashMap::new();
    let mut functions = std::mem::take(&mut editor.module.functions);
    for block in functions
        .iter_mut()
        .flat_map(|function| &mut function.blocks)
    {
        for mut found in std::mem::take(&mut block.instructions) {
            let (code, chain) = (&mut block.instructions, chains.get(&found.id(0)));
            match (found.op(), chain) {
                (Op::AccessChain, _) if chain.is_some() || arrays.contains_key(&found.id(0)) => {
                    if let Some(chain) = chain {
                        found.operands.splice(..1, chain.operands.clone());
                    }
                    chains.insert(found.result(), found);
                }
                (_, Some(chain)) => {
                    arrays[&chain.id(0)].access(editor, &mut switches, chain, found, code)?
                }
                (op, None) => {
                    switches.line = (op == Op::Line).then(|| found.clone()).or(switches.line);
                    code.push(found);
                }
            }
        }
    }
    functions.append(&mut switches.functions);
    editor.module.functions = functions;
    let gone: HashSet<Word> = arrays.into_keys().chain(chains.into_keys()).collect();
    if !gone.is_disjoint(&editor.used()) {
        return Err(USED_WHOLE.into());
    }
    editor.remove(&gone);
    Ok(())
}

const USED_WHOLE: &str = "an array of blocks is used as a whole, which the reference cannot bind";

impl BlockArray {
    fn new(editor: &mut Editor, Variable { id, class, mut ty }: Variable) -> Result<Self, String> {
        let whole = editor.name(id).to_owned();
        let (mut names, mut lengths) = (vec![whole.clone()], Vec::new());
        while let Type::Array(element, length) = editor.ty(ty) {
            let fits = |&length: &u32| length as usize * names.len() <= MAX_ELEMENTS;
            let length = length.filter(fits).ok_or(format!(
                "`{whole}` is an array of blocks with no size, or over the reference's limit of {MAX_ELEMENTS}"
            ))?;
            let indexed = |name: String| (0..length).map(move |index| format!("{name}[{index}]"));
            names = names.into_iter().flat_map(indexed).collect();
            lengths.push(length);
            ty = element;
        }
        let elements = names.iter().map(|name| {
            let element = editor.add_variable(class, ty, name);
            editor.copy_decorations(id, element, |_| true);
            element
        });
        Ok(Self {
            elements: elements.collect(),
            lengths,
        })
    }

    /// Appends `operation`, whose first operand is `chain`, as it is done on an element.
    fn access(
        &self,
        editor: &mut Editor,
        switches: &mut Switches,
        chain: &Instruction,
        operation: Instruction,
        code: &mut Vec<Instruction>,
    ) -> Result<(), String> {
        let (indexes, rest) =
            (chain.operands[1..].split_at_checked(self.lengths.len())).ok_or(USED_WHOLE)?;
        let indexes = indexes
            .iter()
            .map(Operand::unwrap_id_ref)
            .zip(&self.lengths);
        let on = |editor: &mut Editor, element: Word, mut operation: Instruction| {
            let (mut code, ty) = (Vec::new(), chain.result_type.unwrap_or(0));
            operation.operands[0] = Operand::IdRef(match rest {
                [] => element,
                _ => editor.emit(
                    &mut code,
                    Op::AccessChain,
                    ty,
                    [&ids([element]), rest].concat(),
                ),
            });
            code.push(operation);
            code
        };
        let fixed = indexes.clone().try_fold(0, |key, (index, length)| {
            Some(key * length + editor.fixed_value(index)?.min(length - 1))
        });
        if let Some(key) = fixed {
            code.extend(on(editor, self.elements[key as usize], operation));
            return Ok(());
        }
        let mut key = editor.uint(0);
        for (index, &length) in indexes {
            let index = editor.checked_index(code, index, length);
            key = editor.add_scaled(code, index, key, length);
        }
        let cases = (0..).zip(&self.elements).map(|(case, &element)| {
            let copy = editor.copy(&operation);
            (case, on(editor, element, copy))
        });
        let cases = cases.collect();
        code.push(switches.call(editor, &operation, key, cases));
        Ok(())
    }
}

/// `offsets` has those of the counters that declare one. The blocks are named as a port names them.
pub(crate) fn lay_out_counters(editor: &mut Editor, offsets: &HashMap<String, u32>) {
    let mut blocks = editor.variables();
    blocks.retain(|variable| editor.name(variable.ty).starts_with(COUNTER_BLOCK));
    for (number, Variable { ty, .. }) in (1..).zip(blocks) {
        let Type::Struct(members) = editor.ty(ty) else {
            continue;
        };
        let mut offset = 0;
        for (index, member) in (0..).zip(members) {
            offset = *offsets
                .get(editor.member_name(ty, index))
                .unwrap_or(&offset);
            let key = [
                Operand::IdRef(ty),
                Operand::LiteralBit32(index),
                Operand::Decoration(Decoration::Offset),
            ];
            let annotations = editor.module.annotations.iter_mut();
            for found in annotations.filter(|found| found.operands.starts_with(&key)) {
                found.operands[3] = Operand::LiteralBit32(offset);
            }
            offset = offset.saturating_add(match editor.ty(member) {
                Type::Array(_, Some(length)) => length.saturating_mul(4),
                _ => 4,
            });
        }
        let name = match number {
            1 => "Counters".to_owned(),
            _ => format!("Counters_{number}"),
        };
        editor.set_name(ty, &name);
    }
}
