//! The notation of the table's signatures.
//!
//! `fiu:G(G,g)` is one signature for each of the families float, int and uint (`b` is bool, `h` a 16-bit float; no prefix
//! is float), and for each width. Signatures are separated by spaces.
//!
//! | Word | Type |
//! |---|---|
//! | `G`, `V`, `g` | the family's scalar or vector; its vector; its scalar |
//! | `F`, `I`, `U`, `B` | float, int, uint, bool of the same width |
//! | `M`, `S` | a matrix; a square matrix |
//! | `T`, `C`, `R` | the transposed matrix; one of its columns; one of its rows |
//! | `>x`, `&x` | an `out` argument; memory that an atomic changes |
//!
//! Any other word is one of `void`, `bool`, `int`, `uint`, `vecN`, `ivecN`, `uvecN`, `f16vecN` and `matN`.

use crate::tree::{Direction, Scalar, Type};
use itertools::iproduct;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Signature {
    pub result: Type,
    pub params: Vec<(Type, Direction)>,
}

impl Signature {
    /// How many arguments must be converted; `None` when one cannot be.
    pub fn conversions(&self, args: &[Type]) -> Option<usize> {
        if args.len() != self.params.len() {
            return None;
        }
        let mut count = 0;
        for (arg, (param, direction)) in args.iter().zip(&self.params) {
            let fits = match direction {
                Direction::In => arg.converts_to(param),
                Direction::Out => param.converts_to(arg),
                Direction::InOut => arg == param,
            };
            count += fits.then_some(usize::from(arg != param))?;
        }
        Some(count)
    }
}

#[derive(Clone, Copy)]
struct Extent {
    /// A vector's width, or a matrix's rows.
    width: u8,
    columns: u8,
}

struct Template {
    families: &'static str,
    result: &'static str,
    params: &'static str,
}

fn patterns(text: &'static str) -> impl Iterator<Item = Template> {
    text.split(' ').filter_map(|text| {
        let (families, rest) = text.split_once(':').unwrap_or(("f", text));
        let (result, params) = rest.strip_suffix(')')?.split_once('(')?;
        Some(Template {
            families,
            result,
            params,
        })
    })
}

fn type_named(word: &str) -> Option<Type> {
    let width = word.bytes().last()?.wrapping_sub(b'0');
    Some(match word.trim_end_matches(['2', '3', '4']) {
        "void" => Type::Void,
        "bool" => Type::BOOL,
        "int" => Type::INT,
        "uint" => Type::UINT,
        "vec" => Type::Vector(Scalar::Float, width),
        "ivec" => Type::Vector(Scalar::Int, width),
        "uvec" => Type::Vector(Scalar::Uint, width),
        "f16vec" => Type::Vector(Scalar::Half, width),
        "mat" => Type::Matrix(Scalar::Float, width, width),
        _ => return None,
    })
}

fn directed(word: &str) -> (&str, Direction) {
    match word.split_at(1) {
        (">", rest) => (rest, Direction::Out),
        ("&", rest) => (rest, Direction::InOut),
        _ => (word, Direction::In),
    }
}

impl Template {
    fn params(&self) -> impl Iterator<Item = (&'static str, Direction)> {
        self.params.split_terminator(',').map(directed)
    }

    fn scalars(&self, half: bool) -> impl Iterator<Item = Scalar> {
        let family = |letter| match letter {
            'i' => Scalar::Int,
            'u' => Scalar::Uint,
            'h' => Scalar::Half,
            'b' => Scalar::Bool,
            _ => Scalar::Float,
        };
        self.families
            .chars()
            .map(family)
            .chain((half && self.families.contains('f')).then_some(Scalar::Half))
    }

    fn instance(&self, scalar: Scalar, Extent { width, columns }: Extent) -> Option<Signature> {
        let is_matrix = width > 1 && columns > 1;
        let ty = |word: &str| match word {
            "G" => Some(Type::of_width(scalar, width)),
            "V" => (width > 1).then_some(Type::Vector(scalar, width)),
            "g" => Some(Type::Scalar(scalar)),
            "F" => Some(Type::of_width(Scalar::Float, width)),
            "I" => Some(Type::of_width(Scalar::Int, width)),
            "U" => Some(Type::of_width(Scalar::Uint, width)),
            "B" => Some(Type::of_width(Scalar::Bool, width)),
            "M" => is_matrix.then_some(Type::Matrix(scalar, columns, width)),
            "S" => (is_matrix && width == columns).then_some(Type::Matrix(scalar, columns, width)),
            "T" => is_matrix.then_some(Type::Matrix(scalar, width, columns)),
            "C" => is_matrix.then_some(Type::Vector(scalar, width)),
            "R" => is_matrix.then_some(Type::Vector(scalar, columns)),
            "vec3" => Some(Type::Vector(scalar, 3)),
            _ => type_named(word),
        };
        let params = self
            .params()
            .map(|(word, direction)| Some((ty(word)?, direction)))
            .collect::<Option<_>>()?;
        Some(Signature {
            result: ty(self.result)?,
            params,
        })
    }

    fn shape_of(&self, args: &[Type]) -> Extent {
        let mut shape = Extent {
            width: 1,
            columns: 1,
        };
        for ((word, _), arg) in self.params().zip(args) {
            match (word, arg) {
                ("R", &Type::Vector(_, width)) => shape.columns = width,
                ("G" | "V" | "F" | "I" | "U" | "B" | "C", &Type::Vector(_, width)) => {
                    shape.width = width
                }
                (_, &Type::Matrix(_, columns, width)) => shape = Extent { width, columns },
                _ => {}
            }
        }
        shape
    }
}

/// The signatures whose shape is that of the arguments.
pub fn fitting(text: &'static str, args: &[Type]) -> Vec<Signature> {
    let half = args.iter().any(|arg| arg.scalar() == Some(Scalar::Half));
    let instances = |pattern: Template| {
        let (scalars, shape) = (pattern.scalars(half), pattern.shape_of(args));
        Vec::from_iter(scalars.filter_map(|scalar| pattern.instance(scalar, shape)))
    };
    patterns(text).flat_map(instances).collect()
}

/// One signature of each pattern, for a language that converts its arguments: the narrowest vector decides the width.
///
/// `common` gives the component type in which the arguments of these indexes meet.
pub fn unified(
    text: &'static str,
    args: &[Type],
    common: impl Fn(&[usize]) -> Option<Scalar>,
) -> Vec<Signature> {
    let unify = |pattern: Template| {
        let words = Vec::from_iter(pattern.params());
        let of_family =
            |at: &usize| matches!(words[*at], ("G" | "g" | "M" | "S" | "vec3", Direction::In));
        let given = common(&Vec::from_iter((0..words.len()).filter(of_family)));
        let allowed = |scalar: &Scalar| pattern.scalars(true).any(|own| own == *scalar);
        let promoted = given
            .filter(|&scalar| scalar == Scalar::Bool)
            .map(|_| Scalar::Int);
        let scalar = given
            .into_iter()
            .chain(promoted)
            .find(allowed)
            .or(pattern.scalars(false).next())?;
        let mut extent = pattern.shape_of(args);
        for ((word, _), arg) in words.iter().zip(args) {
            if let ("G" | "F" | "I" | "U" | "B", &Type::Vector(_, width)) = (*word, arg) {
                extent.width = extent.width.min(width);
            }
        }
        pattern.instance(scalar, extent)
    };
    let fitting = patterns(text).filter(|pattern| pattern.params().count() == args.len());
    fitting.filter_map(unify).collect()
}

/// Every signature; those of 16-bit floats only if `half`.
pub fn all(text: &'static str, half: bool) -> Vec<Signature> {
    let mut found = Vec::new();
    for pattern in patterns(text) {
        for (scalar, width, columns) in iproduct!(pattern.scalars(half), 1..=4, 1..=4) {
            let signature = pattern.instance(scalar, Extent { width, columns });
            found.extend(signature.filter(|signature| !found.contains(signature)));
        }
    }
    found
}
