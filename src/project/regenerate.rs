//! Bringing a port's folder in line with its manifest and its upstream.

use super::Project;
use super::drift::{self, DECLARE_A_REWRITE, Difference};
use super::files::Changes;
use super::port::Port;
use crate::error::{Result, Warning};
use crate::generate::Generated;

/// What [`Project::regenerate`] did.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Regenerated {
    /// A line for each file that was written or removed. Empty if the port was up to date.
    pub changes: Vec<String>,
    /// From the translation, and of files that were left as they are.
    pub warnings: Vec<Warning>,
}

/// How a port's folder and its copy of upstream differ from what they should be.
pub struct FolderState {
    pub differences: Vec<Difference>,
    /// A line for each upstream file that is not as the lock pinned it.
    pub upstream_edits: Vec<String>,
}

impl FolderState {
    pub fn of(port: &Port, generated: &Generated, force: bool) -> Result<Self> {
        let old = port.lock()?;
        let mut new = generated.lock(&old);
        let sources = generated.sources(port)?;
        let mut now = drift::upstream_hashes(port, sources.iter().chain(old.upstream.keys()))?;
        // Only `update` moves the pin of a copied upstream. The project's own GLSL is pinned anew each time.
        if old.origin.is_none() {
            new.upstream = drift::upstream_hashes(port, &sources)?;
            now.retain(|name, _| old.upstream.contains_key(name));
        }
        Ok(Self {
            differences: drift::differences(port, generated, &old, &new, force)?,
            upstream_edits: drift::upstream_edits(port, &old.upstream, &now),
        })
    }

    pub fn advice_on_upstream_edits() -> String {
        format!("upstream stays as it was published; restore the file and {DECLARE_A_REWRITE}")
    }
}

impl Project {
    /// Writes the port's generated files and its lock into its folder, as `shaderport regen` does.
    ///
    /// # Errors
    /// As for [`Port::generate`]; or a generated file was edited by hand, and then nothing is written.
    pub fn regenerate(&self, port: &Port) -> Result<Regenerated> {
        let _lock = self.exclusive();
        let port = self.whole(port)?;
        self.write_generated(&port, &port.generate()?, false)
    }

    /// The port that `port` is a variant of, or else `port`. They share a lock, and are regenerated together.
    pub(crate) fn whole(&self, port: &Port) -> Result<Port> {
        match port.name_parts() {
            (name, Some(_)) => Port::load(self, name),
            _ => Ok(port.clone()),
        }
    }

    /// The caller holds [`Self::exclusive`]. With `force`, edits by hand are discarded.
    pub(crate) fn write_generated(
        &self,
        port: &Port,
        generated: &Generated,
        force: bool,
    ) -> Result<Regenerated> {
        let state = FolderState::of(port, generated, force)?;
        let mut changes = Changes::default();
        let repaired = drift::repair(state.differences, force, &mut changes)?;
        self.commit(changes)?;
        let edits = (state.upstream_edits.iter())
            .map(|edit| Warning::new(edit).help(FolderState::advice_on_upstream_edits()));
        let warnings = generated.warnings().into_iter().chain(edits);
        Ok(Regenerated {
            changes: repaired.changes,
            warnings: warnings.chain(repaired.warnings).collect(),
        })
    }
}
