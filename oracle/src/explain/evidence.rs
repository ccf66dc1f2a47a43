//! From a frame that failed to the lines at fault.

use super::bridge;
use super::case::{Case, PORT, TexelPair, UPSTREAM};
use super::locate::{self, Cause, Fault};
use super::state::Budget;
use super::{ComparedPlane, Tracer, case, not_replayed, scattered, whole_texels};
use crate::Divergence;
use crate::backend::call::Call;
use crate::compare::{Difference, MOST_EXPLAINED, Pair};
use crate::scene::encode::texels::Texel;
use crate::verdict::divergence::spell;
use shaderport_ir::code::Modelled;
use shaderport_ir::replay::Arithmetic;

/// A frame that failed, as a replay needs it.
pub(crate) struct FailedFrame {
    compared_plane: ComparedPlane,
    texel_pairs: Vec<TexelPair>,
    /// What the generated WGSL would be given in the port's place.
    generated_call: Option<Call>,
    outliers: u64,
}

impl FailedFrame {
    pub fn new<'d>(
        compared_plane: ComparedPlane,
        generated_call: Option<Call>,
        pair: &Pair<'_>,
        outliers: impl Iterator<Item = &'d Difference> + Clone,
    ) -> Self {
        let sample: Vec<_> = outliers.clone().take(MOST_EXPLAINED).collect();
        let chosen = scattered(sample.len()).take(locate::CANDIDATES);
        Self {
            compared_plane,
            generated_call,
            texel_pairs: whole_texels(pair, chosen.map(|index| sample[index].texel)),
            outliers: outliers.count() as u64,
        }
    }
}

/// The lines at fault, the one with the most texels first. `Err` says why there are none.
type Lines = Result<Vec<Divergence>, String>;

enum Kept {
    Frame(Box<FailedFrame>),
    Lines(Lines),
}

/// What is kept of a target's worst frame, to name the fault's line.
pub(crate) struct Evidence {
    kept: Kept,
    weight: u64,
    /// Faults were so common in it that not all of it was replayed.
    pub is_widespread: bool,
}

impl Evidence {
    /// A first frame has no history, and so may show fewer faults.
    fn weight(frame: u32, outliers: u64) -> u64 {
        outliers * if frame == 0 { 1 } else { 2 }
    }

    pub fn new(frame: FailedFrame, is_widespread: bool) -> Self {
        Self {
            weight: Self::weight(frame.compared_plane.frame, frame.outliers),
            kept: Kept::Frame(Box::new(frame)),
            is_widespread,
        }
    }

    /// Whether a frame with so many outliers should be kept instead. Once lines are found, it takes half
    /// as many again.
    pub fn is_outweighed_by(&self, frame: u32, outliers: u64) -> bool {
        let margin = match self.kept {
            Kept::Frame(_) => 0,
            Kept::Lines(_) => self.weight / 2,
        };
        Self::weight(frame, outliers) > self.weight + margin
    }

    /// Finds the lines now, so that the frame's textures need not be kept. Where it finds none, those of `earlier` stand.
    pub fn located(self, tracer: &Tracer<'_>, earlier: Option<Self>) -> Self {
        let found = tracer.locate(&self);
        let lines = found.or_else(|why| earlier.map_or(Err(why), |own| tracer.locate(&own)));
        Self {
            kept: Kept::Lines(lines),
            ..self
        }
    }
}

impl Tracer<'_> {
    pub fn locate(&self, evidence: &Evidence) -> Lines {
        match &evidence.kept {
            Kept::Frame(frame) => self.lines_of(frame),
            Kept::Lines(lines) => lines.clone(),
        }
    }

    fn lines_of(&self, failed: &FailedFrame) -> Lines {
        let (compared_plane, mut texel_pairs) =
            (&failed.compared_plane, failed.texel_pairs.clone());
        let not_named = |what: String| format!("no line is named: {}", not_replayed(&what));
        let mut budget = self.replays.steps_to_locate();
        if failed.generated_call.is_some() {
            // The second search, beside the generated WGSL, makes better use of the steps.
            budget.most = budget.plenty;
        }
        let (mut sizes, native) = self.subgroup_sizes(compared_plane.pass);
        sizes.truncate(native);
        let mut sizes = sizes.into_iter();
        let (case, faults) = loop {
            let size = sizes.next().ok_or(
                "no line is named, since each texel by itself replays alike: look for invocations of the port that race",
            )?;
            let case = self
                .case(compared_plane, &mut texel_pairs, size)
                .map_err(not_named)?;
            let faults = self
                .faults(&case, &texel_pairs, budget)
                .map_err(not_named)?;
            if !faults.is_empty() {
                break (case, faults);
            }
        };
        let first = &faults[0];
        let describer = self.describer(compared_plane.pass, self.sides(compared_plane.pass)?);
        let describe = |fault: &Fault| Divergence {
            frame: compared_plane.frame,
            texel: Some([0, 1].map(|axis| texel_pairs[fault.texel_pair].at[PORT][axis])),
            texels: ((fault.share * failed.outliers as f64).round() as u64).max(1),
            relation: fault.relation.clone(),
            ..describer.finding(&fault.finding, compared_plane.resource)
        };
        let is_open = !first.is_proved && !first.finding.cause.is_beyond_code();
        let found = is_open.then(|| {
            self.fault_beside_generated(failed, &case, &texel_pairs[first.texel_pair])
                .ok()?
        });
        let Some(found) = found.flatten() else {
            return Ok(faults.iter().map(describe).collect());
        };
        let [generated, ours] = &found.finding.origins;
        let left_by_others = match found.finding.cause {
            Cause::Input([theirs, ours]) if theirs == ours => describer.left_by_others(ours),
            _ => None,
        };
        let is_there = |fault: &Fault| fault.finding.origins[PORT].line == ours.line;
        let settled = match faults.iter().find(|fault| is_there(fault)) {
            Some(fault) => Divergence {
                needed_generated: !is_there(first),
                ..describe(fault)
            },
            None => Divergence {
                port: describer.origins(&found.finding.origins)[PORT].clone(),
                relation: None,
                cause: left_by_others.or(generated.number.map(nearest_line)),
                needed_generated: true,
                ..describe(first)
            },
        };
        let others = faults
            .iter()
            .filter(|fault| fault.is_proved && !is_there(fault));
        Ok([settled].into_iter().chain(others.map(describe)).collect())
    }

    fn faults(
        &self,
        case: &Case<'_>,
        texel_pairs: &[TexelPair],
        budget: Budget,
    ) -> Modelled<Vec<Fault>> {
        let faults = locate::locate(case, texel_pairs, budget);
        self.replays.locating.spend(case.steps.take());
        faults
    }

    /// Looks for the fault by replaying the port beside the generated WGSL, if that gives upstream's
    /// result. Unlike upstream, it has counterparts for conversions and helpers.
    fn fault_beside_generated(
        &self,
        failed: &FailedFrame,
        first: &Case<'_>,
        texel_pair: &TexelPair,
    ) -> Modelled<Option<Fault>> {
        let Some((generated, call)) = self.generated.zip(failed.generated_call.as_ref()) else {
            return Ok(None);
        };
        let ComparedPlane {
            pass,
            resource,
            codecs,
            ..
        } = failed.compared_plane;
        let [_, compiled] = bridge::sides(self.upstream, generated, pass);
        let compared_plane = ComparedPlane {
            calls: [call.clone(), failed.compared_plane.calls[PORT].clone()],
            codecs: [codecs[PORT]; 2],
            ..failed.compared_plane
        };
        let mut restated = [TexelPair {
            held: [
                codecs[UPSTREAM].translate(texel_pair.held[UPSTREAM], &codecs[PORT]),
                texel_pair.held[PORT],
            ],
            ..texel_pair.of_two_ports()
        }];
        let mut second = case(
            [&compiled, &self.sides(pass)?[PORT]],
            [resource; 2],
            &compared_plane,
            &mut restated,
            first.inputs[PORT].subgroup_size,
        )?;
        let expected = |case: &Case<'_>, texel_pair: &TexelPair| -> Modelled<Texel> {
            let [unit, _] = case.units(texel_pair)?;
            let run = case.run(UPSTREAM, &unit, Arithmetic::Exact)?;
            Ok(case.replayed(UPSTREAM, &run, texel_pair).texel)
        };
        let results = [
            expected(first, texel_pair)?,
            expected(&second, &restated[0])?,
        ];
        if !first.are_within_tolerance(texel_pair, results) {
            return Ok(None);
        }
        // Wrong results of the other workgroups would hide the step at which the last one goes wrong.
        second.shares_earlier_jobs = compiled.has_memories_of(&self.sides(pass)?[PORT]);
        let budget = self.replays.steps_to_locate();
        let mut faults = self.faults(&second, &restated, budget)?;
        if faults.is_empty() && std::mem::take(&mut second.shares_earlier_jobs) {
            faults = self.faults(&second, &restated, budget)?;
        }
        let best = faults.into_iter().next();
        Ok(best.filter(|fault| fault.finding.is_root))
    }
}

fn nearest_line(generated: f64) -> String {
    let number = spell(generated);
    format!(
        "the generated WGSL has {number} at this step; upstream's line is only the nearest that differs"
    )
}
