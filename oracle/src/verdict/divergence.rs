//! The place at which a port first computes something else than upstream.

use std::fmt;

use serde::{Deserialize, Serialize};
use shaderport_plan::paste::Place;

use crate::verdict::grouped;

/// Longer source lines are cut in the text. The JSON has them whole.
const SOURCE_WIDTH: usize = 100;

/// The first operation that differs and reaches the output.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Divergence {
    /// What upstream does there.
    pub upstream: SourceLine,
    /// What the port does. Its `file` is its name in the WGSL folder.
    pub port: SourceLine,
    /// The frame that was replayed, counted from 0.
    pub frame: u32,
    /// The texel that the values are of. In a buffer, the word's index and 0. None for a barrier.
    pub texel: Option<[u32; 2]>,
    /// How many of that frame's differing texels it accounts for, estimated from a sample.
    pub texels: u64,
    /// How the two values stand to each other, where that is plain.
    pub relation: Option<String>,
    /// Why they differ, where it is not the operation itself.
    pub cause: Option<String>,
    /// The key of `port.toml` that `cause` concerns.
    pub key: Option<String>,
    /// Upstream's replay did not settle the port's line, and that of the generated WGSL did.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub needed_generated: bool,
}

/// A line of a shader, and a value that was computed on it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct SourceLine {
    /// The file, from its side's folder.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
    /// The line's code, without its indentation.
    pub source: String,
    /// Text, since JSON has no NaN.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    /// The calls that led here, the innermost first. For a constant, its use.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub callers: Vec<SourceLine>,
    /// The lines that the value passes through on its way to the output, with what it becomes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub path: Vec<SourceLine>,
}

/// A number to six significant digits, and a whole one in full.
pub(crate) fn spell(number: f64) -> String {
    spell_to(number, 6)
}

/// Two numbers, with as many more digits as it takes to tell them apart.
pub(crate) fn spell_apart(numbers: [f64; 2]) -> [String; 2] {
    let mut spellings = (6..=17).map(|digits| numbers.map(|number| spell_to(number, digits)));
    (spellings.find(|[a, b]| a != b)).unwrap_or_else(|| numbers.map(spell))
}

fn spell_to(number: f64, digits: usize) -> String {
    let rounded: f64 = format!("{number:.*e}", digits - 1)
        .parse()
        .unwrap_or(number);
    match number.abs() {
        size if number.fract() == 0.0 && size < 1e10 => format!("{}", number + 0.0),
        size if (1e-4..1e7).contains(&size) || !size.is_finite() => rounded.to_string(),
        _ => format!("{rounded:e}"),
    }
}

impl From<Place> for SourceLine {
    fn from(place: Place) -> Self {
        Self {
            file: place.file.to_string(),
            line: place.line,
            source: place.text().to_owned(),
            ..Self::default()
        }
    }
}

impl SourceLine {
    fn place(&self) -> String {
        format!("{}:{}", self.file, self.line)
    }

    fn short_source(&self) -> String {
        match self.source.char_indices().nth(SOURCE_WIDTH) {
            Some((end, _)) => format!("{} ..", &self.source[..end]),
            None => self.source.clone(),
        }
    }
}

impl Divergence {
    /// Its lines within a check's text. `rank` is its place among the check's divergences.
    pub(crate) fn write(
        &self,
        f: &mut fmt::Formatter<'_>,
        rank: usize,
        is_buffer: bool,
    ) -> fmt::Result {
        if let Some([x, y]) = self.texel {
            let which = if rank == 0 { "first" } else { "another" };
            let (place, unit) = match is_buffer {
                true => (format!("word {x}"), "words"),
                false => (format!("texel ({x}, {y})"), "texels"),
            };
            write!(
                f,
                "\n  {which} difference, at {place} of frame {}",
                self.frame
            )?;
            if rank > 0 {
                write!(f, ", in about {} of its {unit}", grouped(self.texels))?;
            }
            write!(f, ":")?;
        } else if rank > 0 {
            write!(f, "\n  another difference:")?;
        }
        let sides = [("upstream", &self.upstream), ("port", &self.port)];
        let widest = |of: fn(&SourceLine) -> String| {
            of(&self.upstream)
                .chars()
                .count()
                .max(of(&self.port).chars().count())
        };
        let (places, sources) = (widest(SourceLine::place), widest(SourceLine::short_source));
        for (side, line) in sides {
            let (place, source, value) = (
                line.place(),
                line.short_source(),
                line.value.as_deref().unwrap_or(""),
            );
            let row = format!("{side:<8}  {place:<places$}  {source:<sources$}  {value}");
            write!(f, "\n    {}", row.trim_end())?;
            for caller in &line.callers {
                write!(
                    f,
                    "\n      from    {:<places$}  {}",
                    caller.place(),
                    caller.short_source()
                )?;
            }
        }
        let notes = self.relation.iter().chain(&self.cause);
        notes
            .into_iter()
            .try_for_each(|note| write!(f, "\n  {note}"))
    }
}
