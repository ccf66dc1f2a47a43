//! `check`: `regen --check`, the target's limits, `spirv-val`, then `verify`.

use crate::cli::judging::{Judging, OracleArgs};
use crate::cli::output::{self, BAD, DOUBTFUL, count, say};
use crate::error::{Result, Status};
use crate::host::{Description, limits};
use crate::judge::spirv;
use crate::project::Project;
use crate::project::port::{self, Port, Translated};

#[derive(clap::Args)]
pub struct Args {
    /// The ports to check [default: all]
    #[arg(value_name = "PORT")]
    ports: Vec<String>,
    /// Keep running, and check a port again when a file that it reads is saved
    #[arg(long, conflicts_with = "report")]
    watch: bool,
    /// With --watch, regenerate a port before each check
    #[arg(long, requires = "watch")]
    regen: bool,
    #[command(flatten)]
    oracle: OracleArgs,
}

pub fn run(args: &Args) -> Result<Status> {
    let project = Project::find()?;
    let check = |ports: &[String]| check(&project, ports, &args.oracle);
    if !args.watch {
        return check(&args.ports);
    }
    let prepare = |ports: &[String]| {
        if args.regen {
            ports.iter().for_each(|name| regenerate(&project, name));
        }
    };
    let frames = args.oracle.frames.as_deref();
    super::watch::run(&project, &args.ports, frames, prepare, check)
}

/// The check that follows reports whatever stops this.
fn regenerate(project: &Project, name: &str) {
    let done = Port::load(project, name).and_then(|port| project.regenerate(&port));
    for change in done.unwrap_or_default().changes {
        say!("{name}: {change}");
    }
}

fn check(project: &Project, ports: &[String], oracle: &OracleArgs) -> Result<Status> {
    let mut judging = Judging::start(oracle, false)?;
    let status = super::each_port(project, ports, |port| {
        let whole = project.whole(port)?;
        let generated = whole.generate()?;
        let is_current = super::regen::check(&whole, &generated)?;
        let mut asked = generated.each_variant(&whole);
        asked.retain(|(one, _)| port.name == whole.name || one.name == port.name);
        let statuses = asked.into_iter().map(|(port, passes)| {
            judging.expect(port);
            let status = is_current.max(within_limits(port, passes)?);
            // SPIR-V for Vulkan needs an entry point.
            if port.manifest.library().is_none() {
                validate_spirv(port, passes);
            }
            if status != Status::Holds {
                say!("{}: not verified, since a check above failed", port.name);
                return Ok(status);
            }
            judging.add(port, None);
            Ok(status)
        });
        let statuses = statuses.map(|status| status.unwrap_or_else(super::reported));
        Ok(statuses.fold(is_current, Status::max))
    })?;
    judging.finish(&project.ports(ports)?, status)
}

fn within_limits(port: &Port, passes: &[Translated]) -> Result<Status> {
    let exceeded = limits::exceeded(&port.manifest, &Description::of_port(port, passes))?;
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

/// The WGSL is valid, so what `spirv-val` rejects is naga's doing, and no failure of the port.
fn validate_spirv(port: &Port, passes: &[Translated]) {
    let name = &port.name;
    if spirv::validator_version().is_none() {
        return say!(
            "{name}: SPIR-V {DOUBTFUL}not validated{DOUBTFUL:#}: {}",
            spirv::INSTALL
        );
    }
    let files = port::wgsl_files(passes);
    let mut accepted = 0;
    for (file, wgsl) in &files {
        match spirv::validate(wgsl) {
            Ok(()) => accepted += 1,
            Err(cause) => output::report(format_args!(
                "warning: {name}: {file} is valid WGSL, but spirv-val rejects the SPIR-V that naga makes from it, so wgpu on Vulkan may run it wrongly\n{cause}"
            )),
        }
    }
    if accepted > 0 {
        say!(
            "{name}: spirv-val accepts the SPIR-V of {}",
            count(accepted, "module")
        );
    }
}
