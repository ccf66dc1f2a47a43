//! Random pairs of shaders: varyings of any type and order, and fragment code that reads textures and discards.

use super::{Choices, Tape, agree, choices, functions};
use crate::gpu::{Format, Job, Resource, Shape, Texture};
use proptest::collection::vec;
use proptest::prelude::any;

/// A type, how a vertex shader makes one of the integer `#`, and how a fragment shader makes an integer of one.
#[rustfmt::skip]
const VARYINGS: &[(&str, &str, &str)] = &[
    ("float", "float(#)", "int(round(#))"),
    ("vec2", "vec2(#, 2)", "int(round(#.x - 3.0 * #.y))"),
    ("vec3", "vec3(1, 5, #)", "int(round(dot(#, vec3(1, 2, 3))))"),
    ("mat2", "mat2(#, 1, 2, 3)", "int(round(#[0].x + 4.0 * #[1][column & 1]))"),
    ("float[5]", "float[](1.0, #, 3.0, 4.0, 5.0)", "int(round(#[column % 5]))"),
    ("vec2[3]", "vec2[](vec2(#), vec2(7, 8), vec2(#, 9))", "int(round(#[column % 3].x + #[2].y))"),
    ("int", "(# + gl_VertexID)", "#"),
    ("uvec3", "uvec3(#, gl_InstanceID, 4)", "int(#[column % 3])"),
];
const MOST_VARYINGS: usize = 12;

fn shaders(varyings: &[[u8; 4]], statements: &Choices) -> [String; 2] {
    let (mut outputs, mut inputs, mut stores, mut sum) =
        (String::new(), Vec::new(), String::new(), String::from("0"));
    for (index, choices) in varyings.iter().enumerate() {
        let mut tape = Tape(choices.iter());
        let (ty, make, digest) = tape.pick(VARYINGS);
        let is_integer = ty == "int" || ty == "uvec3";
        let how = if is_integer {
            "flat"
        } else {
            tape.pick(&["", "", "flat", "noperspective"])
        };
        let name = format!("v{index}");
        let (output, input, read) = match tape.below(5) {
            0 => (
                format!("out B{index} {{ {how} {ty} {name}; }};"),
                format!("in B{index} {{ {how} {ty} {name}; }} b{index};"),
                format!("b{index}.{name}"),
            ),
            1 => (
                format!("{how} out {ty} {name};"),
                String::new(),
                String::new(),
            ),
            _ => (
                format!("{how} out {ty} {name};"),
                format!("{how} in {ty} {name};"),
                name.clone(),
            ),
        };
        outputs += &(output + "\n");
        inputs.insert(tape.below(inputs.len() + 1), input);
        stores += &format!(
            "    {name} = {};\n",
            make.replace('#', &(index + 1).to_string())
        );
        if !read.is_empty() {
            sum = format!("({sum}) * 3 + {}", digest.replace('#', &read));
        }
    }
    let vertex = format!(
        "#version 450\n{outputs}void main() {{
    gl_Position = vec4(gl_VertexID == 1 ? 3.0 : -1.0, gl_VertexID == 2 ? 3.0 : -1.0, 0.5, 1.0);\n{stores}}}\n"
    );
    let fragment = format!(
        "#version 450
{}
layout(binding = 0) uniform sampler2D colors;
layout(binding = 1) uniform isampler2DArray numbers;
out vec4 color;
int digest = 0;
void keep(int index, int value) {{ digest = digest * 33 + value; }}
vec2 centre(ivec2 texel) {{ return (vec2(texel & 7) + 0.5) / vec2(64, 16); }}
int level(float channel) {{ return int(round(channel * 255.0)); }}
int through(sampler2D source, ivec2 texel) {{ return level(textureLod(source, centre(texel), 0.0).b); }}
{}
void main() {{
    int column = int(gl_FragCoord.x), varyings = {sum};
    int returned = run(column - 6, (varyings + int(gl_FragCoord.y)) & 15);
    color = vec4(ivec4(returned, trace, digest, varyings) & 0xFFFFF);
}}
",
        inputs.join("\n"),
        functions(statements, true)
    );
    [vertex, fragment]
}

#[test]
fn agree_with_gl_and_pass_tint() {
    let texture = |shape, format| {
        Resource::Sampled(Texture {
            shape,
            format,
            levels: 2,
        })
    };
    agree(
        16,
        (vec(any::<[u8; 4]>(), 0..=MOST_VARYINGS), choices()),
        |(varyings, statements)| {
            let [vertex, fragment] = shaders(varyings, statements);
            Job::draw(&vertex, &fragment)
                .bind(0, texture(Shape::Flat, Format::Rgba8))
                .bind(1, texture(Shape::Array, Format::Rgba32Int))
        },
    );
}
