struct Settings {
    threshold: f32,
    tint: vec3f,
}
@group(0) @binding(0) var<uniform> settings: Settings;
@group(0) @binding(1) var Scene: texture_2d<f32>;
@group(0) @binding(2) var Scene_sampler: sampler;

struct FragmentInput {
    @location(0) uv: vec2f,
}

struct FragmentOutput {
    @location(0) Bright: vec4f,
}

@fragment
fn main(in: FragmentInput) -> FragmentOutput {
    var out: FragmentOutput;
    let color = textureSample(Scene, Scene_sampler, in.uv);
    // rewrite: positive-threshold
    out.Bright = vec4f(max(color.rgb - settings.threshold, vec3f(0.0)) * settings.tint, 1.0);
    return out;
}
