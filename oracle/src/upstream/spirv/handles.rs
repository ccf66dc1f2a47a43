//! Gives every texture, image and sampler a variable of its own, as wgpu needs: it has no combined
//! samplers, and few drivers give it arrays of bindings.
//!
//! The handles of a shader are numbered. A pointer to one, or to an array or a struct that holds
//! some, becomes the number of the first, so that indexing is arithmetic and a parameter is a `uint`.
//! An operation on a number that is not known here moves into a function that switches on it.

use std::collections::{BTreeSet, HashMap, HashSet};

use rspirv::dr::{Block, Function, Instruction, Operand};
use rspirv::spirv::{Decoration, FunctionControl, Op, SelectionControl, StorageClass, Word};

use super::clamp;
use super::editor::{Editor, Parts, Type, Variable, ids, statement};
use super::reflect::Declared;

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
    /// The type of every id, as glslang gave it.
    types: HashMap<Word, Word>,
    /// The `OpLine` in force.
    line: Option<Instruction>,
    switches: Vec<Function>,
}

/// `clamps` says whether loads of the texture of that name are clamped to its edge.
pub(crate) fn separate(
    editor: &mut Editor,
    clamps: &dyn Fn(&str) -> bool,
) -> Result<Separated, String> {
    let typed = editor.module.all_inst_iter();
    let mut this = Separator {
        types: typed
            .filter_map(|found| found.result_id.zip(found.result_type))
            .collect(),
        editor,
        clamps,
        done: Separated {
            handles: Vec::new(),
            clamped_lines: BTreeSet::new(),
            has_raw_loads: false,
        },
        numbers: HashMap::new(),
        uses: HashMap::new(),
        line: None,
        switches: Vec::new(),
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
    functions.append(&mut this.switches);
    this.editor.module.functions = functions;
    this.remove_old_handles();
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

    fn number_handles(&mut self) -> Result<(), String> {
        let used = self.editor.used();
        for variable in self.editor.variables() {
            if self.count(variable.ty) > 0 {
                self.numbers
                    .insert(variable.id, [self.done.handles.len() as u32].into());
                if used.contains(&variable.id) {
                    self.list(
                        variable,
                        variable.ty,
                        self.editor.name(variable.id).to_owned(),
                    )?;
                }
            }
        }
        Ok(())
    }

    fn list(&mut self, root: Variable, ty: Word, name: String) -> Result<(), String> {
        match self.editor.ty(ty) {
            _ if self.count(ty) == 0 => {}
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
                    self.list(root, element, format!("{name}[{index}]"))?;
                }
            }
            Type::Struct(members) => {
                for (index, member) in (0..).zip(members) {
                    let path = format!("{name}.{}", self.editor.member_name(ty, index));
                    self.list(root, member, path.trim_start_matches('.').to_owned())?;
                }
            }
            Type::Combined(image) => self.list(root, image, name)?,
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
        let Type::Pointer(mut ty) = self.editor.ty(self.types[&chain.id(0)]) else {
            return (fixed, indexes);
        };
        for index in (1..chain.operands.len()).map(|at| chain.id(at)) {
            let is_fixed = self
                .editor
                .global(index)
                .is_some_and(|found| found.op() == Op::Constant);
            match (
                self.editor.ty(ty),
                self.editor.value(index).filter(|_| is_fixed),
            ) {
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
        self.types.get(&id).is_some_and(|&ty| self.count(ty) > 0)
    }

    /// Finds the numbers that each pointer can be. Functions are in no order, so it takes several rounds.
    fn follow_pointers(&mut self) -> Result<(), String> {
        let functions = self.editor.module.functions.iter();
        let parameters: HashMap<Word, Vec<Word>> = functions
            .filter_map(|function| {
                Some((
                    function.def_id()?,
                    function.parameters.iter().map(Parts::result).collect(),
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
        let Some(definition) = &mut function.def else {
            return;
        };
        let uint = self.editor.uint_type();
        for parameter in &mut function.parameters {
            if self.numbers.contains_key(&parameter.result()) {
                parameter.result_type = Some(uint);
            }
        }
        let parameters = function
            .parameters
            .iter()
            .map(|parameter| parameter.result_type);
        let signature = ids([definition.result_type]
            .into_iter()
            .chain(parameters)
            .flatten());
        definition.operands[1] =
            Operand::IdRef(self.editor.declare(Op::TypeFunction, None, signature));
    }

    /// The id of a pointer's number.
    fn number(&mut self, pointer: Word) -> Word {
        match Vec::from_iter(&self.numbers[&pointer])[..] {
            [&only] => self.editor.uint(only),
            _ => pointer,
        }
    }

    /// `base + index * stride`.
    fn add_scaled(
        &mut self,
        base: Word,
        index: Word,
        stride: u32,
        code: &mut Vec<Instruction>,
    ) -> Word {
        let (uint, stride) = (self.editor.uint_type(), self.editor.uint(stride));
        let step = self.editor.emit(code, Op::IMul, uint, ids([index, stride]));
        self.editor.emit(code, Op::IAdd, uint, ids([base, step]))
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
                self.line = Some(found.clone());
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
                for (index, stride, _) in indexes {
                    sum = self.add_scaled(sum, index, stride, code);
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
                if operands.any(|id| self.numbers.contains_key(&id) || self.uses.contains_key(&id))
                {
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
            for kind in [Coherent, NonReadable, NonWritable, Restrict, Volatile] {
                if editor.has(handle.root, None, kind) {
                    editor.decorate(id, kind, None);
                }
            }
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
        let key = self.add_scaled(sampler, image, stride, code);
        let locals = found.operands[1..].iter().filter_map(Operand::id_ref_any);
        let locals: BTreeSet<Word> = locals
            .filter(|&id| self.editor.global(id).is_none())
            .collect();
        let void = self.editor.declare(Op::TypeVoid, None, Vec::new());
        let returned = found.result_type.unwrap_or(void);
        let function = self.switch(&found, returned, &locals, &pairs);
        let result = found.result_id.unwrap_or_else(|| self.editor.fresh_id());
        let operands = ids([function, key].into_iter().chain(locals));
        code.push(Instruction::new(
            Op::FunctionCall,
            Some(returned),
            Some(result),
            operands,
        ));
    }

    /// A function of a key and `locals` that does `operation` on the pair that the key stands for.
    fn switch(
        &mut self,
        operation: &Instruction,
        returned: Word,
        locals: &BTreeSet<Word>,
        pairs: &[[u32; 2]],
    ) -> Word {
        let mut function = Function::new();
        let uint = self.editor.uint_type();
        let key = self.editor.emit(
            &mut function.parameters,
            Op::FunctionParameter,
            uint,
            Vec::new(),
        );
        let mut operation = operation.clone();
        for &local in locals {
            let ty = self.types[&local];
            let parameter = self.editor.emit(
                &mut function.parameters,
                Op::FunctionParameter,
                ty,
                Vec::new(),
            );
            self.types.insert(parameter, ty);
            let places = operation
                .operands
                .iter_mut()
                .filter_map(Operand::id_ref_any_mut);
            places
                .filter(|id| **id == local)
                .for_each(|id| *id = parameter);
        }
        let block = |label, instructions| Block {
            label: Some(Instruction::new(Op::Label, None, Some(label), Vec::new())),
            instructions,
        };
        let [id, start, merge] = [(); 3].map(|()| self.editor.fresh_id());
        let mut cases = Vec::new();
        for &pair in pairs {
            let mut code = Vec::from_iter(self.line.clone());
            let mut copy = operation.clone();
            copy.result_id = copy.result_id.map(|_| self.editor.fresh_id());
            let end = match copy.result_id {
                Some(value) => statement(Op::ReturnValue, ids([value])),
                None => statement(Op::Return, Vec::new()),
            };
            self.operate_on(pair, copy, &mut code);
            code.push(end);
            let label = self.editor.fresh_id();
            let case = pair[0] * self.done.handles.len() as u32 + pair[1];
            cases.extend([Operand::LiteralBit32(case), Operand::IdRef(label)]);
            function.blocks.push(block(label, code));
        }
        // The last pair also takes an index that is out of range.
        let default = cases.split_off(cases.len() - 2).swap_remove(1);
        let control = Operand::SelectionControl(SelectionControl::NONE);
        let head = vec![
            statement(Op::SelectionMerge, vec![Operand::IdRef(merge), control]),
            statement(
                Op::Switch,
                [vec![Operand::IdRef(key), default], cases].concat(),
            ),
        ];
        function.blocks.insert(0, block(start, head));
        function
            .blocks
            .push(block(merge, vec![statement(Op::Unreachable, Vec::new())]));
        let control = Operand::FunctionControl(FunctionControl::NONE);
        function.def = Some(Instruction::new(
            Op::Function,
            Some(returned),
            Some(id),
            vec![control, Operand::IdRef(0)],
        ));
        function.end = Some(statement(Op::FunctionEnd, Vec::new()));
        self.retype(&mut function);
        self.switches.push(function);
        id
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
            let coordinate = self.types[&found.id(1)];
            if (self.clamps)(&handle.name)
                && clamp::to_edge(self.editor, &mut found, [image_type, coordinate], code)
            {
                let line = self
                    .line
                    .as_ref()
                    .map(|line| line.operands[1].unwrap_literal_bit32());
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
            .map(Parts::result)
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

const IN_A_STRUCT: &str =
    "a struct of textures is copied or handed to a function, which the reference cannot bind";
