//! Compares the targets that depend on the order in which upstream's invocations reach an atomic.
//!
//! Where only the address of a store does, the target is a list whose records come in any order.

use std::collections::HashMap;
use std::ops::Range;

use shaderport_ir::analysis::order::{Dependence, dependences};

use crate::backend::program;
use crate::backend::side::Upstream;
use crate::compare::Pair;
use crate::scene::encode::texels::Texels;

/// By pass and upstream's resource. A pass that cannot be analysed has none, so nothing is excused in it.
pub(crate) fn ordered_targets(upstream: &Upstream<'_>) -> HashMap<(usize, usize), Dependence> {
    let mut targets = HashMap::<_, Dependence>::new();
    for (pass, (wiring, program)) in upstream.passes.iter().enumerate() {
        let shaders = program.code(wiring, &wiring.constants).unwrap_or_default();
        let Some(shader) = shaders.first() else {
            continue;
        };
        let found = dependences(shader).unwrap_or_default();
        let bound = found.bindings.iter().filter_map(|(&binding, &found)| {
            let slot = program::slot(program, &shader.bindings[binding])?;
            Some((*program::resources(wiring, slot).first()?, found))
        });
        let drawn = wiring.outputs.iter();
        let drawn = drawn.filter_map(|link| Some((link.resource, found.outputs?)));
        // Several bindings may hold the levels of one texture.
        for (resource, found) in bound.chain(drawn) {
            let all = targets.entry((pass, resource)).or_default();
            all.head |= found.head;
            all.tail |= found.tail;
            all.control |= found.control;
            all.value |= found.value;
        }
    }
    targets
}

/// The port's buffer in upstream's order, if any of it may come in another.
pub(super) fn aligned(order: Dependence, pair: &Pair<'_>) -> Option<Texels> {
    let (_, words) = pair.buffer.filter(|_| order.head || order.tail)?;
    let [theirs, mut moved] = [pair.reference, pair.port]
        .map(|side| bytemuck::pod_collect_to_vec::<u8, u32>(&side.bytes));
    let (end, split) = (moved.len(), words.head.len().min(moved.len()));
    if order.head || words.repeat.is_empty() {
        align(&theirs, &mut moved, 0..split, 1);
    }
    if order.tail {
        align(&theirs, &mut moved, split..end, words.repeat.len().max(1));
    }
    Some(Texels {
        bytes: bytemuck::pod_collect_to_vec(&moved),
        ..pair.port.clone()
    })
}

/// Reorders the records of `stride` words in `part` of `ours`, so that each stands where its equal
/// does in `theirs`. Those with no equal are paired in the order of their words.
fn align(theirs: &[u32], ours: &mut [u32], part: Range<usize>, stride: usize) {
    let (theirs, ours) = (&theirs[part.clone()], &mut ours[part]);
    let record = |index: usize| index * stride..(index + 1) * stride;
    let original = ours.to_vec();
    let mut open: Vec<usize> = (0..ours.len() / stride).collect();
    open.retain(|&index| theirs[record(index)] != original[record(index)]);
    let mut spare = HashMap::<&[u32], usize>::new();
    for &index in &open {
        *spare.entry(&original[record(index)]).or_default() += 1;
    }
    open.retain(|&index| match spare.get_mut(&theirs[record(index)]) {
        Some(count @ 1..) => {
            *count -= 1;
            ours[record(index)].copy_from_slice(&theirs[record(index)]);
            false
        }
        _ => true,
    });
    let spare = spare.into_iter();
    let mut spare: Vec<_> = spare
        .flat_map(|(words, count)| std::iter::repeat_n(words, count))
        .collect();
    spare.sort();
    open.sort_by_key(|&index| &theirs[record(index)]);
    for (index, words) in open.into_iter().zip(spare) {
        ours[record(index)].copy_from_slice(words);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn records_are_aligned_whole_and_none_is_lost() {
        let theirs = [9, 1, 2, 3, 4, 5, 6, 0, 0];
        let mut ours = [8, 5, 6, 2, 1, 3, 4, 0, 0];
        align(&theirs, &mut ours, 1..9, 2);
        assert_eq!(ours, [8, 2, 1, 3, 4, 5, 6, 0, 0]);
    }
}
