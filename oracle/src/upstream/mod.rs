//! Turns upstream's source into SPIR-V, with no GPU and no help from the translator.
//!
//! The plan pastes includes in, `shim` edits the dialect token by token, `glslang` compiles, and
//! `spirv` edits the result and reads its interface. [`compile_pass`] does this for a pass of a
//! manifest, and [`compile_file`] for one stage by itself.

pub(crate) mod departures;
mod file;
mod glslang;
mod pass;
pub(crate) mod shim;
mod source;
mod spirv;
#[cfg(test)]
mod tests;
pub(crate) mod tool;
mod unit;

pub(crate) use file::{CompiledFile, FileOptions, compile_file};
pub(crate) use glslang::Glslang;
pub(crate) use pass::{CompiledPass, compile_pass};
pub(crate) use source::{Clamping, Source, words};
pub(crate) use spirv::reflect::LOOSE_BLOCK;
pub(crate) use unit::SpirvStage;
