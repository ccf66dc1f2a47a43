//! The checks that run the port on its own history: those of the frame and those of the picture.

use glam::DVec2;
use shaderport_plan::interface::WordTypes;

use super::agenda::Agenda;
use crate::backend::side::{Port, Upstream};
use crate::check::frame::FrameChecks;
use crate::check::free::{FreeScenes, Judge};
use crate::error::Stop;
use crate::{Check, CheckKind, Error, Job, Outcome, Verdict};

pub(super) struct OwnRuns<'a> {
    pub job: &'a Job,
    pub agenda: &'a Agenda,
    /// With all of its rewrites.
    pub port: Port<'a>,
    pub upstream: Option<Upstream<'a>>,
    pub words: Vec<WordTypes>,
    /// Whether it has a `changes` rewrite, which only these checks judge.
    pub has_changes: bool,
}

impl OwnRuns<'_> {
    /// Adds checks, warnings and metrics to `verdict`.
    pub fn judge(
        self,
        free_scenes: impl FnOnce() -> Result<Option<FreeScenes>, Error>,
        verdict: &mut Verdict,
    ) -> Result<(), Stop> {
        let (job, agenda) = (self.job, self.agenda);
        FrameChecks::new(&self.port, job.inputs(), &self.words, &agenda.episodes).run(verdict)?;
        let skipped = |cause| Check::new(CheckKind::Truth, Outcome::Skipped, cause);
        if job.no_gpu {
            let cause = "a `changes` rewrite is judged against ground truth, which needs a GPU";
            (verdict.checks).extend(self.has_changes.then(|| skipped(cause)));
            return Ok(());
        }
        let judge = Judge {
            port: &self.port,
            upstream: self.upstream.as_ref(),
            words: &self.words,
            distortion: [DVec2::ONE; 2],
        };
        let has_truth = (verdict.checks.iter()).any(|own| own.kind == CheckKind::Truth);
        match free_scenes()? {
            Some(scenes) => {
                // A `changes` rewrite may move brightness away from upstream's on purpose.
                let upstream = judge.upstream.filter(|_| !self.has_changes);
                (verdict.checks).push(Judge { upstream, ..judge }.resolve(&scenes)?);
                (verdict.checks).extend(judge.truth(&scenes, Some(&mut verdict.metrics))?);
            }
            None if self.has_changes && agenda.bounds.is_empty() && !has_truth => {
                let cause = "a `changes` rewrite is judged against ground truth, and this port has no `truth` check; add a `[[limit]]`";
                verdict.checks.push(skipped(cause));
            }
            None => {}
        }
        (verdict.checks).extend(judge.limits(job.inputs(), &agenda.bounds)?);
        Ok(())
    }
}
