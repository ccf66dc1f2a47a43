//! An entry point in each language that calls one function. Its arguments are texels, and so are its results.

use std::fmt::Write;

use indexmap::IndexMap;
use shaderport_translate::{Composition, Function, Language, ValueType};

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
/// Each output's name, the ending of its texture's, its format, and its type in GLSL, in WGSL and in HLSL.
const OUTPUTS: [[&str; 6]; 2] = [
    [
        "shaderportFloats",
        "floats",
        "rgba32float",
        "vec4",
        "vec4f",
        "float4",
    ],
    [
        "shaderportIntegers",
        "integers",
        "rgba32uint",
        "uvec4",
        "vec4u",
        "uint4",
    ],
];
/// The bind group of the calls' textures, clear of the library's own.
const GROUP: u32 = 3;

/// The entry point in HLSL, where a library may have a `main` of its own.
pub const HLSL_ENTRY: &str = "shaderport_call";

/// Direct3D's loads give zero outside.
const GUARDED_LOAD: &str = "fn shaderport_load_T(t: texture_2d<T>, at: vec2i) -> vec4<T> {
    return select(vec4<T>(), textureLoad(t, at, 0), all(vec2u(at) < textureDimensions(t)));
}
";

/// The same code in upstream's language and in WGSL.
type Both = [String; 2];

/// The textures and samplers that calls take: one of each type that a parameter has.
pub struct Resources {
    language: Language,
    handles: IndexMap<String, ValueType>,
}

impl Resources {
    pub fn new(language: Language) -> Self {
        let handles = IndexMap::new();
        Self { language, handles }
    }

    /// What a call gives for a parameter of this type, if it is a sampler or a texture of floats.
    fn argument(&mut self, ty: &ValueType) -> Option<Both> {
        let name = format!("shaderport_{}", ty.glsl.replace(['<', '>'], ""));
        let ours = match (&ty.glsl, ty.wgsl.ends_with("<f32>")) {
            (glsl, true) if glsl.starts_with("sampler") => format!("{name}, {name}_sampler"),
            (hlsl, true) if hlsl.starts_with("Texture") => name.clone(),
            (hlsl, _) if hlsl == "SamplerState" => name.clone(),
            _ => return None,
        };
        self.handles.insert(name.clone(), ty.clone());
        Some([name, ours])
    }

    pub fn pictures(&self) -> impl Iterator<Item = &String> {
        let handles = self.handles.iter();
        handles.filter_map(|(name, ty)| (ty.wgsl != "sampler").then_some(name))
    }

    /// In upstream's language.
    pub fn source(&self) -> String {
        let (start, [floats, integers]) = match self.language {
            Language::Hlsl => ("", ["Texture2D<float4>", "Texture2D<int4>"]),
            _ => ("uniform highp ", ["sampler2D", "isampler2D"]),
        };
        let ty = |index| if index == WHOLE { integers } else { floats };
        let numbers = (INPUTS.iter().enumerate()).map(|(index, (name, _))| (ty(index), *name));
        let handles = (self.handles.iter()).map(|(name, ty)| (&*ty.glsl, &**name));
        let declared = |(ty, name)| format!("{start}{ty} {name};\n");
        numbers.chain(handles).map(declared).collect()
    }

    pub fn wgsl(&self) -> String {
        let kind = |index| if index == WHOLE { "i32" } else { "f32" };
        let numbers = (INPUTS.iter().enumerate())
            .map(|(index, (name, _))| format!("{name}: texture_2d<{}>", kind(index)));
        let is_hlsl = self.language == Language::Hlsl;
        let handles = self.handles.iter().flat_map(|(name, ty)| {
            let sampler = (!is_hlsl).then(|| format!("{name}_sampler: sampler"));
            [format!("{name}: {}", ty.wgsl)].into_iter().chain(sampler)
        });
        let declared =
            |(binding, variable)| format!("@group({GROUP}) @binding({binding}) var {variable};\n");
        let loads = ["f32", "i32"].into_iter().filter(|_| is_hlsl);
        let loads = loads.map(|scalar| GUARDED_LOAD.replace('T', scalar));
        (numbers.chain(handles).enumerate().map(declared))
            .chain(loads)
            .collect()
    }
}

pub struct Call<'a> {
    function: &'a Function,
    language: Language,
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
            language: resources.language,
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
                let [theirs, ours] = resources.argument(ty)?;
                arguments[0].push(theirs);
                arguments[1].push(ours);
                continue;
            }
            let (name, [theirs, ours]) = (
                format!("shaderport_{index}"),
                value(call.language, ty, index % WHOLE, &mut taken)?,
            );
            // GLSL leaves an `out` that is not written undefined, and the reference makes it zero.
            let ours = if parameter.is_read {
                ours
            } else {
                format!("{}()", ty.wgsl)
            };
            call.add([
                format!("{} = {theirs}", declaration(ty, &name)),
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
                    format!("{} = {theirs}", declaration(ty, name)),
                    format!("let {name} = {ours}"),
                ]);
                call.gather(ty, [name, name].map(str::to_owned));
            }
            None => call.add([theirs, ours]),
        }
        // A function with no parameters fills its target with one value, which the oracle would skip as showing nothing.
        // So a number that varies is written beside it.
        for (results, input) in call.results.iter_mut().zip([0, WHOLE]) {
            let [theirs, ours] = texel(resources.language, input, 0);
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

    fn outputs(&self) -> impl Iterator<Item = (usize, &'static [&'static str; 6], &Vec<Both>)> {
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

    /// In upstream's language.
    pub fn source(&self) -> String {
        match self.language {
            Language::Hlsl => self.hlsl(),
            _ => self.glsl(),
        }
    }

    fn hlsl(&self) -> String {
        let (mut declared, mut written) = (String::new(), String::new());
        for (location, [name, .., ty], results) in self.outputs() {
            let (all, count) = in_fours(results, 0, ty);
            let _ = write!(declared, ", out {ty} {name} : SV_Target{location}");
            let _ = writeln!(
                written,
                "    {ty} {name}All[] = {{ {all} }}; {name} = {name}All[shaderport_at.x / 2 % {count}];"
            );
        }
        format!(
            "void {HLSL_ENTRY}(float4 shaderport_position : SV_Position{declared}) {{\n    \
             int2 shaderport_at = int2(shaderport_position.xy);\n{}{written}}}\n",
            self.statements[0]
        )
    }

    fn glsl(&self) -> String {
        let (mut declared, mut written) = (String::new(), String::new());
        for (location, [name, _, _, ty, ..], results) in self.outputs() {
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
        for (location, [name, _, _, _, ty, _], results) in self.outputs() {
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
fn texel(language: Language, input: usize, index: u32) -> Both {
    let (name, texel, channel) = (INPUTS[input].0, index / 4, index % 4);
    let (right, down) = (5 * (texel / 4), HEIGHT * (texel % 4));
    let at = format!("(shaderport_at.x + {right}) % {WIDTH}, shaderport_at.y + {down}");
    let scalar = if input == WHOLE { "i32" } else { "f32" };
    let texel = match language {
        Language::Hlsl => [
            format!("{name}.Load(int3({at}, 0))"),
            format!("shaderport_load_{scalar}({name}, vec2i({at}))"),
        ],
        _ => [
            format!("texelFetch({name}, ivec2({at}), 0)"),
            format!("textureLoad({name}, vec2i({at}), 0)"),
        ],
    };
    texel.map(|texel| format!("{texel}[{channel}]"))
}

/// A value of `ty`, with its floats from `input`. `taken` counts the numbers of each input that are in use.
fn value(language: Language, ty: &ValueType, input: usize, taken: &mut [u32; 4]) -> Option<Both> {
    let mut next = |input: usize| {
        taken[input] += 1;
        texel(language, input, taken[input] - 1)
    };
    let parts = match &ty.shape {
        Composition::Float => vec![next(input)],
        Composition::Int | Composition::Uint => vec![next(WHOLE)],
        Composition::Bool => vec![next(WHOLE).map(|number| format!("{number} & 1"))],
        Composition::Repeated(item, count) => (0..*count)
            .map(|_| value(language, item, input, taken))
            .collect::<Option<_>>()?,
        Composition::Struct(fields) => (fields
            .iter()
            .map(|field| value(language, &field.2, input, taken)))
        .collect::<Option<_>>()?,
        Composition::Opaque => return None,
    };
    let joined = |language: usize| {
        parts
            .iter()
            .map(|both| both[language].as_str())
            .collect::<Vec<_>>()
            .join(", ")
    };
    // HLSL has no constructor for an array or a struct.
    let is_list = ty.glsl.contains('[') || matches!(ty.shape, Composition::Struct(_));
    let theirs = match language == Language::Hlsl && is_list {
        true => format!("{{ {} }}", joined(0)),
        false => format!("{}({})", ty.glsl, joined(0)),
    };
    Some([theirs, format!("{}({})", ty.wgsl, joined(1))])
}

/// `float name[3]`, which both languages take.
fn declaration(ty: &ValueType, name: &str) -> String {
    let (element, lengths) = ty.glsl.split_at(ty.glsl.find('[').unwrap_or(ty.glsl.len()));
    format!("{element} {name}{lengths}")
}
