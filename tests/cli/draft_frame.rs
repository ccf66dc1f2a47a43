//! What `add` derives of the frame, and how it owns up to what it guesses.

use shaderport_manifest::Manifest;

use crate::draft::{HEAD, drafted_from, uniform};
use crate::sandbox::{SHADER, Sandbox};

/// A compute pass in which `at` is the invocation.
fn kernel(declared: &str, body: &str) -> String {
    format!(
        "#version 450\nlayout(local_size_x = 8, local_size_y = 8) in; {declared}
        void main() {{ ivec2 at = ivec2(gl_GlobalInvocationID.xy); {body} }}"
    )
}

fn is_guess(manifest: &Manifest, key: &str) -> bool {
    manifest.guesses().iter().any(|guess| guess.key == key)
}

#[test]
fn a_size_follows_from_how_texels_are_addressed() {
    let declared = "uniform sampler2D picture; uniform ivec2 renderSize; layout(rgba16f) uniform writeonly image2D small;";
    let store = "imageStore(small, at, vec4(at, 0, 1));";
    let store_texel = |place: &str, read: &str| format!("imageStore(small, {place}, {read});");
    #[rustfmt::skip]
    let cases = [
        (format!("if (any(greaterThanEqual(at, renderSize / 2))) return; {store}"), "floor(render / 2)"),
        (format!("if (all(lessThan(at, (renderSize + 3) / 4))) {store}"), "render / 4"),
        (store_texel("at", "texelFetch(picture, 2 * at + 1, 0)"), "render / 2"),
        (store_texel("at", "texelFetch(picture, at * ivec2(3, 1), 0)"), "render / vec2(3, 1)"),
        (store_texel("2 * at", "texelFetch(picture, at, 0)"), "render * 2"),
        (store_texel("at", "texture(picture, 8.0 * vec2(at) / vec2(textureSize(picture, 0)))"), "render / 8"),
        // A split screen stores on both sides of its test.
        (format!("if (all(lessThan(at, renderSize / 2))) {store} else {}", store_texel("at", "texelFetch(picture, at, 0)")), "render"),
    ];
    for (body, size) in cases {
        let (_, manifest) = drafted_from(&[("a.comp", &kernel(declared, &body))]);
        assert_eq!(
            manifest.textures["small"].size.as_deref(),
            Some(size),
            "{body}"
        );
        assert!(!is_guess(&manifest, "texture.small.size"), "{body}");
    }
}

#[test]
fn a_draw_gets_the_size_at_which_a_later_pass_loads_it() {
    let shrink = format!("{HEAD}out vec4 glow; void main() {{ glow = uv.xyxy; }}");
    let add = format!(
        "{HEAD}uniform sampler2D picture, glow; out vec4 sum;
        void main() {{ ivec2 at = ivec2(gl_FragCoord.xy); sum = texelFetch(picture, at, 0) + texelFetch(glow, at / 4, 0); }}"
    );
    let (_, manifest) = drafted_from(&[("add.frag", &add), ("shrink.frag", &shrink)]);
    let sizes = ["glow", "sum"].map(|name| manifest.textures[name].size.as_deref());
    assert_eq!(sizes, [Some("render / 4"), Some("render")]);
}

#[test]
fn buffers_order_passes_and_an_open_order_is_a_guess() {
    let pass = |from: &str, to: &str| {
        let declared = format!("buffer r_{from} {{ int a[]; }}; buffer rw_{to} {{ int b[]; }};");
        kernel(&declared, "b[at.x] = a[at.x];")
    };
    let (_, manifest) = drafted_from(&[
        ("a.comp", &pass("offsets", "sorted")),
        ("b.comp", &pass("counts", "offsets")),
        ("c.comp", &pass("keys", "counts")),
        ("d.comp", &pass("left", "right")),
    ]);
    let order = manifest.passes.iter().map(|pass| pass.name.as_str());
    assert!(order.eq(["c", "b", "a", "d"]));
    assert_eq!(
        manifest.passes[1].read["r_counts"].resource.as_str(),
        "rw_counts"
    );
    assert!(is_guess(&manifest, "pass.d") && !is_guess(&manifest, "pass.a"));
}

#[test]
fn a_texture_that_nothing_reads_goes_to_the_sampler_that_shares_a_word_with_it() {
    let pass = |read: &str, write: &str| {
        format!(
            "{HEAD}uniform sampler2D {read}; out vec4 {write}; void main() {{ {write} = texture({read}, uv); }}"
        )
    };
    let (_, manifest) = drafted_from(&[
        ("a.frag", &pass("tiledDepth", "occlusion")),
        ("b.frag", &pass("depth", "linearDepth")),
    ]);
    assert!(
        manifest
            .inputs
            .keys()
            .map(|name| name.as_str())
            .eq(["depth"])
    );
    assert!(is_guess(&manifest, "pass.a.read.tiledDepth"));
}

#[test]
fn a_verdict_lists_a_guess_until_its_mark_is_deleted() {
    let sandbox = Sandbox::with_dim();
    let listed = "input.picture.filter: it is sampled";
    sandbox.run("check").exits(0).says(listed);
    sandbox.edit("shaders/dim/port.toml", "not confirmed: it is sampled", "");
    let verdict = sandbox.run("verify --json").exits(0).json();
    let guesses = verdict["ports"][0]["guesses"].as_array().unwrap();
    let keys = Vec::from_iter(guesses.iter().map(|guess| &guess["key"]));
    assert_eq!(keys, ["texture.color.size", "texture.color.format"]);
}

#[test]
fn a_refused_pass_is_left_out_unless_it_was_asked_for() {
    let sandbox = Sandbox::new();
    sandbox.write("../fx/dim.frag", SHADER);
    sandbox.write("../fx/broken.frag", SHADER.replace("0.5", "missing"));
    // Only a manifest tells this one's wrap, and its vertex shader, whose output has another name, is not needed.
    sandbox.write("../fx/ids.frag", "#version 450\nuniform usampler2D ids; in vec2 at; out vec4 c; void main() { c = vec4(texture(ids, 2.0 * at)); }");
    sandbox.write("../fx/ids.vert", "#version 450\nin vec2 p; out vec2 st; void main() { st = p * 0.5 + 0.5; gl_Position = vec4(p, 0, 1); }");
    sandbox.run("add ../fx --pass dim,broken").exits(2);
    sandbox
        .run("add ../fx")
        .exits(0)
        .says("broken.frag is left out")
        .says("missing");
    let manifest = Manifest::parse("", sandbox.read("shaders/fx/port.toml")).unwrap();
    assert_eq!(manifest.passes.len(), 2);
    assert!(manifest.guesses()[0].evidence.contains("broken.frag"));
}

#[test]
fn a_draft_declares_what_it_needs_and_what_the_user_allows() {
    let declared = "shared float sums[5000]; layout(rg16f) uniform writeonly image2D total;";
    let body = "sums[at.x] = 1.0; barrier(); imageStore(total, at, vec4(sums[at.y]));";
    let sandbox = Sandbox::new();
    sandbox.write("../sum.comp", kernel(declared, body));
    sandbox
        .run("add ../sum.comp --feature texture-formats-tier1")
        .exits(0);
    let manifest = Manifest::parse("", sandbox.read("shaders/sum/port.toml")).unwrap();
    assert_eq!(
        manifest.target.limits["max-compute-workgroup-storage-size"],
        20000
    );
    assert!(sandbox.read("shaders/sum/sum.wgsl").contains("rg16float"));
}

#[test]
fn a_pre_exposure_is_a_ratio_unless_another_uniform_carries_the_change() {
    for (more, value) in [
        ("0.0", "previous_exposure / exposure"),
        ("lastExposure", "exposure"),
    ] {
        let declared = if more == "0.0" {
            String::new()
        } else {
            format!(", {more}")
        };
        let glsl = format!(
            "{HEAD}uniform sampler2D depth, history; uniform float preExposure{declared}; uniform vec2 jitter; out vec4 resolved;
            void main() {{ resolved = texture(history, uv) * (preExposure + {more}) + texture(depth, uv + jitter); }}"
        );
        let (_, manifest) = drafted_from(&[("taa.frag", &glsl)]);
        assert_eq!(uniform(&manifest, "preExposure"), value);
    }
}

#[test]
fn a_size_is_rounded_as_its_like_and_a_dispatch_still_covers_its_source() {
    let shrink = kernel(
        "uniform sampler2D picture; uniform uint numWorkGroups; layout(rgba16f) uniform writeonly image2D small;",
        "imageStore(small, at, texelFetch(picture, 2 * at, 0) * float(numWorkGroups));",
    );
    let mark = kernel(
        "uniform ivec2 renderSize; layout(rgba16f) uniform writeonly image2D marks;",
        "if (all(lessThan(at, renderSize / 2))) imageStore(marks, at, vec4(at, 0, 1));",
    );
    let (_, manifest) = drafted_from(&[("a.comp", &shrink), ("b.comp", &mark)]);
    assert_eq!(
        manifest.textures["small"].size.as_deref(),
        Some("floor(render / 2)")
    );
    let groups = "ceil(render_size / 2 / vec2(8, 8))";
    assert_eq!(
        manifest.passes[0].dispatch.as_deref(),
        Some(&*format!("{groups} * vec2(8, 8)"))
    );
    assert_eq!(
        uniform(&manifest, "numWorkGroups"),
        format!("{groups}.x * {groups}.y")
    );
}

#[test]
fn a_filter_s_start_and_exposure_follow_from_its_use_of_them() {
    let declared = "uniform sampler2D depth, color, motion, history; uniform float frameIndex, exposureChange; uniform vec2 jitter;
        layout(r32ui) uniform uimage2D closest; layout(rgba16f) uniform writeonly image2D resolved;";
    let body = "float near = texelFetch(depth, at, 0).x, far = near; ivec2 best = at;
        for (int x = 1; x < 4; x++) {
            float z = texelFetch(depth, at + ivec2(x, 0), 0).x;
            far = max(far, z);
            if (z < near) { near = z; best = at + ivec2(x, 0); }
        }
        imageAtomicMin(closest, at, floatBitsToUint(near));
        vec4 old = texture(history, (vec2(at) + jitter) / 64.0 + texelFetch(motion, best, 0).xy) * exposureChange;
        imageStore(resolved, at, frameIndex == 0.0 ? texelFetch(color, at, 0) : old * far);";
    let (sandbox, manifest) = drafted_from(&[("taa.comp", &kernel(declared, body))]);
    assert_eq!(uniform(&manifest, "frameIndex"), "frames_since_reset");
    assert_eq!(
        manifest.textures["closest"].clear_value.as_deref(),
        Some("floatBitsToUint(1.0)")
    );
    let text = sandbox.read("shaders/port/port.toml");
    assert!(text.contains("upstream = \"standard\""), "{text}");
    assert_eq!(
        text.matches("{ exposure = \"frame\" }").count(),
        2,
        "{text}"
    );
}

#[test]
fn a_sum_in_two_levels_needs_as_many_lanes_as_subgroups() {
    let sum = |second: &str| {
        let glsl = format!("#version 450\n#extension GL_KHR_shader_subgroup_arithmetic : require
            layout(local_size_x = 128) in; shared uint totals[32]; buffer Sums {{ uint sums[]; }};
            void main() {{
                uint at = gl_LocalInvocationIndex; totals[at / gl_SubgroupSize] = subgroupAdd(at); barrier();
                uint total = 0u; {second} sums[at] = total;
            }}");
        let (_, manifest) = drafted_from(&[("sum.comp", &glsl)]);
        manifest.capabilities().unwrap().min_subgroup_size
    };
    assert_eq!(
        sum("total = subgroupAdd(at < 128u / gl_SubgroupSize ? totals[at] : 0u);"),
        16
    );
    assert_eq!(
        sum("for (uint i = 0u; i < 128u / gl_SubgroupSize; i++) total += totals[i];"),
        0
    );
}

#[test]
fn a_size_may_be_that_of_a_fragment_pass_s_target_or_of_a_small_input() {
    let head = "#version 450\nout vec4 color;\n";
    let bright = format!(
        "{head}uniform sampler2D picture;
        void main() {{ color = texelFetch(picture, 2 * ivec2(gl_FragCoord.xy), 0); }}"
    );
    let blur = format!(
        "{head}uniform sampler2D bright, guide; uniform vec2 brightTexelSize, guideSize;
        void main() {{
            color = texture(bright, gl_FragCoord.xy * brightTexelSize) + guideSize.x * texelFetch(guide, ivec2(gl_FragCoord.xy) / 2, 0);
        }}"
    );
    let (_, manifest) = drafted_from(&[("a-bright.frag", &bright), ("b-blur.frag", &blur)]);
    assert_eq!(
        uniform(&manifest, "brightTexelSize"),
        "1.0 / size(a-bright)"
    );
    assert_eq!(uniform(&manifest, "guideSize"), "size(guide)");
}

#[test]
fn a_size_that_is_named_after_a_texture_is_that_textures() {
    let constants = "struct C { vec2 depthInverseSize, occlusionInverseSize, outputSize; float radiusNearFadeLimit; vec4 taps[2][2]; }; uniform B { C c; };";
    let pass = |read: &str, write: &str, place: &str| {
        let declared = format!(
            "{constants} uniform sampler2D {read}; layout(rgba16f) uniform writeonly image2D {write};"
        );
        kernel(
            &declared,
            &format!(
                "imageStore({write}, at, c.radiusNearFadeLimit * c.taps[at.x & 1][1] * texture({read}, {place}));"
            ),
        )
    };
    let (sandbox, manifest) = drafted_from(&[
        (
            "a.comp",
            &pass(
                "depth",
                "occlusion",
                "vec2(2 * at + 1) * c.depthInverseSize",
            ),
        ),
        (
            "b.comp",
            &pass(
                "occlusion",
                "blurred",
                "(vec2(at) + 0.5) * c.occlusionInverseSize",
            ),
        ),
    ]);
    let sizes = ["occlusion", "blurred"].map(|name| manifest.textures[name].size.as_deref());
    assert_eq!(sizes, [Some("render / 2"); 2]);
    assert_eq!(
        uniform(&manifest, "c.occlusionInverseSize"),
        "1.0 / size(occlusion)"
    );
    assert!(manifest.uniforms["c.radiusNearFadeLimit"].value.is_none());
    sandbox.run("check --no-gpu").exits(0);
}
