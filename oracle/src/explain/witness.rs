//! Names the lines at which two shaders part on an input that the aimed search has found.

use glam::UVec2;
use shaderport_ir::code::op::Kind;
use shaderport_ir::proof::{Mismatch, Problem, World};
use shaderport_manifest::{Convention, Format};

use super::case::{Case, PORT, TexelPair, UPSTREAM};
use super::describe::source_lines;
use super::locate::{Cause, locate};
use super::memory::TargetMemory;
use super::state::Budget;
use crate::scene::encode::codec::Codec;
use crate::{Divergence, SourceLine};

const BUDGET: Budget = Budget {
    plenty: 4_000_000,
    most: 30_000_000,
};

/// `lines` gives a side's line by its number. `None` if the difference is too faint to follow.
pub(crate) fn locate_witness(
    problem: &Problem<'_>,
    world: &World,
    Mismatch { cell, kind, .. }: Mismatch,
    lines: &dyn Fn(usize, u32) -> SourceLine,
) -> Option<Divergence> {
    let inputs = [UPSTREAM, PORT].map(|side| world.inputs(problem, side));
    let is_texel = inputs[UPSTREAM].image(cell.memory).is_some();
    let format = match (kind, is_texel) {
        (Kind::Sint, true) => Format::Rgba32Sint,
        (Kind::Uint, true) => Format::Rgba32Uint,
        (_, true) => Format::Rgba32Float,
        (Kind::Sint, _) => Format::R32Sint,
        (Kind::Uint, _) => Format::R32Uint,
        _ => Format::R32Float,
    };
    let target = TargetMemory {
        memory: cell.memory,
        packing: None,
        is_rounded: false,
    };
    let plain = Codec::new(&Convention::default(), None, UVec2::ONE, 1.0);
    let mut case = Case::new(inputs, [target; 2], [plain; 2], 0.0);
    case.only_unit = Some(world.unit(problem));
    let texel_pair = TexelPair {
        at: [cell.at; 2],
        formats: [format; 2],
        held: Default::default(),
        channels: std::array::from_fn(|channel| channel == cell.channel),
    };
    let mut fault = locate(&case, &[texel_pair], BUDGET)
        .ok()?
        .into_iter()
        .next()?;
    // A value from inside a built-in function tells a reader less than the one that leaves the line.
    let origins = &mut fault.finding.origins;
    let leaving = origins.each_ref().map(|origin| {
        origin
            .path
            .first()
            .filter(|it| it.0 == origin.line)
            .map(|it| it.1)
    });
    if let ([Some(theirs), Some(ours)], Cause::Operation) = (leaving, fault.finding.cause)
        && theirs != ours
        && leaving != origins.each_ref().map(|origin| origin.number)
    {
        [origins[UPSTREAM].number, origins[PORT].number] = leaving;
        fault.relation = None;
    }
    let [upstream, port] = source_lines(&fault.finding.origins, &|side, line| {
        lines(side, line.site.line.max(1))
    });
    Some(Divergence {
        upstream,
        port,
        relation: fault.relation,
        ..Divergence::default()
    })
}
