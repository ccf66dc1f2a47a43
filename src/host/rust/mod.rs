//! The description as Rust source for a wgpu host.

pub mod bindings;
mod names;
mod structs;
mod wgpu;
