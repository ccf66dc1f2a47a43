//! Expressions: an operation and its operands.

use super::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Number {
    Bool(bool),
    Int(i32),
    Uint(u32),
    Float(f32),
}

const LARGEST_HALF: f32 = 65504.0;

impl Number {
    /// Whether WGSL would refuse it as a constant 16-bit float.
    pub fn overflows_half(self) -> bool {
        self.as_f64().abs() > LARGEST_HALF.into()
    }

    /// As GLSL's constructors convert.
    pub fn to(self, scalar: Scalar) -> Number {
        let (float, integer) = match self {
            Number::Bool(value) => (f32::from(u8::from(value)), i64::from(value)),
            Number::Int(value) => (value as f32, i64::from(value)),
            Number::Uint(value) => (value as f32, i64::from(value)),
            Number::Float(value) => (value, value as i64),
        };
        match scalar {
            Scalar::Bool => Number::Bool(float != 0.0),
            Scalar::Int => Number::Int(integer as i32),
            Scalar::Uint => Number::Uint(integer as u32),
            // Halfway between the largest 16-bit float and the next power of two.
            Scalar::Half if float.abs() >= 65520.0 => Number::Float(float * f32::INFINITY),
            Scalar::Half => Number::Float(float.clamp(-LARGEST_HALF, LARGEST_HALF)),
            Scalar::Float => Number::Float(float),
        }
    }

    pub fn as_f64(self) -> f64 {
        match self {
            Number::Bool(value) => f64::from(u8::from(value)),
            Number::Int(value) => f64::from(value),
            Number::Uint(value) => f64::from(value),
            Number::Float(value) => f64::from(value),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unary {
    Negate,
    Not,
    Complement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    BitAnd,
    BitOr,
    BitXor,
    And,
    Or,
    Xor,
    /// Of whole values in GLSL; by component once the type is a vector.
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
}

/// Each with its symbol, from the loosest to the tightest.
const PRECEDENCE: &[&[(Binary, &str)]] = {
    use Binary::*;
    &[
        &[(Or, "||")],
        &[(Xor, "^^")],
        &[(And, "&&")],
        &[(BitOr, "|")],
        &[(BitXor, "^")],
        &[(BitAnd, "&")],
        &[(Equal, "=="), (NotEqual, "!=")],
        &[
            (Less, "<"),
            (LessEqual, "<="),
            (Greater, ">"),
            (GreaterEqual, ">="),
        ],
        &[(ShiftLeft, "<<"), (ShiftRight, ">>")],
        &[(Add, "+"), (Subtract, "-")],
        &[(Multiply, "*"), (Divide, "/"), (Remainder, "%")],
    ]
};

/// The operator, and how tightly it binds.
pub(crate) fn binary_named(symbol: &str) -> Option<(usize, Binary)> {
    // The parsers ask after every operand, and mostly it is one of these.
    if matches!(symbol, "," | ";" | ")" | "]") {
        return None;
    }
    let mut levels = PRECEDENCE.iter().enumerate();
    levels.find_map(|(level, ops)| Some((level, ops.iter().find(|op| op.1 == symbol)?.0)))
}

impl Unary {
    pub fn symbol(self) -> &'static str {
        match self {
            Unary::Negate => "-",
            Unary::Not => "!",
            Unary::Complement => "~",
        }
    }
}

impl Binary {
    pub fn symbol(self) -> &'static str {
        let found = PRECEDENCE.iter().copied().flatten().find(|op| op.0 == self);
        found.expect("each operator has a precedence").1
    }

    pub fn is_comparison(self) -> bool {
        use Binary::*;
        matches!(
            self,
            Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual
        )
    }

    pub fn is_shift(self) -> bool {
        matches!(self, Binary::ShiftLeft | Binary::ShiftRight)
    }

    pub fn is_bitwise(self) -> bool {
        matches!(self, Binary::BitAnd | Binary::BitOr | Binary::BitXor)
    }
}

/// A choice of components. `.rgb` equals `.xyz`.
#[derive(Clone, Copy, Debug, Eq)]
pub(crate) struct Swizzle {
    components: [u8; 4],
    len: u8,
    /// Spelt with `rgba`.
    pub colors: bool,
}

impl Swizzle {
    pub fn new(chosen: &[u8], colors: bool) -> Swizzle {
        let mut components = [0; 4];
        components[..chosen.len()].copy_from_slice(chosen);
        Swizzle {
            components,
            len: chosen.len() as u8,
            colors,
        }
    }

    /// Reads `xy`, `rg` or `st`.
    pub fn named(name: &str) -> Option<Swizzle> {
        let in_set = |set: &str| {
            let mut chosen = [0; 4];
            for (at, letter) in name.bytes().enumerate() {
                *chosen.get_mut(at)? = set.bytes().position(|own| own == letter)? as u8;
            }
            Some(Swizzle::new(&chosen[..name.len()], set == "rgba"))
        };
        ["xyzw", "rgba", "stpq"].into_iter().find_map(in_set)
    }

    /// Spells it with the letters of `set`.
    pub fn letters(&self, set: &[u8; 4]) -> String {
        let letter = |&at: &u8| char::from(set[usize::from(at)]);
        self.components().iter().map(letter).collect()
    }

    pub fn components(&self) -> &[u8] {
        &self.components[..usize::from(self.len)]
    }
}

impl PartialEq for Swizzle {
    fn eq(&self, other: &Self) -> bool {
        self.components() == other.components()
    }
}

/// The author's spelling of a literal, which comparisons ignore.
#[derive(Clone, Debug, Default)]
pub(crate) struct Spelling(pub Option<SmolStr>);

impl PartialEq for Spelling {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// What an expression does with its operands, which are listed in brackets.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Op {
    Literal(Number, Spelling),
    Var(VarId),
    Unary(Unary),
    Binary(Binary),
    /// [condition, if true, if false]
    Ternary,
    /// [target, value], with the operator of a compound assignment.
    Assign(Option<Binary>),
    /// [target]: `++` with `Add`, `--` with `Subtract`.
    Step {
        op: Binary,
        prefix: bool,
    },
    /// Any number of operands; the value is the last one's.
    Comma,
    /// [value, body]: gives the local the value, then evaluates the body. It is how a value is used twice.
    /// The local stays in scope for the rest of the statement, or of the branch of `?:`, `&&` or `||`.
    Bind(VarId),
    /// [base, index]
    Index,
    Member(u32),
    Swizzle(Swizzle),
    /// A constructor of the expression's type. With no operands it is zero.
    Construct,
    /// An implicit conversion to the expression's type. Until `lower::conversions` it may repeat a scalar or drop components.
    Convert,
    /// `.length()` of an array with no declared size.
    Length,
    /// `.length()` of an array that this constant sizes. To a rewrite it is no use of the constant.
    NamedLength(VarId),
    Call(FunctionId),
    Builtin(Builtin),
    Texture(Rc<TextureCall>),
    /// Only in WGSL: a call of a built-in function or a [`Helper`], by name.
    Native {
        name: SmolStr,
        effects: bool,
    },
    /// Only in WGSL: `&operand`. The type stays the operand's.
    AddressOf,
}

/// A line break before an operand, with the comments that stand there.
#[derive(Clone, Debug, Default)]
pub(crate) struct Lead {
    pub notes: Vec<Note>,
    pub newline: bool,
}

/// A use of a function-like macro, or an argument of one.
#[derive(Clone, Debug)]
pub(crate) struct MacroPart {
    /// Of the macro, or of the argument's parameter.
    pub name: SmolStr,
    /// The name in the macro's `#define`.
    pub definition: Span,
    /// An argument's place among the parameters.
    pub position: Option<usize>,
}

#[derive(Clone, Debug)]
pub(crate) struct Expr {
    pub op: Op,
    pub args: Vec<Expr>,
    pub ty: Type,
    pub origin: Origin,
    /// The author put it in parentheses.
    pub parens: bool,
    pub lead: Option<Box<Lead>>,
    /// What it is the whole of, outermost first. Boxed, since few nodes have any.
    #[allow(clippy::box_collection)]
    pub macros: Option<Box<Vec<MacroPart>>>,
    /// Only a checker reads it.
    pub precision: Precision,
}

impl Default for Expr {
    fn default() -> Self {
        Expr::new(Op::Construct, Vec::new(), Type::Error)
    }
}

impl Expr {
    pub fn new(op: Op, args: Vec<Expr>, ty: Type) -> Expr {
        Expr {
            op,
            args,
            ty,
            origin: Origin::default(),
            parens: false,
            lead: None,
            macros: None,
            precision: Precision::Full,
        }
    }

    /// A node with no operands.
    pub fn leaf(op: Op, ty: Type) -> Expr {
        Expr::new(op, Vec::new(), ty)
    }

    pub fn number(value: Number, scalar: Scalar) -> Expr {
        let literal = Op::Literal(value.to(scalar), Spelling(None));
        Expr::leaf(literal, Type::Scalar(scalar))
    }

    pub fn int(value: i32) -> Expr {
        Expr::number(Number::Int(value), Scalar::Int)
    }

    pub fn uint(value: u32) -> Expr {
        Expr::number(Number::Uint(value), Scalar::Uint)
    }

    pub fn float(value: f32) -> Expr {
        Expr::number(Number::Float(value), Scalar::Float)
    }

    /// A scalar or vector with `value` in every component.
    pub fn filled(value: i32, ty: &Type) -> Expr {
        Expr::number(Number::Int(value), ty.scalar().unwrap_or(Scalar::Int))
            .splat(ty.width().unwrap_or(1))
    }

    pub fn construct(ty: Type, args: Vec<Expr>) -> Expr {
        Expr::new(Op::Construct, args, ty)
    }

    pub fn builtin(builtin: Builtin, args: Vec<Expr>, ty: Type) -> Expr {
        Expr::new(Op::Builtin(builtin), args, ty)
    }

    /// A WGSL call with no side effects.
    pub fn native(name: impl Into<SmolStr>, args: Vec<Expr>, ty: Type) -> Expr {
        Expr::new(
            Op::Native {
                name: name.into(),
                effects: false,
            },
            args,
            ty,
        )
    }

    /// A WGSL call that writes memory or synchronises.
    pub fn native_effect(name: impl Into<SmolStr>, args: Vec<Expr>, ty: Type) -> Expr {
        Expr::new(
            Op::Native {
                name: name.into(),
                effects: true,
            },
            args,
            ty,
        )
    }

    /// The operands must already have the types that the operator takes.
    pub fn binary(op: Binary, left: Expr, right: Expr) -> Expr {
        let ty = match (&left.ty, &right.ty) {
            _ if op.is_comparison() => left.ty.with_scalar(Scalar::Bool),
            (Type::Matrix(scalar, _, rows), Type::Vector(..)) => Type::Vector(*scalar, *rows),
            (Type::Vector(..), Type::Matrix(scalar, columns, _)) => Type::Vector(*scalar, *columns),
            (Type::Matrix(scalar, _, rows), Type::Matrix(_, columns, _))
                if op == Binary::Multiply =>
            {
                Type::Matrix(*scalar, *columns, *rows)
            }
            (Type::Scalar(_), other) if !op.is_shift() => other.clone(),
            (other, _) => other.clone(),
        };
        Expr::new(Op::Binary(op), vec![left, right], ty)
    }

    pub fn inverted(self) -> Expr {
        let ty = self.ty.clone();
        Expr::new(Op::Unary(Unary::Not), vec![self], ty)
    }

    /// An assignment whose value is not used.
    pub fn assign(target: Expr, value: Expr) -> Expr {
        Expr::new(Op::Assign(None), vec![target, value], Type::Void)
    }

    pub fn comma(mut parts: Vec<Expr>) -> Expr {
        if parts.len() == 1 {
            return parts.remove(0);
        }
        let ty = parts.last().map_or(Type::Void, |last| last.ty.clone());
        Expr::new(Op::Comma, parts, ty)
    }

    pub fn bind(local: VarId, value: Expr, body: Expr) -> Expr {
        let ty = body.ty.clone();
        Expr::new(Op::Bind(local), vec![value, body], ty)
    }

    pub fn index(self, index: Expr) -> Expr {
        let ty = self.ty.element().map_or(Type::Error, |found| found.0);
        Expr::new(Op::Index, vec![self, index], ty)
    }

    /// The chosen components; the value itself when they are all of it, in order.
    pub fn swizzle(self, components: &[u8]) -> Expr {
        let (Some(scalar), Some(width)) = (self.ty.scalar(), self.ty.width()) else {
            return Expr::default();
        };
        if components.iter().copied().eq(0..width) {
            return self;
        }
        let ty = Type::of_width(scalar, components.len() as u8);
        if let Op::Swizzle(inner) = self.op {
            let of_inner = |&at: &u8| inner.components()[usize::from(at)];
            let merged = Swizzle::new(
                &Vec::from_iter(components.iter().map(of_inner)),
                inner.colors,
            );
            return Expr::new(Op::Swizzle(merged), self.args, ty);
        }
        Expr::new(Op::Swizzle(Swizzle::new(components, false)), vec![self], ty)
    }

    /// A scalar repeated; anything else as it is.
    pub fn splat(mut self, width: u8) -> Expr {
        match self.ty {
            Type::Scalar(scalar) if width > 1 => {
                self.parens = false;
                self.wrapped(Op::Construct, Type::Vector(scalar, width))
            }
            _ => self,
        }
    }

    /// The same shape with other components. A literal is converted in place.
    pub fn cast(mut self, scalar: Scalar) -> Expr {
        match self.op {
            _ if self.ty.scalar() == Some(scalar) => self,
            Op::Literal(value, _) => {
                self.replace(Expr::number(value, scalar));
                self
            }
            _ => {
                self.parens = false;
                let ty = self.ty.with_scalar(scalar);
                self.wrapped(Op::Construct, ty)
            }
        }
    }

    /// Makes this the only operand of a new node, which takes its place on the line.
    pub fn wrapped(mut self, op: Op, ty: Type) -> Expr {
        let (lead, span) = (self.lead.take(), self.origin.span);
        Expr {
            lead,
            origin: Origin {
                span,
                cause: Cause::Lowering,
            },
            ..Expr::new(op, vec![self], ty)
        }
    }

    pub fn address(self) -> Expr {
        let ty = self.ty.clone();
        self.wrapped(Op::AddressOf, ty)
    }

    /// Puts `new` in this node's place, which keeps its origin, parentheses and comments.
    pub fn replace(&mut self, new: Expr) {
        (self.op, self.args, self.ty) = (new.op, new.args, new.ty);
        if matches!(new.origin.cause, Cause::Rewrite(_)) {
            self.origin.cause = new.origin.cause;
        }
    }

    /// Moves the computation out and leaves the origin, parentheses and comments for [`Expr::replace`].
    pub fn take(&mut self) -> Expr {
        let op = std::mem::replace(&mut self.op, Op::Construct);
        Expr {
            origin: self.origin,
            ..Expr::new(op, std::mem::take(&mut self.args), self.ty.clone())
        }
    }

    /// Moves exactly `N` operands out.
    pub fn take_args<const N: usize>(&mut self) -> [Expr; N] {
        let mut args = std::mem::take(&mut self.args).into_iter();
        std::array::from_fn(|_| args.next().unwrap_or_default())
    }

    /// Visits every node, operands last.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        // Half of all nodes are leaves, and this way they cost no call.
        fn walk_all<'a>(exprs: &'a [Expr], visit: &mut impl FnMut(&'a Expr)) {
            for expr in exprs {
                visit(expr);
                if !expr.args.is_empty() {
                    walk_all(&expr.args, visit);
                }
            }
        }
        walk_all(std::slice::from_ref(self), visit);
    }

    /// Visits every node, operands first.
    pub fn walk_mut(&mut self, visit: &mut impl FnMut(&mut Expr)) {
        fn walk_all(exprs: &mut [Expr], visit: &mut impl FnMut(&mut Expr)) {
            for expr in exprs {
                if !expr.args.is_empty() {
                    walk_all(&mut expr.args, visit);
                }
                visit(expr);
            }
        }
        walk_all(std::slice::from_mut(self), visit);
    }

    /// How many nodes it has.
    pub fn size(&self) -> usize {
        1 + self.args.iter().map(Expr::size).sum::<usize>()
    }

    pub fn any(&self, test: &impl Fn(&Expr) -> bool) -> bool {
        test(self) || self.args.iter().any(|arg| arg.any(test))
    }

    /// Whether WGSL stops for some constant operands: at an overflow, a division by zero or a function's domain.
    pub fn may_fail_early(&self) -> bool {
        match self.op {
            Op::Binary(Binary::Add | Binary::Subtract | Binary::Multiply)
            | Op::Unary(Unary::Negate) => self.ty.is_integer(),
            Op::Construct => self.ty.scalar() == Some(Scalar::Half),
            Op::Binary(
                op @ (Binary::Divide | Binary::Remainder | Binary::ShiftLeft | Binary::ShiftRight),
            ) => {
                op == Binary::ShiftLeft
                    || !matches!(self.args[1].op, Op::Literal(number, _) if (1.0..32.0).contains(&number.as_f64()))
            }
            Op::Builtin(builtin) => {
                use Builtin::*;
                !matches!(builtin, Min | Max | Floor | Ceil | Sin | Cos)
            }
            _ => false,
        }
    }

    /// Whether it picks a part of its first operand.
    pub fn is_access(&self) -> bool {
        matches!(self.op, Op::Index | Op::Member(_) | Op::Swizzle(_))
    }

    /// The variable at the base of a chain of indexes, members and swizzles.
    pub fn root(&self) -> Option<VarId> {
        match self.op {
            Op::Var(id) => Some(id),
            Op::Index | Op::Member(_) | Op::Swizzle(_) | Op::AddressOf => self.args[0].root(),
            _ => None,
        }
    }

    /// The same computation, whatever the spelling.
    pub fn same(&self, other: &Expr) -> bool {
        self.op == other.op
            && self.ty == other.ty
            && self.args.len() == other.args.len()
            && std::iter::zip(&self.args, &other.args).all(|(mine, theirs)| mine.same(theirs))
    }

    /// A copy to use a second time: it has no comments.
    pub fn again(&self) -> Expr {
        let mut copy = self.clone();
        copy.walk_mut(&mut |node| node.lead = None);
        copy
    }
}
