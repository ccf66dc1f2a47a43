//! SPIR-V's instructions that make a value, and GLSL's built-in functions.

use rspirv::dr;
use rspirv::spirv::{GlslStd450Op as Function, Op as Code};

use super::module::Operands;
use super::{Lowering, id, ids, unmodelled};
use crate::code::op::Kind::{self, Sint, Uint};
use crate::code::op::Op;
use crate::code::types::Type;
use crate::code::{Action, Atomic, Grain, Modelled};
use crate::front::item::Value;
use crate::front::library::{Packing, pair, transpose};

/// One operation on each component, and the signedness that it reads its operands with.
type Componentwise = (Op, Option<Kind>);

#[rustfmt::skip]
fn instruction_op(code: Code) -> Option<Componentwise> {
    use Code::*;
    Some(match code {
        FAdd | IAdd => (Op::Add, None),
        FSub | ISub => (Op::Subtract, None),
        FMul | IMul | VectorTimesScalar | MatrixTimesScalar => (Op::Multiply, None),
        FNegate | SNegate => (Op::Negate, None),
        FDiv => (Op::Divide, None), SDiv => (Op::Divide, Some(Sint)), UDiv => (Op::Divide, Some(Uint)),
        SMod => (Op::Modulo, Some(Sint)), SRem => (Op::Remainder, Some(Sint)), UMod => (Op::Remainder, Some(Uint)),
        Not | LogicalNot => (Op::Not, None),
        BitwiseAnd | LogicalAnd => (Op::And, None),
        BitwiseOr | LogicalOr => (Op::Or, None),
        BitwiseXor => (Op::Xor, None),
        ShiftLeftLogical => (Op::ShiftLeft, None),
        ShiftRightLogical => (Op::ShiftRight, Some(Uint)), ShiftRightArithmetic => (Op::ShiftRight, Some(Sint)),
        BitCount => (Op::CountBits, None), BitReverse => (Op::ReverseBits, None), BitFieldInsert => (Op::InsertBits, None),
        FOrdEqual | LogicalEqual => (Op::Equal, None), IEqual => (Op::Equal, None),
        FUnordNotEqual | FOrdNotEqual | LogicalNotEqual | INotEqual => (Op::NotEqual, None),
        FOrdLessThan | FOrdGreaterThan => (Op::Less, None),
        SLessThan | SGreaterThan => (Op::Less, Some(Sint)), ULessThan | UGreaterThan => (Op::Less, Some(Uint)),
        FOrdLessThanEqual | FOrdGreaterThanEqual => (Op::LessEqual, None),
        SLessThanEqual | SGreaterThanEqual => (Op::LessEqual, Some(Sint)),
        ULessThanEqual | UGreaterThanEqual => (Op::LessEqual, Some(Uint)),
        IsNan => (Op::IsNan, None), IsInf => (Op::IsInf, None),
        ConvertFToS | ConvertFToU | FConvert => (Op::Convert, None),
        ConvertSToF => (Op::Convert, Some(Sint)), ConvertUToF => (Op::Convert, Some(Uint)),
        _ => return None,
    })
}

#[rustfmt::skip]
fn function_op(function: Function) -> Option<Componentwise> {
    use Function::*;
    let op = match function {
        SMin => return Some((Op::Min, Some(Sint))), UMin => return Some((Op::Min, Some(Uint))),
        SMax => return Some((Op::Max, Some(Sint))), UMax => return Some((Op::Max, Some(Uint))),
        FindSMsb => return Some((Op::HighestBit, Some(Sint))), FindUMsb => return Some((Op::HighestBit, Some(Uint))),
        FindILsb => Op::LowestBit, FAbs | SAbs => Op::Abs, FSign | SSign => Op::Sign,
        FMin | NMin => Op::Min, FMax | NMax => Op::Max,
        Round | RoundEven => Op::Round, Trunc => Op::Trunc, Floor => Op::Floor, Ceil => Op::Ceil, Fract => Op::Fract,
        FMix => Op::Mix, Step => Op::Step, SmoothStep => Op::SmoothStep,
        Sqrt => Op::Sqrt, InverseSqrt => Op::InverseSqrt, Pow => Op::Pow, Ldexp => Op::Ldexp,
        Exp => Op::Exp, Exp2 => Op::Exp2, Log => Op::Log, Log2 => Op::Log2,
        Sin => Op::Sin, Cos => Op::Cos, Tan => Op::Tan, Asin => Op::Asin, Acos => Op::Acos, Atan => Op::Atan, Atan2 => Op::Atan2,
        Sinh => Op::Sinh, Cosh => Op::Cosh, Tanh => Op::Tanh, Asinh => Op::Asinh, Acosh => Op::Acosh, Atanh => Op::Atanh,
        _ => return None,
    };
    Some((op, None))
}

impl Lowering<'_> {
    /// `code` differs from the instruction's own in a specialization constant.
    pub(super) fn operation(
        &mut self,
        code: Code,
        instruction: &dr::Instruction,
    ) -> Modelled<Value> {
        use Code::*;
        let name = format!("{code:?}");
        if name.starts_with("Image") || code == SampledImage {
            return self.image(instruction);
        }
        if name.starts_with("GroupNonUniform") {
            return self.subgroup(instruction);
        }
        if name.starts_with("Atomic") {
            return self.atomic(instruction);
        }
        let ty = self.result_type(instruction)?;
        if let Some((op, mut signedness)) = instruction_op(code) {
            let mut operands = self.values(instruction, 0)?;
            if name.contains("Greater") {
                operands.reverse();
            }
            if matches!(code, IEqual | INotEqual) {
                signedness = Some(operands[0].kind());
            }
            return Ok(self.componentwise((op, signedness), operands, &ty));
        }
        match code {
            ExtInst => self.function_call(instruction, &ty),
            Undef => self.builder.zero(ty),
            Load => {
                let pointer = self.pointer(instruction, 0)?;
                let guard = self.guards.get(&instruction.id(0));
                (self.builder).only_if(guard, pointer.ty.clone(), |builder| builder.load(&pointer))
            }
            ArrayLength => {
                let array = self
                    .builder
                    .member(self.pointer(instruction, 0)?, id(instruction, 1)?)?;
                self.builder.array_length(&array)
            }
            CompositeExtract => {
                let whole = self.value(instruction, 0)?;
                let mut path = ids(instruction, 1)?.into_iter();
                path.try_fold(whole, |whole, index| self.builder.part(&whole, index))
            }
            CompositeInsert => {
                let (part, mut whole) = (self.value(instruction, 0)?, self.value(instruction, 1)?);
                let (mut inner, mut start) = (ty, 0);
                for index in ids(instruction, 2)? {
                    let found = inner.part(index).ok_or("an index past its array")?;
                    (inner, start) = (found.0, start + found.1 as usize);
                }
                whole
                    .registers
                    .splice(start..start + part.registers.len(), part.registers);
                Ok(whole)
            }
            VectorShuffle => {
                let (first, second) = (self.value(instruction, 0)?, self.value(instruction, 1)?);
                let split = first.registers.len() as u32;
                let lanes =
                    ids(instruction, 2)?
                        .into_iter()
                        .map(|lane| match lane.checked_sub(split) {
                            None => self.builder.part(&first, lane),
                            Some(lane) => self.builder.part(&second, lane),
                        });
                Ok(Value::compose(ty, &lanes.collect::<Modelled<Vec<_>>>()?))
            }
            _ => {
                let operands = self.values(instruction, 0)?;
                let value = self.on_values(code, &operands, ty)?;
                value.ok_or_else(|| unmodelled(instruction))
            }
        }
    }

    fn componentwise(
        &mut self,
        (op, signedness): Componentwise,
        mut operands: Vec<Value>,
        ty: &Type,
    ) -> Value {
        for operand in &mut operands {
            if let Some(kind) = signedness.filter(|&kind| kind != operand.kind()) {
                *operand = self
                    .builder
                    .map(Op::Bitcast(operand.kind()), kind, &[operand]);
            }
        }
        self.builder
            .map(op, ty.kind(), &operands.iter().collect::<Vec<_>>())
    }

    fn on_values(&mut self, code: Code, operands: &[Value], ty: Type) -> Modelled<Option<Value>> {
        use Code::*;
        let builder = &mut self.builder;
        let grain = match code {
            DPdxFine | DPdyFine | FwidthFine => Grain::Fine,
            DPdxCoarse | DPdyCoarse | FwidthCoarse => Grain::Coarse,
            _ => Grain::Either,
        };
        Ok(Some(match (code, operands) {
            (CompositeConstruct, parts) => Value::compose(ty, parts),
            (VectorExtractDynamic, [vector, index]) => {
                let vector = builder.addressed(vector)?;
                let lane = builder.element(vector, index)?;
                builder.load(&lane)?
            }
            (VectorInsertDynamic, [vector, component, index]) => {
                let (whole, result) = builder.variable(ty, Some(vector), 0)?;
                let lane = builder.element(whole, index)?;
                builder.store(&lane, component);
                result
            }
            (Select, [condition, accept, reject]) => builder.select(condition, accept, reject),
            (Bitcast, [value]) => builder.bitcast(value, &ty)?,
            (QuantizeToF16, [value]) => builder.quantize(value),
            (FMod, [a, b]) => builder.float_remainder(Op::Floor, a, b),
            (FRem, [a, b]) => builder.float_remainder(Op::Trunc, a, b),
            (VectorTimesMatrix | MatrixTimesVector | MatrixTimesMatrix, [a, b]) => {
                builder.product(a, b)
            }
            (OuterProduct, [column, row]) => builder.outer_product(column, row),
            (Transpose, [matrix]) => transpose(matrix),
            (Dot, [a, b]) => builder.dot(a, b),
            (Any, [vector]) => builder.reduce(Op::Or, vector),
            (All, [vector]) => builder.reduce(Op::And, vector),
            (BitFieldSExtract | BitFieldUExtract, [word, offset, count]) => {
                builder.extract_bits(word, offset, count)
            }
            (IAddCarry, [a, b]) => {
                let sum = builder.op(Op::Add, &[a, b]);
                pair([sum.clone(), builder.map(Op::Less, Uint, &[&sum, a])])
            }
            (ISubBorrow, [a, b]) => {
                pair([Op::Subtract, Op::Less].map(|op| builder.map(op, Uint, &[a, b])))
            }
            (UMulExtended | SMulExtended, [a, b]) => {
                pair([Op::Multiply, Op::MultiplyHigh].map(|op| builder.op(op, &[a, b])))
            }
            (DPdx | DPdxFine | DPdxCoarse, [of]) => builder.derivative(of, 0, grain),
            (DPdy | DPdyFine | DPdyCoarse, [of]) => builder.derivative(of, 1, grain),
            (Fwidth | FwidthFine | FwidthCoarse, [of]) => builder.width(of, grain),
            _ => return Ok(None),
        }))
    }

    fn function_call(&mut self, instruction: &dr::Instruction, ty: &Type) -> Modelled<Value> {
        use Function::*;
        let set = id(instruction, 0)?;
        let is_glsl = self.module.raw.ext_inst_imports.iter().any(|import| {
            import.result_id == Some(set) && import.operands == [dr::Operand::from("GLSL.std.450")]
        });
        let function = Function::from_u32(id(instruction, 1)?).filter(|_| is_glsl);
        let function = function.ok_or("an extension's functions")?;
        if matches!(function, Modf | Frexp) {
            let (value, rest) = (self.value(instruction, 2)?, self.pointer(instruction, 3)?);
            let [first, second] = match function {
                Modf => self.builder.modf(&value),
                _ => self.builder.frexp(&value),
            };
            self.builder.store(&rest, &second);
            return Ok(first);
        }
        let unknown = || format!("the function {function:?}");
        let operands = self.values(instruction, 2).map_err(|_| unknown())?;
        if self.module.name(instruction.result()) == super::CHECKED_INDEX {
            return Ok(self.componentwise((Op::Within, Some(Uint)), operands, ty));
        }
        if let Some(op) = function_op(function) {
            return Ok(self.componentwise(op, operands, ty));
        }
        let builder = &mut self.builder;
        Ok(match (function, &operands[..]) {
            (FClamp | NClamp | SClamp | UClamp, [value, low, high]) => {
                builder.clamp(value, low, high)
            }
            (Radians, [angle]) => builder.with_number(Op::Multiply, angle, 1f64.to_radians()),
            (Degrees, [angle]) => builder.with_number(Op::Multiply, angle, 1f64.to_degrees()),
            (Fma, [a, b, c]) => builder.fused(a, b, c),
            (ModfStruct, [value]) => pair(builder.modf(value)),
            (FrexpStruct, [value]) => pair(builder.frexp(value)),
            (Cross, [a, b]) => builder.cross(a, b),
            (Distance, [a, b]) => builder.distance(a, b),
            (Length, [vector]) => builder.length(vector),
            (Normalize, [vector]) => builder.normalize(vector),
            (FaceForward, [normal, incident, reference]) => {
                builder.face_forward(normal, incident, reference)
            }
            (Reflect, [incident, normal]) => builder.reflect(incident, normal),
            (Refract, [incident, normal, ratio]) => builder.refract(incident, normal, ratio),
            (Determinant, [matrix]) => builder.determinant(matrix),
            (MatrixInverse, [matrix]) => builder.inverse(matrix),
            (PackUnorm4x8 | PackUnorm2x16, [vector]) => builder.pack(Packing::Unorm, vector),
            (PackSnorm4x8 | PackSnorm2x16, [vector]) => builder.pack(Packing::Snorm, vector),
            (PackHalf2x16, [vector]) => builder.pack(Packing::Halves, vector),
            (UnpackUnorm4x8 | UnpackUnorm2x16, [word]) => {
                builder.unpack(Packing::Unorm, ty.width() as usize, word)
            }
            (UnpackSnorm4x8 | UnpackSnorm2x16, [word]) => {
                builder.unpack(Packing::Snorm, ty.width() as usize, word)
            }
            (UnpackHalf2x16, [word]) => builder.unpack(Packing::Halves, 2, word),
            _ => return Err(unknown()),
        })
    }

    fn atomic(&mut self, instruction: &dr::Instruction) -> Modelled<Value> {
        use Code::*;
        let op = match instruction.class.opcode {
            AtomicLoad => return self.operation(Load, instruction),
            AtomicIAdd | AtomicFAddEXT | AtomicIIncrement => Some(Op::Add),
            AtomicISub | AtomicIDecrement => Some(Op::Subtract),
            AtomicSMin | AtomicUMin => Some(Op::Min),
            AtomicSMax | AtomicUMax => Some(Op::Max),
            AtomicAnd => Some(Op::And),
            AtomicOr => Some(Op::Or),
            AtomicXor => Some(Op::Xor),
            AtomicExchange | AtomicCompareExchange | AtomicStore => None,
            _ => return Err(unmodelled(instruction)),
        };
        // The pointer, a scope and memory semantics come first.
        let (value, expected) = match &self.values(instruction, 3)?[..] {
            [] => {
                let kind = self.result_type(instruction)?.kind();
                (self.builder.constant(kind, 1.0), None)
            }
            [value] => (value.clone(), None),
            [_, value, expected] => (value.clone(), Some(expected.first())),
            _ => return Err(unmodelled(instruction)),
        };
        let atomic = Atomic {
            op,
            value: value.first(),
            expected,
        };
        match self.texel_pointers.get(&id(instruction, 0)?).cloned() {
            Some([image, at]) => self.builder.image(
                &image,
                [at.registers, Vec::new()],
                Action::Atomic(atomic),
                value.ty,
            ),
            None => {
                let (on, guard) = (
                    self.pointer(instruction, 0)?,
                    self.guards.get(&instruction.id(0)),
                );
                (self.builder).only_if(guard, on.ty.clone(), |builder| {
                    Ok(builder.atomic(&on, atomic))
                })
            }
        }
    }
}
