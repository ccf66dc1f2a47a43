//! Replays both sides of a pass on the CPU, to say why their results differ.
//!
//! `shaderport_ir` turns upstream's SPIR-V and the port's WGSL into one code, and replays that
//! for a pixel, an invocation or a workgroup. On those rest `rounding`, which tells rounding from
//! faults, `barriers`, `locate`, which names a fault's line, and `effect`, which follows a mutant.
//! Only `bridge` and `describe` know the oracle's own types. Work is bounded by counting steps and
//! not by the clock, so a verdict is the same on a slow machine.

mod barriers;
mod bridge;
mod case;
mod describe;
mod effect;
mod evidence;
mod ledger;
mod locate;
mod rounding;
mod target;
mod witness;
mod writers;

use std::cell::OnceCell;
use std::collections::HashMap;

use crate::call::Call;
use crate::check::compare::{Difference, MOST_RULED, Pair};
use crate::check::tally::Ruling;
use crate::encode::codec::Codec;
use crate::encode::shape::Plane;
use crate::scene::noise::scramble;
use crate::side::{Port, Upstream};
use crate::{Glsl, Job, Wgsl};
use bridge::Compiled;
use case::{Case, PORT, Spot, UPSTREAM};
use describe::Describer;
pub use effect::Effect;
pub(crate) use evidence::{Evidence, FailedFrame};
pub(crate) use ledger::Ledger;
use ledger::{AUDIT_STEPS_PER_FRAME, AUDITED_SPOTS, STEPS_PER_FRAME};
use rounding::Depth;
use shaderport_ir::code::Modelled;
pub(crate) use witness::locate_witness;

/// After this many faults, if they are an eighth of what was replayed, the rest of a frame counts as faults.
const WHOLESALE: usize = 3;

/// One plane of one target in one frame, with what each side's pass was given.
pub(crate) struct Dispute {
    pub pass: usize,
    /// The port's.
    pub resource: usize,
    pub plane: Plane,
    pub frame: u32,
    /// Upstream's and the port's, as are the codecs.
    pub calls: [Call; 2],
    pub codecs: [Codec; 2],
    pub allowance: f64,
}

/// The files whose lines are named.
#[derive(Clone, Copy)]
pub(crate) struct Texts<'a> {
    pub glsl: &'a Glsl,
    /// The port as the user has it, which is not the one compared if it has `changes` rewrites.
    pub wgsl: &'a Wgsl,
}

impl<'a> Texts<'a> {
    pub fn of(job: &'a Job) -> Self {
        let (glsl, wgsl) = (&job.glsl, &job.wgsl);
        Self { glsl, wgsl }
    }
}

/// How well the replay gives what the GPUs gave, at seeded places of both sides.
#[derive(Clone, Debug, Default)]
pub struct Fidelity {
    pub places: u64,
    /// Within the range that a GPU's errors allow.
    pub reproduced: u64,
    /// Within the target's tolerance, with every operation correctly rounded.
    pub at_once: u64,
    /// Each place that was not reproduced, and each thing that is not replayed.
    pub misses: Vec<String>,
}

/// Replays the passes of one upstream and one port.
pub(crate) struct Tracer<'a> {
    pub upstream: &'a Upstream<'a>,
    pub port: &'a Port<'a>,
    /// What the manifest generates, where the port is other WGSL with the same resources.
    pub generated: Option<&'a Port<'a>>,
    texts: Texts<'a>,
    ledger: &'a Ledger,
    /// By pass.
    compiled: Vec<OnceCell<Modelled<[Compiled<'a>; 2]>>>,
}

/// Every index below `count` once, from 0 on, in an order in which any first few are spread evenly.
fn scattered(count: usize) -> impl Iterator<Item = usize> + Clone {
    let bits = count.next_power_of_two().trailing_zeros();
    let reversed = (0..1usize << bits).map(move |index| {
        index
            .reverse_bits()
            .checked_shr(usize::BITS - bits)
            .unwrap_or(0)
    });
    reversed.filter(move |&index| index < count)
}

fn not_replayed(what: &str) -> String {
    format!("the replay does not cover {what}")
}

impl<'a> Tracer<'a> {
    pub fn new(
        upstream: &'a Upstream<'a>,
        port: &'a Port<'a>,
        texts: Texts<'a>,
        ledger: &'a Ledger,
    ) -> Self {
        Self {
            upstream,
            port,
            generated: None,
            texts,
            ledger,
            compiled: port.passes.iter().map(|_| OnceCell::new()).collect(),
        }
    }

    /// With `generated` to help name lines, if it can take the port's place.
    pub fn beside(self, generated: Option<&'a Port<'a>>) -> Self {
        let has_own_conventions =
            self.port.is_hand_written() && !self.port.manifest.hand_written.textures.is_empty();
        Self {
            generated: generated.filter(|_| !has_own_conventions),
            ..self
        }
    }

    fn sides(&self, pass: usize) -> Modelled<&[Compiled<'a>; 2]> {
        let (upstream, port) = (self.upstream, self.port);
        let compile = || {
            let sides = [
                Compiled::upstream(upstream, port, pass),
                Compiled::port(upstream, port, pass),
            ];
            sides.iter().try_for_each(|side| side.plain().map(drop))?;
            Ok(sides)
        };
        self.compiled[pass]
            .get_or_init(compile)
            .as_ref()
            .map_err(String::clone)
    }

    /// Why a pass cannot be replayed, if it cannot.
    pub fn obstacle(&self, pass: usize) -> Option<String> {
        self.sides(pass).err().map(|what| not_replayed(&what))
    }

    fn describer<'d>(&'d self, pass: usize, sides: &'d [Compiled<'d>; 2]) -> Describer<'d> {
        Describer {
            manifest: self.port.manifest,
            texts: self.texts,
            program: &self.port.passes[pass].1,
            sides,
            is_hand_written: self.port.is_hand_written(),
        }
    }

    /// The case, with `spots` put in the layers that its targets have them in.
    fn case<'c>(&'c self, dispute: &'c Dispute, spots: &mut [Spot]) -> Modelled<Case<'c>> {
        let resources = [
            self.port.resources[dispute.resource].counterpart,
            dispute.resource,
        ];
        case(
            self.sides(dispute.pass)?.each_ref(),
            resources,
            dispute,
            spots,
        )
    }

    /// Why each of `differences` arose, in their order, with a last ruling for any that are left; and whether faults were so common that not all were replayed.
    pub fn rule(
        &self,
        dispute: &Dispute,
        pair: &Pair<'_>,
        differences: &[Difference],
    ) -> (Vec<Ruling>, bool) {
        let spots = differences
            .iter()
            .take(MOST_RULED)
            .map(|difference| bridge::spot(pair, difference.texel, difference.channels));
        let mut spots: Vec<Spot> = spots.collect();
        let mut rulings = vec![None; spots.len()];
        let rest = self.case(dispute, &mut spots).and_then(|case| {
            let rest = self.rule_on(&case, &spots, &mut rulings);
            self.ledger.ruling.spend(case.steps.get());
            rest
        });
        let rest = rest.unwrap_or_else(|what| Ruling::Unjudged(not_replayed(&what)));
        let rulings = rulings
            .into_iter()
            .map(|ruling| ruling.unwrap_or_else(|| rest.clone()));
        (
            rulings.chain([rest.clone()]).collect(),
            rest == Ruling::Fault,
        )
    }

    /// Fills in `rulings` as far as the steps last, and gives the ruling on the rest.
    fn rule_on(
        &self,
        case: &Case<'_>,
        spots: &[Spot],
        rulings: &mut [Option<Ruling>],
    ) -> Modelled<Ruling> {
        let mut pending: HashMap<_, _> = spots
            .iter()
            .enumerate()
            .map(|(index, spot)| (spot.at[UPSTREAM], index))
            .collect();
        // A number on one side only is never taken on trust, so those come first.
        let is_exact = |&index: &usize| {
            let Spot { held, .. } = &spots[index];
            spots[index].channels().any(|channel| {
                held[UPSTREAM][channel].is_finite() != held[PORT][channel].is_finite()
            })
        };
        let (mut sample, mut ruled, mut faults) = (Ruling::Sampled, 0, 0);
        let mut worst = Ruling::Sampled;
        for index in (0..spots.len())
            .filter(is_exact)
            .chain(scattered(spots.len()))
        {
            let spent = case.steps.get();
            let depth = match self.ledger.ruling.share_with(spent) {
                _ if rulings[index].is_some() => continue,
                share if share < 0.5 || spent < STEPS_PER_FRAME => Depth::Both,
                share if share < 1.0 => Depth::Agreement,
                _ => break,
            };
            for (index, ruling) in rounding::rule(case, spots, index, &mut pending, depth)? {
                ruled += 1;
                faults += usize::from(ruling.is_outlier());
                if matches!(ruling, Ruling::Undefined(_)) {
                    sample = ruling.clone();
                }
                if ruling.is_outlier() && worst != Ruling::Fault {
                    worst = ruling.clone();
                }
                rulings[index] = Some(ruling);
            }
            if faults >= WHOLESALE && 8 * faults >= ruled {
                return Ok(worst);
            }
        }
        Ok(if matches!(worst, Ruling::Unjudged(_)) {
            worst
        } else {
            sample
        })
    }

    /// Whether this frame of a target is to be audited.
    pub fn is_audit_due(&self, pass: usize, resource: usize) -> bool {
        self.ledger.allows_audit([pass, resource]) && self.sides(pass).is_ok()
    }

    /// Replays a few seeded places on which the GPUs agree, and gives one at which the shaders do not.
    pub fn audit(&self, dispute: &Dispute, pair: &Pair<'_>, seed: u64) -> Option<Difference> {
        let (size, channels) = (pair.port.size, pair.compared_channels());
        let texels = (0..AUDITED_SPOTS).map(|index| {
            let bits = scramble(scramble(seed).wrapping_add(index));
            [bits as u32 % size.x, (bits >> 32) as u32 % size.y]
        });
        let mut spots: Vec<Spot> = texels
            .map(|texel| bridge::spot(pair, texel, channels))
            .collect();
        let case = self.case(dispute, &mut spots).ok()?;
        let affordable = spots
            .iter()
            .take_while(|_| case.steps.get() < AUDIT_STEPS_PER_FRAME);
        let found = affordable
            .into_iter()
            .find(|spot| rounding::hides_fault(&case, spot) == Ok(true));
        self.ledger
            .note_audit([dispute.pass, dispute.resource], case.steps.get());
        let [x, y, _] = found?.at[PORT];
        Some(Difference {
            texel: [x, y],
            channels,
            excess: 0.0,
        })
    }

    /// Whether [`Self::compare_barriers`] has anything to add on this pass.
    pub fn are_barriers_due(&self, pass: usize) -> bool {
        let Some(file) = &self.port.manifest.passes[pass].compute else {
            return false;
        };
        match self.sides(pass) {
            Ok(sides) => {
                sides
                    .iter()
                    .any(|side| side.plain().is_ok_and(|shaders| shaders[0].is_cooperative))
                    && self.ledger.wants_barriers(pass)
            }
            Err(what) => {
                if self
                    .texts
                    .glsl
                    .files
                    .get(file.as_str())
                    .is_some_and(|text| shaderport_plan::lex::mentions(text, "barrier"))
                {
                    self.ledger.note_barriers(pass, Err(not_replayed(&what)));
                }
                false
            }
        }
    }

    /// Runs one workgroup of each side, and tells the ledger how their barriers compare.
    pub fn compare_barriers(&self, pass: usize, calls: &[Call; 2]) {
        let mut steps = 0;
        let compared = self.sides(pass).and_then(|sides| {
            let inputs = [
                sides[UPSTREAM].inputs(&calls[UPSTREAM])?,
                sides[PORT].inputs(&calls[PORT])?,
            ];
            let unordered =
                barriers::compare(&inputs, self.ledger.next_workgroup(pass), &mut steps)?;
            Ok(unordered.map(|unordered| self.describer(pass, sides).race(&unordered)))
        });
        self.ledger.barriers.spend(steps);
        self.ledger
            .note_barriers(pass, compared.map_err(|what| not_replayed(&what)));
    }

    /// Adds seeded places of a target to `fidelity`.
    pub fn test_fidelity(
        &self,
        dispute: &Dispute,
        pair: &Pair<'_>,
        seed: u64,
        fidelity: &mut Fidelity,
    ) {
        let spots = effect::places(pair.port.size.into(), seed);
        let mut spots: Vec<Spot> = spots
            .map(|texel| bridge::spot(pair, texel, pair.compared_channels()))
            .collect();
        let tested = self.case(dispute, &mut spots).and_then(|case| {
            let mut affordable = spots
                .iter()
                .take_while(|_| case.steps.get() < 20 * STEPS_PER_FRAME);
            affordable.try_for_each(|spot| rounding::test_fidelity(&case, spot, fidelity))
        });
        fidelity
            .misses
            .extend(tested.err().map(|what| not_replayed(&what)));
    }

    /// What becomes of the change from `original`'s port to this one, at seeded places of a target.
    /// The dispute's calls are those two ports'.
    pub fn effect(&self, original: &Self, dispute: &Dispute, pair: &Pair<'_>, seed: u64) -> Effect {
        let follow = || {
            let (before, after) = (original.sides(dispute.pass)?, self.sides(dispute.pass)?);
            let spots = effect::places(pair.port.size.into(), seed)
                .map(|texel| bridge::spot(pair, texel, pair.compared_channels()).of_two_ports());
            let mut spots: Vec<Spot> = spots.collect();
            let case = case(
                [&before[PORT], &after[PORT]],
                [dispute.resource; 2],
                dispute,
                &mut spots,
            )?;
            effect::greatest(&case, &spots, |line| {
                self.describer(dispute.pass, after).line(PORT, line)
            })
        };
        follow().unwrap_or_else(|what| Effect::Unknown(not_replayed(&what)))
    }
}

fn case<'c>(
    sides: [&'c Compiled<'_>; 2],
    resources: [usize; 2],
    dispute: &'c Dispute,
    spots: &mut [Spot],
) -> Modelled<Case<'c>> {
    let mut target = |side: usize| -> Modelled<_> {
        let (target, layer) =
            sides[side].target(&dispute.calls[side], resources[side], dispute.plane)?;
        spots.iter_mut().for_each(|spot| spot.at[side][2] = layer);
        Ok(target)
    };
    let targets = [target(UPSTREAM)?, target(PORT)?];
    let inputs = [
        sides[UPSTREAM].inputs(&dispute.calls[UPSTREAM])?,
        sides[PORT].inputs(&dispute.calls[PORT])?,
    ];
    Ok(Case::new(
        inputs,
        targets,
        dispute.codecs,
        dispute.allowance,
    ))
}
