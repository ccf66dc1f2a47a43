//! The built-in functions that both languages define by a formula over scalars.

use super::builder::Builder;
use super::item::Value;
use crate::code::op::Kind::{self, Bool, Float, Half, Sint, Uint};
use crate::code::op::Op::{self, *};
use crate::code::types::{Member, Type};
use crate::code::{Grain, Modelled};

/// How components are packed into a word.
#[derive(Clone, Copy)]
pub(super) enum Packing {
    Unorm,
    Snorm,
    Halves,
}

impl Builder {
    /// A constant of the same kind as `like`.
    pub fn like(&mut self, like: &Value, number: f64) -> Value {
        let kind = like.kind();
        self.constant(kind, kind.number(kind.bits(number)))
    }

    pub fn with_number(&mut self, op: Op, value: &Value, number: f64) -> Value {
        let number = self.like(value, number);
        self.op(op, &[value, &number])
    }

    /// Folds a vector's components from the first on.
    pub fn reduce(&mut self, op: Op, vector: &Value) -> Value {
        let rest = vector.lanes().into_iter().skip(1);
        rest.fold(vector.lane(0), |sum, lane| self.op(op, &[&sum, &lane]))
    }

    pub fn clamp(&mut self, value: &Value, low: &Value, high: &Value) -> Value {
        let raised = self.op(Max, &[value, low]);
        self.op(Min, &[&raised, high])
    }

    pub fn fused(&mut self, a: &Value, b: &Value, c: &Value) -> Value {
        let product = self.op(Multiply, &[a, b]);
        self.op(Add, &[&product, c])
    }

    /// `rounding` is `Floor` for GLSL's `mod` and `Trunc` for WGSL's `%`.
    pub fn float_remainder(&mut self, rounding: Op, a: &Value, b: &Value) -> Value {
        let quotient = self.op(Divide, &[a, b]);
        let whole = self.op(rounding, &[&quotient]);
        let multiple = self.op(Multiply, &[b, &whole]);
        self.op(Subtract, &[a, &multiple])
    }

    pub fn select(&mut self, condition: &Value, accept: &Value, reject: &Value) -> Value {
        let chosen = self.map(Select, accept.kind(), &[condition, accept, reject]);
        let ty = accept.ty.clone();
        Value { ty, ..chosen }
    }

    pub fn dot(&mut self, a: &Value, b: &Value) -> Value {
        let products = self.op(Multiply, &[a, b]);
        self.reduce(Add, &products)
    }

    pub fn length(&mut self, vector: &Value) -> Value {
        let squared = self.dot(vector, vector);
        self.op(Sqrt, &[&squared])
    }

    pub fn distance(&mut self, a: &Value, b: &Value) -> Value {
        let between = self.op(Subtract, &[a, b]);
        self.length(&between)
    }

    pub fn normalize(&mut self, vector: &Value) -> Value {
        let length = self.length(vector);
        self.op(Divide, &[vector, &length])
    }

    pub fn cross(&mut self, a: &Value, b: &Value) -> Value {
        let turned = |of: &Value, by: usize| {
            let lanes = (0..3).map(|lane| of.registers[(lane + by) % 3]);
            Value::vector(of.kind(), lanes.collect())
        };
        let forward = self.op(Multiply, &[&turned(a, 1), &turned(b, 2)]);
        let backward = self.op(Multiply, &[&turned(a, 2), &turned(b, 1)]);
        self.op(Subtract, &[&forward, &backward])
    }

    pub fn reflect(&mut self, incident: &Value, normal: &Value) -> Value {
        let along = self.dot(normal, incident);
        let twice = self.with_number(Multiply, &along, 2.0);
        let back = self.op(Multiply, &[&twice, normal]);
        self.op(Subtract, &[incident, &back])
    }

    pub fn refract(&mut self, incident: &Value, normal: &Value, ratio: &Value) -> Value {
        let (zero, one) = (self.like(ratio, 0.0), self.like(ratio, 1.0));
        let cosine = self.dot(normal, incident);
        let cosine_squared = self.op(Multiply, &[&cosine, &cosine]);
        let sine_squared = self.op(Subtract, &[&one, &cosine_squared]);
        let ratio_squared = self.op(Multiply, &[ratio, ratio]);
        let bent = self.op(Multiply, &[&ratio_squared, &sine_squared]);
        let rest = self.op(Subtract, &[&one, &bent]);
        let root = self.op(Sqrt, &[&rest]);
        let depth = self.fused(ratio, &cosine, &root);
        let inward = self.op(Multiply, &[&depth, normal]);
        let onward = self.op(Multiply, &[ratio, incident]);
        let refracted = self.op(Subtract, &[&onward, &inward]);
        let is_total = self.map(Less, Bool, &[&rest, &zero]);
        self.map(Select, ratio.kind(), &[&is_total, &zero, &refracted])
    }

    pub fn face_forward(&mut self, normal: &Value, incident: &Value, reference: &Value) -> Value {
        let (along, zero) = (self.dot(reference, incident), self.like(normal, 0.0));
        let faces = self.map(Less, Bool, &[&along, &zero]);
        let turned = self.op(Negate, &[normal]);
        self.select(&faces, normal, &turned)
    }

    pub fn width(&mut self, of: &Value, grain: Grain) -> Value {
        let [across, down] = [0, 1].map(|axis| {
            let change = self.derivative(of, axis, grain);
            self.op(Abs, &[&change])
        });
        self.op(Add, &[&across, &down])
    }

    /// `*` as both languages have it: linear algebra where a matrix meets a vector or a matrix.
    pub fn product(&mut self, left: &Value, right: &Value) -> Value {
        let (kind, grids) = (left.kind(), (left.ty.grid(), right.ty.grid()));
        if grids == (None, None) || left.registers.len() == 1 || right.registers.len() == 1 {
            return self.op(Multiply, &[left, right]);
        }
        let rows = match grids.0 {
            Some(_) => columns(&transpose(left)),
            None => vec![left.clone()],
        };
        let mut registers = Vec::new();
        for column in columns(right) {
            registers.extend(rows.iter().map(|row| self.dot(row, &column).first()));
        }
        let ty = match grids {
            (Some((_, rows)), Some((columns, _))) => Type::matrix(kind, columns, rows),
            _ => Type::vector(kind, registers.len()),
        };
        Value { registers, ty }
    }

    pub fn outer_product(&mut self, column: &Value, row: &Value) -> Value {
        let scaled = row.lanes().into_iter();
        let scaled: Vec<_> = scaled.map(|by| self.op(Multiply, &[column, &by])).collect();
        let ty = Type::matrix(column.kind(), scaled.len(), column.registers.len());
        Value::compose(ty, &scaled)
    }

    pub fn determinant(&mut self, matrix: &Value) -> Value {
        let Some((size, _)) = matrix.ty.grid() else {
            return matrix.clone();
        };
        let cofactors = (0..size).map(|row| self.cofactor(matrix, 0, row).first());
        let cofactors = Value::vector(matrix.kind(), cofactors.collect());
        self.dot(&columns(matrix)[0], &cofactors)
    }

    fn cofactor(&mut self, matrix: &Value, column: usize, row: usize) -> Value {
        let size = matrix.registers.len().isqrt();
        let others = (0..size * size).filter(|at| at / size != column && at % size != row);
        let mut minor = Value::vector(
            matrix.kind(),
            others.map(|at| matrix.registers[at]).collect(),
        );
        if size > 2 {
            minor.ty = Type::matrix(matrix.kind(), size - 1, size - 1);
        }
        let determinant = self.determinant(&minor);
        match (column + row) % 2 {
            0 => determinant,
            _ => self.op(Negate, &[&determinant]),
        }
    }

    pub fn inverse(&mut self, matrix: &Value) -> Value {
        let (size, given) = (matrix.registers.len().isqrt(), columns(matrix));
        let cofactors: Vec<_> = match size {
            // As ports write it, WGSL having none, so that their steps have counterparts.
            3 => (0..3)
                .map(|at| self.cross(&given[(at + 1) % 3], &given[(at + 2) % 3]))
                .collect(),
            _ => (0..size * size)
                .map(|at| self.cofactor(matrix, at / size, at % size))
                .collect(),
        };
        let cofactors = Value::compose(matrix.ty.clone(), &cofactors);
        let (one, determinant) = (
            self.like(matrix, 1.0),
            self.dot(&given[0], &columns(&cofactors)[0]),
        );
        let scale = self.op(Divide, &[&one, &determinant]);
        self.op(Multiply, &[&transpose(&cofactors), &scale])
    }

    /// The fraction and the whole part.
    pub fn modf(&mut self, value: &Value) -> [Value; 2] {
        let whole = self.op(Trunc, &[value]);
        [self.op(Subtract, &[value, &whole]), whole]
    }

    /// The significand and the exponent.
    pub fn frexp(&mut self, value: &Value) -> [Value; 2] {
        let exponent = self.map(Exponent, Sint, &[value]);
        let down = self.op(Negate, &[&exponent]);
        [self.op(Ldexp, &[value, &down]), exponent]
    }

    pub fn quantize(&mut self, value: &Value) -> Value {
        let half = self.map(Convert, Half, &[value]);
        self.map(Convert, Float, &[&half])
    }

    pub fn extract_bits(&mut self, word: &Value, offset: &Value, count: &Value) -> Value {
        let field = self.op(ExtractBits, &[word, offset, count]);
        if word.kind() != Sint {
            return field;
        }
        let all = self.constant(Sint, 32.0);
        let spare = self.op(Subtract, &[&all, count]);
        let raised = self.op(ShiftLeft, &[&field, &spare]);
        self.op(ShiftRight, &[&raised, &spare])
    }

    pub fn bitcast(&mut self, value: &Value, to: &Type) -> Modelled<Value> {
        let (from, kind) = (value.kind(), to.kind());
        Ok(match (value.registers.len(), to.width()) {
            _ if from == kind => value.clone(),
            (have, want) if have == want as usize => self.map(Bitcast(from), kind, &[value]),
            (2, 1) => {
                let word = self.pack(Packing::Halves, value);
                self.map(Bitcast(Uint), kind, &[&word])
            }
            (1, 2) => {
                let word = self.map(Bitcast(from), Uint, &[value]);
                let halves = self.unpack(Packing::Halves, 2, &word);
                self.map(Convert, Half, &[&halves])
            }
            _ => return Err("a bit cast between vectors of different lengths".into()),
        })
    }

    pub fn pack(&mut self, packing: Packing, vector: &Value) -> Value {
        let bits = 32 / vector.registers.len();
        let fields = match packing.scale(bits) {
            None => self.map(Bitcast(Half), Uint, &[vector]),
            Some((kind, low, top)) => {
                let (low, high) = (self.like(vector, low), self.like(vector, 1.0));
                let clamped = self.clamp(vector, &low, &high);
                let scaled = self.with_number(Multiply, &clamped, top);
                let rounded = self.op(Round, &[&scaled]);
                self.map(Convert, kind, &[&rounded])
            }
        };
        let count = self.constant(Uint, bits as f64);
        let mut word = self.constant(Uint, 0.0);
        for (order, field) in fields.lanes().iter().enumerate() {
            let offset = self.constant(Uint, (order * bits) as f64);
            word = self.op(InsertBits, &[&word, field, &offset, &count]);
        }
        word
    }

    pub fn unpack(&mut self, packing: Packing, lanes: usize, word: &Value) -> Value {
        let bits = 32 / lanes;
        let scale = packing.scale(bits);
        let offsets = (0..lanes).map(|order| self.constant(Uint, (order * bits) as f64).first());
        let offsets = Value::vector(Uint, offsets.collect());
        let count = self.constant(Uint, bits as f64);
        let word = self.map(Bitcast(Uint), scale.map_or(Uint, |scale| scale.0), &[word]);
        let fields = self.extract_bits(&word, &offsets, &count);
        let Some((_, low, top)) = scale else {
            let halves = self.map(Bitcast(Uint), Half, &[&fields]);
            return self.map(Convert, Float, &[&halves]);
        };
        let floats = self.map(Convert, Float, &[&fields]);
        let scaled = self.with_number(Divide, &floats, top);
        self.with_number(Max, &scaled, low)
    }
}

impl Packing {
    /// A normalised field's kind, its least value, and the integer that stands for 1.
    fn scale(self, bits: usize) -> Option<(Kind, f64, f64)> {
        match self {
            Self::Unorm => Some((Uint, 0.0, f64::from((1 << bits) - 1))),
            Self::Snorm => Some((Sint, -1.0, f64::from((1 << (bits - 1)) - 1))),
            Self::Halves => None,
        }
    }
}

/// A vector is its own one column.
fn columns(of: &Value) -> Vec<Value> {
    let rows = of.ty.grid().map_or(of.registers.len(), |(_, rows)| rows);
    let columns = of.registers.chunks(rows);
    columns
        .map(|column| Value::vector(of.kind(), column.to_vec()))
        .collect()
}

pub(super) fn transpose(matrix: &Value) -> Value {
    let (columns, rows) = matrix.ty.grid().unwrap_or((1, matrix.registers.len()));
    let across = (0..columns * rows).map(|at| matrix.registers[at % columns * rows + at / columns]);
    Value {
        registers: across.collect(),
        ty: Type::matrix(matrix.kind(), rows, columns),
    }
}

/// The two results of `modf` or `frexp` as one value.
pub(super) fn pair(parts: [Value; 2]) -> Value {
    let members = parts.iter().map(|part| Member {
        name: String::new(),
        offset: 0,
        ty: part.ty.clone(),
    });
    Value::compose(Type::Struct(members.collect()), &parts)
}
