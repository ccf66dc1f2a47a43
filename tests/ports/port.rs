//! A bundled port as it is committed, or a copy of it with a change.

use std::path::Path;

use shaderport::{Port, Project};
use shaderport_oracle::Job;
use shaderport_oracle::testing::free_run;
pub use shaderport_oracle::testing::gpu;
use shaderport_oracle::testing::scene::{Image, Scene};

use crate::sandbox::Sandbox;

pub fn bundled(name: &str) -> Job {
    load(Path::new(env!("CARGO_MANIFEST_DIR")), name)
}

fn load(root: &Path, name: &str) -> Job {
    Port::load(&Project::at(root), name).unwrap().job().unwrap()
}

/// The port's result in each frame, with optional inputs present or `absent`.
pub fn results(job: &Job, scene: &Scene, absent: bool) -> Vec<Image> {
    free_run(job, scene, absent)
        .unwrap()
        .into_iter()
        .map(|frame| frame.result)
        .collect()
}

pub struct Variant {
    pub sandbox: Sandbox,
    name: &'static str,
}

impl Variant {
    pub fn of(name: &'static str) -> Self {
        let sandbox = Sandbox::new();
        sandbox.copy_in(&format!("upstream/{name}"), &format!("upstream/{name}"));
        sandbox.write(
            &format!("shaders/{name}/port.toml"),
            bundled(name).manifest.source(),
        );
        Self { sandbox, name }
    }

    #[track_caller]
    pub fn glsl(self, file: &str, old: &str, new: &str) -> Self {
        self.sandbox
            .edit(&format!("upstream/{}/{file}", self.name), old, new);
        self
    }

    #[track_caller]
    pub fn manifest(self, old: &str, new: &str) -> Self {
        self.sandbox.edit(&self.manifest_path(), old, new);
        self
    }

    pub fn append(self, tables: &str) -> Self {
        let path = self.manifest_path();
        self.sandbox
            .write(&path, self.sandbox.read(&path) + "\n" + tables);
        self
    }

    /// Removes the `[[rewrite]]` or `[[pass]]` called `name`.
    #[track_caller]
    pub fn without(self, name: &str) -> Self {
        let text = self.sandbox.read(&self.manifest_path());
        let heading = format!(" = \"{name}\"");
        let is_it = |table: &&str| {
            table
                .lines()
                .skip_while(|line| !line.starts_with("[["))
                .nth(1)
                .is_some_and(|line| line.ends_with(&heading))
        };
        let table = text
            .split("\n\n")
            .find(is_it)
            .expect("a table of that name");
        self.manifest(table, "")
    }

    #[track_caller]
    pub fn job(&self) -> Job {
        load(&self.sandbox.path(""), self.name)
    }

    fn manifest_path(&self) -> String {
        format!("shaders/{}/port.toml", self.name)
    }
}
