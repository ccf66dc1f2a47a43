//! What each scalar operation gives, how far a GPU may be from that, and where GLSL leaves it open.

use half::f16;

/// The distance between 32-bit floats at 1.
pub const UNIT: f64 = f32::EPSILON as f64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Float,
    Half,
    Sint,
    Uint,
    Bool,
}

impl Kind {
    #[inline]
    pub fn is_float(self) -> bool {
        matches!(self, Self::Float | Self::Half)
    }

    /// The kind that has the same bits, where a sign does not matter.
    pub fn unsigned(self) -> Self {
        if self == Self::Sint { Self::Uint } else { self }
    }

    #[inline]
    pub fn bits(self, number: f64) -> u32 {
        match self {
            Self::Float => (number as f32).to_bits(),
            Self::Half => f16::from_f64(number).to_bits().into(),
            _ => number as i64 as u32,
        }
    }

    #[inline]
    pub fn number(self, bits: u32) -> f64 {
        match self {
            Self::Float => f32::from_bits(bits).into(),
            Self::Half => f16::from_bits(bits as u16).to_f64(),
            Self::Sint => (bits as i32).into(),
            Self::Uint => bits.into(),
            Self::Bool => (bits & 1).into(),
        }
    }
}

/// `a > b` is `b < a`, and what both languages define by a formula is that formula.
#[rustfmt::skip]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Add, Subtract, Multiply, Divide, Negate, Abs, Sign, Min, Max,
    /// Of integers, with the dividend's sign.
    Remainder,
    /// Of integers, with the divisor's sign.
    Modulo,
    MultiplyHigh,
    /// An unsigned index, which is undefined past the second operand and then becomes that.
    Within,
    Not, And, Or, Xor, ShiftLeft, ShiftRight,
    CountBits, ReverseBits, LowestBit, HighestBit, ExtractBits, InsertBits,
    Less, LessEqual, Equal, NotEqual, IsNan, IsInf,
    /// The condition, the value if it holds, and the value if not.
    Select,
    Convert,
    /// From the bits of this kind.
    Bitcast(Kind),
    Floor, Ceil, Round, Trunc, Fract, Mix, Step, SmoothStep,
    Sqrt, InverseSqrt, Exp, Exp2, Log, Log2, Pow, Ldexp, Exponent,
    Sin, Cos, Tan, Asin, Acos, Atan, Atan2, Sinh, Cosh, Tanh, Asinh, Acosh, Atanh,
}

/// An [`Op`] with its types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operation {
    pub op: Op,
    /// Of the result.
    pub kind: Kind,
    /// Of the first operand.
    pub from: Kind,
    /// It is `precise`: no compiler may fuse or regroup it.
    pub is_precise: bool,
}

/// Something whose result GLSL does not define.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Undefined {
    Domain,
    Coordinates,
    Edges,
    Conversion,
    Shift,
    Unset,
    Derivative,
    Barrier,
    NegativeRemainder,
    Division,
    Outside,
    Lane,
}

impl Undefined {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Domain => "calls a function outside its domain",
            Self::Coordinates => "samples a texture at NaN or infinity, or a cube in no direction",
            Self::Edges => "calls `smoothstep` with its edges in the wrong order",
            Self::Conversion => "converts a float that the integer cannot hold",
            Self::Shift => "shifts by 32 bits or more",
            Self::Unset => "reads a variable that it has not set",
            Self::Derivative => "takes a derivative where its neighbours do not",
            Self::Barrier => "waits at a barrier that part of its workgroup never comes to",
            Self::Division => "divides an integer by zero",
            Self::NegativeRemainder => "takes `%` of a negative integer",
            Self::Outside => "reads or writes outside an array or a texture",
            Self::Lane => "reads from a lane of its subgroup that is not active",
        }
    }

    /// Whether a correct port may spell out another result than the replay's, as by a clamp.
    pub fn is_ports_choice(self) -> bool {
        matches!(self, Self::Division | Self::Outside | Self::Lane)
    }
}

impl Op {
    pub fn commutes(self) -> bool {
        use Op::*;
        matches!(
            self,
            Add | Multiply | Min | Max | And | Or | Xor | Equal | NotEqual
        )
    }

    /// What folding no values gives.
    pub fn identity(self, kind: Kind) -> f64 {
        match (self, kind) {
            (Self::Multiply, _) => 1.0,
            (Self::And, _) | (Self::Min, Kind::Uint) => kind.number(u32::MAX),
            (Self::Min, Kind::Sint) => i32::MAX.into(),
            (Self::Max, Kind::Sint) => i32::MIN.into(),
            (Self::Min, _) => f64::INFINITY,
            (Self::Max, Kind::Float | Kind::Half) => f64::NEG_INFINITY,
            _ => 0.0,
        }
    }

    /// The result, with floats in 64 bits. Where GLSL leaves it open, it is WGSL's.
    #[inline]
    pub fn apply(self, kind: Kind, args: [f64; 4]) -> f64 {
        use Op::*;
        let [a, b, c, _] = args;
        match self {
            Less => f64::from(a < b),
            LessEqual => f64::from(a <= b),
            Equal => f64::from(a == b),
            NotEqual => f64::from(a != b),
            IsNan => f64::from(a.is_nan()),
            IsInf => f64::from(a.is_infinite()),
            Select if a != 0.0 => b,
            Select => c,
            Min | Within => a.min(b),
            Max => a.max(b),
            Sign => f64::from(a > 0.0) - f64::from(a < 0.0),
            Bitcast(from) => kind.number(from.bits(a)),
            Exponent if a == 0.0 || !a.is_finite() => 0.0,
            Exponent => a.abs().log2().floor() + 1.0,
            Convert => match kind {
                Kind::Sint => (a as i32).into(),
                Kind::Uint => (a as u32).into(),
                Kind::Bool => f64::from(a != 0.0),
                _ => a,
            },
            _ if kind.is_float() => self.on_floats(a, b, c),
            _ => kind.number(self.on_integers(args.map(|arg| arg as i64)) as u32),
        }
    }

    fn on_floats(self, a: f64, b: f64, c: f64) -> f64 {
        use Op::*;
        match self {
            Add => a + b,
            Subtract => a - b,
            Multiply => a * b,
            Divide => a / b,
            Negate => -a,
            Abs => a.abs(),
            Floor => a.floor(),
            Ceil => a.ceil(),
            Round => a.round_ties_even(),
            Trunc => a.trunc(),
            Fract => a - a.floor(),
            Mix => a * (1.0 - c) + b * c,
            Step => f64::from(b >= a),
            SmoothStep => {
                let t = ((c - a) / (b - a)).clamp(0.0, 1.0);
                t * t * (3.0 - 2.0 * t)
            }
            Sqrt => a.sqrt(),
            InverseSqrt => 1.0 / a.sqrt(),
            Exp => a.exp(),
            Exp2 => a.exp2(),
            Log => a.ln(),
            Log2 => a.log2(),
            Pow if a < 0.0 => f64::NAN,
            Pow => a.powf(b),
            Ldexp => a * b.exp2(),
            Sin => a.sin(),
            Cos => a.cos(),
            Tan => a.tan(),
            Asin => a.asin(),
            Acos => a.acos(),
            Atan => a.atan(),
            Atan2 => a.atan2(b),
            Sinh => a.sinh(),
            Cosh => a.cosh(),
            Tanh => a.tanh(),
            Asinh => a.asinh(),
            Acosh => a.acosh(),
            Atanh => a.atanh(),
            _ => f64::NAN,
        }
    }

    /// The caller keeps the low 32 bits.
    fn on_integers(self, [a, b, c, d]: [i64; 4]) -> i64 {
        use Op::*;
        let field = |offset: i64, count: i64| {
            let offset = offset.clamp(0, 32);
            (offset, count.clamp(0, 32 - offset))
        };
        match self {
            Add => a + b,
            Subtract => a - b,
            Multiply => a.wrapping_mul(b),
            MultiplyHigh => ((i128::from(a) * i128::from(b)) >> 32) as i64,
            Divide => a.checked_div(b).unwrap_or(a),
            Remainder => a.checked_rem(b).unwrap_or(0),
            Modulo => a.checked_rem(b).map_or(0, |rest| (rest + b) % b),
            Negate => -a,
            Abs => a.abs(),
            Not => !a,
            And => a & b,
            Or => a | b,
            Xor => a ^ b,
            ShiftLeft => a << (b & 31),
            ShiftRight => a >> (b & 31),
            CountBits => (a as u32).count_ones().into(),
            ReverseBits => (a as u32).reverse_bits().into(),
            LowestBit if a == 0 => -1,
            LowestBit => a.trailing_zeros().into(),
            HighestBit => 63 - i64::from(a.max(!a).leading_zeros()),
            ExtractBits => match field(b, c) {
                (_, 0) => 0,
                (offset, count) => (a >> offset) & ((1 << count) - 1),
            },
            InsertBits => {
                let (offset, count) = field(c, d);
                let mask = ((1 << count) - 1) << offset;
                (a & !mask) | ((b << offset) & mask)
            }
            _ => 0,
        }
    }

    #[inline]
    pub fn undefined(self, kind: Kind, [a, b, ..]: [f64; 4], result: f64) -> Option<Undefined> {
        use Op::*;
        let (holds, what) = match self {
            Divide if !kind.is_float() => (b == 0.0, Undefined::Division),
            Remainder | Modulo if b == 0.0 => (true, Undefined::Division),
            Remainder | Modulo => (a < 0.0 || b < 0.0, Undefined::NegativeRemainder),
            Within => (a > b, Undefined::Outside),
            ShiftLeft | ShiftRight => (!(0.0..32.0).contains(&b), Undefined::Shift),
            Convert if matches!(kind, Kind::Sint | Kind::Uint) => {
                (a.trunc() != result, Undefined::Conversion)
            }
            SmoothStep => (a >= b, Undefined::Edges),
            Pow => (a < 0.0 || (a == 0.0 && b <= 0.0), Undefined::Domain),
            Atan2 => (a == 0.0 && b == 0.0, Undefined::Domain),
            // Either operand may come back.
            Min | Max => (a.is_nan() || b.is_nan(), Undefined::Domain),
            Sqrt | InverseSqrt | Log | Log2 | Asin | Acos | Acosh | Atanh => {
                (a.is_finite() && !result.is_finite(), Undefined::Domain)
            }
            _ => return None,
        };
        holds.then_some(what)
    }

    /// How far a GPU's 32-bit result may be from `result`, after the precision that Vulkan and
    /// WGSL ask for. Sums and products are correctly rounded, but may be fused or reordered.
    #[inline]
    pub fn error(self, [a, b, c, _]: [f64; 4], result: f64) -> f64 {
        use Op::*;
        const ANGLE: f64 = 1.0 / 2048.0;
        const LOGARITHM: f64 = 4.0 * UNIT;
        let unit = result.abs() * UNIT;
        match self {
            Add | Subtract | Multiply | Convert if f64::from(result as f32) != result => unit,
            Divide | Sqrt | InverseSqrt => 2.5 * unit,
            Mix if c != 0.0 => 2.0 * UNIT * a.abs().max(b.abs()) * c.abs().max(1.0),
            SmoothStep if 0.0 < result && result < 1.0 => 8.0 * unit,
            Exp | Exp2 => (3.0 + 2.0 * a.abs()) * unit,
            Log | Log2 => 3.0 * unit + LOGARITHM,
            Pow if a > 0.0 => (3.0 + 5.0 * (b * a.log2()).abs() + 4.0 * b.abs()) * unit,
            Sin | Cos => ANGLE + 2.0 * UNIT * a.abs(),
            Tan => (ANGLE + 2.0 * UNIT * a.abs()) * (1.0 + result * result),
            Asin | Acos | Atan | Atan2 => ANGLE * result.abs().max(1.0),
            Sinh | Cosh | Tanh | Asinh | Acosh | Atanh => {
                (8.0 + 2.0 * a.abs().min(90.0)) * unit + 4.0 * LOGARITHM
            }
            _ => 0.0,
        }
    }
}
