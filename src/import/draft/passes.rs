//! The manifest's passes, and what each binding of theirs reads or writes.

use shaderport_manifest::{DEPTH_OUTPUT, Role};
use toml_edit::{ArrayOfTables, Table, Value};

use super::buffers;
use super::document::{Annotated, UNCONFIRMED, inline};
use super::graph::BindingId;

use super::wiring::FrameDraft;

use super::{roles, vertex};
use crate::import::flow::Estimate;

impl FrameDraft<'_> {
    pub fn passes(&self) -> ArrayOfTables {
        (0..self.graph.passes.len())
            .map(|index| self.pass(index))
            .collect()
    }

    fn pass(&self, index: usize) -> Table {
        let pass = &self.graph.passes[index];
        let mut table = Table::new();
        table.set("name", &pass.name);
        table.set(&pass.shader.stage.to_string(), &pass.shader.file);
        for shader in vertex::needed(pass).into_iter().chain([&pass.shader]) {
            if let Some(guard) = shader.guard.as_deref() {
                let key = format!("{}-defines", shader.stage);
                table.guess(&key, inline([(guard, 1)]), "the file holds both stages");
            }
        }
        match (vertex::needed(pass), &pass.vertex) {
            (Some(own), _) => vertex::write(&mut table, pass, own, self.draw(index)),
            (None, Some(plain)) => table.note(&format!(
                "{} only covers the target and hands on its UV, as the generated triangle does.",
                plain.file
            )),
            (None, None) => {}
        }
        if let Some(dispatch) = self.dispatch(index) {
            table.guess("dispatch", dispatch.value, &dispatch.evidence);
        }
        for at in self.graph.reads().filter(|at| at.0 == index) {
            self.write_read(table.dotted("read"), at);
        }
        for at in self.graph.writes().filter(|at| at.0 == index) {
            self.write_write(table.dotted("write"), at);
        }
        if let Some(depth) = self.depth_texture(index) {
            table.dotted("write").set(DEPTH_OUTPUT, depth);
        }
        for (_, buffer, written) in buffers::of_pass(pass) {
            let access = table.dotted(if written { "write" } else { "read" });
            access.set(&buffer.glsl_name, &buffer.glsl_name);
        }
        table
    }

    /// A counter that is set back, or a texture that is cleared for another pass.
    fn only_resets(&self, at: BindingId) -> bool {
        let usage = &self.graph.write(at).usage;
        let mut writers = self.graph.writers(self.graph.owner(at));
        let is_constant = usage.written.first().and_then(Estimate::known).is_some();
        match usage.atomic {
            Some(_) => usage.is_zeroed,
            None => is_constant && writers.any(|other| other.0 < at.0),
        }
    }

    fn write_write(&self, table: &mut Table, at: BindingId) {
        let name = &self.graph.write(at).name;
        let texture = (
            "texture",
            Value::from(&self.textures[&self.graph.owner(at)]),
        );
        if let Some(input) = self.in_place.get(&at) {
            table.guess(
                name,
                inline([texture, ("onto", input.into())]),
                "it is changed in place",
            );
        } else if let Some(level) = self.graph.parts.get(&at).and_then(|part| part.level) {
            let evidence = match self.graph.write(at).words.first_number() {
                Some(_) => "by its name".to_owned(),
                None => format!("{UNCONFIRMED} its name has no level's number"),
            };
            table.guess(
                name,
                inline([texture, ("level", i64::from(level).into())]),
                &evidence,
            );
        } else if self.only_resets(at) {
            let entries = [texture, ("resets", true.into())];
            table.guess(
                name,
                inline(entries),
                "it stores nothing there but a constant",
            );
        } else {
            table.set(name, texture.1);
        }
    }

    fn write_read(&self, table: &mut Table, at: BindingId) {
        let binding = self.graph.read(at);
        let name = &binding.name;
        let Some(link) = self.graph.links.get(&at) else {
            let input = self
                .inputs
                .iter()
                .find(|(_, reads)| reads.contains(&at))
                .map_or(&binding.name, |(input, _)| input);
            return table.set(name, input);
        };
        let written = &self.graph.write(link.from).usage.written;
        let is_motion = |texture: &str| {
            self.motion
                .as_ref()
                .is_some_and(|motion| motion.input == texture)
        };
        let has_motion =
            |texture: &str| is_motion(texture) || roles::by_name(texture) == Some(Role::Motion);
        let carries_motion = written.iter().any(|number| {
            number.polynomial.as_affine().is_some()
                && number.sources.iter().any(|source| has_motion(source))
        });

        let is_sampled = binding.has_own_sampler();
        let mut evidence = link.evidence.clone();
        let mut entries = vec![("texture", self.textures[&link.from].as_str())];
        entries.extend(link.previous_frame.then_some(("frame", "previous")));
        if is_sampled && carries_motion {
            evidence += "; unfiltered, since it carries motion";
        } else if is_sampled && self.graph.write(link.from).is_filterable() {
            entries.push(("filter", "linear"));
        }
        let value = if let [(_, texture)] = &entries[..] {
            (*texture).into()
        } else {
            inline(entries)
        };
        table.guess(name, value, &evidence);
    }
}
