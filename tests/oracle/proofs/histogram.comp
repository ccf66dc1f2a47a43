#version 450
layout(local_size_x = 8) in;
layout(binding = 0) buffer Samples { int samples[]; };
layout(binding = 1) buffer Bins { int bins[]; };
layout(binding = 2) buffer Total { uint total; };
shared int tile[8];

void main() {
    uint lane = gl_LocalInvocationID.x;
    tile[lane] = samples[gl_GlobalInvocationID.x] >> 1;
    barrier();
    int sum = tile[lane] + tile[(lane + 1u) % 8u];
    barrier();
    tile[lane] = max(sum, -sum);
    barrier();
    if (lane != 0u) return;
    int peak = 0;
    for (int at = 0; at < 8; at++) peak = max(peak, tile[at] - at);
    bins[gl_WorkGroupID.x] = peak * 3;
    atomicAdd(total, uint(peak) & 255u);
}
