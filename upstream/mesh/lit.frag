#version 450
// SPDX-License-Identifier: MIT OR Apache-2.0
// Copyright (c) the shaderport contributors
//
// One shadowed lamp, and a reflection of the sky that roughness blurs.

layout(set = 1, binding = 0) uniform sampler2D Albedo;
// A bump in red and green, and roughness in blue.
layout(set = 1, binding = 1) uniform sampler2D Surface;
// Each level is blurred more than the last.
layout(set = 1, binding = 2) uniform samplerCube Sky;
layout(set = 1, binding = 3) uniform sampler2DShadow Shadow;

layout(push_constant) uniform Lighting
{
    vec3 eye;
    float shadowBias;
    vec3 lamp;
    float skyStrength;
} lighting;

layout(location = 0) in vec2 texCoord;
layout(location = 1) in vec3 worldPosition;
layout(location = 2) in vec3 worldNormal;
layout(location = 3) in vec4 worldTangent;
layout(location = 4) in vec4 lightClip;

layout(location = 0) out vec4 Color;

const float BLURRIEST_LEVEL = 4.0;

vec3 bumpedNormal(vec2 bump)
{
    vec3 normal = normalize(worldNormal);
    vec3 tangent = normalize(worldTangent.xyz);
    vec3 bitangent = cross(normal, tangent) * worldTangent.w;
    normal = normalize(normal + bump.x * tangent + bump.y * bitangent);
    // The mesh has two sides.
    return gl_FrontFacing ? -normal : normal;
}

// The share of the lamp's light that arrives.
float visibility()
{
    vec3 at = lightClip.xyz / lightClip.w;
    return texture(Shadow, vec3(at.xy * 0.5 + 0.5, at.z - lighting.shadowBias));
}

void main()
{
    vec4 albedo = texture(Albedo, texCoord);
    vec3 surface = texture(Surface, texCoord).rgb;
    float roughness = surface.b;
    vec3 normal = bumpedNormal(surface.rg * 0.4 - 0.2);
    vec3 toEye = normalize(lighting.eye - worldPosition);
    vec3 toLamp = normalize(lighting.lamp - worldPosition);

    float diffuse = max(dot(normal, toLamp), 0.0);
    float highlight = pow(max(dot(normal, normalize(toEye + toLamp)), 1e-4), mix(32.0, 4.0, roughness));
    vec3 direct = (albedo.rgb + highlight) * diffuse * visibility();
    vec3 sky = textureLod(Sky, reflect(-toEye, normal), roughness * BLURRIEST_LEVEL).rgb;

    if (albedo.a < 0.15)
    {
        discard;
    }
    Color = vec4(direct + sky * lighting.skyStrength, 1.0);
}
