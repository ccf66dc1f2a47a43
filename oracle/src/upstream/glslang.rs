//! Compiles GLSL with Khronos' reference compiler.

use std::process::Output;

use rspirv::spirv::Decoration;
use shaderport_ir::front::spirv::module::Module;
use shaderport_plan::interface::Stage;
use shaderport_webgpu::Language;

use super::compilers::{Answer, GLSLANG, Product, printed};
use super::shim::Shader;
use super::spirv::editor::Editor;
use super::spirv::{Unit, blocks};
use super::unit::{Context, line_and_cause};

/// glslang's error at a function that has a built-in's name and parameters.
const REDEFINED: &str = "overloaded functions must have the same parameter precision qualifiers";
/// Each costs a run of glslang.
const MAX_REDEFINED: usize = 24;

/// `Err` has glslang's first errors. Bindings are looked for in `bindings_of`, or else in the shader.
pub(super) fn compile(
    context: Context<'_>,
    mut shader: Shader,
    bindings_of: Option<&Shader>,
) -> Result<Unit, String> {
    let glslang = context.compilers.of(Language::Glsl)?;
    if shader.may_use_fixed_function() {
        shader.declare_fixed_function(&preprocess(context, &shader)?);
    }
    // Before SPIR-V 1.5, a broadcast's lane is a plain constant.
    let broadcasts = ["subgroupBroadcast", "subgroupQuadBroadcast"];
    let target = match broadcasts.iter().any(|name| shader.mentions(name)) {
        true => "vulkan1.2",
        false => "vulkan1.1",
    };
    let mut locates = !shader.mentions("location") && shader.stage() != Stage::Compute;
    let mut renames = 0..MAX_REDEFINED;
    let product = loop {
        // `-R` gathers loose uniforms into a block, and `-g` keeps the lines.
        let mut flags = vec!["-V", "-R", "-g", "--target-env", target, "--amb"];
        // It numbers the inputs and outputs that have no location, in order of declaration.
        flags.extend(locates.then_some("--aml"));
        flags.extend(shader.is_library.then_some("--keep-uncalled"));
        let arguments = arguments(&shader, &flags);
        let log = match glslang.run((Some("-o"), &arguments), &shader.text(), read) {
            Ok(product) => break product,
            Err(log) => log,
        };
        // Old GLSL lets a shader define a built-in function again, and glslang does not.
        let error = log.lines().find(|error| error.contains(REDEFINED));
        let renamed = (error.and_then(line_and_cause).zip(renames.next()))
            .and_then(|((line, _), _)| shader.rename_function_at(line as usize));
        if renamed.is_none() && std::mem::replace(&mut locates, true) {
            return Err(context.refusal(GLSLANG.name, shader.file(), &log));
        }
    };
    let located = match locates {
        true if shader.mentions("location") => {
            let names = preprocess(context, &shader)?.located().into_iter();
            Some(names.map(|it| shader.original_name(&it).into()).collect())
        }
        true => Some(Vec::new()),
        false => None,
    };
    let mut editor = Editor::new(Module::load(&product.spirv)?);
    if shader.mentions("atomic_uint") {
        let offsets = preprocess(context, &shader)?.counter_offsets()?;
        blocks::lay_out_counters(&mut editor, &offsets);
    }
    // glslang has numbered the resources that upstream gave no binding.
    let declaring = bindings_of.unwrap_or(&shader);
    for variable in editor.variables() {
        if !declaring.has_binding(editor.declared_name(variable)) {
            editor.undecorate(variable.id, Decoration::Binding);
        }
    }
    let mut unit = Unit::new(shader, editor);
    for name in unit.editor.names.values_mut() {
        *name = unit.shader.original_name(name).to_owned();
    }
    Ok(Unit { located, ..unit })
}

/// The shader as the compiler sees it. Macros and `#if` decide what it declares and uses.
pub(super) fn preprocess(context: Context<'_>, shader: &Shader) -> Result<Shader, String> {
    let as_shader = |text: &str| Shader::unedited(shader.file(), text, shader.stage());
    let (text, arguments) = (shader.text(), arguments(shader, &["-E"]));
    let whole = as_shader(&text);
    if !whole.has_macros() {
        return Ok(whole);
    }
    let glslang = context.compilers.of(Language::Glsl)?;
    match glslang.run((None, &arguments), &text, read) {
        Ok(product) => Ok(as_shader(&product.text)),
        Err(log) => Err(context.refusal(GLSLANG.name, shader.file(), &log)),
    }
}

fn arguments(shader: &Shader, flags: &[&str]) -> Vec<String> {
    let stage = match shader.stage() {
        Stage::Vertex => "vert",
        Stage::Fragment => "frag",
        Stage::Compute => "comp",
    };
    let all = ["--stdin", "-S", stage].into_iter();
    all.chain(flags.iter().copied()).map(Into::into).collect()
}

fn read(output: &Output, binary: &[u8]) -> Answer {
    if !output.status.success() {
        let log = printed(output);
        let errors = log.lines().filter_map(|line| line.strip_prefix("ERROR: "));
        let errors = errors.filter(|error| {
            !error.contains("compilation terminated") && !error.contains("No code generated")
        });
        return Err(Vec::from_iter(errors).join("\n"));
    }
    Ok(Product {
        spirv: match binary {
            [] => Vec::new(),
            // That leaves out the source, which `-g` embeds: a library has a module for each of its functions.
            _ => Module::load(&bytemuck::pod_collect_to_vec(binary))?.words(),
        },
        text: String::from_utf8_lossy(&output.stdout).replace("\r\n", "\n"),
    })
}
