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
mod locate;
mod memory;
mod rounding;
mod state;
mod witness;
mod writers;

use std::cell::OnceCell;
use std::collections::HashMap;

use crate::backend::call::Call;
use crate::backend::side::{Port, Upstream};
use crate::compare::{Difference, MOST_EXPLAINED, Pair};
use crate::scene::encode::codec::Codec;
use crate::scene::encode::shape::Plane;
use crate::scene::noise::scramble;
use crate::{Glsl, Job, Wgsl};
use bridge::Compiled;
use case::{Case, PORT, TexelPair, UPSTREAM};
use describe::Describer;
pub use effect::Effect;
pub(crate) use evidence::{Evidence, FailedFrame};
use rounding::Depth;
pub(crate) use rounding::Explanation;
use shaderport_ir::code::Modelled;
pub(crate) use state::ReplayState;
use state::{AUDIT_STEPS_PER_FRAME, AUDITED_SPOTS, STEPS_PER_FRAME};
pub(crate) use witness::locate_witness;

/// After this many faults, if they are an eighth of what was replayed, the rest of a frame counts as faults.
const WHOLESALE: usize = 3;

/// One plane of one target in one frame, with what each side's pass was given.
pub(crate) struct ComparedPlane {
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
    replays: &'a ReplayState,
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
        replays: &'a ReplayState,
    ) -> Self {
        Self {
            upstream,
            port,
            generated: None,
            texts,
            replays,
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
    fn case<'c>(
        &'c self,
        compared_plane: &'c ComparedPlane,
        texel_pairs: &mut [TexelPair],
    ) -> Modelled<Case<'c>> {
        let resources = [
            self.port.resources[compared_plane.resource].counterpart,
            compared_plane.resource,
        ];
        case(
            self.sides(compared_plane.pass)?.each_ref(),
            resources,
            compared_plane,
            texel_pairs,
        )
    }

    /// Why each of `differences` arose, in their order, with a last ruling for any that are left; and whether faults were so common that not all were replayed.
    pub fn rule(
        &self,
        compared_plane: &ComparedPlane,
        pair: &Pair<'_>,
        differences: &[Difference],
    ) -> (Vec<Explanation>, bool) {
        let texel_pairs = differences
            .iter()
            .take(MOST_EXPLAINED)
            .map(|difference| bridge::texel_pair(pair, difference.texel, difference.channels));
        let mut texel_pairs: Vec<TexelPair> = texel_pairs.collect();
        let mut explanations = vec![None; texel_pairs.len()];
        let rest = self
            .case(compared_plane, &mut texel_pairs)
            .and_then(|case| {
                let rest = self.rule_on(&case, &texel_pairs, &mut explanations);
                self.replays.explanation.spend(case.steps.get());
                rest
            });
        let rest = rest.unwrap_or_else(|what| Explanation::Unjudged(not_replayed(&what)));
        let explanations = explanations
            .into_iter()
            .map(|explanation| explanation.unwrap_or_else(|| rest.clone()));
        (
            explanations.chain([rest.clone()]).collect(),
            rest == Explanation::Fault,
        )
    }

    /// Fills in `rulings` as far as the steps last, and gives the ruling on the rest.
    fn rule_on(
        &self,
        case: &Case<'_>,
        texel_pairs: &[TexelPair],
        explanations: &mut [Option<Explanation>],
    ) -> Modelled<Explanation> {
        let mut pending: HashMap<_, _> = texel_pairs
            .iter()
            .enumerate()
            .map(|(index, texel_pair)| (texel_pair.at[UPSTREAM], index))
            .collect();
        // A number on one side only is never taken on trust, so those come first.
        let is_exact = |&index: &usize| {
            let TexelPair { held, .. } = &texel_pairs[index];
            texel_pairs[index].channels().any(|channel| {
                held[UPSTREAM][channel].is_finite() != held[PORT][channel].is_finite()
            })
        };
        let (mut sample, mut ruled, mut faults) = (Explanation::Sampled, 0, 0);
        let mut worst = Explanation::Sampled;
        for index in (0..texel_pairs.len())
            .filter(is_exact)
            .chain(scattered(texel_pairs.len()))
        {
            let spent = case.steps.get();
            let depth = match self.replays.explanation.share_with(spent) {
                _ if explanations[index].is_some() => continue,
                share if share < 0.5 || spent < STEPS_PER_FRAME => Depth::Both,
                share if share < 1.0 => Depth::Agreement,
                _ => break,
            };
            for (index, explanation) in
                rounding::rule(case, texel_pairs, index, &mut pending, depth)?
            {
                ruled += 1;
                faults += usize::from(explanation.is_outlier());
                if matches!(explanation, Explanation::Undefined(_)) {
                    sample = explanation.clone();
                }
                if explanation.is_outlier() && worst != Explanation::Fault {
                    worst = explanation.clone();
                }
                explanations[index] = Some(explanation);
            }
            if faults >= WHOLESALE && 8 * faults >= ruled {
                return Ok(worst);
            }
        }
        Ok(if matches!(worst, Explanation::Unjudged(_)) {
            worst
        } else {
            sample
        })
    }

    /// Whether this frame of a target is to be audited.
    pub fn is_audit_due(&self, pass: usize, resource: usize) -> bool {
        self.replays.allows_audit([pass, resource]) && self.sides(pass).is_ok()
    }

    /// Replays a few seeded places on which the GPUs agree, and gives one at which the shaders do not.
    pub fn audit(
        &self,
        compared_plane: &ComparedPlane,
        pair: &Pair<'_>,
        seed: u64,
    ) -> Option<Difference> {
        let (size, channels) = (pair.port.size, pair.compared_channels());
        let texels = (0..AUDITED_SPOTS).map(|index| {
            let bits = scramble(scramble(seed).wrapping_add(index));
            [bits as u32 % size.x, (bits >> 32) as u32 % size.y]
        });
        let mut texel_pairs: Vec<TexelPair> = texels
            .map(|texel| bridge::texel_pair(pair, texel, channels))
            .collect();
        let case = self.case(compared_plane, &mut texel_pairs).ok()?;
        let affordable = texel_pairs
            .iter()
            .take_while(|_| case.steps.get() < AUDIT_STEPS_PER_FRAME);
        let found = affordable
            .into_iter()
            .find(|texel_pair| rounding::hides_fault(&case, texel_pair) == Ok(true));
        self.replays.note_audit(
            [compared_plane.pass, compared_plane.resource],
            case.steps.get(),
        );
        let [x, y, _] = found?.at[PORT];
        Some(Difference {
            texel: [x, y],
            channels,
            excess: 0.0,
        })
    }

    /// Whether [`Self::compare_barriers`] has anything to add on this pass.
    pub fn are_barriers_due(&self, pass: usize) -> bool {
        if self.port.manifest.passes[pass].compute.is_none() {
            return false;
        }
        match self.sides(pass) {
            Ok(sides) => {
                sides
                    .iter()
                    .any(|side| side.plain().is_ok_and(|shaders| shaders[0].is_cooperative))
                    && self.replays.wants_barriers(pass)
            }
            Err(what) => {
                if self.upstream.passes[pass].1.spirv[0].has_barriers {
                    self.replays.note_barriers(pass, Err(not_replayed(&what)));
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
                barriers::compare(&inputs, self.replays.next_workgroup(pass), &mut steps)?;
            Ok(unordered.map(|unordered| self.describer(pass, sides).race(&unordered)))
        });
        self.replays.barriers.spend(steps);
        self.replays
            .note_barriers(pass, compared.map_err(|what| not_replayed(&what)));
    }

    /// Adds seeded places of a target to `fidelity`.
    pub fn test_fidelity(
        &self,
        compared_plane: &ComparedPlane,
        pair: &Pair<'_>,
        seed: u64,
        fidelity: &mut Fidelity,
    ) {
        let texel_pairs = effect::places(pair.port.size.into(), seed);
        let mut texel_pairs: Vec<TexelPair> = texel_pairs
            .map(|texel| bridge::texel_pair(pair, texel, pair.compared_channels()))
            .collect();
        let tested = self
            .case(compared_plane, &mut texel_pairs)
            .and_then(|case| {
                let mut affordable = texel_pairs
                    .iter()
                    .take_while(|_| case.steps.get() < 20 * STEPS_PER_FRAME);
                affordable
                    .try_for_each(|texel_pair| rounding::test_fidelity(&case, texel_pair, fidelity))
            });
        fidelity
            .misses
            .extend(tested.err().map(|what| not_replayed(&what)));
    }

    /// What becomes of the change from `original`'s port to this one, at seeded places of a target.
    /// The dispute's calls are those two ports'.
    pub fn effect(
        &self,
        original: &Self,
        compared_plane: &ComparedPlane,
        pair: &Pair<'_>,
        seed: u64,
    ) -> Effect {
        let follow = || {
            let (before, after) = (
                original.sides(compared_plane.pass)?,
                self.sides(compared_plane.pass)?,
            );
            let texel_pairs = effect::places(pair.port.size.into(), seed).map(|texel| {
                bridge::texel_pair(pair, texel, pair.compared_channels()).of_two_ports()
            });
            let mut texel_pairs: Vec<TexelPair> = texel_pairs.collect();
            let case = case(
                [&before[PORT], &after[PORT]],
                [compared_plane.resource; 2],
                compared_plane,
                &mut texel_pairs,
            )?;
            effect::greatest(&case, &texel_pairs, |line| {
                self.describer(compared_plane.pass, after).line(PORT, line)
            })
        };
        follow().unwrap_or_else(|what| Effect::Unknown(not_replayed(&what)))
    }
}

fn case<'c>(
    sides: [&'c Compiled<'_>; 2],
    resources: [usize; 2],
    compared_plane: &'c ComparedPlane,
    texel_pairs: &mut [TexelPair],
) -> Modelled<Case<'c>> {
    let mut target = |side: usize| -> Modelled<_> {
        let (target, layer) = sides[side].target(
            &compared_plane.calls[side],
            resources[side],
            compared_plane.plane,
        )?;
        texel_pairs
            .iter_mut()
            .for_each(|texel_pair| texel_pair.at[side][2] = layer);
        Ok(target)
    };
    let targets = [target(UPSTREAM)?, target(PORT)?];
    let inputs = [
        sides[UPSTREAM].inputs(&compared_plane.calls[UPSTREAM])?,
        sides[PORT].inputs(&compared_plane.calls[PORT])?,
    ];
    Ok(Case::new(
        inputs,
        targets,
        compared_plane.codecs,
        compared_plane.allowance,
    ))
}
