#version 450
layout(local_size_x = 8, local_size_y = 2) in;

// Two passes run this, so the second can take over the buffers of the first.
layout(binding = 0, rgba8) uniform image2D Upper;
layout(binding = 1, rgba8) uniform image2D Lower;
layout(binding = 2, rgba8) uniform image2D Scratch;
layout(binding = 3) uniform sampler2D Given;

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    vec4 stirred = 0.3 * texelFetch(Given, at / 2, 0) + 0.4 * imageLoad(Upper, at) + 0.2 * imageLoad(Scratch, at);
    imageStore(Upper, at, stirred);
    imageStore(Scratch, at, stirred.gbar);
    if (at.x < 20 && at.y < 35) imageStore(Lower, at, 0.5 * (stirred + imageLoad(Lower, at)));
}
