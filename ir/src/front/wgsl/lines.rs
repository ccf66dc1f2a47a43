//! From naga's spans to the lines on which an author would look.

use std::collections::HashMap;

use naga::Span;

use crate::code::{Named, Site};

pub(super) struct Lines<'a> {
    text: &'a str,
    breaks: Vec<usize>,
    /// Each `const`, with its value if that is a literal. A name that is declared twice has no entry.
    constants: HashMap<&'a str, Option<Named>>,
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
                let literal = code.split(['=', ';']).nth(1).unwrap_or_default().trim();
                let named = Named {
                    site: Site { line },
                    value: literal.trim_end_matches(['f', 'h', 'i', 'u']).parse().ok(),
                };
                constants
                    .entry(name)
                    .and_modify(|named| *named = None)
                    .or_insert(Some(named));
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

    /// Where a struct declares a member, for which naga has no span.
    pub fn member(&self, of: Span, name: &str) -> Site {
        let range = of.to_range().unwrap_or_default();
        let text = self.text.get(range.clone()).unwrap_or_default();
        let is_declared = |&(at, _): &(usize, &str)| {
            !text[..at].ends_with(is_in_name)
                && text[at + name.len()..].trim_start().starts_with(':')
        };
        self.at((text.match_indices(name).find(is_declared)).map(|(at, _)| range.start + at))
    }

    /// The one declared constant that an expression names.
    pub fn constant_in(&self, span: Span) -> Option<Named> {
        let text = self.text.get(span.to_range()?)?;
        let words = text.split(|c| !is_in_name(c));
        let mut all = words.filter_map(|word| Some((word, (*self.constants.get(word)?)?)));
        let (name, mut named) = all.next()?;
        named.value.take_if(|_| name == text);
        all.all(|other| other.0 == name).then_some(named)
    }
}
