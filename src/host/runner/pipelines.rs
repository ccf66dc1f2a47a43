//! `Passes`, which holds what a runner makes once: pipelines and samplers.

use shaderport_plan::steps::SecondDispatch;
use shaderport_webgpu::layout::LayoutEntry;
use shaderport_webgpu::subgroups;

use super::code::{
    Code, Statement, array, call, construct, gpu, literal, optional, passes, record, string, tuple,
    verbatim,
};
use super::{Generator, webgpu};
use crate::host::{Binding, Feature, Pass, Sampling, Target, needs_no_loop_counter};
use crate::text::word;

/// The levels of the largest texture of core WebGPU.
const MAX_LEVELS: u64 = 14;

// A runner has the same function, to tell whether a shader is still the one that was proved.
include!("support/wgpu/hash.rs");

/// The target at each location, up to the last that the pass writes.
pub fn by_location(pass: &Pass) -> impl Iterator<Item = Option<&Target>> {
    let wired = pass.targets.iter().filter(|own| own.texture.is_some());
    let count = wired.clone().map(|own| own.slot.location + 1).max();
    (0..count.unwrap_or(0)).map(move |at| wired.clone().find(|own| own.slot.location == at))
}

/// A layout may lack what no entry point reaches, so that needs no wiring.
fn is_bound(binding: &Binding) -> bool {
    let has_images = binding.images.iter().any(|own| own.resource.is_some());
    binding.is_used || binding.is_uniform() || binding.resource.is_some() || has_images
}

/// The bindings that are in the runner's layouts.
pub fn bound_bindings(pass: &Pass) -> impl Iterator<Item = &Binding> {
    pass.bindings.iter().filter(|binding| is_bound(binding))
}

/// The constant that holds the vertex layouts of the pass that has this field.
pub fn vertices_constant(field: &str) -> String {
    format!("{}_VERTICES", field.to_uppercase())
}

impl Generator<'_> {
    pub(super) fn add_pipelines(&mut self) {
        if let Some(lanes) = &self.manifest.target.min_subgroup_size {
            let check = call("check_subgroup_size", [gpu(), literal(lanes.get_ref())]);
            (self.resources.constructor).insert(0, Statement::Do(check.tried()));
        }
        for (index, pass) in self.description.passes.iter().enumerate() {
            let entries = pass.layout().into_iter().zip(&pass.bindings);
            let entries = entries.filter_map(|(entry, own)| is_bound(own).then_some(entry));
            let second = self.description.plan.steps.passes[index].second_dispatch;
            let entries = entries.chain(second.and_then(SecondDispatch::layout_entry));
            let mut bindings = self.bindings(index, entries);
            if let size @ 1.. = pass.immediate_size() {
                bindings = bindings.method("with_immediates", [gpu(), literal(size)]);
            }
            let mut arguments = vec![gpu(), string(&pass.name), bindings];
            let field = self.passes.names.take(&pass.name);
            let ty = if let Some(second) = second {
                arguments.push(array(self.held_back(pass, second)));
                "SplitPass"
            } else if pass.workgroup_size.is_some() {
                arguments.push(self.stage(pass, ""));
                "ComputePass"
            } else {
                let stages = array([".vert", ""].map(|own| self.stage(pass, own)));
                let vertices = self.vertices(pass, &field);
                let mirror = self.target.as_mut().and_then(|own| own.mirror.as_mut());
                if let Some(mirror) = mirror.filter(|own| own.pass == index) {
                    let made = mirror.constructor(stages.clone(), vertices.clone());
                    mirror.field = self.passes.add(&format!("{field} mirror"), "Mirror", made);
                }
                arguments.extend([stages, raster(pass, vertices)]);
                "DrawPass"
            };
            (self.passes).define(&field, ty, construct(ty, "new", arguments));
            self.passes.constructor.push(Statement::Blank);
            self.pass_fields.push(field);
        }
    }

    /// The layouts of a pipeline that runs as often as the pass at `index`. That sizes their cache of bind groups.
    pub(super) fn bindings(
        &self,
        index: usize,
        entries: impl Iterator<Item = LayoutEntry>,
    ) -> Code {
        let steps = &self.description.plan.steps.passes[index];
        let levels = steps.levels().map_or(1, |_| MAX_LEVELS);
        // A turn may pick a level or a layer of its own.
        let runs = levels * steps.turn.as_ref().map_or(1, |_| MAX_LEVELS);
        self.labelled_bindings(&self.description.passes[index].name, runs, entries)
    }

    pub(super) fn labelled_bindings(
        &self,
        label: &str,
        runs: u64,
        entries: impl Iterator<Item = LayoutEntry>,
    ) -> Code {
        let entries = array(entries.map(webgpu::layout_entry));
        construct(
            "Bindings",
            "new",
            [gpu(), string(label), literal(runs), entries.borrowed()],
        )
    }

    pub(super) fn sampler(&mut self, sampling: Sampling) -> Code {
        if let Some((_, field)) = self.samplers.iter().find(|known| known.0 == sampling) {
            return passes().field(field);
        }
        let compare = sampling.compare.map_or(String::new(), word);
        let wanted = [word(sampling.filter), word(sampling.wrap), compare].join(" ");
        let arguments = [gpu(), string(wanted.trim_end())]
            .into_iter()
            .chain(webgpu::sampling(sampling));
        let field = (self.passes).add(&wanted, "Bound", call("create_sampler", arguments));
        self.samplers.push((sampling, field.clone()));
        passes().field(&field)
    }

    /// Adds a constant that holds `wgsl`, and gives its name. Its ending keeps it apart from every `PASS_VERTICES`.
    pub(super) fn add_shader(
        &mut self,
        label: &str,
        wgsl: String,
        is_only_in_typescript: bool,
    ) -> String {
        let constant = format!("{}_WGSL", self.constant_names.take(label).to_uppercase());
        self.shaders
            .push((constant.clone(), wgsl, is_only_in_typescript));
        constant
    }

    /// `runner.rs` includes the shader from its file, and `runner.ts` holds it.
    fn stage(&mut self, pass: &Pass, ending: &str) -> Code {
        let stem = format!("{}{ending}", pass.name);
        let wgsl = &self.wgsl[&format!("{stem}.wgsl")];
        let file = format!("{}{stem}.wgsl", self.folder);
        let constant = self.add_shader(&stem, for_browser(pass, wgsl), true);
        self.stage_of(
            wgsl,
            [format!("include_str!({file:?})"), constant],
            &overrides(pass, wgsl),
        )
    }

    /// The stages of a pass's two dispatches. Both runners hold their text, which is not that of the file.
    fn held_back(&mut self, pass: &Pass, second: SecondDispatch) -> [Code; 2] {
        let wgsl = second.shader(&self.wgsl[&format!("{}.wgsl", pass.name)]);
        let wgsl = wgsl.expect("the plan has a second dispatch only where there is such a text");
        let constant = self.add_shader(&pass.name, wgsl.clone(), false);
        let names = match pass.features.contains(&Feature::Subgroups) {
            true => [
                constant,
                self.add_shader(&pass.name, for_browser(pass, &wgsl), true),
            ],
            false => [constant.clone(), constant],
        };
        let first = overrides(pass, &wgsl);
        let last = [&first[..], &[(SecondDispatch::CONSTANT.into(), 1.0)]].concat();
        [first, last].map(|constants| self.stage_of(&wgsl, names.clone(), &constants))
    }

    /// `sources` are the code that gives `wgsl` in Rust and in TypeScript.
    pub(super) fn stage_of(
        &self,
        wgsl: &str,
        sources: [String; 2],
        constants: &[(String, f64)],
    ) -> Code {
        let [source, constant] = sources;
        let start = match needs_no_loop_counter(self.manifest, wgsl) {
            true => format!("proved_shader({source}, {:#018x}", hash_of_lines(wgsl)),
            false => format!("Stage::new({source}"),
        };
        let (rust, typescript): (Vec<_>, Vec<_>) = (constants.iter())
            .map(|(key, value)| (format!("(\"{key}\", {value:?})"), format!("{key}: {value}")))
            .unzip();
        let typescript = match typescript.is_empty() {
            true => format!("{{ code: {constant} }}"),
            false => format!(
                "{{ code: {constant}, constants: {{ {} }} }}",
                typescript.join(", ")
            ),
        };
        verbatim(format!("{start}, &[{}])", rust.join(", ")), typescript)
    }

    /// The pass's vertex layouts. If it has any, they are a constant.
    fn vertices(&mut self, pass: &Pass, field: &str) -> Code {
        let layouts = array(pass.vertex_buffers.iter().map(webgpu::vertex_buffer)).borrowed();
        if pass.vertex_buffers.is_empty() {
            return layouts;
        }
        self.vertex_layouts
            .push((vertices_constant(field), layouts));
        literal(vertices_constant(field))
    }
}

fn for_browser(pass: &Pass, wgsl: &str) -> String {
    match pass.features.contains(&Feature::Subgroups) {
        true => subgroups::for_browser(wgsl),
        false => wgsl.into(),
    }
}

/// By id, the values that the manifest gives the overrides of one stage.
fn overrides(pass: &Pass, wgsl: &str) -> Vec<(String, f64)> {
    let declared = (pass.overrides.iter()).filter(|own| wgsl.contains(&format!("@id({})", own.id)));
    Vec::from_iter(declared.filter_map(|own| Some((own.id.to_string(), own.value?))))
}

fn raster(pass: &Pass, vertices: Code) -> Code {
    let state = |target: &Target| Some(webgpu::color_target(target.format?, target.blend));
    let targets = by_location(pass).map(|target| optional(target.and_then(state)));
    let depth = (pass.depth.as_ref())
        .map(|depth| tuple([webgpu::format(depth.format), webgpu::compare(depth.compare)]));
    let fields = [
        ("vertices", vertices),
        ("targets", array(targets).borrowed()),
        ("depth", optional(depth)),
        ("samples", literal(pass.samples)),
    ];
    record("Raster", fields)
}
