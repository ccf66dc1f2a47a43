//! Cameras and models, by the names of matrix uniforms.

use shaderport_translate::Stage;

use super::document::Guess;
use super::words::Words;
use crate::import::interface::Field;

/// Each factor of a product, in its order, and the parts of a name that call for it.
const FACTORS: [(&str, &[&str], &[&str]); 3] = [
    ("projection", &["projection", "proj"], &["mvp", "wvp", "vp"]),
    ("view", &["view", "camera"], &["mvp", "wvp", "vp", "mv"]),
    ("model", &["model", "world"], &["mvp", "wvp", "mv"]),
];
const PLAIN: &[&str] = &[
    "matrix",
    "matrices",
    "mat",
    "mtx",
    "transform",
    "inv",
    "inverse",
    "normal",
];

/// No two differently named matrices get the same value, and none is the identity, so that a port cannot swap or drop one.
pub fn guess(stage: Stage, field: &Field) -> Option<Guess> {
    let (columns, rows) = field.matrix.filter(|(columns, rows)| columns == rows)?;
    let words = Words::of(&field.name).core();
    let mut rest = words.without(PLAIN).joined();
    let mut factors = Vec::new();
    for (factor, parts, abbreviations) in FACTORS {
        if words.has(abbreviations) || parts.iter().any(|part| rest.contains(part)) {
            factors.push(factor);
        }
        rest = parts.iter().fold(rest, |rest, part| rest.replace(part, ""));
    }
    let is_normal = words.has(&["normal"]);
    if factors.is_empty() && !is_normal {
        // A free matrix could move the mesh off the screen.
        return (stage == Stage::Vertex)
            .then(|| Guess::new(sized("pose", columns), "any mild transform of its own"));
    }
    if factors.is_empty() {
        factors.extend(["view", "model"]);
    }
    let is_qualified = !["", "mvp", "wvp", "vp", "mv"].contains(&rest.as_str());
    if is_qualified || field.numbers > columns * rows {
        factors.push("pose");
    }
    let product = factors.join(" * ");
    let value = match words.has(&["inv", "inverse"]) {
        _ if is_normal => format!("transpose(inverse({product}))"),
        true => format!("inverse({product})"),
        false => product,
    };
    Some(Guess::new(sized(&value, columns), "by its name"))
}

fn sized(mat4: &str, columns: usize) -> String {
    match columns {
        4 => mat4.to_owned(),
        _ => format!("mat{columns}({mat4})"),
    }
}
