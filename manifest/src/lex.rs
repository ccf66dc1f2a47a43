//! Just enough of a GLSL lexer to edit text token by token. Joined, the tokens are the text.

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub text: &'a str,
}

impl Token<'_> {
    fn is_comment(&self) -> bool {
        self.text.starts_with("//") || self.text.starts_with("/*")
    }

    pub fn is_code(&self) -> bool {
        !self.is_comment() && !self.text.starts_with("\\\n") && !self.text.trim().is_empty()
    }
}

pub fn is_word(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphabetic() || c == '_')
}

/// Line ends must be line feeds. Each is a token of its own unless a backslash escapes it.
pub fn tokens(mut text: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    while !text.is_empty() {
        let (token, rest) = text.split_at(first_length(text));
        tokens.push(Token { text: token });
        text = rest;
    }
    tokens
}

/// The tokens of `text` that are neither spaces nor comments.
pub fn code(text: &str) -> impl Iterator<Item = &str> {
    let code = tokens(text).into_iter().filter(Token::is_code);
    code.map(|token| token.text)
}

fn first_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let until =
        |ends: &dyn Fn(usize) -> bool| (1..bytes.len()).find(|&at| ends(at)).unwrap_or(bytes.len());
    let in_word =
        |at: usize| bytes[at].is_ascii_alphanumeric() || bytes[at] == b'_' || !bytes[at].is_ascii();
    match bytes {
        [b'/', b'/', ..] => until(&|at| bytes[at] == b'\n' && bytes[at - 1] != b'\\'),
        [b'/', b'*', ..] => text[2..].find("*/").map_or(text.len(), |at| at + 4),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => until(&|at| {
            let exponent_sign = b"+-".contains(&bytes[at]) && b"eE".contains(&bytes[at - 1]);
            !(in_word(at) || bytes[at] == b'.' || (exponent_sign && !text.starts_with("0x")))
        }),
        [b' ' | b'\t', ..] => until(&|at| !b" \t".contains(&bytes[at])),
        [b'\\', b'\n', ..]
        | [b'&', b'&', ..]
        | [b'|', b'|', ..]
        | [b'<' | b'>' | b'=' | b'!', b'=', ..] => 2,
        _ if is_word(text) => until(&|at| !in_word(at)),
        _ => text.chars().next().map_or(0, char::len_utf8),
    }
}

/// The text with each comment blanked and its lines kept. Drivers stumble on odd bytes in comments.
pub fn without_comments(text: &str) -> String {
    let mut code = String::with_capacity(text.len());
    // Line ends inside a comment move to the next real one, so that a directive stays on one line.
    let mut owed = 0;
    for token in tokens(text) {
        if token.is_comment() {
            owed += token.text.matches('\n').count();
            code.push(' ');
        } else if token.text == "\n" {
            code += &"\n".repeat(1 + std::mem::take(&mut owed));
        } else {
            code += token.text;
        }
    }
    code
}

/// Whether `text` has `word` in it as a whole name.
pub fn mentions(text: &str, word: &str) -> bool {
    words(text).any(|part| part == word)
}

/// The runs of letters, digits and underscores in a text of any language.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
}
