const BINS = 64u;

@group(0) @binding(0) var scene: texture_2d<f32>;
@group(0) @binding(1) var bilinear: sampler;
@group(0) @binding(2) var preview: texture_storage_2d<rgba16float, write>;

struct Histogram {
    counts: array<atomic<u32>, BINS>,
}
@group(0) @binding(3) var<storage, read_write> histogram: Histogram;

var<workgroup> local: array<atomic<u32>, BINS>;

fn classify(color: vec3f, bin: ptr<function, u32>, peak: ptr<function, f32>) {
    let luma = max(color.r, max(color.g, color.b));
    *peak = max(*peak, luma);
    *bin = min(u32(log2(luma + 1.0) * 8.0), BINS - 1u);
}

@compute @workgroup_size(8, 8)
fn main(
    @builtin(local_invocation_index) gl_LocalInvocationIndex: u32,
    @builtin(global_invocation_id) gl_GlobalInvocationID: vec3u,
) {
    atomicStore(&local[gl_LocalInvocationIndex], 0u);
    workgroupBarrier();

    let uv = (vec2f(gl_GlobalInvocationID.xy) + 0.5) / vec2f(textureDimensions(preview));
    var color = textureSampleLevel(scene, bilinear, uv, 0.0).rgb;
    var bin: u32;
    var peak = 1.0;
    classify(color, &bin, &peak);
    switch ((bin >> 4u) & 3u) {
        case 0u: {
            color *= 2.0; // falls through
            color.b = 0.0;
        }
        case 1u: {
            color.b = 0.0;
        }
        default: {
            color /= peak;
        }
    }
    _ = atomicAdd(&local[bin], 1u);
    textureStore(preview, vec2i(gl_GlobalInvocationID.xy), vec4f(color, 1.0));
    workgroupBarrier();

    _ = atomicAdd(&histogram.counts[gl_LocalInvocationIndex], atomicLoad(&local[gl_LocalInvocationIndex]));
}
