//! `add` and `update`: copying an upstream with its licence, and drafting its manifest.

#[cfg(feature = "cli")]
pub mod add;
#[cfg(feature = "cli")]
pub mod bundled;
#[cfg(feature = "cli")]
pub mod draft;
pub mod flow;
pub mod interface;
#[cfg(feature = "cli")]
mod mpv;
mod reach;
#[cfg(feature = "cli")]
mod shadertoy;
mod style;
#[cfg(feature = "cli")]
pub mod update;
#[cfg(feature = "cli")]
pub mod upstream;
