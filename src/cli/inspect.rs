//! `inspect`: the description of a port or of one file.

use std::path::Path;

use super::translate::SourceArgs;
use crate::cli::output;
use crate::error::{Result, Status};
use crate::host::Description;
use crate::project::port::Port;
use crate::project::{MANIFEST, Project};

#[derive(clap::Args)]
pub struct Args {
    /// A port, or a GLSL file (`-` for stdin)
    #[arg(value_name = "PORT|FILE")]
    subject: String,
    /// Print the description as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten, next_help_heading = "For a file")]
    glsl: SourceArgs,
}

pub fn run(args: &Args) -> Result<Status> {
    let path = Path::new(&args.subject);
    let is_file = args.subject == "-"
        || (!path.ends_with(MANIFEST)
            && !path.is_dir()
            && (path.exists() || path.extension().is_some()));
    let description = if is_file {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        Description::of_file(&name, &args.glsl.translate(path)?)
    } else {
        Port::load(&Project::find()?, &args.subject)?.inspect()?
    };
    match args.json {
        true => output::json(&description),
        false => output::styled(&description.to_string()),
    }
    Ok(Status::Holds)
}
