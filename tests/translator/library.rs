//! Files of functions with no `main`.

use crate::gpu::{Job, Resource};
use crate::{assert_no_faults, tint};
use shaderport_translate::{Diagnostics, Source, Stage, Translation, translate};

const SHAPES: &str = include_str!("library/shapes.glsl");

/// Translates a text that stands in `library/`.
fn library(text: &str) -> Result<Translation, Diagnostics> {
    let mut options = crate::options();
    options.library = true;
    let path = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/translator/library/test.glsl"
    );
    translate(&Source::new(path, text, Stage::Fragment), &options)
}

fn offered(translation: &Translation) -> Vec<&str> {
    translation
        .reflection
        .functions
        .iter()
        .map(|function| function.name.as_str())
        .collect()
}

#[test]
fn keeps_its_own_file_and_what_that_needs() {
    let translation = library(SHAPES).unwrap();
    assert_eq!(
        offered(&translation),
        [
            "saturate_f32",
            "ring_vec2f_Ring",
            "ring_vec2f_f32",
            "wrap",
            "edge"
        ]
    );
    for kept in [
        "const HALF_TURN = TURN / 2.0;",
        "struct Ring",
        "fn square_vec2f",
        "// Distances",
    ] {
        assert!(
            translation.wgsl.contains(kept),
            "{kept}\n{}",
            translation.wgsl
        );
    }
    assert!(!translation.wgsl.contains("unused") && !translation.wgsl.contains("square_f32"));
    assert!(translation.warnings.is_empty());
}

#[test]
fn a_host_calls_it_from_any_control_flow() {
    let wgsl = library(SHAPES).unwrap().wgsl;
    let compute = format!(
        "@group(0) @binding(0) var<storage, read_write> results: vec4f;
        {wgsl}
        @compute @workgroup_size(1) fn main() {{
            var angle = -1.0;
            wrap(&angle);
            results = vec4f(ring_vec2f_f32(vec2f(6, 16), 1.0), angle - TURN, saturate(0.75), saturate_f32(0.75));
        }}"
    );
    let fragment = format!(
        "{wgsl}
        @fragment fn main(@location(0) x: f32) -> @location(0) f32 {{ if x > 0.0 {{ return edge(x); }} return 0.0; }}"
    );
    let job = Job::compute("").bind(0, Resource::Storage(vec![0; 4]));
    let written = job
        .run_wgsl(std::slice::from_ref(&compute))
        .unwrap()
        .remove(0);
    for (word, wanted) in written.into_iter().zip([4.0, -1.0, 0.75, 0.5]) {
        approx::assert_relative_eq!(f32::from_bits(word), wanted, epsilon = 1e-5);
    }
    assert_no_faults(tint::rejections(&[
        ("compute".into(), compute),
        ("fragment".into(), fragment),
    ]));
}

#[test]
fn two_translations_agree_on_an_overloads_name() {
    for (call, name) in [
        ("square(1.0)", "square_f32("),
        ("square(vec2(1.0)).x", "square_vec2f("),
    ] {
        let wgsl = library(&format!(
            "#include \"common.glsl\"\nfloat f() {{ return {call}; }}"
        ))
        .unwrap()
        .wgsl;
        assert_eq!(wgsl.matches(name).count(), 2, "{wgsl}");
    }
    let mut overloads = [
        "float g(float a[2]) { return a[0]; }",
        "float g(int a) { return 1.0; }",
    ];
    assert_eq!(
        offered(&library(&overloads.concat()).unwrap()),
        ["g_array_f32_2", "g_i32"]
    );
    overloads.reverse();
    assert_eq!(
        offered(&library(&overloads.concat()).unwrap()),
        ["g_i32", "g_array_f32_2"]
    );
}

#[test]
fn each_missing_macro_is_named_once() {
    let uses = "WIDTH + ".repeat(30);
    let errors = library(&format!(
        "float f() {{ return {uses}1.0; }}\nPIXEL g() {{ return HEIGHT; }}"
    ))
    .unwrap_err()
    .to_string();
    for name in ["WIDTH", "PIXEL", "HEIGHT"] {
        assert_eq!(errors.matches(&format!("-D{name}=")).count(), 1, "{errors}");
    }
    assert!(
        library("EXPORT in float f() { return 1.0; }")
            .unwrap_err()
            .to_string()
            .contains("-DEXPORT=")
    );
}

#[test]
fn a_file_of_includes_offers_what_translates() {
    let translation = library("#include \"common.glsl\"").unwrap();
    assert_eq!(offered(&translation), ["square_f32", "square_vec2f"]);
    assert!(
        translation
            .warnings
            .to_string()
            .contains("does not offer `unused`")
    );
}

#[test]
fn what_main_would_have_done_is_a_warning() {
    let translation = library("uniform float time; float phase = sin(time); float f() { return phase += gl_FragCoord.x; }").unwrap();
    let warnings = translation.warnings.to_string();
    assert!(
        warnings.contains("first call `initialise_globals`")
            && warnings.contains("`gl_FragCoord` is a private variable")
    );
    assert_eq!(
        translation.reflection.setup.as_deref(),
        Some("initialise_globals")
    );
    assert!(translation.wgsl.contains("phase = sin(uniforms.time);"));
}
