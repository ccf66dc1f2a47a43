#version 450
// Names that tell little, and conventions that few would choose: a draft must get them from the data flow.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 1) uniform sampler2D tex0;
layout(binding = 2) uniform sampler2D tex1;
layout(binding = 3) uniform sampler2D tex2;
layout(binding = 4) uniform sampler2D feedback;
layout(binding = 5, rgba16f) uniform writeonly image2D blended;
layout(binding = 0) uniform Constants {
    vec2 k;
    vec2 jitter;
    float responsiveness;
    uint reset;
    float spare;
};

void main() {
    ivec2 texel = ivec2(gl_GlobalInvocationID.xy);
    vec2 uv = (vec2(texel) + 0.5) * k;

    ivec2 front = texel;
    float best = texelFetch(tex1, texel, 0).r;
    for (int side = -1; side <= 1; side += 2) {
        float z = texelFetch(tex1, texel + ivec2(side, 0), 0).r;
        if (z > best) {
            best = z;
            front = texel + ivec2(side, 0);
        }
    }
    vec2 offset = (texelFetch(tex2, front, 0).xy - 0.25) * 2.0;
    vec3 history = textureLod(feedback, uv + vec2(offset.x, -offset.y), 0.0).rgb;

    vec3 fresh = textureLod(tex0, uv + jitter, 0.0).rgb;
    imageStore(blended, texel, vec4(mix(history, fresh, reset != 0u ? 1.0 : responsiveness), 1.0));
}
