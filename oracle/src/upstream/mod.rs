//! Turns upstream's source into SPIR-V, with no GPU and no help from the translator.
//!
//! The plan pastes includes in, `shim` edits the dialect token by token, `glslang` or `slang`
//! compiles unless the stage is `ready`, and `spirv` edits the result and reads its interface. [`compile_pass`] does this for a pass of a
//! manifest, and [`compile_file`] for one stage by itself.

mod compilers;
pub(crate) mod departures;
mod file;
mod glslang;
mod library;
mod pass;
mod prototypes;
mod ready;
pub(crate) mod shim;
mod slang;
mod source;
mod spirv;
#[cfg(test)]
mod tests;
pub(crate) mod tool;
mod unit;

pub(crate) use compilers::Compilers;
pub(crate) use file::{CompiledFile, FileOptions, compile_file};
pub(crate) use library::{CompiledLibrary, Definition, compile_library};
pub(crate) use pass::{CompiledPass, compile_pass};
pub(crate) use source::{Clamping, Source, words};
pub(crate) use spirv::reflect::LOOSE_BLOCK;
pub(crate) use unit::SpirvStage;
