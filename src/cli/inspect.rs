//! `inspect`: the census of a port or of one file.

use std::path::Path;

use super::translate::GlslArgs;
use crate::cli::output;
use crate::error::{Result, Status};
use crate::generate::Generated;
use crate::host::Census;
use crate::project::port::Port;
use crate::project::{MANIFEST, Project};

#[derive(clap::Args)]
pub struct Args {
    /// A port, or a GLSL file (`-` for stdin)
    #[arg(value_name = "PORT|FILE")]
    subject: String,
    /// Print the census as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten, next_help_heading = "For a file")]
    glsl: GlslArgs,
}

pub fn run(args: &Args) -> Result<Status> {
    let path = Path::new(&args.subject);
    let is_file = args.subject == "-"
        || (!path.ends_with(MANIFEST)
            && !path.is_dir()
            && (path.exists() || path.extension().is_some()));
    let census = if is_file {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        Census::of_file(&name, &args.glsl.translate(path)?)
    } else {
        let project = Project::find()?;
        let port = Port::load(&project, &project.port(&args.subject)?)?;
        Census::of_port(&port, &Generated::of(&port)?.passes)
    };
    match args.json {
        true => output::json(&census),
        false => output::styled(&census.to_string()),
    }
    Ok(Status::Holds)
}
