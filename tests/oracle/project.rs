//! A project in a temporary folder: the library generates its WGSL and judges it.

use std::fs;
use std::path::{Path, PathBuf};

use shaderport::{Manifest, Port};
use shaderport_oracle::{Check, Job, Outcome, Verdict, Wgsl, verify};

pub const MANIFEST: &str = "shaders/port/port.toml";

pub struct Project(tempfile::TempDir);

impl Project {
    /// `manifest` is all but the `format` and `[upstream]` lines.
    pub fn new(manifest: &str, shaders: &[(&str, &str)]) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        project.write(
            MANIFEST,
            &format!("format = 1\nupstream.dir = 'upstream'\n{manifest}\n"),
        );
        for (name, text) in shaders {
            let version = if text.starts_with("#version") {
                ""
            } else {
                "#version 450\n"
            };
            project.write(&format!("upstream/{name}"), &format!("{version}{text}\n"));
        }
        project
    }

    /// A copy of the bundled `temporal`, with its shaders in `upstream/`.
    pub fn temporal() -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        let bundled = |path: &str| {
            fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
        };
        project.write(
            MANIFEST,
            &bundled("shaders/temporal/port.toml").replace("upstream/temporal", "upstream"),
        );
        for name in ["prepare.frag", "resolve.frag"] {
            project.write(
                &format!("upstream/{name}"),
                &bundled(&format!("upstream/temporal/{name}")),
            );
        }
        project
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn write(&self, path: &str, text: &str) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), text).unwrap();
    }

    /// Replaces the first `from`, which must be there.
    pub fn edit(self, path: &str, from: &str, to: &str) -> Self {
        self.write(path, &replaced(&self.read(path), from, to));
        self
    }

    pub fn append(self, text: &str) -> Self {
        self.write(MANIFEST, &format!("{}\n{text}\n", self.read(MANIFEST)));
        self
    }

    /// Takes out the `[[rewrite]]` table that mentions `name`; the conventions stay.
    pub fn without_rewrite(self, name: &str) -> Self {
        let text = self.read(MANIFEST);
        let is_it = |table: &&str| {
            table.starts_with("[rewrite]]") && table.contains(&format!("\"{name}\""))
        };
        let table = text.split("\n[").find(is_it).unwrap();
        self.edit(MANIFEST, &format!("\n[{table}"), "")
    }

    pub fn port(&self) -> shaderport::Result<Port> {
        Port::load(&shaderport::Project::at(self.path("")), "port")
    }

    pub fn manifest(&self) -> Manifest {
        self.port().unwrap().manifest().clone()
    }

    pub fn generate(&self) -> Wgsl {
        self.job().wgsl
    }

    pub fn job_of(&self, wgsl: Wgsl) -> Job {
        let mut job = self.job();
        job.wgsl = wgsl;
        job
    }

    pub fn job(&self) -> Job {
        self.port().unwrap().job().unwrap()
    }

    pub fn verdict(&self) -> Verdict {
        judged(&self.job())
    }

    /// The message with which the oracle refuses it as bad input.
    pub fn refusal(&self) -> String {
        (self.port().and_then(|port| port.verify()))
            .expect_err("it should be refused")
            .to_string()
    }
}

pub fn replaced(text: &str, from: &str, to: &str) -> String {
    assert!(text.contains(from), "no `{from}` in:\n{text}");
    text.replacen(from, to, 1)
}

pub fn judged(job: &Job) -> Verdict {
    verify(job).unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
pub fn passes(verdict: &Verdict) {
    assert_eq!(verdict.outcome(), Outcome::Passed, "{verdict}");
}

/// The first failure of the check called `name`.
#[track_caller]
pub fn fails<'a>(verdict: &'a Verdict, name: &str) -> &'a Check {
    verdict
        .failures()
        .find(|check| check.kind.name() == name)
        .unwrap_or_else(|| panic!("`{name}` should fail:\n{verdict}"))
}
