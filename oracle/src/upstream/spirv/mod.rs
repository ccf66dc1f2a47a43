//! Edits of glslang's SPIR-V, and the interface that is read from it.

pub(super) mod adapt;
pub(super) mod blocks;
mod clamp;
pub(super) mod editor;
mod fields;
pub(super) mod handles;
mod parameters;
mod rectangle;
pub(super) mod reflect;
mod switch;
pub(super) mod varyings;
