//! From one pass's GLSL to SPIR-V that wgpu can bind. No GPU here.

use rspirv::spirv::StorageClass;
use shaderport_manifest::ClipSpace;

use super::editor::Editor;
use super::glslang::{Glslang, Task};
use super::reflect::Reflection;
use super::{adapt, handles, varyings};
use crate::backend::wgpu::Binding;
use crate::glsl::shim::Shader;
use crate::glsl::{FULLSCREEN_FILE, Source, fullscreen_vertex};
use crate::plan::interface::{Interface, Stage, Varying};
use crate::{Edit, ReferenceApi};

const MAX_ERRORS: usize = 5;

/// One pass as the driver gets it.
pub(crate) struct SpirvPass {
    /// The fragment or compute shader, then the vertex shader if it draws.
    pub stages: Vec<SpirvStage>,
    pub bindings: Vec<Binding>,
}

pub(crate) struct SpirvStage {
    /// As the pass names it. With the line of an `OpLine`, it is what [`crate::Glsl::locate`] takes.
    pub file: String,
    pub words: Vec<u32>,
}

pub(crate) struct Prepared {
    pub spirv: SpirvPass,
    pub interface: Interface,
    pub edits: Vec<Edit>,
    pub has_raw_loads: bool,
    /// What the device must have.
    pub features: wgpu::Features,
}

/// One stage, compiled.
pub(super) struct Unit {
    pub shader: Shader,
    pub editor: Editor,
    /// The inputs and outputs that upstream gave a location. `None` is all of them.
    located: Option<Vec<String>>,
}

/// `Err` says why the reference cannot run this pass.
pub(crate) fn prepare(glslang: &Glslang, source: Source<'_>) -> Result<Prepared, String> {
    let pass = source.pass;
    let shaders = source.shaders(ReferenceApi::Vulkan)?.into_iter().rev();
    let mut units = shaders
        .map(|shader| Unit::compile(glslang, source, shader))
        .collect::<Result<Vec<_>, _>>()?;
    let mut edits: Vec<Edit> = units
        .iter()
        .rev()
        .flat_map(|unit| unit.shader.edits())
        .collect();
    let mut space = pass.clip.map_or(ClipSpace::Gl, |clip| clip.upstream);
    if let ([fragment], Some(_)) = (&mut units[..], &pass.fragment) {
        let inputs = varyings::locate(fragment, StorageClass::Input)?;
        let numbered = |input: Varying| Varying {
            names: vec![format!("at{}", input.location)],
            ..input
        };
        let text = fullscreen_vertex(&Vec::from_iter(inputs.into_iter().map(numbered)), |_| true);
        let shader = source.shim(FULLSCREEN_FILE, &text, Stage::Vertex, ReferenceApi::Vulkan);
        units.push(Unit::compile(glslang, source, shader)?);
        space = ClipSpace::Gl;
    } else if let [fragment, vertex] = &mut units[..] {
        varyings::link(vertex, fragment)?;
    }
    let mut reflection = Reflection::default();
    if let [fragment, vertex] = &mut units[..] {
        let interface = &mut reflection.interface;
        interface.attributes = varyings::locate(vertex, StorageClass::Input)?;
        interface.outputs = varyings::locate(fragment, StorageClass::Output)?;
        // `gl_FragData` is as long as the host makes it.
        interface.outputs.retain(|Varying { names, .. }| {
            !names[0].starts_with("gl_FragData")
                || names
                    .iter()
                    .any(|name| pass.write.contains_key(name.as_str()))
        });
        interface.last_vertex_provokes =
            source.last_vertex_provokes([&fragment.shader, &vertex.shader]);
        adapt::convert_position(&mut vertex.editor, space);
    }
    let (mut stages, mut has_raw_loads, mut features) =
        (Vec::new(), false, wgpu::Features::empty());
    for mut unit in units {
        let clamps = |name: &str| source.clamps(unit.shader.original_name(name));
        let separated = handles::separate(&mut unit.editor, &clamps)?;
        adapt::drop_hints(&mut unit.editor);
        adapt::drop_unused(&mut unit.editor);
        adapt::zero_variables(&mut unit.editor);
        reflection.add(&mut unit, &separated.handles)?;
        features |= adapt::features(&unit.editor)?;
        has_raw_loads |= separated.has_raw_loads;
        edits.extend(
            separated
                .clamped_lines
                .iter()
                .map(|&line| unit.shader.note(line, "the load is clamped to the edge")),
        );
        stages.push(SpirvStage {
            file: unit.shader.file().to_owned(),
            words: unit.editor.words(),
        });
    }
    let Reflection {
        interface,
        bindings,
        ..
    } = reflection;
    Ok(Prepared {
        spirv: SpirvPass { stages, bindings },
        interface,
        edits,
        has_raw_loads,
        features,
    })
}

impl Unit {
    fn compile(glslang: &Glslang, source: Source<'_>, mut shader: Shader) -> Result<Self, String> {
        let run = |task, shader: &Shader| {
            let answer = glslang.run(task, shader.stage(), &shader.text());
            answer.map_err(|log| refusal(source, shader.file(), &log))
        };
        // Macros and `#if` decide which qualifiers a declaration has.
        let preprocessed = |shader: &Shader| {
            let text = String::from_utf8_lossy(&run(Task::Preprocess, shader)?).into_owned();
            Ok::<_, String>(Shader::unedited(shader.file(), &text, shader.stage()))
        };
        let is_from_opengl = source
            .pass
            .clip
            .is_none_or(|clip| clip.upstream == ClipSpace::Gl);
        if is_from_opengl
            && shader.mentions("origin_upper_left")
            && preprocessed(&shader)?.mentions("origin_upper_left")
        {
            shader.flip_frag_coord();
        }
        let has_locations = shader.mentions("location") || shader.stage() == Stage::Compute;
        let (binary, located) = match has_locations.then(|| run(Task::Compile, &shader)) {
            Some(Ok(binary)) => (binary, None),
            Some(Err(_)) => (
                run(Task::CompileAndLocate, &shader)?,
                Some(preprocessed(&shader)?.located()),
            ),
            None => (run(Task::CompileAndLocate, &shader)?, Some(Vec::new())),
        };
        Ok(Self {
            editor: Editor::load(&binary)?,
            shader,
            located,
        })
    }

    pub fn has_location(&self, name: &str) -> bool {
        self.located
            .as_ref()
            .is_none_or(|names| names.iter().any(|known| known == name))
    }
}

/// glslang's first errors, each at the file and line that upstream has it in.
fn refusal(source: Source<'_>, file: &str, log: &str) -> String {
    let located = |error: &str| {
        let (line, rest) = error.strip_prefix("stdin:")?.split_once(':')?;
        let place = source.glsl.locate(file, line.parse().ok()?);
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
