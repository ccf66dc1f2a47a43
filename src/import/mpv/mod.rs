//! An mpv user shader: one file of passes, tables and parameters, each under a header of `//!` lines.

mod expression;
mod shader;
mod table;

use std::fmt::Display;

use itertools::Itertools;
use shaderport_manifest::lock::plain_text;

pub use expression::{Expression, Leaf};
pub use shader::{OUT_IMAGE, OUTPUT, sampler_of};
pub use table::Table;

use crate::error::{Error, Result};
use crate::import::upstream::UpstreamFiles;

/// The points at which a pass can hook, in the order in which mpv reaches them, each with the picture that is there.
/// Between two pictures mpv does work of its own: it merges planes, changes the curve or scales.
pub const STAGES: [(&str, &str); 17] = [
    ("LUMA", "luma"),
    ("CHROMA", "chroma"),
    ("ALPHA", "alpha"),
    ("XYZ", "xyz"),
    ("CHROMA_SCALED", "chroma_scaled"),
    ("ALPHA_SCALED", "alpha_scaled"),
    ("RGB", VIDEO),
    ("NATIVE", VIDEO),
    ("MAINPRESUB", VIDEO),
    ("MAIN", VIDEO),
    ("LINEAR", "linear"),
    ("SIGMOID", "sigmoid"),
    ("PREKERNEL", VIDEO),
    ("POSTKERNEL", SCALED),
    ("SCALED", SCALED),
    ("PREOUTPUT", SCALED),
    ("OUTPUT", SCALED),
];
/// The picture in RGB at its own size, and at the output's.
const VIDEO: &str = "video";
pub const SCALED: &str = "scaled";
/// Stands for the stage that a pass hooks.
const HOOKED: &str = "HOOKED";

pub struct UserShader {
    pub file: String,
    pub hooks: Vec<Hook>,
    pub tables: Vec<Table>,
    pub parameters: Vec<Parameter>,
}

/// One pass.
#[derive(Default)]
pub struct Hook {
    /// Where its header starts.
    pub line: usize,
    /// Its shader, among [`UserShader::files`].
    pub file: String,
    pub description: String,
    /// Indexes into [`STAGES`]. It is ported for the first.
    pub stages: Vec<usize>,
    binds: Vec<String>,
    save: Option<String>,
    /// Each is that of the hooked picture if it is not given.
    pub size: [Option<Expression>; 2],
    pub when: Option<Expression>,
    /// How far it moves the picture, as it is written.
    pub offset: Option<String>,
    /// For a compute shader, the texels that a workgroup writes, and its invocations.
    pub compute: Option<[[u32; 2]; 2]>,
    code: String,
}

pub struct Parameter {
    pub name: String,
    pub description: Option<String>,
    pub kind: ParameterKind,
    /// `float`, `int` or `uint`.
    pub ty: String,
    pub default: f64,
    pub bounds: [Option<f64>; 2],
    /// The names of the values 0, 1 and so on, if it is an enumeration.
    pub choices: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ParameterKind {
    Uniform,
    Constant,
    Macro,
}

/// Other shaders that were converted from this form often keep its headers, but have a `main`.
pub fn is_user_shader(bytes: &[u8]) -> bool {
    let text = plain_text(bytes);
    let mut lines = text.lines().map(str::trim_start);
    lines.any(|line| line.starts_with("//!HOOK")) && !text.contains("void main")
}

/// A header and the text below it.
struct Block<'a> {
    file: &'a str,
    /// Each directive's line, name and argument.
    directives: Vec<(usize, &'a str, &'a str)>,
    body: String,
}

impl Block<'_> {
    fn get(&self, name: &str) -> Option<&str> {
        self.all(name).last()
    }

    fn all<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> {
        let named = self
            .directives
            .iter()
            .filter(move |(_, own, _)| *own == name);
        named.map(|(.., argument)| *argument)
    }

    /// An error at the directive `name`, or else at the first.
    fn error(&self, name: &str, cause: impl Display) -> Error {
        let named = self.directives.iter().rfind(|(_, own, _)| *own == name);
        let (line, ..) = named.unwrap_or(&self.directives[0]);
        Error::input(format_args!("{}:{line}: {cause}", self.file))
    }

    fn takes_only(&self, known: &[&str]) -> Result<()> {
        match self
            .directives
            .iter()
            .find(|(_, name, _)| !known.contains(name))
        {
            Some((_, name, _)) => {
                let error = self.error(
                    name,
                    format_args!("shaderport cannot import `//!{name}` here"),
                );
                Err(error.help(format_args!("this block takes {}", known.join(", "))))
            }
            None => Ok(()),
        }
    }

    /// The arguments of `name`, which become names in GLSL.
    fn identifiers(&self, name: &str) -> Result<Vec<String>> {
        let checked = self.all(name).map(|word| match is_identifier(word) {
            true => Ok(word.to_owned()),
            false => Err(self.error(name, format_args!("`{word}` is no identifier"))),
        });
        checked.collect()
    }

    fn numbers<T: std::str::FromStr>(&self, name: &str) -> Result<Vec<T>> {
        let words = self.get(name).unwrap_or_default().split_whitespace();
        let refuse = |word| self.error(name, format_args!("`//!{name}` cannot be `{word}`"));
        words
            .map(|word| word.parse().map_err(|_| refuse(word)))
            .collect()
    }

    fn expression(&self, name: &str) -> Result<Option<Expression>> {
        let parsed = self.get(name).map(Expression::parse).transpose();
        parsed.map_err(|cause| self.error(name, cause))
    }
}

fn is_identifier(word: &str) -> bool {
    word.starts_with(|c: char| !c.is_ascii_digit())
        && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// What stands before the first header is a comment to mpv.
fn blocks<'a>(file: &'a str, text: &'a str) -> Vec<Block<'a>> {
    let mut blocks = Vec::<Block>::new();
    for (text, line) in text.lines().zip(1..) {
        let Some(directive) = text.trim().strip_prefix("//!") else {
            blocks
                .last_mut()
                .into_iter()
                .for_each(|block| block.body.extend([text, "\n"]));
            continue;
        };
        let (name, argument) = directive.split_once([' ', '\t']).unwrap_or((directive, ""));
        let directive = (line, name, argument.trim());
        match blocks.last_mut().filter(|block| block.body.is_empty()) {
            Some(block) => block.directives.push(directive),
            None => blocks.push(Block {
                file,
                directives: vec![directive],
                body: String::new(),
            }),
        }
    }
    blocks
}

impl UserShader {
    pub fn parse(file: &str, bytes: &[u8]) -> Result<Self> {
        let (mut hooks, mut tables, mut parameters) = (Vec::new(), Vec::new(), Vec::new());
        let folder = format!("{file}.passes");
        for block in blocks(file, &plain_text(bytes)) {
            match block.directives[0].1 {
                "TEXTURE" => tables.push(Table::parse(&block, &folder)?),
                "PARAM" => parameters.push(Parameter::parse(&block)?),
                "BUFFER" => {
                    return Err(block.error("BUFFER", "shaderport cannot import a `//!BUFFER`"));
                }
                _ => hooks.push(Hook::parse(
                    &block,
                    &format!("{folder}/{:02}", hooks.len() + 1),
                )?),
            }
        }
        // A constant that only sizes and conditions use needs no new pipeline when it changes.
        for parameter in &mut parameters {
            let is_in_code = hooks.iter().any(|hook| hook.mentions(&parameter.name));
            if parameter.kind == ParameterKind::Constant && !is_in_code {
                parameter.kind = ParameterKind::Uniform;
            }
        }
        // mpv has either planes or a picture in RGB. The latter is taken, unless a pass works only on planes.
        let is_plane = |stage: &usize| {
            STAGES[..*stage + 1]
                .iter()
                .all(|(_, picture)| *picture != VIDEO)
        };
        let has_planes = hooks.iter().any(|hook| hook.stages.iter().all(is_plane));
        for hook in &mut hooks {
            hook.stages
                .sort_by_key(|stage| is_plane(stage) != has_planes);
        }
        Ok(Self {
            file: file.to_owned(),
            hooks,
            tables,
            parameters,
        })
    }

    /// Each pass in the shader that mpv puts around it, and each table's texels.
    pub fn files(&self) -> UpstreamFiles {
        let shaders = (self.hooks.iter())
            .map(|hook| (hook.file.clone(), shader::around(hook, self).into_bytes()));
        let tables = self
            .tables
            .iter()
            .map(|table| (table.file.clone(), table.bytes.clone()));
        shaders.chain(tables).collect()
    }

    pub fn table(&self, name: &str) -> Option<&Table> {
        self.tables.iter().find(|table| table.name == name)
    }
}

impl Hook {
    /// `path` is that of its shader, short of the extension.
    fn parse(block: &Block, path: &str) -> Result<Self> {
        #[rustfmt::skip]
        block.takes_only(&["HOOK", "BIND", "SAVE", "DESC", "WIDTH", "HEIGHT", "WHEN", "OFFSET", "COMPONENTS", "COMPUTE"])?;
        let stage = |name: &str| {
            let stage = STAGES.iter().position(|(known, _)| *known == name);
            stage.ok_or_else(|| block.error("HOOK", format_args!("mpv has no stage `{name}`")))
        };
        let stages: Vec<usize> = block.all("HOOK").map(stage).try_collect()?;
        if stages.is_empty() {
            return Err(block.error("HOOK", "this pass has no `//!HOOK`"));
        }
        let sizes = block.numbers::<std::num::NonZeroU32>("COMPUTE")?;
        let compute = match sizes.into_iter().map(u32::from).collect_vec()[..] {
            [] if block.get("COMPUTE").is_none() => None,
            [width, height] => Some([[width, height]; 2]),
            [width, height, across, down] => Some([[width, height], [across, down]]),
            _ => return Err(block.error("COMPUTE", "`//!COMPUTE` takes two or four numbers")),
        };
        let moves = |offset: &&str| {
            offset
                .split_whitespace()
                .any(|by| by.parse::<f64>().is_ok_and(|by| by != 0.0))
        };
        Ok(Self {
            line: block.directives[0].0,
            file: format!("{path}.{}", compute.map_or("frag", |_| "comp")),
            description: block.get("DESC").unwrap_or_default().to_owned(),
            stages,
            binds: block.identifiers("BIND")?,
            save: block.identifiers("SAVE")?.pop(),
            size: [block.expression("WIDTH")?, block.expression("HEIGHT")?],
            when: block.expression("WHEN")?,
            offset: block.get("OFFSET").filter(moves).map(str::to_owned),
            compute,
            code: block.body.clone(),
        })
    }

    /// The name of the stage that it hooks.
    pub fn stage(&self) -> &'static str {
        STAGES[self.stages[0]].0
    }

    /// `name`, or the stage's if it is `HOOKED`.
    pub fn resolve<'a>(&self, name: &'a str) -> &'a str {
        if name == HOOKED { self.stage() } else { name }
    }

    /// The name that it saves its picture under.
    pub fn saves(&self) -> &str {
        self.resolve(self.save.as_deref().unwrap_or(HOOKED))
    }

    /// The names that it binds, each once.
    pub fn bound(&self) -> impl Iterator<Item = &str> {
        self.binds.iter().map(|name| self.resolve(name)).unique()
    }

    /// Whether its code has the identifier `name`.
    pub fn mentions(&self, name: &str) -> bool {
        shaderport_manifest::lex::mentions(&self.code, name)
    }
}

impl Parameter {
    fn parse(block: &Block) -> Result<Self> {
        block.takes_only(&["PARAM", "DESC", "TYPE", "MINIMUM", "MAXIMUM"])?;
        let words = block
            .get("TYPE")
            .unwrap_or("float")
            .split_whitespace()
            .collect_vec();
        let is_enumeration = words.first() == Some(&"ENUM");
        let (kind, ty) = match words[usize::from(is_enumeration)..] {
            ["DEFINE"] => (ParameterKind::Macro, "int"),
            ["CONSTANT", ty @ ("float" | "int" | "uint")] => (ParameterKind::Constant, ty),
            [ty @ ("float" | "int" | "uint")] | ["DYNAMIC", ty @ ("float" | "int" | "uint")] => {
                (ParameterKind::Uniform, ty)
            }
            _ => {
                return Err(block.error(
                    "TYPE",
                    "a parameter's type is `float`, `int`, `uint` or `DEFINE`",
                ));
            }
        };
        let bound = |name| {
            Ok::<_, Error>(
                block
                    .numbers::<f64>(name)?
                    .pop()
                    .filter(|bound| bound.is_finite()),
            )
        };
        let mut bounds = [bound("MINIMUM")?, bound("MAXIMUM")?];
        let mut body = block.body.split_whitespace();
        let (default, choices) = if is_enumeration {
            let choices = body.map(str::to_owned).collect_vec();
            bounds = [Some(0.0), Some(choices.len() as f64 - 1.0)];
            let are_names = choices.iter().all(|choice| is_identifier(choice));
            ((are_names && !choices.is_empty()).then_some(0.0), choices)
        } else {
            (
                body.next().and_then(|word| word.parse::<f64>().ok()),
                Vec::new(),
            )
        };
        let default = default.filter(|default| default.is_finite());
        Ok(Self {
            name: block.identifiers("PARAM")?.remove(0),
            description: block.get("DESC").map(str::to_owned),
            kind,
            ty: ty.to_owned(),
            default: default.ok_or_else(|| {
                block.error("PARAM", "the parameter's default must follow its header")
            })?,
            bounds,
            choices,
        })
    }
}
