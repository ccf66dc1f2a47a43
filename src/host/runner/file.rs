//! Lays out a runner's file, in either language.

use std::collections::BTreeMap;

use super::code::{Code, Kind, Statement, call, literal, name, optional, record, string, uses};
use super::facts::{FACTS, Type};
use super::print::{Language, one_line};
use super::{Function, Given, Member, Runner, support};
use crate::host::Limit;
use crate::host::copies::is_shown;
use crate::host::rust::wgpu;

/// What a manifest's own arithmetic can set off.
const ALLOWED: &str = "#[allow(dead_code, clippy::approx_constant, clippy::eq_op, clippy::manual_clamp, clippy::nonminimal_bool)]";

/// Fills each `«key»` of `template`. A key that is alone on its line brings its own lines.
fn fill(template: &str, values: &[(&str, String)]) -> String {
    let mut pieces = template.split('«');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for (key, after) in pieces.filter_map(|piece| piece.split_once('»')) {
        let (_, value) = values
            .iter()
            .find(|own| own.0 == key)
            .expect("the template's keys are given");
        let is_lines = value.is_empty() || value.ends_with('\n');
        let is_alone = is_lines && text.ends_with('\n') && after.starts_with('\n');
        text += value;
        text += &after[usize::from(is_alone)..];
    }
    text
}

fn doc(language: Language, depth: usize, text: &str) -> String {
    let (indent, text) = (language.indent(depth), one_line(text).replace("*/", "* /"));
    language.either(
        format!("{indent}/// {text}\n"),
        format!("{indent}/** {text} */\n"),
    )
}

fn type_name(language: Language, ty: Type) -> String {
    let (number, count) = match ty {
        Type::Bool => return language.either("bool", "boolean").into(),
        Type::Floats(count) => ("f64", count),
        Type::Signed(count) => ("i32", count),
        Type::Unsigned(count) => ("u32", count),
    };
    match count {
        1 => language.either(number, "number").into(),
        _ if language == Language::Rust => format!("[{number}; {count}]"),
        2..=4 => format!("readonly [{}]", vec!["number"; count].join(", ")),
        _ => "ArrayLike<number>".into(),
    }
}

fn members(language: Language, members: &[Member]) -> String {
    let (indent, end) = (language.indent(1), language.either(',', ';'));
    let line = |member: &Member| {
        format!(
            "{indent}{}: {}{end}\n",
            language.name(&member.name),
            member.ty
        )
    };
    members.iter().map(line).collect()
}

/// `body`, after the variables that it takes from the runner.
fn method_body(language: Language, body: &[Statement]) -> String {
    let is_used = |variable: &&str| uses(body, &name(variable));
    let sizes = ["render_size", "output_size"].into_iter().filter(is_used);
    let sizes: Vec<_> = sizes
        .map(|size| Statement::Let(size.into(), name("resources").field(size)))
        .collect();
    let parts = ["gpu", "passes", "resources"].into_iter();
    let parts: Vec<_> = parts
        .filter(|part| is_used(part) || uses(&sizes, &name(part)))
        .collect();
    let (list, rest) = (parts.join(", "), if parts.len() < 3 { ", .." } else { "" });
    let taken = Statement::Spelled(
        format!("let Self {{ {list}{rest} }} = self;"),
        format!("const {{ {list} }} = this;"),
    );
    language.body(&[taken], 2) + &language.body(&sizes, 2) + &language.body(body, 2)
}

impl Runner<'_> {
    /// The facts in use, then the parameters, each with its type and its comment.
    fn frame(&self) -> Vec<(String, Type, String)> {
        let bodies = || {
            self.functions
                .iter()
                .map(|own| &own.body)
                .chain([&self.checks, &self.encode])
        };
        let facts = FACTS
            .iter()
            .filter(|fact| bodies().any(|body| uses(body, &name("frame").field(fact.0))));
        let facts = facts.map(|&(name, ty, doc)| (name.into(), ty, doc.into()));
        let parameters = self.parameters.borrow();
        facts
            .chain(
                parameters
                    .all
                    .iter()
                    .map(|own| (own.name.clone(), own.ty, own.doc.clone())),
            )
            .collect()
    }

    fn parameter(&self, language: Language, parameter: &str, is_used: bool) -> String {
        let inputs = if self.inputs.is_empty() {
            "&Inputs"
        } else {
            "&Inputs<'_>"
        };
        let ty = match parameter {
            "encoder" => language.either("&mut wgpu::CommandEncoder", "GPUCommandEncoder"),
            "inputs" => language.either(inputs, "Inputs"),
            "frame" => language.either("&Frame", "Frame"),
            _ => language.either("f64", "number"),
        };
        format!("{}{parameter}: {ty}", if is_used { "" } else { "_" })
    }

    fn function(&self, language: Language, function: &Function) -> String {
        let parameters = function
            .parameters
            .iter()
            .map(|own| self.parameter(language, own, true));
        let (name, parameters) = (
            language.name(&function.name),
            parameters.collect::<Vec<_>>().join(", "),
        );
        let body = method_body(language, &function.body);
        language.either(
            format!("\n    fn {name}(&mut self, {parameters}) {{\n{body}    }}\n"),
            format!("\n  private {name}({parameters}): void {{\n{body}  }}\n"),
        )
    }

    /// The field of `Resources` that holds the picture that the host shows.
    fn result(&self) -> Option<&str> {
        let mut textures = self.description.textures.iter();
        self.slots.first(
            &textures
                .find(|own| own.role.as_deref() == Some("result"))?
                .name,
        )
    }

    fn encode_method(&self, language: Language) -> String {
        let mut checks = Vec::new();
        for (member, ty, _) in self
            .frame()
            .into_iter()
            .filter(|_| language == Language::TypeScript)
        {
            if let Type::Floats(count @ 5..)
            | Type::Signed(count @ 5..)
            | Type::Unsigned(count @ 5..) = ty
            {
                let arguments = [
                    string(&language.name(&member)),
                    name("frame").field(&member),
                    literal(count),
                ];
                checks.push(Statement::Do(call("check_length", arguments)));
            }
        }
        for input in self
            .inputs
            .iter()
            .filter(|input| input.given != Given::Draw)
        {
            let given = name("inputs").field(&input.name);
            let arguments = match input.given {
                Given::Texture => vec![optional(Some(given))],
                Given::Buffer => vec![name("gpu"), given],
                _ => vec![given],
            };
            checks.push(Statement::Do(
                name("resources")
                    .field(&input.name)
                    .method("take", arguments)
                    .tried(),
            ));
        }
        let result = self.result().map(|field| {
            name("resources")
                .field(field)
                .field("current")
                .borrowed()
                .in_rust("Ok(", ")")
        });
        checks.extend(self.checks.iter().cloned());
        let is_new = name("resources").field("is_new");
        if language == Language::Rust {
            let submitted = name("resources").field("submitted");
            let is_first = submitted.method("is_first", [name("encoder")]);
            checks.push(Statement::Assign(is_new, is_first));
        }
        let end = [
            Statement::Spelled(String::new(), "this.resources.isNew = false;".into()),
            result.map_or(
                Statement::Spelled("Ok(())".into(), String::new()),
                Statement::Result,
            ),
        ];
        let body: Vec<_> = checks
            .into_iter()
            .chain(self.encode.iter().cloned())
            .chain(end)
            .collect();
        let parameters = ["encoder", "inputs", "frame"]
            .map(|own| self.parameter(language, own, uses(&body, &name(own))));
        // The passes' methods need the whole runner, so its parts cannot be borrowed for long.
        let own = language.either("self", "this");
        let through_runner = |code: &Code| {
            let part = |part: &str| name(own).field(part);
            let is = |variable: &&str| *code == name(variable);
            let size = ["render_size", "output_size"]
                .into_iter()
                .find(is)
                .map(|size| part("resources").field(size));
            let gpu = is(&"gpu").then(|| part("gpu").borrowed());
            if let (Kind::Method(method), Some(true)) = (
                &*code.kind,
                code.parts.first().map(|own| *own == name("gpu")),
            ) {
                return Some(part("gpu").method(method, code.parts[1..].iter().cloned()));
            }
            ["passes", "resources"]
                .into_iter()
                .find(is)
                .map(part)
                .or(size)
                .or(gpu)
        };
        let body: Vec<_> = body
            .iter()
            .map(|statement| statement.replaced(&through_runner))
            .collect();
        let (parameters, body) = (parameters.join(", "), language.body(&body, 2));
        let returns = match self.result() {
            Some(_) => language.either("&wgpu::Texture", "GPUTexture"),
            None => language.either("()", "void"),
        };
        language.either(
            format!("    pub fn encode(&mut self, {parameters}) -> Result<{returns}, Error> {{\n{body}    }}\n"),
            format!("  encode({parameters}): {returns} {{\n{body}  }}\n"),
        )
    }

    /// A method for each texture and buffer that the runner owns.
    fn accessors(&self, language: Language) -> String {
        let textures = self
            .description
            .textures
            .iter()
            .filter(|own| is_shown(self.manifest, own))
            .map(|own| (&own.name, &own.contents, "Texture"));
        let buffers = self
            .description
            .buffers
            .iter()
            .map(|own| (&own.name, &own.contents, "Buffer"));
        let owned = textures
            .chain(buffers)
            .filter(|(_, contents, _)| !contents.is_from_host());
        let fields = owned.filter_map(|(resource, _, ty)| Some((self.slots.first(resource)?, ty)));
        let accessor = |(field, ty): (&str, &str)| {
            let field = language.name(field);
            language.either(
                format!("\n    pub fn {field}(&self) -> &wgpu::{ty} {{\n        &self.resources.{field}.current\n    }}\n"),
                format!("\n  get {field}(): GPU{ty} {{\n    return this.resources.{field}.current;\n  }}\n"),
            )
        };
        fields.map(accessor).collect()
    }

    fn requirements(&self, language: Language) -> [String; 2] {
        let mut limits = BTreeMap::<Limit, u32>::new();
        for (limit, needed) in self.description.passes.iter().flat_map(|pass| &pass.limits) {
            let most = limits.entry(*limit).or_default();
            *most = (*most).max(*needed);
        }
        let of_sizes = Limit::ALL.iter().filter(|limit| limit.depends_on_sizes());
        limits.extend(of_sizes.map(|limit| (*limit, self.limits[*limit])));
        let features = &self.description.features;
        if language == Language::Rust {
            let formats = self
                .description
                .textures
                .iter()
                .map(|texture| texture.format);
            let limits = wgpu::raised_limits(&limits).unwrap_or("wgpu::Limits::defaults()".into());
            return [wgpu::features(features, formats), limits];
        }
        let names = features.iter().filter_map(|feature| feature.browser_name());
        let raised = limits
            .iter()
            .filter(|(limit, needed)| **needed > limit.default_value());
        let raised: Vec<_> = raised
            .map(|(limit, needed)| format!(" {}: {needed}", limit.browser_name()))
            .collect();
        let end = if raised.is_empty() { "" } else { " " };
        [
            format!("{:?}", names.collect::<Vec<_>>()),
            format!("{{{}{end}}}", raised.join(",")),
        ]
    }

    fn public_types(&self, language: Language) -> [String; 2] {
        let field = |name: &str, mark: &str, ty: &str, text: &str| {
            let line = language.either(
                format!("    pub {name}: {ty},\n"),
                format!("  {}{mark}: {ty};\n", language.name(name)),
            );
            doc(language, 1, text) + &line
        };
        let frame = self
            .frame()
            .into_iter()
            .map(|(name, ty, text)| field(&name, "", &type_name(language, ty), &text));
        let inputs = self.inputs.iter().map(|input| {
            let (mark, rust, typescript) = match input.given {
                Given::Texture => ("", "&'a wgpu::Texture", "GPUTexture"),
                Given::OptionalTexture => ("?", "Option<&'a wgpu::Texture>", "GPUTexture"),
                Given::Buffer => ("", "&'a wgpu::Buffer", "GPUBuffer"),
                Given::Draw => (
                    "",
                    "&'a dyn Fn(&mut wgpu::RenderPass<'_>)",
                    "(pass: GPURenderPassEncoder) => void",
                ),
            };
            field(
                &input.name,
                mark,
                language.either(rust, typescript),
                &input.doc,
            )
        });
        let declaration = |ty: &str, lifetime: &str, fields: String| match fields.is_empty() {
            true => language.either(
                format!("pub struct {ty} {{}}"),
                format!("export type {ty} = Record<string, never>;"),
            ),
            false => {
                language.either(
                    format!("pub struct {ty}{lifetime}"),
                    format!("export interface {ty}"),
                ) + &format!(" {{\n{fields}}}")
            }
        };
        [
            declaration("Frame", "", frame.collect()),
            declaration("Inputs", "<'a>", inputs.collect()),
        ]
    }

    fn constants(&self, language: Language) -> String {
        let layouts = self.vertex_layouts.iter().map(|(constant, value)| {
            let head = language.either(
                format!("#[rustfmt::skip]\npub const {constant}: &[Option<wgpu::VertexBufferLayout<'_>>] = "),
                format!("export const {constant}: GPUVertexBufferLayout[] = "),
            );
            format!("\n{head}{};\n", language.wrapped(value, head.len(), 0))
        });
        layouts.collect()
    }

    pub(super) fn file(&self, language: Language) -> String {
        let gathered = |members: &[Member], first: Vec<(String, Code)>| {
            let fields = members
                .iter()
                .map(|member| (member.name.clone(), name(&member.name)));
            record("Self", first.into_iter().chain(fields), None)
        };
        let mut first = vec![
            ("render_size".into(), name("render_size")),
            ("output_size".into(), name("output_size")),
            ("is_new".into(), literal(true)),
        ];
        if language == Language::Rust {
            first.push(("submitted".into(), literal("Submitted::default()")));
        }
        let resources = gathered(&self.resources, first);
        let depth = language.either(2, 1);
        let with_result = |body: &[Statement], result: Code| {
            language.body(body, depth) + &language.body(&[Statement::Result(result)], depth)
        };
        let forget = self
            .passes
            .iter()
            .filter(|member| member.ty.ends_with("Pass"));
        let passes = name(language.either("self", "this")).field("passes");
        let forget: Vec<_> = forget
            .map(|member| Statement::Do(passes.field(&member.name).method("forget", [])))
            .collect();
        let has_jitter = self
            .frame()
            .iter()
            .any(|member| member.0.ends_with("jitter"));
        let jitter = language.either(
            include_str!("template/jitter.rs.txt"),
            include_str!("template/jitter.ts.txt"),
        );
        let ([features, limits], [frame, inputs]) =
            (self.requirements(language), self.public_types(language));
        let values = [
            ("features", features),
            ("limits", limits),
            ("constants", self.constants(language)),
            ("frame", frame),
            ("inputs", inputs),
            ("allowed", ALLOWED.into()),
            ("forget", language.body(&forget, 2)),
            (
                "jitter",
                if has_jitter {
                    jitter.into()
                } else {
                    String::new()
                },
            ),
            ("encode", self.encode_method(language)),
            ("accessors", self.accessors(language)),
            (
                "functions",
                self.functions
                    .iter()
                    .map(|own| self.function(language, own))
                    .collect(),
            ),
            ("resources", members(language, &self.resources)),
            (
                "allocate",
                with_result(&self.allocate, resources.in_rust("Ok(", ")")),
            ),
            ("passes", members(language, &self.passes)),
            (
                "create",
                with_result(&self.create, gathered(&self.passes, Vec::new())),
            ),
        ];
        let template = language.either(
            include_str!("template/runner.rs.txt"),
            include_str!("template/runner.ts.txt"),
        );
        let mut text = fill(template, &values);
        text += &support::needed_by(&text, language);
        // `runner.rs` includes the port's own shaders from their files.
        let own = (self.shaders.iter()).filter(|_| language == Language::TypeScript);
        for (constant, wgsl) in own.chain(&self.copiers) {
            text += &match language {
                Language::Rust => format!("\nconst {constant}: &str = \"\\\n{wgsl}\";\n"),
                Language::TypeScript => {
                    let wgsl = wgsl
                        .replace('\\', "\\\\")
                        .replace('`', "\\`")
                        .replace("${", "\\${");
                    format!("\nconst {constant} = `\\\n{wgsl}`;\n")
                }
            };
        }
        text
    }
}
