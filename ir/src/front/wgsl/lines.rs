//! From naga's spans to the lines on which an author would look.

use std::collections::HashMap;

use naga::Span;

use crate::code::Site;

pub(super) struct Lines<'a> {
    text: &'a str,
    breaks: Vec<usize>,
    /// Where each `const` is declared. A name that is declared twice has no entry.
    constants: HashMap<&'a str, Option<Site>>,
}

fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut constants = HashMap::new();
        for (line, code) in (1..).zip(text.lines()) {
            let declared = code.trim_start().strip_prefix("const ");
            if let Some(name) =
                declared.and_then(|rest| rest.trim_start().split(|c| !is_in_name(c)).next())
            {
                constants
                    .entry(name)
                    .and_modify(|site| *site = None)
                    .or_insert(Some(Site { line }));
            }
        }
        Self {
            text,
            breaks: text.match_indices('\n').map(|(at, _)| at).collect(),
            constants,
        }
    }

    fn at(&self, byte: Option<usize>) -> Site {
        let line = byte.map_or(0, |byte| 1 + self.breaks.partition_point(|&end| end < byte));
        Site { line: line as u32 }
    }

    pub fn start(&self, span: Span) -> Site {
        self.at(span.to_range().map(|range| range.start))
    }

    pub fn end(&self, span: Span) -> Site {
        self.at(span.to_range().map(|range| range.end.saturating_sub(1)))
    }

    /// The line of the operator that stands before `right` in `whole`.
    pub fn operator(&self, whole: Span, right: Span) -> Site {
        match whole.to_range().zip(right.to_range()) {
            Some((outer, inner)) if outer.contains(&inner.start) => {
                let before = self.text.get(..inner.start).unwrap_or_default();
                self.at(before.rfind(|c: char| !c.is_whitespace() && c != '('))
            }
            _ => self.end(whole),
        }
    }

    /// The one declared constant that an expression names, and whether it is nothing but the name.
    pub fn constant_in(&self, span: Span) -> Option<(&'a str, Site, bool)> {
        let text = self.text.get(span.to_range()?)?;
        let words = text.split(|c| !is_in_name(c));
        let mut named = words.filter_map(|word| Some((word, (*self.constants.get(word)?)?)));
        let (name, site) = named.next()?;
        named
            .all(|other| other.0 == name)
            .then_some((name, site, name == text))
    }
}
