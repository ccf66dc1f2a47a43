//! Adds text to a user's file in that file's own encoding and line ends, and leaves its bytes as they are.

use std::ops::Range;

#[derive(Clone, Copy)]
pub struct Style {
    /// How UTF-16 stores a unit. `None` for UTF-8, and for whatever else has ASCII in it.
    unit: Option<fn(u16) -> [u8; 2]>,
    line_end: &'static str,
}

impl Style {
    pub fn of(file: &[u8]) -> Self {
        let unit: Option<fn(u16) -> [u8; 2]> = match file {
            [0xFE, 0xFF, ..] => Some(u16::to_be_bytes),
            [0xFF, 0xFE, ..] => Some(u16::to_le_bytes),
            _ => None,
        };
        let style = Self {
            unit,
            line_end: "\n",
        };
        Self {
            line_end: style.find(file, "\r\n", 0).map_or("\n", |_| "\r\n"),
            ..style
        }
    }

    pub fn write(self, text: &str) -> Vec<u8> {
        self.encode(&text.replace('\n', self.line_end))
    }

    pub fn find(self, file: &[u8], text: &str, from: usize) -> Option<Range<usize>> {
        let needle = self.encode(text);
        let start =
            from + (file[from..].windows(needle.len())).position(|window| window == needle)?;
        Some(start..start + needle.len())
    }

    fn encode(self, text: &str) -> Vec<u8> {
        (self.unit).map_or_else(
            || text.into(),
            |unit| text.encode_utf16().flat_map(unit).collect(),
        )
    }
}

/// `file`, with `lines` after its last line.
pub fn appended(file: &[u8], lines: &str) -> Vec<u8> {
    let style = Style::of(file);
    let is_ended = file.is_empty() || file.ends_with(&style.encode("\n"));
    [
        file,
        &style.write(if is_ended { "" } else { "\n" }),
        &style.write(lines),
    ]
    .concat()
}
