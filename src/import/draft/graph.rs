//! Which output each sampler reads, and so in which order the passes run.

use std::collections::BTreeMap;

use naga::ScalarKind;

use super::role::{self, Role};
use super::shaders::{End, Pass};
use super::words::{EARLIER, Words};

const HISTORY: &[&str] = &[
    "history",
    "accum",
    "accumulated",
    "accumulation",
    "feedback",
];
const RUNS_EARLY: &[&str] = &[
    "bright",
    "threshold",
    "extract",
    "pre",
    "prepare",
    "prefilter",
    "down",
    "downsample",
    "first",
];
const RUNS_LATE: &[&str] = &[
    "composite",
    "compose",
    "combine",
    "merge",
    "final",
    "tonemap",
    "sharpen",
    "present",
    "last",
];

/// A pass, and an index into its reads or its writes.
pub type At = (usize, usize);

pub struct Link {
    pub from: At,
    pub previous_frame: bool,
    pub evidence: String,
}

pub struct Graph {
    pub passes: Vec<Pass>,
    /// Indexes into `passes`, in running order.
    pub order: Vec<usize>,
    /// By the read. A read with no link is an input from the host.
    pub links: BTreeMap<At, Link>,
}

impl Graph {
    pub fn of(passes: Vec<Pass>) -> Self {
        let mut graph = Self {
            passes,
            order: Vec::new(),
            links: BTreeMap::new(),
        };
        let by_name = graph
            .reads()
            .filter_map(|at| Some((at, graph.link_by_name(at)?)));
        graph.links = by_name.collect();
        graph.sort();
        graph.chain();
        graph
    }

    pub fn reads(&self) -> impl Iterator<Item = At> + use<'_> {
        self.passes
            .iter()
            .enumerate()
            .flat_map(|(index, pass)| (0..pass.reads.len()).map(move |read| (index, read)))
    }

    pub fn writes(&self) -> impl Iterator<Item = At> + use<'_> {
        self.passes
            .iter()
            .enumerate()
            .flat_map(|(index, pass)| (0..pass.writes.len()).map(move |write| (index, write)))
    }

    pub fn read(&self, (pass, index): At) -> &End {
        &self.passes[pass].reads[index]
    }

    pub fn write(&self, (pass, index): At) -> &End {
        &self.passes[pass].writes[index]
    }

    /// The read that a pass's flow knows by `key`.
    pub fn read_by_key(&self, pass: usize, key: &str) -> Option<At> {
        Some((
            pass,
            self.passes[pass]
                .reads
                .iter()
                .position(|read| read.key == key)?,
        ))
    }

    pub fn readers(&self, write: At) -> impl Iterator<Item = (At, &Link)> {
        self.links
            .iter()
            .filter(move |(_, link)| link.from == write)
            .map(|(read, link)| (*read, link))
    }

    pub fn is_history(&self, read: At) -> bool {
        self.links
            .get(&read)
            .is_some_and(|link| link.previous_frame)
    }

    /// The picture that the last pass leaves: preferably one that nothing reads again.
    pub fn result(&self) -> Option<At> {
        let last = *self.order.last()?;
        let pictures = self
            .writes()
            .filter(|write| write.0 == last && self.write(*write).kind == ScalarKind::Float);
        pictures.min_by_key(|write| self.readers(*write).count())
    }

    fn fits(&self, read: At, write: At) -> bool {
        let (read, write) = (self.read(read), self.write(write));
        read.kind == write.kind
            && read
                .declared_format
                .zip(write.declared_format)
                .is_none_or(|(wanted, written)| wanted == written)
    }

    fn link_by_name(&self, at: At) -> Option<Link> {
        let name = &self.read(at).name;
        let words = Words::of(name);
        let written = |write: At| Words::of(&self.write(write).name);
        let only = |wanted: &dyn Fn(At) -> bool| {
            let found: Vec<At> = self
                .writes()
                .filter(|write| self.fits(at, *write) && wanted(*write))
                .collect();
            let own: Vec<At> = found
                .iter()
                .copied()
                .filter(|write| write.0 == at.0)
                .collect();
            [found, own]
                .into_iter()
                .find(|found| found.len() == 1)
                .map(|found| found[0])
        };
        let link = |from: At, previous_frame, how: &str| {
            let evidence = format!(
                "`{name}` {how} `{}` of `{}`",
                self.write(from).name,
                self.passes[from.0].name
            );
            Some(Link {
                from,
                previous_frame,
                evidence,
            })
        };
        let alike = |a: &Words, b: &Words| !a.is_vague() && a.core() == b.core();

        if let Some(from) = only(&|write| write.0 != at.0 && self.write(write).name == *name) {
            let evidence = format!("`{}` writes this name", self.passes[from.0].name);
            return Some(Link {
                from,
                previous_frame: false,
                evidence,
            });
        }
        // `previousPass` is the pass before, not the frame before.
        let looks_back = words.has(EARLIER) && !words.has(&["pass", "stage", "level"]);
        let present = words.without(EARLIER);
        if looks_back
            && let Some(from) = only(&|write| written(write) == present)
                .or_else(|| only(&|write| alike(&present, &written(write))))
        {
            return link(from, true, "is, by its name, last frame's");
        }
        if let Some(from) = only(&|write| write.0 != at.0 && alike(&words, &written(write))) {
            return link(from, false, "is named like");
        }
        if let Some(from) =
            only(&|write| write.0 != at.0 && alike(&words, &Words::of(&self.passes[write.0].name)))
        {
            return link(from, false, "is named like the pass that writes");
        }
        // `edgesTex` reads the pass `smaa_edge`, unless the reader's name has "edge" too, or `smaa_edge` itself reads `edgesTex`.
        let is_about = |pass: usize| words.is_part_of(&Words::of(&self.passes[pass].name));
        let shares_it = |pass: usize| {
            self.passes[pass]
                .reads
                .iter()
                .any(|read| read.name == *name)
        };
        if !looks_back
            && !is_about(at.0)
            && let Some(from) = self
                .writes()
                .find(|write| self.fits(at, *write) && is_about(write.0) && !shares_it(write.0))
        {
            return link(from, false, "is part of the name of the pass that writes");
        }
        if words.has(HISTORY) || (looks_back && present.is_vague()) {
            let key = self.read(at).key.as_str();
            let fed = |write: At| {
                write.0 == at.0
                    && self.passes[at.0]
                        .written(write.1)
                        .iter()
                        .any(|number| number.sources.contains(key))
            };
            let first = || {
                self.writes()
                    .find(|write| self.fits(at, *write) && fed(*write))
            };
            let from = only(&|write| fed(write) && written(write).has(HISTORY)).or_else(first)?;
            return link(from, true, "is named as history, and flows into");
        }
        None
    }

    /// Writers go before their readers, and names decide the rest. A cycle closes through history.
    fn sort(&mut self) {
        let mut waiting: Vec<usize> = (0..self.passes.len()).collect();
        let numbered = self
            .passes
            .iter()
            .all(|pass| Words::of(&pass.name).first_number().is_some());
        waiting.sort_by_key(|pass| {
            let words = Words::of(&self.passes[*pass].name);
            (
                words.first_number().filter(|_| numbered),
                words.has(RUNS_LATE),
                !words.has(RUNS_EARLY),
            )
        });
        while !waiting.is_empty() {
            let waits = |link: &Link| !link.previous_frame && waiting.contains(&link.from.0);
            let is_ready = |pass: &usize| {
                !self
                    .links
                    .iter()
                    .any(|(read, link)| read.0 == *pass && waits(link))
            };
            let next = waiting.remove(waiting.iter().position(is_ready).unwrap_or(0));
            for (_, link) in self.links.iter_mut().filter(|(read, _)| read.0 == next) {
                if !link.previous_frame && waiting.contains(&link.from.0) {
                    link.previous_frame = true;
                    link.evidence += ", which runs later";
                }
            }
            self.order.push(next);
        }
    }

    /// Where names say nothing, a picture that nobody reads goes to the next pass that has room for one.
    fn chain(&mut self) {
        for step in 1..self.order.len() {
            let (before, pass) = (self.order[step - 1], self.order[step]);
            let is_unread = |write: &At| {
                write.0 == before && self.readers(*write).all(|(_, link)| link.previous_frame)
            };
            let Some(from) = self.writes().find(is_unread) else {
                continue;
            };
            let is_first_input = |read: &At| {
                let name = &self.read(*read).name;
                self.passes[self.order[0]]
                    .reads
                    .iter()
                    .any(|first| first.name == *name)
            };
            // In a pass that has a named link, a sampler that the first pass has too reads the host's picture.
            let is_fed = self
                .links
                .iter()
                .any(|(read, link)| read.0 == pass && !link.previous_frame);
            let is_free = |read: &At| {
                let picture =
                    role::by_name(&self.read(*read).name).is_none_or(|role| role == Role::Color);
                read.0 == pass
                    && !self.links.contains_key(read)
                    && self.fits(*read, from)
                    && picture
                    && !(is_fed && is_first_input(read))
            };
            let free: Vec<At> = self.reads().filter(is_free).collect();
            // Least likely are tables and masks, then the host's picture, then a sampler with a specific name.
            let unlikeliness = |read: &At| {
                let words = Words::of(&self.read(*read).name);
                let is_chained = self.links.keys().any(|other| {
                    other.0 != pass && self.read(*other).name == self.read(*read).name
                });
                let is_original = is_first_input(read) || words.has(&["scene", "original", "base"]);
                (
                    words.has(&["noise", "lut", "mask", "dirt", "ramp"]),
                    is_original && !is_chained,
                    !words.is_vague(),
                )
            };
            let Some(read) = free.into_iter().min_by_key(unlikeliness) else {
                continue;
            };
            let evidence = format!(
                "no name links them, but nothing else reads `{}`, which sorts just before this pass",
                self.passes[before].name
            );
            self.links.insert(
                read,
                Link {
                    from,
                    previous_frame: false,
                    evidence,
                },
            );
        }
    }
}
