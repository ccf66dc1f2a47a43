//! Token-level edits, for dialect only, that make upstream acceptable to its compiler.
//!
//! All GLSL is compiled as `#version 460`, because under an ES version drivers lower `mediump`
//! to 16 bits.

mod counters;
mod edits;
mod extensions;
mod fixed_function;
mod hlsl;
mod spellings;
mod variadic;

use std::collections::HashMap;
use std::ops::Range;

use shaderport_webgpu::{Feature, Format, Language};

use crate::Edit;
pub(super) use fixed_function::TRANSFORMED;
use shaderport_plan::interface::Stage;
use shaderport_plan::lex::{is_word, tokens, without_comments};

/// Layout qualifiers that Vulkan lacks, and that of subpass inputs, which become textures.
const NOT_IN_VULKAN: [&str; 3] = ["shared", "packed", "input_attachment_index"];

/// What the manifest says about one pass.
#[derive(Default)]
pub(crate) struct Settings {
    pub defines: Vec<(String, String)>,
    /// The HLSL function to compile, if not `main`.
    pub entry: Option<String>,
    /// The format of each image that is declared with none.
    pub formats: HashMap<String, Format>,
    /// The images whose declared format gives way to that in `formats`.
    pub overridden: Vec<String>,
    /// The target's.
    pub features: Vec<Feature>,
}

impl Settings {
    /// The format that an image gets, if upstream states one or the host does.
    pub fn format(&self, image: &str, stated: Option<Format>) -> Option<Format> {
        let stated = stated.filter(|_| self.overridden.iter().all(|name| name != image));
        stated.or(self.formats.get(image).copied())
    }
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
    language: Language,
    /// Its functions count although nothing calls them.
    pub is_library: bool,
    before: String,
    /// Every token; an edit changes one in place and never adds a line.
    pieces: Vec<String>,
    /// The pieces that are code, and whether each is part of a directive.
    code: Vec<(usize, bool)>,
    declarations: Vec<Declaration>,
    header: String,
    footer: String,
    /// Each name that was changed: what it is now, and what it was.
    renamed: Vec<(String, String)>,
}

impl Shader {
    pub fn new(
        file: &str,
        (text, language): (&str, Language),
        stage: Stage,
        settings: &Settings,
    ) -> Self {
        if language == Language::Hlsl {
            return Self::of_hlsl(file, text, stage, settings);
        }
        let mut shader = Self::unedited(file, text, stage);
        let version = shader.edit_directives();
        shader.drop_layouts(&NOT_IN_VULKAN);
        shader.predefine(version, settings);
        shader.join_variadic_arguments();
        if shader.mentions("atomic_uint") {
            shader.define_counter_functions();
        }
        shader.respell(version);
        shader.enable_extensions(settings);
        shader.edit_declarations(settings);
        shader.drop_hints();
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
            language: Language::Glsl,
            is_library: false,
            before,
            pieces,
            code,
            declarations: Vec::new(),
            header: "#version 460\n".into(),
            footer: String::new(),
            renamed: Vec::new(),
        };
        shader.declarations = shader.find_declarations();
        shader
    }

    pub fn text(&self) -> String {
        let (header, footer) = (&self.header, &self.footer);
        format!("{header}#line 1\n{}\n{footer}", self.pieces.concat())
    }

    pub fn stage(&self) -> Stage {
        self.stage
    }

    pub fn language(&self) -> Language {
        self.language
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
        [edit(0, "", &format!("{}{}", self.header, self.footer))]
            .into_iter()
            .chain(changed)
            .collect()
    }

    /// An edit of line `line` that is made after compiling.
    pub fn note(&self, line: u32, what: &str) -> Edit {
        let text = self.before.lines().nth((line as usize).saturating_sub(1));
        let text = text.unwrap_or_default().trim();
        Edit {
            file: self.file.clone(),
            line: line as usize,
            before: text.to_owned(),
            after: format!("{text} // {what}"),
        }
    }

    /// What upstream calls the thing that is now `name`, such as `sample_`.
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

    /// The names that are declared with one of `types`, in any scope.
    pub fn declared_as(&self, types: &[&str]) -> std::collections::HashSet<&str> {
        let starts = (0..self.code.len()).filter(|&at| types.contains(&self.word(at)));
        let declarators = starts.flat_map(|start| {
            let rest = (start + 1..self.code.len()).map(|at| self.word(at));
            rest.take_while(|word| ![";", "=", "(", ")"].contains(word))
        });
        declarators.filter(|word| is_word(word)).collect()
    }

    /// Its tokens, but for those of directives.
    pub fn code(&self) -> Vec<&str> {
        let outside = (0..self.code.len()).filter(|&at| !self.code[at].1);
        outside.map(|at| self.word(at)).collect()
    }

    pub fn has_binding(&self, name: &str) -> bool {
        self.declarations
            .iter()
            .any(|found| found.name == name && self.has(found, "binding"))
    }

    pub fn mentions(&self, word: &str) -> bool {
        self.words().any(|own| own == word)
    }

    /// Whether the preprocessor can change what it says.
    pub fn has_macros(&self) -> bool {
        let mut directives = self.places("#").into_iter().map(|at| self.word(at + 1));
        directives.any(|name| matches!(name, "define" | "if" | "ifdef" | "ifndef"))
    }

    /// Every token of code, and every word that the header adds.
    fn words(&self) -> impl Iterator<Item = &str> {
        let added = self
            .header
            .split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        (0..self.code.len()).map(|at| self.word(at)).chain(added)
    }

    /// Where `word` stands in the code.
    fn places(&self, word: &str) -> Vec<usize> {
        Vec::from_iter((0..self.code.len()).filter(|&at| self.word(at) == word))
    }

    fn are_at(&self, start: usize, words: &[&str]) -> bool {
        (start..)
            .zip(words)
            .all(|(at, word)| self.word(at) == *word)
    }

    /// If a bracket opens at `open`: the comma after each of its items, and then where it closes.
    fn argument_ends(&self, open: usize) -> Option<Vec<usize>> {
        let (mut ends, mut depth) = (Vec::new(), 0);
        for at in open..self.code.len() {
            // An edit may have put more behind a closing bracket, or before it.
            match self.word(at) {
                "(" => depth += 1,
                _ if depth == 0 => break,
                "," if depth == 1 => ends.push(at),
                word if word.ends_with(')') && !word.contains('(') => depth -= 1,
                _ => {}
            }
            if depth == 0 {
                ends.push(at);
                return Some(ends);
            }
        }
        None
    }

    fn define(&mut self, name: &str, value: &str) {
        self.header += &format!("#define {name} {value}\n");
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

    fn rename(&mut self, from: &str, to: &str) {
        for at in self.places(from) {
            self.set(at, to);
        }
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

/// A uniform that the shim adds, for the height of the target.
pub(crate) const TARGET_HEIGHT: &str = "shaderport_height";

#[cfg(test)]
mod tests {
    use super::*;

    fn shim(text: &str, stage: Stage) -> Shader {
        let formats = [("Out".to_owned(), Format::Rgba16Float)].into();
        let settings = Settings {
            formats,
            ..Settings::default()
        };
        Shader::new("test", (text, Language::Glsl), stage, &settings)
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
