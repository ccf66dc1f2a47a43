#version 450
layout(binding = 0) uniform isampler3D Volume;
layout(binding = 1) uniform utexture1D Line;
layout(binding = 2) uniform sampler pointRepeat;
layout(binding = 3) uniform sampler2DShadow Map;
layout(location = 0) out vec4 c;
ivec4 read(isampler3D volume, vec3 at) { return textureLod(volume, at, 1.0); }
void main() {
    vec2 uv = gl_FragCoord.xy * vec2(0.0531, 0.0493) - 2.0113;
    c.x = float(read(Volume, vec3(uv, uv.x - uv.y)).x);
    c.y = float(texture(usampler1D(Line, pointRepeat), uv.x).y);
    c.z = textureLod(Map, vec3(uv, 0.5), 2.0);
    c.w = 1.0;
}
