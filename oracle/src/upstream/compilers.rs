//! The installed compilers: finding each, and running it once for each question.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io::{ErrorKind, Seek, Write};
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use shaderport_webgpu::Language;

use super::tool::{OutputFile, output_within};
use crate::Job;
use crate::job::sha256;

/// The largest real shaders take a few seconds.
const TIME_LIMIT: Duration = Duration::from_secs(50);

/// How to find a compiler.
pub(super) struct Wanted {
    pub name: &'static str,
    /// What its program may be called, on the `PATH` or in the Vulkan SDK.
    programs: &'static [&'static str],
    /// The environment variable that names the program instead.
    variable: &'static str,
    how_to_install: &'static str,
    version_flag: &'static str,
    /// Picks the version out of what that flag prints.
    version: fn(&str) -> Option<&str>,
    oldest: [u32; 2],
}

pub(super) const GLSLANG: Wanted = Wanted {
    name: "glslang",
    programs: &["glslangValidator", "glslang"],
    variable: "SHADERPORT_GLSLANG",
    how_to_install: if cfg!(windows) {
        "it is in the Vulkan SDK: `winget install KhronosGroup.VulkanSDK`"
    } else if cfg!(target_os = "macos") {
        "`brew install glslang`"
    } else {
        "Debian and Ubuntu: `apt-get install glslang-tools`"
    },
    version_flag: "--version",
    version: |text| {
        let line = text.lines().find(|it| it.starts_with("Glslang Version"))?;
        line.rsplit(':').next()
    },
    // Older ones lack `-R`.
    oldest: [11, 4],
};

pub(super) const SLANGC: Wanted = Wanted {
    name: "slangc",
    programs: &["slangc"],
    variable: "SHADERPORT_SLANGC",
    how_to_install: if cfg!(target_os = "macos") {
        "it is in Slang's releases and the Vulkan SDK"
    } else {
        "it is in Slang's releases, the Vulkan SDK and the PyPI package `slangtorch`"
    },
    version_flag: "-version",
    version: |text| text.starts_with("20").then_some(text),
    // The oldest that is known to read its stdin and to have the flags that it is given.
    oldest: [2026, 14],
};

impl Wanted {
    fn usual_places(&self) -> Vec<OsString> {
        let sdk = std::env::var_os("VULKAN_SDK").filter(|sdk| !sdk.is_empty());
        let in_sdk = sdk.iter().flat_map(|sdk| {
            (self.programs.iter()).map(move |name| Path::new(sdk).join("bin").join(name).into())
        });
        self.programs
            .iter()
            .map(OsString::from)
            .chain(in_sdk)
            .collect()
    }
}

/// What a compiler made of a shader.
#[derive(Clone, Default)]
pub(super) struct Product {
    /// Empty if it only preprocessed.
    pub spirv: Vec<u32>,
    /// The preprocessed text, or the compiler's reflection.
    pub text: String,
}

/// `Err` has one error to a line, as `stdin:LINE: CAUSE` where it has a line.
pub(super) type Answer = Result<Product, String>;

pub(crate) struct Compiler {
    name: &'static str,
    program: OsString,
    pub version: String,
    /// By the arguments and the hash of the text. Passes and searches ask for the same shader again.
    answers: Mutex<HashMap<Vec<String>, Arc<OnceLock<Answer>>>>,
    /// Why it could not be run. It is then not tried again, so that many passes wait only once.
    failure: OnceLock<String>,
}

/// Each is looked for when it is first needed.
#[derive(Default)]
pub(crate) struct Compilers {
    glslang: OnceLock<Result<Compiler, String>>,
    slang: OnceLock<Result<Compiler, String>>,
}

impl Compilers {
    /// With those found that the job's passes need. `Err` says what to install.
    pub fn for_job(job: &Job) -> Result<Self, String> {
        let compilers = Self::default();
        for pass in &job.manifest.passes {
            let shaders = [
                (&pass.vertex, true),
                (&pass.fragment, false),
                (&pass.compute, false),
            ];
            for (file, is_vertex) in shaders {
                if let (Some(file), None) = (file, pass.spirv_of(is_vertex)) {
                    compilers.of(job.glsl.language(file))?;
                }
            }
            // The full-screen triangle is GLSL.
            if pass.fragment.is_some() && pass.vertex.is_none() {
                compilers.of(Language::Glsl)?;
            }
        }
        Ok(compilers)
    }

    /// `Err` says what to install.
    pub fn of(&self, language: Language) -> Result<&Compiler, String> {
        let found = match language {
            Language::Hlsl => self.slang.get_or_init(|| Compiler::find(&SLANGC)),
            _ => (self.glslang).get_or_init(|| Compiler::find(&GLSLANG)),
        };
        found.as_ref().map_err(String::clone)
    }

    /// The name and version of each that has been needed.
    pub fn versions(&self) -> Vec<String> {
        let found = [&self.glslang, &self.slang].map(OnceLock::get);
        let found = found.into_iter().flatten().flatten();
        found
            .map(|it| format!("{} {}", it.name, it.version))
            .collect()
    }
}

impl Compiler {
    fn find(wanted: &Wanted) -> Result<Self, String> {
        let Wanted { name, variable, .. } = *wanted;
        let named = std::env::var_os(variable).filter(|program| !program.is_empty());
        let missing = match &named {
            Some(program) => format!(
                "{variable} names `{}`, which does not run as {name}",
                program.display()
            ),
            None => format!(
                "no {name}: install it ({}), or name the program in {variable}",
                wanted.how_to_install
            ),
        };
        for program in named.map_or_else(|| wanted.usual_places(), |program| vec![program]) {
            let mut command = Command::new(&program);
            command.arg(wanted.version_flag).stdin(Stdio::null());
            let text = match output_within(&mut command, TIME_LIMIT) {
                Ok(output) => printed(&output),
                Err(cause) if cause.kind() == ErrorKind::TimedOut => {
                    return Err(cannot_run(name, cause));
                }
                Err(_) => continue,
            };
            let Some(version) = (wanted.version)(&text).map(str::trim) else {
                continue;
            };
            let numbers = version
                .split(['.', '-'])
                .map_while(|it| it.parse::<u32>().ok());
            if numbers.lt(wanted.oldest) {
                let [major, minor] = wanted.oldest;
                return Err(format!(
                    "{name} {version} is too old: install {major}.{minor} or later, and name it in {variable} if it is not on the PATH"
                ));
            }
            return Ok(Self {
                name,
                version: version.to_owned(),
                program,
                answers: Mutex::default(),
                failure: OnceLock::new(),
            });
        }
        Err(missing)
    }

    /// Runs it with `text` on its stdin, and a file to write to named after `file_flag`.
    /// `read` is given its output and what that file holds.
    pub(super) fn run(
        &self,
        (file_flag, arguments): (Option<&str>, &[String]),
        text: &str,
        read: impl FnOnce(&Output, &[u8]) -> Answer,
    ) -> Answer {
        let spawn = || -> std::io::Result<Answer> {
            let (mut source, file) = (tempfile::tempfile()?, OutputFile::new()?);
            source.write_all(text.as_bytes())?;
            source.rewind()?;
            let mut command = Command::new(&self.program);
            if let Some(flag) = file_flag {
                command.arg(flag).arg(&file.path);
            }
            let output = output_within(command.args(arguments).stdin(source), TIME_LIMIT)?;
            Ok(match read(&output, &std::fs::read(&file.path)?) {
                Err(errors) if errors.is_empty() => Err(format!(
                    "{} ended with {}\n{}",
                    self.name,
                    output.status,
                    printed(&output).trim()
                )),
                answer => answer,
            })
        };
        let question = [arguments, &[sha256(text)]].concat();
        let mut answers = self.answers.lock().expect("nothing panics under the lock");
        let slot = answers.entry(question).or_default().clone();
        drop(answers);
        let fail = |cause| self.failure.get_or_init(|| cannot_run(self.name, cause));
        let answer = slot.get_or_init(|| match self.failure.get() {
            Some(cause) => Err(cause.clone()),
            None => spawn().unwrap_or_else(|cause| Err(fail(cause).clone())),
        });
        answer.clone()
    }
}

pub(super) fn printed(output: &Output) -> String {
    String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into_owned()
}

fn cannot_run(name: &str, cause: std::io::Error) -> String {
    format!("{name} cannot be run: {cause}")
}
