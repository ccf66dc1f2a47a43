//! Names the lines at which two shaders part on the inputs that the aimed search has found.

use glam::UVec2;
use shaderport_ir::code::op::Kind;
use shaderport_ir::proof::{Finding, Mismatch, Problem, Witness, World};
use shaderport_manifest::{Convention, Format};

use super::case::{Case, PORT, TexelPair, UPSTREAM};
use super::describe::source_lines;
use super::locate::{Cause, Fault, locate};
use super::memory::TargetMemory;
use super::state::Budget;
use crate::scene::encode::codec::Codec;
use crate::{Divergence, SourceLine};

const BUDGET: Budget = Budget {
    plenty: 4_000_000,
    most: 30_000_000,
    is_for_first_line: false,
};

/// The most differing cells of one witness that are traced to a line.
const MOST_CELLS: usize = 8;

/// The fault behind the first mismatch, and then each other that a repair confirms. `lines` gives a side's line by its number.
pub(crate) fn locate_witnesses(
    problem: &Problem<'_>,
    witnesses: &[Witness],
    lines: &dyn Fn(usize, u32) -> SourceLine,
) -> Vec<Divergence> {
    let mut found: Vec<Fault> = Vec::new();
    for witness in witnesses {
        let Finding::Mismatch(first) = witness.finding else {
            continue;
        };
        let all = [first].into_iter().chain(witness.others.iter().copied());
        let faults = all
            .take(MOST_CELLS)
            .flat_map(|it| faults_at(problem, &witness.world, it));
        for fault in faults {
            let line = |fault: &Fault| fault.finding.origins[PORT].line;
            let is_separate =
                fault.finding.is_separate && found.iter().all(|known| line(known) != line(&fault));
            if found.is_empty() || is_separate {
                found.push(fault);
            }
        }
        // The first lines are printed under the first witness's input.
        if found.is_empty() {
            break;
        }
    }
    found
        .into_iter()
        .map(|fault| divergence(fault, lines))
        .collect()
}

fn faults_at(
    problem: &Problem<'_>,
    world: &World,
    Mismatch { cell, kind, values }: Mismatch,
) -> Vec<Fault> {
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
    if let [Some(theirs), Some(ours)] = values {
        case.most_tolerated = (theirs - ours).abs() / 2.0;
    }
    let texel_pair = TexelPair {
        at: [cell.at; 2],
        formats: [format; 2],
        held: Default::default(),
        channels: std::array::from_fn(|channel| channel == cell.channel),
    };
    locate(&case, &[texel_pair], BUDGET).unwrap_or_default()
}

fn divergence(mut fault: Fault, lines: &dyn Fn(usize, u32) -> SourceLine) -> Divergence {
    // A value from inside a built-in function tells a reader less than the one that leaves the line.
    let origins = &mut fault.finding.origins;
    let leaving = origins.each_ref().map(|origin| {
        let &(line, number) = origin.path.first()?;
        (line == origin.line).then_some(number)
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
    Divergence {
        upstream,
        port,
        relation: fault.relation,
        ..Divergence::default()
    }
}
