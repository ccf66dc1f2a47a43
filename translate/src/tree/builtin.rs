//! The built-in functions other than texture calls. Each front end maps its own names and overloads to these.

use super::{Binary, Direction, Number, Scalar, Type, fold};

/// One that WGSL has is named as there, and `lower::builtins` prints that name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[rustfmt::skip]
pub(crate) enum Builtin {
    Radians, Degrees, Sin, Cos, Tan, Asin, Acos, Atan, Atan2, Sinh, Cosh, Tanh, Asinh, Acosh, Atanh,
    Pow, Exp, Log, Exp2, Log2, Sqrt, InverseSqrt, Fma, Frexp, Ldexp,
    Abs, Sign, Floor, Trunc, RoundEven, Ceil, Fract, Modf, IsNan, IsInf,
    Saturate, Reciprocal, Log10, IsFinite,
    /// A half may round either way.
    Round,
    /// `x - y * floor(x / y)`
    Mod,
    /// Their operands may be scalars beside a vector.
    Min, Max, Clamp, Mix, Step, Smoothstep,
    Select, Any, All, Not,
    /// By component.
    Compare(Binary),
    /// To the call's type.
    Bitcast,
    Pack2x16unorm, Pack2x16snorm, Pack4x8unorm, Pack4x8snorm, Pack2x16float,
    Unpack2x16unorm, Unpack2x16snorm, Unpack4x8unorm, Unpack4x8snorm, Unpack2x16float,
    /// Between a word and two 16-bit floats.
    PackHalves, UnpackHalves,
    /// Between each float and the low 16 bits of a word.
    ToHalfBits, FromHalfBits,
    Dot4U8Packed, Dot4I8Packed,
    /// The product of matrices and vectors, where a matrix's elements are its rows: the second operand times the first.
    RowProduct,
    /// All but `Cross` take scalars too.
    Length, Distance, Dot, Cross, Normalize, FaceForward, Reflect, Refract,
    ComponentProduct, OuterProduct, Transpose, Determinant, Inverse,
    /// The further results are `out` operands.
    AddCarry, SubtractBorrow, MultiplyExtended,
    /// Offsets, counts and bit numbers may be signed.
    ExtractBits, InsertBits, ReverseBits, CountOneBits, FirstTrailingBit, FirstLeadingBit,
    /// Arithmetic on a subgroup's ballot.
    BallotCount, BallotBit, BallotFirst, BallotLast,
    /// Its operand, which may differ between invocations.
    NonUniform,
    Derivative(Derivative),
    Atomic(Atomic),
    Subgroup(Subgroup),
    /// One that makes nobody wait is a fence.
    Barrier { waits: bool, orders: Ordered },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[rustfmt::skip]
pub(crate) enum Derivative {
    Dpdx, Dpdy, Fwidth, DpdxFine, DpdyFine, FwidthFine, DpdxCoarse, DpdyCoarse, FwidthCoarse,
}

/// Each gives the value that it found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[rustfmt::skip]
pub(crate) enum Atomic { Add, Min, Max, And, Or, Xor, Exchange, CompSwap }

/// How a reduction or a scan joins two values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[rustfmt::skip]
pub(crate) enum Combiner { Add, Mul, Min, Max, And, Or, Xor }

/// Any lane, mask or distance may differ between invocations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[rustfmt::skip]
pub(crate) enum Subgroup {
    Elect, All, Any, AllEqual, Ballot, InverseBallot,
    /// Counts a ballot's lanes that compare so with the invocation's own.
    CountLanes(Binary),
    Broadcast, BroadcastFirst, Shuffle, ShuffleXor, ShuffleUp, ShuffleDown,
    Reduce(Combiner), Inclusive(Combiner), Exclusive(Combiner),
    QuadBroadcast, QuadSwapX, QuadSwapY, QuadSwapDiagonal,
}

/// The memory that a barrier orders.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Ordered {
    pub storage: bool,
    pub texture: bool,
    pub workgroup: bool,
}

impl Builtin {
    pub fn direction(self, index: usize) -> Direction {
        match (self, index) {
            (Self::Atomic(_), 0) => Direction::InOut,
            (Self::Modf | Self::Frexp, 1)
            | (Self::AddCarry | Self::SubtractBorrow | Self::MultiplyExtended, 2..) => {
                Direction::Out
            }
            _ => Direction::In,
        }
    }

    /// Whether other invocations take part in it or see it.
    pub fn synchronises(self) -> bool {
        matches!(
            self,
            Self::Atomic(_) | Self::Barrier { .. } | Self::Subgroup(_)
        )
    }

    /// Whether each component of its result comes from the same component of its operands.
    pub fn is_by_component(self) -> bool {
        matches!(self, Self::Compare(_)) || self.on_components().is_some()
    }

    /// Whether [`Builtin::fold`] computes it by a rule of arithmetic.
    pub fn has_rule(self) -> bool {
        self.on_components().is_some() || self.on_vectors().is_some()
    }

    /// Its value on constants. Sets `wrapped` where WGSL cannot be trusted to compute that value.
    pub fn fold(
        self,
        args: &[&[Number]],
        result: &Type,
        wrapped: &mut bool,
    ) -> Option<Vec<Number>> {
        let scalar = result.scalar()?;
        let number = |value: f64| match scalar {
            Scalar::Int | Scalar::Uint => Number::Uint(bits(value)).to(scalar),
            _ => Number::Float(value as f32).to(scalar),
        };
        let width = 0..usize::from(result.width().unwrap_or(0));
        if let Self::Compare(op) = self {
            return width
                .map(|at| fold::scalar(op, args[0][at], args[1][at], wrapped))
                .collect();
        }
        if self == Self::Bitcast {
            *wrapped = true;
            let reinterpret = |value: &Number| match *value {
                Number::Float(float) => Number::Uint(float.to_bits()).to(scalar),
                _ if scalar.is_integer() => value.to(scalar),
                _ => Number::Float(f32::from_bits(bits(value.as_f64()))),
            };
            return Some(args[0].iter().map(reinterpret).collect());
        }
        if let Some(rule) = self.on_components() {
            let component = |at: usize| {
                let operands = Vec::from_iter(args.iter().map(|arg| arg[at % arg.len()].as_f64()));
                // WGSL refuses zero to the power of zero.
                *wrapped |= self == Self::Pow && operands[0] <= 0.0;
                number(rule(&operands))
            };
            return Some(width.map(component).collect());
        }
        let rule = self.on_vectors()?;
        let vector = |arg: &&[Number]| arg.iter().map(|value| value.as_f64()).collect();
        let value = rule(&Vec::from_iter(args.iter().map(vector)));
        Some(value.into_iter().map(number).collect())
    }

    fn on_components(self) -> Option<fn(&[f64]) -> f64> {
        use Builtin::*;
        Some(match self {
            Radians => |a| a[0].to_radians(),
            Degrees => |a| a[0].to_degrees(),
            Sin => |a| a[0].sin(),
            Cos => |a| a[0].cos(),
            Tan => |a| a[0].tan(),
            Asin => |a| a[0].asin(),
            Acos => |a| a[0].acos(),
            Atan => |a| a[0].atan(),
            Atan2 => |a| a[0].atan2(a[1]),
            Sinh => |a| a[0].sinh(),
            Cosh => |a| a[0].cosh(),
            Tanh => |a| a[0].tanh(),
            Asinh => |a| a[0].asinh(),
            Acosh => |a| a[0].acosh(),
            Atanh => |a| a[0].atanh(),
            Pow => |a| a[0].powf(a[1]),
            Exp => |a| a[0].exp(),
            Log => |a| a[0].ln(),
            Exp2 => |a| a[0].exp2(),
            Log2 => |a| a[0].log2(),
            Sqrt => |a| a[0].sqrt(),
            InverseSqrt => |a| a[0].sqrt().recip(),
            Saturate => |a| a[0].clamp(0.0, 1.0),
            Reciprocal => |a| a[0].recip(),
            Log10 => |a| a[0].log10(),
            Abs => |a| a[0].abs(),
            Sign => |a| truth(a[0] > 0.0) - truth(a[0] < 0.0),
            Floor => |a| a[0].floor(),
            Trunc => |a| a[0].trunc(),
            Ceil => |a| a[0].ceil(),
            Fract => |a| a[0] - a[0].floor(),
            Mod => |a| a[0] - a[1] * (a[0] / a[1]).floor(),
            Min => |a| a[0].min(a[1]),
            Max => |a| a[0].max(a[1]),
            Clamp => |a| a[0].max(a[1]).min(a[2]),
            Mix => |a| a[0] * (1.0 - a[2]) + a[1] * a[2],
            Select => |a| if a[2] == 0.0 { a[0] } else { a[1] },
            Step => |a| truth(a[1] >= a[0]),
            Smoothstep => smoothstep,
            IsNan => |a| truth(a[0].is_nan()),
            IsInf => |a| truth(a[0].is_infinite()),
            Fma => |a| a[0] * a[1] + a[2],
            Ldexp => |a| a[0] * a[1].exp2(),
            Not => |a| 1.0 - a[0],
            ReverseBits => |a| bits(a[0]).reverse_bits().into(),
            CountOneBits => |a| bits(a[0]).count_ones().into(),
            FirstTrailingBit => lowest_bit,
            FirstLeadingBit => highest_bit,
            Round | RoundEven => |a| a[0].round_ties_even(),
            _ => return None,
        })
    }

    fn on_vectors(self) -> Option<VectorRule> {
        Some(match self {
            Self::Length => |a| vec![dot(&a[0], &a[0]).sqrt()],
            Self::Distance => |a| {
                let squares = a[0].iter().zip(&a[1]).map(|(p, q)| (p - q).powi(2));
                vec![squares.sum::<f64>().sqrt()]
            },
            Self::Dot => |a| vec![dot(&a[0], &a[1])],
            Self::Cross => |a| {
                let term = |(i, j): (usize, usize)| a[0][i] * a[1][j] - a[0][j] * a[1][i];
                [(1, 2), (2, 0), (0, 1)].map(term).to_vec()
            },
            Self::Normalize => |a| a[0].iter().map(|x| x / dot(&a[0], &a[0]).sqrt()).collect(),
            Self::Any => |a| vec![truth(a[0].contains(&1.0))],
            Self::All => |a| vec![truth(!a[0].contains(&0.0))],
            _ => return None,
        })
    }
}

type VectorRule = fn(&[Vec<f64>]) -> Vec<f64>;

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn smoothstep(a: &[f64]) -> f64 {
    let t = ((a[2] - a[0]) / (a[1] - a[0])).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

fn truth(value: bool) -> f64 {
    f64::from(u8::from(value))
}

fn bits(value: f64) -> u32 {
    value as i64 as u32
}

fn highest_bit(a: &[f64]) -> f64 {
    31.0 - f64::from(if a[0] < 0.0 { !bits(a[0]) } else { bits(a[0]) }.leading_zeros())
}

fn lowest_bit(a: &[f64]) -> f64 {
    if a[0] == 0.0 {
        -1.0
    } else {
        bits(a[0]).trailing_zeros().into()
    }
}
