//! What several lowerings use. Nothing here is a lowering.

pub(super) mod flow;
pub(super) mod helpers;
pub(super) mod images;
pub(super) mod items;
pub(super) mod layout;
pub(super) mod links;
pub(super) mod ordering;
pub(super) mod origins;
pub(super) mod resources;
pub(super) mod uniformity;
pub(super) mod unnamed;
mod votes;
