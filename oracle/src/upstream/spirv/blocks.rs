//! Gives each element of an array of blocks a variable of its own, as wgpu needs, and atomic
//! counters the offsets that upstream declares.

use std::collections::{HashMap, HashSet};

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Decoration, Op, StorageClass, Word};

use super::editor::{Editor, Operands, Type, Variable, ids};
use super::switch::choose;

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
    use StorageClass::{StorageBuffer, Uniform};
    let (mut arrays, used) = (HashMap::new(), editor.used());
    for variable in editor.variables() {
        if let (Uniform | StorageBuffer, Type::Array(..)) = (variable.class, editor.ty(variable.ty))
            && used.contains(&variable.id)
        {
            arrays.insert(variable.id, BlockArray::new(editor, variable)?);
        }
    }
    // Each pointer into an array, as one access chain from its variable.
    let mut chains: HashMap<Word, Instruction> = HashMap::new();
    editor.rewrite(
        |editor, mut found| match (found.op(), chains.get(&found.id(0))) {
            (Op::AccessChain, chain) if chain.is_some() || arrays.contains_key(&found.id(0)) => {
                if let Some(chain) = chain {
                    found.operands.splice(..1, chain.operands.clone());
                }
                chains.insert(found.result(), found);
            }
            (_, Some(chain)) => arrays[&chain.id(0)].access(editor, chain, found),
            (_, None) => editor.keep(found),
        },
    );
    let gone: HashSet<Word> = arrays.into_keys().chain(chains.into_keys()).collect();
    if !gone.is_disjoint(&editor.used()) {
        return Err(
            "an array of blocks is used as a whole, which the reference cannot bind".into(),
        );
    }
    editor.remove(&gone);
    Ok(())
}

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
    fn access(&self, editor: &mut Editor, chain: &Instruction, operation: Instruction) {
        let Some((indexes, rest)) = chain.operands[1..].split_at_checked(self.lengths.len()) else {
            return editor.keep(operation);
        };
        let indexes = (indexes.iter().map(Operand::unwrap_id_ref)).zip(&self.lengths);
        let on = |editor: &mut Editor, key: u32, mut operation: Instruction| {
            let (element, ty) = (self.elements[key as usize], editor.types[&chain.result()]);
            operation.operands[0] = Operand::IdRef(match rest {
                [] => element,
                _ => editor.emit(Op::AccessChain, ty, [&ids([element]), rest].concat()),
            });
            editor.keep(operation);
        };
        let fixed = indexes.clone().try_fold(0, |key, (index, length)| {
            Some(key * length + editor.fixed_value(index)?.min(length - 1))
        });
        if let Some(key) = fixed {
            return on(editor, key, operation);
        }
        let mut key = editor.uint(0);
        for (index, &length) in indexes {
            let index = editor.checked_index(index, length);
            key = editor.add_scaled(index, key, length);
        }
        choose(editor, &operation, key, 0..self.elements.len() as u32, on);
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
            offset = *offsets.get(editor.name((ty, index))).unwrap_or(&offset);
            editor.decorate((ty, index), Decoration::Offset, Some(offset));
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
