//! One stage on its way from the shim's text to finished SPIR-V.

use std::collections::HashMap;

use rspirv::spirv::{Capability, Decoration, Op};
use shaderport_ir::front::spirv::module::{Module, Operands};
use shaderport_plan::interface::{MemberType, Stage};
use shaderport_plan::paste::Place;

use super::glslang::{Glslang, Task};
use super::shim::Shader;
use super::spirv::editor::Editor;
use super::spirv::members;
use super::spirv::reflect::Reflection;
use super::spirv::{Unit, adapt, blocks, bounds, handles};
use crate::Edit;

const MAX_ERRORS: usize = 5;
/// glslang's error at a function that has a built-in's name and parameters.
const REDEFINED: &str = "overloaded functions must have the same parameter precision qualifiers";
/// Each costs a run of glslang.
const MAX_REDEFINED: usize = 24;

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

/// glslang, with what its errors need to name upstream's own files.
#[derive(Clone, Copy)]
pub(super) struct Compiler<'a> {
    pub glslang: &'a Glslang,
    /// Where a line of a file's pasted text was written.
    pub locate: &'a dyn Fn(&str, u32) -> Place,
}

impl Compiler<'_> {
    /// `Err` has glslang's first errors. Bindings are looked for in `bindings_of`, or else in the shader.
    pub fn compile(self, mut shader: Shader, bindings_of: Option<&Shader>) -> Result<Unit, String> {
        if shader.may_use_fixed_function() {
            shader.declare_fixed_function(&self.preprocess(&shader)?);
        }
        // Before SPIR-V 1.5, a broadcast's lane is a plain constant.
        let broadcasts = ["subgroupBroadcast", "subgroupQuadBroadcast"];
        let target = match broadcasts.iter().any(|name| shader.mentions(name)) {
            true => "vulkan1.2",
            false => "vulkan1.1",
        };
        let mut locates = !shader.mentions("location") && shader.stage() != Stage::Compute;
        let mut renames = 0..MAX_REDEFINED;
        let binary = loop {
            let task = Task::Compile { locates, target };
            let log = match self.glslang.run(task, shader.stage(), &shader.text()) {
                Ok(binary) => break binary,
                Err(log) => log,
            };
            // Old GLSL lets a shader define a built-in function again, and glslang does not.
            let line = log
                .lines()
                .find(|error| error.contains(REDEFINED))
                .and_then(line_and_cause);
            let renamed = line
                .zip(renames.next())
                .and_then(|((line, _), _)| shader.rename_function_at(line as usize));
            if renamed.is_none() && std::mem::replace(&mut locates, true) {
                return Err(self.refusal(shader.file(), &log));
            }
        };
        let located = match locates {
            true if shader.mentions("location") => {
                let names = self.preprocess(&shader)?.located().into_iter();
                Some(names.map(|it| shader.original_name(&it).into()).collect())
            }
            true => Some(Vec::new()),
            false => None,
        };
        let module = Module::load(&bytemuck::pod_collect_to_vec(&binary));
        let module = module.map_err(|cause| format!("glslang's SPIR-V cannot be read: {cause}"))?;
        let mut editor = Editor::new(module);
        if shader.mentions("atomic_uint") {
            blocks::lay_out_counters(&mut editor, &self.preprocess(&shader)?.counter_offsets()?);
        }
        // glslang has numbered the resources that upstream gave no binding.
        let declaring = bindings_of.unwrap_or(&shader);
        for variable in editor.variables() {
            if !declaring.has_binding(editor.declared_name(variable)) {
                (editor.decorations).remove(&(variable.id.into(), Decoration::Binding));
            }
        }
        let member_types = members::types(&editor, &shader);
        for name in editor.names.values_mut() {
            *name = shader.original_name(name).to_owned();
        }
        Ok(Unit {
            stage: shader.stage(),
            located,
            editor,
            member_types,
            shader,
        })
    }

    /// The shader as the compiler sees it. Macros and `#if` decide what it declares and uses.
    pub fn preprocess(self, shader: &Shader) -> Result<Shader, String> {
        let read = |text: &str| Shader::unedited(shader.file(), text, shader.stage());
        let (text, refusal) = (shader.text(), |log: String| {
            self.refusal(shader.file(), &log)
        });
        let whole = read(&text);
        if !whole.has_macros() {
            return Ok(whole);
        }
        let output = self.glslang.run(Task::Preprocess, shader.stage(), &text);
        Ok(read(&String::from_utf8_lossy(&output.map_err(refusal)?)))
    }

    /// glslang's first errors, each at the file and line that upstream has it in.
    fn refusal(self, file: &str, log: &str) -> String {
        let located = |error: &str| {
            let (line, rest) = line_and_cause(error)?;
            let place = (self.locate)(file, line);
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

fn line_and_cause(error: &str) -> Option<(u32, &str)> {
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
        let separated = handles::separate(&mut self.editor, clamps)?;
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
