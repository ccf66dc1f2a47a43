use std::fs::File;

use crate::sandbox::{Run, SHADER, Sandbox, utf16};

#[test]
fn a_file_stdin_and_an_output_file_give_the_same_wgsl() {
    let sandbox = Sandbox::new();
    sandbox.write("a.frag", SHADER);
    let printed = sandbox
        .run("translate a.frag")
        .exits(0)
        .says("// half as bright")
        .stdout;
    assert_eq!(
        sandbox
            .run("translate a.frag -o out/a.wgsl")
            .exits(0)
            .stdout,
        ""
    );
    assert_eq!(sandbox.read("out/a.wgsl"), printed);
    let mut piped = sandbox.command();
    piped
        .args(["translate", "-", "--stage", "fragment"])
        .stdin(File::open(sandbox.path("a.frag")).unwrap());
    assert_eq!(Run::from(piped.output().unwrap()).exits(0).stdout, printed);
}

#[test]
fn macros_and_include_folders_reach_the_shader() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "lib/gain.glsl",
        "#if LOUD\nfloat gain() { return GAIN; }\n#endif\n",
    );
    sandbox.write(
        "a.frag",
        SHADER
            .replace("void main", "#include <gain.glsl>\nvoid main")
            .replace("0.5", "gain()"),
    );
    sandbox
        .run("translate a.frag -DLOUD -D GAIN=7.25 -I lib")
        .exits(0)
        .says("7.25");
}

#[test]
fn a_file_as_people_save_it_gives_the_clean_result() {
    let sandbox = Sandbox::new();
    sandbox.write("clean.frag", SHADER);
    let clean = sandbox.run("translate clean.frag").exits(0).stdout;
    let saved = [
        ("crlf.frag", SHADER.replace('\n', "\r\n").into_bytes()),
        ("cr.frag", SHADER.replace('\n', "\r").into_bytes()),
        ("bom.frag", format!("\u{FEFF}{SHADER}").into_bytes()),
        ("wide.frag", utf16(SHADER)),
        ("unended.frag", SHADER.trim_end().into()),
        ("mes effets/DÉGRADÉ.FRAG", SHADER.into()),
    ];
    for (name, bytes) in saved {
        sandbox.write(name, bytes);
        let run = Run::from(
            sandbox
                .command()
                .args(["translate", name])
                .output()
                .unwrap(),
        );
        assert_eq!(run.exits(0).stdout, clean, "{name}");
    }
}

#[test]
fn bad_input_is_named_and_overwrites_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("bad.frag", SHADER.replace("picture, uv", "picture, vu"));
    sandbox.write("good.frag", SHADER);
    sandbox.write("shader.txt", SHADER);
    sandbox.write("out.wgsl", "earlier");
    let before = sandbox.files();
    sandbox
        .run("translate bad.frag -o out.wgsl")
        .exits(2)
        .says("bad.frag:6:");
    sandbox
        .run("translate absent.frag")
        .exits(2)
        .says("cannot read absent.frag");
    sandbox.run("translate shader.txt").exits(2).says("--stage");
    sandbox
        .run("translate good.frag --feature f17")
        .exits(2)
        .says("f16");
    sandbox
        .run("translate good.frag -o ./good.frag")
        .exits(2)
        .says("is a source of this shader");
    assert_eq!(sandbox.files(), before);
}

const VERTEX: &str =
    "#version 330\nin vec4 position; uniform float zoom; out vec2 warm; out vec2 cold;
void main() { warm = position.xy; cold = position.zw; gl_Position = position * zoom; }";
const FRAGMENT: &str =
    "#version 330\nin vec2 cold; in vec2 warm; uniform sampler2D image; out vec4 color;
void main() { color = texture(image, warm - cold); }";

#[test]
fn two_stages_are_written_side_by_side() {
    let sandbox = Sandbox::new();
    sandbox.write("glsl/a.vert", VERTEX);
    sandbox.write("glsl/a.frag", FRAGMENT);
    let run = sandbox
        .run("translate glsl/a.frag glsl/a.vert -o out --group 2 --entry-point fs,vs")
        .exits(0);
    assert_eq!(run.stderr, "");
    let [vertex, fragment] = ["out/a.vert.wgsl", "out/a.frag.wgsl"].map(|file| sandbox.read(file));
    assert!(vertex.contains("@location(1) cold") && fragment.contains("@location(1) cold"));
    assert!(vertex.contains("fn vs(") && fragment.contains("fn fs("));
    assert!(
        vertex.contains("@group(2) @binding(0) var<uniform>")
            && fragment.contains("@group(2) @binding(1) var image")
    );
    sandbox
        .run("translate glsl/a.frag")
        .exits(0)
        .says("translated apart");
}

#[test]
fn a_pair_that_cannot_be_translated_writes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("a.vert", VERTEX.replace("cold", "chill"));
    sandbox.write("a.frag", FRAGMENT);
    let before = sandbox.files();
    for (arguments, cause) in [
        ("a.vert a.frag -o out", "no output for `cold`"),
        ("a.vert a.frag", "-o"),
        ("a.frag a.frag -o out", "one vertex and one fragment"),
        ("a.frag --entry-point loop", "cannot name the entry point"),
        ("a.frag --entry-point a,b", "--entry-point"),
    ] {
        sandbox
            .run(&format!("translate {arguments}"))
            .exits(2)
            .says(cause);
    }
    assert_eq!(sandbox.files(), before);
}

#[test]
fn a_library_needs_no_main_and_no_stage() {
    let sandbox = Sandbox::new();
    sandbox.write("half.glsl", "float half_of(float x) { return x / 2.0; }");
    sandbox
        .run("translate half.glsl")
        .exits(2)
        .says("--library");
    sandbox
        .run("translate --library half.glsl")
        .exits(0)
        .says("fn half_of(x: f32) -> f32");
}

#[test]
fn a_port_loses_no_initial_value_and_rounds_no_fixed_constant() {
    let sandbox = Sandbox::new();
    let glsl =
        "#version 450\nuniform float gain = 0.5;\nlayout(constant_id = 0) const int TAPS = 2;
        layout(location = 0) out vec4 color;
        void main() { float window[TAPS]; color = vec4(gain * window.length()); }";
    sandbox.write("src/a.frag", glsl);
    let (manifest, help) = ("shaders/p/port.toml", "--allow uniform-default");
    sandbox.run("add src --name p").exits(2).says(help);
    sandbox.run(&format!("add src --name p {help}")).exits(0);
    sandbox.edit(manifest, "\"uniform-default\"", "");
    sandbox.run("regen").exits(2).says(help);
    sandbox.edit(manifest, "gain = {}", "gain = 0.5");
    sandbox.run("regen").exits(0);

    sandbox.write(
        manifest,
        sandbox.read(manifest) + "[constants]\nTAPS = 2.5\n",
    );
    sandbox.run("regen").exits(2).says("`TAPS` is no `int`");
    sandbox.edit(manifest, "TAPS = 2.5", "TAPS = 3");
    sandbox.run("regen").exits(0);
    assert!(sandbox.read("shaders/p/a.wgsl").contains(" = 3;"));
}

#[test]
fn a_loss_is_refused_by_each_command_until_it_is_allowed() {
    let sandbox = Sandbox::new();
    let glsl =
        "#version 450\nlayout(early_fragment_tests) in;\nlayout(location = 0) out vec4 color;
        void main() { if (gl_FragCoord.x < 4.0) discard; color = gl_FragCoord; }";
    sandbox.write("src/a.frag", glsl);
    for command in [
        "translate src/a.frag",
        "inspect src/a.frag",
        "add src --name p",
    ] {
        sandbox
            .run(&format!("{command} --allow point-size"))
            .exits(2)
            .says("a.frag:2:8")
            .says("--allow early-fragment-tests");
        sandbox
            .run(&format!("{command} --allow early-fragment-tests"))
            .exits(0)
            .says("warning: WebGPU cannot force");
    }
    sandbox.edit(
        "shaders/p/port.toml",
        "early-fragment-tests",
        "early-fragment-test",
    );
    sandbox
        .run("regen")
        .exits(2)
        .says("unknown loss `early-fragment-test`");
}

#[test]
fn a_samplers_state_reaches_the_reads_that_need_it() {
    let sandbox = Sandbox::new();
    let glsl = "#version 450\nlayout(binding = 0) uniform usampler2D Ids;\nlayout(location = 0) out uvec4 id;
        void main() { id = texture(Ids, gl_FragCoord.xy); }";
    sandbox.write("a.frag", glsl);
    sandbox
        .run("translate a.frag")
        .exits(2)
        .says("--sampler Ids=");
    sandbox
        .run("translate a.frag --sampler Ids=tiled")
        .exits(2)
        .says("`tiled`");
    sandbox
        .run("translate a.frag --sampler Ids=mirror")
        .exits(0)
        .says("sample_mirror_2d_u32(Ids,");
}
