//! `regen`: brings a port's generated files in line with its manifest and its upstream.

use super::output::{self, BAD, say};
use crate::error::{Result, Status};
use crate::generate::Generated;
use crate::project::Project;
use crate::project::drift::{DECLARE_A_REWRITE, Drift};
use crate::project::port::Port;
use crate::project::regenerate::FolderState;

#[derive(clap::Args)]
pub struct Args {
    /// The ports to regenerate [default: all]
    #[arg(value_name = "PORT")]
    ports: Vec<String>,
    /// Write nothing; fail on a stale or orphaned file
    #[arg(long, conflicts_with = "force")]
    check: bool,
    /// Overwrite WGSL that was edited by hand, and delete WGSL that no pass generates
    #[arg(long)]
    force: bool,
}

pub fn run(args: &Args) -> Result<Status> {
    let project = Project::find()?;
    let _lock = project.exclusive();
    super::each_port(&project, &args.ports, |port| {
        let port = &project.whole(port)?;
        let generated = port.generate()?;
        if args.check {
            return check(port, &generated);
        }
        let done = project.write_generated(port, &generated, args.force)?;
        done.warnings.iter().for_each(output::report);
        if done.changes.is_empty() {
            say!("{}: up to date", port.name);
        }
        for change in done.changes {
            say!("{}: {change}", port.name);
        }
        Ok(Status::Holds)
    })
}

/// Reports whether the port's files are what `generated` holds.
pub fn check(port: &Port, generated: &Generated) -> Result<Status> {
    generated.warnings().iter().for_each(output::report);
    let FolderState {
        differences,
        upstream_edits,
    } = FolderState::of(port, generated, false)?;
    if differences.is_empty() && upstream_edits.is_empty() {
        say!("{}: up to date", port.name);
        return Ok(Status::Holds);
    }
    say!(
        "{}: {BAD}FAILED{BAD:#}  its files are out of date",
        port.name
    );
    for edit in &upstream_edits {
        output::report(format_args!("error: {edit}"));
    }
    if !upstream_edits.is_empty() {
        output::report(format_args!(
            "  help: {}",
            FolderState::advice_on_upstream_edits()
        ));
    }
    differences
        .iter()
        .for_each(|difference| output::report(format_args!("error: {}", difference.describe())));
    if differences
        .iter()
        .any(|difference| matches!(difference.drift, Drift::Edited | Drift::Foreign))
    {
        output::report(format_args!(
            "  help: {DECLARE_A_REWRITE}; `shaderport regen --force` discards what was written by hand"
        ));
    } else if !differences.is_empty() {
        output::report("  help: run `shaderport regen`");
    }
    Ok(Status::Failed)
}
