//! One pass of a manifest as SPIR-V that wgpu can bind.

use rspirv::spirv::StorageClass;
use shaderport_manifest::ClipSpace;
use shaderport_plan::interface::{Binding, Interface, Stage, Varying};
use shaderport_webgpu::Language;

use super::compilers::Compilers;
use super::shim::{Settings, Shader};
use super::source::{FULLSCREEN_FILE, Source, fullscreen_vertex};
use super::spirv::reflect::Reflection;
use super::spirv::{adapt, varyings};
use super::unit::{Context, SpirvStage};
use super::{glslang, ready, slang};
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
pub(crate) fn compile_pass(
    compilers: &Compilers,
    source: Source<'_>,
) -> Result<CompiledPass, String> {
    let Source { pass, glsl, .. } = source;
    let context = Context {
        compilers,
        locate: &|file, line| glsl.locate(file, line),
    };
    let mut space = pass.clip.map_or(ClipSpace::Gl, |clip| clip.upstream);
    let compile = |mut shader: Shader| {
        let settings = source.settings(shader.stage());
        if let Some(file) = pass.spirv_of(shader.stage() == Stage::Vertex) {
            let (bytes, origins) = (&glsl.spirv[file.as_str()], glsl.origins(shader.file()));
            let unit = ready::adopt(bytes, shader, &settings, origins);
            return unit.map_err(|cause| format!("{file}: {cause}"));
        }
        if shader.language() == Language::Hlsl {
            return slang::compile(context, shader, &settings);
        }
        if space == ClipSpace::Gl
            && shader.mentions("origin_upper_left")
            && glslang::preprocess(context, &shader)?.mentions("origin_upper_left")
        {
            shader.flip_frag_coord();
        }
        glslang::compile(context, shader, None)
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
        let text = (&*fullscreen_vertex(&inputs), Language::Glsl);
        let shader = Shader::new(FULLSCREEN_FILE, text, Stage::Vertex, &Settings::default());
        units.push(glslang::compile(context, shader, None)?);
        space = ClipSpace::Gl;
    } else if let [fragment, vertex] = &mut units[..] {
        varyings::link(vertex, fragment)?;
    }
    let mut reflection = Reflection::default();
    if let [fragment, vertex] = &mut units[..] {
        let interface = &mut reflection.interface;
        interface.attributes = varyings::locate(vertex, StorageClass::Input)?;
        interface.outputs = varyings::locate(fragment, StorageClass::Output)?;
        let attributes = (StorageClass::Input, &mut interface.attributes[..]);
        varyings::name_by_semantic(vertex, attributes, pass.attributes.keys());
        let outputs = (StorageClass::Output, &mut interface.outputs[..]);
        varyings::name_by_semantic(fragment, outputs, pass.write.keys());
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
