//! Keeps a pass from the GPU unless its loops are shown to end.
//!
//! The code alone shows that of most passes. Each other has a sample of its invocations replayed
//! before it runs. The marked port, which cuts its loops short, tries all invocations of a frame
//! first. If one runs long there, the sample grows to find out whether it ends.

use std::cell::{Cell, OnceCell};

use shaderport_ir::analysis::ending::open_loops;
use shaderport_ir::code::{Modelled, Site};
use shaderport_ir::proof::{PORT, UPSTREAM};
use shaderport_ir::replay::ending::{self, Ending};
use shaderport_plan::interface::WordTypes;

use crate::Job;
use crate::backend::call::Call;
use crate::backend::side::{Guard, Side};
use crate::error::Stop;
use crate::prove::Pass;
use crate::scene::stimulus::Stimulus;
use crate::search::Search;

/// The steps that the replays of a pass may take at first, and those that each call adds.
const FIRST_STEPS: i64 = 2_000_000;
const STEPS_PER_CALL: i64 = 50_000;
/// What the first warning adds.
const STEPS_AFTER_WARNING: i64 = 200_000_000;
/// Compiling an instruction for the replay takes as long as this many steps.
const STEPS_TO_COMPILE: usize = 100;

/// The guard of one side.
pub(crate) struct LoopGuard<'a> {
    job: &'a Job,
    passes: Vec<PassState>,
    is_warned: Cell<bool>,
    is_vouched_for: Cell<bool>,
}

struct PassState {
    /// The first loop that the code alone does not show to end, with its stage.
    open: OnceCell<Modelled<Option<(usize, Site)>>>,
    /// Below zero, calls go by until they have made up for the last replay.
    steps_left: Cell<i64>,
}

impl LoopGuard<'_> {
    pub fn boxed(job: &Job) -> Box<dyn Guard + '_> {
        let state = |_| PassState {
            open: OnceCell::new(),
            steps_left: FIRST_STEPS.into(),
        };
        Box::new(LoopGuard {
            job,
            passes: job.manifest.passes.iter().map(state).collect(),
            is_warned: Cell::new(false),
            is_vouched_for: Cell::new(false),
        })
    }

    fn open_loop(&self, side: &Side<'_>, pass: usize) -> &Modelled<Option<(usize, Site)>> {
        self.passes[pass].open.get_or_init(|| {
            let (wiring, program) = &side.passes[pass];
            let shaders = program.code(wiring, &wiring.constants)?;
            let mut stages = shaders.iter().enumerate();
            Ok(stages.find_map(|(stage, shader)| Some((stage, *open_loops(shader).first()?))))
        })
    }

    /// Replays as much of a call as the pass has steps for. Gives a loop that ran on, and for how many steps.
    fn replay(
        &self,
        side: &Side<'_>,
        pass: usize,
        call: &Call,
    ) -> Modelled<Option<((usize, Site), u64)>> {
        let left = &self.passes[pass].steps_left;
        left.set(left.get() + STEPS_PER_CALL);
        let Ok(budget) = u64::try_from(left.get()) else {
            return Ok(None);
        };
        let compiled = side.compiled(pass);
        let inputs = compiled.inputs(call, *side.device.subgroup_sizes().start())?;
        let Ending { steps, endless } = ending::sample(&inputs, budget)?;
        let compiling = inputs.shader().code.len() * STEPS_TO_COMPILE;
        left.set(left.get() - steps as i64 - compiling as i64);
        Ok(endless.map(|at| (at, ending::max_steps(inputs.shader()))))
    }

    fn describe(&self, side: &Side<'_>, index: usize, (stage, site): (usize, Site)) -> String {
        let (job, sides) = (self.job, [side; 2]);
        let which = if side.is_port() { PORT } else { UPSTREAM };
        let at = Pass { job, sides, index }.line(stage, which, site.line.max(1));
        format!("\n{}:{}  {}", at.file, at.line, at.source)
    }
}

impl Guard for LoopGuard<'_> {
    fn admit(&self, side: &Side<'_>, pass: usize, call: &Call) -> Result<(), Stop> {
        let open = self.open_loop(side, pass);
        if self.is_vouched_for.get() || *open == Ok(None) {
            return Ok(());
        }
        let (why, at) = match open.clone().and_then(|_| self.replay(side, pass, call)) {
            Ok(Some((at, steps))) => {
                let steps = crate::verdict::grouped(steps);
                (format!("it still runs after {steps} steps"), Some(at))
            }
            Err(what) if self.is_warned.get() => (
                format!("it runs long, and the replay does not cover {what}"),
                open.clone().unwrap_or_default(),
            ),
            _ => return Ok(()),
        };
        let whose = if side.is_port() {
            "the port"
        } else {
            "upstream"
        };
        let line = at.map_or(String::new(), |at| self.describe(side, pass, at));
        Err(Stop::Endless {
            pass: side.manifest.passes[pass].name.to_string(),
            cause: format!(
                "a loop of {whose} is not shown to end, so the GPU did not get the pass: {why}{line}"
            ),
        })
    }

    fn is_sure(&self, side: &Side<'_>) -> bool {
        (0..self.passes.len()).all(|pass| *self.open_loop(side, pass) == Ok(None))
    }

    fn vouch(&self, has_ended: bool) {
        self.is_vouched_for.set(has_ended);
    }

    fn warn(&self) {
        if !self.is_warned.replace(true) {
            (self.passes.iter()).for_each(|pass| pass.steps_left.set(STEPS_AFTER_WARNING));
        }
    }
}

/// Runs a frame of a scene on the marked ports, before `sides` get it. Unless it `counts_for_coverage`,
/// it runs only to try their loops.
pub(super) fn try_frame(
    search: &mut Search<'_>,
    sides: [&Side<'_>; 2],
    stimulus: Stimulus,
    words: &[WordTypes],
    counts_for_coverage: bool,
) -> Result<Stimulus, Stop> {
    let guarded = sides.map(|side| side.guard.as_ref().map(|guard| (side, guard)));
    let unsure = (guarded.into_iter().flatten()).filter(|(side, guard)| !guard.is_sure(side));
    let unsure = Vec::from_iter(unsure);
    for (side, _) in &unsure {
        side.admit_start(&stimulus, words)?;
    }
    let has_open_loops = !unsure.is_empty();
    if (counts_for_coverage || has_open_loops) && search.observe(&stimulus, has_open_loops)? {
        unsure.iter().for_each(|(_, guard)| guard.warn());
    }
    Ok(stimulus)
}

/// Does `work` on the search's last trial, which needs no replay if the marked ports have run it to its end.
pub(super) fn in_trial<T>(
    search: &Search<'_>,
    sides: [&Side<'_>; 2],
    work: impl FnOnce() -> T,
) -> T {
    let guards = || sides.iter().flat_map(|side| &side.guard);
    match search.has_trial_ended {
        Some(true) => guards().for_each(|guard| guard.vouch(true)),
        Some(false) => sides[PORT].guard.iter().for_each(|guard| guard.warn()),
        None => {}
    }
    let result = work();
    guards().for_each(|guard| guard.vouch(false));
    result
}
