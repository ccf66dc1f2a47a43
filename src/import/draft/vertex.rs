//! Whether a pass needs upstream's vertex shader, and if so what to feed it.

use toml_edit::{Table, Value};

use super::document::{Annotated, ask, inline, list};
use super::rewrites::Drafted;
use super::shaders::{Pass, Shader};
use super::words::Words;
use crate::import::flow::{Flow, Number, POSITION_KEY, Symbol, location_key};
use crate::import::interface::{Interface, shape};

/// Upstream's vertex shader, unless it is shown to do no more than cover the target and hand on its UV.
///
/// Both sides then get the generated triangle, so the oracle could not notice a mistake here.
pub fn needed(pass: &Pass) -> Option<&Shader> {
    pass.vertex
        .as_ref()
        .filter(|vertex| !is_plain(&vertex.interface))
}

fn is_plain(vertex: &Interface) -> bool {
    let uv = match &vertex.reflection.outputs[..] {
        [] => None,
        [only] if shape(&only.ty).1 == 2 => Some(location_key(only.location)),
        _ => return false,
    };
    let draws_plainly = if vertex.reflection.inputs.is_empty() {
        builds_a_cover
    } else {
        hands_on_its_inputs
    };
    vertex.flow.uniforms_read.is_empty()
        && vertex.flow.reads.is_empty()
        && vertex.flow.buffers_read.is_empty()
        && (0..2).all(|axis| draws_plainly(vertex, uv.as_deref(), axis))
}

fn component<'a>(flow: &'a Flow, output: &str, axis: usize) -> Option<&'a Number> {
    flow.outputs.get(output)?.get(axis)
}

/// Whether the first three vertices, made from their index, span the target and have the UV of their place.
fn builds_a_cover(vertex: &Interface, uv: Option<&str>, axis: usize) -> bool {
    let place = |index| {
        let flow = Flow::of_vertex(&vertex.module, index);
        let known = |output, axis| component(&flow, output, axis)?.known();
        let place = known(POSITION_KEY, axis).filter(|_| known(POSITION_KEY, 3) == Some(1.0))?;
        uv.is_none_or(|uv| known(uv, axis) == Some(0.5 * place + 0.5))
            .then_some(place)
    };
    let places: Option<Vec<f64>> = (0..3).map(place).collect();
    places.is_some_and(|places| {
        places.iter().any(|at| *at <= -1.0) && places.iter().any(|at| *at >= 1.0)
    })
}

fn hands_on_its_inputs(vertex: &Interface, uv: Option<&str>, axis: usize) -> bool {
    let affine = |output| {
        let number = component(&vertex.flow, output, axis).filter(|number| !number.rough)?;
        match number.form.as_affine()? {
            (Symbol::Varying(input, from), factor, offset) if *from == axis => {
                Some((input, factor, offset))
            }
            _ => None,
        }
    };
    match (affine(POSITION_KEY), uv.map(affine)) {
        (Some((_, 1.0, 0.0) | (_, 2.0, -1.0)), None) => true,
        (Some((position, 1.0, 0.0)), Some(Some((uv, 1.0, 0.0)))) => position != uv,
        (Some((position, 1.0, 0.0)), Some(Some((uv, 0.5, 0.5))))
        | (Some((position, 2.0, -1.0)), Some(Some((uv, 1.0, 0.0)))) => position == uv,
        _ => false,
    }
}

/// Whether the shader transforms the position, or derives varyings from it. The host must then feed
/// positions in upstream's clip space, and a rewrite flips `gl_Position`.
pub fn needs_flip(vertex: &Shader) -> bool {
    let has_uv = vertex
        .interface
        .reflection
        .inputs
        .iter()
        .any(|input| attribute(&input.glsl_name) == Some("uv"));
    !keeps_position(vertex) || (!has_uv && !vertex.interface.reflection.outputs.is_empty())
}

fn keeps_position(vertex: &Shader) -> bool {
    let y = component(&vertex.interface.flow, POSITION_KEY, 1).and_then(|y| y.form.as_affine());
    matches!(y, Some((Symbol::Varying(..), _, 0.0)))
}

pub fn is_vulkan(pass: &Pass) -> bool {
    pass.shaders().any(|shader| {
        let text = shader.text.replace(' ', "");
        [
            "gl_VertexIndex",
            "gl_InstanceIndex",
            "push_constant",
            "constant_id",
            "(set=",
            ",set=",
        ]
        .iter()
        .any(|mark| text.contains(mark))
    })
}

/// `y-flip` and `gl-clip-depth`, for the passes that need them.
pub fn clip_rewrites(passes: &[Pass]) -> Vec<Drafted> {
    let flipped = (passes.iter()).filter(|pass| needed(pass).is_some_and(needs_flip));
    let of_gl = flipped.clone().filter(|pass| !is_vulkan(pass));
    let wanted = [
        ("y-flip", Vec::from_iter(flipped)),
        ("gl-clip-depth", Vec::from_iter(of_gl)),
    ];
    (wanted.into_iter().filter(|(_, passes)| !passes.is_empty()))
        .map(|(name, passes)| {
            let mut rewrite = Drafted::using(name, &[], Vec::new());
            (rewrite.keys).set("passes", list(passes.iter().map(|pass| &pass.name)));
            rewrite
        })
        .collect()
}

pub fn write(table: &mut Table, pass: &Pass, vertex: &Shader) {
    table.set("vertex", &vertex.file);
    let (space, evidence) = if is_vulkan(pass) {
        ("vulkan", "it is Vulkan's GLSL")
    } else {
        ("gl", "nothing in it is Vulkan's")
    };
    let host = if needs_flip(vertex) { space } else { "webgpu" };
    table.guess(
        "clip",
        inline([("upstream", space), ("host", host)]),
        evidence,
    );
    let inputs = &vertex.interface.reflection.inputs;
    let could_be_position = inputs
        .iter()
        .filter(|input| matches!(attribute(&input.glsl_name), None | Some("clip_position")));
    let has_one_candidate = could_be_position.count() == 1;
    for input in inputs {
        let (name, width) = (&input.glsl_name, shape(&input.ty).1);
        let (meaning, evidence) = match attribute(name) {
            None if has_one_candidate => {
                (Some("clip_position"), "no other input can be the position")
            }
            None => (None, "neither its name nor its use tells"),
            named => (named, "by its name"),
        };
        let value: Value = match (meaning, width) {
            (Some("clip_position"), 2..) => [
                "",
                "",
                "clip_position.xy",
                "vec3(clip_position.xy, 0.0)",
                "vec4(clip_position.xy, 0.0, 1.0)",
            ][width]
                .into(),
            (Some("uv"), 2..) => {
                ["", "", "uv", "vec3(uv, 0.0)", "vec4(uv, 0.0, 1.0)"][width].into()
            }
            (Some("color"), 3..) => if width == 3 { "color.rgb" } else { "color" }.into(),
            _ => ask(&format!(
                "What does the vertex input `{name}` hold? Give an expression over clip_position, pixel_position, uv and color."
            )),
        };
        table.dotted("attribute").guess(name, value, evidence);
    }
}

fn attribute(name: &str) -> Option<&'static str> {
    const NAMES: &[(&[&str], &str)] = &[
        (&["position", "pos", "vertex", "vert"], "clip_position"),
        (
            &["uv", "tex", "texcoord", "texcoords", "texture", "st"],
            "uv",
        ),
        (&["color", "colour", "col"], "color"),
    ];
    // `vertexColor` and `vertexUV` are not positions.
    NAMES
        .iter()
        .rev()
        .find(|(names, _)| Words::of(name).has(names))
        .map(|(_, value)| *value)
}
