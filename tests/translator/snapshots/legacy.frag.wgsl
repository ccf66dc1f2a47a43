diagnostic(off, derivative_uniformity);

@group(0) @binding(0) var image: texture_2d<f32>;
@group(0) @binding(2) var image_sampler: sampler;

struct Uniforms {
    centre: vec2f,
    weights: array<vec4f, 3>,
    invert: u32,
}
@group(0) @binding(1) var<uniform> uniforms: Uniforms;

struct FragmentInput {
    @location(0) texCoord: vec2f,
}

fn vignette(p: vec2f) -> f32 {
    return smoothstep_f32(0.8, 0.2, distance(p, uniforms.centre));
}

struct FragmentOutput {
    @location(0) gl_FragColor: vec4f,
}

@fragment
fn main(in: FragmentInput) -> FragmentOutput {
    var out: FragmentOutput;
    var ref_ = vec3f(0.);
    for (var i = 0; i < 3; i++) {
        ref_ += uniforms.weights[i].x * textureSample(image, image_sampler, mod_vec2f(in.texCoord + f32(i) * .01, vec2f(1.))).rgb;
    }
    if ((ref_.r > .5 && uniforms.invert != 0u) || in.texCoord.x < 0.) {
        ref_ = 1. - textureSample(image, image_sampler, in.texCoord.yx).rgb;
    }
    out.gl_FragColor = vec4f(ref_ * vignette(in.texCoord), 1);
    return out;
}

// Unlike WGSL's smoothstep, this takes edges that fall or meet.
fn smoothstep_f32(start: f32, end: f32, x: f32) -> f32 {
    let t = saturate((x - start) / (end - start));
    return t * t * (3.0 - 2.0 * t);
}

// GLSL's mod takes the sign of y, where % takes that of x.
fn mod_vec2f(x: vec2f, y: vec2f) -> vec2f {
    return x - y * floor(x / y);
}
