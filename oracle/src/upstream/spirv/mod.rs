//! Edits of glslang's SPIR-V, and the interface that is read from it.

pub(super) mod adapt;
mod clamp;
pub(super) mod editor;
mod fields;
pub(super) mod handles;
pub(super) mod reflect;
pub(super) mod varyings;
