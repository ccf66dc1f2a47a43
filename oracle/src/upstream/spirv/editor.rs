//! A SPIR-V module, with the look-ups and additions that its edits share.

use std::collections::{HashMap, HashSet};

use rspirv::binary::Assemble;
use rspirv::dr::{Function, Instruction, Module, Operand};
use rspirv::spirv::{BuiltIn, Capability, Decoration, GlslStd450Op, Op, StorageClass, Word};

use shaderport_plan::interface::Number;

#[derive(Clone, Debug)]
pub(crate) enum Type {
    /// With its width in bits.
    Scalar(Number, u32),
    Vector(Word, u32),
    Matrix(Word, u32),
    /// With no length where it is known only at run time.
    Array(Word, Option<u32>),
    Struct(Vec<Word>),
    Pointer(Word),
    Image,
    Sampler,
    /// An image of this type with its sampler.
    Combined(Word),
    Other,
}

/// A variable outside any function.
#[derive(Clone, Copy)]
pub(crate) struct Variable {
    pub id: Word,
    pub class: StorageClass,
    /// What it holds.
    pub ty: Word,
}

pub(crate) struct Editor {
    pub module: Module,
    /// The index of each type, constant and variable in the module's list of them.
    positions: HashMap<Word, usize>,
}

pub(crate) fn ids(words: impl IntoIterator<Item = Word>) -> Vec<Operand> {
    words.into_iter().map(Operand::IdRef).collect()
}

/// An instruction with no result.
pub(crate) fn statement(op: Op, operands: Vec<Operand>) -> Instruction {
    Instruction::new(op, None, None, operands)
}

pub(crate) trait Operands {
    fn op(&self) -> Op;
    /// The id that operand `index` names, or 0, which is no id.
    fn id(&self, index: usize) -> Word;
    fn result(&self) -> Word;
}

impl Operands for Instruction {
    fn op(&self) -> Op {
        self.class.opcode
    }

    fn id(&self, index: usize) -> Word {
        self.operands
            .get(index)
            .and_then(Operand::id_ref_any)
            .unwrap_or(0)
    }

    fn result(&self) -> Word {
        self.result_id.unwrap_or(0)
    }
}

impl Editor {
    pub fn load(bytes: &[u8]) -> Result<Self, String> {
        let module = rspirv::dr::load_bytes(bytes);
        let module = module.map_err(|cause| format!("glslang's SPIR-V cannot be read: {cause}"))?;
        let mut editor = Self {
            module,
            positions: HashMap::new(),
        };
        editor.index();
        // Edits put `uint` into types that are declared before it.
        let uint = editor.uint_type();
        let at = editor.positions[&uint];
        editor.module.types_global_values[..=at].rotate_right(1);
        editor.index();
        Ok(editor)
    }

    pub fn words(&self) -> Vec<u32> {
        self.module.assemble()
    }

    fn index(&mut self) {
        let globals = self.module.types_global_values.iter().enumerate();
        self.positions = globals
            .filter_map(|(at, global)| Some((global.result_id?, at)))
            .collect();
    }

    pub fn fresh_id(&mut self) -> Word {
        let header = self
            .module
            .header
            .as_mut()
            .expect("a loaded module has a header");
        header.bound += 1;
        header.bound - 1
    }

    pub fn global(&self, id: Word) -> Option<&Instruction> {
        Some(&self.module.types_global_values[*self.positions.get(&id)?])
    }

    /// Every instruction of every function.
    pub fn code(&self) -> impl Iterator<Item = &Instruction> {
        self.module
            .functions
            .iter()
            .flat_map(|function| function.all_inst_iter())
    }

    /// The ids that any function names.
    pub fn used(&self) -> HashSet<Word> {
        self.code()
            .flat_map(|found| &found.operands)
            .filter_map(Operand::id_ref_any)
            .collect()
    }

    pub fn variables(&self) -> Vec<Variable> {
        let variable = |found: &Instruction| match (found.op(), self.ty(found.result_type?)) {
            (Op::Variable, Type::Pointer(ty)) => Some(Variable {
                id: found.result(),
                class: found.operands[0].unwrap_storage_class(),
                ty,
            }),
            _ => None,
        };
        self.module
            .types_global_values
            .iter()
            .filter_map(variable)
            .collect()
    }

    pub fn ty(&self, id: Word) -> Type {
        let Some(found) = self.global(id) else {
            return Type::Other;
        };
        let literal = |index: usize| found.operands[index].unwrap_literal_bit32();
        match found.op() {
            Op::TypeFloat => Type::Scalar(Number::Float, literal(0)),
            Op::TypeInt if literal(1) == 1 => Type::Scalar(Number::Sint, literal(0)),
            Op::TypeInt => Type::Scalar(Number::Uint, literal(0)),
            Op::TypeVector => Type::Vector(found.id(0), literal(1)),
            Op::TypeMatrix => Type::Matrix(found.id(0), literal(1)),
            Op::TypeArray => Type::Array(found.id(0), self.value(found.id(1))),
            Op::TypeRuntimeArray => Type::Array(found.id(0), None),
            Op::TypeStruct => {
                Type::Struct((0..found.operands.len()).map(|at| found.id(at)).collect())
            }
            Op::TypePointer => Type::Pointer(found.id(1)),
            Op::TypeImage => Type::Image,
            Op::TypeSampler => Type::Sampler,
            Op::TypeSampledImage => Type::Combined(found.id(0)),
            _ => Type::Other,
        }
    }

    /// The kind of number and the components of a 32-bit scalar or vector.
    pub fn vector(&self, ty: Word) -> Option<(Number, u32)> {
        match self.ty(ty) {
            Type::Scalar(number, 32) => Some((number, 1)),
            Type::Vector(scalar, size) => Some((self.vector(scalar)?.0, size)),
            _ => None,
        }
    }

    /// The bits of a scalar constant, with specialization constants at their defaults.
    pub fn value(&self, id: Word) -> Option<u32> {
        let found = self.global(id)?;
        match (found.op(), &found.operands[..]) {
            (Op::Constant | Op::SpecConstant, &[Operand::LiteralBit32(bits)]) => Some(bits),
            (Op::SpecConstantTrue, _) => Some(1),
            (Op::SpecConstantFalse, _) => Some(0),
            (Op::SpecConstantOp, &[Operand::LiteralSpecConstantOpInteger(op), _, _]) => {
                let (a, b) = (self.value(found.id(1))?, self.value(found.id(2))?);
                match op {
                    Op::IAdd => Some(a.wrapping_add(b)),
                    Op::ISub => Some(a.wrapping_sub(b)),
                    Op::IMul => Some(a.wrapping_mul(b)),
                    Op::UDiv | Op::SDiv => a.checked_div(b),
                    Op::ShiftLeftLogical => a.checked_shl(b),
                    Op::ShiftRightLogical | Op::ShiftRightArithmetic => a.checked_shr(b),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// The bits of a scalar constant that no host can specialize.
    pub fn fixed_value(&self, id: Word) -> Option<u32> {
        self.value(id).filter(|_| {
            self.global(id)
                .is_some_and(|found| found.op() == Op::Constant)
        })
    }

    /// Empty for what has no name.
    pub fn name(&self, id: Word) -> &str {
        let mut names = self.module.debug_names.iter();
        let found = names.find(|found| found.op() == Op::Name && found.id(0) == id);
        found.map_or("", |found| found.operands[1].unwrap_literal_string())
    }

    pub fn set_name(&mut self, id: Word, name: &str) {
        let names = &mut self.module.debug_names;
        names.retain(|found| (found.op(), found.id(0)) != (Op::Name, id));
        names.push(statement(Op::Name, vec![Operand::IdRef(id), name.into()]));
    }

    pub fn member_name(&self, ty: Word, member: u32) -> &str {
        let key = [Operand::IdRef(ty), Operand::LiteralBit32(member)];
        let found = self
            .module
            .debug_names
            .iter()
            .find(|found| found.operands.starts_with(&key));
        found.map_or("", |found| found.operands[2].unwrap_literal_string())
    }

    /// The operands of a decoration on `id`, or on one member of it.
    fn decoration(&self, id: Word, member: Option<u32>, kind: Decoration) -> Option<&[Operand]> {
        let mut key = ids([id]);
        key.extend(member.map(Operand::LiteralBit32));
        key.push(Operand::Decoration(kind));
        self.module
            .annotations
            .iter()
            .find_map(|found| found.operands.strip_prefix(&key[..]))
    }

    pub fn has(&self, id: Word, member: Option<u32>, kind: Decoration) -> bool {
        self.decoration(id, member, kind).is_some()
    }

    pub fn number(&self, id: Word, member: Option<u32>, kind: Decoration) -> Option<u32> {
        Some(
            self.decoration(id, member, kind)?
                .first()?
                .unwrap_literal_bit32(),
        )
    }

    pub fn is_built_in(&self, id: Word, member: Option<u32>, which: BuiltIn) -> bool {
        self.decoration(id, member, Decoration::BuiltIn) == Some(&[Operand::BuiltIn(which)])
    }

    /// Gives `id` a decoration, in place of any that it has of that kind.
    pub fn decorate(&mut self, id: Word, kind: Decoration, number: Option<u32>) {
        let mut operands = vec![Operand::IdRef(id), Operand::Decoration(kind)];
        self.module
            .annotations
            .retain(|found| !found.operands.starts_with(&operands));
        operands.extend(number.map(Operand::LiteralBit32));
        self.module
            .annotations
            .push(statement(Op::Decorate, operands));
    }

    /// The type or constant that is declared so, added if the module lacks it.
    pub fn declare(&mut self, op: Op, ty: Option<Word>, operands: Vec<Operand>) -> Word {
        let mut globals = self.module.types_global_values.iter();
        let same = |found: &&Instruction| {
            found.op() == op && found.result_type == ty && found.operands == operands
        };
        match globals.find(same) {
            Some(found) => found.result(),
            None => self.add_global(op, ty, operands),
        }
    }

    fn add_global(&mut self, op: Op, ty: Option<Word>, operands: Vec<Operand>) -> Word {
        let id = self.fresh_id();
        let globals = &mut self.module.types_global_values;
        self.positions.insert(id, globals.len());
        globals.push(Instruction::new(op, ty, Some(id), operands));
        id
    }

    pub fn uint_type(&mut self) -> Word {
        self.declare(Op::TypeInt, None, [32, 0].map(Operand::LiteralBit32).into())
    }

    pub fn uint(&mut self, value: u32) -> Word {
        let ty = self.uint_type();
        self.constant(ty, value)
    }

    pub fn constant(&mut self, ty: Word, bits: u32) -> Word {
        self.declare(Op::Constant, Some(ty), vec![Operand::LiteralBit32(bits)])
    }

    pub fn require(&mut self, capability: Capability) {
        let wanted = statement(Op::Capability, vec![Operand::Capability(capability)]);
        if !self.module.capabilities.contains(&wanted) {
            self.module.capabilities.push(wanted);
        }
    }

    /// Gives a function the type that its result and parameters have now.
    pub fn retype(&mut self, function: &mut Function) {
        let all = function.def.iter().chain(&function.parameters);
        let signature = ids(all.filter_map(|found| found.result_type));
        if let Some(definition) = &mut function.def {
            definition.operands[1] =
                Operand::IdRef(self.declare(Op::TypeFunction, None, signature));
        }
    }

    pub fn pointer_type(&mut self, class: StorageClass, ty: Word) -> Word {
        self.declare(
            Op::TypePointer,
            None,
            vec![Operand::StorageClass(class), Operand::IdRef(ty)],
        )
    }

    pub fn add_variable(&mut self, class: StorageClass, ty: Word, name: &str) -> Word {
        let pointer = self.pointer_type(class, ty);
        let id = self.add_global(
            Op::Variable,
            Some(pointer),
            vec![Operand::StorageClass(class)],
        );
        self.set_name(id, name);
        // From SPIR-V 1.4, an entry point lists its resources too.
        if self
            .module
            .header
            .as_ref()
            .is_some_and(|header| header.version() >= (1, 4))
        {
            self.module.entry_points[0].operands.extend(ids([id]));
        }
        id
    }

    /// Gives `to` the decorations of `from` that are of a wanted kind.
    pub fn copy_decorations(
        &mut self,
        from: Word,
        to: Word,
        is_wanted: impl Fn(Decoration) -> bool,
    ) {
        let mut copies = self.module.annotations.clone();
        copies.retain(|found| {
            (found.op(), found.id(0)) == (Op::Decorate, from)
                && is_wanted(found.operands[1].unwrap_decoration())
        });
        copies
            .iter_mut()
            .for_each(|copy| copy.operands[0] = Operand::IdRef(to));
        self.module.annotations.extend(copies);
    }

    /// The same instruction, with a result of its own.
    pub fn copy(&mut self, original: &Instruction) -> Instruction {
        let mut copy = original.clone();
        copy.result_id = copy.result_id.map(|_| self.fresh_id());
        copy
    }

    /// Appends a call of one of GLSL's built-in functions.
    pub fn call_built_in(
        &mut self,
        code: &mut Vec<Instruction>,
        function: GlslStd450Op,
        ty: Word,
        arguments: &[Word],
    ) -> Word {
        let mut imports = self.module.ext_inst_imports.iter();
        let standard = imports.find(|import| import.operands == ["GLSL.std.450".into()]);
        let head = [
            Operand::IdRef(standard.map_or(0, Operands::result)),
            Operand::LiteralExtInstInteger(function as u32),
        ];
        self.emit(
            code,
            Op::ExtInst,
            ty,
            [&head[..], &ids(arguments.iter().copied())].concat(),
        )
    }

    /// Appends `index`, kept below `length`, in the form by which a replay knows that upstream is undefined past it.
    pub fn checked_index(&mut self, code: &mut Vec<Instruction>, index: Word, length: u32) -> Word {
        let (uint, last) = (self.uint_type(), self.uint(length.max(1) - 1));
        let checked = self.call_built_in(code, GlslStd450Op::UMin, uint, &[index, last]);
        self.set_name(checked, shaderport_ir::front::spirv::CHECKED_INDEX);
        checked
    }

    /// Appends `base + index * stride`.
    pub fn add_scaled(
        &mut self,
        code: &mut Vec<Instruction>,
        base: Word,
        index: Word,
        stride: u32,
    ) -> Word {
        let (uint, stride) = (self.uint_type(), self.uint(stride));
        let step = self.emit(code, Op::IMul, uint, ids([index, stride]));
        self.emit(code, Op::IAdd, uint, ids([base, step]))
    }

    /// Appends an instruction to `code`, and gives its result.
    pub fn emit(
        &mut self,
        code: &mut Vec<Instruction>,
        op: Op,
        ty: Word,
        operands: Vec<Operand>,
    ) -> Word {
        let id = self.fresh_id();
        code.push(Instruction::new(op, Some(ty), Some(id), operands));
        id
    }

    /// Moves the globals that `is_late` picks after the others.
    pub fn reorder(&mut self, is_late: impl Fn(&Instruction) -> bool) {
        self.module.types_global_values.sort_by_key(is_late);
        self.index();
    }

    /// Takes out the names and decorations of `gone`, and the declarations of those that are global.
    pub fn remove(&mut self, gone: &HashSet<Word>) {
        let module = &mut self.module;
        module
            .types_global_values
            .retain(|found| !gone.contains(&found.result()));
        module
            .debug_names
            .retain(|found| !gone.contains(&found.id(0)));
        module
            .annotations
            .retain(|found| !gone.contains(&found.id(0)));
        for entry in &mut module.entry_points {
            entry
                .operands
                .retain(|operand| operand.id_ref_any().is_none_or(|id| !gone.contains(&id)));
        }
        self.index();
    }
}
