//! The `[wgsl]` table.

use super::Checked;
use crate::{HandWrittenPass, Manifest, Pass, Text};

fn is_swizzle(letters: &str) -> bool {
    (1..=4).contains(&letters.len()) && letters.chars().all(|c| "xyzwrgba".contains(c))
}

impl Manifest {
    fn check_hand_written_pass(&self, index: usize, table: &HandWrittenPass) -> Checked {
        let pass = &self.passes[index];
        for (output, letters) in &table.channels {
            let bindings = pass.write.keys().chain(pass.read.keys());
            self.check_known("output or texture of this pass", output, bindings)?;
            self.require(
                is_swizzle(letters),
                letters,
                "channels are a swizzle such as \"zw\"",
            )?;
        }
        for (written, read) in &table.in_place {
            self.check_known("binding under `write`", written, pass.write.keys())?;
            self.check_known("binding under `read`", read, pass.read.keys())?;
            let (from, to) = (&pass.read[read], &pass.write[written]);
            self.require(
                pass.compute.is_some() && (from.age() > 0) == (from.resource == to.resource),
                read,
                "`in-place` is for a compute pass that reads another resource of this frame, or the same one of the last",
            )?;
        }
        if let Some(dispatch) = &table.dispatch {
            let is_direct = pass.compute.is_some() && pass.indirect.is_none();
            self.require(
                is_direct,
                dispatch,
                "only a compute pass that is not indirect has a `dispatch`",
            )?;
        }
        let Some(merger) = &table.merged_into else {
            return Ok(());
        };
        let later = self.passes[index + 1..]
            .iter()
            .filter(|own| self.merger_of(own).is_none());
        self.check_known(
            "later pass that is not merged itself",
            merger,
            later.map(|own| &own.name),
        )?;
        let is_inside = |own: &Pass| own.name == *merger || self.merger_of(own) == Some(merger);
        let is_needed = |name: &Text| {
            let reads = self
                .passes
                .iter()
                .flat_map(|own| own.read.values().map(move |read| (own, read)));
            let reads = Vec::from_iter(reads.filter(|(_, read)| read.resource == *name));
            let is_shown = self
                .textures
                .get(name)
                .is_some_and(|texture| texture.role.is_some());
            // No binding stands for these, so the port would be given what upstream's pass wrote.
            let is_used_by_host = self.passes.iter().any(|own| {
                let mut sources = own.write.values().flat_map(|write| write.sources());
                sources.any(|source| source == name)
                    || own.indirect.as_ref().is_some_and(|it| it.buffer == *name)
            });
            is_shown
                || is_used_by_host
                || reads.is_empty()
                || reads
                    .iter()
                    .any(|(own, read)| !is_inside(own) || read.age() > 0)
        };
        pass.write.values().try_for_each(|write| {
            let message = format!(
                "`{}` is not only for `{merger}` to read, so the port cannot do without it",
                write.resource
            );
            self.require(!is_needed(&write.resource), merger, message)
        })
    }

    fn check_part(&self, name: &Text, whole: &Text, table: &HandWrittenPass) -> Checked {
        let is_plain = |pass: &&Pass| {
            let mut writes = pass.write.values();
            writes.any(|write| self.textures.contains_key(&write.resource))
                && (pass.vertex.is_none() && pass.each_level.is_none() && pass.indirect.is_none())
                && (self.merger_of(pass).is_none() && self.merged_into(pass).is_empty())
        };
        let plain = self.passes.iter().filter(is_plain).map(|pass| &pass.name);
        self.check_known(
            "pass that covers a texture, and so can be split",
            whole,
            plain,
        )?;
        let is_new = self.passes.iter().all(|pass| pass.name != *name);
        self.require(is_new, name, "upstream has a pass of this name")?;
        self.require(!table.writes.is_empty(), name, "`part-of` needs `writes`")?;
        let has_own_shape =
            table.merged_into.is_some() || !table.in_place.is_empty() || !table.channels.is_empty();
        let message = "`part-of` goes with none of `merged-into`, `in-place` and `channels`";
        self.require(!has_own_shape, name, message)?;
        table.writes.keys().try_for_each(|texture| {
            let bindings = (self.passes.iter()).flat_map(|own| own.read.keys().chain(own.write.keys()));
            let handed_on = (self.hand_written.passes.values()).flat_map(|own| own.writes.keys());
            let taken = self.resource_names().chain(bindings).chain(handed_on);
            let message = format!("something else is called `{texture}`; choose another name, and give the port's under `names`");
            self.require(taken.filter(|own| *own == texture).count() == 1, texture, message)
        })
    }

    pub(super) fn check_hand_written(&self) -> Checked {
        if let Some(file) = &self.hand_written.file {
            self.check_inside(file, "the folder given to `--wgsl`")?;
        }
        for name in self.hand_written.keeps.iter() {
            self.check_known("rewrite", name, self.rewrites.iter().map(|own| &own.name))?;
        }
        for key in self.hand_written.premises.keys() {
            self.require(
                self.library().is_some(),
                key,
                "a premise is of a library's parameter; give a uniform or an input a `range`",
            )?;
        }
        for (name, pass) in &self.hand_written.passes {
            match &pass.part_of {
                Some(whole) => self.check_part(name, whole, pass)?,
                None => {
                    self.check_known("pass", name, self.passes.iter().map(|pass| &pass.name))?;
                    self.require(pass.writes.is_empty(), name, "`writes` needs `part-of`")?;
                }
            }
            let index = self.passes.iter().position(|own| own.name == *name);
            index
                .into_iter()
                .try_for_each(|index| self.check_hand_written_pass(index, pass))?;
            for file in pass.file.iter().chain(&pass.vertex_file) {
                self.check_inside(file, "the folder given to `--wgsl`")?;
            }
        }
        for (name, texture) in &self.hand_written.textures {
            self.check_known("texture", name, self.textures.keys())?;
            self.check_conventions(name, texture.host.iter().chain(&texture.upstream))?;
            if let Some(letters) = &texture.ignore {
                let channels = texture
                    .format
                    .unwrap_or(self.textures[name].format())
                    .channels();
                let message =
                    "`ignore` is a swizzle such as \"a\", and must leave a channel to compare";
                self.require(
                    is_swizzle(letters) && texture.ignored()[..channels].contains(&false),
                    letters,
                    message,
                )?;
            }
        }
        for (name, input) in &self.hand_written.inputs {
            self.check_known("input", name, self.inputs.keys())?;
            self.check_conventions(name, input.host.iter().chain(&input.upstream))?;
            let has_depth =
                (self.inputs.values()).any(|input| input.role == Some(crate::Role::Depth));
            self.require(
                has_depth || !input.dilated,
                name,
                "`dilated` needs an input whose role is `depth`",
            )?;
            self.require(
                input.dilated || input.neighbours.is_none(),
                name,
                "`neighbours` needs `dilated = true`",
            )?;
        }
        Ok(())
    }
}
