//! From naga's spans to the lines on which an author would look.

use std::cell::OnceCell;
use std::collections::HashMap;

use naga::{Expression, Literal, Span};

use crate::code::{Named, Site};

pub(super) struct Lines<'a> {
    text: &'a str,
    breaks: Vec<usize>,
    /// A name that is declared twice has `None`.
    constants: HashMap<&'a str, Option<Constant<'a>>>,
}

/// A `const`. naga keeps no trace of one that has no type.
struct Constant<'a> {
    site: Site,
    /// Its line, up to the semicolon.
    code: &'a str,
    value: OnceCell<Option<f64>>,
}

/// The most declarations that are read for the value of one.
const MOST_CONSTANTS: usize = 32;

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
                let named = Constant {
                    site: Site { line },
                    code: code.split(';').next().unwrap_or_default(),
                    value: OnceCell::new(),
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

    /// The declared constants that `code` names.
    fn constants_in(&self, code: &'a str) -> impl Iterator<Item = (&'a str, &Constant<'a>)> {
        let words = code.split(|c| !is_in_name(c));
        words.filter_map(|word| Some((word, self.constants.get(word)?.as_ref()?)))
    }

    /// What a scalar constant is as an `f32`, as naga works it out from the declarations that it rests on.
    fn value_of(&self, name: &'a str) -> Option<f64> {
        let mut needed = Vec::from_iter(self.constants_in(name));
        for next in 0..MOST_CONSTANTS {
            let Some(&(_, own)) = needed.get(next) else {
                break;
            };
            for other in self.constants_in(own.code) {
                let is_new = needed.iter().all(|known| known.0 != other.0);
                needed.extend(is_new.then_some(other));
            }
        }
        let declarations = needed.iter().flat_map(|own| [own.1.code, ";"]);
        let text = String::from_iter(declarations)
            + &format!("var<private> shaderport_value = f32({name});");
        let module = naga::front::wgsl::parse_str(&text).ok()?;
        match module.global_expressions[module.global_variables.iter().next()?.1.init?] {
            Expression::Literal(Literal::F32(value)) => Some(value.into()),
            _ => None,
        }
    }

    /// The one declared constant that an expression names.
    pub fn constant_in(&self, span: Span) -> Option<Named> {
        let text = self.text.get(span.to_range()?)?;
        let mut all = self.constants_in(text);
        let (name, own) = all.next()?;
        let value = || *own.value.get_or_init(|| self.value_of(name));
        all.all(|other| other.0 == name).then(|| Named {
            site: own.site,
            value: (name != text).then(value).flatten(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folded_constant_has_the_value_that_the_shader_computes_with() {
        let text = "const TENTH = 0.1;\nconst MASK = 0x1f;\nconst PART = TENTH * MASK;\n-TENTH -MASK -PART";
        let values = ["-TENTH", "-MASK", "-PART"].map(|code| {
            let start = text.find(code).unwrap();
            let span = Span::from(start..start + code.len());
            Lines::new(text).constant_in(span).unwrap().value
        });
        assert_eq!(values, [0.1f32, 31.0, 3.1].map(|own| Some(own.into())));
    }
}
