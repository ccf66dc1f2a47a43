//! How many invocations a compute pass needs, where that is not one for each texel of its first image.

use super::bindings::BindingShape;
use super::buffers;
use super::graph::BindingId;
use super::model::{Noted, derived, guessed};
use super::scales;
use super::sizes::whole_size;
use super::wiring::FrameDraft;

/// A longer step from one workgroup to the next is an index into something else, not a tile of texels.
const LARGEST_TILE: f64 = 4096.0;

impl FrameDraft<'_> {
    pub fn dispatch(&self, index: usize) -> Option<Noted<String>> {
        let pass = &self.graph.passes[index];
        let [width, height, _] = pass.shader.interface.reflection.workgroup_size?;
        let whole = whole_size(self.sizes.at_output_size[index]);
        if pass.writes.is_empty() {
            let size = if buffers::is_flat(pass) {
                buffers::elements(pass)
            } else {
                whole
            };
            return Some(guessed(size, "it writes no texture to take a size from"));
        }
        let first = self.graph.owner((index, 0));
        let Some((write, [across, down])) = self.tile(index) else {
            let is_usual = self.graph.write(first).shape != BindingShape::PLAIN
                || (self.size(first)).is_none_or(|size| size.value.as_str() == Some(whole));
            let evidence = "its first image has another size than it works at";
            return (!is_usual).then(|| guessed(whole, evidence));
        };
        let owner = self.graph.owner(write);
        let size_of = |owner| self.size(owner).map(|size| size.value);
        let is_usual = [across, down] == [width, height]
            && size_of(owner) == size_of(first)
            && self.scales.before_rounding(owner).is_none();
        let (groups, name) = (self.workgroups(index)?, &self.graph.write(write).name);
        (!is_usual).then(|| {
            derived(
                format!("{groups} * vec2({width}, {height})"),
                format!("a workgroup covers {across}x{down} texels of `{name}`"),
            )
        })
    }

    /// How many workgroups a compute pass has across and down, if its stores tell.
    pub fn workgroups(&self, index: usize) -> Option<String> {
        let (write, [across, down]) = self.tile(index)?;
        let owner = self.graph.owner(write);
        let size = (self.scales.before_rounding(owner))
            .unwrap_or_else(|| format!("size({})", self.textures[&owner]));
        Some(format!("ceil({size} / vec2({across}, {down}))"))
    }

    /// The image in which a workgroup covers the most texels, and how many.
    fn tile(&self, index: usize) -> Option<(BindingId, [u32; 2])> {
        let pass = &self.graph.passes[index];
        let group = pass
            .shader
            .interface
            .reflection
            .workgroup_size?
            .map(f64::from);
        let tile = |write| {
            let step = scales::store_step(self.graph, write)?;
            let tile = [0, 1].map(|axis| step[axis] * group[axis]);
            let is_tile = |side: &f64| side.fract() == 0.0 && (1.0..=LARGEST_TILE).contains(side);
            tile.iter()
                .all(is_tile)
                .then(|| tile.map(|side| side as u32))
        };
        let writes = (0..pass.writes.len()).rev().map(|write| (index, write));
        let tiles = writes.filter_map(|write| Some((write, tile(write)?)));
        tiles.max_by_key(|(_, tile)| *tile)
    }
}
