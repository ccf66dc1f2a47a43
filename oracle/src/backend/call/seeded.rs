//! The values of a uniform for which the manifest has a range, or nothing.

use glam::{DMat4, DQuat, DVec3};
use shaderport_plan::interface::{Block, Field, MemberType, Number};

use crate::scene::encode::pattern::{Seeded, within};
use crate::scene::stimulus::choices::{Subject, last_part};
use crate::scene::stimulus::facts::Facts;

/// A vector with one of these words in its name gets components from minus to plus this number.
const SIGNED: [(&str, f64); 6] = [
    ("pos", 3.0),
    ("eye", 3.0),
    ("target", 1.0),
    ("dir", 1.0),
    ("normal", 1.0),
    ("plane", 1.0),
];

/// One number for each component. They are new in each frame, and the same on both sides.
pub(super) fn seeded(
    block: &Block,
    field: &Field,
    range: Option<[f64; 2]>,
    facts: &Facts,
) -> Vec<f64> {
    let choices = &facts.choices;
    let name = choices.fields.identity(&block.name, &field.names[0]);
    let seeded = Seeded::new(facts.seed, &name, facts.frame);
    let (declared, whole) = (
        choices.fields.declared(&name),
        field.number != Number::Float,
    );
    let pick = choices.picks.get(&Subject::uniform(&name));
    let part = |index: usize| {
        let usual = match (range, declared) {
            (Some(range), _) => within(range, seeded.at(index), whole),
            (None, Some(MemberType::Matrix { columns, rows })) => {
                let matrix = mild_matrix(seeded, index / (columns * rows));
                matrix.col(index / rows % columns)[index % rows]
            }
            (None, _) => within(
                usual_range(&name, declared, whole, index),
                seeded.at(index),
                whole,
            ),
        };
        pick.map_or(usual, |pick| pick.value_at(usual, seeded, index, whole))
    };
    (0..field.offsets.len()).map(part).collect()
}

/// Values that are harmless as a loop's bound, an index, a divisor or a colour. The search tries the rest.
fn usual_range(name: &str, declared: Option<MemberType>, whole: bool, index: usize) -> [f64; 2] {
    let name = last_part(name).to_lowercase();
    let signed = SIGNED.iter().find(|(word, _)| name.contains(word));
    match (declared, signed) {
        (Some(MemberType::Bool), _) => [0.0, 1.0],
        _ if whole => [1.0, 1.0],
        (Some(MemberType::Vector(size @ 3..)), Some(&(_, reach))) if index % size < 3 => {
            [-reach, reach]
        }
        _ => [0.25, 1.0],
    }
}

/// Near enough to the identity that a product of several keeps a picture on screen. No two commute.
fn mild_matrix(seeded: Seeded, element: usize) -> DMat4 {
    let spread = |first: usize| {
        DVec3::from_array([0, 1, 2].map(|axis| seeded.at(9 * element + first + axis))) - 0.5
    };
    DMat4::from_scale_rotation_translation(
        0.9 + 0.3 * spread(0),
        DQuat::from_scaled_axis(0.6 * spread(3)),
        0.3 * spread(6) + 0.1 * DVec3::Z,
    )
}
