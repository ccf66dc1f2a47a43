//! What a trial of the search changes in the contents with which a frame starts.

use std::sync::Arc;

use shaderport_manifest::{Format, Texture};
use shaderport_plan::interface::{Number, WordTypes};
use shaderport_plan::resources::Resource;

use super::choices::Pick;
use super::facts::Scope;
use crate::scene::encode::pattern::{Seeded, within};
use crate::scene::encode::texels::{Texels, to_bits};

/// Whether the manifest says nothing of what the texture holds before a pass writes it, so that no shader should rely on that.
pub(crate) fn starts_undefined(texture: &Texture) -> bool {
    !texture.keep && texture.clear_value.is_none() && texture.in_place.is_none()
}

/// Fills the targets with patterns, so that a texel left alone differs from one written as zero.
pub(crate) fn cover_targets(
    resources: &[Resource],
    scope: &Scope<'_>,
    contents: &mut [Arc<Texels>],
) {
    let facts = scope.facts;
    for (resource, texels) in resources.iter().zip(contents) {
        let texture = scope.manifest.textures.get(&resource.name);
        if !facts.choices.covers_targets()
            || !texture.is_some_and(starts_undefined)
            || texels.format.is_depth()
        {
            continue;
        }
        *texels = Arc::new(covered(
            texels,
            Seeded::new(facts.seed, &resource.name, facts.frame),
        ));
    }
}

/// A pattern in the place of `texels`, with no zero in it.
pub(crate) fn covered(texels: &Texels, seeded: Seeded) -> Texels {
    let whole = texels.format.is_integer();
    let range = if whole { [1.0, 7.0] } else { [0.1, 0.9] };
    texels.map_planes(texels.format, |&Texels { size, format, .. }| {
        Texels::from_fn(size, format, |x, y| {
            std::array::from_fn(|channel| {
                within(range, seeded.picture([x, y].into(), size, channel), whole)
            })
        })
    })
}

/// Seeds the buffers for which the search has picked other values. One that keeps what passes write is seeded only in the first frame.
pub(crate) fn reseed_buffers(
    resources: &[Resource],
    words: &[WordTypes],
    scope: &Scope<'_>,
    contents: &mut [Arc<Texels>],
) {
    let facts = scope.facts;
    for ((resource, words), texels) in resources.iter().zip(words).zip(contents) {
        if let Some(pick) = facts.choices.contents(&resource.name)
            && let Some(buffer) = scope.manifest.buffers.get(&resource.name)
            && (facts.frame == 0 || !resource.is_written || buffer.in_place)
        {
            let seeded = Seeded::new(facts.seed, &resource.name, facts.frame);
            *texels = Arc::new(picked(texels, words, buffer.range, pick, seeded));
        }
    }
}

/// Among floats, an integer is most likely an index or a count, so it stays small and is never negative.
fn picked(
    usual: &Texels,
    words: &WordTypes,
    range: Option<[f64; 2]>,
    pick: &Pick,
    seeded: Seeded,
) -> Texels {
    let has_floats = words
        .head
        .iter()
        .chain(&words.repeat)
        .any(|word| *word == Number::Float);
    Texels::from_fn(usual.size, Format::R32Uint, |index, _| {
        let (index, number) = (index as usize, words.at(index as usize));
        let whole = number != Number::Float;
        let usual = range.unwrap_or([0.0, if whole { 3.0 } else { 1.0 }]);
        let usual = within(usual, seeded.at(index), whole);
        let value = match pick.value_at(usual, seeded, index, whole) {
            value if whole && has_floats && !(0.0..=255.0).contains(&value) => usual,
            value => value,
        };
        [to_bits(value, number.format()).into(); 4]
    })
}
