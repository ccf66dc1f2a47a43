//! Replays a sample of a pass's invocations, to see that each ends.

use std::collections::BTreeMap;

use super::inputs::{Inputs, Work};
use super::{Arithmetic, Grid, Here, Outline, Run, TOO_LONG, Unit};
use crate::code::{Control, Modelled, Shader, Site};

/// A pixel or an invocation that takes more is given up on.
const MAX_STEPS: u64 = 100_000_000;
/// A workgroup that must run together may take so many for each invocation, if that is more.
const STEPS_PER_MEMBER: u64 = 2_000_000;
/// A prime past any count of jobs, so that its multiples come to each of them once.
const STRIDE: u64 = 0x1_9e37_79d5;

/// What came of a sample.
pub struct Ending {
    pub steps: u64,
    /// The loop in which it gave up, with its stage.
    pub endless: Option<(usize, Site)>,
}

/// By stage and first instruction: the steps of the run when a loop was last entered, and when it last repeated.
#[derive(Default)]
pub(super) struct Loops(BTreeMap<(usize, usize), [u64; 2]>);

impl Loops {
    pub fn note(&mut self, here: Here, control: Control, steps: u64) {
        match control {
            Control::Loop { .. } => _ = self.0.insert((here.stage, here.instruction), [steps; 2]),
            Control::Repeat(body) => {
                let own = self.0.entry((here.stage, body as usize - 1));
                own.or_insert([steps; 2])[1] = steps;
            }
            _ => {}
        }
    }

    /// The one that has gone on for longest, and not a short one inside it.
    fn longest(&self) -> Option<(usize, usize)> {
        let all = self.0.iter();
        Some(*all.max_by_key(|(_, [first, last])| last - first)?.0)
    }
}

/// The steps after which one job or pixel is given up on.
pub fn max_steps(shader: &Shader) -> u64 {
    let members: u64 = shader.workgroup.map(u64::from).iter().product();
    MAX_STEPS.max(u64::from(shader.is_cooperative) * members * STEPS_PER_MEMBER)
}

/// Runs jobs or pixels from all over the pass, until all have run or `budget` steps are spent.
pub fn sample(inputs: &Inputs<'_>, budget: u64) -> Modelled<Ending> {
    let mut run = Run::new(inputs, Arithmetic::Exact);
    run.loops = Some(Loops::default());
    let endless = match run.run_sample(budget) {
        Ok(()) => None,
        Err(cause) => {
            let longest = run.loops.as_ref().and_then(Loops::longest);
            let (stage, at) = longest.filter(|_| cause == TOO_LONG).ok_or(cause)?;
            Some((stage, inputs.stages[stage].shader.sites[at]))
        }
    };
    let steps = run.steps;
    Ok(Ending { steps, endless })
}

/// Each number below `count`, in an order that covers all parts early.
fn strided(count: u32) -> impl Iterator<Item = u32> {
    let count = u64::from(count);
    (0..count).map(move |index| (index * (STRIDE % count) % count) as u32)
}

impl Run<'_> {
    fn run_sample(&mut self, budget: u64) -> Modelled<()> {
        let inputs = self.inputs;
        let Work::Draw(draw) = &inputs.work else {
            let jobs = Grid::of(inputs).map_or(0, |grid| grid.jobs());
            let job = |job| Unit::Jobs(vec![job]);
            // With atomics, a job may wait for an earlier one.
            return match inputs.shader().has_device_atomics {
                true => self.run_within(budget, (0..jobs).map(job)),
                false => self.run_within(budget, strided(jobs).map(job)),
            };
        };
        let triangles = strided(draw.triangles.saturating_mul(draw.instances));
        let vertices = triangles.map(|triangle| Unit::Pixels(vec![([0, 0], vec![triangle])]));
        self.run_within(budget / 2, vertices)?;
        let (outline, steps) = Outline::of(inputs).map_err(|_| "a draw of this size")?;
        let [width, height] = draw.size;
        let pixels = strided(width * height).map(|index| [index % width, index / width]);
        let pixels = pixels.map(|pixel| Unit::Pixels(vec![(pixel, outline.near(pixel).collect())]));
        // Looking for a pixel's triangles takes a step for each.
        let most = 1 + budget / u64::from(outline.triangles().max(1));
        self.run_within(budget, pixels.take(most as usize))?;
        self.steps += steps;
        Ok(())
    }

    /// At least one of `units` runs.
    fn run_within(&mut self, budget: u64, units: impl Iterator<Item = Unit>) -> Modelled<()> {
        for unit in units {
            self.max_steps = self.steps + max_steps(self.inputs.shader());
            self.run(&unit)?;
            if self.steps > budget {
                break;
            }
        }
        Ok(())
    }
}
