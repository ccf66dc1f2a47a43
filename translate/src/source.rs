//! The text of everything a translation reads, and positions in it.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

/// A text in [`Sources`]. `FileId(0)` is the main file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct FileId(pub u32);

/// A range of bytes in a decoded text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(file: FileId, start: u32, end: u32) -> Span {
        Span { file, start, end }
    }

    /// From here to the end of `last`, or just `self` when `last` does not follow in the same file.
    pub fn to(self, last: Span) -> Span {
        if self.file == last.file && last.end >= self.end {
            Span::new(self.file, self.start, last.end)
        } else {
            self
        }
    }
}

/// A place in the source, as `#line` directives number it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Location {
    /// The file, spelt as it was given or included.
    pub path: PathBuf,
    /// Counted from 1.
    pub line: u32,
    /// Counted from 1, in characters.
    pub column: u32,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.path.display(), self.line, self.column)
    }
}

/// What a `#line` directive says of the line after it.
#[derive(Clone, Debug)]
struct Renumbering {
    line: u32,
    path: Option<PathBuf>,
}

#[derive(Clone, Debug, Default)]
struct File {
    path: PathBuf,
    text: Arc<str>,
    on_disk: bool,
    ascii: bool,
    included_from: Option<Span>,
    line_starts: OnceLock<Vec<u32>>,
    /// Keyed by the index of the first line that each applies to.
    renumberings: BTreeMap<usize, Renumbering>,
}

impl File {
    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let breaks = self.text.match_indices('\n').map(|(at, _)| at as u32 + 1);
            std::iter::once(0).chain(breaks).collect()
        })
    }

    fn line_index(&self, offset: u32) -> usize {
        self.line_starts().partition_point(|&start| start <= offset) - 1
    }

    fn numbered(&self, index: usize) -> (&Path, u32) {
        match self.renumberings.range(..=index).next_back() {
            Some((first, given)) => (
                given.path.as_deref().unwrap_or(&self.path),
                given.line.saturating_add((index - first) as u32),
            ),
            None => (&self.path, index as u32 + 1),
        }
    }
}

/// A byte-order mark selects UTF-16, and bad bytes become U+FFFD.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    // encoding_rs would add the tables of every other encoding to the WebAssembly module.
    let wide = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let units = bytes.as_chunks().0.iter().copied().map(unit);
        String::from_utf16_lossy(&Vec::from_iter(units)).into()
    };
    match bytes {
        [0xFF, 0xFE, rest @ ..] => wide(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => wide(rest, u16::from_be_bytes),
        [0xEF, 0xBB, 0xBF, rest @ ..] | rest => match str::from_utf8(rest) {
            // Many times quicker than the lossy way.
            Ok(text) => text.into(),
            Err(_) => String::from_utf8_lossy(rest),
        },
    }
}

/// Every text of one translation, decoded, with `\n` line ends.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sources {
    files: Vec<File>,
}

impl Sources {
    /// Adds a file as it was saved.
    pub fn add(&mut self, path: PathBuf, bytes: &[u8]) -> FileId {
        self.push(path, &decode(bytes), true)
    }

    /// Adds text that is no file: a `-D` flag, part of a rewrite, generated GLSL.
    pub fn add_text(&mut self, name: &str, text: &str) -> FileId {
        self.push(name.into(), text, false)
    }

    fn push(&mut self, path: PathBuf, text: &str, on_disk: bool) -> FileId {
        let text: Arc<str> = if text.contains('\r') {
            text.replace("\r\n", "\n").replace('\r', "\n").into()
        } else {
            text.into()
        };
        self.files.push(File {
            path,
            ascii: text.is_ascii(),
            text,
            on_disk,
            ..File::default()
        });
        FileId(self.files.len() as u32 - 1)
    }

    fn file(&self, file: FileId) -> &File {
        &self.files[file.0 as usize]
    }

    pub fn text(&self, span: Span) -> &str {
        let range = span.start as usize..span.end as usize;
        self.file_text(span.file).get(range).unwrap_or_default()
    }

    pub fn file_text(&self, file: FileId) -> &str {
        &self.file(file).text
    }

    /// The text, in a form that can be read while further files are added.
    pub fn shared_text(&self, file: FileId) -> Arc<str> {
        self.file(file).text.clone()
    }

    pub fn whole(&self, file: FileId) -> Span {
        Span::new(file, 0, self.file_text(file).len() as u32)
    }

    pub fn path(&self, file: FileId) -> &Path {
        &self.file(file).path
    }

    pub fn main_path(&self) -> Option<&Path> {
        self.files.first().map(|file| file.path.as_path())
    }

    /// Whether the text came from [`Sources::add`].
    pub fn is_file(&self, file: FileId) -> bool {
        self.file(file).on_disk
    }

    /// The real files, the main one first.
    pub fn paths(&self) -> Vec<PathBuf> {
        let real = self.files.iter().filter(|file| file.on_disk);
        real.map(|file| file.path.clone()).collect()
    }

    /// The `#include` that first brought the file in.
    pub fn included_from(&self, file: FileId) -> Option<Span> {
        self.file(file).included_from
    }

    pub fn set_included_from(&mut self, file: FileId, directive: Span) {
        self.files[file.0 as usize].included_from = Some(directive);
    }

    /// Records a `#line` directive whose last line holds `offset`.
    pub fn renumber(&mut self, file: FileId, offset: u32, line: u32, path: Option<PathBuf>) {
        let file = &mut self.files[file.0 as usize];
        let next = file.line_index(offset) + 1;
        let inherited = || file.renumberings.range(..next).next_back()?.1.path.clone();
        let path = path.or_else(inherited);
        file.renumberings.insert(next, Renumbering { line, path });
    }

    /// The whole line on which `span` starts, without its line end.
    pub fn line_around(&self, span: Span) -> Span {
        let file = self.file(span.file);
        let index = file.line_index(span.start);
        let next = file.line_starts().get(index + 1);
        let end = next.map_or(file.text.len() as u32, |start| start - 1);
        Span::new(span.file, file.line_starts()[index], end)
    }

    pub fn line(&self, span: Span) -> u32 {
        let file = self.file(span.file);
        file.numbered(file.line_index(span.start)).1
    }

    pub fn location(&self, span: Span) -> Location {
        let file = self.file(span.file);
        let index = file.line_index(span.start);
        let (path, line) = match file.numbered(index) {
            // No editor has a line 0, so the line after `#line 0` goes by its real place.
            (_, 0) => (file.path.as_path(), index as u32 + 1),
            numbered => numbered,
        };
        let before = self.text(Span::new(span.file, file.line_starts()[index], span.start));
        let columns = if file.ascii {
            before.len()
        } else {
            before.chars().count()
        };
        Location {
            path: path.to_owned(),
            line,
            column: columns as u32 + 1,
        }
    }
}
