//! `add`: from an upstream to a generated port.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use shaderport_manifest::{Manifest, UNCONFIRMED};
use shaderport_translate::{Feature, Language, Loss};

use super::output::{self, say};
use crate::error::{Error, Result, Status};
use crate::generate::site_count;
use crate::import::add::{self, AddRequest, Added};
use crate::import::bundled;

use crate::judge::candidates;
use crate::project::Project;
use crate::project::port::Port;
use crate::text::count;

#[derive(clap::Args)]
pub struct Args {
    /// A folder, a GLSL or HLSL file, an mpv user shader, an effect exported from Shadertoy or a git URL
    #[arg(required_unless_present_any = ["example", "wgsl"])]
    source: Option<String>,
    #[arg(long, value_name = "NAME", conflicts_with_all = ["source", "path", "rev", "host", "defines", "include_dirs", "passes", "allow", "features"],
          help = format!("Unpack a bundled port: {}", bundled::names().join(", ")))]
    example: Option<String>,
    /// The port's name [default: that of the folder]
    #[arg(long, value_name = "PORT")]
    name: Option<String>,
    /// The folder or file inside SOURCE that holds the shaders
    #[arg(long, value_name = "SUBDIR")]
    path: Option<String>,
    /// The commit, tag or branch to take [default: a URL's HEAD, or a folder as it is]
    #[arg(long)]
    rev: Option<String>,
    /// Draft rewrites for the host's conventions: depth=standard|reversed, motion=uv|pixels, loads=clamped, color=hdr
    #[arg(long, value_name = "KEY=VALUE,..")]
    host: Vec<String>,
    /// glsl or hlsl [default: from each file's extension or its text]
    #[arg(long, requires = "source")]
    language: Option<Language>,
    /// Define a macro for every pass; VALUE is 1 unless given
    #[arg(short = 'D', value_name = "NAME[=VALUE]", value_parser = super::translate::define)]
    defines: Vec<(String, String)>,
    /// A folder inside SOURCE that #include searches
    #[arg(short = 'I', value_name = "DIR")]
    include_dirs: Vec<String>,
    #[arg(long, value_name = "NAME", value_delimiter = ',', requires = "source", help = super::translate::allow_help())]
    allow: Vec<Loss>,
    #[arg(long = "feature", value_name = "NAME", value_delimiter = ',', requires = "source", help = super::translate::feature_help())]
    features: Vec<Feature>,
    /// Make passes of these shaders only, by file name or entry point, or by words of those [default: all]
    #[arg(long = "pass", value_name = "NAME,..", value_delimiter = ',')]
    passes: Vec<String>,
    /// SOURCE, or its --path, is a file of functions with no `main`
    #[arg(long, requires = "source", conflicts_with_all = ["host", "passes", "wgsl"])]
    library: bool,
    /// Draft the [wgsl] table for the port written by hand in DIR; with no SOURCE, in the port that --name gives
    #[arg(long, value_name = "DIR")]
    wgsl: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<Status> {
    let wgsl = args.wgsl.as_deref();
    if let (None, None, Some(wgsl)) = (&args.source, &args.example, wgsl) {
        return describe_hand_port(args, wgsl);
    }
    let project = Project::find_or_start()?;
    let host = (args.host.join(",").parse())
        .map_err(|cause| Error::input(format_args!("--host: {cause}")))?;
    let name = args.name.as_deref();
    let mut warnings = Vec::new();
    let added = match (&args.source, &args.example) {
        (Some(source), _) => {
            let upstream = AddRequest {
                source,
                path: args.path.as_deref(),
                revision: args.rev.as_deref(),
                language: args.language,
                defines: &args.defines,
                include_dirs: &args.include_dirs,
                passes: &args.passes,
                host: &host,
                allow: &args.allow,
                features: &args.features,
                is_library: args.library,
            };
            add::upstream(&project, name, &upstream, wgsl, &mut warnings)
        }
        (None, example) => {
            let example = example.as_deref().unwrap_or_default();
            add::example(&project, name, example, wgsl, &mut warnings)
        }
    };
    warnings.iter().for_each(output::report);
    let mut added = added?;
    let tried = match args.source {
        Some(_) => candidates::choose(&project, &Port::load(&project, &added.port.name)?)?,
        None => Vec::new(),
    };
    added.port = Port::load(&project, &added.port.name)?;
    summarise(&added);
    tried
        .iter()
        .for_each(|line| say!("{}: {line}", added.port.name));
    say_what_is_next(&added.port.name, &added.port.manifest, wgsl);
    Ok(Status::Holds)
}

fn describe_hand_port(args: &Args, wgsl: &Path) -> Result<Status> {
    let lists = [&args.host, &args.include_dirs, &args.passes];
    if args.path.is_some()
        || args.rev.is_some()
        || !args.defines.is_empty()
        || lists.iter().any(|list| !list.is_empty())
    {
        return Err(Error::input("with no SOURCE, --wgsl takes only --name"));
    }
    let project = Project::find()?;
    let ports = project.ports(args.name.as_slice())?;
    let [name] = &ports[..] else {
        return Err(Error::input(
            "--wgsl needs a SOURCE, or the --name of the port that it is written for",
        )
        .help(format_args!("the ports are: {}", ports.join(", "))));
    };
    let mut warnings = Vec::new();
    let manifest = add::hand_port(&project, name, wgsl, &mut warnings);
    warnings.iter().for_each(output::report);
    let manifest = manifest?;
    say!("{name}: added a [wgsl] table to {}", manifest.path());
    say_what_is_next(name, &manifest, Some(wgsl));
    Ok(Status::Holds)
}

fn summarise(added: &Added) {
    let Added {
        port,
        generated,
        folder,
        ..
    } = added;
    let (name, manifest) = (&port.name, &port.manifest);
    let pinned = added.revision.as_ref().map_or(String::new(), |revision| {
        format!(", pinned at {revision:.7}")
    });
    say!(
        "{name}: copied {} to {}{pinned}",
        count(added.files, "file"),
        folder.display()
    );
    let mut passes = manifest.passes.iter().map(|pass| &pass.name);
    say!(
        "{name}: wrote {} and the WGSL of {}: {}",
        manifest.path(),
        count(passes.len(), "pass"),
        passes.join(", ")
    );
    for rewrite in &manifest.rewrites {
        say!(
            "{name}: rewrite {} at {}",
            rewrite.name,
            count(site_count(&generated.passes, &rewrite.name), "site")
        );
    }
    let unconfirmed = manifest.guesses().len();
    if unconfirmed > 0 {
        say!(
            "{name}: {} marked `{UNCONFIRMED}`. Both sides share such a guess, so only upstream's documentation can tell",
            count(unconfirmed, "guess")
        );
    }
}

fn say_what_is_next(name: &str, manifest: &Manifest, wgsl: Option<&Path>) {
    let command = match wgsl {
        Some(wgsl) => format!("shaderport verify {name} --wgsl {}", wgsl.display()),
        None => format!("shaderport check {name}"),
    };
    if manifest.questions.is_empty() {
        return say!("Next: {command}");
    }
    say!(
        "Next: answer {} in the manifest, then run `{command}`",
        count(manifest.questions.len(), "question")
    );
    for question in &manifest.questions {
        let line = manifest.line_of(&question.ask);
        say!("  {}:{line}: {}", manifest.path(), question.ask);
    }
}
