//! Variables, structs and functions.

use super::*;
use shaderport_webgpu::image::LoweredImage;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Direction {
    In,
    Out,
    InOut,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Binding {
    pub group: u32,
    /// The number that the source asks for.
    pub declared: Option<u32>,
    /// The number in the WGSL, settled by `lower::bindings`.
    pub number: u32,
    /// The class that `declared` counts in, where a language numbers each kind of resource apart.
    pub class: Option<RegisterClass>,
}

/// Direct3D's `b`, `t`, `u` and `s`. Of two that ask for one binding, the earlier class keeps it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum RegisterClass {
    Constants,
    ReadOnly,
    ReadWrite,
    Sampler,
}

impl Binding {
    /// The number that it takes if the declared one is taken.
    pub fn second_choice(self) -> Option<u32> {
        const APART: u32 = 100;
        Some(self.declared? + self.class.map_or(0, |class| APART * class as u32))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Packing {
    Std140,
    Std430,
    /// Everything is aligned as its components are.
    Scalar,
    /// Direct3D's constant buffers: as `Scalar`, but no vector crosses a register of 16 bytes, and each matrix
    /// vector, array element and struct starts one.
    Registers,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Space {
    Uniform,
    PushConstant,
    Storage { written: bool },
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Class {
    #[default]
    Local,
    /// Local or global. A constant macro is one too.
    Constant,
    Parameter(Direction),
    Private,
    Shared,
    /// A specialization constant, or a constant that depends on one.
    Override(Option<u32>),
    Input(Varying),
    Output(Varying),
    /// A uniform outside any block.
    LooseUniform,
    /// The one variable of a block. The members of an anonymous block are reached through it too.
    Block(Space, Packing),
    /// A texture, an image or a sampler.
    Handle,
}

impl Class {
    /// Whether the host binds it.
    pub fn is_resource(self) -> bool {
        matches!(self, Class::Handle | Class::Block(..))
    }
}

/// What a variable is of an `in` or `out` block.
#[derive(Clone, Debug)]
pub(crate) enum BlockRole {
    Instance,
    /// Of the block of this name, which has no instance.
    MemberOf(SmolStr),
    /// A local struct of the entry point, filled from inputs or copied to outputs. `lower::signatures` dissolves it.
    Signature,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Variable {
    pub name: SmolStr,
    pub ty: Type,
    pub class: Class,
    pub origin: Origin,
    pub global: bool,
    /// A global's initialiser, or a parameter's default argument. A local's is in its statement.
    pub init: Option<Expr>,
    /// A constant's value, or a specialization constant's default.
    pub value: Option<Rc<[Number]>>,
    pub binding: Binding,
    /// Declared `const`, `readonly` or the like.
    pub read_only: bool,
    /// Declared `coherent` or `volatile`.
    pub coherent: bool,
    /// The arithmetic that feeds it must be done as it is written.
    pub precise: bool,
    pub precision: Precision,
    /// What the host binds for it, if it was an image that the target cannot bind.
    pub lowered: Option<Rc<LoweredImage>>,
    pub block: Option<BlockRole>,
    /// What pairs a varying with the other stage's, if not its name.
    pub semantic: Option<SmolStr>,
    /// The name is ours, not the author's, so it yields when two collide.
    pub invented: bool,
    /// The language declares it, not the author.
    pub predeclared: Option<Predeclared>,
    /// Made from a `#define`.
    pub from_macro: bool,
    /// The wiring of an entry-point parameter.
    pub varying: Option<Varying>,
    /// The combined sampler that this is the sampler of.
    pub split_from: Option<VarId>,
    /// A uniform block that became a storage buffer for its layout.
    pub was_uniform: bool,
    /// A read filters this texture, or filters through this sampler.
    pub filtered: bool,
    /// Something writes to it after its declaration. Known once `lower::mutability` has run.
    pub assigned: bool,
    /// The comments above a parameter, and those that trail it.
    pub notes: Vec<Note>,
}

impl Variable {
    pub fn new(name: impl Into<SmolStr>, ty: Type, class: Class) -> Self {
        Variable {
            name: name.into(),
            ty,
            class,
            global: !matches!(class, Class::Local | Class::Parameter(_)),
            ..Variable::default()
        }
    }

    pub fn invented(name: impl Into<SmolStr>, ty: Type, class: Class) -> Self {
        Variable {
            invented: true,
            ..Variable::new(name, ty, class)
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Field {
    pub name: SmolStr,
    pub ty: Type,
    pub origin: Origin,
    /// The notes between the previous field and this one.
    pub notes: Vec<Note>,
    /// `layout(offset = N)` until `lower::layout` has run, then the field's place.
    pub offset: Option<u32>,
    pub align: Option<u32>,
    /// The `@size` that puts the next field in its place.
    pub size: Option<u32>,
    /// For a block's member: its size in bytes, and its type before it took its stored one.
    pub bytes: u32,
    pub declared: Option<Type>,
    pub placement: Option<std::rc::Rc<crate::placement::Placement>>,
    pub row_major: bool,
    pub varying: Option<Varying>,
    pub coherent: bool,
    pub precise: bool,
    pub precision: Precision,
    /// Every load and store of it is atomic, though no atomic function changes it.
    pub atomic: bool,
    /// A texture that has moved out of the struct, or an input that nothing feeds.
    pub removed: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Struct {
    pub name: SmolStr,
    pub fields: Vec<Field>,
    /// The notes after the last field.
    pub closing: Vec<Note>,
    /// A block's size in bytes, once it is laid out.
    pub block_size: Option<u32>,
    /// It holds the entry point's inputs or outputs.
    pub is_interface: bool,
    /// It is a block whose one field is the whole resource, and is printed as that field.
    pub bare: Option<BufferKind>,
    /// The members that a host fills, where the fields that WGSL has for them are others.
    pub declared_fields: Option<Vec<Field>>,
    pub origin: Origin,
}

/// What a bare block is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BufferKind {
    Constants,
    /// An array of any type.
    Structured {
        writable: bool,
    },
    /// An array of words, addressed in bytes.
    Raw {
        writable: bool,
    },
    Counter,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Function {
    pub name: SmolStr,
    pub params: Vec<VarId>,
    pub result: Type,
    pub body: Block,
    /// Its result is declared `precise`.
    pub precise: bool,
    pub precision: Precision,
    /// False for a prototype.
    pub defined: bool,
    pub origin: Origin,
    /// What WGSL cannot express in it: errors only if the function is reached.
    pub refusals: Vec<Problem>,
    /// It takes derivatives, and is printed with leave to do so in any control flow.
    pub allows_divergence: bool,
}
