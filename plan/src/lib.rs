//! What a frame of a port consists of: its resources, how each pass is wired to them, and its steps.
//!
//! The oracle executes this plan, and `inspect`, `bindings.rs` and the runners are printed from it,
//! so no default is decided anywhere else. It needs neither a GPU nor the translator.
//!
//! 1. [`wgsl::reflect`] reads what a pass asks of its host, as an [`interface::Interface`].
//! 2. [`complete`] fills in what the manifest leaves to its shaders and files.
//! 3. [`Plan::new`] lists the resources and the steps of a completed manifest.
//! 4. [`wiring::Wirer`] finds the resource, the sampler state or the value behind each name in a pass.
//! 5. [`layout::entries`] gives the pass's bind group layouts.
//!
//! Sizes, levels and values stay [`Expression`]s. The oracle evaluates them to numbers, and a runner to code.
//!
//! This crate serves shaderport's own. Only what those re-export is stable.

mod defaults;
pub mod draw;
mod expression;
mod files;
pub mod interface;
pub mod layout;
pub mod resizing;
pub mod resources;
pub mod steps;
pub mod types;
pub mod uniforms;
pub mod vertices;
pub mod wgsl;
pub mod wiring;

use shaderport_manifest::Manifest;

pub use defaults::{complete, complete_levels};
pub use expression::Expression;
pub use files::{data, paste};
use resources::{Resources, SideKind};
pub use shaderport_manifest::lex;
use steps::Steps;

/// One side's frame.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    pub resources: Resources,
    pub steps: Steps,
}

impl Plan {
    /// `manifest` is one that [`complete`] gave.
    pub fn new(manifest: &Manifest, side: SideKind) -> Self {
        let resources = Resources::new(manifest, side);
        let steps = Steps::new(manifest, &resources);
        Self { resources, steps }
    }
}
