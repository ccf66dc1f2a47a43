//! One stage on its way from the shim's text to finished SPIR-V.

use rspirv::spirv::Capability;
use shaderport_plan::interface::Stage;

use super::glslang::{Glslang, Task};
use super::paste::Place;
use super::shim::Shader;
use super::spirv::editor::Editor;
use super::spirv::reflect::Reflection;
use super::spirv::{adapt, handles};
use crate::Edit;

const MAX_ERRORS: usize = 5;

/// One stage as the driver and the replay get it.
pub(crate) struct SpirvStage {
    /// As the pass names it. With the line of an `OpLine`, it is what [`crate::Glsl::locate`] takes.
    pub file: String,
    pub words: Vec<u32>,
    pub capabilities: Vec<Capability>,
    /// The loads that were clamped.
    pub edits: Vec<Edit>,
    /// Whether any load is left unclamped.
    pub has_raw_loads: bool,
}

/// glslang, with what its errors need to name upstream's own files.
#[derive(Clone, Copy)]
pub(super) struct Compiler<'a> {
    pub glslang: &'a Glslang,
    /// Where a line of a file's pasted text was written.
    pub locate: &'a dyn Fn(&str, u32) -> Place,
}

/// One stage as glslang compiled it.
pub(crate) struct Unit {
    pub shader: Shader,
    pub editor: Editor,
    /// The inputs and outputs that upstream gave a location. `None` is all of them.
    located: Option<Vec<String>>,
}

impl Compiler<'_> {
    /// `Err` has glslang's first errors.
    pub fn compile(self, shader: Shader) -> Result<Unit, String> {
        let has_locations = shader.mentions("location") || shader.stage() == Stage::Compute;
        let (binary, located) = match has_locations.then(|| self.run(Task::Compile, &shader)) {
            Some(Ok(binary)) => (binary, None),
            Some(Err(_)) => (
                self.run(Task::CompileAndLocate, &shader)?,
                Some(self.preprocess(&shader)?.located()),
            ),
            None => (self.run(Task::CompileAndLocate, &shader)?, Some(Vec::new())),
        };
        Ok(Unit {
            editor: Editor::load(&binary)?,
            shader,
            located,
        })
    }

    /// Macros and `#if` decide which qualifiers a declaration has.
    pub fn preprocess(self, shader: &Shader) -> Result<Shader, String> {
        let bytes = self.run(Task::Preprocess, shader)?;
        let text = String::from_utf8_lossy(&bytes);
        Ok(Shader::unedited(shader.file(), &text, shader.stage()))
    }

    fn run(self, task: Task, shader: &Shader) -> Result<Vec<u8>, String> {
        let answer = self.glslang.run(task, shader.stage(), &shader.text());
        answer.map_err(|log| self.refusal(shader.file(), &log))
    }

    /// glslang's first errors, each at the file and line that upstream has it in.
    fn refusal(self, file: &str, log: &str) -> String {
        let located = |error: &str| {
            let (line, rest) = error.strip_prefix("stdin:")?.split_once(':')?;
            let place = (self.locate)(file, line.parse().ok()?);
            Some(format!("{}:{}:{rest}", place.file, place.line))
        };
        let errors = log.lines().filter(|error| {
            !error.contains("compilation terminated") && !error.contains("No code generated")
        });
        let errors: Vec<_> = errors
            .take(MAX_ERRORS)
            .map(|error| located(error).unwrap_or(error.into()).trim_end().to_owned())
            .collect();
        format!("glslang refuses {file}:\n{}", errors.join("\n"))
    }
}

impl Unit {
    pub fn has_location(&self, name: &str) -> bool {
        self.located
            .as_ref()
            .is_none_or(|names| names.iter().any(|known| known == name))
    }

    /// Makes the edits that every stage gets, and adds its resources to `reflection`.
    /// `clamps` says whether loads of the texture of that name are clamped to its edge.
    pub fn finish(
        mut self,
        clamps: &dyn Fn(&str) -> bool,
        reflection: &mut Reflection,
    ) -> Result<SpirvStage, String> {
        let clamps = |name: &str| clamps(self.shader.original_name(name));
        let separated = handles::separate(&mut self.editor, &clamps)?;
        adapt::drop_hints(&mut self.editor);
        adapt::drop_unused(&mut self.editor);
        adapt::zero_variables(&mut self.editor);
        reflection.add(&mut self, &separated.handles)?;
        let note = |&line| self.shader.note(line, "the load is clamped to the edge");
        let capabilities = self.editor.module.capabilities.iter();
        Ok(SpirvStage {
            file: self.shader.file().to_owned(),
            words: self.editor.words(),
            capabilities: capabilities
                .map(|found| found.operands[0].unwrap_capability())
                .collect(),
            edits: separated.clamped_lines.iter().map(note).collect(),
            has_raw_loads: separated.has_raw_loads,
        })
    }
}
