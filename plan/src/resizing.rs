//! What becomes of each resource when the render size changes from one frame to the next.
//!
//! Every pass must find each resource at the size that the manifest gives it, or its texel coordinates, UVs and
//! `textureSize` would disagree. So what follows the render size is made anew, and its history is resampled.
//! What has `max_render_size` stays as it is: upstream's shaders then allow for the part that is in use.

use shaderport_manifest::{Dimension, Manifest, Rows, Units};

use crate::Expression;
use crate::resources::{Contents, Resource, ResourceKind, Resources};

/// The largest render size, which a runner is made with.
pub const MAX_RENDER_SIZE: &str = "max_render_size";
pub const PREVIOUS_RENDER_SIZE: &str = "previous_render_size";

impl Resource {
    /// Whether a frame reads what an earlier one left in it.
    pub fn outlasts_a_frame(&self) -> bool {
        self.history > 0 || (self.is_kept && self.is_written)
    }

    /// Whether it has room for the largest render size, and a smaller picture lies in its first rows and columns.
    pub fn has_maximum_size(&self) -> bool {
        self.expressions().any(|own| own.mentions(MAX_RENDER_SIZE))
    }

    /// Those that give its size and its first contents.
    fn expressions(&self) -> impl Iterator<Item = &Expression> {
        let extent = (self.kind != ResourceKind::Buffer).then_some(&self.shape.extent);
        let value = match &self.contents {
            Contents::Computed { value } | Contents::Cleared { value } => Some(value),
            _ => None,
        };
        let sizes = extent.into_iter().chain(&self.shape.levels);
        sizes.chain(&self.bytes).chain(value)
    }
}

impl Resources {
    /// Those whose size or first contents depend on the render size, in order.
    pub fn following_render_size(&self) -> Vec<&Resource> {
        let mut found = Vec::<&Resource>::new();
        for resource in self.iter() {
            // An expression can ask for the size only of a texture that was declared before.
            let earlier = found.iter().map(|own| own.name.as_str());
            let mut causes = ["render", "render_size", "ratio"]
                .into_iter()
                .chain(earlier);
            if causes.any(|name| resource.expressions().any(|own| own.mentions(name))) {
                found.push(resource);
            }
        }
        found
    }

    /// `Err` says why the history cannot outlast a change of the render size.
    pub fn check_resizable(&self, manifest: &Manifest) -> Result<(), String> {
        let is_upside_down = |own: &&Resource| own.convention.rows == Some(Rows::BottomUp);
        let mut largest = self.iter().filter(|own| own.has_maximum_size());
        if let Some(Resource { name, .. }) = largest.find(is_upside_down) {
            return Err(format!(
                "`{name}` has its rows bottom-up, so a smaller picture has no one place in it"
            ));
        }
        let own = manifest
            .passes
            .iter()
            .flat_map(|pass| pass.uniforms.values());
        let uniforms = own.chain(manifest.uniforms.values());
        let mut values = uniforms.flat_map(|own| own.value.iter().chain(&own.host));
        let knows_previous = values.any(|text| crate::lex::mentions(text, PREVIOUS_RENDER_SIZE));
        let lasting = self.following_render_size().into_iter();
        for resource in lasting.filter(|own| own.outlasts_a_frame()) {
            let Resource { name, shape, .. } = resource;
            let is_flat = (shape.dimension, shape.count, shape.samples) == (Dimension::D2, 1, 1);
            let obstacle = if resource.kind == ResourceKind::Buffer {
                "a buffer cannot be resampled"
            } else if !is_flat || shape.levels.is_some() {
                "only a 2D texture with one level and one sample can be resampled"
            } else if resource.convention.units == Some(Units::Pixels) {
                "its values count pixels of the old size"
            } else if knows_previous {
                "the shaders expect it at `previous_render_size`"
            } else {
                continue;
            };
            return Err(format!(
                "`{name}` follows the render size and outlasts a frame, and {obstacle}"
            ));
        }
        Ok(())
    }
}
