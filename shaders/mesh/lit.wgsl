// SPDX-License-Identifier: MIT OR Apache-2.0
// Copyright (c) the shaderport contributors
//
// One shadowed lamp, and a reflection of the sky that roughness blurs.

@group(1) @binding(0) var Albedo: texture_2d<f32>;
@group(1) @binding(4) var Albedo_sampler: sampler;
// A bump in red and green, and roughness in blue.
@group(1) @binding(1) var Surface: texture_2d<f32>;
@group(1) @binding(5) var Surface_sampler: sampler;
// Each level is blurred more than the last.
@group(1) @binding(2) var Sky: texture_cube<f32>;
@group(1) @binding(6) var Sky_sampler: sampler;
@group(1) @binding(3) var Shadow: texture_depth_2d;
@group(1) @binding(7) var Shadow_sampler: sampler_comparison;

struct Lighting {
    eye: vec3f,
    shadowBias: f32,
    lamp: vec3f,
    skyStrength: f32,
}
@group(0) @binding(2) var<uniform> lighting: Lighting;

struct FragmentInput {
    @location(0) texCoord: vec2f,
    @location(1) worldPosition: vec3f,
    @location(2) worldNormal: vec3f,
    @location(3) worldTangent: vec4f,
    @location(4) lightClip: vec4f,
}
var<private> in: FragmentInput;

struct FragmentOutput {
    @location(0) Color: vec4f,
}

const BLURRIEST_LEVEL: f32 = 4.0;

var<private> gl_FrontFacing: bool;

fn bumpedNormal(bump: vec2f) -> vec3f {
    var normal = normalize(in.worldNormal);
    let tangent = normalize(in.worldTangent.xyz);
    let bitangent = cross(normal, tangent) * in.worldTangent.w;
    normal = normalize(normal + bump.x * tangent + bump.y * bitangent);
    // The mesh has two sides.
    return select(normal, -normal, gl_FrontFacing);
}

// The share of the lamp's light that arrives.
fn visibility() -> f32 {
    let at = in.lightClip.xyz / in.lightClip.w;
    return textureSampleCompare(Shadow, Shadow_sampler, at.xy * 0.5 + 0.5, at.z - lighting.shadowBias);
}

@fragment
fn main(input: FragmentInput, @builtin(front_facing) front_facing: bool) -> FragmentOutput {
    in = input;
    gl_FrontFacing = front_facing;
    var out: FragmentOutput;
    let albedo = textureSample(Albedo, Albedo_sampler, in.texCoord);
    let surface = textureSample(Surface, Surface_sampler, in.texCoord).rgb;
    let roughness = surface.b;
    let normal = bumpedNormal(surface.rg * 0.4 - 0.2);
    let toEye = normalize(lighting.eye - in.worldPosition);
    let toLamp = normalize(lighting.lamp - in.worldPosition);

    let diffuse = max(dot(normal, toLamp), 0.0);
    let highlight = pow(max(dot(normal, normalize(toEye + toLamp)), 1e-4), mix(32.0, 4.0, roughness));
    let direct = (albedo.rgb + highlight) * diffuse * visibility();
    let sky = textureSampleLevel(Sky, Sky_sampler, reflect(-toEye, normal), roughness * BLURRIEST_LEVEL).rgb;

    if albedo.a < 0.15 {
        discard;
    }
    out.Color = vec4f(direct + sky * lighting.skyStrength, 1.0);
    return out;
}
