// All become buffers. The chain has fewer levels than elements.
// lowered: `Chain` is a storage buffer of `rgba8unorm` texels, since core WebGPU cannot both read and write `rgba8unorm`
struct Chain_texels {
    images: array<vec4i, 6>,
    texels: array<u32>,
}
@group(0) @binding(0) var<storage, read_write> Chain: Chain_texels;
// lowered: `Slice` is a storage buffer of `rgba16float` texels, since core WebGPU cannot both read and write `rgba16float`
struct Slice_texels {
    size: vec3i,
    texels: array<vec2u>,
}
@group(0) @binding(6) var<storage, read_write> Slice: Slice_texels;
// lowered: `Signed` is a storage buffer of `rgba8snorm` texels, since core WebGPU cannot both read and write `rgba8snorm`
struct Signed_texels {
    size: vec3i,
    texels: array<u32>,
}
@group(0) @binding(7) var<storage, read_write> Signed: Signed_texels;
@group(0) @binding(8) var Given: texture_2d<f32>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) gl_GlobalInvocationID: vec3u) {
    let at = vec2i(gl_GlobalInvocationID.xy);
    var given = textureLoad(Given, at, 0);
    if at.x < 6 && at.y < 5 {
        given += Slice_load(at);
    }
    if at.x < 4 && at.y < 5 {
        Slice_store(at, given);
    }
    if at.x < 5 && at.y < 2 {
        given = 0.3 * given + 0.5 * Chain_load(0, at);
    }
    if at.x < 5 && at.y < 2 {
        Chain_store(0, at, given);
    }
    if all(at == vec2i(0)) {
        Chain_store(2, at, given.gbra);
    }
    Signed_store(at, given - Signed_load(at));
}

fn Chain_load(image: i32, at: vec2i) -> vec4f {
    let index = texel_index(Chain.images[image].xyz, vec3i(at, 0), 64);
    if index >= 0 {
        return unpack4x8unorm(Chain.texels[Chain.images[image].w + index]);
    }
    return vec4f(0.0, 0.0, 0.0, 0.0);
}

fn Chain_store(image: i32, at: vec2i, value: vec4f) {
    let index = texel_index(Chain.images[image].xyz, vec3i(at, 0), 64);
    if index >= 0 {
        Chain.texels[Chain.images[image].w + index] = pack4x8unorm(value);
    }
}

fn Slice_load(at: vec2i) -> vec4f {
    let index = texel_index(Slice.size, vec3i(at, 0), 32);
    if index >= 0 {
        return unpack_rgba16float(Slice.texels[index]);
    }
    return vec4f(0.0, 0.0, 0.0, 0.0);
}

fn Slice_store(at: vec2i, value: vec4f) {
    let index = texel_index(Slice.size, vec3i(at, 0), 32);
    if index >= 0 {
        Slice.texels[index] = pack_rgba16float(value);
    }
}

fn Signed_load(at: vec2i) -> vec4f {
    let index = texel_index(Signed.size, vec3i(at, 0), 64);
    if index >= 0 {
        return unpack4x8snorm(Signed.texels[index]);
    }
    return vec4f(0.0, 0.0, 0.0, 0.0);
}

fn Signed_store(at: vec2i, value: vec4f) {
    let index = texel_index(Signed.size, vec3i(at, 0), 64);
    if index >= 0 {
        Signed.texels[index] = pack4x8snorm(value);
    }
}

// Where a texel lies in an image whose rows are padded to a multiple of `step` texels; -1 if outside.
fn texel_index(size: vec3i, at: vec3i, step: i32) -> i32 {
    let row = (size.x + step - 1) & -step;
    return select(-1, (at.z * size.y + at.y) * row + at.x, all(vec3u(at) < vec3u(size)));
}

fn unpack_rgba16float(value: vec2u) -> vec4f {
    return vec4f(unpack2x16float(value.x), unpack2x16float(value.y));
}

fn pack_rgba16float(value: vec4f) -> vec2u {
    // Towards zero, as most drivers store to an image. pack2x16float alone would round to the nearest.
    let finite = clamp(value, vec4f(-65504), vec4f(65504));
    let normal = bitcast<vec4f>(bitcast<vec4u>(finite) & vec4u(0xffffe000));
    let cut = select(normal, trunc(finite * 0x1p24) * 0x1p-24, abs(finite) < vec4f(0x1p-14));
    let kept = select(cut, value, (bitcast<vec4u>(value) & vec4u(0x7f800000)) == vec4u(0x7f800000));
    return vec2u(pack2x16float(kept.rg), pack2x16float(kept.ba));
}
