//! Which loops end on every input: those that unroll, and those that a counter ends.

use rustc_hash::FxHashMap;

use crate::code::{Control, Instruction, Shader, Site};
use crate::symbolic::{self, Algebra, Form, Loop, OwnBindings, Term, Terms};

const UNROLLED_TURNS: usize = 8;
/// Times those of the loops around it. A loop of more turns may be as good as endless.
const MAX_TURNS: u32 = 65_535;

/// The loops that the code alone does not show to end.
pub fn open_loops(shader: &Shader) -> Vec<Site> {
    let is_loop = |own: &Instruction| matches!(own, Instruction::Control(Control::Loop { .. }));
    let sites = shader.code.iter().zip(&shader.sites);
    let all = Vec::from_iter(sites.filter_map(|(own, site)| is_loop(own).then_some(*site)));
    if all.is_empty() {
        return all;
    }
    let mut terms = Terms::new(Algebra::Exact, super::STEPS);
    let Ok(outcome) = symbolic::run(&mut terms, shader, &OwnBindings(shader), UNROLLED_TURNS)
    else {
        return all;
    };
    let (mut open, mut totals) = (Vec::new(), FxHashMap::<Term, u32>::default());
    // A loop is listed after those inside it.
    for each in outcome.loops.iter().rev() {
        let around = *totals.get(&terms.args(each.name)[0]).unwrap_or(&1);
        match most_turns(&mut terms, each, MAX_TURNS / around) {
            Some(turns) => _ = totals.insert(each.name, around * turns),
            None => open.push(each.site),
        }
    }
    terms.check_steps().map_or(all, |()| open)
}

/// Follows each counter that starts at a constant, until a test that it alone decides ends the loop.
fn most_turns(terms: &mut Terms, each: &Loop, limit: u32) -> Option<u32> {
    let mut needed = Vec::new();
    for test in terms.tests(each.repeats) {
        let holds = terms.condition(test);
        for condition in [holds, terms.not(holds)] {
            needed.extend(terms.implies(each.repeats, condition).then_some(condition));
        }
    }
    each.carried.iter().find_map(|(&counter, &[first, next])| {
        let step = Function::of(terms, next, counter)?;
        let tests = needed.iter();
        let tests = Vec::from_iter(tests.filter_map(|&test| Function::of(terms, test, counter)));
        let mut value = first;
        for turn in (1..=limit).take_while(|_| !tests.is_empty()) {
            terms.as_number(value)?;
            if tests
                .iter()
                .any(|test| test.at(terms, value) == Term::FALSE)
            {
                return Some(turn);
            }
            value = step.at(terms, value);
        }
        None
    })
}

/// A term that depends on one variable alone: all that it is made from, and last itself.
struct Function(Vec<Term>);

impl Function {
    fn of(terms: &Terms, term: Term, variable: Term) -> Option<Self> {
        let parts = terms.closure([term], |_| Vec::new());
        let is_plain = |&part: &Term| {
            part == variable
                || matches!(
                    terms.form(part),
                    Form::Constant(_) | Form::Op(..) | Form::Choice
                )
        };
        parts.iter().all(is_plain).then_some(Self(parts))
    }

    fn at(&self, terms: &mut Terms, value: Term) -> Term {
        let mut values = Vec::<Term>::new();
        for &part in &self.0 {
            let known = |arg| Some(values[self.0.binary_search(arg).ok()?]);
            let args = Vec::from_iter(terms.args(part).iter().filter_map(known));
            values.push(match terms.form(part) {
                Form::Op(op, kind, from) => terms.operate(op, kind, from, &args),
                Form::Choice => {
                    let condition = terms.condition(args[0]);
                    terms.choose(condition, args[1], args[2])
                }
                Form::Carried => value,
                _ => part,
            });
        }
        values[values.len() - 1]
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_counter_that_meets_its_bound_ends_a_loop() {
        for (code, open) in [
            ("for (var i = 0; i < 3; i++) { x *= x; }", 0),
            (
                "for (var i = 0; i < 500; i++) { x *= x; if x > 4.0 { break; } }",
                0,
            ),
            (
                "for (var i = 0; i < i32(x) && i < 99; i++) { x += 0.5; }",
                0,
            ),
            ("for (var i = 4096u; i > 0u; i >>= 1u) { x *= x; }", 0),
            ("for (var t = -1.0; t <= 1.0; t += 0.01) { x *= t; }", 0),
            ("for (var i = 0; i < i32(x); i++) { x += 1.0; }", 1),
            ("for (var i = 0; i != 99; i += 2) { x *= x; }", 1),
            ("for (var i = 50u; i >= 0u; i--) { x *= x; }", 1),
            ("for (var i = 0; i < 99 || x > 1.0; i++) { x *= x; }", 1),
            (
                "for (var i = 0; i < 99; i++) { if x > 1.0 { i--; } x *= x; }",
                1,
            ),
            (
                "for (var i = 0; i < 999; i++) { for (var j = 0; j < 999; j++) { x *= x; } }",
                1,
            ),
        ] {
            let text = format!(
                "@fragment fn main(@location(0) y: f32) -> @location(0) f32 {{ var x = y; {code} return x; }}"
            );
            let shader = &crate::analysis::compiled(&text)[0];
            assert_eq!(super::open_loops(shader).len(), open, "{code}");
        }
    }
}
