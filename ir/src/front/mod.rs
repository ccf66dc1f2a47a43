//! The two front ends, and what they share so that an operation means the same in either.

mod builder;
mod function;
mod item;
mod library;
mod memory;
pub mod spirv;
mod subgroups;
pub mod wgsl;

pub use function::{Passing, parameter_binding};
