//! Replays both sides of a pass on the CPU, to say why their results differ.
//!
//! `bridge` hands a pass's SPIR-V and WGSL to `shaderport_ir`, and `case` replays one texel on both. On
//! that rest `differences`, which has `rounding`, `undefined` and `departure` say why each texel differs;
//! `audit` and `barriers`, which look for faults that no GPU shows; `locate`, which finds a fault's line;
//! and `effect`, which follows a mutant. `describe` puts their findings into words. Work is bounded in
//! steps and not by the clock, so a verdict is the same on a slow machine.

mod audit;
mod barriers;
mod bridge;
mod case;
mod departure;
mod describe;
mod differences;
mod effect;
mod evidence;
mod locate;
mod memory;
mod rounding;
mod spread;
mod state;
mod undefined;
mod witness;
mod writers;

use std::cell::OnceCell;

use crate::backend::call::Call;
use crate::backend::cpu::inputs::Compiled;
use crate::backend::side::{Port, Upstream};
use crate::compare::{Difference, Pair};
use crate::scene::encode::codec::Codec;
use crate::scene::encode::shape::Plane;
use crate::scene::noise::scramble;
use crate::{Glsl, Job, ProofLevel, Wgsl};
use case::{Case, PORT, TexelPair, try_both};
use describe::Describer;
pub use effect::Effect;
pub(crate) use evidence::{Evidence, FailedFrame};
pub(crate) use rounding::Explanation;
use shaderport_ir::code::Modelled;
use shaderport_ir::replay::{SUBGROUP_SIZES, depends_on_subgroup_size};
pub(crate) use state::ReplayState;
use state::{AUDIT_STEPS_PER_FRAME, AUDITED_TEXELS, STEPS_PER_FRAME};
pub(crate) use witness::locate_witnesses;

/// How many places of each frame are replayed to follow a mutant or to test the replay, if the steps last.
const PLACES: u64 = 16;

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
    pub stated_tolerance: f64,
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

    /// With another text of the port.
    pub fn with(self, wgsl: &'a Wgsl) -> Self {
        Self { wgsl, ..self }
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

fn seeded_texel(pair: &Pair<'_>, seed: u64, index: u64) -> [u32; 2] {
    let (size, bits) = (pair.port.size, scramble(scramble(seed).wrapping_add(index)));
    [bits as u32 % size.x, (bits >> 32) as u32 % size.y]
}

/// Two corners, and then seeded texels.
fn places(pair: &Pair<'_>, seed: u64) -> Vec<TexelPair> {
    let seeded = (2..PLACES).map(|index| seeded_texel(pair, seed, index));
    let corners = [[0, 0], (pair.port.size - 1).into()];
    whole_texels(pair, corners.into_iter().chain(seeded))
}

/// With all of their channels that are compared.
fn whole_texels(pair: &Pair<'_>, texels: impl Iterator<Item = [u32; 2]>) -> Vec<TexelPair> {
    let whole = |texel| bridge::texel_pair(pair, texel, pair.compared_channels());
    texels.map(whole).collect()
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

    /// Adds the generated port, whose steps match a hand port's more closely than upstream's do. It is
    /// left out where the hand port stores its textures differently.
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
            let sides = bridge::sides(upstream, port, pass);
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

    pub fn level(&self, pass: usize) -> ProofLevel {
        self.replays.level(pass)
    }

    /// The widths of a subgroup at which a pass is replayed, and how many of them, from the first on, the
    /// adapter may have run it at. A pass without subgroups has one.
    fn subgroup_sizes(&self, pass: usize) -> (Vec<u32>, usize) {
        let mut sides = self.sides(pass).into_iter().flatten();
        let depends = |side: &&Compiled<'_>| {
            side.plain()
                .is_ok_and(|shaders| depends_on_subgroup_size(&shaders[0]))
        };
        if sides.find(depends).is_none() {
            return (vec![SUBGROUP_SIZES[0]], 1);
        }
        let native = self.port.device.subgroup_sizes();
        let mut sizes = SUBGROUP_SIZES.to_vec();
        sizes.sort_by_key(|size| !native.contains(size));
        let count = sizes.iter().filter(|size| native.contains(size)).count();
        (sizes, count.max(1))
    }

    /// The width that the adapter is likeliest to have.
    fn native_size(&self, pass: usize) -> u32 {
        self.subgroup_sizes(pass).0[0]
    }

    /// Sets both sides up for a replay, and gives `texel_pairs` the layer at which each side binds the
    /// plane.
    fn case<'c>(
        &'c self,
        compared_plane: &'c ComparedPlane,
        texel_pairs: &mut [TexelPair],
        subgroup_size: u32,
    ) -> Modelled<Case<'c>> {
        let ComparedPlane { pass, resource, .. } = *compared_plane;
        let resources = [self.port.resources[resource].counterpart, resource];
        let sides = self.sides(pass)?.each_ref();
        let mut case = case(sides, resources, compared_plane, texel_pairs, subgroup_size)?;
        case.level = self.replays.level(pass);
        Ok(case)
    }

    /// Whether the budget allows an [`Self::audit`] of this frame of a target.
    pub fn is_audit_due(&self, pass: usize, resource: usize) -> bool {
        let manifest = self.port.manifest;
        // A replay starts from what the GPU made of the earlier parts of a pass, and would take their rounding for a fault.
        let is_split =
            self.port.is_hand_written() && !manifest.parts_of(&manifest.passes[pass]).is_empty();
        !is_split && self.replays.allows_audit([pass, resource]) && self.sides(pass).is_ok()
    }

    /// Looks for a fault below the tolerance: replays a few seeded texels on which the GPUs agree, and
    /// gives one on which the shaders do not.
    pub fn audit(
        &self,
        compared_plane: &ComparedPlane,
        pair: &Pair<'_>,
        seed: u64,
    ) -> Option<Difference> {
        let ComparedPlane { pass, resource, .. } = *compared_plane;
        let texels = (0..AUDITED_TEXELS).map(|index| seeded_texel(pair, seed, index));
        let (mut texel_pairs, size) = (whole_texels(pair, texels), self.native_size(pass));
        let case = self.case(compared_plane, &mut texel_pairs, size).ok()?;
        let mut affordable = case.within(AUDIT_STEPS_PER_FRAME, &texel_pairs);
        let found = affordable.find(|texel_pair| audit::hides_fault(&case, texel_pair) == Ok(true));
        self.replays.note_audit([pass, resource], case.steps.get());
        let [x, y, _] = found?.at[PORT];
        Some(Difference {
            texel: [x, y],
            channels: pair.compared_channels(),
            excess: 0.0,
        })
    }

    /// Such a pass can race with no barrier or workgroup memory on either side.
    fn is_in_place(&self, pass: usize) -> bool {
        let manifest = self.port.manifest;
        self.port.is_hand_written() && manifest.updates_in_place(&manifest.passes[pass])
    }

    /// Whether [`Self::compare_barriers`] has anything to add on this pass.
    pub fn are_barriers_due(&self, pass: usize) -> bool {
        if self.port.manifest.passes[pass].compute.is_none() {
            return false;
        }
        match self.sides(pass) {
            Ok(sides) => {
                let is_cooperative =
                    |side: &Compiled<'_>| side.plain().is_ok_and(|own| own[0].is_cooperative);
                (self.is_in_place(pass) || sides.iter().any(is_cooperative))
                    && self.replays.wants_barriers(pass)
            }
            Err(what) => {
                if self.is_in_place(pass) || self.upstream.passes[pass].1.spirv[0].has_barriers {
                    self.replays.note_barriers(pass, Err(not_replayed(&what)));
                }
                false
            }
        }
    }

    /// Runs one workgroup of each side at each width of a subgroup, and tells the state how their barriers compare.
    pub fn compare_barriers(&self, pass: usize, calls: &[Call; 2]) {
        let mut steps = 0;
        let compare = |size| {
            let sides = self.sides(pass)?;
            let inputs = try_both(|side| sides[side].inputs(&calls[side], size))?;
            let share = self.replays.next_workgroup(pass);
            let mut unordered = barriers::compare(&inputs, share, &mut steps)?;
            if unordered.is_none() && share == 0.0 && self.is_in_place(pass) {
                unordered = barriers::across_workgroups(&inputs)?;
            }
            Ok(unordered.map(|unordered| self.describer(pass, sides).race(&unordered)))
        };
        let mut each = self.subgroup_sizes(pass).0.into_iter().map(compare);
        // The first is the adapter's. At another, a shader that was not written for it may never end.
        let compared: Modelled<_> = match each.next() {
            Some(Ok(None)) | None => Ok(each.find_map(|compared| compared.ok()?)),
            Some(settled) => settled,
        };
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
        let (mut texel_pairs, size) = (places(pair, seed), self.native_size(compared_plane.pass));
        let case = self.case(compared_plane, &mut texel_pairs, size);
        let tested = case.and_then(|case| {
            let mut affordable = case.within(20 * STEPS_PER_FRAME, &texel_pairs);
            affordable.try_for_each(|texel_pair| audit::test_fidelity(&case, texel_pair, fidelity))
        });
        if let Err(what) = tested {
            fidelity.misses.push(not_replayed(&what));
        }
    }

    /// What the change from `original`'s port to this one does, at seeded texels of a target.
    /// `compared_plane` has the calls of those two ports.
    pub fn effect(
        &self,
        original: &Self,
        compared_plane: &ComparedPlane,
        pair: &Pair<'_>,
        seed: u64,
    ) -> Effect {
        let ComparedPlane { pass, resource, .. } = *compared_plane;
        let follow = || {
            let (before, after) = (original.sides(pass)?, self.sides(pass)?);
            let (sides, size) = ([&before[PORT], &after[PORT]], self.native_size(pass));
            let mut texels = Vec::from_iter(places(pair, seed).iter().map(TexelPair::of_two_ports));
            let case = case(sides, [resource; 2], compared_plane, &mut texels, size)?;
            let describer = self.describer(pass, after);
            effect::greatest(&case, &texels, |line| describer.line(PORT, line))
        };
        follow().unwrap_or_else(|what| Effect::Unknown(not_replayed(&what)))
    }
}

fn case<'c>(
    sides: [&'c Compiled<'_>; 2],
    resources: [usize; 2],
    compared_plane: &'c ComparedPlane,
    texel_pairs: &mut [TexelPair],
    subgroup_size: u32,
) -> Modelled<Case<'c>> {
    let ComparedPlane { calls, plane, .. } = compared_plane;
    let targets = try_both(|side| {
        let (target, layer) = sides[side].target(&calls[side], resources[side], *plane)?;
        texel_pairs.iter_mut().for_each(|it| it.at[side][2] = layer);
        Ok(target)
    })?;
    let inputs = try_both(|side| sides[side].inputs(&calls[side], subgroup_size))?;
    let (codecs, tolerance) = (compared_plane.codecs, compared_plane.stated_tolerance);
    Ok(Case::new(inputs, targets, codecs, tolerance))
}
