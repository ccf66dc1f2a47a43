//! Expressions: reads of variables, uniforms and textures, and how values are put together.

use std::rc::Rc;

use naga::{
    AddressSpace, ArraySize, BinaryOperator, Expression, GlobalVariable, Handle, ImageQuery,
    Literal, SampleLevel, Type, TypeInner,
};

use super::statement::{Frame, Interpreter};
use super::value::{Place, Root, Value};
use super::{Form, Number, ReadKind, Symbol, TextureRead, operation};

/// An unrolled filter has thousands of reads, and the first ones tell all that a draft needs.
const MAX_NOTED: usize = 512;

impl<'a> Interpreter<'a> {
    /// The value of an expression that has been emitted, or that needs no emitting.
    pub fn value(&mut self, frame: &mut Frame<'a>, handle: Handle<Expression>) -> Value {
        frame.values[handle.index()]
            .clone()
            .unwrap_or_else(|| self.evaluate(frame, handle))
    }

    /// The value of an expression at module scope.
    pub fn constant(&self, handle: Handle<Expression>) -> Value {
        let expression = &self.module.global_expressions[handle];
        let operands: Vec<Value> = operands(expression)
            .into_iter()
            .map(|operand| self.constant(operand))
            .collect();
        self.construct(expression, &operands)
    }

    pub fn evaluate(&mut self, frame: &mut Frame<'a>, handle: Handle<Expression>) -> Value {
        self.steps += 1;
        let expression = &frame.function.expressions[handle];
        let operands: Vec<Value> = operands(expression)
            .into_iter()
            .map(|operand| self.value(frame, operand))
            .collect();
        let pointer = |root| {
            Value::Pointer(Rc::new(Place {
                root,
                path: Vec::new(),
            }))
        };
        match expression {
            Expression::FunctionArgument(index) => frame.arguments[*index as usize].clone(),
            Expression::LocalVariable(local) => {
                pointer(Root::Slot(frame.first_slot + local.index()))
            }
            Expression::GlobalVariable(global) => match self.module.global_variables[*global].space
            {
                AddressSpace::Private => pointer(Root::Slot(global.index())),
                _ => pointer(Root::Resource(*global)),
            },
            Expression::Load { .. } => self.load(&operands[0]),
            Expression::ImageSample {
                gather,
                sampler,
                level,
                ..
            } => {
                let sampler = self.value(frame, *sampler);
                let read = TextureRead {
                    sampler: Some(self.resource_name(&sampler)),
                    picks_level: match *level {
                        SampleLevel::Auto | SampleLevel::Zero => false,
                        SampleLevel::Exact(level) | SampleLevel::Bias(level) => {
                            self.value(frame, level).known() != Some(0.0)
                        }
                        SampleLevel::Gradient { .. } => true,
                    },
                    ..self.access(
                        gather.map_or(ReadKind::Sample, |_| ReadKind::Gather),
                        &operands,
                    )
                };
                self.read(
                    read,
                    gather.map_or([0, 1, 2, 3], |channel| [channel as usize; 4]),
                )
            }
            Expression::ImageLoad { level, .. } => {
                let read = TextureRead {
                    picks_level: level
                        .is_some_and(|level| self.value(frame, level).known() != Some(0.0)),
                    ..self.access(ReadKind::Load, &operands)
                };
                self.read(read, [0, 1, 2, 3])
            }
            // The bits of a float, as depth is stored for an atomic.
            Expression::Bitcast { ty, .. }
                if self.module.types[*ty].inner == TypeInner::Scalar(naga::Scalar::U32) =>
            {
                let bits = operands[0]
                    .known()
                    .map(|value| f64::from((value as f32).to_bits()));
                bits.map_or_else(
                    || Value::blend(&operands),
                    |bits| Number::constant(bits).into(),
                )
            }
            Expression::ImageQuery {
                query: ImageQuery::Size { .. },
                ..
            } => {
                let texture = self.resource_name(&operands[0]);
                (0..2)
                    .map(|axis| {
                        Number::of(Form::symbol(Symbol::Size(texture.clone(), axis))).into()
                    })
                    .collect()
            }
            Expression::Binary {
                op: BinaryOperator::Multiply,
                ..
            } if operands.iter().any(is_matrix) => Value::blend(&operands),
            Expression::Binary { op, .. } => Value::each(&operands, &mut |pair| {
                self.note_comparison(*op, pair);
                operation::binary(*op, pair[0], pair[1])
            }),
            Expression::Unary { op, .. } => {
                Value::each(&operands, &mut |one| operation::unary(*op, one[0]))
            }
            Expression::As { target, .. } => Value::each(&operands, &mut |one| {
                if matches!(target.kind, naga::ScalarKind::Sint | naga::ScalarKind::Uint) {
                    self.note_rounded(one[0]);
                }
                operation::convert(target.kind, one[0])
            }),
            Expression::Math { fun, .. } if operation::is_followed(*fun) => {
                Value::each(&operands, &mut |arguments| {
                    self.note_call(*fun, arguments);
                    operation::call(*fun, arguments)
                })
            }
            Expression::Select { .. } => {
                Value::each(&operands, &mut |parts| match parts[0].known() {
                    Some(0.0) => parts[2].clone(),
                    Some(_) => parts[1].clone(),
                    None => parts[1].either(parts[2]),
                })
            }
            _ => self.construct(expression, &operands),
        }
    }

    fn construct(&self, expression: &Expression, operands: &[Value]) -> Value {
        match expression {
            Expression::Literal(literal) => literal_value(*literal)
                .map_or_else(Value::unknown, |value| Number::constant(value).into()),
            Expression::Constant(constant) => self.constant(self.module.constants[*constant].init),
            Expression::ZeroValue(_) => Number::constant(0.0).into(),
            Expression::Splat { size, .. } => {
                (0..*size as usize).map(|_| operands[0].clone()).collect()
            }
            Expression::Swizzle { size, pattern, .. } => pattern[..*size as usize]
                .iter()
                .map(|component| operands[0].part(Some(*component as usize)))
                .collect(),
            Expression::AccessIndex { index, .. } => operands[0].part(Some(*index as usize)),
            Expression::Access { .. } => {
                operands[0].part(operands[1].known().map(|index| index as usize))
            }
            Expression::Compose { ty, .. } => match self.module.types[*ty].inner {
                TypeInner::Vector { size, .. } => compose_vector(size as usize, operands),
                _ => operands.iter().cloned().collect(),
            },
            _ => Value::blend(operands),
        }
    }

    fn load(&mut self, pointer: &Value) -> Value {
        let (Value::Pointer(place), Some(state)) = (pointer, &self.state) else {
            return Value::unknown();
        };
        let follow = |whole: Value, path: &[Option<usize>]| {
            path.iter().fold(whole, |value, index| value.part(*index))
        };
        match place.root {
            Root::Slot(slot) => follow(state.slots.get(slot).clone(), &place.path),
            Root::Resource(global) => match self.module.global_variables[global].space {
                AddressSpace::Uniform | AddressSpace::Immediate => match place.path.split_first() {
                    Some((field, rest)) => follow(self.uniform(global, *field), rest),
                    None => self.uniform(global, None),
                },
                AddressSpace::Storage { .. } => {
                    self.flow.buffers_read.insert(self.resource_name(pointer));
                    Value::unknown()
                }
                _ => Value::unknown(),
            },
        }
    }

    /// One field of a uniform block, or all of them.
    fn uniform(&mut self, block: Handle<GlobalVariable>, field: Option<usize>) -> Value {
        let TypeInner::Struct { members, .. } =
            &self.module.types[self.module.global_variables[block].ty].inner
        else {
            return Value::unknown();
        };
        let Some(field) = field else {
            return (0..members.len())
                .map(|field| self.uniform(block, Some(field)))
                .collect();
        };
        let name: Rc<str> = members[field].name.as_deref().unwrap_or_default().into();
        self.flow.uniforms_read.insert(name.clone());
        self.symbols(&name, members[field].ty, &mut 0)
    }

    fn symbols(&self, field: &Rc<str>, ty: Handle<Type>, next: &mut usize) -> Value {
        let mut number = || {
            *next += 1;
            Value::from(Number::of(Form::symbol(Symbol::Uniform(
                field.clone(),
                *next - 1,
            ))))
        };
        match self.module.types[ty].inner {
            TypeInner::Scalar(_) => number(),
            TypeInner::Vector { size, .. } => (0..size as usize).map(|_| number()).collect(),
            TypeInner::Matrix { columns, rows, .. } => (0..columns as usize)
                .map(|_| (0..rows as usize).map(|_| number()).collect::<Value>())
                .collect(),
            TypeInner::Array {
                base,
                size: ArraySize::Constant(size),
                ..
            } if size.get() <= 4 => (0..size.get())
                .map(|_| self.symbols(field, base, next))
                .collect(),
            _ => Value::unknown(),
        }
    }

    /// `operands` are the texture and the coordinate.
    fn access(&self, kind: ReadKind, operands: &[Value]) -> TextureRead {
        plain_access(self.resource_name(&operands[0]), kind, &operands[1])
    }

    pub fn note_store(&mut self, image: Rc<str>, coordinate: &Value) {
        let store = plain_access(image, ReadKind::Load, coordinate);
        if self.flow.stores.len() < MAX_NOTED && !self.flow.stores.contains(&store) {
            self.flow.stores.push(store);
        }
    }

    fn read(&mut self, read: TextureRead, channels: [usize; 4]) -> Value {
        let texture = read.texture.clone();
        if let Some(state) = &mut self.state {
            *state.fetches.entry(texture.clone()).or_default() += 1;
        }
        if self.open_loops > 0 {
            self.flow.fetched_in_open_loop.insert(texture.clone());
        }
        if self.flow.reads_of(&texture).count() < MAX_NOTED && !self.flow.reads.contains(&read) {
            self.flow.reads.push(read);
        }
        let texel = |channel| Number {
            sources: [texture.clone()].into(),
            ..Number::of(Form::symbol(Symbol::Texel(texture.clone(), channel)))
        };
        channels
            .into_iter()
            .map(|channel| texel(channel).into())
            .collect()
    }

    fn note_rounded(&mut self, number: &Number) {
        if self.flow.rounded.len() < MAX_NOTED && !self.flow.rounded.contains(&number.form) {
            self.flow.rounded.push(number.form.clone());
        }
    }

    fn note_extreme(&mut self, pair: &[&Number], smaller: bool) {
        if let Some(texture) = pair[0]
            .raw_texel()
            .filter(|texture| Some(*texture) == pair[1].raw_texel())
        {
            let extremes = self.flow.extremes.entry(texture.clone()).or_default();
            *(if smaller {
                &mut extremes.smaller
            } else {
                &mut extremes.larger
            }) += 1;
        }
    }

    // A search is written `if (candidate < best)`, so `<` counts as picking the smaller.
    fn note_comparison(&mut self, operator: BinaryOperator, pair: &[&Number]) {
        if let (
            BinaryOperator::Greater,
            Some((Symbol::Texel(texture, channel), 1.0, 0.0)),
            Some(0.0),
        ) = (operator, pair[0].form.as_affine(), pair[1].known())
        {
            self.flow
                .tested_above_zero
                .push((texture.clone(), *channel));
        }
        match operator {
            BinaryOperator::Less | BinaryOperator::LessEqual => self.note_extreme(pair, true),
            BinaryOperator::Greater | BinaryOperator::GreaterEqual => {
                self.note_extreme(pair, false)
            }
            _ => {}
        }
    }

    fn note_call(&mut self, function: naga::MathFunction, arguments: &[&Number]) {
        use naga::MathFunction as F;
        match function {
            F::Min | F::Max => self.note_extreme(arguments, function == F::Min),
            F::Floor | F::Ceil | F::Round | F::Trunc => self.note_rounded(arguments[0]),
            F::Tan | F::Sin | F::Cos => {
                for symbol in arguments[0].form.symbols() {
                    if let Symbol::Uniform(field, _) = symbol {
                        self.flow.angles.insert(field.clone());
                    }
                }
            }
            _ => {}
        }
    }
}

fn plain_access(texture: Rc<str>, kind: ReadKind, coordinate: &Value) -> TextureRead {
    TextureRead {
        texture,
        kind,
        coordinate: (0..2)
            .flat_map(|axis| coordinate.part(Some(axis)).numbers())
            .collect(),
        sampler: None,
        picks_level: false,
    }
}

/// The operands whose values matter here.
fn operands(expression: &Expression) -> Vec<Handle<Expression>> {
    match *expression {
        Expression::Compose { ref components, .. } => components.clone(),
        Expression::AccessIndex { base: one, .. }
        | Expression::Splat { value: one, .. }
        | Expression::Swizzle { vector: one, .. }
        | Expression::Load { pointer: one }
        | Expression::ImageQuery { image: one, .. }
        | Expression::Relational { argument: one, .. }
        | Expression::Unary { expr: one, .. }
        | Expression::Derivative { expr: one, .. }
        | Expression::As { expr: one, .. }
        | Expression::Bitcast { expr: one, .. } => vec![one],
        Expression::Access {
            base: first,
            index: second,
        }
        | Expression::Binary {
            left: first,
            right: second,
            ..
        }
        | Expression::ImageSample {
            image: first,
            coordinate: second,
            ..
        }
        | Expression::ImageLoad {
            image: first,
            coordinate: second,
            ..
        } => vec![first, second],
        Expression::Select {
            condition,
            accept,
            reject,
        } => vec![condition, accept, reject],
        Expression::Math {
            arg,
            arg1,
            arg2,
            arg3,
            ..
        } => [Some(arg), arg1, arg2, arg3]
            .into_iter()
            .flatten()
            .collect(),
        _ => Vec::new(),
    }
}

fn literal_value(literal: Literal) -> Option<f64> {
    match literal {
        Literal::F32(value) => Some(value.into()),
        Literal::I32(value) => Some(value.into()),
        Literal::U32(value) => Some(value.into()),
        Literal::Bool(value) => Some(u8::from(value).into()),
        _ => None,
    }
}

fn is_matrix(value: &Value) -> bool {
    matches!(value, Value::Parts(columns) if columns.iter().any(|column| matches!(column, Value::Parts(_))))
}

fn compose_vector(size: usize, operands: &[Value]) -> Value {
    let mut components: Vec<Value> = operands
        .iter()
        .flat_map(Value::numbers)
        .map(Value::from)
        .collect();
    // One number may stand for a whole vector. That is nearly always the first, as in `vec4(color, 1.0)`.
    if let Some(wide) = operands
        .iter()
        .position(|operand| matches!(operand, Value::Number(_)))
    {
        let at = operands[..wide].iter().flat_map(Value::numbers).count();
        let certain = operands
            .iter()
            .filter(|operand| matches!(operand, Value::Number(_)))
            .count()
            == 1;
        if components.len() < size && !certain {
            components = components.iter().map(Value::roughened).collect();
        }
        while components.len() < size {
            components.insert(at, components[at].clone());
        }
    }
    components.into_iter().collect()
}
