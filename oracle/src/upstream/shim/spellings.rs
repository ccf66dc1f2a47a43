//! Names that mean something else, or nothing, in the dialect that glslang compiles.

use super::{Shader, TARGET_HEIGHT};
use shaderport_plan::interface::Stage;
use shaderport_plan::lex::is_word;

/// Keywords that were plain names before the ES and the desktop version given.
const LATER_KEYWORDS: [(&str, u32, u32); 7] = [
    ("sample", 320, 400),
    ("patch", 320, 400),
    ("precise", 320, 400),
    ("subroutine", 300, 400),
    ("buffer", 310, 430),
    ("shared", 310, 140),
    ("texture", 300, 130),
];

/// Words that glslang reserves and some dialect does not. Since extensions bring many of them to
/// older versions, one counts as a name only where the shader declares it.
const RESERVED: &str = "active centroid coherent common demote filter fixed flat half input invariant \
    layout noperspective output partition readonly resource restrict sampler samplerShadow smooth \
    superp highp mediump lowp precision writeonly texture1D texture2D texture3D textureCube texture2DArray textureBuffer \
    image1D image2D image3D imageCube imageBuffer samplerBuffer";

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Profile {
    #[default]
    Core,
    Compatibility,
    Es,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Version {
    pub number: Option<u32>,
    pub profile: Profile,
}

impl Version {
    pub fn is_es(self) -> bool {
        self.profile == Profile::Es
    }
}

impl Shader {
    pub(super) fn respell(&mut self, version: Version) {
        for (keyword, since_es, since_desktop) in LATER_KEYWORDS {
            let since = if version.is_es() {
                since_es
            } else {
                since_desktop
            };
            // An extension may bring the qualifier to an older version.
            let is_qualifier = (self.places(keyword).iter())
                .any(|&at| !self.code[at].1 && is_word(self.word(at + 1)));
            if version.number.is_some_and(|number| number < since) && !is_qualifier {
                self.renamed
                    .push((format!("{keyword}_"), keyword.to_owned()));
                self.rename(keyword, &format!("{keyword}_"));
            } else {
                self.free_if_declared(keyword);
            }
        }
        RESERVED
            .split(' ')
            .for_each(|word| self.free_if_declared(word));
        let varying = if self.stage == Stage::Vertex {
            "out"
        } else {
            "in"
        };
        for (old, new) in [
            ("attribute", "in"),
            ("varying", varying),
            ("gl_VertexID", "gl_VertexIndex"),
            ("gl_InstanceID", "gl_InstanceIndex"),
            ("gl_FragDepthEXT", "gl_FragDepth"),
        ] {
            self.rename(old, new);
        }
        self.modernise_lookups();
    }

    /// Gives another name to the last function that is declared up to `line`. `None` if that was done before.
    pub fn rename_function_at(&mut self, line: usize) -> Option<()> {
        let mut line_ends = (0..self.pieces.len()).filter(|&at| self.pieces[at].ends_with('\n'));
        let end = line_ends.nth(line.checked_sub(1)?).unwrap_or(usize::MAX);
        let is_declared = |&at: &usize| {
            self.code[at].0 < end && is_built_in_type(self.word(at - 1)) && self.word(at + 1) == "("
        };
        let name = self
            .word((1..self.code.len()).rfind(is_declared)?)
            .to_owned();
        let new = format!("{name}_");
        (!self.mentions(&new)).then(|| self.define(&name, &new))
    }

    /// Vulkan's origin is always the first row in memory. OpenGL's `origin_upper_left` is the last.
    pub fn flip_frag_coord(&mut self) {
        let redeclared = self
            .declarations
            .iter()
            .filter(|found| found.name == "gl_FragCoord");
        for head in Vec::from_iter(redeclared.map(|found| found.head.clone())) {
            self.erase(head.start..head.end + 1);
        }
        self.rename("gl_FragCoord", "shaderport_FragCoord");
        self.header += &format!(
            "uniform float {TARGET_HEIGHT};\n\
             #define shaderport_FragCoord vec4(gl_FragCoord.x, {TARGET_HEIGHT} - gl_FragCoord.y, gl_FragCoord.zw)\n"
        );
    }

    /// Where `word` is declared as a variable or as a function, if it follows a built-in type.
    fn declared_at<'a>(&'a self, word: &'a str) -> impl Iterator<Item = usize> + 'a {
        (1..self.code.len()).filter(move |&at| {
            self.word(at) == word
                && is_built_in_type(self.word(at - 1))
                && matches!(self.word(at + 1), ";" | "," | "=" | "(" | ")" | "[")
        })
    }

    /// Renames `word` if the shader uses it as a name.
    fn free_if_declared(&mut self, word: &str) {
        let is_called = |shader: &Self, at: usize| shader.word(at + 1) == "(";
        // A function named after a lookup overloads it, and needs no other name.
        let is_free = |&at: &usize| !(is_called(self, at) && word.starts_with("texture"));
        let declarations: Vec<usize> = self.declared_at(word).filter(is_free).collect();
        if declarations.is_empty() {
            return;
        }
        let is_function = declarations.iter().any(|&at| is_called(self, at));
        self.renamed.push((format!("{word}_"), word.to_owned()));
        for at in self.places(word) {
            // A variable may stand beside `layout(..)` or a call of `texture`.
            if is_function || !is_called(self, at) {
                self.set(at, format!("{word}_"));
            }
        }
    }

    /// Gives the lookups that name their texture's shape the names that the core profile has.
    fn modernise_lookups(&mut self) {
        for at in 0..self.code.len() {
            let old = self.word(at);
            let Some(modern) = modern_lookup(old) else {
                continue;
            };
            // A macro may stand for the function's name alone.
            let is_alias = self.word(at.wrapping_sub(2)) == "define";
            if !(is_alias || self.word(at + 1) == "(") || self.word(at.wrapping_sub(1)) == "define"
            {
                continue;
            }
            // Desktop GLSL's `shadow2D` gives the comparison as a luminance, and ES's as a number.
            if !old.starts_with("shadow") || old.ends_with("EXT") {
                self.set(at, modern);
            } else if self.declared_at(old).next().is_none()
                && let Some(close) = self.argument_ends(at + 1).and_then(|mut ends| ends.pop())
            {
                self.set(at, format!("vec4(vec3({modern}"));
                self.set(close, ")), 1.0)");
            }
        }
    }
}

fn is_built_in_type(word: &str) -> bool {
    let shaped = word.strip_prefix(['b', 'i', 'u']).unwrap_or(word);
    let has_shape = |kind, shapes: &[&str]| {
        let rest = shaped.strip_prefix(kind);
        rest.is_some_and(|rest| shapes.iter().any(|shape| rest.starts_with(shape)))
    };
    ["void", "bool", "int", "uint", "float"].contains(&word)
        || has_shape("vec", &["2", "3", "4"])
        || has_shape("mat", &["2", "3", "4"])
        || has_shape("sampler", &["1D", "2D", "3D", "Cube"])
}

/// `textureLod` for `textureCubeLodEXT`.
fn modern_lookup(word: &str) -> Option<String> {
    let stems = ["textureSize", "texelFetch", "texture", "shadow"];
    let (stem, shaped) = (stems.iter()).find_map(|stem| Some((*stem, word.strip_prefix(stem)?)))?;
    let shapes = ["2DRect", "2DArray", "1D", "2D", "3D", "Cube"];
    let rest = shapes.iter().find_map(|shape| shaped.strip_prefix(shape))?;
    let vendors = ["EXT", "ARB", "OES"];
    let rest = (vendors.iter())
        .find_map(|vendor| rest.strip_suffix(vendor))
        .unwrap_or(rest);
    let form = rest.trim_start_matches("Proj").trim_end_matches("Offset");
    let stem = if stem == "shadow" { "texture" } else { stem };
    matches!(form, "" | "Lod" | "Grad").then(|| format!("{stem}{rest}"))
}
