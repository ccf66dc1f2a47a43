//! The OpenGL reference: upstream's GLSL, compiled by the driver.

mod context;
mod issue;
mod reflect;

use std::rc::Rc;

use glow::HasContext;
use shaderport_manifest::ClipSpace;

use super::vulkan::Glslang;
use super::{CompiledPass, ReferenceBackend, Replayable};
use crate::error::Stop;
use crate::glsl::shim::Shader;
use crate::glsl::{FULLSCREEN_FILE, Source, fullscreen_vertex};
use crate::plan::interface::{Interface, Stage};
use crate::plan::resources::Resources;
use crate::plan::wiring::Wiring;
use crate::{GlDriver, ReferenceApi};
use context::Context;
use reflect::{Loose, Reflector};

pub(crate) struct GlProgram {
    pub context: Rc<Context>,
    program: glow::Program,
    /// Parallel to the interface's blocks.
    loose: Vec<Option<Loose>>,
    clip: ClipSpace,
    /// A `flat` varying comes from a triangle's last vertex, as upstream expects of OpenGL.
    last_vertex_provokes: bool,
    is_compute: bool,
    replayable: Option<Replayable>,
}

pub(crate) struct OpenGl {
    context: Rc<Context>,
    /// It has no part in what runs: the replay on the CPU takes its SPIR-V.
    glslang: Option<Glslang>,
}

impl OpenGl {
    /// Prefers the device that wgpu calls `adapter`. `Err` says what to install.
    pub fn new(adapter: &str) -> Result<Self, String> {
        Ok(Self {
            context: Rc::new(Context::new(adapter)?),
            glslang: Glslang::find().ok(),
        })
    }
}

impl ReferenceBackend for OpenGl {
    fn driver(&self) -> GlDriver {
        self.context.driver.clone()
    }

    fn is_on(&self, adapter: &str) -> bool {
        self.context.is_on(adapter)
    }

    fn compile(&self, source: Source<'_>, resources: &Resources) -> Result<CompiledPass, Stop> {
        let cannot_run = |cause| source.cannot_run(cause);
        let mut shaders = source.shaders(ReferenceApi::Gl).map_err(cannot_run)?;
        if let [vertex, fragment] = &mut shaders[..] {
            Shader::link(vertex, fragment);
        }
        let (mut program, interface) = link(&self.context, source, &shaders).map_err(cannot_run)?;
        interface.check_single_source().map_err(cannot_run)?;
        let wiring = Wiring::new(source.manifest, source.pass, resources, interface)?;
        let misses_constant = shaders.iter().any(|shader| shader.misses_constant);
        let is_instanced = source.pass.instances.is_some_and(|count| count > 1)
            || wiring.attributes.iter().any(|link| link.per_instance);
        let lacking = match () {
            () if wiring.depth.is_some() => Some("depth attachment"),
            () if wiring.links().any(|link| link.is_multisampled) => Some("multisampling"),
            () if is_instanced => Some("instancing"),
            () => misses_constant.then_some("way to set a constant that a macro declares"),
        };
        if let Some(lacking) = lacking {
            return Err(cannot_run(format!(
                "the OpenGL reference has no {lacking}; this needs `--reference vulkan`"
            )));
        }
        let glslang = self.glslang.as_ref();
        program.replayable =
            glslang.and_then(|glslang| Replayable::beside_opengl(glslang, source, resources));
        Ok(CompiledPass {
            wiring,
            program: Box::new(program),
            edits: shaders.iter().flat_map(Shader::edits).collect(),
            has_raw_loads: shaders.iter().any(|shader| shader.has_raw_loads),
        })
    }
}

/// `Err` says why the driver cannot run this pass.
fn link(
    context: &Rc<Context>,
    source: Source<'_>,
    shaders: &[Shader],
) -> Result<(GlProgram, Interface), String> {
    let pass = source.pass;
    let mut sources: Vec<_> = shaders
        .iter()
        .map(|shader| (shader.stage(), shader.file(), shader.text()))
        .collect();
    let explain = |log: String| match shaders.iter().any(Shader::has_separate_samplers) {
        true => {
            format!("OpenGL has no separate textures and samplers, and upstream uses them\n{log}")
        }
        false => log,
    };
    if let (None, Some(_), [fragment]) = (&pass.vertex, &pass.fragment, shaders) {
        // The driver knows which inputs survive the preprocessor.
        let alone = GlProgram::link(context, &sources, true).map_err(explain)?;
        let inputs = Reflector {
            context,
            program: alone.program,
        }
        .varyings(glow::PROGRAM_INPUT)?;
        sources.push((
            Stage::Vertex,
            FULLSCREEN_FILE,
            fullscreen_vertex(&inputs, |name| fragment.input_has_location(name)),
        ));
    }
    let mut program = GlProgram::link(context, &sources, false).map_err(explain)?;
    let (interface, loose) = Reflector {
        context,
        program: program.program,
    }
    .interface(shaders, program.is_compute)?;
    program.loose = loose;
    program.clip = pass.clip.map_or(program.clip, |clip| clip.upstream);
    program.last_vertex_provokes = source.last_vertex_provokes(shaders);
    Ok((program, interface))
}

impl GlProgram {
    fn link(
        context: &Rc<Context>,
        sources: &[(Stage, &str, String)],
        separable: bool,
    ) -> Result<Self, String> {
        type Parameter = unsafe extern "system" fn(u32, u32, i32);
        let gl = context.activate()?;
        let first_lines = |log: String| {
            log.lines()
                .filter(|line| !line.contains("warning"))
                .take(5)
                .collect::<Vec<_>>()
                .join("\n")
        };
        // SAFETY: the context is current, and every object is its own.
        unsafe {
            let is_compute = sources.iter().any(|source| source.0 == Stage::Compute);
            let this = Self {
                context: context.clone(),
                program: gl.create_program()?,
                loose: Vec::new(),
                clip: ClipSpace::Gl,
                last_vertex_provokes: false,
                is_compute,
                replayable: None,
            };
            for (stage, file, text) in sources {
                let shader = gl.create_shader(match stage {
                    Stage::Vertex => glow::VERTEX_SHADER,
                    Stage::Fragment => glow::FRAGMENT_SHADER,
                    Stage::Compute => glow::COMPUTE_SHADER,
                })?;
                gl.shader_source(shader, text);
                gl.compile_shader(shader);
                gl.attach_shader(this.program, shader);
                gl.delete_shader(shader);
                if !gl.get_shader_compile_status(shader) {
                    return Err(format!(
                        "the GL driver refuses {file}:\n{}",
                        first_lines(gl.get_shader_info_log(shader))
                    ));
                }
            }
            context.function::<Parameter>("glProgramParameteri")(
                this.program.0.get(),
                glow::PROGRAM_SEPARABLE,
                separable.into(),
            );
            gl.link_program(this.program);
            if !gl.get_program_link_status(this.program) {
                return Err(format!(
                    "the GL driver cannot link it:\n{}",
                    first_lines(gl.get_program_info_log(this.program))
                ));
            }
            Ok(this)
        }
    }
}

impl Drop for GlProgram {
    fn drop(&mut self) {
        if let Ok(gl) = self.context.activate() {
            // SAFETY: the context is current, and the program is its own.
            unsafe { gl.delete_program(self.program) };
        }
    }
}
