//! Variants: each is generated, checked and verified, with the same binding for the same name.

use serde_json::Value;

use crate::sandbox::Sandbox;

const GLSL: &str = "#version 450
#ifdef GRAIN
uniform sampler2D Grain;
#endif
#if TINT
uniform Settings { vec4 tint; };
#endif
uniform sampler2D Picture;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
void main() {
    color = 0.5 * texture(Picture, uv);
#ifdef GRAIN
    color += texelFetch(Grain, ivec2(gl_FragCoord.xy) + 1, 0);
#endif
#if TINT
    color *= 0.75 * tint;
#endif
}
";

const MANIFEST: &str = "format = 1
upstream = { dir = 'glsl', defines = { TINT = 0 } }
target.rust = true
input.Picture = {}
input.Grain.outside = 'clamp'
texture.out = {}
uniforms.tint = { range = [0.5, 2] }

[[rewrite]]
name = 'clamped'
why = 'The grain is read past its edge.'
clamp-loads = 'Grain'
sites = 0

[[pass]]
name = 'look'
fragment = 'look.frag'
write.color = 'out'

[variant.tinted]
defines = { TINT = 1 }

[variant.both]
defines = { GRAIN = 1, TINT = 1 }
sites = { clamped = [1] }
";

fn with_variants() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("glsl/look.frag", GLSL);
    sandbox.write("shaders/p/port.toml", MANIFEST);
    let regen = sandbox
        .run("regen")
        .exits(0)
        .says("wrote shaders/p/both/look.wgsl");
    assert!(!regen.stderr.contains("tint"), "{}", regen.stderr);
    sandbox
}

#[test]
fn a_name_has_one_binding_in_every_variant() {
    let sandbox = with_variants();
    let bindings = |port: &str| {
        let json = sandbox
            .run(&format!("inspect {port} --json"))
            .exits(0)
            .json();
        let entry =
            |one: &Value| format!("{} {}", one["binding"], one["wgsl_name"].as_str().unwrap());
        let all = json["passes"][0]["bindings"].as_array().unwrap();
        all.iter().map(entry).collect::<Vec<_>>()
    };
    let both = bindings("p/both");
    assert_eq!(
        both[..4],
        ["0 Picture", "1 Picture_sampler", "2 settings", "3 Grain"]
    );
    assert_eq!(
        (&bindings("p")[..], &bindings("p/tinted")[..]),
        (&both[..2], &both[..3])
    );
    assert!(
        sandbox
            .read("shaders/p/both/look.wgsl")
            .contains("@binding(3) var Grain")
    );
    assert!(
        sandbox
            .read("shaders/p/both/bindings.rs")
            .contains("GRAIN: u32 = 3")
    );
    sandbox.run("inspect p").says("variants: tinted, both");
    sandbox
        .run("inspect p/bath")
        .exits(2)
        .says("the variants are: tinted, both");
}

#[test]
fn each_variant_is_verified_against_upstream_under_its_own_macros() {
    let sandbox = with_variants();
    sandbox
        .run("check")
        .exits(0)
        .says("p: passed")
        .says("p/tinted: passed")
        .says("p/both: passed");

    sandbox.edit("shaders/p/tinted/look.wgsl", "0.75", "0.8");
    let json = sandbox.run("verify --json").exits(1).json();
    let outcomes = json["ports"]
        .as_array()
        .unwrap()
        .iter()
        .map(|one| format!("{} {}", one["port"], one["outcome"]).replace('"', ""));
    assert_eq!(
        outcomes.collect::<Vec<_>>(),
        ["p passed", "p/tinted failed", "p/both passed"]
    );
    sandbox.run("verify p/both").exits(0);
    sandbox
        .run("check p/both")
        .exits(1)
        .says("tinted/look.wgsl is stale: it was edited by hand");
}

#[test]
fn an_edited_file_of_a_variant_that_is_gone_stays_until_it_is_forced() {
    let sandbox = with_variants();
    sandbox.edit("shaders/p/tinted/look.wgsl", "0.75", "0.8");
    sandbox.edit("shaders/p/tinted/bindings.rs", "pub ", "");
    sandbox.write("shaders/p/mine/look.wgsl", "// by hand");
    sandbox.edit("shaders/p/port.toml", "variant.tinted", "variant.other");
    for _ in 0..2 {
        sandbox
            .run("regen")
            .exits(0)
            .says("tinted/look.wgsl is orphaned");
    }
    sandbox
        .run("regen --check")
        .exits(1)
        .says("tinted/bindings.rs is orphaned");
    sandbox.run("regen --force").exits(0);
    sandbox.run("regen --check").exits(0);
    assert!(!sandbox.path("shaders/p/tinted").exists());
    assert!(sandbox.path("shaders/p/mine/look.wgsl").exists());
}

#[test]
fn a_variant_that_is_gone_leaves_no_file_and_one_that_breaks_is_named() {
    let sandbox = with_variants();
    sandbox.edit(
        "shaders/p/port.toml",
        "[variant.tinted]\ndefines = { TINT = 1 }",
        "",
    );
    sandbox
        .run("regen --check")
        .exits(1)
        .says("tinted/look.wgsl is orphaned");
    sandbox.run("regen p/both").exits(0);
    assert!(sandbox.files().keys().all(|name| !name.contains("tinted")));

    sandbox.edit("shaders/p/port.toml", "[1]", "[2]");
    sandbox.run("regen").exits(2).says("in the variant `both`");
    sandbox.edit("shaders/p/port.toml", "clamped = [2]", "clamp = [1]");
    sandbox.run("regen").exits(2).says("did you mean `clamped`");
    sandbox.edit("shaders/p/port.toml", "variant.both", "variant.'../out'");
    sandbox.run("regen").exits(2).says("letters, digits");
}
