//! WGSL as engines ship it: the verdict has the lines of the user's own files.

use crate::sandbox::Sandbox;

const TRIPLE: &str = "fn triple(x: f32) -> f32 {\n    return x * 3.0;\n}\n";

/// `head` comes before a function that calls `triple`, which `part` has. With another factor, the line there is named.
fn names_the_line_in(part: &str, head: &str, flags: &str) {
    let sandbox = Sandbox::new();
    sandbox.write("f.glsl", "float f(float x) { return x * 3.0 + 1.0; }");
    sandbox.write(
        "port/f.wesl",
        format!("{head}\nfn f(x: f32) -> f32 {{ return triple(x) + 1.0; }}\n"),
    );
    sandbox.write(&format!("port/{part}"), TRIPLE);
    let command = format!("prove f.glsl port/f.wesl{flags}");
    sandbox.run(&command).exits(0);
    sandbox.edit(&format!("port/{part}"), "3.0", "3.5");
    sandbox.run(&command).exits(1).says(&format!("{part}:2"));
}

#[test]
fn a_wesl_import_behind_a_condition() {
    let head = "@if(!FAST) import package::nowhere::triple;\n@if(FAST) import package::util::math::triple;";
    names_the_line_in("util/math.wesl", head, " -D FAST");
}

#[test]
fn an_include_behind_a_directive() {
    let head = "#ifdef FAST\n#include \"util/math.wgsl\"\n#else\nnonsense\n#endif";
    names_the_line_in("util/math.wgsl", head, " -D FAST");
}

#[test]
fn an_import_of_naga_oil_s_beside_a_group_that_the_host_numbers() {
    let head =
        "#import util::math::triple\n@group(#{MATERIAL}) @binding(0) var picture: texture_2d<f32>;";
    names_the_line_in("util/math.wgsl", head, "");
}

#[test]
fn a_file_that_the_host_concatenates() {
    names_the_line_in("common.wesl", "", "");
}

#[test]
fn a_name_behind_a_condition_that_is_off_is_an_error_that_lists_it() {
    let sandbox = Sandbox::new();
    sandbox.write("f.glsl", "float f(float x) { return x; }");
    sandbox.write(
        "f.wgsl",
        "#ifdef HIGH\nconst K = 1.0;\n#endif\nfn f(x: f32) -> f32 { return K * x; }",
    );
    sandbox
        .run("prove f.glsl f.wgsl")
        .exits(2)
        .says("f.wgsl:4")
        .says("these conditions are off: HIGH");
}

#[test]
fn a_condition_has_the_value_that_c_gives_it() {
    let sandbox = Sandbox::new();
    sandbox.write("f.glsl", "float f(float x) { return x; }");
    let prove = |value: &str, condition: &str| {
        let port = format!(
            "#define ZERO 0\n#define A {value}\n#if {condition}\nfn f(x: f32) -> f32 {{ return x; }}\n#else\nfn f(x: f32) -> f32 {{ return -x; }}\n#endif\n"
        );
        sandbox.write("f.wgsl", port);
        sandbox.run("prove f.glsl f.wgsl")
    };
    for zero in ["0x0", "0.0f", "(ZERO)"] {
        prove(zero, "A").exits(1);
    }
    let all = "A * 2 == 0x1Fu - 020 && (A) >> 1 > 3.5 && 2 != 1 == 1 && -(A) < 0";
    prove("1 + 7", all).exits(0);
    prove("vec2(0)", "A").exits(2).says("f.wgsl:3");
}

#[test]
fn a_hole_of_a_javascript_template_is_filled_from_the_defines() {
    let sandbox = Sandbox::new();
    sandbox.write("f.glsl", "float f(float x) { return 3.0 * x; }");
    sandbox.write("f.wgsl", "fn f(x: f32) -> f32 { return ${GAIN} * x; }");
    sandbox.run("prove f.glsl f.wgsl").exits(2).says("`GAIN`");
    sandbox.run("prove f.glsl f.wgsl -D GAIN=3.0").exits(0);
}

#[test]
fn a_uniform_of_the_same_name_may_be_wider_or_a_float() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "f.frag",
        "#version 330\nuniform vec2 shift; uniform int count; out vec4 color;
        void main() { color = vec4(shift, float(count), 1.0); }",
    );
    sandbox.write(
        "f.wgsl",
        "struct P { count: f32, shift: vec3f } @group(0) @binding(0) var<uniform> p: P;
        @fragment fn main() -> @location(0) vec4f { return vec4f(p.shift.xy, p.count, 1.0); }",
    );
    sandbox.run("prove f.frag f.wgsl").exits(0);
    sandbox.edit("f.wgsl", "p.count,", "p.shift.z,");
    sandbox.run("prove f.frag f.wgsl").exits(1);
}
