//! Control flow. Every loop has a counter that nothing else writes, so every program ends.

use super::Tape;
use super::expression::{ASSIGNMENT, Generator, Loan, Type};

/// Binds tighter than `&&`.
const OPERAND: u8 = 8;

#[derive(Clone, Copy)]
struct Nesting {
    depth: u32,
    in_loop: bool,
    in_switch: bool,
}

pub fn body(statements: &[Vec<u8>], helpers: usize, in_fragment: bool) -> String {
    let statement = |choices: &Vec<u8>| {
        let mut generator = Generator {
            tape: Tape(choices.iter()),
            helpers,
            in_fragment,
        };
        format!(
            "    {}\n",
            generator.statement(Nesting {
                depth: 3,
                in_loop: false,
                in_switch: false
            })
        )
    };
    statements.iter().map(statement).collect()
}

impl Generator<'_> {
    fn value(&mut self, ty: Type, context: u8) -> String {
        self.expression(ty, Loan::ALL, 2, context)
    }

    fn statements(&mut self, nesting: Nesting) -> String {
        let count = 1 + self.tape.below(2);
        (0..count)
            .map(|_| self.statement(nesting))
            .collect::<Vec<_>>()
            .join(" ")
    }

    fn statement(&mut self, nesting: Nesting) -> String {
        let inner = Nesting {
            depth: nesting.depth.saturating_sub(1),
            ..nesting
        };
        match self.tape.below(if nesting.depth == 0 { 7 } else { 13 }) {
            0..=4 => format!("{};", self.effect(Loan::ALL, 3)),
            5 | 6 => self.jump(nesting),
            7 => format!(
                "if ({}) {{ {} }}",
                self.value(Type::Bool, 0),
                self.statements(inner)
            ),
            8 => format!(
                "if ({}) {{ {} }} else if ({}) {{ {} }} else {{ {} }}",
                self.value(Type::Bool, 0),
                self.statement(inner),
                self.value(Type::Bool, 0),
                self.statement(inner),
                self.statement(inner)
            ),
            9 => {
                let (name, ty, glsl) = self.tape.pick(&[
                    ("a", Type::Int, "int"),
                    ("w", Type::Ivec2, "ivec2"),
                    ("p", Type::Bool, "bool"),
                ]);
                format!(
                    "{{ {glsl} {name} = {}; {} note(int({name})); }}",
                    self.value(ty, ASSIGNMENT),
                    self.statements(inner)
                )
            }
            10 => self.switch(Nesting {
                in_switch: true,
                ..inner
            }),
            _ => self.repetition(Nesting {
                in_loop: true,
                ..inner
            }),
        }
    }

    fn jump(&mut self, nesting: Nesting) -> String {
        let jump = match self.tape.below(5) {
            0 | 1 if nesting.in_loop => "continue".into(),
            3 if self.in_fragment => "if (((a ^ trace) & 3) == 2) discard".into(),
            0..=3 if nesting.in_loop || nesting.in_switch => "break".into(),
            4 => format!("return {}", self.value(Type::Int, 0)),
            _ => format!("note({})", self.value(Type::Int, ASSIGNMENT)),
        };
        format!("if ({}) {jump};", self.value(Type::Bool, 0))
    }

    fn switch(&mut self, inner: Nesting) -> String {
        let selector = self.value(Type::Int, OPERAND);
        let labels: &[&str] = self.tape.pick(&[
            &["case 0:", "default:"][..],
            &["case 1:", "case 0: case 2:"],
            &["case 2:", "default:", "case 1:"],
            &["default: case 3:", "case 0:", "case 1:"],
        ]);
        let mut text = format!("switch ({selector} & 3) {{");
        for label in labels {
            text += &format!(
                " {label} {}{}",
                self.statement(inner),
                self.tape.pick(&[" break;", ""])
            );
        }
        text + " }"
    }

    fn repetition(&mut self, inner: Nesting) -> String {
        let n = format!("n{}", inner.depth);
        let form = self.tape.below(5);
        let body = format!("{{ a += {n}; {} }}", self.statements(inner));
        match form {
            0 => format!("for (int {n} = 0; {n} < 3; {n}++) {body}"),
            1 => format!(
                "for (int {n} = 0; {n} < 3 && {}; ++{n}, {}) {body}",
                self.value(Type::Bool, OPERAND),
                self.effect(Loan::ALL, 2)
            ),
            2 => format!(
                "{{ int {n} = 3; while ({n}-- > 0 && {}) {body} }}",
                self.value(Type::Bool, OPERAND)
            ),
            // With the operands the other way round, Mesa 22.3 gets a loop that ends at once wrong.
            3 => format!(
                "{{ int {n} = 0; do {body} while (++{n} < 3 && {}); }}",
                self.value(Type::Bool, OPERAND)
            ),
            _ => format!("for (int {n} = 0; bool more = {n} < 2; {n} += 1) {body}"),
        }
    }
}
