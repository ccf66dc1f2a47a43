//! The host description's views: the limits that `check` counts, and `bindings.rs`.

use serde_json::json;

use crate::sandbox::{SHADER, Sandbox};

#[allow(clippy::upper_case_acronyms)]
#[path = "rust-names/shaders/names/bindings.rs"]
mod bindings;

/// A project whose one pass has these shaders. `tables` end its manifest.
fn port(shaders: &[(&str, &str)], tables: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let mut manifest = "format = 1\nupstream.dir = 'glsl'\n[[pass]]\nname = 'p'\n".to_owned();
    for (stage, glsl) in shaders {
        sandbox.write(&format!("glsl/{stage}"), glsl);
        manifest += &format!("{stage} = '{stage}'\n");
    }
    sandbox.write("shaders/p/port.toml", manifest + tables);
    sandbox.run("regen").exits(0);
    sandbox
}

#[test]
fn bindings_compile_whatever_names_upstream_uses_and_ask_for_what_the_device_needs() {
    let sandbox = Sandbox::new();
    sandbox.copy_in("tests/cli/rust-names", ".");
    sandbox.run("regen").exits(0);
    assert_eq!(
        sandbox.read("shaders/names/bindings.rs"),
        include_str!("rust-names/shaders/names/bindings.rs"),
        "run `shaderport regen` in tests/cli/rust-names"
    );
    use bindings::{pass_2nd, type_};
    assert_eq!(type_::Default_::default().z, 0.0);
    assert_ne!(type_::binding::IMAGE, type_::binding::IMAGE_);
    assert_eq!(size_of::<pass_2nd::bytemuck_>(), 2 * 16 + 48 + 32);
    assert_eq!(type_::FEATURES, wgpu::Features::FLOAT32_BLENDABLE);
    assert_eq!(pass_2nd::FEATURES, wgpu::Features::FLOAT32_FILTERABLE);
    assert_eq!(pass_2nd::LIMITS.max_compute_invocations_per_workgroup, 512);
}

#[test]
fn check_counts_sizes_that_specialization_constants_give() {
    let glsl = "#version 450
        layout(local_size_x = 32, local_size_y = 32) in;
        layout(local_size_x_id = 0, local_size_y_id = 1) in;
        layout(constant_id = 2) const uint LENGTH = 5000u;
        shared float tile[LENGTH];
        shared float idle[9000];
        layout(std430) buffer B { float sum; };
        void main() { tile[gl_LocalInvocationIndex] = 1.0; barrier(); sum = tile[0]; }";
    port(&[("compute", glsl)], "")
        .run("check")
        .exits(1)
        .says("`max-compute-invocations-per-workgroup` of 1024")
        .says("`max-compute-workgroup-storage-size` of 20000");
}

#[test]
fn check_counts_built_in_inputs_among_the_varyings() {
    let vertex = "#version 450\nin vec2 p; out vec4 v[16];
        void main() { for (int i = 0; i < 16; i++) v[i] = p.xyyx * float(i); gl_Position = vec4(p, 0.5, 1); }";
    let fragment = "#version 450\nin vec4 v[16]; out vec4 Color;
        void main() { Color = vec4(gl_FrontFacing); for (int i = 0; i < 16; i++) Color += v[i]; }";
    port(&[("vertex", vertex), ("fragment", fragment)], "")
        .run("check")
        .exits(1)
        .says("`max-inter-stage-shader-variables` of 17, and the target's limit is 16");
}

#[test]
fn check_takes_the_limits_of_a_single_stage() {
    let limits = "\n[target.limits]\nmax-storage-buffers-in-fragment-stage = 8\nmax-storage-textures-in-fragment-stage = 4\n";
    let sandbox = Sandbox::with_dim();
    sandbox.write(
        "shaders/dim/port.toml",
        sandbox.read("shaders/dim/port.toml") + limits,
    );
    sandbox.run("check").exits(0);
}

#[test]
fn check_refuses_a_use_of_a_format_that_the_target_lacks_before_any_gpu_work() {
    let tables = "write.color = 'out'\n[texture.out]\n[input.picture]\nformat = 'r32float'\nfilter = 'linear'";
    port(&[("fragment", SHADER)], tables)
        .run("check")
        .exits(1)
        .says("`picture` is r32float with a linear filter, which needs the feature `float32-filterable`")
        .says("not verified");
}

#[test]
fn the_description_has_the_state_and_the_steps_that_the_manifest_gives() {
    let glsl = "#version 450
        layout(local_size_x_id = 0, local_size_y = 2) in;
        uniform texture2D Above; uniform sampler linearRepeat; uniform usampler2DArray Ids;
        layout(rgba16f) writeonly uniform image2D Below;
        layout(std430) buffer Count { uint count; };
        uniform Settings { vec2 texel; float gain; };
        void main() {
            vec4 sum = textureLod(sampler2D(Above, linearRepeat), texel, 0.0) + vec4(texelFetch(Ids, ivec3(1), 0));
            imageStore(Below, ivec2(gl_GlobalInvocationID.xy), gain * sum);
            atomicAdd(count, 1u);
        }";
    let tables = "each-level = [1, 'levels(chain) - 1']
        read.Above = { texture = 'chain', frame = 'previous', level = 'level - 1' }
        write = { Below = 'chain', Count = 'count' }
        [input.Ids]\n[texture.chain]\nlevels = 'all'\nsize = 'render / 2'\n[buffer.count]\nbytes = 4\nclear = true
        [constants]\nlocal_size_x = 16\n[uniforms]\ntexel = '1 / render.xy'\ngain = { range = [1, 2] }";
    let sandbox = port(&[("compute", glsl)], tables);
    let json = sandbox.run("inspect p --json").exits(0).json();
    let pass = &json["passes"][0];
    let named = |name: &str| {
        let mut all = pass["bindings"].as_array().unwrap().iter();
        all.find(|binding| binding["name"] == name).unwrap()
    };
    assert_eq!(pass["workgroup_size"], json!([16, 2, 1]));
    assert_eq!(pass["limits"]["max-compute-invocations-per-workgroup"], 32);
    assert_eq!(
        named("linearRepeat")["sampler"],
        json!({ "filter": "linear", "mip_filter": "linear", "wrap": "repeat", "compare": null })
    );
    assert_eq!(
        [
            &named("Above")["level"]["text"],
            &named("Below")["level"]["text"]
        ],
        ["level - 1", "level"]
    );
    let fields = &named("Settings")["fields"];
    assert_eq!(
        fields[0]["value"]["expression"]["tree"],
        json!({ "call": ["/", [{ "number": 1.0 }, { "swizzle": [{ "name": "render" }, "xy"] }]] })
    );
    assert_eq!(fields[1]["value"], json!({ "range": [1.0, 2.0] }));
    let ids = &json["textures"][0];
    assert_eq!(
        json!([ids["format"], ids["dimension"], ids["layers"]]),
        json!(["rgba32uint", "2d-array", 4])
    );
    sandbox.run("inspect p").says(
        "  swap `chain` with last frame's\n  clear `chain`\n  clear `count`\n  dispatch `p` over size(chain, level), at each level of vec2(1, levels(chain) - 1)\n",
    );
}
