//! The languages that upstream may be written in, and how a file tells which.

use std::collections::HashSet;
use std::fmt;
use std::path::Path;
use std::str::FromStr;

/// A shading language that shaderport reads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Language {
    /// Desktop, ES and Vulkan GLSL.
    #[default]
    Glsl,
    /// Shader models 5 and 6.
    Hlsl,
}

/// The words that begin a declaration in HLSL alone.
const HLSL_KEYWORDS: &[&str] = &[
    "cbuffer",
    "tbuffer",
    "groupshared",
    "SamplerState",
    "SamplerComparisonState",
];

/// The beginnings of its resources' types, after any `RW`.
const HLSL_RESOURCES: &[&str] = &[
    "Texture1D",
    "Texture2D",
    "Texture3D",
    "TextureCube",
    "StructuredBuffer",
    "ByteAddressBuffer",
    "ConstantBuffer",
];

impl Language {
    /// The language that a file's extension tells. `.frag` and `.h` tell none.
    pub fn from_path(path: &Path) -> Option<Language> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "hlsl" | "hlsli" | "fx" | "fxh" | "usf" | "ush" => Some(Language::Hlsl),
            "glsl" => Some(Language::Glsl),
            _ => None,
        }
    }

    /// The language of a file, by its extension or else by its text. A text that holds both, or shows neither, is GLSL.
    ///
    /// ```
    /// # use shaderport_webgpu::Language;
    /// let text = "float4 main() : SV_Target { return 1; }";
    /// assert_eq!(Language::detect("white.frag".as_ref(), text), Language::Hlsl);
    /// ```
    pub fn detect(path: &Path, text: &str) -> Language {
        Self::from_path(path).unwrap_or_else(|| match is_hlsl(text) {
            true => Language::Hlsl,
            false => Language::Glsl,
        })
    }

    /// As `--language` spells it.
    pub fn name(self) -> &'static str {
        match self {
            Language::Glsl => "glsl",
            Language::Hlsl => "hlsl",
        }
    }
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.name().to_uppercase())
    }
}

impl FromStr for Language {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = [Language::Glsl, Language::Hlsl]
            .into_iter()
            .find(|language| name.eq_ignore_ascii_case(language.name()));
        found.ok_or(format!(
            "unknown language `{name}`; the choices are glsl, hlsl"
        ))
    }
}

/// Weighs the words of a text that has not been preprocessed.
fn is_hlsl(text: &str) -> bool {
    let (mut hlsl, mut glsl, mut vectors, mut imitates) = (false, false, false, false);
    let (mut conditions, mut recent, mut own) = (0usize, ["", ""], HashSet::new());
    let mut tokens = tokens(text).peekable();
    while let Some(token) = tokens.next() {
        if token == "#" {
            let mut line = tokens.by_ref().take_while(|token| *token != "\n");
            match line.next() {
                Some("version") => return false,
                Some("if" | "ifdef" | "ifndef") => conditions += 1,
                Some("endif") => conditions = conditions.saturating_sub(1),
                // GLSL that imitates HLSL's vectors defines them, here or in a header.
                Some("include") => imitates = true,
                _ => {}
            }
            imitates |= line.filter(|word| is_vector(word)).count() > 0 && conditions == 0;
            continue;
        }
        if token == "\n" {
            continue;
        }
        let [before, word] = recent;
        if word == "struct" {
            own.insert(token);
        }
        if is_hlsl_alone(before, word, token) && !own.contains(word) {
            if conditions == 0 && !glsl {
                return true;
            }
            hlsl = true;
        }
        vectors |= is_vector(word) && is_word(token);
        glsl |= token.starts_with("gl_")
            || (word == "layout" && token == "(")
            || (matches!(word, "vec2" | "vec3" | "vec4") && (is_word(token) || token == "("));
        recent = [word, token];
    }
    !glsl && (hlsl || (vectors && !imitates))
}

/// Whether `word` can stand between these two tokens only in HLSL.
fn is_hlsl_alone(before: &str, word: &str, after: &str) -> bool {
    let resource = word.strip_prefix("RW").unwrap_or(word);
    let is_type = HLSL_KEYWORDS.contains(&word)
        || (HLSL_RESOURCES.iter()).any(|start| resource.starts_with(start));
    let is_system_value = (word.get(..3)).is_some_and(|start| start.eq_ignore_ascii_case("SV_"));
    (is_type && (is_word(after) || after == "<"))
        || (before == ":" && is_system_value)
        || matches!(
            (before, word, after),
            (":", "register", "(") | ("[", "numthreads", "(") | ("[", "vk", ":")
        )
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

fn is_word(token: &str) -> bool {
    token.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
}

/// Words, line ends and single marks, without the comments.
fn tokens(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        loop {
            rest = rest.trim_start_matches([' ', '\t']);
            rest = if rest.starts_with("//") {
                &rest[rest.find(['\n', '\r'])?..]
            } else if let Some(comment) = rest.strip_prefix("/*") {
                comment.split_once("*/")?.1
            } else if let Some(continued) = rest.strip_prefix('\\') {
                continued.trim_start()
            } else {
                break;
            };
        }
        let word = rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let length = word
            .unwrap_or(rest.len())
            .max(rest.chars().next()?.len_utf8());
        let token;
        (token, rest) = rest.split_at(length);
        Some(if token == "\r" { "\n" } else { token })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_extension_decides_before_the_text() {
        let hlsl = "cbuffer C { float x; };";
        assert_eq!(Language::detect("a.glsl".as_ref(), hlsl), Language::Glsl);
        assert_eq!(Language::detect("a.HLSLI".as_ref(), ""), Language::Hlsl);
    }

    #[test]
    fn the_text_tells_hlsl() {
        for text in [
            "Texture2D<float> depth;",
            "// Old line ends.\r#define A\rcbuffer C { float x; };",
            "#include \"a.h\"\n[numthreads(8, 8, 1)] void main() {}",
            "#ifndef GUARD\nfloat f(float4 p : SV_Position);\n#endif",
            "float3 twice(float3 v) { return 2 * v; }",
        ] {
            assert!(is_hlsl(text), "{text}");
        }
    }

    #[test]
    fn a_text_with_both_or_neither_is_glsl() {
        for text in [
            "void main() {}",
            "// cbuffer C\n/* Texture2D t; */ float x;",
            "#ifdef HLSL\nTexture2D t;\n#else\nuniform vec4 t;\n#endif",
            "#define float3 vec3\nfloat3 twice(float3 v) { return v + v; }",
            "#version 450\nfloat3 slip;",
            "struct Texture2D { int id; }; Texture2D t;",
        ] {
            assert!(!is_hlsl(text), "{text}");
        }
    }
}
