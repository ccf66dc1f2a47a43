//! The manifest's inputs, and the rewrites that bridge the host's conventions to upstream's.

use itertools::Itertools;
use naga::ScalarKind;
use shaderport_manifest::Role;
use toml_edit::{Item, Table};

use super::bindings::{BindingKind, TextureBinding};
use super::document::{Annotated, UNCONFIRMED, ask, list};
use super::graph::BindingId;

use super::rewrites::Drafted;

use super::vocabulary::WORDS;
use super::wiring::{FrameDraft, is_first_texel};

use super::{exposure, roles, samplers};
use crate::import::flow::ReadKind;
use crate::text::word;

impl FrameDraft<'_> {
    /// Writes the inputs, and gives the rewrites that their conventions call for.
    pub fn write_inputs(&self, inputs: &mut Table) -> Vec<Drafted> {
        let (mut rewrites, mut flipped_depths) = (Vec::new(), Vec::new());
        for (name, reads) in &self.inputs {
            let mut table = Table::new();
            let bindings = reads.iter().map(|at| self.graph.read(*at)).collect_vec();
            let binding = bindings[0];
            if let Some((role, evidence)) = self.roles.get(name) {
                table.guess("role", word(role), evidence);
            }
            let role = self.roles.get(name).map(|(role, _)| *role);
            self.write_storage(&mut table, &bindings, role);
            match role {
                Some(Role::Depth) => flipped_depths.extend(
                    self.write_depth(&mut table, &binding.name)
                        .then_some(binding.name.as_str()),
                ),
                Some(Role::Motion) => rewrites.extend(self.write_motion(&mut table, &binding.name)),
                Some(role) if self.is_compressed(role) => {
                    table.guess(
                        "upstream",
                        exposure::compressed(),
                        "--host says that it differs",
                    );
                    table.set("host", "linear");
                }
                Some(_) => {}
                None => self.write_contents(&mut table, &bindings),
            }
            self.write_outside(&mut table, reads.iter().copied());
            inputs.insert(name, Item::Table(table));
        }
        for (write, name) in &self.in_place {
            let table = inputs.section(name);
            if self.sizes.is_output_sized(self.graph, *write) {
                table.set("size", "output");
            }
            table.set("format", self.graph.write(*write).format().name());
        }
        if !flipped_depths.is_empty() {
            let mut rewrite = Drafted::using("reversed-depth", &flipped_depths, Vec::new());
            if self.host.reversed_depth == Some(false) {
                rewrite.name = "standard-depth";
                rewrite.keys.set("why", "The host's near plane is at 0.");
            }
            rewrites.insert(0, rewrite);
        }
        rewrites
    }

    /// For an input with no role, which otherwise gets a seeded pattern.
    fn write_contents(&self, table: &mut Table, reads: &[&TextureBinding]) {
        let accesses = reads.iter().flat_map(|read| &read.usage.reads);
        let is_one_texel = is_first_texel(accesses) && self.is_temporal;
        if is_one_texel {
            table.guess("size", list([1, 1]), "only its first texel is read");
        }
        if is_one_texel && reads[0].words.has(&WORDS.texture.exposure) {
            table.guess(
                "value",
                1,
                &format!("{UNCONFIRMED} the scenes' colour is exposed already"),
            );
        } else if self.is_temporal {
            table.note(&format!("{UNCONFIRMED} a seeded pattern here may spoil the picture. Give its `file`, `value` or `role`."));
        }
    }

    /// Its format, levels and filter. The oracle takes its dimension and length from the shaders.
    fn write_storage(&self, table: &mut Table, reads: &[&TextureBinding], role: Option<Role>) {
        let binding = reads[0];
        let mut separate = reads.iter().flat_map(|read| &read.samplers);
        let is_blended = separate.any(|sampler| samplers::is_linear(self.graph, sampler));
        match role {
            _ if binding.declared_format.is_some()
                || binding.kind != ScalarKind::Float
                || binding.bound_as == BindingKind::Shadow =>
            {
                table.set("format", binding.format().name());
            }
            Some(Role::Depth) if is_blended => {
                table.guess("format", "r16float", "a linear sampler reads it")
            }
            Some(Role::Motion) if is_blended => {
                table.guess("format", "rg16float", "a linear sampler reads it")
            }
            _ => {}
        }
        let mut accesses = reads.iter().flat_map(|read| &read.usage.reads);
        if role.is_none()
            && binding.shape.can_have_levels()
            && accesses.any(|read| read.picks_level)
        {
            table.guess("levels", "all", "a read picks its level");
        }
        let is_sampled = reads.iter().any(|read| read.has_own_sampler());
        match role {
            _ if !is_sampled || !binding.is_filterable() => {}
            Some(Role::Depth | Role::Motion) => {}
            Some(role) if self.is_compressed(role) => {
                let evidence = format!(
                    "{UNCONFIRMED} a linear filter would blend radiance, where upstream's blends compressed colour"
                );
                table.guess("filter", "nearest", &evidence);
            }
            _ => table.guess("filter", "linear", "it is sampled"),
        }
    }

    /// Says whether the host's depth is the reverse of upstream's.
    fn write_depth(&self, table: &mut Table, name: &str) -> bool {
        let word = |reversed| if reversed { "reversed" } else { "standard" };
        let found = roles::depth_order(self.graph, name);
        match &found {
            Some((reversed, evidence)) => table.guess("upstream", word(*reversed), evidence),
            None if self.host.reversed_depth.is_some() || self.is_temporal => {
                let question = format!(
                    "Is the near plane at 0 (\"standard\") or at 1 (\"reversed\") in `{name}`, as upstream reads it?"
                );
                table.guess(
                    "upstream",
                    ask(&question),
                    "nothing in the shaders tells; rewrites are drafted for \"standard\"",
                );
            }
            None => {}
        }
        let Some(host) = self.host.reversed_depth else {
            return false;
        };
        table.set("host", word(host));
        host != found.is_some_and(|(reversed, _)| reversed)
    }

    fn write_motion(&self, table: &mut Table, name: &str) -> Option<Drafted> {
        let Some(motion) = self.motion.as_ref().filter(|motion| motion.input == name) else {
            if self.host.motion_in_pixels.is_some() || self.is_temporal {
                let question = format!(
                    "How does upstream store motion in `{name}`? Give such as {{ units = \"ndc\", y = \"down\" }}. If the host's differs, add `host` and a `uv-motion` or `pixel-motion` rewrite."
                );
                table.guess(
                    "upstream",
                    ask(&question),
                    "it could not be followed to a read of history",
                );
            }
            return None;
        };
        let (encoding, evidence) = (motion.encoding, motion.evidence());
        table.guess("upstream", encoding.convention(), &evidence);
        let in_pixels = self.host.motion_in_pixels?;
        table.set("host", encoding.host_convention(in_pixels));
        encoding.rewrite(name, in_pixels)
    }

    /// Upstream may take a stored zero for "no motion was written". Gives the channel that it tests, and the number of tests.
    pub fn motion_fallback(&self) -> Option<(usize, usize)> {
        let motion = self.motion.as_ref()?;
        let reads = self.inputs.get(&motion.input)?.iter();
        let tests = reads.flat_map(|at| self.graph.read(*at).usage.tested_above_zero.clone());
        let tests = tests
            .filter(|channel| motion.encoding.is_biased_in(*channel))
            .collect_vec();
        Some((*tests.first()?, tests.len()))
    }

    pub fn write_outside(&self, table: &mut Table, mut reads: impl Iterator<Item = BindingId>) {
        if let Some(at) = reads.find(|at| self.is_clamped(*at)) {
            table.guess(
                "outside",
                "clamp",
                &format!("loads in `{}` can leave it", self.graph.passes[at.0].name),
            );
        }
    }

    pub fn clamped_loads(&self) -> Option<Drafted> {
        let same_texture =
            |a: BindingId, b: BindingId| match (self.graph.links.get(&a), self.graph.links.get(&b))
            {
                (Some(a), Some(b)) => a.from == b.from,
                (None, None) => self.graph.read(a).name == self.graph.read(b).name,
                _ => false,
            };
        let leaving = self
            .graph
            .reads()
            .filter(|at| self.is_clamped(*at))
            .collect_vec();
        let names = (self.graph.reads())
            .filter(|at| leaving.iter().any(|other| same_texture(*at, *other)))
            .map(|at| self.graph.read(at))
            .filter(|read| read.is_read_by(ReadKind::Load));
        let names = names.map(|read| read.name.as_str()).unique().collect_vec();
        (!names.is_empty()).then(|| Drafted::using("clamped-loads", &names, Vec::new()))
    }
}
