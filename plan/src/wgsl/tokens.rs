//! WGSL as tokens with their brackets paired, and as a list of declarations: enough structure to mark
//! or change a shader, and to hold it to its limits before it is parsed. The text need not be valid.

use std::collections::{HashMap, HashSet};
use std::ops::{Deref, Range};

const OPERATORS: [&str; 21] = [
    "<<=", ">>=", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "++", "--", "->", "+=", "-=",
    "*=", "/=", "%=", "&=", "|=", "^=",
];
/// Each of these ends a line comment.
const LINE_BREAKS: [char; 7] = ['\n', '\x0B', '\x0C', '\r', '\u{85}', '\u{2028}', '\u{2029}'];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Space,
    Comment,
    Word,
    Number,
    Symbol,
}

/// What `text` starts with, and its length. Block comments nest in WGSL, and not in GLSL.
fn classify(text: &str, comments_nest: bool) -> (Class, usize) {
    let is_blank = |c: char| c.is_whitespace() || matches!(c, '\u{200E}' | '\u{200F}');
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_' || !(c.is_ascii() || is_blank(c));
    let until = |stop: &dyn Fn(char) -> bool| text.find(stop).unwrap_or(text.len());
    match text.as_bytes() {
        [b'/', b'/', ..] => (Class::Comment, until(&|c| LINE_BREAKS.contains(&c))),
        [b'/', b'*', ..] => (Class::Comment, comment_length(text, comments_nest)),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Class::Number, number_length(text)),
        _ if text.starts_with(is_blank) => (Class::Space, until(&|c| !is_blank(c))),
        _ if text.starts_with(is_in_word) => (Class::Word, until(&|c| !is_in_word(c))),
        _ => {
            let operator = OPERATORS.iter().find(|op| text.starts_with(**op));
            (Class::Symbol, operator.map_or(1, |op| op.len()))
        }
    }
}

fn comment_length(text: &str, nests: bool) -> usize {
    let (mut depth, mut at) = (1, 2);
    while depth > 0 && at < text.len() {
        match text.as_bytes()[at..] {
            [b'/', b'*', ..] if nests => (depth, at) = (depth + 1, at + 2),
            [b'*', b'/', ..] => (depth, at) = (depth - 1, at + 2),
            _ => at += 1,
        }
    }
    at
}

fn number_length(text: &str) -> usize {
    let is_hex = text.starts_with("0x") || text.starts_with("0X");
    let continues = |&(at, c): &(usize, char)| {
        let signs_exponent = matches!(c, '+' | '-') && !is_hex && text[..at].ends_with(['e', 'E']);
        c.is_ascii_alphanumeric() || c == '.' || signs_exponent
    };
    text.char_indices().take_while(continues).count()
}

/// All of `text` in order, with its blank space and its comments.
pub fn pieces(mut text: &str, comments_nest: bool) -> impl Iterator<Item = (Class, &str)> {
    std::iter::from_fn(move || {
        let (class, length) = (!text.is_empty()).then(|| classify(text, comments_nest))?;
        let piece;
        (piece, text) = text.split_at(length);
        Some((class, piece))
    })
}

pub fn has_loop(text: &str) -> bool {
    pieces(text, true).any(|(_, word)| matches!(word, "for" | "while" | "loop"))
}

/// A word, a number or a symbol.
#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub class: Class,
    pub text: &'a str,
    /// The byte at which it starts.
    pub at: usize,
    /// Counted from 1.
    pub line: usize,
    /// The index of the bracket that matches it. Any other token has its own.
    pub partner: usize,
}

/// One at the top of a module. Its numbers are indexes of tokens.
#[derive(Clone, Debug)]
pub struct Declaration<'a> {
    pub keyword: &'a str,
    pub name: &'a str,
    /// Its first attribute, or else its keyword.
    pub start: usize,
    /// From its name to its end.
    pub tokens: Range<usize>,
}

pub struct Tokens<'a>(Vec<Token<'a>>);

impl<'a> Deref for Tokens<'a> {
    type Target = [Token<'a>];
    fn deref(&self) -> &[Token<'a>] {
        &self.0
    }
}

impl<'a> Tokens<'a> {
    /// The angle brackets of a type's parameters are paired too.
    pub fn new(text: &'a str) -> Self {
        let (mut tokens, mut open) = (Vec::<Token<'a>>::new(), Vec::<usize>::new());
        let (mut at, mut line) = (0, 1);
        while at < text.len() {
            let (class, mut length) = classify(&text[at..], true);
            let innermost = open.last().map_or("", |&open| tokens[open].text);
            if innermost == "<" && text[at..].starts_with(">>") {
                length = 1;
            }
            let (piece, index) = (&text[at..at + length], tokens.len());
            let closes = matches!(
                (innermost, piece),
                ("(", ")") | ("[", "]") | ("{", "}") | ("<", ">" | ">=")
            );
            let mut partner = index;
            let is_generic = || tokens.last().is_some_and(|it| takes_parameters(it.text));
            if matches!(piece, "(" | "[" | "{") || (piece == "<" && is_generic()) {
                open.push(index);
            } else if let Some(opener) = open.pop_if(|_| closes) {
                (partner, tokens[opener].partner) = (opener, index);
            }
            if !matches!(class, Class::Space | Class::Comment) {
                tokens.push(Token {
                    class,
                    text: piece,
                    at,
                    line,
                    partner,
                });
            }
            at += length;
            line += piece.matches('\n').count();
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

    pub fn past_attributes(&self, mut index: usize) -> usize {
        while self.text(index) == "@" {
            index += 2;
            if self.text(index) == "(" {
                index = self[index].partner + 1;
            }
        }
        index
    }

    /// Those that have a name, in order.
    pub fn declarations(&self) -> Vec<Declaration<'a>> {
        let (mut found, mut start) = (Vec::new(), 0);
        while start < self.len() {
            let first = self.past_attributes(start);
            let keyword = self.text(first);
            let last = self.find(
                first,
                if matches!(keyword, "fn" | "struct") {
                    "{"
                } else {
                    ";"
                },
            );
            let end = self.get(last).map_or(last, |it| it.partner.max(last) + 1);
            let name = match self.text(first + 1) {
                "<" => self[first + 1].partner + 1,
                _ => first + 1,
            };
            if matches!(
                keyword,
                "fn" | "struct" | "const" | "override" | "alias" | "var"
            ) && name < last
            {
                found.push(Declaration {
                    keyword,
                    name: self.text(name),
                    start,
                    tokens: name..end,
                });
            }
            start = end;
        }
        found
    }

    /// The declarations called `roots` and those that they use, in order. Names are matched without scopes.
    pub fn reachable(&self, roots: &[&str]) -> Vec<Declaration<'a>> {
        let mut all = self.declarations();
        let by_name: HashMap<_, _> = all.iter().map(|own| (own.name, own.clone())).collect();
        let mut waiting = Vec::from_iter(roots.iter().filter_map(|name| by_name.get(name)));
        let mut live = HashSet::new();
        while let Some(own) = waiting.pop() {
            if live.insert(own.name) {
                let uses = (own.start..own.tokens.end).filter_map(|index| {
                    let is_call = self.text(index + 1) == "(";
                    let used = by_name.get(self.text(index))?;
                    (self.text(index.wrapping_sub(1)) != "." && (is_call || used.keyword != "fn"))
                        .then_some(used)
                });
                waiting.extend(uses);
            }
        }
        all.retain(|own| live.contains(own.name));
        all
    }
}

pub fn is_assignment(text: &str) -> bool {
    text.ends_with('=') && !matches!(text, "==" | "!=" | "<=" | ">=")
}

fn takes_parameters(word: &str) -> bool {
    let shape = word.strip_prefix("vec").or(word.strip_prefix("mat"));
    shape.is_some_and(|shape| matches!(shape.as_bytes(), [b'2'..=b'4'] | [_, b'x', b'2'..=b'4']))
        || word.starts_with("texture_storage_")
        || matches!(
            word,
            "array" | "atomic" | "binding_array" | "bitcast" | "ptr" | "var"
        )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_numbers_comments_and_operators() {
        let texts = Vec::from_iter(pieces("a.x>=1e-3-.5/*é**/é//z\n/* open", true).map(|it| it.1));
        let expected = [
            "a", ".", "x", ">=", "1e-3", "-", ".5", "/*é**/", "é", "//z", "\n", "/* open",
        ];
        assert_eq!(texts, expected);
    }

    #[test]
    fn comments_nest_and_type_parameters_are_brackets() {
        let text = "/* a /* é */ b */ x = f(array<vec2<f32>, 2>()[i].x >> 1 < 3 && y, z); // \\\nw";
        let tokens = Tokens::new(text);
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
