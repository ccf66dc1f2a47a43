//! `update`: moves a port to a newer upstream, and shows what that does to it.

use std::collections::{BTreeMap, BTreeSet};

use shaderport_manifest::lock::{Lock, plain_text};

use crate::cli::output::{self, HEADING, say};
use crate::error::{Error, Result, Status};
use crate::generate::textdiff;
use crate::generate::{self, Generated};
use crate::import::upstream::tree::{Tree, file_name};
use crate::import::upstream::{self, Files, Snapshot, Staged, notice};
use crate::project::drift::{self, DECLARE_A_REWRITE};
use crate::project::files::{self, Changes};
use crate::project::port::{self, Port, Translated};
use crate::project::{LOCK, Project};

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
    let project = Project::find()?;
    let _turn = project.exclusive();
    let port = Port::load(&project, &project.port(&args.port)?)?;
    let old_lock = port.lock()?;
    let snapshot = Snapshot::take(
        &project,
        &origin(&project, args, &port, &old_lock)?,
        args.rev.as_deref(),
    )?;
    let old_files = copy_on_disk(&port, &old_lock, &snapshot.files, args.force)?;

    let staged = Staged::new(&snapshot.files, &port.upstream_dir)?;
    let moved = Port {
        name: port.name.clone(),
        dir: port.dir.clone(),
        upstream_dir: staged.path().to_owned(),
        manifest: port.manifest.clone(),
    };
    let as_text = |files: &Files| {
        files
            .iter()
            .map(|(name, bytes)| (name.clone(), plain_text(bytes)))
            .collect()
    };
    let upstream_changed = show("Upstream", &as_text(&old_files), &as_text(&snapshot.files));
    let generated = Generated::of(&moved).map_err(|error| {
        let advice = "nothing was changed. Make port.toml fit the new upstream, shown above, and update again";
        staged.relabel_error(&error).help(advice).with_status(Status::Failed)
    })?;
    generated
        .warnings()
        .iter()
        .for_each(|warning| output::report(staged.relabel(&warning.to_string())));

    let mut lock = generated.lock(&old_lock);
    lock.origin = Some(snapshot.origin.clone());
    lock.upstream = upstream::pins(&snapshot.files);
    let mut changes = Changes::default();
    for (name, bytes) in snapshot
        .files
        .iter()
        .filter(|(name, bytes)| old_files.get(*name) != Some(bytes))
    {
        changes.write(port.upstream_dir.join(name), bytes.as_slice());
    }
    for name in old_files
        .keys()
        .filter(|name| !snapshot.files.contains_key(*name))
    {
        changes.remove(port.upstream_dir.join(name));
    }
    notice::update(
        &project,
        &port.name,
        &port.manifest.upstream.dir,
        &snapshot.origin,
        &snapshot.files,
        &mut changes,
    )?;
    let differences = drift::differences(&port, &generated, &old_lock, &lock)?;
    let mended = drift::mend(&port, differences, args.force, &mut changes)?;
    mended.warnings.iter().for_each(output::report);

    if upstream_changed {
        show_effects(&port, &generated)?;
    }
    project.commit(changes)?;
    upstream::warn_if_unlicensed(&snapshot.files);
    let at = snapshot
        .origin
        .revision
        .map_or(String::new(), |revision| format!(" at {revision:.7}"));
    match upstream_changed {
        true => say!(
            "{}: updated to upstream{at}\nNext: shaderport check {0}",
            port.name
        ),
        false => say!("{}: already up to date with upstream{at}", port.name),
    }
    Ok(Status::Holds)
}

fn origin(
    project: &Project,
    args: &Args,
    port: &Port,
    lock: &Lock,
) -> Result<shaderport_manifest::lock::Origin> {
    match (&args.from, &lock.origin) {
        (Some(source), old) => upstream::origin_of(project, source, old.as_ref().and_then(|old| old.path.as_deref())),
        (None, Some(origin)) => Ok(origin.clone()),
        (None, None) => Err(Error::input(format_args!("{} names no origin to update from", port.dir.join(LOCK).display()))
            .help("this project keeps that GLSL itself: edit it and run `shaderport regen`, or name a source with --from")),
    }
}

/// The files that the update would replace. Unless `force`, they must be as pinned, or as they are about to be.
fn copy_on_disk(port: &Port, lock: &Lock, incoming: &Files, force: bool) -> Result<Files> {
    let folder = Tree::Folder(files::resolve(&port.upstream_dir)?);
    let mut on_disk = Files::new();
    for name in lock.upstream.keys().chain(incoming.keys()) {
        on_disk.extend(folder.read(name)?.map(|bytes| (name.clone(), bytes)));
    }
    let (arriving, mut at_risk) = (upstream::pins(incoming), upstream::pins(&on_disk));
    at_risk.retain(|name, hash| arriving.get(name) != Some(hash));
    let mut pinned = lock.upstream.clone();
    pinned.retain(|name, _| at_risk.contains_key(name));
    let edits = drift::upstream_edits(port, &pinned, &at_risk);
    if edits.is_empty() || force {
        return Ok(on_disk);
    }
    Err(Error::input(edits.join("\nerror: "))
        .help(format_args!(
            "nothing was changed. Restore it and {DECLARE_A_REWRITE}; --force discards the edit"
        ))
        .with_status(Status::Failed))
}

fn show_effects(old: &Port, new: &Generated) -> Result<()> {
    // The manifest may have been made to fit the new upstream already, and then need not fit the old.
    let old_passes = old.translate(&old.rewrites()?).unwrap_or_default();
    let new_wgsl: BTreeMap<String, String> = port::wgsl_files(&new.passes).into_iter().collect();
    let mut old_wgsl = BTreeMap::new();
    for name in new_wgsl.keys() {
        old_wgsl.extend(
            files::read_if_present(&old.dir.join(name))?
                .map(|bytes| (name.clone(), plain_text(&bytes))),
        );
    }
    if !show("WGSL", &old_wgsl, &new_wgsl) {
        say!("{HEADING}WGSL{HEADING:#}: unchanged\n");
    }
    if !show(
        "Rewrites whose sites moved",
        &sites(&old_passes),
        &sites(&new.passes),
    ) && !old.manifest.rewrites.is_empty()
    {
        say!("{HEADING}Rewrites{HEADING:#}: every site is where it was\n");
    }
    let pruned =
        "Changes inside pruned code (in no WGSL: check that the rewrite may still drop it)";
    show(
        pruned,
        &generate::pruned_code(&old_passes),
        &generate::pruned_code(&new.passes),
    );
    Ok(())
}

/// A line for each site, by rewrite.
fn sites(passes: &[Translated]) -> BTreeMap<String, String> {
    let mut listed = BTreeMap::<String, String>::new();
    for found in generate::matches(passes) {
        let lines = found.sites.iter().map(|site| {
            let path = files::portable(&site.location.path);
            format!(
                "{}:{}: {}\n",
                file_name(&path),
                site.location.line,
                site.text
            )
        });
        listed
            .entry(found.rewrite.clone())
            .or_default()
            .extend(lines);
    }
    listed
}

/// Prints the differences between two sets of texts under `heading`, and says whether there were any.
fn show(heading: &str, old: &BTreeMap<String, String>, new: &BTreeMap<String, String>) -> bool {
    let names: BTreeSet<&String> = old.keys().chain(new.keys()).collect();
    let diff = |name: &String| {
        let [before, after] = [old, new].map(|texts| texts.get(name).map_or("", String::as_str));
        textdiff::unified(&format!("a/{name}"), before, &format!("b/{name}"), after)
    };
    let diffs: String = names.into_iter().map(diff).collect();
    if !diffs.is_empty() {
        say!("{HEADING}{heading}{HEADING:#}\n{diffs}");
    }
    !diffs.is_empty()
}
