//! How a port's folder differs from what would be generated now.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use itertools::Itertools;
use shaderport_manifest::lock::{Lock, fingerprint};

use crate::error::{Error, Result, Status, Warning};
use crate::generate::{DIFF_FILE, Generated};
use crate::project::files::{self, Changes};
use crate::project::port::Port;
use crate::project::regenerate::Regenerated;
use crate::project::{LOCK, MANIFEST, file_names};

pub const DECLARE_A_REWRITE: &str = "declare the change as a [[rewrite]] in port.toml";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Drift {
    Missing,
    /// As it was generated, but something that it comes from has changed since.
    Stale,
    /// Neither what was generated nor what would be.
    Edited,
    /// As it was generated, but nothing generates it any more.
    Orphaned,
    /// WGSL that nothing generates, and that may be somebody's work.
    Foreign,
}

pub struct Difference {
    pub path: PathBuf,
    pub drift: Drift,
    /// What the file should hold, if it should exist.
    text: Option<String>,
}

impl Difference {
    pub fn describe(&self) -> String {
        let state = match self.drift {
            Drift::Missing => "is missing",
            Drift::Stale => "is stale",
            Drift::Edited => "is stale: it was edited by hand",
            Drift::Orphaned | Drift::Foreign => "is orphaned: no pass generates it",
        };
        format!("{} {state}", self.path.display())
    }
}

/// Compares the folder, whose lock is `old`, with `generated` and its lock `new`. Line ends do not count.
///
/// Without `force` a foreign file stays, and so it stays in the lock, by which a later run finds it.
pub fn differences(
    port: &Port,
    generated: &Generated,
    old: &Lock,
    new: &Lock,
    force: bool,
) -> Result<Vec<Difference>> {
    // The lock's names only choose among folders that are there, so none can lead elsewhere.
    let mut present = if port.dir.is_dir() {
        file_names(&port.dir)?
    } else {
        Vec::new()
    };
    let names = || old.generated.keys().chain(generated.files.keys());
    let of_variants: BTreeSet<&str> = names()
        .filter_map(|name| Some(name.split_once('/')?.0))
        .collect();
    for folder in present.clone() {
        if of_variants.contains(folder.as_str()) && port.dir.join(&folder).is_dir() {
            let inside = file_names(&port.dir.join(&folder))?;
            present.extend(inside.iter().map(|name| format!("{folder}/{name}")));
        }
    }
    let leftovers = present.iter().filter(|&name| {
        let is_ours = name.to_lowercase().ends_with(".wgsl") || old.generated.contains_key(name);
        let is_wanted = name == MANIFEST || name == LOCK || generated.files.contains_key(name);
        is_ours && !is_wanted && port.dir.join(name).is_file()
    });

    let (mut found, mut lock) = (Vec::new(), new.clone());
    for name in generated.files.keys().chain(leftovers) {
        let path = port.dir.join(name);
        let on_disk = files::read_if_present(&path)?.map(|bytes| fingerprint(&bytes));
        // Where case does not count, a pass that was renamed only in case finds its old file, which is removed.
        let respelled = (on_disk.is_some() && !present.contains(name))
            .then(|| (present.iter()).find(|own| own.to_lowercase() == name.to_lowercase()))
            .flatten();
        let generated_as = old.generated.get(respelled.unwrap_or(name));
        let untouched = on_disk.as_ref() == generated_as || path.ends_with(DIFF_FILE);
        let drift = match (&on_disk, new.generated.get(name)) {
            (None, _) => Drift::Missing,
            _ if respelled.is_some() && untouched => Drift::Missing,
            _ if respelled.is_some() => Drift::Edited,
            (Some(on_disk), Some(wanted)) if on_disk == wanted => continue,
            (_, Some(_)) if untouched => Drift::Stale,
            (_, Some(_)) => Drift::Edited,
            (_, None) if untouched => Drift::Orphaned,
            (_, None) => Drift::Foreign,
        };
        // WGSL in the port's own folder is found without the lock.
        let needs_lock = name.contains('/') || !name.to_lowercase().ends_with(".wgsl");
        if drift == Drift::Foreign && needs_lock && !force {
            let hash = old.generated.get(name).cloned().unwrap_or_default();
            lock.generated.insert(name.clone(), hash);
        }
        found.push(Difference {
            path,
            drift,
            text: generated.files.get(name).cloned(),
        });
    }
    let path = port.dir.join(LOCK);
    let drift = match path.exists() {
        true => (*old != lock).then_some(Drift::Stale),
        false => Some(Drift::Missing),
    };
    let text = Some(lock.to_toml());
    found.extend(drift.map(|drift| Difference { path, drift, text }));
    Ok(found)
}

/// Adds to `changes` the writes and removals that resolve `differences`, and lists them.
///
/// Without `force`, an edited file stops everything and a foreign one is left where it is.
pub fn repair(
    differences: Vec<Difference>,
    force: bool,
    changes: &mut Changes,
) -> Result<Regenerated> {
    let edited = (differences.iter()).filter(|own| own.drift == Drift::Edited && !force);
    let edited = edited.map(|own| own.path.display()).join(", ");
    if !edited.is_empty() {
        return Err(Error::input(format_args!(
            "edited by hand, so nothing was written: {edited}"
        ))
        .help(format_args!(
            "{DECLARE_A_REWRITE}; --force discards the edit"
        ))
        .with_status(Status::Failed));
    }
    let mut done = Regenerated::default();
    for difference in differences {
        let shown = difference.path.display().to_string();
        match difference.text {
            Some(text) => {
                done.changes.push(format!("wrote {shown}"));
                changes.write(difference.path, text);
            }
            None if difference.drift == Drift::Foreign && !force => {
                done.warnings.push(Warning::new(format_args!(
                    "{}; move it out of the port's folder, or delete it with --force",
                    difference.describe()
                )));
            }
            None => {
                done.changes.push(format!("removed {shown}"));
                changes.remove(difference.path);
            }
        }
    }
    Ok(done)
}

/// The hashes of those of `names` that are in the upstream folder.
pub fn upstream_hashes<'a>(
    port: &Port,
    names: impl IntoIterator<Item = &'a String>,
) -> Result<BTreeMap<String, String>> {
    let mut hashes = BTreeMap::new();
    for name in names {
        let bytes = port.read_upstream(name)?;
        hashes.extend(bytes.map(|bytes| (name.clone(), fingerprint(&bytes))));
    }
    Ok(hashes)
}

/// A line for each upstream file that is not as `pinned`.
pub fn upstream_edits(
    port: &Port,
    pinned: &BTreeMap<String, String>,
    now: &BTreeMap<String, String>,
) -> Vec<String> {
    let names: BTreeSet<&String> = pinned.keys().chain(now.keys()).collect();
    let describe = |name: &String| {
        let change = match (pinned.get(name), now.get(name)) {
            (Some(was), Some(is)) if was == is => return None,
            (Some(_), Some(_)) => "edited",
            (Some(_), None) => "deleted",
            (None, _) => "added",
        };
        Some(format!(
            "{} was {change} since {LOCK} pinned upstream",
            port.upstream_dir.join(name).display()
        ))
    };
    names.into_iter().filter_map(describe).collect()
}
