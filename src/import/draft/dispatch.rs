//! How many invocations a compute pass needs, where that is not one for each texel of its first image.

use super::bindings::BindingShape;
use super::buffers;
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
        let group = [width, height].map(f64::from);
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
        let first = self.graph.owner((index, 0));
        let Some((write, [across, down])) = tiles.max_by_key(|(_, tile)| *tile) else {
            let is_usual = self.graph.write(first).shape != BindingShape::PLAIN
                || (self.size(first)).is_none_or(|size| size.value.as_str() == Some(whole));
            let evidence = "its first image has another size than it works at";
            return (!is_usual).then(|| guessed(whole, evidence));
        };
        let owner = self.graph.owner(write);
        let size_of = |owner| self.size(owner).map(|size| size.value);
        let is_usual = [across, down] == [width, height] && size_of(owner) == size_of(first);
        let (size, name) = (
            format!("size({})", self.textures[&owner]),
            &self.graph.write(write).name,
        );
        (!is_usual).then(|| {
            derived(
                format!("ceil({size} / vec2({across}, {down})) * vec2({width}, {height})"),
                format!("a workgroup covers {across}x{down} texels of `{name}`"),
            )
        })
    }
}
