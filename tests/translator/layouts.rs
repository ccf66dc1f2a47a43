//! Buffers keep their std140 or std430 layout byte for byte: the GL driver must touch the same words.

use crate::gpu::{Job, Resource};
use crate::{assert_no_faults, tint};

const STRUCTS: &str = "
struct Small { float x; };
struct Pair { vec2 a; float b; };
struct Nested { float x; Small s[2]; vec3 v; mat2 m; bool on; };
float sum(Nested n) { return n.x + 3.0 * n.s[1].x + 5.0 * n.v.z + 7.0 * n.m[1].x + float(n.on); }
void bump(inout vec2 v) { v += 1.0; }";

/// A member's declaration, a `float` read from it and a store to it. `one` is 1, though not a constant.
const MEMBERS: &[[&str; 3]] = &[
    ["vec2 m", "b.m.y", "b.m.yx = vec2(-1, -2)"],
    ["vec3 m", "b.m[one]", "b.m = vec3(-1, -2, -3)"],
    ["bool m", "float(b.m)", "b.m = one == 0"],
    ["bvec3 m", "float(b.m.y) + float(all(b.m))", "b.m.y = false"],
    ["bool m[3]", "float(b.m[one])", "b.m[one] = false"],
    [
        "float m[3]",
        "b.m[one] + float(b.m.length())",
        "b.m[one + 1] -= 0.5",
    ],
    [
        "float m[2]",
        "float(b.m == float[](b.m[0], b.m[1]))",
        "b.m = float[](-1.0, -2.0)",
    ],
    ["vec2 m[3]", "b.m[one].y", "bump(b.m[one])"],
    ["vec3 m[2]", "b.m[one].z", "b.m[one].zx = vec2(-1, -2)"],
    [
        "uint m[2][3]",
        "float(b.m[one][2] >> 12)",
        "b.m[one][one]++",
    ],
    [
        "mat2 m",
        "(b.m * vec2(1, 3)).y + b.m[one].x",
        "b.m = mat2(-1, -2, -3, -4)",
    ],
    ["mat3x2 m", "b.m[2][one]", "b.m[one] = vec2(-1, -2)"],
    ["mat2x3 m", "b.m[one].z", "b.m[one][2] = -1.0"],
    [
        "mat2 m[2]",
        "determinant(b.m[one]) + b.m[one][0].y",
        "b.m[one][one].x = -1.0",
    ],
    [
        "layout(row_major) mat2x3 m",
        "(b.m * vec2(1, 3)).z + b.m[one].x",
        "b.m[one] = vec3(-1, -2, -3)",
    ],
    [
        "layout(row_major) mat4x2 m",
        "b.m[3][one]",
        "b.m[2][one] = -1.0",
    ],
    [
        "layout(row_major) mat3 m[2]",
        "b.m[one][2].y",
        "b.m[one] *= mat3(1, 2, 0, 0, 1, 0, 0, 0, 2)",
    ],
    ["Small m", "b.m.x", "b.m = Small(-1.0)"],
    ["Pair m[2]", "b.m[one].b", "b.m[0] = b.m[one]"],
    [
        "Nested m",
        "sum(b.m)",
        "b.m.s[one].x = -1.0; b.m.m[one] = vec2(-2, -3); b.m.on = false",
    ],
    [
        "Nested m[2]",
        "sum(b.m[one])",
        "Nested n = b.m[one]; n.x = -1.0; n.on = false; b.m[0] = n",
    ],
    [
        "layout(row_major) Nested m",
        "sum(b.m)",
        "b.m.m[one] = vec2(-2, -3)",
    ],
    ["layout(offset = 40) vec2 m", "b.m.y", "b.m.x = -1.0"],
    ["layout(align = 64) float m", "b.m", "b.m = -1.0"],
];

/// Each word holds its own index, so a value tells where it was read.
fn numbered() -> Vec<u32> {
    (1..=128).map(|index| (index as f32).to_bits()).collect()
}

fn job(block: &str, [member, read, store]: [&str; 3]) -> Job {
    let is_uniform = block.ends_with("uniform");
    let store = if is_uniform {
        String::new()
    } else {
        format!("{store}; b.after = -9.0;")
    };
    let glsl = format!(
        "#version 450
        layout(local_size_x = 1) in;
        {STRUCTS}
        layout(binding = 0, {block} Block {{ float before; {member}; float after; }} b;
        layout(std430, binding = 1) buffer Results {{ int one; float results[]; }};
        void main() {{
            results[0] = {read};
            results[1] = b.after;
            {store}
        }}"
    );
    let resource = if is_uniform {
        Resource::Uniform
    } else {
        Resource::Storage
    };
    Job::compute(&glsl)
        .bind(0, resource(numbered()))
        .bind(1, Resource::Storage(vec![1, 0, 0]))
}

fn check(block: &str) {
    let (mut modules, mut faults) = (Vec::new(), Vec::new());
    for member in MEMBERS {
        match job(block, *member).run_both() {
            Ok(pair) => {
                let mut words = pair
                    .gl
                    .concat()
                    .into_iter()
                    .zip(pair.wgpu.concat())
                    .enumerate();
                if let Some((at, (gl, wgpu))) = words.find(|(_, (gl, wgpu))| gl != wgpu) {
                    let (gl, wgpu) = (f32::from_bits(gl), f32::from_bits(wgpu));
                    faults.push(format!(
                        "{member:?}, word {at}: GL {gl}, wgpu {wgpu}\n{}",
                        pair.wgsl[0]
                    ));
                }
                modules.extend(pair.modules("layout"));
            }
            Err(fault) => faults.push(format!("{member:?}: {fault}")),
        }
    }
    assert_no_faults(faults.into_iter().chain(tint::rejections(&modules)));
}

#[test]
fn std140_uniform() {
    check("std140) uniform");
}

#[test]
fn std140_storage() {
    check("std140) buffer");
}

#[test]
fn std430_storage() {
    check("std430) buffer");
}

#[test]
fn unsized_arrays_count_their_own_stride() {
    Job::compute(
        "#version 450
        layout(local_size_x = 1) in;
        struct Particle { vec3 at; uint hits; vec2 drift; };
        layout(std140, binding = 0) buffer Padded { float head; float padded[]; };
        layout(std430, binding = 1) buffer Particles { uint total; Particle particles[]; };
        void main() {
            padded[padded.length() - 1] = float(padded.length());
            atomicAdd(total, uint(particles.length()));
            atomicAdd(particles[2].hits, 5u);
            Particle copy = particles[2];
            copy.hits += total;
            particles[3] = copy;
        }",
    )
    .bind(0, Resource::Storage(numbered()))
    .bind(1, Resource::Storage(numbered()[..124].to_vec()))
    .assert_sides_agree(0.0);
}
