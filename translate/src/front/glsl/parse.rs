//! Runs glsl-lang's grammar over our tokens. A position is a token's index.

use super::tokens;
use crate::diagnostic::Problem;
use crate::front::preprocess::{Preprocessed, TokenKind};
use glsl_lang::ast;
use glsl_lang::lexer::{HasLexerError, Token, min::LexicalError};
use glsl_lang::parse::{HasParser, LangParser, ParseContext};
use lalrpop_util::ParseError;
use lang_util::position::LexerPosition;

/// Words that bring a grammar of their own, with the feature that each belongs to.
const EXTENSION_WORDS: [(&str, &str); 9] = [
    ("buffer_reference", "buffer references"),
    ("pervertexEXT", "per-vertex inputs"),
    ("pervertexNV", "per-vertex inputs"),
    ("perprimitiveEXT", "mesh shaders"),
    ("subroutine", "subroutines"),
    ("__pixel_localEXT", "pixel local storage"),
    ("__pixel_local_inEXT", "pixel local storage"),
    ("__pixel_local_outEXT", "pixel local storage"),
    ("tensorARM", "tensors"),
];

pub(super) fn unit(unit: &Preprocessed) -> Result<ast::TranslationUnit, Problem> {
    let tokens = tokens::for_grammar(unit, true)?;
    if tokens.is_empty() {
        Ok(ast::TranslationUnit(Vec::new()))
    } else {
        run(unit, tokens)
    }
}

/// It is parsed as the one statement of a function, which spares the build a second parser.
pub(crate) fn expression(unit: &Preprocessed) -> Result<ast::Expr, Problem> {
    let inner = tokens::for_grammar(unit, false)?;
    let Some(first) = inner.first().map(|token| token.0) else {
        return Err(ended(unit));
    };
    if let Some((at, _)) = inner
        .iter()
        .find(|token| matches!(token.1, Token::Semicolon | Token::LeftBrace))
    {
        return Err(unexpected(unit, *at as usize, &[]));
    }
    let opening = [
        Token::Void,
        Token::Identifier("f".into()),
        Token::LeftParen,
        Token::RightParen,
        Token::LeftBrace,
        Token::Return,
    ];
    let closing =
        [Token::Semicolon, Token::RightBrace].map(|token| (unit.tokens.len() as u32, token));
    let wrapped = opening
        .map(|token| (first, token))
        .into_iter()
        .chain(inner)
        .chain(closing);
    let parsed = run(unit, wrapped.collect())?.0.pop();
    if let Some(ast::ExternalDeclarationData::FunctionDefinition(mut function)) =
        parsed.map(ast::Node::into_inner)
        && let Some(statement) = function.content.statement.content.statement_list.pop()
        && let ast::StatementData::Jump(jump) = statement.content
        && let ast::JumpStatementData::Return(Some(value)) = jump.content
    {
        return Ok(*value);
    }
    Err(ended(unit))
}

/// The tokens are made before parsing starts, so reading one cannot fail.
struct Feed(std::vec::IntoIter<(u32, Token)>);

impl HasLexerError for Feed {
    type Error = LexicalError;
}

impl Iterator for Feed {
    type Item = Result<(LexerPosition, Token, LexerPosition), LexicalError>;

    fn next(&mut self) -> Option<Self::Item> {
        let position = |index: u32| LexerPosition::new(Default::default(), index.into());
        self.0
            .next()
            .map(|(index, token)| Ok((position(index), token, position(index + 1))))
    }
}

fn run(unit: &Preprocessed, tokens: Vec<(u32, Token)>) -> Result<ast::TranslationUnit, Problem> {
    let parser = <<ast::TranslationUnit as HasParser>::Parser as LangParser>::new();
    LangParser::parse(
        &parser,
        ParseContext::default(),
        &mut Feed(tokens.into_iter()),
    )
    .map_err(|error| match error {
        ParseError::UnrecognizedToken {
            token: (at, ..),
            expected,
        } => unexpected(unit, at.offset.into(), &expected),
        ParseError::ExtraToken { token: (at, ..) } | ParseError::InvalidToken { location: at } => {
            unexpected(unit, at.offset.into(), &[])
        }
        ParseError::UnrecognizedEof { .. } | ParseError::User { .. } => ended(unit),
    })
}

fn ended(unit: &Preprocessed) -> Problem {
    match unit.tokens.last() {
        Some(last) => last.error(format!(
            "the code ends after `{}`, with something still open",
            last.text
        )),
        None => Problem::unplaced("an expression is missing"),
    }
}

fn unexpected(unit: &Preprocessed, index: usize, expected: &[String]) -> Problem {
    let Some(token) = unit.tokens.get(index) else {
        return ended(unit);
    };
    let before = unit.tokens[..index].iter().rev();
    let before = before.take_while(|token| !matches!(token.text.as_str(), ";" | "{" | "}"));
    for word in std::iter::once(token).chain(before) {
        if let Some((_, feature)) = EXTENSION_WORDS.iter().find(|entry| word.text == entry.0) {
            return word.error(format!("WebGPU has no {feature}"));
        }
    }
    let problem = token.error(format!("syntax error: unexpected `{}`", token.text));
    match index.checked_sub(1).map(|before| &unit.tokens[before]) {
        Some(before) if token.newline_before && expected.iter().any(|word| word == "\";\"") => {
            problem.label(before.site, "is a `;` missing after this?")
        }
        // An unknown macro in front of a declaration, as in `EXPORT float f()`.
        _ => (unit.tokens[..=index].iter().rev().take(3))
            .take_while(|token| token.kind == TokenKind::Word)
            .fold(problem, |problem, word| problem.perhaps_macro(&word.text)),
    }
}
