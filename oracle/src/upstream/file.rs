//! One stage by itself, with no manifest.

use std::path::{Path, PathBuf};

use rspirv::spirv::StorageClass;
use shaderport_plan::interface::{Stage, Varying};
use shaderport_plan::paste::{Pasted, Place, paste};
use shaderport_webgpu::Language;

use super::compilers::Compilers;
use super::shim::{Settings, Shader};
use super::spirv::reflect::{Declared, Reflection};
use super::spirv::varyings;
use super::unit::{Context, SpirvStage};
use super::{glslang, slang};
use crate::Error;
use crate::error::Stop;

/// What `translate`'s flags say about a file.
#[derive(Default)]
pub(crate) struct FileOptions {
    /// If the file is not to tell.
    pub language: Option<Language>,
    pub include_dirs: Vec<PathBuf>,
    pub settings: Settings,
}

/// The SPIR-V has lines and names. Each texture and sampler has a variable of its own, and all
/// resources are in set 0, numbered from 0. No load is clamped and no position moved.
pub(crate) struct CompiledFile {
    pub spirv: SpirvStage,
    /// By binding, how upstream declares each resource.
    pub declared: Vec<Declared>,
    /// Those that the shader uses, each with whether upstream gives it its location. The others take the first that is free.
    pub inputs: Vec<(Varying, bool)>,
    pub outputs: Vec<(Varying, bool)>,
    /// Where line `n` of an `OpLine` was written, at index `n - 1`.
    pub lines: Vec<Place>,
}

/// [`Stop::Unavailable`] says why the compiler, or an edit of its SPIR-V, cannot take the file.
pub(crate) fn compile_file(
    compilers: &Compilers,
    path: &Path,
    stage: Stage,
    options: &FileOptions,
) -> Result<CompiledFile, Stop> {
    let (name, pasted) = read(path, options)?;
    let shader = Shader::new(
        &name,
        (&pasted.text, pasted.language),
        stage,
        &options.settings,
    );
    compile(compilers, shader, &options.settings, pasted.origins).map_err(Stop::Unavailable)
}

/// The file's name, and its text with includes pasted in.
pub(super) fn read(path: &Path, options: &FileOptions) -> Result<(String, Pasted), Error> {
    let unread = |cause| Error::in_file(path.display(), cause);
    let whole = path.canonicalize().map_err(unread)?;
    // Every path starts with the empty one, on whichever drive.
    let anywhere = Path::new("");
    let name = whole.file_name().unwrap_or_default().to_string_lossy();
    let pasted = match whole.parent() {
        Some(folder) => {
            paste(folder, anywhere, &options.include_dirs, &name).map_err(Error::new)?
        }
        None => None,
    };
    let mut pasted = pasted.ok_or_else(|| Error::in_file(path.display(), "it is not a file"))?;
    pasted.language = options.language.unwrap_or(pasted.language);
    Ok((name.into_owned(), pasted))
}

pub(super) fn compile(
    compilers: &Compilers,
    shader: Shader,
    settings: &Settings,
    lines: Vec<Place>,
) -> Result<CompiledFile, String> {
    let locate = |file: &str, line: u32| {
        let origin = lines.get((line as usize).wrapping_sub(1)).cloned();
        origin.unwrap_or_else(|| Place::new(file, "", line))
    };
    let context = Context {
        compilers,
        locate: &locate,
    };
    let mut unit = match shader.language() {
        Language::Hlsl => slang::compile(context, shader, settings)?,
        _ => {
            // The preprocessor takes as long as the compiler, and few libraries have a binding to look for.
            let may_bind = !shader.is_library || shader.mentions("binding");
            let preprocessed = may_bind
                .then(|| glslang::preprocess(context, &shader))
                .transpose()?;
            glslang::compile(context, shader, preprocessed.as_ref())?
        }
    };
    let inputs = varyings::locate(&mut unit, StorageClass::Input)?;
    let outputs = varyings::locate(&mut unit, StorageClass::Output)?;
    let [inputs, outputs] = [inputs, outputs].map(|varyings| {
        let placed = varyings.into_iter().map(|varying| {
            let variable = varying.names[0]
                .split(['[', '.'])
                .next()
                .unwrap_or_default();
            let is_placed = unit.has_location(variable);
            (varying, is_placed)
        });
        placed.collect()
    });
    let mut reflection = Reflection::default();
    let spirv = unit.finish(&|_| false, &mut reflection)?;
    Ok(CompiledFile {
        spirv,
        declared: reflection.declared,
        inputs,
        outputs,
        lines,
    })
}
