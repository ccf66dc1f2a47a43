//! A SPIR-V module, with the look-ups and additions that its edits share.

use std::collections::{HashMap, HashSet};

use rspirv::binary::Assemble;
use rspirv::dr::{Instruction, Module, Operand};
use rspirv::spirv::{BuiltIn, Decoration, Op, StorageClass, Word};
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

pub(crate) trait Parts {
    fn op(&self) -> Op;
    /// The id that operand `index` names, or 0, which is no id.
    fn id(&self, index: usize) -> Word;
    fn result(&self) -> Word;
}

impl Parts for Instruction {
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

    /// Empty for what has no name.
    pub fn name(&self, id: Word) -> &str {
        let mut names = self.module.debug_names.iter();
        let found = names.find(|found| found.op() == Op::Name && found.id(0) == id);
        found.map_or("", |found| found.operands[1].unwrap_literal_string())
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
        self.declare(Op::Constant, Some(ty), vec![Operand::LiteralBit32(value)])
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
        self.module
            .debug_names
            .push(statement(Op::Name, vec![Operand::IdRef(id), name.into()]));
        id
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
