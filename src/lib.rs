//! Ports GLSL to readable WGSL with declared rewrites, and compares the two on a GPU.
//!
//! A *port* is a folder `shaders/<name>/` whose `port.toml` says how WGSL is made from some GLSL,
//! its *upstream*. This library does for one port what the `shaderport` command does. It prints nothing.
//!
//! A `build.rs` generates a port. With `default-features = false` it needs no wgpu:
//!
//! ```
//! use shaderport::{Port, Project};
//!
//! let port = Port::load(&Project::at(env!("CARGO_MANIFEST_DIR")), "temporal")?;
//! let generated = port.generate()?;
//! assert!(generated.file("resolve.wgsl").unwrap().contains("@fragment"));
//! # Ok::<(), shaderport::Error>(())
//! ```
//!
//! A test verifies it, with the feature `oracle`:
//!
//! ```no_run
//! # use shaderport::{Outcome, Port, Project};
//! let verdict = Port::load(&Project::find()?, "temporal")?.verify()?;
//! assert_eq!(verdict.outcome(), Outcome::Passed, "{verdict}");
//! # Ok::<(), shaderport::Error>(())
//! ```
//!
//! | Feature | Adds |
//! |---|---|
//! | `oracle` | [`Port::verify`], and wgpu. |
//! | `cli` (default) | The command, and `oracle`. |
#![warn(missing_docs)]
// Much of each module serves the command alone.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod error;
mod generate;
pub mod host;
mod import;
#[cfg(feature = "oracle")]
mod judge;
mod project;
mod text;

pub use error::{Error, Result, Warning};
pub use generate::Generated;
pub use project::Project;
pub use project::port::Port;
pub use project::regenerate::Regenerated;
pub use shaderport_manifest::Manifest;
#[cfg(feature = "oracle")]
pub use shaderport_oracle::{Job, Outcome, Verdict};
