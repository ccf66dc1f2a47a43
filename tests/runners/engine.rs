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
