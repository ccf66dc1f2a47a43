//! What one pass wrote to one resource over a scene, and the check that comes of it.

use shaderport_plan::resources::ResourceKind;

use super::definition;
use super::picture::{Caption, picture};
use super::tally::Tally;
use super::upstream::SHORT_RUN_FRAMES;
use crate::backend::side::Port;
use crate::compare::{self, Comparison, Pair};
use crate::explain::{Evidence, Explanation};
use crate::scene::stimulus::episode::Episode;
use crate::scene::stimulus::facts::Facts;
use crate::verdict::grouped;
use crate::{Check, CheckKind, Outcome, Outlier, Picture};

/// With more than this share undefined, a scene of a pass with no proof has compared too little to pass.
const MOSTLY: f64 = 0.5;
/// Taps reach a texel or two past the edge, and upscaling doubles that.
const NEAR_BORDER: u32 = 4;
/// The share of outliers that must match the opposite row for the picture to be called upside down.
const NEARLY_ALL: f64 = 0.98;

pub(super) struct TargetCheck {
    pub pass: usize,
    pub resource: usize,
    pub tally: Tally,
    /// A pass may be left out of every frame of a scene.
    pub has_run: bool,
    /// The frames so far in which upstream's pass changed it.
    pub telling_frames: u32,
    /// Frames of a scene in which the order of atomics may be why it differs.
    undecided: u32,
    /// The first fault, or else the first outlier.
    first: Option<Outlier>,
    /// What the search had chosen in the trial that has it.
    choices: Option<String>,
    /// With its count of outliers.
    picture: Option<(u64, Picture)>,
    /// The frame in which to look for the line at fault.
    pub evidence: Option<Evidence>,
    /// A replay found a fault in a frame on which the GPUs agree.
    pub has_faint_fault: bool,
}

impl TargetCheck {
    pub fn new(pass: usize, resource: usize, is_proved: bool) -> Self {
        Self {
            pass,
            resource,
            tally: Tally {
                is_proved,
                ..Tally::default()
            },
            has_run: false,
            telling_frames: 0,
            first: None,
            undecided: 0,
            choices: None,
            picture: None,
            evidence: None,
            has_faint_fault: false,
        }
    }

    /// A frame that cannot be compared. A trial is the search's own choice, so it is only dropped.
    pub fn set_aside(&mut self, facts: &Facts) {
        self.undecided += u32::from(facts.choices.trial.is_none());
    }

    /// Gives the new outliers. `plane` is empty for a texture that has only one.
    pub fn add(
        &mut self,
        pair: &Pair<'_>,
        comparison: &Comparison,
        explanations: &[Explanation],
        facts: &Facts,
        plane: &str,
    ) -> u64 {
        let (had_failed, earlier) = (self.fails(), self.tally.outliers());
        let first = self.tally.add(pair, comparison, explanations, facts.frame);
        if let Some(first) = first.filter(|_| earlier == 0 || self.fails() != had_failed) {
            let plane = (!plane.is_empty()).then(|| plane.to_owned());
            self.first = Some(Outlier { plane, ..first });
            self.choices = facts
                .choices
                .trial
                .map(|trial| match facts.choices.picks.is_empty() {
                    true => format!("in trial {trial}"),
                    false => format!("in trial {trial}, with {}", facts.choices),
                });
        }
        self.tally.outliers() - earlier
    }

    /// Keeps the frame with the most outliers, or else the last of a short run or of the scene.
    pub fn keep_picture(
        &mut self,
        port: &Port<'_>,
        episode: &Episode,
        facts: &Facts,
        pair: &Pair<'_>,
        outliers: u64,
        share: Option<usize>,
    ) {
        let ends = [SHORT_RUN_FRAMES, episode.scene.frames];
        let is_last = ends.contains(&(facts.frame + 1)) && facts.choices.trial.is_none();
        let worst = self.picture.as_ref().map_or(0, |picture| picture.0);
        if outliers > worst || (is_last && worst == 0) {
            let caption = Caption {
                pass: &port.manifest.passes[self.pass].name,
                target: &port.resources[self.resource].name,
                scene: &episode.label.to_string(),
                frame: facts.frame,
            };
            self.picture = Some((outliers, picture(pair, &caption, share)));
        }
    }

    pub fn into_picture(self) -> Option<Picture> {
        Some(self.picture?.1)
    }

    pub fn fails(&self) -> bool {
        self.tally.faults > 0
    }

    pub fn check(&self, port: &Port<'_>, episode: &Episode) -> Check {
        let (tally, pass) = (&self.tally, &port.manifest.passes[self.pass]);
        let resource = &port.resources[self.resource];
        let mut summary = summary(tally, resource.kind);
        let outcome = if tally.outliers() > 0 {
            if self.has_faint_fault {
                summary += "\nwithin the tolerance on the GPU, but replayed in full precision the two shaders compute different values";
            }
            if self.fails() && tally.is_proved {
                summary += "\nthe pass is proved, so either a premise of the proof does not hold here, or the port's layouts or formats give it other values";
            }
            summary.extend(self.choices.iter().map(|choices| format!("\n{choices}")));
            if self.fails() {
                Outcome::Failed
            } else {
                Outcome::Skipped
            }
        } else if tally.loses_precision() {
            summary += "\nthat rounding is the port's own: it loses precision that upstream keeps, as where large terms cancel or overflow";
            Outcome::Failed
        } else if self.undecided > 0 {
            summary = "the two sides differ, and what is stored depends on the order of atomics in a way that cannot be compared".into();
            Outcome::Skipped
        } else if !tally.is_proved && tally.undefined as f64 > MOSTLY * tally.compared as f64 {
            summary += "\nthat is most of it, so too little was compared: give the inputs ranges in which upstream is defined";
            Outcome::Skipped
        } else {
            Outcome::Passed
        };
        let mut check = Check::new(CheckKind::Upstream, outcome, summary);
        check.pass = Some(pass.name.to_string());
        check.subject = Some(resource.name.to_string());
        check.scene = Some(episode.label.clone());
        let rule = [
            compare::UNITS,
            compare::HALF_FLOOR,
            compare::FLOAT_FLOOR,
            tolerance(port, self.resource),
        ];
        check.definition = definition(&rule, &episode.scene);
        check.record("compared", tally.compared as f64);
        check.record("outliers", tally.outliers() as f64);
        check.record("border-compared", tally.border_compared as f64);
        check.record("border-outliers", tally.border_outliers as f64);
        check.record("rounding", tally.rounding as f64);
        let rare = [
            ("sampled", tally.sampled),
            ("undefined", tally.undefined),
            ("race", tally.race),
            ("driver", tally.driver),
            ("unknown", tally.unknown),
            ("unordered", tally.unordered),
        ];
        for (name, count) in rare.into_iter().filter(|(_, count)| *count > 0) {
            check.record(name, count as f64);
        }
        if tally.outliers() > 0 {
            check.first = self.first.clone();
            let is_flipped = resource.kind != ResourceKind::Buffer
                && !self.has_faint_fault
                && tally.flipped as f64 >= NEARLY_ALL * tally.outliers() as f64;
            check.hint = is_flipped.then(|| "the port's picture is upstream's upside down".into());
        }
        check
    }
}

/// The manifest's own tolerance for a resource, or 0.
pub(super) fn tolerance(port: &Port<'_>, resource: usize) -> f64 {
    let texture = port.manifest.textures.get(&port.resources[resource].name);
    texture.and_then(|texture| texture.tolerance).unwrap_or(0.0)
}

fn summary(tally: &Tally, kind: ResourceKind) -> String {
    let unit = if kind == ResourceKind::Buffer {
        "changed words"
    } else {
        "texels"
    };
    let mut text = format!(
        "{} of {} {unit} differ",
        grouped(tally.outliers()),
        grouped(tally.compared)
    );
    text += &match tally.reach {
        1 => ", all within 1 texel of the border".to_owned(),
        reach @ 2..=NEAR_BORDER => format!(", all within {reach} texels of the border"),
        _ => String::new(),
    };
    if let Some(why) = tally.why_unknown.as_ref().filter(|_| tally.faults == 0) {
        text += &format!("\ntheir cause is not known, which is never a pass: {why}");
    }
    if tally.rounding + tally.sampled > 0 {
        text += &format!(
            "\n{} more differ by rounding",
            grouped(tally.rounding + tally.sampled)
        );
    }
    for (count, cause) in [
        (tally.race, "a race in upstream"),
        (tally.driver, "a fault of the driver's"),
    ] {
        if count > 0 {
            text += &format!("\n{} more differ by {cause}", grouped(count));
        }
    }
    if let Some(what) = &tally.what_is_undefined {
        text += &format!(
            "\n{} more differ where upstream is undefined: {what}",
            grouped(tally.undefined)
        );
    }
    text
}
