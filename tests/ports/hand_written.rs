use crate::port::{Variant, gpu};
use crate::sandbox::Sandbox;

fn by_hand() -> Variant {
    let variant = Variant::of("temporal").append(include_str!("by-hand/wgsl.toml"));
    variant.sandbox.copy_in("tests/ports/by-hand", "mine");
    variant
}

#[test]
fn a_port_written_by_hand_passes() {
    let _gpu = gpu();
    by_hand()
        .sandbox
        .run("verify temporal --wgsl mine")
        .exits(0);
}

#[test]
fn uv_motion_converted_at_one_use_and_missed_at_another_fails() {
    let _gpu = gpu();
    let sandbox = by_hand().sandbox;
    // Upstream's factor for NDC is gone from the reprojection, and left in the speed.
    sandbox.edit(
        "mine/upscaler.wgsl",
        "length(motion * ",
        "length(0.5 * motion * ",
    );
    sandbox
        .run("verify temporal --wgsl mine")
        .exits(1)
        .says("FAILED  upstream check, pass `resolve`");
}

#[test]
fn a_fragment_shader_alone_is_lent_the_full_screen_triangle() {
    let _gpu = gpu();
    let sandbox = Sandbox::with_dim();
    let port = "@group(1) @binding(0) var picture: texture_2d<f32>;\n@group(1) @binding(1) var smooth_: sampler;\n\
        @fragment fn dim(@location(0) at: vec2f) -> @location(0) vec4f { return textureSample(picture, smooth_, at) / 2; }";
    sandbox.write("mine/dim.wgsl", port);
    sandbox.run("verify --wgsl mine").exits(0);
    sandbox.write(
        "mine/dim.wgsl",
        port.replace("at)", "vec2(at.x, 1 - at.y))"),
    );
    sandbox
        .run("verify --wgsl mine")
        .exits(1)
        .says("upside down");
}
