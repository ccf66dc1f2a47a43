//! `translate`: one GLSL file to WGSL.

use std::path::{Path, PathBuf};

use shaderport_translate::{Feature, Options, Source, Stage, Translation};

use crate::cli::output;
use crate::error::{Error, Result, Status};
use crate::project::files;

#[derive(clap::Args)]
pub struct Args {
    /// The GLSL file, or `-` for stdin
    file: PathBuf,
    #[command(flatten)]
    glsl: GlslArgs,
    /// Write the WGSL to OUT instead of stdout
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
}

// How to read a GLSL file that has no manifest.
#[derive(clap::Args)]
pub struct GlslArgs {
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
    /// Give a format to an image that declares none, as in `result=rgba16float`
    #[arg(long = "image-format", value_name = "NAME=FORMAT", value_parser = image_format)]
    image_formats: Vec<(String, String)>,
    /// Read Shadertoy's `mainImage` and its standard inputs
    #[arg(long)]
    shadertoy: bool,
}

pub fn run(args: &Args) -> Result<Status> {
    let out = args.output.as_deref().filter(|out| *out != Path::new("-"));
    let translation = args.glsl.translate(&args.file)?;
    match out {
        Some(out) => {
            refuse_to_overwrite(out, translation.files.iter().chain([&args.file]))?;
            files::write(out, translation.wgsl.as_bytes())?;
        }
        None => output::exact(&translation.wgsl),
    }
    Ok(Status::Holds)
}

impl GlslArgs {
    /// Translates `file` and prints its warnings.
    pub fn translate(&self, file: &Path) -> Result<Translation> {
        let from_stdin = file == Path::new("-");
        let name = if from_stdin {
            Path::new("<stdin>")
        } else {
            file
        };
        // A missing file is the likelier mistake, so it is reported before an unknown stage.
        let from_disk = (!from_stdin).then(|| files::read(file)).transpose()?;
        let stage = self.stage_of(name)?;
        let bytes = match from_disk {
            Some(bytes) => bytes,
            None => files::read_from(std::io::stdin().lock(), name)?,
        };

        let mut options = Options::default();
        options.defines = self.defines.clone();
        options.include_dirs = self.include_dirs.clone();
        options.features = self.features.clone();
        options.image_formats = self.image_formats.clone();
        options.shadertoy = self.shadertoy;
        let translation =
            shaderport_translate::translate(&Source::new(name, bytes, stage), &options)?;
        if !translation.warnings.is_empty() {
            output::report(&translation.warnings);
        }
        Ok(translation)
    }

    pub fn stage_of(&self, file: &Path) -> Result<Stage> {
        let implied = Stage::from_path(file).or(self.shadertoy.then_some(Stage::Fragment));
        self.stage.or(implied).ok_or_else(|| {
            Error::input(format_args!(
                "{}: the name does not tell the shader's stage",
                file.display()
            ))
            .help("pass --stage vertex, --stage fragment or --stage compute")
        })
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
                .help("give -o another name, so that the GLSL is not overwritten"),
        );
    }
    Ok(())
}

fn feature_help() -> String {
    let names: Vec<String> = Feature::ALL.iter().map(Feature::to_string).collect();
    format!("Allow a feature beyond core WebGPU: {}", names.join(", "))
}

pub fn define(text: &str) -> std::result::Result<(String, String), String> {
    match text.split_once('=').unwrap_or((text, "1")) {
        ("", _) => Err("the macro has no name".to_owned()),
        (name, value) => Ok((name.to_owned(), value.to_owned())),
    }
}

fn image_format(text: &str) -> std::result::Result<(String, String), String> {
    let (name, format) = text
        .split_once('=')
        .ok_or("expected NAME=FORMAT, as in result=rgba16float")?;
    Ok((name.to_owned(), format.to_owned()))
}
