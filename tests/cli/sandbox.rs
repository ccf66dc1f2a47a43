//! A temporary folder with a project in `project/`, and sources beside it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

pub const SHADER: &str = "#version 450
layout(binding = 0) uniform sampler2D picture;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
void main() {
    color = 0.5 * texture(picture, uv); // half as bright
}
";

pub struct Sandbox(tempfile::TempDir);

pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Run {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// On either stream.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} in:\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        fs::create_dir(sandbox.path("")).unwrap();
        sandbox
    }

    pub fn with_example(name: &str) -> Self {
        let sandbox = Self::new();
        sandbox.run(&format!("add --example {name}")).exits(0);
        sandbox
    }

    /// With the port `dim`, added from `../dim`.
    pub fn with_dim() -> Self {
        let sandbox = Self::new();
        sandbox.write("../dim/dim.frag", SHADER);
        sandbox.run("add ../dim").exits(0);
        sandbox
    }

    /// Paths are relative to the project.
    pub fn path(&self, path: &str) -> PathBuf {
        match path.strip_prefix("../") {
            Some(beside) => self.0.path().join(beside),
            None => self.0.path().join("project").join(path),
        }
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_shaderport"));
        command
            .current_dir(self.path(""))
            .env_remove("CLICOLOR_FORCE");
        command
    }

    /// `arguments` are split at spaces.
    pub fn run(&self, arguments: &str) -> Run {
        self.command()
            .args(arguments.split(' '))
            .output()
            .unwrap()
            .into()
    }

    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), bytes).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    #[track_caller]
    pub fn edit(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert!(text.contains(old), "no {old:?} in:\n{text}");
        self.write(path, text.replacen(old, new, 1));
    }

    /// Copies a folder of this repository.
    pub fn copy_in(&self, from: &str, to: &str) {
        for (name, bytes) in files_under(&Path::new(env!("CARGO_MANIFEST_DIR")).join(from)) {
            self.write(&format!("{to}/{name}"), bytes);
        }
    }

    /// Every file of the project.
    pub fn files(&self) -> BTreeMap<String, Vec<u8>> {
        files_under(&self.path(""))
    }

    /// Commits all of `folder`, and gives the commit's id.
    pub fn commit(&self, folder: &str) -> String {
        let git = |arguments: &str| {
            let mut command = Command::new("git");
            command.current_dir(self.path(folder)).args([
                "-c",
                "user.name=test",
                "-c",
                "user.email=test@example.com",
                "-c",
                "commit.gpgsign=false",
            ]);
            Run::from(command.args(arguments.split(' ')).output().unwrap())
                .exits(0)
                .stdout
        };
        git("init -q");
        git("add -A");
        git("commit -q -m change");
        git("rev-parse HEAD").trim().to_owned()
    }
}

fn files_under(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if entry.file_type().unwrap().is_dir() {
            files.extend(
                files_under(&entry.path())
                    .into_iter()
                    .map(|(inner, bytes)| (format!("{name}/{inner}"), bytes)),
            );
        } else {
            files.insert(name, fs::read(entry.path()).unwrap_or_default());
        }
    }
    files
}

pub fn utf16(text: &str) -> Vec<u8> {
    format!("\u{FEFF}{text}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect()
}
