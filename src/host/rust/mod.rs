//! The description as Rust source for a wgpu host.

pub mod bindings;
pub(super) mod names;
mod structs;
pub(super) mod wgpu;
