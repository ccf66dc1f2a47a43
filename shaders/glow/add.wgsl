// The host blends this onto its own picture.

struct Look {
    tint: u32,
}
@group(0) @binding(0) var<uniform> look: Look;
@group(0) @binding(1) var Glow: texture_2d<f32>;

struct FragmentOutput {
    @location(0) Light: vec4f,
}

@fragment
fn main(@builtin(position) gl_FragCoord: vec4f) -> FragmentOutput {
    var out: FragmentOutput;
    let look = unpack4x8unorm(look.tint);
    out.Light = vec4f(4.0 * look.a * look.rgb * textureLoad(Glow, vec2i(gl_FragCoord.xy), 0).rgb, 0.0);
    return out;
}
