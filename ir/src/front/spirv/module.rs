//! A SPIR-V module with its names and decorations in tables. The oracle edits one, and the front end reads one.

use std::collections::{BTreeMap, HashMap};

use rspirv::binary::Assemble;
use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{
    BuiltIn, Decoration, Dim, ExecutionMode, ImageFormat, Op, SourceLanguage, Word,
};
use shaderport_webgpu::{Dimension, Format};

use crate::code::op::Kind;
use crate::code::types::Texture;

/// An id, or a member of a struct type.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Target(pub Word, pub Option<u32>);

impl From<Word> for Target {
    fn from(id: Word) -> Self {
        Self(id, None)
    }
}

impl From<(Word, u32)> for Target {
    fn from((ty, member): (Word, u32)) -> Self {
        Self(ty, Some(member))
    }
}

pub trait Operands {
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
        let operand = self.operands.get(index);
        operand.and_then(Operand::id_ref_any).unwrap_or(0)
    }

    fn result(&self) -> Word {
        self.result_id.unwrap_or(0)
    }
}

#[derive(Clone)]
pub struct Module {
    /// All but the names, the decorations and the source's text.
    pub raw: dr::Module,
    /// Its source is HLSL, so it means what Direct3D says.
    pub is_hlsl: bool,
    pub names: BTreeMap<Target, String>,
    /// Each with its operand, if it has one.
    pub decorations: BTreeMap<(Target, Decoration), Option<Operand>>,
    /// The index of each type, constant and variable in the module's list of them.
    pub positions: HashMap<Word, usize>,
}

impl Module {
    pub fn load(words: &[u32]) -> Result<Self, String> {
        let mut raw =
            dr::load_words(words).map_err(|cause| format!("the SPIR-V cannot be read: {cause}"))?;
        let mut sources = raw.debug_string_source.iter();
        let is_hlsl = sources.any(|it| it.operands.first() == Some(&SourceLanguage::HLSL.into()));
        raw.debug_module_processed.clear();
        raw.debug_string_source.retain(|it| it.op() == Op::String);
        let (mut names, mut decorations) = (BTreeMap::new(), BTreeMap::new());
        for found in raw.debug_names.drain(..).chain(raw.annotations.drain(..)) {
            let (target, rest) = match &found.operands[..] {
                [_, Operand::LiteralBit32(at), rest @ ..] => ((found.id(0), *at).into(), rest),
                all => (found.id(0).into(), &all[1..]),
            };
            match rest {
                [Operand::LiteralString(name)] => drop(names.insert(target, name.clone())),
                [Operand::Decoration(kind), rest @ ..] => {
                    decorations.insert((target, *kind), rest.first().cloned());
                }
                _ => {}
            }
        }
        let mut module = Self {
            raw,
            is_hlsl,
            names,
            decorations,
            positions: HashMap::new(),
        };
        module.index_globals();
        Ok(module)
    }

    pub fn words(&self) -> Vec<u32> {
        let about = |Target(id, member), [on_id, on_member]: [Op; 2], rest: Vec<Operand>| {
            let target = [Some(Operand::IdRef(id)), member.map(Operand::from)];
            let operands = target.into_iter().flatten().chain(rest).collect();
            Instruction::new(member.map_or(on_id, |_| on_member), None, None, operands)
        };
        let mut raw = self.raw.clone();
        if self.is_hlsl {
            let operands = vec![SourceLanguage::HLSL.into(), 0u32.into()];
            (raw.debug_string_source).push(Instruction::new(Op::Source, None, None, operands));
        }
        for (&target, name) in &self.names {
            let ops = [Op::Name, Op::MemberName];
            (raw.debug_names).push(about(target, ops, vec![name.clone().into()]));
        }
        for (&(target, kind), operand) in &self.decorations {
            let operands = [kind.into()].into_iter().chain(operand.clone()).collect();
            (raw.annotations).push(about(target, [Op::Decorate, Op::MemberDecorate], operands));
        }
        raw.assemble()
    }

    pub fn index_globals(&mut self) {
        let globals = self.raw.types_global_values.iter();
        self.positions = globals.map(Operands::result).zip(0..).collect();
        self.positions.remove(&0);
    }

    pub fn global(&self, id: Word) -> Option<&Instruction> {
        Some(&self.raw.types_global_values[*self.positions.get(&id)?])
    }

    /// Empty for what has no name.
    pub fn name(&self, target: impl Into<Target>) -> &str {
        self.names.get(&target.into()).map_or("", String::as_str)
    }

    pub fn has(&self, target: impl Into<Target>, kind: Decoration) -> bool {
        self.decorations.contains_key(&(target.into(), kind))
    }

    pub fn number(&self, target: impl Into<Target>, kind: Decoration) -> Option<u32> {
        match self.decorations.get(&(target.into(), kind))? {
            Some(Operand::LiteralBit32(number)) => Some(*number),
            _ => None,
        }
    }

    pub fn built_in(&self, target: impl Into<Target>) -> Option<BuiltIn> {
        match self
            .decorations
            .get(&(target.into(), Decoration::BuiltIn))?
        {
            Some(Operand::BuiltIn(name)) => Some(*name),
            _ => None,
        }
    }

    /// The operands of an execution mode, if the entry point has it.
    pub fn mode(&self, mode: ExecutionMode) -> Option<&[Operand]> {
        let mut modes = self.raw.execution_modes.iter();
        modes.find_map(|found| found.operands[1..].strip_prefix(&[mode.into()]))
    }

    /// The size of a workgroup where no constant gives it, and zeros in a stage that has none.
    pub fn workgroup(&self) -> [u32; 3] {
        let size = self.mode(ExecutionMode::LocalSize);
        [0, 1, 2].map(|axis| size.map_or(0, |size| size[axis].unwrap_literal_bit32()))
    }

    /// What kind of number a scalar type is, if the code has that kind.
    pub fn kind(&self, ty: Word) -> Option<Kind> {
        use Operand::LiteralBit32 as Is;
        let declaration = self.global(ty)?;
        Some(match (declaration.op(), &declaration.operands[..]) {
            (Op::TypeBool, _) => Kind::Bool,
            (Op::TypeFloat, [Is(32)]) => Kind::Float,
            (Op::TypeFloat, [Is(16)]) => Kind::Half,
            (Op::TypeInt, [Is(32), Is(0)]) => Kind::Uint,
            (Op::TypeInt, [Is(32), _]) => Kind::Sint,
            _ => return None,
        })
    }

    /// What an image type is, if WebGPU has such textures.
    pub fn texture(&self, ty: Word) -> Option<Texture> {
        let image = self.global(ty)?;
        let is = |at: usize, value: u32| image.operands[at] == value.into();
        Some(Texture {
            dimension: match (image.operands[1].unwrap_dim(), is(3, 1)) {
                (Dim::Dim1D, false) => Dimension::D1,
                (Dim::Dim2D, false) => Dimension::D2,
                (Dim::Dim2D, true) => Dimension::D2Array,
                (Dim::Dim3D, false) => Dimension::D3,
                (Dim::DimCube, false) => Dimension::Cube,
                (Dim::DimCube, true) => Dimension::CubeArray,
                _ => return None,
            },
            kind: self.kind(image.id(0))?,
            is_depth: is(2, 1),
            is_multisampled: is(4, 1),
            is_storage: is(5, 2),
            // Slang guesses one for a sampled texture too, where it means nothing.
            format: format_of(image.operands[6].unwrap_image_format()).filter(|_| is(5, 2)),
        })
    }
}

/// SPIR-V's `Rgba8Snorm` is GLSL's `rgba8_snorm`.
pub fn format_of(format: ImageFormat) -> Option<Format> {
    let (name, mut all) = (format!("{format:?}"), Format::ALL.iter().copied());
    all.find(|it| name.eq_ignore_ascii_case(&it.glsl_name().replace('_', "")))
}
