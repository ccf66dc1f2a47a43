//! Runs one pass on plain data and hands plain data back, so a check can put any contents in front
//! of any pass.

pub(crate) mod vulkan;
pub(crate) mod wgpu;

use crate::encode::texels::Texels;

/// What a pass wrote: a resource's index and its new contents.
pub(crate) type Written = Vec<(usize, Texels)>;
