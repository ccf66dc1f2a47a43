#version 460
layout(local_size_x = 8) in;
layout(binding = 1, offset = 4) uniform atomic_uint hits;
layout(binding = 1) uniform atomic_uint bins[2];
layout(binding = 2) uniform atomic_uint left;
layout(binding = 3) buffer List { uint items[]; } lists[2];
void main() {
    uint i = gl_GlobalInvocationID.x;
    atomicCounterIncrement(hits);
    atomicCounterAdd(bins[i & 1u], 3u);
    atomicCounterDecrement(left);
    lists[i & 1u].items[i] += i;
}
