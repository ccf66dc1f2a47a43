//! WGSL's expressions and built-in functions.

use naga::{BinaryOperator, Expression, Handle, ImageQuery, Literal, MathFunction, SampleLevel};
use shaderport_webgpu::Dimension;

use super::{Lowering, Scope, kind};
use crate::code::op::{Kind, Op};
use crate::code::types::Type;
use crate::code::{Action, Grain, Level, Modelled, Named, Register};
use crate::front::builder::Builder;
use crate::front::item::{Item, Value};
use crate::front::library::{Packing, pair, transpose};

type Operand = Handle<Expression>;

impl Lowering<'_> {
    /// What no `Emit` covers is a constant or a variable, which needs no code.
    pub(super) fn item(&mut self, scope: &mut Scope<'_>, handle: Operand) -> Modelled<Item> {
        match scope.items.get(&handle) {
            Some(item) => Ok(item.clone()),
            None => self.evaluate(scope, handle),
        }
    }

    pub(super) fn value(&mut self, scope: &mut Scope<'_>, handle: Operand) -> Modelled<Value> {
        self.item(scope, handle)?.value()
    }

    pub(super) fn scalar(
        &mut self,
        scope: &mut Scope<'_>,
        handle: Option<Operand>,
    ) -> Modelled<Option<Register>> {
        handle
            .map(|handle| Ok(self.value(scope, handle)?.first()))
            .transpose()
    }

    pub(super) fn evaluate(&mut self, scope: &mut Scope<'_>, handle: Operand) -> Modelled<Item> {
        let (expressions, outer) = (scope.expressions, (self.builder.site, self.builder.named));
        let span = expressions.get_span(handle);
        // The parts of a declared constant keep the site of its use.
        if span.is_defined() && outer.1.is_none() {
            self.builder.site = match expressions[handle] {
                Expression::Binary { right, .. } => {
                    self.lines.operator(span, expressions.get_span(right))
                }
                Expression::AccessIndex { .. } | Expression::Swizzle { .. } => self.lines.end(span),
                _ => self.lines.start(span),
            };
        }
        match (&expressions[handle], &mut self.builder.named) {
            (Expression::Literal(_), Some(named)) if span.is_defined() => {
                named.site = self.lines.start(span);
            }
            (Expression::Literal(_), None) => self.builder.named = self.lines.constant_in(span),
            (&Expression::Constant(constant), None) => {
                let site = self.lines.start(self.module.constants.get_span(constant));
                self.builder.named = Some(Named { site, value: None });
            }
            _ => {}
        }
        let mut item = self.expression(scope, &expressions[handle]);
        // `let n = in.normal` computes nothing, but it is the line to blame if a step is missing there.
        if let (Expression::AccessIndex { .. }, Ok(Item::Value(value))) =
            (&expressions[handle], &mut item)
            && scope.named.contains(&handle)
            && let width @ 2..=4 = value.ty.width()
            && matches!(value.ty, Type::Sequence { count, .. } if count == width)
        {
            *value = self.builder.swizzle(value, 0..width);
        }
        (self.builder.site, self.builder.named) = outer;
        item
    }

    fn expression(&mut self, scope: &mut Scope<'_>, expression: &Expression) -> Modelled<Item> {
        Ok(match *expression {
            Expression::FunctionArgument(index) => scope.parameters[index as usize].clone(),
            Expression::LocalVariable(local) => Item::Pointer(scope.locals[local.index()].clone()),
            Expression::GlobalVariable(handle) => {
                let global = &self.module.global_variables[handle];
                for binding in &mut self.builder.shader.bindings {
                    binding.is_used |= global.name.as_ref() == Some(&binding.name);
                }
                match self.globals.get(&handle) {
                    Some(item) => item.clone(),
                    None => self.global(handle)?,
                }
            }
            Expression::AccessIndex { base, index } => match self.item(scope, base)? {
                Item::Value(whole) => Item::Value(self.builder.part(&whole, index)?),
                Item::Pointer(whole) => {
                    let part = self.builder.member(whole, index)?;
                    self.reference(part)?
                }
            },
            Expression::Access { base, index } => {
                let index = self.value(scope, index)?;
                match self.item(scope, base)? {
                    Item::Value(whole) => {
                        let whole = self.builder.addressed(&whole)?;
                        let part = self.builder.element(whole, &index)?;
                        Item::Value(self.builder.load(&part)?)
                    }
                    Item::Pointer(whole) => {
                        let part = self.builder.element(whole, &index)?;
                        self.reference(part)?
                    }
                }
            }
            _ => Item::Value(self.computed(scope, expression)?),
        })
    }

    fn computed(&mut self, scope: &mut Scope<'_>, expression: &Expression) -> Modelled<Value> {
        Ok(match *expression {
            Expression::Literal(value) => {
                let (kind, number) = literal(value)?;
                self.builder.constant(kind, number)
            }
            Expression::Constant(constant) => {
                self.global_value(self.module.constants[constant].init)?
            }
            Expression::Override(handle) => self.overridable(handle)?,
            Expression::ZeroValue(ty) => {
                let ty = self.ty(ty)?;
                self.builder.zero(ty)?
            }
            Expression::Compose { ty, ref components } => {
                let parts = components.iter().map(|&part| self.value(scope, part));
                let parts = parts.collect::<Modelled<Vec<_>>>()?;
                Value::compose(self.ty(ty)?, &parts)
            }
            Expression::Splat { size, value } => {
                let value = self.value(scope, value)?;
                Value::vector(value.kind(), vec![value.first(); size as usize])
            }
            Expression::Swizzle {
                size,
                vector,
                pattern,
            } => {
                let vector = self.value(scope, vector)?;
                let pattern = pattern[..size as usize].iter().map(|&lane| lane as u32);
                self.builder.swizzle(&vector, pattern)
            }
            Expression::Load { pointer } => {
                let pointer = self.item(scope, pointer)?.pointer()?;
                self.builder.load(&pointer)?
            }
            Expression::ArrayLength(array) => {
                let array = self.item(scope, array)?.pointer()?;
                self.builder.array_length(&array)?
            }
            Expression::Unary { op, expr } => {
                let op = if op == naga::UnaryOperator::Negate {
                    Op::Negate
                } else {
                    Op::Not
                };
                let operand = self.value(scope, expr)?;
                self.builder.op(op, &[&operand])
            }
            Expression::Binary { op, left, right } => {
                let (left, right) = (self.value(scope, left)?, self.value(scope, right)?);
                binary(&mut self.builder, op, &left, &right)
            }
            Expression::Select {
                condition,
                accept,
                reject,
            } => {
                let condition = self.value(scope, condition)?;
                let (accept, reject) = (self.value(scope, accept)?, self.value(scope, reject)?);
                self.builder.select(&condition, &accept, &reject)
            }
            Expression::Derivative { axis, ctrl, expr } => {
                let grain = match ctrl {
                    naga::DerivativeControl::Coarse => Grain::Coarse,
                    naga::DerivativeControl::Fine => Grain::Fine,
                    naga::DerivativeControl::None => Grain::Either,
                };
                let of = self.value(scope, expr)?;
                match axis {
                    naga::DerivativeAxis::X => self.builder.derivative(&of, 0, grain),
                    naga::DerivativeAxis::Y => self.builder.derivative(&of, 1, grain),
                    naga::DerivativeAxis::Width => self.builder.width(&of, grain),
                }
            }
            Expression::Relational { fun, argument } => {
                use naga::RelationalFunction::*;
                let of = self.value(scope, argument)?;
                match fun {
                    All => self.builder.reduce(Op::And, &of),
                    Any => self.builder.reduce(Op::Or, &of),
                    IsNan => self.builder.map(Op::IsNan, Kind::Bool, &[&of]),
                    IsInf => self.builder.map(Op::IsInf, Kind::Bool, &[&of]),
                }
            }
            Expression::Math {
                fun,
                arg,
                arg1,
                arg2,
                arg3,
            } => {
                let operands = [Some(arg), arg1, arg2, arg3].into_iter().flatten();
                let operands = operands.map(|operand| self.value(scope, operand));
                let operands = operands.collect::<Modelled<Vec<_>>>()?;
                math(&mut self.builder, fun, &operands)?
            }
            Expression::As { expr, target } => {
                let (from, to) = (self.value(scope, expr)?, kind(target)?);
                let op = match (from.kind(), to) {
                    (Kind::Sint | Kind::Uint, Kind::Sint | Kind::Uint) => Op::Bitcast(from.kind()),
                    _ => Op::Convert,
                };
                self.builder.map(op, to, &[&from])
            }
            Expression::Bitcast { expr, ty } => {
                let (from, to) = (self.value(scope, expr)?, self.ty(ty)?);
                self.builder.bitcast(&from, &to)?
            }
            _ => self.image(scope, expression)?,
        })
    }

    /// The coordinates with their layer, and the offset.
    pub(super) fn place(
        &mut self,
        scope: &mut Scope<'_>,
        coordinate: Operand,
        layer: Option<Operand>,
        offset: Option<Operand>,
    ) -> Modelled<[Vec<Register>; 2]> {
        let mut coordinates = self.value(scope, coordinate)?.registers;
        coordinates.extend(self.scalar(scope, layer)?);
        let offset = offset.map(|offset| self.value(scope, offset)).transpose()?;
        Ok([
            coordinates,
            offset.map_or(Vec::new(), |offset| offset.registers),
        ])
    }

    fn image(&mut self, scope: &mut Scope<'_>, expression: &Expression) -> Modelled<Value> {
        let (Expression::ImageSample { image, .. }
        | Expression::ImageLoad { image, .. }
        | Expression::ImageQuery { image, .. }) = *expression
        else {
            return Err("ray queries".into());
        };
        let image = self.value(scope, image)?;
        let Type::Handle(Some(texture)) = image.ty else {
            return Err("a texture that is computed".into());
        };
        let texel = Type::vector(texture.kind, if texture.is_depth { 1 } else { 4 });
        match *expression {
            Expression::ImageSample {
                sampler,
                gather,
                coordinate,
                array_index,
                offset,
                level,
                depth_ref,
                clamp_to_edge: false,
                ..
            } => {
                let mut place = self.place(scope, coordinate, array_index, offset)?;
                // An unsigned layer with its top bit set is past the last, and a signed one before the first.
                if let Some(layer) = array_index
                    .map(|layer| self.value(scope, layer))
                    .transpose()?
                    && layer.kind() == Kind::Uint
                {
                    place[0][texture.axes()] = self
                        .builder
                        .with_number(Op::Min, &layer, i32::MAX.into())
                        .first();
                }
                let spatial = &place[0][..place[0].len() - usize::from(array_index.is_some())];
                let level = match level {
                    SampleLevel::Zero => Level::Zero,
                    SampleLevel::Exact(level) => Level::Exact(self.value(scope, level)?.first()),
                    SampleLevel::Auto => self.builder.implicit_level(spatial, None),
                    SampleLevel::Bias(bias) => {
                        let bias = self.scalar(scope, Some(bias))?;
                        self.builder.implicit_level(spatial, bias)
                    }
                    SampleLevel::Gradient { x, y } => Level::Gradients {
                        along: [
                            self.value(scope, x)?.registers,
                            self.value(scope, y)?.registers,
                        ],
                        bias: None,
                    },
                };
                let result = if gather.is_some() {
                    Type::vector(texel.kind(), 4)
                } else {
                    texel
                };
                let channel = |lane| f64::from(lane as u32);
                let action = Action::Sample {
                    sampler: self.value(scope, sampler)?.first(),
                    level,
                    reference: self.scalar(scope, depth_ref)?,
                    gather: gather
                        .map(|lane| self.builder.constant(Kind::Sint, channel(lane)).first()),
                };
                self.builder.image(&image, place, action, result)
            }
            Expression::ImageLoad {
                coordinate,
                array_index,
                sample,
                level,
                ..
            } => {
                let place = self.place(scope, coordinate, array_index, None)?;
                let (level, sample) = (self.scalar(scope, level)?, self.scalar(scope, sample)?);
                self.builder
                    .image(&image, place, Action::Load { level, sample }, texel)
            }
            Expression::ImageQuery { query, .. } => {
                let axes = match texture.dimension {
                    Dimension::D1 => 1,
                    Dimension::D3 => 3,
                    _ => 2,
                };
                let (action, lanes) = match query {
                    ImageQuery::Size { level } => (Action::Size(self.scalar(scope, level)?), axes),
                    ImageQuery::NumLayers => (Action::Size(None), axes + 1),
                    ImageQuery::NumLevels => (Action::Levels, 1),
                    ImageQuery::NumSamples => (Action::Samples, 1),
                };
                let ty = Type::vector(Kind::Uint, lanes);
                let answer = self.builder.image(&image, Default::default(), action, ty)?;
                Ok(if lanes > axes {
                    answer.lane(axes)
                } else {
                    answer
                })
            }
            _ => Err("textureSampleBaseClampToEdge".into()),
        }
    }
}

fn literal(literal: Literal) -> Modelled<(Kind, f64)> {
    Ok(match literal {
        Literal::F32(number) => (Kind::Float, number.into()),
        Literal::F16(number) => (Kind::Half, number.into()),
        Literal::I32(number) => (Kind::Sint, number.into()),
        Literal::U32(number) => (Kind::Uint, number.into()),
        Literal::Bool(truth) => (Kind::Bool, truth.into()),
        _ => return Err("16-bit integers and 64-bit numbers".into()),
    })
}

fn binary(builder: &mut Builder, operator: BinaryOperator, left: &Value, right: &Value) -> Value {
    use BinaryOperator::*;
    let op = match operator {
        Multiply => return builder.product(left, right),
        Modulo if left.kind().is_float() => return builder.float_remainder(Op::Trunc, left, right),
        Equal => return builder.map(Op::Equal, Kind::Bool, &[left, right]),
        NotEqual => return builder.map(Op::NotEqual, Kind::Bool, &[left, right]),
        Less => return builder.map(Op::Less, Kind::Bool, &[left, right]),
        LessEqual => return builder.map(Op::LessEqual, Kind::Bool, &[left, right]),
        Greater => return builder.map(Op::Less, Kind::Bool, &[right, left]),
        GreaterEqual => return builder.map(Op::LessEqual, Kind::Bool, &[right, left]),
        Add => Op::Add,
        Subtract => Op::Subtract,
        Divide => Op::Divide,
        Modulo => Op::Remainder,
        And | LogicalAnd => Op::And,
        InclusiveOr | LogicalOr => Op::Or,
        ExclusiveOr => Op::Xor,
        ShiftLeft => Op::ShiftLeft,
        ShiftRight => Op::ShiftRight,
    };
    builder.op(op, &[left, right])
}

/// The functions that are one operation on each component.
#[rustfmt::skip]
const COMPONENTWISE: &[(MathFunction, Op)] = {
    use MathFunction as M;
    &[
        (M::Abs, Op::Abs), (M::Sign, Op::Sign), (M::Min, Op::Min), (M::Max, Op::Max),
        (M::Floor, Op::Floor), (M::Ceil, Op::Ceil), (M::Round, Op::Round), (M::Trunc, Op::Trunc),
        (M::Fract, Op::Fract), (M::Mix, Op::Mix), (M::Step, Op::Step), (M::SmoothStep, Op::SmoothStep),
        (M::Sqrt, Op::Sqrt), (M::InverseSqrt, Op::InverseSqrt), (M::Exp, Op::Exp), (M::Exp2, Op::Exp2),
        (M::Log, Op::Log), (M::Log2, Op::Log2), (M::Pow, Op::Pow), (M::Ldexp, Op::Ldexp),
        (M::Sin, Op::Sin), (M::Cos, Op::Cos), (M::Tan, Op::Tan),
        (M::Asin, Op::Asin), (M::Acos, Op::Acos), (M::Atan, Op::Atan), (M::Atan2, Op::Atan2),
        (M::Sinh, Op::Sinh), (M::Cosh, Op::Cosh), (M::Tanh, Op::Tanh),
        (M::Asinh, Op::Asinh), (M::Acosh, Op::Acosh), (M::Atanh, Op::Atanh),
        (M::CountOneBits, Op::CountBits), (M::ReverseBits, Op::ReverseBits), (M::InsertBits, Op::InsertBits),
        (M::FirstTrailingBit, Op::LowestBit), (M::FirstLeadingBit, Op::HighestBit),
    ]
};

fn math(builder: &mut Builder, function: MathFunction, operands: &[Value]) -> Modelled<Value> {
    use MathFunction::*;
    if let Some(&(_, op)) = COMPONENTWISE.iter().find(|entry| entry.0 == function) {
        return Ok(builder.op(op, &operands.iter().collect::<Vec<_>>()));
    }
    Ok(match (function, operands) {
        (Clamp, [value, low, high]) => builder.clamp(value, low, high),
        (Saturate, [value]) => {
            let (low, high) = (builder.like(value, 0.0), builder.like(value, 1.0));
            builder.clamp(value, &low, &high)
        }
        (Radians, [angle]) => builder.with_number(Op::Multiply, angle, 1f64.to_radians()),
        (Degrees, [angle]) => builder.with_number(Op::Multiply, angle, 1f64.to_degrees()),
        (Fma, [a, b, c]) => builder.fused(a, b, c),
        (Modf, [value]) => pair(builder.modf(value)),
        (Frexp, [value]) => pair(builder.frexp(value)),
        (QuantizeToF16, [value]) => builder.quantize(value),
        (Dot, [a, b]) => builder.dot(a, b),
        (Cross, [a, b]) => builder.cross(a, b),
        (Distance, [a, b]) => builder.distance(a, b),
        (Length, [vector]) => builder.length(vector),
        (Normalize, [vector]) => builder.normalize(vector),
        (FaceForward, [normal, incident, reference]) => {
            builder.face_forward(normal, incident, reference)
        }
        (Reflect, [incident, normal]) => builder.reflect(incident, normal),
        (Refract, [incident, normal, ratio]) => builder.refract(incident, normal, ratio),
        (Transpose, [matrix]) => transpose(matrix),
        (Determinant, [matrix]) => builder.determinant(matrix),
        (ExtractBits, [word, offset, count]) => builder.extract_bits(word, offset, count),
        (CountLeadingZeros | CountTrailingZeros, [word]) => {
            let mut bits = builder.map(Op::Bitcast(word.kind()), Kind::Uint, &[word]);
            if function == CountTrailingZeros {
                bits = builder.op(Op::ReverseBits, &[&bits]);
            }
            let highest = builder.map(Op::HighestBit, Kind::Sint, &[&bits]);
            let top = builder.like(word, 31.0);
            builder.op(Op::Subtract, &[&top, &highest])
        }
        (Pack4x8unorm | Pack2x16unorm, [vector]) => builder.pack(Packing::Unorm, vector),
        (Pack4x8snorm | Pack2x16snorm, [vector]) => builder.pack(Packing::Snorm, vector),
        (Pack2x16float, [vector]) => builder.pack(Packing::Halves, vector),
        (Unpack4x8unorm, [word]) => builder.unpack(Packing::Unorm, 4, word),
        (Unpack4x8snorm, [word]) => builder.unpack(Packing::Snorm, 4, word),
        (Unpack2x16unorm, [word]) => builder.unpack(Packing::Unorm, 2, word),
        (Unpack2x16snorm, [word]) => builder.unpack(Packing::Snorm, 2, word),
        (Unpack2x16float, [word]) => builder.unpack(Packing::Halves, 2, word),
        _ => return Err(format!("the function {function:?}")),
    })
}
