#version 450
layout(binding = 0) uniform sampler2D Before;
layout(binding = 1) uniform usampler2D Ids;
layout(location = 0) out vec4 Seen;
void main() {
    ivec2 p = ivec2(gl_FragCoord.xy);
    Seen = vec4(texelFetch(Before, p, 0).r, texelFetch(Ids, p, 0).r, 0.0, 1.0);
    gl_FragDepth = 0.5;
}
