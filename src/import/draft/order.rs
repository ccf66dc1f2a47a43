//! Builds the graph: links by name, the order that those imply, then links by that order.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::buffers::{self, BufferUse};
use super::graph::{BindingId, PassGraph};
use super::links;
use super::shaders::UpstreamPass;
use super::vocabulary::WORDS;
use super::words::Words;

/// Two passes, of which the first must run before the second.
type Edge = (usize, usize);

/// With `is_ordered`, the user has given the passes in their order, so their names say nothing of it.
pub fn graph(passes: Vec<UpstreamPass>, is_ordered: bool) -> PassGraph {
    let mut unordered = linked(passes);
    unlink_in_place(&mut unordered, |_, _| true);
    let edges = edges(&unordered);
    let order = sorted(&unordered, &edges, is_ordered);
    let mut passes = Vec::from_iter(unordered.passes.into_iter().map(Some));
    let mut graph = linked(
        order
            .iter()
            .filter_map(|pass| passes[*pass].take())
            .collect(),
    );
    unlink_in_place(&mut graph, |reader, writer| reader <= writer);
    for (read, link) in &mut graph.links {
        if !link.previous_frame && link.from.0 > read.0 {
            (link.previous_frame, link.is_guess) = (true, true);
            link.evidence += ", which runs later";
        }
    }
    for pass in 1..graph.passes.len() {
        let chained = links::chain(&graph, pass);
        let is_settled =
            is_ordered || chained.is_some() || edges.contains(&(order[pass - 1], order[pass]));
        graph.unordered.extend((!is_settled).then_some(pass));
        graph.links.extend(chained);
    }
    graph
}

fn linked(passes: Vec<UpstreamPass>) -> PassGraph {
    let mut graph = PassGraph {
        passes,
        links: BTreeMap::new(),
        parts: BTreeMap::new(),
        unordered: Vec::new(),
    };
    graph.parts = links::parts(&graph);
    let by_name = |at| Some((at, links::by_name(&graph, at)?));
    graph.links = graph.reads().filter_map(by_name).collect();
    for at in Vec::from_iter(graph.reads().filter(|at| !graph.links.contains_key(at))) {
        graph
            .links
            .extend(links::by_shared_word(&graph, at).map(|link| (at, link)));
    }
    graph
}

/// A picture that is changed in place is the host's for each pass that `is_before` its writer.
fn unlink_in_place(graph: &mut PassGraph, is_before: impl Fn(usize, usize) -> bool) {
    let mut links = std::mem::take(&mut graph.links);
    links.retain(|read, link| {
        !(graph.is_named_in_place(*read, link.from) && is_before(read.0, link.from.0))
    });
    graph.links = links;
}

/// Writers go before their readers, and names decide the rest. A cycle closes through history.
fn sorted(graph: &PassGraph, edges: &[Edge], is_ordered: bool) -> Vec<usize> {
    let name = |pass: usize| Words::of(&graph.passes[pass].name);
    let mut waiting: Vec<usize> = (0..graph.passes.len()).collect();
    if !is_ordered {
        let are_numbered = waiting
            .iter()
            .all(|pass| name(*pass).first_number().is_some());
        waiting.sort_by_key(|pass| {
            let (name, has_only_buffers) = (name(*pass), graph.passes[*pass].writes.is_empty());
            let step = WORDS.pass.steps.iter().rposition(|step| name.has(step));
            let number = name.first_number().filter(|_| are_numbered);
            (
                number,
                name.has(&WORDS.pass.late),
                !name.has(&WORDS.pass.early),
                step.filter(|_| has_only_buffers),
            )
        });
    }
    let mut order = Vec::new();
    while !waiting.is_empty() {
        let is_ready = |pass: &usize| {
            !edges
                .iter()
                .any(|(first, then)| then == pass && first != pass && waiting.contains(first))
        };
        order.push(waiting.remove(waiting.iter().position(is_ready).unwrap_or(0)));
    }
    order
}

fn edges(graph: &PassGraph) -> Vec<Edge> {
    let mut edges = texture_edges(graph);
    let uses = graph.passes.iter().map(buffers::of_pass).collect_vec();
    // A buffer is filled, then changed, then read. Where textures say otherwise, it is left for the next frame.
    let step = |used: &BufferUse| (used.is_read, !used.is_written);
    for (first, then) in (0..uses.len()).cartesian_product(0..uses.len()) {
        let mut pairs = uses[first].iter().cartesian_product(&uses[then]);
        let feeds = pairs.any(|(a, b)| a.is_written && step(a) < step(b) && a.is_same(b));
        if feeds && !leads(&edges, then, first) {
            edges.push((first, then));
        }
    }
    edges
}

/// Whether a chain of `edges` puts the pass `from` before `to`, or they are one.
fn leads(edges: &[Edge], from: usize, to: usize) -> bool {
    let (mut open, mut seen) = (vec![from], BTreeSet::new());
    while let Some(pass) = open.pop() {
        if seen.insert(pass) {
            open.extend(
                edges
                    .iter()
                    .filter(|edge| edge.0 == pass)
                    .map(|edge| edge.1),
            );
        }
    }
    seen.contains(&to)
}

fn texture_edges(graph: &PassGraph) -> Vec<Edge> {
    let mut edges = Vec::new();
    for owner in graph.owners() {
        let is_live = |read: BindingId| !graph.read(read).usage.reads.is_empty();
        let readers = graph
            .readers(owner)
            .filter(|(read, link)| !link.previous_frame && is_live(*read));
        let readers: Vec<usize> = readers.map(|(read, _)| read.0).collect();
        edges.extend(readers.iter().map(|reader| (owner.0, *reader)));
        for write in graph.writers(owner).filter(|write| *write != owner) {
            let pass = &graph.passes[write.0];
            match graph.write(write).constant() {
                // A pass that does nothing but clear runs first. If it does other work too, it clears for the next frame.
                Some(_) if pass.reads.is_empty() => edges.push((write.0, owner.0)),
                Some(_) => {
                    edges.push((owner.0, write.0));
                    edges.extend(readers.iter().map(|reader| (*reader, write.0)));
                }
                None => {
                    edges.push((owner.0, write.0));
                    edges.extend(readers.iter().map(|reader| (write.0, *reader)));
                }
            }
        }
    }
    edges
}
