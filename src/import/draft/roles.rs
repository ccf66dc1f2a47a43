//! Which of the host's textures is colour, depth or motion.

use naga::ScalarKind;

use super::graph::{At, Graph};
use super::motion::Motion;
use super::role::{Role, by_name};

/// The role of the input at `read`, and the evidence for it.
pub fn of(graph: &Graph, read: At, motion: Option<&Motion>) -> Option<(Role, String)> {
    let end = graph.read(read);
    let is_picture = |other: &At| {
        !graph.links.contains_key(other) && graph.read(*other).kind == ScalarKind::Float
    };
    let is_motion =
        |other: &At| motion.is_some_and(|motion| motion.input == graph.read(*other).name);
    if !is_picture(&read) {
        return None;
    }
    if let Some(motion) = motion.filter(|_| is_motion(&read)) {
        return Some((
            Role::Motion,
            format!("it moves the place where `{}` is read", motion.history),
        ));
    }
    if let Some(role) = by_name(&end.name) {
        return Some((role, "by its name".to_owned()));
    }
    motion?;
    let is_searched = |other: &At| depth_order(graph, &graph.read(*other).name).is_some();
    if is_searched(&read) {
        return Some((
            Role::Depth,
            "one channel of it is searched for the nearest value".to_owned(),
        ));
    }
    let could_be_color = |other: &At| {
        !is_motion(other)
            && !is_searched(other)
            && by_name(&graph.read(*other).name).is_none_or(|role| role == Role::Color)
    };
    let mut rivals = graph.reads().filter(is_picture).filter(could_be_color);
    rivals
        .all(|rival| graph.read(rival).name == end.name)
        .then(|| {
            (
                Role::Color,
                "it is the only picture that the host gives".to_owned(),
            )
        })
}

/// Whether the input of this name is reversed depth: a search for the nearest surface then takes the maximum.
pub fn depth_order(graph: &Graph, input: &str) -> Option<(bool, String)> {
    let reads = graph.reads().filter(|read| graph.read(*read).name == input);
    let found = reads.filter_map(|read| {
        graph.passes[read.0]
            .shader
            .interface
            .flow
            .extremes
            .get(graph.read(read).key.as_str())
    });
    let (smaller, larger) = found.fold((0, 0), |(smaller, larger), found| {
        (smaller + found.smaller, larger + found.larger)
    });
    let evidence = format!("the search for the nearest has {smaller} min, {larger} max");
    (smaller.max(larger) > 2 * smaller.min(larger)).then_some((larger > smaller, evidence))
}
