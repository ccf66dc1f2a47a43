//! From an upstream to a generated port. Nothing is written unless all of it works.

use std::path::{Path, PathBuf};

use shaderport_manifest::Manifest;
use shaderport_manifest::lock::{Lock, Origin};

use super::draft::{self, Host, plain_name};
use super::upstream::{self, Snapshot, Staged, UpstreamFiles, licence, notice};
use super::{bundled, style};
use crate::error::{Error, Result, Warning};
use crate::generate::Generated;
use crate::project::files::{self, Changes};
use crate::project::port::Port;
use crate::project::{LOCK, MANIFEST, Project, UPSTREAMS};

/// What to copy, and what to draft its manifest for.
pub struct AddRequest<'a> {
    /// A folder, a file or a git URL.
    pub source: &'a str,
    pub path: Option<&'a str>,
    pub revision: Option<&'a str>,
    /// If the files are not to tell.
    pub language: Option<shaderport_translate::Language>,
    pub defines: &'a [(String, String)],
    pub include_dirs: &'a [String],
    pub passes: &'a [String],
    pub host: &'a Host,
    pub allow: &'a [shaderport_translate::Loss],
    pub features: &'a [shaderport_translate::Feature],
    pub is_library: bool,
}

pub struct Added {
    pub port: Port,
    pub generated: Generated,
    /// Where upstream was copied to, and how many files.
    pub folder: PathBuf,
    pub files: usize,
    pub revision: Option<String>,
}

/// A port that is not on disk yet.
struct Newcomer {
    manifest: String,
    files: UpstreamFiles,
    staged: Staged,
    origin: Option<Origin>,
}

/// Adds `upstream` as the port `name`, or under the name of its folder. `wgsl` holds a port of it written by hand.
/// `warnings` may explain an error.
pub fn upstream(
    project: &Project,
    name: Option<&str>,
    upstream: &AddRequest,
    wgsl: Option<&Path>,
    warnings: &mut Vec<Warning>,
) -> Result<Added> {
    let _lock = project.exclusive();
    let mut origin = upstream::origin_of(project, upstream.source, upstream.path)?;
    origin.include_dirs = (upstream
        .include_dirs
        .iter()
        .map(|dir| upstream::inside(project, &origin, dir)))
    .collect();
    let name = name.map_or_else(|| name_of(project, &origin), str::to_owned);
    let folder = upstream_folder(project, &name)?;
    let snapshot = Snapshot::take(project, &origin, upstream.revision, warnings)?;
    let staged = Staged::new(&snapshot.files, &snapshot.shown_as(project))?;
    let request = draft::DraftRequest {
        port: &name,
        folder: &folder,
        snapshot: &snapshot,
        staged: &staged,
        asked: upstream,
    };
    let manifest =
        draft::manifest(&request, warnings).map_err(|error| staged.relabel_error(&error))?;
    warnings.extend(licence::warning(&snapshot.files));
    let newcomer = Newcomer {
        manifest,
        files: snapshot.files,
        staged,
        origin: Some(snapshot.origin),
    };
    install(project, &name, &folder, &newcomer, wgsl, warnings)
}

/// Unpacks a bundled port, as `name` or under its own.
pub fn example(
    project: &Project,
    name: Option<&str>,
    example: &str,
    wgsl: Option<&Path>,
    warnings: &mut Vec<Warning>,
) -> Result<Added> {
    let _lock = project.exclusive();
    let name = name.unwrap_or(example);
    let folder = upstream_folder(project, name)?;
    let (manifest, files) = bundled::unpack(example, &folder)?;
    let newcomer = Newcomer {
        manifest,
        staged: Staged::new(&files, &project.path(&folder))?,
        files,
        origin: None,
    };
    install(project, name, &folder, &newcomer, wgsl, warnings)
}

/// Appends to the manifest of `name` the table for the port written by hand in `wgsl`, and gives the new manifest.
pub fn hand_port(
    project: &Project,
    name: &str,
    wgsl: &Path,
    warnings: &mut Vec<Warning>,
) -> Result<Manifest> {
    let _lock = project.exclusive();
    let port = Port::load(project, name)?;
    let path = port.dir.join(MANIFEST);
    let document = port.manifest.source().parse::<toml_edit::DocumentMut>();
    if document.is_ok_and(|document| document.contains_key("wgsl")) {
        return Err(Error::input(format_args!(
            "{} has a `[wgsl]` table already",
            path.display()
        ))
        .help("delete it to have it drafted again"));
    }
    let bytes = style::appended(
        &files::read(&path)?,
        &draft::hand::table(&port, wgsl, warnings)?,
    );
    let manifest = Manifest::parse(port.manifest.path(), &bytes)?;
    let mut changes = Changes::default();
    changes.write(files::resolve(&path)?, bytes);
    project.commit(changes)?;
    Ok(manifest)
}

fn name_of(project: &Project, origin: &Origin) -> String {
    let real = project
        .path(&origin.source)
        .canonicalize()
        .map_or(origin.source.clone(), |real| real.display().to_string());
    let whole = format!("{real}/{}", origin.path.as_deref().unwrap_or_default());
    let last = whole
        .rsplit(['/', '\\', ':'])
        .find(|part| !["", ".", ".git"].contains(part))
        .unwrap_or_default();
    let is_file =
        upstream::is_shader(last) || super::shadertoy::is_export(last) || last.ends_with(".git");
    plain_name(if is_file {
        last.split('.').next().unwrap_or(last)
    } else {
        last
    })
}

/// Where the upstream of a new port goes, if `name` is free and can name one.
fn upstream_folder(project: &Project, name: &str) -> Result<String> {
    if name.is_empty()
        || name.starts_with('-')
        || !name
            .chars()
            .all(|c| c.is_alphanumeric() || c == '-' || c == '_')
    {
        return Err(Error::input(format_args!("`{name}` cannot name a port"))
            .help("give --name a name of letters, digits, `-` and `_`"));
    }
    if project.port_dir(name).join(MANIFEST).exists() {
        return Err(Error::input(format_args!("the port `{name}` already exists"))
            .help(format_args!("`shaderport update {name}` moves it to a newer upstream; --name adds this one beside it")));
    }
    Ok(format!("{UPSTREAMS}/{name}"))
}

fn install(
    project: &Project,
    name: &str,
    folder: &str,
    newcomer: &Newcomer,
    wgsl: Option<&Path>,
    warnings: &mut Vec<Warning>,
) -> Result<Added> {
    let Newcomer {
        manifest,
        files,
        staged,
        origin,
    } = newcomer;
    let dir = project.port_dir(name);
    let parsed = Manifest::parse(&dir.join(MANIFEST).to_string_lossy(), manifest)?;
    let mut port = staged.port(name, &dir, parsed);
    let generated = staged.generate(&port, warnings)?;
    let mut manifest = manifest.clone();
    if let Some(wgsl) = wgsl {
        manifest += &draft::hand::table(&port, wgsl, warnings)?;
        port.manifest = Manifest::parse(port.manifest.path(), &manifest)?;
    }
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
    Ok(Added {
        port,
        generated,
        folder: project.path(folder),
        files: files.len(),
        revision: origin.as_ref().and_then(|origin| origin.revision.clone()),
    })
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
