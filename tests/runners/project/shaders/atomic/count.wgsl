// The first gives a result, so it becomes a buffer with unpadded rows. The second stays a texture.
// lowered: `Counts` is a storage buffer of `r32uint` texels, since the target lacks these atomics on textures
struct Counts_texels {
    size: vec3i,
    texels: array<atomic<u32>>,
}
@group(0) @binding(0) var<storage, read_write> Counts: Counts_texels;
@group(0) @binding(1) var Peaks: texture_storage_2d<r32uint, atomic>;
@group(0) @binding(2) var Given: texture_2d<f32>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) gl_GlobalInvocationID: vec3u) {
    let at = vec2i(gl_GlobalInvocationID.xy);
    if any(at >= Counts.size.xy) {
        return;
    }
    let before = Counts_atomic_add(at, u32(abs(textureLoad(Given, at, 0).r) * 100.0));
    textureAtomicMax(Peaks, at % vec2i(5, 3), before);
}

fn Counts_atomic_add(at: vec2i, value: u32) -> u32 {
    let index = texel_index(Counts.size, vec3i(at, 0), 1);
    if index >= 0 {
        return atomicAdd(&Counts.texels[index], value);
    }
    return 0u;
}

// Where a texel lies in an image whose rows are padded to a multiple of `step` texels; -1 if outside.
fn texel_index(size: vec3i, at: vec3i, step: i32) -> i32 {
    let row = (size.x + step - 1) & -step;
    return select(-1, (at.z * size.y + at.y) * row + at.x, all(vec3u(at) < vec3u(size)));
}
