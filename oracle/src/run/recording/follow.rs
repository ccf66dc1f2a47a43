//! What replays on the CPU can tell of a recorded reference's candidates.

use std::cell::RefCell;

use super::proofs::Proofs;
use super::{HostFault, Recording};
use crate::backend::side::Port;
use crate::check::upstream::{LockStep, Observer};
use crate::error::Stop;
use crate::explain::{Effect, Fidelity, ReplayState, Texts, Tracer};
use crate::{Divergence, Error, Wgsl};

/// How many of the recorded frames are replayed, spread over all of them.
const FRAMES: usize = 16;

impl Recording<'_> {
    /// The lines that the last failure of [`Self::judge`] has in another text of the same port.
    /// `compared` is `wgsl` without its `changes` rewrites.
    pub fn locate_again(&self, wgsl: &Wgsl, compared: &Wgsl) -> Vec<Divergence> {
        let locate = || {
            let upstream = self.devices.upstream().ok()?;
            let port = self.devices.port_to_replay(compared).ok()?;
            let evidence = self.evidence.borrow();
            let Some(evidence) = evidence.as_ref() else {
                // The GPU showed no texel, so the aimed search found the failure, if anything did.
                let refutation = Proofs::new(self, &port, |_| true).refute().ok()??;
                return Some(refutation.divergences);
            };
            let texts = Texts::of(self.devices.job).with(wgsl);
            let replays = ReplayState::for_first_line();
            let tracer = Tracer::new(upstream, &port, texts, &replays).beside(Some(&self.port));
            tracer.locate(evidence).ok()
        };
        locate().unwrap_or_default()
    }

    /// The most that `wgsl` is seen to do differently from the job's own port. It never runs on the GPU.
    pub fn effect(&self, wgsl: &Wgsl) -> Effect {
        let job = self.devices.job;
        let greatest = RefCell::new(Effect::Unknown("no pass has changed".into()));
        let follow = || -> Result<(), Stop> {
            let (upstream, replays) = (self.devices.upstream()?, ReplayState::default());
            let (original, changed) = (
                self.devices.port(&job.wgsl)?,
                self.devices.port_to_replay(wgsl)?,
            );
            let before = Tracer::new(upstream, &original, Texts::of(job), &replays);
            let after = Tracer::new(upstream, &changed, Texts::of(job).with(wgsl), &replays);
            let passes = self.changed_passes([&job.wgsl, wgsl], &HostFault::default());
            let is_changed = |pass: usize| passes[pass];
            self.observe(&original, &is_changed, &|run, resource, plane, pair| {
                let calls = [
                    run.our_call(&original, plane)?,
                    run.our_call(&changed, plane)?,
                ];
                let compared_plane = run.compared_plane(calls, resource, plane, pair);
                let seed = run.facts.seed ^ u64::from(run.facts.frame);
                let effect = after.effect(&before, &compared_plane, pair, seed);
                greatest.replace_with(|greatest| effect.or_greater(greatest.clone()));
                Ok(())
            })
        };
        match follow() {
            Ok(()) => greatest.into_inner(),
            Err(stop) => Effect::Unknown(Error::from(stop).to_string()),
        }
    }

    /// Tests the replay itself against the GPU.
    pub fn fidelity(&self) -> Result<Fidelity, Error> {
        let (job, fidelity, replays) =
            (self.devices.job, RefCell::default(), ReplayState::default());
        let (upstream, port) = (self.devices.upstream()?, &self.port);
        let tracer = Tracer::new(upstream, port, Texts::of(job), &replays);
        self.observe(port, &|_| true, &|run, resource, plane, pair| {
            let calls = [run.their_call(upstream, plane)?, run.our_call(port, plane)?];
            let compared_plane = run.compared_plane(calls, resource, plane, pair);
            let seed = run.facts.seed ^ u64::from(run.facts.frame);
            tracer.test_fidelity(&compared_plane, pair, seed, &mut fidelity.borrow_mut());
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
        let (upstream, replays) = (self.devices.upstream()?, ReplayState::default());
        let episodes = self.episodes.iter();
        let frames: Vec<_> = episodes
            .flat_map(|(episode, frames)| frames.iter().map(move |frame| (episode, frame)))
            .collect();
        let stride = frames.len().div_ceil(FRAMES).max(1);
        // From the last on, since a first frame has no history.
        for (episode, frame) in frames.iter().rev().step_by(stride) {
            let tracer = Tracer::new(upstream, port, Texts::of(self.devices.job), &replays);
            let mut steps = LockStep::new(tracer, &self.settings, episode);
            steps.keep_passes(keeps);
            steps.observer = Some(observer);
            steps.step(frame)?;
        }
        Ok(())
    }
}
