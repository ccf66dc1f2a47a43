//! `check --watch`: waits for a save, and tells which ports it affects.
//!
//! An event only wakes the watch. What is affected follows from comparing each port's inputs with
//! what they were, so it does not matter how an editor saves, or which files of its own it writes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher};

use super::output::{self, HEADING, say};
use crate::error::{Error, Result, Status};
use crate::project::inputs::Inputs;
use crate::project::{PORTS, Project};

/// A save is often several events, and a checkout is many saves.
const QUIET: Duration = Duration::from_millis(100);

/// Runs `work` on the ports asked for, and then on each whose inputs change, until it is interrupted.
///
/// `prepare` comes first each time. What it writes does not count as a change.
pub fn run(
    project: &Project,
    asked: &[String],
    frames: Option<&Path>,
    prepare: impl Fn(&[String]),
    work: impl Fn(&[String]) -> Result<Status>,
) -> Result<Status> {
    let mut ports = project.ports(asked)?;
    let inputs_of = |port: &String| (port.clone(), Inputs::of(project, port, frames));
    let mut seen = BTreeMap::new();
    // None is dropped, since a port that lacks its upstream folder for a moment cannot name it.
    let mut paths = BTreeSet::from([project.path(PORTS)]);
    let mut affected = ports.clone();
    loop {
        if !affected.is_empty() {
            prepare(&affected);
            // Read before the work, so that a save during it is not missed.
            seen.extend(affected.iter().map(inputs_of));
            work(&affected).unwrap_or_else(super::reported);
            output::report("watching for changes; Ctrl+C ends it");
        }
        paths.extend(seen.values().flat_map(|inputs| inputs.paths.clone()));
        // Made anew each time, since a manifest may name other folders now, and a folder may have been replaced.
        let watch = Watch::of(&paths)?;
        if asked.is_empty() {
            ports = project.all_ports().unwrap_or_default();
            seen.retain(|port, _| ports.contains(port));
        }
        let changed =
            (ports.iter().map(inputs_of)).filter(|(port, now)| seen.get(port) != Some(now));
        affected = changed.map(|(port, _)| port).collect();
        match affected.is_empty() {
            true => watch.wait(),
            false => say!("\n{HEADING}changed: {}{HEADING:#}", affected.join(", ")),
        }
    }
}

struct Watch {
    _watcher: RecommendedWatcher,
    events: Receiver<()>,
}

impl Watch {
    fn of(paths: &BTreeSet<PathBuf>) -> Result<Self> {
        let (sender, events) = mpsc::channel();
        let wake = move |event: notify::Result<notify::Event>| {
            // An error may stand for events that were lost.
            if !event.is_ok_and(|event| matches!(event.kind, EventKind::Access(_))) {
                let _ = sender.send(());
            }
        };
        let mut watcher = notify::recommended_watcher(wake).map_err(cannot_watch)?;
        for (folder, mode) in folders_to_watch(paths) {
            match watcher.watch(&folder, mode) {
                Err(cause) if !is_gone(&cause) => return Err(cannot_watch(cause)),
                _ => {}
            }
        }
        Ok(Self {
            _watcher: watcher,
            events,
        })
    }

    fn wait(self) {
        let _ = self.events.recv();
        // At most a second, since something may write to these folders all the time.
        for _ in 0..10 {
            std::thread::sleep(QUIET);
            if self.events.try_iter().count() == 0 {
                break;
            }
        }
    }
}

/// Each of `paths` that is a folder, and the nearest folder above each, which sees it replaced or made.
fn folders_to_watch(paths: &BTreeSet<PathBuf>) -> BTreeMap<PathBuf, RecursiveMode> {
    let mut folders = BTreeMap::new();
    for path in paths.iter().map(|path| Path::new(".").join(path)) {
        let mut above = path.ancestors().skip(1);
        if let Some(parent) = above.find_map(|folder| folder.canonicalize().ok()) {
            folders.entry(parent).or_insert(RecursiveMode::NonRecursive);
        }
        if let Some(folder) = path.canonicalize().ok().filter(|real| real.is_dir()) {
            folders.insert(folder, RecursiveMode::Recursive);
        }
    }
    folders
}

/// A folder inside was removed while the watch was being made.
fn is_gone(cause: &notify::Error) -> bool {
    match &cause.kind {
        notify::ErrorKind::Io(cause) => cause.kind() == std::io::ErrorKind::NotFound,
        kind => matches!(kind, notify::ErrorKind::PathNotFound),
    }
}

fn cannot_watch(cause: notify::Error) -> Error {
    Error::input(format_args!("cannot watch the project: {cause}")).with_status(Status::CannotRun)
}
