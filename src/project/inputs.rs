//! What a port's check reads, so that `check --watch` can tell whether a save affects the port.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use shaderport_manifest::Pass;
use shaderport_plan::paste;

use super::port::Port;
use super::{LOCK, MANIFEST, Project, file_names, files};

/// How far below a folder of captures a frame may be: `PORT/VARIANT/FILE`.
const CAPTURE_DEPTH: usize = 3;

#[derive(PartialEq)]
pub struct Inputs {
    /// The files and folders that hold them, whether or not they exist.
    pub paths: Vec<PathBuf>,
    /// Of their contents, and of the errors in reading them.
    hash: u64,
}

impl Inputs {
    pub fn of(project: &Project, name: &str, frames: Option<&Path>) -> Self {
        let (mut paths, mut hasher) = (Vec::new(), DefaultHasher::new());
        let dir = project.port_dir(name.split('/').next().unwrap_or(name));
        let mut own = file_names(&dir).unwrap_or_default();
        own.retain(|name| name == MANIFEST || name == LOCK || name.ends_with(".wgsl"));
        for name in own {
            hash_contents(&dir.join(name), &mut hasher);
        }
        paths.push(dir);
        match Port::load(project, name).and_then(|port| project.whole(&port)) {
            Ok(port) => paths.extend(hash_port(project, &port, &mut hasher)),
            Err(error) => error.to_string().hash(&mut hasher),
        }
        if let Some(frames) = frames {
            hash_times(frames, CAPTURE_DEPTH, &mut hasher);
            paths.push(frames.to_owned());
        }
        let hash = hasher.finish();
        Self { paths, hash }
    }
}

/// Gives the paths that it read outside the port's folder.
fn hash_port(project: &Project, port: &Port, hasher: &mut DefaultHasher) -> Vec<PathBuf> {
    let lock = port.lock().unwrap_or_default();
    for name in lock.generated.keys() {
        hash_contents(&port.dir.join(name), hasher);
    }
    for name in lock.upstream.keys() {
        hash_contents(&port.upstream_dir.join(name), hasher);
    }
    let mut paths = vec![port.upstream_dir.clone()];
    for port in port.variants().iter().flatten().chain([port]) {
        // This also sees an include that the lock does not know yet.
        match paste::shaders(&port.upstream_dir, &port.manifest) {
            Ok(shaders) => shaders.values().for_each(|own| own.text.hash(hasher)),
            Err(error) => error.hash(hasher),
        }
        for name in port.manifest.passes.iter().flat_map(Pass::spirv_files) {
            hash_contents(&port.upstream_dir.join(name.as_str()), hasher);
        }
        for name in port.manifest.data_files() {
            let path = project.path(name.as_str());
            hash_times(&path, 0, hasher);
            paths.push(path);
        }
    }
    paths
}

fn hash_contents(path: &Path, hasher: &mut DefaultHasher) {
    (path, files::read(path).ok()).hash(hasher);
}

/// For pictures and data, which are too large to read at each save.
fn hash_times(path: &Path, depth: usize, hasher: &mut DefaultHasher) {
    match path.metadata() {
        Ok(found) if found.is_file() => (path, found.len(), found.modified().ok()).hash(hasher),
        Ok(_) if depth > 0 => {
            for name in file_names(path).unwrap_or_default() {
                hash_times(&path.join(name), depth - 1, hasher);
            }
        }
        _ => {}
    }
}
