#version 450
layout(binding = 0) uniform sampler2D Source;
layout(binding = 1) uniform sampler2D Mask;
layout(binding = 2) uniform sampler2D Falloff;
layout(binding = 3) uniform sampler2D Packed;
layout(binding = 4) uniform sampler2D Signed;
layout(location = 0) in vec4 place;
layout(location = 0) out vec4 Color;

// A comment may hold `ticks`, ${braces} and a \ without harm.
void main() {
    ivec2 at = ivec2(place.zw);
    vec4 tables = texelFetch(Falloff, at % ivec2(9, 4), 0) + texelFetch(Packed, at % 4, 0);
    vec4 mask = texelFetch(Mask, at % textureSize(Mask, 0), 0);
    Color = 0.1 * (texture(Source, place.xy) + mask + tables + texelFetch(Signed, at, 0));
}
