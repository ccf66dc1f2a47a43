struct VertexInput {
    @location(0) position: vec2f,
    @location(1) corner: vec2f,
    @location(2) pixel: vec2f,
}

struct VertexOutput {
    @location(0) place: vec4f,

    @builtin(position) gl_Position: vec4f,
}

@vertex
fn main(in: VertexInput) -> VertexOutput {
    var out: VertexOutput;
    out.place = vec4f(in.corner, in.pixel);
    out.gl_Position = vec4f(in.position, 0.0, 1.0);
    return out;
}
