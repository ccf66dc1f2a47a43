//! Sets specialization constants, which wgpu's passthrough leaves to its caller.

use std::collections::HashMap;

use rspirv::spirv::{Decoration, Op};

const HEADER_WORDS: usize = 5;

/// Each instruction's opcode, and where its operands are.
fn instructions(words: &[u32]) -> Vec<(Option<Op>, std::ops::Range<usize>)> {
    let (mut found, mut at) = (Vec::new(), HEADER_WORDS);
    while let Some(first) = words.get(at) {
        let end = (at + (first >> 16).max(1) as usize).min(words.len());
        found.push((Op::from_u32(first & 0xffff), at + 1..end));
        at = end;
    }
    found
}

/// `words` with `constants` as the defaults of its specialization constants.
pub(super) fn specialized(words: &[u32], constants: &[(String, f64)]) -> Vec<u32> {
    const SPEC_ID: u32 = Decoration::SpecId as u32;
    let instructions = instructions(words);
    let (mut values, mut floats) = (HashMap::new(), Vec::new());
    for (op, operands) in &instructions {
        match (op, &words[operands.clone()]) {
            (Some(Op::Decorate), &[id, SPEC_ID, key]) => {
                let given = constants.iter().find(|(name, _)| name.parse() == Ok(key));
                values.extend(given.map(|(_, value)| (id, *value)));
            }
            (Some(Op::TypeFloat), &[id, width, ..]) => floats.push((id, width)),
            _ => {}
        }
    }
    let mut patched = words.to_vec();
    for (op, operands) in instructions {
        let last = operands.end - 1;
        match (op, &words[operands.clone()]) {
            (Some(Op::SpecConstant), &[ty, id, _]) if values.contains_key(&id) => {
                patched[last] = match floats.iter().find(|float| float.0 == ty) {
                    Some((_, 16)) => half::f16::from_f64(values[&id]).to_bits().into(),
                    Some(_) => (values[&id] as f32).to_bits(),
                    None => values[&id] as i64 as u32,
                };
            }
            (Some(Op::SpecConstantTrue | Op::SpecConstantFalse), &[_, id])
                if values.contains_key(&id) =>
            {
                let op = if values[&id] == 0.0 {
                    Op::SpecConstantFalse
                } else {
                    Op::SpecConstantTrue
                };
                patched[operands.start - 1] = 3 << 16 | op as u32;
            }
            _ => {}
        }
    }
    patched
}
