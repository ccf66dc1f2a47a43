//! WGSL that `build.rs` made from `shaders/vignette/port.toml`.

/// The fragment shader, ready for `wgpu::ShaderSource::Wgsl`.
pub const VIGNETTE: &str = include_str!(concat!(env!("OUT_DIR"), "/vignette.wgsl"));
/// Its vertex shader: one triangle that covers the target.
pub const TRIANGLE: &str = include_str!(concat!(env!("OUT_DIR"), "/vignette.vert.wgsl"));

#[test]
fn the_build_script_generated_the_port() {
    assert!(VIGNETTE.contains("// Darker toward the corners."));
    assert!(VIGNETTE.contains("0.6"), "the manifest's macro");
    assert!(VIGNETTE.contains("// rewrite: keep-alpha"));
    assert!(TRIANGLE.contains("@vertex"));
}

#[test]
fn nothing_depends_on_wgpu() {
    assert!(!include_str!("../Cargo.lock").contains("name = \"wgpu\""));
}
