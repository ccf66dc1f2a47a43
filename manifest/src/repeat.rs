//! Passes that run several times in a frame.

use std::ops::Range;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Manifest, Text};

/// The most turns of a repeated group in one frame.
pub const MAX_TURNS: u32 = 256;

/// Consecutive passes that repeat. The table's name is a fact: the turn from 0, and 0 in all other passes.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Repeat {
    /// Their names, in order.
    pub passes: Vec<Text>,
    /// How many turns there are: an expression.
    pub times: Text,
    /// Pairs of textures or buffers that exchange their contents after each turn.
    #[serde(default)]
    pub swap: Vec<[Text; 2]>,
}

impl Manifest {
    /// The indexes of the passes that `repeat` names.
    pub fn passes_of(&self, repeat: &Repeat) -> Range<usize> {
        let is_first = |name| repeat.passes.first() == Some(name);
        let first = self.passes.iter().position(|pass| is_first(&pass.name));
        first.map_or(0..0, |first| first..first + repeat.passes.len())
    }

    /// The group that the pass at `index` is in.
    pub fn repeat_of(&self, index: usize) -> Option<(&Text, &Repeat)> {
        let name = &self.passes[index].name;
        self.repeats.iter().find(|own| own.1.passes.contains(name))
    }

    /// The pairs that any group swaps.
    pub fn swapped(&self) -> impl Iterator<Item = &[Text; 2]> {
        self.repeats.values().flat_map(|repeat| &repeat.swap)
    }

    /// The pairs of resources that take each other's place: those that are swapped, and a texture with the input that it is in place of.
    pub fn interchanged(&self) -> impl Iterator<Item = [&Text; 2]> {
        let textures = self.textures.iter();
        let in_place = textures.filter_map(|(name, own)| Some([name, own.in_place.as_ref()?]));
        self.swapped().map(|pair| pair.each_ref()).chain(in_place)
    }
}
