//! The manifest's inputs, textures, buffers and passes.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use naga::{ScalarKind, TypeInner};
use shaderport_manifest::Format;
use shaderport_translate::{Resource, ResourceKind, Stage};

use super::document::{Document, ask, inline_table, key, list, quoted};
use super::graph::{At, Graph};
use super::host::{Bridge, Encoding, Host};
use super::roles::{self, Motion, Role};
use super::shaders::{End, Pass};
use super::sizes::Sizes;
use super::vertex;
use super::words::Words;
use crate::import::flow::ReadKind;
use crate::import::interface::Interface;

pub struct Wiring<'a> {
    graph: &'a Graph,
    sizes: &'a Sizes,
    host: &'a Host,
    pub motion: Option<Motion>,
    /// Each input's reads, by its name in the manifest.
    inputs: IndexMap<String, Vec<At>>,
    /// Each write's texture.
    textures: BTreeMap<At, String>,
}

impl<'a> Wiring<'a> {
    pub fn of(graph: &'a Graph, sizes: &'a Sizes, host: &'a Host) -> Self {
        let mut inputs = IndexMap::<String, Vec<At>>::new();
        for at in graph
            .order
            .iter()
            .flat_map(|pass| graph.reads().filter(move |at| at.0 == *pass))
            .filter(|at| !graph.links.contains_key(at))
        {
            let end = graph.read(at);
            let clashes = inputs
                .get(&end.name)
                .is_some_and(|reads| format_of(graph.read(reads[0])) != format_of(end));
            let name = if clashes {
                format!("{}-{}", graph.passes[at.0].name, end.name)
            } else {
                end.name.clone()
            };
            inputs.entry(name).or_default().push(at);
        }
        let texture_name = |at: At| {
            let (name, pass) = (&graph.write(at).name, &graph.passes[at.0]);
            let is_shared = inputs.contains_key(name)
                || graph
                    .writes()
                    .any(|other| other != at && graph.write(other).name == *name);
            let is_taken = inputs.contains_key(&pass.name)
                || graph
                    .writes()
                    .any(|other| graph.write(other).name == pass.name)
                || graph
                    .passes
                    .iter()
                    .flat_map(Self::buffers)
                    .any(|(_, buffer, _)| buffer.glsl_name == pass.name);
            if !is_shared && !name.starts_with("gl_") {
                name.clone()
            } else if pass.writes.len() == 1 && !is_taken {
                pass.name.clone()
            } else {
                format!("{}-{}", pass.name, name.trim_start_matches("gl_"))
            }
        };
        let textures = graph.writes().map(|at| (at, texture_name(at))).collect();
        Self {
            graph,
            sizes,
            host,
            motion: Motion::trace(graph, sizes),
            inputs,
            textures,
        }
    }

    /// Whether it reprojects its history, so that the oracle will judge its picture too.
    pub fn is_temporal(&self) -> bool {
        let has_jitter = |pass: &Pass| {
            pass.shader
                .interface
                .flow
                .uniforms_read
                .iter()
                .any(|field| Words::of(field).has(&["jitter"]))
        };
        self.graph.reads().any(|at| self.graph.is_history(at))
            && (self.motion.is_some() || self.graph.passes.iter().any(has_jitter))
    }

    fn role(&self, reads: &[At]) -> Option<(Role, String)> {
        roles::of(self.graph, reads[0], self.motion.as_ref())
    }

    /// Writes the inputs, and gives the rewrites that their conventions call for.
    pub fn write_inputs(&self, document: &mut Document) -> Vec<Bridge> {
        let (mut bridges, mut flipped_depths) = (Vec::new(), Vec::new());
        for (name, reads) in &self.inputs {
            document.table(&format!("[input.{}]", key(name)));
            let (end, role) = (self.graph.read(reads[0]), self.role(reads));
            match &role {
                Some((role, evidence)) => document.guess("role", &quoted(role.word()), evidence),
                None => document.comment("No role: it gets a seeded pattern."),
            }
            if end.format.is_some() || end.kind != ScalarKind::Float {
                document.set("format", &quoted(format_of(end).name()));
            }
            match role {
                Some((Role::Depth, _)) => flipped_depths.extend(
                    self.write_depth(document, &end.name)
                        .then_some(end.name.as_str()),
                ),
                Some((Role::Motion, _)) => bridges.extend(self.write_motion(document, &end.name)),
                _ if reads.iter().any(|at| self.is_filtered(*at)) && is_filterable(end) => {
                    document.guess("filter", "\"linear\"", "it is sampled")
                }
                _ => {}
            }
            self.write_outside(document, reads.iter().copied());
        }
        if !flipped_depths.is_empty() {
            let mut bridge = Bridge::using("reversed-depth", &flipped_depths, &[]);
            if self.host.reversed_depth == Some(false) {
                bridge.name = "standard-depth";
                bridge
                    .keys
                    .push(("why", quoted("The host's near plane is at 0.")));
            }
            bridges.insert(0, bridge);
        }
        bridges
    }

    /// Whether the two sides differ.
    fn write_depth(&self, document: &mut Document, name: &str) -> bool {
        let word = |reversed| quoted(if reversed { "reversed" } else { "standard" });
        let found = roles::depth_order(self.graph, name);
        match &found {
            Some((reversed, evidence)) => document.guess("upstream", &word(*reversed), evidence),
            None if self.host.reversed_depth.is_some() || self.is_temporal() => {
                let question = format!(
                    "Is the near plane at 0 (\"standard\") or at 1 (\"reversed\") in `{name}`, as upstream reads it?"
                );
                document.guess(
                    "upstream",
                    &ask(&question),
                    "nothing in the shaders tells; rewrites are drafted for \"standard\"",
                );
            }
            None => {}
        }
        self.host
            .reversed_depth
            .inspect(|reversed| document.set("host", &word(*reversed)));
        self.host
            .reversed_depth
            .is_some_and(|host| host != found.is_some_and(|(reversed, _)| reversed))
    }

    fn write_motion(&self, document: &mut Document, name: &str) -> Option<Bridge> {
        let Some(motion) = self.motion.as_ref().filter(|motion| motion.input == name) else {
            if self.host.motion_in_pixels.is_some() || self.is_temporal() {
                let question = format!(
                    "How does upstream store motion in `{name}`? Give such as {{ units = \"ndc\", y = \"down\" }}. If the host's differs, add `host` and a `uv-motion` or `pixel-motion` rewrite."
                );
                document.guess(
                    "upstream",
                    &ask(&question),
                    "it could not be followed to a read of history",
                );
            }
            return None;
        };
        let encoding = Encoding::of(motion);
        let axis = |index: usize| {
            let decoding = motion.axes[index];
            format!(
                "{:+.6} * {} {:+.6}",
                decoding.slope,
                ['r', 'g', 'b', 'a'][decoding.channel],
                decoding.offset + 0.0
            )
        };
        let evidence = match motion.per_uv > 2.0 {
            true => format!(
                "it is divided by the picture's size, and `{}` is read that far away",
                motion.history
            ),
            false => format!(
                "`{}` is read at UV + ({}, {})",
                motion.history,
                axis(0),
                axis(1)
            ),
        };
        document.guess("upstream", &encoding.convention(), &evidence);
        let in_pixels = self.host.motion_in_pixels?;
        document.set("host", &encoding.host_convention(in_pixels));
        encoding.bridge(name, in_pixels)
    }

    /// The channel of the motion texture whose being zero makes upstream do without it, and how many passes test that.
    pub fn motion_fallback(&self) -> Option<(usize, usize)> {
        let motion = self
            .motion
            .as_ref()
            .filter(|motion| Encoding::of(motion).is_biased())?;
        let reads = self.inputs.get(&motion.input)?.iter();
        let tests = reads.flat_map(|at| {
            let tests = &self.graph.passes[at.0]
                .shader
                .interface
                .flow
                .tested_above_zero;
            tests
                .iter()
                .filter(|(texture, _)| **texture == *self.graph.read(*at).key)
                .map(|(_, channel)| *channel)
        });
        let tests: Vec<usize> = tests
            .filter(|channel| motion.axes.iter().any(|axis| axis.channel == *channel))
            .collect();
        Some((*tests.first()?, tests.len()))
    }

    fn is_filtered(&self, at: At) -> bool {
        let flow = &self.graph.passes[at.0].shader.interface.flow;
        flow.reads_of(&self.graph.read(at).key)
            .any(|read| read.kind == ReadKind::Sample)
    }

    fn is_clamped(&self, at: At) -> bool {
        self.host.clamped_loads && roles::may_load_outside(self.graph, self.sizes, at)
    }

    fn write_outside(&self, document: &mut Document, mut reads: impl Iterator<Item = At>) {
        if let Some(at) = reads.find(|at| self.is_clamped(*at)) {
            document.guess(
                "outside",
                "\"clamp\"",
                &format!("loads in `{}` can leave it", self.graph.passes[at.0].name),
            );
        }
    }

    /// The rewrites that do not belong to one input.
    pub fn other_bridges(&self) -> Vec<Bridge> {
        let same_texture = |a: At, b: At| match (self.graph.links.get(&a), self.graph.links.get(&b))
        {
            (Some(a), Some(b)) => a.from == b.from,
            (None, None) => self.graph.read(a).name == self.graph.read(b).name,
            _ => false,
        };
        let clamped = self.graph.reads().filter(|at| {
            self.graph
                .reads()
                .any(|other| same_texture(*at, other) && self.is_clamped(other))
        });
        let is_loaded = |at: &At| {
            self.graph.passes[at.0]
                .shader
                .interface
                .flow
                .reads_of(&self.graph.read(*at).key)
                .any(|read| read.kind == ReadKind::Load)
        };
        let names: indexmap::IndexSet<&str> = clamped
            .filter(is_loaded)
            .map(|at| self.graph.read(at).name.as_str())
            .collect();
        let mut bridges = Vec::new();
        if !names.is_empty() {
            bridges.push(Bridge::using("clamped-loads", &Vec::from_iter(names), &[]));
        }
        let flipped = self
            .graph
            .passes
            .iter()
            .filter(|pass| vertex::needed(pass).is_some_and(vertex::needs_flip));
        let of_gl = flipped.clone().filter(|pass| !vertex::is_vulkan(pass));
        for (name, passes) in [
            ("y-flip", Vec::from_iter(flipped)),
            ("gl-clip-depth", Vec::from_iter(of_gl)),
        ] {
            if !passes.is_empty() {
                let mut bridge = Bridge::using(name, &[], &[]);
                bridge
                    .keys
                    .push(("passes", list(passes.iter().map(|pass| &pass.name))));
                bridges.push(bridge);
            }
        }
        bridges
    }

    pub fn write_textures(&self, document: &mut Document) {
        for at in self
            .graph
            .order
            .iter()
            .flat_map(|pass| self.graph.writes().filter(move |at| at.0 == *pass))
        {
            let end = self.graph.write(at);
            document.table(&format!("[texture.{}]", key(&self.textures[&at])));
            match (&self.sizes.scaling, self.sizes.at_output_size[at.0]) {
                (Some(evidence), true) => document.guess("size", "\"output\"", evidence),
                (Some(_), false) => document.guess(
                    "size",
                    "\"render\"",
                    "its pass never uses the output's size",
                ),
                (None, _) => {
                    document.guess("size", "\"render\"", "the shaders know of one size only")
                }
            }
            let readers = || self.graph.readers(at).map(|(read, _)| read);
            let declared = end
                .format
                .or_else(|| readers().find_map(|read| self.graph.read(read).format));
            let evidence = if declared.is_some() {
                "the image's"
            } else {
                "GLSL does not say; use the host's"
            };
            document.guess(
                "format",
                &quoted(declared.unwrap_or(format_of(end)).name()),
                evidence,
            );
            if self.graph.result() == Some(at) {
                document.guess("role", "\"result\"", "the last pass writes it");
            }
            self.write_outside(document, readers());
        }
    }

    /// Each storage block once, and whether it is written.
    fn buffers(pass: &Pass) -> Vec<(&Interface, &Resource, bool)> {
        let mut found = IndexMap::new();
        for shader in [&pass.shader].into_iter().chain(vertex::needed(pass)) {
            for resource in &shader.interface.reflection.resources {
                if let ResourceKind::Buffer {
                    storage: true,
                    written,
                    ..
                } = resource.kind
                {
                    found.entry(&resource.glsl_name).or_insert((
                        &shader.interface,
                        resource,
                        written,
                    ));
                }
            }
        }
        found.into_values().collect()
    }

    pub fn write_buffers(&self, document: &mut Document) {
        let mut first_uses = IndexMap::new();
        for pass in self
            .graph
            .order
            .iter()
            .map(|pass| &self.graph.passes[*pass])
        {
            for (interface, buffer, _) in Self::buffers(pass) {
                first_uses
                    .entry(&buffer.glsl_name)
                    .or_insert((pass, interface, buffer));
            }
        }
        for (name, (pass, interface, buffer)) in first_uses {
            let TypeInner::Struct { members, span } = interface.inner(buffer) else {
                continue;
            };
            document.table(&format!("[buffer.{}]", key(name)));
            match members
                .last()
                .map(|last| (last.offset, &interface.module.types[last.ty].inner))
            {
                Some((
                    offset,
                    TypeInner::Array {
                        size: naga::ArraySize::Dynamic,
                        stride,
                        ..
                    },
                )) => {
                    let head = if offset == 0 {
                        String::new()
                    } else {
                        format!("{offset} + ")
                    };
                    document.guess(
                        "bytes",
                        &quoted(&format!("{head}{stride} * {}", elements(pass))),
                        "one element an invocation",
                    );
                }
                _ => document.guess("bytes", &span.to_string(), "the block's size"),
            }
            if interface.flow.buffers_read.contains(buffer.name.as_str()) {
                document.guess(
                    "range",
                    "[0, 8]",
                    &format!(
                        "seeded: `{}` reads it before anything is known to write it",
                        pass.name
                    ),
                );
            }
        }
    }

    pub fn write_passes(&self, document: &mut Document) {
        for index in self.graph.order.iter().copied() {
            let pass = &self.graph.passes[index];
            document.table("[[pass]]");
            document.set("name", &quoted(&pass.name));
            document.set(&pass.shader.stage.to_string(), &quoted(&pass.shader.file));
            for (stage, guard) in vertex::needed(pass)
                .into_iter()
                .chain([&pass.shader])
                .filter_map(|shader| Some((shader.stage, shader.guard.as_deref()?)))
            {
                document.guess(
                    &format!("{stage}-defines"),
                    &inline_table(&[(guard, "1".to_owned())]),
                    "the file holds both stages",
                );
            }
            match (vertex::needed(pass), &pass.vertex) {
                (Some(own), _) => vertex::write(document, pass, own),
                (None, Some(plain)) => document.comment(&format!("{} only covers the target and hands on its UV, as the generated triangle does.", plain.file)),
                (None, None) => {}
            }
            if pass.shader.stage == Stage::Compute && pass.writes.is_empty() {
                document.guess(
                    "dispatch",
                    &quoted(if is_flat(pass) {
                        elements(pass)
                    } else {
                        "render"
                    }),
                    "it writes no texture to take a size from",
                );
            }
            self.graph
                .reads()
                .filter(|at| at.0 == index)
                .for_each(|at| self.write_read(document, at));
            for at in self.graph.writes().filter(|at| at.0 == index) {
                document.set(
                    &format!("write.{}", key(&self.graph.write(at).name)),
                    &quoted(&self.textures[&at]),
                );
            }
            for (_, buffer, written) in Self::buffers(pass) {
                document.set(
                    &format!(
                        "{}.{}",
                        if written { "write" } else { "read" },
                        key(&buffer.glsl_name)
                    ),
                    &quoted(&buffer.glsl_name),
                );
            }
        }
    }

    fn write_read(&self, document: &mut Document, at: At) {
        let end = self.graph.read(at);
        let name = format!("read.{}", key(&end.name));
        let Some(link) = self.graph.links.get(&at) else {
            let input = self
                .inputs
                .iter()
                .find(|(_, reads)| reads.contains(&at))
                .map_or(&end.name, |(input, _)| input);
            return document.set(&name, &quoted(input));
        };
        let written = self.graph.passes[link.from.0].written(link.from.1);
        let is_motion = |texture: &str| {
            self.motion
                .as_ref()
                .is_some_and(|motion| motion.input == texture)
        };
        let has_motion =
            |texture: &str| is_motion(texture) || roles::by_name(texture) == Some(Role::Motion);
        let carries_motion = written.iter().any(|number| {
            number.form.as_affine().is_some()
                && number.sources.iter().any(|source| has_motion(source))
        });

        let mut evidence = link.evidence.clone();
        let mut entries = vec![("texture", quoted(&self.textures[&link.from]))];
        entries.extend(link.previous_frame.then(|| ("frame", quoted("previous"))));
        if self.is_filtered(at) && carries_motion {
            evidence += "; unfiltered, since it carries motion";
        } else if self.is_filtered(at) && is_filterable(self.graph.write(link.from)) {
            entries.push(("filter", quoted("linear")));
        }
        let value = if let [(_, texture)] = &entries[..] {
            texture.clone()
        } else {
            inline_table(&entries)
        };
        document.guess(&name, &value, &evidence);
    }
}

fn is_flat(pass: &Pass) -> bool {
    pass.shader
        .interface
        .reflection
        .workgroup_size
        .is_some_and(|[_, height, _]| height == 1)
        && pass.writes.is_empty()
}

/// A whole number of workgroups where the pass is one-dimensional, since such kernels often check no bounds.
fn elements(pass: &Pass) -> &'static str {
    if is_flat(pass) {
        "3072"
    } else {
        "render_size.x * render_size.y"
    }
}

fn format_of(end: &End) -> Format {
    end.format.unwrap_or(match (end.kind, end.channels) {
        (ScalarKind::Uint, 1) => Format::R32Uint,
        (ScalarKind::Uint, 2) => Format::Rg32Uint,
        (ScalarKind::Uint, _) => Format::Rgba32Uint,
        (ScalarKind::Sint, 1) => Format::R32Sint,
        (ScalarKind::Sint, 2) => Format::Rg32Sint,
        (ScalarKind::Sint, _) => Format::Rgba32Sint,
        (_, 1) => Format::R16Float,
        (_, 2) => Format::Rg16Float,
        _ => Format::Rgba16Float,
    })
}

fn is_filterable(end: &End) -> bool {
    end.kind == ScalarKind::Float && format_of(end).bits() < 32
}
