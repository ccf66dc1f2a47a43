// SPDX-License-Identifier: MIT OR Apache-2.0
// Copyright (c) the shaderport contributors
//
// Builds the whole mip chain in one dispatch. Each workgroup takes 32x32 pixels down to one texel.
// The last one to finish builds the top level from those, and meters the frame.

// SPDX-License-Identifier: MIT OR Apache-2.0
// Copyright (c) the shaderport contributors

const LEVELS = 6;

struct Settings {
    renderSize: vec2i,
    // How far the exposure moves towards this frame's, from 0 to 1.
    adaptation: f32,
    // The exposed luminance above which a pixel glows.
    threshold: f32,
    bloomStrength: f32,
}
// lowered: binding 3000 in the GLSL
@group(0) @binding(10) var<uniform> settings: Settings;

// The luminance that the meter takes for black.
const DARKEST: f32 = 1.0 / 64.0;
// What the mean luminance is exposed to.
const MIDDLE_GREY: f32 = 0.18;

fn luminance(radiance: vec3f) -> f32 {
    return dot(radiance, vec3f(0.2126, 0.7152, 0.0722));
}

// Stops above black. A mean of these is not thrown by one small lamp.
fn toStops(radiance: vec3f) -> f32 {
    return log2(1.0 + luminance(radiance) / DARKEST);
}

fn exposureFor(stops: f32) -> f32 {
    return MIDDLE_GREY / (DARKEST * exp2(stops));
}

const SIDE = 16;
const THREADS = SIDE * SIDE;

@group(0) @binding(0) var Scene: texture_2d<f32>;
// lowered: binding 1000 in the GLSL
@group(0) @binding(1) var PointClamp: sampler;
// Mean radiance, and in alpha mean stops. The first level has half the frame's size, padded to whole tiles.
// lowered: binding 2000 in the GLSL
@group(0) @binding(2) var Levels_0: texture_storage_2d<rgba16float, write>;
@group(0) @binding(3) var Levels_1: texture_storage_2d<rgba16float, write>;
@group(0) @binding(4) var Levels_2: texture_storage_2d<rgba16float, write>;
@group(0) @binding(5) var Levels_3: texture_storage_2d<rgba16float, write>;
// lowered: `Levels_4` is a storage buffer of `rgba16float` texels, since core WebGPU cannot both read and write `rgba16float`
struct Levels_4_texels {
    @size(16) size: vec3i,
    texels: array<array<atomic<u32>, 2>>,
}
// lowered: coherent, so other workgroups see `texels` through atomics
@group(0) @binding(6) var<storage, read_write> Levels_4: Levels_4_texels;
// lowered: `Levels_5` is a storage buffer of `rgba16float` texels, since the target has too few storage textures
struct Levels_5_texels {
    size: vec3i,
    texels: array<vec2u>,
}
@group(0) @binding(7) var<storage, read_write> Levels_5: Levels_5_texels;
// How many workgroups have finished. The last one sets it back to zero.
// lowered: `Finished` is a storage buffer of `r32uint` texels, since the target lacks these atomics on textures
struct Finished_texels {
    size: vec3i,
    texels: array<atomic<u32>>,
}
// lowered: binding 2006 in the GLSL
@group(0) @binding(8) var<storage, read_write> Finished: Finished_texels;
// The exposure, and the stops that it is adapted to.
// lowered: `Meter` is a storage buffer of `rgba16float` texels, since core WebGPU cannot both read and write `rg16float`
struct Meter_texels {
    size: vec3i,
    texels: array<vec2u>,
}
// lowered: binding 2007 in the GLSL
@group(0) @binding(9) var<storage, read_write> Meter: Meter_texels;

var<workgroup> tile: array<array<vec4f, SIDE>, SIDE>;
var<workgroup> sums: array<f32, THREADS>;
var<workgroup> isLast: bool;

// The padding repeats the edge's colour, and adds nothing to the meter.
fn pixel(at: vec2i) -> vec4f {
    let inside = min(at, settings.renderSize - 1);
    let radiance = textureLoad(Scene, inside, 0).rgb;
    var chosen: f32;
    if all(at == inside) {
        chosen = toStops(radiance);
    } else {
        chosen = 0.0;
    }
    return vec4f(radiance, chosen);
}

// Halves the tile to side x side texels. Those threads get their texel, and any other gets zero.
fn halve(thread: vec2i, side: i32) -> vec4f {
    let isActive = thread.x < side && thread.y < side;
    var mean = vec4f(0.0);
    workgroupBarrier();
    if isActive {
        let at = 2 * thread;
        mean = 0.25 * (tile[at.y][at.x] + tile[at.y][at.x + 1] + tile[at.y + 1][at.x] + tile[at.y + 1][at.x + 1]);
    }
    workgroupBarrier();
    if isActive {
        tile[thread.y][thread.x] = mean;
    }
    return mean;
}

// Builds this thread's share of the top level, and gives the sum of its stops.
fn buildTop(index: i32) -> f32 {
    let size = Levels_5.size.xy;
    var sum = 0.0;
    for (var i = index; i < size.x * size.y; i += THREADS) {
        let at = vec2i(i % size.x, i / size.x);
        let mean = 0.25 * (Levels_4_load(2 * at) + Levels_4_load(2 * at + vec2i(1, 0))
            + Levels_4_load(2 * at + vec2i(0, 1)) + Levels_4_load(2 * at + 1));
        Levels_5_store(at, mean);
        sum += mean.a;
    }
    return sum;
}

fn adapt(stops: f32) {
    let before = Meter_load(vec2i(0)).rg;
    // An exposure of zero means that no frame was metered yet.
    let adapted = select(stops, mix(before.g, stops, settings.adaptation), before.r > 0.0);
    Meter_store(vec2i(0), vec4f(exposureFor(adapted), adapted, 0.0, 0.0));
}

@compute @workgroup_size(SIDE, SIDE)
fn main(
    @builtin(local_invocation_id) gl_LocalInvocationID: vec3u,
    @builtin(workgroup_id) gl_WorkGroupID: vec3u,
    @builtin(local_invocation_index) gl_LocalInvocationIndex: u32,
    @builtin(num_workgroups) gl_NumWorkGroups: vec3u,
) {
    let thread = vec2i(gl_LocalInvocationID.xy);
    let group = vec2i(gl_WorkGroupID.xy);
    let index = i32(gl_LocalInvocationIndex);

    let at = group * SIDE + thread;
    var mean = 0.25 * (pixel(2 * at) + pixel(2 * at + vec2i(1, 0)) + pixel(2 * at + vec2i(0, 1)) + pixel(2 * at + 1));
    textureStore(Levels_0, at, mean);
    tile[thread.y][thread.x] = mean;

    let farthest = max(thread.x, thread.y);
    mean = halve(thread, 8);
    if farthest < 8 {
        textureStore(Levels_1, group * 8 + thread, mean);
    }
    mean = halve(thread, 4);
    if farthest < 4 {
        textureStore(Levels_2, group * 4 + thread, mean);
    }
    mean = halve(thread, 2);
    if farthest < 2 {
        textureStore(Levels_3, group * 2 + thread, mean);
    }
    mean = halve(thread, 1);

    if index == 0 {
        Levels_4_store(group, mean);
    }
    // That texel must be visible before this workgroup is counted.
    storageBarrier();
    workgroupBarrier();
    if index == 0 {
        isLast = Finished_atomic_add(vec2i(0), 1u) + 1u == gl_NumWorkGroups.x * gl_NumWorkGroups.y;
    }
    workgroupBarrier();
    if workgroup_uniform(!isLast) {
        return;
    }

    sums[index] = buildTop(index);
    for (var stride = THREADS / 2; stride > 0; stride /= 2) {
        workgroupBarrier();
        if index < stride {
            sums[index] += sums[index + stride];
        }
    }
    if index == 0 {
        // A texel of the top level stands for 64x64 pixels.
        adapt(sums[0] * 4096.0 / f32(settings.renderSize.x * settings.renderSize.y));
        Finished_atomic_exchange(vec2i(0), 0u);
    }
}

fn Levels_4_load(at: vec2i) -> vec4f {
    let index = texel_index(Levels_4.size, vec3i(at, 0), 32);
    if index >= 0 {
        return unpack_rgba16float(vec2u(atomicLoad(&Levels_4.texels[index][0]), atomicLoad(&Levels_4.texels[index][1])));
    }
    return vec4f(0.0, 0.0, 0.0, 0.0);
}

fn Levels_4_store(at: vec2i, value: vec4f) {
    let index = texel_index(Levels_4.size, vec3i(at, 0), 32);
    if index >= 0 {
        let value_2 = pack_rgba16float(value);
        atomicStore(&Levels_4.texels[index][0], value_2[0]);
        atomicStore(&Levels_4.texels[index][1], value_2[1]);
    }
}

fn Levels_5_store(at: vec2i, value: vec4f) {
    let index = texel_index(Levels_5.size, vec3i(at, 0), 32);
    if index >= 0 {
        Levels_5.texels[index] = pack_rgba16float(value);
    }
}

fn Finished_atomic_add(at: vec2i, value: u32) -> u32 {
    let index = texel_index(Finished.size, vec3i(at, 0), 64);
    if index >= 0 {
        return atomicAdd(&Finished.texels[index], value);
    }
    return 0u;
}

fn Finished_atomic_exchange(at: vec2i, value: u32) -> u32 {
    let index = texel_index(Finished.size, vec3i(at, 0), 64);
    if index >= 0 {
        return atomicExchange(&Finished.texels[index], value);
    }
    return 0u;
}

fn Meter_load(at: vec2i) -> vec4f {
    let index = texel_index(Meter.size, vec3i(at, 0), 32);
    if index >= 0 {
        return vec4f(unpack_rgba16float(Meter.texels[index]).xy, 0.0, 1.0);
    }
    return vec4f(0.0, 0.0, 0.0, 1.0);
}

fn Meter_store(at: vec2i, value: vec4f) {
    let index = texel_index(Meter.size, vec3i(at, 0), 32);
    if index >= 0 {
        Meter.texels[index] = pack_rgba16float(as_rg16float(value));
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

// What an `rg16float` texel keeps of a value.
fn as_rg16float(value: vec4f) -> vec4f {
    return vec4f(value.rg, 0, 1);
}

// Proves to WGSL that a condition is the same for the whole workgroup.
fn workgroup_uniform(condition: bool) -> bool {
    atomicStore(&workgroup_verdict, u32(condition));
    return workgroupUniformLoad(&workgroup_verdict) != 0u;
}
var<workgroup> workgroup_verdict: atomic<u32>;
