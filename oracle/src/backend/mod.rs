//! The GPU APIs. Each runs one pass on plain data and hands plain data back, so a check can put
//! any contents in front of any pass.

pub(crate) mod gl;
mod replayable;
pub(crate) mod vulkan;
pub(crate) mod wgpu;

use crate::encode::texels::Texels;
use crate::error::Stop;
use crate::glsl::Source;
use crate::plan::call::Call;
use crate::plan::resources::Resources;
use crate::plan::wiring::Wiring;
use crate::timing::Timed;
use crate::{Edit, GlDriver};
pub(crate) use replayable::Replayable;

/// What a pass wrote: a resource's index and its new contents.
pub(crate) type Written = Vec<(usize, Texels)>;

/// A compiled pass. It gives what it wrote in the order of the wiring's links, and `Err` is the
/// driver's complaint.
pub(crate) trait Program: Timed {
    fn run(&self, wiring: &Wiring, call: &Call) -> Result<Written, String>;

    /// For a pass of upstream that glslang has compiled.
    fn replayable(&self) -> Option<&Replayable> {
        None
    }
}

impl<P: Program + ?Sized> Program for Box<P> {
    fn run(&self, wiring: &Wiring, call: &Call) -> Result<Written, String> {
        (**self).run(wiring, call)
    }

    fn replayable(&self) -> Option<&Replayable> {
        (**self).replayable()
    }
}

/// What runs upstream's GLSL.
pub(crate) trait ReferenceBackend {
    fn driver(&self) -> GlDriver;

    /// Whether it runs on the device that wgpu calls `adapter`.
    fn is_on(&self, adapter: &str) -> bool;

    /// Does for all passes at once what is slow about compiling them, where it can.
    fn prepare(&self, _sources: &[Source<'_>]) {}

    fn compile(&self, source: Source<'_>, resources: &Resources) -> Result<CompiledPass, Stop>;
}

/// One pass of upstream, ready to run.
pub(crate) struct CompiledPass {
    pub wiring: Wiring,
    pub program: Box<dyn Program>,
    /// How its text was changed.
    pub edits: Vec<Edit>,
    /// Whether any load is left unclamped.
    pub has_raw_loads: bool,
}
