//! Ports GLSL to readable WGSL, and compares the two on a GPU.

#[doc(hidden)]
pub mod cli;
mod error;
mod generate;
mod host;
mod import;
mod judge;
mod project;
