//! Finds which jobs of a pass store to a texel or a word, running as few of them as it can. A job is a
//! pixel, an invocation, or a whole workgroup where its invocations cooperate.

use rustc_hash::FxHashMap;

use super::case::{Case, imitation};
use shaderport_ir::code::Modelled;
use shaderport_ir::replay::inputs::Cell;
use shaderport_ir::replay::{Arithmetic, Filtering, Grid, Run};

/// So many jobs run first, to find the stride at which they write a buffer.
const PROBES: u32 = 8;
/// How often a dispatch with atomics is run with a GPU's errors.
const WIDENINGS: u64 = 4;

/// Runs one side's jobs, to see what they write to one memory.
struct Probe<'a> {
    case: &'a Case<'a>,
    side: usize,
    memory: usize,
    run: Run<'a>,
}

impl<'a> Probe<'a> {
    fn new(case: &'a Case<'a>, side: usize, memory: usize, arithmetic: Arithmetic<'a>) -> Self {
        let run = Run::new(&case.inputs[side], arithmetic);
        Self {
            case,
            side,
            memory,
            run,
        }
    }
}

#[derive(Default)]
pub(super) struct Writers {
    known: FxHashMap<[u32; 3], Vec<u32>>,
    /// Each job that has run, with the first word that it wrote.
    first_words: FxHashMap<u32, Option<u32>>,
    /// Every job before this one has run.
    next: u32,
    /// Atomics or 16-bit stores work on the target, so many jobs may write one place.
    pub has_many: bool,
    is_widened: bool,
    /// A search has run out of steps.
    gave_up: Option<String>,
}

impl Writers {
    /// `is_written` says that the GPU changed the cell. `hints` are the other side's writers.
    pub fn of(
        &mut self,
        case: &Case<'_>,
        side: usize,
        cell: Cell,
        is_written: bool,
        hints: &[u32],
    ) -> Modelled<Vec<u32>> {
        let mut probe = Probe::new(case, side, cell.memory, Arithmetic::Exact);
        let found = self.search(&mut probe, cell, is_written, hints);
        case.spend(probe.run.steps);
        found.map(|()| self.known.get(&cell.at).cloned().unwrap_or_default())
    }

    fn search(
        &mut self,
        probe: &mut Probe<'_>,
        cell: Cell,
        is_written: bool,
        hints: &[u32],
    ) -> Modelled<()> {
        let (inputs, grid) = (&probe.case.inputs[probe.side], probe.case.grid(probe.side)?);
        let has_atomics = inputs.shader().has_device_atomics;
        let is_settled = |all: &Self| !all.has_many && all.known.contains_key(&cell.at);
        let [x, y, z] = cell.at;
        let mut guesses = hints.to_vec();
        if inputs.image(cell.memory).is_some() {
            let ids = [
                [x, y, z],
                [x, y, 0],
                [x / 2, y / 2, z],
                [2 * x, 2 * y, z],
                grid.upside_down(cell.at),
            ];
            guesses.extend(ids.into_iter().filter_map(|id| grid.job_at(id)));
        } else if hints.is_empty() {
            guesses.extend(self.by_stride(probe, grid, cell)?);
        }
        for job in guesses.into_iter().filter(|job| *job < grid.jobs()) {
            if !is_settled(self) {
                self.try_job(probe, job)?;
            }
        }
        while (is_written || has_atomics) && !is_settled(self) && self.next < grid.jobs() {
            self.gave_up.clone().map_or(Ok(()), Err)?;
            if let Err(cause) = self.try_job(probe, self.next) {
                self.gave_up = Some(cause);
                continue;
            }
            self.next += 1;
        }
        Ok(())
    }

    /// The job that would write `cell` if all write at one stride, and its two neighbours.
    fn by_stride(&mut self, probe: &mut Probe<'_>, grid: Grid, cell: Cell) -> Modelled<Vec<u32>> {
        let mut firsts = Vec::new();
        for job in 0..PROBES.min(grid.jobs()) {
            self.try_job(probe, job)?;
            firsts.extend(self.first_words[&job].map(|word| [job, word].map(i64::from)));
            if let [[job, word], [later_job, later_word]] = firsts[..] {
                let steps = ((i64::from(cell.at[0]) - word) * (later_job - job))
                    .checked_div(later_word - word);
                let about = steps
                    .into_iter()
                    .flat_map(|steps| [0, -1, 1].map(|by| job + steps + by));
                return Ok(about.filter_map(|job| job.try_into().ok()).collect());
            }
        }
        Ok(Vec::new())
    }

    fn try_job(&mut self, probe: &mut Probe<'_>, job: u32) -> Modelled<()> {
        if !self.first_words.contains_key(&job) {
            let first = self.note(probe, job)?;
            self.first_words.insert(job, first);
        }
        Ok(())
    }

    /// Runs a job, notes what it writes, and gives the first word of that.
    fn note(&mut self, probe: &mut Probe<'_>, job: u32) -> Modelled<Option<u32>> {
        let (run, memory) = (&mut probe.run, probe.memory);
        run.written.clear();
        run.run(&probe.case.unit(probe.side, &[job])?)?;
        self.has_many |= run.updated.contains(&memory);
        let is_wanted = |cell: &&Cell| cell.memory == memory && cell.channel == 0;
        let cells = || run.written.keys().filter(is_wanted);
        for cell in cells() {
            let jobs = self.known.entry(cell.at).or_default();
            if let Err(place) = jobs.binary_search(&job) {
                jobs.insert(place, job);
            }
        }
        Ok(cells().map(|cell| cell.at[0]).min())
    }

    pub fn widen(&mut self, case: &Case<'_>, side: usize, memory: usize) -> Modelled<bool> {
        if !self.has_many || self.is_widened {
            return Ok(false);
        }
        let jobs = case.grid(side)?.jobs();
        self.is_widened = true;
        for number in 0..WIDENINGS {
            let arithmetic = imitation(number, 2.0, Filtering::InexactInSteps);
            let mut probe = Probe::new(case, side, memory, arithmetic);
            let ran = (0..jobs).try_for_each(|job| self.note(&mut probe, job).map(drop));
            case.spend(probe.run.steps);
            ran?;
        }
        Ok(true)
    }
}
