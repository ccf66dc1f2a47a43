#version 450
layout(local_size_x = 8, local_size_y = 8) in;

// All become buffers. The chain has fewer levels than elements.
layout(binding = 0, rgba8) uniform image2D Chain[6];
layout(binding = 6, rgba16f) uniform image2D Slice;
layout(binding = 7, rgba8_snorm) uniform image2D Signed;
layout(binding = 8) uniform sampler2D Given;

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    vec4 given = texelFetch(Given, at, 0);
    if (at.x < 6 && at.y < 5) given += imageLoad(Slice, at);
    if (at.x < 4 && at.y < 5) imageStore(Slice, at, given);
    if (at.x < 5 && at.y < 2) given = 0.3 * given + 0.5 * imageLoad(Chain[0], at);
    if (at.x < 5 && at.y < 2) imageStore(Chain[0], at, given);
    if (at == ivec2(0)) imageStore(Chain[2], at, given.gbra);
    imageStore(Signed, at, given - imageLoad(Signed, at));
}
