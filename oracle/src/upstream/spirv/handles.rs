//! Gives every texture, image and sampler a variable of its own, as wgpu needs: it has no combined
//! samplers, and few drivers give it arrays of bindings.
//!
//! Pointers to them become [numbers](super::numbering). An operation on a number that is not known
//! here moves into a function that switches on it.

use std::collections::{BTreeSet, HashMap, HashSet};

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Decoration, Op, StorageClass, Word};

use super::editor::{Editor, Operands, Type, ids};
use super::images::Image;
use super::numbering::{Handle, IN_A_STRUCT, Numbering, depth, steps};
use super::switch::choose;
use super::{clamp, parameters, rectangle};

#[derive(Default)]
pub(crate) struct Separated {
    pub handles: Vec<Handle>,
    /// The lines on which a load was clamped.
    pub clamped_lines: BTreeSet<u32>,
    pub has_raw_loads: bool,
}

/// An id that stands for an image, a sampler or the two together.
#[derive(Clone, Copy)]
struct Use {
    /// The pointers that they were loaded through.
    image: Word,
    sampler: Word,
    /// The id's own type.
    ty: Word,
}

struct Separator<'a> {
    clamps: &'a dyn Fn(&str) -> bool,
    done: Separated,
    numbering: Numbering,
    uses: HashMap<Word, Use>,
    /// The access chains from a parameter to what is no handle.
    members: HashMap<Word, Instruction>,
}

/// `images` has the formats to give, by the name of a variable.
/// `clamps` says whether loads of the texture of that name are clamped to its edge.
pub(crate) fn separate(
    editor: &mut Editor,
    images: &HashMap<String, Image>,
    clamps: &dyn Fn(&str) -> bool,
) -> Result<Separated, String> {
    let mut this = Separator {
        clamps,
        done: Separated::default(),
        numbering: Numbering::of(editor)?,
        uses: HashMap::new(),
        members: HashMap::new(),
    };
    for handle in &mut this.numbering.handles {
        handle.given = images.get(editor.name(handle.root)).copied();
        handle.ty = (handle.given).map_or(handle.ty, |it| it.retype(editor, handle.ty));
    }
    let mut outcome: Result<(), &str> = Ok(());
    editor.rewrite(|editor, found| outcome = outcome.and_then(|()| this.rewrite(editor, found)));
    outcome?;
    let (mut functions, uint) = (
        std::mem::take(&mut editor.raw.functions),
        editor.uint_type(),
    );
    for function in &mut functions {
        for parameter in &mut function.parameters {
            if this.is_number(parameter.result()) {
                parameter.result_type = Some(uint);
            }
        }
        editor.retype(function);
    }
    editor.raw.functions = functions;
    this.remove_old_handles(editor);
    let merged = rectangle::retype(editor);
    this.done.handles = this.numbering.handles;
    for handle in &mut this.done.handles {
        handle.ty = *merged.get(&handle.ty).unwrap_or(&handle.ty);
    }
    Ok(this.done)
}

impl Separator<'_> {
    fn is_number(&self, id: Word) -> bool {
        self.numbering.numbers.contains_key(&id)
    }

    /// The numbers that a pointer can be.
    fn numbers(&self, pointer: Word) -> Vec<u32> {
        self.numbering.numbers[&pointer].iter().copied().collect()
    }

    /// The id of a pointer's number.
    fn number(&self, editor: &mut Editor, pointer: Word) -> Word {
        match self.numbers(pointer)[..] {
            [only] => editor.uint(only),
            _ => pointer,
        }
    }

    fn is_replaced(&self, id: Word) -> bool {
        self.is_number(id) || self.uses.contains_key(&id) || self.members.contains_key(&id)
    }

    fn rewrite(&mut self, editor: &mut Editor, mut found: Instruction) -> Result<(), &'static str> {
        let (result, first) = (found.result(), found.id(0));
        let ty = found.result_type.unwrap_or(0);
        let mut operands = found.operands.iter().filter_map(Operand::id_ref_any);
        match found.op() {
            Op::AccessChain if self.is_number(result) && self.numbers(result).len() == 1 => {}
            Op::AccessChain if self.is_number(result) => {
                let (fixed, indexes) = steps(editor, &found);
                let mut sum = self.number(editor, first);
                for (index, stride, length) in indexes {
                    let index = editor.checked_index(index, length);
                    sum = editor.add_scaled(sum, index, stride);
                }
                let (uint, operands) = (editor.uint_type(), ids([sum, editor.uint(fixed)]));
                editor.keep(Instruction::new(
                    Op::IAdd,
                    Some(uint),
                    Some(result),
                    operands,
                ));
            }
            // A number beside the samplers of a struct stays where it is.
            Op::AccessChain if editor.global(first).is_some() => editor.keep(found),
            Op::AccessChain if self.is_number(first) => drop(self.members.insert(result, found)),
            Op::Load if self.members.contains_key(&first) => self.load_member(editor, &found)?,
            Op::Load if self.is_number(first) && depth(editor, ty) == 0 => {
                let (image, sampler) = (first, first);
                self.uses.insert(result, Use { image, sampler, ty });
            }
            Op::SampledImage | Op::Image | Op::CopyObject if self.uses.contains_key(&first) => {
                let own @ Use { image, .. } = self.uses[&first];
                let sampler = self.uses.get(&found.id(1)).unwrap_or(&own).sampler;
                self.uses.insert(result, Use { image, sampler, ty });
            }
            Op::FunctionCall => {
                let arguments = (found.operands.iter_mut()).filter_map(Operand::id_ref_any_mut);
                for argument in arguments.filter(|id| self.is_number(**id)) {
                    *argument = self.number(editor, *argument);
                }
                editor.keep(found);
            }
            Op::ImageTexelPointer => {
                let [number] = self.numbers(first)[..] else {
                    return Err(
                        "an atomic's image is chosen at run time, which the reference cannot bind",
                    );
                };
                let handle = &mut self.numbering.handles[number as usize];
                found.operands[0] = Operand::IdRef(handle.image_variable(editor));
                (handle.reads, handle.writes) = (true, true);
                editor.keep(found);
            }
            _ if self.uses.contains_key(&first) => self.operate(editor, found),
            _ if operands.any(|id| self.is_replaced(id)) => return Err(IN_A_STRUCT),
            _ => editor.keep(found),
        }
        Ok(())
    }

    /// Rewrites an operation whose first operand is an image.
    fn operate(&mut self, editor: &mut Editor, found: Instruction) {
        let Use { image, sampler, ty } = self.uses[&found.id(0)];
        let is_separate = image != sampler && matches!(editor.ty(ty), Type::Combined(_));
        let sampler = if is_separate { sampler } else { image };
        let stride = self.numbering.handles.len() as u32;
        let keys = |number: u32| {
            let samplers = self.numbers(sampler).into_iter();
            let samplers = samplers.filter(move |&with| is_separate || with == number);
            samplers.map(move |with| number * stride + with)
        };
        let keys = Vec::from_iter(self.numbers(image).into_iter().flat_map(keys));
        let pair = |key: u32| [key / stride, key % stride].map(|number| number as usize);
        if let [only] = keys[..] {
            return self.operate_on(editor, pair(only), found);
        }
        let [image, sampler] = [image, sampler].map(|pointer| self.number(editor, pointer));
        let key = editor.add_scaled(sampler, image, stride);
        choose(editor, &found, key, keys, |editor, key, copy| {
            self.operate_on(editor, pair(key), copy)
        });
    }

    /// Rewrites a load through one of `members`, as a load from whichever struct was handed over.
    fn load_member(&self, editor: &mut Editor, load: &Instruction) -> Result<(), &'static str> {
        let chain = &self.members[&load.id(0)];
        let (holder, wanted) = (chain.id(0), load.result_type.unwrap_or(0));
        let (numbers, depth) = (self.numbers(holder), depth(editor, editor.types[&holder]));
        let places = &self.numbering.places;
        if !numbers.iter().all(|&it| places.contains_key(&(it, depth))) {
            return Err(IN_A_STRUCT);
        }
        let key = self.number(editor, holder);
        choose(editor, load, key, numbers, |editor, number, _| {
            let (root, path) = &places[&(number, depth)];
            let mut indexes = Vec::from_iter(path.iter().map(|&index| editor.uint(index)));
            indexes.extend((1..chain.operands.len()).map(|at| chain.id(at)));
            parameters::load(editor, *root, &indexes, wanted);
        });
        Ok(())
    }

    fn operate_on(
        &mut self,
        editor: &mut Editor,
        [image, sampler]: [usize; 2],
        mut found: Instruction,
    ) {
        let (ty, op) = (self.uses[&found.id(0)].ty, found.op());
        let handles = &mut self.numbering.handles;
        let (variable, image_type) = (handles[image].image_variable(editor), handles[image].ty);
        let mut value = editor.emit(Op::Load, image_type, ids([variable]));
        rectangle::as_2d(editor, value, image_type, &mut found);
        if matches!(editor.ty(ty), Type::Combined(_)) {
            let sampler_type = editor.declare(Op::TypeSampler, None, Vec::new());
            let own = &mut handles[sampler];
            let new =
                || editor.add_variable(StorageClass::UniformConstant, sampler_type, &own.name);
            let variable = *own.sampler.get_or_insert_with(new);
            let loaded = editor.emit(Op::Load, sampler_type, ids([variable]));
            value = editor.emit(Op::SampledImage, ty, ids([value, loaded]));
            own.samples.insert(image);
            for number in [image, sampler] {
                handles[number].compares |= found.class.opname.contains("Dref");
            }
        }
        found.operands[0] = Operand::IdRef(value);
        let handle = &mut handles[image];
        handle.reads |= op == Op::ImageRead;
        handle.writes |= op == Op::ImageWrite;
        if let (Op::ImageWrite, true, Some(given)) = (op, editor.is_hlsl, handle.given) {
            given.saturate(editor, &mut found);
        }
        if matches!(op, Op::ImageFetch | Op::ImageRead) {
            if (self.clamps)(&handle.name) && clamp::to_edge(editor, &mut found, image_type) {
                let line = (editor.line.as_ref()).map(|it| it.operands[1].unwrap_literal_bit32());
                self.done.clamped_lines.extend(line);
            } else {
                self.done.has_raw_loads = true;
            }
        }
        editor.keep(found);
    }

    fn remove_old_handles(&self, editor: &mut Editor) {
        let used = editor.used();
        let is_block = |id: Word| editor.global(id).is_some() && used.contains(&id);
        let pointers = self.numbering.numbers.keys().chain(self.members.keys());
        let replaced = pointers.chain(self.uses.keys()).copied();
        editor.remove(&replaced.filter(|&id| !is_block(id)).collect());
        // glslang 12 leaves the samplers of a struct among the loose uniforms, in their storage class.
        let is_handle = |ty| {
            matches!(
                editor.ty(ty),
                Type::Image | Type::Sampler | Type::Combined(_)
            )
        };
        // The types of handles, and of pointers to one.
        let opaque: HashSet<Word> = (editor.positions.keys().copied())
            .filter(|&ty| {
                is_handle(ty) || matches!(editor.ty(ty), Type::Pointer(to) if is_handle(to))
            })
            .collect();
        let uint = editor.uint_type();
        for found in &mut editor.raw.types_global_values {
            let is_kept = opaque.contains(&found.result_type.unwrap_or(found.result()));
            let is_aggregate = matches!(found.op(), Op::TypeStruct | Op::TypeArray);
            for operand in &mut found.operands {
                match operand {
                    Operand::IdRef(ty) if is_aggregate && opaque.contains(ty) => *ty = uint,
                    Operand::StorageClass(class @ StorageClass::UniformConstant) if !is_kept => {
                        *class = StorageClass::Uniform
                    }
                    _ => {}
                }
            }
        }
    }
}

impl Handle {
    fn image_variable(&mut self, editor: &mut Editor) -> Word {
        use Decoration::{Coherent, NonReadable, NonWritable, Restrict, Volatile};
        *self.image.get_or_insert_with(|| {
            let id = editor.add_variable(StorageClass::UniformConstant, self.ty, &self.name);
            let kept = [Coherent, NonReadable, NonWritable, Restrict, Volatile];
            editor.copy_decorations(self.root, id, |kind| kept.contains(&kind));
            id
        })
    }
}
