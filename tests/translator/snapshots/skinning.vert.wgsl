@id(0) override SKINNED: bool = true;
@id(1) override OUTLINE: f32 = 0.02;

struct VertexInput {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) joints: vec4u,
    @location(3) weights: vec4f,
}

struct Camera {
    projection: mat4x4f,
    view: mat4x4f,
}
@group(0) @binding(0) var<uniform> camera: Camera;

struct Skeleton {
    bones: array<mat4x4f>,
}
@group(1) @binding(0) var<storage, read> skeleton: Skeleton;

struct Object {
    model: mat4x4f,
}
@group(0) @binding(1) var<uniform> object: Object;

struct VertexOutput {
    @location(0) normal: vec3f,
    @location(1) @interpolate(flat) instance: i32,

    @builtin(position) gl_Position: vec4f,
}

@vertex
fn main(in: VertexInput, @builtin(instance_index) instance_index: u32) -> VertexOutput {
    let gl_InstanceIndex = i32(instance_index);
    var out: VertexOutput;
    var skin = mat4x4f(vec4f(1.0, 0.0, 0.0, 0.0), vec4f(0.0, 1.0, 0.0, 0.0), vec4f(0.0, 0.0, 1.0, 0.0), vec4f(0.0, 0.0, 0.0, 1.0));
    if SKINNED {
        skin = in.weights.x * skeleton.bones[in.joints.x] + in.weights.y * skeleton.bones[in.joints.y];
    }
    let world = object.model * skin;
    out.normal = normalize(transpose(inverse_mat3x3f(mat3x3f(world[0].xyz, world[1].xyz, world[2].xyz))) * in.normal);
    out.instance = gl_InstanceIndex;
    out.gl_Position = camera.projection * camera.view * world * vec4f(in.position + in.normal * OUTLINE, 1.0);
    return out;
}

fn inverse_mat3x3f(m: mat3x3f) -> mat3x3f {
    let cofactors = mat3x3f(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]));
    return transpose(cofactors) * (1.0 / dot(m[0], cofactors[0]));
}
