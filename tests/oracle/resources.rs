//! Each kind of resource: the right port passes, and one that reads another part of it fails.

use shaderport_oracle::{Job, Outcome};

use crate::project::{MANIFEST, Project, fails, judged, passes, replaced};

const DRAW: &str =
    "texture.out = {}\n[[pass]]\nname = 'p'\nfragment = 'p.frag'\nwrite.Out = 'out'\n";
const STAGE: &str = "layout(location = 0) in vec2 uv; layout(location = 0) out vec4 Out;";

/// Small and short, since each test compiles several ports.
fn project(manifest: &str, shaders: &[(&str, &str)]) -> Project {
    Project::new(&format!("verify.frames = 2\n{manifest}"), shaders)
}

/// A full-screen pass that writes `value`.
fn drawing(inputs: &str, declarations: &str, value: &str) -> Project {
    let shader = format!("{declarations}\n{STAGE}\nvoid main() {{ Out = vec4({value}); }}");
    project(&format!("{inputs}\n{DRAW}"), &[("p.frag", &shader)])
}

/// The port passes, and fails with each edit of its WGSL.
#[track_caller]
fn tells_apart(project: &Project, edits: &[(&str, &str, &str)]) {
    let job = project.job();
    passes(&judged(&job));
    for (file, from, to) in edits {
        let verdict = judged(&edited(&job, file, from, to));
        let is_caught = verdict
            .failures()
            .any(|check| check.kind.name() == "upstream");
        assert!(is_caught, "`{to}` for `{from}`:\n{verdict}");
    }
}

fn edited(job: &Job, file: &str, from: &str, to: &str) -> Job {
    let mut wrong = job.clone();
    wrong.wgsl.files[file] = replaced(&job.wgsl.files[file], from, to);
    wrong
}

/// The two agree on the GPU, though they may not on other contents than these passes give.
#[track_caller]
fn agree(job: &Job) {
    let mut verdict = judged(job);
    verdict.checks.retain(|check| check.kind.name() != "proof");
    passes(&verdict);
}

/// The port has `by_hand` in place of `generated`, and both give the same value.
#[track_caller]
fn is_same(project: &Project, generated: &str, by_hand: &str) {
    agree(&edited(&project.job(), "p.wgsl", generated, by_hand));
}

#[test]
fn every_layer_face_slice_sample_and_element_differs() {
    let project = drawing(
        "input = { line = {}, pages = {}, skies = {}, fog = {}, samples = {}, maps = {}, counts = {} }",
        "layout(binding = 0) uniform sampler1D line; layout(binding = 1) uniform sampler2DArray pages;
        layout(binding = 2) uniform samplerCubeArray skies; layout(binding = 3) uniform sampler3D fog;
        layout(binding = 4) uniform sampler2DMS samples; layout(binding = 5) uniform usampler2D counts;
        layout(binding = 6) uniform sampler2D maps[3];",
        "texture(line, uv.x * 0.91) + texture(pages, vec3(uv, 2.25)) + texture(skies, vec4(uv - 0.5, 7.5, 1.125))
        + texture(fog, vec3(uv, 0.31)) + texelFetch(samples, ivec2(gl_FragCoord.xy), 1 + int(uv.x * 0.001 + 1.75))
        + texture(maps[int(uv.y * 1.5)], uv) + vec4(texelFetch(counts, ivec2(gl_FragCoord.xy), 0)) / 256.0",
    );
    let edits = [
        ("0.91", "0.6"),
        ("in.uv, 2)", "in.uv, 3)"),
        ("7.5", "-7.5"),
        ("1.125", "0.125"),
        ("0.31", "0.41"),
        ("1.75", "2.75"),
        ("* 1.5", "* 2.9"),
    ];
    tells_apart(&project, &edits.map(|(from, to)| ("p.wgsl", from, to)));
}

#[test]
fn an_input_has_levels_where_upstream_asks_for_one() {
    let project = drawing(
        "input.In = {}",
        "layout(binding = 0) uniform sampler2D In;",
        "textureLod(In, uv, 3.0)",
    );
    tells_apart(
        &project,
        &[("p.wgsl", "3.0", "0.0"), ("p.wgsl", "3.0", "2.0")],
    );
}

#[test]
fn each_separate_sampler_has_its_own_state() {
    let project = drawing(
        "input = { In = {}, depths = {} }\nsampler = { tiled.wrap = 'repeat', near.compare = 'greater' }",
        "layout(binding = 0) uniform texture2D In; layout(binding = 1) uniform texture2D depths;
        layout(binding = 2) uniform sampler pointClamp; layout(binding = 3) uniform sampler linearClamp;
        layout(binding = 4) uniform sampler tiled;
        layout(binding = 5) uniform samplerShadow near; layout(binding = 6) uniform samplerShadow far;",
        "texture(sampler2D(In, linearClamp), uv * 0.83) + texture(sampler2D(In, pointClamp), uv * 0.71)
        + texture(sampler2D(In, tiled), uv * 1.7)
        + texture(sampler2DShadow(depths, near), vec3(uv, 0.3)) + texture(sampler2DShadow(depths, far), vec3(uv, 0.6))",
    );
    let edits = [
        ("In, linearClamp", "In, pointClamp"),
        ("In, tiled", "In, pointClamp"),
        ("depths, near", "depths, far"),
    ];
    tells_apart(&project, &edits.map(|(from, to)| ("p.wgsl", from, to)));
}

#[test]
fn a_hand_port_may_bind_depth_as_a_depth_texture() {
    let project = drawing(
        "verify.scenes = ['orbit']\ninput.Depth.role = 'depth'",
        "layout(binding = 0) uniform sampler2D Depth;",
        "fract(texelFetch(Depth, ivec2(gl_FragCoord.xy), 0).r * 64.0)",
    );
    let mut job = project.job();
    job.wgsl.layouts.clear();
    job.wgsl.files["p.wgsl"] = "@group(0) @binding(0) var Depth: texture_depth_2d;
        @fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec4f {
            return vec4f(fract(textureLoad(Depth, vec2i(at.xy), 0) * 64.0));
        }"
    .into();
    passes(&judged(&job));
    fails(
        &judged(&edited(&job, "p.wgsl", "at.xy", "at.yx")),
        "upstream",
    );
}

const PYRAMID: &str = "input.In = {}\ntexture.chain = { size = 'render / 2', levels = 'all', filter = 'linear' }\ntexture.out = {}
    [[pass]]\nname = 'first'\nfragment = 'copy.frag'\nwrite.Out = 'chain'
    [[pass]]\nname = 'down'\nfragment = 'down.frag'\neach-level = [1, 'levels(chain) - 1']
    read.Above = { texture = 'chain', level = 'level - 1' }\nwrite.Out = 'chain'\nuniforms.turn = 'level'
    [[pass]]\nname = 'show'\nfragment = 'show.frag'\nread.Chain = 'chain'\nwrite.Out = 'out'";

#[test]
fn a_pass_repeats_over_levels_and_a_later_one_samples_them() {
    let shader = |declared: &str, value: &str| {
        format!(
            "layout(binding = 0) uniform sampler2D {declared}; {STAGE} void main() {{ Out = {value}; }}"
        )
    };
    let down = shader(
        "Above; layout(binding = 1) uniform U { float turn; }",
        "texture(Above, uv) + step(4.5, turn)",
    );
    let show = shader("Chain", "textureLod(Chain, uv, 2.5)");
    let shaders = [
        ("copy.frag", &*shader("In", "texture(In, uv)")),
        ("down.frag", &down),
        ("show.frag", &show),
    ];
    let project = project(PYRAMID, &shaders);
    tells_apart(&project, &[("show.wgsl", "2.5", "3.5")]);
    let verdict = judged(&edited(&project.job(), "down.wgsl", "4.5", "5.5"));
    let first = fails(&verdict, "upstream").first.as_ref().unwrap();
    assert!(
        first.plane.as_ref().unwrap().ends_with("level 5"),
        "{verdict}"
    );
}

#[test]
fn generated_levels_are_the_mean_of_what_a_pass_wrote() {
    let manifest = format!(
        "texture.ramp = {{ size = [8, 8], levels = 'all', generate-levels = true }}
        [[pass]]\nname = 'ramp'\nfragment = 'ramp.frag'\nwrite.Out = 'ramp'\n{}read.Ramp = 'ramp'",
        DRAW.replace("texture.out = {}", "[texture.out]")
    );
    let ramp = format!("{STAGE} void main() {{ Out = gl_FragCoord.xyxy; }}");
    let show = format!(
        "layout(binding = 0) uniform sampler2D Ramp; {STAGE} void main() {{ Out = uv.xyxy * texelFetch(Ramp, ivec2(1, 0), 2); }}"
    );
    let project = project(&manifest, &[("ramp.frag", &ramp), ("p.frag", &show)]);
    is_same(
        &project,
        "textureLoad(Ramp, vec2i(1, 0), 2)",
        "vec4f(6.0, 2.0, 6.0, 2.0) + 0.0 * textureLoad(Ramp, vec2i(), 0)",
    );
}

#[test]
fn an_array_of_images_writes_a_level_to_an_element() {
    let manifest = "texture.chain = { size = [16, 16], levels = 3 }\n[[pass]]\nname = 'p'\ncompute = 'p.comp'\nwrite.levels = 'chain'";
    let shader = "layout(local_size_x = 4, local_size_y = 4) in;
        layout(binding = 0, rgba16f) uniform writeonly image2D levels[3];
        void main() {
            ivec2 at = ivec2(gl_GlobalInvocationID.xy);
            imageStore(levels[0], at, vec4(at, imageSize(levels[1])));
            if (at.x < 8 && at.y < 8) imageStore(levels[1], at, vec4(at, at) * 0.25);
            if (at.x < 4 && at.y < 4) imageStore(levels[2], at, vec4(at, at) * 0.125);
        }";
    tells_apart(
        &project(manifest, &[("p.comp", shader)]),
        &[("p.wgsl", "0.25", "0.5"), ("p.wgsl", "0.125", "0.5")],
    );
}

#[test]
fn an_image_cannot_write_a_level_that_an_array_of_images_has() {
    let manifest =
        "texture.chain = { size = [16, 16], levels = 3 }\n[[pass]]\nname = 'p'\ncompute = 'p.comp'
        write.levels = 'chain'\nwrite.middle = { texture = 'chain', level = 1 }";
    let shader = "layout(local_size_x = 1) in; layout(binding = 0, rgba16f) uniform writeonly image2D levels[2];
        layout(binding = 2, rgba16f) uniform writeonly image2D middle;
        void main() { imageStore(levels[gl_WorkGroupID.x % 2u], ivec2(0), vec4(1)); imageStore(middle, ivec2(1), vec4(1)); }";
    let refusal = project(manifest, &[("p.comp", shader)]).refusal();
    assert!(
        refusal.contains("`middle` and `levels[1]` may write the same level"),
        "{refusal}"
    );
}

#[test]
fn contents_come_from_a_picture_raw_bytes_or_an_expression() {
    let project = drawing(
        "input.picture = { file = 'tables/layers.png', layers = 2, format = 'rgba8uint' }
        input.raw = { file = 'tables/ramp.bin', size = [2, 2], format = 'r8uint' }
        input.formula = { size = [4, 4], format = 'r32uint', value = 'texel.x + 10 * texel.y' }
        buffer.Squares = { bytes = 64, value = 'index * index' }\nbuffer.Words = { file = 'tables/ramp.bin' }",
        "layout(binding = 0) uniform usampler2DArray picture; layout(binding = 1) uniform usampler2D raw;
        layout(binding = 2) uniform usampler2D formula; layout(binding = 3) readonly buffer Squares { uint squares[]; };
        layout(binding = 4) readonly buffer Words { uint words[]; };",
        "uv.xyxy * vec4(uvec4(texelFetch(picture, ivec3(2, 1, 1), 0).g, texelFetch(raw, ivec2(0, 1), 0).r,
        texelFetch(formula, ivec2(3, 2), 0).r, squares[5] + (words[0] >> 24)))",
    );
    project.write("tables/ramp.bin", "ABCD");
    let picture = image::RgbaImage::from_fn(3, 4, |x, y| [0, (x + 10 * y) as u8, 0, 255].into());
    picture.save(project.path("tables/layers.png")).unwrap();
    is_same(
        &project,
        "vec4f(vec4u(",
        "vec4f(vec4u(32, 67, 23, 25 + 68) + 0 * vec4u(",
    );
    project.write("tables/ramp.bin", "ABCDE");
    let refusal = project.refusal();
    assert!(
        refusal.contains("`tables/ramp.bin` cannot be used: it has 5 bytes, and must have 4"),
        "{refusal}"
    );
}

#[test]
fn an_image_and_a_buffer_start_at_their_clear_value_and_are_kept() {
    let manifest = "texture.sum = { keep = true, clear-value = 3 }\nbuffer.Least = { bytes = 4096, clear = true, clear-value = 9 }
        [[pass]]\nname = 'p'\ncompute = 'p.comp'\nwrite.Sum = 'sum'\nwrite.Least = 'Least'\ndispatch = [32, 32]";
    let shader = "layout(local_size_x = 8, local_size_y = 8) in; layout(binding = 0, r32f) uniform image2D Sum;
        layout(binding = 1) buffer Least { float least[]; };
        void main() {
            ivec2 at = ivec2(gl_GlobalInvocationID.xy);
            imageStore(Sum, at, vec4(min(imageLoad(Sum, at).x, 100.5) + float(at.x)));
            least[at.y * 32 + at.x] = min(least[at.y * 32 + at.x], 200.5) + float(at.y);
        }";
    let project = project(manifest, &[("p.comp", shader)]);
    // Only what an earlier frame left is above the clear value.
    tells_apart(
        &project,
        &[("p.wgsl", "100.5", "3.0"), ("p.wgsl", "200.5", "8.5")],
    );
    is_same(&project, "200.5", "9.0");
    let cleared = project.edit(MANIFEST, "keep = true, ", "");
    is_same(&cleared, "100.5", "3.0");
    tells_apart(&cleared, &[("p.wgsl", "100.5", "2.5")]);
}

#[test]
fn depth_is_a_target_and_then_a_shadow_map() {
    let manifest = format!(
        "texture.z = {{ format = 'depth32float', clear-value = 0.25 }}
        [[pass]]\nname = 'cast'\nfragment = 'cast.frag'\nwrite.gl_FragDepth = {{ texture = 'z', compare = 'greater' }}\n{}read.Map = 'z'",
        DRAW.replace("texture.out = {}", "[texture.out]")
    );
    let cast =
        "layout(location = 0) in vec2 uv; void main() { gl_FragDepth = max(uv.x * uv.y, 0.125); }";
    let show = format!(
        "layout(binding = 0) uniform sampler2DShadow Map; {STAGE} void main() {{ Out = vec4(texture(Map, vec3(uv, 0.75 * uv.x))); gl_FragDepth = uv.y * 0.875; }}"
    );
    let project = project(&manifest, &[("cast.frag", cast), ("p.frag", &show)]);
    tells_apart(
        &project,
        &[
            ("cast.wgsl", "0.125", "0.375"),
            ("p.wgsl", "0.75", "0.5"),
            ("p.wgsl", "0.875", "0.5"),
        ],
    );
    // What fails the test is not written.
    agree(&edited(&project.job(), "cast.wgsl", "0.125", "0.2"));
}

#[test]
fn each_sample_of_a_target_is_compared() {
    let project = drawing("", "", "uv, gl_SampleID == 2 ? 0.25 : 0.75, 1.0");
    let project = project.edit(
        MANIFEST,
        "texture.out = {}",
        "texture.out = { samples = 4 }",
    );
    passes(&project.verdict());
    let verdict = judged(&edited(&project.job(), "p.wgsl", "0.25", "0.5"));
    // No replay covers a multisampled draw, so only the aimed search can blame the port.
    fails(&verdict, "proof");
    let mut firsts = verdict
        .checks
        .iter()
        .filter_map(|check| check.first.as_ref());
    let first = firsts.next().unwrap();
    assert!(
        first.plane.as_ref().unwrap().ends_with("sample 2"),
        "{verdict}"
    );
}

#[test]
fn both_sides_get_the_manifests_constants() {
    let project = drawing(
        "constants = { GAIN = 2.5, FLIPS = true, STEPS = -3 }",
        "layout(constant_id = 4) const float GAIN = 1.0; layout(constant_id = 1) const bool FLIPS = false;
        layout(constant_id = 0) const int STEPS = 2;",
        "(FLIPS ? uv.yx : uv) * GAIN, STEPS, 1.0",
    );
    tells_apart(&project, &[("p.wgsl", "* GAIN", "* 1.0")]);
    is_same(&project, "* GAIN", "* 2.5 * f32(FLIPS && STEPS == -3)");
    let refusal = project.edit(MANIFEST, "-3", "0.5").refusal();
    assert!(
        refusal.contains("constant `STEPS` must be a whole number"),
        "{refusal}"
    );
}

#[test]
fn mistakes_in_a_resource_are_bad_input() {
    for (from, to, expected) in [
        (
            "sky = {}",
            "sky = { size = [8, 4] }",
            "a cube's faces are square",
        ),
        (
            "sky = {}",
            "sky = { dimension = '3d' }",
            "`sky` is declared `cube`, but `sky` is `3d`",
        ),
        (
            "sky = {}",
            "sky = { file = 'none.png' }",
            "`none.png` cannot be read",
        ),
        (
            "sky = {}",
            "sky = { file = '../up.png' }",
            "inside the project",
        ),
        (
            "sky = {}",
            "sky = {}\nsampler.skyy = {}",
            "no shader has a sampler `skyy`",
        ),
        (
            "sky = {}",
            "sky = {}\nconstants.N = 1",
            "no shader has a constant `N`",
        ),
        (
            "'out'",
            "{ texture = 'out', level = 1 }",
            "`out` has levels 0 to 0",
        ),
        ("bytes = 32", "bytes = 16", "needs at least 32"),
    ] {
        let project = drawing(
            "input.sky = {}\nbuffer.Tints = { bytes = 32 }",
            "layout(binding = 0) uniform samplerCube sky; layout(binding = 1) readonly buffer Tints { vec4 first; vec4 rest[]; };",
            "texture(sky, vec3(uv, 1.0)) * first * rest[0]",
        );
        let refusal = project.edit(MANIFEST, from, to).refusal();
        assert!(
            refusal.contains("port.toml:") && refusal.contains(expected),
            "{to}: {refusal}"
        );
    }
}

#[test]
fn a_draw_that_the_runner_lacks_is_skipped_with_its_cause() {
    let shader = "layout(location = 0, index = 0) out vec4 Out; layout(location = 0, index = 1) out vec4 Weight;
        void main() { Out = gl_FragCoord; Weight = vec4(0.5); }";
    let manifest = format!("target.features = ['dual-source-blending']\n{DRAW}");
    let verdict = project(&manifest, &[("p.frag", shader)]).verdict();
    assert_eq!(verdict.outcome(), Outcome::Skipped, "{verdict}");
    assert!(
        verdict.to_string().contains("dual-source blending"),
        "{verdict}"
    );
}
