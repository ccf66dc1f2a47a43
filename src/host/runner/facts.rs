//! What the names in a manifest's expressions stand for in a runner.

use shaderport_manifest::ClipSpace;
use shaderport_manifest::eval::{Names, Problem, Value};
use shaderport_plan::draw::clip_from_pixel;
use shaderport_plan::resizing::{MAX_RENDER_SIZE, PREVIOUS_RENDER_SIZE};

use super::arithmetic::{apply, bool_to_number};
use super::code::{Code, frame, name, operator, resources, verbatim};
use super::resources::ResourceFields;
use crate::host::Expression;

/// A function such as `fract` repeats its argument when it is written out, so a short expression can grow exponentially.
const MAX_SIZE: u32 = 20_000;

/// The type of a field of `Frame`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldType {
    Bool,
    Floats(usize),
    Signed(usize),
    Unsigned(usize),
}

impl FieldType {
    pub fn count(self) -> usize {
        match self {
            Self::Bool => 1,
            Self::Floats(count) | Self::Signed(count) | Self::Unsigned(count) => count,
        }
    }

    pub fn code(self) -> Code {
        let number = match self {
            Self::Bool => return verbatim("bool", "boolean"),
            Self::Floats(_) => "f64",
            Self::Signed(_) => "i32",
            Self::Unsigned(_) => "u32",
        };
        let typescript = match self.count() {
            1 => return verbatim(number, "number"),
            count @ 2..=4 => format!("readonly [{}]", vec!["number"; count].join(", ")),
            _ => "ArrayLike<number>".into(),
        };
        verbatim(format!("[{number}; {}]", self.count()), typescript)
    }
}

const NUMBER: FieldType = FieldType::Floats(1);
const MATRIX: FieldType = FieldType::Floats(16);

/// What the host knows about a frame, and the runner cannot.
#[rustfmt::skip]
pub const FACTS: &[(&str, FieldType, &str)] = &[
    ("jitter", FieldType::Floats(2), "Each texel shows the scene this far right of and below its centre, in render pixels."),
    ("previous_jitter", FieldType::Floats(2), "The jitter of the frame before."),
    ("frame", FieldType::Unsigned(1), "The frame's number, from 0."),
    ("time", NUMBER, "In seconds."),
    ("delta_time", NUMBER, "The seconds since the frame before."),
    ("reset", FieldType::Bool, "History is of no use, as after a cut. The runner sets it itself for its first frame at a size."),
    ("camera_still", FieldType::Bool, "The camera has not moved since the frame before."),
    ("near", NUMBER, "The distance of the camera's near plane."),
    ("far", NUMBER, "The distance of the camera's far plane."),
    ("tan_half_fov", FieldType::Floats(2), "The tangent of half the field of view, across and down."),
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
    ("camera_position", FieldType::Floats(3), "In the world."),
    ("light_position", FieldType::Floats(3), "In the world."),
];

/// The numbers in a field of `Frame`.
pub fn frame_field(field: &str, ty: FieldType) -> Vec<Code> {
    let whole = frame().field(field);
    let parts = |count| match count {
        1 => vec![whole.clone()],
        _ => whole.components(count),
    };
    match ty {
        FieldType::Bool => vec![bool_to_number(whole)],
        FieldType::Floats(count) => parts(count),
        FieldType::Signed(count) | FieldType::Unsigned(count) => {
            let widened = |part: &Code| part.in_rust("f64::from(", ")");
            parts(count).iter().map(widened).collect()
        }
    }
}

/// The condition for the fact `reset`.
pub fn is_reset() -> Code {
    operator("||", [frame().field("reset"), resources().field("is_new")])
}

/// The field of `Resources` that holds the last frame's `frames_since_reset`.
pub const FRAME_COUNT: &str = "frames_since_reset";

pub fn frames_since_reset() -> Code {
    let next = apply("+", [&resources().field(FRAME_COUNT), &1.0.into()]);
    apply("?", [&bool_to_number(is_reset()), &0.0.into(), &next])
}

/// The names that an expression may use at one place in the runner.
pub struct Scope<'a> {
    fields: &'a ResourceFields,
    /// If not, the code runs when the sizes change.
    is_in_frame: bool,
    locals: Vec<(&'a str, Value<Code>)>,
}

impl<'a> Scope<'a> {
    pub fn of_frame(fields: &'a ResourceFields) -> Self {
        Self {
            fields,
            is_in_frame: true,
            locals: Vec::new(),
        }
    }

    pub fn of_resize(fields: &'a ResourceFields) -> Self {
        Self {
            is_in_frame: false,
            ..Self::of_frame(fields)
        }
    }

    pub fn with(mut self, local: &'a str, parts: Vec<Code>) -> Self {
        self.locals.push((local, parts.into()));
        self
    }

    /// Adds the facts of a pass whose target has this `size`.
    pub fn with_target(self, size: &[Code], space: ClipSpace) -> Self {
        let matrix = clip_from_pixel(size, space);
        let mut scope = self.with("target_size", size.to_vec());
        scope.locals.push(("clip_from_pixel", matrix));
        scope
    }

    pub fn eval(&self, expression: &Expression) -> Result<Vec<Code>, String> {
        let parts = expression
            .eval(self)
            .map_err(|problem| self.explain(problem))
            .map_err(|cause| format!("`{expression}`: {cause}"))?
            .parts;
        match parts.iter().all(|part| part.size < MAX_SIZE) {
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
            Problem::Unknown(fact) if Self::of_frame(self.fields).get(&fact).is_some() => {
                format!("a runner works this out when its sizes change, so it cannot use `{fact}`")
            }
            Problem::Unknown(fact) => format!("no fact is named `{fact}` here"),
        }
    }

    /// The texture that the manifest calls `texture`.
    fn texture(&self, texture: &str) -> Option<Code> {
        let field = self.fields.first(texture)?;
        Some(match self.is_in_frame {
            true => resources().field(field),
            false => name(field),
        })
    }
}

impl Names for Scope<'_> {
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
            // A parameter hides these two, which are younger than some manifests.
            MAX_RENDER_SIZE if !self.fields.parameters.contains_key(fact) => match self.is_in_frame
            {
                true => resources().field(fact).components(2),
                false => name(fact).components(2),
            },
            _ if !self.is_in_frame => return None,
            "reset" => vec![bool_to_number(is_reset())],
            "frames_since_reset" => vec![frames_since_reset()],
            // Outside its group, where no local stands for it.
            _ if self.fields.turns.iter().any(|turn| turn == fact) => vec![0.0.into()],
            _ if self.fields.parameters.contains_key(fact) => self.fields.parameters[fact].clone(),
            PREVIOUS_RENDER_SIZE => {
                let is_new = bool_to_number(resources().field("is_new"));
                let sides = render.iter().zip(resources().field(fact).components(2));
                sides
                    .map(|(now, before)| apply("?", [&is_new, now, &before]))
                    .collect()
            }
            _ => match FACTS.iter().find(|known| known.0 == fact)?.1 {
                MATRIX => return Some(Value::square(frame_field(fact, MATRIX), 4)),
                ty => frame_field(fact, ty),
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
