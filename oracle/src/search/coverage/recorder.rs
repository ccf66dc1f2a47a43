//! Runs a marked copy of a port, on its own history, and gathers its marks.

use glam::UVec2;
use indexmap::IndexMap;
use shaderport_manifest::{Buffer, Manifest, Write};
use shaderport_plan::interface::WordTypes;

use super::instrument::{
    self, BUFFER, Bits, Condition, Event, FIRST_MARK_WORD, RUNAWAY_WORD, Site, WORK_WORD,
};
use crate::Wgsl;
use crate::backend::device::Device;
use crate::backend::gpu::Gpu;
use crate::backend::side::{History, Port, Side, Upstream};
use crate::error::Stop;
use crate::job::reflect::reflect;
use crate::scene::encode::shape::MeasuredShape;
use crate::scene::stimulus::Stimulus;
use crate::{Coverage, Line, Unreached};

/// A site, and where it stands.
struct Placed {
    site: Site,
    port: Line,
    /// Where a user is sent. Code that the translator added has no such place, and is not counted.
    shown: Option<Line>,
}

/// A port with marks in it, and a manifest that gives them a buffer.
pub(crate) struct MarkedPort {
    manifest: Manifest,
    wgsl: Wgsl,
    sites: Vec<Placed>,
    /// A condition over several lines is listed at each.
    conditions: Vec<(Bits, Line)>,
    words: usize,
}

impl MarkedPort {
    pub fn new(manifest: &Manifest, wgsl: &Wgsl) -> Result<Self, Stop> {
        let mut entries = IndexMap::<String, Vec<String>>::new();
        for pass in &manifest.passes {
            for entry in reflect(manifest, pass, wgsl, None)?.entries {
                entries.entry(entry.file).or_default().push(entry.name);
            }
        }
        // A full-screen triangle that the translator or the oracle adds is no part of the port.
        let is_added = |file: &String| !wgsl.origins.is_empty() && !wgsl.origins.contains_key(file);
        entries.retain(|file, _| wgsl.files.contains_key(file) && !is_added(file));
        let parse = |file: &String| wgsl.parsed(file).map(|parsed| parsed.module);
        let modules = entries.keys().map(parse).collect::<Result<Vec<_>, _>>()?;
        let globals = modules.iter().flat_map(|it| it.global_variables.iter());
        let taken: Vec<_> = globals.filter_map(|(_, global)| global.binding).collect();
        let is_free =
            |&binding: &u32| !taken.contains(&naga::ResourceBinding { group: 0, binding });
        let binding = (0..).find(is_free).unwrap_or_default();

        let (mut marked, mut sites, mut words) = (wgsl.clone(), Vec::new(), FIRST_MARK_WORD);
        let mut conditions = Vec::new();
        for ((file, names), module) in entries.iter().zip(&modules) {
            let names: Vec<&str> = names.iter().map(String::as_str).collect();
            let done = instrument::mark(&wgsl.files[file], module, &names, binding, words);
            sites.extend(done.sites.into_iter().map(|site| {
                let port = Line::new(file, site.line as u32);
                let shown = wgsl.origin(&port);
                Placed { site, port, shown }
            }));
            for Condition { bits, lines } in done.conditions {
                conditions.extend(lines.map(|line| (bits, Line::new(file, line as u32))));
            }
            marked.files[file] = done.text;
            words = done.next_word;
        }
        marked.layouts.clear();
        marked.plan = None;
        marked.cache = Default::default();
        Ok(Self {
            manifest: with_buffer(manifest),
            wgsl: marked,
            sites,
            conditions,
            words,
        })
    }

    /// The statements and outcomes that have a mark.
    pub fn statements(&self) -> usize {
        self.sites.len()
    }
}

/// `manifest` with a last buffer, cleared for each frame, which every pass writes.
fn with_buffer(manifest: &Manifest) -> Manifest {
    let (mut manifest, mut buffer) = (manifest.clone(), Buffer::default());
    buffer.clear = true;
    manifest.buffers.insert(BUFFER.into(), buffer);
    for pass in &mut manifest.passes {
        pass.write.insert(BUFFER.into(), Write::to(BUFFER.into()));
    }
    manifest
}

/// The marks of one or more frames.
#[derive(Clone, Debug, Default)]
pub(crate) struct Marks {
    bits: Vec<u32>,
    /// Invocations, and the turns of their loops.
    pub work: u64,
    pub ran_away: bool,
}

impl Marks {
    pub fn add(&mut self, other: &Self) {
        self.bits.resize(self.bits.len().max(other.bits.len()), 0);
        let pairs = self.bits.iter_mut().zip(&other.bits);
        pairs.for_each(|(known, new)| *known |= new);
        self.work += other.work;
        self.ran_away |= other.ran_away;
    }

    pub fn count(&self) -> u32 {
        self.bits.iter().map(|word| word.count_ones()).sum()
    }

    fn of(&self, Bits { word, mask }: Bits) -> u32 {
        self.bits
            .get(word - FIRST_MARK_WORD)
            .map_or(0, |word| word & mask)
    }

    fn has(&self, site: &Site) -> bool {
        self.of(site.bits) != 0
    }
}

pub(crate) struct Recorder<'a> {
    marked: &'a MarkedPort,
    port: Port<'a>,
    words: Vec<WordTypes>,
    /// The end of the previous frame.
    last: History,
    /// Of the frames that were compared.
    pub reached: Marks,
}

impl<'a> Recorder<'a> {
    /// `gpu` must let every stage write one more storage buffer than the port has.
    pub fn new(
        gpu: &Gpu,
        marked: &'a MarkedPort,
        upstream: &Upstream<'_>,
        words: &[WordTypes],
    ) -> Result<Self, Stop> {
        let device = Device::Gpu(gpu.clone().into());
        Ok(Self {
            marked,
            port: Side::port(&device, &marked.manifest, &marked.wgsl, Some(upstream))?,
            words: [words, &[WordTypes::default()]].concat(),
            last: History::default(),
            reached: Marks::default(),
        })
    }

    /// Frame 0 starts afresh, and any other follows the last one run.
    pub fn run(&mut self, stimulus: &Stimulus) -> Result<Marks, Stop> {
        let mut stimulus = stimulus.clone();
        let size = UVec2::new(self.marked.words as u32, 1);
        let facts = &mut stimulus.facts;
        facts.sizes.insert(BUFFER.into(), size);
        facts.shapes.insert(BUFFER.into(), MeasuredShape::FLAT);
        if facts.frame == 0 {
            self.last = History::default();
        }
        let record = self.port.run_frame(&stimulus, &self.words, &self.last)?;
        let end = &record.end;
        self.last = self.port.history(&record.earlier, end);
        let words: Vec<u32> = bytemuck::pod_collect_to_vec(&end[end.len() - 1].bytes);
        Ok(Marks {
            bits: words[FIRST_MARK_WORD..].to_vec(),
            work: words[WORK_WORD].into(),
            ran_away: words[RUNAWAY_WORD] != 0,
        })
    }

    fn counted(&self) -> impl Iterator<Item = (&Placed, &Line)> {
        let sites = self.marked.sites.iter();
        let sites = sites.filter(|placed| placed.site.event != Event::IndexOutOfRange);
        sites.filter_map(|placed| Some((placed, placed.shown.as_ref()?)))
    }

    pub fn has_reached_all(&self) -> bool {
        self.counted()
            .all(|(placed, _)| self.reached.has(&placed.site))
    }

    /// The port's lines with a condition that `marks` met and that has yet to go every way.
    pub fn undecided<'m>(&'m self, marks: &'m Marks) -> impl Iterator<Item = &'m Line> {
        let is_open = |bits: Bits| marks.of(bits) != 0 && self.reached.of(bits) != bits.mask;
        let conditions = self.marked.conditions.iter();
        conditions.filter_map(move |(bits, line)| is_open(*bits).then_some(line))
    }

    /// Where `marks` has an index out of range.
    pub fn out_of_range(&self, marks: &Marks) -> Vec<&'a Line> {
        let sites = self.marked.sites.iter();
        let sites = sites.filter(|placed| placed.site.event == Event::IndexOutOfRange);
        sites
            .filter(|placed| marks.has(&placed.site))
            .map(|placed| placed.shown.as_ref().unwrap_or(&placed.port))
            .collect()
    }

    pub fn coverage(&self) -> Coverage {
        let mut coverage = Coverage::default();
        let mut lines = IndexMap::<&Line, Unreached>::new();
        for (Placed { site, port, .. }, shown) in self.counted() {
            coverage.statements += 1;
            if self.reached.has(site) {
                coverage.reached += 1;
                continue;
            }
            let line = lines.entry(port).or_insert_with(|| Unreached {
                file: shown.file.clone(),
                line: shown.line,
                port: port.clone(),
                missed: Vec::new(),
            });
            line.missed.push(match site.event {
                Event::Outcome(outcome) => outcome.into(),
                _ => Unreached::STATEMENT.into(),
            });
        }
        coverage.unreached = lines.into_values().collect();
        coverage
    }
}
