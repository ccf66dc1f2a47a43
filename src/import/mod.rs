//! `add` and `update`: copying an upstream with its licence, and drafting its manifest.

pub mod add;
pub mod bundled;
pub mod draft;
pub mod flow;
pub mod interface;
pub mod update;
pub mod upstream;
