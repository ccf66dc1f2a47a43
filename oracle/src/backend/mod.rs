//! Runs one pass on plain data and hands plain data back, so a check can put any contents in front
//! of any pass.

pub(crate) mod vulkan;
pub(crate) mod wgpu;
