//! `prove` on libraries, and on a folder of twins.

use crate::sandbox::Sandbox;

const UPSTREAM: &str = "float wrap(float x) { return mod(x, 2.0); }
vec2 wrap(vec2 x) { return mod(x, 2.0); }
void split(float x, out float whole) { whole = floor(x); }
float halve(float x) { return x * 0.5; }
float cube(float x, float y, float z) { return x * y * z; }
";

const PORT: &str = "fn wrap(x: f32) -> f32 { return x - 2.0 * floor(x / 2.0); }
fn wrap2(x: vec2f) -> vec2f {
    return x % 2.0;
}
fn split(x: f32, whole: ptr<function, f32>) { *whole = floor(x); }
fn demi(x: f32) -> f32 { return x / 2.0; }
";

fn twins() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("lib/math/a.glsl", UPSTREAM);
    sandbox.write("lib/math/a.wgsl", PORT);
    sandbox
}

#[test]
fn functions_are_paired_by_signature_and_by_proof() {
    twins()
        .run("prove lib/math/a.glsl lib/math/a.wgsl")
        .exits(1)
        .says("`wrap`, for `wrap(float)`: proved")
        .says("`wrap2`, for `wrap(vec2)`: FAILED")
        .says("a.wgsl:3")
        .says("`split`, for `split(float, out float)`: proved")
        .says("`demi`, for `halve(float)`: proved")
        .says("the port lacks `cube(float, float, float)`");
}

#[test]
fn a_folder_has_a_row_for_each_pair_of_twins_in_either_language() {
    let sandbox = twins();
    sandbox.write(
        "lib/b.hlsl",
        "static float K = 2; float rest(float x, inout float y) { y *= K; return fmod(x, K); }",
    );
    sandbox.write(
        "lib/b.wesl",
        "fn rest(x: f32, y: ptr<function, f32>) -> f32 { *y *= 2.0; return x % 2.0; }",
    );
    sandbox.write("lib/alone.wgsl", "fn f() {}");
    let table = sandbox
        .run("prove lib")
        .exits(1)
        .says("alone.wgsl: it has no twin");
    let totals = Vec::from_iter(table.stdout.lines().last().unwrap().split_whitespace());
    assert_eq!(totals, ["2", "files", "4", "1", "0", "1", "0"]);
}

#[test]
fn a_function_of_one_shader_is_judged_against_one_of_another_under_a_premise() {
    let sandbox = Sandbox::new();
    sandbox.write("a.frag", "#version 450\nout vec4 color; float gain(float x) { return sqrt(abs(x)); } void main() { color = vec4(gain(2.0)); }");
    sandbox.write("a.wgsl", "fn root(x: f32) -> f32 { return sqrt(x); } @compute @workgroup_size(1) fn main() { _ = root(3.0); }");
    let command = "prove a.frag a.wgsl --function gain=root";
    sandbox.run(command).exits(1);
    sandbox
        .run(&format!("{command} --premise x=0..9"))
        .exits(0)
        .says("given that `x` is from 0 to 9");
    sandbox
        .run(&format!("{command} --premise y=0..9"))
        .exits(2)
        .says("no function has a parameter `y`");
}

#[test]
fn textures_are_paired_in_the_order_of_the_parameters() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "f.glsl",
        "vec4 f(sampler2D a, sampler2D b, vec2 uv) { return texture(a, uv) - texture(b, uv); }",
    );
    let port = "fn f(a: texture_2d<f32>, b: texture_2d<f32>, s: sampler, uv: vec2f) -> vec4f {
        return textureSample(a, s, uv) - textureSample(b, s, uv); }";
    sandbox.write("f.wgsl", port);
    let said = sandbox.run("prove f.glsl f.wgsl").exits(0).stdout;
    assert!(!said.contains("shaderport_"), "{said}");
    sandbox.edit("f.wgsl", "a: texture_2d<f32>, b:", "b: texture_2d<f32>, a:");
    let said = sandbox.run("prove f.glsl f.wgsl").exits(1).stdout;
    assert!(said.contains("of `a`") && !said.contains("from "), "{said}");
}
