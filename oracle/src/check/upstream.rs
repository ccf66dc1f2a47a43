//! The gate: each pass of the port gets the reference's inputs and history, and must write what
//! the reference wrote. Errors cannot pile up, so the tolerance can be tight.

use std::sync::Arc;

use glam::DVec2;
use indexmap::IndexSet;

use super::compare::{self, BORDER_LIMIT, BORDER_WIDTH, LIMIT, Pair, Tally};
use super::definition;
use super::hint::{NEAR_BORDER, hint};
use crate::encode::shape::Shape;
use crate::encode::texels::{Texels, widened};
use crate::error::Stop;
use crate::plan::episode::Episode;
use crate::plan::interface::WordTypes;
use crate::plan::resources::{Contents, Kind, Resources};
use crate::plan::stimulus::Stimulus;
use crate::side::{FrameRecord, Port, Upstream};
use crate::verdict::grouped;
use crate::{Check, Outcome, Picture};

/// One frame of the reference, with all that the port needs to repeat any pass of it.
#[derive(Clone)]
pub(crate) struct ReferenceFrame {
    pub stimulus: Stimulus,
    pub record: FrameRecord,
    /// The host's inputs of the previous frame.
    pub earlier_inputs: Contents,
}

/// Runs upstream through an episode, a frame at a time.
pub(crate) fn reference_frames<'a>(
    upstream: &'a Upstream<'_>,
    episode: &'a Episode,
    words: &'a [WordTypes],
) -> impl Iterator<Item = Result<ReferenceFrame, Stop>> + 'a {
    let mut last_inputs = None;
    upstream
        .frames(episode.stimuli(upstream.manifest), words)
        .map(move |frame| {
            let (stimulus, record) = frame?;
            let earlier = last_inputs.replace(stimulus.host.clone());
            let earlier_inputs = earlier.unwrap_or_else(|| stimulus.host.clone());
            Ok(ReferenceFrame {
                stimulus,
                record,
                earlier_inputs,
            })
        })
}

struct Target {
    pass: usize,
    resource: usize,
    tally: Tally,
    /// The frame with the scene's NaN texel, counted apart since the other frames would dilute it.
    nan_frame: Option<Tally>,
    picture: Option<(u64, Picture)>,
}

/// Follows the port through one episode.
pub(crate) struct LockStep<'a> {
    port: &'a Port<'a>,
    theirs: Resources,
    episode: &'a Episode,
    words: &'a [WordTypes],
    targets: Vec<Target>,
    frames: u32,
    pub widens: bool,
    pub keeps_pictures: bool,
    /// Factors on the jitter and motion that the port is given.
    pub distortion: Option<[DVec2; 2]>,
}

impl<'a> LockStep<'a> {
    pub fn new(port: &'a Port<'a>, episode: &'a Episode, words: &'a [WordTypes]) -> Self {
        let passes = port
            .manifest
            .passes
            .iter()
            .enumerate()
            .filter(|(_, pass)| !port.is_left_out(pass, episode.absent));
        let writes = passes.flat_map(|(index, pass)| {
            pass.write
                .values()
                .map(move |write| (index, &write.resource))
        });
        let writes: IndexSet<_> = writes.collect();
        let targets = writes.into_iter().filter_map(|(pass, resource)| {
            Some(Target {
                pass,
                resource: port.resources.index(resource)?,
                tally: Tally::default(),
                nan_frame: None,
                picture: None,
            })
        });
        let theirs = Resources::upstream(port.manifest);
        Self {
            port,
            theirs,
            episode,
            words,
            targets: targets.collect(),
            frames: 0,
            widens: false,
            keeps_pictures: false,
            distortion: None,
        }
    }

    /// What the reference held, as the host would store it.
    fn translated(
        &self,
        held: &Contents,
        resource: usize,
        exposure: f64,
        wide: bool,
    ) -> Arc<Texels> {
        let ours = &self.port.resources[resource];
        let texels = &held[ours.counterpart];
        let (from, to) = (
            self.theirs[ours.counterpart].codec(texels.size, exposure),
            ours.codec(texels.size, exposure),
        );
        match from.same_numbers(&to) {
            true if from.same_rows(&to) && texels.format == ours.format => texels.clone(),
            // Converted values are kept in 32 bits, as rounding them again would be blamed on the port.
            false if wide => Arc::new(from.convert(texels, &to, widened(ours.format))),
            _ => Arc::new(from.convert(texels, &to, ours.format)),
        }
    }

    pub fn step(&mut self, frame: &ReferenceFrame) -> Result<(), Stop> {
        let distorted = self
            .distortion
            .map(|[jitter, motion]| frame.stimulus.distorted(self.port.manifest, jitter, motion));
        let stimulus = distorted.as_ref().unwrap_or(&frame.stimulus);
        let facts = &stimulus.facts;
        for (index, pass) in self.port.manifest.passes.iter().enumerate() {
            if self.port.is_left_out(pass, stimulus.absent) {
                continue;
            }
            let before = &frame.record.moments[index];
            let fetch = |resource: usize, old: bool| match (self.theirs[resource].kind, old) {
                (Kind::Input, false) => stimulus.host[resource].clone(),
                (Kind::Input, true) => frame.earlier_inputs[resource].clone(),
                (_, false) => self.translated(before, resource, facts.exposure, self.widens),
                (_, true) => self.translated(
                    &frame.record.previous,
                    resource,
                    facts.previous_exposure,
                    self.widens,
                ),
            };
            let written = self.port.run_pass(index, facts, &fetch)?;
            for target in 0..self.targets.len() {
                let Target { pass, resource, .. } = self.targets[target];
                if pass == index {
                    match written.iter().find(|(found, _)| *found == resource) {
                        Some((_, texels)) => self.compare(target, frame, texels),
                        None => self.compare(
                            target,
                            frame,
                            &self.translated(before, resource, facts.exposure, false),
                        ),
                    }
                }
            }
        }
        self.frames += 1;
        Ok(())
    }

    fn compare(&mut self, target: usize, frame: &ReferenceFrame, port: &Texels) {
        let Target { pass, resource, .. } = self.targets[target];
        let theirs = self.port.resources[resource].counterpart;
        let [before, reference] = [0, 1].map(|step| &*frame.record.moments[pass + step][theirs]);
        for plane in port.shape.planes() {
            let planes = [before, reference, port].map(|texels| texels.plane(plane));
            // The levels and layers that the pass leaves alone would dilute its faults.
            if port.shape != Shape::FLAT && planes.iter().all(|after| *after == planes[0]) {
                continue;
            }
            let was_clean = self.targets[target].tally.first.is_none();
            self.compare_plane(target, frame, planes.each_ref().map(|texels| &**texels));
            if let (true, Some(first)) = (
                was_clean && port.shape != Shape::FLAT,
                &mut self.targets[target].tally.first,
            ) {
                first.region = format!("{} of {}", first.region, port.shape.describe(plane));
            }
        }
    }

    fn compare_plane(
        &mut self,
        target: usize,
        frame: &ReferenceFrame,
        [before, reference, port]: [&Texels; 3],
    ) {
        let target = &mut self.targets[target];
        let ours = &self.port.resources[target.resource];
        let facts = &frame.stimulus.facts;
        if ours.kind == Kind::Buffer {
            return target.tally.add_buffer(
                [before, reference, port],
                &self.words[target.resource],
                facts.frame,
            );
        }
        let theirs = self.theirs[ours.counterpart].codec(reference.size, facts.exposure);
        let pair = Pair {
            reference,
            theirs,
            port,
            ours: ours.codec(port.size, facts.exposure),
            allowance: allowance(self.port, target.resource),
            has_alpha: !frame
                .record
                .without_alpha
                .contains(&(target.pass, ours.counterpart)),
        };
        let earlier = target.tally.outliers();
        target.tally.add_texture(&pair, facts.frame);
        if self
            .episode
            .scene
            .nan_texel()
            .is_some_and(|(frame, _)| frame == facts.frame)
        {
            target
                .nan_frame
                .insert(Tally::default())
                .add_texture(&pair, facts.frame);
        }
        let outliers = target.tally.outliers() - earlier;
        let is_last = facts.frame + 1 == self.episode.scene.frames;
        let worst = target.picture.as_ref().map_or(0, |picture| picture.0);
        if self.keeps_pictures && (outliers > worst || (is_last && worst == 0)) {
            let (reference, port, error) = pair.pictures();
            let pass = self.port.manifest.passes[target.pass].name.to_string();
            let scene = self.episode.label.clone();
            target.picture = Some((
                outliers,
                Picture {
                    pass,
                    target: ours.name.to_string(),
                    scene,
                    frame: facts.frame,
                    reference,
                    port,
                    error,
                },
            ));
        }
    }

    /// The target's tally, if it exceeds its limit whatever the remaining frames hold.
    fn failing<'t>(&self, target: &'t Target) -> Option<&'t Tally> {
        let frames_left = self.episode.scene.frames - self.frames;
        // How many of a buffer's words will change is not known in advance.
        let is_sure = frames_left == 0 || self.theirs[target.resource].kind != Kind::Buffer;
        let whole =
            Some(&target.tally).filter(|tally| is_sure && tally.is_over(self.frames, frames_left));
        whole.or(target
            .nan_frame
            .as_ref()
            .filter(|tally| tally.not_finite > 0 || tally.is_over(1, 0)))
    }

    pub fn first_failure(&self) -> Option<Check> {
        self.targets
            .iter()
            .find(|target| self.failing(target).is_some())
            .map(|target| self.check(target))
    }

    pub fn finish(self) -> (Vec<Check>, Vec<Picture>) {
        let checks = self
            .targets
            .iter()
            .map(|target| self.check(target))
            .collect();
        (
            checks,
            self.targets
                .into_iter()
                .filter_map(|target| Some(target.picture?.1))
                .collect(),
        )
    }

    fn check(&self, target: &Target) -> Check {
        let failing = self.failing(target);
        let tally = failing.unwrap_or(&target.tally);
        let (pass, resource) = (
            &self.port.manifest.passes[target.pass],
            &self.port.resources[target.resource],
        );
        let mut check = Check::new(
            "upstream",
            Outcome::of(failing.is_none()),
            summary(tally, resource.kind),
        );
        check.pass = Some(pass.name.to_string());
        check.subject = Some(resource.name.to_string());
        check.scene = Some(self.episode.label.clone());
        let rule = [
            compare::UNITS,
            compare::HALF_FLOOR,
            compare::FLOAT_FLOOR,
            LIMIT,
            BORDER_LIMIT,
            BORDER_WIDTH.into(),
            allowance(self.port, target.resource),
        ];
        check.definition = definition(&rule, &self.episode.scene);
        check.record("compared", tally.compared() as f64);
        check.record("outliers", tally.outliers() as f64);
        check.record("border-compared", tally.border.compared as f64);
        check.record("border-outliers", tally.border.outliers as f64);
        if failing.is_some() {
            let reads = self.port.passes[target.pass]
                .0
                .links()
                .filter(|link| !link.written);
            let reads: Vec<_> = reads
                .map(|link| {
                    (
                        &self.theirs[link.resource],
                        &self.port.resources[link.resource],
                    )
                })
                .collect();
            check.first = tally.first.clone();
            check.hint = hint(tally, &reads, pass.vertex.is_some())
                .filter(|_| resource.kind != Kind::Buffer);
        }
        check
    }
}

fn allowance(port: &Port<'_>, resource: usize) -> f64 {
    let texture = port.manifest.textures.get(&port.resources[resource].name);
    texture.and_then(|texture| texture.tolerance).unwrap_or(0.0)
}

fn summary(tally: &Tally, kind: Kind) -> String {
    let percent = |share: f64| format!("{:.*} %", if share < 0.01 { 3 } else { 1 }, share * 100.0);
    let unit = if kind == Kind::Buffer {
        "changed words"
    } else {
        "texels"
    };
    let mut text = format!(
        "{} of {} {unit} differ",
        grouped(tally.outliers()),
        grouped(tally.compared())
    );
    text += &match kind {
        _ if tally.outliers() == 0 => return text,
        Kind::Buffer => format!(
            " ({}, limit {} %)",
            percent(tally.interior.share()),
            LIMIT * 100.0
        ),
        _ => format!(
            " (inside {}, limit {} %; border {}, limit {} %)",
            percent(tally.interior.share()),
            LIMIT * 100.0,
            percent(tally.border.share()),
            BORDER_LIMIT * 100.0
        ),
    };
    match tally.reach {
        1 => text + ", all within 1 texel of the border",
        reach @ 2..=NEAR_BORDER => text + &format!(", all within {reach} texels of the border"),
        _ => text,
    }
}
