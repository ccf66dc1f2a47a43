//! Each pass by itself: its shaders, and the names that it is wired to.

use std::collections::HashSet;

use super::Checked;
use crate::{DEPTH_OUTPUT, Indirect, MAX_FRAMES_AGO, Manifest, Pass, Read, Text};

impl Manifest {
    pub(super) fn check_pass(&self, pass: &Pass) -> Checked {
        let name = &pass.name;
        self.check_plain_name(name)?;
        let kinds = [&pass.fragment, &pass.compute, &pass.library];
        let one_stage = kinds.into_iter().flatten().count() == 1;
        self.require(
            one_stage,
            name,
            format!("pass `{name}` needs either `fragment` or `compute`, or else `library`"),
        )?;
        (pass.files().chain(pass.spirv_files()))
            .try_for_each(|file| self.check_inside(file, "the upstream folder"))?;
        let is_unwired = pass.vertex.is_none() && pass.read.is_empty() && pass.write.is_empty();
        let message = "a `library` has no `vertex`, `read` or `write`";
        self.require(pass.library.is_none() || is_unwired, name, message)?;
        if let Some(key) = pass.entry.as_ref().or(pass.spirv.as_ref()) {
            let message = "a `library` has no `entry` or `spirv`";
            self.require(pass.library.is_none(), key, message)?;
        }
        if let Some(key) = pass.vertex_entry.as_ref().or(pass.vertex_spirv.as_ref()) {
            let message = "`vertex-entry` and `vertex-spirv` need a `vertex` shader";
            self.require(pass.vertex.is_some(), key, message)?;
        }
        for entry in pass.entry.iter().chain(&pass.vertex_entry) {
            let is_name = entry
                .chars()
                .all(|c| c.is_alphanumeric() || "_:".contains(c));
            let message = format!("`{entry}` is not the name of a function");
            self.require(is_name && !entry.is_empty(), entry, message)?;
        }
        let draws = pass.clip.is_some() || pass.draw.is_some() || pass.vertex_count.is_some();
        let draws = draws
            || pass.instances.is_some()
            || !pass.attributes.is_empty()
            || !pass.vertex_defines.is_empty();
        let message = "`clip`, `draw`, `vertex-count`, `instances`, `vertex-defines` and `attribute` need a `vertex` shader";
        self.require(!draws || pass.vertex.is_some(), name, message)?;
        self.require(
            pass.fragment_defines.is_empty() || pass.fragment.is_some(),
            name,
            "`fragment-defines` needs a `fragment` shader",
        )?;
        match (&pass.compute, &pass.vertex, &pass.dispatch) {
            (Some(_), Some(vertex), _) => {
                self.require(false, vertex, "a compute pass has no vertex shader")?
            }
            (None, _, Some(dispatch)) => {
                self.require(false, dispatch, "only a compute pass is dispatched")?
            }
            _ => {}
        }
        self.check_indirect(pass)?;
        (pass.read.iter()).try_for_each(|(binding, read)| self.check_read(binding, read))?;
        for (binding, write) in &pass.write {
            let written = self.textures.keys().chain(self.buffers.keys());
            self.check_known("texture or buffer", &write.resource, written)?;
            let message =
                format!("`{binding}` is under both `read` and `write`; `write` allows both");
            self.require(!pass.read.contains_key(binding), binding, message)?;
            let blends = write.blend.is_some() && pass.compute.is_some();
            self.require(!blends, binding, "a compute pass cannot blend")?;
            let is_depth = binding.as_str() == DEPTH_OUTPUT;
            let message = format!("only `{DEPTH_OUTPUT}` takes a `compare`");
            self.require(is_depth || write.compare.is_none(), binding, message)?;
            let can_test = pass.compute.is_none() && write.blend.is_none();
            self.require(
                !is_depth || can_test,
                binding,
                "only a draw has depth, and it is not blended",
            )?;
            if let Some(onto) = &write.onto {
                let message = "a pass with `each-level` cannot write `onto`";
                self.require(pass.each_level.is_none(), onto, message)?;
            }
            if let Some(otherwise) = &write.otherwise {
                let holds = pass.when.is_some() && self.textures.contains_key(&write.resource);
                self.require(
                    holds,
                    otherwise,
                    "`otherwise` is for a texture, in a pass with a `when`",
                )?;
            }
            let textures = || self.inputs.keys().chain(self.textures.keys());
            (write.sources())
                .try_for_each(|own| self.check_known("input or texture", own, textures()))?;
        }
        let mut parts = HashSet::new();
        pass.write.values().try_for_each(|write| {
            let is_new = parts.insert((&write.resource, &write.level, &write.layer));
            let message = format!("a second target of this pass is named `{}`", write.resource);
            self.require(is_new, &write.resource, message)
        })
    }

    fn check_read(&self, binding: &Text, read: &Read) -> Checked {
        let name = &read.resource;
        self.check_known("input, texture or buffer", name, self.resource_names())?;
        let Some(frames) = read.frames_ago else {
            return Ok(());
        };
        let holds = (1..=MAX_FRAMES_AGO).contains(&frames) && read.frame.is_none();
        let message = format!(
            "`frames-ago` is from 1 to the limit of {MAX_FRAMES_AGO}, and takes the place of `frame`"
        );
        self.require(holds, binding, message)?;
        // Only the exposures of this frame and the last are facts.
        let sides = self
            .textures
            .get(name)
            .and_then(|own| Some([own.host.as_ref()?, &own.upstream]));
        let is_exposed = sides
            .iter()
            .flatten()
            .any(|side| side.exposure.as_deref() == Some("frame"));
        let message = format!(
            "a convention of `{name}` follows the frame's exposure, so only the previous frame can be read"
        );
        self.require(frames == 1 || !is_exposed, binding, message)
    }

    fn check_indirect(&self, pass: &Pass) -> Checked {
        let Some(Indirect { buffer, offset }) = &pass.indirect else {
            return Ok(());
        };
        self.check_known("buffer", buffer, self.buffers.keys())?;
        let problem = if pass.dispatch.is_some() || pass.vertex_count.or(pass.instances).is_some() {
            "`indirect` takes the place of `dispatch`, `vertex-count` and `instances`"
        } else if pass.compute.is_none() && pass.vertex.is_none() {
            "an `indirect` draw needs a `vertex` shader"
        } else if !offset.is_multiple_of(4) {
            "the `offset` of `indirect` must be a multiple of 4"
        } else if pass.writes(buffer) {
            "a pass cannot write the buffer that holds its own `indirect` arguments"
        } else {
            return Ok(());
        };
        self.require(false, buffer, problem)
    }
}
