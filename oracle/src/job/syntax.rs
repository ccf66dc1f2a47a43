//! WGSL as operators, words and numbers with their brackets paired: enough structure to put marks
//! into a shader, and to hold it to its limits before it is parsed.

use std::ops::{Deref, Range};

use shaderport_plan::lex;

const OPERATORS: [&str; 15] = [
    "<<=", ">>=", "<<", ">>", "->", "++", "--", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=",
];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'a> {
    pub text: &'a str,
    /// The byte at which it starts.
    pub at: usize,
    /// Counted from 1.
    pub line: usize,
    /// The index of the bracket that matches it. Any other token has its own.
    pub partner: usize,
}

impl Token<'_> {
    pub fn is_word(&self) -> bool {
        lex::is_word(self.text)
    }

    pub fn is_number(&self) -> bool {
        (self.text.trim_start_matches('.')).starts_with(|first: char| first.is_ascii_digit())
    }
}

pub(crate) struct Tokens<'a>(Vec<Token<'a>>);

impl<'a> Deref for Tokens<'a> {
    type Target = [Token<'a>];
    fn deref(&self) -> &[Token<'a>] {
        &self.0
    }
}

impl<'a> Tokens<'a> {
    /// The angle brackets of a type's parameters are paired too.
    pub fn of_wgsl(text: &'a str) -> Self {
        let code = &without_wgsl_comments(text);
        let (mut tokens, mut open) = (Vec::<Token<'a>>::new(), Vec::<usize>::new());
        let (mut at, mut line, mut taken) = (0, 1, 0);
        for piece in lex::tokens(code) {
            if piece.is_code() && at >= taken {
                let index = tokens.len();
                let innermost = open.last().map_or("", |&open| tokens[open].text);
                let closes = matches!(
                    (innermost, piece.text),
                    ("(", ")") | ("[", "]") | ("{", "}") | ("<", ">" | ">=")
                );
                let length = match OPERATORS.iter().find(|op| code[at..].starts_with(**op)) {
                    Some(operator) if !closes => operator.len(),
                    _ => piece.text.len(),
                };
                taken = at + length;
                let mut token = Token {
                    text: &text[at..taken],
                    at,
                    line,
                    partner: index,
                };
                let is_generic = || {
                    tokens
                        .last()
                        .is_some_and(|last| takes_parameters(last.text))
                };
                if matches!(token.text, "(" | "[" | "{") || (token.text == "<" && is_generic()) {
                    open.push(index);
                } else if let Some(opener) = open.pop_if(|_| closes) {
                    (token.partner, tokens[opener].partner) = (opener, index);
                }
                tokens.push(token);
            }
            at += piece.text.len();
            line += piece.text.matches('\n').count();
        }
        Self(tokens)
    }

    /// Empty past the end.
    pub fn text(&self, index: usize) -> &'a str {
        self.get(index).map_or("", |token| token.text)
    }

    pub fn bytes(&self, range: &Range<usize>) -> Range<usize> {
        let last = &self[range.end - 1];
        self[range.start].at..last.at + last.text.len()
    }

    /// The tokens that start in `bytes`.
    pub fn within(&self, bytes: Range<usize>) -> Range<usize> {
        let first_from = |at| self.partition_point(|token| token.at < at);
        first_from(bytes.start)..first_from(bytes.end)
    }

    /// The indices in `range` that are inside none of its brackets. An opening bracket stands for its pair.
    pub fn outermost(&self, range: Range<usize>) -> impl Iterator<Item = usize> {
        let next = |&index: &usize| Some(self.get(index)?.partner.max(index) + 1);
        let end = range.end.min(self.len());
        std::iter::successors(Some(range.start), next).take_while(move |&index| index < end)
    }

    /// The first outermost `text` from `start` on, or the end.
    pub fn find(&self, start: usize, text: &str) -> usize {
        let mut rest = self.outermost(start..self.len());
        rest.find(|&index| self[index].text == text)
            .unwrap_or(self.len())
    }

    /// The parts of `range` between its outermost `separator`s. Empty parts are left out.
    pub fn split(&self, range: Range<usize>, separator: &str) -> Vec<Range<usize>> {
        let cuts = self.outermost(range.clone());
        let cuts = cuts.filter(|&index| self[index].text == separator);
        let mut start = range.start;
        let parts = cuts
            .chain([range.end])
            .map(|cut| std::mem::replace(&mut start, cut + 1)..cut);
        parts.filter(|part| !part.is_empty()).collect()
    }

    /// The arguments in the brackets that open at `open`.
    pub fn arguments(&self, open: usize) -> Vec<Range<usize>> {
        self.split(open + 1..self[open].partner, ",")
    }

    /// The tokens on both sides of `index`, up to the brackets around it or a token that `ends` them.
    pub fn around(&self, index: usize, ends: impl Fn(&str) -> bool) -> Range<usize> {
        let mut start = index;
        while let Some(before) = start.checked_sub(1).map(|before| &self[before])
            && before.partner < start
            && before.text != "}"
            && !ends(before.text)
        {
            start = before.partner;
        }
        let is_past =
            |&at: &usize| self[at].partner < at || self[at].text == "{" || ends(self[at].text);
        start..(self.outermost(index + 1..self.len()).find(is_past)).unwrap_or(self.len())
    }
}

pub(crate) fn is_assignment(text: &str) -> bool {
    text.ends_with('=') && !matches!(text, "==" | "!=" | "<=" | ">=")
}

fn takes_parameters(word: &str) -> bool {
    let shape = word.strip_prefix("vec").or(word.strip_prefix("mat"));
    shape.is_some_and(|shape| matches!(shape.as_bytes(), [b'2'..=b'4'] | [_, b'x', b'2'..=b'4']))
        || matches!(
            word,
            "array" | "atomic" | "binding_array" | "bitcast" | "ptr" | "var"
        )
}

/// WGSL's block comments nest, and a backslash does not continue a line comment.
/// Its rarer kinds of blank space become plain spaces too.
fn without_wgsl_comments(text: &str) -> String {
    const LINE_BREAKS: [char; 7] = ['\n', '\x0B', '\x0C', '\r', '\u{85}', '\u{2028}', '\u{2029}'];
    const DIRECTION_MARKS: [char; 2] = ['\u{200E}', '\u{200F}'];
    let (mut code, mut depth, mut rest) = (String::new(), 0, text);
    while let Some(first) = rest.chars().next() {
        let (length, is_comment) = match rest.as_bytes() {
            [b'/', b'/', ..] if depth == 0 => (rest.find(LINE_BREAKS).unwrap_or(rest.len()), true),
            [b'/', b'*', ..] => {
                depth += 1;
                (2, true)
            }
            [b'*', b'/', ..] if depth > 0 => {
                depth -= 1;
                (2, true)
            }
            _ if first == '\n' => (1, false),
            _ => (
                first.len_utf8(),
                depth > 0 || LINE_BREAKS.contains(&first) || DIRECTION_MARKS.contains(&first),
            ),
        };
        match is_comment {
            true => code.extend(std::iter::repeat_n(' ', length)),
            false => code.push(first),
        }
        rest = &rest[length..];
    }
    code
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_nest_and_type_parameters_are_brackets() {
        let text = "/* a /* é */ b */ x = f(array<vec2<f32>, 2>()[i].x >> 1 < 3 && y, z); // \\\nw";
        let tokens = Tokens::of_wgsl(text);
        let operand = tokens.around(
            tokens.iter().position(|t| t.text == "&&").unwrap(),
            |text| text == ",",
        );
        assert_eq!(
            &text[tokens.bytes(&operand)],
            "array<vec2<f32>, 2>()[i].x >> 1 < 3 && y"
        );
        assert_eq!((tokens.text(0), tokens[tokens.len() - 1].line), ("x", 2));
    }
}
