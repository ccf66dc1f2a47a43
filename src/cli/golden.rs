//! `golden`: the oracle's frames of a port, for the npm package to hold its `runner.ts` to.

use std::path::PathBuf;
use std::time::Duration;

use crate::cli::output::{self, say};
use crate::error::{Error, Result, Status};
use crate::judge::golden::Writer;
use crate::judge::isolate::{self, NoAnswer};
use crate::judge::job;
use crate::project::port::Port;
use crate::project::{Project, files};

#[derive(clap::Args)]
pub struct Args {
    /// The port, or PORT/VARIANT
    port: String,
    /// The file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Give up after this long, as on a hung shader
    #[arg(long, value_name = "SECONDS", default_value_t = 600)]
    timeout: u64,
}

/// The number of frames written, or why this machine cannot run them.
type Answer = std::result::Result<usize, String>;

pub fn run(args: &Args) -> Result<Status> {
    let port = Project::find()?.port_or_variant(&args.port)?;
    // The child takes the same arguments, under its own command.
    let arguments = (["write-golden".into()].into_iter()).chain(std::env::args_os().skip(2));
    let (cause, status) =
        match isolate::ask::<Answer>(arguments, Duration::from_secs(args.timeout))? {
            Ok(Ok(frames)) => {
                say!("{port}: wrote {frames} frames to {}", args.output.display());
                return Ok(Status::Holds);
            }
            Ok(Err(cause)) => (cause, Status::CannotRun),
            Err(NoAnswer::TimedOut) => (
                format!("no result after {} s", args.timeout),
                Status::Failed,
            ),
            Err(NoAnswer::Crashed(crash)) => (crash.to_string(), Status::Failed),
        };
    Err(Error::rendered(format_args!("{port}: no golden frames: {cause}")).with_status(status))
}

pub fn run_child(args: &Args) -> Result<Status> {
    isolate::answer::<Answer>(|| {
        let project = Project::find()?;
        let port = Port::load(&project, &project.port_or_variant(&args.port)?)?;
        let writer = Writer::new(&port)?;
        let (job, warning) = job::of(&port, None)?;
        warning.iter().for_each(output::report);
        let frames = match shaderport_oracle::golden_frames(job)? {
            Ok(frames) => frames,
            Err(cause) => return Ok(Err(cause)),
        };
        files::write(&args.output, &writer.file(&frames)?)?;
        Ok(Ok(frames.len()))
    })
}
