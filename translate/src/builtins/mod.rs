//! GLSL's built-in functions and variables, each described once.

mod helpers;
mod signature;
mod table;
pub(crate) mod textures;
pub(crate) mod variables;

use crate::tree::{Binary, Direction, Number, Scalar, Type, fold};
use rustc_hash::FxHashMap;
pub(crate) use signature::Signature;
use std::sync::LazyLock;
pub(crate) use table::missing_feature;

/// How a built-in is said in WGSL.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Wgsl {
    Same,
    Named(&'static str),
    /// Under the same name, with scalar arguments widened to the result.
    Broadcast,
    /// A function whose result has its argument's type, cast to the one that GLSL gives.
    Cast(&'static str),
    /// A function whose arguments from the given one on are unsigned.
    Unsigned(&'static str, usize),
    Operator(Binary),
    Not,
    Bitcast,
    /// The stem of a name, and a template from `helpers`. Scalar arguments are widened.
    Helper(&'static str, &'static str),
    Derivative(&'static str),
    Atomic(&'static str),
    Subgroup(&'static str),
    /// Built from other subgroup operations by `lower::subgroups`.
    ComposedSubgroup,
    Barrier {
        workgroup: bool,
        storage: bool,
        texture: bool,
    },
    Identity,
    /// Built one column at a time.
    ComponentProduct,
    OuterProduct,
    /// What WebGPU lacks.
    Refused(&'static str),
}

/// How a built-in is evaluated on constants.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Fold {
    Never,
    /// Component by component.
    Each(fn(&[f64]) -> f64),
    Whole(fn(&[Vec<f64>]) -> Vec<f64>),
}

/// A group of overloads that share their WGSL.
#[derive(Debug)]
pub(crate) struct Builtin {
    pub name: &'static str,
    /// In the notation of `signature`.
    signatures: &'static str,
    pub wgsl: Wgsl,
    fold: Fold,
}

impl PartialEq for Builtin {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

static BY_NAME: LazyLock<FxHashMap<&str, &[Builtin]>> = LazyLock::new(|| {
    table::TABLE
        .chunk_by(|a, b| a.name == b.name)
        .map(|rows| (rows[0].name, rows))
        .collect()
});

/// The rows of that name; none when it is no built-in.
pub(crate) fn named(name: &str) -> &'static [Builtin] {
    BY_NAME.get(name).copied().unwrap_or_default()
}

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    table::TABLE
        .iter()
        .map(|row| row.name)
        .chain(textures::names())
}

/// The overload that needs the fewest conversions, and how many it needs.
pub(crate) fn resolve(name: &str, args: &[Type]) -> Option<(&'static Builtin, Signature, usize)> {
    let candidates = named(name).iter().flat_map(|row| {
        signature::fitting(row.signatures, args)
            .into_iter()
            .map(move |signature| (row, signature))
    });
    candidates
        .filter_map(|(row, signature)| {
            signature
                .conversions(args)
                .map(|count| (row, signature, count))
        })
        .min_by_key(|found| found.2)
}

/// Every overload of the built-ins that touch no memory and take no derivative.
#[cfg(feature = "testing")]
pub(crate) fn pure_overloads() -> impl Iterator<Item = (&'static Builtin, Signature)> {
    let pure = |row: &&Builtin| {
        !matches!(
            row.wgsl,
            Wgsl::Atomic(_)
                | Wgsl::Barrier { .. }
                | Wgsl::Derivative(_)
                | Wgsl::Refused(_)
                | Wgsl::Identity
        )
    };
    table::TABLE.iter().filter(pure).flat_map(|row| {
        signature::all(row.signatures, true)
            .into_iter()
            .map(move |signature| (row, signature))
    })
}

impl Builtin {
    pub fn overloads(&self) -> Vec<Signature> {
        signature::all(self.signatures, false)
    }

    pub fn direction(&self, index: usize) -> Direction {
        signature::direction(self.signatures, index)
    }

    /// Whether naga computes it on constants.
    pub fn is_constant_in_wgsl(&self) -> bool {
        matches!(self.wgsl, Wgsl::Same | Wgsl::Named(_) | Wgsl::Broadcast)
            && !matches!(self.fold, Fold::Never)
            && !matches!(self.name, "mix" | "smoothstep" | "ldexp")
    }

    /// Whether other invocations take part in it or see it.
    pub fn synchronises(&self) -> bool {
        matches!(
            self.wgsl,
            Wgsl::Atomic(_) | Wgsl::Barrier { .. } | Wgsl::Subgroup(_) | Wgsl::ComposedSubgroup
        )
    }

    /// Its value on constants. Sets `wrapped` where WGSL cannot be trusted to compute that value.
    pub fn fold(
        &self,
        args: &[&[Number]],
        result: &Type,
        wrapped: &mut bool,
    ) -> Option<Vec<Number>> {
        let scalar = result.scalar()?;
        let number = |value: f64| match scalar {
            Scalar::Int | Scalar::Uint => Number::Uint(value as i64 as u32).to(scalar),
            _ => Number::Float(value as f32).to(scalar),
        };
        let width = 0..usize::from(result.width().unwrap_or(0));
        match (self.wgsl, self.fold) {
            (Wgsl::Operator(op), _) => width
                .map(|at| fold::scalar(op, args[0][at], args[1][at], wrapped))
                .collect(),
            (Wgsl::Bitcast, _) => {
                *wrapped = true;
                Some(
                    args[0]
                        .iter()
                        .map(|&value| reinterpret(value, scalar))
                        .collect(),
                )
            }
            (_, Fold::Never) => None,
            (_, Fold::Each(function)) => {
                let component = |at: usize| {
                    let operands: Vec<f64> = args
                        .iter()
                        .map(|arg| arg[at % arg.len()].as_f64())
                        .collect();
                    // WGSL refuses zero to the power of zero.
                    *wrapped |= self.name == "pow" && operands[0] <= 0.0;
                    number(function(&operands))
                };
                Some(width.map(component).collect())
            }
            (_, Fold::Whole(function)) => {
                let operands: Vec<Vec<f64>> = args
                    .iter()
                    .map(|arg| arg.iter().map(|value| value.as_f64()).collect())
                    .collect();
                Some(function(&operands).into_iter().map(number).collect())
            }
        }
    }
}

fn reinterpret(value: Number, scalar: Scalar) -> Number {
    match value {
        Number::Float(float) => Number::Uint(float.to_bits()).to(scalar),
        _ => Number::Float(f32::from_bits(value.as_f64() as i64 as u32)),
    }
}
