#version 450
layout(local_size_x = 64) in;
layout(std430, binding = 0) readonly buffer Values { float values[]; };
layout(std430, binding = 1) writeonly buffer Scaled { float scaled[]; };
layout(push_constant) uniform Push { float factor; };

void main() {
    scaled[gl_GlobalInvocationID.x] = factor * values[gl_GlobalInvocationID.x];
}
