#version 450
layout(binding = 0) uniform sampler2D Above;
layout(binding = 1) uniform Gain { float gain; };
layout(location = 0) out vec4 Color;

void main() {
    ivec2 at = (2 * ivec2(gl_FragCoord.xy)) % textureSize(Above, 0);
    Color = gain * texelFetch(Above, at, 0);
}
