//! Which bindings are one texture, going by their names.

use std::collections::BTreeMap;

use itertools::Itertools;
use shaderport_manifest::Role;

use super::bindings::{BindingKind, TextureBinding};

use super::graph::{BindingId, PassGraph, ReadSource, SharedWrite};
use super::roles;
use super::vocabulary::WORDS;
use super::words::Words;

/// The images that several passes share, and those that are levels of one mip chain.
pub fn parts(graph: &PassGraph) -> BTreeMap<BindingId, SharedWrite> {
    let is_image = |write: &BindingId| graph.write(*write).bound_as == BindingKind::Image;
    let images = graph.writes().filter(is_image).collect_vec();
    let shared = |write: &BindingId| {
        let own = graph.write(*write);
        let mut alike = Vec::from_iter(images.iter().map(|other| (*other, graph.write(*other))));
        alike.retain(|(_, other)| (other.format(), other.shape) == (own.format(), own.shape));
        Some((
            *write,
            as_level(own, &alike).or_else(|| as_namesake(*write, own, &alike))?,
        ))
    };
    images.iter().filter_map(shared).collect()
}

/// The level that `own` is of a chain, if the images that are `alike` in their format hold another.
fn as_level(own: &TextureBinding, alike: &[(BindingId, &TextureBinding)]) -> Option<SharedWrite> {
    let (chain, number) = own.words.mip_level()?;
    let mut levels = alike.to_vec();
    levels.retain(|(_, other)| other.words.mip_level().is_some_and(|(of, _)| of == chain));
    // A level with a name in place of a number is taken for the one above the first numbered.
    let numbers = levels
        .iter()
        .filter_map(|(_, other)| other.words.mip_level()?.1);
    let unnumbered = numbers.min().map_or(0, |first| first.saturating_sub(1));
    (levels.iter().any(|(_, other)| other.words != own.words)).then(|| SharedWrite {
        owner: levels[0].0,
        level: Some(number.unwrap_or(unnumbered)),
    })
}

/// Images of one name in several passes are separate textures, unless a pass updates or clears one.
fn as_namesake(
    write: BindingId,
    own: &TextureBinding,
    alike: &[(BindingId, &TextureBinding)],
) -> Option<SharedWrite> {
    let mut namesakes = alike.to_vec();
    namesakes.retain(|(at, other)| {
        (*at == write || at.0 != write.0) && other.words.core() == own.words.core()
    });
    let is_built_on = namesakes.iter().any(|(_, other)| {
        other.is_updated() || other.usage.atomic.is_some() || other.constant().is_some()
    });
    // The owner is the write that neither reads the old contents nor only clears them.
    let (owner, _) = (namesakes.into_iter())
        .min_by_key(|(_, other)| (other.is_updated(), other.constant().is_some()))?;
    (is_built_on && owner != write).then_some(SharedWrite { owner, level: None })
}

/// The texture that the name of the read `at` points to.
pub fn by_name(graph: &PassGraph, at: BindingId) -> Option<ReadSource> {
    let TextureBinding {
        name, words, keys, ..
    } = graph.read(at);
    let written = |write: BindingId| &graph.write(write).words;
    let fitting = || graph.owners().filter(|owner| graph.fits(at, *owner));
    let only = |wanted: &dyn Fn(BindingId) -> bool| {
        let found = || fitting().filter(|owner| wanted(*owner));
        let own = found().filter(|owner| owner.0 == at.0);
        found().exactly_one().ok().or(own.exactly_one().ok())
    };
    let link = |from: BindingId, previous_frame, how: &str| {
        let (write, pass) = (&graph.write(from).name, &graph.passes[from.0].name);
        // A pass cannot sample what it is writing.
        let previous_frame = previous_frame || graph.writers(from).any(|write| write.0 == at.0);
        Some(ReadSource {
            from,
            previous_frame,
            is_guess: previous_frame || written(from).without_access() != words.without_access(),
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
    if let Some(from) = only(&|owner| is_elsewhere(owner) && alike(words, written(owner))) {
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
    let present = timeless(words);
    if looks_back
        && let Some(from) = only(&|owner| timeless(written(owner)) == present)
            .or_else(|| only(&|owner| alike(&present, &timeless(written(owner)))))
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
        only(&|owner| is_elsewhere(owner) && is_nameless(owner) && alike(words, &pass_name(owner)))
    {
        return link(from, false, "is named like the pass that writes");
    }
    // `edgesTex` reads the pass `smaa_edge`, unless the reader's name has "edge" too, or `smaa_edge` itself reads `edgesTex`.
    let is_about = |pass: usize| words.is_part_of(&Words::of(&graph.passes[pass].name));
    let shares_it = |pass: usize| graph.passes[pass].reads.iter().any(|own| own.name == *name);
    if !looks_back
        && !is_about(at.0)
        && let Some(from) = fitting()
            .find(|owner| written(*owner).is_vague() && is_about(owner.0) && !shares_it(owner.0))
    {
        return link(from, false, "is part of the name of the pass that writes");
    }
    if words.has(&WORDS.texture.history) || (looks_back && present.is_vague()) {
        let fed = |owner: BindingId| {
            let mut numbers = graph.write(owner).usage.written.iter();
            owner.0 == at.0 && numbers.any(|number| number.sources.contains(keys[0].as_str()))
        };
        let from = only(&|owner| fed(owner) && written(owner).has(&WORDS.texture.history))
            .or_else(|| fitting().find(|owner| fed(*owner)))?;
        return link(from, true, "is named as history, and flows into");
    }
    None
}

/// A texture that nothing else reads, if it alone has a word in common with the read `at`: `linearDepth` and `depthMips`.
pub fn by_shared_word(graph: &PassGraph, at: BindingId) -> Option<ReadSource> {
    let read = graph.read(at);
    let own = read.words.specific();
    let is_candidate = |owner: &BindingId| {
        // A pass that reads the same name makes something of the host's texture.
        owner.0 != at.0
            && graph.passes[owner.0]
                .reads
                .iter()
                .all(|other| other.name != read.name)
            && graph.fits(at, *owner)
            && graph.readers(*owner).next().is_none()
            && graph
                .write(*owner)
                .words
                .iter()
                .any(|word| word.parse::<u32>().is_err() && own.iter().contains(&word))
    };
    let is_the_host_s = read.words.has(&WORDS.texture.from_host)
        || read.words.has(&WORDS.texture.table)
        || roles::by_name(&read.name)
            .is_some_and(|role| read.words.is_only(&WORDS.role.names[&role]));
    let from = graph.owners().filter(is_candidate).exactly_one().ok()?;
    (!is_the_host_s).then(|| ReadSource {
        from,
        previous_frame: read.words.has(&WORDS.any.earlier),
        evidence: format!(
            "`{}` shares a word with `{}`, which nothing else reads",
            read.name,
            graph.write(from).name
        ),
        is_guess: true,
    })
}

/// Where names say nothing, a picture that nothing reads goes to an unlinked sampler of the next pass.
pub fn chain(graph: &PassGraph, pass: usize) -> Option<(BindingId, ReadSource)> {
    let before = pass - 1;
    let is_picture =
        |name: &str| Words::of(name).is_vague() || roles::by_name(name) == Some(Role::Color);
    let is_unread = |owner: &BindingId| {
        owner.0 == before && graph.readers(*owner).all(|(_, link)| link.previous_frame)
    };
    let unread = graph.owners().filter(is_unread);
    let from = unread.min_by_key(|owner| !is_picture(&graph.write(*owner).name))?;
    let name = |read: &BindingId| &graph.read(*read).name;
    let is_first_input =
        |read: &BindingId| (graph.passes[0].reads.iter()).any(|first| first.name == *name(read));
    // In a pass that has a named link, a sampler that the first pass has too reads the host's picture.
    let is_fed = graph.is_fed(pass);
    let is_free = |read: &BindingId| {
        let words = &graph.read(*read).words;
        let is_shared = graph
            .reads()
            .any(|other| other.0 != pass && name(&other) == name(read));
        let is_the_host_s = words.has(&WORDS.texture.table)
            || roles::by_name(name(read)).is_some_and(|role| role != Role::Color)
            || (is_fed && is_first_input(read))
            || (!words.is_vague() && (is_shared || !is_picture(&graph.write(from).name)));
        read.0 == pass
            && !graph.links.contains_key(read)
            && graph.fits(*read, from)
            && !is_the_host_s
    };
    // Prefer a sampler that does not look like the host's picture, and then one with a vague name.
    let unlikeliness = |read: &BindingId| {
        let words = &graph.read(*read).words;
        let is_chained = graph
            .links
            .keys()
            .any(|other| other.0 != pass && name(other) == name(read));
        let is_original = is_first_input(read) || words.has(&WORDS.texture.original);
        (is_original && !is_chained, !words.is_vague())
    };
    let read = graph.reads().filter(is_free).min_by_key(unlikeliness)?;
    let evidence = format!(
        "no name links them, but nothing else reads `{}`, which sorts just before this pass",
        graph.passes[before].name
    );
    let link = ReadSource {
        from,
        previous_frame: false,
        evidence,
        is_guess: true,
    };
    Some((read, link))
}
