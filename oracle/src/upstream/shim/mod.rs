//! Token-level edits, for dialect only, that make upstream acceptable to glslang.
//!
//! Everything is compiled as `#version 450`, because under an ES version drivers lower `mediump`
//! to 16 bits.

mod edits;
mod spellings;

use std::collections::HashMap;
use std::ops::Range;

use shaderport_plan::interface::Stage;
use shaderport_plan::lex::{is_word, tokens, without_comments};

use crate::Edit;

/// Layout qualifiers that Vulkan lacks, and that of subpass inputs, which become textures.
const NOT_IN_VULKAN: [&str; 3] = ["shared", "packed", "input_attachment_index"];

/// What the manifest says about one pass.
#[derive(Default)]
pub(crate) struct Settings {
    pub defines: Vec<(String, String)>,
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
}

impl Shader {
    pub fn new(file: &str, text: &str, stage: Stage, settings: &Settings) -> Self {
        let mut shader = Self::unedited(file, text, stage);
        shader.edit_directives(settings);
        shader.edit_declarations(settings);
        shader.drop_hints();
        shader.drop_layouts(&NOT_IN_VULKAN);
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

    pub fn has_binding(&self, name: &str) -> bool {
        self.declarations
            .iter()
            .any(|found| found.name == name && self.has(found, "binding"))
    }

    pub fn mentions(&self, word: &str) -> bool {
        (0..self.code.len()).any(|at| self.word(at) == word)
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
                found.push(Declaration {
                    head: *first..end,
                    name: (*name).into(),
                    is_block: self.word(end) == "{",
                });
            }
        }
        found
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
            formats,
            ..Settings::default()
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
                "layout(shared, set = 0, binding = (1)) uniform readonly P { float a; } p;",
                "layout(set=0,binding=(1))uniformP{floata;}p;",
            ),
            (
                "layout(set = 0, binding = 1, r32f) uniform readonly image2D I;",
                "layout(set=0,binding=1,r32f)uniformreadonlyimage2DI;",
            ),
            (
                "layout(binding = 0) uniform image2D Out;",
                "layout(binding=0)layout(rgba16f)uniformimage2DOut;",
            ),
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
}
