//! Well-typed expressions with side effects, printed with no more parentheses than GLSL needs.
//!
//! They stay well defined by lending each variable: between two sequence points it is either read
//! by any operand or belongs to one. Floats stay small whole numbers, so that rounding plays no part.

use super::Tape;

#[derive(Clone, Copy, PartialEq)]
pub enum Type {
    Int,
    Uint,
    Bool,
    Float,
    Ivec2,
    Vec2,
}

use Type::*;

pub const TYPES: [Type; 8] = [Int, Int, Int, Ivec2, Uint, Bool, Float, Vec2];

const VARIABLES: [&str; 11] = [
    "a", "b", "u", "p", "f", "v", "w", "g", "list", "pair", "trace",
];
const TRACE: u16 = 1 << 10;

/// `#` stands for an index that is computed.
#[rustfmt::skip]
const PLACES: &[(Type, &str)] = &[
    (Int, "a"), (Int, "b"), (Int, "trace"), (Int, "v.y"), (Int, "w[# & 1]"), (Int, "list[# & 3]"), (Int, "list[2]"),
    (Int, "pair.n"), (Int, "pair.v[# & 1]"), (Int, "v.zx.y"), (Uint, "u"), (Bool, "p"), (Float, "f"), (Float, "g.y"),
    (Ivec2, "w"), (Ivec2, "w.yx"), (Ivec2, "v.zx"), (Ivec2, "pair.v"), (Ivec2, "pair.v.yx"), (Vec2, "g"), (Vec2, "g.yx"),
];

// How tightly an expression binds.
pub const ASSIGNMENT: u8 = 1;
const TERNARY: u8 = 2;
const BIT_AND: u8 = 8;
const UNARY: u8 = 14;
const POSTFIX: u8 = 15;

const INTEGER_OPERATORS: [(&str, u8); 6] = [
    ("+", 12),
    ("-", 12),
    ("*", 13),
    ("&", BIT_AND),
    ("|", 6),
    ("^", 7),
];
const COMPARISONS: [(&str, u8); 6] = [
    ("<", 10),
    (">", 10),
    ("<=", 10),
    (">=", 10),
    ("==", 9),
    ("!=", 9),
];

/// Forms whose operands are all arguments, with the types of those.
#[rustfmt::skip]
const CALLS: &[(Type, &str, &[Type])] = &[
    (Int, "int(#)", &[Bool]), (Int, "int(#)", &[Uint]), (Int, "int(#)", &[Float]), (Int, "min(#, #)", &[Int, Int]),
    (Int, "(#).y", &[Ivec2]), (Int, "(#)[(#) & 1]", &[Ivec2, Int]), (Int, "int[](#, #)[(#) & 1]", &[Int, Int, Int]),
    (Int, "Pair(#, #).v.x", &[Int, Ivec2]), (Int, "(((#) & 255) / (((#) & 7) + 1))", &[Int, Int]),
    (Int, "(((#) & 255) % (((#) & 7) + 1))", &[Int, Int]), (Int, "mix(#, #, #)", &[Int, Int, Bool]),
    (Uint, "uint(#)", &[Int]), (Uint, "((#) / ((#) | 1u))", &[Uint, Uint]), (Uint, "max(#, #)", &[Uint, Uint]),
    (Uint, "((#) + (#))", &[Uint, Int]), (Bool, "bool(#)", &[Int]), (Bool, "any(lessThan(#, #))", &[Ivec2, Ivec2]),
    (Bool, "((#) == (#))", &[Ivec2, Ivec2]), (Bool, "(Pair(#, #) != Pair(1, ivec2(#)))", &[Int, Ivec2, Int]),
    (Float, "float((#) & 15)", &[Int]), (Float, "clamp((#) - (#), -9.0, 9.0)", &[Float, Float]),
    (Float, "clamp((#) * ((#) & 3), -9, 9)", &[Float, Int]), (Float, "mod(#, 4.0)", &[Float]),
    (Float, "clamp(dot(#, vec2(1, -2)), -9.0, 9.0)", &[Vec2]), (Float, "step(#, #)", &[Float, Float]),
    (Ivec2, "ivec2(#, #)", &[Int, Int]), (Ivec2, "ivec2(#)", &[Int]), (Ivec2, "ivec2(#)", &[Vec2]),
    (Ivec2, "(#).yx", &[Ivec2]), (Ivec2, "(#).xx", &[Int]), (Ivec2, "max(#, #)", &[Ivec2, Int]),
    (Ivec2, "ivec2(ivec3(#, #))", &[Bool, Ivec2]), (Vec2, "vec2(#, #)", &[Float, Bool]),
    (Vec2, "clamp(mat2(#) * (#), -9.0, 9.0)", &[Float, Vec2]), (Vec2, "min(#, #)", &[Vec2, Float]),
    (Vec2, "clamp((mat2(#, 1, 2) + (#))[1], -9.0, 9.0)", &[Vec2, Float]),
];

/// Each reads whole texels, so that filtering rounds nothing.
#[rustfmt::skip]
const READS: &[(Type, &str, &[Type])] = &[
    (Int, "level(texelFetch(colors, (#) & 7, (#) & 1).g)", &[Ivec2, Int]), (Int, "through(colors, #)", &[Ivec2]),
    (Int, "texelFetch(numbers, ivec3((#) & 7, (#) & 1), 1)[(#) & 3]", &[Ivec2, Int, Int]),
    (Int, "level(textureLodOffset(colors, centre(#), 0.0, ivec2(2, 1)).r)", &[Ivec2]),
    (Int, "level(textureProjLod(colors, vec3(centre(#), 1) * 2.0, 0.0).a)", &[Ivec2]),
    (Int, "level(textureGatherOffset(colors, centre(#) + 0.004, (#) & 3, 1).w)", &[Ivec2, Ivec2]),
    (Ivec2, "textureLod(numbers, vec3(centre(#), (#) & 1), 0.0).zx", &[Ivec2, Int]),
    (Ivec2, "textureSize(colors, (#) & 1)", &[Int]), (Ivec2, "texelFetchOffset(numbers, ivec3((#) & 3, 2), 0, ivec2(1)).xy", &[Ivec2]),
];

/// The variables that an expression may read and write, one bit each.
#[derive(Clone, Copy)]
pub struct Loan {
    read: u16,
    write: u16,
}

impl Loan {
    pub const ALL: Self = Self {
        read: !0,
        write: !0,
    };

    fn without(self, variables: u16) -> Self {
        Self {
            read: self.read & !variables,
            write: self.write & !variables,
        }
    }
}

pub struct Generator<'a> {
    pub tape: Tape<'a>,
    /// How many helpers are declared by now.
    pub helpers: usize,
    /// It may read the textures of `draws`, and discard.
    pub in_fragment: bool,
}

fn variable_of(place: &str) -> u16 {
    let name = place.split(['.', '[']).next();
    1 << VARIABLES
        .iter()
        .position(|variable| Some(*variable) == name)
        .unwrap()
}

impl Generator<'_> {
    /// An expression that binds at least as tightly as `context`.
    pub fn expression(&mut self, ty: Type, loan: Loan, depth: u32, context: u8) -> String {
        let compound = depth
            .checked_sub(1)
            .and_then(|depth| self.compound(ty, loan, depth));
        let (text, binds) = compound.unwrap_or_else(|| (self.leaf(ty, loan), POSTFIX));
        if binds < context {
            format!("({text})")
        } else {
            text
        }
    }

    fn leaf(&mut self, ty: Type, loan: Loan) -> String {
        let read_only = Loan { write: 0, ..loan };
        let variable = (self.tape.below(4) < 3).then(|| self.place(ty, loan.read, read_only, 0));
        variable
            .flatten()
            .map(|(place, _)| place)
            .unwrap_or_else(|| {
                let literals: &[&str] = match ty {
                    Int => &["1", "0", "2", "7", "(-3)", "0x7FFFFFFF", "1000003"],
                    Uint => &["1u", "0u", "5u", "0xFFFFFFFEu"],
                    Bool => &["true", "false"],
                    Float => &["1.0", "0.", "3e0"],
                    Ivec2 => &["ivec2(1, 2)", "ivec2(0)"],
                    Vec2 => &["vec2(1, -2)"],
                };
                self.tape.pick(literals).into()
            })
    }

    /// Something of type `ty` inside one of `variables`, and that variable. Its index borrows from `loan`.
    fn place(&mut self, ty: Type, variables: u16, loan: Loan, depth: u32) -> Option<(String, u16)> {
        let places: Vec<_> = PLACES
            .iter()
            .filter(|(of, place)| *of == ty && variables & variable_of(place) != 0)
            .collect();
        let (_, place) = places.get(self.tape.below(places.len()))?;
        let variable = variable_of(place);
        if !place.contains('#') {
            return Some((place.to_string(), variable));
        }
        let index = self.expression(Int, loan.without(variable), depth, BIT_AND);
        Some((place.replace('#', &index), variable))
    }

    /// Two loans for operands whose order is not fixed.
    fn split(&mut self, loan: Loan) -> (Loan, Loan) {
        let mut bits = || (self.tape.below(256) * 0x101) as u16 & loan.write;
        let (owned, on_left) = (bits() | bits().rotate_left(3), bits());
        let owned = owned & loan.write;
        let side = |own: u16| Loan {
            read: loan.read & !(owned & !own),
            write: owned & own,
        };
        (side(on_left), side(!on_left))
    }

    fn compound(&mut self, ty: Type, loan: Loan, depth: u32) -> Option<(String, u8)> {
        Some(match self.tape.below(14) {
            0 => return None,
            1..=4 => return self.operator(ty, loan, depth),
            5 | 6 => (self.builtin(ty, loan, depth), POSTFIX),
            7 | 8 => (self.assignment(ty, loan, depth)?, ASSIGNMENT),
            9 if ty != Bool => {
                let (place, _) = self.place(ty, loan.write, loan, depth)?;
                let (form, binds) = self.tape.pick(&[
                    ("#++", POSTFIX),
                    ("#--", POSTFIX),
                    ("++#", UNARY),
                    ("--#", UNARY),
                ]);
                (form.replace('#', &place), binds)
            }
            10 => {
                let test = self.expression(Bool, loan, depth, TERNARY + 1);
                let [yes, no] = [(); 2].map(|()| self.expression(ty, loan, depth, TERNARY));
                (format!("{test} ? {yes} : {no}"), TERNARY)
            }
            11 => {
                let first = self.effect(loan, depth);
                (
                    format!("{first}, {}", self.expression(ty, loan, depth, ASSIGNMENT)),
                    0,
                )
            }
            _ if ty == Int => (self.call(loan, depth)?, POSTFIX),
            _ => return self.operator(ty, loan, depth),
        })
    }

    fn operator(&mut self, ty: Type, loan: Loan, depth: u32) -> Option<(String, u8)> {
        let (mut left_loan, mut right_loan) = self.split(loan);
        let (mut left, mut right) = (ty, ty);
        let (operator, binds) = match (ty, self.tape.below(6)) {
            (_, 5) | (Float | Vec2, _) => {
                let sign = match ty {
                    Bool => "!",
                    Float | Vec2 => "-",
                    _ => self.tape.pick(&["-", "~", "+"]),
                };
                return Some((
                    format!("{sign} {}", self.expression(ty, loan, depth, UNARY)),
                    UNARY,
                ));
            }
            (Bool, 0 | 1) => {
                left = self.tape.pick(&[Int, Uint, Float]);
                right = left;
                self.tape.pick(&COMPARISONS)
            }
            (Bool, 2) => self.tape.pick(&[("^^", 4), ("==", 9)]),
            (Bool, _) => {
                (left_loan, right_loan) = (loan, loan);
                self.tape.pick(&[("&&", 5), ("||", 3)])
            }
            (_, 4) => {
                let value = self.expression(ty, left_loan, depth, 11);
                let count = self.expression(Int, right_loan, depth, BIT_AND);
                return Some((
                    format!("{value} {} ({count} & 15)", self.tape.pick(&["<<", ">>"])),
                    11,
                ));
            }
            (Ivec2, _) => {
                (left, right) = self
                    .tape
                    .pick(&[(Ivec2, Ivec2), (Ivec2, Int), (Int, Ivec2)]);
                self.tape.pick(&INTEGER_OPERATORS)
            }
            _ => self.tape.pick(&INTEGER_OPERATORS),
        };
        let left = self.expression(left, left_loan, depth, binds);
        let right = self.expression(right, right_loan, depth, binds + 1);
        Some((format!("{left} {operator} {right}"), binds))
    }

    fn builtin(&mut self, ty: Type, mut loan: Loan, depth: u32) -> String {
        let reads = READS.iter().filter(|_| self.in_fragment);
        let forms: Vec<_> = CALLS
            .iter()
            .chain(reads)
            .filter(|(of, ..)| *of == ty)
            .collect();
        let (_, form, operands) = self.tape.pick(&forms);
        let mut text = form.to_string();
        for (index, operand) in operands.iter().enumerate() {
            let mut own = loan;
            if index + 1 < operands.len() {
                (own, loan) = self.split(loan);
            }
            text = text.replacen('#', &self.expression(*operand, own, depth, ASSIGNMENT), 1);
        }
        text
    }

    fn assignment(&mut self, ty: Type, loan: Loan, depth: u32) -> Option<String> {
        let (index_loan, value_loan) = self.split(loan);
        let (place, variable) = self.place(ty, loan.write, index_loan, depth)?;
        let operator = match ty {
            Bool => "=",
            Float | Vec2 => self.tape.pick(&["=", "-="]),
            _ => self.tape.pick(&["=", "=", "+=", "-=", "*=", "^=", "|="]),
        };
        let value_loan = Loan {
            read: value_loan.read | variable,
            write: value_loan.write & !variable,
        };
        let value_type = if ty == Ivec2 && operator != "=" {
            self.tape.pick(&[Ivec2, Int])
        } else {
            ty
        };
        let value = self.expression(value_type, value_loan, depth, ASSIGNMENT);
        Some(match (ty, operator) {
            (Float | Vec2, "-=") => format!("{place} -= sign({value})"),
            _ => format!("{place} {operator} {value}"),
        })
    }

    /// A call of a function that writes `trace`, and for a helper two of its arguments as well.
    fn call(&mut self, loan: Loan, depth: u32) -> Option<String> {
        if loan.write & TRACE == 0 {
            return None;
        }
        let Some(helper) = self.tape.below(self.helpers + 1).checked_sub(1) else {
            return Some(format!(
                "note({})",
                self.expression(Int, loan, depth, ASSIGNMENT)
            ));
        };
        let (index_loan, rest) = self.split(loan);
        // Mesa 22.3 evaluates the index of an output again after the call, which GLSL forbids.
        let index_loan = index_loan.without(TRACE);
        let (inout, first) = self.place(Int, loan.write, index_loan, depth)?;
        let (out, second) = self.place(Ivec2, loan.write & !first, index_loan, 0)?;
        let mut words = inout.split(|letter: char| !letter.is_alphanumeric());
        if words.any(|word| VARIABLES.contains(&word) && variable_of(word) == second) {
            return None;
        }
        let (value_loan, flag_loan) = self.split(Loan {
            write: rest.write & !(first | second),
            ..rest
        });
        let value = self.expression(Int, value_loan, depth, ASSIGNMENT);
        let flag = self.expression(Bool, flag_loan, depth, ASSIGNMENT);
        Some(format!("helper{helper}({value}, {inout}, {out}, {flag})"))
    }

    /// An expression that is evaluated for what it changes.
    pub fn effect(&mut self, loan: Loan, depth: u32) -> String {
        let ty = self.tape.pick(&TYPES);
        let effect = match self.tape.below(8) {
            0..=4 => self.assignment(ty, loan, depth),
            5 => self.call(loan, depth),
            6 => self.swap(loan, depth),
            _ => None,
        };
        effect.unwrap_or_else(|| self.expression(ty, loan, depth, ASSIGNMENT))
    }

    fn swap(&mut self, loan: Loan, depth: u32) -> Option<String> {
        let (left_loan, right_loan) = self.split(loan);
        let (left, _) = self.place(Int, left_loan.write, left_loan, depth)?;
        let (right, _) = self.place(Int, right_loan.write, right_loan, depth)?;
        Some(format!("swap({left}, {right})"))
    }
}
