//! Says why a GPU's result departs from its own replay, at a texel on which the two replays agree.
//!
//! The replays were given the very bytes that the GPUs got. So if the pass is also proved, neither the
//! port's code nor its layouts are at fault, and what is left is a race in upstream or the driver.

use std::cell::OnceCell;

use rustc_hash::FxHashSet;
use shaderport_ir::code::Modelled;
use shaderport_ir::replay::inputs::Cell;
use shaderport_ir::replay::races::Races;
use shaderport_ir::replay::{Arithmetic, Run};

use super::case::{Case, PORT, TexelPair, UPSTREAM, is_near};
use super::rounding::{Departure, Explanation};

/// What is known of one frame of one target.
pub(super) struct Departures<'a> {
    pub case: &'a Case<'a>,
    pub is_proved: bool,
    /// The port's images pass through buffers, and no replay covers those copies.
    pub has_buffered_images: bool,
    /// The budget allows for running a whole pass.
    pub may_reorder: bool,
    /// An earlier frame has shown a race in upstream.
    pub is_racy: bool,
    /// By side, the cells whose values depend on the order of its jobs.
    pub unsteady: [OnceCell<Modelled<FxHashSet<Cell>>>; 2],
}

impl Departures<'_> {
    pub fn explain(&self, texel_pair: &TexelPair, departure: Departure) -> Explanation {
        let unknown = |why: &str| Explanation::Unknown(why.to_owned());
        let races = |side| self.races(side, texel_pair);
        if !self.is_proved {
            return match races(UPSTREAM) {
                Ok(true) => {
                    unknown("upstream's invocations race there, and the pass is not proved")
                }
                Ok(false) if self.is_unsteady(PORT, texel_pair) == Ok(true) => Explanation::Fault,
                _ => unknown(
                    "replayed on the CPU the two shaders agree there, and rounding does not explain the GPU's values",
                ),
            };
        }
        if self.is_racy || races(UPSTREAM) == Ok(true) {
            Explanation::Race
        } else if departure.is_chaotic {
            Explanation::Rounding
        } else if departure.of_port && self.has_buffered_images {
            unknown(
                "the port's result is not that of its replay, and the copies of its lowered images may be at fault",
            )
        } else {
            Explanation::Driver
        }
    }

    fn races(&self, side: usize, texel_pair: &TexelPair) -> Modelled<bool> {
        let case = self.case;
        if case.inputs[side].shader().is_cooperative {
            let mut run = Run::new(&case.inputs[side], Arithmetic::Exact);
            run.races = Some(Races::default());
            case.finish(&mut run, &case.units(texel_pair)?[side])?;
            if run.races.is_some_and(|races| !races.found.is_empty()) {
                return Ok(true);
            }
        }
        self.is_unsteady(side, texel_pair)
    }

    /// Whether the texel comes out otherwise when all jobs run in the opposite order.
    fn is_unsteady(&self, side: usize, texel_pair: &TexelPair) -> Modelled<bool> {
        let case = self.case;
        if case.is_attachment() || !self.may_reorder {
            return Ok(false);
        }
        let cells = self.unsteady[side].get_or_init(|| {
            let mut jobs = Vec::from_iter(0..case.grid(side)?.jobs());
            let forwards = case.run(side, &case.unit(side, &jobs)?, Arithmetic::Exact)?;
            jobs.reverse();
            let backwards = case.run(side, &case.unit(side, &jobs)?, Arithmetic::Exact)?;
            let written = forwards.written.iter().chain(&backwards.written);
            let moved = written.filter(|&(&cell, &(_, kind))| {
                let [a, b] = [&forwards, &backwards].map(|run| run.holds(cell, kind).number);
                !is_near(a, b, 0.0)
            });
            Ok(moved.map(|(&cell, _)| cell).collect())
        });
        let cells = cells.as_ref().map_err(String::clone)?;
        let mut channels = texel_pair.channels();
        Ok(channels.any(|channel| cells.contains(&case.cell(side, texel_pair, channel))))
    }
}
