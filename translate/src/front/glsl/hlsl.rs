//! Recognises HLSL, whose first syntax error would tell the reader nothing.

use crate::diagnostic::Problem;
use crate::front::preprocess::{Token, TokenKind};
use rustc_hash::FxHashSet;

/// The words that begin a declaration in HLSL alone.
const KEYWORDS: &[&str] = &[
    "cbuffer",
    "tbuffer",
    "groupshared",
    "SamplerState",
    "SamplerComparisonState",
];

/// The beginnings of its resources' types, after any `RW`.
const RESOURCES: &[&str] = &[
    "Texture1D",
    "Texture2D",
    "Texture3D",
    "TextureCube",
    "StructuredBuffer",
    "ByteAddressBuffer",
    "ConstantBuffer",
];

/// The error for a unit that failed as GLSL, if it is HLSL.
pub(super) fn recognise(tokens: &[Token]) -> Option<Problem> {
    // GLSL that imitates HLSL may declare such a name itself.
    let own: FxHashSet<&str> = (tokens.windows(2))
        .filter(|pair| pair[0].text == "struct")
        .map(|pair| pair[1].text.as_str())
        .collect();
    let text = |at: usize| tokens.get(at).map_or("", |token| token.text.as_str());
    let is_word = |at: usize| {
        tokens
            .get(at)
            .is_some_and(|token| token.kind == TokenKind::Word)
    };
    let is_sure = |&at: &usize| {
        let word = text(at);
        let resource = word.strip_prefix("RW").unwrap_or(word);
        let is_type =
            KEYWORDS.contains(&word) || RESOURCES.iter().any(|start| resource.starts_with(start));
        let is_annotation = word.to_ascii_uppercase().starts_with("SV_")
            || (word == "register" && text(at + 1) == "(");
        (is_type && !own.contains(word) && (is_word(at + 1) || text(at + 1) == "<"))
            || (at > 0 && text(at - 1) == ":" && is_annotation)
            || (at > 0 && text(at - 1) == "[" && word == "numthreads" && text(at + 1) == "(")
    };
    // A lone `float3` in GLSL is a slip, and gets the ordinary error.
    let is_glsl = |token: &Token| {
        token.text.starts_with("gl_") || matches!(&*token.text, "vec2" | "vec3" | "vec4")
    };
    let declares_vector =
        |&at: &usize| is_vector(text(at)) && !own.contains(text(at)) && is_word(at + 1);
    let found = (0..tokens.len()).find(is_sure).or_else(|| {
        (0..tokens.len())
            .find(declares_vector)
            .filter(|_| !tokens.iter().any(is_glsl))
    })?;
    let problem = tokens[found].error("this is HLSL, which shaderport does not read");
    Some(problem.help("use the shader's GLSL version; if one file holds both, select GLSL with -D"))
}

/// `float4`, `half3x3` and their kin.
fn is_vector(word: &str) -> bool {
    let mut shapes = ["float", "half", "int", "uint", "min16float"]
        .iter()
        .filter_map(|scalar| word.strip_prefix(scalar));
    shapes.any(|shape| {
        matches!(
            shape.as_bytes(),
            [b'2'..=b'4'] | [b'2'..=b'4', b'x', b'2'..=b'4']
        )
    })
}
