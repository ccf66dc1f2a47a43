#version 450
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform sampler2D Bright;
layout(rgba16f, binding = 1) writeonly uniform image2D Glow;
layout(std430, binding = 2) buffer Count { uint lit; };

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(at, imageSize(Glow)))) return;
    vec4 sum = texelFetch(Bright, at, 0) + texelFetch(Bright, at + ivec2(1, 0), 0);
    imageStore(Glow, at, 0.5 * sum);
    if (at.x == at.y) atomicAdd(lit, 1u);
}
