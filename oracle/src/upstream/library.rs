//! A file of functions, or a shader whose functions are wanted one by one.

use std::path::Path;

use itertools::Itertools;
use shaderport_ir::code::{self, Modelled, Site};
use shaderport_ir::front::Passing;
use shaderport_ir::front::spirv::{CALLER, Function, Library};
use shaderport_plan::interface::Stage;
use shaderport_plan::lex::tokens;
use shaderport_plan::paste::Place;
use shaderport_webgpu::Language;

use super::compilers::Compilers;
use super::file::{CompiledFile, FileOptions, compile, read};
use super::prototypes::{Bound, HandleParameter, Prototype, prototypes};
use super::shim::Shader;
use super::unit::Context;
use super::{glslang, slang};
use crate::error::Stop;

/// What a shader's own `main` becomes. Another takes its place, in which the compiler sets up the globals.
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
    /// Its textures and samplers, which `function` has as uniforms.
    pub handles: Vec<HandleParameter>,
}

/// [`Stop::Unavailable`] says why the compiler cannot take the file.
pub(crate) fn compile_library(
    compilers: &Compilers,
    path: &Path,
    stage: Stage,
    options: &FileOptions,
) -> Result<CompiledLibrary, Stop> {
    let (name, pasted) = read(path, options)?;
    let renamed = tokens(&pasted.text)
        .into_iter()
        .map(|token| match token.text {
            "main" => OWN_MAIN,
            other => other,
        });
    let text = String::from_iter(renamed);
    let with = |main: &str| {
        let mut shader = Shader::new(
            &name,
            (&format!("{text}{main}\n"), pasted.language),
            stage,
            &options.settings,
        );
        shader.is_library = true;
        shader
    };
    let locate = &|file: &str, line: u32| {
        let origin = pasted.origins.get((line as usize).wrapping_sub(1)).cloned();
        origin.unwrap_or_else(|| Place::new(file, "", line))
    };
    let context = Context { compilers, locate };
    // `more` comes after the library.
    let compiled = |more: &str| {
        let shader = with(&format!("{more}void main() {{}}"));
        // Slang keeps only what is called.
        let (called, whole) = match pasted.language {
            Language::Hlsl => {
                let mut called = prototypes(&slang::preprocess(context, &shader)?.code());
                called.retain(|own| {
                    own.name != "main" && own.name != OWN_MAIN && !own.takes_handle()
                });
                let calls = called.iter().map(Prototype::call).join("");
                (
                    Some(called),
                    with(&format!(
                        "void {CALLER}() {{ {calls} }} void main() {{ {CALLER}(); }}"
                    )),
                )
            }
            _ => (None, with(&format!("{more}void main() {{}}"))),
        };
        let mut file = compile(compilers, whole, &options.settings, pasted.origins.clone())?;
        (file.inputs, file.outputs) = Default::default();
        let module = Library::new(&file.spirv.words)?;
        let mut functions = module.functions();
        functions
            .iter_mut()
            .for_each(|own| own.name = shader.original_name(&own.name).to_owned());
        let written = match called {
            Some(called) if called.len() == functions.len() => {
                called.into_iter().map(Some).collect()
            }
            Some(_) => return Err(format!("slangc has left out some functions of {name}")),
            None => as_written(context, &shader, &functions)?,
        };
        let definitions = functions
            .into_iter()
            .zip(written)
            .filter_map(|(function, prototype)| {
                let prototype = prototype.filter(|own| own.name != OWN_MAIN)?;
                let place = file.lines.get((function.line as usize).wrapping_sub(1));
                let definition = Definition {
                    handles: Vec::new(),
                    signature: prototype.to_string(),
                    passing: prototype.parameters.iter().map(|own| own.passing).collect(),
                    is_included: place.is_some_and(|place| *place.file != name),
                    function,
                };
                Some((definition, prototype))
            });
        let (definitions, prototypes): (Vec<_>, Vec<_>) = definitions.unzip();
        let library = CompiledLibrary {
            definitions,
            file,
            module,
        };
        Ok((library, prototypes))
    };
    let (plain, prototypes) = compiled("").map_err(Stop::Unavailable)?;
    // The reference binds a texture by the calls that pass it, so a function that takes one needs a caller.
    let takers = prototypes
        .iter()
        .enumerate()
        .filter(|own| own.1.takes_handle());
    let bound = Vec::from_iter(takers.map(|(index, own)| (index, own.bound_as(&caller(index)))));
    if bound.is_empty() {
        return Ok(plain);
    }
    let more = String::from_iter(bound.iter().map(|own| own.1.text.as_str()));
    Ok(match compiled(&more) {
        Ok((library, _)) => library.with_callers(bound),
        Err(_) => plain,
    })
}

/// The name of what calls the definition at `index` with textures.
fn caller(index: usize) -> String {
    format!("shaderport_bound{index}")
}

impl CompiledLibrary {
    /// Puts each of the last definitions in the place of the one that it calls.
    fn with_callers(mut self, bound: Vec<(usize, Bound)>) -> Self {
        let callers = self
            .definitions
            .split_off(self.definitions.len() - bound.len());
        for ((index, bound), mut caller) in bound.into_iter().zip(callers) {
            let own = &mut self.definitions[index];
            caller.function.name.clone_from(&own.function.name);
            (own.function, own.passing) = (caller.function, caller.passing);
            own.handles = bound.handles;
        }
        self
    }

    /// One function as a shader by itself.
    pub fn compile(&self, definition: &Definition) -> Modelled<code::Shader> {
        let mut shader = self
            .module
            .compile(&definition.function, &definition.passing)?;
        for binding in &mut shader.bindings {
            let declared = &self.file.declared[binding.binding as usize];
            let own = (definition.handles.iter()).find(|own| own.uniform == declared.name);
            if let Some(own) = own {
                (binding.name, binding.type_name) = (own.written.clone(), own.binding.clone());
            }
        }
        let added = shader
            .sites
            .iter_mut()
            .filter(|own| own.line as usize > self.file.lines.len());
        added.for_each(|site| *site = Site::default());
        Ok(shader)
    }
}

/// The prototype of each of GLSL's `functions`. One that an edit of the SPIR-V added has none.
fn as_written(
    context: Context<'_>,
    shader: &Shader,
    functions: &[Function],
) -> Result<Vec<Option<Prototype>>, String> {
    let find = |text: &Shader| {
        let code = Vec::from_iter(
            text.code()
                .into_iter()
                .map(|word| shader.original_name(word)),
        );
        let mut overloads = prototypes(&code)
            .into_iter()
            .into_group_map_by(|own| own.name.clone());
        let mut found = Vec::from_iter(
            functions
                .iter()
                .rev()
                .map(|own| overloads.get_mut(&own.name)?.pop()),
        );
        found.reverse();
        let is_whole = functions.iter().zip(&found).all(|(own, prototype)| {
            prototype
                .as_ref()
                .is_some_and(|it| it.parameters.len() == own.parameters.len())
                && overloads[&own.name].is_empty()
        });
        (found, is_whole)
    };
    // A run of the preprocessor takes as long as the compiler's, and few libraries need one.
    match find(shader) {
        (found, true) if !shader.mentions("out") && !shader.mentions("inout") => Ok(found),
        _ => Ok(find(&glslang::preprocess(context, shader)?).0),
    }
}
