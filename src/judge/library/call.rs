//! An entry point in each language that calls one function. Its arguments are texels, and so are its results.

use std::fmt::Write;

use indexmap::IndexMap;
use shaderport_translate::{Composition, Function, ValueType};

/// The size of a target. Each pixel is one call.
pub const WIDTH: u32 = 32;
pub const HEIGHT: u32 = 16;
/// Parameters take the first three in turn, so that the search can give each another range.
pub const INPUTS: [(&str, &str); 4] = [
    ("shaderportFirst", "rgba32float"),
    ("shaderportSecond", "rgba32float"),
    ("shaderportThird", "rgba32float"),
    ("shaderportWhole", "rgba32sint"),
];
const WHOLE: usize = 3;
/// Each output's name, the ending of its texture's, its format, and its type in GLSL and in WGSL.
const OUTPUTS: [[&str; 5]; 2] = [
    ["shaderportFloats", "floats", "rgba32float", "vec4", "vec4f"],
    [
        "shaderportIntegers",
        "integers",
        "rgba32uint",
        "uvec4",
        "vec4u",
    ],
];
/// The bind group of the calls' textures, clear of the library's own.
const GROUP: u32 = 3;

/// The same code in GLSL and in WGSL.
type Both = [String; 2];

/// The textures that calls take: one of each type that a parameter has.
#[derive(Default)]
pub struct Resources(IndexMap<String, ValueType>);

impl Resources {
    pub fn pictures(&self) -> impl Iterator<Item = &String> {
        self.0.keys()
    }

    pub fn glsl(&self) -> String {
        let kind = |index| if index == WHOLE { "i" } else { "" };
        let numbers = (INPUTS.iter().enumerate())
            .map(|(index, (name, _))| format!("uniform highp {}sampler2D {name};\n", kind(index)));
        let pictures = self
            .0
            .iter()
            .map(|(name, ty)| format!("uniform highp {} {name};\n", ty.glsl));
        numbers.chain(pictures).collect()
    }

    pub fn wgsl(&self) -> String {
        let kind = |index| if index == WHOLE { "i32" } else { "f32" };
        let numbers = (INPUTS.iter().enumerate())
            .map(|(index, (name, _))| format!("{name}: texture_2d<{}>", kind(index)));
        let pictures = (self.0.iter()).flat_map(|(name, ty)| {
            [
                format!("{name}: {}", ty.wgsl),
                format!("{name}_sampler: sampler"),
            ]
        });
        let declared =
            |(binding, variable)| format!("@group({GROUP}) @binding({binding}) var {variable};\n");
        numbers.chain(pictures).enumerate().map(declared).collect()
    }
}

pub struct Call<'a> {
    function: &'a Function,
    /// The statements that set the arguments and make the call.
    statements: Both,
    /// For each of `OUTPUTS`, an expression for each scalar that the call gives.
    results: [Vec<Both>; 2],
}

impl<'a> Call<'a> {
    /// `None` for a function with no result, or with a parameter that no input can feed, such as an image.
    pub fn new(function: &'a Function, resources: &mut Resources) -> Option<Self> {
        let mut call = Self {
            function,
            statements: Both::default(),
            results: Default::default(),
        };
        let (mut arguments, mut taken) = ([Vec::new(), Vec::new()], [0; 4]);
        let own = function
            .parameters
            .iter()
            .filter(|own| !own.is_split_sampler);
        for (index, parameter) in own.enumerate() {
            let ty = &parameter.ty;
            if ty.shape == Composition::Opaque {
                let is_combined = ty.glsl.starts_with("sampler") && ty.wgsl.ends_with("<f32>");
                let name = is_combined.then(|| format!("shaderport_{}", ty.glsl))?;
                arguments[0].push(name.clone());
                arguments[1].push(format!("{name}, {name}_sampler"));
                resources.0.insert(name, ty.clone());
                continue;
            }
            let (name, [theirs, ours]) = (
                format!("shaderport_{index}"),
                value(ty, index % WHOLE, &mut taken)?,
            );
            // GLSL leaves an `out` that is not written undefined, and the reference makes it zero.
            let ours = if parameter.is_read {
                ours
            } else {
                format!("{}()", ty.wgsl)
            };
            call.add([
                format!("{} {name} = {theirs}", ty.glsl),
                format!("var {name} = {ours}"),
            ]);
            arguments[1].push(format!(
                "{}{name}",
                if parameter.is_written { "&" } else { "" }
            ));
            arguments[0].push(name.clone());
            if parameter.is_written {
                call.gather(ty, [name.clone(), name]);
            }
        }
        let theirs = format!("{}({})", function.glsl_name, arguments[0].join(", "));
        let ours = format!("{}({})", function.name, arguments[1].join(", "));
        match &function.result {
            Some(ty) => {
                let name = "shaderport_result";
                call.add([
                    format!("{} {name} = {theirs}", ty.glsl),
                    format!("let {name} = {ours}"),
                ]);
                call.gather(ty, [name, name].map(str::to_owned));
            }
            None => call.add([theirs, ours]),
        }
        // A function with no parameters fills its target with one value, which the oracle would skip as showing nothing.
        // So a number that varies is written beside it.
        for (results, input) in call.results.iter_mut().zip([0, WHOLE]) {
            let [theirs, ours] = texel(input, 0);
            let varying = [
                format!("{}({theirs})", ["float", "uint"][input / WHOLE]),
                format!("{}({ours})", ["f32", "u32"][input / WHOLE]),
            ];
            results
                .extend((function.parameters.is_empty() && !results.is_empty()).then_some(varying));
        }
        let has_results = call.targets().next().is_some();
        has_results.then_some(call)
    }

    pub fn name(&self) -> &str {
        &self.function.name
    }

    /// Each output in use, with the ending of its texture's name and its format.
    pub fn targets(&self) -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
        self.outputs()
            .map(|(_, &[name, ending, format, ..], _)| (name, ending, format))
    }

    fn outputs(&self) -> impl Iterator<Item = (usize, &'static [&'static str; 5], &Vec<Both>)> {
        let used = OUTPUTS
            .iter()
            .zip(&self.results)
            .filter(|(_, results)| !results.is_empty());
        used.enumerate()
            .map(|(location, (output, results))| (location, output, results))
    }

    fn add(&mut self, statement: Both) {
        for (all, one) in self.statements.iter_mut().zip(statement) {
            let _ = writeln!(all, "    {one};");
        }
    }

    /// Notes each number in the value at `place`.
    fn gather(&mut self, ty: &ValueType, [theirs, ours]: Both) {
        match &ty.shape {
            Composition::Float => {
                self.results[0].push([format!("float({theirs})"), format!("f32({ours})")])
            }
            Composition::Bool | Composition::Int | Composition::Uint => {
                self.results[1].push([format!("uint({theirs})"), format!("u32({ours})")])
            }
            Composition::Repeated(item, count) => (0..*count).for_each(|index| {
                self.gather(
                    item,
                    [format!("{theirs}[{index}]"), format!("{ours}[{index}]")],
                )
            }),
            Composition::Struct(fields) => (fields.iter()).for_each(|(glsl, wgsl, ty)| {
                self.gather(ty, [format!("{theirs}.{glsl}"), format!("{ours}.{wgsl}")])
            }),
            Composition::Opaque => {}
        }
    }

    pub fn glsl(&self) -> String {
        let (mut declared, mut written) = (String::new(), String::new());
        for (location, [name, _, _, ty, _], results) in self.outputs() {
            let (all, count) = in_fours(results, 0, ty);
            let _ = writeln!(
                declared,
                "layout(location = {location}) out highp {ty} {name};"
            );
            let _ = writeln!(
                written,
                "    {name} = {ty}[]({all})[shaderport_at.x / 2 % {count}];"
            );
        }
        format!(
            "{declared}void main() {{\n    ivec2 shaderport_at = ivec2(gl_FragCoord.xy);\n{}{written}}}\n",
            self.statements[0]
        )
    }

    pub fn wgsl(&self, index: usize, prologue: &str) -> String {
        let (mut declared, mut written) = (String::new(), Vec::new());
        for (location, [name, _, _, _, ty], results) in self.outputs() {
            let (all, count) = in_fours(results, 1, ty);
            let _ = write!(declared, " @location({location}) {name}: {ty},");
            written.push(format!("array({all})[shaderport_at.x / 2 % {count}]"));
        }
        format!(
            "struct ShaderportResult{index} {{{declared} }}\n\
             @fragment fn shaderport_call_{index}(@builtin(position) shaderport_position: vec4f) -> ShaderportResult{index} {{\n\
             {prologue}    let shaderport_at = vec2i(shaderport_position.xy);\n{}    return ShaderportResult{index}({});\n}}\n",
            self.statements[1],
            written.join(", ")
        )
    }
}

/// A list of vectors, and their count. A pixel shows one of them, by its column.
fn in_fours(results: &[Both], language: usize, ty: &str) -> (String, usize) {
    let vector = |four: &[Both]| {
        let parts = four
            .iter()
            .cycle()
            .take(4)
            .map(|both| both[language].as_str());
        format!("{ty}({})", parts.collect::<Vec<_>>().join(", "))
    };
    let all: Vec<_> = results.chunks(4).map(vector).collect();
    (all.join(", "), all.len())
}

/// The `index`th number that a call takes from an input.
fn texel(input: usize, index: u32) -> Both {
    let (name, texel, channel) = (INPUTS[input].0, index / 4, index % 4);
    let (right, down) = (5 * (texel / 4), HEIGHT * (texel % 4));
    let at = format!("(shaderport_at.x + {right}) % {WIDTH}, shaderport_at.y + {down}");
    [
        format!("texelFetch({name}, ivec2({at}), 0)[{channel}]"),
        format!("textureLoad({name}, vec2i({at}), 0)[{channel}]"),
    ]
}

/// A value of `ty`, with its floats from `input`. `taken` counts the numbers of each input that are in use.
fn value(ty: &ValueType, input: usize, taken: &mut [u32; 4]) -> Option<Both> {
    let mut next = |input: usize| {
        taken[input] += 1;
        texel(input, taken[input] - 1)
    };
    let parts = match &ty.shape {
        Composition::Float => vec![next(input)],
        Composition::Int | Composition::Uint => vec![next(WHOLE)],
        Composition::Bool => vec![next(WHOLE).map(|number| format!("{number} & 1"))],
        Composition::Repeated(item, count) => (0..*count)
            .map(|_| value(item, input, taken))
            .collect::<Option<_>>()?,
        Composition::Struct(fields) => {
            (fields.iter().map(|field| value(&field.2, input, taken))).collect::<Option<_>>()?
        }
        Composition::Opaque => return None,
    };
    let joined = |language: usize| {
        parts
            .iter()
            .map(|both| both[language].as_str())
            .collect::<Vec<_>>()
            .join(", ")
    };
    Some([
        format!("{}({})", ty.glsl, joined(0)),
        format!("{}({})", ty.wgsl, joined(1)),
    ])
}
