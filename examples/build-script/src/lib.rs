//! WGSL that `build.rs` made from `glsl/vignette.frag`.

/// Ready for `wgpu::ShaderSource::Wgsl`.
pub const VIGNETTE: &str = include_str!(concat!(env!("OUT_DIR"), "/vignette.wgsl"));

#[test]
fn the_build_script_translated_the_shader() {
    assert!(VIGNETTE.contains("// Darker toward the corners."));
    assert!(VIGNETTE.contains("textureSample(picture, picture_sampler"));
}
