//! `add --library`: a file of functions as a port.

use crate::sandbox::Sandbox;

const SHAPES: &str = r#"#include "common/scale.glsl"
struct Hit { float distance; vec3 normal; bool inside; };
uniform float gain;
uniform sampler2D ramp;

float fold(float x) { return x > 2.5 ? x - SCALE : x * gain; }
vec2 fold(vec2 p) { return vec2(fold(p.x), fold(p.y)); }
uint hash(uint seed) { return seed * 747796405u + 2891336453u; }
mat3 spin(mat3 m, float angles[2]) { return m * cos(angles[0]) + transpose(m) * angles[1]; }
void probe(Hit hit, inout vec3 sum, out int side) { sum += hit.normal * hit.distance; if (hit.inside) side = -3; }
vec4 tint(sampler2D picture, vec2 uv) { return texture(picture, uv) * texture(ramp, uv.yx); }
float edge(float x) { return fwidth(x) + gl_FragCoord.x; }
float seven() { return 7.0; }
"#;

fn added() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("../lib/shapes.glsl", SHAPES);
    sandbox.write("../lib/common/scale.glsl", "#define SCALE 0.75\n");
    sandbox.run("add ../lib --library --name shapes").exits(0);
    sandbox
}

#[test]
fn each_function_is_called_on_both_sides_and_all_of_it_runs() {
    let sandbox = added();
    assert!(
        !sandbox
            .read("shaders/shapes/shapes.wgsl")
            .contains("@fragment")
    );
    let verdict = &sandbox.run("verify --json").exits(0).json()["ports"][0];
    let mut passes: Vec<_> = (verdict["checks"].as_array().unwrap().iter())
        .map(|check| check["pass"].as_str().unwrap())
        .collect();
    passes.sort();
    passes.dedup();
    assert_eq!(
        passes,
        [
            "edge",
            "fold_f32",
            "fold_vec2f",
            "hash",
            "probe",
            "seven",
            "spin",
            "tint"
        ]
    );
    assert_eq!(
        verdict["coverage"]["reached"],
        verdict["coverage"]["statements"]
    );
    sandbox.run("check").exits(0);
    sandbox.run("inspect shapes").exits(0);
}

#[test]
fn a_fault_in_a_function_is_named_by_its_line() {
    let sandbox = added();
    let right = sandbox.read("shaders/shapes/shapes.wgsl");
    for (old, new, upstream_line) in [
        ("x - SCALE", "x + SCALE", 6),
        ("2891336453u", "2891336454u", 8),
        ("-3", "-2", 10),
    ] {
        sandbox.write("mine/shapes.wgsl", right.replacen(old, new, 1));
        let verdict = sandbox.run("verify --wgsl mine --json").exits(1).json();
        let checks = verdict["ports"][0]["checks"].as_array().unwrap();
        let found = checks
            .iter()
            .find_map(|check| check.get("divergence"))
            .unwrap();
        let line = right[..right.find(old).unwrap()].matches('\n').count() + 1;
        assert_eq!(found["port"]["line"], line, "{found:#}");
        assert_eq!(found["upstream"]["line"], upstream_line, "{found:#}");
    }
}

#[test]
fn what_cannot_be_called_is_an_error() {
    for (text, cause) in [
        (
            "in vec2 uv; float u() { return uv.x; }",
            "no value for the input `uv`",
        ),
        ("const float HALF = 0.5;", "no function with a result"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("../lib.glsl", text);
        sandbox.run("add ../lib.glsl --library").exits(0);
        sandbox.run("verify").exits(2).says(cause);
    }
}
