//! Token-level edits, for dialect only, that make upstream acceptable to a GL driver or to glslang.
//!
//! Everything is compiled as `#version 450`, because under an ES version drivers lower `mediump`
//! to 16 bits. The one edit of behaviour is the clamp of loads that the manifest declares: an
//! out-of-range load gives zero on both sides, so a raw reference would reward a missing clamp.
//! The Vulkan reference clamps in SPIR-V instead.

mod constants;
mod spellings;

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use shaderport_manifest::Format;

use super::lex::{is_word, tokens, without_comments};
use crate::plan::interface::Stage;
use crate::{Edit, ReferenceApi};
use spellings::Version;

const LOADS: [&str; 3] = ["texelFetch", "texelFetchOffset", "imageLoad"];
const CLAMPED_LOADS: &str = "\
#define shaderport_texelFetch(s, p, l) texelFetch(s, clamp(p, ivec2(0), textureSize(s, 0) - 1), l)
#define shaderport_texelFetchOffset(s, p, l, o) shaderport_texelFetch(s, (p) + (o), l)
#define shaderport_imageLoad(i, p) imageLoad(i, clamp(p, ivec2(0), imageSize(i) - 1))
";
/// Layout qualifiers that GL lacks, or whose job the backend does through the API.
const NOT_IN_GL: [&str; 7] = [
    "set",
    "binding",
    "push_constant",
    "constant_id",
    "local_size_x_id",
    "local_size_y_id",
    "local_size_z_id",
];
/// Layout qualifiers that Vulkan lacks, and that of subpass inputs, which become textures.
const NOT_IN_VULKAN: [&str; 3] = ["shared", "packed", "input_attachment_index"];

/// What the manifest says about one pass.
pub(crate) struct Settings {
    pub api: ReferenceApi,
    pub defines: Vec<(String, String)>,
    /// Specialization constants with their values, the pass's own first.
    pub constants: Vec<(String, String)>,
    /// The samplers and images whose loads are clamped. `None` clamps every load.
    pub clamped: Option<Vec<String>>,
    /// Image name to its layout qualifier, for those declared with none.
    pub formats: HashMap<String, &'static str>,
    /// The images whose declared format gives way to that in `formats`.
    pub overridden: Vec<String>,
    /// The names of the target's features.
    pub features: Vec<String>,
}

/// A declaration outside any function: a variable or a block.
struct Declaration {
    /// Everything before the block's brace or the end, as indexes of code tokens.
    head: Range<usize>,
    name: String,
    is_block: bool,
    instance: Option<String>,
}

pub(crate) struct Shader {
    file: String,
    stage: Stage,
    before: String,
    /// Every token; an edit changes one in place and never adds a line.
    pieces: Vec<String>,
    /// The pieces that are code, and whether each is part of a directive.
    code: Vec<(usize, bool)>,
    declarations: Vec<Declaration>,
    header: String,
    /// Each name that was changed: what it is now, and what it was.
    renamed: Vec<(String, String)>,
    /// Blocks that were push constants, and so changed their layout.
    pub relaid: Vec<String>,
    /// Whether any load is left as upstream wrote it.
    pub has_raw_loads: bool,
    /// A specialization constant that has a value is declared in a way that hides it, such as by a macro.
    pub misses_constant: bool,
}

impl Shader {
    pub fn new(file: &str, text: &str, stage: Stage, settings: &Settings) -> Self {
        let mut shader = Self::unedited(file, text, stage);
        shader.edit_directives(settings);
        shader.edit_declarations(settings);
        shader.drop_hints();
        let everything = 0..shader.code.len();
        if settings.api == ReferenceApi::Gl {
            shader.edit_loads(settings);
            shader.specialise(&settings.constants);
            shader.drop_layouts(everything, &NOT_IN_GL);
        } else {
            shader.drop_layouts(everything, &NOT_IN_VULKAN);
        }
        shader
    }

    pub fn unedited(file: &str, text: &str, stage: Stage) -> Self {
        let before = without_comments(text);
        let (mut pieces, mut code, mut in_directive) = (Vec::new(), Vec::new(), false);
        for (index, token) in tokens(&before).into_iter().enumerate() {
            in_directive = token.text == "#" || (in_directive && token.text != "\n");
            if token.is_code() {
                code.push((index, in_directive));
            }
            pieces.push(token.text.to_owned());
        }
        let mut shader = Self {
            file: file.to_owned(),
            stage,
            before,
            pieces,
            code,
            declarations: Vec::new(),
            header: "#version 450\n".into(),
            renamed: Vec::new(),
            relaid: Vec::new(),
            has_raw_loads: false,
            misses_constant: false,
        };
        shader.declarations = shader.find_declarations();
        shader
    }

    pub fn text(&self) -> String {
        format!("{}#line 1\n{}\n", self.header, self.pieces.concat())
    }

    pub fn stage(&self) -> Stage {
        self.stage
    }

    pub fn file(&self) -> &str {
        &self.file
    }

    pub fn edits(&self) -> Vec<Edit> {
        let after = self.pieces.concat();
        let edit = |line, before: &str, after: &str| Edit {
            file: self.file.clone(),
            line,
            before: before.trim().to_owned(),
            after: after.trim().to_owned(),
        };
        let lines = (1..).zip(self.before.lines().zip(after.lines()));
        let changed = lines
            .filter(|(_, (a, b))| a != b)
            .map(|(line, (a, b))| edit(line, a, b));
        [edit(0, "", &self.header)]
            .into_iter()
            .chain(changed)
            .collect()
    }

    /// An edit of line `line` that is made after compiling.
    pub fn note(&self, line: u32, what: &str) -> Edit {
        let text = self
            .before
            .lines()
            .nth((line as usize).saturating_sub(1))
            .unwrap_or_default()
            .trim();
        Edit {
            file: self.file.clone(),
            line: line as usize,
            before: text.to_owned(),
            after: format!("{text} // {what}"),
        }
    }

    /// What upstream calls the thing that is now `name`.
    pub fn original_name<'a>(&'a self, name: &'a str) -> &'a str {
        let found = self.renamed.iter().find(|(new, _)| new == name);
        found.map_or(name, |(_, old)| old)
    }

    /// The variables and blocks that are declared with a location.
    pub fn located(&self) -> Vec<String> {
        let located = self
            .declarations
            .iter()
            .filter(|found| self.has(found, "location"));
        located.map(|found| found.name.clone()).collect()
    }

    pub fn has_binding(&self, block: &str) -> bool {
        self.declarations
            .iter()
            .any(|found| found.name == block && self.has(found, "binding"))
    }

    pub fn mentions(&self, word: &str) -> bool {
        (0..self.code.len()).any(|at| self.word(at) == word)
    }

    /// The instance name of a block.
    pub fn instance(&self, block: &str) -> Option<String> {
        self.declarations
            .iter()
            .find(|found| found.name == block)?
            .instance
            .clone()
    }

    /// Whether it has Vulkan's separate textures and samplers, which GL has no way to say.
    pub fn has_separate_samplers(&self) -> bool {
        let separate = |found: &Declaration| {
            ["sampler", "texture2D", "utexture2D", "itexture2D"]
                .iter()
                .any(|ty| self.has(found, ty))
        };
        self.declarations.iter().any(separate)
    }

    pub fn input_has_location(&self, name: &str) -> bool {
        self.varying(name)
            .is_some_and(|found| self.has(found, "location"))
    }

    /// Mesa refuses a varying with a location on one side only, so those link by name.
    pub fn link(vertex: &mut Self, fragment: &mut Self) {
        let names: Vec<String> = fragment
            .declarations
            .iter()
            .map(|found| found.name.clone())
            .collect();
        for name in names {
            let heads = vertex.varying(&name).zip(fragment.varying(&name));
            if let Some((sent, taken)) = heads.map(|(a, b)| (a.head.clone(), b.head.clone()))
                && vertex.input_has_location(&name) != fragment.input_has_location(&name)
            {
                vertex.drop_layouts(sent, &["location"]);
                fragment.drop_layouts(taken, &["location"]);
            }
        }
    }

    fn varying(&self, name: &str) -> Option<&Declaration> {
        let direction = if self.stage == Stage::Vertex {
            "out"
        } else {
            "in"
        };
        self.declarations
            .iter()
            .find(|found| found.name == name && self.has(found, direction))
    }

    fn word(&self, at: usize) -> &str {
        self.code
            .get(at)
            .map_or("", |&(piece, _)| &self.pieces[piece])
    }

    fn set(&mut self, at: usize, text: impl Into<String>) {
        self.pieces[self.code[at].0] = text.into();
    }

    fn erase(&mut self, range: Range<usize>) {
        range.for_each(|at| self.set(at, ""));
    }

    fn rename(&mut self, from: &str, to: &str) -> bool {
        let places: Vec<usize> = (0..self.code.len())
            .filter(|&at| self.word(at) == from)
            .collect();
        places.iter().for_each(|&at| self.set(at, to));
        !places.is_empty()
    }

    fn find(&self, declaration: &Declaration, word: &str) -> Option<usize> {
        declaration
            .head
            .clone()
            .find(|&at| !self.code[at].1 && self.word(at) == word)
    }

    fn has(&self, declaration: &Declaration, word: &str) -> bool {
        self.find(declaration, word).is_some()
    }

    /// Found from their storage qualifier, not by counting braces, which `#if` can unbalance.
    fn find_declarations(&self) -> Vec<Declaration> {
        let ends = |at: usize| [";", "{", "}"].contains(&self.word(at));
        let mut found = Vec::new();
        let mut start = 0;
        for end in (0..self.code.len()).filter(|&at| !self.code[at].1 && ends(at)) {
            let head: Vec<usize> = (start..end).filter(|&at| !self.code[at].1).collect();
            start = end + 1;
            let mut depth = 0;
            let outside = head.iter().map(|&at| self.word(at)).take_while(|word| {
                depth += i32::from(*word == "(") - i32::from(*word == ")");
                depth > 0 || *word != "="
            });
            let outside: Vec<&str> = outside.collect();
            let mut depth = 0;
            let words = outside.into_iter().filter(|word| {
                depth +=
                    i32::from(["(", "["].contains(word)) - i32::from([")", "]"].contains(word));
                depth == 0 && is_word(word)
            });
            let words: Vec<&str> = words.collect();
            let stored = words
                .iter()
                .any(|word| ["uniform", "buffer", "in", "out"].contains(word));
            if let (true, Some(first), Some(name)) = (stored, head.first(), words.last()) {
                let is_block = self.word(end) == "{";
                let close = (end..self.code.len())
                    .take_while(|_| is_block)
                    .find(|&at| self.word(at) == "}");
                let instance = close
                    .map(|at| self.word(at + 1))
                    .filter(|word| is_word(word));
                found.push(Declaration {
                    head: *first..end,
                    name: (*name).into(),
                    is_block,
                    instance: instance.map(Into::into),
                });
            }
        }
        found
    }

    fn edit_directives(&mut self, settings: &Settings) {
        let (mut version, mut es) = (None, false);
        for at in 0..self.code.len() {
            let directive = (self.word(at) == "#").then(|| self.word(at + 1));
            let is_vulkan = settings.api == ReferenceApi::Vulkan;
            // Lines must count the pasted text, to be traced to their files.
            if !(matches!(directive, Some("version" | "extension"))
                || is_vulkan && directive == Some("line"))
            {
                continue;
            }
            let line_end = (self.code[at].0..)
                .find(|&piece| self.pieces.get(piece).is_none_or(|text| text == "\n"));
            let end = (at..self.code.len())
                .find(|&next| Some(self.code[next].0) > line_end)
                .unwrap_or(self.code.len());
            if directive == Some("version") {
                version = self.word(at + 2).parse::<u32>().ok();
                es = version == Some(100) || self.word(at + 3) == "es";
            } else if directive == Some("extension") && self.word(at + 2) != "all" {
                if is_vulkan {
                    // glslang takes the directive anywhere, so one under `#if` stays there.
                    let required = (at..end).find(|&word| self.word(word) == "require");
                    required
                        .into_iter()
                        .for_each(|word| self.set(word, "enable"));
                    continue;
                }
                // Most of ES's and Vulkan's extensions are core in 450; `enable` only warns of the rest.
                self.header += &format!("#extension {} : enable\n", self.word(at + 2));
            }
            self.erase(at..end);
        }
        for (name, value) in &settings.defines {
            self.header += &format!("#define {name} {}\n", value.replace('\n', " "));
        }
        if settings.api == ReferenceApi::Gl {
            self.header += "layout(std140) uniform;\nlayout(std430) buffer;\n";
        }
        self.respell(
            Version {
                number: version,
                es,
            },
            settings,
        );
    }

    fn edit_declarations(&mut self, settings: &Settings) {
        let declarations = std::mem::take(&mut self.declarations);
        for found in &declarations {
            let Some(uniform) = self.find(found, "uniform") else {
                continue;
            };
            if found.is_block {
                for word in ["readonly", "restrict"] {
                    self.find(found, word)
                        .into_iter()
                        .for_each(|at| self.set(at, ""));
                }
                if settings.api == ReferenceApi::Gl && self.has(found, "push_constant") {
                    self.relaid.push(found.name.clone());
                    self.drop_layouts(found.head.clone(), &["std430"]);
                }
            } else if let Some(format) = settings.formats.get(&found.name) {
                let is_image = |at| {
                    let ty = self
                        .word(at)
                        .trim_start_matches("ui")
                        .trim_start_matches('i');
                    ["mage1D", "mage2D", "mage3D", "mageCube"]
                        .iter()
                        .any(|kind| ty.starts_with(kind))
                };
                let is_format = |&at: &usize| {
                    matches!(self.word(at + 1), "," | ")")
                        && Format::from_name(self.word(at)).is_some()
                };
                match found.head.clone().find(is_format) {
                    _ if !found.head.clone().any(is_image) => {}
                    None => self.set(uniform, format!("layout({format}) uniform")),
                    Some(at)
                        if settings.overridden.contains(&found.name)
                            && self.word(at) != *format =>
                    {
                        self.set(at, *format)
                    }
                    Some(_) => {}
                }
            }
        }
        self.declarations = declarations;
    }

    fn edit_loads(&mut self, settings: &Settings) {
        let globals: HashSet<String> = self
            .declarations
            .iter()
            .map(|found| found.name.clone())
            .collect();
        let is_clamped = |name: &str| {
            settings
                .clamped
                .as_ref()
                .is_none_or(|names| names.iter().any(|known| known == name))
        };
        // A load through a parameter or a macro may be of any texture that is handed on. Clamping
        // one too many only settles what was undefined; one too few would hide a missing rewrite.
        let handed_on = (2..self.code.len()).any(|at| {
            let callee = self.word(at - 2);
            let built_in = ["texel", "texture", "image"]
                .iter()
                .any(|start| callee.starts_with(start));
            let declared = self
                .declarations
                .iter()
                .any(|found| found.head.contains(&at));
            globals.contains(self.word(at))
                && is_clamped(self.word(at))
                && !(built_in && self.word(at - 1) == "(")
                && !declared
        });
        let mut edited = false;
        for at in 0..self.code.len() {
            if LOADS.contains(&self.word(at)) && self.word(at + 1) == "(" {
                let texture = self.word(at + 2);
                if is_clamped(texture) || (handed_on && !globals.contains(texture)) {
                    self.set(at, format!("shaderport_{}", self.word(at)));
                    edited = true;
                } else {
                    self.has_raw_loads = true;
                }
            }
        }
        if edited {
            self.header += CLAMPED_LOADS;
        }
    }

    /// Drops `[[unroll]]` and a precision qualifier before a constructor.
    fn drop_hints(&mut self) {
        for at in 0..self.code.len() {
            let is_precision = ["highp", "mediump", "lowp"].contains(&self.word(at));
            let is_defined = self.word(at.wrapping_sub(1)) == "define"
                || self.code.get(at + 1).map(|next| next.1) != Some(self.code[at].1);
            if is_precision && !is_defined && is_word(self.word(at + 1)) && self.word(at + 2) == "("
            {
                self.set(at, "");
            } else if (self.word(at), self.word(at + 1)) == ("[", "[")
                && let Some(close) = (at..self.code.len() - 1).find(|&next| self.word(next) == "]")
            {
                self.erase(at..close + 2);
            }
        }
    }

    fn drop_layouts(&mut self, within: Range<usize>, names: &[&str]) {
        for at in within {
            if (self.word(at), self.word(at + 1)) != ("layout", "(") {
                continue;
            }
            let (mut items, mut start, mut depth) = (Vec::new(), at + 2, 1);
            for next in at + 2..self.code.len() {
                depth += i32::from(self.word(next) == "(") - i32::from(self.word(next) == ")");
                if depth == 0 || (depth == 1 && self.word(next) == ",") {
                    items.push(start..next);
                    start = next + 1;
                }
                if depth == 0 {
                    break;
                }
            }
            let name = |item: &Range<usize>| {
                item.clone()
                    .map(|at| self.word(at))
                    .find(|word| !word.is_empty())
            };
            let keep: Vec<bool> = items
                .iter()
                .map(|item| name(item).is_some_and(|name| !names.contains(&name)))
                .collect();
            for (index, item) in items.iter().enumerate() {
                if !keep[index] {
                    self.erase(item.clone());
                }
                let followed = keep[index] && keep[index + 1..].contains(&true);
                if !followed && index + 1 < items.len() {
                    self.set(item.end, "");
                }
            }
            if !keep.contains(&true) {
                self.erase(at..start);
            }
        }
    }
}

/// What `gl_FragColor` is called once it is declared.
pub(crate) const FRAG_COLOR: &str = "shaderport_FragColor";
/// A uniform that the shim adds, for the height of the target.
pub(crate) const TARGET_HEIGHT: &str = "shaderport_height";

#[cfg(test)]
mod tests {
    use super::*;

    fn shim(text: &str, stage: Stage) -> Shader {
        let formats = [("Out".to_owned(), "rgba16f")].into();
        let settings = Settings {
            constants: Vec::new(),
            api: ReferenceApi::Gl,
            features: Vec::new(),
            defines: Vec::new(),
            clamped: Some(vec!["Color".into()]),
            formats,
            overridden: Vec::new(),
        };
        Shader::new("test", text, stage, &settings)
    }

    fn squeezed(shader: &Shader) -> String {
        shader.pieces.concat().split_whitespace().collect()
    }

    #[test]
    fn dialect_is_edited_and_the_rest_left_alone() {
        for (before, after) in [
            (
                "layout(std140, set = 0, binding = (1)) uniform readonly P { float a; } p;",
                "layout(std140)uniformP{floata;}p;",
            ),
            (
                "layout(set = 0, binding = 1, r32f) uniform readonly image2D I;",
                "layout(r32f)uniformreadonlyimage2DI;",
            ),
            (
                "layout(binding = 0) uniform image2D Out;",
                "layout(rgba16f)uniformimage2DOut;",
            ),
            ("layout(constant_id = 3) const int N = 4;", "constintN=4;"),
            (
                "highp vec2 f() { [[unroll]] for (;;) return highp vec2(1); }",
                "highpvec2f(){for(;;)returnvec2(1);}",
            ),
            (
                "#version 300 es\nfloat sample = float(__VERSION__);",
                "floatsample_=float(300);",
            ),
        ] {
            assert_eq!(squeezed(&shim(before, Stage::Fragment)), after);
        }
    }

    #[test]
    fn only_loads_that_can_be_of_a_clamped_texture_are_clamped() {
        let clamped = |body: &str| {
            let text = format!(
                "uniform sampler2D Color; uniform sampler2D Other; vec4 f(sampler2D s) {{ {body}; }}"
            );
            squeezed(&shim(&text, Stage::Fragment))
                .matches("shaderport_")
                .count()
        };
        assert_eq!(
            clamped("texelFetch(Color, p, 0) + texelFetch(Other, p, 0)"),
            1
        );
        assert_eq!(clamped("texelFetch(s, p, 0) + f(Color)"), 1);
        assert_eq!(
            clamped("texelFetch(s, p, 0) + f(Other) + texture(Color, p)"),
            0
        );
    }

    #[test]
    fn a_location_on_one_side_only_is_dropped() {
        let mut vertex = shim(
            "out vec2 uv; layout(location = 1) out float w;",
            Stage::Vertex,
        );
        let mut fragment = shim(
            "layout(location = 0) in vec2 uv; layout(location = 1) in float w;",
            Stage::Fragment,
        );
        Shader::link(&mut vertex, &mut fragment);
        assert_eq!(squeezed(&fragment), "invec2uv;layout(location=1)infloatw;");
    }
}
