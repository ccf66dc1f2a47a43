//! What a runner makes once: pipelines, samplers and blocks.

use shaderport_webgpu::subgroups;

use super::code::{
    Code, Statement, array, call, call_on, literal, name, optional, spelled, string,
};
use super::{Member, Runner, words};
use crate::host::{
    Binding, BindingType, BufferType, Feature, Pass, Sampling, Target, needs_no_loop_counter,
};
use crate::text::word;

/// The levels of the largest texture.
const MAX_LEVELS: u64 = 14;

/// Each location up to the last that the pass writes.
pub fn by_location(pass: &Pass) -> impl Iterator<Item = Option<&Target>> {
    let wired = || {
        pass.targets
            .iter()
            .filter(|target| target.texture.is_some())
    };
    let count = wired().map(|target| target.slot.location + 1).max();
    (0..count.unwrap_or(0)).map(move |at| wired().find(|target| target.slot.location == at))
}

/// A layout may lack what no entry point reaches, so that needs no wiring.
pub fn is_bound(binding: &Binding) -> bool {
    let is_uniform =
        matches!(binding.layout, BindingType::Buffer { ty, .. } if ty == BufferType::Uniform);
    binding.is_used
        || is_uniform
        || binding.resource.is_some()
        || binding.images.iter().any(|image| image.resource.is_some())
}

// The runner has the same function, to tell whether a shader is still the one that was proved.
include!("support/wgpu/hash.rs");

/// The constant that holds the vertex layouts of the pass that has this field.
pub fn vertices_constant(field: &str) -> String {
    format!("{}_VERTICES", field.to_uppercase())
}

impl Runner<'_> {
    /// Adds a field to `Passes`, and gives its name.
    pub(super) fn keep(&mut self, wanted: &str, ty: &'static str, value: Code) -> String {
        let field = self.pass_names.take(wanted);
        self.passes.push(Member::new(&field, ty));
        self.create.push(Statement::Let(field.clone(), value));
        field
    }

    /// How often the pass can run in a frame.
    pub(super) fn runs(&self, pass: &Pass) -> u64 {
        let mut passes = self.manifest.passes.iter();
        match passes.any(|own| *own.name == pass.name && own.each_level.is_some()) {
            true => MAX_LEVELS,
            false => 1,
        }
    }

    pub(super) fn sampler(&mut self, sampling: Sampling) -> Code {
        let known = self.samplers.iter().find(|known| known.0 == sampling);
        let field = known.map(|known| known.1.clone()).unwrap_or_else(|| {
            let compare = sampling.compare.map_or(String::new(), word);
            let wanted = format!(
                "{} {} {compare}",
                word(sampling.filter),
                word(sampling.wrap)
            );
            let arguments = [name("gpu")].into_iter().chain(words::sampling(sampling));
            let field = self.keep(&wanted, "Bound", call("create_sampler", arguments));
            self.samplers.push((sampling, field.clone()));
            field
        });
        name("passes").field(&field)
    }

    pub(super) fn add_pipeline(&mut self, pass: &Pass) {
        let field = self.pass_names.take(&pass.name);
        let entries = pass.layout().into_iter().zip(&pass.bindings);
        let entries = entries.filter(|(_, binding)| is_bound(binding));
        let entries = array(entries.map(|(entry, _)| words::layout_entry(&entry)));
        let bindings = [name("gpu"), literal(self.runs(pass)), entries.borrowed()];
        let mut arguments = vec![
            name("gpu"),
            string(&pass.name),
            call_on("Bindings", "new", bindings),
        ];
        let ty = if pass.workgroup_size.is_some() {
            arguments.push(self.stage(pass, ".wgsl"));
            "ComputePass"
        } else {
            arguments.push(array(
                [".vert.wgsl", ".wgsl"].map(|ending| self.stage(pass, ending)),
            ));
            arguments.push(self.raster(pass, &field));
            "DrawPass"
        };
        self.passes.push(Member::new(&field, ty));
        self.create.extend([
            Statement::Let(field.clone(), call_on(ty, "new", arguments)),
            Statement::Blank,
        ]);
        self.pass_fields.push(field);
    }

    /// The ending keeps it apart from every `PASS_VERTICES`.
    pub(super) fn wgsl_constant(&mut self, label: &str) -> String {
        let name = self.constant_names.take(label);
        format!("{}_WGSL", name.to_uppercase())
    }

    fn stage(&mut self, pass: &Pass, ending: &str) -> Code {
        let file = format!("{}{ending}", pass.name);
        let wgsl = &self.wgsl[&file];
        let constant = self.wgsl_constant(file.trim_end_matches(".wgsl"));
        let own = pass
            .overrides
            .iter()
            .filter(|own| wgsl.contains(&format!("@id({})", own.id)));
        let constants: Vec<_> = own.filter_map(|own| Some((own.id, own.value?))).collect();
        let listed = |each: fn(&(u32, f64)) -> String| {
            constants.iter().map(each).collect::<Vec<_>>().join(", ")
        };
        let module = match needs_no_loop_counter(self.manifest, wgsl) {
            true => {
                let hash = hash_of_lines(wgsl);
                format!("proved_shader(gpu, include_str!({file:?}), {hash:#018x})")
            }
            false => format!("gpu.shader(include_str!({file:?}))"),
        };
        let record = match constants.is_empty() {
            true => String::new(),
            false => format!(", {{ {} }}", listed(|(id, value)| format!("{id}: {value}"))),
        };
        let stage = spelled(
            format!(
                "Stage({module}, &[{}])",
                listed(|(id, value)| format!("(\"{id}\", {value:?})"))
            ),
            format!("createStage(gpu, {constant}{record})"),
        );
        let for_browser = match pass.features.contains(&Feature::Subgroups) {
            true => subgroups::for_browser(wgsl),
            false => wgsl.clone(),
        };
        self.shaders.push((constant, for_browser));
        stage
    }

    fn raster(&mut self, pass: &Pass, field: &str) -> Code {
        let mut vertices = array([]).borrowed();
        if !pass.vertex_buffers.is_empty() {
            vertices = literal(vertices_constant(field));
            let layouts = array(pass.vertex_buffers.iter().map(words::vertex_buffer));
            self.vertex_layouts
                .push((vertices_constant(field), layouts.borrowed()));
        }
        let targets = by_location(pass).map(|target| {
            optional(
                target.and_then(|target| Some(words::color_target(target.format?, target.blend))),
            )
        });
        let depth = (pass.depth.as_ref()).map(|depth| {
            words::tuple([words::format(depth.format), words::compare(depth.compare)])
        });
        let fields = [
            ("vertices", vertices),
            ("targets", array(targets).borrowed()),
            ("depth", optional(depth)),
            ("samples", literal(pass.samples)),
        ];
        words::fields_of("Raster", fields)
    }
}
