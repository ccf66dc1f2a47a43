//! The inputs that a manifest leaves free, and the values worth giving each.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;
use shaderport_ir::analysis::clues::{Clue, Test};
use shaderport_ir::code::op;
use shaderport_manifest::{Convention, Format, Manifest, Parameter, Role, Scalar};
use shaderport_plan::interface::{Block, Field, MemberType, Number, WordTypes};
use shaderport_plan::resources::ResourceKind;
use shaderport_plan::uniforms::Value;
use shaderport_plan::wiring::Wiring;

use super::clues::{Clues, Reach, Uses};
use crate::backend::side::{Port, Upstream};
use crate::scene::stimulus::choices::{Fields, Pick, Subject};
use crate::scene::stimulus::episode::Profile;

/// Of the values that one input's clues suggest, how many are tried.
const MAX_SUGGESTIONS: usize = 24;
/// Fewer for a specialization constant, since each compiles the pass anew.
const MAX_CONSTANT_VALUES: usize = 4;
/// A range of up to this many integers is tried whole.
const MAX_ENUMERATED: f64 = 32.0;
/// Either side of a threshold, near enough that a threshold 1 % off falls on the other side.
const NEAR: f64 = 0.004;
/// Beyond this, `frame` and `time` leave too few bits for what a shader adds to them.
const MAX_CLOCK: f64 = 100_000.0;
const UINT_VALUES: f64 = (1u64 << 32) as f64;

#[derive(Default)]
pub(super) struct FreeInput {
    pub reach: Reach,
    /// `due` has all its values. Every trial names one, so that the trials made from it have the same.
    pub is_discrete: bool,
    /// Each is tried once, in this order: what the code tests it against.
    pub due: Vec<Pick>,
    /// Drawn at random, beside those.
    pub usual: Vec<Pick>,
    /// No value of it can take a loop or an index beyond what the manifest allows.
    pub is_bounded: bool,
}

impl FreeInput {
    fn bounded(uses: Uses, due: impl IntoIterator<Item = f64>) -> Self {
        Self {
            due: due.into_iter().map(Pick::All).collect(),
            is_bounded: true,
            reach: uses.reach,
            ..Self::default()
        }
    }
}

pub(super) type FreeInputs = IndexMap<Subject, FreeInput>;

/// Both sides, and what their code says.
pub(crate) struct Survey<'a> {
    pub upstream: &'a Upstream<'a>,
    pub(super) fields: Arc<Fields>,
    port: &'a Port<'a>,
    clues: Clues,
}

/// Each block of a side, with the index of its pass.
fn blocks<P>(passes: &[(Wiring, P)]) -> impl Iterator<Item = (usize, &Block)> {
    let each = passes.iter().map(|(wiring, _)| &wiring.interface.blocks);
    each.enumerate()
        .flat_map(|(pass, blocks)| std::iter::repeat(pass).zip(blocks))
}

/// What both sides must agree on to give a uniform the same seeded value.
fn fields(upstream: &Upstream<'_>, port: &Port<'_>) -> Fields {
    fn owners<'b>(side: &'b Port<'_>) -> HashMap<&'b str, HashSet<&'b str>> {
        let mut owners = HashMap::<_, HashSet<_>>::new();
        for (_, block) in blocks(&side.passes) {
            for field in &block.fields {
                let known = owners.entry(field.names[0].as_str()).or_default();
                known.insert(block.name.trim_end_matches('_'));
            }
        }
        owners
    }
    let ours = owners(port);
    // A port that names its blocks otherwise could not be given the same values.
    let shared = owners(upstream).into_iter().filter(|(name, theirs)| {
        theirs.len() > 1 && ours.get(name).is_none_or(|ours| ours.is_subset(theirs))
    });
    let stages = (upstream.passes.iter()).flat_map(|(_, program)| &program.spirv);
    Fields {
        declared: stages
            .flat_map(|stage| stage.member_types.clone())
            .collect(),
        shared: shared.map(|(name, _)| name.to_owned()).collect(),
    }
}

impl<'a> Survey<'a> {
    /// `guide` is what the manifest generates, where the port is other WGSL.
    pub fn new(upstream: &'a Upstream<'a>, port: &'a Port<'a>, guide: Option<&Port<'_>>) -> Self {
        let (fields, mut clues) = (Arc::new(fields(upstream, port)), Clues::default());
        clues.read(upstream, None, &fields);
        for (index, side) in [port].into_iter().chain(guide).enumerate() {
            clues.read(side, Some(index), &fields);
        }
        Self {
            upstream,
            fields,
            port,
            clues,
        }
    }

    pub(super) fn free_inputs(&self, words: &[WordTypes]) -> FreeInputs {
        let fields = &self.fields;
        let mut inputs = FreeInputs::new();
        let theirs = blocks(&self.upstream.passes).map(|found| (found, self.upstream));
        let ours = blocks(&self.port.passes).map(|found| (found, self.port));
        let mut computed = Vec::new();
        for ((pass, block), side) in theirs.chain(ours) {
            for field in &block.fields {
                let subject = Subject::uniform(&fields.identity(&block.name, &field.names[0]));
                let range = match side.pass(pass).uniform(block, field) {
                    Some(Value::Range(range)) => Some(range),
                    Some(Value::Free) => None,
                    Some(Value::Expression(text)) => {
                        computed.push((subject, text));
                        continue;
                    }
                    None => continue,
                };
                let declared = fields.declared(&field.names[0]);
                inputs.entry(subject).or_insert_with_key(|subject| {
                    uniform(self.clues.about([subject]), field, declared, range)
                });
            }
        }
        // What the code does with the uniforms that a fact goes into, if there are any.
        let uses_of = |fact: &str| {
            let own = computed.iter().filter(|own| own.1.mentions(fact));
            let own = own.map(|own| &own.0).collect_vec();
            (!own.is_empty()).then(|| self.clues.about(own))
        };
        inputs.extend(uses_of("frame").map(|uses| (Subject::Frame, clock(uses, true))));
        inputs.extend(uses_of("time").map(|uses| (Subject::Time, clock(uses, false))));
        inputs.extend(uses_of("delta_time").map(|uses| (Subject::DeltaTime, frame_time(uses))));
        for (name, own) in &self.manifest().parameters {
            let input = parameter(uses_of(name).unwrap_or_default(), own);
            inputs.insert(Subject::Parameter(name.to_string()), input);
        }
        for (index, resource) in self.upstream.resources.iter().enumerate() {
            let subject = Subject::Contents(resource.name.to_string());
            let input = self.contents(index, &words[index], self.clues.about([&subject]));
            inputs.extend(input.map(|input| (subject, input)));
        }
        inputs.extend(self.constants());
        inputs
    }

    /// Specialization constants that both sides have, that the manifest does not set and that size nothing.
    fn constants(&self) -> FreeInputs {
        let (mut inputs, mut fixed) = (FreeInputs::new(), HashSet::new());
        for ((theirs, _), (ours, _)) in self.upstream.passes.iter().zip(self.port.passes.iter()) {
            for (index, slot) in theirs.interface.constants.iter().enumerate() {
                let name = &slot.names[0];
                let subject = Subject::Constant(name.clone());
                let mut others = ours.interface.constants.iter();
                let is_free = theirs.constants[index].is_none()
                    && !theirs.interface.workgroup_constants.contains(&Some(index))
                    && others.any(|own| own.names[0] == *name);
                let Some(kind) = self.clues.free_constant(name).filter(|_| is_free) else {
                    fixed.insert(subject);
                    continue;
                };
                let uses = self.clues.about([&subject]);
                let mut input = match kind {
                    op::Kind::Bool => switch(uses),
                    _ => number(uses, slot.number, None),
                };
                input.due.truncate(MAX_CONSTANT_VALUES);
                (input.usual, input.is_discrete) = (Vec::new(), false);
                inputs.insert(subject, input);
            }
        }
        inputs.retain(|subject, _| !fixed.contains(subject));
        inputs
    }

    fn manifest(&self) -> &'a Manifest {
        self.upstream.manifest
    }

    /// `None` for a resource whose contents are not the oracle's to choose.
    fn contents(&self, index: usize, words: &WordTypes, uses: Uses) -> Option<FreeInput> {
        let (manifest, resource) = (self.manifest(), &self.upstream.resources[index]);
        let (format, range) = match resource.kind {
            ResourceKind::Input => {
                let input = &manifest.inputs[&resource.name];
                let takes_patterns = match input.role {
                    _ if input.file.is_some() || input.value.is_some() => false,
                    None => true,
                    Some(Role::Color | Role::Depth) => !Profile::of(manifest).has_history,
                    Some(_) => false,
                };
                takes_patterns.then_some((resource.format, input.range))?
            }
            ResourceKind::Buffer => {
                let buffer = &manifest.buffers[&resource.name];
                // Seeded counts of workgroups would be far too large.
                let mut indirect = manifest.passes.iter().flat_map(|pass| &pass.indirect);
                let holds_counts = indirect.any(|own| own.buffer == resource.name);
                let is_given = buffer.file.is_some() || buffer.value.is_some();
                let is_cleared = buffer.clear || buffer.clear_value.is_some();
                if is_given || is_cleared || (holds_counts && buffer.range.is_none()) {
                    return None;
                }
                let mut numbers = words.head.iter().chain(&words.repeat).copied();
                let float = numbers.find(|&number| number == Number::Float);
                (float.unwrap_or_else(|| words.at(0)).format(), buffer.range)
            }
            ResourceKind::Texture => return None,
        };
        let conventions = [resource, &self.port.resources[index]].map(|side| &side.convention);
        let is_depth = format.is_depth()
            || resource.role == Some(Role::Depth)
            || conventions.iter().any(|own| own.depth.is_some());
        let is_plain = resource.role.is_none() && conventions == [&Convention::default(); 2];
        let [low, high] = range.unwrap_or(match is_depth {
            true => [0.0, 1.0],
            false => extent(format, is_plain),
        });
        let values = suggestions(&uses, format.is_integer(), |value| {
            (low..=high).contains(&value)
        });
        let ranges: &[[f64; 2]] = match format.is_integer() {
            _ if range.is_some() => &[],
            true => &[[0.0, 255.0], [0.0, 3.0], [0.0, 16.0]],
            false => &[
                [0.0, 1.0],
                [0.0, 12.0],
                [0.0, 0.05],
                [-1.0, 1.0],
                [-6.0, 6.0],
            ],
        };
        let ranges = ranges.iter().filter(|it| low <= it[0] && it[1] <= high);
        let ranges = ranges.map(|range| Pick::Between(*range));
        Some(FreeInput {
            due: ranges.chain(in_groups(&values, 6)).collect(),
            is_bounded: range.is_some(),
            reach: uses.reach,
            ..FreeInput::default()
        })
    }
}

fn in_groups(values: &[f64], size: usize) -> impl Iterator<Item = Pick> {
    values.chunks(size).map(|some| Pick::Among(some.to_vec()))
}

/// The values that the code suggests for an input.
fn suggestions(uses: &Uses, whole: bool, allows: impl Fn(f64) -> bool) -> Vec<f64> {
    let mut values = Vec::new();
    for &clue in &uses.clues {
        for value in suggested(clue, whole) {
            if allows(value) && !values.contains(&value) && values.len() < MAX_SUGGESTIONS {
                values.push(value);
            }
        }
    }
    values
}

fn uniform(
    uses: Uses,
    field: &Field,
    declared: Option<MemberType>,
    range: Option<[f64; 2]>,
) -> FreeInput {
    let mut input = match (declared, range) {
        (Some(MemberType::Bool), None) => switch(uses),
        (Some(MemberType::Matrix { .. }), None) => FreeInput {
            usual: vec![Pick::Between([-1.0, 1.0])],
            reach: uses.reach,
            ..FreeInput::default()
        },
        _ => number(uses, field.number, range),
    };
    if field.offsets.len() > 1 || field.names[0].contains('[') {
        input.is_discrete = false;
        let values = input.due.iter().filter_map(|pick| match pick {
            Pick::All(value) => Some(*value),
            _ => None,
        });
        input.usual.extend(in_groups(&values.collect_vec(), 3));
    }
    input
}

fn number(mut uses: Uses, number: Number, range: Option<[f64; 2]>) -> FreeInput {
    let whole = number != Number::Float;
    let [low, high] = range.unwrap_or(match number {
        Number::Float => [-1e9, 1e9],
        Number::Sint => [i32::MIN.into(), i32::MAX.into()],
        Number::Uint => [0.0, u32::MAX.into()],
    });
    for clue in &mut uses.clues {
        if (number, clue.test) == (Number::Uint, Test::Equality) {
            clue.constant = clue.constant.rem_euclid(UINT_VALUES);
        }
    }
    // Division by zero is undefined, so a divisor is zero only where the code asks whether it is.
    let is_zero = |clue: &Clue| match clue.test {
        Test::Mask | Test::Remainder => false,
        // The terms have `n >= 1` for `n > 0`.
        Test::Order if whole && clue.constant == 1.0 => true,
        _ => clue.constant == 0.0,
    };
    let shuns_zero = uses.is_divisor && !uses.clues.iter().any(is_zero);
    let allows = |value: f64| (low..=high).contains(&value) && !(shuns_zero && value == 0.0);
    let mut due = suggestions(&uses, whole, allows);
    let (mut more, usual): (Vec<f64>, _) = match range {
        Some(_) if whole && high - low < MAX_ENUMERATED => {
            let all = low.ceil() as i64..=high.floor() as i64;
            (all.map(|value| value as f64).collect(), Vec::new())
        }
        Some(_) if whole => (vec![low.ceil(), high.floor()], Vec::new()),
        Some(_) => (vec![low, high], Vec::new()),
        None if whole => {
            let usual = [2.0, 3.0, 4.0, 7.0].map(Pick::All).into_iter();
            let usual = usual.chain([Pick::Between([1.0, 4.0])]);
            (vec![0.0, 2.0, 3.0, 16.0, 250.0], usual.collect())
        }
        None => {
            let ranges = [
                [0.002, 0.05],
                [0.05, 0.3],
                [1.0, 3.0],
                [2.0, 20.0],
                [-1.0, 1.0],
            ];
            (Vec::new(), ranges.map(Pick::Between).into())
        }
    };
    more.retain(|value| allows(*value) && !due.contains(value));
    due.extend(more);
    FreeInput {
        due: due.into_iter().map(Pick::All).collect(),
        usual,
        is_bounded: range.is_some(),
        reach: uses.reach,
        is_discrete: whole && high - low < MAX_ENUMERATED,
    }
}

fn switch(uses: Uses) -> FreeInput {
    FreeInput {
        is_discrete: true,
        ..FreeInput::bounded(uses, [0.0, 1.0])
    }
}

/// Both ends of its range are among its values.
fn parameter(mut uses: Uses, parameter: &Parameter) -> FreeInput {
    let Some(range) = parameter.range else {
        return switch(uses);
    };
    // The manifest allows every value in the range, though the shader may divide by one.
    uses.is_divisor = false;
    let kind = if parameter.whole {
        Number::Sint
    } else {
        Number::Float
    };
    let mut input = number(uses, kind, Some(range));
    input.is_discrete &= parameter.default.parts().len() == 1;
    if !input.is_discrete {
        input.due.push(Pick::Between(range));
        input.usual.push(Pick::Between(range));
    }
    input
}

fn frame_time(uses: Uses) -> FreeInput {
    let suggested = suggestions(&uses, false, |value| (0.001..=1.0).contains(&value));
    let usual = [1.0 / 240.0, 1.0 / 30.0, 0.25];
    FreeInput::bounded(uses, suggested.into_iter().chain(usual))
}

fn clock(uses: Uses, whole: bool) -> FreeInput {
    let later = match whole {
        true => [5.0, 6.0, 7.0, 12.0, 31.0, 100.0, 255.0, 1001.0],
        false => [0.3, 0.9, 1.7, 3.1, 7.3, 13.0, 47.0, 130.0],
    };
    let suggested = suggestions(&uses, whole, |value| (0.0..MAX_CLOCK).contains(&value));
    FreeInput::bounded(uses, suggested.into_iter().chain(later))
}

/// The values that a pattern may take in `format`. What has a role or a convention is never negative.
fn extent(format: Format, may_be_negative: bool) -> [f64; 2] {
    let [low, high] = match format.scalar() {
        Scalar::Unorm => [0.0, 1.0],
        Scalar::Snorm => [-1.0, 1.0],
        Scalar::Uint => [0.0, u32::MAX.into()],
        Scalar::Sint => [i32::MIN.into(), i32::MAX.into()],
        _ => [-1e4, 1e4],
    };
    [if may_be_negative { low } else { 0.0 }, high]
}

/// Values on each side of a test, the likeliest to matter first.
fn suggested(Clue { test, constant, .. }: Clue, whole: bool) -> Vec<f64> {
    let (rounded, step) = (constant.round(), constant.abs().max(0.25));
    match test {
        Test::Equality if whole => vec![rounded],
        Test::Equality => vec![constant],
        Test::Order | Test::Limit if whole => vec![rounded, rounded + 1.0, rounded - 1.0],
        Test::Order | Test::Limit => {
            let offsets = [NEAR, -NEAR, 0.0, 0.5, -0.5];
            offsets.map(|offset| constant + offset * step).into()
        }
        Test::Mask => {
            let mask = rounded as u32;
            let ends = [mask & mask.wrapping_neg(), mask - (mask >> 1 & mask), mask];
            ends.map(f64::from).into()
        }
        Test::Remainder => {
            let half = (rounded / 2.0).floor();
            vec![rounded - 1.0, rounded, half, rounded + 1.0]
        }
    }
}
