//! Gives a pass's translated stages to the plan's reflection.

use naga::ShaderStage;
use naga::valid::{Capabilities, ValidationFlags, Validator};
use shaderport_manifest::{HandWrittenPass, Manifest, Pass};
use shaderport_plan::wgsl::{self, Entry, Options, Parsed, Reflection};
use shaderport_translate::{Stage, Translation, has_only_finite_loops};

/// `stages` are in the pipeline's order. `declared` is absent for a shader with no manifest.
pub(super) fn reflect(stages: &[&Translation], declared: Option<(&Manifest, &Pass)>) -> Reflection {
    let mut table = HandWrittenPass::default();
    let renames = stages.iter().flat_map(|stage| &stage.reflection.renames);
    table.names = renames
        .map(|(glsl, wgsl)| (glsl.as_str().into(), wgsl.as_str().into()))
        .collect();
    let resources = stages.iter().flat_map(|stage| &stage.reflection.resources);
    let lowered = resources.filter_map(|own| Some((own.name.clone(), own.lowered.clone()?)));
    let options = Options {
        table: &table,
        lowered: Some(&lowered.collect()),
        generated_for: declared,
        with_unused: true,
    };
    wgsl::reflect(stages.iter().rev().copied().map(entry).collect(), options)
}

fn entry(translation: &Translation) -> Entry {
    let validated = "the translator validates its output";
    let module = super::slices::parse(translation);
    let mut validator = Validator::new(ValidationFlags::empty(), Capabilities::all());
    let parsed = Parsed {
        text: translation.wgsl.as_str().into(),
        info: validator.validate(&module).expect(validated).into(),
        module: module.into(),
    };
    let stage = match translation.reflection.stage {
        Stage::Vertex => ShaderStage::Vertex,
        Stage::Fragment => ShaderStage::Fragment,
        _ => ShaderStage::Compute,
    };
    Entry::new("", parsed, stage, None).expect("a shader has one entry point")
}

/// Whether a native host compiles this shader without the counter that wgpu adds to each loop.
pub(crate) fn needs_no_loop_counter(manifest: &Manifest, wgsl: &str) -> bool {
    !manifest.target.keep_loop_counter && has_only_finite_loops(wgsl)
}
