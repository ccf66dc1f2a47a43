//! One pass of a manifest as SPIR-V that wgpu can bind.

use rspirv::spirv::StorageClass;
use shaderport_manifest::ClipSpace;
use shaderport_plan::interface::{Binding, Interface, Stage, Varying};

use super::glslang::Glslang;
use super::shim::Shader;
use super::source::{FULLSCREEN_FILE, Source, fullscreen_vertex};
use super::spirv::reflect::Reflection;
use super::spirv::{adapt, varyings};
use super::unit::{Compiler, SpirvStage};
use crate::Edit;

pub(crate) struct CompiledPass {
    /// The fragment or compute shader, then the vertex shader if it draws.
    pub stages: Vec<SpirvStage>,
    pub bindings: Vec<Binding>,
    pub interface: Interface,
    /// How upstream was changed.
    pub edits: Vec<Edit>,
}

/// `Err` says why the reference cannot run this pass.
pub(crate) fn compile_pass(glslang: &Glslang, source: Source<'_>) -> Result<CompiledPass, String> {
    let pass = source.pass;
    let compiler = Compiler {
        glslang,
        locate: &|file, line| source.glsl.locate(file, line),
    };
    let mut space = pass.clip.map_or(ClipSpace::Gl, |clip| clip.upstream);
    let compile = |mut shader: Shader| {
        if space == ClipSpace::Gl
            && shader.mentions("origin_upper_left")
            && compiler.preprocess(&shader)?.mentions("origin_upper_left")
        {
            shader.flip_frag_coord();
        }
        compiler.compile(shader, None)
    };
    let shaders = source.shaders()?.into_iter().rev();
    let mut units = shaders.map(compile).collect::<Result<Vec<_>, _>>()?;
    let mut edits: Vec<Edit> = units
        .iter()
        .rev()
        .flat_map(|unit| unit.shader.edits())
        .collect();
    if let ([fragment], Some(_)) = (&mut units[..], &pass.fragment) {
        let inputs = varyings::locate(fragment, StorageClass::Input)?;
        let text = fullscreen_vertex(&inputs);
        units.push(compiler.compile(source.shim(FULLSCREEN_FILE, &text, Stage::Vertex), None)?);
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
    let mut stages = Vec::new();
    for unit in units {
        let mut stage = unit.finish(&|name| source.clamps(name), &mut reflection)?;
        edits.append(&mut stage.edits);
        stages.push(stage);
    }
    Ok(CompiledPass {
        stages,
        bindings: reflection.bindings,
        interface: reflection.interface,
        edits,
    })
}
