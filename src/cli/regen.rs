//! `regen`: brings a port's generated files in line with its manifest and its upstream.

use shaderport_manifest::lock::Lock;

use crate::cli::output::{self, BAD, say};
use crate::error::{Result, Status};
use crate::generate::Generated;
use crate::project::Project;
use crate::project::drift::{self, DECLARE_A_REWRITE, Difference, Drift};
use crate::project::files::Changes;
use crate::project::port::Port;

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
    let _turn = project.exclusive();
    super::each_port(&project, &args.ports, |port| {
        let generated = Generated::of(port)?;
        generated.warnings().iter().for_each(output::report);
        match args.check {
            true => check(port, &generated),
            false => write(&project, port, &generated, args.force),
        }
    })
}

/// Reports whether the port's files are what `generated` holds.
pub fn check(port: &Port, generated: &Generated) -> Result<Status> {
    let Survey {
        differences,
        upstream_edits,
    } = Survey::of(port, generated)?;
    if differences.is_empty() && upstream_edits.is_empty() {
        say!("{}: up to date", port.name);
        return Ok(Status::Holds);
    }
    say!(
        "{}: {BAD}FAILED{BAD:#}  its files are out of date",
        port.name
    );
    report_edits(&upstream_edits, "error");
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

fn write(project: &Project, port: &Port, generated: &Generated, force: bool) -> Result<Status> {
    let Survey {
        differences,
        upstream_edits,
    } = Survey::of(port, generated)?;
    report_edits(&upstream_edits, "warning");
    let mut changes = Changes::default();
    let done = drift::mend(port, differences, force, &mut changes)?;
    project.commit(changes)?;
    if done.is_empty() {
        say!("{}: up to date", port.name);
    }
    done.iter().for_each(|line| say!("{}: {line}", port.name));
    Ok(Status::Holds)
}

fn report_edits(edits: &[String], severity: &str) {
    edits
        .iter()
        .for_each(|edit| output::report(format_args!("{severity}: {edit}")));
    if !edits.is_empty() {
        output::report(format_args!(
            "  help: upstream stays as it was published; restore the file and {DECLARE_A_REWRITE}"
        ));
    }
}

struct Survey {
    differences: Vec<Difference>,
    upstream_edits: Vec<String>,
}

impl Survey {
    fn of(port: &Port, generated: &Generated) -> Result<Self> {
        let old: Lock = port.lock()?;
        let mut new = generated.lock(&old);
        let sources = generated.sources(port)?;
        let mut now = drift::upstream_hashes(port, sources.iter().chain(old.upstream.keys()))?;
        // Only `update` moves the pin of a copied upstream. The project's own GLSL is pinned anew each time.
        if old.origin.is_none() {
            new.upstream = drift::upstream_hashes(port, &sources)?;
            now.retain(|name, _| old.upstream.contains_key(name));
        }
        Ok(Self {
            differences: drift::differences(port, generated, &old, &new)?,
            upstream_edits: drift::upstream_edits(port, &old.upstream, &now),
        })
    }
}
