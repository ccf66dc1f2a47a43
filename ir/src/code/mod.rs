//! One form of scalar code for both sides, so that an operation means the same in either.
//!
//! Every value is a register that holds an `f64`: floats as they are, integers by their value,
//! booleans as 0 or 1, and pointers as an address in a [`Space`] that the code knows statically.
//! Shaders do not recurse, so each function has registers of its own and no frame.
//! Constructing, splitting and copying a value rename registers and cost nothing at run time.
//!
//! Control flow is structured as in WebAssembly. A loop is one stretch of code, which is entered
//! at its [`Control::Loop`] alone. Every jump goes forwards, but for the loop's own [`Control::Repeat`].

mod interface;
pub mod op;
pub mod types;

pub use interface::{Binding, BuiltIn, Interpolation, Override, Sampling, Slot, Stage, Wire};
use op::{Kind, Op, Operation};

pub type Register = u32;
/// A place in the code while it is built, and an instruction's index afterwards.
pub type Label = u32;
/// `Err` names what the code or a run of it does not model.
pub type Modelled<T> = Result<T, String>;

/// A buffer's address is its binding's index times this, plus a byte offset.
pub const BUFFER_SPAN: u64 = 1 << 32;

/// A line of a shader's file. Line 0 is code that the author did not write.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Site {
    pub line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    /// Addresses are registers.
    Private,
    /// Addresses count scalars.
    Workgroup,
    Buffer,
    /// An address is the index of a texture's or sampler's binding, and is its own value.
    Handle,
}

impl Space {
    /// A distance in this space's addresses.
    pub fn distance(self, bytes: u32, scalars: u32) -> u32 {
        if self == Self::Buffer { bytes } else { scalars }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Address {
    pub space: Space,
    pub base: Register,
    pub offset: u32,
}

/// The memory that a barrier orders.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fences {
    pub workgroup: bool,
    pub buffers: bool,
    pub images: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Atomic {
    /// `None` exchanges.
    pub op: Option<Op>,
    pub value: Register,
    /// It writes only where the old value equals this.
    pub expected: Option<Register>,
}

#[derive(Clone, Debug)]
pub enum Instruction {
    Compute {
        operation: Operation,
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
        /// The value goes to that place, and does not come from it.
        is_stored: bool,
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
    Control(Control),
}

/// What bears on an invocation's path, or needs other invocations.
#[derive(Clone, Copy, Debug)]
pub enum Control {
    /// Over the active lanes of a subgroup.
    Subgroup {
        op: Collective,
        kind: Kind,
        to: Register,
        from: Register,
    },
    Derivative {
        to: Register,
        from: Register,
        axis: usize,
        grain: Grain,
    },
    /// A loop's body follows, up to `end`.
    Loop {
        end: Label,
    },
    /// Back to the start of the innermost loop's body.
    Repeat(Label),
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
        /// It is part of a `workgroupUniformLoad`, which a port needs to show that a value is uniform.
        is_implied: bool,
        fences: Fences,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Collective {
    Reduce(Op),
    InclusiveScan(Op),
    ExclusiveScan(Op),
    /// The value of the lowest lane.
    First,
    /// The value of the lane whose number this holds.
    Shuffle(Register),
    /// One of a ballot's four words.
    Ballot(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Grain {
    Fine,
    Coarse,
    Either,
    /// Taken only to choose a mip level.
    ForLevel,
}

#[derive(Clone, Debug)]
pub struct ImageAccess {
    pub image: Register,
    /// With the layer last.
    pub coordinates: Vec<Register>,
    pub offset: Vec<Register>,
    pub action: Action,
    pub kind: Kind,
    pub to: Vec<Register>,
}

#[derive(Clone, Debug)]
pub enum Action {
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
    /// 1 if a load out of range gives zero with no guard, as the contract of an image in a buffer says.
    IsGuarded,
}

#[derive(Clone, Debug)]
pub enum Level {
    Zero,
    Exact(Register),
    Gradients {
        along: [Vec<Register>; 2],
        bias: Option<Register>,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Constant {
    pub register: Register,
    pub kind: Kind,
    pub site: Site,
    pub named: Option<Named>,
    /// Its index among the shader's overrides, if the host can set it.
    pub overridden: Option<usize>,
}

/// The declared constant that a literal was copied or folded from.
#[derive(Clone, Copy, Debug)]
pub struct Named {
    pub site: Site,
    /// Known where folding may have changed it.
    pub value: Option<f64>,
}

/// One entry point, which starts at instruction 0.
#[derive(Clone, Debug, Default)]
pub struct Shader {
    pub stage: Stage,
    pub code: Vec<Instruction>,
    /// Parallel to `code`.
    pub sites: Vec<Site>,
    /// What each register holds at the start.
    pub registers: Vec<f64>,
    pub constants: Vec<Constant>,
    /// Holds what GLSL's variables hold before they are set. WGSL's hold zero.
    pub unset: Option<Register>,
    /// Its language defines an access outside a texture or a buffer, and the code spells that out.
    pub is_robust: bool,
    pub overrides: Vec<Override>,
    pub bindings: Vec<Binding>,
    pub inputs: Vec<Wire>,
    pub outputs: Vec<Wire>,
    pub workgroup: [u32; 3],
    /// Scalars of workgroup memory.
    pub shared: u32,
    /// Where each variable of workgroup memory starts.
    pub shared_variables: Vec<u32>,
    /// The addresses of those that serve only to pass one value through `workgroupUniformLoad`:
    /// each invocation stores its own, and at once loads whichever was stored last.
    pub votes: Vec<u32>,
    /// It uses workgroup memory or barriers, so its invocations cannot run alone.
    pub is_cooperative: bool,
    /// Many invocations may work on one word or texel.
    pub has_device_atomics: bool,
    pub takes_derivatives: bool,
    /// It takes derivatives to choose mip levels.
    pub chooses_levels: bool,
    pub uses_subgroups: bool,
    /// The code has no instruction for one.
    pub has_subgroup_barrier: bool,
    /// The depth test comes before the shader.
    pub tests_early: bool,
}
