//! What only running a port needs: nothing is missing, and everything is written before it is read.

use super::Checked;
use crate::{Manifest, Read, Text, Write};

impl Manifest {
    pub(super) fn check_complete(&self) -> Checked {
        for (name, parameter) in &self.parameters {
            let message = format!("parameter `{name}` needs a `range`");
            self.require(parameter.bounds().is_some(), name, message)?;
        }
        for (name, texture) in &self.textures {
            let is_written = self.is_written_before(self.passes.len(), name);
            self.require(is_written, name, format!("no pass writes texture `{name}`"))?;
            let lasts = texture.keep || self.history_of(name) > 0;
            let message = format!(
                "`{name}` has `clear-on-reset`, but neither `keep` nor a pass that reads its history"
            );
            self.require(lasts || !texture.clear_on_reset, name, message)?;
        }
        for (name, buffer) in &self.buffers {
            let has_size = buffer.bytes.is_some() || buffer.file.is_some();
            self.require(has_size, name, format!("buffer `{name}` needs `bytes`"))?;
        }
        for pass in &self.passes {
            let (name, has_target) = (&pass.name, !pass.write.is_empty());
            let message = format!("pass `{name}` has no `write`");
            self.require(has_target || pass.library.is_some(), name, message)?;
            if let (Some(vertex), None) = (&pass.vertex, pass.clip) {
                let message = "one `gl_Position` lands on opposite rows in GL and wgpu, so a pass with its own vertex shader must declare its clip spaces";
                let help = "add `clip = { upstream = \"gl\", host = \"webgpu\" }`";
                return Err(self.error(vertex.span(), message).help(help));
            }
        }
        Ok(())
    }

    pub(super) fn check_order(&self) -> Checked {
        for (index, pass) in self.passes.iter().enumerate() {
            for (binding, read) in pass.read.iter().filter(|(_, read)| read.age() == 0) {
                if pass.write.values().any(|write| overlap(read, write)) {
                    let (name, pass) = (&read.resource, &pass.name);
                    let message =
                        format!("`{binding}` reads `{name}` while pass `{pass}` writes it");
                    let help = "history is read with `frame = \"previous\"`";
                    return Err(self.error(binding.span(), message).help(help));
                }
                self.check_readable(index, binding, &read.resource)?;
            }
            for (binding, write) in &pass.write {
                // A texture that is copied from itself is copied from its history.
                let mut sources = write.sources().filter(|own| **own != write.resource);
                sources.try_for_each(|source| self.check_readable(index, binding, source))?;
            }
        }
        Ok(())
    }

    /// Whether a pass before the one at `end` writes it, or a group that starts before that swaps it.
    pub fn is_written_before(&self, end: usize, name: &Text) -> bool {
        let mut groups = (self.repeats.values()).filter(|own| self.passes_of(own).start < end);
        self.passes[..end].iter().any(|pass| pass.writes(name))
            || groups.any(|own| own.swap.iter().flatten().any(|it| it == name))
    }

    fn check_readable(&self, pass: usize, binding: &Text, name: &Text) -> Checked {
        // In a repeated group, what comes later in one turn comes before the next.
        let end = self
            .repeat_of(pass)
            .map_or(pass, |own| self.passes_of(own.1).end);
        let starts_empty = |own: &crate::Texture| !own.keep && own.in_place.is_none();
        if !self.textures.get(name).is_some_and(starts_empty) || self.is_written_before(end, name) {
            return Ok(());
        }
        let message = format!("`{binding}` reads `{name}` before any pass writes it");
        let help = "reorder the passes, or read history with `frame = \"previous\"`";
        Err(self.error(binding.span(), message).help(help))
    }
}

/// A pass may read one level or layer and write another.
fn overlap(read: &Read, write: &Write) -> bool {
    let is_apart = |ours: &Option<Text>, theirs| ours.is_some() && ours != theirs;
    write.resource == read.resource
        && !is_apart(&read.level, &write.level)
        && !is_apart(&read.layer, &write.layer)
}
