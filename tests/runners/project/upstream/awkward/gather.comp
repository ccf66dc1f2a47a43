#version 450
layout(local_size_x = 8, local_size_y = 8) in;
layout(constant_id = 4) const int STEPS = 1;

struct Light { vec3 color; int kind; };
layout(std140, set = 1, binding = 0) uniform Frame {
    float taps[3];
    mat3 normals;
    layout(row_major) mat2x3 wide;
    Light lights[2];
    bool match;
    uint frame;
    ivec2 offset;
    uint bits;
} given;

layout(binding = 0) uniform sampler2D Source;
layout(binding = 1) uniform sampler2D Last;
layout(binding = 2, rgba8_snorm) writeonly uniform image2D Signed;
layout(binding = 3, rgba16f) writeonly uniform image3D Volume;
layout(binding = 4) readonly buffer Weights { vec4 weights; };
layout(binding = 5) readonly buffer Earlier { vec4 earlier; };
layout(binding = 6) buffer Counts { uint counts[8]; };
layout(binding = 7) buffer Sums { vec4 sums; };

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(at, imageSize(Signed)))) return;
    vec3 color = texelFetch(Source, at, 0).rgb - 0.5 * texelFetch(Last, at, 0).rgb;
    color = given.normals * color * given.taps[at.x % 3] + given.wide * vec2(0.01, 0.1);
    color += given.lights[at.y % 2].color * 0.1 * float(given.lights[at.y % 2].kind);
    // Some texels keep their clear value.
    if (at.x % 4 != 0) imageStore(Signed, at, vec4(color * 0.3, float(STEPS) / 8.0));
    if (all(lessThan(at, ivec2(6, 5)))) imageStore(Volume, ivec3(at, at.x % 4), vec4(color, 1.0));
    atomicAdd(counts[at.x % 8], given.frame + uint(given.match) + (given.bits >> 24));
    if (at == ivec2(0)) sums = 0.5 * earlier + weights + vec4(given.offset, 0, 0);
}
