//! Which bindings are one texture, going by their names.

use std::collections::BTreeMap;

use shaderport_manifest::Role;

use super::bindings::BindingKind;
use super::document::UNCONFIRMED;
use super::graph::{BindingId, PassGraph, ReadSource, SharedWrite};
use super::role;
use super::vocabulary::WORDS;
use super::words::Words;

/// The images that several passes share, and those that are levels of one mip chain.
pub fn parts(graph: &PassGraph) -> BTreeMap<BindingId, SharedWrite> {
    let images: Vec<(BindingId, Words)> = (graph.writes())
        .filter(|write| graph.write(*write).bound_as == BindingKind::Image)
        .map(|write| (write, Words::of(&graph.write(write).name)))
        .collect();
    let mut parts = BTreeMap::new();
    for (write, words) in &images {
        let like = |is_same: &dyn Fn(BindingId, &Words) -> bool| -> Vec<&(BindingId, Words)> {
            let (own, all) = (graph.write(*write), images.iter());
            all.filter(|(other, words)| {
                let binding = graph.write(*other);
                (binding.format(), binding.shape) == (own.format(), own.shape)
                    && is_same(*other, words)
            })
            .collect()
        };
        let chain = words.mip_level().map(|(chain, _)| chain);
        let levels =
            like(&|_, other| chain.is_some() && other.mip_level().map(|(chain, _)| chain) == chain);
        if levels.iter().any(|(_, other)| other != words) {
            let number = |words: &Words| words.mip_level()?.1;
            // A level with a name in place of a number is taken for the one above the first numbered.
            let unnumbered = levels
                .iter()
                .filter_map(|(_, other)| number(other))
                .min()
                .map_or(0, |first| first.saturating_sub(1));
            let level = number(words).unwrap_or(unnumbered);
            parts.insert(
                *write,
                SharedWrite {
                    owner: levels[0].0,
                    level: Some(level),
                },
            );
            continue;
        }
        // Images of one name in several passes are separate textures, unless a pass updates or clears one.
        let namesakes = like(&|other, name| {
            (other == *write || other.0 != write.0) && name.core() == words.core()
        });
        let builds_on_another = |write: BindingId| {
            graph.is_updated(write)
                || graph.atomic(write).is_some()
                || graph.constant(write).is_some()
        };
        if namesakes.iter().any(|(other, _)| builds_on_another(*other)) {
            // The owner is the write that neither reads the old contents nor only clears them.
            let owner = (namesakes.iter().map(|(other, _)| *other))
                .min_by_key(|other| (graph.is_updated(*other), graph.constant(*other).is_some()));
            parts.extend(
                owner
                    .filter(|owner| owner != write)
                    .map(|owner| (*write, SharedWrite { owner, level: None })),
            );
        }
    }
    parts
}

/// The texture that the name of the read `at` points to.
pub fn by_name(graph: &PassGraph, at: BindingId) -> Option<ReadSource> {
    let name = &graph.read(at).name;
    let words = Words::of(name);
    let written = |write: BindingId| Words::of(&graph.write(write).name);
    let fitting = || graph.owners().filter(|owner| graph.fits(at, *owner));
    let only = |wanted: &dyn Fn(BindingId) -> bool| {
        let found: Vec<BindingId> = fitting().filter(|owner| wanted(*owner)).collect();
        let own: Vec<BindingId> = found
            .iter()
            .copied()
            .filter(|owner| owner.0 == at.0)
            .collect();
        [found, own]
            .into_iter()
            .find(|found| found.len() == 1)
            .map(|found| found[0])
    };
    let link = |from: BindingId, previous_frame, how: &str| {
        let (write, pass) = (&graph.write(from).name, &graph.passes[from.0].name);
        Some(ReadSource {
            from,
            // A pass cannot sample what it is writing.
            previous_frame: previous_frame || graph.writers(from).any(|write| write.0 == at.0),
            evidence: format!("`{name}` {how} `{write}` of `{pass}`"),
        })
    };
    let alike = |a: &Words, b: &Words| !a.is_vague() && a.core() == b.core();
    let is_elsewhere = |owner: BindingId| owner.0 != at.0;

    if let Some(from) = only(&|owner| is_elsewhere(owner) && graph.write(owner).name == *name) {
        let evidence = format!("`{}` writes this name", graph.passes[from.0].name);
        return Some(ReadSource {
            evidence,
            ..link(from, false, "")?
        });
    }
    if let Some(from) = only(&|owner| is_elsewhere(owner) && alike(&words, &written(owner))) {
        return link(from, false, "is named like");
    }
    let chain = words.mip_level().map_or(words.core(), |(chain, _)| chain);
    let is_its_chain = |owner: BindingId| {
        let is_chain = graph.write(owner).shape.count.is_some() || graph.levels(owner).is_some();
        is_chain
            && written(owner)
                .mip_level()
                .is_some_and(|(other, _)| other == chain)
    };
    if let Some(from) = only(&|owner| is_elsewhere(owner) && is_its_chain(owner)) {
        return link(from, false, "is named like the mip chain of");
    }
    let looks_back = words.has(&WORDS.any.earlier) && !words.has(&WORDS.texture.step);
    let timeless = |words: &Words| {
        words
            .without(&WORDS.any.earlier)
            .without(&WORDS.any.current)
    };
    let present = timeless(&words);
    if looks_back
        && let Some(from) = only(&|owner| timeless(&written(owner)) == present)
            .or_else(|| only(&|owner| alike(&present, &timeless(&written(owner)))))
    {
        return link(from, true, "is, by its name, last frame's");
    }
    // `r_state` and `rw_state` are one resource, where `inNormal` and `outNormal` are two.
    let is_paired = |owner: BindingId| {
        written(owner).without_access() == words.without_access() && !words.is_vague()
    };
    if graph.passes[at.0].reads.len() > 1
        && let Some(from) = only(&|owner| owner.0 == at.0 && is_paired(owner))
    {
        return link(from, true, "differs only in its access from");
    }
    // An output with a vague name, or a pass's only one, goes by the name of its pass.
    let pass_name = |owner: BindingId| Words::of(&graph.passes[owner.0].name);
    let is_nameless =
        |owner: BindingId| written(owner).is_vague() || graph.passes[owner.0].writes.len() == 1;
    if let Some(from) =
        only(&|owner| is_elsewhere(owner) && is_nameless(owner) && alike(&words, &pass_name(owner)))
    {
        return link(from, false, "is named like the pass that writes");
    }
    // `edgesTex` reads the pass `smaa_edge`, unless the reader's name has "edge" too, or `smaa_edge` itself reads `edgesTex`.
    let is_about = |pass: usize| words.is_part_of(&Words::of(&graph.passes[pass].name));
    let shares_it = |pass: usize| {
        graph.passes[pass]
            .reads
            .iter()
            .any(|read| read.name == *name)
    };
    if !looks_back
        && !is_about(at.0)
        && let Some(from) = fitting()
            .find(|owner| written(*owner).is_vague() && is_about(owner.0) && !shares_it(owner.0))
    {
        return link(from, false, "is part of the name of the pass that writes");
    }
    if words.has(&WORDS.texture.history) || (looks_back && present.is_vague()) {
        let key = graph.read(at).key();
        let fed = |owner: BindingId| {
            owner.0 == at.0
                && (graph.passes[at.0].written(owner.1).iter())
                    .any(|number| number.sources.contains(key))
        };
        let from = only(&|owner| fed(owner) && written(owner).has(&WORDS.texture.history))
            .or_else(|| fitting().find(|owner| fed(*owner)))?;
        return link(from, true, "is named as history, and flows into");
    }
    None
}

/// Where names say nothing, a picture that nothing reads goes to an unlinked sampler of the next pass.
pub fn chain(graph: &PassGraph, before: usize, pass: usize) -> Option<(BindingId, ReadSource)> {
    let is_picture =
        |name: &str| Words::of(name).is_vague() || role::by_name(name) == Some(Role::Color);
    let is_unread = |owner: &BindingId| {
        owner.0 == before && graph.readers(*owner).all(|(_, link)| link.previous_frame)
    };
    let unread = graph.owners().filter(is_unread);
    let from = unread.min_by_key(|owner| !is_picture(&graph.write(*owner).name))?;
    let name = |read: &BindingId| &graph.read(*read).name;
    let is_first_input = |read: &BindingId| {
        (graph.passes[graph.order[0]].reads.iter()).any(|first| first.name == *name(read))
    };
    // In a pass that has a named link, a sampler that the first pass has too reads the host's picture.
    let is_fed = (graph.links.iter()).any(|(read, link)| read.0 == pass && !link.previous_frame);
    let is_free = |read: &BindingId| {
        let words = Words::of(name(read));
        let is_shared = graph
            .reads()
            .any(|other| other.0 != pass && name(&other) == name(read));
        let is_the_host_s = words.has(&WORDS.texture.table)
            || role::by_name(name(read)).is_some_and(|role| role != Role::Color)
            || (is_fed && is_first_input(read))
            || (!words.is_vague() && (is_shared || !is_picture(&graph.write(from).name)));
        read.0 == pass
            && !graph.links.contains_key(read)
            && graph.fits(*read, from)
            && !is_the_host_s
    };
    // Prefer a sampler that does not look like the host's picture, and then one with a vague name.
    let unlikeliness = |read: &BindingId| {
        let words = Words::of(name(read));
        let is_chained = graph
            .links
            .keys()
            .any(|other| other.0 != pass && name(other) == name(read));
        let is_original = is_first_input(read) || words.has(&WORDS.texture.original);
        (is_original && !is_chained, !words.is_vague())
    };
    let read = graph.reads().filter(is_free).min_by_key(unlikeliness)?;
    let evidence = format!(
        "{UNCONFIRMED} no name links them, but nothing else reads `{}`, which sorts just before this pass",
        graph.passes[before].name
    );
    Some((
        read,
        ReadSource {
            from,
            previous_frame: false,
            evidence,
        },
    ))
}
