//! Compiles HLSL with Slang, and gives what it declares the names that upstream has for them.

mod reflection;

use std::process::Output;

use rspirv::spirv::{Decoration, StorageClass};
use shaderport_ir::front::spirv::module::{Module, Target};
use shaderport_plan::interface::Stage;
use shaderport_webgpu::Language;

use super::compilers::{Answer, Product, SLANGC};
use super::shim::{Settings, Shader};
use super::spirv::editor::{Editor, Variable};
use super::spirv::{Unit, foreign};
use super::unit::Context;
use reflection::Reflection;

/// Direct3D's layouts and `SV_Position.w`, no optimisation, and lines. The shifts keep the classes of registers apart.
const FLAGS: &str = "-target spirv -O0 -g1 -fvk-use-dx-layout -fvk-use-dx-position-w \
    -fvk-b-shift 0 all -fvk-t-shift 100000 all -fvk-u-shift 200000 all -fvk-s-shift 300000 all \
    -enable-machine-readable-diagnostics -o -";
/// What [`FLAGS`] shifts each class by, over the class before.
const SHIFT: u32 = 100_000;

/// `Err` has Slang's first errors.
pub(super) fn compile(
    context: Context<'_>,
    mut shader: Shader,
    settings: &Settings,
) -> Result<Unit, String> {
    let slang = context.compilers.of(Language::Hlsl)?;
    let stage = match shader.stage() {
        Stage::Vertex => "vertex",
        Stage::Fragment => "fragment",
        Stage::Compute => "compute",
    };
    let packs_rows = packs_rows(context, &shader)?;
    let run = |shader: &Shader, language| {
        let mut arguments = Vec::from_iter(FLAGS.split_whitespace());
        arguments.extend(packs_rows.then_some("-matrix-layout-row-major"));
        let entry = settings.entry.as_deref().unwrap_or("main");
        arguments.extend([
            "-lang", language, "-entry", entry, "-stage", stage, "--", "-",
        ]);
        let arguments = Vec::from_iter(arguments.into_iter().map(String::from));
        slang.run((Some("-reflection-json"), &arguments), &shader.text(), read)
    };
    // Some HLSL passes only as Slang's own language, which it is a part of.
    let compile =
        |shader: &Shader| run(shader, "hlsl").or_else(|log| run(shader, "slang").map_err(|_| log));
    let mut product = compile(&shader);
    // Direct3D takes an offset that is constant once calls are inlined and loops unrolled. Slang wants it so before.
    if let Err(log) = &product
        && shader.add_load_offsets(&lines_with(
            log,
            "'_Texture.Load' is not a compile-time constant",
        ))
    {
        product = compile(&shader);
    }
    let product = product.map_err(|log| context.refusal(SLANGC.name, shader.file(), &log))?;
    let reflection = Reflection::parse(&product.text)?;
    let mut editor = Editor::new(Module::load(&product.spirv)?);
    editor.is_hlsl = true;
    name_blocks(&mut editor);
    reflection.name_varyings(&mut editor);
    let is_bound = shader.mentions("register") || shader.mentions("binding");
    for Variable { id, .. } in editor.variables() {
        match reflection.register(editor.name(id)).filter(|_| is_bound) {
            Some(number) => editor.decorate(id, Decoration::Binding, Some(number)),
            None => editor.undecorate(id, Decoration::Binding),
        }
    }
    hide_instances(&mut editor);
    foreign::adopt(&mut editor);
    let images = reflection.images(&editor, settings);
    Ok(Unit {
        images,
        ..Unit::new(shader, editor)
    })
}

/// The lines of the errors in `log` that say `cause`.
fn lines_with(log: &str, cause: &str) -> Vec<usize> {
    let errors = log.lines().filter(|error| error.contains(cause));
    errors
        .filter_map(|error| error.split(':').nth(1)?.parse().ok())
        .collect()
}

/// Slang ignores `#pragma pack_matrix`, and its flag sets one order for the whole shader.
fn packs_rows(context: Context<'_>, shader: &Shader) -> Result<bool, String> {
    let Some(bare) = shader.with_bare_pack_pragmas() else {
        return Ok(false);
    };
    preprocess(context, &bare)?.packs_rows().ok_or(format!(
        "{}: slangc cannot follow a `#pragma pack_matrix` that changes the order after the first matrix",
        shader.file()
    ))
}

/// The shader as the compiler sees it, all on one line.
pub(super) fn preprocess(context: Context<'_>, shader: &Shader) -> Result<Shader, String> {
    let slang = context.compilers.of(Language::Hlsl)?;
    let arguments = "-lang hlsl -E -enable-machine-readable-diagnostics -- -".split(' ');
    let arguments = Vec::from_iter(arguments.map(String::from));
    match slang.run((None, &arguments), &shader.text(), |output, _| {
        read(output, &output.stdout)
    }) {
        Ok(product) => Ok(Shader::unedited(
            shader.file(),
            &product.text,
            shader.stage(),
        )),
        Err(log) => Err(context.refusal(SLANGC.name, shader.file(), &log)),
    }
}

fn read(output: &Output, reflection: &[u8]) -> Answer {
    if output.status.success() {
        return Ok(Product {
            spirv: bytemuck::pod_collect_to_vec(&output.stdout),
            text: String::from_utf8_lossy(reflection).into_owned(),
        });
    }
    let mut errors = Vec::<String>::new();
    let mut follows_error = false;
    for line in String::from_utf8_lossy(&output.stderr).lines() {
        // A row with an error's title is followed by one with its place and particulars.
        let [_, kind, file, line, _, _, _, text] = line.split('\t').collect::<Vec<_>>()[..] else {
            continue;
        };
        let is_error = kind.ends_with("error");
        if follows_error && kind == "span" && !text.is_empty() {
            errors.pop();
        } else if !is_error {
            follows_error = false;
            continue;
        }
        follows_error = is_error;
        errors.push(match file {
            "<stdin>" => format!("stdin:{line}: {text}"),
            _ => text.to_owned(),
        });
    }
    Err(errors.join("\n"))
}

/// Slang names a type after its layout, wraps arrays in structs, and makes two buffers of one that has a counter.
fn name_blocks(editor: &mut Editor) {
    const LAYOUTS: [&str; 4] = ["_default", "_natural", "_std140", "_std430"];
    for (Target(id, member), name) in editor.names.clone() {
        let plain = LAYOUTS.iter().find_map(|end| name.strip_suffix(end));
        if member.is_some() {
            let is_wrapper =
                ["_Array_", "_MatrixStorage_"].map(|it| editor.name(id).starts_with(it));
            if is_wrapper.contains(&true) || name == "__member0" {
                editor.names.remove(&Target(id, member));
            }
        } else if editor.has(id, Decoration::Block) {
            // The type of a structured buffer has no name of upstream's.
            editor.set_name(id, plain.unwrap_or_default());
        } else if let Some((buffer, part @ ("elements" | "counter"))) = name.rsplit_once('.')
            && editor.has(id, Decoration::Binding)
        {
            let ending = if part == "counter" { "_counter" } else { "" };
            editor.set_name(id, &format!("{buffer}{ending}"));
        }
    }
}

/// A `cbuffer` has no instance, as a GLSL block may have none, and nor has `$Globals`.
fn hide_instances(editor: &mut Editor) {
    for Variable { id, ty, class } in editor.variables() {
        let name = match (editor.name(ty), editor.name(id)) {
            ("GlobalParams", "globalParams") => foreign::GLOBALS,
            (name, own) if name.starts_with("SLANG_ParameterGroup_") => own,
            _ => continue,
        };
        if matches!(class, StorageClass::Uniform | StorageClass::PushConstant) {
            let name = name.to_owned();
            editor.set_name(ty, &name);
            editor.set_name(id, "");
        }
    }
}
