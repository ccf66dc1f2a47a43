// Two passes run this, so the second can take over the buffers of the first.
// lowered: `Upper` is a storage buffer of `rgba8unorm` texels, since core WebGPU cannot both read and write `rgba8unorm`
struct Upper_texels {
    size: vec3i,
    texels: array<u32>,
}
@group(0) @binding(0) var<storage, read_write> Upper: Upper_texels;
// lowered: `Lower` is a storage buffer of `rgba8unorm` texels, since core WebGPU cannot both read and write `rgba8unorm`
struct Lower_texels {
    size: vec3i,
    texels: array<u32>,
}
@group(0) @binding(1) var<storage, read_write> Lower: Lower_texels;
// lowered: `Scratch` is a storage buffer of `rgba8unorm` texels, since core WebGPU cannot both read and write `rgba8unorm`
struct Scratch_texels {
    size: vec3i,
    texels: array<u32>,
}
@group(0) @binding(2) var<storage, read_write> Scratch: Scratch_texels;
@group(0) @binding(3) var Given: texture_2d<f32>;

@compute @workgroup_size(8, 2)
fn main(@builtin(global_invocation_id) gl_GlobalInvocationID: vec3u) {
    let at = vec2i(gl_GlobalInvocationID.xy);
    let stirred = 0.3 * textureLoad(Given, at / 2, 0) + 0.4 * Upper_load(at) + 0.2 * Scratch_load(at);
    Upper_store(at, stirred);
    Scratch_store(at, stirred.gbar);
    if at.x < 20 && at.y < 35 {
        Lower_store(at, 0.5 * (stirred + Lower_load(at)));
    }
}

fn Upper_load(at: vec2i) -> vec4f {
    let index = texel_index(Upper.size, vec3i(at, 0), 64);
    if index >= 0 {
        return unpack4x8unorm(Upper.texels[index]);
    }
    return vec4f(0.0, 0.0, 0.0, 0.0);
}

fn Upper_store(at: vec2i, value: vec4f) {
    let index = texel_index(Upper.size, vec3i(at, 0), 64);
    if index >= 0 {
        Upper.texels[index] = pack4x8unorm(value);
    }
}

fn Lower_load(at: vec2i) -> vec4f {
    let index = texel_index(Lower.size, vec3i(at, 0), 64);
    if index >= 0 {
        return unpack4x8unorm(Lower.texels[index]);
    }
    return vec4f(0.0, 0.0, 0.0, 0.0);
}

fn Lower_store(at: vec2i, value: vec4f) {
    let index = texel_index(Lower.size, vec3i(at, 0), 64);
    if index >= 0 {
        Lower.texels[index] = pack4x8unorm(value);
    }
}

fn Scratch_load(at: vec2i) -> vec4f {
    let index = texel_index(Scratch.size, vec3i(at, 0), 64);
    if index >= 0 {
        return unpack4x8unorm(Scratch.texels[index]);
    }
    return vec4f(0.0, 0.0, 0.0, 0.0);
}

fn Scratch_store(at: vec2i, value: vec4f) {
    let index = texel_index(Scratch.size, vec3i(at, 0), 64);
    if index >= 0 {
        Scratch.texels[index] = pack4x8unorm(value);
    }
}

// Where a texel lies in an image whose rows are padded to a multiple of `step` texels; -1 if outside.
fn texel_index(size: vec3i, at: vec3i, step: i32) -> i32 {
    let row = (size.x + step - 1) & -step;
    return select(-1, (at.z * size.y + at.y) * row + at.x, all(vec3u(at) < vec3u(size)));
}
