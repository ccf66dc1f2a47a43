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
//! Such a plan clears and copies all that any shaders could need. Whoever has analysed a port's shaders narrows its
//! clears and fills in its [`storage`], and gives that one plan to the runners and to the oracle.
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
pub mod storage;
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
use steps::{Step, Steps};
use storage::Storage;

/// One side's frame.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    pub resources: Resources,
    pub steps: Steps,
    pub storage: Storage,
}

impl Plan {
    /// `manifest` is one that [`complete`] gave.
    pub fn new(manifest: &Manifest, side: SideKind) -> Self {
        let resources = Resources::new(manifest, side);
        let steps = Steps::new(manifest, &resources);
        Self {
            resources,
            steps,
            storage: Storage::default(),
        }
    }

    /// Whether it is a clear of levels that are all in resident buffers, so that their fill takes its place.
    pub fn is_done_by_fills(&self, step: &Step) -> bool {
        let Step::Clear {
            resource, levels, ..
        } = step
        else {
            return false;
        };
        let is_flat =
            (self.resources.named(resource)).is_some_and(|own| own.shape.levels.is_none());
        let is_resident = |level: &u32| self.storage.is_resident(resource, *level);
        match levels {
            Some(levels) => levels.iter().all(is_resident),
            None => is_flat && is_resident(&0),
        }
    }

    /// Whether any frame may clear the resource itself, or a part of it.
    pub fn may_clear(&self, name: &str) -> bool {
        (self
            .steps
            .iter()
            .filter(|step| !self.is_done_by_fills(step)))
        .any(|step| matches!(step, Step::Clear { resource, .. } if resource == name))
    }
}
