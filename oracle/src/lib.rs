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
mod bench;
mod call;
mod check;
mod coverage;
mod departures;
mod divergence;
mod encode;
mod error;
mod job;
mod keys;
mod metrics;
mod prove;
mod rank;
mod reference;
mod reflect;
mod replay;
mod scene;
mod search;
mod session;
mod side;
mod stimulus;
mod syntax;
#[cfg(feature = "testing")]
pub mod testing;
mod timing;
mod tool;
mod trace;
mod upstream;
mod verdict;
mod wgsl;

pub use coverage::{Coverage, Effort, Line, Unreached};
pub use divergence::{Divergence, SourceLine};
pub use error::Error;
pub use job::{Glsl, Job, ReferenceApi, Wgsl};
pub use metrics::Measurement;
pub use prove::{InputValue, Pair, Proof, ProofLevel, StoppedAt, prove};
pub use rank::rank;
pub use replay::{Fault, Reference};
pub use scene::Grid;
pub use session::verify;
pub use timing::{Timing, Timings, Trial, time};
pub use tool::is_waiting_for_glslang;
pub use trace::Effect;
pub use verdict::{
    Adapter, Area, Check, CheckKind, Edit, Outcome, Outlier, Picture, ReferenceDriver, SceneLabel,
    Verdict,
};
pub use wgsl::{parse_wgsl, with_large_stack};

/// What this machine can run. Each `Err` says what to install.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Probe {
    /// What would run a port.
    pub adapter: Result<Adapter, String>,
    /// The version of glslang, if the reference can run with it.
    pub glslang: Result<String, String>,
}

/// Looks for a wgpu adapter and glslang, as [`verify`] does.
pub fn probe() -> Probe {
    let _turn = bench::take_turn();
    let adapter = backend::wgpu::adapter().map(|(_, described)| described);
    let glslang = upstream::Glslang::find().and_then(|found| {
        adapter
            .iter()
            .try_for_each(backend::vulkan::check_adapter)?;
        Ok(found.version)
    });
    Probe { adapter, glslang }
}
