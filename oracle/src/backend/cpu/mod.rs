//! Runs a whole pass on the machine of `shaderport_ir`, which also proves and replays.

pub(crate) mod inputs;

use rayon::prelude::*;
use shaderport_ir::code::Modelled;
use shaderport_ir::replay::{Arithmetic, Grid, Outline, Run, Unit, Written as Cells};
use shaderport_plan::interface::Slot;

use super::call::lowered::Staged;
use super::call::{Call, Written};
use crate::scene::encode::texels::Texels;
use inputs::Compiled;

/// The width of a subgroup where there is no adapter to take it from.
pub(crate) const SUBGROUP_SIZE: u32 = 32;
/// The cores share a pass in so many parts each, since some take longer than others.
const PARTS_PER_CORE: u32 = 4;

/// Gives what it wrote in the order of the wiring's links. The outer `Err` names what the machine does not
/// model, and the inner one what the pass has done wrong.
pub(crate) fn run(
    pass: &Compiled<'_>,
    call: &Call,
    subgroup_size: u32,
) -> Modelled<Result<Written, String>> {
    let (wiring, staged) = (
        pass.wiring,
        Staged::new(pass.program.slots(), pass.wiring, call),
    );
    let held = (0..call.textures.len()).map(|index| staged.texture(call, index));
    let others = call.buffers.iter().chain(&call.outputs).chain(&call.depth);
    let held = held.chain(others.map(|texels| &**texels));
    // Each memory that may change, with its place among the links.
    let mut memories = Vec::from_iter(
        (0..)
            .zip(wiring.links().zip(held))
            .map(|(place, (link, texels))| link.written.then(|| (place, texels.clone()))),
    );
    memories.resize(memories.len() + call.blocks.len(), None);
    for slot in pass.program.slots() {
        if let Slot::Images(images) = slot {
            images
                .indexes
                .iter()
                .for_each(|&index| memories[index] = None);
            let words = || Texels::of_words(staged.buffer(images).to_vec());
            memories.push((!images.read_only).then(|| (images.indexes[0], words())));
        }
    }
    let buffers = call.textures.len()..call.textures.len() + call.buffers.len();
    for (cell, (value, kind)) in execute(pass, call, subgroup_size)?.into_iter().flatten() {
        let is_buffer = buffers.contains(&cell.memory) || cell.memory >= wiring.links().count();
        if let Some((_, texels)) = &mut memories[cell.memory] {
            let number = if is_buffer {
                kind.bits(value.number).into()
            } else {
                value.number
            };
            texels.set(cell.at, cell.channel, number);
        }
    }
    Ok(staged.unstage(
        pass.program.slots(),
        wiring,
        call,
        memories.into_iter().flatten().collect(),
    ))
}

/// What each part of the pass wrote, the last part last.
fn execute(pass: &Compiled<'_>, call: &Call, subgroup_size: u32) -> Modelled<Vec<Cells>> {
    let inputs = pass.inputs(call, subgroup_size)?;
    let (grid, outline) = match Grid::of(&inputs) {
        Some(grid) => (grid, None),
        None => (
            Grid::of_pixels(call.size.into()),
            Some(Outline::of(&inputs)?.0),
        ),
    };
    let unit = |job: u32| match &outline {
        Some(outline) => {
            let pixel = [job % call.size.x, job / call.size.x];
            Unit::Pixels(vec![(pixel, outline.near(pixel).collect())])
        }
        None => Unit::Jobs(vec![job]),
    };
    let in_parts = |parts: u32| -> Modelled<Vec<(Cells, bool)>> {
        let length = grid.jobs().div_ceil(parts);
        let part = |part: u32| {
            let inputs = pass.inputs(call, subgroup_size)?;
            let mut run = Run::new(&inputs, Arithmetic::ROUNDED);
            let steps_per_job = run.max_steps;
            for job in part * length..grid.jobs().min((part + 1) * length) {
                run.max_steps = run.steps + steps_per_job;
                run.run(&unit(job))?;
            }
            Ok((run.written, !run.updated.is_empty()))
        };
        (0..parts).into_par_iter().map(part).collect()
    };
    // Parts do not see each other's stores, so jobs that update one word must be in one part.
    let mut parts = match inputs.shader().has_device_atomics {
        true => in_parts(1)?,
        false => in_parts(PARTS_PER_CORE * rayon::current_num_threads() as u32)?,
    };
    if parts.len() > 1 && parts.iter().any(|(_, has_updated)| *has_updated) {
        parts = in_parts(1)?;
    }
    Ok(parts.into_iter().map(|(cells, _)| cells).collect())
}
