//! `verify`: the oracle's verdict on each port.

use std::path::PathBuf;

use crate::cli::judging::{Judging, OracleArgs};
use crate::error::{Result, Status};
use crate::project::Project;
use crate::project::port::Port;

#[derive(clap::Args)]
pub struct Args {
    /// The ports to verify [default: all]
    #[arg(value_name = "PORT")]
    ports: Vec<String>,
    /// Judge the WGSL in DIR (or in DIR/PORT) as it stands, instead of the generated files
    #[arg(long, value_name = "DIR")]
    wgsl: Option<PathBuf>,
    /// Print the verdicts as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    oracle: OracleArgs,
}

pub fn run(args: &Args) -> Result<Status> {
    let project = Project::find()?;
    let mut judging = Judging::start(&args.oracle, args.json)?;
    let judge = |port: &Port| {
        judging.add(port, args.wgsl.as_deref());
        Ok(Status::Holds)
    };
    // A port written by hand is one variant, which must be asked for by name.
    let status = match args.wgsl {
        Some(_) => super::each_port(&project, &args.ports, judge)?,
        None => super::each_variant(&project, &args.ports, judge)?,
    };
    judging.finish(&project.ports(&args.ports)?, status)
}
