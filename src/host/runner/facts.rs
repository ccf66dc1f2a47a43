//! What the names in a manifest's expressions stand for in a runner.

use shaderport_manifest::ClipSpace;
use shaderport_manifest::eval::{self, Problem, Value};
use shaderport_plan::draw::clip_from_pixel;

use super::arithmetic::{apply, truth};
use super::code::{Code, name, operator};
use super::resources::Slots;
use crate::host::Expression;

/// Expressions share their parts, so a short one can stand for more than anyone would read.
const MAX_WEIGHT: u32 = 20_000;

/// The type of a member of `Frame`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Bool,
    Floats(usize),
    Signed(usize),
    Unsigned(usize),
}

const NUMBER: Type = Type::Floats(1);
const MATRIX: Type = Type::Floats(16);

/// What the host knows about a frame, and the runner cannot.
#[rustfmt::skip]
pub const FACTS: &[(&str, Type, &str)] = &[
    ("jitter", Type::Floats(2), "Each texel shows the scene this far right of and below its centre, in render pixels."),
    ("previous_jitter", Type::Floats(2), "The jitter of the frame before."),
    ("frame", Type::Unsigned(1), "The frame's number, from 0."),
    ("time", NUMBER, "In seconds."),
    ("reset", Type::Bool, "History is of no use, as after a cut. The runner sets it itself for its first frame at a size."),
    ("camera_still", Type::Bool, "The camera has not moved since the frame before."),
    ("near", NUMBER, "The distance of the camera's near plane."),
    ("far", NUMBER, "The distance of the camera's far plane."),
    ("tan_half_fov", Type::Floats(2), "The tangent of half the field of view, across and down."),
    ("exposure", NUMBER, "The factor on the frame's radiance."),
    ("previous_exposure", NUMBER, "The exposure of the frame before."),
    ("view_to_world", MATRIX, "By columns."),
    ("previous_view_to_world", MATRIX, "By columns."),
    ("view_to_previous_view", MATRIX, "By columns."),
    ("previous_view_to_view", MATRIX, "By columns."),
    ("clip_from_world", MATRIX, "By columns, with standard depth from 0 to 1 and Y down."),
    ("previous_clip_from_world", MATRIX, "By columns, with standard depth from 0 to 1 and Y down."),
    ("clip_to_previous_clip", MATRIX, "By columns, with standard depth from 0 to 1 and Y down."),
    ("view", MATRIX, "From the world to the view, by columns."),
    ("model", MATRIX, "From the model to the world, by columns."),
    ("camera_position", Type::Floats(3), "In the world."),
    ("light_position", Type::Floats(3), "In the world."),
];

/// The numbers in the member `member` of `Frame`.
pub fn frame_member(member: &str, ty: Type) -> Vec<Code> {
    let whole = name("frame").field(member);
    let parts = |count| match count {
        1 => vec![whole.clone()],
        _ => whole.components(count),
    };
    match ty {
        Type::Bool => vec![truth(whole)],
        Type::Floats(count) => parts(count),
        Type::Signed(count) | Type::Unsigned(count) => {
            let widened = |part: &Code| part.in_rust("f64::from(", ")");
            parts(count).iter().map(widened).collect()
        }
    }
}

#[derive(Clone)]
pub struct Scope<'a> {
    slots: &'a Slots,
    /// Otherwise the code runs when the sizes change.
    is_in_frame: bool,
    locals: Vec<(&'static str, Value<Code>)>,
}

impl<'a> Scope<'a> {
    pub fn of_frame(slots: &'a Slots) -> Self {
        Self {
            slots,
            is_in_frame: true,
            locals: Vec::new(),
        }
    }

    pub fn of_resize(slots: &'a Slots) -> Self {
        Self {
            is_in_frame: false,
            ..Self::of_frame(slots)
        }
    }

    pub fn with(mut self, local: &'static str, parts: Vec<Code>) -> Self {
        self.locals.push((local, parts.into()));
        self
    }

    /// Adds the facts of a pass whose target has this `size`.
    pub fn with_target(self, size: Vec<Code>, space: ClipSpace) -> Self {
        let matrix = clip_from_pixel(&size, space);
        let mut scope = self.with("target_size", size);
        (scope.locals).push(("clip_from_pixel", matrix));
        scope
    }

    pub fn eval(&self, expression: &Expression) -> Result<Vec<Code>, String> {
        let parts = expression
            .eval(self)
            .map_err(|problem| self.explain(problem))
            .map_err(|cause| format!("`{expression}`: {cause}"))?
            .parts;
        match parts.iter().all(|part| part.weight < MAX_WEIGHT) {
            true => Ok(parts),
            false => Err(format!("`{expression}` is too long once it is written out")),
        }
    }

    pub fn number(&self, expression: &Expression) -> Result<Code, String> {
        match &self.eval(expression)?[..] {
            [number] => Ok(number.clone()),
            _ => Err(format!("`{expression}` must be one number")),
        }
    }

    fn explain(&self, problem: Problem) -> String {
        match problem {
            Problem::Other(cause) => cause,
            Problem::Unknown(fact) if FACTS.iter().any(|known| known.0 == fact) => {
                format!("a runner works this out when its sizes change, so it cannot use `{fact}`")
            }
            Problem::Unknown(fact) => format!("no fact is named `{fact}` here"),
        }
    }

    /// The texture that the manifest calls `texture`.
    pub fn texture(&self, texture: &str) -> Option<Code> {
        let slot = self.slots.first(texture)?;
        Some(match self.is_in_frame {
            true => name("resources").field(slot),
            false => name(slot),
        })
    }
}

impl eval::Names for Scope<'_> {
    type Component = Code;

    fn get(&self, fact: &str) -> Option<Value<Code>> {
        if let Some((_, value)) = self.locals.iter().rfind(|local| local.0 == fact) {
            return Some(value.clone());
        }
        let [render, output] = ["render_size", "output_size"].map(|size| name(size).components(2));
        let parts = match fact {
            "true" | "false" => vec![f64::from(fact == "true").into()],
            "render" | "render_size" => render,
            "output" | "output_size" => output,
            "ratio" => (output.iter().zip(&render))
                .map(|(output, render)| apply("/", [output, render]))
                .collect(),
            _ if !self.is_in_frame => return None,
            "reset" => {
                let causes = [name("frame").field(fact), name("resources").field("is_new")];
                vec![truth(operator("||", causes))]
            }
            _ => match FACTS.iter().find(|known| known.0 == fact)?.1 {
                MATRIX => return Some(Value::square(frame_member(fact, MATRIX), 4)),
                ty => frame_member(fact, ty),
            },
        };
        Some(parts.into())
    }

    fn size(&self, texture: &str, level: Code) -> Option<Vec<Code>> {
        Some(self.texture(texture)?.method("size", [level]).components(2))
    }

    fn levels(&self, texture: &str) -> Option<Code> {
        Some(self.texture(texture)?.method("levels", []))
    }
}
