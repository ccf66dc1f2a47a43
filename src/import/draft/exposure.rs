//! `--host color=hdr`: the host gives and wants linear radiance, and upstream works on compressed colour.

use itertools::Itertools;
use shaderport_manifest::Role;
use toml_edit::{Table, Value};

use super::document::{Annotated, inline};
use super::graph::BindingId;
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
            .filter(|(_, (role, _))| self.is_compressed(*role));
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
        set.extend(output.map(|output| ("output", output.into())));
        set.extend(self.expanded_apart().map(|_| ("target", EXPANDED.into())));
        let is_sampled = reads().any(|read| read.is_read_by(ReadKind::Sample));
        set.extend(is_sampled.then(|| ("after-filtering", true.into())));
        let rewrite = Drafted::using("exposure", &names, set);
        (!names.is_empty()).then_some(rewrite)
    }

    /// Gives the result its conventions in a draft that is otherwise whole.
    pub fn write_exposure(&self, draft: &mut Table) {
        if self.compressed_reads().next().is_some() {
            (draft.section("uniforms")).guess(
                "frameExposure",
                "exposure",
                "the `exposure` rewrite adds it",
            );
        }
        let Some(result) = self.expanded() else {
            return;
        };
        let name = &self.textures[&result];
        let table = draft.section("texture").section(name);
        table.set("upstream", compressed());
        if self.expanded_apart().is_none() {
            return table.set("host", "linear");
        }
        table.remove("role");
        let [size, format] = ["size", "format"].map(|key| {
            table
                .get(key)
                .and_then(|item| item.as_str())
                .map(str::to_owned)
        });
        let linear_name = format!("{name}-linear");
        let linear = draft.section("texture").section(&linear_name);
        linear.guess("from", name, "that is read again, so it stays compressed");
        size.inspect(|size| linear.set("size", size));
        format.inspect(|format| linear.set("format", format));
        linear.set("host", "linear");
        linear.set("role", "result");
        let pass = draft["pass"]
            .as_array_of_tables_mut()
            .and_then(|passes| passes.iter_mut().last());
        pass.into_iter()
            .for_each(|pass| pass.dotted("write").set(EXPANDED, &linear_name));
    }
}
