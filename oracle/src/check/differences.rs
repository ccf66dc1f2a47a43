//! Compares one plane of a target in the upstream check, and asks the replay why it differs.

use shaderport_ir::analysis::order::Dependence;

use super::order::aligned;
use super::pass_run::PassRun;
use super::target::TargetCheck;
use super::upstream::{LockStep, written_to};
use crate::Error;
use crate::backend::call::Call;
use crate::compare::{Comparison, Difference, Pair};
use crate::error::Stop;
use crate::explain::{ComparedPlane, Evidence, Explanation, FailedFrame};
use crate::scene::encode::shape::Plane;
use crate::scene::encode::texels::Texels;

/// How often each side runs again to tell whether a result that may depend on the order of atomics does.
const REPEATS: usize = 6;

impl LockStep<'_> {
    /// `port` is the whole of what the port wrote.
    pub(super) fn compare_plane(
        &self,
        run: &PassRun<'_>,
        target: &mut TargetCheck,
        port: &Texels,
        plane: Plane,
        pair: Pair<'_>,
    ) -> Result<(), Stop> {
        let theirs = self.port.resources[target.resource].counterpart;
        let ordered = self.settings.ordered.get(&(run.pass, theirs));
        let aligned = ordered.and_then(|order| aligned(*order, &pair));
        let pair = Pair {
            port: aligned.as_ref().unwrap_or(pair.port),
            ..pair
        };
        let mut comparison = pair.compare();
        let explanations = match ordered {
            None if comparison.differences.is_empty() => {
                self.audit(run, target, plane, &pair, &mut comparison)?
            }
            _ if comparison.differences.is_empty() => Vec::new(),
            Some(_) if self.is_only_order(run, target, plane, &pair, &comparison)? => {
                vec![Explanation::Race]
            }
            Some(order)
                if order.value
                    || (order.control
                        && !self.is_steady(run, target.resource, *order, port)?) =>
            {
                target.set_aside(run.facts);
                return Ok(());
            }
            // Which invocation wrote a place differs between the sides, so a replay excuses nothing.
            Some(_) => {
                if aligned.is_none() {
                    let compared_plane = self.compared_plane(run, target, plane, &pair)?;
                    let outliers = comparison.differences.iter();
                    self.keep_evidence(
                        run,
                        &mut target.evidence,
                        (compared_plane, &pair),
                        outliers,
                        false,
                    );
                }
                vec![Explanation::Fault]
            }
            None => self.explain(run, target, plane, &pair, &comparison)?,
        };
        if aligned.is_some() {
            target.tally.unordered += comparison.compared[0];
        }
        let outliers = target.add(
            &pair,
            &comparison,
            &explanations,
            run.facts,
            &port.shape.describe(plane),
        );
        if self.settings.keeps_pictures && pair.buffer.is_none() {
            target.keep_picture(
                self.port,
                self.episode,
                run.facts,
                &pair,
                outliers,
                self.settings.picture_share,
            );
        }
        Ok(())
    }

    pub(super) fn calls(&self, run: &PassRun<'_>, plane: Plane) -> Result<[Call; 2], Error> {
        Ok([
            run.their_call(self.upstream, plane)?,
            run.our_call(self.port, plane)?,
        ])
    }

    fn compared_plane(
        &self,
        run: &PassRun<'_>,
        target: &TargetCheck,
        plane: Plane,
        pair: &Pair<'_>,
    ) -> Result<ComparedPlane, Error> {
        Ok(run.compared_plane(self.calls(run, plane)?, target.resource, plane, pair))
    }

    /// Keeps the frame to look for the line in, if it tells more than the one that is kept.
    fn keep_evidence<'d>(
        &self,
        run: &PassRun<'_>,
        kept: &mut Option<Evidence>,
        (compared_plane, pair): (ComparedPlane, &Pair<'_>),
        outliers: impl Iterator<Item = &'d Difference> + Clone,
        is_widespread: bool,
    ) {
        let count = outliers.clone().count() as u64;
        let stays = |kept: &Evidence| !kept.is_outweighed_by(compared_plane.frame, count);
        if count == 0 || kept.as_ref().is_some_and(stays) {
            return;
        }
        let generated = self.tracer.generated;
        let generated_call = generated.and_then(|own| run.our_call(own, compared_plane.plane).ok());
        let evidence = Evidence::new(
            FailedFrame::new(compared_plane, generated_call, pair, outliers),
            is_widespread,
        );
        // A captured frame is too large to keep beside the next.
        *kept = Some(match self.episode.capture {
            Some(_) => evidence.located(&self.tracer, kept.take()),
            None => evidence,
        });
    }

    /// Why each difference arose. The last explanation given stands for all that follow it.
    fn explain(
        &self,
        run: &PassRun<'_>,
        target: &mut TargetCheck,
        plane: Plane,
        pair: &Pair<'_>,
        comparison: &Comparison,
    ) -> Result<Vec<Explanation>, Stop> {
        if let Some(why) = self.tracer.obstacle(run.pass) {
            return Ok(vec![Explanation::Unknown(why)]);
        }
        // One function makes both sides' levels from their first, which is judged by itself.
        let texture = self
            .port
            .manifest
            .textures
            .get(&self.port.resources[target.resource].name);
        if plane.level > 0 && texture.is_some_and(|texture| texture.generate_levels) {
            return Ok(vec![Explanation::Sampled]);
        }
        let compared_plane = self.compared_plane(run, target, plane, pair)?;
        let explanations = match &target.evidence {
            Some(evidence) if evidence.is_widespread => vec![Explanation::Fault],
            _ => self
                .tracer
                .explain(&compared_plane, pair, &comparison.differences),
        };
        let is_widespread = explanations.last() == Some(&Explanation::Fault);
        let explained = comparison.explained(&explanations);
        let outliers = explained.filter_map(|(difference, explanation)| {
            (*explanation == Explanation::Fault).then_some(difference)
        });
        self.keep_evidence(
            run,
            &mut target.evidence,
            (compared_plane, pair),
            outliers,
            is_widespread,
        );
        Ok(explanations)
    }

    /// Looks for a fault in a plane on which the GPUs agree, and adds it to `comparison`.
    fn audit(
        &self,
        run: &PassRun<'_>,
        target: &mut TargetCheck,
        plane: Plane,
        pair: &Pair<'_>,
        comparison: &mut Comparison,
    ) -> Result<Vec<Explanation>, Stop> {
        if target.evidence.is_some()
            || (target.tally.is_proved && self.has_had_short_run(target))
            || !self.tracer.is_audit_due(run.pass, target.resource)
        {
            return Ok(Vec::new());
        }
        let compared_plane = self.compared_plane(run, target, plane, pair)?;
        let seed = run.facts.seed ^ crate::scene::noise::scramble(self.frames.into());
        comparison
            .differences
            .extend(self.tracer.audit(&compared_plane, pair, seed));
        if comparison.differences.is_empty() {
            return Ok(Vec::new());
        }
        let outliers = comparison.differences.iter();
        self.keep_evidence(
            run,
            &mut target.evidence,
            (compared_plane, pair),
            outliers,
            false,
        );
        target.has_faint_fault = true;
        Ok(vec![Explanation::Fault])
    }

    /// Whether the pass is proved, and its two sides agree where their atomics take the same order.
    fn is_only_order(
        &self,
        run: &PassRun<'_>,
        target: &TargetCheck,
        plane: Plane,
        pair: &Pair<'_>,
        comparison: &Comparison,
    ) -> Result<bool, Error> {
        if !target.tally.is_proved {
            return Ok(false);
        }
        let compared_plane = self.compared_plane(run, target, plane, pair)?;
        let agree = self
            .tracer
            .agree_in_one_order(&compared_plane, pair, &comparison.differences);
        Ok(agree == Ok(true))
    }

    /// Whether each side gives its result again and again, whatever order its atomics take.
    fn is_steady(
        &self,
        run: &PassRun<'_>,
        resource: usize,
        order: Dependence,
        port: &Texels,
    ) -> Result<bool, Stop> {
        let PassRun { pass, frame, .. } = *run;
        let [before, reference] = self.theirs(run, resource);
        let pair = self.pair(run, resource, [before, reference, port]);
        let repeats = |first: &Texels, again: Option<&Texels>| {
            again.is_none_or(|again| {
                let pair = Pair {
                    reference: first,
                    port: again,
                    ..pair
                };
                aligned(order, &pair).as_ref().unwrap_or(again) == first
            })
        };
        let held = frame.record.given(run.record);
        for _ in 0..REPEATS {
            let theirs = self.upstream.run_pass(pass, &run.their_facts(), &held)?;
            let ours = self.port.run_pass(pass, run.facts, run.fetch)?;
            if !repeats(pair.reference, written_to(&theirs, resource))
                || !repeats(port, written_to(&ours, resource))
            {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
