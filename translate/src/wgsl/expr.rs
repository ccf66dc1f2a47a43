//! Prints expressions, with the author's parentheses and those that WGSL demands.

use super::{Printer, type_name};
use crate::tree::*;

/// Whether `inner` can be an operand of `outer` with no parentheses. WGSL mixes far fewer operators than GLSL.
fn nests_bare(outer: Binary, inner: Binary, on_left: bool) -> bool {
    use Binary::*;
    let multiplies = |op| matches!(op, Multiply | Divide | Remainder);
    let adds = |op| matches!(op, Add | Subtract);
    match outer {
        _ if multiplies(outer) => on_left && multiplies(inner),
        _ if adds(outer) => multiplies(inner) || (on_left && adds(inner)),
        ShiftLeft | ShiftRight => false,
        BitAnd | BitOr | BitXor => on_left && inner == outer,
        And | Or => {
            (on_left && inner == outer) || !(inner.is_bitwise() || matches!(inner, And | Or))
        }
        // `a < b >> c` would open a template.
        _ => {
            multiplies(inner)
                || adds(inner)
                || inner == ShiftLeft
                || (inner == ShiftRight && outer != Less)
        }
    }
}

fn literal(number: Number, spelling: Option<&str>, ty: &Type) -> String {
    let is_octal =
        |text: &str| text.len() > 1 && text.starts_with('0') && text.as_bytes()[1].is_ascii_digit();
    let spelling = spelling.filter(|text| matches!(number, Number::Float(_)) || !is_octal(text));
    match (number, spelling) {
        (Number::Bool(value), _) => value.to_string(),
        (Number::Int(0..), Some(text)) => text.into(),
        (Number::Int(value), _) => value.to_string(),
        (Number::Uint(_), Some(text)) => text.replace('U', "u"),
        (Number::Uint(value), None) => format!("{value}u"),
        (Number::Float(value), _) if ty.scalar() == Some(Scalar::Half) => format!("{value:?}h"),
        // In decimal it may lie just above the largest float, which browsers refuse.
        (Number::Float(value), _) if value.abs() == f32::MAX => {
            format!("{}0x1.fffffep+127", if value < 0.0 { "-" } else { "" })
        }
        (Number::Float(value), Some(text)) if value.is_normal() || !text.contains(['e', 'E']) => {
            text.replace('F', "f")
        }
        (Number::Float(value), _) => format!("{value:?}"),
    }
}

fn is_operator(expr: &Expr) -> bool {
    matches!(expr.op, Op::Binary(_) | Op::Unary(_))
}

fn starts_with_minus(expr: &Expr) -> bool {
    matches!(expr.op, Op::Unary(Unary::Negate))
        || matches!(expr.op, Op::Literal(number, _) if number.as_f64().is_sign_negative())
}

impl Printer<'_> {
    pub fn is_pointer(&self, expr: &Expr) -> bool {
        matches!(expr.op, Op::Var(id) if matches!(self.module[id].class, Class::Parameter(Direction::Out | Direction::InOut)))
    }

    /// Prints the line break and comments before an operand.
    pub fn lead(&mut self, operand: &Expr) {
        let Some(lead) = &operand.lead else { return };
        self.out.depth += 1;
        self.out.notes(&lead.notes);
        if lead.newline || !self.out.is_open() {
            self.out.line(operand.origin);
        }
        self.out.depth -= 1;
    }

    /// Prints an expression after its lead.
    pub fn operand(&mut self, expr: &Expr, parens: bool) {
        self.lead(expr);
        self.out.space();
        self.grouped(expr, parens);
    }

    /// Prints what follows `if`, `while` or `switch`. Some readers of WGSL take a leading bracket for the whole of it.
    pub fn condition(&mut self, expr: &Expr) {
        self.operand(expr, self.starts_with_bracket(expr));
    }

    fn starts_with_bracket(&self, expr: &Expr) -> bool {
        let Some(first) = expr.args.first() else {
            return false;
        };
        let is_grouped = match (&expr.op, &first.op) {
            (&Op::Binary(outer), &Op::Binary(inner)) => {
                first.parens || !nests_bare(outer, inner, true)
            }
            (Op::Binary(_), _) => first.parens && is_operator(first),
            _ if expr.is_access() => is_operator(first) || self.is_pointer(first),
            _ => return false,
        };
        is_grouped || self.starts_with_bracket(first)
    }

    fn grouped(&mut self, expr: &Expr, needed: bool) {
        let parens = needed || (expr.parens && is_operator(expr));
        self.out.push(if parens { "(" } else { "" });
        self.expr(expr);
        self.out.push(if parens { ")" } else { "" });
    }

    /// Prints an operand that follows no operator or comma. Its comments are kept, but not its line break.
    fn first_operand(&mut self, expr: &Expr, parens: bool) {
        if expr.lead.iter().any(|lead| !lead.notes.is_empty()) {
            self.lead(expr);
        }
        self.grouped(expr, parens);
    }

    pub fn expr(&mut self, expr: &Expr) {
        self.out.mark(expr.origin);
        let module = self.module;
        let is_binary = |expr: &Expr| matches!(expr.op, Op::Binary(_));
        if expr.is_access() {
            let base = &expr.args[0];
            self.first_operand(base, is_operator(base) || self.is_pointer(base));
        }
        match (&expr.op, &expr.args[..]) {
            (Op::Literal(number, spelling), _) => {
                self.out
                    .push(&literal(*number, spelling.0.as_deref(), &expr.ty))
            }
            (Op::Var(id), _) => {
                self.out.push(if self.is_pointer(expr) { "*" } else { "" });
                self.out.push(&module[*id].name);
            }
            (Op::AddressOf, [place]) if self.is_pointer(place) => {
                self.out.push(&module.name_of_place(place))
            }
            (Op::AddressOf, [place]) => {
                self.out.push("&");
                self.expr(place);
            }
            (Op::Unary(op), [operand]) => {
                self.out.push(op.symbol());
                self.first_operand(operand, is_binary(operand) || starts_with_minus(operand));
            }
            (Op::Binary(op), [left, right]) => {
                let needs_parens = |side: &Expr, on_left| matches!(side.op, Op::Binary(inner) if !nests_bare(*op, inner, on_left));
                self.first_operand(left, needs_parens(left, true));
                self.lead(right);
                self.out.space();
                self.out.push(op.symbol());
                self.out.push(" ");
                self.grouped(right, needs_parens(right, false));
            }
            (Op::Index, [_, index]) => {
                self.out.push("[");
                self.first_operand(index, false);
                self.out.push("]");
            }
            (Op::Member(_), [block]) if block.ty.buffer_kind(module).is_some() => {}
            (Op::Member(_), _) => {
                self.out.push(".");
                self.out.push(&module.name_of_place(expr));
            }
            (Op::Swizzle(swizzle), _) => {
                let set = if swizzle.colors { b"rgba" } else { b"xyzw" };
                self.out.push(".");
                self.out.push(&swizzle.letters(set));
            }
            (Op::Construct, args) => self.call(&type_name(module, &expr.ty), args),
            (Op::Call(id), args) => self.call(&module[*id].name, args),
            (Op::Native { name, .. }, args) => self.call(name, args),
            // naga reports it, at the GLSL that it came from.
            (other, _) => self.out.push(&format!("<not lowered: {other:?}>")),
        }
    }

    fn call(&mut self, name: &str, args: &[Expr]) {
        self.out.push(name);
        self.out.push("(");
        // `f(a < b, c > d)` would open a template.
        use Binary::{Greater, GreaterEqual, ShiftRight};
        let closes = |arg: &Expr| {
            arg.any(&|node| matches!(node.op, Op::Binary(Greater | GreaterEqual | ShiftRight)))
        };
        let opens = |arg: &Expr| {
            matches!(arg.op, Op::Binary(_)) && arg.any(&|node| node.op == Op::Binary(Binary::Less))
        };
        let last_closer = if args.iter().any(opens) {
            args.iter().rposition(closes).unwrap_or(0)
        } else {
            0
        };
        let first_lead = args.first().and_then(|first| first.lead.as_ref());
        let is_tall = first_lead.is_some_and(|lead| lead.newline);
        for (index, arg) in args.iter().enumerate() {
            self.out.push(if index > 0 { "," } else { "" });
            self.lead(arg);
            self.out.space();
            let is_indented = arg.lead.is_some() || is_tall;
            self.out.depth += usize::from(is_indented);
            self.grouped(arg, index < last_closer && opens(arg));
            self.out.depth -= usize::from(is_indented);
        }
        if is_tall {
            self.out.push(",");
            self.out.line(Origin::default());
        }
        self.out.push(")");
    }
}
