//! The passes together: everything is written before it is read.

use super::Checked;
use crate::{Frame, Manifest, Pass, Text};

impl Manifest {
    pub(super) fn check_order(&self) -> Checked {
        let writes = |pass: &Pass, name: &Text| pass.write.values().any(|w| w.resource == *name);
        for name in self.textures.keys() {
            let written = self.passes.iter().any(|pass| writes(pass, name));
            self.require(written, name, format!("no pass writes texture `{name}`"))?;
        }
        for (name, buffer) in &self.buffers {
            self.require(
                buffer.bytes.is_some() || buffer.file.is_some(),
                name,
                format!("buffer `{name}` needs `bytes`"),
            )?;
        }
        for (index, pass) in self.passes.iter().enumerate() {
            let name = &pass.name;
            self.require(
                !pass.write.is_empty() || pass.library.is_some(),
                name,
                format!("pass `{name}` has no `write`"),
            )?;
            if let (Some(vertex), None) = (&pass.vertex, pass.clip) {
                let message = "one `gl_Position` lands on opposite rows in GL and wgpu, so a pass with its own vertex shader must declare its clip spaces";
                let help = "add `clip = { upstream = \"gl\", host = \"webgpu\" }`";
                return Err(self.error(vertex.span(), message).help(help));
            }
            let reads = pass
                .read
                .iter()
                .filter(|(_, read)| read.frame != Some(Frame::Previous));
            for (binding, read) in reads {
                let message = format!(
                    "`{binding}` reads `{}` while pass `{name}` writes it",
                    read.resource
                );
                // A pass may read one level or layer and write another.
                let overlaps = |write: &crate::Write| {
                    let is_apart = |ours: &Option<Text>, theirs| ours.is_some() && ours != theirs;
                    write.resource == read.resource
                        && !is_apart(&read.level, &write.level)
                        && !is_apart(&read.layer, &write.layer)
                };
                if pass.write.values().any(overlaps) {
                    return Err(self
                        .error(binding.span(), message)
                        .help("history is read with `frame = \"previous\"`"));
                }
                self.check_written_before(index, binding, &read.resource)?;
            }
            for (binding, write) in &pass.write {
                write
                    .onto
                    .iter()
                    .try_for_each(|onto| self.check_written_before(index, binding, onto))?;
            }
        }
        Ok(())
    }

    fn check_written_before(&self, pass: usize, binding: &Text, texture: &Text) -> Checked {
        let mut earlier = self.passes[..pass]
            .iter()
            .flat_map(|pass| pass.write.values());
        let is_kept = self
            .textures
            .get(texture)
            .is_none_or(|texture| texture.keep);
        if is_kept || earlier.any(|write| write.resource == *texture) {
            return Ok(());
        }
        Err(self
            .error(
                binding.span(),
                format!("`{binding}` reads `{texture}` before any pass writes it"),
            )
            .help("reorder the passes, or read history with `frame = \"previous\"`"))
    }
}
