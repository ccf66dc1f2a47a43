//! The textures that passes write.

use naga::ScalarKind;
use shaderport_ir::code::op::Op;
use shaderport_manifest::Draw;
use toml_edit::{Item, Table};

use super::bindings::BindingShape;
use super::document::{Annotated, Guess, UNCONFIRMED, list, number};
use super::graph::BindingId;
use super::sizes::whole_size;
use super::wiring::{FrameDraft, is_first_texel};

/// The level at which core WebGPU's widest texture, 8192, is one texel.
pub const LAST_LEVEL: u32 = 13;

impl FrameDraft<'_> {
    pub fn write_textures(&self, textures: &mut Table) {
        for pass in 0..self.graph.passes.len() {
            for owner in self.graph.owners().filter(|owner| owner.0 == pass) {
                textures.insert(&self.textures[&owner], Item::Table(self.texture(owner)));
            }
            if let Some(name) = self.depth_texture(pass) {
                let table = textures.section(&name);
                if self.sizes.at_output_size[pass] {
                    table.set("size", "output");
                }
                table.guess("format", "depth32float", "the pass's depth attachment");
            }
        }
    }

    fn texture(&self, owner: BindingId) -> Table {
        let (graph, mut table) = (self.graph, Table::new());
        let binding = graph.write(owner);
        if let Some(size) = self.size(owner) {
            table.guess("size", size.value, &size.evidence);
        }
        if let Some(levels) = graph.levels(owner) {
            table.guess("levels", i64::from(levels), "its images are its levels");
        }
        let readers = || graph.readers(owner).map(|(read, _)| read);
        let declared = (binding.declared_format)
            .or_else(|| readers().find_map(|read| graph.read(read).declared_format));
        let evidence = declared.map_or("GLSL does not say; use the host's", |_| "the image's");
        table.guess(
            "format",
            declared.unwrap_or(binding.format()).name(),
            evidence,
        );
        if graph.result() == Some(owner) {
            table.guess("role", "result", "the last pass writes it");
        }
        self.write_start(&mut table, owner);
        self.write_outside(&mut table, readers());
        table
    }

    /// `None` leaves a cube or a volume to the oracle's default.
    pub fn size(&self, owner: BindingId) -> Option<Guess> {
        let binding = self.graph.write(owner);
        let is_output_sized = self.sizes.is_output_sized(self.graph, owner);
        let whole = whole_size(is_output_sized);
        let is_one_texel = is_first_texel(binding.usage.stores.iter());
        Some(if self.graph.levels(owner).is_some() {
            let evidence =
                format!("{UNCONFIRMED} a chain that a pass builds usually starts at half size");
            Guess::new(format!("{whole} / 2"), evidence)
        } else if binding.shape != BindingShape::PLAIN {
            return None;
        } else if let Some((_, Some(level))) = binding.words.mip_level() {
            Guess::new(
                format!("{whole} / {}", 1u32 << level.min(LAST_LEVEL)),
                "it is named as a level",
            )
        } else if is_one_texel {
            Guess::new(list([1, 1]), "only its first texel is written")
        } else {
            Guess::new(
                whole,
                match &self.sizes.scaling {
                    Some(evidence) if is_output_sized => evidence,
                    Some(_) => "its pass does not work at the output's size",
                    None => "the shaders know of one size only",
                },
            )
        })
    }

    /// What the texture holds when a frame starts.
    fn write_start(&self, table: &mut Table, owner: BindingId) {
        let graph = self.graph;
        let first = graph.writers(owner).next().unwrap_or(owner);
        let last = graph.writers(owner).last().unwrap_or(owner);
        let name = |write: BindingId| &graph.passes[write.0].name;
        let cleared_to = graph.write(last).constant().filter(|_| last.0 != first.0);
        if cleared_to.is_some() {
            table.guess(
                "keep",
                true,
                &format!("`{}` clears it for the next frame", name(last)),
            );
        } else if graph.write(first).is_updated()
            && graph.levels(owner).is_none()
            && !self.in_place.contains_key(&first)
        {
            table.guess(
                "keep",
                true,
                &format!(
                    "`{}` reads it before anything is known to write it",
                    name(first)
                ),
            );
        }
        let largest = if graph.write(owner).kind == ScalarKind::Uint {
            i64::from(u32::MAX)
        } else {
            i32::MAX.into()
        };
        match (cleared_to, graph.write(first).usage.atomic) {
            (Some(0.0), _) => {}
            (Some(value), _) if value.fract() == 0.0 => {
                table.guess("clear-value", value as i64, "as upstream clears it")
            }
            (Some(value), _) => table.guess("clear-value", number(value), "as upstream clears it"),
            (None, Some(Some(Op::Min | Op::And))) => {
                table.guess(
                    "clear-value",
                    largest,
                    "its atomic would never change a zero",
                );
            }
            (None, _) => {}
        }
    }

    /// The name of the depth attachment of a pass that needs one.
    pub fn depth_texture(&self, pass: usize) -> Option<String> {
        let own = &self.graph.passes[pass];
        let has_no_target = own.shader.stage == shaderport_translate::Stage::Fragment
            && own.shader.interface.reflection.outputs.is_empty();
        let needs_one = own.writes_depth() || has_no_target || self.draw(pass) == Draw::Mesh;
        needs_one.then(|| format!("{}-depth", self.graph.passes[pass].name))
    }
}
