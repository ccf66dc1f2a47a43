//! Checks on a GPU that a WGSL port computes what its upstream GLSL does.
//!
//! The oracle takes GLSL text, WGSL text and a manifest. It does not depend on the translator,
//! so it cannot share one of its bugs, and it can judge a port written by hand.
//! [`verify`] and a [`Job`]'s `seed` and `frames` are stable. The rest serves the `shaderport` command and may change.
//!
//! ```no_run
//! use std::path::Path;
//! use shaderport_manifest::Manifest;
//! use shaderport_oracle::{Glsl, Job, Outcome, Wgsl, verify};
//!
//! let manifest = Manifest::parse("port.toml", std::fs::read("shaders/blur/port.toml")?)?;
//! let glsl = Glsl::load(Path::new("upstream/blur"), &manifest)?;
//! let wgsl = Wgsl::load(Path::new("shaders/blur"), &manifest)?;
//! let verdict = verify(&Job::new("blur", manifest, glsl, wgsl))?;
//! assert_eq!(verdict.outcome(), Outcome::Passed, "{verdict}");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod backend;
mod check;
mod compare;
mod error;
mod explain;
mod grid;
mod job;
mod named;
mod prove;
mod run;
mod scene;
mod search;
#[cfg(feature = "testing")]
pub mod testing;
mod upstream;
mod verdict;

pub use backend::devices::{Probe, probe};
pub use backend::gpu::is_adapter_software;
pub use error::Error;
pub use explain::Effect;
pub use grid::Grid;
pub use job::link::{Folder, Linked, Unlinked};
pub use job::names::implied_names;
pub use job::wgsl::{parse_wgsl, with_large_stack};
pub use job::{Glsl, Job, Wgsl};
pub use prove::{Pair, prove, prove_functions, prove_twins};
pub use run::golden::{Given, GoldenFrame, Rendered, golden_frames};
pub use run::rank::rank;
pub use run::recording::{HostFault, Judgement, Recording, Scrutiny};
pub use run::timing::{Timing, Timings, Trial, time};
pub use run::verify::verify;
pub use scene::encode::texels::Texels;
pub use upstream::tool::compiler_running_time;
pub use verdict::{
    Adapter, Area, Check, CheckKind, Coverage, Divergence, Edit, Effort, FunctionProof, InputValue,
    LibraryProof, Line, Measurement, Outcome, Outlier, Picture, Proof, ProofLevel, ReferenceApi,
    ReferenceDriver, SceneLabel, SourceLine, StoppedAt, Unreached, Verdict,
};
