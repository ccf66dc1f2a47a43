//! Exposure. Under `--host color=hdr` the host gives and wants linear radiance, and upstream works on compressed colour.

use itertools::Itertools;
use shaderport_manifest::Role;
use toml::Value;

use super::document::inline;
use super::graph::BindingId;
use super::model::{Draft, Texture, Wire, derived, guessed, stated};
use super::rewrites::Drafted;
use super::wiring::FrameDraft;
use crate::import::flow::ReadKind;

/// The output that the rewrite adds, where upstream's own must stay compressed.
const EXPANDED: &str = "ExpandedResult";

pub fn compressed() -> Value {
    inline([("tone", "compressed"), ("exposure", "frame")])
}

impl FrameDraft<'_> {
    pub fn is_compressed(&self, role: Role) -> bool {
        self.host.hdr_color && matches!(role, Role::Color | Role::OpaqueColor)
    }

    fn compressed_reads(&self) -> impl Iterator<Item = BindingId> {
        let inputs = self
            .roles
            .iter()
            .filter(|(_, role)| self.is_compressed(role.value));
        inputs.flat_map(|(input, _)| self.inputs[input].iter().copied())
    }

    /// The result, if the host wants it expanded.
    fn expanded(&self) -> Option<BindingId> {
        self.compressed_reads().next().and(self.graph.result())
    }

    /// The result, if it must be expanded into a second texture because a pass reads the compressed one again.
    fn expanded_apart(&self) -> Option<BindingId> {
        (self.expanded()).filter(|result| {
            self.graph.readers(*result).next().is_some() || self.graph.write(*result).is_updated()
        })
    }

    pub fn exposure_rewrite(&self) -> Option<Drafted> {
        let reads = || self.compressed_reads().map(|at| self.graph.read(at));
        let names = reads()
            .map(|read| read.name.as_str())
            .unique()
            .collect_vec();
        let mut set: Vec<(&str, Value)> = vec![("exposure", "frame".into())];
        let output = self.expanded().map(|result| &self.graph.write(result).name);
        set.extend(output.map(|output| ("output", output.as_str().into())));
        set.extend(self.expanded_apart().map(|_| ("target", EXPANDED.into())));
        let is_sampled = reads().any(|read| read.is_read_by(ReadKind::Sample));
        set.extend(is_sampled.then(|| ("after-filtering", true.into())));
        let rewrite = Drafted::using("exposure", &names, set);
        (!names.is_empty()).then_some(rewrite)
    }

    /// A port that scales its history by the change in exposure, and is not told the exposure itself, works on exposed colour.
    fn fill_pre_exposure(&self, draft: &mut Draft) {
        let has =
            |value: &str| (draft.uniforms.values()).any(|own| own.value.as_str() == Some(value));
        if !has("exposure / previous_exposure") || has("exposure") {
            return;
        }
        let is_color = |input: &&mut Texture| {
            let role = input.input_role.as_ref().map(|role| role.value);
            matches!(role, Some(Role::Color | Role::OpaqueColor))
        };
        let results = draft.textures.values_mut().filter(|own| own.role.is_some());
        for picture in draft.inputs.values_mut().filter(is_color).chain(results) {
            let evidence = "a uniform scales history by the change in exposure";
            picture.upstream = Some(guessed(inline([("exposure", "frame")]), evidence));
        }
    }

    /// Gives the result its conventions in a draft that is otherwise whole.
    pub fn fill_exposure(&self, draft: &mut Draft) {
        if self.compressed_reads().next().is_some() {
            let exposure = derived("exposure", "the `exposure` rewrite adds it");
            draft.uniforms.insert("frameExposure".into(), exposure);
        }
        let Some(result) = self.expanded() else {
            return self.fill_pre_exposure(draft);
        };
        let name = &self.textures[&result];
        let texture = draft.texture(name);
        texture.upstream = Some(stated(compressed()));
        if self.expanded_apart().is_none() {
            texture.host = Some("linear".into());
            return;
        }
        let linear = Texture {
            from: Some(derived(name, "that is read again, so it stays compressed")),
            size: texture.size.clone().map(|size| stated(size.value)),
            format: texture.format.clone().map(|format| stated(format.value)),
            host: Some("linear".into()),
            role: texture.role.take(),
            ..Texture::default()
        };
        let linear_name = format!("{name}-linear");
        (draft.passes[result.0].write).insert(EXPANDED.into(), stated(Wire::to(&linear_name)));
        draft.textures.insert(linear_name, linear);
    }
}
