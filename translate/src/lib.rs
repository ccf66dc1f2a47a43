//! Translates GLSL to readable WGSL and applies declared rewrites.
#![allow(dead_code)]

mod diagnostic;
mod limits;
mod options;
mod preprocess;
mod rewrite;
mod source;

pub use diagnostic::{Diagnostic, Diagnostics};
pub use options::{Feature, Options, Source, Stage};
pub use rewrite::{Action, Matches, Pruned, Rewrite, Site, Step, check_sites};
pub use source::Location;
