#version 450
layout(binding = 0) uniform sampler2D Color;
layout(binding = 1) uniform sampler2D Depth;
layout(binding = 2) uniform sampler2D Motion;
layout(binding = 3) uniform sampler2D Before;
layout(location = 0) out vec4 Seen;
// Reads by size, by UV and past the edge, each of which tells a viewport from its texture.
void main() {
    vec2 uv = gl_FragCoord.xy / vec2(textureSize(Color, 0));
    float depth = texture(Depth, vec2(uv.x, 2.0)).r;
    float motion = texelFetch(Motion, ivec2(gl_FragCoord.xy), 0).g;
    Seen = vec4(texture(Color, uv).r, depth, motion, texture(Before, uv).a + 0.125);
}
