//! Which of the host's textures is colour, depth or motion.
//!
//! An input with a role shows the oracle's scene, whose colour is opaque and the same for every
//! such input. So a role is given only where a check or a rewrite needs it, and to one input.

use indexmap::IndexMap;
use itertools::Itertools;
use naga::ScalarKind;
use shaderport_manifest::Role;

use super::bindings::{BindingKind, BindingShape};
use super::graph::{BindingId, PassGraph};
use super::host::Host;
use super::model::{Noted, derived, guessed};
use super::motion::Motion;
use super::vocabulary::WORDS;
use super::words::Words;
use crate::import::flow::TextureUse;

/// How many times more often one extreme must be picked than the other. A shader may also find the farthest depth, or clamp.
const CLEAR_MAJORITY: usize = 2;

/// By the input's name in the manifest.
pub type Roles = IndexMap<String, Noted<Role>>;

pub fn by_name(name: &str) -> Option<Role> {
    let words = Words::of(name);
    let (role, _) = WORDS
        .role
        .names
        .iter()
        .find(|(_, names)| words.has(names))?;
    Some(*role).filter(|_| !words.has(&WORDS.any.earlier))
}

pub fn assign(
    graph: &PassGraph,
    inputs: &IndexMap<String, Vec<BindingId>>,
    motion: Option<&Motion>,
    host: &Host,
    is_temporal: bool,
) -> Roles {
    let found = inputs.iter().filter_map(|(input, reads)| {
        let found = of(graph, reads[0], motion, host)?;
        let role = found.value;
        let (binding, names) = (graph.read(reads[0]), &WORDS.role.names[&role]);
        let is_plain = matches!(role, Role::Depth | Role::Motion) && binding.words.is_only(names);
        let is_traced = motion.is_some_and(|motion| motion.input == binding.name);
        let doubt = (!is_traced, binding.words.specific().without(names).count());
        (is_temporal || host.names(role) || is_plain).then_some((doubt, input, found))
    });

    let mut roles = Roles::new();
    for (_, input, role) in found.sorted_by_key(|(doubt, ..)| *doubt) {
        // Upscalers take several masks of what is transparent, and a pattern in one would spoil the picture.
        if role.value == Role::Reactive || roles.values().all(|taken| taken.value != role.value) {
            roles.insert(input.clone(), role);
        }
    }
    roles
}

/// The role of the input at `read`.
fn of(
    graph: &PassGraph,
    read: BindingId,
    motion: Option<&Motion>,
    host: &Host,
) -> Option<Noted<Role>> {
    let binding = graph.read(read);
    let is_picture = |other: &BindingId| {
        let binding = graph.read(*other);
        !graph.links.contains_key(other)
            && binding.kind == ScalarKind::Float
            && binding.shape == BindingShape::PLAIN
            && binding.bound_as != BindingKind::Shadow
    };
    let is_motion =
        |other: &BindingId| motion.is_some_and(|motion| motion.input == graph.read(*other).name);
    if !is_picture(&read) {
        return None;
    }
    if let Some(motion) = motion.filter(|_| is_motion(&read)) {
        let evidence = format!("it moves the place where `{}` is read", motion.history);
        return Some(derived(Role::Motion, evidence));
    }
    if let Some(role) = by_name(&binding.name) {
        return Some(guessed(role, "by its name"));
    }
    if motion.is_none() && !host.hdr_color {
        return None;
    }
    let is_searched = |other: &BindingId| depth_order(graph, &graph.read(*other).name).is_some();
    if is_searched(&read) {
        let evidence = "one channel of it is searched for the nearest value";
        return Some(guessed(Role::Depth, evidence));
    }
    let could_be_color = |other: &BindingId| {
        !is_motion(other)
            && !is_searched(other)
            && by_name(&graph.read(*other).name).is_none_or(|role| role == Role::Color)
    };
    let mut rivals = graph.reads().filter(is_picture).filter(could_be_color);
    let is_alone = rivals.all(|rival| graph.read(rival).name == binding.name);
    let evidence = "it is the only picture that the host gives";
    is_alone.then(|| guessed(Role::Color, evidence))
}

/// Whether the input of this name is reversed depth: a search for the nearest surface then takes the maximum.
pub fn depth_order(graph: &PassGraph, input: &str) -> Option<(bool, String)> {
    let reads = graph.reads().map(|at| graph.read(at));
    let uses = reads
        .filter(|own| own.name == input)
        .map(|own| &own.usage)
        .collect_vec();
    let order = |picks: fn(&TextureUse) -> [usize; 2]| {
        let [smaller, larger] =
            [0, 1].map(|side| uses.iter().map(|own| picks(own)[side]).sum::<usize>());
        let evidence = format!("the search for the nearest has {smaller} min, {larger} max");
        (smaller.max(larger) > CLEAR_MAJORITY * smaller.min(larger))
            .then_some((larger > smaller, evidence))
    };
    // Where both extremes are found, the nearest is the one whose place is kept too, to take its motion from.
    order(|own| [own.smaller_picks, own.larger_picks]).or_else(|| order(|own| own.position_picks))
}
