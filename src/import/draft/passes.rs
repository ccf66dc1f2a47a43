//! The manifest's passes, and what each binding of theirs reads or writes.

use shaderport_manifest::{DEPTH_OUTPUT, Filter, Frame, Role, UNCONFIRMED};
use shaderport_translate::Stage;

use super::document::inline;
use super::graph::BindingId;
use super::model::{Noted, Pass, Wire, derived, guessed, stated};
use super::shaders::UpstreamShader;
use super::wiring::FrameDraft;
use super::{buffers, roles, vertex};
use crate::import::flow::Estimate;

impl FrameDraft<'_> {
    pub fn passes(&self) -> Vec<Pass> {
        (0..self.graph.passes.len())
            .map(|index| self.pass(index))
            .collect()
    }

    fn pass(&self, index: usize) -> Pass {
        let (graph, upstream) = (self.graph, &self.graph.passes[index]);
        let mut pass = Pass::named(&upstream.name);
        match upstream.shader.stage {
            Stage::Compute => pass.compute = Some(upstream.shader.file.clone()),
            _ => pass.fragment = Some(upstream.shader.file.clone()),
        }
        pass.entry = upstream.shader.entry.clone().filter(|name| name != "main");
        if graph.unordered.contains(&index) {
            pass.notes.push(format!(
                "{UNCONFIRMED} no texture or buffer is known to put this pass after `{}`",
                graph.passes[index - 1].name
            ));
        }
        let guard = |shader: &UpstreamShader| {
            let defined = inline([(shader.guard.as_deref()?, 1)]);
            Some(derived(defined, "the file holds both stages"))
        };
        pass.vertex_defines = vertex::needed(upstream).and_then(guard);
        pass.fragment_defines = guard(&upstream.shader);
        match (vertex::needed(upstream), &upstream.vertex) {
            (Some(own), _) => vertex::fill(&mut pass, upstream, own, self.draw(index)),
            (None, Some(plain)) => pass.notes.push(format!(
                "{} only covers the target and hands on its UV, as the generated triangle does.",
                plain.file
            )),
            (None, None) => {}
        }
        pass.dispatch = self.dispatch(index);
        for at in graph.reads().filter(|at| at.0 == index) {
            pass.read.insert(graph.read(at).name.clone(), self.read(at));
        }
        for at in graph.writes().filter(|at| at.0 == index) {
            pass.write
                .insert(graph.write(at).name.clone(), self.write(at));
        }
        if let Some(depth) = self.depth_texture(index) {
            pass.write
                .insert(DEPTH_OUTPUT.into(), stated(Wire::to(&depth)));
        }
        for used in buffers::of_pass(upstream) {
            let wires = if used.is_written {
                &mut pass.write
            } else {
                &mut pass.read
            };
            wires.insert(
                used.block.glsl_name.clone(),
                stated(Wire::to(&used.name(graph))),
            );
        }
        pass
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

    fn write(&self, at: BindingId) -> Noted<Wire> {
        let mut wire = Wire::to(&self.textures[&self.graph.owner(at)]);
        if let Some(input) = self.in_place.get(&at) {
            wire.onto = Some(input.clone());
            match self.inputs.contains_key(input) {
                true => guessed(wire, "its name says that it is changed in place"),
                false => derived(wire, "it is changed in place"),
            }
        } else if let Some(level) = self.graph.parts.get(&at).and_then(|part| part.level) {
            wire.level = Some(level);
            match self.graph.write(at).words.first_number() {
                Some(_) => derived(wire, "its name says so"),
                None => guessed(wire, "its name has no level's number"),
            }
        } else if self.only_resets(at) {
            wire.resets = Some(true);
            derived(wire, "it stores nothing there but a constant")
        } else {
            stated(wire)
        }
    }

    fn read(&self, at: BindingId) -> Noted<Wire> {
        let binding = self.graph.read(at);
        let Some(link) = self.graph.links.get(&at) else {
            let input = self.inputs.iter().find(|(_, reads)| reads.contains(&at));
            return stated(Wire::to(input.map_or(&binding.name, |(input, _)| input)));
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

        let mut wire = Wire::to(&self.textures[&link.from]);
        wire.frame = link.previous_frame.then_some(Frame::Previous);
        let mut evidence = link.evidence.clone();
        let is_sampled = binding.has_own_sampler();
        if is_sampled && carries_motion {
            evidence += "; unfiltered, since it carries motion";
        } else if is_sampled && self.graph.write(link.from).is_filterable() {
            wire.filter = Some(Filter::Linear);
            evidence += "; filtered, since it is sampled";
        }
        match link.is_guess || is_sampled {
            true => guessed(wire, evidence),
            false => derived(wire, evidence),
        }
    }
}
