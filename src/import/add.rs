//! `add`: from an upstream to a generated port. Nothing is written unless all of it works.

use std::path::Path;

use shaderport_manifest::Manifest;
use shaderport_manifest::lock::{Lock, Origin};

use crate::cli::output::{self, count, say};
use crate::error::{Error, Result, Status};
use crate::generate::{Generated, site_count};
use crate::import::bundled;
use crate::import::draft::{self, Host, plain_name};
use crate::import::upstream::{self, Files, Snapshot, Staged, notice};
use crate::project::files::{self, Changes};
use crate::project::port::Port;
use crate::project::{LOCK, MANIFEST, Project, UPSTREAMS};

#[derive(clap::Args)]
pub struct Args {
    /// A folder, a GLSL file or a git URL
    #[arg(required_unless_present = "example")]
    source: Option<String>,
    #[arg(long, value_name = "NAME", conflicts_with_all = ["source", "path", "rev", "host", "defines"],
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
    /// Draft rewrites for the host's conventions: depth=standard|reversed, motion=uv|pixels, loads=clamped
    #[arg(long, value_name = "KEY=VALUE,..")]
    host: Vec<String>,
    /// Define a macro for every pass; VALUE is 1 unless given
    #[arg(short = 'D', value_name = "NAME[=VALUE]", value_parser = crate::cli::translate::define)]
    defines: Vec<(String, String)>,
}

/// A port that is not on disk yet.
struct Newcomer {
    manifest: String,
    files: Files,
    staged: Staged,
    origin: Option<Origin>,
}

pub fn run(args: &Args) -> Result<Status> {
    let project = Project::find_or_start()?;
    let _turn = project.exclusive();
    let host: Host = args
        .host
        .join(",")
        .parse()
        .map_err(|cause| Error::input(format_args!("--host: {cause}")))?;
    let origin = args
        .source
        .as_deref()
        .map(|source| upstream::origin_of(&project, source, args.path.as_deref()))
        .transpose()?;
    let name = port_name(&project, args, origin.as_ref())?;
    let folder = format!("{UPSTREAMS}/{name}");

    let newcomer = match origin {
        Some(origin) => {
            let snapshot = Snapshot::take(&project, &origin, args.rev.as_deref())?;
            let staged = Staged::new(&snapshot.files, &snapshot.shown_as(&project))?;
            let request = draft::Request {
                port: &name,
                folder: &folder,
                snapshot: &snapshot,
                staged: staged.path(),
                defines: &args.defines,
                host: &host,
            };
            let manifest =
                draft::manifest(&request).map_err(|error| staged.relabel_error(&error))?;
            upstream::warn_if_unlicensed(&snapshot.files);
            Newcomer {
                manifest,
                files: snapshot.files,
                staged,
                origin: Some(snapshot.origin),
            }
        }
        None => {
            let (manifest, files) =
                bundled::unpack(args.example.as_deref().unwrap_or_default(), &folder)?;
            Newcomer {
                manifest,
                staged: Staged::new(&files, &project.path(&folder))?,
                files,
                origin: None,
            }
        }
    };
    install(&project, &name, &folder, &newcomer)
}

fn port_name(project: &Project, args: &Args, origin: Option<&Origin>) -> Result<String> {
    let from_source = |origin: &Origin| {
        let real = project
            .path(&origin.source)
            .canonicalize()
            .map_or(origin.source.clone(), |real| real.display().to_string());
        let whole = format!("{real}/{}", origin.path.as_deref().unwrap_or_default());
        let last = whole
            .rsplit(['/', '\\', ':'])
            .find(|part| !["", ".", ".git"].contains(part))
            .unwrap_or_default();
        let is_file = upstream::is_shader(last) || last.ends_with(".git");
        plain_name(if is_file {
            last.split('.').next().unwrap_or(last)
        } else {
            last
        })
    };
    let name = args
        .name
        .clone()
        .or(args.example.clone())
        .or(origin.map(from_source))
        .unwrap_or_default();
    if name.is_empty()
        || name.starts_with('-')
        || !name
            .chars()
            .all(|c| c.is_alphanumeric() || c == '-' || c == '_')
    {
        return Err(Error::input(format_args!("`{name}` cannot name a port"))
            .help("give --name a name of letters, digits, `-` and `_`"));
    }
    if project.port_dir(&name).join(MANIFEST).exists() {
        return Err(Error::input(format_args!("the port `{name}` already exists"))
            .help(format_args!("`shaderport update {name}` moves it to a newer upstream; --name adds this one beside it")));
    }
    Ok(name)
}

fn install(project: &Project, name: &str, folder: &str, newcomer: &Newcomer) -> Result<Status> {
    let Newcomer {
        manifest,
        files,
        staged,
        origin,
    } = newcomer;
    let dir = project.port_dir(name);
    let port = Port {
        name: name.to_owned(),
        manifest: Manifest::parse(&dir.join(MANIFEST).to_string_lossy(), manifest)?,
        dir,
        upstream_dir: staged.path().to_owned(),
    };
    let generated = Generated::of(&port).map_err(|error| staged.relabel_error(&error))?;
    generated
        .warnings()
        .iter()
        .for_each(|warning| output::report(staged.relabel(&warning.to_string())));
    let mut lock = generated.lock(&Lock::default());
    lock.origin = origin.clone();
    lock.upstream = upstream::pins(files);
    if origin.is_none() {
        let sources = generated.sources(&port)?;
        lock.upstream.retain(|file, _| sources.contains(file));
    }

    let mut changes = Changes::default();
    for (file, bytes) in files {
        create(&mut changes, &project.path(folder).join(file), bytes)?;
    }
    for (file, text) in &generated.files {
        create(&mut changes, &port.dir.join(file), text.as_bytes())?;
    }
    let credited = origin
        .clone()
        .unwrap_or_else(|| Origin::new("an example bundled with shaderport"));
    notice::update(project, name, folder, &credited, files, &mut changes)?;
    create(
        &mut changes,
        &port.dir.join(LOCK),
        lock.to_toml().as_bytes(),
    )?;
    // Last, since a port exists once its manifest does: a run that is cut short can simply be repeated.
    changes.write(port.dir.join(MANIFEST), manifest.as_str());
    project.commit(changes)?;
    summarise(&port, &generated, &project.path(folder), newcomer);
    Ok(Status::Holds)
}

/// A file that is already there must be the same.
fn create(changes: &mut Changes, path: &Path, bytes: &[u8]) -> Result<()> {
    match files::read_if_present(path)? {
        None => changes.write(path.to_owned(), bytes),
        Some(present) if present == bytes => {}
        Some(_) => {
            return Err(Error::input(format_args!(
                "{} is in the way, so nothing was added",
                path.display()
            ))
            .help("move it, or choose another --name"));
        }
    }
    Ok(())
}

fn summarise(port: &Port, generated: &Generated, folder: &Path, newcomer: &Newcomer) {
    let (name, manifest) = (&port.name, &port.manifest);
    let revision = newcomer
        .origin
        .as_ref()
        .and_then(|origin| origin.revision.as_deref());
    let pinned = revision.map_or(String::new(), |revision| {
        format!(", pinned at {revision:.7}")
    });
    say!(
        "{name}: copied {} to {}{pinned}",
        count(newcomer.files.len(), "file"),
        folder.display()
    );
    let passes: Vec<&str> = manifest
        .passes
        .iter()
        .map(|pass| pass.name.as_str())
        .collect();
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
    if manifest.questions.is_empty() {
        return say!("Next: shaderport check {name}");
    }
    say!(
        "Next: answer {} in the manifest, then run `shaderport check {name}`",
        count(manifest.questions.len(), "question")
    );
    for question in &manifest.questions {
        let line = manifest.source()[..question.ask.span().start]
            .matches('\n')
            .count()
            + 1;
        say!("  {}:{line}: {}", manifest.path(), question.ask);
    }
}
