//! What `add` makes of upstreams that come with no manifest.

use shaderport_manifest::{Depth, Direction, Frame, Manifest, Role, Units, YAxis};

use crate::sandbox::{SHADER, Sandbox};

pub fn drafted(source: &str, flags: &str) -> (Sandbox, Manifest) {
    let sandbox = Sandbox::new();
    sandbox.copy_in(source, "../source");
    sandbox
        .run(format!("add ../source --name port {flags}").trim_end())
        .exits(0);
    let manifest = Manifest::parse("port.toml", sandbox.read("shaders/port/port.toml")).unwrap();
    (sandbox, manifest)
}

pub fn uniform<'a>(manifest: &'a Manifest, name: &str) -> &'a str {
    manifest.uniforms[name].value.as_deref().unwrap()
}

pub fn answer(sandbox: &Sandbox, key: &str, value: &str) {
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
fn a_value_whose_name_misleads_is_replaced_by_the_one_with_the_best_picture() {
    let sandbox = Sandbox::new();
    sandbox.copy_in("upstream/temporal", "../source");
    let resolve = "../source/resolve.frag";
    sandbox.edit(resolve, "} params;", "float preExposure;\n} params;");
    // The inputs are plain radiance, so any value but 1 spoils the picture.
    sandbox.edit(
        resolve,
        "fresh.rgb) / total",
        "fresh.rgb) / total + (params.preExposure - 1.0) * 50.0",
    );
    sandbox
        .run("add ../source --name port")
        .exits(0)
        .says("dB against ground truth");
    let manifest = Manifest::parse("port.toml", sandbox.read("shaders/port/port.toml")).unwrap();
    assert_eq!(uniform(&manifest, "preExposure"), "1.0");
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

pub const HEAD: &str = "#version 450\nlayout(location = 0) in vec2 uv;\n";

pub fn drafted_from(files: &[(&str, &str)]) -> (Sandbox, Manifest) {
    let sandbox = Sandbox::new();
    for (name, text) in files {
        sandbox.write(&format!("../source/{name}"), text);
    }
    sandbox.run("add ../source --name port").exits(0);
    let manifest = Manifest::parse("port.toml", sandbox.read("shaders/port/port.toml")).unwrap();
    (sandbox, manifest)
}

#[test]
fn a_file_that_holds_both_stages_verifies_with_no_edit() {
    let glsl = "#if defined(BUILD_VERTEX)
        attribute vec2 corner; attribute vec2 TexCoord; varying vec4 taps; uniform vec2 TextureSize;
        void main() { gl_Position = vec4(corner, 0.0, 1.0); taps = TexCoord.xyxy + vec4(1.0 / TextureSize, 0.0, 0.0); }
        #elif defined(BUILD_FRAGMENT)
        varying vec4 taps; uniform sampler2D picture; uniform float gain;
        #if __VERSION__ < 130
        #define TAP texture2D
        #endif
        void main() { gl_FragColor = TAP(picture, taps.xy) + gain * TAP(picture, taps.zw); }
        #endif";
    let (sandbox, manifest) = drafted_from(&[("emboss.glsl", glsl)]);
    assert_eq!(
        manifest.passes[0].attributes["corner"].value.as_str(),
        "clip_position.xy"
    );
    sandbox.run("check").exits(0);
    sandbox.edit("shaders/port/emboss.vert.wgsl", "1.0 / ", "2.0 / ");
    sandbox.run("verify").exits(1);
}

#[test]
fn both_sides_get_the_same_uv_to_the_last_bit() {
    let glsl = format!("{HEAD}out uvec2 bits; void main() {{ bits = floatBitsToUint(uv); }}");
    drafted_from(&[("bits.frag", &glsl)])
        .0
        .run("check")
        .exits(0);
}

#[test]
fn an_output_with_no_alpha_is_compared_in_its_three_channels() {
    let glsl = format!("{HEAD}out vec3 color; void main() {{ color = vec3(uv, 0.25); }}");
    let (sandbox, _) = drafted_from(&[("ramp.frag", &glsl)]);
    sandbox.run("check").exits(0);
    sandbox.edit("shaders/port/ramp.wgsl", "0.25", "0.26");
    sandbox.run("verify").exits(1);
}

#[test]
fn a_sampler_finds_the_pass_that_it_is_named_for() {
    let pass = |samplers: &[&str]| {
        let declared: String = samplers
            .iter()
            .map(|name| format!("uniform sampler2D {name};\n"))
            .collect();
        let read: String = samplers
            .iter()
            .map(|name| format!(" + texture({name}, uv)"))
            .collect();
        format!("{HEAD}{declared}out vec4 result; void main() {{ result = vec4(0.0){read}; }}")
    };
    let (_, manifest) = drafted_from(&[
        ("aa_apply.frag", &pass(&["picture", "weightsTex"])),
        ("aa_find_edge.frag", &pass(&["picture"])),
        ("aa_weight.frag", &pass(&["edgesTex"])),
        (
            "aa_zero.comp",
            "#version 450\nlayout(local_size_x = 1) in; void main() {}",
        ),
    ]);
    let reads = manifest.passes.iter().map(|pass| {
        pass.read
            .values()
            .map(|read| read.resource.as_str())
            .collect()
    });
    assert_eq!(
        reads.collect::<Vec<Vec<_>>>(),
        [
            &["picture"][..],
            &["aa_find_edge"],
            &["picture", "aa_weight"]
        ]
    );
}

#[test]
fn a_vertex_shader_that_moves_the_picture_is_flipped_and_verifies() {
    let vertex = "#version 450\nin vec2 position; in vec2 texcoord; layout(location = 0) out vec2 uv; uniform int level;
        void main() { gl_Position = vec4(position / float(1 << level) - 0.5, 0.0, 1.0); uv = texcoord; }";
    let (sandbox, manifest) = drafted_from(&[("shrink.vert", vertex), ("shrink.frag", SHADER)]);
    assert_eq!(manifest.rewrites[0].name.as_str(), "y-flip");
    sandbox.run("check").exits(0);
}

#[test]
fn a_vertex_shader_is_left_out_only_if_the_generated_triangle_does_the_same() {
    let corner = "vec2 at = vec2((gl_VertexIndex << 1) & 2, gl_VertexIndex & 2);";
    let cases = [
        (corner, "at * 2.0 - 1.0", "at", false),
        (corner, "at * 2.0 - 1.0", "vec2(at.x, 1.0 - at.y)", true),
        (corner, "at * 2.0 - 1.0", "at * 4.0", true),
        (corner, "at * 0.5 - 0.5", "at * 0.25 + 0.25", true),
        ("vec2 at = position;", "at", "at * 0.5 + 0.5", false),
        ("vec2 at = position;", "at", "at", true),
        (
            "vec2 at = position;",
            "vec2(at.x, -at.y)",
            "at * 0.5 + 0.5",
            true,
        ),
    ];
    for (start, position, uv, is_kept) in cases {
        let input = if start == corner {
            ""
        } else {
            "in vec2 position;"
        };
        let vertex = format!(
            "#version 450\n{input} layout(location = 0) out vec2 uv;
            void main() {{ {start} gl_Position = vec4({position}, 0.0, 1.0); uv = {uv}; }}"
        );
        let (sandbox, manifest) = drafted_from(&[("a.vert", &vertex), ("a.frag", SHADER)]);
        assert_eq!(manifest.passes[0].vertex.is_some(), is_kept, "{vertex}");
        sandbox.run("check").exits(0);
    }
}

#[test]
fn uniforms_behind_an_edge_test_or_in_dead_code_need_no_edit() {
    let glsl = format!(
        "{HEAD}uniform sampler2D picture; uniform Settings {{ float boost; float spare; }}; out vec4 color;
        void main() {{
            color = texture(picture, uv);
            if (abs(color.g - textureOffset(picture, uv, ivec2(1, 0)).g) > 0.1) color *= boost;
            if (false) color += spare;
        }}"
    );
    let (sandbox, manifest) = drafted_from(&[("edge.frag", &glsl)]);
    assert!(manifest.uniforms.contains_key("boost"));
    sandbox.run("check").exits(0);
}

#[test]
fn a_vertex_shader_s_own_resources_and_gl_depth_are_drafted() {
    let vertex = "#version 430
        in vec2 position; out vec4 tint; uniform sampler2D palette; layout(std430) readonly buffer Gains { float gains[]; };
        void main() {
            gl_Position = vec4(position, -0.5, 1.0);
            tint = texelFetch(palette, ivec2(gl_VertexID), 0) * gains[gl_VertexID];
        }";
    let fragment = "#version 430
        struct Material { sampler2D map; }; uniform Material material; in vec4 tint; out vec4 color;
        void main() { color = tint * gl_FragCoord.z + texelFetch(material.map, ivec2(1), 0); }";
    let (sandbox, manifest) = drafted_from(&[("a.vert", vertex), ("a.frag", fragment)]);
    assert_eq!(manifest.rewrites[1].name.as_str(), "gl-clip-depth");
    assert!(!sandbox.run("check").exits(0).stdout.contains("warning"));
}
