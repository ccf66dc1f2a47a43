//! A loose tokeniser for GLSL and WGSL alike, enough to colour code and to change one token of it.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Space,
    Comment,
    Word,
    Number,
    Symbol,
}

pub struct Token<'a> {
    pub class: Class,
    pub start: usize,
    pub text: &'a str,
}

const LONG_SYMBOLS: [&str; 21] = [
    "<<=", ">>=", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "++", "--", "->", "+=", "-=",
    "*=", "/=", "%=", "&=", "|=", "^=",
];

/// Each of these ends a line comment in WGSL.
const LINE_BREAKS: [char; 7] = ['\n', '\x0B', '\x0C', '\r', '\u{85}', '\u{2028}', '\u{2029}'];

/// Every byte of `code` is in exactly one token.
pub fn tokens(code: &str) -> Vec<Token<'_>> {
    let mut found = Vec::new();
    let mut start = 0;
    while let Some(first) = code[start..].chars().next() {
        let (class, length) = classify(first, &code[start..]);
        found.push(Token {
            class,
            start,
            text: &code[start..start + length],
        });
        start += length;
    }
    found
}

pub fn has_loop(code: &str) -> bool {
    let is_loop = |token: &Token| {
        token.class == Class::Word && matches!(token.text, "for" | "while" | "loop")
    };
    tokens(code).iter().any(is_loop)
}

fn classify(first: char, rest: &str) -> (Class, usize) {
    let until = |stop: fn(char) -> bool| rest.find(stop).unwrap_or(rest.len());
    if first.is_whitespace() {
        (Class::Space, until(|c| !c.is_whitespace()))
    } else if rest.starts_with("//") {
        (Class::Comment, until(|c| LINE_BREAKS.contains(&c)))
    } else if let Some(inside) = rest.strip_prefix("/*") {
        (
            Class::Comment,
            inside.find("*/").map_or(rest.len(), |end| end + 4),
        )
    } else if rest
        .strip_prefix('.')
        .unwrap_or(rest)
        .starts_with(|c: char| c.is_ascii_digit())
    {
        (Class::Number, number_length(rest))
    } else if first.is_alphabetic() || first == '_' {
        (Class::Word, until(|c| !c.is_alphanumeric() && c != '_'))
    } else {
        let long = LONG_SYMBOLS
            .iter()
            .find(|symbol| rest.starts_with(**symbol));
        (
            Class::Symbol,
            long.map_or(first.len_utf8(), |symbol| symbol.len()),
        )
    }
}

fn number_length(rest: &str) -> usize {
    let is_hex = rest.starts_with("0x") || rest.starts_with("0X");
    let continues = |&(at, c): &(usize, char)| {
        let signs_exponent = matches!(c, '+' | '-') && !is_hex && rest[..at].ends_with(['e', 'E']);
        c.is_ascii_alphanumeric() || c == '.' || signs_exponent
    };
    rest.char_indices().take_while(continues).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_numbers_comments_and_operators() {
        let texts: Vec<_> = tokens("a.x>=1e-3-.5/*é**/é//z\n/* open")
            .iter()
            .map(|token| token.text)
            .collect();
        assert_eq!(
            texts,
            [
                "a", ".", "x", ">=", "1e-3", "-", ".5", "/*é**/", "é", "//z", "\n", "/* open"
            ]
        );
    }
}
