//! Runs Khronos' reference compiler, which is an installed tool.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io::{Seek, Write};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, OnceLock};

use crate::plan::interface::Stage;

const VARIABLE: &str = "SHADERPORT_GLSLANG";
const INSTALL: &str = "install it (Debian and Ubuntu: `apt-get install glslang-tools`), or name the program in SHADERPORT_GLSLANG";

/// What glslang is asked to do with a shader.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Task {
    Preprocess,
    Compile,
    /// Also numbers the inputs and outputs that have no location, in order of declaration.
    CompileAndLocate,
}

type Question = (Task, Stage, String);
/// The output, or the errors with `stdin` for the file's name.
type Answer = Result<Vec<u8>, String>;

pub(crate) struct Glslang {
    program: OsString,
    pub version: String,
    /// A run takes a tenth of a second, and passes and searches ask for the same shader again.
    answers: Mutex<HashMap<Question, Arc<OnceLock<Answer>>>>,
}

impl Glslang {
    /// `Err` says what to install.
    pub fn find() -> Result<Self, String> {
        let named = std::env::var_os(VARIABLE).filter(|name| !name.is_empty());
        let missing = match &named {
            Some(name) => format!(
                "{VARIABLE} names `{}`, which does not run as glslang",
                name.display()
            ),
            None => format!("no glslang: {INSTALL}"),
        };
        let programs = match named {
            Some(name) => vec![name],
            None => vec!["glslangValidator".into(), "glslang".into()],
        };
        let found = programs.into_iter().find_map(|program| {
            let output = Command::new(&program)
                .arg("--version")
                .stdin(Stdio::null())
                .output()
                .ok()?;
            let text = String::from_utf8_lossy(&output.stdout);
            let line = text
                .lines()
                .find(|line| line.starts_with("Glslang Version"))?;
            Some(Self {
                version: line.rsplit(':').next()?.trim().to_owned(),
                program,
                answers: Mutex::default(),
            })
        });
        found.ok_or(missing)
    }

    pub(super) fn run(&self, task: Task, stage: Stage, text: &str) -> Answer {
        let mut answers = self.answers.lock().expect("nothing panics under the lock");
        let slot = answers
            .entry((task, stage, text.to_owned()))
            .or_default()
            .clone();
        drop(answers);
        let answer = slot.get_or_init(|| {
            self.spawn(task, stage, text)
                .unwrap_or_else(|cause| Err(format!("glslang cannot be run: {cause}")))
        });
        answer.clone()
    }

    fn spawn(&self, task: Task, stage: Stage, text: &str) -> std::io::Result<Answer> {
        let mut source = tempfile::tempfile()?;
        source.write_all(text.as_bytes())?;
        source.rewind()?;
        let binary = tempfile::Builder::new().suffix(".spv").tempfile()?;
        let stage = match stage {
            Stage::Vertex => "vert",
            Stage::Fragment => "frag",
            Stage::Compute => "comp",
        };
        let mut command = Command::new(&self.program);
        command.args(["--stdin", "-S", stage]).stdin(source);
        if task == Task::Preprocess {
            command.arg("-E");
        } else {
            // `-R` gathers loose uniforms into a block, and `-g` keeps the lines.
            command.args(["-V", "-R", "-g", "--target-env", "vulkan1.1", "--amb", "-o"]);
            command.arg(binary.path());
            command.args((task == Task::CompileAndLocate).then_some("--aml"));
        }
        let output = command.output()?;
        if !output.status.success() {
            let log = [output.stdout, output.stderr].concat();
            let log = String::from_utf8_lossy(&log);
            let errors: Vec<_> = log
                .lines()
                .filter_map(|line| line.strip_prefix("ERROR: "))
                .collect();
            return Ok(Err(match errors[..] {
                [] => format!("glslang ended with {}", output.status),
                _ => errors.join("\n"),
            }));
        }
        Ok(Ok(match task {
            Task::Preprocess => output.stdout,
            _ => std::fs::read(binary.path())?,
        }))
    }
}
