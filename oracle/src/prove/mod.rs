//! Proves a port, or finds an input on which it differs, with no GPU.
//!
//! [`shaderport_ir::proof`] does that for two shaders whose resources are paired. `pairing` pairs
//! those of two bare files for `file`, and `words` puts what was found into a [`Proof`].

mod file;
mod matching;
mod pairing;
mod proof;
mod words;

pub use file::{Pair, prove};
pub use proof::{InputValue, Proof, ProofLevel, StoppedAt};
