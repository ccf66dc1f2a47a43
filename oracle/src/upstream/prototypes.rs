//! The functions that GLSL or HLSL defines, as its text has them. SPIR-V does not tell `in` from `out`.

use std::fmt;

use itertools::Itertools;
use shaderport_ir::front::Passing;

const QUALIFIERS: [&str; 9] = [
    "const", "in", "out", "inout", "uniform", "precise", "highp", "mediump", "lowp",
];

pub(super) struct Prototype {
    pub name: String,
    pub parameters: Vec<Parameter>,
}

pub(super) struct Parameter {
    pub passing: Passing,
    /// Its type, its name and any length, with no qualifier, semantic or default.
    words: Vec<String>,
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
}

impl Prototype {
    /// Whether it takes one of HLSL's textures, buffers or samplers.
    pub fn takes_handle(&self) -> bool {
        let is_handle = |ty: &str| {
            ["Texture", "Buffer", "Sampler", "sampler"]
                .iter()
                .any(|part| ty.contains(part))
        };
        self.parameters.iter().any(|own| is_handle(own.ty()))
    }

    /// A block that calls it with variables that hold nothing.
    pub fn call(&self) -> String {
        let (mut variables, mut arguments) = (String::new(), Vec::new());
        for (index, own) in self.parameters.iter().enumerate() {
            let (mut words, argument) = (own.words.clone(), format!("shaderport_{index}"));
            let end = words
                .iter()
                .position(|word| word == "[")
                .unwrap_or(words.len());
            words.splice(end.saturating_sub(1)..end, [argument.clone()]);
            variables += &(words.join(" ") + ";");
            arguments.push(argument);
        }
        format!("{{ {variables} {}({}); }}", self.name, arguments.join(", "))
    }
}

/// Such as `mix3(vec3, out float)`.
impl fmt::Display for Prototype {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parameters = self.parameters.iter().map(|own| {
            let way = match own.passing {
                Passing::In => "",
                Passing::Out => "out ",
                Passing::InOut => "inout ",
            };
            let is_array = own.words.iter().any(|word| word == "[");
            format!("{way}{}{}", own.ty(), if is_array { "[]" } else { "" })
        });
        write!(f, "{}({})", self.name, parameters.format(", "))
    }
}
