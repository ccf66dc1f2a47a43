//! Which word of upstream's uniforms each word of the port's is. Two fields are the same if the
//! manifest gives them the same expression, or leaves both open under one name.

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use shaderport_ir::code::op::Kind;
use shaderport_ir::code::types::Type;
use shaderport_ir::proof::{Bound, Moved, PORT, UPSTREAM};
use shaderport_plan::interface::{Block, Field, Number};
use shaderport_plan::uniforms::Value;

use super::memories::{Key, Table};

pub(super) fn kind_of(number: Number) -> Kind {
    match number {
        Number::Float => Kind::Float,
        Number::Sint => Kind::Sint,
        Number::Uint => Kind::Uint,
    }
}

fn words_of(kind: Kind) -> Type {
    Type::sequence(Type::Scalar(kind), 0, 4)
}

fn is_namesake(ours: &str, theirs: &str) -> bool {
    ours.trim_end_matches('_') == theirs.trim_end_matches('_')
}

impl<'a> Table<'a> {
    /// Each field of a side, with its block's index and its value.
    pub(super) fn fields(
        &self,
        side: usize,
    ) -> impl Iterator<Item = (usize, &'a Block, &'a Field, Option<Value>)> + use<'a> {
        let builder = self.pass.sides[side].pass(self.pass.index);
        let blocks = builder.wiring.interface.blocks.iter().enumerate();
        let fields = blocks
            .flat_map(|(index, block)| block.fields.iter().map(move |field| (index, block, field)));
        fields
            .map(move |(index, block, field)| (index, block, field, builder.uniform(block, field)))
    }

    fn block_memory(&mut self, index: usize) -> usize {
        // Its type is set once a shader is seen to bind it.
        self.memory(Key::Block(index), "", &words_of(Kind::Float))
    }

    /// The memory of a field of the port's, and the offset there of each of its components.
    fn twin(
        &mut self,
        (index, block, field): (usize, &Block, &Field),
        value: &Option<Value>,
    ) -> (usize, Vec<u32>) {
        let is_fixed = matches!(value, Some(Value::Expression(own)) if !own.mentions("pose"));
        let candidates = self.fields(UPSTREAM).filter(|(_, _, theirs, their_value)| {
            their_value == value
                && (theirs.number == Number::Float) == (field.number == Number::Float)
                && theirs.offsets.len() >= field.offsets.len()
        });
        let ranked = candidates.filter_map(|(index, their_block, theirs, _)| {
            let mut names = field.names.iter().cartesian_product(&theirs.names);
            let is_named = names.any(|(ours, theirs)| is_namesake(ours, theirs));
            // The elements of an array of blocks share a member's name, and differ in their first.
            let is_same_element = field.names[0] == theirs.names[0] && theirs.names.len() > 1;
            let is_same_block = is_namesake(&block.name, &their_block.name);
            let rank = (is_named, is_same_element, is_same_block);
            (is_named || is_fixed).then_some((rank, index, theirs))
        });
        if let Some((_, index, theirs)) = ranked.min_by_key(|it| Reverse(it.0)) {
            let offsets = theirs.offsets.iter().map(|&offset| offset as u32);
            return (self.block_memory(index), offsets.collect());
        }
        let key = Key::Field(index, field.offsets.clone());
        let memory = self.memory(key, &field.names[0], &words_of(kind_of(field.number)));
        (memory, (0..).step_by(4).take(field.offsets.len()).collect())
    }

    pub(super) fn port_block(&mut self, index: usize) -> Bound {
        let (mut words, mut shifts) = (Vec::new(), FxHashMap::default());
        for (_, block, field, value) in self.fields(PORT).filter(|it| it.0 == index) {
            let (memory, offsets) = self.twin((index, block, field), &value);
            let array = field.names[0].split(['.', '[']).next();
            for (&own, offset) in field.offsets.iter().zip(offsets) {
                let shift = Some((memory, offset.wrapping_sub(own as u32)));
                shifts
                    .entry(array)
                    .and_modify(|known| *known = shift.filter(|_| *known == shift))
                    .or_insert(shift);
                words.push((own as u32, array, memory, offset));
            }
        }
        let moved = |(own, array, memory, offset)| {
            (
                own,
                Moved {
                    memory,
                    offset,
                    is_rigid: shifts[&array].is_some(),
                    kinds: None,
                },
            )
        };
        Bound::Words(words.into_iter().map(moved).collect())
    }

    /// Where a uniform of the port's holds the fact of this name and nothing else.
    pub(super) fn word_of(&mut self, fact: &str) -> Option<(usize, u32)> {
        let holds = |value: &Option<Value>| matches!(value, Some(Value::Expression(own)) if own.text.trim() == fact);
        let (index, block, field, value) = self.fields(PORT).find(|it| holds(&it.3))?;
        let (memory, offsets) = self.twin((index, block, field), &value);
        Some((memory, offsets[0]))
    }
}
