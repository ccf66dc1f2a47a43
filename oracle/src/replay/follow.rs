//! What replays on the CPU can tell of a recorded reference's candidates.

use std::cell::RefCell;

use super::{Fault, Reference, upstream};
use crate::check::upstream::{LockStep, Observer};
use crate::error::Stop;
use crate::side::Port;
use crate::trace::{Effect, Fidelity, Ledger, Texts, Tracer};
use crate::{Divergence, Error, Wgsl};

/// How many of the recorded frames are replayed, spread over all of them.
const FRAMES: usize = 16;

impl Reference<'_> {
    /// The lines that the last failure of [`Self::judge`] has in another text of the same port.
    /// `compared` is `wgsl` without its `changes` rewrites.
    pub fn locate_again(&self, wgsl: &Wgsl, compared: &Wgsl) -> Vec<Divergence> {
        let locate = || {
            let (upstream, port) = (upstream(&self.bench).ok()?, self.bench.port(compared).ok()?);
            let (texts, ledger) = (
                Texts {
                    wgsl,
                    ..Texts::of(self.bench.job)
                },
                Ledger::default(),
            );
            let tracer = Tracer::new(upstream, &port, texts, &ledger).beside(Some(&self.port));
            tracer.locate(self.evidence.borrow().as_ref()?).ok()
        };
        locate().unwrap_or_default()
    }

    /// The most that `wgsl` is seen to do differently from the job's own port. It never runs on the GPU.
    pub fn effect(&self, wgsl: &Wgsl) -> Effect {
        let job = self.bench.job;
        let greatest = RefCell::new(Effect::Unknown("no pass has changed".into()));
        let follow = || -> Result<(), Stop> {
            let (upstream, ledger) = (upstream(&self.bench)?, Ledger::default());
            let (original, changed) = (self.bench.port(&job.wgsl)?, self.bench.port(wgsl)?);
            let before = Tracer::new(upstream, &original, Texts::of(job), &ledger);
            let after = Tracer::new(
                upstream,
                &changed,
                Texts {
                    wgsl,
                    ..Texts::of(job)
                },
                &ledger,
            );
            let passes = self.changed_passes([&job.wgsl, wgsl], &Fault::default());
            self.observe(
                &original,
                &|pass| passes[pass],
                &|turn, resource, plane, pair| {
                    let calls = [
                        turn.our_call(&original, plane)?,
                        turn.our_call(&changed, plane)?,
                    ];
                    let seed = turn.facts.seed ^ u64::from(turn.facts.frame);
                    let effect = after.effect(
                        &before,
                        &turn.dispute(calls, resource, plane, pair),
                        pair,
                        seed,
                    );
                    greatest.replace_with(|greatest| effect.or_greater(greatest.clone()));
                    Ok(())
                },
            )
        };
        match follow() {
            Ok(()) => greatest.into_inner(),
            Err(stop) => Effect::Unknown(Error::from(stop).to_string()),
        }
    }

    /// Tests the replay itself against the GPU.
    pub fn fidelity(&self) -> Result<Fidelity, Error> {
        let (job, fidelity, ledger) = (self.bench.job, RefCell::default(), Ledger::default());
        let (upstream, port) = (upstream(&self.bench)?, &self.port);
        let tracer = Tracer::new(upstream, port, Texts::of(job), &ledger);
        self.observe(port, &|_| true, &|turn, resource, plane, pair| {
            let calls = [
                turn.their_call(upstream, plane)?,
                turn.our_call(port, plane)?,
            ];
            let (dispute, seed) = (
                turn.dispute(calls, resource, plane, pair),
                turn.facts.seed ^ u64::from(turn.facts.frame),
            );
            tracer.test_fidelity(&dispute, pair, seed, &mut fidelity.borrow_mut());
            Ok(())
        })?;
        Ok(fidelity.into_inner())
    }

    /// Runs the passes of `port` that it `keeps` on some of the recorded frames, and shows `observer` what it writes.
    fn observe(
        &self,
        port: &Port<'_>,
        keeps: &dyn Fn(usize) -> bool,
        observer: Observer<'_>,
    ) -> Result<(), Stop> {
        let (upstream, ledger) = (upstream(&self.bench)?, Ledger::default());
        let episodes = self.episodes.iter();
        let frames: Vec<_> = episodes
            .flat_map(|(episode, frames)| frames.iter().map(move |frame| (episode, frame)))
            .collect();
        // From the last on, since a first frame has no history.
        for (episode, frame) in frames
            .iter()
            .rev()
            .step_by(frames.len().div_ceil(FRAMES).max(1))
        {
            let tracer = Tracer::new(upstream, port, Texts::of(self.bench.job), &ledger);
            let mut steps = LockStep::new(tracer, &self.terms, episode);
            steps.keep_passes(keeps);
            steps.observer = Some(observer);
            steps.step(frame)?;
        }
        Ok(())
    }
}
