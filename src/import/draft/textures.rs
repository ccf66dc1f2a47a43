//! The textures that passes write.

use naga::ScalarKind;
use shaderport_ir::code::op::Op;
use shaderport_manifest::{Draw, Format, Role, TextureRole};

use super::document::{list, number};
use super::graph::BindingId;
use super::model::{Draft, Noted, Texture, derived, guessed, stated};
use super::samplers;
use super::sizes::whole_size;
use super::wiring::{FrameDraft, is_first_texel};

/// The level at which core WebGPU's widest texture, 8192, is one texel.
pub const LAST_LEVEL: u32 = 13;

impl FrameDraft<'_> {
    pub fn fill_textures(&self, draft: &mut Draft) {
        for pass in 0..self.graph.passes.len() {
            for owner in self.graph.owners().filter(|owner| owner.0 == pass) {
                let texture = draft.texture(&self.textures[&owner]);
                self.fill_texture(texture, owner);
                // A runner copies the input into it, which converts nothing.
                let size = texture.size.clone().map(|size| stated(size.value));
                let format = texture.format.clone().map(|format| stated(format.value));
                if let Some(name) = self.in_place.get(&owner) {
                    let input = draft.input(name);
                    (input.size, input.format) = (size, format);
                }
            }
            if let Some(name) = self.depth_texture(pass) {
                let depth = draft.texture(&name);
                let target = self.graph.writes().find(|write| write.0 == pass);
                let size = target.and_then(|write| self.size(self.graph.owner(write)));
                let whole = whole_size(self.sizes.at_output_size[pass]);
                depth.size = Some(stated(size.map_or(whole.into(), |size| size.value)));
                depth.format = Some(guessed(Format::Depth32Float, "the pass's depth attachment"));
            }
        }
    }

    fn fill_texture(&self, texture: &mut Texture, owner: BindingId) {
        let (graph, binding) = (self.graph, self.graph.write(owner));
        let readers = || graph.readers(owner).map(|(read, _)| read);
        let declared = (binding.declared_format)
            .or_else(|| readers().find_map(|read| graph.read(read).declared_format));
        texture.size = self.size(owner);
        texture.levels = (graph.levels(owner))
            .map(|levels| guessed(levels, "its images are taken for its levels"));
        let is_filtered = readers().any(|read| {
            let mut samplers = graph.read(read).samplers.iter();
            samplers.any(|name| samplers::is_linear(graph, name))
        });
        texture.format = Some(match (declared, binding.lossless_format) {
            (Some(format), _) => derived(format, "the image's"),
            (_, Some(format)) if !is_filtered => {
                guessed(format, "it holds the element without loss")
            }
            (_, Some(_)) => guessed(
                binding.format(),
                "it is filtered, which 32-bit floats are not in core WebGPU",
            ),
            _ => guessed(binding.format(), "the shader does not say"),
        });
        if graph.result() == Some(owner) {
            texture.role = Some(derived(TextureRole::Result, "the last pass writes it"));
        }
        texture.outside = self.outside(readers());
        self.fill_start(texture, owner);
    }

    /// `None` leaves a cube or a volume to the oracle's default.
    pub fn size(&self, owner: BindingId) -> Option<Noted> {
        let binding = self.graph.write(owner);
        let is_output_sized = self.sizes.is_output_sized(self.graph, owner);
        let whole = whole_size(is_output_sized);
        if !binding.shape.is_flat() {
            return None;
        }
        Some(
            if is_first_texel(binding.usage.stores.iter()) && self.graph.levels(owner).is_none() {
                derived(list([1, 1]), "only its first texel is written")
            } else if let Some(size) = self.scales.of_texture(owner, is_output_sized) {
                size
            } else if self.graph.levels(owner).is_some() {
                let evidence = "a chain that a pass builds usually starts at half size";
                guessed(format!("{whole} / 2"), evidence)
            } else if let Some((_, Some(level))) = binding.words.mip_level() {
                let divisor = 1u32 << level.min(LAST_LEVEL);
                guessed(format!("{whole} / {divisor}"), "it is named as a level")
            } else {
                let evidence = match &self.sizes.scaling {
                    Some(evidence) if is_output_sized => evidence,
                    Some(_) => "its pass does not work at the output's size",
                    None => "no read or store tells its size",
                };
                guessed(whole, evidence)
            },
        )
    }

    /// What the texture holds when a frame starts.
    fn fill_start(&self, texture: &mut Texture, owner: BindingId) {
        let graph = self.graph;
        let first = graph.writers(owner).next().unwrap_or(owner);
        let last = graph.writers(owner).last().unwrap_or(owner);
        let name = |write: BindingId| &graph.passes[write.0].name;
        let cleared_to = graph.write(last).constant().filter(|_| last.0 != first.0);
        if cleared_to.is_some() {
            let evidence = format!("`{}` clears it for the next frame", name(last));
            texture.keep = Some(derived(true, evidence));
        } else if graph.write(first).is_updated()
            && graph.levels(owner).is_none()
            && !self.in_place.contains_key(&first)
        {
            let evidence = format!(
                "`{}` reads it before anything is known to write it",
                name(first)
            );
            texture.keep = Some(guessed(true, evidence));
        }
        let is_carried_on = texture.keep.is_some() && cleared_to.is_none();
        if self.is_temporal
            && (is_carried_on || graph.readers(owner).any(|(read, _)| graph.is_history(read)))
        {
            texture.clear_on_reset =
                Some(guessed(true, "it is history, which a cut makes worthless"));
        }
        let largest = match graph.write(owner).kind {
            ScalarKind::Uint => i64::from(u32::MAX),
            _ => i32::MAX.into(),
        };
        let as_upstream = |value: toml::Value| Some(derived(value, "as upstream clears it"));
        texture.clear_value = match (cleared_to, graph.write(first).usage.atomic) {
            (Some(0.0), _) => None,
            (Some(value), _) if value.fract() == 0.0 => as_upstream((value as i64).into()),
            (Some(value), _) => as_upstream(number(value)),
            (None, Some(Some(Op::Min))) if self.stores_bits_of_depth(first) => Some(guessed(
                "floatBitsToUint(1.0)",
                "its atomic keeps the least of depths, which end at 1",
            )),
            (None, Some(Some(Op::Min | Op::And))) => {
                Some(guessed(largest, "its atomic would never change a zero"))
            }
            (None, _) => None,
        };
    }

    fn stores_bits_of_depth(&self, write: BindingId) -> bool {
        let stored = self.graph.write(write).usage.written.first();
        let read =
            stored.and_then(|stored| self.graph.read_by_key(write.0, stored.bits_of.as_ref()?));
        let role = read.and_then(|read| self.roles.get(&self.graph.read(read).name));
        role.is_some_and(|role| role.value == Role::Depth)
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
