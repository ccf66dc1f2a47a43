//! Prints a runner's file, in either language.

use shaderport_webgpu::Limits;

use super::code::Statement::{Assign, Do, Let, Return, Verbatim};
use super::code::{
    Code, Statement, array, call, encoder, frame, gpu, literal, name, record, resources, string,
    uses,
};
use super::interface::{FrameField, PublicField, declaration};
use super::print::Language;
use super::{Function, Generator, PrivateStruct, support};

/// What stands before generated code in Rust. A manifest's own arithmetic can set off these lints.
pub const ATTRIBUTES: &str = "#[rustfmt::skip]
#[allow(dead_code, clippy::approx_constant, clippy::eq_op, clippy::manual_clamp, clippy::nonminimal_bool)]";

/// The variables that a function may take, each with its type in Rust and in TypeScript.
/// The first three are the fields of `Runner`, and the next three the parameters of `encode`.
const PARAMETERS: [(&str, &str, &str); 8] = [
    ("gpu", "&mut Gpu", "Gpu"),
    ("passes", "&mut Passes", "Passes"),
    ("resources", "&mut Resources", "Resources"),
    ("encoder", "&mut wgpu::CommandEncoder", "GPUCommandEncoder"),
    ("inputs", "&Views<'_>", "Views"),
    ("frame", "&Frame", "Frame"),
    ("level", "f64", "number"),
    ("turn", "f64", "number"),
];
const ENCODE_DOC: &str = "Records one frame, or fails and records nothing if an input is wrong or the frame is past a limit of the device.";
const SIZES: [&str; 2] = ["render_size", "output_size"];

/// Fills each `«key»` of `template`. A key that is alone on its line brings its own lines.
pub fn fill(template: &str, values: &[(&str, String)]) -> String {
    let mut pieces = template.split('«');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for (key, after) in pieces.filter_map(|piece| piece.split_once('»')) {
        let given = values.iter().find(|own| own.0 == key);
        let (_, value) = given.expect("the template's keys are given");
        let is_lines = value.is_empty() || value.ends_with('\n');
        let is_alone = is_lines && text.ends_with('\n') && after.starts_with('\n');
        text += value;
        text += &after[usize::from(is_alone)..];
    }
    text
}

/// `body`, after a variable for each size that it uses.
fn with_sizes(body: Vec<Statement>) -> Vec<Statement> {
    let sizes = SIZES.into_iter().filter(|size| uses(&body, &name(size)));
    let sizes = sizes.map(|size| Let(size.into(), resources().field(size)));
    [sizes.collect(), body].concat()
}

fn parameters_of(body: &[Statement]) -> impl Iterator<Item = &'static str> {
    let all = PARAMETERS.iter().map(|parameter| parameter.0);
    all.filter(|parameter| uses(body, &name(parameter)))
}

/// A variable for each field of `Runner` that the body of a method uses.
fn own_fields(body: &[Statement]) -> Option<Statement> {
    let mut own = vec!["gpu", "passes", "resources"];
    own.retain(|field| uses(body, &name(field)));
    let (list, rest) = (own.join(", "), if own.len() < 3 { ", .." } else { "" });
    let rust = format!("let Self {{ {list}{rest} }} = self;");
    (!own.is_empty()).then(|| Verbatim(rust, format!("const {{ {list} }} = this;")))
}

impl PrivateStruct {
    fn fields(&self, language: Language) -> String {
        let (indent, end) = (language.indent(1), language.either(',', ';'));
        let line = |&(ref name, ty): &(String, _)| {
            let ty = match ty {
                "f64" => language.either(ty, "number"),
                "[f64; 2]" => language.either(ty, "Vec2"),
                "bool" => language.either(ty, "boolean"),
                _ => ty,
            };
            format!("{indent}{}: {ty}{end}\n", language.name(name))
        };
        self.fields.iter().map(line).collect()
    }

    /// The struct's value. `first` has the fields that the template declares.
    fn value(&self, first: Vec<(&str, Code)>) -> Code {
        let fields = self.fields.iter().map(|(field, _)| (&**field, name(field)));
        record("Self", first.into_iter().chain(fields))
    }

    fn constructor(&self, language: Language, value: Code) -> String {
        let depth = language.either(2, 1);
        language.body(&self.constructor, depth) + &language.body(&[Return(value)], depth)
    }
}

impl Generator<'_> {
    /// Makes a function of `body`, and gives the call of it.
    pub(super) fn add_function(&mut self, function: String, body: Vec<Statement>) -> Statement {
        let body = with_sizes(body);
        let called = call(&function, parameters_of(&body).map(name));
        let name = function;
        self.functions.push(Function { name, body });
        Do(called)
    }

    fn parameter(&self, language: Language, parameter: &str) -> String {
        let known = PARAMETERS.iter().find(|own| own.0 == parameter);
        let &(_, rust, typescript) = known.expect("it is listed");
        let has_no_lifetime = parameter == "inputs" && self.inputs.is_empty();
        let rust = if has_no_lifetime { "&Views" } else { rust };
        format!("{parameter}: {}", language.either(rust, typescript))
    }

    fn function(&self, language: Language, function: &Function) -> String {
        let parameters = parameters_of(&function.body).map(|own| self.parameter(language, own));
        let parameters = Vec::from_iter(parameters).join(", ");
        let (name, body) = (
            language.name(&function.name),
            language.body(&function.body, 1),
        );
        language.either(
            format!("\n{ATTRIBUTES}\nfn {name}({parameters}) {{\n{body}}}\n"),
            format!("\nfunction {name}({parameters}): void {{\n{body}}}\n"),
        )
    }

    /// The picture that the host shows.
    fn result(&self) -> Option<Code> {
        let field = self.resource_fields.first(&self.result_texture()?.name)?;
        Some(resources().field(field).field("current"))
    }

    fn encode_body(&self, language: Language, fields: &[FrameField]) -> Vec<Statement> {
        let timed = gpu().field("timer").field("passes");
        let restart = language.either(Do(timed.method("clear", [])), Assign(timed, array([])));
        let (checks, steps) = (
            [self.checks.clone(), vec![restart]].concat(),
            self.encode.clone(),
        );
        let (is_new, result) = (resources().field("is_new"), self.result());
        if language == Language::Rust {
            let is_first = (resources().field("was_submitted")).method("is_first", [encoder()]);
            let result = result.map_or(literal("()"), |texture| texture.borrowed());
            let result = Return(result.in_rust("Ok(", ")"));
            return [checks, vec![Assign(is_new, is_first)], steps, vec![result]].concat();
        }
        // TypeScript's types give the length only of short arrays.
        let long = fields.iter().filter(|field| field.ty.count() > 4);
        let lengths = long.map(|FrameField { name, ty, .. }| {
            let (shown, given) = (string(&language.name(name)), frame().field(name));
            Do(call("check_length", [shown, given, literal(ty.count())]))
        });
        let end = [Assign(is_new, literal(false))].into_iter();
        let end = end.chain(result.map(Return));
        [lengths.collect(), checks, steps, end.collect()].concat()
    }

    fn encode(&self, language: Language) -> String {
        let mut body = with_sizes(self.encode_body(language, &self.frame_fields()));
        body.splice(0..0, own_fields(&body));
        let is_used = |parameter: &str| uses(&body, &name(parameter));
        self.encode_methods(language, &language.body(&body, 2), is_used)
    }

    /// `encode` with this body, and in Rust `encode_views`.
    pub(super) fn encode_methods(
        &self,
        language: Language,
        body: &str,
        is_used: impl Fn(&str) -> bool,
    ) -> String {
        let parameters = ["encoder", "inputs", "frame"].map(|own| {
            let unused = if is_used(own) { "" } else { "_" };
            unused.to_owned() + &self.parameter(language, own)
        });
        let mut parameters = parameters.join(", ");
        let returns = match self.result() {
            Some(_) => language.either("&wgpu::Texture", "GPUTexture"),
            None => language.either("()", "void"),
        };
        let mut doc = "";
        if self.target.is_some() {
            doc = " The result also goes into `target`, if there is one.";
            parameters +=
                language.either(", target: Option<View<'_>>", ", target?: GPUTexture | View");
        }
        if language == Language::TypeScript {
            return format!(
                "  /** {ENCODE_DOC}{doc} */\n  encode({parameters}): {returns} {{\n{body}  }}\n"
            );
        }
        let inputs = self
            .parameter(language, "inputs")
            .replace("Views", "Inputs");
        let no_target = if self.target.is_some() { ", None" } else { "" };
        format!(
            "    /// {ENCODE_DOC}
    pub fn encode(&mut self, encoder: &mut wgpu::CommandEncoder, {inputs}, frame: &Frame) -> Result<{returns}, Error> {{
        self.encode_views(encoder, &inputs.into(), frame{no_target})
    }}

    /// The same, with parts of textures as inputs.{doc}
    pub fn encode_views(&mut self, {parameters}) -> Result<{returns}, Error> {{
{body}    }}
"
        )
    }

    fn set_render_size_body(&self, language: Language) -> String {
        let body = [
            Vec::from_iter(own_fields(&self.set_render_size)),
            self.set_render_size.clone(),
        ];
        language.body(&body.concat(), 2)
    }

    fn vertex_constants(&self, language: Language) -> String {
        let layouts = self.vertex_layouts.iter().map(|(constant, value)| {
            let head = language.either(
                format!("#[rustfmt::skip]\npub const {constant}: &[Option<wgpu::VertexBufferLayout<'_>>] = "),
                format!("export const {constant}: GPUVertexBufferLayout[] = "),
            );
            format!("\n{head}{};\n", language.wrapped(value, head.len(), 0))
        });
        layouts.collect()
    }

    pub(super) fn shader_constants(&self, language: Language) -> String {
        let mut text = String::new();
        for (constant, wgsl, is_only_in_typescript) in &self.shaders {
            if language == Language::TypeScript {
                let wgsl = wgsl.replace('\\', "\\\\").replace('`', "\\`");
                let wgsl = wgsl.replace("${", "\\${");
                text += &format!("\nconst {constant} = `\\\n{wgsl}`;\n");
            } else if !is_only_in_typescript {
                text += &format!("\nconst {constant}: &str = \"\\\n{wgsl}\";\n");
            }
        }
        text
    }

    fn resources_constructor(&self, language: Language) -> String {
        let mut first = Vec::from(SIZES.map(|size| (size, name(size))));
        first.push(("is_new", literal(true)));
        if language == Language::Rust {
            first.push(("was_submitted", literal("Submitted::default()")));
        }
        let value = self.resources.value(first).in_rust("Ok(", ")");
        self.resources.constructor(language, value)
    }

    /// `Views`, and in Rust how it is made of `Inputs`.
    fn views(&self, language: Language) -> String {
        let fields = Vec::from_iter(self.inputs.iter().map(PublicField::viewed));
        let declared = declaration(language, "Views", "<'a>", &fields);
        let (lifetime, unused) = match fields.is_empty() {
            true => ("", "_"),
            false => ("<'a>", ""),
        };
        let lines = String::from_iter(self.inputs.iter().map(PublicField::conversion));
        let conversion = format!(
            "\n\nimpl{lifetime} From<&Inputs{lifetime}> for Views{lifetime} {{\n    \
             #[rustfmt::skip]\n    \
             fn from({unused}inputs: &Inputs{lifetime}) -> Self {{\n        Self {{\n{lines}        }}\n    }}\n}}"
        );
        declared + language.either(&conversion, "")
    }

    pub(super) fn has_jitter(&self) -> bool {
        (self.frame_fields().iter()).any(|field| field.name.ends_with("jitter"))
    }

    /// `Pipelines` and `Runner`, with all that only they use but the shaders.
    pub(super) fn form(&self, language: Language) -> String {
        let jitter = language.either(
            include_str!("template/jitter.rs.txt"),
            include_str!("template/jitter.ts.txt"),
        );
        let functions = self.functions.iter();
        let functions = functions.map(|own| self.function(language, own));
        let passes = self.passes.value(Vec::new());
        let accessor = |field: &str| {
            let (rust, typescript) = ("        &self", "    return this");
            let (start, end) = (language.either(rust, typescript), language.either("", ";"));
            format!("{start}.resources.{field}.current{end}\n")
        };
        let values = [
            ("prepare_target", self.prepare_target(language)),
            ("and_is_largest", self.and_is_largest(language)),
            ("set_render_size", self.set_render_size_body(language)),
            ("attributes", ATTRIBUTES.into()),
            ("jitter", if self.has_jitter() { jitter } else { "" }.into()),
            ("encode", self.encode(language)),
            ("accessors", self.accessors(language, accessor)),
            ("functions", functions.collect()),
            ("resources", self.resources.fields(language)),
            ("new_resources", self.resources_constructor(language)),
            ("passes", self.passes.fields(language)),
            ("new_passes", self.passes.constructor(language, passes)),
        ];
        let template = language.either(
            include_str!("template/form.rs.txt"),
            include_str!("template/form.ts.txt"),
        );
        fill(template, &values)
    }

    /// `target` has the manifest's limits, and `faster` comes with those of its own.
    pub(super) fn file(
        &self,
        language: Language,
        target: &Limits,
        faster: Option<&(Self, Limits)>,
    ) -> String {
        let frame = Vec::from_iter(self.frame_fields().iter().map(FrameField::public));
        let [features, limits] = self.requirements(language, target);
        let defaults = String::from_iter(self.defaults.iter().map(|own| own.text(language)));
        let (forms, shaders) = match faster {
            Some((faster, limits)) => (self.choice(language, faster, limits), String::new()),
            None => (self.form(language), self.shader_constants(language)),
        };
        let values = [
            ("features", features),
            ("limits", limits),
            ("constants", self.vertex_constants(language) + &defaults),
            ("frame", declaration(language, "Frame", "", &frame)),
            (
                "inputs",
                declaration(language, "Inputs", "<'a>", &self.inputs),
            ),
            ("views", self.views(language)),
            ("forms", forms),
        ];
        let template = language.either(
            include_str!("template/runner.rs.txt"),
            include_str!("template/runner.ts.txt"),
        );
        let text = fill(template, &values);
        let shared = support::needed_by(&text, language);
        text + &shared + &shaders
    }
}
