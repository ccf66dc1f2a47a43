use crate::port::{Variant, gpu};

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
