//! A library has no entry point, so each function gets a pass that calls it on both sides.
//!
//! The calls are put after the library's own text. What is judged is therefore the file that ships, at its own lines.

#[cfg(feature = "cli")]
pub mod by_hand;
mod call;

use std::collections::HashSet;
use std::fmt::Write;

use shaderport_manifest::Manifest;
use shaderport_oracle::{Glsl, Job, Wgsl};
use shaderport_translate::Reflection;

use crate::error::{Error, Result};
use crate::project::port::Port;
use call::{Call, HEIGHT, HLSL_ENTRY, INPUTS, Resources, WIDTH};

/// The name under which a verdict reports the lines of the calls.
const CALLS: &str = "(calls)";
/// The compiler reads the whole library for each call, so the time grows with the square of this.
const MAX_FUNCTIONS: usize = 1000;
const POSITION: &str = "gl_FragCoord";

const VERTEX: &str = "
@vertex fn shaderport_corner(@builtin(vertex_index) n: u32) -> @builtin(position) vec4f {
    return vec4f(f32(n & 1u) * 4.0 - 1.0, f32(n & 2u) * 2.0 - 1.0, 0.0, 1.0);
}
";

/// `glsl` and `wgsl` hold the library alone.
pub fn job(port: &Port, mut glsl: Glsl, mut wgsl: Wgsl) -> Result<Job> {
    let (pass, file) = port.manifest.library().expect("the port is a library");
    let reflection = port
        .translate(&port.rewrites()?)?
        .remove(0)
        .shader
        .reflection;
    let refuse = |message: String| Error::from(port.manifest.error(file.span(), message));
    if let Some(input) = reflection
        .library_inputs
        .iter()
        .find(|input| *input != POSITION)
    {
        return Err(refuse(format!(
            "`verify` has no value for the input `{input}`; pass it as a parameter"
        )));
    }
    let mut resources = Resources::new(glsl.language(file));
    let calls = reflection
        .functions
        .iter()
        .filter_map(|function| Call::new(function, &mut resources));
    let calls: Vec<_> = calls.collect();
    if calls.is_empty() {
        return Err(refuse(format!(
            "`{file}` has no function with a result, so there is nothing to compare"
        )));
    }
    if calls.len() > MAX_FUNCTIONS {
        return Err(refuse(format!(
            "`{file}` has {} functions to compare, over the limit of {MAX_FUNCTIONS}; split it into several ports",
            calls.len()
        )));
    }
    let shipped = format!("{}.wgsl", pass.name);
    let (mut their_calls, mut our_calls) = (resources.source(), resources.wgsl() + VERTEX);
    let (mut tables, mut names) = (input_tables(&resources), HashSet::new());
    for (index, call) in calls.iter().enumerate() {
        let _ = write!(
            their_calls,
            "#if SHADERPORT_CALL == {index}\n{}#endif\n",
            call.source()
        );
        our_calls += &call.wgsl(index, &prologue(&reflection));
        // Pass names may not differ in case alone.
        let mut name = call.name().to_owned();
        while name.eq_ignore_ascii_case(&pass.name) || !names.insert(name.to_lowercase()) {
            name.push('_');
        }
        tables += &pass_tables(call, index, &name, [file, &shipped]);
    }
    glsl.append(file, CALLS, &their_calls);
    let text = wgsl.files.entry(shipped.clone()).or_default();
    // Only the library's own lines count towards coverage.
    let own_lines = (1..)
        .zip(text.lines())
        .map(|(line, _)| Some(shaderport_oracle::Line::new(&shipped, line)));
    let own_lines = own_lines.collect();
    wgsl.origins.entry(shipped).or_insert(own_lines);
    *text += &our_calls;
    wgsl.hand_written = true;
    wgsl.layouts.clear();
    wgsl.plan = None;

    let source = format!("{}\n{tables}", port.manifest.source());
    let mut manifest = Manifest::parse(port.manifest.path(), source)?;
    let library = manifest.passes.remove(0);
    for pass in &mut manifest.passes {
        pass.entry = Some(HLSL_ENTRY.into());
        pass.defines.extend(library.defines.clone());
        (pass.uniforms, pass.constants) = (library.uniforms.clone(), library.constants.clone());
    }
    Ok(Job::new(&port.name, manifest, glsl, wgsl))
}

/// The statements that an entry point must run before it calls into the library.
fn prologue(reflection: &Reflection) -> String {
    let inputs = reflection.library_inputs.iter();
    let inputs = inputs.map(|input| format!("    {input} = shaderport_position;\n"));
    inputs
        .chain(
            reflection
                .setup
                .iter()
                .map(|setup| format!("    {setup}();\n")),
        )
        .collect()
}

fn input_tables(resources: &Resources) -> String {
    let numbers = INPUTS.iter().map(|(name, format)| {
        format!(
            "[input.{name}]\nformat = \"{format}\"\nsize = [{WIDTH}, {}]\n",
            4 * HEIGHT
        )
    });
    let pictures = resources
        .pictures()
        .map(|name| format!("[input.{name}]\nsize = [32, 32]\nfilter = \"linear\"\n"));
    numbers.chain(pictures).collect()
}

fn pass_tables(
    call: &Call<'_>,
    index: usize,
    name: &str,
    [upstream, shipped]: [&str; 2],
) -> String {
    let [upstream, shipped] = [upstream, shipped].map(|file| serde_json::json!(file));
    let (mut textures, mut writes) = (String::new(), String::new());
    for (output, ending, format) in call.targets() {
        let _ = writeln!(
            textures,
            "[texture.{name}-{ending}]\nformat = \"{format}\"\nsize = [{WIDTH}, {HEIGHT}]"
        );
        let _ = writeln!(writes, "write.{output} = \"{name}-{ending}\"");
    }
    format!(
        "{textures}[[pass]]\nname = \"{name}\"\nfragment = {upstream}\ndefines.SHADERPORT_CALL = {index}\n{writes}\
         [wgsl.pass.{name}]\nfile = {shipped}\nentry = \"shaderport_call_{index}\"\n"
    )
}
