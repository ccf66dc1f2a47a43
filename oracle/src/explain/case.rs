//! One target of one pass on both sides, ready to be replayed at any place.

use std::cell::{Cell as Counter, OnceCell, RefCell};
use std::rc::Rc;

use itertools::Itertools;
use shaderport_manifest::{Format, Scalar};

use super::memory::TargetMemory;
use super::writers::Writers;
use crate::ProofLevel;
use crate::compare::tolerance;
use crate::scene::encode::codec::Codec;
use crate::scene::encode::texels::Texel;
use shaderport_ir::code::Modelled;
use shaderport_ir::code::op::{Kind, Undefined};
use shaderport_ir::replay::graph::NodeId;
use shaderport_ir::replay::inputs::{Cell, Inputs, Work};
use shaderport_ir::replay::{Arithmetic, Filtering, Grid, Outline, Run, Unit};

pub(super) use shaderport_ir::proof::{PORT, UPSTREAM};

/// Two replays in full precision differ by a fault, not by rounding, from this share of a value on.
const FAINTEST: f64 = 2.5e-4;
const FAINTEST_NEAR_ZERO: f64 = 1e-5;
/// Rounding a texel to its format, and packing it, take fewer operations than this.
const ROUNDING_STEPS: usize = 24;

/// One texel, or one word of a buffer, on both sides. Each array holds upstream's and then the port's.
#[derive(Clone, Debug)]
pub(super) struct TexelPair {
    pub at: [[u32; 3]; 2],
    pub formats: [Format; 2],
    /// What the GPUs wrote.
    pub held: [Texel; 2],
    pub channels: [bool; 4],
}

impl TexelPair {
    pub fn channels(&self) -> impl Iterator<Item = usize> {
        (0..4).filter(|&channel| self.channels[channel])
    }

    /// The same texel for comparing two ports, so with the port's place and format on both sides.
    pub fn of_two_ports(&self) -> Self {
        Self {
            at: [self.at[PORT]; 2],
            formats: [self.formats[PORT]; 2],
            ..*self
        }
    }

    fn kind(&self, side: usize) -> Kind {
        match self.formats[side].scalar() {
            Scalar::Uint => Kind::Uint,
            Scalar::Sint => Kind::Sint,
            _ => Kind::Float,
        }
    }
}

pub(super) struct Case<'a> {
    pub inputs: [Inputs<'a>; 2],
    targets: [TargetMemory; 2],
    pub codecs: [Codec; 2],
    /// The manifest's own tolerance, or 0.
    stated_tolerance: f64,
    /// The work of all its runs.
    pub steps: Counter<u64>,
    outlines: [OnceCell<Modelled<Outline>>; 2],
    writers: [RefCell<Writers>; 2],
    last_jobs: [OnceCell<Modelled<Unit>>; 2],
    /// Both sides' last workgroups start from what upstream's other workgroups wrote. The two must
    /// number their memories alike.
    pub shares_earlier_jobs: bool,
    /// How far the two sides are proved the same.
    pub level: ProofLevel,
    /// What both sides run, where that is known beforehand.
    pub only_unit: Option<Unit>,
    /// A cap on the tolerance, so that a difference that is known to be a fault counts however faint it is.
    pub most_tolerated: f64,
}

/// The value of a texel after a replay.
#[derive(Clone, Copy)]
pub(super) struct Replayed {
    /// Clamped to its format's range, but not rounded to its precision.
    pub texel: Texel,
    pub nodes: [NodeId; 4],
    pub undefined: Option<Undefined>,
}

impl<'a> Case<'a> {
    pub fn new(
        inputs: [Inputs<'a>; 2],
        targets: [TargetMemory; 2],
        codecs: [Codec; 2],
        stated_tolerance: f64,
    ) -> Self {
        Self {
            inputs,
            targets,
            codecs,
            stated_tolerance,
            steps: Counter::new(0),
            outlines: Default::default(),
            writers: Default::default(),
            last_jobs: Default::default(),
            shares_earlier_jobs: false,
            level: ProofLevel::None,
            only_unit: None,
            most_tolerated: f64::INFINITY,
        }
    }

    /// Whether both sides read and write the same numbers, as they do in the aimed search.
    pub fn is_bare(&self) -> bool {
        self.only_unit.is_some()
    }

    pub fn spend(&self, steps: u64) {
        self.steps.set(self.steps.get() + steps);
    }

    /// As many of `texel_pairs` as come up before `steps` are spent.
    pub fn within<'t>(
        &self,
        steps: u64,
        texel_pairs: &'t [TexelPair],
    ) -> impl Iterator<Item = &'t TexelPair> {
        texel_pairs
            .iter()
            .take_while(move |_| self.steps.get() < steps)
    }

    pub fn run<'r>(
        &'r self,
        side: usize,
        unit: &Unit,
        arithmetic: Arithmetic<'r>,
    ) -> Modelled<Run<'r>> {
        let mut run = Run::new(&self.inputs[side], arithmetic);
        self.finish(&mut run, unit).map(|()| run)
    }

    /// As [`Self::run`], and keeps the graph of its values.
    pub fn record<'r>(
        &'r self,
        side: usize,
        unit: &Unit,
        arithmetic: Arithmetic<'r>,
    ) -> Modelled<Run<'r>> {
        let mut run = Run::new(&self.inputs[side], arithmetic).recording(None);
        self.finish(&mut run, unit).map(|()| run)
    }

    pub fn finish(&self, run: &mut Run<'_>, unit: &Unit) -> Modelled<()> {
        let outcome = run.run(unit);
        self.spend(run.steps * if run.graph.is_some() { 3 } else { 1 });
        outcome
    }

    pub fn cell(&self, side: usize, texel_pair: &TexelPair, channel: usize) -> Cell {
        self.targets[side].cell(texel_pair.at[side], channel)
    }

    pub fn replayed(&self, side: usize, run: &Run<'_>, texel_pair: &TexelPair) -> Replayed {
        let format = texel_pair.formats[side];
        let mut replayed = Replayed {
            texel: [0.0, 0.0, 0.0, 1.0],
            nodes: [0; 4],
            undefined: None,
        };
        for channel in 0..format.channels() {
            let value =
                self.targets[side].holds(run, texel_pair.at[side], channel, texel_pair.kind(side));
            replayed.texel[channel] = within_range(value.number, format);
            replayed.nodes[channel] = value.node;
            replayed.undefined = replayed
                .undefined
                .max(value.undefined.filter(|_| texel_pair.channels[channel]));
        }
        replayed
    }

    /// Each channel that is compared: its index, upstream's value as the host would store it, and the port's.
    pub fn side_by_side(
        &self,
        texel_pair: &TexelPair,
        texels: [Texel; 2],
    ) -> impl Iterator<Item = (usize, f64, f64)> {
        let expected = self.codecs[UPSTREAM].translate(texels[UPSTREAM], &self.codecs[PORT]);
        let format = texel_pair.formats[PORT];
        let expected = expected.map(|number| within_range(number, format));
        let compared = texel_pair.channels();
        compared.map(move |channel| (channel, expected[channel], texels[PORT][channel]))
    }

    /// How far the verdict lets a side's value be off.
    pub fn tolerance(&self, side: usize, texel_pair: &TexelPair, value: f64) -> f64 {
        tolerance(value, texel_pair.formats[side]).max(self.stated_tolerance)
    }

    pub fn are_within_tolerance(&self, texel_pair: &TexelPair, texels: [Texel; 2]) -> bool {
        let mut channels = self.side_by_side(texel_pair, texels);
        channels.all(|(_, expected, found)| {
            is_near(expected, found, self.tolerance(PORT, texel_pair, expected))
        })
    }

    /// The channels in which two replays in full precision differ by more than the faintest fault.
    /// Where the port rounds its result itself, only the verdict's tolerance counts.
    pub fn differing(&self, texel_pair: &TexelPair, texels: [Texel; 2]) -> Vec<usize> {
        self.differing_by(texel_pair, texels, !self.is_rounded())
    }

    /// The same, where `texels` are not rounded yet.
    pub fn faintly_differing(&self, texel_pair: &TexelPair, texels: [Texel; 2]) -> Vec<usize> {
        self.differing_by(texel_pair, texels, true)
    }

    fn differing_by(
        &self,
        texel_pair: &TexelPair,
        texels: [Texel; 2],
        is_precise: bool,
    ) -> Vec<usize> {
        let differs = |&(_, expected, found): &(usize, f64, f64)| {
            let faintest = match is_precise {
                true => (FAINTEST * expected.abs()).max(FAINTEST_NEAR_ZERO),
                false => f64::INFINITY,
            };
            let allowed = faintest
                .min(tolerance(expected, texel_pair.formats[PORT]))
                .min(self.most_tolerated);
            !is_near(expected, found, allowed.max(self.stated_tolerance))
        };
        let channels = self.side_by_side(texel_pair, texels).filter(differs);
        channels.map(|(channel, ..)| channel).collect()
    }

    /// Whether the port's shader rounds to upstream's format, as that of a lowered image does.
    pub fn is_rounded(&self) -> bool {
        self.targets[PORT].is_rounded
    }

    /// The port's texel before the shader's own rounding to upstream's format. `port` must be a recorded
    /// run.
    ///
    /// It takes whichever of the last intermediate values is nearest to upstream's. A correct port has
    /// upstream's value among them, however it then rounds.
    pub fn unrounded(&self, port: &Run<'_>, texel_pair: &TexelPair, upstream: Texel) -> Replayed {
        let mut replayed = self.replayed(PORT, port, texel_pair);
        let Some(graph) = port.graph.as_ref().filter(|_| self.is_rounded()) else {
            return replayed;
        };
        for (channel, expected, _) in self.side_by_side(texel_pair, [upstream, replayed.texel]) {
            for node in graph.sources(replayed.nodes[channel], ROUNDING_STEPS) {
                let number = within_range(graph[node].number, texel_pair.formats[PORT]);
                if (number - expected).abs() < (replayed.texel[channel] - expected).abs() {
                    (replayed.texel[channel], replayed.nodes[channel]) = (number, node);
                }
            }
        }
        replayed
    }

    /// What each side must run to write a texel.
    pub fn units(&self, texel_pair: &TexelPair) -> Modelled<[Unit; 2]> {
        if let Some(unit) = &self.only_unit {
            return Ok([unit.clone(), unit.clone()]);
        }
        if self.is_attachment() {
            return self.pixels(texel_pair);
        }
        let mut jobs = [Vec::new(), Vec::new()];
        let are_alike = self.grid(UPSTREAM)? == self.grid(PORT)?;
        for side in [UPSTREAM, PORT] {
            let untouched = Run::new(&self.inputs[side], Arithmetic::Exact);
            let before = self.replayed(side, &untouched, texel_pair).texel;
            let is_written = (0..texel_pair.formats[side].channels())
                .any(|channel| before[channel] != texel_pair.held[side][channel]);
            let hints = if are_alike { &jobs[UPSTREAM][..] } else { &[] };
            let mut writers = self.writers[side].borrow_mut();
            let cell = self.cell(side, texel_pair, 0);
            jobs[side] = writers.of(self, side, cell, is_written, hints)?;
            let has_atomics = self.inputs[side].shader().has_device_atomics;
            if is_written && jobs[side].is_empty() && has_atomics && !writers.has_many {
                let ours = if self.shares_earlier_jobs {
                    UPSTREAM
                } else {
                    PORT
                };
                return Ok([self.last_job(UPSTREAM)?, self.last_job(ours)?]);
            }
        }
        if are_alike {
            let both = jobs.concat().into_iter().sorted().dedup().collect_vec();
            jobs = [both.clone(), both];
        }
        try_both(|side| self.unit(side, &jobs[side]))
    }

    /// Whether a draw paints the target, and so each texel is written by its own pixel alone.
    pub fn is_attachment(&self) -> bool {
        let Work::Draw(draw) = &self.inputs[UPSTREAM].work else {
            return false;
        };
        let colours = draw.targets.iter().map(|target| target.memory);
        let mut all = colours.chain(draw.depth.map(|depth| depth.0));
        all.any(|memory| memory == self.targets[UPSTREAM].memory)
    }

    /// The jobs of a side: a draw's pixels, or a dispatch's invocations or workgroups.
    pub fn grid(&self, side: usize) -> Modelled<Grid> {
        match &self.inputs[side].work {
            Work::Draw(draw) => Ok(Grid::of_pixels(draw.size)),
            _ => Ok(Grid::of(&self.inputs[side]).ok_or("one invocation as a pass")?),
        }
    }

    /// What runs these jobs, in this order.
    pub fn unit(&self, side: usize, jobs: &[u32]) -> Modelled<Unit> {
        let Work::Draw(draw) = &self.inputs[side].work else {
            return Ok(Unit::Jobs(jobs.to_vec()));
        };
        let outline = self.outline(side)?;
        self.spend(jobs.len() as u64 * u64::from(outline.triangles()));
        let pixels = jobs
            .iter()
            .map(|job| [job % draw.size[0], job / draw.size[0]]);
        let covered = pixels.map(|pixel| (pixel, outline.near(pixel).collect()));
        Ok(Unit::Pixels(covered.collect()))
    }

    /// For a texel that only the last workgroup writes, once an atomic tells it that all others have
    /// finished.
    fn last_job(&self, side: usize) -> Modelled<Unit> {
        let unit = self.last_jobs[side].get_or_init(|| {
            let last = self.grid(side)?.jobs() - 1;
            if matches!(self.inputs[side].work, Work::Draw(_)) {
                return self.unit(side, &Vec::from_iter(0..=last));
            }
            let others = self.run(side, &Unit::Jobs((0..last).collect()), Arithmetic::Exact)?;
            Ok(Unit::After(Rc::new(others.written), last))
        });
        unit.clone()
    }

    /// Looks for further invocations that write the target, since rounding can move an atomic to another
    /// address. Gives whether it looked.
    pub fn widen(&self) -> Modelled<bool> {
        let mut widened = false;
        for (side, writers) in self.writers.iter().enumerate() {
            let memory = self.targets[side].memory;
            widened |= writers.borrow_mut().widen(self, side, memory)?;
        }
        Ok(widened)
    }

    fn outline(&self, side: usize) -> Modelled<&Outline> {
        let outline = self.outlines[side].get_or_init(|| {
            let (outline, steps) = Outline::of(&self.inputs[side])?;
            self.spend(steps);
            Ok(outline)
        });
        outline.as_ref().map_err(String::clone)
    }

    fn pixels(&self, texel_pair: &TexelPair) -> Modelled<[Unit; 2]> {
        let outlines = [self.outline(UPSTREAM)?, self.outline(PORT)?];
        let pixels = texel_pair.at.map(|[x, y, _]| [x, y]);
        // Each side also runs the other's triangles, to show why it does not draw them.
        let near = (0..2).flat_map(|side| outlines[side].near(pixels[side]));
        let near = near.sorted().dedup().collect_vec();
        Ok([UPSTREAM, PORT].map(|side| {
            let count = outlines[side].triangles();
            self.spend(count.into());
            let own = near.iter().filter(|&&triangle| triangle < count);
            Unit::Pixels(vec![(pixels[side], own.copied().collect())])
        }))
    }
}

/// Upstream's and then the port's, unless either fails.
pub(super) fn try_both<T>(mut of: impl FnMut(usize) -> Modelled<T>) -> Modelled<[T; 2]> {
    Ok([of(UPSTREAM)?, of(PORT)?])
}

pub(super) fn is_near(a: f64, b: f64, tolerance: f64) -> bool {
    shaderport_ir::are_equal(a, b) || (a - b).abs() <= tolerance && a.is_finite()
}

/// The arithmetic of the imitation of a GPU that has this number.
pub(super) fn imitation(number: u64, scale: f64, filter: Filtering) -> Arithmetic<'static> {
    let seed = number << 32;
    Arithmetic::Gpu {
        seed,
        scale,
        filter,
    }
}

fn within_range(number: f64, format: Format) -> f64 {
    let top = (1u64 << format.bits().min(32)) as f64;
    match format.scalar() {
        Scalar::Unorm | Scalar::Snorm if number.is_nan() => 0.0,
        Scalar::Unorm => number.clamp(0.0, 1.0),
        Scalar::Snorm => number.clamp(-1.0, 1.0),
        Scalar::Uint => number.min(top - 1.0),
        _ if format.is_integer() => number.clamp(-top / 2.0, top / 2.0 - 1.0),
        _ if format.is_packed() && number < 0.0 => 0.0,
        _ if format.bits() <= 16 && number.abs() >= 65520.0 => number * f64::INFINITY,
        _ => number,
    }
}
