//! The host description's views: the limits that `check` counts, and `bindings.rs`.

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
fn check_counts_built_ins_and_unread_outputs_among_the_varyings() {
    let vertex = |length: u32| {
        format!(
            "#version 450\nin vec2 p; out vec4 v[{length}];
            void main() {{ for (int i = 0; i < {length}; i++) v[i] = p.xyyx * float(i); gl_Position = vec4(p, 0.5, 1); }}"
        )
    };
    let facing = "#version 450\nin vec4 v[16]; out vec4 Color;
        void main() { Color = vec4(gl_FrontFacing); for (int i = 0; i < 16; i++) Color += v[i]; }";
    let plain = "#version 450\nout vec4 Color; void main() { Color = vec4(1); }";
    for (vertex, fragment) in [(vertex(16), facing), (vertex(17), plain)] {
        port(&[("vertex", &vertex), ("fragment", fragment)], "")
            .run("check")
            .exits(1)
            .says("`max-inter-stage-shader-variables` of 17, and the target's limit is 16");
    }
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
