//! Upstream beside its WGSL: which lines match, which never ran, and the lines through which each fault reaches the output.

use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use itertools::Itertools;
use serde::Serialize;
use shaderport_manifest::lock::plain_text;
use shaderport_oracle::{Check, Divergence, SourceLine, Unreached, Verdict};
use shaderport_translate::{Location, Translation};
use similar::TextDiff;

use crate::error::Result;
use crate::project::files;
use shaderport_plan::wgsl::tokens::{Class, pieces};

/// The share of its lines that WGSL must have in common with the translation, to count as an edit of it.
const LEAST_LIKENESS: f32 = 0.5;

#[derive(Serialize)]
pub struct Listing {
    upstream: Vec<File>,
    port: File,
    /// The port's line of each fault, the likeliest first.
    faults: Vec<u32>,
}

/// What a WGSL file is shown beside.
pub struct Sources<'a> {
    pub dir: &'a Path,
    pub paths: Vec<PathBuf>,
    /// What is generated under the file's name.
    pub translation: Option<&'a Translation>,
}

#[derive(Serialize)]
struct File {
    name: String,
    lines: Vec<Line>,
}

#[derive(Default, Serialize)]
struct Line {
    /// Equal on lines that match.
    link: Option<String>,
    /// CSS class, which may be empty, and text.
    spans: Vec<(&'static str, String)>,
    /// CSS class, and what of it never ran.
    missed: Option<(&'static str, String)>,
    notes: Vec<Note>,
}

/// A line's part in one fault.
#[derive(Serialize)]
struct Note {
    /// Its index among the listing's faults.
    fault: usize,
    /// `origin`, `caller` or `path`.
    role: &'static str,
    text: String,
}

/// The files that gave a translation at least one line.
pub fn used_files(translation: &Translation) -> impl Iterator<Item = PathBuf> {
    let origins = || translation.source_map.iter().flatten();
    let used = (translation.files.iter())
        .filter(move |path| origins().any(|origin| origin.path == **path));
    used.cloned()
}

impl Listing {
    /// The faults of `lead` come first, with its values.
    pub fn of(
        name: &str,
        wgsl: &str,
        sources: Sources<'_>,
        verdict: &Verdict,
        lead: Option<&Check>,
    ) -> Result<Self> {
        let faults = faults_in(name, verdict, lead);
        let named = faults.iter().flat_map(|fault| {
            let SourceLine { callers, path, .. } = &fault.upstream;
            [&fault.upstream].into_iter().chain(callers).chain(path)
        });
        let named = named.map(|line| sources.dir.join(&line.file));
        let named = named.filter(|path| path.is_file());
        let paths: IndexSet<PathBuf> = sources.paths.into_iter().chain(named).collect();
        let mut upstream = Vec::new();
        for (index, path) in paths.iter().enumerate() {
            let name = files::portable(path.strip_prefix(sources.dir).unwrap_or(path));
            let mut file = File::new(&name, &plain_text(&files::read(path)?));
            for (number, line) in (1..).zip(&mut file.lines) {
                line.link = Some(format!("{index}-{number}"));
            }
            upstream.push(file);
        }
        let mut port = File::new(name, wgsl);
        let mut link = |line: u32, path: &Path, theirs: u32| {
            if let (Some(own), Some(index)) = (port.line(line), paths.get_index_of(path)) {
                own.link = Some(format!("{index}-{theirs}"));
            }
        };
        for (line, origin) in sources
            .translation
            .iter()
            .flat_map(|own| origins(own, wgsl))
        {
            link(line, &origin.path, origin.line);
        }
        for Divergence { upstream, port, .. } in &faults {
            link(port.line, &sources.dir.join(&upstream.file), upstream.line);
        }
        let unreached = verdict.coverage.iter().flat_map(|all| &all.unreached);
        for missed in unreached.filter(|missed| missed.port.file == name) {
            port.shade(missed.port.line, missed);
            let theirs = upstream.iter_mut().filter(|file| file.name == missed.file);
            theirs.for_each(|file| file.shade(missed.line, missed));
        }
        for (index, fault) in faults.iter().enumerate() {
            port.follow(index, &fault.port);
            (upstream.iter_mut()).for_each(|file| file.follow(index, &fault.upstream));
        }
        Ok(Self {
            upstream,
            port,
            faults: faults.iter().map(|fault| fault.port.line).collect(),
        })
    }

    pub fn has_faults(&self) -> bool {
        !self.faults.is_empty()
    }
}

/// The lines of `wgsl` whose origin is known: those that the translation has too, and those edited in place.
fn origins<'a>(translation: &'a Translation, wgsl: &str) -> Vec<(u32, &'a Location)> {
    let diff = TextDiff::from_lines(translation.wgsl.as_str(), wgsl);
    // In a port that was written anew, only braces would match.
    let is_edit = diff.ratio() >= LEAST_LIKENESS;
    let kept = diff.ops().iter().filter(|_| is_edit);
    let pairs = kept.flat_map(|op| op.old_range().zip(op.new_range()));
    let origin = |(old, new): (usize, usize)| {
        Some((new as u32 + 1, translation.source_map.get(old)?.as_ref()?))
    };
    pairs.filter_map(origin).collect()
}

/// One for each line of a WGSL file that is at fault: from `lead`, or else from the scene in which it shows most.
fn faults_in<'a>(file: &str, verdict: &'a Verdict, lead: Option<&'a Check>) -> Vec<&'a Divergence> {
    let others = verdict.checks.iter().flat_map(|check| &check.divergences);
    let others = others.sorted_by_key(|fault| std::cmp::Reverse(fault.texels));
    let all = lead
        .iter()
        .flat_map(|check| &check.divergences)
        .chain(others);
    let mut faults: Vec<_> = all.filter(|fault| fault.port.file == file).collect();
    let mut lines = IndexSet::new();
    faults.retain(|fault| lines.insert(fault.port.line));
    faults
}

impl File {
    fn new(name: &str, code: &str) -> Self {
        let mut lines = vec![Line::default()];
        for (class, piece) in pieces(code.trim_end(), name.ends_with(".wgsl")) {
            let class = match class {
                Class::Comment if piece.starts_with("// rewrite:") => "rewrite",
                Class::Comment => "comment",
                Class::Number => "number",
                _ => "",
            };
            for (index, text) in piece.split('\n').enumerate() {
                if index > 0 {
                    lines.push(Line::default());
                }
                let last = lines.len() - 1;
                match lines[last].spans.last_mut() {
                    Some((same, joined)) if *same == class => joined.push_str(text),
                    _ => lines[last].spans.push((class, text.to_owned())),
                }
            }
        }
        Self {
            name: name.to_owned(),
            lines,
        }
    }

    fn line(&mut self, number: u32) -> Option<&mut Line> {
        self.lines.get_mut(number.checked_sub(1)? as usize)
    }

    fn shade(&mut self, number: u32, unreached: &Unreached) {
        let missed = match unreached.is_statement() {
            true => ("unreached", "This never ran".to_owned()),
            false => ("partly", format!("Never: {}", unreached.missed.join("; "))),
        };
        if let Some(line) = self.line(number) {
            line.missed = line.missed.take().max(Some(missed));
        }
    }

    /// Notes a fault's value on its own line, and on each that it passes through.
    fn follow(&mut self, fault: usize, origin: &SourceLine) {
        let path = origin.path.iter().map(|line| ("path", line));
        let callers = origin.callers.iter().map(|line| ("caller", line));
        let all = [("origin", origin)].into_iter().chain(path).chain(callers);
        let name = self.name.clone();
        for (role, at) in all.filter(|(_, at)| at.file == name) {
            let Some(Line { notes, .. }) = self.line(at.line) else {
                continue;
            };
            let value = at.value.clone().unwrap_or_default();
            match notes.last_mut().filter(|note| note.fault == fault) {
                None => notes.push(Note {
                    fault,
                    role,
                    text: value,
                }),
                Some(note) if value.is_empty() || note.text.ends_with(&value) => {}
                Some(note) => note.text += &format!(" → {value}"),
            }
        }
    }
}
