//! Declared departures from upstream, applied to the typed tree on GLSL's semantics.

mod declared;
mod sites;

pub use declared::{Action, Rewrite, Step};
pub use sites::{Matches, Pruned, Site, check_sites};
