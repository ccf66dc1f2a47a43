//! The functions that GLSL or HLSL defines, as its text has them. SPIR-V does not tell `in` from `out`.

use std::fmt;

use itertools::Itertools;
use shaderport_ir::front::{Passing, parameter_binding};

const QUALIFIERS: [&str; 9] = [
    "const", "in", "out", "inout", "uniform", "precise", "highp", "mediump", "lowp",
];

pub(super) struct Prototype {
    pub name: String,
    /// The type that it returns.
    result: String,
    pub parameters: Vec<Parameter>,
}

pub(super) struct Parameter {
    pub passing: Passing,
    /// Its type, its name and any length, with no qualifier, semantic or default.
    words: Vec<String>,
}

/// A function that stands for one with textures.
#[derive(Default)]
pub(super) struct Bound {
    pub text: String,
    pub handles: Vec<HandleParameter>,
}

/// The names of a texture or a sampler that a function takes.
pub(crate) struct HandleParameter {
    pub uniform: String,
    /// What the port's counterpart is called.
    pub binding: String,
    pub written: String,
}

/// In the order of their definitions.
pub(super) fn prototypes(code: &[&str]) -> Vec<Prototype> {
    let (mut found, mut depth, mut open, mut list) = (Vec::new(), 0, 0, Vec::new());
    for (at, &word) in code.iter().enumerate() {
        depth -= i32::from(matches!(word, ")" | "}"));
        match (word, depth) {
            ("(", 0) => (open, list) = (at, Vec::new()),
            // A `cbuffer` has `: register(b0)` before its brace.
            ("{", 0) if open > 1 && code[at - 1] == ")" && code[open - 2] != ":" => {
                let parameters = list
                    .split(|word| *word == ",")
                    .filter(|words| !matches!(words, [] | ["void"]));
                found.push(Prototype {
                    name: code[open - 1].to_owned(),
                    result: code[open - 2].to_owned(),
                    parameters: parameters.map(Parameter::new).collect(),
                });
            }
            (_, 1) => list.push(word),
            _ => {}
        }
        depth += i32::from(matches!(word, "(" | "{"));
    }
    found
}

impl Parameter {
    fn new(words: &[&str]) -> Self {
        let declared = words.iter().take_while(|word| !matches!(**word, "=" | ":"));
        Self {
            passing: match ["in", "out", "inout"].map(|word| words.contains(&word)) {
                [true, true, _] | [_, _, true] => Passing::InOut,
                [_, true, _] => Passing::Out,
                _ => Passing::In,
            },
            words: declared
                .filter(|word| !QUALIFIERS.contains(word))
                .map(|&word| word.into())
                .collect(),
        }
    }

    fn ty(&self) -> &str {
        self.words.first().map_or("", String::as_str)
    }

    /// Whether it is a texture, an image, a buffer or a sampler. A library may spell the type with a macro.
    fn is_handle(&self) -> bool {
        let ty = self.ty().to_lowercase();
        (["texture", "buffer", "sampler"].iter()).any(|part| ty.contains(part))
    }

    /// Its declaration under another name.
    fn declared_as(&self, name: &str) -> String {
        let mut words = self.words.clone();
        let end = words.iter().position(|word| word == "[");
        let end = end.unwrap_or(words.len());
        words.splice(end.saturating_sub(1)..end, [name.to_owned()]);
        words.join(" ")
    }

    fn qualifier(&self) -> &'static str {
        match self.passing {
            Passing::In => "",
            Passing::Out => "out ",
            Passing::InOut => "inout ",
        }
    }
}

impl Prototype {
    pub fn takes_handle(&self) -> bool {
        self.parameters.iter().any(Parameter::is_handle)
    }

    /// One line of GLSL for a function `name` that calls this one, with uniforms for its textures and samplers.
    pub fn bound_as(&self, name: &str) -> Bound {
        let (mut bound, mut counts) = (Bound::default(), [0; 2]);
        let (mut parameters, mut arguments) = (Vec::new(), Vec::new());
        for own in &self.parameters {
            let written = own.words.iter().take_while(|word| *word != "[").last();
            let written = written.cloned().unwrap_or_default();
            if !own.is_handle() {
                parameters.push(format!("{}{}", own.qualifier(), own.words.join(" ")));
                arguments.push(written);
                continue;
            }
            let is_sampler = matches!(own.ty(), "sampler" | "samplerShadow");
            let count = &mut counts[usize::from(is_sampler)];
            let binding = parameter_binding(*count, is_sampler);
            *count += 1;
            let uniform = format!("{name}_{binding}");
            bound.text += &format!("uniform {};", own.declared_as(&uniform));
            arguments.push(uniform.clone());
            bound.handles.push(HandleParameter {
                uniform,
                binding,
                written,
            });
        }
        let gives = if self.result == "void" { "" } else { "return" };
        bound.text += &format!(
            "{} {name}({}) {{ {gives} {}({}); }}\n",
            self.result,
            parameters.join(", "),
            self.name,
            arguments.join(", ")
        );
        bound
    }

    /// A block that calls it with variables that hold nothing.
    pub fn call(&self) -> String {
        let (mut variables, mut arguments) = (String::new(), Vec::new());
        for (index, own) in self.parameters.iter().enumerate() {
            let argument = format!("shaderport_{index}");
            variables += &(own.declared_as(&argument) + ";");
            arguments.push(argument);
        }
        format!("{{ {variables} {}({}); }}", self.name, arguments.join(", "))
    }
}

/// Such as `mix3(vec3, out float)`.
impl fmt::Display for Prototype {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parameters = self.parameters.iter().map(|own| {
            let way = own.qualifier();
            let is_array = own.words.iter().any(|word| word == "[");
            format!("{way}{}{}", own.ty(), if is_array { "[]" } else { "" })
        });
        write!(f, "{}({})", self.name, parameters.format(", "))
    }
}
