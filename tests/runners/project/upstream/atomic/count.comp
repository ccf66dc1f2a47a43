#version 450
layout(local_size_x = 8, local_size_y = 8) in;

// The first gives a result, so it becomes a buffer with unpadded rows. The second stays a texture.
layout(binding = 0, r32ui) uniform uimage2D Counts;
layout(binding = 1, r32ui) uniform uimage2D Peaks;
layout(binding = 2) uniform sampler2D Given;

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(at, imageSize(Counts)))) return;
    uint before = imageAtomicAdd(Counts, at, uint(abs(texelFetch(Given, at, 0).r) * 100.0));
    imageAtomicMax(Peaks, at % ivec2(5, 3), before);
}
