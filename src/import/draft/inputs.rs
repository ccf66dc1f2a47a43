//! The manifest's inputs, and the rewrites that bridge the host's conventions to upstream's.

use itertools::Itertools;
use naga::ScalarKind;
use shaderport_manifest::{Filter, Format, Outside, Role, UNCONFIRMED};

use super::bindings::{BindingKind, TextureBinding};
use super::document::{ask, list};
use super::graph::BindingId;
use super::model::{Draft, Noted, Texture, derived, guessed, stated};
use super::rewrites::Drafted;
use super::vocabulary::WORDS;
use super::wiring::{FrameDraft, is_first_texel};
use super::{exposure, roles, samplers};
use crate::import::flow::ReadKind;

impl FrameDraft<'_> {
    /// Fills in the inputs, and gives the rewrites that their conventions call for.
    pub fn fill_inputs(&self, draft: &mut Draft) -> Vec<Drafted> {
        let (mut rewrites, mut flipped_depths) = (Vec::new(), Vec::new());
        for (name, reads) in &self.inputs {
            let input = draft.input(name);
            let bindings = reads.iter().map(|at| self.graph.read(*at)).collect_vec();
            input.input_role = self.roles.get(name).cloned();
            let name = bindings[0].name.as_str();
            let role = input.input_role.as_ref().map(|role| role.value);
            self.fill_storage(input, &bindings, role);
            match role {
                Some(Role::Depth) => {
                    flipped_depths.extend(self.fill_depth(input, name).then_some(name))
                }
                Some(Role::Motion) => rewrites.extend(self.fill_motion(input, name)),
                Some(role) if self.is_compressed(role) => {
                    input.upstream = Some(guessed(
                        exposure::compressed(),
                        "--host says only that it differs",
                    ));
                    input.host = Some("linear".into());
                }
                Some(_) => {}
                None => {
                    input.size = reads.iter().find_map(|at| self.scales.of_input(*at));
                    self.fill_contents(input, &bindings);
                }
            }
            input.outside = self.outside(reads.iter().copied());
        }
        if !flipped_depths.is_empty() {
            let mut rewrite = Drafted::using("reversed-depth", &flipped_depths, Vec::new());
            if self.host.reversed_depth == Some(false) {
                rewrite.name = "standard-depth";
                rewrite.why = Some("The host's near plane is at 0.");
            }
            rewrites.insert(0, rewrite);
        }
        rewrites
    }

    /// For an input with no role, which otherwise gets a seeded pattern.
    fn fill_contents(&self, input: &mut Texture, reads: &[&TextureBinding]) {
        let accesses = reads.iter().flat_map(|read| &read.usage.reads);
        let is_one_texel = is_first_texel(accesses) && self.is_temporal;
        if is_one_texel {
            input.size = Some(derived(list([1, 1]), "only its first texel is read"));
        }
        if is_one_texel && reads[0].words.has(&WORDS.texture.exposure) {
            input.value = Some(guessed(1, "the scenes' colour is exposed already"));
        } else if self.is_temporal {
            input.notes.push(format!("{UNCONFIRMED} a seeded pattern here may spoil the picture. Give its `file`, `value` or `role`."));
        }
    }

    /// Its format, levels and filter. The oracle takes its dimension and length from the shaders.
    fn fill_storage(&self, input: &mut Texture, reads: &[&TextureBinding], role: Option<Role>) {
        let binding = reads[0];
        let mut separate = reads.iter().flat_map(|read| &read.samplers);
        let is_blended = separate.any(|sampler| samplers::is_linear(self.graph, sampler));
        let filterable = |format| Some(guessed(format, "a linear sampler reads it"));
        input.format = match role {
            _ if binding.declared_format.is_some() => Some(stated(binding.format())),
            _ if binding.kind != ScalarKind::Float || binding.bound_as == BindingKind::Shadow => {
                Some(guessed(binding.format(), "the shader does not say"))
            }
            Some(Role::Depth) if is_blended => filterable(Format::R16Float),
            Some(Role::Motion) if is_blended => filterable(Format::Rg16Float),
            _ => None,
        };
        let mut accesses = reads.iter().flat_map(|read| &read.usage.reads);
        if role.is_none()
            && binding.shape.can_have_levels()
            && accesses.any(|read| read.picks_level)
        {
            input.levels = Some(derived("all", "a read picks its level"));
        }
        let is_sampled = reads.iter().any(|read| read.has_own_sampler());
        input.filter = match role {
            _ if !is_sampled || !binding.is_filterable() => None,
            Some(Role::Depth | Role::Motion) => None,
            Some(role) if self.is_compressed(role) => Some(guessed(
                Filter::Nearest,
                "a linear filter would blend radiance, where upstream's blends compressed colour",
            )),
            _ => Some(guessed(Filter::Linear, "it is sampled")),
        };
    }

    /// Says whether the host's depth is the reverse of upstream's.
    fn fill_depth(&self, input: &mut Texture, name: &str) -> bool {
        let word = |reversed| if reversed { "reversed" } else { "standard" };
        let found = roles::depth_order(self.graph, name);
        input.upstream = match &found {
            Some((reversed, evidence)) => Some(derived(word(*reversed), evidence)),
            None if self.host.reversed_depth.is_some() || self.is_temporal => {
                let question = format!(
                    "Is the near plane at 0 (\"standard\") or at 1 (\"reversed\") in `{name}`, as upstream reads it?"
                );
                let evidence =
                    "nothing in the shaders tells; rewrites are drafted for \"standard\"";
                Some(derived(ask(&question), evidence))
            }
            None => None,
        };
        let Some(host) = self.host.reversed_depth else {
            return false;
        };
        input.host = Some(word(host).into());
        host != found.is_some_and(|(reversed, _)| reversed)
    }

    fn fill_motion(&self, input: &mut Texture, name: &str) -> Option<Drafted> {
        let Some(motion) = self.motion.as_ref().filter(|motion| motion.input == name) else {
            if self.host.motion_in_pixels.is_some() || self.is_temporal {
                let question = format!(
                    "How does upstream store motion in `{name}`? Give such as {{ units = \"ndc\", y = \"down\" }}. If the host's differs, add `host` and a `uv-motion` or `pixel-motion` rewrite."
                );
                let evidence = "it could not be followed to a read of history";
                input.upstream = Some(derived(ask(&question), evidence));
            }
            return None;
        };
        input.upstream = Some(derived(motion.encoding.convention(), motion.evidence()));
        let in_pixels = self.host.motion_in_pixels?;
        input.host = Some(motion.encoding.host_convention(in_pixels));
        motion.encoding.rewrite(name, in_pixels)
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

    pub fn outside(&self, mut reads: impl Iterator<Item = BindingId>) -> Option<Noted<Outside>> {
        let pass = &self.graph.passes[reads.find(|at| self.is_clamped(*at))?.0];
        let evidence = format!("loads in `{}` can leave it", pass.name);
        Some(derived(Outside::Clamp, evidence))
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
