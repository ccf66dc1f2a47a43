//! Inputs that a premise restricts, as terms and as numbers.

use shaderport_manifest::Premise;

use super::problem::{Leaf, Problem, UPSTREAM};
use crate::code::op::{Kind, Op};
use crate::code::{Shader, Wire};
use crate::symbolic::{Range, Term, Terms, default_input};

impl<'a> Problem<'a> {
    /// The components of the vector that `wire` is one of.
    fn vector(&self, wire: &Wire) -> impl Iterator<Item = &'a Wire> + use<'a> {
        let slot = wire.slot;
        self.sides[UPSTREAM]
            .shader
            .inputs
            .iter()
            .filter(move |own| own.slot == slot)
    }

    pub(super) fn premised_range(&self, leaf: Leaf) -> Option<Range> {
        let Leaf::Wire(slot, _) = leaf else {
            return None;
        };
        match *self.premises.get(&slot)? {
            Premise::Within([low, high]) => {
                Some(Range::new((low as f32).into(), (high as f32).into()))
            }
            _ => None,
        }
    }

    pub(super) fn premised_input(&self, terms: &mut Terms, shader: &Shader, wire: &Wire) -> Term {
        if self.premises.get(&wire.slot) == Some(&Premise::Unit) {
            let free = Vec::from_iter(
                self.vector(wire)
                    .skip(1)
                    .map(|own| default_input(terms, shader, own)),
            );
            return on_sphere(terms, &free)[wire.component as usize];
        }
        let term = default_input(terms, shader, wire);
        let range = self.premised_range(Leaf::Wire(wire.slot, wire.component));
        // Terms count every integer as signed, and a bound that has wrapped would narrow the range.
        let fits = |range: &Range| {
            wire.kind.is_float()
                || (range.low >= 0.0 || wire.kind == Kind::Sint)
                    && range.high.abs().max(range.low.abs()) < 1e7
        };
        range
            .filter(fits)
            .into_iter()
            .for_each(|range| terms.assume(term, range));
        term
    }

    /// `free` gives each input as it would be with no premise.
    pub(super) fn premised_number(&self, wire: &Wire, free: impl Fn(&Wire) -> f64) -> f64 {
        if self.premises.get(&wire.slot) != Some(&Premise::Unit) {
            return free(wire);
        }
        let length = self
            .vector(wire)
            .map(|own| free(own).powi(2))
            .sum::<f64>()
            .sqrt();
        match length.is_normal() {
            true => f64::from((free(wire) / length) as f32),
            false => f64::from(wire.component == 0),
        }
    }
}

/// The stereographic projection of `free`. It is made of sums and quotients, so real algebra sees that its length is 1.
/// It reaches every unit vector but one, where a polynomial identity that holds for all others holds too.
fn on_sphere(terms: &mut Terms, free: &[Term]) -> Vec<Term> {
    let square = |terms: &mut Terms, vector: &[Term]| {
        let squares = Vec::from_iter(
            vector
                .iter()
                .map(|&own| terms.float(Op::Multiply, &[own, own])),
        );
        squares
            .into_iter()
            .fold(Term::FALSE, |sum, own| terms.float(Op::Add, &[sum, own]))
    };
    let radius = square(terms, free);
    let [less, more] = [Op::Subtract, Op::Add].map(|op| terms.float(op, &[radius, Term::TRUE]));
    let mut vector = Vec::from_iter(free.iter().map(|&own| terms.float(Op::Add, &[own, own])));
    vector.push(less);
    vector
        .iter_mut()
        .for_each(|own| *own = terms.float(Op::Divide, &[*own, more]));
    terms.cancel_to_one();
    vector
}
