//! Attributes, varyings, built-in variables and derivatives, against the GL driver.

use crate::gpu::{Format, Job, Resource, Shape, Texture};

const TOLERANCE: f32 = 1e-3;

/// A slanted triangle in perspective that leaves part of the target clear. No edge meets a pixel centre.
const POSITIONS: [[f32; 4]; 3] = [
    [-1.31, -0.93, 0.2, 1.0],
    [4.1, -1.37, 0.9, 2.0],
    [-0.83, 5.3, 2.1, 3.0],
];
const COLORS: [[f32; 4]; 3] = [
    [1.0, 0.2, 0.3, 0.4],
    [0.5, 2.0, 0.7, 0.1],
    [0.9, 0.6, 3.0, 0.8],
];

fn triangle(vertex: &str, fragment: &str) -> Job {
    Job::draw(vertex, fragment)
        .attribute(POSITIONS)
        .attribute(COLORS)
}

/// Both stages share `varyings`, in which `IO` stands for `out` or `in`.
#[track_caller]
fn check_varyings(varyings: &str, writes: &str, color: &str) {
    let vertex = format!(
        "#version 450
        layout(location = 0) in vec4 position;
        layout(location = 1) in vec4 tint;
        {}
        void main() {{ gl_Position = position; {writes} }}",
        varyings.replace("IO", "out")
    );
    let fragment = format!(
        "#version 450
        {}
        out vec4 color;
        void main() {{ int column = int(gl_FragCoord.x); color = {color}; }}",
        varyings.replace("IO", "in")
    );
    triangle(&vertex, &fragment).assert_sides_agree(TOLERANCE);
}

#[test]
fn interpolation_qualifiers() {
    check_varyings(
        "smooth IO float a; noperspective IO float b; flat IO float c; flat IO ivec2 d; centroid IO float e;",
        "a = b = c = e = tint.x; d = ivec2(gl_VertexID + 3, gl_InstanceID);",
        "vec4(a, b, c + e, d.x + 10 * d.y)",
    );
}

#[test]
fn matrix_and_array_varyings() {
    check_varyings(
        "IO mat3x2 basis; IO vec2 taps[3]; IO float after;",
        "basis = outerProduct(tint.xy, tint.wzy); for (int i = 0; i < 3; i++) taps[i] = tint.zw * float(i + 1); after = tint.y;",
        "vec4(basis * vec3(1, 2, 3), taps[column % 3] + after)",
    );
}

#[test]
fn block_and_struct_varyings() {
    check_varyings(
        "struct Light { vec3 direction; float range; };
        layout(location = 1) IO Surface { vec2 uv; flat int id; mat2 turn; float weights[2]; } surface;
        layout(location = 8) IO Bare { vec2 bare; };
        layout(location = 9) IO Light light;",
        "surface.uv = tint.xy; surface.id = gl_VertexID + 2; surface.turn = mat2(tint);
        surface.weights = float[](tint.z, tint.w); bare = tint.wx; light = Light(tint.zyx, tint.w);",
        "vec4(surface.turn * surface.uv + bare, surface.weights[column % 2] * surface.id, light.direction.x + light.range)",
    );
}

#[test]
fn unlocated_varyings_link_by_name() {
    triangle(
        "#version 330
        layout(location = 0) in vec4 position;
        layout(location = 1) in vec3 tint;
        out float unread;
        out vec2 first;
        out Block { float inner; } sent;
        out vec2 second;
        void main() { gl_Position = position; unread = 7.0; first = tint.xy; second = tint.zx; sent.inner = tint.z; }",
        "#version 330
        in vec2 second;
        in Block { float inner; } received;
        in vec2 first;
        out vec4 color;
        void main() { color = vec4(first, second * received.inner); }",
    )
    .assert_sides_agree(TOLERANCE);
}

#[test]
fn outputs_written_in_functions_and_read_back() {
    triangle(
        "#version 450
        layout(location = 0) in vec4 position;
        layout(location = 1) in vec4 tint;
        out gl_PerVertex { vec4 gl_Position; };
        layout(location = 0) out vec4 shade;
        void place() { gl_Position = position; gl_Position.xy *= 0.9; }
        void halve(inout vec2 value) { value *= 0.5; }
        void main() {
            place();
            shade = tint + gl_Position;
            if (gl_VertexID == 1) return;
            halve(shade.wy);
        }",
        "#version 450
        layout(location = 0) in vec4 shade;
        layout(location = 0) out vec4 color;
        float kept() { if (int(gl_FragCoord.x) == 3) discard; return shade.x; }
        void paint() { color = shade; color.ga += color.rb; }
        void main() {
            paint();
            if (gl_FragCoord.y < 4.0) return;
            color.r = kept() * 2.0;
        }",
    )
    .assert_sides_agree(TOLERANCE);
}

#[test]
fn fragment_built_ins() {
    check_varyings("", "", "gl_FragCoord * (gl_FrontFacing ? 1.0 : -1.0)");
}

#[test]
fn matrix_attribute() {
    triangle(
        "#version 450
        layout(location = 0) in mat2x4 both;
        out vec4 shade;
        void main() { gl_Position = both[0]; shade = both * vec2(0.5, 2.0); }",
        "#version 450
        in vec4 shade;
        out vec4 color;
        void main() { color = shade; }",
    )
    .assert_sides_agree(TOLERANCE);
}

#[test]
fn legacy_interfaces() {
    for (version, output) in [
        ("#version 100\nprecision highp float;", "gl_FragColor"),
        ("#version 120", "gl_FragData[0]"),
    ] {
        Job::draw(
            &format!(
                "{version}
                attribute vec4 position;
                varying vec2 uv;
                void main() {{ gl_Position = position; uv = position.xy * 0.1 + 0.3; }}"
            ),
            &format!(
                "{version}
                uniform sampler2D image;
                varying vec2 uv;
                void main() {{ {output} = texture2D(image, uv) + texture2DProj(image, vec3(uv, 2.0)); {output}.a = uv.x; }}"
            ),
        )
        .attribute(POSITIONS)
        .bind(0, Resource::Sampled(Texture { shape: Shape::Flat, format: Format::Rgba8, levels: 1 }))
        .assert_sides_agree(0.02);
    }
}

#[test]
fn derivatives() {
    check_varyings(
        "noperspective IO vec2 ramp; IO vec2 curve;",
        "ramp = tint.xy * 16.0; curve = tint.zw * 16.0;",
        "column < 8 ? vec4(dFdx(ramp), dFdy(ramp)) + fwidth(ramp.x) : vec4(dFdxFine(curve.x), dFdyFine(curve.y), fwidthFine(curve))",
    );
}

#[test]
fn compute_built_ins() {
    Job::compute(
        "#version 450
        layout(local_size_x = 4, local_size_y = 3, local_size_z = 2) in;
        layout(std430, binding = 0) buffer Results { uvec4 results[]; };
        shared uint tile[gl_WorkGroupSize.x * gl_WorkGroupSize.y * gl_WorkGroupSize.z];
        uint mirrored() { return tile[uint(tile.length()) - 1u - gl_LocalInvocationIndex]; }
        void main() {
            tile[gl_LocalInvocationIndex] = gl_GlobalInvocationID.y * 10u + gl_LocalInvocationID.z;
            memoryBarrierShared();
            barrier();
            results[gl_LocalInvocationIndex] = uvec4(gl_LocalInvocationID + gl_WorkGroupID + gl_NumWorkGroups * gl_WorkGroupSize, mirrored());
        }",
    )
    .bind(0, Resource::Storage(vec![0; 96]))
    .assert_sides_agree(0.0);
}

/// GLSL leaves it undefined, but bounds tests are written this way and drivers run them.
#[test]
fn return_before_a_barrier() {
    Job::compute(
        "#version 450
        layout(local_size_x = 8) in;
        layout(std430, binding = 0) buffer Results { uint count; uint total; uint results[]; };
        shared uint tile[8];
        uint ticket() { return atomicAdd(total, 1u) & 0u; }
        uint turn(uint id) {
            uint next = tile[(id + 1u) % 5u];
            barrier();
            tile[id] += next;
            results[id + 8u] += 1u;
            barrier();
            return next;
        }
        void main() {
            uint id = gl_LocalInvocationIndex;
            if (id >= count) { results[id] = 99u; return; }
            uint own = id + ticket();
            tile[id] = own;
            if (id == 5u) return;
            barrier();
            for (int round = 0; round < 3; round++) {
                if (round == 1) continue;
                own += turn(id);
                atomicAdd(total, 100u);
            }
            results[id] = own;
        }",
    )
    .bind(
        0,
        Resource::Storage([6].into_iter().chain([0; 17]).collect()),
    )
    .assert_sides_agree(0.0);
}

#[test]
fn more_varyings_than_locations_are_packed() {
    check_varyings(
        "IO float w[13]; IO vec3 n[3]; flat IO ivec3 id; flat IO float f; noperspective IO vec2 s; IO Extra { mat2 m; } extra;",
        "for (int i = 0; i < 13; i++) w[i] = tint[i & 3] + float(i);
        n = vec3[](tint.rgb, tint.gba, tint.bar); id = ivec3(4, gl_VertexID, 6); f = tint.y; s = tint.zw; extra.m = mat2(tint);
        if (tint.x > 0.7) return;
        w[12] = -1.0;",
        "vec4(w[column % 13], n[column % 3][column / 6], float(id[column % 3]) + f, (extra.m * s)[column & 1])",
    );
}

#[test]
fn stages_may_declare_a_varying_differently() {
    let vertex = "#version 450
        layout(location = 0) in vec4 position; layout(location = 1) in vec4 tint;
        struct Pair { vec2 a; float b; };
        out Pair left; out Pair right; out Data { vec2 v; flat float w; };
        void main() { gl_Position = position; left = Pair(tint.xy, tint.z); right = Pair(tint.zw, tint.x); v = tint.yw; w = tint.z; }";
    let fragment = "#version 450
        struct Pair { vec2 a; float b; };
        in Data { vec2 v; flat float w; } data; in Pair right; in Pair left; out vec4 color;
        void main() { color = vec4(left.a.x + 3.0 * right.a.y, right.b - 2.0 * left.b, data.v.y, data.w); }";
    triangle(vertex, fragment).assert_sides_agree(TOLERANCE);
}
