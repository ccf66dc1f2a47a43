//! `verify`: the oracle's verdict on each port.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use shaderport_oracle::{Outcome, Verdict};

use crate::error::{Result, Status};
use crate::isolate::{self, Lost};
use crate::output::{self, say};
use crate::port::Port;
use crate::project::Project;

const DEFAULT_SECONDS: u64 = 120;
/// Captured frames are far larger than the built-in scenes.
const DEFAULT_SECONDS_WITH_FRAMES: u64 = 1200;

#[derive(clap::Args)]
pub struct Args {
    /// The ports to verify [default: all]
    #[arg(value_name = "PORT")]
    ports: Vec<String>,
    /// Judge the WGSL in DIR (or in DIR/PORT) as it stands, instead of the generated files
    #[arg(long, value_name = "DIR")]
    wgsl: Option<PathBuf>,
    /// Print the verdicts as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    oracle: OracleArgs,
}

/// What `verify` and `check` share.
#[derive(clap::Args)]
pub struct OracleArgs {
    /// Use the EXR or PNG frames captured in DIR (or in DIR/PORT) instead of the built-in scenes
    #[arg(long, value_name = "DIR")]
    frames: Option<PathBuf>,
    /// Seed the scenes, the patterns and the uniforms that have a range
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Fail a port that takes longer, as a hung shader does [default: 120, or 1200 with --frames]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u64>,
    /// Exit with 0, not 3, where a check cannot run here; the output still lists it
    #[arg(long)]
    allow_skip: bool,
}

pub fn run(args: &Args) -> Result<Status> {
    let mut verdicts = Vec::new();
    let status = super::each_port(&Project::find()?, &args.ports, |port| {
        let verdict = args.oracle.judge(port, args.wgsl.as_deref())?;
        if !args.json {
            say!("{}", verdict.to_string().trim_end());
        }
        let status = status_of(&verdict);
        verdicts.push(verdict);
        Ok(status)
    })?;
    if args.json {
        let outcome = match status {
            Status::Holds => "passed",
            Status::CannotRun => "skipped",
            Status::Failed => "failed",
            Status::BadInput => "error",
        };
        output::json(&serde_json::json!({ "format": 1, "outcome": outcome, "ports": verdicts }));
    }
    Ok(args.oracle.forgive(status))
}

pub fn status_of(verdict: &Verdict) -> Status {
    match verdict.outcome() {
        Outcome::Passed => Status::Holds,
        Outcome::Skipped => Status::CannotRun,
        _ => Status::Failed,
    }
}

impl OracleArgs {
    /// Runs the oracle on `port` in a child process.
    pub fn judge(&self, port: &Port, wgsl: Option<&Path>) -> Result<Verdict> {
        let for_port = |dir: &Path| {
            Some(dir.join(&port.name))
                .filter(|own| own.is_dir())
                .unwrap_or(dir.to_owned())
        };
        let given: [(&str, Option<OsString>); 4] = [
            ("--port=", Some(port.name.clone().into())),
            ("--wgsl=", wgsl.map(|dir| for_port(dir).into())),
            (
                "--frames=",
                self.frames.as_deref().map(|dir| for_port(dir).into()),
            ),
            ("--seed=", self.seed.map(|seed| seed.to_string().into())),
        ];
        let flags = given
            .into_iter()
            .filter_map(|(flag, value)| Some(OsString::from_iter([flag.into(), value?])));
        let default = if self.frames.is_some() {
            DEFAULT_SECONDS_WITH_FRAMES
        } else {
            DEFAULT_SECONDS
        };
        let seconds = self.timeout.unwrap_or(default);
        let cause = match isolate::ask(
            ["judge".into()].into_iter().chain(flags),
            Duration::from_secs(seconds),
        )? {
            Ok(verdict) => return Ok(verdict),
            Err(Lost::TimedOut) => format!(
                "no verdict after {seconds} s: a shader may loop for ever. If the port is only slow, raise --timeout"
            ),
            Err(Lost::Crashed(how)) => format!(
                "the process that ran the shaders crashed ({how}), most likely inside a driver"
            ),
        };
        Ok(Verdict::failed(&port.name, cause))
    }

    pub fn forgive(&self, status: Status) -> Status {
        if self.allow_skip && status == Status::CannotRun {
            Status::Holds
        } else {
            status
        }
    }
}

/// The arguments of the child process.
#[derive(clap::Args)]
pub struct JudgeArgs {
    #[arg(long)]
    port: String,
    #[arg(long)]
    wgsl: Option<PathBuf>,
    #[arg(long)]
    frames: Option<PathBuf>,
    #[arg(long)]
    seed: Option<u64>,
}

pub fn run_judge(args: &JudgeArgs) -> Result<Status> {
    isolate::answer(|| {
        let port = Port::load(&Project::find()?, &args.port)?;
        let mut job = crate::job::of(&port, args.wgsl.as_deref())?;
        job.seed = args.seed;
        job.frames = args.frames.clone();
        Ok(shaderport_oracle::verify(&job)?)
    })
}
