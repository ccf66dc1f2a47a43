//! Runs one invocation on symbols, along all of its paths at once.
//!
//! [`run`] gives an [`Outcome`]: a [`Term`] for each output, and one for each memory that says what
//! was stored there and in which order. Terms live in one [`Terms`], which shares equal ones, so two
//! shaders that compute the same often give the very same terms. [`Form`] lists what a term can be.
//!
//! Calls are inlined and short loops unrolled. A longer loop is run once, on symbols for what it
//! carries from turn to turn. Branches, early returns and `select` all become the same decision
//! diagram. A [`Host`] says what stands behind the shader's inputs and bindings.

mod choice;
mod contract;
mod field;
mod host;
mod image;
mod loops;
mod memory;
mod range;
mod registers;
mod run;
mod simplify;
mod term;
#[cfg(test)]
mod tests;

pub use contract::{ABSENT, Buffered};
pub use field::Fingerprint;
pub use host::{Host, Memory, OwnBindings, default_input};
pub use range::Range;
pub use run::{Access, Assumption, Barrier, Loop, Outcome, run};
pub use term::{Algebra, Form, Input, Lod, MemoryId, OUT_OF_STEPS, Sample, Term, Terms, are_near};
