//! Puts what the replays found into a verdict's words: files, lines, and the manifest's keys.

use shaderport_manifest::Manifest;
use shaderport_plan::resources::{Resource, ResourceKind};

use super::Texts;
use super::barriers::Unordered;
use super::case::{PORT, UPSTREAM};
use super::locate::{Cause, Finding, Line, Origin};
use crate::backend::cpu::inputs::{Compiled, Source};
use crate::backend::program::Program;
use crate::verdict::divergence::{spell, spell_apart};
use crate::{Divergence, SourceLine};
use shaderport_ir::replay::inputs::Cell;
use shaderport_ir::replay::races::{Access, Location, Touch};

pub(super) struct Describer<'a> {
    pub manifest: &'a Manifest,
    pub texts: Texts<'a>,
    pub program: &'a Program,
    pub sides: &'a [Compiled<'a>; 2],
    pub is_hand_written: bool,
}

/// A cause in words, and the manifest's key for it.
type Blame = (String, Option<String>);

const GUESS: &str = "no repair of this step mends the result, so the fault may be on another line";

/// Upstream's origin and the port's in the words of `line`, which takes a side.
pub(super) fn source_lines(
    origins: &[Origin; 2],
    line: &dyn Fn(usize, Line) -> SourceLine,
) -> [SourceLine; 2] {
    let values = match origins.each_ref().map(|origin| origin.number) {
        [Some(theirs), Some(ours)] => spell_apart([theirs, ours]).map(Some),
        numbers => numbers.map(|number| number.map(spell)),
    };
    [UPSTREAM, PORT].map(|side| {
        let origin = &origins[side];
        let passed = |&(at, number): &(Line, f64)| SourceLine {
            value: Some(spell(number)),
            ..line(side, at)
        };
        SourceLine {
            value: values[side].clone(),
            callers: origin.callers.iter().map(|&at| line(side, at)).collect(),
            path: origin.path.iter().map(passed).collect(),
            ..line(side, origin.line)
        }
    })
}

impl Describer<'_> {
    /// Code that stands on no line, such as a conversion that the oracle adds, is put on the first.
    pub fn line(&self, side: usize, Line { stage, site }: Line) -> SourceLine {
        let (file, line) = (
            self.sides[side]
                .program
                .files()
                .nth(stage)
                .unwrap_or_default(),
            site.line.max(1),
        );
        let (file, line, source) = match side {
            UPSTREAM => {
                let place = self.texts.glsl.locate(file, line);
                (place.file.to_string(), place.line, place.text().to_owned())
            }
            _ if self.texts.wgsl.linked.contains_key(file) => {
                return self.texts.wgsl.linked[file].locate(line).into();
            }
            _ => {
                let source = self.program.entries[stage]
                    .text
                    .lines()
                    .nth(line as usize - 1);
                let source = source.unwrap_or_default().trim();
                // A `changes` rewrite moves the lines that it leaves alone.
                let shipped = self.texts.wgsl.files.get(file).map_or("", String::as_str);
                let same = (1u32..)
                    .zip(shipped.lines())
                    .filter(|(_, text)| text.trim() == source);
                let nearest = same
                    .map(|(number, _)| number)
                    .min_by_key(|number| number.abs_diff(line));
                (file.to_owned(), nearest.unwrap_or(line), source.to_owned())
            }
        };
        SourceLine {
            file,
            line,
            source,
            ..SourceLine::default()
        }
    }

    pub fn origins(&self, origins: &[Origin; 2]) -> [SourceLine; 2] {
        source_lines(origins, &|side, line| self.line(side, line))
    }

    /// `target` is the resource that differs.
    pub fn finding(&self, finding: &Finding, target: usize) -> Divergence {
        let doubt = || (GUESS.into(), None);
        let blame = self.blame(finding.cause, target);
        let (cause, key) = blame.or_else(|| finding.is_guess.then(doubt)).unzip();
        let [upstream, port] = self.origins(&finding.origins);
        Divergence {
            upstream,
            port,
            cause,
            key: key.flatten(),
            ..Divergence::default()
        }
    }

    fn blame(&self, cause: Cause, target: usize) -> Option<Blame> {
        let resources = self.sides[PORT].resources;
        let name = &resources[target].name;
        match cause {
            Cause::Operation | Cause::Component(_) => None,
            Cause::Input(cells) => self.input(cells),
            Cause::Outside(memory) => {
                let Source::Link(link, _) = self.sides[PORT].source(memory) else {
                    return None;
                };
                let resource = &resources[link.resource];
                let (name, key) = (&resource.name, self.key(resource, "outside"));
                let cause = format!("the port reads `{name}` past its edge");
                let clamped = format!("{cause}, where `{key}` gives upstream the nearest texel");
                Some(match resource.clamps {
                    true => (clamped, Some(key)),
                    false => (cause, None),
                })
            }
            Cause::Output => {
                let key = self.key(&resources[target], "host");
                let cause = format!(
                    "the port writes `{name}` as upstream does, but `{key}` declares another convention for it"
                );
                Some((cause, Some(key)))
            }
            Cause::Unwritten => Some((format!("the port does not write `{name}` there"), None)),
            Cause::ClipDepth => {
                let cause = "the clip depth differs: it runs from -1 to 1 in OpenGL and from 0 to 1 in WebGPU, so the port is clipped without the rewrite `gl-clip-depth`";
                Some((cause.into(), Some("clip.host".into())))
            }
            Cause::ProvokingVertex => {
                let cause = "the provoking vertex differs: OpenGL takes a `flat` varying from a triangle's last vertex, and WebGPU from its first";
                Some((cause.into(), None))
            }
        }
    }

    fn key(&self, resource: &Resource, field: &str) -> String {
        let by_hand = &self.manifest.hand_written.textures;
        let is_own =
            self.is_hand_written && field == "host" && by_hand.contains_key(&resource.name);
        let table = match resource.kind {
            _ if is_own => "wgsl.texture",
            ResourceKind::Input => "input",
            ResourceKind::Texture => "texture",
            ResourceKind::Buffer => "buffer",
        };
        format!("{table}.{}.{field}", resource.name)
    }

    /// Of a read that gives the wrong value because the same pass has written that.
    pub fn left_by_others(&self, cell: Cell) -> Option<String> {
        let Source::Link(link, _) = self.sides[PORT].source(cell.memory) else {
            return None;
        };
        let resource = &self.sides[PORT].resources[link.resource];
        let is_alike =
            resource.convention == self.sides[UPSTREAM].resources[resource.counterpart].convention;
        (link.written && is_alike).then(|| {
            format!(
                "`{}` is wrong already when it is read here, so look at the line for that target",
                resource.name
            )
        })
    }

    fn input(&self, cells: [Cell; 2]) -> Option<Blame> {
        match [UPSTREAM, PORT].map(|side| self.sides[side].source(cells[side].memory)) {
            [Source::Link(theirs, _), Source::Link(ours, binding)] => {
                let upstreams = &self.sides[UPSTREAM].resources[theirs.resource];
                let ports = &self.sides[PORT].resources[ours.resource];
                let name = &ports.name;
                if (ports.counterpart, ours.age) != (theirs.resource, theirs.age) {
                    let frame = |age| match age {
                        0 => String::new(),
                        1 => " of the previous frame".into(),
                        _ => format!(" of {age} frames ago"),
                    };
                    let key = format!("read.{binding}");
                    let (their_frame, our_frame) = (frame(theirs.age), frame(ours.age));
                    let cause = format!(
                        "upstream reads `{}`{their_frame} here, and the port reads `{name}`{our_frame} (`{key}`)",
                        upstreams.name
                    );
                    return Some((cause, Some(key)));
                }
                if cells[UPSTREAM].at == cells[PORT].at
                    && let Some(cause) = self.left_by_others(cells[PORT])
                {
                    return Some((cause, None));
                }
                let key = self.key(ports, "host");
                let cause = format!(
                    "the port uses this read of `{name}` unconverted, and `{key}` declares another convention than upstream's"
                );
                (upstreams.convention != ports.convention).then_some((cause, Some(key)))
            }
            [Source::Block(theirs), Source::Block(ours)] => self.uniform([theirs, ours], cells),
            _ => None,
        }
    }

    fn uniform(&self, blocks: [usize; 2], cells: [Cell; 2]) -> Option<Blame> {
        let bytes = cells.map(|cell| 4 * cell.at[0] as usize);
        let [theirs, ours] = [UPSTREAM, PORT].map(|side| {
            let block = &self.sides[side].wiring.interface.blocks[blocks[side]];
            let mut fields = block.fields.iter();
            fields.rfind(|field| field.offsets.contains(&bytes[side]))
        });
        let (theirs, ours) = (&theirs?.names[0], ours.map_or(&[][..], |it| &it.names));
        let table = &self.manifest.hand_written.uniforms;
        let own = ours.iter().find(|name| table.contains_key(name.as_str()));
        let reads = format!("upstream reads the uniform `{theirs}`");
        if let Some(own) = own.filter(|_| self.is_hand_written) {
            let key = format!("wgsl.uniforms.{own}");
            let cause = format!("{reads}, and the port reads `{own}`, which `{key}` sets");
            return Some((cause, Some(key)));
        }
        let key = format!("uniforms.{theirs}");
        let cause = match (ours.first(), bytes) {
            (Some(ours), [at, own]) if ours == theirs && at == own => {
                format!("`{key}` gives the two sides different values")
            }
            (ours, [at, own]) => {
                let there = ours.map_or("nothing".into(), |name| format!("`{name}`"));
                format!(
                    "{reads} at byte {at}, and the port reads byte {own}, where the host writes {there}"
                )
            }
        };
        Some((cause, Some(key)))
    }

    /// A summary, and the lines.
    pub fn race(&self, Unordered { race, barrier }: &Unordered) -> (String, Divergence) {
        let line = |side, site| self.line(side, Line { stage: 0, site });
        let named = |cell: Cell| match self.sides[PORT].source(cell.memory) {
            Source::Link(link, _) => {
                format!("`{}`", self.sides[PORT].resources[link.resource].name)
            }
            Source::Block(_) => "a uniform".into(),
        };
        let (memory, needed) = match race.location {
            Location::Workgroup(_) => ("workgroup memory".into(), "workgroupBarrier"),
            Location::Buffer(cell) => (named(cell), "storageBarrier"),
            Location::Image(cell) => (named(cell), "textureBarrier"),
        };
        let tell = |touch: Touch| {
            let verb = match touch.access {
                Access::Read => "reads",
                Access::Write(_) => "writes",
                Access::Atomic => "updates",
            };
            let at = line(PORT, touch.site);
            format!(
                "invocation {} {verb} it at {}:{}",
                touch.invocation, at.file, at.line
            )
        };
        let fault = match race.has_barrier() {
            true => "a barrier is of the wrong kind",
            false => "a barrier is missing",
        };
        let [earlier, later] = [race.earlier, race.later].map(tell);
        let summary = match race.is_across_workgroups {
            true => format!(
                "the port's workgroups race on {memory}, and upstream's do not\n{earlier}, and in another workgroup {later}"
            ),
            false => format!(
                "{fault}: the port races on {memory}, and upstream does not\n{earlier} and {later}, with no `{needed}()` between"
            ),
        };
        let divergence = Divergence {
            upstream: line(UPSTREAM, barrier.unwrap_or_default()),
            port: line(PORT, race.later.site),
            ..Divergence::default()
        };
        (summary, divergence)
    }
}
