//! One stage on its way from the shim's text to finished SPIR-V.

use std::collections::HashMap;

use rspirv::spirv::{Capability, Op};
use shaderport_plan::interface::MemberType;
use shaderport_plan::paste::Place;

use super::compilers::Compilers;
use super::spirv::editor::Operands;
use super::spirv::reflect::Reflection;
use super::spirv::{Unit, adapt, blocks, bounds, handles};
use crate::Edit;

const MAX_ERRORS: usize = 5;

/// One stage as the driver and the replay get it.
pub(crate) struct SpirvStage {
    /// As the pass names it. With the line of an `OpLine`, it is what [`crate::Glsl::locate`] takes.
    pub file: String,
    pub words: Vec<u32>,
    /// For the driver: the same, with no index that can leave its array.
    pub bounded_words: Vec<u32>,
    pub capabilities: Vec<Capability>,
    /// The loads that were clamped.
    pub edits: Vec<Edit>,
    /// Whether any load is left unclamped.
    pub has_raw_loads: bool,
    pub has_barriers: bool,
    pub member_types: HashMap<String, MemberType>,
}

/// The compilers, with what their errors need to name upstream's own files.
#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    pub compilers: &'a Compilers,
    /// Where a line of a file's pasted text was written.
    pub locate: &'a dyn Fn(&str, u32) -> Place,
}

impl Context<'_> {
    /// A compiler's first errors, each at the file and line that upstream has it in.
    pub fn refusal(self, compiler: &str, file: &str, log: &str) -> String {
        let located = |error: &str| {
            let (line, rest) = line_and_cause(error)?;
            let place = (self.locate)(file, line);
            Some(format!("{}:{}:{rest}", place.file, place.line))
        };
        let errors = log.lines().take(MAX_ERRORS);
        let errors = errors.map(|it| located(it).unwrap_or(it.into()).trim_end().to_owned());
        format!(
            "{compiler} refuses {file}:\n{}",
            Vec::from_iter(errors).join("\n")
        )
    }
}

pub(super) fn line_and_cause(error: &str) -> Option<(u32, &str)> {
    let (line, cause) = error.strip_prefix("stdin:")?.split_once(':')?;
    Some((line.parse().ok()?, cause))
}

impl Unit {
    /// Makes the edits that every stage gets, and adds its resources to `reflection`.
    /// `clamps` says whether loads of the texture of that name are clamped to its edge.
    pub fn finish(
        mut self,
        clamps: &dyn Fn(&str) -> bool,
        reflection: &mut Reflection,
    ) -> Result<SpirvStage, String> {
        let separated = handles::separate(&mut self.editor, &self.images, clamps)?;
        blocks::split_arrays(&mut self.editor)?;
        adapt::shuffle_computed_broadcasts(&mut self.editor);
        adapt::drop_hints(&mut self.editor);
        adapt::drop_unused(&mut self.editor);
        adapt::zero_variables(&mut self.editor);
        reflection.add(&mut self, &separated.handles)?;
        let words = self.editor.words();
        bounds::clamp_indexes(&mut self.editor);
        let note = |&line| self.shader.note(line, "the load is clamped to the edge");
        let capabilities = self.editor.raw.capabilities.iter();
        Ok(SpirvStage {
            file: self.shader.file().to_owned(),
            words,
            bounded_words: self.editor.words(),
            capabilities: capabilities
                .map(|found| found.operands[0].unwrap_capability())
                .collect(),
            edits: separated.clamped_lines.iter().map(note).collect(),
            has_raw_loads: separated.has_raw_loads,
            has_barriers: (self.editor.instructions()).any(|it| it.op() == Op::ControlBarrier),
            member_types: self.member_types,
        })
    }
}
