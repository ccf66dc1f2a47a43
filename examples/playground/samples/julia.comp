#version 450
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0, rgba8) uniform writeonly image2D result;
layout(binding = 1) uniform Julia {
    float angle;
    int steps;
};

void main() {
    ivec2 texel = ivec2(gl_GlobalInvocationID.xy);
    vec2 size = imageSize(result);
    vec2 z = 2.4 * (texel - size / 2) / size.y;
    vec2 c = 0.7885 * vec2(cos(angle), sin(angle));
    int i = 0;
    while (i < steps && dot(z, z) < 16) {
        z = mat2(z, -z.y, z.x) * z + c;
        i++;
    }
    float t = sqrt(float(i) / steps);
    imageStore(result, texel, vec4(t * t, t, 0.2 + t, 1));
}
