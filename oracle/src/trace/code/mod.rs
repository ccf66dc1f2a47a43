//! One form of scalar code for both sides, so that an operation means the same in either.
//!
//! Every value is a register that holds an `f64`: floats as they are, integers by their value,
//! booleans as 0 or 1, and pointers as an address in a [`Space`] that the code knows statically.
//! Shaders do not recurse, so each function has registers of its own and no frame.
//! Constructing, splitting and copying a value rename registers and cost nothing at run time.

mod builder;
mod library;
pub(super) mod op;
pub(super) mod spirv;
mod types;
pub(super) mod wgsl;

use op::{Kind, Op};

pub(super) type Register = u32;
/// A place in the code while it is built, and an instruction's index afterwards.
pub(super) type Label = u32;
/// `Err` names what the replay does not model.
pub(super) type Modelled<T> = Result<T, String>;

/// A buffer's address is its binding's index times this, plus a byte offset.
pub(super) const BUFFER_SPAN: u64 = 1 << 32;

/// A line of a shader's file. Line 0 is code that the author did not write.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Site {
    pub line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Space {
    /// Addresses are registers.
    Private,
    /// Addresses count scalars.
    Workgroup,
    Buffer,
    /// An address is the index of a texture's or sampler's binding, and is its own value.
    Handle,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Address {
    pub space: Space,
    pub base: Register,
    pub offset: u32,
}

/// The memory that a barrier orders.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Fences {
    pub workgroup: bool,
    pub buffers: bool,
    pub images: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Atomic {
    /// `None` exchanges.
    pub op: Option<Op>,
    pub value: Register,
    /// It writes only where the old value equals this.
    pub expected: Option<Register>,
}

#[derive(Clone, Debug)]
pub(super) enum Instruction {
    Compute {
        op: Op,
        kind: Kind,
        to: Register,
        args: [Register; 4],
        count: u8,
    },
    Move {
        to: Register,
        from: Register,
    },
    Fill {
        to: Register,
        count: u32,
        from: Register,
    },
    /// A move by which the author chose a component or an element.
    Pick {
        to: Register,
        from: Register,
        index: u32,
    },
    /// The address of an element. A `count` of 0 means as many as the buffer holds.
    Index {
        to: Register,
        of: Address,
        index: Register,
        stride: u32,
        count: u32,
    },
    Load {
        to: Register,
        at: Address,
        kind: Kind,
    },
    Store {
        from: Register,
        at: Address,
        kind: Kind,
    },
    Atomic {
        to: Register,
        at: Address,
        kind: Kind,
        atomic: Atomic,
    },
    Length {
        to: Register,
        of: Address,
        stride: u32,
    },
    Image(Box<ImageAccess>),
    Derivative {
        to: Register,
        from: Register,
        axis: usize,
        grain: Grain,
    },
    Jump(Label),
    /// Goes on if the condition holds.
    Branch {
        condition: Register,
        otherwise: Label,
    },
    Call(Label),
    Return,
    Discard {
        /// The invocation runs on, for its neighbours' derivatives.
        demotes: bool,
    },
    Barrier {
        waits: bool,
        fences: Fences,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Grain {
    Fine,
    Coarse,
    Either,
    /// Taken only to choose a mip level.
    ForLevel,
}

#[derive(Clone, Debug)]
pub(super) struct ImageAccess {
    pub image: Register,
    /// With the layer last.
    pub coordinates: Vec<Register>,
    pub offset: Vec<Register>,
    pub action: Action,
    pub kind: Kind,
    pub to: Vec<Register>,
}

#[derive(Clone, Debug)]
pub(super) enum Action {
    Sample {
        sampler: Register,
        level: Level,
        reference: Option<Register>,
        /// The channel to gather.
        gather: Option<Register>,
    },
    Load {
        level: Option<Register>,
        sample: Option<Register>,
    },
    Store(Vec<Register>),
    Atomic(Atomic),
    /// Its extent, and then its layers.
    Size(Option<Register>),
    Levels,
    Samples,
}

#[derive(Clone, Debug)]
pub(super) enum Level {
    Zero,
    Exact(Register),
    Gradients {
        along: [Vec<Register>; 2],
        bias: Option<Register>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum BuiltIn {
    Position,
    VertexIndex,
    InstanceIndex,
    FrontFacing,
    Depth,
    GlobalId,
    LocalId,
    LocalIndex,
    GroupId,
    Groups,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Interpolation {
    Perspective,
    Linear,
    Flat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Slot {
    BuiltIn(BuiltIn),
    Location(u32),
}

/// One scalar of a stage's inputs or outputs.
#[derive(Clone, Copy, Debug)]
pub(super) struct Wire {
    pub slot: Slot,
    pub component: u32,
    pub interpolation: Interpolation,
    pub register: Register,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Binding {
    pub group: u32,
    pub binding: u32,
    /// In an array of textures.
    pub element: u32,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Constant {
    pub register: Register,
    pub kind: Kind,
    pub site: Site,
    pub named: Option<Named>,
}

/// The declared constant that a literal was copied or folded from.
#[derive(Clone, Copy, Debug)]
pub(super) struct Named {
    pub site: Site,
    /// Known where folding may have changed it.
    pub value: Option<f64>,
}

/// One entry point, which starts at instruction 0.
#[derive(Debug, Default)]
pub(super) struct Shader {
    pub code: Vec<Instruction>,
    /// Parallel to `code`.
    pub sites: Vec<Site>,
    /// What each register holds at the start.
    pub registers: Vec<f64>,
    pub constants: Vec<Constant>,
    /// Holds what GLSL's variables hold before they are set. WGSL's hold zero.
    pub unset: Option<Register>,
    pub bindings: Vec<Binding>,
    pub inputs: Vec<Wire>,
    pub outputs: Vec<Wire>,
    pub workgroup: [u32; 3],
    /// Scalars of workgroup memory.
    pub shared: u32,
    /// It uses workgroup memory or barriers, so its invocations cannot run alone.
    pub is_cooperative: bool,
    /// Many invocations may work on one word or texel.
    pub has_device_atomics: bool,
    pub takes_derivatives: bool,
    /// It takes derivatives to choose mip levels.
    pub chooses_levels: bool,
}
