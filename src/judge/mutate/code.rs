//! One-token changes to the live code of generated WGSL.
//!
//! This reads our printer's layout, not any WGSL: a binary operator has space on both sides,
//! which tells it from a sign and from the brackets of a type.

use std::ops::Range;

use shaderport_plan::wgsl::tokens::{Class, Token, Tokens};

use super::Kind;

/// A constant moves by this factor: as little as a typing mistake might.
const CONSTANT_FACTOR: f64 = 1.01;

#[rustfmt::skip]
const SWAPS: &[(Kind, &str, &str)] = &[
    (Kind::Operator, "+", "-"), (Kind::Operator, "*", "/"), (Kind::Operator, "+=", "-="), (Kind::Operator, "*=", "/="),
    (Kind::Operator, "&&", "||"), (Kind::Operator, "&", "|"), (Kind::Operator, "&=", "|="), (Kind::Operator, "<<", ">>"),
    (Kind::Operator, "%", "/"), (Kind::Operator, "^", "|"), (Kind::Operator, "any", "all"),
    (Kind::Comparison, "<", ">="), (Kind::Comparison, ">", "<="), (Kind::Comparison, "==", "!="),
    (Kind::MinMax, "min", "max"), (Kind::MinMax, "atomicMin", "atomicMax"), (Kind::MinMax, "floor", "ceil"),
    (Kind::Constant, "true", "false"),
];

pub struct Edit {
    pub kind: Kind,
    pub range: Range<usize>,
    pub with: String,
}

impl Edit {
    pub fn apply(&self, wgsl: &str) -> String {
        let mut text = wgsl.to_owned();
        text.replace_range(self.range.clone(), &self.with);
        text
    }

    /// The same edit in `other`, if that has the line of `wgsl` which this one changes.
    pub fn carried(&self, wgsl: &str, other: &str) -> Option<Self> {
        let line = wgsl[..self.range.start].matches('\n').count();
        let diff = similar::TextDiff::from_lines(wgsl, other);
        let mut changes = diff.iter_all_changes();
        let other_line = changes
            .find(|change| change.old_index() == Some(line))?
            .new_index()?;
        let start_of = |text: &str, line| {
            text.split_inclusive('\n')
                .take(line)
                .map(str::len)
                .sum::<usize>()
        };
        let start = self.range.start - start_of(wgsl, line) + start_of(other, other_line);
        Some(Self {
            kind: self.kind,
            range: start..start + self.range.len(),
            with: self.with.clone(),
        })
    }
}

pub fn edits(wgsl: &str) -> Vec<Edit> {
    let (tokens, mut edits) = (Tokens::new(wgsl), Vec::new());
    let live = tokens.reachable(&["main"]).into_iter();
    for own in live.filter(|own| !matches!(own.keyword, "struct" | "alias")) {
        let code = &tokens[own.tokens];
        let value = code
            .iter()
            .position(|token| matches!(token.text, "{" | "="));
        for pair in code[value.unwrap_or(code.len())..].windows(2) {
            let [before, token] = pair else { continue };
            let range = token.at..token.at + token.text.len();
            edits.extend(change(wgsl, before, token).map(|(kind, with)| Edit {
                kind,
                range,
                with,
            }));
        }
    }
    edits
}

fn change(wgsl: &str, before: &Token, token: &Token) -> Option<(Kind, String)> {
    let text = token.text;
    let is_spaced = wgsl[..token.at].ends_with(char::is_whitespace)
        && wgsl[token.at + text.len()..].starts_with(char::is_whitespace);
    match token.class {
        Class::Number => Some((Kind::Constant, changed_constant(text)?)),
        Class::Word if before.text == "." => Some((Kind::Swizzle, reswizzled(text)?)),
        Class::Symbol if !is_spaced => {
            matches!(text, "-" | "!" | "~").then(|| (Kind::Sign, String::new()))
        }
        _ => SWAPS.iter().find_map(|&(kind, one, other)| {
            let [_, with] =
                ([[one, other], [other, one]].into_iter()).find(|way| way[0] == text)?;
            Some((kind, with.to_owned()))
        }),
    }
}

/// An integer plus one; a float off by 1 %, or 1 for a zero.
fn changed_constant(number: &str) -> Option<String> {
    if let Some(hex) = number.strip_prefix("0x").or(number.strip_prefix("0X")) {
        let digits = hex.trim_end_matches(['i', 'u']);
        let value = u64::from_str_radix(digits, 16).ok()?;
        return Some(format!("{:#x}{}", value ^ 1, &hex[digits.len()..]));
    }
    let digits = number.trim_end_matches(['i', 'u', 'f', 'h']);
    let suffix = &number[digits.len()..];
    match (digits.parse::<u64>(), digits.parse::<f64>().ok()?) {
        (Ok(integer), _) if !matches!(suffix, "f" | "h") => {
            Some(format!("{}{suffix}", integer + 1))
        }
        (_, 0.0) => Some(format!("1.0{suffix}")),
        (_, float) => Some(format!("{:?}{suffix}", (float * CONSTANT_FACTOR) as f32)),
    }
}

/// Swaps the first two components that differ, or else takes the neighbouring one.
fn reswizzled(swizzle: &str) -> Option<String> {
    let set = ["xyzw", "rgba"]
        .into_iter()
        .find(|set| swizzle.len() <= 4 && swizzle.chars().all(|c| set.contains(c)))?;
    let mut letters: Vec<char> = swizzle.chars().collect();
    match letters.iter().position(|letter| *letter != letters[0]) {
        Some(other) => letters.swap(0, other),
        None => {
            let neighbour = set.find(letters[0])?.checked_sub(1).unwrap_or(1);
            letters[0] = set.chars().nth(neighbour)?;
        }
    }
    Some(letters.into_iter().collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn changes(wgsl: &str) -> Vec<String> {
        let describe = |edit: &Edit| format!("{} {}", &wgsl[edit.range.clone()], edit.with);
        edits(wgsl).iter().map(describe).collect()
    }

    #[test]
    fn changes_each_kind_of_token_but_no_type_or_pointer() {
        let wgsl =
            "fn main() { var v: array<f32>; f(&v); *p = min(-a.xy * 2.0, b.z - 0.) < c.size[3u]; }";
        let expected = [
            "min max", "- ", "xy yx", "* /", "2.0 2.02", "z y", "- +", "0. 1.0", "< >=", "3u 4u",
        ];
        assert_eq!(changes(wgsl), expected);
    }

    #[test]
    fn an_edit_carries_over_to_equal_lines_only() {
        let (wgsl, other) = (
            "fn main() {\na = -b;\nc = -d;\n}",
            "// more\nfn main() {\na = -(b);\nc = -d;\n}",
        );
        let carried: Vec<_> = edits(wgsl)
            .iter()
            .map(|edit| Some(edit.carried(wgsl, other)?.apply(other)))
            .collect();
        assert_eq!(carried, [None, Some(other.replace("-d", "d"))]);
    }

    #[test]
    fn leaves_dead_code_comments_and_attributes() {
        let wgsl = "const USED = 1.0; const DEAD = 2.0; struct S { @size(16) a: f32 }
            @group(0) @binding(7) var<uniform> s: S;
            fn unused() -> f32 { return DEAD * 3.0; }
            fn used() -> f32 { return USED; } // 4.0 + 5.0
            @fragment fn main() -> @location(0) f32 { /* 6.0 */ return used() + s.unused; }";
        assert_eq!(changes(wgsl), ["1.0 1.01", "+ -"]);
    }
}
