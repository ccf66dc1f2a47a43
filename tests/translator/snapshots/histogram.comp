#version 450
#define BINS 64u
layout(local_size_x = 8, local_size_y = 8) in;

layout(binding = 0) uniform texture2D scene;
layout(binding = 1) uniform sampler bilinear;
layout(binding = 2, rgba16f) uniform image2D preview;
layout(binding = 3, std430) buffer Histogram { uint counts[BINS]; };

shared uint local[BINS];

void classify(vec3 color, out uint bin, inout float peak) {
    float luma = max(color.r, max(color.g, color.b));
    peak = max(peak, luma);
    bin = min(uint(log2(luma + 1.0) * 8.0), BINS - 1u);
}

void main() {
    local[gl_LocalInvocationIndex] = 0u;
    barrier();

    vec2 uv = (vec2(gl_GlobalInvocationID.xy) + 0.5) / vec2(imageSize(preview));
    vec3 color = textureLod(sampler2D(scene, bilinear), uv, 0.0).rgb;
    uint bin;
    float peak = 1.0;
    classify(color, bin, peak);
    switch (bin >> 4 & 3u) {
    case 0u:
        color *= 2.0; // falls through
    case 1u:
        color.b = 0.0;
        break;
    default:
        color /= peak;
    }
    atomicAdd(local[bin], 1u);
    imageStore(preview, ivec2(gl_GlobalInvocationID.xy), vec4(color, 1.0));
    barrier();

    atomicAdd(counts[gl_LocalInvocationIndex], local[gl_LocalInvocationIndex]);
}
