//! A file of functions, or a shader whose functions are wanted one by one.

use std::collections::HashMap;
use std::path::Path;

use shaderport_ir::front::Passing;
use shaderport_ir::front::spirv::{Function, Library};
use shaderport_plan::interface::Stage;
use shaderport_plan::lex::tokens;
use shaderport_plan::paste::Place;

use super::compilers::Compilers;
use super::file::{CompiledFile, FileOptions, compile, read};
use super::glslang;
use super::shim::Shader;
use super::unit::Context;
use crate::error::Stop;

/// What a shader's own `main` becomes. An empty one takes its place, in which glslang sets up the globals.
const OWN_MAIN: &str = "shaderport_main";

pub(crate) struct CompiledLibrary {
    pub file: CompiledFile,
    pub module: Library,
    pub definitions: Vec<Definition>,
}

pub(crate) struct Definition {
    pub function: Function,
    /// Such as `mix3(vec3, out float)`.
    pub signature: String,
    pub passing: Vec<Passing>,
    /// It is in a file that this one includes.
    pub is_included: bool,
}

/// [`Stop::Unavailable`] says why glslang cannot take the file.
pub(crate) fn compile_library(
    compilers: &Compilers,
    path: &Path,
    stage: Stage,
    options: &FileOptions,
) -> Result<CompiledLibrary, Stop> {
    let (name, pasted) = read(path, options)?;
    let renamed = tokens(&pasted.text).into_iter().map(|token| {
        if token.text == "main" {
            OWN_MAIN
        } else {
            token.text
        }
    });
    let text = String::from_iter(renamed) + "void main() {}\n";
    let shader = || {
        let mut shader = Shader::new(&name, (&text, pasted.language), stage, &options.settings);
        shader.is_library = true;
        shader
    };
    let compiled = || {
        let mut file = compile(
            compilers,
            shader(),
            &options.settings,
            pasted.origins.clone(),
        )?;
        (file.inputs, file.outputs) = Default::default();
        let (module, shader) = (Library::new(&file.spirv.words)?, shader());
        let functions = module.functions();
        let lists = parameter_lists(compilers, &shader, &functions)?;
        let definitions = functions
            .into_iter()
            .zip(lists)
            .filter_map(|(function, list)| {
                let (list, place) = (
                    list?,
                    file.lines.get((function.line as usize).wrapping_sub(1)),
                );
                let own = function.name.as_str();
                let signature = format!(
                    "{own}({})",
                    Vec::from_iter(list.iter().map(|it| it.0.as_str())).join(", ")
                );
                (own != OWN_MAIN).then(|| Definition {
                    signature,
                    passing: list.iter().map(|it| it.1).collect(),
                    is_included: place.is_some_and(|place| *place.file != name),
                    function,
                })
            });
        Ok(CompiledLibrary {
            definitions: definitions.collect(),
            file,
            module,
        })
    };
    compiled().map_err(Stop::Unavailable)
}

/// A parameter's type with any `out`, and the way that it goes.
type Parameter = (String, Passing);

/// For each of `functions`, its parameters as the text has them. One that an edit of the SPIR-V added has none.
fn parameter_lists(
    compilers: &Compilers,
    shader: &Shader,
    functions: &[Function],
) -> Result<Vec<Option<Vec<Parameter>>>, String> {
    let lists = |text: &Shader| {
        let code = Vec::from_iter(
            text.code()
                .into_iter()
                .map(|word| shader.original_name(word)),
        );
        let mut overloads = definitions(&code);
        let mut lists = Vec::from_iter(
            functions
                .iter()
                .rev()
                .map(|own| overloads.get_mut(&own.name)?.pop()),
        );
        lists.reverse();
        let is_whole = functions.iter().zip(&lists).all(|(own, list)| {
            list.as_ref()
                .is_some_and(|list| list.len() == own.parameters.len())
                && overloads[&own.name].is_empty()
        });
        (lists, is_whole)
    };
    // A run of the preprocessor takes as long as the compiler's, and few libraries need one.
    match lists(shader) {
        (found, true) if !shader.mentions("out") && !shader.mentions("inout") => Ok(found),
        _ => {
            let locate = &|file: &str, line| Place::new(file, "", line);
            Ok(lists(&glslang::preprocess(Context { compilers, locate }, shader)?).0)
        }
    }
}

/// By name, the parameters of each overload in the order of their definitions.
fn definitions(code: &[&str]) -> HashMap<String, Vec<Vec<Parameter>>> {
    let (mut found, mut depth, mut open) = (HashMap::<_, Vec<_>>::new(), 0, 0);
    for (at, &word) in code.iter().enumerate() {
        match word {
            "(" if depth == 0 => open = at,
            "{" if depth == 0 && open > 0 && code[at - 1] == ")" => {
                let parameters = code[open + 1..at - 1].split(|word| *word == ",");
                let parameters = parameters.filter(|words| !matches!(words, [] | ["void"]));
                found
                    .entry(code[open - 1].to_owned())
                    .or_default()
                    .push(parameters.map(parameter).collect());
            }
            _ => {}
        }
        depth += i32::from(matches!(word, "(" | "{")) - i32::from(matches!(word, ")" | "}"));
    }
    found
}

fn parameter(words: &[&str]) -> Parameter {
    const QUALIFIERS: [&str; 8] = [
        "const", "in", "out", "inout", "precise", "highp", "mediump", "lowp",
    ];
    let ty = words
        .iter()
        .find(|word| !QUALIFIERS.contains(word))
        .unwrap_or(&"");
    let ty = format!("{ty}{}", if words.contains(&"[") { "[]" } else { "" });
    match (words.contains(&"out"), words.contains(&"in")) {
        (true, false) => (format!("out {ty}"), Passing::Out),
        (is_out, _) if is_out || words.contains(&"inout") => {
            (format!("inout {ty}"), Passing::InOut)
        }
        _ => (ty, Passing::In),
    }
}
