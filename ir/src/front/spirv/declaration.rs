//! SPIR-V's types, constants and variables.

use rspirv::dr::{self, Operand};
use rspirv::spirv::{self, Decoration, ExecutionMode, Op as Code, StorageClass, Word};

use super::module::{Operands, Target};
use super::{Lowering, id, ids, space, unmodelled};
use crate::code::op::Kind;
use crate::code::types::{Member, Type};
use crate::code::{Binding, BuiltIn, Interpolation, Modelled, Sampling, Site, Slot, Space, Wire};
use crate::front::item::{Item, Value};

impl<'a> Lowering<'a> {
    pub(super) fn declarations(&mut self, specialized: &dyn Fn(u32) -> Option<f64>) {
        let (module, shader) = (self.module, &mut self.builder.shader);
        shader.workgroup = module.workgroup();
        shader.tests_early = module.mode(ExecutionMode::EarlyFragmentTests).is_some();
        for declaration in &module.raw.types_global_values {
            let declared = match declaration.op() {
                _ if declaration.result_type.is_none() => continue,
                Code::Variable => self.variable(declaration),
                _ => self.constant(declaration, specialized),
            };
            if let Err(cause) = declared {
                self.refused.insert(declaration.result(), cause);
            }
        }
    }

    fn type_declaration(&self, ty: Option<Word>) -> Modelled<&'a dr::Instruction> {
        let found = ty.and_then(|ty| self.module.global(ty));
        found.ok_or_else(|| "a type that is not declared".into())
    }

    fn constant(
        &mut self,
        declaration: &dr::Instruction,
        specialized: &dyn Fn(u32) -> Option<f64>,
    ) -> Modelled<()> {
        let (target, ty) = (declaration.result(), self.result_type(declaration)?);
        let kind = ty.kind();
        let spec_id = self.module.number(target, Decoration::SpecId);
        let given = spec_id.and_then(specialized);
        let mut scalar = |bits| {
            let bits = given.map_or(bits, |number| kind.bits(number));
            self.builder.constant(kind, kind.number(bits))
        };
        let value = match (declaration.op(), declaration.operands.first()) {
            (Code::Constant | Code::SpecConstant, _) => scalar(id(declaration, 0)?),
            (Code::ConstantTrue | Code::SpecConstantTrue, _) => scalar(1),
            (Code::ConstantFalse | Code::SpecConstantFalse, _) => scalar(0),
            (Code::ConstantComposite | Code::SpecConstantComposite, _) => {
                Value::compose(ty, &self.values(declaration, 0)?)
            }
            (Code::ConstantNull | Code::Undef, _) => self.builder.zero(ty)?,
            (_, Some(&Operand::LiteralSpecConstantOpInteger(code))) => {
                let mut operation = declaration.clone();
                operation.operands.remove(0);
                self.builder.folds = true;
                let value = self.operation(code, &operation);
                self.builder.folds = false;
                value?
            }
            _ => return Err(unmodelled(declaration)),
        };
        if spec_id.is_some() {
            (self.builder).make_overridable(&value, spec_id, self.module.name(target));
        }
        if self.module.built_in(target) == Some(spirv::BuiltIn::WorkgroupSize) {
            let along = |axis: usize| self.builder.size(value.registers[axis]);
            self.builder.shader.workgroup = [0, 1, 2].map(along);
        }
        self.define(declaration, Item::Value(value));
        Ok(())
    }

    pub(super) fn variable(&mut self, declaration: &dr::Instruction) -> Modelled<()> {
        let target = declaration.result();
        let (space, ty) = self
            .pointee(declaration.result_type)?
            .ok_or("a variable of no type")?;
        let class = &declaration.operands[0];
        if let Some(mask) = (self.module.built_in(target)).and_then(|name| self.mask(name)) {
            let pointer = self.builder.addressed(&mask)?;
            self.define(declaration, Item::Pointer(pointer));
            return Ok(());
        }
        let pointer = match space {
            Space::Workgroup => self.builder.shared(ty)?,
            Space::Buffer if !matches!(ty, Type::Struct(_)) => {
                return Err("arrays of buffers".into());
            }
            Space::Buffer | Space::Handle => {
                let declared = self.binding(declaration, ty)?;
                self.builder.resource(space, declared)
            }
            Space::Private if *class == Operand::StorageClass(StorageClass::Input) => {
                let storage = self.builder.fresh(ty)?;
                let wires = self.wires(declaration, &storage, true)?;
                self.builder.shader.inputs.extend(wires);
                self.builder.addressed(&storage)?
            }
            Space::Private => {
                let initial = self.values(declaration, 1)?;
                let (pointer, storage) = self.builder.variable(ty, initial.first(), self.unset)?;
                if *class == Operand::StorageClass(StorageClass::Output) {
                    let wires = self.wires(declaration, &storage, false)?;
                    self.builder.shader.outputs.extend(wires);
                }
                pointer
            }
        };
        self.define(declaration, Item::Pointer(pointer));
        Ok(())
    }

    fn binding(&self, variable: &dr::Instruction, ty: Type) -> Modelled<Binding> {
        let (declared, own) = (self.module, variable.result());
        let block = id(self.type_declaration(variable.result_type)?, 1)?;
        let is = |class| variable.operands[0] == Operand::StorageClass(class);
        let number = |name| declared.number(own, name).unwrap_or(0);
        let members = match &ty {
            Type::Struct(members) => members.len() as u32,
            _ => 0,
        };
        let mut parts = (0..members)
            .map(|index| Target(block, Some(index)))
            .chain([own.into()]);
        let is_storage =
            is(StorageClass::StorageBuffer) || declared.has(block, Decoration::BufferBlock);
        let is_read_only = |part: Target| declared.has(part, Decoration::NonWritable);
        let is_writable = match ty.texture() {
            Some(texture) => texture.is_storage,
            None => is_storage && !(0..members).all(|index| is_read_only((block, index).into())),
        };
        Ok(Binding {
            is_used: true,
            is_writable: is_writable && !is_read_only(own.into()),
            group: match is(StorageClass::PushConstant) {
                true => Binding::PUSH_CONSTANTS,
                false => number(Decoration::DescriptorSet),
            },
            binding: number(Decoration::Binding),
            element: 0,
            name: declared.name(own).into(),
            type_name: declared.name(block).into(),
            site: Site::default(),
            ty,
            is_storage,
            is_coherent: parts.any(|part| {
                declared.has(part, Decoration::Coherent) || declared.has(part, Decoration::Volatile)
            }),
        })
    }

    /// Where each scalar of an input or output is wired.
    fn wires(
        &self,
        variable: &dr::Instruction,
        storage: &Value,
        is_input: bool,
    ) -> Modelled<Vec<Wire>> {
        let (module, own) = (self.module, variable.result());
        let pointee = id(self.type_declaration(variable.result_type)?, 1)?;
        let parts: Vec<(Target, &Type)> = match &storage.ty {
            Type::Struct(members) => {
                let members = (0..).zip(members.iter());
                members
                    .map(|(index, member)| (Target(pointee, Some(index)), &member.ty))
                    .collect()
            }
            whole => vec![(own.into(), whole)],
        };
        let (mut wires, mut registers) = (Vec::new(), storage.registers.iter());
        let mut location = module.number(own, Decoration::Location).unwrap_or(0);
        for (target, ty) in parts {
            let has = |name| module.has(target, name) || module.has(own, name);
            let interpolation = match (has(Decoration::Flat), has(Decoration::NoPerspective)) {
                (true, _) => Interpolation::Flat,
                (_, true) => Interpolation::Linear,
                _ => Interpolation::Perspective,
            };
            let sampling = match (has(Decoration::Sample), has(Decoration::Centroid)) {
                (true, _) => Sampling::Sample,
                (_, true) => Sampling::Centroid,
                _ => Sampling::Center,
            };
            location = (module.number(target, Decoration::Location)).unwrap_or(location);
            let first = module.number(target, Decoration::Component).unwrap_or(0);
            let name = module.built_in(target);
            for width in name.map_or_else(|| vector_widths(ty), |_| vec![ty.width()]) {
                let slot = match name.map(built_in) {
                    None if module.number(own, Decoration::Index) == Some(1) => {
                        Some(Slot::SecondSource)
                    }
                    None => Some(Slot::Location(location)),
                    Some(Err(cause)) if is_input => return Err(cause),
                    // Every vertex shader declares cull distances.
                    Some(name) => name.ok().map(Slot::BuiltIn),
                };
                for (component, &register) in (first..first + width).zip(registers.by_ref()) {
                    wires.extend(slot.map(|slot| Wire {
                        slot,
                        component,
                        kind: ty.kind(),
                        interpolation,
                        sampling,
                        name: module.name(target).into(),
                        site: Site::default(),
                        register,
                    }));
                }
                location += 1;
            }
        }
        Ok(wires)
    }

    pub(super) fn result_type(&mut self, instruction: &dr::Instruction) -> Modelled<Type> {
        self.ty(instruction.result_type, None)
    }

    /// What a type points to, if it is a pointer.
    pub(super) fn pointee(&mut self, ty: Option<Word>) -> Modelled<Option<(Space, Type)>> {
        match self.type_declaration(ty)?.operands[..] {
            [Operand::StorageClass(class), Operand::IdRef(to)] => {
                Ok(Some((space(class)?, self.ty(Some(to), None)?)))
            }
            _ => Ok(None),
        }
    }

    /// A matrix takes its layout from the struct `member` that holds it.
    fn ty(&mut self, name: Option<Word>, member: Option<Target>) -> Modelled<Type> {
        let (declaration, own) = (self.type_declaration(name)?, name.unwrap_or(0));
        let module = self.module;
        let mut inner = || self.ty(Some(id(declaration, 0)?), member);
        Ok(match declaration.op() {
            Code::TypeVoid => Type::vector(Kind::Uint, 0),
            Code::TypeBool | Code::TypeInt | Code::TypeFloat => {
                let kind = module.kind(own);
                Type::Scalar(kind.ok_or("16-bit integers and 64-bit numbers")?)
            }
            Code::TypeVector => Type::vector(inner()?.kind(), id(declaration, 1)? as usize),
            Code::TypeMatrix => {
                let (column, columns) = (inner()?, id(declaration, 1)?);
                let stride = member.and_then(|it| module.number(it, Decoration::MatrixStride));
                let stride = stride.unwrap_or(0);
                match member.is_some_and(|member| module.has(member, Decoration::RowMajor)) {
                    true => {
                        let column =
                            Type::sequence(Type::Scalar(column.kind()), column.width(), stride);
                        Type::sequence(column, columns, 4)
                    }
                    false => Type::sequence(column, columns, stride),
                }
            }
            Code::TypeArray | Code::TypeRuntimeArray => {
                let (item, count) = (inner()?, self.value(declaration, 1).ok());
                let count = count.map_or(0, |count| self.builder.size(count.first()));
                let stride = module.number(own, Decoration::ArrayStride);
                Type::sequence(item, count, stride.unwrap_or(0))
            }
            Code::TypeStruct => {
                let members = (0..).zip(ids(declaration, 0)?).map(|(index, ty)| {
                    let member = Target(own, Some(index));
                    let offset = module.number(member, Decoration::Offset);
                    Ok(Member {
                        name: module.name(member).into(),
                        offset: offset.unwrap_or(0),
                        ty: self.ty(Some(ty), Some(member))?,
                    })
                });
                Type::Struct(members.collect::<Modelled<_>>()?)
            }
            Code::TypeImage => match module.texture(own) {
                None => return Err("a kind of texture that WebGPU lacks".into()),
                texture => Type::Handle(texture),
            },
            Code::TypeSampler => Type::Handle(None),
            Code::TypeSampledImage => inner()?,
            _ => return Err(unmodelled(declaration)),
        })
    }
}

/// The components of each location that a type takes.
fn vector_widths(ty: &Type) -> Vec<u32> {
    match ty {
        Type::Struct(members) => members
            .iter()
            .flat_map(|member| vector_widths(&member.ty))
            .collect(),
        // Only a vector has a stride outside a buffer.
        Type::Sequence {
            item,
            count,
            stride: 0,
        } => vector_widths(item).repeat(*count as usize),
        _ => vec![ty.width()],
    }
}

fn built_in(name: spirv::BuiltIn) -> Modelled<BuiltIn> {
    use spirv::BuiltIn::*;
    Ok(match name {
        Position | FragCoord => BuiltIn::Position,
        VertexIndex | VertexId => BuiltIn::VertexIndex,
        InstanceIndex | InstanceId => BuiltIn::InstanceIndex,
        FrontFacing => BuiltIn::FrontFacing,
        FragDepth => BuiltIn::Depth,
        GlobalInvocationId => BuiltIn::GlobalId,
        LocalInvocationId => BuiltIn::LocalId,
        LocalInvocationIndex => BuiltIn::LocalIndex,
        WorkgroupId => BuiltIn::GroupId,
        NumWorkgroups => BuiltIn::Groups,
        ViewIndex => BuiltIn::ViewIndex,
        PointSize => BuiltIn::PointSize,
        PointCoord => BuiltIn::PointCoord,
        ClipDistance => BuiltIn::ClipDistance,
        PrimitiveId => BuiltIn::PrimitiveIndex,
        SampleId => BuiltIn::SampleIndex,
        SampleMask => BuiltIn::SampleMask,
        SubgroupSize => BuiltIn::SubgroupSize,
        SubgroupLocalInvocationId => BuiltIn::Lane,
        SubgroupId => BuiltIn::SubgroupId,
        NumSubgroups => BuiltIn::Subgroups,
        other => return Err(format!("the built-in {other:?}")),
    })
}
