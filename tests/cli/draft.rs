//! What `add` makes of upstreams that come with no manifest.

use shaderport_manifest::{Depth, Direction, Frame, Manifest, Role, Units, YAxis};

use crate::sandbox::Sandbox;

fn drafted(source: &str, flags: &str) -> (Sandbox, Manifest) {
    let sandbox = Sandbox::new();
    sandbox.copy_in(source, "../source");
    sandbox
        .run(format!("add ../source --name port {flags}").trim_end())
        .exits(0);
    let manifest = Manifest::parse("port.toml", sandbox.read("shaders/port/port.toml")).unwrap();
    (sandbox, manifest)
}

fn uniform<'a>(manifest: &'a Manifest, name: &str) -> &'a str {
    manifest.uniforms[name].value.as_deref().unwrap()
}

fn answer(sandbox: &Sandbox, key: &str, value: &str) {
    let text = sandbox.read("shaders/port/port.toml");
    let question = text
        .lines()
        .find(|line| line.starts_with(&format!("{key} = {{ ask")))
        .unwrap();
    sandbox.edit(
        "shaders/port/port.toml",
        question,
        &format!("{key} = {value}"),
    );
}

#[test]
fn a_plain_multi_pass_filter_verifies_with_no_edit() {
    let (sandbox, manifest) = drafted("tests/cli/upstreams/bloom", "");
    let order: Vec<&str> = manifest
        .passes
        .iter()
        .map(|pass| pass.name.as_str())
        .collect();
    assert_eq!(order, ["bright", "blur_h", "blur_v", "apply"]);
    for (pass, sampler) in [(1, "source"), (2, "source"), (3, "blurV")] {
        assert_eq!(
            manifest.passes[pass].read[sampler].resource,
            manifest.passes[pass - 1].write["fragColor"].resource
        );
    }
    assert_eq!(
        manifest
            .inputs
            .keys()
            .map(|name| name.as_str())
            .collect::<Vec<_>>(),
        ["scene"]
    );
    assert_eq!(uniform(&manifest, "texelSize"), "1.0 / render_size");
    sandbox.run("check").exits(0);
}

#[test]
fn a_compute_kernel_and_a_pass_with_its_own_vertex_shader_verify_with_no_edit() {
    for source in ["tests/cli/upstreams/kernel", "upstream/sprite"] {
        drafted(source, "").0.run("check").exits(0);
    }
}

#[test]
fn an_upscaler_is_one_answer_away_from_a_passing_check() {
    let (sandbox, manifest) = drafted(
        "upstream/temporal",
        "--host depth=reversed,motion=uv,loads=clamped",
    );
    let motion = &manifest.inputs["SceneVelocity"].upstream;
    assert_eq!(
        (motion.units, motion.scale, motion.bias),
        (Some(Units::Ndc), Some(0.25), Some(0.5))
    );
    let rewrites: Vec<&str> = manifest
        .rewrites
        .iter()
        .map(|rewrite| rewrite.name.as_str())
        .collect();
    assert_eq!(rewrites, ["reversed-depth", "uv-motion", "clamped-loads"]);
    assert!(
        !sandbox
            .read("shaders/port/prepare.wgsl")
            .contains("cameraMotion"),
        "the fallback is dropped"
    );

    sandbox.run("regen --check").exits(0);
    sandbox
        .run("verify")
        .exits(2)
        .says("What does the host put in `depthToInverse`");
    answer(
        &sandbox,
        "depthToInverse",
        "\"vec2(1.0 / far - 1.0 / near, 1.0 / near)\"",
    );
    sandbox.run("check").exits(0);
}

#[test]
fn roles_and_conventions_come_from_data_flow_where_names_say_nothing() {
    let (_, manifest) = drafted("tests/cli/upstreams/taa", "--host depth=reversed,motion=uv");
    let roles = ["tex0", "tex1", "tex2"].map(|name| manifest.inputs[name].role);
    assert_eq!(roles, [Role::Color, Role::Depth, Role::Motion].map(Some));
    assert_eq!(
        manifest.inputs["tex1"].upstream.depth,
        Some(Depth::Reversed)
    );
    let motion = &manifest.inputs["tex2"].upstream;
    // Half of a UV distance is stored, about 0.25, pointing back in X and forward in Y.
    assert_eq!(
        (motion.units, motion.scale, motion.bias),
        (Some(Units::Uv), Some(0.5), Some(0.25))
    );
    assert_eq!(
        (motion.direction, motion.y),
        (Some(Direction::Backward), Some(YAxis::Up))
    );
    assert_eq!(manifest.rewrites.len(), 1, "both sides have reversed depth");
    assert_eq!(
        manifest.passes[0].read["feedback"].frame,
        Some(Frame::Previous)
    );
    assert_eq!(uniform(&manifest, "k"), "1.0 / render_size");
    assert_eq!(uniform(&manifest, "jitter"), "-jitter / render_size");
    let asked: Vec<&str> = manifest
        .questions
        .iter()
        .map(|question| question.key.as_str())
        .collect();
    assert_eq!(asked, ["uniforms.responsiveness"]);
}
