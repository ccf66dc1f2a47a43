//! What an engine asks of a runner in Chromium, and of the oracle.

use crate::generated::{node, project};
use crate::recording::gpu;
use crate::sandbox::Sandbox;

#[test]
fn a_runner_drops_into_an_engine_in_chromium() {
    let (site, _gpu) = (project(), gpu());
    let modules = ["engine.ts", "pictures.ts"].map(AsRef::as_ref);
    let errors = node("chromium.ts", &[site.as_ref(), modules[0], modules[1]]);
    let mut each = errors.as_object().unwrap().values();
    assert!(
        each.len() > 0 && each.all(|own| own.is_null()),
        "{errors:#}"
    );
}

#[test]
fn the_oracle_runs_an_engines_formats_and_sees_a_fault_in_them() {
    let (sandbox, manifest, _gpu) = (Sandbox::new(), "shaders/engine-draw/port.toml", gpu());
    sandbox.copy_in("tests/runners/project", ".");
    for (old, new) in [
        ("\"color\"", "\"color\", format = \"bgra8unorm-srgb\""),
        ("\"depth\"", "\"depth\", format = \"depth24plus-stencil8\""),
        ("\"result\"", "\"result\", format = \"rgba8unorm-srgb\""),
        (
            "[[pass]]",
            "verify = { scenes = ['orbit'], frames = 2, trials = 0 }\n[[pass]]",
        ),
    ] {
        sandbox.edit(manifest, old, new);
    }
    sandbox.run("regen engine-draw").exits(0);
    sandbox.run("check engine-draw").exits(0);
    sandbox.edit(manifest, "\"depth\",", "\"depth\", host = \"reversed\",");
    sandbox.run("regen engine-draw").exits(0);
    sandbox.run("check engine-draw").exits(1);
}

#[test]
fn the_scene_resize_sees_a_port_that_takes_one_size_for_another() {
    let (sandbox, manifest, _gpu) = (Sandbox::new(), "shaders/engine-largest/port.toml", gpu());
    sandbox.copy_in("tests/runners/project", ".");
    let few = "verify = { scenes = ['still', 'resize'], ratios = [1], frames = 3, trials = 0 }";
    sandbox.edit(manifest, "[[pass]]", &format!("{few}\n[[pass]]"));
    sandbox.run("regen engine-largest").exits(0);
    sandbox.run("check engine-largest").exits(0);
    let wrong = "{ value = 'previous_render_size', host = 'max_render_size' }";
    sandbox.edit(manifest, "\"previous_render_size\"", wrong);
    // It is among the default scenes, and the only one that can tell.
    sandbox.edit(manifest, "scenes = ['still', 'resize'], ", "");
    sandbox.run("regen engine-largest").exits(0);
    sandbox.run("check engine-largest").exits(1).says("resize");
    sandbox.edit(manifest, "verify = { ", "verify = { scenes = ['resize'], ");
    sandbox.edit(
        manifest,
        "\"result\", size = \"max_render_size\"",
        "\"result\"",
    );
    sandbox.run("regen engine-largest").exits(0);
    let refused = sandbox.run("check engine-largest").exits(2);
    refused.says("the shaders expect it at `previous_render_size`");
}

#[test]
fn a_faster_form_must_take_the_same_frame() {
    let (sandbox, manifest) = (Sandbox::new(), "shaders/two-forms/port.toml");
    sandbox.copy_in("tests/runners/project", ".");
    let block = "require\nlayout(binding = 2) uniform P { float gain; };";
    sandbox.edit("upstream/cases/forms.comp", "require", block);
    sandbox.edit("upstream/cases/forms.comp", "(2.0)", "(gain)");
    sandbox.edit(manifest, "[[pass]]", "uniforms.gain = 'time'\n[[pass]]");
    let refused = sandbox.run("regen two-forms").exits(2);
    refused.says("only the faster form has `time` in its `Frame`");
    sandbox.edit(manifest, "features = [\"subgroups\"], ", "");
    sandbox
        .run("regen two-forms")
        .exits(2)
        .says("needs the `features`");
}
