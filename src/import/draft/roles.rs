//! Which of the host's textures is colour, depth or motion.
//!
//! An input with a role shows the oracle's scene, whose colour is opaque and the same for every
//! such input. So a role is given only where a check or a rewrite needs it, and to one input.

use indexmap::IndexMap;
use naga::ScalarKind;
use shaderport_manifest::Role;

use super::bindings::{BindingKind, BindingShape};
use super::graph::{BindingId, PassGraph};
use super::host::Host;
use super::motion::Motion;
use super::role::{self, by_name};
use super::words::Words;

/// How many times more often one extreme must be picked than the other. A shader may also find the farthest depth, or clamp.
const CLEAR_MAJORITY: usize = 2;

/// By the input's name in the manifest, with the evidence.
pub type Roles = IndexMap<String, (Role, String)>;

pub fn assign(
    graph: &PassGraph,
    inputs: &IndexMap<String, Vec<BindingId>>,
    motion: Option<&Motion>,
    host: &Host,
    is_temporal: bool,
) -> Roles {
    let is_needed = |role: Role, name: &str| match role {
        _ if is_temporal || host.names(role) => true,
        Role::Depth | Role::Motion => Words::of(name).is_only(role::names(role)),
        _ => false,
    };
    let found = inputs.iter().filter_map(|(input, reads)| {
        let (role, evidence) = of(graph, reads[0], motion, host)?;
        let name = &graph.read(reads[0]).name;
        let is_traced = motion.is_some_and(|motion| motion.input == *name);
        let doubt = (
            !is_traced,
            Words::of(name)
                .specific()
                .without(role::names(role))
                .count(),
        );
        is_needed(role, name).then_some((doubt, input, role, evidence))
    });
    let mut found: Vec<_> = found.collect();
    found.sort_by_key(|(doubt, ..)| *doubt);
    let mut roles = Roles::new();
    for (_, input, role, evidence) in found {
        // Upscalers take several masks of what is transparent, and a pattern in one would spoil the picture.
        if role == Role::Reactive || roles.values().all(|(taken, _)| *taken != role) {
            roles.insert(input.clone(), (role, evidence));
        }
    }
    roles
}

/// The role of the input at `read`, and the evidence for it.
fn of(
    graph: &PassGraph,
    read: BindingId,
    motion: Option<&Motion>,
    host: &Host,
) -> Option<(Role, String)> {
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
        return Some((
            Role::Motion,
            format!("it moves the place where `{}` is read", motion.history),
        ));
    }
    if let Some(role) = by_name(&binding.name) {
        return Some((role, "by its name".to_owned()));
    }
    if motion.is_none() && !host.hdr_color {
        return None;
    }
    let is_searched = |other: &BindingId| depth_order(graph, &graph.read(*other).name).is_some();
    if is_searched(&read) {
        return Some((
            Role::Depth,
            "one channel of it is searched for the nearest value".to_owned(),
        ));
    }
    let could_be_color = |other: &BindingId| {
        !is_motion(other)
            && !is_searched(other)
            && by_name(&graph.read(*other).name).is_none_or(|role| role == Role::Color)
    };
    let mut rivals = graph.reads().filter(is_picture).filter(could_be_color);
    rivals
        .all(|rival| graph.read(rival).name == binding.name)
        .then(|| {
            (
                Role::Color,
                "it is the only picture that the host gives".to_owned(),
            )
        })
}

/// Whether the input of this name is reversed depth: a search for the nearest surface then takes the maximum.
pub fn depth_order(graph: &PassGraph, input: &str) -> Option<(bool, String)> {
    let reads = graph.reads().filter(|read| graph.read(*read).name == input);
    let found = reads.filter_map(|read| {
        graph.passes[read.0]
            .shader
            .interface
            .flow
            .extremes
            .get(graph.read(read).key())
    });
    let (smaller, larger) = found.fold((0, 0), |(smaller, larger), found| {
        (smaller + found.smaller, larger + found.larger)
    });
    let evidence = format!("the search for the nearest has {smaller} min, {larger} max");
    (smaller.max(larger) > CLEAR_MAJORITY * smaller.min(larger))
        .then_some((larger > smaller, evidence))
}
