//! Is the frame wired as upstream's host wires it? Both sides share the manifest, so no comparison of
//! them can tell. These checks hold the port to what any sound frame does, and to what its manifest expects.

mod cut;
mod expect;
mod likeness;
mod spatial;
mod uncleared;
mod unwritten;
mod wiring;

use shaderport_plan::interface::WordTypes;

use crate::backend::side::Port;
use crate::error::Stop;
use crate::scene::Scene;
use crate::scene::stimulus::Inputs;
use crate::scene::stimulus::episode::{Episode, Profile};
use crate::{Check, CheckKind, Outcome, Verdict};

/// A port, and what it needs to run on its own.
pub(crate) struct FrameChecks<'a> {
    port: &'a Port<'a>,
    inputs: Inputs<'a>,
    words: &'a [WordTypes],
    profile: Profile,
    /// Of the upstream check's scenes, the one whose sizes differ most.
    scene: Scene,
}

impl<'a> FrameChecks<'a> {
    pub fn new(
        port: &'a Port<'a>,
        inputs: Inputs<'a>,
        words: &'a [WordTypes],
        episodes: &[Episode],
    ) -> Self {
        let scenes = episodes.iter().rev().map(|episode| episode.scene);
        let scene = scenes.max_by(|a, b| a.ratio.total_cmp(&b.ratio));
        Self {
            port,
            inputs,
            words,
            profile: Profile::of(port.manifest),
            scene: scene.expect("a job has a scene"),
        }
    }

    /// Adds each check that applies.
    pub fn run(&self, verdict: &mut Verdict) -> Result<(), Stop> {
        let mut faults = wiring::faults(self.port);
        faults.extend(self.unwritten_reads()?);
        faults.extend(self.stale_texels()?);
        // The functions of a library are passes that have nothing to do with each other.
        if faults.is_empty() && self.port.passes.len() > 1 && self.port.manifest.result().is_some()
        {
            let summary = "every output is read, no input stands in for one, and no pass samples a part that none wrote";
            faults.push(Check::new(CheckKind::Frame, Outcome::Passed, summary));
        }
        verdict.checks.extend(faults);
        verdict.checks.extend(self.expectations()?);
        verdict
            .checks
            .extend(self.after_cut(&mut verdict.warnings)?);
        verdict
            .checks
            .extend(self.against_bilinear(&mut verdict.warnings)?);
        Ok(())
    }
}

/// A failed `frame` check.
fn fault(pass: &str, subject: &str, summary: String, hint: String) -> Check {
    Check {
        pass: Some(pass.into()),
        subject: Some(subject.into()),
        hint: Some(hint),
        ..Check::new(CheckKind::Frame, Outcome::Failed, summary)
    }
}
