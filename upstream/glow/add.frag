#version 450
// The host blends this onto its own picture.

layout(std140, binding = 0) uniform Look { uint tint; };
layout(binding = 1) uniform sampler2D Glow;

layout(location = 0) out vec4 Light;

void main() {
    vec4 look = unpackUnorm4x8(tint);
    Light = vec4(4.0 * look.a * look.rgb * texelFetch(Glow, ivec2(gl_FragCoord.xy), 0).rgb, 0.0);
}
