//! Proves that every loop of a WGSL module ends, so that a host can leave out wgpu's loop counter.
//!
//! A wrong yes is undefined behaviour on the GPU, so only two kinds of loop count:
//!
//! - one that has no `continue` and ends in `break` or `return`;
//! - one that tests an integer local in every round, and moves it once in every round towards the
//!   bound, by a constant that cannot carry it around the end of its type.
//!
//! The proof reads naga's tree of the text itself, and holds for any values of the overrides.

use naga::{
    BinaryOperator as Operator, Block, Expression, Function, Handle, Literal, LocalVariable,
    Module, Scalar, Statement, TypeInner, UnaryOperator,
};

/// Whether `wgsl` has loops, and each is proved to end.
pub fn has_only_finite_loops(wgsl: &str) -> bool {
    let Ok(module) = naga::front::wgsl::parse_str(wgsl) else {
        return false;
    };
    let called = module.functions.iter().map(|(_, function)| function);
    let entries = module.entry_points.iter().map(|entry| &entry.function);
    let mut verdicts = Vec::new();
    for function in called.chain(entries) {
        for statement in nested(&function.body) {
            if let Statement::Loop {
                body, continuing, ..
            } = statement
            {
                let repeat = LoopSite {
                    module: &module,
                    function,
                    body,
                    continuing,
                };
                verdicts.push(repeat.runs_once() || repeat.counts());
            }
        }
    }
    !verdicts.is_empty() && verdicts.iter().all(|&ends| ends)
}

fn blocks(statement: &Statement) -> Vec<&Block> {
    match statement {
        Statement::Block(block) => vec![block],
        Statement::If { accept, reject, .. } => vec![accept, reject],
        Statement::Switch { cases, .. } => cases.iter().map(|case| &case.body).collect(),
        Statement::Loop {
            body, continuing, ..
        } => vec![body, continuing],
        _ => Vec::new(),
    }
}

/// Every statement, at any depth.
fn nested(block: &Block) -> Vec<&Statement> {
    let with_inner = |statement| {
        let inner = blocks(statement).into_iter().flat_map(nested);
        std::iter::once(statement).chain(inner)
    };
    block.iter().flat_map(with_inner).collect()
}

/// The statements that run one after the other, under no condition.
fn straight(block: &Block) -> Vec<&Statement> {
    let opened = block.iter().flat_map(|statement| match statement {
        Statement::Block(inner) => straight(inner),
        other => vec![other],
    });
    opened.collect()
}

/// Whether it may skip the rest of a round of the loop around it.
fn continues(statement: &Statement) -> bool {
    match statement {
        Statement::Continue => true,
        Statement::Loop { .. } => false,
        _ => blocks(statement).into_iter().flatten().any(continues),
    }
}

fn leaves(block: &Block) -> bool {
    matches!(straight(block)[..], [Statement::Break])
}

struct LoopSite<'a> {
    module: &'a Module,
    function: &'a Function,
    body: &'a Block,
    continuing: &'a Block,
}

/// The loop goes on only while `counter operator bound`.
struct Test {
    counter: Handle<LocalVariable>,
    /// The type that it is compared as, if that is not its own.
    converted: Option<Scalar>,
    operator: Operator,
    bound: Handle<Expression>,
}

fn emits(statement: &Statement, value: Handle<Expression>) -> bool {
    matches!(statement, Statement::Emit(range) if range.clone().any(|own| own == value))
}

impl<'a> LoopSite<'a> {
    /// The part of the body that runs in every round that is followed by another.
    fn certain(&self) -> Vec<&'a Statement> {
        let statements = straight(self.body).into_iter();
        statements.take_while(|own| !continues(own)).collect()
    }

    fn all(&self) -> impl Iterator<Item = &'a Statement> {
        nested(self.body).into_iter().chain(nested(self.continuing))
    }

    fn runs_once(&self) -> bool {
        let exits = |own: &&Statement| matches!(own, Statement::Break | Statement::Return { .. });
        self.certain().iter().any(exits)
    }

    fn counts(&self) -> bool {
        let mut round = self.certain();
        round.extend(straight(self.continuing));
        (0..round.len()).any(|at| {
            let tests = match *round[at] {
                Statement::If {
                    condition,
                    ref accept,
                    ref reject,
                } if leaves(accept) || leaves(reject) => {
                    self.implied(condition, leaves(reject), &round[..at])
                }
                _ => Vec::new(),
            };
            tests.iter().any(|test| {
                self.only_step(test.counter, &round[at..])
                    .is_some_and(|(operator, by)| self.reaches_bound(test, operator, by))
            })
        })
    }

    /// The comparisons that hold where `condition` is `outcome`, after the statements `before`.
    fn implied(
        &self,
        condition: Handle<Expression>,
        outcome: bool,
        before: &[&Statement],
    ) -> Vec<Test> {
        match self.function.expressions[condition] {
            Expression::Unary {
                op: UnaryOperator::LogicalNot,
                expr,
            } => self.implied(expr, !outcome, before),
            Expression::Binary { op, left, right } => self.readings(left, op, right, outcome),
            _ => (self.implied_by_both_sides(condition, outcome, before)).unwrap_or_default(),
        }
    }

    /// naga makes `a && b` into `if a { both = b; } else { both = false; }` and a read of `both`; `||` is alike.
    fn implied_by_both_sides(
        &self,
        read: Handle<Expression>,
        outcome: bool,
        before: &[&Statement],
    ) -> Option<Vec<Test>> {
        let both = self.loaded(read)?;
        let at = (before.iter()).rposition(|own| !matches!(own, Statement::Emit(_)))?;
        let Statement::If {
            condition,
            accept,
            reject,
        } = before[at]
        else {
            return None;
        };
        let last_stored = |block: &[&Statement]| match **block.last()? {
            Statement::Store { pointer, value } if self.local(pointer) == Some(both) => Some(value),
            _ => None,
        };
        let accept = straight(accept);
        let (second, otherwise) = (last_stored(&accept)?, last_stored(&straight(reject))?);
        let is_read_after = before[at..].iter().any(|own| emits(own, read));
        let otherwise = &self.function.expressions[otherwise];
        (is_read_after && *otherwise == Expression::Literal(Literal::Bool(!outcome))).then(|| {
            let mut tests = self.implied(*condition, true, &before[..at]);
            tests.extend(self.implied(second, outcome, &accept[..accept.len() - 1]));
            tests
        })
    }

    /// A comparison with this outcome, read with either side as the counter.
    fn readings(
        &self,
        left: Handle<Expression>,
        operator: Operator,
        right: Handle<Expression>,
        outcome: bool,
    ) -> Vec<Test> {
        use Operator::{Greater, GreaterEqual, Less, LessEqual};
        let (operator, mirrored) = match (operator, outcome) {
            (Less, true) | (GreaterEqual, false) => (Less, Greater),
            (LessEqual, true) | (Greater, false) => (LessEqual, GreaterEqual),
            (Greater, true) | (LessEqual, false) => (Greater, Less),
            (GreaterEqual, true) | (Less, false) => (GreaterEqual, LessEqual),
            _ => return Vec::new(),
        };
        let readings = [(left, operator, right), (right, mirrored, left)];
        let tests = readings.into_iter().filter_map(|(own, operator, bound)| {
            let (own, converted) = match self.function.expressions[own] {
                Expression::As { expr, target } => (expr, Some(target)),
                _ => (own, None),
            };
            Some(Test {
                counter: self.loaded(own)?,
                converted,
                operator,
                bound,
            })
        });
        tests.collect()
    }

    fn local(&self, pointer: Handle<Expression>) -> Option<Handle<LocalVariable>> {
        match self.function.expressions[pointer] {
            Expression::LocalVariable(local) => Some(local),
            _ => None,
        }
    }

    /// The local that `value` reads, if it reads it anew in each round.
    fn loaded(&self, value: Handle<Expression>) -> Option<Handle<LocalVariable>> {
        let Expression::Load { pointer } = self.function.expressions[value] else {
            return None;
        };
        let is_fresh = self.all().any(|statement| emits(statement, value));
        self.local(pointer).filter(|_| is_fresh)
    }

    /// If nothing in the loop changes `counter` but one `counter operator= constant` among `after_test`.
    fn only_step(
        &self,
        counter: Handle<LocalVariable>,
        after_test: &[&Statement],
    ) -> Option<(Operator, i64)> {
        let is_counter = |pointer: &Handle<Expression>| self.local(*pointer) == Some(counter);
        // WGSL stores no pointers, and its atomics are never locals.
        let changes = |statement: &&Statement| match statement {
            Statement::Store { pointer, .. } => is_counter(pointer),
            Statement::Call { arguments, .. } => arguments.iter().any(is_counter),
            _ => false,
        };
        if self.all().filter(changes).count() != 1 {
            return None;
        }
        let Statement::Store { value, .. } = after_test.iter().copied().find(changes)? else {
            return None;
        };
        match self.function.expressions[*value] {
            Expression::Binary { op, left, right } if self.loaded(left) == Some(counter) => {
                Some((op, self.constant(right)?))
            }
            _ => None,
        }
    }

    fn constant(&self, value: Handle<Expression>) -> Option<i64> {
        let mut expression = &self.function.expressions[value];
        while let Expression::Constant(named) = *expression {
            expression = &self.module.global_expressions[self.module.constants[named].init];
        }
        match *expression {
            Expression::Literal(Literal::I32(value)) => Some(value.into()),
            Expression::Literal(Literal::U32(value)) => Some(value.into()),
            _ => None,
        }
    }

    /// Whether the step takes every value that passes the test strictly one way. A bound that is
    /// not constant may be any value in any round, so it counts as the end of the type.
    fn reaches_bound(&self, test: &Test, step: Operator, by: i64) -> bool {
        let ty = self.function.local_variables[test.counter].ty;
        let TypeInner::Scalar(own @ (Scalar::I32 | Scalar::U32)) = self.module.types[ty].inner
        else {
            return false;
        };
        let (least, most): (i64, i64) = match test.converted.unwrap_or(own) {
            Scalar::I32 => (i32::MIN.into(), i32::MAX.into()),
            Scalar::U32 => (0, u32::MAX.into()),
            _ => return false,
        };
        let bound = self.constant(test.bound);
        let (lowest, highest) = match test.operator {
            Operator::Less => (least, bound.unwrap_or(most) - 1),
            Operator::LessEqual => (least, bound.unwrap_or(most)),
            Operator::Greater => (bound.unwrap_or(least) + 1, most),
            _ => (bound.unwrap_or(least), most),
        };
        let adds = |by: i64| by != 0 && lowest + by >= least && highest + by <= most;
        match step {
            Operator::Add => adds(by),
            Operator::Subtract => adds(-by),
            // Only sums have the same bits in both types.
            _ if test.converted.is_some() => false,
            Operator::Divide => lowest >= 1 && by >= 2,
            Operator::ShiftRight => lowest >= 1 && (1..32).contains(&by),
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::has_only_finite_loops;

    fn is_proved(code: &str) -> bool {
        let wgsl = format!(
            "const TAPS = 9; const LAST: i32 = 0x7fffffff; override step: i32 = 1;
            fn reset(p: ptr<function, i32>) {{ *p = 0; }}
            fn f(n: i32, u: u32, c: bool) {{ {code} }}"
        );
        naga::front::wgsl::parse_str(&wgsl).unwrap();
        has_only_finite_loops(&wgsl)
    }

    #[test]
    fn counted_loops_are_proved() {
        for code in [
            "for (var y = -1; y <= 1; y++) { for (var x = 0; x < TAPS; x += 2) { if c { continue; } } }",
            "for (var i = 0u; i < u; i++) {}",
            "for (var i = 0; n > i; i++) {}",
            "for (var i = n; i >= 0; i--) {}",
            "for (var i = u; i > 0u; i >>= 1u) {}",
            "for (var i = n; i > 0; i /= 2) {}",
            "var i = 0; while i < n { if c { return; } i++; }",
            "var i = 0; loop { if i >= n { break; } i++; }",
            "loop { if c { break; } return; }",
            "for (var i = 0; i < 9 && c; i++) {}",
            "for (var i = 0; c && (u > 0u && i < n) && n > 2; i++) {}",
            "var i = 0; loop { if c || i >= n { break; } i++; }",
            "for (var i = 0; !(i >= n); i++) {}",
            "for (var i = 0; u32(i) < u; i++) {}",
        ] {
            assert!(is_proved(code), "{code}");
        }
    }

    #[test]
    fn no_loop_that_can_run_for_ever_is_proved() {
        for code in [
            "for (var i = 0; i <= n; i++) {}",
            "for (var i = 0; i <= LAST; i++) {}",
            "for (var i = 0; i < n; i += 2) {}",
            "for (var i = u; i >= 0u; i--) {}",
            "for (var i = u; i > 0u; i -= 2u) {}",
            "for (var i = 0; i < 9; i += 0) {}",
            "for (var i = 0; i < 9; i += step) {}",
            "for (var i = 0; i < 9; i += n) {}",
            "for (var i = 0; i < 9; i *= 2) {}",
            "for (var i = 0; i != 9; i += 2) {}",
            "for (var i = n; i >= 0; i /= 2) {}",
            "for (var i = n; i > 0; i /= 1) {}",
            "for (var i = n; i < 0; i >>= 1u) {}",
            "for (var i = 0; i < 9; i = n + 1) {}",
            "for (var i = 0; i < 9; i = 1 - i) {}",
            "for (var x = 0.0; x < 1e9; x += 1.0) {}",
            "for (var i = 0; i < 9; i++) { if c { i = 0; } }",
            "for (var i = 0; i < 9; i++) { reset(&i); }",
            "for (var i = 0; i < 9; i++) { let p = &i; *p = 0; }",
            "for (var i = 0; i < 9; i++) { for (; i > 0; i--) {} }",
            "for (var i = 0; i < 9 || c; i++) {}",
            "for (var i = 0; (i < 9 && n > 0) || c; i++) {}",
            "for (var i = 0; !(i < 9 && c); i--) {}",
            "var i = 0; loop { if i >= 9 && c { break; } i++; }",
            "var go = true; for (var i = 0; ; i++) { if i < 9 { go = c; } else { go = false; } go = true; if !go { break; } }",
            "var go = true; for (var i = 0; ; i++) { go = true; let old = go; if i < 9 { go = c; } else { go = false; } if !old { break; } }",
            "var go = true; var other = true; for (var i = 0; ; i++) { if i < 9 { other = c; } else { other = false; } if !go { break; } }",
            "for (var i = n; u32(i) >= 0u; i--) {}",
            "for (var i = n; u32(i) > 0u; i >>= 1u) {}",
            "for (var i = 0; f32(i) < 3e9; i++) {}",
            "for (var i = 0; i < 9; i++) { while c {} }",
            "var j = 0; for (var i = 0; i < 9; j++) {}",
            "var i = 0; while i < 9 { if c { i++; } }",
            "var i = 0; while i < 9 { if c { continue; } i++; }",
            "var i = 0; while i < 9 { switch n { default { continue; } } i++; }",
            "var i = 0; let old = i; while old < 9 { i++; }",
            "var i = 0; let old = i; while i < 9 { i = old + 1; }",
            "loop { var i = 0; if i >= 9 { break; } i++; }",
            "loop { var i: i32; if i >= 9 { break; } i++; }",
            "var i = 0; loop { if c { if i >= 9 { break; } } i++; }",
            "var i = 0; loop { if c { continue; } if i >= 9 { break; } continuing { i++; } }",
            "var i = 0; loop { switch n { default { if i >= 9 { break; } } } i++; }",
            "loop { if c { continue; } break; }",
        ] {
            assert!(!is_proved(code), "{code}");
        }
    }
}
