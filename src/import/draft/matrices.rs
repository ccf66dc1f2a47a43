//! Cameras and models, by the names of matrix uniforms.

use shaderport_translate::Stage;

use super::model::{Noted, guessed};
use super::vocabulary::WORDS;
use super::words::Words;
use crate::import::interface::UniformField;

/// No two differently named matrices get the same value, and none is the identity, so that a port cannot swap or drop one.
pub fn guess(stage: Stage, field: &UniformField) -> Option<Noted> {
    let (columns, rows) = field.matrix.filter(|(columns, rows)| columns == rows)?;
    let words = Words::of(&field.name).core();
    let known = &WORDS.matrix;
    let plain = words.without(&known.filler).without(&known.inverse);
    let mut rest = plain.without(&known.normal).joined();
    let mut factors = Vec::new();
    for factor in &known.factors {
        if words.has(&factor.abbreviations) || factor.parts.iter().any(|part| rest.contains(part)) {
            factors.push(factor.value.as_str());
        }
        rest = factor
            .parts
            .iter()
            .fold(rest, |rest, part| rest.replace(part, ""));
    }
    let is_normal = words.has(&known.normal);
    if factors.is_empty() && !is_normal {
        // A free matrix could move the mesh off the screen.
        return (stage == Stage::Vertex)
            .then(|| guessed(sized("pose", columns), "any mild transform of its own"));
    }
    if factors.is_empty() {
        factors.extend(["view", "model"]);
    }
    // `lightViewProjection` must differ from `viewProjection`.
    let is_abbreviation = (known.factors.iter()).any(|factor| factor.abbreviations.contains(&rest));
    let is_qualified = !rest.is_empty() && !is_abbreviation;
    if is_qualified || field.numbers > columns * rows {
        factors.push("pose");
    }
    let product = factors.join(" * ");
    let value = match words.has(&known.inverse) {
        _ if is_normal => format!("transpose(inverse({product}))"),
        true => format!("inverse({product})"),
        false => product,
    };
    Some(guessed(sized(&value, columns), "by its name"))
}

fn sized(mat4: &str, columns: usize) -> String {
    match columns {
        4 => mat4.to_owned(),
        _ => format!("mat{columns}({mat4})"),
    }
}
