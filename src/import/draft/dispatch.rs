//! How many invocations a compute pass needs, where that is not one for each texel of its first image.

use std::collections::BTreeSet;

use super::bindings::BindingShape;
use super::buffers;
use super::document::Guess;
use super::graph::BindingId;
use super::sizes::whole_size;
use super::textures::LAST_LEVEL;
use super::wiring::FrameDraft;
use crate::import::flow::{Estimate, Product, Symbol};

/// A longer step from one workgroup to the next is an index into something else, not a tile of texels.
const LARGEST_TILE: f64 = 4096.0;

impl FrameDraft<'_> {
    pub fn dispatch(&self, index: usize) -> Option<Guess> {
        let pass = &self.graph.passes[index];
        let [width, height, _] = pass.shader.interface.reflection.workgroup_size?;
        let whole = whole_size(self.sizes.at_output_size[index]);
        if pass.writes.is_empty() {
            let size = if buffers::is_flat(pass) {
                buffers::elements(pass)
            } else {
                whole
            };
            return Some(Guess::new(size, "it writes no texture to take a size from"));
        }
        let tiles = (0..pass.writes.len())
            .filter_map(|write| Some(((index, write), *self.tiles((index, write)).last()?)));
        if let Some((write, [across, down])) = tiles.max_by_key(|(_, tile)| *tile)
            && [across, down] != [width, height]
        {
            let part = self.graph.parts.get(&write);
            // With tiles of several sizes, the shader picks the level at run time, and the largest tile is level 0's.
            let level = (part.and_then(|part| part.level))
                .filter(|_| self.tiles(write).len() == 1)
                .unwrap_or(0)
                .min(LAST_LEVEL);
            let size = format!("size({})", self.textures[&self.graph.owner(write)]);
            let (name, tile) = (
                &self.graph.write(write).name,
                (across << level, down << level),
            );
            return Some(Guess::new(
                format!("ceil({size} / vec2{tile:?}) * vec2({width}, {height})"),
                format!("a workgroup writes {across}x{down} texels of `{name}`"),
            ));
        }
        let first = self.graph.owner((index, 0));
        let is_usual = self.graph.write(first).shape != BindingShape::PLAIN
            || self
                .size(first)
                .is_none_or(|size| size.value.as_str() == Some(whole));
        (!is_usual).then(|| Guess::new(whole, "its first image has another size than it works at"))
    }

    /// How far the place of each store moves from one workgroup to the next.
    fn tiles(&self, write: BindingId) -> BTreeSet<[u32; 2]> {
        let step = |number: &Estimate, axis| {
            let alone = Product::from([(Symbol::Group(axis), 1)]);
            let factor = number.polynomial.factor(&alone)?;
            (factor.fract() == 0.0 && (1.0..=LARGEST_TILE).contains(&factor))
                .then_some(factor as u32)
        };
        let stores = self.graph.write(write).usage.stores.iter();
        let tiles = stores.filter_map(|store| {
            Some([
                step(&store.coordinate[0], 0)?,
                step(&store.coordinate[1], 1)?,
            ])
        });
        tiles.collect()
    }
}
