//! The front ends, from source text to the typed tree.

pub(crate) mod glsl;
pub(crate) mod macro_hint;
pub(crate) mod preprocess;
