//! `prove`: one GLSL or HLSL file against one WGSL file, with no manifest and no GPU.

use std::path::PathBuf;

use shaderport_oracle::{Outcome, Pair};
use shaderport_translate::Stage;

use crate::cli::output;
use crate::cli::translate::SourceArgs;
use crate::error::{Error, Result, Status};

#[derive(clap::Args)]
pub struct Args {
    /// The GLSL or HLSL file
    upstream: PathBuf,
    /// The WGSL file
    port: PathBuf,
    #[command(flatten)]
    glsl: SourceArgs,
    /// The port's entry point, if it has several of upstream's stage
    #[arg(long, value_name = "NAME")]
    entry_point: Option<String>,
    /// Print the level, the premises and any difference as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Status> {
    let proof = shaderport_oracle::prove(&args.pair()?).map_err(Error::rendered)?;
    match args.json {
        true => output::json(&proof),
        false => output::exact(&format!("{proof}\n")),
    }
    Ok(match proof.outcome() {
        Outcome::Passed => Status::Holds,
        Outcome::Failed => Status::Failed,
        _ => Status::CannotRun,
    })
}

impl Args {
    fn pair(&self) -> Result<Pair> {
        let options = self.glsl.options();
        if options.shadertoy || options.library {
            return Err(Error::input("`prove` takes a shader with a `main`")
                .help("for a Shadertoy effect or a library, `add` it with the same flag; `verify --wgsl DIR` then proves each pass or function"));
        }
        let source = self.glsl.source(&self.upstream)?;
        let stage = match source.stage {
            Stage::Vertex => naga::ShaderStage::Vertex,
            Stage::Fragment => naga::ShaderStage::Fragment,
            _ => naga::ShaderStage::Compute,
        };
        let mut pair = Pair::new(&self.upstream, &self.port, stage);
        (pair.language, pair.entry) = (source.language, source.entry);
        pair.image_formats = options.image_formats;
        (pair.defines, pair.include_dirs) = (options.defines, options.include_dirs);
        (pair.features, pair.group) = (options.features, options.group);
        pair.entry_point = self.entry_point.clone();
        Ok(pair)
    }
}
