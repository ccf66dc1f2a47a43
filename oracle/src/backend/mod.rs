//! The two GPU APIs. Each runs one pass on plain data and hands plain data back, so a check can
//! put any contents in front of any pass.

pub(crate) mod gl;
pub(crate) mod wgpu;

use crate::encode::texels::Texels;
use crate::plan::call::Call;
use crate::plan::wiring::Wiring;

/// What a pass wrote: a resource's index and its new contents.
pub(crate) type Written = Vec<(usize, Texels)>;

/// A compiled pass. `Err` is the driver's complaint.
pub(crate) trait Program {
    fn run(&self, wiring: &Wiring, call: &Call) -> Result<Written, String>;
}
