//! The command: its arguments, one file for each subcommand, and all printing.

mod add;
mod args;
mod bench;
mod check;
mod diff;
mod doctor;
mod golden;
mod inspect;
mod judging;
mod mutate;
pub(crate) mod output;
mod progress;
mod prove;
mod regen;
pub(crate) mod translate;
mod update;
mod verify;
mod watch;

use std::process::ExitCode;

use clap::Parser;

use crate::error::{Result, Status};
use crate::project::Project;
use crate::project::port::Port;
use args::{Cli, Command};

/// Runs the command line of this process.
pub fn main() -> ExitCode {
    let ended = match Cli::parse().command {
        // The translator has its own stack, and a thread would be a good part of its time.
        command @ Command::Translate(_) => run(command),
        command => shaderport_oracle::with_large_stack(|| run(command)),
    };
    let ended = ended.and_then(|status| output::finish().map(|()| status));
    ExitCode::from(ended.unwrap_or_else(reported))
}

fn run(command: Command) -> Result<Status> {
    match command {
        Command::Translate(args) => translate::run(&args),
        Command::Prove(args) => prove::run(&args),
        Command::Regen(args) => regen::run(&args),
        Command::Diff(args) => diff::run(&args),
        Command::Verify(args) => verify::run(&args),
        Command::Check(args) => check::run(&args),
        Command::Add(args) => add::run(&args),
        Command::Update(args) => update::run(&args),
        Command::Inspect(args) => inspect::run(&args),
        Command::Schema => print(&shaderport_manifest::Manifest::json_schema()),
        Command::Completions { shell } => print(&args::completions(shell)),
        Command::Doctor => doctor::run(),
        Command::Mutate(args) => mutate::run(&args),
        Command::Bench(args) => bench::run(&args),
        Command::Golden(args) => golden::run(&args),
        Command::Judge(args) => judging::run_child(&args),
        Command::JudgeMutants(args) => mutate::run_judge(&args),
        Command::Time(args) => bench::run_time(&args),
        Command::WriteGolden(args) => golden::run_child(&args),
        Command::Rank { port } => crate::judge::candidates::run_child(&port),
        Command::Probe => doctor::run_probe(),
        Command::ProbeAdapter => crate::judge::cores::run_child(),
    }
}

fn print(text: &str) -> Result<Status> {
    output::exact(text);
    Ok(Status::Holds)
}

/// Runs `work` on each port asked for. One port's error is printed, and does not hide the next port's result.
fn each_port(
    project: &Project,
    asked: &[String],
    mut work: impl FnMut(&Port) -> Result<Status>,
) -> Result<Status> {
    let statuses = project.ports(asked)?.into_iter().map(|name| {
        Port::load(project, &name)
            .and_then(|port| work(&port))
            .unwrap_or_else(reported)
    });
    Ok(statuses.max().unwrap_or(Status::Holds))
}

/// As [`each_port`], and on each of their variants too.
fn each_variant(
    project: &Project,
    asked: &[String],
    mut work: impl FnMut(&Port) -> Result<Status>,
) -> Result<Status> {
    each_port(project, asked, |port| {
        let own = work(port).unwrap_or_else(reported);
        let variants = port.variants()?;
        let statuses = variants
            .iter()
            .map(|variant| work(variant).unwrap_or_else(reported));
        Ok(statuses.fold(own, Status::max))
    })
}

fn reported(error: crate::Error) -> Status {
    output::report(&error);
    error.status
}
