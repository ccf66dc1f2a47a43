@group(0) @binding(0) var Above: texture_2d<f32>;

struct Gain {
    gain: f32,
}
@group(0) @binding(1) var<uniform> gain: Gain;

struct FragmentOutput {
    @location(0) Color: vec4f,
}

@fragment
fn main(@builtin(position) gl_FragCoord: vec4f) -> FragmentOutput {
    var out: FragmentOutput;
    let at = (2 * vec2i(gl_FragCoord.xy)) % vec2i(textureDimensions(Above, 0));
    out.Color = gain.gain * textureLoad(Above, at, 0);
    return out;
}
