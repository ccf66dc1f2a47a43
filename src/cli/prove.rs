//! `prove`: upstream against its port, as one pair of files or a folder of twins, with no manifest and no GPU.

use std::path::{Path, PathBuf};

use shaderport_manifest::Premise;
use shaderport_oracle::{Folder, Outcome, Pair};
use shaderport_translate::{Source, Stage, entry_points};

use crate::cli::output;
use crate::cli::translate::SourceArgs;
use crate::error::{Error, Result, Status};
use crate::judge::twins::{self, Twins};

#[derive(clap::Args)]
pub struct Args {
    /// The GLSL or HLSL file, or a folder of them
    upstream: PathBuf,
    /// The WGSL or WESL file, or the folder of upstream's twins [default: upstream's folder]
    port: Option<PathBuf>,
    #[command(flatten)]
    glsl: SourceArgs,
    /// The port's entry point, if it has several of upstream's stage
    #[arg(long, value_name = "NAME")]
    entry_point: Option<String>,
    /// Compare only this function of two libraries or shaders; OURS is its name in the port
    #[arg(long = "function", value_name = "NAME[=OURS]", value_parser = function)]
    functions: Vec<[String; 2]>,
    /// Take for granted of a function's parameter that it has length 1, or a range: `n=unit`, `ggx.roughness=0..1`
    #[arg(long = "premise", value_name = "PARAMETER=WHAT", value_parser = premise)]
    premises: Vec<(String, Premise)>,
    /// Print the level, the premises and any difference as JSON
    #[arg(long)]
    json: bool,
}

fn function(text: &str) -> std::result::Result<[String; 2], String> {
    let (theirs, ours) = text.split_once('=').unwrap_or((text, text));
    Ok([theirs, ours].map(str::to_owned))
}

fn premise(text: &str) -> std::result::Result<(String, Premise), String> {
    let (name, what) = text
        .split_once('=')
        .ok_or("expected PARAMETER=unit or PARAMETER=LOW..HIGH")?;
    Ok((name.to_owned(), what.parse()?))
}

pub fn run(args: &Args) -> Result<Status> {
    let options = args.glsl.options();
    if options.shadertoy {
        return Err(Error::input("`prove` takes a shader with a `main`, or a library")
            .help("for a Shadertoy effect, `add` it with the same flag; `verify --wgsl DIR` then proves each pass"));
    }
    let outcome = match &args.port {
        port if args.upstream.is_dir() => {
            args.prove_folder(port.as_ref().unwrap_or(&args.upstream))?
        }
        None => {
            return Err(Error::input(
                "`prove` needs the port's file after upstream's",
            ));
        }
        Some(port) if args.has_main(&args.upstream) => {
            args.glsl.source(&args.upstream)?;
            if !args.premises.is_empty() {
                return Err(Error::input("--premise speaks of a function's parameter")
                    .help("add --library or --function"));
            }
            let proof = shaderport_oracle::prove(&args.pair(&args.upstream, port))
                .map_err(Error::rendered)?;
            args.print(&proof, format!("{proof}\n"));
            proof.outcome()
        }
        Some(port) => {
            let proof = shaderport_oracle::prove_functions(&args.pair(&args.upstream, port))
                .map_err(Error::rendered)?;
            let help = "give --stage if these are shaders with a `main`";
            let nothing = proof
                .functions
                .is_empty()
                .then(|| format!("{}: no function was compared; {help}\n", proof.port));
            args.print(&proof, format!("{proof}{}", nothing.unwrap_or_default()));
            proof.outcome()
        }
    };
    Ok(match outcome {
        Outcome::Passed => Status::Holds,
        Outcome::Failed => Status::Failed,
        _ => Status::CannotRun,
    })
}

impl Args {
    fn print(&self, json: &impl serde::Serialize, text: String) {
        match self.json {
            true => output::json(json),
            false => output::exact(&text),
        }
    }

    /// Whether `upstream` is compared as a whole shader. A file that tells no stage is one of functions.
    fn has_main(&self, upstream: &Path) -> bool {
        !self.glsl.options().library
            && self.functions.is_empty()
            && (!self.glsl.entries.is_empty() || self.glsl.source(upstream).is_ok())
    }

    fn prove_folder(&self, ports: &Path) -> Result<Outcome> {
        if !self.functions.is_empty() || !ports.is_dir() {
            return Err(Error::input(
                "a folder of upstream's is compared with a folder, and takes no --function",
            ));
        }
        let folder = Folder::new(ports, &self.glsl.options().include_dirs);
        let (found, alone) = twins::find(&self.upstream, ports, &folder)?;
        let pairs = Vec::from_iter(
            found
                .iter()
                .map(|[upstream, port]| self.pair(upstream, port)),
        );
        let files =
            shaderport_oracle::prove_twins(&folder, &pairs, |pair| self.has_main(&pair.upstream));
        let twins = Twins::new(files, alone);
        self.print(&twins, twins.to_string());
        Ok(twins.outcome)
    }

    /// The entry point that `translate` takes in a shader with no `main`.
    fn only_entry(&self, source: &Source) -> Option<String> {
        let mut found = entry_points(source, &self.glsl.options()).ok()?;
        found.retain(|(name, stage)| name == "main" || *stage == source.stage);
        (found.len() == 1 && self.has_main(&source.path)).then(|| found.remove(0).0)
    }

    fn pair(&self, upstream: &Path, port: &Path) -> Pair {
        let options = self.glsl.options();
        let source = self.glsl.source(upstream).ok();
        let entry = self.glsl.entries.first().cloned();
        let entry = entry.or_else(|| self.only_entry(source.as_ref()?));
        let stage = match source.map_or(Stage::Fragment, |source| source.stage) {
            Stage::Vertex => naga::ShaderStage::Vertex,
            Stage::Fragment => naga::ShaderStage::Fragment,
            _ => naga::ShaderStage::Compute,
        };
        let mut pair = Pair::new(upstream, port, stage);
        (pair.language, pair.entry) = (self.glsl.language, entry);
        pair.image_formats = options.image_formats;
        (pair.defines, pair.include_dirs) = (options.defines, options.include_dirs);
        (pair.features, pair.group) = (options.features, options.group);
        (pair.functions, pair.premises) = (self.functions.clone(), self.premises.clone());
        pair.entry_point = self.entry_point.clone();
        pair
    }
}
