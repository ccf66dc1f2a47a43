//! Gives every texture, image and sampler a variable of its own, as wgpu needs: it has no combined
//! samplers, and few drivers give it arrays of bindings.
//!
//! The handles of a shader are numbered. A pointer to one, or to an array or a struct that holds
//! some, becomes the number of the first, so that indexing is arithmetic and a parameter is a `uint`.
//! An operation on a number that is not known here moves into a function that switches on it.

use std::collections::{BTreeSet, HashMap, HashSet};

use rspirv::dr::{Function, Instruction, Operand};
use rspirv::spirv::{Decoration, Op, StorageClass, Word};

use super::editor::{Editor, Operands, Type, Variable, ids};
use super::reflect::Declared;
use super::switch::Switches;
use super::{clamp, parameters, rectangle};

/// Bounds the size of a switch.
const MAX_HANDLES: usize = 256;

/// One texture, image or sampler, with what the shader does to it.
#[derive(Default)]
pub(crate) struct Handle {
    /// As GLSL spells it: `maps[1]`, `material.albedo`.
    pub name: String,
    /// Of an image or a sampler. A combined sampler has its image's.
    pub ty: Word,
    /// The variable that upstream declared.
    root: Word,
    pub declared: Declared,
    /// Each is there once an operation needs it. A combined sampler may have both.
    pub image: Option<Word>,
    pub sampler: Option<Word>,
    /// The handles whose images its sampler reads.
    pub samples: BTreeSet<usize>,
    pub compares: bool,
    pub reads: bool,
    pub writes: bool,
}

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
    editor: &'a mut Editor,
    clamps: &'a dyn Fn(&str) -> bool,
    done: Separated,
    /// For each pointer, the numbers that it can be.
    numbers: HashMap<Word, BTreeSet<u32>>,
    uses: HashMap<Word, Use>,
    /// Where each struct or array of handles lies in its variable, by its first handle's number and its depth.
    places: HashMap<(u32, u32), (Variable, Vec<u32>)>,
    /// The access chains from a parameter to what is no handle.
    members: HashMap<Word, Instruction>,
    switches: Switches,
}

/// `clamps` says whether loads of the texture of that name are clamped to its edge.
pub(crate) fn separate(
    editor: &mut Editor,
    clamps: &dyn Fn(&str) -> bool,
) -> Result<Separated, String> {
    let mut this = Separator {
        switches: Switches::new(editor),
        editor,
        clamps,
        done: Separated {
            handles: Vec::new(),
            clamped_lines: BTreeSet::new(),
            has_raw_loads: false,
        },
        numbers: HashMap::new(),
        uses: HashMap::new(),
        places: HashMap::new(),
        members: HashMap::new(),
    };
    this.number_handles()?;
    this.follow_pointers()?;
    let mut functions = std::mem::take(&mut this.editor.module.functions);
    for function in &mut functions {
        this.retype(function);
        for block in &mut function.blocks {
            for instruction in std::mem::take(&mut block.instructions) {
                this.rewrite(instruction, &mut block.instructions)?;
            }
        }
    }
    functions.append(&mut this.switches.functions);
    this.editor.module.functions = functions;
    this.remove_old_handles();
    let merged = rectangle::retype(this.editor);
    for handle in &mut this.done.handles {
        handle.ty = *merged.get(&handle.ty).unwrap_or(&handle.ty);
    }
    Ok(this.done)
}

impl Separator<'_> {
    /// How many handles a value of this type holds.
    fn count(&self, ty: Word) -> u32 {
        match self.editor.ty(ty) {
            Type::Image | Type::Sampler | Type::Combined(_) => 1,
            Type::Pointer(held) => self.count(held),
            Type::Array(element, length) => self.count(element).saturating_mul(length.unwrap_or(1)),
            Type::Struct(members) => members
                .iter()
                .fold(0, |sum, &member| sum.saturating_add(self.count(member))),
            _ => 0,
        }
    }

    /// How many structs and arrays lie around the first handle of a value of this type.
    fn depth(&self, ty: Word) -> u32 {
        match self.editor.ty(ty) {
            Type::Pointer(held) => self.depth(held),
            Type::Array(element, _) => 1 + self.depth(element),
            Type::Struct(members) => {
                let first = members.into_iter().find(|&member| self.count(member) > 0);
                1 + first.map_or(0, |member| self.depth(member))
            }
            _ => 0,
        }
    }

    fn number_handles(&mut self) -> Result<(), String> {
        let used = self.editor.used();
        for variable in self.editor.variables() {
            if self.count(variable.ty) > 0 {
                self.numbers
                    .insert(variable.id, [self.done.handles.len() as u32].into());
                if used.contains(&variable.id) {
                    self.list(
                        variable,
                        &[],
                        variable.ty,
                        self.editor.name(variable.id).to_owned(),
                    )?;
                }
            }
        }
        Ok(())
    }

    /// Numbers the handles in the part of `root` that the indexes of `path` lead to.
    fn list(&mut self, root: Variable, path: &[u32], ty: Word, name: String) -> Result<(), String> {
        if self.count(ty) == 0 {
            return Ok(());
        }
        let key = (self.done.handles.len() as u32, self.depth(ty));
        self.places.insert(key, (root, path.to_vec()));
        let below = |index| [path, &[index]].concat();
        match self.editor.ty(ty) {
            _ if self.done.handles.len() >= MAX_HANDLES => {
                return Err(format!(
                    "`{name}` exceeds the reference's limit of {MAX_HANDLES} textures and samplers"
                ));
            }
            Type::Array(_, None) => {
                return Err(format!("`{name}` is an array of textures with no size"));
            }
            Type::Array(element, Some(length)) => {
                for index in 0..length {
                    self.list(root, &below(index), element, format!("{name}[{index}]"))?;
                }
            }
            Type::Struct(members) => {
                for (index, member) in (0..).zip(members) {
                    let name = format!("{name}.{}", self.editor.member_name(ty, index));
                    self.list(
                        root,
                        &below(index),
                        member,
                        name.trim_start_matches('.').to_owned(),
                    )?;
                }
            }
            Type::Combined(image) => self.list(root, path, image, name)?,
            _ => self.done.handles.push(Handle {
                name,
                ty,
                root: root.id,
                declared: Declared::of(self.editor, root),
                ..Handle::default()
            }),
        }
        Ok(())
    }

    /// What an access chain adds to its base's number: a constant, and each index that is not
    /// known here with its stride and its array's length.
    fn steps(&self, chain: &Instruction) -> (u32, Vec<(Word, u32, u32)>) {
        let (mut fixed, mut indexes) = (0u32, Vec::new());
        let Type::Pointer(mut ty) = self.editor.ty(self.switches.types[&chain.id(0)]) else {
            return (fixed, indexes);
        };
        for index in (1..chain.operands.len()).map(|at| chain.id(at)) {
            match (self.editor.ty(ty), self.editor.fixed_value(index)) {
                (Type::Struct(members), Some(member)) => {
                    let (before, rest) = members.split_at(member as usize);
                    fixed += before
                        .iter()
                        .map(|&earlier| self.count(earlier))
                        .sum::<u32>();
                    ty = rest[0];
                }
                (Type::Array(element, length), known) => {
                    match known {
                        Some(known) => fixed += known * self.count(element),
                        None => indexes.push((index, self.count(element), length.unwrap_or(1))),
                    }
                    ty = element;
                }
                _ => {}
            }
        }
        (fixed, indexes)
    }

    fn holds_handles(&self, id: Word) -> bool {
        self.switches
            .types
            .get(&id)
            .is_some_and(|&ty| self.count(ty) > 0)
    }

    /// Finds the numbers that each pointer can be. Functions are in no order, so it takes several rounds.
    fn follow_pointers(&mut self) -> Result<(), String> {
        let functions = self.editor.module.functions.iter();
        let parameters: HashMap<Word, Vec<Word>> = functions
            .filter_map(|function| {
                Some((
                    function.def_id()?,
                    function.parameters.iter().map(Operands::result).collect(),
                ))
            })
            .collect();
        // Each is a pointer, another that it is made from, and what may be added on the way.
        let mut flows: Vec<(Word, Word, Vec<u32>)> = Vec::new();
        for found in self.editor.code() {
            match found.op() {
                Op::AccessChain if self.holds_handles(found.result()) => {
                    let (fixed, indexes) = self.steps(found);
                    let sums = indexes
                        .iter()
                        .fold(vec![fixed], |sums, &(_, stride, length)| {
                            sums.iter()
                                .flat_map(|sum| (0..length).map(move |index| sum + index * stride))
                                .collect()
                        });
                    flows.push((found.result(), found.id(0), sums));
                }
                Op::FunctionCall => {
                    let arguments = (1..).zip(&parameters[&found.id(0)]);
                    let handed = arguments.filter(|(_, parameter)| self.holds_handles(**parameter));
                    flows.extend(handed.map(|(at, &parameter)| (parameter, found.id(at), vec![0])));
                }
                _ => {}
            }
        }
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (pointer, base, sums) in &flows {
                let bases = self.numbers.get(base).cloned().unwrap_or_default();
                let known = self.numbers.entry(*pointer).or_default();
                for number in bases
                    .iter()
                    .flat_map(|base| sums.iter().map(move |sum| base + sum))
                {
                    changed |= known.insert(number);
                }
            }
        }
        match self.numbers.values().any(BTreeSet::is_empty) {
            true => Err(IN_A_STRUCT.into()),
            false => Ok(()),
        }
    }

    fn retype(&mut self, function: &mut Function) {
        let uint = self.editor.uint_type();
        for parameter in &mut function.parameters {
            if self.numbers.contains_key(&parameter.result()) {
                parameter.result_type = Some(uint);
            }
        }
        self.editor.retype(function);
    }

    /// The id of a pointer's number.
    fn number(&mut self, pointer: Word) -> Word {
        match Vec::from_iter(&self.numbers[&pointer])[..] {
            [&only] => self.editor.uint(only),
            _ => pointer,
        }
    }

    fn rewrite(
        &mut self,
        mut found: Instruction,
        code: &mut Vec<Instruction>,
    ) -> Result<(), String> {
        let (result, first) = (found.result(), found.id(0));
        let ty = found.result_type.unwrap_or(0);
        match found.op() {
            Op::Line => {
                self.switches.line = Some(found.clone());
                code.push(found);
            }
            Op::AccessChain
                if self
                    .numbers
                    .get(&result)
                    .is_some_and(|numbers| numbers.len() == 1) => {}
            Op::AccessChain if self.numbers.contains_key(&result) => {
                let (fixed, indexes) = self.steps(&found);
                let mut sum = self.number(first);
                for (index, stride, length) in indexes {
                    let index = self.editor.checked_index(code, index, length);
                    sum = self.editor.add_scaled(code, sum, index, stride);
                }
                let operands = ids([sum, self.editor.uint(fixed)]);
                code.push(Instruction::new(
                    Op::IAdd,
                    Some(self.editor.uint_type()),
                    Some(result),
                    operands,
                ));
            }
            // A number beside the samplers of a struct stays where it is.
            Op::AccessChain if self.editor.global(first).is_some() => code.push(found),
            Op::AccessChain if self.numbers.contains_key(&first) => {
                self.members.insert(result, found);
            }
            Op::Load if self.members.contains_key(&first) => self.load_member(&found, code)?,
            Op::Load if self.numbers.contains_key(&first) => {
                if matches!(self.editor.ty(ty), Type::Array(..) | Type::Struct(_)) {
                    return Err(IN_A_STRUCT.into());
                }
                self.uses.insert(
                    result,
                    Use {
                        image: first,
                        sampler: first,
                        ty,
                    },
                );
            }
            Op::SampledImage | Op::Image | Op::CopyObject if self.uses.contains_key(&first) => {
                let image = self.uses[&first];
                let sampler = self.uses.get(&found.id(1)).unwrap_or(&image).sampler;
                self.uses.insert(
                    result,
                    Use {
                        sampler,
                        ty,
                        ..image
                    },
                );
            }
            Op::FunctionCall => {
                for at in 1..found.operands.len() {
                    if self.numbers.contains_key(&found.id(at)) {
                        found.operands[at] = Operand::IdRef(self.number(found.id(at)));
                    }
                }
                code.push(found);
            }
            Op::ImageTexelPointer => {
                let [&number] = Vec::from_iter(&self.numbers[&first])[..] else {
                    return Err(
                        "an atomic's image is chosen at run time, which the reference cannot bind"
                            .into(),
                    );
                };
                found.operands[0] = Operand::IdRef(self.variable(number, false));
                let handle = &mut self.done.handles[number as usize];
                (handle.reads, handle.writes) = (true, true);
                code.push(found);
            }
            _ if self.uses.contains_key(&first) => self.operate(found, code),
            _ => {
                let mut operands = found.operands.iter().filter_map(Operand::id_ref_any);
                if operands.any(|id| {
                    self.numbers.contains_key(&id)
                        || self.uses.contains_key(&id)
                        || self.members.contains_key(&id)
                }) {
                    return Err(IN_A_STRUCT.into());
                }
                code.push(found);
            }
        }
        Ok(())
    }

    /// The variable of a handle's image, or of its sampler.
    fn variable(&mut self, number: u32, of_sampler: bool) -> Word {
        let (editor, handle) = (&mut *self.editor, &mut self.done.handles[number as usize]);
        let class = StorageClass::UniformConstant;
        if of_sampler {
            let ty = editor.declare(Op::TypeSampler, None, Vec::new());
            return *handle
                .sampler
                .get_or_insert_with(|| editor.add_variable(class, ty, &handle.name));
        }
        *handle.image.get_or_insert_with(|| {
            let id = editor.add_variable(class, handle.ty, &handle.name);
            use Decoration::{Coherent, NonReadable, NonWritable, Restrict, Volatile};
            let kept = [Coherent, NonReadable, NonWritable, Restrict, Volatile];
            editor.copy_decorations(handle.root, id, |kind| kept.contains(&kind));
            id
        })
    }

    /// Rewrites an operation whose first operand is an image.
    fn operate(&mut self, found: Instruction, code: &mut Vec<Instruction>) {
        let Use { image, sampler, ty } = self.uses[&found.id(0)];
        let is_separate = image != sampler && matches!(self.editor.ty(ty), Type::Combined(_));
        let pairs = self.numbers[&image]
            .iter()
            .flat_map(|&number| match is_separate {
                true => self.numbers[&sampler]
                    .iter()
                    .map(|&with| [number, with])
                    .collect(),
                false => vec![[number; 2]],
            });
        let pairs: Vec<[u32; 2]> = pairs.collect();
        if let [only] = pairs[..] {
            return self.operate_on(only, found, code);
        }
        let stride = self.done.handles.len() as u32;
        let [image, sampler] =
            [image, if is_separate { sampler } else { image }].map(|pointer| self.number(pointer));
        let key = self.editor.add_scaled(code, sampler, image, stride);
        let cases = pairs.into_iter().map(|pair| {
            let (copy, mut code) = (self.editor.copy(&found), Vec::new());
            self.operate_on(pair, copy, &mut code);
            (pair[0] * stride + pair[1], code)
        });
        let cases = cases.collect();
        code.push(self.switches.call(self.editor, &found, key, cases));
    }

    /// Rewrites a load through one of `members`, as a load from whichever struct was handed over.
    fn load_member(
        &mut self,
        load: &Instruction,
        code: &mut Vec<Instruction>,
    ) -> Result<(), String> {
        let chain = self.members[&load.id(0)].clone();
        let (holder, wanted) = (chain.id(0), load.result_type.unwrap_or(0));
        let depth = self.depth(self.switches.types[&holder]);
        let mut cases = Vec::new();
        for &number in &self.numbers[&holder] {
            let (root, path) = self.places.get(&(number, depth)).ok_or(IN_A_STRUCT)?;
            let mut indexes = Vec::from_iter(path.iter().map(|&index| self.editor.uint(index)));
            indexes.extend((1..chain.operands.len()).map(|at| chain.id(at)));
            let mut case = Vec::new();
            parameters::load(self.editor, *root, &indexes, wanted, &mut case);
            cases.push((number, case));
        }
        let key = self.number(holder);
        code.push(self.switches.call(self.editor, load, key, cases));
        Ok(())
    }

    fn operate_on(
        &mut self,
        [image, sampler]: [u32; 2],
        mut found: Instruction,
        code: &mut Vec<Instruction>,
    ) {
        let (ty, op) = (self.uses[&found.id(0)].ty, found.op());
        let (variable, image_type) = (
            self.variable(image, false),
            self.done.handles[image as usize].ty,
        );
        let mut value = self
            .editor
            .emit(code, Op::Load, image_type, ids([variable]));
        let types = &self.switches.types;
        rectangle::as_2d(self.editor, types, [value, image_type], &mut found, code);
        if matches!(self.editor.ty(ty), Type::Combined(_)) {
            let variable = self.variable(sampler, true);
            let sampler_type = self.editor.declare(Op::TypeSampler, None, Vec::new());
            let loaded = self
                .editor
                .emit(code, Op::Load, sampler_type, ids([variable]));
            value = self
                .editor
                .emit(code, Op::SampledImage, ty, ids([value, loaded]));
            self.done.handles[sampler as usize]
                .samples
                .insert(image as usize);
            for number in [image, sampler] {
                self.done.handles[number as usize].compares |= found.class.opname.contains("Dref");
            }
        }
        found.operands[0] = Operand::IdRef(value);
        let handle = &mut self.done.handles[image as usize];
        handle.reads |= op == Op::ImageRead;
        handle.writes |= op == Op::ImageWrite;
        if matches!(op, Op::ImageFetch | Op::ImageRead) {
            let coordinate = self.switches.types[&found.id(1)];
            if (self.clamps)(&handle.name)
                && clamp::to_edge(self.editor, &mut found, [image_type, coordinate], code)
            {
                let line = self.switches.line.as_ref();
                let line = line.map(|line| line.operands[1].unwrap_literal_bit32());
                self.done.clamped_lines.extend(line);
            } else {
                self.done.has_raw_loads = true;
            }
        }
        code.push(found);
    }

    fn remove_old_handles(&mut self) {
        let used = self.editor.used();
        let is_block = |id: &Word| self.editor.global(*id).is_some() && used.contains(id);
        let gone: HashSet<Word> = self
            .numbers
            .keys()
            .chain(self.uses.keys())
            .chain(self.members.keys())
            .copied()
            .filter(|id| !is_block(id))
            .collect();
        self.editor.remove(&gone);
        // glslang 12 leaves the samplers of a struct among the loose uniforms, in their storage class.
        let globals = &self.editor.module.types_global_values;
        let held = globals
            .iter()
            .filter(|found| matches!(found.op(), Op::TypeStruct | Op::TypeArray));
        let is_handle = |ty: Word| {
            matches!(
                self.editor.ty(ty),
                Type::Image | Type::Sampler | Type::Combined(_)
            )
        };
        let held: HashSet<Word> = held
            .flat_map(|found| &found.operands)
            .filter_map(Operand::id_ref_any)
            .filter(|&ty| is_handle(ty))
            .collect();
        let kept: HashSet<Word> = globals
            .iter()
            .filter(|found| found.op() == Op::TypePointer && is_handle(found.id(1)))
            .map(Operands::result)
            .collect();
        let uint = self.editor.uint_type();
        for found in &mut self.editor.module.types_global_values {
            let is_kept = kept.contains(&found.result_type.unwrap_or(found.result()));
            let is_aggregate = matches!(found.op(), Op::TypeStruct | Op::TypeArray);
            for operand in &mut found.operands {
                match operand {
                    Operand::IdRef(ty) if is_aggregate && held.contains(ty) => *ty = uint,
                    Operand::StorageClass(class @ StorageClass::UniformConstant) if !is_kept => {
                        *class = StorageClass::Uniform
                    }
                    _ => {}
                }
            }
        }
    }
}

const IN_A_STRUCT: &str = "a struct of textures is copied, which the reference cannot bind";
