//! Translates GLSL to readable WGSL and applies declared rewrites.
#![allow(dead_code)]

mod builtins;
mod diagnostic;
mod glsl;
mod limits;
mod options;
mod preprocess;
mod reflect;
mod rewrite;
mod source;
mod tree;

pub use diagnostic::{Diagnostic, Diagnostics};
pub use options::{Feature, Options, Source, Stage};
pub use reflect::{Attribute, Member, Reflection, Resource, ResourceKind};
pub use rewrite::{Action, Matches, Pruned, Rewrite, Site, Step, check_sites};
pub use source::Location;
