//! Proves a port, or finds an input on which it differs, with no GPU.
//!
//! [`shaderport_ir::proof`] does that for two shaders whose resources are paired. `pass` pairs them
//! as a manifest wires them, and `file` those of two bare files, by `pairing`. `functions` does so for each
//! function of two files. `words` puts what was
//! found into a [`crate::Proof`].

mod declarations;
mod file;
mod functions;
mod kinship;
mod matching;
mod pairing;
mod pass;
mod words;

#[cfg(feature = "testing")]
pub(crate) use file::Files;
pub use file::{Pair, prove};
pub use functions::{prove_functions, prove_twins};
pub(crate) use pass::{Pass, PassProof};
