//! Tries a proof again with the values and ranges that the manifest states for uniforms, which an `assume` rests on.

use shaderport_ir::code::op::Kind;
use shaderport_ir::proof::{self, Level, Problem, UPSTREAM};
use shaderport_ir::symbolic::Range;
use shaderport_plan::uniforms::Value;

use super::memories::{Key, Table};
use super::uniforms::kind_of;

/// Telling whether a proof needs a stated value takes one more proof, so only this many are tested.
const MOST_SIFTED: usize = 16;

/// What the manifest states of one uniform.
pub(super) struct Stated {
    premise: String,
    /// By memory and byte offset.
    words: Vec<(usize, u32)>,
    kind: Kind,
    range: Range,
}

impl Table<'_> {
    pub fn stated(&self) -> Vec<Stated> {
        let fields = self.fields(UPSTREAM);
        let stated = fields.filter_map(|(block, _, field, value)| {
            let memory = self.position(&Key::Block(block))?;
            let [low, high] = match value? {
                Value::Range(range) => range,
                Value::Expression(own) => match own.parameter(&self.pass.job.manifest) {
                    Some(parameter) => parameter.bounds()?,
                    None => [own.text.trim().parse().ok()?; 2],
                },
                Value::Free => return None,
            };
            let kind = kind_of(field.number);
            let name = &field.names[0];
            // A bound is rounded as a value is.
            let [least, most] = [low, high].map(|bound| kind.number(kind.bits(bound)));
            // Terms count every integer as signed, and a bound that has wrapped would narrow the range.
            let fits = |bound: f64| (i32::MIN.into()..=i32::MAX.into()).contains(&bound);
            (kind.is_float() || [low, high, most].into_iter().all(fits)).then(|| Stated {
                premise: match low == high {
                    true => format!("`{name}` is {low}"),
                    false => format!("`{name}` is from {low} to {high}"),
                },
                words: Vec::from_iter(field.offsets.iter().map(|&at| (memory, at as u32))),
                kind,
                range: Range::new(least, most),
            })
        });
        stated.filter(|it| it.range.low <= it.range.high).collect()
    }
}

/// Proves `problem`, with as few of `stated` among the premises as it needs. Where there is no proof, the
/// obstacle is the one that is met with nothing assumed.
pub(super) fn prove(problem: &mut Problem<'_>, stated: &[Stated]) -> proof::Proof {
    let mut attempt = |given: &[&Stated]| {
        let words = given
            .iter()
            .flat_map(|it| it.words.iter().map(|&word| (word, (it.kind, it.range))));
        problem.assumed = words.collect();
        let mut found = proof::prove(problem);
        found
            .premises
            .extend(given.iter().map(|it| it.premise.clone()));
        found
    };
    let (general, mut needed) = (attempt(&[]), Vec::from_iter(stated));
    if general.level != Level::None || needed.is_empty() {
        return general;
    }
    let mut best = attempt(&needed);
    if best.level == Level::None {
        return general;
    }
    for at in (0..needed.len().min(MOST_SIFTED)).rev() {
        let fewer = [&needed[..at], &needed[at + 1..]].concat();
        let found = attempt(&fewer);
        if found.level >= best.level {
            (best, needed) = (found, fewer);
        }
    }
    best
}
