//! The subgroup operations of both languages, built from the few that the code has.

use super::builder::Builder;
use super::item::Value;
use crate::code::op::Kind::{Bool, Sint, Uint};
use crate::code::op::Op::{self, *};
use crate::code::{BuiltIn, Collective, Control, Modelled, Wire};

/// How an invocation finds the lane that it reads from, given an operand.
#[derive(Clone, Copy)]
pub(super) enum Lookup {
    Lane,
    /// Its own lane, with this applied.
    Relative(Op),
    InQuad,
}

impl Builder {
    /// A built-in that the shader need not have declared.
    pub fn built_in(&mut self, name: BuiltIn) -> Value {
        let register = self.register(0.0);
        (self.shader.inputs).push(Wire::built_in(name, 0, Uint, register));
        Value::vector(Uint, vec![register])
    }

    pub fn collective(&mut self, op: Collective, of: &Value) -> Value {
        let kind = match op {
            Collective::Ballot(_) => Uint,
            _ => of.kind(),
        };
        let lanes = of.registers.iter().map(|&from| {
            let to = self.register(0.0);
            self.control(Control::Subgroup { op, kind, to, from });
            to
        });
        Value::vector(kind, lanes.collect())
    }

    pub fn shuffle(&mut self, of: &Value, source: Lookup, operand: &Value) -> Value {
        let lane = match source {
            Lookup::Lane => operand.clone(),
            Lookup::Relative(op) => {
                let own = self.built_in(BuiltIn::Lane);
                self.op(op, &[&own, operand])
            }
            Lookup::InQuad => {
                let own = self.built_in(BuiltIn::Lane);
                let first = self.with_number(And, &own, -4.0);
                self.op(Add, &[&first, operand])
            }
        };
        self.collective(Collective::Shuffle(lane.first()), of)
    }

    /// `direction` counts horizontal, vertical and diagonal from 0.
    pub fn quad_swap(&mut self, of: &Value, direction: u32) -> Value {
        let mask = self.constant(Uint, f64::from(direction + 1));
        self.shuffle(of, Lookup::Relative(Xor), &mask)
    }

    pub fn ballot(&mut self, of: &Value) -> Value {
        let words = (0..4).map(|word| self.collective(Collective::Ballot(word), of).first());
        Value::vector(Uint, words.collect())
    }

    pub fn all_equal(&mut self, of: &Value) -> Value {
        let first = self.collective(Collective::First, of);
        let equal = self.map(Equal, Bool, &[of, &first]);
        let equal = self.reduce(And, &equal);
        self.collective(Collective::Reduce(And), &equal)
    }

    pub fn elect(&mut self) -> Value {
        let own = self.built_in(BuiltIn::Lane);
        let first = self.collective(Collective::First, &own);
        self.map(Equal, Bool, &[&own, &first])
    }

    fn word_starts(&mut self) -> Value {
        let starts = [0.0, 32.0, 64.0, 96.0].map(|start| self.constant(Uint, start).first());
        Value::vector(Uint, starts.into())
    }

    /// A ballot of the lanes below `end`.
    pub fn lanes_below(&mut self, end: &Value) -> Value {
        let starts = self.word_starts();
        let count = self.map(Subtract, Sint, &[end, &starts]);
        let (none, all) = (self.like(&count, 0.0), self.like(&count, 32.0));
        let count = self.clamp(&count, &none, &all);
        let one = self.like(end, 1.0);
        let bit = self.op(ShiftLeft, &[&one, &count]);
        let below = self.with_number(Subtract, &bit, 1.0);
        let (is_full, full) = (self.map(Equal, Bool, &[&count, &all]), self.like(end, -1.0));
        self.map(Select, Uint, &[&is_full, &full, &below])
    }

    pub fn ballot_count(&mut self, ballot: &Value) -> Value {
        let counts = self.op(CountBits, &[ballot]);
        self.reduce(Add, &counts)
    }

    pub fn ballot_bit(&mut self, ballot: &Value, lane: &Value) -> Modelled<Value> {
        let (word, bit) = (
            self.with_number(Divide, lane, 32.0),
            self.with_number(Remainder, lane, 32.0),
        );
        let words = self.addressed(ballot)?;
        let word = self.element(words, &word)?;
        let (word, zero, one) = (
            self.load(&word)?,
            self.like(lane, 0.0),
            self.like(lane, 1.0),
        );
        let bit = self.extract_bits(&word, &bit, &one);
        Ok(self.map(NotEqual, Bool, &[&bit, &zero]))
    }

    /// The lowest or the highest lane of a ballot.
    pub fn ballot_end(&mut self, ballot: &Value, is_lowest: bool) -> Value {
        let (find, keep, empty) = match is_lowest {
            true => (LowestBit, Min, 128.0),
            false => (HighestBit, Max, 0.0),
        };
        let (bits, starts) = (self.op(find, &[ballot]), self.word_starts());
        let lanes = self.op(Add, &[&bits, &starts]);
        let (zero, empty) = (self.like(ballot, 0.0), self.like(ballot, empty));
        let has_any = self.map(NotEqual, Bool, &[ballot, &zero]);
        let lanes = self.select(&has_any, &lanes, &empty).lanes();
        let halves = [0, 2].map(|at| self.op(keep, &[&lanes[at], &lanes[at + 1]]));
        self.op(keep, &halves.each_ref())
    }
}
