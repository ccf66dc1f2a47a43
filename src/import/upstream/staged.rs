//! An upstream in a temporary folder, so that it can be tried before the project is touched.

use std::fs;
use std::path::{MAIN_SEPARATOR, Path};

use shaderport_manifest::Manifest;

use super::UpstreamFiles;
use super::paths::follow;
use crate::error::{Error, Result, Warning};
use crate::generate::Generated;
use crate::project::port::Port;
use crate::project::temporaries::ScratchFolder;

pub struct Staged {
    dir: ScratchFolder,
    /// What messages call the folder.
    shown_as: String,
}

impl Staged {
    pub fn new(files: &UpstreamFiles, shown_as: &Path) -> Result<Self> {
        let dir = ScratchFolder::new()?;
        for (name, bytes) in files {
            // Git's objects can be made to hold any name, `..` included.
            if follow("", name).as_ref() != Some(name) {
                return Err(Error::input(format_args!(
                    "upstream has a file named {name:?}, which is not a safe name on every system"
                )));
            }
            let path = dir.path().join(name);
            if fs::read(&path).is_ok_and(|other| other != *bytes) {
                return Err(Error::input(format_args!(
                    "upstream has two files that this file system takes for one, since it ignores case: {name}"
                )));
            }
            let written = path
                .parent()
                .map_or(Ok(()), fs::create_dir_all)
                .and_then(|()| fs::write(&path, bytes));
            written.map_err(|cause| Error::io("write", &path, &cause))?;
        }
        Ok(Self {
            dir,
            shown_as: shown_as.display().to_string(),
        })
    }

    pub fn path(&self) -> &Path {
        self.dir.path()
    }

    /// `text` with the temporary folder's name replaced by one that the user knows.
    fn relabel(&self, text: &str) -> String {
        let shown = self.shown_as.trim_end_matches(MAIN_SEPARATOR);
        text.replace(&self.path().display().to_string(), shown)
    }

    /// The port `name` of the folder `dir`, with these files for its upstream.
    pub fn port(&self, name: &str, dir: &Path, manifest: Manifest) -> Port {
        Port {
            pinned: None,
            name: name.to_owned(),
            dir: dir.to_owned(),
            upstream_dir: self.path().to_owned(),
            manifest,
        }
    }

    /// Generates a [`Self::port`], with messages that name the folder as the user knows it.
    pub fn generate(&self, port: &Port, warnings: &mut Vec<Warning>) -> Result<Generated> {
        let generated = Generated::of(port).map_err(|error| self.relabel_error(&error))?;
        for warning in generated.warnings() {
            warnings.push(warning.reworded(|text| self.relabel(text)));
        }
        Ok(generated)
    }

    pub fn relabel_error(&self, error: &Error) -> Error {
        Error::rendered(self.relabel(&error.to_string())).with_status(error.status)
    }
}
