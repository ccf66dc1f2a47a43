//! From a manifest and a compiled pass to the data of each draw and dispatch. No GPU here.

pub(crate) mod call;
pub(crate) mod choices;
pub(crate) mod contents;
pub(crate) mod episode;
pub(crate) mod geometry;
pub(crate) mod interface;
pub(crate) mod keys;
pub(crate) mod measure;
mod painter;
pub(crate) mod resources;
mod seeded;
pub(crate) mod stimulus;
pub(crate) mod uniforms;
pub(crate) mod variation;
pub(crate) mod view;
pub(crate) mod wiring;
