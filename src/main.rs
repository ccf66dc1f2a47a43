//! The `shaderport` command: the only place that sees both the translator and the oracle.

mod args;
mod baseline;
mod bindings;
mod bundled;
mod census;
mod commands;
mod draft;
mod drift;
mod error;
mod files;
mod flow;
mod generate;
mod interface;
mod isolate;
mod job;
mod judging;
mod limits;
mod mutate;
mod output;
mod port;
mod project;
mod report;
mod rewrites;
mod spirv;
mod textdiff;
mod tokens;
mod upstream;

use std::process::ExitCode;

use clap::Parser;

use args::{Cli, Command};
use error::{Result, Status};

fn main() -> ExitCode {
    let ended = run(Cli::parse().command).and_then(|status| output::finish().map(|()| status));
    ExitCode::from(ended.unwrap_or_else(|error| {
        output::report(&error);
        error.status
    }))
}

fn run(command: Command) -> Result<Status> {
    match command {
        Command::Translate(args) => commands::translate::run(&args),
        Command::Regen(args) => commands::regen::run(&args),
        Command::Diff(args) => commands::diff::run(&args),
        Command::Verify(args) => commands::verify::run(&args),
        Command::Check(args) => commands::check::run(&args),
        Command::Add(args) => commands::add::run(&args),
        Command::Update(args) => commands::update::run(&args),
        Command::Inspect(args) => commands::inspect::run(&args),
        Command::Schema => print(&shaderport_manifest::Manifest::json_schema()),
        Command::Completions { shell } => print(&args::completions(shell)),
        Command::Doctor => commands::doctor::run(),
        Command::Mutate(args) => commands::mutate::run(&args),
        Command::Bench(args) => commands::bench::run(&args),
        Command::Judge(args) => judging::run_child(&args),
        Command::JudgeMutants(args) => commands::mutate::run_judge(&args),
        Command::Time(args) => commands::bench::run_time(&args),
        Command::Probe => commands::doctor::run_probe(),
    }
}

fn print(text: &str) -> Result<Status> {
    output::exact(text);
    Ok(Status::Holds)
}
