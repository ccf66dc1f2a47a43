//! Marks in a copy of the port's WGSL, which tell what of it ran.

mod instrument;
pub(crate) mod recorder;
mod typed;
