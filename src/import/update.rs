//! Moves a port to a newer upstream, and tells what that does to it.

use std::collections::{BTreeMap, BTreeSet};

use shaderport_manifest::lock::{Lock, Origin, plain_text};

use super::upstream::paths::file_name;
use super::upstream::{self, Snapshot, Staged, UpstreamFiles, licence, notice};
use crate::error::{Error, Result, Status, Warning};
use crate::generate::{self, Generated, textdiff};
use crate::project::drift::{self, DECLARE_A_REWRITE};
use crate::project::files::{self, Changes};
use crate::project::port::{self, Port, Translated};
use crate::project::{LOCK, Project};

pub struct UpdateRequest<'a> {
    pub revision: Option<&'a str>,
    /// A new origin.
    pub source: Option<&'a str>,
    /// Discards edits to the copy of upstream and to the WGSL.
    pub force: bool,
}

/// A newer upstream that is read, and not yet in the project. Its user holds [`Project::exclusive`].
pub struct Update<'a> {
    project: &'a Project,
    port: &'a Port,
    force: bool,
    old_lock: Lock,
    old_files: UpstreamFiles,
    snapshot: Snapshot,
}

/// Diffs from before an update to after it.
pub struct UpdateDiffs {
    pub wgsl: String,
    /// Of the list of each rewrite's sites.
    pub sites: String,
    /// Of the code that rewrites pruned, which no WGSL shows.
    pub pruned: String,
}

impl<'a> Update<'a> {
    pub fn fetch(
        project: &'a Project,
        port: &'a Port,
        request: &UpdateRequest,
        warnings: &mut Vec<Warning>,
    ) -> Result<Self> {
        let old_lock = port.lock()?;
        let origin = origin(project, request.source, port, &old_lock)?;
        let snapshot = Snapshot::take(project, &origin, request.revision, warnings)?;
        Ok(Self {
            old_files: copy_on_disk(port, &old_lock, &snapshot.files, request.force)?,
            project,
            port,
            force: request.force,
            old_lock,
            snapshot,
        })
    }

    pub fn revision(&self) -> Option<&str> {
        self.snapshot.origin.revision.as_deref()
    }

    pub fn upstream_diff(&self) -> String {
        let as_text = |files: &UpstreamFiles| {
            (files
                .iter()
                .map(|(name, bytes)| (name.clone(), plain_text(bytes))))
            .collect()
        };
        diff(&as_text(&self.old_files), &as_text(&self.snapshot.files))
    }

    /// Changes nothing unless the manifest fits the new upstream.
    pub fn apply(&self, warnings: &mut Vec<Warning>) -> Result<UpdateDiffs> {
        let Self {
            project,
            port,
            old_lock,
            old_files,
            snapshot,
            ..
        } = self;
        let staged = Staged::new(&snapshot.files, &port.upstream_dir)?;
        let moved = staged.port(&port.name, &port.dir, port.manifest.clone());
        let advice = "nothing was changed. Make port.toml fit the new upstream, shown above, and update again";
        let generated = (staged.generate(&moved, warnings))
            .map_err(|error| error.help(advice).with_status(Status::Failed))?;

        let mut lock = generated.lock(old_lock);
        lock.origin = Some(snapshot.origin.clone());
        lock.upstream = upstream::pins(&snapshot.files);
        let mut changes = Changes::default();
        for (name, bytes) in &snapshot.files {
            if old_files.get(name) != Some(bytes) {
                changes.write(port.upstream_dir.join(name), bytes.as_slice());
            }
        }
        for name in old_files.keys() {
            if !snapshot.files.contains_key(name) {
                changes.remove(port.upstream_dir.join(name));
            }
        }
        notice::update(
            project,
            &port.name,
            &port.manifest.upstream.dir,
            &snapshot.origin,
            &snapshot.files,
            &mut changes,
        )?;
        let differences = drift::differences(port, &generated, old_lock, &lock, self.force)?;
        let repaired = drift::repair(differences, self.force, &mut changes)?;
        warnings.extend(repaired.warnings);
        let effects = effects(port, &generated)?;
        project.commit(changes)?;
        warnings.extend(licence::warning(&snapshot.files));
        if let Some(named) = &port.manifest.upstream.license
            && licence::spdx(&snapshot.files) != licence::spdx(old_files)
        {
            warnings.push(Warning::new(format_args!(
                "upstream's licence has changed, and the manifest still names `{named}`: read the new terms in NOTICE"
            )));
        }
        Ok(effects)
    }
}

fn origin(project: &Project, source: Option<&str>, port: &Port, lock: &Lock) -> Result<Origin> {
    match (source, &lock.origin) {
        (Some(source), old) => {
            let mut origin = upstream::origin_of(project, source, old.as_ref().and_then(|old| old.path.as_deref()))?;
            origin.include_dirs = old.iter().flat_map(|old| old.include_dirs.clone()).collect();
            Ok(origin)
        }
        (None, Some(origin)) => Ok(origin.clone()),
        (None, None) => Err(Error::input(format_args!("{} names no origin to update from", port.dir.join(LOCK).display()))
            .help("this project keeps that GLSL itself: edit it and run `shaderport regen`, or name a source with --from")),
    }
}

/// The files that the update would replace. Unless `force`, they must be as pinned, or as they are about to be.
fn copy_on_disk(
    port: &Port,
    lock: &Lock,
    incoming: &UpstreamFiles,
    force: bool,
) -> Result<UpstreamFiles> {
    let mut on_disk = UpstreamFiles::new();
    for name in lock.upstream.keys().chain(incoming.keys()) {
        on_disk.extend(port.read_upstream(name)?.map(|bytes| (name.clone(), bytes)));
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

fn effects(old: &Port, new: &Generated) -> Result<UpdateDiffs> {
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
    Ok(UpdateDiffs {
        wgsl: diff(&old_wgsl, &new_wgsl),
        sites: diff(&sites(&old_passes), &sites(&new.passes)),
        pruned: diff(
            &generate::pruned_code(&old_passes),
            &generate::pruned_code(&new.passes),
        ),
    })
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

fn diff(old: &BTreeMap<String, String>, new: &BTreeMap<String, String>) -> String {
    let names: BTreeSet<&String> = old.keys().chain(new.keys()).collect();
    let diff = |name: &String| {
        let [before, after] = [old, new].map(|texts| texts.get(name).map_or("", String::as_str));
        textdiff::unified(&format!("a/{name}"), before, &format!("b/{name}"), after)
    };
    names.into_iter().map(diff).collect()
}
