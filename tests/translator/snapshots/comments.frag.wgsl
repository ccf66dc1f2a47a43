// SPDX-License-Identifier: MIT OR Apache-2.0
// A depth-aware blur, with a comment in every place that people put one.
// enough for colour

const RADIUS = 2; // taps on each side

/* The host fills this
   once a frame. */
struct Params {
    texel: vec2f, // 1 / size
    // How much depth may differ.
    slack: f32,
}
@group(0) @binding(0) var<uniform> params: Params;

@group(0) @binding(1) var SceneColor: texture_2d<f32>;
@group(0) @binding(3) var SceneColor_sampler: sampler;
@group(0) @binding(2) var SceneDepth: texture_2d<f32>;
@group(0) @binding(4) var SceneDepth_sampler: sampler;

struct FragmentInput {
    @location(0) uv: vec2f,
}

struct FragmentOutput {
    @location(0) blurred: vec4f,
}

/// The weight of a tap.
fn weigh(
    distance: f32, /* in texels */
    gap: f32,
) -> f32 {
    return exp2(-distance * 8.0 / 255.0) // space
        * step(gap, params.slack); // depth
}

@fragment
fn main(in: FragmentInput) -> FragmentOutput {
    var out: FragmentOutput;
    // Nearest of the four corners.
    let corners = textureGather(0, SceneDepth, SceneDepth_sampler, in.uv);
    let nearest = min(min(corners.x, corners.y), min(corners.z, corners.w));

    var sum = vec4f(0);
    for (var i = -RADIUS; i <= RADIUS; i++) { // along x only
        let at = in.uv + vec2f(f32(i), 0) * params.texel;
        let weight = weigh(abs(f32(i)), abs(textureSample(SceneDepth, SceneDepth_sampler, at).r - nearest));
        sum = vec4f(sum.xyz + textureSample(SceneColor, SceneColor_sampler, at).rgb * weight, sum.w);
        sum.w += weight;
        // Nothing else per tap.
    }

    if sum.w < 1e-4 {
        discard; // no tap agrees
    } else if dot(sum.rgb, vec3f(.299, .587, .114)) > 16.0 * sum.w {
        /* too bright */
        sum = vec4f(sum.www, sum.a);
    }
    out.blurred = sum / sum.w;
    return out;
}

// The end.
