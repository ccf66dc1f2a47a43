//! What WebGPU has and allows: its limits, optional features, texture formats and bind group
//! layouts. The translator, `check`, the oracle and the generated host code all read this one table.
//!
//! This crate serves shaderport's own. Only what those re-export is stable.

pub mod copier;
pub mod extension;
mod feature;
mod format;
pub mod image;
mod language;
pub mod layout;
mod limit;
mod loss;
mod named;
mod sampler;
pub mod subgroups;

pub use feature::Feature;
pub use format::{Format, Scalar, Support, Usage};
pub use language::Language;
pub use layout::Dimension;
pub use limit::{Limit, Limits};
pub use loss::Loss;
pub use sampler::{Compare, Filter, SamplerState, Wrap};
