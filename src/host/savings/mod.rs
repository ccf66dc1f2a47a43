//! Takes out of a port's plan the clears, the copies and the memory that its shaders are shown not to need.
//!
//! 1. `shaders` runs each compute shader on symbols, for what it is sure to overwrite and for its last workgroup.
//! 2. `uses` lists what a frame does with each texture.
//! 3. `copies` hands buffers of lowered images from pass to pass, and `resident` keeps them for good where it can.
//! 4. `clears` leaves out what is overwritten before it is read.
//! 5. `sharing` puts textures whose lives do not overlap into the same memory.

mod clears;
mod copies;
mod resident;
mod shaders;
mod sharing;
mod uses;

use shaderport_manifest::Manifest;
use shaderport_plan::Plan;
use shaderport_plan::resources::Resource;

use super::{Contents, Description, Texture};
pub(super) use shaders::Survey;

/// A port whose plan has no savings yet.
#[derive(Clone, Copy)]
struct Frame<'a> {
    description: &'a Description,
    manifest: &'a Manifest,
    /// Parallel to the passes.
    surveys: &'a [Survey],
}

/// The description's plan, with all that can be saved.
pub(super) fn plan(description: &Description, manifest: &Manifest, surveys: &[Survey]) -> Plan {
    let frame = Frame {
        description,
        manifest,
        surveys,
    };
    let mut plan = description.plan.clone();
    plan.storage.bindings = frame.handed_on();
    for (steps, survey) in plan.steps.passes.iter_mut().zip(surveys) {
        steps.second_dispatch = survey.second_dispatch;
    }
    let own = description.textures.iter().filter(|texture| {
        texture.shape.count == 1 && matches!(texture.contents, Contents::Cleared { .. })
    });
    let own = Vec::from_iter(own.filter_map(|texture| Some((texture, frame.uses(texture)?))));
    for (texture, uses) in &own {
        frame.keep_in_buffers(texture, uses, &mut plan.storage);
        frame.narrow_clear(texture, uses, &mut plan);
    }
    frame.share_memory(&own, &mut plan);
    plan
}

/// Whether the host may read the texture of this name after a frame.
pub(crate) fn is_shown(manifest: &Manifest, name: &str) -> bool {
    let listed = manifest.target.runner_textures.as_ref();
    manifest.result().is_some_and(|result| **result == *name)
        || manifest.textures.get(name).is_some_and(|own| own.exported)
        || listed.is_none_or(|names| names.iter().any(|own| **own == *name))
}

impl<'a> Frame<'a> {
    fn planned(&self, texture: &Texture) -> &'a Resource {
        (self.description.plan.resources.named(&texture.name)).expect("it is planned")
    }

    fn runs_once(&self, pass: usize) -> bool {
        self.description.plan.steps.passes[pass].runs_once()
    }
}
