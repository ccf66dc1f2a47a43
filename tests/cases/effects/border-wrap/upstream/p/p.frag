#version 450
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 Color;
layout(binding = 0) uniform sampler2D Soft;
layout(binding = 1) uniform sampler2D Hard;
layout(binding = 2) uniform sampler2D Chain;
layout(binding = 3) uniform sampler3D Volume;
void main() {
    vec2 wide = 1.31 * uv - 0.16, size = vec2(textureSize(Soft, 0));
    Color = textureLod(Soft, wide, 0.0) + textureOffset(Hard, wide, ivec2(1, -2)) + textureLod(Chain, wide, 1.5)
        + texture(Volume, vec3(wide, wide.x));
}
