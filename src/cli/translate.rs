//! `translate`: one GLSL or HLSL file, or a vertex and a fragment shader, to WGSL.

use std::path::{Path, PathBuf};

use shaderport_translate::{
    Feature, Format, Language, Limit, Loss, Options, SamplerState, Samplers, Source, Stage,
    Translation,
};

use crate::cli::output;
use crate::error::{Error, Result, Status};
use crate::project::files;

#[derive(clap::Args)]
pub struct Args {
    /// The GLSL or HLSL file, or `-` for stdin; or a vertex and a fragment shader, to translate together
    #[arg(required = true, num_args = 1..=2, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    glsl: SourceArgs,
    /// Name the entry point; give two names for two files [default: main]
    #[arg(long = "entry-point", value_name = "NAME", value_delimiter = ',')]
    entry_points: Vec<String>,
    /// Write the WGSL to OUT instead of stdout; for two files, OUT is a folder
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
}

// How to read a shader that has no manifest.
#[derive(clap::Args)]
pub struct SourceArgs {
    /// glsl or hlsl [default: from the file's extension or its text]
    #[arg(long)]
    pub language: Option<Language>,
    /// The HLSL function that is the entry point; give two names for two files [default: main, or the only one]
    #[arg(
        short = 'E',
        long = "entry",
        value_name = "NAME",
        value_delimiter = ','
    )]
    pub entries: Vec<String>,
    /// vertex, fragment or compute [default: from the file's extension]
    #[arg(long)]
    stage: Option<Stage>,
    /// Define a macro; VALUE is 1 unless given
    #[arg(short = 'D', value_name = "NAME[=VALUE]", value_parser = define)]
    defines: Vec<(String, String)>,
    /// Search DIR for included files
    #[arg(short = 'I', value_name = "DIR")]
    include_dirs: Vec<PathBuf>,
    #[arg(long = "feature", value_name = "NAME", value_delimiter = ',', help = feature_help())]
    features: Vec<Feature>,
    #[arg(long, value_name = "NAME", value_delimiter = ',', help = allow_help())]
    allow: Vec<Loss>,
    /// Raise one of WebGPU's default limits, as in `max-storage-textures-per-shader-stage=8`
    #[arg(long = "limit", value_name = "NAME=N", value_parser = limit)]
    limits: Vec<(Limit, u32)>,
    /// Give a format to an image that declares none, as in `result=rgba16float`
    #[arg(long = "image-format", value_name = "NAME=FORMAT", value_parser = image_format)]
    image_formats: Vec<(String, Format)>,
    /// Tell a sampler's state, for a read that WGSL has no sampler for, as in `Ids=repeat` or `Shadow=linear,less`
    #[arg(long = "sampler", value_name = "NAME=STATE", value_parser = sampler)]
    samplers: Vec<(String, SamplerState)>,
    /// Read Shadertoy's `mainImage` and its standard inputs
    #[arg(long)]
    shadertoy: bool,
    /// Read a file of functions, which needs no `main` and no stage
    #[arg(long, conflicts_with = "shadertoy")]
    library: bool,
    /// The bind group of set 0, and of resources with no set; further sets follow it
    #[arg(long, value_name = "N", default_value_t = 0)]
    group: u32,
}

pub fn run(args: &Args) -> Result<Status> {
    let out = args.output.as_deref().filter(|out| *out != Path::new("-"));
    let sources = args.sources()?;
    let targets: Vec<PathBuf> = match (&sources[..], out) {
        ([_], _) => out.map(Path::to_owned).into_iter().collect(),
        ([first, second], Some(folder)) if is_pair(first, second) => sources
            .iter()
            .map(|source| beside(folder, source))
            .collect(),
        (_, Some(_)) => {
            return Err(
                Error::input("two files must be one vertex and one fragment shader")
                    .help("their names tell the stages, as in a.vert and a.frag"),
            );
        }
        (_, None) => {
            return Err(
                Error::input("two files need a folder to be written to").help("give one with -o")
            );
        }
    };
    let mut options = args.glsl.options();
    options.has_partner = true;
    options.refuse_beyond_limits = true;
    let translations = translate(&sources, &options)?;
    for target in &targets {
        refuse_to_overwrite(
            target,
            translations
                .iter()
                .flat_map(|translation| &translation.files),
        )?;
    }
    match &targets[..] {
        [] => output::exact(&translations[0].wgsl),
        [target] => files::write(target, translations[0].wgsl.as_bytes())?,
        _ => {
            let mut changes = files::Changes::default();
            for (target, translation) in targets.into_iter().zip(translations) {
                changes.write(target, translation.wgsl);
            }
            changes.commit()?;
        }
    }
    Ok(Status::Holds)
}

impl Args {
    fn sources(&self) -> Result<Vec<Source>> {
        if self.entry_points.len() > self.files.len() {
            return Err(Error::input(
                "--entry-point gives more names than there are files",
            ));
        }
        let mut names = self.entry_points.iter().cycle();
        let mut entries = self.glsl.entries.iter().cycle();
        let named = |file: &PathBuf| {
            let mut source = self.glsl.source_with_entry(file, entries.next())?;
            source.entry_point = names.next().cloned();
            Ok(source)
        };
        self.files.iter().map(named).collect()
    }
}

fn is_pair(first: &Source, second: &Source) -> bool {
    matches!(
        (first.stage, second.stage),
        (Stage::Vertex, Stage::Fragment) | (Stage::Fragment, Stage::Vertex)
    )
}

/// `a.vert` gives `folder/a.vert.wgsl`, and `VS` of `a.hlsl` gives `folder/a.hlsl.VS.wgsl`.
fn beside(folder: &Path, source: &Source) -> PathBuf {
    let mut name = source.path.file_name().unwrap_or_default().to_owned();
    if let Some(entry) = &source.entry {
        name.push(format!(".{entry}"));
    }
    name.push(".wgsl");
    folder.join(name)
}

/// Translates the shaders of one pipeline and prints their warnings.
fn translate(sources: &[Source], options: &Options) -> Result<Vec<Translation>> {
    let translations = shaderport_translate::translate_pass(sources, options)?;
    for translation in translations
        .iter()
        .filter(|translation| !translation.warnings.is_empty())
    {
        output::report(&translation.warnings);
    }
    Ok(translations)
}

impl SourceArgs {
    /// Translates `file` and prints its warnings.
    pub fn translate(&self, file: &Path) -> Result<Translation> {
        Ok(translate(&[self.source(file)?], &self.options())?.remove(0))
    }

    /// Reads `file`, with its language, entry point and stage.
    pub fn source(&self, file: &Path) -> Result<Source> {
        self.source_with_entry(file, self.entries.first())
    }

    fn source_with_entry(&self, file: &Path, entry: Option<&String>) -> Result<Source> {
        let from_stdin = file == Path::new("-");
        let name = if from_stdin {
            Path::new("<stdin>")
        } else {
            file
        };
        let bytes = match from_stdin {
            true => files::read_from(std::io::stdin().lock(), name)?,
            false => files::read_argument(file)?,
        };
        let mut source = Source::new(name, bytes, Stage::Fragment);
        (source.language, source.entry) = (self.language, entry.cloned());
        source.stage = self.stage_of(&source)?;
        Ok(source)
    }

    pub fn options(&self) -> Options {
        let mut options = Options::default();
        options.defines = self.defines.clone();
        options.include_dirs = self.include_dirs.clone();
        options.features = self.features.clone();
        options.allow = self.allow.clone();
        options.limits = self.limits.clone();
        options.image_formats = self.image_formats.clone();
        options.samplers = Some(Samplers::named(self.samplers.clone()));
        options.shadertoy = self.shadertoy;
        options.library = self.library;
        options.group = self.group;
        options
    }

    /// By the flag, the file's name, or what an HLSL entry point says of itself.
    fn stage_of(&self, source: &Source) -> Result<Stage> {
        let implied = (self.shadertoy || self.library).then_some(Stage::Fragment);
        if let Some(stage) = self.stage.or(Stage::from_path(&source.path)).or(implied) {
            return Ok(stage);
        }
        let found = shaderport_translate::entry_points(source, &self.options())?;
        let wanted = source.entry.as_deref().unwrap_or("main");
        let named = found.iter().find(|(name, _)| name == wanted);
        let (path, names) = (
            source.path.display(),
            Vec::from_iter(found.iter().map(|entry| entry.0.as_str())),
        );
        match (named, &found[..], &source.entry) {
            (Some(&(_, stage)), ..) | (_, &[(_, stage)], None) => Ok(stage),
            (_, [], _) => Err(Error::input(format_args!("{path}: the name does not tell the shader's stage"))
                .help("pass --stage vertex, --stage fragment or --stage compute, or --library for a file of functions")),
            _ => Err(Error::input(format_args!("{path}: there is no entry point `{wanted}`"))
                .help(format!("`-E NAME` picks one of {}", names.join(", ")))),
        }
    }
}

fn refuse_to_overwrite<'a>(
    out: &Path,
    mut sources: impl Iterator<Item = &'a PathBuf>,
) -> Result<()> {
    let Ok(target) = out.canonicalize() else {
        return Ok(());
    };
    if sources.any(|source| source.canonicalize().is_ok_and(|source| source == target)) {
        return Err(
            Error::input(format_args!("{} is a source of this shader", out.display()))
                .help("give -o another name, so that the source is not overwritten"),
        );
    }
    Ok(())
}

pub fn feature_help() -> String {
    let names: Vec<String> = Feature::ALL.iter().map(Feature::to_string).collect();
    format!("Allow a feature beyond core WebGPU: {}", names.join(", "))
}

pub fn allow_help() -> String {
    let names: Vec<&str> = Loss::ALL.iter().map(|loss| loss.name()).collect();
    format!(
        "Accept the loss of something that WGSL cannot express: {}",
        names.join(", ")
    )
}

pub fn define(text: &str) -> std::result::Result<(String, String), String> {
    match text.split_once('=').unwrap_or((text, "1")) {
        ("", _) => Err("the macro has no name".to_owned()),
        (name, value) => Ok((name.to_owned(), value.to_owned())),
    }
}

fn limit(text: &str) -> std::result::Result<(Limit, u32), String> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=N")?;
    let limit = Limit::from_name(name).ok_or_else(|| {
        let names: Vec<_> = Limit::ALL.iter().map(|limit| limit.name()).collect();
        format!("the limits are {}", names.join(", "))
    })?;
    Ok((
        limit,
        value
            .parse()
            .map_err(|_| format!("`{value}` is no count"))?,
    ))
}

fn sampler(text: &str) -> std::result::Result<(String, SamplerState), String> {
    let (name, state) = text
        .split_once('=')
        .ok_or("expected NAME=STATE, as in Ids=repeat")?;
    Ok((name.to_owned(), state.parse()?))
}

fn image_format(text: &str) -> std::result::Result<(String, Format), String> {
    let (name, format) = text
        .split_once('=')
        .ok_or("expected NAME=FORMAT, as in result=rgba16float")?;
    let unknown =
        format!("`{format}` is not a storage format; name one such as `rgba16float`, or `rgba16f`");
    Ok((name.to_owned(), Format::from_name(format).ok_or(unknown)?))
}
