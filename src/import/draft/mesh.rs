//! What upstream's vertex shader is given to draw, and what each of its attributes holds.

use naga::ScalarKind;
use shaderport_manifest::{Draw, element_of};
use shaderport_translate::Attribute;

use super::document::inline;
use super::model::{Pass, derived, guessed};
use super::shaders::UpstreamShader;
use super::vocabulary::WORDS;
use super::words::Words;
use crate::import::flow::POSITION;
use crate::import::interface::shape;

/// The fact of the vertex that an attribute is named after.
pub fn by_name(input: &Attribute) -> Option<&'static str> {
    let (words, (kind, width)) = (Words::of(&input.glsl_name), shape(&input.ty));
    let (fact, _) = WORDS
        .attribute
        .facts
        .iter()
        .find(|(_, names)| words.has(names))?;
    let fits =
        matches!(fact.as_str(), "joints" | "weights") || (kind == ScalarKind::Float && width > 1);
    (fits && !is_per_instance(input)).then_some(fact.as_str())
}

fn is_per_instance(input: &Attribute) -> bool {
    Words::of(&input.glsl_name).has(&WORDS.attribute.per_instance)
}

/// Whether it is one of several locations of a matrix or an array.
fn is_column(vertex: &UpstreamShader, input: &Attribute) -> bool {
    let whole =
        |input: &'_ Attribute| element_of(&input.glsl_name).map(|(whole, _)| whole.to_owned());
    !vertex.text.contains(&input.glsl_name)
        && whole(input).is_some_and(|whole| vertex.text.contains(&whole))
}

/// Of the attributes that flow to `gl_Position`, the one that is most like a position.
pub fn position(vertex: &UpstreamShader) -> Option<&Attribute> {
    let written = vertex.interface.flow.outputs.get(&POSITION)?;
    let candidates = vertex.interface.reflection.inputs.iter().filter(|input| {
        let (kind, width) = shape(&input.ty);
        let flows = written
            .iter()
            .take(2)
            .any(|number| number.inputs.contains(&input.location));
        flows
            && kind == ScalarKind::Float
            && width > 1
            && !is_per_instance(input)
            && !is_column(vertex, input)
    });
    candidates.min_by_key(|input| {
        let named = by_name(input);
        (named != Some("position"), named.is_some(), input.location)
    })
}

/// `is_filter` says that the pass is a step of an image effect, which covers its target.
pub fn draw(vertex: &UpstreamShader, is_filter: bool) -> Draw {
    let interface = &vertex.interface;
    let Some(position) = position(vertex) else {
        return Draw::Fullscreen;
    };
    let fields = interface.uniform_fields();
    let matrices = fields
        .iter()
        .filter(|field| field.matrix.is_some() && interface.reads(field))
        .count();
    let others = || {
        (interface.reflection.inputs.iter())
            .filter(|input| input.location != position.location)
            .map(by_name)
    };
    let is_flat = others().all(|fact| matches!(fact, Some("uv" | "color")));
    if is_flat
        && ((is_filter && matrices < 2)
            || (matrices == 0 && others().all(|fact| fact == Some("uv"))))
    {
        Draw::Fullscreen
    } else if shape(&position.ty).1 == 2 {
        Draw::Sprites
    } else {
        Draw::Mesh
    }
}

pub fn fill(pass: &mut Pass, vertex: &UpstreamShader, draw: Draw) {
    pass.draw = match draw {
        Draw::Sprites => Some(guessed(draw, "its positions have no depth")),
        Draw::Mesh => Some(guessed(draw, "it has a model's attributes or matrices")),
        _ => position(vertex).map(|_| guessed(draw, "it has no more than a filter's attributes")),
    };
    let position = position(vertex).map(|position| position.location);
    // The oracle gives a matrix a pose for each instance.
    for input in
        (vertex.interface.reflection.inputs.iter()).filter(|input| !is_column(vertex, input))
    {
        let (kind, width) = shape(&input.ty);
        let seeded = if kind == ScalarKind::Float {
            "seeded"
        } else {
            "floor(4 * seeded)"
        };
        let guess = match by_name(input) {
            _ if position == Some(input.location) => {
                let value = match (draw, width) {
                    (Draw::Mesh, _) => "position",
                    (_, 2) => "clip_position.xy",
                    (_, 3) => "vec3(clip_position.xy, 0.0)",
                    _ => "vec4(clip_position.xy, 0.0, 1.0)",
                };
                derived(value, "it flows to gl_Position")
            }
            Some(fact) if fact != "position" => guessed(fact, "by its name"),
            _ if is_per_instance(input) => guessed(
                inline([("value", seeded), ("step", "instance")]),
                "by its name",
            ),
            _ => guessed(seeded, "neither its name nor its use tells"),
        };
        pass.attribute.insert(input.glsl_name.clone(), guess);
    }
}
