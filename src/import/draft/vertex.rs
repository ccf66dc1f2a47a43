//! Whether a pass needs upstream's vertex shader, and in which clip space.

use shaderport_ir::code::Slot;
use shaderport_manifest::Draw;

use super::document::inline;
use super::main_files::identifiers;
use super::mesh;
use super::model::{Noted, Pass, derived, guessed};
use super::rewrites::Drafted;
use super::shaders::{UpstreamPass, UpstreamShader};
use crate::import::flow::{Estimate, Flow, POSITION, Symbol};
use crate::import::interface::{ShaderAnalysis, shape};

/// Upstream's vertex shader, unless it is shown to do no more than cover the target and hand on its UV.
pub fn needed(pass: &UpstreamPass) -> Option<&UpstreamShader> {
    pass.vertex.as_ref().filter(|vertex| is_needed(vertex))
}

/// Without it both sides get the generated triangle, so the oracle could not notice a mistake here.
/// HLSL does not tell which way its Y runs, so its own always stays.
pub fn is_needed(vertex: &UpstreamShader) -> bool {
    vertex.entry.is_some() || !is_plain(&vertex.interface)
}

fn is_plain(vertex: &ShaderAnalysis) -> bool {
    let uv = match &vertex.reflection.outputs[..] {
        [] => None,
        [only] if shape(&only.ty).1 == 2 => Some(Slot::Location(only.location)),
        _ => return false,
    };
    let draws_plainly = if vertex.reflection.inputs.is_empty() {
        builds_a_cover
    } else {
        hands_on_its_inputs
    };
    vertex.flow.uniforms_read.is_empty()
        && vertex.flow.reads().next().is_none()
        && vertex.flow.buffers_read.is_empty()
        && (0..2).all(|axis| draws_plainly(vertex, uv, axis))
}

fn component(flow: &Flow, output: Slot, axis: usize) -> Option<&Estimate> {
    flow.outputs.get(&output)?.get(axis)
}

/// Whether the first three vertices, made from their index, span the target and have the UV of their place.
fn builds_a_cover(vertex: &ShaderAnalysis, uv: Option<Slot>, axis: usize) -> bool {
    let place = |index| {
        let flow = Flow::of_vertex(&vertex.module, index).ok()?;
        let known = |output, axis| component(&flow, output, axis)?.known();
        let place = known(POSITION, axis).filter(|_| known(POSITION, 3) == Some(1.0))?;
        uv.is_none_or(|uv| known(uv, axis) == Some(0.5 * place + 0.5))
            .then_some(place)
    };
    let places: Option<Vec<f64>> = (0..3).map(place).collect();
    places.is_some_and(|places| {
        places.iter().any(|at| *at <= -1.0) && places.iter().any(|at| *at >= 1.0)
    })
}

fn hands_on_its_inputs(vertex: &ShaderAnalysis, uv: Option<Slot>, axis: usize) -> bool {
    let affine = |output| {
        let number = component(&vertex.flow, output, axis).filter(|number| !number.rough)?;
        match number.polynomial.as_affine()? {
            (Symbol::Varying(input, from), factor, offset) if *from == axis => {
                Some((input, factor, offset))
            }
            _ => None,
        }
    };
    match (affine(POSITION), uv.map(affine)) {
        (Some((_, 1.0, 0.0) | (_, 2.0, -1.0)), None) => true,
        (Some((position, 1.0, 0.0)), Some(Some((uv, 1.0, 0.0)))) => position != uv,
        (Some((position, 1.0, 0.0)), Some(Some((uv, 0.5, 0.5))))
        | (Some((position, 2.0, -1.0)), Some(Some((uv, 1.0, 0.0)))) => position == uv,
        _ => false,
    }
}

/// Whether the shader transforms the position, or derives varyings from it. The host must then feed
/// positions in upstream's clip space, and a rewrite flips `gl_Position`.
fn needs_flip(vertex: &UpstreamShader, draw: Draw) -> bool {
    let reflection = &vertex.interface.reflection;
    let has_uv = reflection
        .inputs
        .iter()
        .any(|input| mesh::by_name(input) == Some("uv"));
    let minds_y = draw == Draw::Mesh
        || !keeps_position(vertex)
        || (!has_uv && !reflection.outputs.is_empty());
    minds_y && vertex.entry.is_none()
}

fn keeps_position(vertex: &UpstreamShader) -> bool {
    let y = component(&vertex.interface.flow, POSITION, 1).and_then(|y| y.polynomial.as_affine());
    matches!(y, Some((Symbol::Varying(..), _, 0.0)))
}

/// Whether the pass was written for Vulkan.
fn is_vulkan(pass: &UpstreamPass) -> Noted<bool> {
    const VULKAN: [&str; 7] = [
        "gl_VertexIndex",
        "gl_InstanceIndex",
        "push_constant",
        "constant_id",
        "subpassInput",
        "(set=",
        ",set=",
    ];
    let has = |mark: &str| {
        pass.shaders()
            .any(|shader| shader.text.replace([' ', '\t'], "").contains(mark))
    };
    let could_be = |shader: &UpstreamShader| {
        let declares = |line: &&str| {
            ["in ", "out ", "uniform ", "attribute ", "varying "]
                .iter()
                .any(|word| line.trim_start().starts_with(word))
        };
        let has_no_layout = shader
            .text
            .lines()
            .filter(declares)
            .any(|line| line.contains(';'));
        let words = identifiers(&shader.text);
        let is_recent = words
            .windows(2)
            .any(|pair| matches!(pair, ["version", "450" | "460"]));
        is_recent
            && !has_no_layout
            && !words
                .iter()
                .any(|word| ["gl_VertexID", "gl_InstanceID"].contains(word))
    };
    if VULKAN.into_iter().any(has) || !pass.samplers.is_empty() {
        derived(true, "it is Vulkan's GLSL")
    } else if pass.shaders().all(could_be) {
        guessed(
            true,
            "it is written as Vulkan demands, but OpenGL takes it too",
        )
    } else {
        derived(false, "Vulkan would not take it")
    }
}

/// `y-flip` and `gl-clip-depth`, for the passes that need them. `draw` takes a pass's index.
pub fn clip_rewrites(passes: &[UpstreamPass], draw: impl Fn(usize) -> Draw) -> Vec<Drafted> {
    let is_flipped = |index: &usize| {
        needed(&passes[*index]).is_some_and(|vertex| needs_flip(vertex, draw(*index)))
    };
    let flipped = (0..passes.len()).filter(is_flipped);
    let flipped = Vec::from_iter(flipped.map(|index| &passes[index]));
    let mut of_gl = flipped.clone();
    of_gl.retain(|pass| !is_vulkan(pass).value);
    ([("y-flip", flipped), ("gl-clip-depth", of_gl)].into_iter())
        .filter(|(_, passes)| !passes.is_empty())
        .map(|(name, passes)| {
            let mut rewrite = Drafted::using(name, &[], Vec::new());
            rewrite.passes = passes.iter().map(|pass| pass.name.clone()).collect();
            rewrite
        })
        .collect()
}

pub fn fill(pass: &mut Pass, upstream: &UpstreamPass, vertex: &UpstreamShader, draw: Draw) {
    let (space, evidence) = match (&vertex.entry, is_vulkan(upstream)) {
        (Some(_), _) => {
            let own = match vertex.text.contains("vk::") {
                true => guessed("webgpu", "it is Direct3D's, though this HLSL is for Vulkan"),
                false => derived::<&str>("webgpu", "it is Direct3D's"),
            };
            (own.value, own.evidence)
        }
        (None, Noted { value, evidence }) => (if value { "vulkan" } else { "gl" }, evidence),
    };
    let host = if needs_flip(vertex, draw) {
        space
    } else {
        "webgpu"
    };
    let value = inline([("upstream", space), ("host", host)]);
    pass.vertex = Some(vertex.file.clone());
    pass.vertex_entry = vertex.entry.clone().filter(|name| name != "main");
    pass.clip = Some(Noted { value, evidence });
    mesh::fill(pass, vertex, draw);
}
