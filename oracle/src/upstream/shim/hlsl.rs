//! The edits that make HLSL mean to Slang what it means to Direct3D.

use std::collections::HashSet;

use shaderport_plan::interface::Stage;
use shaderport_plan::lex;
use shaderport_webgpu::Language;

use super::{Settings, Shader};
use crate::upstream::spirv::editor::numbered;

/// DXC's macro for `-enable-16bit-types`.
const HAS_16_BITS: &str = "__HLSL_ENABLE_16_BIT";
/// Without that, these have 32 bits. In Slang they always have 16.
const NARROW_TYPES: [(&str, &str); 6] = [
    ("half", "float"),
    ("min16float", "float"),
    ("min10float", "float"),
    ("min16int", "int"),
    ("min12int", "int"),
    ("min16uint", "uint"),
];
/// Each one's name, result, parameter and value.
const HALF_CONVERSIONS: [(&str, &str, &str, &str); 2] = [
    ("f32tof16", "uint", "float", "packHalf2x16(float2(x, 0))"),
    ("f16tof32", "float", "uint", "unpackHalf2x16ToFloat(x).x"),
];
/// A position, which ends in its layer and level, plus an offset. Line 0 is code that upstream did not write.
const MOVED: &str = "#line 0\nint2 moved_(int2 at, int by) { return at + int2(by, 0); } \
    int3 moved_(int3 at, int2 by) { return at + int3(by, 0); } \
    int4 moved_(int4 at, int2 by) { return at + int4(by, 0, 0); } \
    int4 moved_(int4 at, int3 by) { return at + int4(by, 0); }\n";
/// With them, upstream would take another branch than the port.
const SLANGS_MACROS: [&str; 4] = [
    "__SLANG__",
    "__SLANG_COMPILER__",
    "__HLSL__",
    "__HLSL_VERSION",
];

impl Shader {
    pub(super) fn of_hlsl(file: &str, text: &str, stage: Stage, settings: &Settings) -> Self {
        let mut shader = Self::unedited(file, text, stage);
        shader.language = Language::Hlsl;
        shader.header = SLANGS_MACROS
            .map(|name| format!("#undef {name}\n"))
            .concat();
        shader.define("__HLSL_VERSION", "2021");
        if settings.defines.iter().all(|(name, _)| name != HAS_16_BITS) {
            shader.widen_narrow_types(settings);
        }
        for (name, value) in &settings.defines {
            shader.define(name, value);
        }
        shader.define_half_conversions();
        shader.edit_directives();
        // WebGPU has no texel buffers, and a host gives their elements in a storage buffer.
        for at in 0..shader.code.len() {
            if let ("Buffer" | "RWBuffer", "<") = (shader.word(at), shader.word(at + 1)) {
                shader.set(at, shader.word(at).replace("Buffer", "StructuredBuffer"));
            }
        }
        shader
    }

    /// By macros, since upstream may paste a type's name together.
    fn widen_narrow_types(&mut self, settings: &Settings) {
        let sizes = ["1", "2", "3", "4"];
        let matrices = sizes
            .iter()
            .flat_map(|rows| sizes.map(|columns| format!("{rows}x{columns}")));
        let shapes = Vec::from_iter(
            [""].iter()
                .chain(&sizes)
                .map(|&it| it.to_owned())
                .chain(matrices),
        );
        let pastes = (0..self.code.len()).any(|at| self.are_at(at, &["#", "#"]));
        let given = settings.defines.iter().map(|(_, value)| value.as_str());
        let words = given.flat_map(lex::words).chain(self.words());
        let words: HashSet<String> = words.map(str::to_owned).collect();
        for (narrow, wide) in NARROW_TYPES {
            for shape in &shapes {
                let name = format!("{narrow}{shape}");
                if words.contains(&name) || (pastes && words.contains(narrow)) {
                    self.define(&name, &format!("{wide}{shape}"));
                }
            }
        }
    }

    /// Slang's own go through 16-bit types, which not every device has.
    fn define_half_conversions(&mut self) {
        for (name, to, from, body) in HALF_CONVERSIONS {
            if self.mentions(name) {
                // Line 0 is code that upstream did not write.
                self.header += &format!("#line 0\n{to} {name}_({from} x) {{ return {body}; }}");
                for size in 2..=4 {
                    let each =
                        Vec::from_iter((0..size).map(|at| format!("{name}_(x[{at}])"))).join(", ");
                    self.header += &format!(
                        " {to}{size} {name}_({from}{size} x) {{ return {to}{size}({each}); }}"
                    );
                }
                self.header += &format!("\n#define {name} {name}_\n");
            }
        }
    }

    /// Adds the offset of each `Load` on one of `lines` to its position. Says whether there was any.
    pub fn add_load_offsets(&mut self, lines: &[usize]) -> bool {
        let (mut is_edited, mut line, mut counted) = (false, 1, 0);
        for at in self.places("Load") {
            let piece = self.code[at].0;
            line += self.pieces[counted..piece].concat().matches('\n').count();
            counted = piece;
            let is_asked = lines.contains(&line) && self.word(at.wrapping_sub(1)) == ".";
            if let Some(&[_, close]) = self.argument_ends(at + 1).filter(|_| is_asked).as_deref() {
                self.set(at + 1, "(moved_(");
                self.set(close, "))");
                is_edited = true;
            }
        }
        self.header += MOVED;
        is_edited
    }

    /// A copy in which each `#pragma pack_matrix` is plain tokens, which the preprocessor keeps. `None` if there is none.
    pub fn with_bare_pack_pragmas(&self) -> Option<Self> {
        if !self.mentions("pack_matrix") {
            return None;
        }
        let mut copy = Self::unedited(&self.file, &self.pieces.concat(), self.stage);
        copy.header.clone_from(&self.header);
        for at in copy.places("#") {
            if copy.are_at(at, &["#", "pragma", "pack_matrix"]) {
                copy.erase(at..at + 2);
            }
        }
        Some(copy)
    }

    /// Of that copy once preprocessed: whether `row_major` is the default. `None` if the default changes after the first matrix type.
    pub fn packs_rows(&self) -> Option<bool> {
        let is_matrix = |word: &str| {
            word == "matrix" || matches!(word.as_bytes(), [.., b'1'..=b'4', b'x', b'1'..=b'4'])
        };
        let (mut packs_rows, mut has_matrix) = (false, false);
        for at in 0..self.code.len() {
            has_matrix |= is_matrix(self.word(at));
            if self.are_at(at, &["pack_matrix", "("]) {
                let says_rows = self.word(at + 2) == "row_major";
                if has_matrix && says_rows != packs_rows {
                    return None;
                }
                packs_rows = says_rows;
            }
        }
        Some(packs_rows)
    }

    /// Whether the text declares `name` with this semantic, or `name` spells the semantic itself.
    pub fn has_semantic(&self, name: &str, semantic: &str) -> bool {
        let is_it = |word: &str| numbered(word) == semantic;
        let mut places = 0..self.code.len();
        is_it(name) || places.any(|at| self.are_at(at, &[name, ":"]) && is_it(self.word(at + 2)))
    }
}
