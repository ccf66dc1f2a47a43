//! `check`: `regen --check`, the target's limits, `spirv-val`, then `verify`.

use crate::cli::judging::{Judging, OracleArgs};
use crate::cli::output::{self, BAD, DOUBTFUL, count, say};
use crate::error::{Result, Status};
use crate::generate::Generated;
use crate::host::{Description, limits};
use crate::judge::spirv;
use crate::project::Project;
use crate::project::port::{self, Port};

#[derive(clap::Args)]
pub struct Args {
    /// The ports to check [default: all]
    #[arg(value_name = "PORT")]
    ports: Vec<String>,
    #[command(flatten)]
    oracle: OracleArgs,
}

pub fn run(args: &Args) -> Result<Status> {
    let project = Project::find()?;
    let mut judging = Judging::start(&args.oracle, false)?;
    let status = super::each_port(&project, &args.ports, |port| {
        let generated = Generated::of(port)?;
        let mut status = super::regen::check(port, &generated)?;
        status = status
            .max(within_limits(port, &generated)?)
            .max(valid_spirv(port, &generated));
        if status != Status::Holds {
            say!("{}: not verified, since a check above failed", port.name);
            return Ok(status);
        }
        judging.judge(port, None)
    })?;
    judging.finish(&project.ports(&args.ports)?, status)
}

fn within_limits(port: &Port, generated: &Generated) -> Result<Status> {
    let exceeded = limits::exceeded(
        &port.manifest,
        &Description::of_port(port, &generated.passes),
    )?;
    if exceeded.is_empty() {
        say!("{}: within its target's limits", port.name);
        return Ok(Status::Holds);
    }
    say!(
        "{}: {BAD}FAILED{BAD:#}  it needs more than its target has",
        port.name
    );
    exceeded.iter().for_each(output::report);
    Ok(Status::Failed)
}

fn valid_spirv(port: &Port, generated: &Generated) -> Status {
    if spirv::validator_version().is_none() {
        say!(
            "{}: SPIR-V {DOUBTFUL}not validated{DOUBTFUL:#}: {}",
            port.name,
            spirv::INSTALL
        );
        return Status::Holds;
    }
    let files = port::wgsl_files(&generated.passes);
    let mut status = Status::Holds;
    for (name, wgsl) in &files {
        if let Err(cause) = spirv::validate(wgsl) {
            say!(
                "{}: {BAD}FAILED{BAD:#}  spirv-val rejects the SPIR-V that naga makes from {name}",
                port.name
            );
            output::report(cause);
            status = Status::Failed;
        }
    }
    if status == Status::Holds {
        say!(
            "{}: spirv-val accepts the SPIR-V of {}",
            port.name,
            count(files.len(), "module")
        );
    }
    status
}
