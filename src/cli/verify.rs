//! `verify`: the oracle's verdict on each port.

use std::path::PathBuf;

use crate::cli::judging::{Judging, OracleArgs};
use crate::error::{Result, Status};
use crate::project::Project;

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
    let status = super::each_port(&project, &args.ports, |port| {
        judging.judge(port, args.wgsl.as_deref())
    })?;
    judging.finish(&project.ports(&args.ports)?, status)
}
