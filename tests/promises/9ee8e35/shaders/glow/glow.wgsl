@group(0) @binding(0) var Scene: texture_2d<f32>;
@group(0) @binding(3) var Scene_sampler: sampler;
@group(0) @binding(1) var Mask: texture_2d<f32>;

struct Uniforms {
    gain: f32,
}
@group(0) @binding(2) var<uniform> uniforms: Uniforms;

struct FragmentInput {
    @location(0) uv: vec2f,
}

struct FragmentOutput {
    @location(0) color: vec4f,
}

fn lift(x: f32) -> f32 {
    return x * uniforms.gain + 0.25;
}

@fragment
fn main(in: FragmentInput) -> FragmentOutput {
    var out: FragmentOutput;
    out.color = textureSample(Scene, Scene_sampler, in.uv);
    out.color.r = lift(out.color.r);
    if uniforms.gain > 4.0 { // rewrite: bounded-gain
        out.color.g = 0.0;
    }
    return out;
}
