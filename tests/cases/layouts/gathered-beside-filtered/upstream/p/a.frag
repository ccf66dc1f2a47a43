#version 450
layout(binding = 0) uniform texture2D A;
layout(binding = 1) uniform texture2D B;
layout(binding = 2) uniform sampler linearClamp;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 c;
void main() { c = texture(sampler2D(A, linearClamp), 0.9 * uv) + textureGather(sampler2D(B, linearClamp), vec2(0.313)); }
