#version 450
layout(binding = 0) uniform sampler2DShadow Map;
layout(location = 0) out vec4 c;
void main() { c = vec4(textureLod(Map, vec3(gl_FragCoord.xy / 97.0, 0.5), 1.5)); }
