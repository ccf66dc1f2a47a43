//! A SPIR-V module, with the look-ups and additions that its edits share.

use std::collections::{HashMap, HashSet};
use std::ops::{Deref, DerefMut};

use rspirv::dr::{Function, Instruction, Operand};
use rspirv::spirv::{Capability, Decoration, GlslStd450Op, Op, StorageClass, Word};
use shaderport_ir::front::spirv::module::Module;
pub(crate) use shaderport_ir::front::spirv::module::{Operands, Target};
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
    module: Module,
    /// The type of every value, as it was before the rewrite that is under way.
    pub types: HashMap<Word, Word>,
    /// The block that is being rewritten, so far.
    pub code: Vec<Instruction>,
    /// The `OpLine` in force there.
    pub line: Option<Instruction>,
}

impl Deref for Editor {
    type Target = Module;

    fn deref(&self) -> &Module {
        &self.module
    }
}

impl DerefMut for Editor {
    fn deref_mut(&mut self) -> &mut Module {
        &mut self.module
    }
}

pub(crate) fn ids(words: impl IntoIterator<Item = Word>) -> Vec<Operand> {
    words.into_iter().map(Operand::IdRef).collect()
}

/// An instruction with no result.
pub(crate) fn statement(op: Op, operands: Vec<Operand>) -> Instruction {
    Instruction::new(op, None, None, operands)
}

/// One spelling for a semantic: `SV_Target` is `SV_TARGET0`.
pub(crate) fn numbered(semantic: &str) -> String {
    let has_number = semantic.ends_with(|last: char| last.is_ascii_digit());
    semantic.to_ascii_uppercase() + if has_number { "" } else { "0" }
}

impl Editor {
    pub fn new(module: Module) -> Self {
        let mut editor = Self {
            module,
            types: HashMap::new(),
            code: Vec::new(),
            line: None,
        };
        // Edits put `uint` into types that are declared before it.
        let uint = editor.uint_type();
        editor.reorder(|found| found.result() != uint);
        editor
    }

    fn index(&mut self) {
        self.index_globals();
        let typed = |found: &Instruction| found.result_id.zip(found.result_type);
        self.types = self.raw.all_inst_iter().filter_map(typed).collect();
    }

    /// Hands each instruction of each function to `edit`, which emits or keeps what takes its place.
    pub fn rewrite(&mut self, mut edit: impl FnMut(&mut Self, Instruction)) {
        let mut functions = std::mem::take(&mut self.raw.functions);
        for block in functions.iter_mut().flat_map(|own| &mut own.blocks) {
            for found in std::mem::take(&mut block.instructions) {
                if found.op() == Op::Line {
                    self.line = Some(found.clone());
                }
                edit(self, found);
            }
            block.instructions = std::mem::take(&mut self.code);
        }
        self.raw.functions.splice(..0, functions);
        self.index();
    }

    pub fn fresh_id(&mut self) -> Word {
        let header = self.raw.header.as_mut().expect("it was loaded with one");
        header.bound += 1;
        header.bound - 1
    }

    /// Every instruction of every function.
    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.raw.functions.iter().flat_map(Function::all_inst_iter)
    }

    /// The ids that any function names.
    pub fn used(&self) -> HashSet<Word> {
        let operands = self.instructions().flat_map(|found| &found.operands);
        operands.filter_map(Operand::id_ref_any).collect()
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
        let globals = self.raw.types_global_values.iter();
        globals.filter_map(variable).collect()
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
        self.value(id)
            .filter(|_| self.global(id).map(Operands::op) == Some(Op::Constant))
    }

    /// A type without the arrays around it.
    pub fn innermost(&self, mut ty: Word) -> Word {
        while let Type::Array(element, _) = self.ty(ty) {
            ty = element;
        }
        ty
    }

    /// A block goes by its type's name, and not by its instance's. In HLSL several may have one type.
    pub fn declared_name(&self, Variable { id, ty, .. }: Variable) -> &str {
        let ty = self.innermost(ty);
        let is_block = self.has(ty, Decoration::Block) || self.has(ty, Decoration::BufferBlock);
        let is_own = self.is_hlsl && !self.name(id).is_empty();
        self.name(if is_block && !is_own { ty } else { id })
    }

    /// The name of a member of the struct `ty`, after that of the `whole` if it has one.
    pub fn path(&self, whole: &str, ty: Word, member: u32) -> String {
        let path = format!("{whole}.{}", self.name((ty, member)));
        path.trim_matches('.').to_owned()
    }

    pub fn set_name(&mut self, target: impl Into<Target>, name: &str) {
        self.names.insert(target.into(), name.to_owned());
    }

    /// Gives `target` a decoration, in place of any that it has of that kind.
    pub fn decorate(&mut self, target: impl Into<Target>, kind: Decoration, number: Option<u32>) {
        let key = (target.into(), kind);
        self.decorations.insert(key, number.map(Operand::from));
    }

    pub fn undecorate(&mut self, id: Word, kind: Decoration) {
        self.decorations.remove(&(id.into(), kind));
    }

    /// What Direct3D knows an input or an output by, as [`numbered`] spells it.
    pub fn semantic(&self, id: Word) -> Option<&str> {
        match self
            .decorations
            .get(&(id.into(), Decoration::UserSemantic))?
        {
            Some(Operand::LiteralString(semantic)) => Some(semantic),
            _ => None,
        }
    }

    pub fn set_semantic(&mut self, id: Word, semantic: &str) {
        let key = (id.into(), Decoration::UserSemantic);
        self.decorations
            .insert(key, Some(numbered(semantic).into()));
    }

    /// Gives `to` the decorations of `from` that are of a wanted kind.
    pub fn copy_decorations(&mut self, from: Word, to: Word, wants: impl Fn(Decoration) -> bool) {
        for ((target, kind), operand) in self.decorations.clone() {
            if target == from.into() && wants(kind) {
                self.decorations.insert((to.into(), kind), operand);
            }
        }
    }

    /// The type or constant that is declared so, added if the module lacks it.
    pub fn declare(&mut self, op: Op, ty: Option<Word>, operands: Vec<Operand>) -> Word {
        let same = |found: &&Instruction| {
            found.op() == op && found.result_type == ty && found.operands == operands
        };
        match self.raw.types_global_values.iter().find(same) {
            Some(found) => found.result(),
            None => self.add_global(op, ty, operands),
        }
    }

    fn add_global(&mut self, op: Op, ty: Option<Word>, operands: Vec<Operand>) -> Word {
        let id = self.fresh_id();
        let globals = &mut self.module.raw.types_global_values;
        self.module.positions.insert(id, globals.len());
        globals.push(Instruction::new(op, ty, Some(id), operands));
        id
    }

    pub fn uint_type(&mut self) -> Word {
        self.declare(Op::TypeInt, None, vec![32u32.into(), 0u32.into()])
    }

    pub fn pointer_type(&mut self, class: StorageClass, ty: Word) -> Word {
        let operands = vec![class.into(), Operand::IdRef(ty)];
        self.declare(Op::TypePointer, None, operands)
    }

    pub fn uint(&mut self, value: u32) -> Word {
        let ty = self.uint_type();
        self.constant(ty, value)
    }

    /// A scalar, or a vector with these bits in each component.
    pub fn constant(&mut self, ty: Word, bits: u32) -> Word {
        let Type::Vector(scalar, size) = self.ty(ty) else {
            return self.declare(Op::Constant, Some(ty), vec![bits.into()]);
        };
        let parts = vec![self.constant(scalar, bits); size as usize];
        self.declare(Op::ConstantComposite, Some(ty), ids(parts))
    }

    pub fn require(&mut self, capability: Capability) {
        let wanted = statement(Op::Capability, vec![capability.into()]);
        if !self.raw.capabilities.contains(&wanted) {
            self.raw.capabilities.push(wanted);
        }
    }

    /// Gives a function the type that its result and parameters have now.
    pub fn retype(&mut self, function: &mut Function) {
        let all = function.def.iter().chain(&function.parameters);
        let signature = ids(all.filter_map(|found| found.result_type));
        let ty = self.declare(Op::TypeFunction, None, signature);
        if let Some(definition) = &mut function.def {
            definition.operands[1] = Operand::IdRef(ty);
        }
    }

    pub fn add_variable(&mut self, class: StorageClass, ty: Word, name: &str) -> Word {
        let pointer = self.pointer_type(class, ty);
        let id = self.add_global(Op::Variable, Some(pointer), vec![class.into()]);
        self.set_name(id, name);
        // From SPIR-V 1.4, an entry point lists its resources too.
        if self.raw.header.as_ref().map(|header| header.version()) >= Some((1, 4)) {
            self.raw.entry_points[0].operands.extend(ids([id]));
        }
        id
    }

    /// Appends an instruction to the block that is being rewritten.
    pub fn keep(&mut self, instruction: Instruction) {
        self.code.push(instruction);
    }

    /// Appends a new instruction, and gives its result.
    pub fn emit(&mut self, op: Op, ty: Word, operands: Vec<Operand>) -> Word {
        let id = self.fresh_id();
        self.keep(Instruction::new(op, Some(ty), Some(id), operands));
        id
    }

    pub fn extract(&mut self, ty: Word, whole: Word, index: u32) -> Word {
        let operands = vec![Operand::IdRef(whole), index.into()];
        self.emit(Op::CompositeExtract, ty, operands)
    }

    /// Appends a call of one of GLSL's built-in functions.
    pub fn call_built_in(&mut self, function: GlslStd450Op, ty: Word, arguments: &[Word]) -> Word {
        let (name, mut imports) = (
            vec!["GLSL.std.450".into()],
            self.raw.ext_inst_imports.iter(),
        );
        let standard = imports
            .find(|import| import.operands == name)
            .map(Operands::result);
        let standard = standard.unwrap_or_else(|| {
            let id = self.fresh_id();
            (self.raw.ext_inst_imports).push(Instruction::new(
                Op::ExtInstImport,
                None,
                Some(id),
                name,
            ));
            id
        });
        let mut operands = ids([&[standard], arguments].concat());
        operands.insert(1, Operand::LiteralExtInstInteger(function as u32));
        self.emit(Op::ExtInst, ty, operands)
    }

    /// Appends `index`, kept below `length`, in the form by which a replay knows that upstream is undefined past it.
    pub fn checked_index(&mut self, index: Word, length: u32) -> Word {
        let (uint, last) = (self.uint_type(), self.uint(length.max(1) - 1));
        let checked = self.call_built_in(GlslStd450Op::UMin, uint, &[index, last]);
        self.set_name(checked, shaderport_ir::front::spirv::CHECKED_INDEX);
        checked
    }

    /// Appends `base + index * stride`.
    pub fn add_scaled(&mut self, base: Word, index: Word, stride: u32) -> Word {
        let (uint, stride) = (self.uint_type(), self.uint(stride));
        let step = self.emit(Op::IMul, uint, ids([index, stride]));
        self.emit(Op::IAdd, uint, ids([base, step]))
    }

    /// Moves the globals that `is_late` picks after the others.
    pub fn reorder(&mut self, is_late: impl Fn(&Instruction) -> bool) {
        self.raw.types_global_values.sort_by_key(is_late);
        self.index();
    }

    /// Takes out the names and decorations of `gone`, and the declarations of those that are global.
    pub fn remove(&mut self, gone: &HashSet<Word>) {
        let (module, stays) = (&mut self.module, |id: Word| !gone.contains(&id));
        (module.raw.types_global_values).retain(|found| stays(found.result()));
        module.names.retain(|target, _| stays(target.0));
        module.decorations.retain(|(target, _), _| stays(target.0));
        for entry in &mut module.raw.entry_points {
            (entry.operands).retain(|operand| operand.id_ref_any().is_none_or(stays));
        }
        self.index();
    }
}
