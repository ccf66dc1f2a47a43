//! Splits one text into lexemes. It never fails: what is wrong matters only in live code.

use std::sync::Arc;

use lang_util::SmolStr;

use crate::source::{FileId, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Lexeme {
    Word,
    Int,
    Float,
    Punct,
    Quoted,
    /// A character that GLSL does not have.
    Stray,
    Comment,
    UnclosedComment,
    Newline,
    End,
}

pub(super) struct Lexer {
    file: FileId,
    text: Arc<str>,
    at: usize,
    /// Whether `$name` is a word, as in the patterns of rewrites.
    holes: bool,
    /// Whether the last lexeme has a backslash and line end inside it.
    spliced: bool,
}

impl Lexer {
    pub fn new(file: FileId, text: Arc<str>, holes: bool) -> Self {
        Self {
            file,
            text,
            at: 0,
            holes,
            spliced: false,
        }
    }

    pub fn file(&self) -> FileId {
        self.file
    }

    pub fn raw(&self, span: Span) -> &str {
        &self.text[span.start as usize..span.end as usize]
    }

    /// The spelling of the lexeme just read.
    pub fn spelling(&self, span: Span) -> SmolStr {
        if self.spliced {
            self.raw(span).replace("\\\n", "").into()
        } else {
            self.raw(span).into()
        }
    }

    /// The next byte after any line continuations, and the offset past it. Zero at the end.
    #[inline]
    fn peek_at(&self, mut at: usize) -> (u8, usize) {
        let bytes = self.text.as_bytes();
        loop {
            match bytes.get(at) {
                Some(b'\\') if bytes.get(at + 1) == Some(&b'\n') => at += 2,
                Some(&byte) => return (byte, at + 1),
                None => return (0, at),
            }
        }
    }

    /// Whether `byte` follows with no space before it.
    pub fn touches(&self, byte: u8) -> bool {
        self.peek_at(self.at).0 == byte
    }

    #[inline]
    fn eat_if(&mut self, wanted: impl Fn(u8) -> bool) -> bool {
        let (byte, after) = self.peek_at(self.at);
        let found = wanted(byte);
        if found {
            self.spliced |= after != self.at + 1;
            self.at = after;
        }
        found
    }

    fn eat(&mut self, wanted: u8) -> bool {
        self.eat_if(|byte| byte == wanted)
    }

    fn eat_word(&mut self) {
        while self.eat_if(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {}
    }

    fn skip_space(&mut self) {
        loop {
            match &self.text.as_bytes()[self.at..] {
                // A tool that writes C strings leaves a NUL at the end.
                [b' ' | b'\t' | 0x0b | 0x0c, ..] | [0] => self.at += 1,
                // Files joined into one keep their byte-order marks.
                [0xef, 0xbb, 0xbf, ..] => self.at += 3,
                [b'\\', rest @ ..] => {
                    let blanks = rest
                        .iter()
                        .take_while(|byte| matches!(byte, b' ' | b'\t'))
                        .count();
                    if rest.get(blanks) != Some(&b'\n') {
                        return;
                    }
                    self.at += blanks + 2;
                }
                _ => return,
            }
        }
    }

    pub fn next(&mut self) -> (Lexeme, Span) {
        self.skip_space();
        self.spliced = false;
        let start = self.at;
        let lexeme = self.lexeme();
        (lexeme, Span::new(self.file, start as u32, self.at as u32))
    }

    fn lexeme(&mut self) -> Lexeme {
        let Some(&first) = self.text.as_bytes().get(self.at) else {
            return Lexeme::End;
        };
        self.at += 1;
        match first {
            b'\n' => return Lexeme::Newline,
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => return self.word(),
            b'$' if self.holes => return self.word(),
            b'0'..=b'9' => return self.number(first),
            b'.' if self.peek_at(self.at).0.is_ascii_digit() => return self.number(first),
            b'/' if self.eat(b'/') => return self.line_comment(),
            b'/' if self.eat(b'*') => return self.block_comment(),
            b'"' => return self.quoted(),
            b'+' | b'-' | b'&' | b'|' | b'^' => _ = self.eat(first) || self.eat(b'='),
            b'<' | b'>' => _ = (self.eat(first), self.eat(b'=')),
            b'*' | b'/' | b'%' | b'=' | b'!' => _ = self.eat(b'='),
            b'#' => _ = self.eat(b'#'),
            b'(' | b')' | b'[' | b']' | b'{' | b'}' | b'.' | b',' | b';' | b':' | b'?' | b'~' => {}
            _ => {
                while !self.text.is_char_boundary(self.at) {
                    self.at += 1;
                }
                return Lexeme::Stray;
            }
        }
        Lexeme::Punct
    }

    fn word(&mut self) -> Lexeme {
        self.eat_word();
        Lexeme::Word
    }

    /// Unlike in C, `0x1e+3` is a sum. Any letters that follow belong to the number, as its suffix.
    fn number(&mut self, first: u8) -> Lexeme {
        if first == b'0' && self.eat_if(|byte| matches!(byte, b'x' | b'X')) {
            self.eat_word();
            return Lexeme::Int;
        }
        while self.eat_if(|byte| byte.is_ascii_digit()) {}
        let mut float = first == b'.' || self.eat(b'.');
        while self.eat_if(|byte| byte.is_ascii_digit()) {}
        let before_exponent = self.at;
        if self.eat_if(|byte| matches!(byte, b'e' | b'E')) {
            self.eat_if(|byte| matches!(byte, b'+' | b'-'));
            if self.eat_if(|byte| byte.is_ascii_digit()) {
                float = true;
            } else {
                self.at = before_exponent;
            }
        }
        // HLSL spells infinity `1.#INF`.
        if float && self.text[self.at..].starts_with("#INF") {
            self.at += 1;
        }
        // Drivers read `1f` as a float.
        float |= self.eat_if(|byte| matches!(byte, b'f' | b'F'));
        self.eat_word();
        if float { Lexeme::Float } else { Lexeme::Int }
    }

    fn line_comment(&mut self) -> Lexeme {
        while let Some(length) = self.text[self.at..].find('\n') {
            self.at += length;
            if self.text.as_bytes()[self.at - 1] != b'\\' {
                return Lexeme::Comment;
            }
            self.at += 1;
        }
        self.at = self.text.len();
        Lexeme::Comment
    }

    fn block_comment(&mut self) -> Lexeme {
        while let Some(length) = self.text[self.at..].find('*') {
            self.at += length + 1;
            if self.eat(b'/') {
                return Lexeme::Comment;
            }
        }
        self.at = self.text.len();
        Lexeme::UnclosedComment
    }

    fn quoted(&mut self) -> Lexeme {
        let start = self.at;
        while self.eat_if(|byte| !matches!(byte, b'"' | b'\n' | 0)) {}
        if self.eat(b'"') {
            return Lexeme::Quoted;
        }
        (self.at, self.spliced) = (start, false);
        Lexeme::Stray
    }
}
