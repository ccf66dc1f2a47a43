// Shaders that the GL driver cannot judge, or where the form of the WGSL is the point.
// A heading gives a file name, features and accepted losses. Each `//>` line is a claim: the WGSL `has` or `lacks`
// a text, the translation `warns`, or the shader is `refused` with an error that `shows` a text.
// `CHANNEL3_TYPE` is defined as `samplerCube`.

//== specialization-constants.comp fixed-constant
#version 450
layout(constant_id = 0) const int TAPS = 4;
layout(constant_id = 1) const float GAIN = 0.5;
layout(constant_id = 2) const bool FLIP = false;
const float TWICE = GAIN * 2.0;
const vec2 BOTH = vec2(GAIN, TWICE);
layout(local_size_x_id = 3, local_size_y = 2) in;
layout(binding = 0) buffer Data { float data[]; };
void main() {
    float window[TAPS + 1];
    window[TAPS] = FLIP ? BOTH.y : float(gl_WorkGroupSize.x);
    data[0] = window[TAPS];
}
//> has: const TAPS: i32 = 4;
//> warns: `TAPS` is fixed at its default
//> has: @id(1) override GAIN: f32 = 0.5;
//> has: override TWICE: f32 = GAIN * 2.0;
//> has: @workgroup_size(local_size_x, 2u)

//== barrier-for-some-invocations.comp
#version 450
layout(local_size_x = 8) in;
void main() {
    if (gl_LocalInvocationIndex > 3u) barrier();
}
//> refused: barriers in control flow that may differ
//> shows: this condition may differ

//== texture-array.frag
#version 450
layout(binding = 2) uniform sampler2D layers[2];
layout(location = 0) flat in int which;
layout(location = 0) out vec4 color;
void main() { color = texture(layers[which], vec2(0.5)) + texelFetch(layers[1], ivec2(0), 0); }
//> has: @binding(2) var layers_0: texture_2d<f32>;
//> has: @binding(3) var layers_1: texture_2d<f32>;
//> has: if in.which == 0 {
//> has: textureLoad(layers_1, vec2i(0), 0)

//== struct-of-textures.frag
#version 330
struct Material { sampler2D diffuse; float shine; };
uniform Material material;
out vec4 color;
vec4 shade(Material m, vec2 uv) { return texture(m.diffuse, uv) * m.shine; }
void main() { color = shade(material, vec2(0.5)); }
//> has: textureSample(material_diffuse, material_diffuse_sampler, uv) * uniforms.material.shine

//== functions-take-images.comp
#version 450
layout(local_size_x = 1) in;
layout(binding = 0, rgba8) uniform image2D left;
layout(binding = 1, rgba16f) uniform image2D right;
void clear(writeonly image2D target) { imageStore(target, ivec2(0), vec4(0)); }
void main() { clear(left); clear(right); }
//> has: textureStore(left,
//> has: textureStore(right,
//> has: texture_storage_2d<rgba16float, write>

//== formatless-image.comp
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) writeonly uniform image2D target;
void main() { imageStore(target, ivec2(0), vec4(0)); }
//> refused: `target` has no format

//== arrays-of-blocks.vert
#version 450
layout(binding = 4) uniform Eye { mat4 view; } eyes[2];
layout(location = 0) in vec4 position;
void main() { gl_Position = eyes[gl_InstanceIndex].view * position; }
//> has: @binding(4) var<uniform> eyes_0: Eye;
//> has: @binding(5) var<uniform> eyes_1: Eye;
//> has: if gl_InstanceIndex == 0 {\n        chosen = eyes_0.view;

//== scalar-layout.comp
#version 450
#extension GL_EXT_scalar_block_layout : require
layout(local_size_x = 1) in;
layout(scalar, binding = 0) uniform Taps { float weights[4]; } taps;
layout(scalar, binding = 1) buffer Data { vec3 at; float sum; } data;
void main() { data.sum = taps.weights[1]; }
//> has: var<storage, read> taps: Taps;
//> warns: `Taps` is a read-only storage buffer

//== scalar-layout-too-close.comp
#version 450
layout(local_size_x = 1) in;
layout(scalar, binding = 0) buffer Data { vec3 points[]; };
void main() { points[1] = points[0]; }
//> has: points: array<array<f32, 3>>,

//== push-constants.frag
#version 450
layout(push_constant) uniform Push { layout(offset = 16) vec4 tint; } push;
layout(binding = 0) uniform sampler2D unread;
layout(location = 0) out vec4 color;
void main() { color = push.tint; }
//> has: @size(16) _padding: u32,
//> has: @binding(1) var<uniform> push: Push;
//> lacks: unread_sampler

//== separate-samplers.frag
#version 450
layout(binding = 0) uniform texture2D shadows;
layout(binding = 1) uniform samplerShadow compare;
layout(binding = 2, input_attachment_index = 0) uniform subpassInput albedo;
layout(location = 0) out vec4 color;
float lit(texture2D map, samplerShadow by) { return texture(sampler2DShadow(map, by), vec3(0.5)); }
void main() { color = subpassLoad(albedo) * lit(shadows, compare); }
//> has: var shadows: texture_depth_2d;
//> has: textureLoad(albedo, vec2i(gl_FragCoord.xy), 0)
//> lacks: derivative_uniformity

//== fixed-function.vert point-size
varying vec3 normal;
void main() {
    normal = gl_NormalMatrix * gl_Normal;
    gl_TexCoord[0] = gl_MultiTexCoord0;
    gl_PointSize = 4.0;
    gl_Position = ftransform();
}
//> has: uniforms.gl_ModelViewProjectionMatrix * in.gl_Vertex
//> has: @location(2) gl_Normal: vec3f,
//> warns: no point size

//== wide-points.vert
void main() { gl_PointSize = 4.0; gl_Position = vec4(0); }
//> refused: no point size

//== points-in-dead-code.frag
vec2 within() { return gl_PointCoord; }
void main() { gl_FragColor = vec4(1); }
//> has: fn within

//== point-coordinate.frag
void main() { gl_FragColor = gl_PointCoord.xyxy; }
//> refused: always (0.5, 0.5)

//== constant-that-sizes-an-array.frag
#version 450
layout(constant_id = 0) const int TAPS = 4;
layout(location = 0) out vec4 color;
void main() { float window[TAPS]; color = vec4(window[0]); }
//> refused: `TAPS` is fixed at its default

//== invariant-varying.vert
#version 330
out vec2 uv, free;
invariant gl_Position, uv;
void main() { gl_Position = vec4(0); free = uv = vec2(gl_VertexID) * 0.1; }
//> refused: and not `uv`

//== invariant-member.vert
#version 450
out Surface { vec2 free; invariant vec2 uv; } surface;
void main() { gl_Position = vec4(0); surface.uv = vec2(gl_VertexID) * 0.1; }
//> refused: and not `uv`

//== invariant-by-pragma.vert invariant
#version 330
#pragma STDGL invariant(all)
out vec2 uv;
void main() { gl_Position = vec4(0); uv = vec2(gl_VertexID) * 0.1; }
//> warns: and not `uv`
//> has: @invariant

//== invariant-depth.frag
#version 330
invariant gl_FragDepth;
void main() { gl_FragDepth = gl_FragCoord.z * 0.1; }
//> refused: and not `gl_FragDepth`

//== invariant-input.frag
#version 120
invariant varying vec2 uv;
void main() { gl_FragColor = uv.xyxy; }
//> has: in.uv

//== uniform-with-a-value.frag
#version 330
uniform float gain = 0.5;
out vec4 color;
void main() { color = vec4(gain); }
//> refused: `gain` is zero unless the host sets it

//== uniforms-that-lose-no-value.frag
#version 330
uniform vec2 shift = vec2(0), unread = vec2(1);
out vec4 color;
void main() { color = shift.xyxy; }
//> has: uniforms.shift

//== early-tests-ignore-the-depth.frag
#version 450
layout(early_fragment_tests) in;
layout(location = 0) out vec4 color;
void cut() { discard; }
void main() { color = vec4(1); gl_FragDepth = 0.5; }
//> lacks: frag_depth

//== early-tests-before-a-store.frag
#version 450
layout(early_fragment_tests) in;
layout(binding = 0) buffer Counts { uint seen; };
void count() { atomicAdd(seen, 1u); }
void main() { count(); }
//> refused: cannot force `early_fragment_tests`

//== early-tests-before-a-discard.frag
#version 450
layout(early_fragment_tests) in;
void main() { if (gl_FrontFacing) discard; }
//> refused: cannot force `early_fragment_tests`

//== early-tests-before-a-mask.frag
#version 450
layout(early_fragment_tests) in;
void main() { gl_SampleMask[0] = 1; }
//> refused: cannot force `early_fragment_tests`

//== precise-follows-the-data.frag
#version 450
struct Pair { precise float kept; float loose; };
layout(location = 0) in vec4 v;
layout(location = 0) out vec4 color;
precise color;
float square(float x) { return x * x + 1.0; }
precise float sum(float a, float b) { return a + b; }
void product(vec2 of, precise out float result) { result = of.x * of.y; }
void main() {
    float earlier = v.x * v.y, unrelated = v.z * v.w, given;
    earlier += square(v.z) + 2.0 * 3.0;
    Pair pair;
    pair.kept = v.x - 1.0;
    pair.loose = v.y - 1.0;
    product(v.xy * 2.0, given);
    float counted = v.w;
    color = vec4(earlier, counted++, given, (mat2(v) * mat2(v.wzyx))[0].x);
    gl_FragDepth = unrelated + pair.loose;
}
//> has: return x * x + 1.0;
//> has: return precise_f32(precise_f32(a) + precise_f32(b));
//> has: *result = precise_f32(precise_f32(of_.x) * precise_f32(of_.y));
//> has: var earlier = precise_f32(in.v.x * in.v.y);
//> has: let unrelated = in.v.z * in.v.w;
//> has: earlier = precise_f32(earlier + precise_f32(precise_f32(square(in.v.z)) + 2.0 * 3.0));
//> has: pair.kept = precise_f32(in.v.x - 1.0);
//> has: pair.loose = in.v.y - 1.0;
//> has: product(precise_vec2f(in.v.xy * 2.0), &given);
//> has: counted = precise_f32(counted + 1.0);
//> has: precise_mat2x2f(mat2x2f(
//> has: gl_FragDepth = unrelated + pair.loose;

//== precise-position.vert f16
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
layout(location = 0) in vec4 at;
precise invariant gl_Position;
void main() { gl_Position = vec4(f16vec4(at) * 2.0hf) + at; }
//> has: precise_vec4f(vec4f(precise_vec4h(
//> has: @invariant

//== long-precise-sum.frag
#version 450
#define FOUR(x) x + x + x + x
layout(location = 0) in float x;
layout(location = 0) precise out float sum;
void main() { sum = FOUR(FOUR(FOUR(FOUR(x)))); }
//> has: let partial = precise_f32(

//== access-in-dead-code.comp
#version 450
layout(binding = 0, rgba8) uniform image2D image;
layout(binding = 1) buffer Data { vec4 color; };
vec4 reads() { return imageLoad(image, ivec2(0)); }
void writes() { color = vec4(0); }
void harmless() { imageStore(image, ivec2(1), color); }
void main() { imageStore(image, ivec2(0), color); }
//> has: texture_storage_2d<rgba8unorm, write>
//> has: var<storage, read> data
//> has: fn harmless

//== precise-as-a-name.frag
#version 120
uniform float precise;
void main() { gl_FragColor = vec4(precise * 2.0, precise, 0, 1); }
//> lacks: bitcast

//== integers-with-no-sampler-state.frag
#version 450
layout(binding = 0) uniform usampler2D ids;
layout(location = 0) out uvec4 id;
void main() { id = texture(ids, gl_FragCoord.xy); }
//> refused: must know how the sampler wraps

//== integers-at-the-first-level.frag
#version 450
layout(binding = 0) uniform usampler2D ids;
layout(location = 0) out uvec4 id;
uvec4 never_called() { return textureLod(ids, vec2(0.5), 1.0); }
void main() { id = textureLod(ids, gl_FragCoord.xy, 0.0); }
//> has: textureGather(3, ids, ids_sampler,

//== integer-line.frag integer-wrap
#version 450
layout(binding = 0) uniform isampler1D line;
layout(location = 0) out ivec4 id;
void main() { id = textureOffset(line, gl_FragCoord.x, 2); }
//> has: sample_clamp_offset_1d_i32(line, gl_FragCoord.x, 2, 0)
//> lacks: line_sampler

//== level-of-a-shadow-cube.frag
#version 450
layout(binding = 0) uniform samplerCubeShadow map;
layout(location = 0) out vec4 color;
void main() { color = vec4(texture(map, gl_FragCoord, 1.0)); }
//> refused: the level of a cube of depths

//== level-of-a-shadow-map.frag shadow-level
#version 450
layout(binding = 0) uniform sampler2DShadow map;
layout(location = 0) out vec4 color;
void main() { color = vec4(textureLod(map, gl_FragCoord.xyz, 1.0)); }
//> has: textureSampleCompareLevel(
//> warns: cannot compare at a chosen level

//== level-of-plain-depths.frag
#version 450
layout(binding = 0) uniform texture2D depths;
layout(binding = 1) uniform sampler plain;
layout(binding = 2) uniform samplerShadow comparing;
layout(location = 0) out vec4 color;
void main() {
    color = textureLod(sampler2D(depths, plain), vec2(0.5), 2.0) + texture(sampler2D(depths, plain), gl_FragCoord.xy, 1.0);
    color *= texture(sampler2DShadow(depths, comparing), vec3(0.5));
}
//> has: textureSampleLevel(depths, plain, vec2f(0.5), 2)
//> has: nearest_level(level_of_detail_vec2f(dpdx(gl_FragCoord.xy),

//== far-offset-between-levels.frag
#version 450
layout(binding = 0) uniform sampler2D image;
layout(location = 0) out vec4 color;
void main() { color = textureOffset(image, gl_FragCoord.xy, ivec2(12, 0)); }
//> refused: constants from -8 to 7

//== half-floats.comp f16
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { f16vec4 halves; float sum; };
void main() {
    f16vec2 pair = mix(halves.xy, f16vec2(1.0hf, 2), 0.5hf);
    sum = mod(pair.x, 2.0hf) + float(packFloat2x16(pair)) + smoothstep(1.0hf, 0.0hf, pair.y) + float(isnan(pair.x));
}
//> has: enable f16;
//> has: halves: vec4h,

//== half-floats-are-optional.frag
#version 450
layout(location = 0) out vec4 color;
void main() { color = vec4(float16_t(1)); }
//> refused: core WebGPU has no 16-bit floats

//== subgroups.comp subgroups
#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint sums[]; };
void main() {
    uint sum = subgroupAdd(sums[gl_LocalInvocationIndex]);
    if (subgroupElect()) sums[gl_SubgroupID] = sum + gl_SubgroupSize;
    if (sum > gl_SubgroupInvocationID) sums[0] = subgroupMax(sum);
}
//> has: subgroupAdd(data.sums[gl_LocalInvocationIndex])

//== binding-arrays.frag binding-arrays
#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(binding = 0) uniform sampler2D textures[];
layout(location = 0) flat in int which;
layout(location = 0) out vec4 color;
void main() { color = texture(textures[nonuniformEXT(which)], vec2(0.5)); }
//> has: binding_array<texture_2d<f32>>
//> has: textureSample(textures[in.which], textures_sampler[in.which],

//== clip-distances.vert clip-distances
#version 450
layout(location = 0) in vec4 position;
void main() { gl_Position = position; gl_ClipDistance[1] = position.y; }
//> has: enable clip_distances;
//> has: @builtin(clip_distances) gl_ClipDistance: array<f32, 2>,

//== dual-source.frag dual-source-blending
#version 450
layout(location = 0, index = 0) out vec4 color;
layout(location = 0, index = 1) out vec4 factor;
void main() { color = factor = vec4(1); }
//> has: @location(0) @blend_src(1) factor: vec4f,

//== image-atomic-with-a-result.comp texture-atomics
#version 450
layout(local_size_x = 1) in;
layout(binding = 0, r32ui) uniform uimage2D counter;
layout(binding = 1, r32ui) uniform uimage2D depths;
void main() { imageAtomicMin(depths, ivec2(0), imageAtomicAdd(counter, ivec2(1), 1u)); }
//> has: var<storage, read_write> counter
//> has: texture_storage_2d<r32uint, atomic>
//> warns: `counter` is a storage buffer

//== shadertoy-channels.frag
void mainImage(out vec4 o, vec2 p) { o = texture(iChannel1, p / iChannelResolution[1].xy) * iTime; }
//> has: textureSample(iChannel1, iChannel1_sampler,
//> has: uniforms.iTime
//> has: iChannel3: texture_cube<f32>

//== depth-and-masks.frag
#version 450
layout(location = 0) out vec4 color;
void main() {
    if (gl_SampleID > 1) gl_FragDepth = 0.5; else gl_FragDepth = gl_FragCoord.z;
    gl_SampleMask[0] = gl_SampleMaskIn[0] & 3;
    color = vec4(gl_FrontFacing);
}
//> has: @builtin(frag_depth) gl_FragDepth: f32,
//> has: @builtin(sample_mask)

//== comments-everywhere.frag
#version 450 // version
layout(location = 0) /* before out */ out vec4 color;
struct Pair /* name */ { float a /* field */; };
float half_of(float value); // prototype
#if 1 // condition
float half_of(float value) { return /* result */ value / 2.0; } // definition
#else
// dead
#endif // end
void main() {
    for (int i = 0 /* start */; i < 2 /* bound */; i++ /* step */) { /* empty */ }
    do { // do
    } while (false /* never */); // after while
    switch (1) { // selector
    // above case
    case 1: // label
        break; // break
    }
    if (true /* test */) color = vec4(0); // then
    // above else
    else color = vec4(half_of(1.0 /* argument */) /* last */);
}
//> has: // version
//> has: /* before out */
//> has: /* name */
//> has: /* field */
//> has: // prototype
//> has: // condition
//> has: /* result */
//> has: } // definition
//> lacks: dead
//> has: // end
//> has: /* start */
//> has: /* bound */
//> has: /* step */
//> has: /* empty */
//> has: // do
//> has: /* never */
//> has: // after while
//> has: // selector
//> has: // above case
//> has: // label
//> has: // break
//> has: /* test */
//> has: // then
//> has: // above else
//> has: /* argument */
//> has: /* last */

//== barrier-on-a-global-that-differs.comp
#version 450
layout(local_size_x = 8) in;
uint id = gl_LocalInvocationIndex;
shared uint counts[8];
void main() { for (uint k = 0u; k < counts[id]; k++) barrier(); }
//> refused: barriers in control flow that may differ

//== fences-move-to-the-barrier.comp
#version 450
layout(local_size_x = 8) in;
layout(binding = 0) buffer Data { float data[]; };
void main() {
    if (gl_LocalInvocationIndex == 0u) { data[0] = 1.0; memoryBarrierBuffer(); }
    barrier();
}
//> has: }\n    storageBarrier();\n    workgroupBarrier();

//== fence-in-a-fragment.frag
#version 450
#extension GL_EXT_demote_to_helper_invocation : require
layout(binding = 0) buffer Data { float data[]; };
void main() { data[0] = 1.0; memoryBarrier(); if (gl_FrontFacing) demote; }
//> lacks: Barrier
//> has: discard;

//== fence-between-accesses.frag
#version 450
layout(binding = 0) coherent buffer Data { uint ready; float data; };
void main() { data = 1.0; memoryBarrier(); atomicAdd(ready, 1u); }
//> refused: no memory barrier outside a compute shader

//== fence-before-counter.comp
#version 450
layout(local_size_x=64) in;
layout(std430,binding=0) coherent buffer Partial { uint done; float part[]; };
layout(std430,binding=1) buffer Total { float total; };
shared bool isLast;
void main(){
  if (gl_LocalInvocationIndex==0u){ part[gl_WorkGroupID.x]=float(gl_WorkGroupID.x); memoryBarrierBuffer(); isLast = atomicAdd(done,1u)==gl_NumWorkGroups.x-1u; }
  barrier();
  if (isLast && gl_LocalInvocationIndex==0u){ float s=0.0; for(uint i=0u;i<gl_NumWorkGroups.x;i++) s+=part[i]; total=s; done=0u; }
}
//> has: }\n    storageBarrier();\n    if taken {\n        isLast = atomicAdd(

//== fence-after-a-return.comp
#version 450
layout(local_size_x = 8) in;
layout(binding = 0) coherent buffer Data { uint ready; float data[]; };
void publish(uint id) {
    if (id >= uint(data.length())) return;
    data[id] = 1.0;
    memoryBarrierBuffer();
    atomicAdd(ready, 1u);
}
void main() { publish(gl_GlobalInvocationID.x); }
//> has: }\n    storageBarrier();\n    if returned {

//== return-that-guards-a-loop-of-barriers.comp
#version 450
layout(local_size_x = 8) in;
layout(binding = 0) buffer Data { float data[]; };
layout(binding = 1) uniform Size { uint count; };
shared float tile[8];
void main() {
    if (gl_GlobalInvocationID.x >= count) return;
    for (uint i = 0u; i < count - 1u; i++) { tile[gl_LocalInvocationID.x] = data[i]; barrier(); data[gl_GlobalInvocationID.x] += tile[0]; barrier(); }
}
//> has: if !workgroup_uniform_any(!returned) {\n        return;\n    }\n    for

//== return-that-guards-the-stride-of-a-loop-of-barriers.comp
#version 450
layout(local_size_x = 8) in;
layout(binding = 0) buffer Data { float data[]; };
layout(binding = 1) uniform Size { uint stride; };
void main() {
    if (gl_LocalInvocationID.x >= stride) return;
    for (uint i = 0u; i < 64u;) { data[i + gl_LocalInvocationID.x] += 1.0; barrier(); i += stride; }
}
//> has: if !workgroup_uniform_any(!returned) {

//== fence-in-a-spin-lock.comp
#version 450
layout(local_size_x = 8) in;
layout(binding = 0) coherent buffer Data { uint lock; float data; };
void main() { while (atomicExchange(lock, 1u) != 0u) { data += 1.0; memoryBarrierBuffer(); lock = 0u; } }
//> refused: no memory barrier that only some invocations reach

//== fence-in-a-spin-lock-accepted.comp memory-barrier
#version 450
layout(local_size_x = 8) in;
layout(binding = 0) coherent buffer Data { uint lock; float data; };
void main() { while (atomicExchange(lock, 1u) != 0u) { data += 1.0; memoryBarrierBuffer(); lock = 0u; } }
//> lacks: Barrier
//> warns: no memory barrier

//== fence-that-ends-a-function.comp
#version 450
layout(local_size_x = 8) in;
shared uint sums[8];
void add(uint id, uint step) { sums[id] += sums[id + step]; memoryBarrierShared(); }
void main() {
    for (uint step = 4u; step > 0u; step /= 2u) {
        if (gl_LocalInvocationIndex < step) add(gl_LocalInvocationIndex, step);
        barrier();
    }
}
//> has: sums[id + step];\n}

//== fence-under-a-vote.comp subgroups
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) coherent buffer Data { uint ready; float data[]; };
void main() {
    if (subgroupAny(gl_LocalInvocationIndex == 0u)) { data[0] = 1.0; memoryBarrierBuffer(); atomicAdd(ready, 1u); }
}
//> lacks: workgroup_uniform
//> has: }\n    storageBarrier();\n    if taken {

//== barrier-on-a-vote.comp subgroups
#version 450
layout(local_size_x = 32) in;
layout(binding = 0) buffer Data { int data[]; };
void main() {
    while (subgroupAny(data[gl_LocalInvocationIndex] > 0)) { data[gl_LocalInvocationIndex]--; barrier(); }
    switch (data[0]) { case 1: barrier(); }
}
//> has: workgroup_uniform(subgroupAny(
//> has: switch i32(workgroup_uniform_u32(

//== barrier-behind-a-short-circuit.comp
#version 450
layout(local_size_x = 8) in;
layout(binding = 0) buffer Data { int data[]; };
bool wait() { barrier(); return data[1] > 0; }
void main() { if (data[0] > 0 && wait()) data[gl_LocalInvocationIndex + 2u] = 1; }
//> has: if workgroup_uniform(data.data[0] > 0) && wait()

//== subgroups-return-before-a-barrier.comp subgroups
#version 450
layout(local_size_x = 64) in;
void wait(bool idle) { if (idle) return; barrier(); }
void main() { if (gl_SubgroupSize == 32u) wait(subgroupAll(gl_LocalInvocationIndex >= 32u)); barrier(); }
//> refused: barriers in control flow that may differ

//== one-subgroup-returns-before-a-barrier.comp subgroups
#version 450
layout(local_size_x = 64) in;
void wait(bool idle) { if (idle) return; barrier(); }
void main() { if (gl_NumSubgroups == 1u) wait(subgroupAll(gl_LocalInvocationIndex >= 32u)); barrier(); }
//> has: if workgroup_uniform(idle)

//== divergent-barrier-accepted.comp divergent-barrier
#version 450
layout(local_size_x = 8) in;
void main() { if (gl_GlobalInvocationID.x / 8u == 1u) barrier(); }
//> has: if workgroup_uniform(
//> warns: barriers in control flow that may differ

//== shuffle-varying-mask.comp subgroups
#version 450
#extension GL_KHR_shader_subgroup_shuffle : require
layout(local_size_x=8) in;
layout(std430,binding=0) buffer B { float v[]; };
void main(){ uint i=gl_LocalInvocationID.x; v[i]=subgroupShuffleXor(float(i), i&3u); }
//> has: subgroupShuffle(f32(i), gl_SubgroupInvocationID ^ (i & 3u))

//== large-half-constants.comp f16
#version 450
const float BIG = 1e5;
const float16_t FAR = float16_t(BIG);
layout(constant_id = 0) const float LIMIT = 1e5;
layout(binding = 0) buffer Data { f16vec2 data[]; };
void main() {
    float big = 7e4;
    data[0] = f16vec2(data[1].x, BIG) + FAR + 60000.0hf * 2.0hf;
    data[2] = f16vec2(65510.0hf, -1e9hf) * float16_t(big) + f16vec2(100000) + float16_t(LIMIT);
}
//> has: f16(at_run_time_f32(LIMIT))
//> has: vec2h(65504.0h, f16(float_from_bits(0xff800000u)))

//== line-zero.frag
#version 450
#line 0
void main(){ x; }
//> refused: `x`

//== structs-of-textures-by-index.frag
#version 330
uniform struct Light { vec4 tint; sampler2DShadow map; } lights[2];
out vec4 color;
void main() { for (int i = 0; i < 2; i++) color += lights[i].tint * texture(lights[i].map, vec3(0.5)); }
//> has: uniforms.lights[i].tint
//> has: textureSampleCompare(lights_1_map, lights_1_map_sampler,

//== fixed-function-lights.frag
varying vec3 normal;
void main() {
    vec4 lit = gl_LightSource[1].diffuse * gl_FrontMaterial.diffuse * gl_BackMaterial.shininess;
    gl_FragColor = mix(lit, gl_Fog.color, gl_FogFragCoord * gl_DepthRange.diff);
}
//> has: gl_LightSource: array<gl_LightSourceParameters, 2>,
//> has: uniforms.gl_Fog.color

//== subroutines.frag
#version 400
subroutine vec4 Shade();
subroutine(Shade) vec4 red() { return vec4(1); }
void main() {}
//> refused: WebGPU has no subroutines

//== undefined-constant-arguments.frag
#version 450
in float x;
out float y;
void main() { y = ldexp(x, 200) + bitfieldExtract(int(x), 20, 20) + clamp(x, determinant(mat2(1)), 0.0); }
//> has: ldexp(in.x, at_run_time_i32(200))

//== table-longer-than-a-constructor.frag
#version 450
#define TEN(m, n) m(n##0) m(n##1) m(n##2) m(n##3) m(n##4) m(n##5) m(n##6) m(n##7) m(n##8) m(n##9)
#define HUNDRED(m, n) TEN(m, n##0) TEN(m, n##1) TEN(m, n##2) TEN(m, n##3) TEN(m, n##4) TEN(m, n##5) TEN(m, n##6) TEN(m, n##7) TEN(m, n##8) TEN(m, n##9)
#define THOUSAND(n) HUNDRED(E, n##0) HUNDRED(E, n##1) HUNDRED(E, n##2) HUNDRED(E, n##3) HUNDRED(E, n##4) HUNDRED(E, n##5) HUNDRED(E, n##6) HUNDRED(E, n##7) HUNDRED(E, n##8) HUNDRED(E, n##9)
#define E(n) n,
const int TABLE[] = int[](THOUSAND(1) THOUSAND(2) HUNDRED(E, 30) 7);
flat in int i;
out ivec2 found;
void main() { found = ivec2(TABLE[i], TABLE.length()); }
//> has: TABLE[in.i / 1024][in.i % 1024], 2101)
//> has: 2023), array<i32, 1024>(2024,

//== three-channel-outputs.frag
#version 450
layout(location = 0) out vec3 whole;
layout(location = 1) out uvec3 parts;
void main() { whole = gl_FragCoord.xyz; parts.g = 2u; parts *= 3u; }
//> has: @location(0) whole: vec4f,
//> has: out.whole = vec4f(gl_FragCoord.xyz, 1.0);
//> has: out.parts.a = 1u;
//> has: out.parts = vec4u(out.parts.rgb * 3u, out.parts.a);

//== atomic-counters.comp
#version 450
layout(local_size_x = 1) in;
layout(binding = 2) uniform atomic_uint first;
layout(binding = 2, offset = 8) uniform atomic_uint rest[2];
void main() { atomicCounterAdd(rest[1], atomicCounterIncrement(first) + atomicCounterDecrement(rest[0]) + atomicCounter(first)); }
//> has: @size(8) first: atomic<u32>,
//> has: @binding(2) var<storage, read_write> counters: Counters;
//> has: atomicAdd(&counters.first, 1u) + (atomicAdd(&counters.rest[0], 4294967295u) - 1u) + atomicLoad(&counters.first)

//== unsized-array-as-a-value.comp
#version 450
layout(local_size_x = 1) in;
buffer Data { float data[]; };
void main() { data[0] = (true ? data : data)[1]; }
//> refused: an array with no size can only be indexed

//== second-sample-mask.frag
#version 450
out int gl_SampleMask[];
void main() { gl_SampleMask[1] = 0; }
//> refused: index 1 is outside `int[1]`

//== position-in-a-misnamed-block.vert
#version 450
out PerVertex { vec4 gl_Position; };
void main() { gl_Position = vec4(1); }
//> has: @builtin(position) gl_Position

//== vector-tests-need-no-branch.frag
#version 450
uniform vec2 sizes[2];
in vec2 at;
out vec4 color;
void main() {
    vec2 size = sizes[0];
    color.x = float(all(greaterThan(at, vec2(0))) && all(lessThan(at, size)) && at != size);
    color.y = float(at == size && any(lessThan(at, sizes[int(at.x)])));
    color.z = float(at == size || any(lessThan(size, at)));
}
//> has: all(in.at > vec2f(0)) & all(in.at < size) & !all(in.at == size)
//> has: all(in.at == size) && any(
//> has: all(in.at == size) || any(

//== array-of-void.frag
void[2] nothing() {}
void main() {}
//> refused: a function cannot return `void[2]`

//== huge-workgroup.comp
layout(local_size_x = 65536) in;
void main() {}
//> refused: the workgroup size is over the limit

//== swizzle-of-a-padded-element.comp
#version 450
layout(std140, binding = 0) buffer Data { vec2 pairs[3]; };
void main() { pairs[1].xy = vec2(1.0, 2.0); }
//> has: data.pairs[1].y = value.y;

//== large-local-tables.frag
#version 450
#define ROW vec4[](on, off, on, on, off, off, on, vec4(0.5))
#define TABLE vec4[][](ROW, ROW, ROW, ROW, ROW, ROW, ROW, ROW)
layout(location = 0) in vec4 on;
layout(location = 0) out vec4 color;
void main() {
    ivec2 at = ivec2(gl_FragCoord.xy) & 7;
    vec4 off = 1.0 - on;
    vec4 a[8][8] = TABLE, b[8][8] = TABLE, c[8][8] = TABLE, written[8][8] = TABLE;
    written[0][at.x] = on;
    color = a[at.y][at.x] + b[at.x][at.y] + c[at.x][at.x] + written[at.y][at.y];
}
//> has: a_at(at.y, at.x, 
//> has: var written = array

//== demote-falls-through.frag
#version 450
layout(location = 0) flat in int kind;
layout(location = 0) out vec4 color;
void main() {
    switch (kind) { case 0: demote; case 1: color = vec4(0.25); }
}
//> has: discard;\n            out.color = vec4f(0.25);

//== loop-that-a-discard-guards.frag
#version 450
layout(location = 0) flat in int steps;
layout(location = 0) out vec4 color;
void main() {
    if (steps < 0) discard;
    for (int i = 0; i < 4; i++) color.x += 1.0;
    int left = steps;
    while (left != 0) left--;
}
//> has: while left != 0 {\n        if discarded {
//> has: i++) {\n        out.color.x += 1.0;

//== overrides-that-could-fail.comp
#version 450
layout(constant_id = 0) const float RADIUS = 0.0;
layout(constant_id = 1) const int COUNT = 0;
const float INVERSE = 1.0 / RADIUS;
layout(binding = 0) buffer Data { float data[4]; int whole; };
void main() {
    int count = COUNT;
    if (COUNT > 0) whole = whole / count + (whole << COUNT) + bitfieldExtract(whole, COUNT, 3);
    if (RADIUS > 0.0) data[COUNT] = INVERSE + log(RADIUS) + smoothstep(0.0, RADIUS, data[1]) + clamp(data[2], 1.0, RADIUS);
}
// constants: {}
// constants: {"0": -1, "1": 40}
//> has: var<private> INVERSE: f32;
//> has: if COUNT > 0 {

//== depth-and-colour-through-two-helpers.frag
#version 450
layout(binding = 0) uniform texture2D shadow;
layout(binding = 1) uniform texture2D albedo;
layout(binding = 2) uniform sampler plain;
layout(binding = 3) uniform samplerShadow comparing;
layout(location = 0) out vec4 color;
vec4 fetch(sampler2D source) { return texelFetch(source, ivec2(0), 0); }
vec4 first(texture2D source) { return fetch(sampler2D(source, plain)); }
void main() { color = first(shadow) + first(albedo) * texture(sampler2DShadow(shadow, comparing), vec3(0.5)); }
//> has: var albedo: texture_2d<f32>;
//> has: var shadow: texture_depth_2d;

//== samples-only-in-dead-code.frag
#version 450
layout(location = 0) out vec4 color;
int which() { return gl_SampleID; }
void main() { color = vec4(1.0); }
//> lacks: sample_index

//== targets-in-loops.frag
#version 120
void main() {
    for (int i = 1; i >= 0; i--) for (int j = 0; j < 2; j++) gl_FragData[i + j] = vec4(1.0);
}
//> has: @location(2)
//> lacks: @location(3)

//== wider-formats.comp
#version 450
layout(local_size_x = 1) in;
layout(binding = 0, r11f_g11f_b10f) writeonly uniform image2D glow;
layout(binding = 1, rg16_snorm) writeonly uniform image2DArray normals[2];
layout(binding = 3, rgb10_a2ui) writeonly uniform uimage3D ids;
layout(binding = 4, r8) readonly uniform image2D mask;
void main() {
    imageStore(glow, imageSize(mask), imageLoad(mask, ivec2(0)));
    imageStore(normals[gl_WorkGroupID.x], ivec3(0), vec4(1));
    imageStore(ids, ivec3(0), uvec4(1));
}
//> has: // lowered: `glow` is an `rgba16float` storage texture
//> has: normals_1: texture_storage_2d_array<rg32float, write>
//> has: mask: texture_2d<f32>
//> warns: `ids` is an `rgba16uint` storage texture

//== formats-that-the-target-names.comp adapter-formats
#version 450
layout(local_size_x = 1) in;
layout(binding = 0, r8) uniform image2D trail;
void main() { imageStore(trail, ivec2(0), imageLoad(trail, ivec2(1))); }
//> has: texture_storage_2d<r8unorm, read_write>
//> lacks: lowered

//== images-as-buffers.comp
#version 450
layout(local_size_x = 8) in;
layout(binding = 0, rgba16f) coherent uniform image2D mips[13];
layout(binding = 1, r32i) uniform iimage1D counter;
layout(binding = 2, rg8i) uniform iimageCubeArray cubes;
layout(binding = 3, r32f) coherent uniform image2D partial;
void main() {
    int turn = imageAtomicExchange(counter, 0, imageSize(cubes).z);
    imageStore(mips[turn], ivec2(0), imageLoad(mips[turn + 1], imageSize(mips[2])));
    memoryBarrierImage();
    barrier();
    imageStore(cubes, ivec3(0), imageLoad(cubes, ivec3(1)));
    imageStore(partial, ivec2(0), imageLoad(partial, ivec2(1)));
}
//> has: images: array<vec4i, 13>,\n    texels: array<array<atomic<u32>, 2>>,
//> has: storageBarrier();
//> has: cubes.size / vec3i(1, 1, 6)
//> warns: `partial` is a storage buffer of `r32float` texels, since only atomics pass between workgroups

//== coherent-image.comp
#version 450
layout(local_size_x=8,local_size_y=8) in;
layout(binding=0,r32f) coherent uniform image2D Tiles;
layout(std430,binding=1) buffer Count { uint done; float total; };
shared bool isLast;
void main(){
  if (gl_LocalInvocationIndex==0u) imageStore(Tiles, ivec2(gl_WorkGroupID.xy), vec4(gl_WorkGroupID.x+1u));
  memoryBarrierImage(); barrier();
  if (gl_LocalInvocationIndex==0u) isLast = atomicAdd(done,1u)==gl_NumWorkGroups.x*gl_NumWorkGroups.y-1u;
  barrier();
  if (isLast && gl_LocalInvocationIndex==0u){ float s=0.0; for(int x=0;x<int(gl_NumWorkGroups.x);x++) s+=imageLoad(Tiles,ivec2(x,0)).x; total=s; done=0u; }
}
//> has: texels: array<atomic<u32>>,
//> has: storageBarrier();

//== coherent-matrix.comp
#version 450
layout(binding = 0) coherent buffer Data { mat2 turn; };
void main() { turn *= 2.0; }
//> refused: `turn` cannot become atomics

//== coherent-matrix-accepted.comp coherent
#version 450
layout(binding = 0) volatile buffer Data { mat2 turn; bool done; };
void main() { turn *= 2.0; done = !done; }
//> has: done: atomic<u32>,
//> warns: `turn` cannot become atomics

//== coherent-block-with-a-volatile-member.comp
#version 450
layout(binding = 0) coherent buffer Data { volatile uint flag; uint total; };
void main() { total += flag; }
//> has: total: atomic<u32>,

//== coherent-members.comp
#version 450
layout(local_size_x = 1) in;
struct Tile { vec3 sum; int count; };
layout(binding = 0) coherent buffer Shared { float only_stored; vec2 pair; Tile tiles[]; };
layout(binding = 1) buffer Some { coherent uint flag; uint plain; };
void main() {
    pair += tiles[0].sum.xz;
    tiles[1] = tiles[2];
    only_stored = pair.y;
    flag++;
    plain++;
}
//> has: only_stored: f32,
//> has: bitcast<f32>(atomicLoad(&shared_.pair[1]))
//> has: sum: array<atomic<u32>, 3>,
//> has: flag: atomic<u32>,\n    plain: u32,

//== high-bindings.frag
#version 450
layout(binding = 2000) uniform sampler2D late;
layout(binding = 1000) uniform sampler linear;
layout(binding = 5) uniform texture2D early;
layout(location = 0) out vec4 color;
void main() { color = texture(late, vec2(0)) + texture(sampler2D(early, linear), vec2(0)); }
//> has: @binding(5) var early
//> has: // lowered: binding 1000 in the GLSL\n@group(0) @binding(6) var linear
//> has: @binding(8) var late_sampler
//> warns: binding 2000 is now 7

//== unused-resources-cost-nothing.comp
#version 450
layout(local_size_x = 1) in;
layout(binding = 0, rgba8) uniform image2D used;
layout(binding = 1, rgba8) uniform image2D spare[4];
layout(binding = 9) uniform sampler2D many[64];
layout(set = 7, binding = 0) buffer Far { int far; };
layout(binding = 8) uniform Halves { f16vec2 pair; };
void never_called() { far = 1; }
void main() { imageStore(used, ivec2(0), vec4(1)); }
//> has: var used: texture_storage_2d<rgba8unorm, write>
//> lacks: spare
//> lacks: many
//> lacks: far
//> lacks: Halves

//== beyond-the-limits.comp
#version 450
layout(local_size_x = 32, local_size_y = 16) in;
shared vec3 colors[1025];
shared vec4 never_used[4096];
void main() { colors[0] = vec3(1); }
//> warns: `max-compute-invocations-per-workgroup` of 512, and the target has 256
//> warns: `max-compute-workgroup-storage-size` of 16400,

//== subgroups-in-rows.comp subgroups
#version 450
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) buffer Out { uvec4 masks[]; };
uint lane() { return gl_SubGroupInvocationARB; }
void main() { masks[gl_SubgroupID * gl_SubGroupSizeARB + gl_SubgroupInvocationID + lane()] = gl_SubgroupGtMask; }
//> has: = subgroupExclusiveAdd(1u);
//> has: gl_SubgroupID = subgroup_rank(gl_LocalInvocationIndex);

//== subgroup-mask-without-the-feature.comp
#version 450
layout(binding = 0) buffer Out { uvec4 mask; };
void main() { mask = gl_SubgroupLtMask; }
//> refused: no subgroup operations

//== short-literals-and-overloads.frag
#version 450
layout(location = 0) out vec4 color;
float most(float a, float b) { return max(a, b); }
vec3 most(vec3 a, vec3 b) { return max(a, b); }
void main() { color = vec4(most(color.rgb, vec3(float(1.f))), most(float(-2.0), color.a > 0.0 ? int(-1) : int(-2))); }
//> has: most_vec3f(out.color.rgb, vec3f(1.f))
//> lacks: i32(-
//> lacks: f32(-
