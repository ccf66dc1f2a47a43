//! Damaged shaders must end as WGSL or as an error in the user's terms: no panic, and nothing that naga refuses.
//!
//! `PROPTEST_CASES` and `PROPTEST_RNG_SEED` make a longer or a different run.

use std::path::Path;
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use shaderport_translate::{Action, Language, Options, Rewrite, Source, Stage, Step, translate};

fn config() -> ProptestConfig {
    let mut config = ProptestConfig {
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(1);
    }
    config
}

/// Every shader in the repository, cut into words and single characters.
static SHADERS: LazyLock<Shaders> = LazyLock::new(|| shaders(Language::Glsl));
static HLSL_SHADERS: LazyLock<Shaders> = LazyLock::new(|| {
    let sections = include_str!("../../../tests/translator/lowerings.hlsl").split("\n//== ");
    let staged = |section: &str| {
        let (heading, text) = section.split_once('\n')?;
        Some((
            Stage::from_path(heading.split(' ').next()?.as_ref())?,
            pieces(text),
        ))
    };
    (sections.filter_map(staged).chain(shaders(Language::Hlsl))).collect()
});

type Shaders = Vec<(Stage, Vec<String>)>;

fn shaders(language: Language) -> Shaders {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let (mut pending, mut shaders) = (vec![root.join("upstream"), root.join("tests")], Vec::new());
    while let Some(path) = pending.pop() {
        if let Ok(entries) = path.read_dir() {
            let mut inside: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
            inside.sort();
            pending.extend(
                inside
                    .into_iter()
                    .filter(|path| !path.ends_with("node_modules")),
            );
        } else if Language::from_path(&path).unwrap_or_default() == language {
            let by_language = (language == Language::Hlsl).then_some(Stage::Compute);
            let read = || pieces(&String::from_utf8_lossy(&std::fs::read(&path).unwrap()));
            shaders.extend(
                Stage::from_path(&path)
                    .or(by_language)
                    .map(|stage| (stage, read())),
            );
        }
    }
    assert!(shaders.len() > 2);
    shaders
}

fn pieces(text: &str) -> Vec<String> {
    let code: Vec<char> = text
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"))
        .flat_map(|line| line.trim().chars().chain(['\n']))
        .collect();
    let in_word = |c: &char| c.is_alphanumeric() || *c == '_';
    code.chunk_by(|a, b| in_word(a) && in_word(b))
        .map(|piece| piece.iter().collect())
        .collect()
}

const WORDS: &[&str] = &[
    "float",
    "int",
    "uint",
    "bool",
    "vec2",
    "vec3",
    "ivec4",
    "uvec2",
    "mat2",
    "mat3x2",
    "void",
    "sampler2D",
    "const",
    "in",
    "out",
    "inout",
    "uniform",
    "shared",
    "struct",
    "return",
    "break",
    "continue",
    "discard",
    "if",
    "else",
    "true",
    "min",
    "dot",
    "length",
    "mix",
    "main",
    "0",
    "1",
    "2",
    "7",
    "32",
    "0u",
    "0.0",
    "1e38",
    "2147483647",
    "0xFFFFFFFF",
    "x",
    "xy",
    "zyx",
    "gl_FragCoord",
];

#[rustfmt::skip]
const HLSL_WORDS: &[&str] = &[
    "float", "int", "uint", "bool", "half", "float2", "float3", "int4", "uint2", "bool2", "float2x2", "float3x2", "void", "vector", "matrix",
    "Texture2D", "RWTexture2D", "RWStructuredBuffer", "ByteAddressBuffer", "ConstantBuffer", "SamplerState", "cbuffer", "register", "packoffset",
    "static", "const", "groupshared", "in", "out", "inout", "row_major", "struct", "typedef", "namespace", "template", "enum", "this", "sizeof",
    "return", "break", "continue", "discard", "if", "else", "for", "true", "mul", "min", "dot", "lerp", "sincos", "clip", "InterlockedAdd", "Load", "Store",
    "main", "SV_Target", "SV_Position", "0", "1", "2", "7", "32", "0u", "0.0", "1e38", "2147483647", "0xFFFFFFFF", "x", "xy", "zyx", "_m01", "_11_22",
];

const MARKS: &[&str] = &[
    "+", "-", "*", "/", "%", "<", "==", "<<", "&", "&&", "||", "^", "!", "~", "=", "+=", "*=",
    "++", ",", ";", "?", ":", ".", "(", ")", "[", "]", "{", "}", "[]", "[2]", "/*", "//", "\\\n",
    "\n#", "\u{e9}",
];

const DIRECTIVE_PARTS: &[&str] = &[
    "\n#define A ",
    "\n#define B ",
    "\n#define F(x) ",
    "\n#define G(x, y) ",
    "\n#define V(...) ",
    "\n#undef A\n",
    "\n#if ",
    "\n#ifdef A\n",
    "\n#elif ",
    "\n#else\n",
    "\n#endif\n",
    "\n#line ",
    "\n#version ",
    "\n#pragma once\n",
    "\n#",
    "\n",
    "\\\n",
    " A ",
    " B ",
    " F",
    " G(",
    " V(",
    " x ",
    " y ",
    " __VA_ARGS__ ",
    " __LINE__ ",
    " defined ",
    "##",
    "(",
    ")",
    ")",
    ",",
    "1",
    "0x",
    ".",
    "e",
    "-",
    "/",
    "<<",
    "?",
    ":",
    "\"",
    "/*",
    "*/",
    "//",
    "\u{e9}",
    "\0",
    " float ",
    ";",
];

/// Most edits swap like for like, so that the damage gets past the parser.
fn damage(pieces: &[String], vocabulary: &[&'static str], edits: &[(u8, Index, Index)]) -> String {
    let mut pieces: Vec<&str> = pieces.iter().map(String::as_str).collect();
    let is_word = |piece: &str| piece.starts_with(|c: char| c.is_alphanumeric());
    for (kind, place, choice) in edits {
        let places: Vec<usize> = (0..pieces.len())
            .filter(|&at| !pieces[at].trim().is_empty())
            .collect();
        let Some(&at) = places.get(place.index(places.len().max(1))) else {
            break;
        };
        let words: Vec<&str> = pieces
            .iter()
            .copied()
            .filter(|piece| is_word(piece))
            .chain(["x"])
            .collect();
        match kind {
            0..=4 if is_word(pieces[at]) => pieces[at] = *choice.get(&words),
            0..=9 => {
                pieces[at] = *choice.get(if is_word(pieces[at]) {
                    vocabulary
                } else {
                    MARKS
                })
            }
            10 => pieces.insert(at, *choice.get(MARKS)),
            11 => pieces[at] = "",
            12..=14 => {
                let mut lines: Vec<&[&str]> =
                    pieces.split_inclusive(|piece| *piece == "\n").collect();
                let at = place.index(lines.len());
                if *kind == 12 {
                    _ = lines.remove(at)
                } else {
                    lines.insert(at, *choice.get(&lines))
                }
                pieces = lines.concat();
            }
            _ => pieces.truncate(at),
        }
    }
    pieces.concat()
}

fn ends_well(name: &str, text: &str, stage: Stage, options: &Options) -> Result<(), TestCaseError> {
    let outcome = std::panic::catch_unwind(|| translate(&Source::new(name, text, stage), options));
    match outcome {
        Ok(Ok(translation)) => prop_assert!(translation.wgsl.contains("fn main("), "{text}"),
        Ok(Err(errors)) => {
            let is_users = errors.iter().any(|error| error.is_error())
                && !errors.to_string().contains("fault in shaderport");
            prop_assert!(is_users, "{errors}\n{text}");
        }
        Err(_) => prop_assert!(false, "panicked on:\n{text}"),
    }
    Ok(())
}

const PATTERNS: &[&str] = &[
    "$a + $b",
    "$a * $b",
    "$a < $b",
    "$a > $b",
    "$a == $b",
    "$a[$b]",
    "$a = $b",
    "$a += $b",
    "min($a, $b)",
    "$a && $b",
];
const REPLACEMENTS: &[&str] = &[
    "$a",
    "$b",
    "$b + $a",
    "$a * $a - $b",
    "$a = $b",
    "true",
    "1",
    "$a == $b ? $a : $b",
    "$b < $a",
    "$a[$b]",
];

proptest! {
    #![proptest_config(config())]

    #[test]
    fn damaged_shaders(shader: Index, edits in prop::collection::vec((0..16u8, any::<Index>(), any::<Index>()), 1..3)) {
        let (stage, pieces) = shader.get(&SHADERS);
        ends_well("fuzz.glsl", &damage(pieces, WORDS, &edits), *stage, &crate::options())?;
    }

    #[test]
    fn damaged_hlsl(shader: Index, edits in prop::collection::vec((0..16u8, any::<Index>(), any::<Index>()), 1..3)) {
        let (stage, pieces) = shader.get(&HLSL_SHADERS);
        ends_well("fuzz.hlsl", &damage(pieces, HLSL_WORDS, &edits), *stage, &crate::options())?;
    }

    #[test]
    fn hlsl_words_in_any_order(words in prop::collection::vec(prop_oneof![select(HLSL_WORDS), select(&MARKS[..23])], 0..12), in_body: bool) {
        let (outside, inside) = if in_body { (String::new(), words.join(" ")) } else { (words.join(" "), String::new()) };
        let text = format!("static float3 x;\n{outside};\nvoid main() {{ {inside}; }}");
        ends_well("fuzz.hlsl", &text, Stage::Fragment, &crate::options())?;
    }

    #[test]
    fn rewrites_on_any_hlsl(shader: Index, pattern in select(PATTERNS), with in select(REPLACEMENTS)) {
        let (stage, pieces) = shader.get(&HLSL_SHADERS);
        let mut options = crate::options();
        options.rewrites.push(Rewrite::new("fuzz", vec![Step::new(Action::replace(pattern, with), None)]));
        ends_well("fuzz.hlsl", &pieces.concat(), *stage, &options)?;
    }

    #[test]
    fn directives_in_any_order(parts in prop::collection::vec(select(DIRECTIVE_PARTS), 0..40)) {
        ends_well("fuzz.glsl", &(parts.concat() + "\nvoid main() {}"), Stage::Fragment, &crate::options())?;
    }

    #[test]
    fn rewrites_on_any_shader(shader: Index, pattern in select(PATTERNS), with in select(REPLACEMENTS), assumed: Option<bool>) {
        let (stage, pieces) = shader.get(&SHADERS);
        let action = assumed.map_or(Action::replace(pattern, with), |is| Action::assume(pattern, is));
        let mut options = crate::options();
        options.rewrites.push(Rewrite::new("fuzz", vec![Step::new(action, None)]));
        ends_well("fuzz.glsl", &pieces.concat(), *stage, &options)?;
    }
}
