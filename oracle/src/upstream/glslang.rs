//! Runs Khronos' reference compiler, which is an installed tool.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io::{ErrorKind, Seek, Write};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use shaderport_ir::front::spirv::module::Module;
use shaderport_plan::interface::Stage;

use crate::job::sha256;
use crate::upstream::tool::{OutputFile, output_within};

const VARIABLE: &str = "SHADERPORT_GLSLANG";
const INSTALL: &str = "install it (Debian and Ubuntu: `apt-get install glslang-tools`), or name the program in SHADERPORT_GLSLANG";
/// Older ones lack `-R`.
const OLDEST_VERSION: [u32; 2] = [11, 4];
/// The largest real shaders take a few seconds.
const TIME_LIMIT: Duration = Duration::from_secs(50);

/// What glslang is asked to do with a shader.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Task {
    Preprocess,
    Compile {
        /// Numbers the inputs and outputs that have no location, in order of declaration.
        locates: bool,
        /// The oldest Vulkan that can run the shader, as `--target-env` names it.
        target: &'static str,
    },
}

/// With the hash of the text.
type Question = (Task, Stage, String);
/// The output, or the errors with `stdin` for the file's name.
type Answer = Result<Vec<u8>, String>;

pub(crate) struct Glslang {
    program: OsString,
    pub version: String,
    /// A run takes a tenth of a second, and passes and searches ask for the same shader again.
    answers: Mutex<HashMap<Question, Arc<OnceLock<Answer>>>>,
    /// Why it could not be run. It is then not tried again, so that many passes wait only once.
    failure: OnceLock<String>,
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
        for program in programs {
            let mut command = Command::new(&program);
            let output =
                match output_within(command.arg("--version").stdin(Stdio::null()), TIME_LIMIT) {
                    Ok(output) => output,
                    Err(cause) if cause.kind() == ErrorKind::TimedOut => {
                        return Err(cannot_run(cause));
                    }
                    Err(_) => continue,
                };
            let text = String::from_utf8_lossy(&output.stdout);
            let line = text
                .lines()
                .find(|line| line.starts_with("Glslang Version"));
            let Some(version) = line.and_then(|line| line.rsplit(':').next()).map(str::trim) else {
                continue;
            };
            let numbers = version
                .split('.')
                .map_while(|number| number.parse::<u32>().ok());
            if numbers.lt(OLDEST_VERSION) {
                let [major, minor] = OLDEST_VERSION;
                return Err(format!(
                    "glslang {version} is too old: install {major}.{minor} or later, and name it in {VARIABLE} if it is not on the PATH"
                ));
            }
            return Ok(Self {
                version: version.to_owned(),
                program,
                answers: Mutex::default(),
                failure: OnceLock::new(),
            });
        }
        Err(missing)
    }

    pub(super) fn run(&self, task: Task, stage: Stage, text: &str) -> Answer {
        let mut answers = self.answers.lock().expect("nothing panics under the lock");
        let slot = answers
            .entry((task, stage, sha256(text)))
            .or_default()
            .clone();
        drop(answers);
        let answer = slot.get_or_init(|| match self.failure.get() {
            Some(cause) => Err(cause.clone()),
            None => (self.spawn(task, stage, text)).unwrap_or_else(|cause| {
                Err(self.failure.get_or_init(|| cannot_run(cause)).clone())
            }),
        });
        answer.clone()
    }

    fn spawn(&self, task: Task, stage: Stage, text: &str) -> std::io::Result<Answer> {
        let mut source = tempfile::tempfile()?;
        source.write_all(text.as_bytes())?;
        source.rewind()?;
        let binary = OutputFile::new()?;
        let stage = match stage {
            Stage::Vertex => "vert",
            Stage::Fragment => "frag",
            Stage::Compute => "comp",
        };
        let mut command = Command::new(&self.program);
        command.args(["--stdin", "-S", stage]).stdin(source);
        match task {
            Task::Preprocess => command.arg("-E"),
            // `-R` gathers loose uniforms into a block, and `-g` keeps the lines.
            Task::Compile { locates, target } => command
                .args(["-V", "-R", "-g", "--target-env", target, "--amb"])
                .args(locates.then_some("--aml"))
                .arg("-o")
                .arg(&binary.path),
        };
        let output = output_within(&mut command, TIME_LIMIT)?;
        if !output.status.success() {
            let log = [output.stdout, output.stderr].concat();
            let log = String::from_utf8_lossy(&log);
            let errors: Vec<_> = log
                .lines()
                .filter_map(|line| line.strip_prefix("ERROR: "))
                .collect();
            return Ok(Err(match errors[..] {
                [] => format!("glslang ended with {}\n{}", output.status, log.trim()),
                _ => errors.join("\n"),
            }));
        }
        Ok(Ok(match task {
            Task::Preprocess => output.stdout,
            _ => without_source_text(std::fs::read(&binary.path)?),
        }))
    }
}

fn cannot_run(cause: std::io::Error) -> String {
    format!("glslang cannot be run: {cause}")
}

/// `-g` puts the whole source into the module, and a library has a module for each of its functions.
fn without_source_text(binary: Vec<u8>) -> Vec<u8> {
    let module = Module::load(&bytemuck::pod_collect_to_vec(&binary));
    module.map_or(binary, |it| bytemuck::pod_collect_to_vec(&it.words()))
}
