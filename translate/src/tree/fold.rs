//! Evaluates constant expressions as GLSL does. A value is its scalars in a row, matrices by column.

use super::*;
use itertools::iproduct;
use std::borrow::Cow;

/// Larger values are left to run time.
const MOST_COMPONENTS: usize = 1 << 16;

/// The value of a constant expression.
pub(crate) fn value(module: &Module, expr: &Expr) -> Option<Vec<Number>> {
    evaluate(module, expr, false).map(Cow::into_owned)
}

/// As [`value`], with each specialization constant at its default.
pub(crate) fn default_value(module: &Module, expr: &Expr) -> Option<Vec<Number>> {
    evaluate(module, expr, true).map(Cow::into_owned)
}

/// The value of a constant scalar integer.
pub(crate) fn integer(module: &Module, expr: &Expr) -> Option<i64> {
    match *value(module, expr)? {
        [Number::Int(value)] => Some(value.into()),
        [Number::Uint(value)] => Some(value.into()),
        _ => None,
    }
}

/// Whether it is a constant with zero in every component.
pub(crate) fn is_zero(module: &Module, expr: &Expr) -> bool {
    value(module, expr).is_some_and(|value| value.iter().all(|part| part.as_f64() == 0.0))
}

fn evaluate<'a>(module: &'a Module, expr: &Expr, defaults: bool) -> Option<Cow<'a, [Number]>> {
    if let Op::Var(id) = expr.op {
        let variable = &module[id];
        let is_known = defaults || variable.class == Class::Constant;
        return is_known.then_some(Cow::Borrowed(variable.value.as_deref()?));
    }
    let args = expr.args.iter().map(|arg| evaluate(module, arg, defaults));
    let args: Vec<_> = args.collect::<Option<_>>()?;
    let args: Vec<&[Number]> = args.iter().map(AsRef::as_ref).collect();
    apply(module, expr, &args, &mut false).map(Cow::Owned)
}

/// One node's value from its operands' values. Sets `wrapped` where WGSL would stop with an overflow.
pub(crate) fn apply(
    module: &Module,
    expr: &Expr,
    args: &[&[Number]],
    wrapped: &mut bool,
) -> Option<Vec<Number>> {
    let part = |start: usize| {
        Some(
            args[0]
                .get(start..)?
                .get(..expr.ty.components(module))?
                .to_vec(),
        )
    };
    let mut value = match &expr.op {
        Op::Literal(number, _) => Some(vec![*number]),
        Op::NamedLength(id) => Some(vec![module[*id].value.as_ref()?[0].to(Scalar::Int)]),
        Op::Unary(op) => args[0]
            .iter()
            .map(|&number| unary(*op, number, wrapped))
            .collect(),
        Op::Binary(op) => binary(*op, expr, [0, 1], args, wrapped),
        Op::Builtin(Builtin::RowProduct) => binary(Binary::Multiply, expr, [1, 0], args, wrapped),
        Op::Ternary if args[0] == [Number::Bool(true)] => Some(args[1].to_vec()),
        Op::Ternary => Some(args[2].to_vec()),
        Op::Index => {
            let index = args[1].first()?.as_f64();
            (index >= 0.0).then(|| part(index as usize * expr.ty.components(module)))?
        }
        Op::Member(_) => {
            let (id, field) = expr.as_field()?;
            let before = module[id].fields[..field].iter();
            part(before.map(|field| field.ty.components(module)).sum())
        }
        Op::Swizzle(swizzle) => swizzle
            .components()
            .iter()
            .map(|&at| args[0].get(usize::from(at)).copied())
            .collect(),
        Op::Construct | Op::Convert => construct(module, expr, args, wrapped),
        Op::Builtin(builtin) => builtin.fold(args, &expr.ty, wrapped),
        _ => None,
    }?;
    if expr.ty.scalar() == Some(Scalar::Half) {
        for number in value.iter_mut().filter(|number| number.overflows_half()) {
            (*number, *wrapped) = (number.to(Scalar::Half), true);
        }
    }
    Some(value)
}

fn construct(
    module: &Module,
    expr: &Expr,
    args: &[&[Number]],
    wrapped: &mut bool,
) -> Option<Vec<Number>> {
    let count = expr.ty.components(module);
    if args.is_empty() || count > MOST_COMPONENTS {
        return None;
    }
    let given = args.concat();
    let Some(scalar) = expr.ty.scalar() else {
        return Some(given);
    };
    let matrix = |columns: u8, rows: u8, cell: &dyn Fn(u8, u8) -> Number| {
        Vec::from_iter(iproduct!(0..columns, 0..rows).map(|(column, row)| cell(column, row)))
    };
    let numbers = match (&expr.ty, &expr.args[0].ty) {
        (&Type::Matrix(_, columns, rows), Type::Scalar(_)) if args.len() == 1 => {
            matrix(columns, rows, &|column, row| match column == row {
                true => given[0],
                false => Number::Int(0),
            })
        }
        (&Type::Matrix(_, columns, rows), &Type::Matrix(_, from_columns, from_rows)) => matrix(
            columns,
            rows,
            &|column, row| match column < from_columns && row < from_rows {
                true => given[usize::from(column * from_rows + row)],
                false => Number::Bool(column == row),
            },
        ),
        _ if given.len() == 1 => vec![given[0]; count],
        _ => given.get(..count)?.to_vec(),
    };
    let convert = |number: Number| {
        let converted = number.to(scalar);
        *wrapped |= scalar.is_integer() && converted.as_f64() != number.as_f64().trunc();
        converted
    };
    Some(numbers.into_iter().map(convert).collect())
}

fn unary(op: Unary, number: Number, wrapped: &mut bool) -> Option<Number> {
    Some(match (op, number) {
        (Unary::Negate, Number::Float(value)) => Number::Float(-value),
        (Unary::Negate, Number::Int(_)) => {
            scalar(Binary::Subtract, Number::Int(0), number, wrapped)?
        }
        (Unary::Negate, Number::Uint(_)) => {
            scalar(Binary::Subtract, Number::Uint(0), number, wrapped)?
        }
        (Unary::Not, Number::Bool(value)) => Number::Bool(!value),
        (Unary::Complement, Number::Int(value)) => Number::Int(!value),
        (Unary::Complement, Number::Uint(value)) => Number::Uint(!value),
        _ => return None,
    })
}

/// `sides` says which operand is on the left, and which on the right.
fn binary(
    op: Binary,
    expr: &Expr,
    sides: [usize; 2],
    args: &[&[Number]],
    wrapped: &mut bool,
) -> Option<Vec<Number>> {
    let [left, right] = sides.map(|at| args[at]);
    // Rows of the left side, and the length of each sum, of a linear-algebra product.
    let product = match (op, &expr.args[sides[0]].ty, &expr.args[sides[1]].ty) {
        (Binary::Equal | Binary::NotEqual, ..) if expr.ty.is_scalar() => {
            return Some(vec![Number::Bool((left == right) == (op == Binary::Equal))]);
        }
        (
            Binary::Multiply,
            &Type::Matrix(_, columns, rows),
            Type::Matrix(..) | Type::Vector(..),
        ) => Some((rows, columns)),
        (Binary::Multiply, &Type::Vector(_, width), Type::Matrix(..)) => Some((1, width)),
        _ => None,
    };
    if let Some((rows, terms)) = product {
        let (rows, terms) = (usize::from(rows), usize::from(terms));
        let cell = |(column, row): (&[Number], usize)| {
            let term = |at: usize| left[at * rows + row].as_f64() * column[at].as_f64();
            Number::Float((0..terms).map(term).sum::<f64>() as f32)
        };
        return Some(iproduct!(right.chunks(terms), 0..rows).map(cell).collect());
    }
    (0..left.len().max(right.len()))
        .map(|at| scalar(op, left[at % left.len()], right[at % right.len()], wrapped))
        .collect()
}

/// One operator on two scalars.
pub(crate) fn scalar(
    op: Binary,
    left: Number,
    right: Number,
    wrapped: &mut bool,
) -> Option<Number> {
    use Binary::*;
    let (x, y) = (left.as_f64(), right.as_f64());
    let truth = match op {
        Equal => Some(x == y),
        NotEqual | Xor => Some(x != y),
        Less => Some(x < y),
        LessEqual => Some(x <= y),
        Greater => Some(x > y),
        GreaterEqual => Some(x >= y),
        BitAnd if matches!(left, Number::Bool(_)) => Some(x != 0.0 && y != 0.0),
        BitOr if matches!(left, Number::Bool(_)) => Some(x != 0.0 || y != 0.0),
        And => Some(x != 0.0 && y != 0.0),
        Or => Some(x != 0.0 || y != 0.0),
        _ => None,
    };
    if let Some(truth) = truth {
        return Some(Number::Bool(truth));
    }
    if let Number::Float(_) = left {
        return Some(Number::Float(match op {
            Add => x + y,
            Subtract => x - y,
            Multiply => x * y,
            Divide => x / y,
            Remainder => x % y,
            _ => return None,
        } as f32));
    }
    let (x, y) = (x as i128, y as i128);
    *wrapped |= op.is_shift() && !(0..32).contains(&y);
    let exact = match op {
        Add => x + y,
        Subtract => x - y,
        Multiply => x * y,
        Divide => x.checked_div(y)?,
        Remainder => {
            *wrapped |= x == i128::from(i32::MIN) && y == -1;
            x.checked_rem(y)?
        }
        ShiftLeft => x << (y & 31),
        ShiftRight => x >> (y & 31),
        BitAnd => x & y,
        BitOr => x | y,
        BitXor => x ^ y,
        _ => return None,
    };
    let result = if let Number::Int(_) = left {
        Number::Int(exact as i32)
    } else {
        Number::Uint(exact as u32)
    };
    *wrapped |= result.as_f64() != exact as f64;
    Some(result)
}

/// An expression of literals with the given value.
pub(crate) fn literal(module: &Module, ty: &Type, numbers: &[Number]) -> Expr {
    let parts: Vec<Type> = match ty {
        Type::Scalar(scalar) => return Expr::number(numbers[0], *scalar),
        Type::Vector(scalar, _) if numbers.iter().all(|number| *number == numbers[0]) => {
            vec![Type::Scalar(*scalar)]
        }
        Type::Struct(id) => Vec::from_iter(module[*id].fields.iter().map(|field| field.ty.clone())),
        _ => ty.parts(module).into_iter().map(|part| part.1).collect(),
    };
    let mut rest = numbers;
    let part = |part: &Type| {
        let (head, tail) = rest.split_at(part.components(module));
        rest = tail;
        literal(module, part, head)
    };
    Expr::construct(ty.clone(), parts.iter().map(part).collect())
}
