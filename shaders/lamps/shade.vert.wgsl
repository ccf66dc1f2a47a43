// One triangle that covers the target. UV (0, 0) is the first texel in memory.

struct VertexOutput {
    @builtin(position) gl_Position: vec4f,
}

@vertex
fn main(@builtin(vertex_index) index: u32) -> VertexOutput {
    let uv = vec2f(f32(index & 1u), f32(index >> 1u)) * 2.0;
    var out: VertexOutput;
    out.gl_Position = vec4f(uv.x * 2.0 - 1.0, 1.0 - uv.y * 2.0, 0.0, 1.0);
    return out;
}
