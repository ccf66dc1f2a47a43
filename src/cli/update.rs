//! `update`: moves a port to a newer upstream, and shows what that does to it.

use super::output::{self, say};
use crate::error::{Result, Status, Warning};
use crate::import::update::{Update, UpdateDiffs, UpdateRequest};
use crate::project::Project;
use crate::project::port::Port;
use crate::text::HEADING;

#[derive(clap::Args)]
pub struct Args {
    /// The port to move
    port: String,
    /// The commit, tag or branch to move to [default: a URL's HEAD, or a folder as it is now]
    #[arg(long)]
    rev: Option<String>,
    /// Take upstream from this folder or git URL from now on
    #[arg(long, value_name = "SOURCE")]
    from: Option<String>,
    /// Discard edits to the copy of upstream and to the WGSL
    #[arg(long)]
    force: bool,
}

pub fn run(args: &Args) -> Result<Status> {
    let mut warnings = Vec::new();
    let ended = update(args, &mut warnings);
    warnings.iter().for_each(output::report);
    ended.map(|()| Status::Holds)
}

fn update(args: &Args, warnings: &mut Vec<Warning>) -> Result<()> {
    let project = Project::find()?;
    let _lock = project.exclusive();
    let port = Port::load(&project, &project.port(&args.port)?)?;
    let request = UpdateRequest {
        revision: args.rev.as_deref(),
        source: args.from.as_deref(),
        force: args.force,
    };
    let update = Update::fetch(&project, &port, &request, warnings)?;
    let upstream_changed = show("Upstream", &update.upstream_diff());
    let effects = update.apply(warnings)?;
    let name = &port.name;
    let at = (update.revision()).map_or(String::new(), |revision| format!(" at {revision:.7}"));
    if upstream_changed {
        show_effects(&port, &effects);
        say!("{name}: updated to upstream{at}\nNext: shaderport check {name}");
    } else {
        say!("{name}: already up to date with upstream{at}");
    }
    Ok(())
}

fn show_effects(port: &Port, effects: &UpdateDiffs) {
    if !show("WGSL", &effects.wgsl) {
        say!("{HEADING}WGSL{HEADING:#}: unchanged\n");
    }
    if !show("Rewrites whose sites moved", &effects.sites) && !port.manifest.rewrites.is_empty() {
        say!("{HEADING}Rewrites{HEADING:#}: every site is where it was\n");
    }
    show(
        "Changes inside pruned code (in no WGSL: check that the rewrite may still drop it)",
        &effects.pruned,
    );
}

/// Says whether there was anything to show.
fn show(heading: &str, diff: &str) -> bool {
    if !diff.is_empty() {
        say!("{HEADING}{heading}{HEADING:#}\n{diff}");
    }
    !diff.is_empty()
}
