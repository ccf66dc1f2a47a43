//! `add --wgsl`, and what a port written by hand may declare that it does otherwise.

use shaderport_manifest::{Manifest, Units};

use crate::draft::answer;
use crate::sandbox::{SHADER, Sandbox, utf16};

const MANIFEST: &str = "shaders/port/port.toml";

fn append(sandbox: &Sandbox, lines: &str) {
    sandbox.write(MANIFEST, sandbox.read(MANIFEST) + lines);
}

/// The port `port` of `glsl`, and in `mine` a fragment shader that returns `result`.
fn with_hand_port(glsl: &str, textures: &[&str], result: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("../source/a.frag", glsl);
    let declare =
        |(index, name)| format!("@group(0) @binding({index}) var {name}: texture_2d<f32>;\n");
    let declared: String = textures.iter().enumerate().map(declare).collect();
    sandbox.write(
        "mine/effect.wgsl",
        format!("{declared}@fragment fn fs(@builtin(position) pixel: vec4f) -> @location(0) vec4f {{ let at = vec2i(pixel.xy); {result} }}"),
    );
    sandbox
        .run("add ../source --name port --wgsl mine")
        .exits(0);
    sandbox
}

fn loading(body: &str) -> String {
    SHADER.replace(
        "color = 0.5 * texture(picture, uv);",
        &format!("vec4 c = texelFetch(picture, ivec2(gl_FragCoord.xy), 0); {body}"),
    )
}

#[test]
fn a_port_with_its_own_names_and_units_is_drafted_and_passes() {
    let sandbox = Sandbox::new();
    sandbox.copy_in("upstream/temporal", "../source");
    sandbox.copy_in("tests/ports/by-hand", "mine");
    let flags = "--host depth=reversed,motion=uv,loads=clamped --wgsl mine";
    sandbox
        .run(&format!("add ../source --name port {flags}"))
        .exits(0)
        .says("answer 1 question");
    let table = Manifest::parse("port.toml", sandbox.read(MANIFEST))
        .unwrap()
        .hand_written;
    let resolve = &table.passes["resolve"];
    assert_eq!(resolve.entry.as_deref(), Some("accumulate"));
    assert_eq!(
        [&*resolve.names["SceneColor"], &resolve.names["jitter"]],
        ["frame", "sample_offset"]
    );
    let guide = &table.textures["Guide"];
    let units = [&guide.upstream, &guide.host].map(|side| side.as_ref().unwrap().units);
    assert_eq!(units, [Some(Units::Ndc), Some(Units::Uv)]);
    answer(
        &sandbox,
        "depthToInverse",
        "\"vec2(1.0 / far - 1.0 / near, 1.0 / near)\"",
    );
    sandbox.run("verify --wgsl mine").exits(0);
}

#[test]
fn what_cannot_be_told_is_asked_and_an_existing_manifest_is_only_added_to() {
    let sandbox = Sandbox::new();
    let glsl = "#version 450\nuniform sampler2D left, right; uniform float gain; out vec4 color;
        void main() { color = gain * texelFetch(left, ivec2(1), 0) - texelFetch(right, ivec2(1), 0); }";
    sandbox.write("../source/a.frag", glsl);
    sandbox.run("add ../source --name port").exits(0);
    let saved = utf16(&sandbox.read(MANIFEST).trim_end().replace('\n', "\r\n"));
    sandbox.write(MANIFEST, &saved);
    sandbox.write("mine/part.wgsl", "#import view\n@fragment");
    sandbox.write(
        "mine/deep/b.wgsl",
        "struct P { k: f32 } @group(0) @binding(0) var<uniform> p: P;
        @group(0) @binding(1) var first: texture_2d<f32>; @group(0) @binding(2) var second: texture_2d<f32>;
        @fragment fn fs() -> @location(0) vec4f { return p.k * textureLoad(first, vec2(1), 0) + textureLoad(second, vec2(1), 0); }",
    );
    let said = sandbox
        .run("add --wgsl mine")
        .exits(0)
        .says("part.wgsl is left out");
    said.says("Which of `first`, `second` is upstream's `left`?")
        .says("What does the host put in `k`?");
    assert!(sandbox.files()[MANIFEST].starts_with(&saved));
    sandbox
        .run("add --wgsl mine")
        .exits(2)
        .says("has a `[wgsl]` table already");
}

#[test]
fn textures_that_no_name_or_use_tells_apart_are_paired_as_is_proved() {
    let glsl = "#version 450\nuniform sampler2D left, right; out vec4 color;
        void main() { ivec2 at = ivec2(gl_FragCoord.xy); color = texelFetch(left, at, 0) - texelFetch(right, at, 0); }";
    let result = "return textureLoad(second, at, 0) - textureLoad(first, at, 0);";
    let manifest = with_hand_port(glsl, &["first", "second"], result).read(MANIFEST);
    assert!(manifest.contains("names.left = \"second\""), "{manifest}");
}

#[test]
fn textures_with_no_proof_are_paired_by_the_channels_that_are_used() {
    let glsl = "#version 450\nuniform sampler2D left, right; out vec4 color;
        void main() { ivec2 at = ivec2(gl_FragCoord.xy); color = texelFetch(left, at, 0) - texelFetch(right, at, 0).x; }";
    let result = "return textureLoad(second, at, 0) + textureLoad(first, at, 0).x;";
    let manifest = with_hand_port(glsl, &["first", "second"], result).read(MANIFEST);
    assert!(manifest.contains("names.left = \"second\""), "{manifest}");
}

#[test]
fn a_compute_port_s_files_formats_and_filler_channels_are_drafted() {
    let sandbox = Sandbox::new();
    for (pass, from, to, value) in [
        (1, "picture", "mid", "c.rgb, 0.0"),
        (2, "mid", "color", "c.rgb, 1.0"),
    ] {
        let glsl = loading(&format!("color = vec4({value});"));
        let glsl = glsl.replace("color", to).replace("picture", from);
        sandbox.write(&format!("../source/{}.frag", ["a", "b"][pass - 1]), glsl);
        let entry = |name| {
            format!(
            "@compute @workgroup_size(8, 8) fn {name}(@builtin(global_invocation_id) id: vec3u) {{
                textureStore(result, id.xy, vec4f(textureLoad(source, id.xy, 0).rgb, 1.0)); }}"
        )
        };
        let bindings = "@group(0) @binding(0) var source: texture_2d<f32>;
            @group(0) @binding(1) var result: texture_storage_2d<rgba32float, write>;";
        sandbox.write(
            &format!("mine/step{pass}.wgsl"),
            [bindings.into(), entry("one"), entry("two")].concat(),
        );
    }
    sandbox
        .run("add ../source --name port --wgsl mine")
        .exits(0);
    let table = Manifest::parse("port.toml", sandbox.read(MANIFEST))
        .unwrap()
        .hand_written;
    assert_eq!(table.passes["b"].file.as_deref(), Some("step2.wgsl"));
    let ignored = ["mid", "color"].map(|name| table.textures[name].ignore.as_deref());
    assert_eq!(ignored, [Some("a"), None]);
    sandbox.run("verify --wgsl mine").exits(0);
}

#[test]
fn an_ignored_channel_is_listed_and_hides_no_other() {
    let sandbox = with_hand_port(
        &loading("color = 0.5 * c;"),
        &["picture"],
        "return vec4f(0.5 * textureLoad(picture, at, 0).rgb, 1.0);",
    );
    sandbox.run("verify --wgsl mine").exits(1);
    append(&sandbox, "[wgsl.texture.color]\nignore = 'a'\n");
    let verdict = sandbox.run("verify --wgsl mine --json").exits(0).json();
    assert_eq!(
        verdict["ports"][0]["departures"][0],
        "`color.a` is not compared"
    );
    sandbox.edit("mine/effect.wgsl", ".rgb", ".rgg");
    sandbox.run("verify --wgsl mine").exits(1);
    sandbox.edit(MANIFEST, "ignore = 'a'", "ignore = 'rgba'");
    sandbox
        .run("verify --wgsl mine")
        .exits(2)
        .says("must leave a channel");
}

#[test]
fn a_tone_curve_that_upstream_lacks_is_a_convention() {
    let result = "let c = textureLoad(picture, at, 0); let dimmed = 0.5 * c.rgb / (1.0 + max(c.r, max(c.g, c.b)));
        return vec4f(dimmed / (1.0 - max(dimmed.r, max(dimmed.g, dimmed.b))), c.a);";
    let sandbox = with_hand_port(
        &loading("color = vec4(0.5 * c.rgb, c.a);"),
        &["picture"],
        result,
    );
    sandbox.run("verify --wgsl mine").exits(1);
    let largest = "max(value.r, max(value.g, value.b))";
    let sides = format!(
        "host = 'linear'\nupstream.curve = {{ compress = 'value / (1 + {largest})', expand = 'value / (1 - {largest})' }}\n"
    );
    append(
        &sandbox,
        &format!("[wgsl.input.picture]\n{sides}[wgsl.texture.color]\n{sides}"),
    );
    sandbox
        .run("verify --wgsl mine")
        .exits(0)
        .says("declared departure: `picture` is compressed as");
    sandbox.edit("mine/effect.wgsl", "0.5 *", "0.49 *");
    sandbox.run("verify --wgsl mine").exits(1);
    sandbox.edit(MANIFEST, "(1 - max", "(2 - max");
    sandbox
        .run("verify --wgsl mine")
        .exits(2)
        .says("`expand` must undo `compress`");
}

#[test]
fn a_usual_tone_curve_is_drafted_for_the_input_and_the_result() {
    let result = "let c = textureLoad(picture, at, 0); let dimmed = 0.5 * (c.rgb / (1.0 + max(c.r, max(c.g, c.b))));
        return vec4f(dimmed / (1.0 - max(dimmed.r, max(dimmed.g, dimmed.b))), c.a);";
    let glsl = loading("color = vec4(0.5 * c.rgb, c.a);");
    with_hand_port(&glsl, &["picture"], result)
        .run("verify --wgsl mine")
        .exits(0)
        .says("`color` is compressed as `value / (1 + max(value.r");
}

#[test]
fn no_tone_curve_is_drafted_where_no_result_would_undo_it() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "../source/a.comp",
        "#version 450\nlayout(local_size_x = 8, local_size_y = 8) in;
        layout(binding = 0) uniform sampler2D picture; layout(binding = 1, std430) buffer Out { vec4 texels[]; };
        void main() {
            ivec2 at = ivec2(gl_GlobalInvocationID.xy), size = textureSize(picture, 0);
            if (any(greaterThanEqual(at, size))) return;
            texels[at.y * size.x + at.x] = vec4(texelFetch(picture, at, 0).rgb, 1);
        }",
    );
    sandbox.write(
        "mine/a.wgsl",
        "@group(0) @binding(0) var picture: texture_2d<f32>;
        @group(0) @binding(1) var<storage, read_write> texels: array<vec4f>;
        @compute @workgroup_size(8, 8) fn main(@builtin(global_invocation_id) id: vec3u) {
            let at = vec2i(id.xy); let size = vec2i(textureDimensions(picture));
            if any(at >= size) { return; }
            let c = textureLoad(picture, at, 0).rgb;
            texels[at.y * size.x + at.x] = vec4f(c / (1.0 + c), 1);
        }",
    );
    sandbox
        .run("add ../source --name port --wgsl mine")
        .exits(0);
    assert!(!sandbox.read(MANIFEST).contains("compressed"));
}

#[test]
fn upstream_s_own_curve_can_be_replaced_for_a_hand_port_alone() {
    let sandbox = with_hand_port(
        &loading("color = c / (1.0 +\n c);"),
        &["picture"],
        "return 1.0 - exp(-textureLoad(picture, at, 0));",
    );
    sandbox.run("verify --wgsl mine").exits(1);
    append(
        &sandbox,
        "[[wgsl.replace]]\nglsl = 'c/(1.0+c)'\nwith = '1.0 - exp(-c)'\nsites = 1\nwhy = 'filmic'\n",
    );
    sandbox
        .run("verify --wgsl mine")
        .exits(0)
        .says("upstream's `c/(1.0+c)` is `1.0 - exp(-c)`: filmic");
    assert!(!sandbox.run("verify").exits(0).stdout.contains("departure"));
    sandbox.edit(MANIFEST, "sites = 1", "sites = 2");
    sandbox
        .run("verify --wgsl mine")
        .exits(2)
        .says("`sites` is 2");
}

#[test]
fn motion_that_the_port_dilates_is_dilated_for_upstream() {
    let glsl = "#version 450\nuniform sampler2D motion, depth; out vec4 color;
        void main() { ivec2 at = ivec2(gl_FragCoord.xy); color = vec4(texelFetch(motion, at, 0).xy, texelFetch(depth, at, 0).r, 1.0); }";
    let result = "var nearest = at;
        for (var i = 0; i < 9; i++) {
            let other = clamp(at + vec2(i % 3, i / 3) - 1, vec2(0), vec2i(textureDimensions(depth)) - 1);
            if textureLoad(depth, other, 0).r < textureLoad(depth, nearest, 0).r { nearest = other; }
        }
        return vec4f(textureLoad(velocity, nearest, 0).xy, textureLoad(depth, at, 0).r, 1.0);";
    let sandbox = with_hand_port(glsl, &["velocity", "depth"], result);
    append(&sandbox, "[verify]\nscenes = ['objects']\n");
    sandbox.edit(MANIFEST, "dilated = true", "dilated = false");
    sandbox.run("verify --wgsl mine").exits(1);
    sandbox.edit(MANIFEST, "dilated = false", "dilated = true");
    sandbox
        .run("verify --wgsl mine")
        .exits(0)
        .says("`motion` is dilated");
    sandbox.edit("mine/effect.wgsl", ".r < ", ".r > ");
    sandbox.run("verify --wgsl mine").exits(1);
}

#[test]
fn depth_is_drafted_as_reversed_only_where_a_search_takes_it_from_one() {
    let is_reversed = |from: &str, value: &str| {
        let glsl = format!(
            "#version 450\nuniform sampler2D depth; out vec4 color;
            float tap(int x) {{ return texelFetch(depth, ivec2(gl_FragCoord.xy) / x, 0).r; }}
            void main() {{ float a = tap(1), b = tap(2); color = vec4({value}); }}"
        );
        let result = format!(
            "let a = {from} - textureLoad(depth, at, 0).r; let b = {from} - textureLoad(depth, at / 2, 0).r;
            return vec4f({value});"
        );
        let manifest = with_hand_port(&glsl, &["depth"], &result).read(MANIFEST);
        manifest.contains("depth = { host = { depth = \"reversed\" } }")
    };
    assert!(is_reversed("1.0", "min(a, b)"));
    assert!(!is_reversed("2.0", "min(a, b)"));
    assert!(!is_reversed("1.0", "0.5 * a"));
}

#[test]
fn a_packed_target_is_read_from_the_channels_that_it_was_written_to() {
    let sandbox = Sandbox::new();
    sandbox.copy_in("tests/cases/hand/packed-target-read/src", "../source");
    sandbox.copy_in("tests/cases/hand/packed-target-read/hand", "mine");
    sandbox.edit("../source/b.frag", ".xy + ", ".xy - ");
    sandbox.edit("mine/b.wgsl", ".xy + ", ".xy - ");
    sandbox.edit("mine/a.wgsl", "c.xy, 0.5 * c.zx", "0.5 * c.zx, c.xy");
    sandbox
        .run("add ../source --name port --wgsl mine")
        .exits(0);
    sandbox.edit(MANIFEST, "slope = \"xy\"", "slope = \"zw\"");
    sandbox.edit(MANIFEST, "gloss = \"zw\"", "gloss = \"xy\"");
    sandbox
        .run("verify --wgsl mine --no-gpu")
        .exits(1)
        .says("b.wgsl:4");
    sandbox.edit("mine/b.wgsl", "both.xy - both.zw", "both.zw - both.xy");
    sandbox.run("verify --wgsl mine --no-gpu").exits(0);
    sandbox.edit(
        MANIFEST,
        "names.slope",
        "channels.slope = 'xy'\nnames.slope",
    );
    sandbox
        .run("verify --wgsl mine --no-gpu")
        .exits(2)
        .says("packs `slope` in `zw`");
}

#[test]
fn a_name_that_lacks_its_last_words_needs_no_line() {
    let glsl = loading("color = c;").replace("picture", "sceneColorBuffer");
    let sandbox = with_hand_port(
        &glsl,
        &["scene_color"],
        "return textureLoad(scene_color, at, 0);",
    );
    assert!(!sandbox.read(MANIFEST).contains("names."));
    sandbox.run("verify --wgsl mine --no-gpu").exits(0);
}

#[test]
fn a_host_convention_with_nothing_to_convert_from_is_warned_of() {
    let sandbox = with_hand_port(
        &loading("color = c;"),
        &["picture"],
        "return textureLoad(picture, at, 0) * vec4f(0.5, 0.5, 1.0, 1.0);",
    );
    append(&sandbox, "[wgsl.texture.color]\nhost = 'uv'\n");
    sandbox
        .run("verify --wgsl mine")
        .exits(1)
        .says("has no effect")
        .says("Add `upstream` beside it");
    append(&sandbox, "upstream = 'ndc'\n");
    assert!(
        !sandbox
            .run("verify --wgsl mine")
            .exits(0)
            .stdout
            .contains("has no effect")
    );
}
