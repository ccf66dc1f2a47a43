//! `diff`: what each rewrite does to the WGSL.

use crate::cli::output::{self, HEADING, say};
use crate::error::{Result, Status};
use crate::generate::Generated;
use crate::project::Project;

#[derive(clap::Args)]
pub struct Args {
    /// The ports to show [default: all]
    #[arg(value_name = "PORT")]
    ports: Vec<String>,
}

pub fn run(args: &Args) -> Result<Status> {
    let mut gap = "";
    super::each_variant(&Project::find()?, &args.ports, |port| {
        let diff = Generated::of(port)?.diff;
        say!(
            "{}{HEADING}# port: {}{HEADING:#}\n",
            std::mem::replace(&mut gap, "\n"),
            port.name
        );
        output::styled(&diff);
        Ok(Status::Holds)
    })
}
