//! The vertex shader of a fragment pass that has none.

use crate::{Attribute, Reflection};

/// As much of `(u, v, 0, 1)` as the input takes. An integer stays zero.
fn value(input: &Attribute) -> Option<&'static str> {
    let by_width = ["uv.x", "uv", "vec3f(uv, 0.0)", "vec4f(uv, 0.0, 1.0)"];
    Some(by_width[usize::from(input.floats?) - 1])
}

pub(crate) fn fullscreen_vertex(fragment: &Reflection) -> String {
    let (mut fields, mut stores) = (String::new(), String::new());
    for input in &fragment.inputs {
        let (name, ty) = (&input.name, &input.ty);
        let wiring = format!("@location({}) {}", input.location, input.interpolation);
        fields += &format!("    {} {name}: {ty},\n", wiring.trim_end());
        stores.extend(value(input).map(|value| format!("    out.{name} = {value};\n")));
    }
    format!(
        "// One triangle that covers the target. UV (0, 0) is the first texel in memory.

struct VertexOutput {{
    @builtin(position) gl_Position: vec4f,
{fields}}}

@vertex
fn main(@builtin(vertex_index) index: u32) -> VertexOutput {{
    let uv = vec2f(f32(index & 1u), f32(index >> 1u)) * 2.0;
    var out: VertexOutput;
    out.gl_Position = vec4f(uv.x * 2.0 - 1.0, 1.0 - uv.y * 2.0, 0.0, 1.0);
{stores}    return out;
}}
"
    )
}
