#version 450
layout(binding = 0) uniform sampler2D Color;
layout(location = 0) out vec4 Seen;
// Red shows how far the input is from a whole byte. Green and blue are past what the result holds.
void main() {
    float steps = 255.0 * texelFetch(Color, ivec2(gl_FragCoord.xy), 0).r;
    Seen = vec4(4.0 * abs(steps - round(steps)), 2.0, -1.0, 1.0);
}
