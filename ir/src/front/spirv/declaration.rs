//! SPIR-V's types, constants and variables.

use std::collections::HashMap;

use rspirv::dr::{self, Operand};
use rspirv::spirv::{self, Decoration, Op as Code, StorageClass, Word};
use shaderport_webgpu::{Dimension, Format};

use super::{Lowering, id, ids, space, unmodelled};
use crate::code::op::Kind;
use crate::code::types::{Member, Texture, Type};
use crate::code::{Binding, BuiltIn, Interpolation, Modelled, Sampling, Slot, Space, Wire};
use crate::front::item::{Item, Value};

/// An id, or a member of a struct type.
type Decorated = (Word, Option<u32>);

/// What the module says outside its functions.
pub(super) struct Declared<'a> {
    /// Why each declaration that has no item has none. It matters only where it is used.
    pub refused: HashMap<Word, String>,
    types: HashMap<Word, &'a dr::Instruction>,
    decorations: HashMap<(Decorated, Decoration), Option<&'a Operand>>,
    names: HashMap<Decorated, &'a str>,
}

impl<'a> Declared<'a> {
    pub fn new(module: &'a dr::Module) -> Self {
        let decorations = module.annotations.iter().filter_map(|annotation| {
            use Operand::{Decoration, IdRef, LiteralBit32};
            match &annotation.operands[..] {
                [IdRef(id), Decoration(name), rest @ ..] => {
                    Some((((*id, None), *name), rest.first()))
                }
                [IdRef(id), LiteralBit32(member), Decoration(name), rest @ ..] => {
                    Some((((*id, Some(*member)), *name), rest.first()))
                }
                _ => None,
            }
        });
        let names = module.debug_names.iter().filter_map(|named| {
            use Operand::{IdRef, LiteralBit32, LiteralString};
            match &named.operands[..] {
                [IdRef(id), LiteralString(name)] => Some(((*id, None), name.as_str())),
                [IdRef(id), LiteralBit32(member), LiteralString(name)] => {
                    Some(((*id, Some(*member)), name.as_str()))
                }
                _ => None,
            }
        });
        let types = module.types_global_values.iter();
        Self {
            refused: HashMap::new(),
            types: types
                .filter_map(|declared| Some((declared.result_id?, declared)))
                .collect(),
            decorations: decorations.collect(),
            names: names.collect(),
        }
    }

    pub fn is_precise(&self, operation: &dr::Instruction) -> bool {
        (operation.result_id).is_some_and(|id| self.has((id, None), Decoration::NoContraction))
    }

    pub fn name(&self, target: Decorated) -> String {
        self.names.get(&target).copied().unwrap_or("").to_owned()
    }

    fn has(&self, target: Decorated, name: Decoration) -> bool {
        self.decorations.contains_key(&(target, name))
    }

    fn number(&self, target: Decorated, name: Decoration) -> Option<u32> {
        match self.decorations.get(&(target, name))? {
            Some(Operand::LiteralBit32(number)) => Some(*number),
            _ => None,
        }
    }

    fn built_in(&self, target: Decorated) -> Option<spirv::BuiltIn> {
        match self.decorations.get(&(target, Decoration::BuiltIn))? {
            Some(Operand::BuiltIn(name)) => Some(*name),
            _ => None,
        }
    }

    fn get(&self, id: Option<Word>) -> Modelled<&'a dr::Instruction> {
        let found = id.and_then(|id| self.types.get(&id));
        found
            .copied()
            .ok_or_else(|| "a type that is not declared".into())
    }
}

impl Lowering<'_> {
    pub(super) fn declarations(
        &mut self,
        specialized: &dyn Fn(u32) -> Option<f64>,
    ) -> Modelled<()> {
        for mode in &self.module.execution_modes {
            let shader = &mut self.builder.shader;
            match mode.operands.get(1) {
                Some(Operand::ExecutionMode(spirv::ExecutionMode::LocalSize)) => {
                    shader.workgroup = [id(mode, 2)?, id(mode, 3)?, id(mode, 4)?];
                }
                Some(Operand::ExecutionMode(spirv::ExecutionMode::EarlyFragmentTests)) => {
                    shader.tests_early = true;
                }
                _ => {}
            }
        }
        for declaration in &self.module.types_global_values {
            let (Some(name), Some(_)) = (declaration.result_id, declaration.result_type) else {
                continue;
            };
            let declared = match declaration.class.opcode {
                Code::Variable => self.variable(declaration),
                _ => self.constant(declaration, specialized),
            };
            self.declared
                .refused
                .extend(declared.err().map(|cause| (name, cause)));
        }
        Ok(())
    }

    fn constant(
        &mut self,
        declaration: &dr::Instruction,
        specialized: &dyn Fn(u32) -> Option<f64>,
    ) -> Modelled<()> {
        let (target, ty) = (
            (declaration.result_id.unwrap_or(0), None),
            self.result_type(declaration)?,
        );
        let kind = ty.kind();
        let spec_id = self.declared.number(target, Decoration::SpecId);
        let given = spec_id.and_then(specialized);
        let mut scalar = |bits| {
            let bits = given.map_or(bits, |number| kind.bits(number));
            self.builder.constant(kind, kind.number(bits))
        };
        let value = match (declaration.class.opcode, declaration.operands.first()) {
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
            (self.builder).make_overridable(&value, spec_id, &self.declared.name(target));
        }
        if self.declared.built_in(target) == Some(spirv::BuiltIn::WorkgroupSize) {
            let along = |axis: usize| self.builder.size(value.registers[axis]);
            self.builder.shader.workgroup = [0, 1, 2].map(along);
        }
        self.define(declaration, Item::Value(value));
        Ok(())
    }

    pub(super) fn variable(&mut self, declaration: &dr::Instruction) -> Modelled<()> {
        let target = (declaration.result_id.unwrap_or(0), None);
        let (space, ty) = self
            .pointee(declaration.result_type)?
            .ok_or("a variable of no type")?;
        let class = &declaration.operands[0];
        if let Some(mask) = (self.declared.built_in(target)).and_then(|name| self.mask(name)) {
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
        let (declared, own) = (&self.declared, (variable.result_id.unwrap_or(0), None));
        let block = id(declared.get(variable.result_type)?, 1)?;
        let is = |class| variable.operands[0] == Operand::StorageClass(class);
        let number = |name| declared.number(own, name).unwrap_or(0);
        let members = match &ty {
            Type::Struct(members) => members.len() as u32,
            _ => 0,
        };
        let mut parts = (0..members).map(|index| (block, Some(index))).chain([own]);
        let is_storage =
            is(StorageClass::StorageBuffer) || declared.has((block, None), Decoration::BufferBlock);
        let is_read_only = |part| declared.has(part, Decoration::NonWritable);
        let is_writable = match ty.texture() {
            Some(texture) => texture.is_storage,
            None => is_storage && !(0..members).all(|index| is_read_only((block, Some(index)))),
        };
        Ok(Binding {
            is_used: true,
            is_writable: is_writable && !is_read_only(own),
            group: match is(StorageClass::PushConstant) {
                true => Binding::PUSH_CONSTANTS,
                false => number(Decoration::DescriptorSet),
            },
            binding: number(Decoration::Binding),
            element: 0,
            name: declared.name(own),
            type_name: declared.name((block, None)),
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
        let own = (variable.result_id.unwrap_or(0), None);
        let pointee = id(self.declared.get(variable.result_type)?, 1)?;
        let parts: Vec<(Decorated, &Type)> = match &storage.ty {
            Type::Struct(members) => {
                let members = (0..).zip(members.iter());
                members
                    .map(|(index, member)| ((pointee, Some(index)), &member.ty))
                    .collect()
            }
            whole => vec![(own, whole)],
        };
        let (mut wires, mut registers) = (Vec::new(), storage.registers.iter());
        let mut location = self.declared.number(own, Decoration::Location).unwrap_or(0);
        for (target, ty) in parts {
            let has = |name| self.declared.has(target, name) || self.declared.has(own, name);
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
            location = self
                .declared
                .number(target, Decoration::Location)
                .unwrap_or(location);
            let first = self
                .declared
                .number(target, Decoration::Component)
                .unwrap_or(0);
            let name = self.declared.built_in(target);
            for width in name.map_or_else(|| vector_widths(ty), |_| vec![ty.width()]) {
                let slot = match name.map(built_in) {
                    None if self.declared.number(own, Decoration::Index) == Some(1) => {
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
                        name: self.declared.name(target),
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
        match self.declared.get(ty)?.operands[..] {
            [Operand::StorageClass(class), Operand::IdRef(to)] => {
                Ok(Some((space(class)?, self.ty(Some(to), None)?)))
            }
            _ => Ok(None),
        }
    }

    /// A matrix takes its layout from the struct `member` that holds it.
    fn ty(&mut self, name: Option<Word>, member: Option<Decorated>) -> Modelled<Type> {
        let (declaration, own) = (self.declared.get(name)?, (name.unwrap_or(0), None));
        let mut inner = || self.ty(Some(id(declaration, 0)?), member);
        Ok(match declaration.class.opcode {
            Code::TypeVoid => Type::vector(Kind::Uint, 0),
            Code::TypeBool => Type::Scalar(Kind::Bool),
            Code::TypeInt | Code::TypeFloat => Type::Scalar(match ids(declaration, 0)?[..] {
                [32] => Kind::Float,
                [16] => Kind::Half,
                [32, 0] => Kind::Uint,
                [32, _] => Kind::Sint,
                _ => return Err("16-bit integers and 64-bit numbers".into()),
            }),
            Code::TypeVector => Type::vector(inner()?.kind(), id(declaration, 1)? as usize),
            Code::TypeMatrix => {
                let (column, columns) = (inner()?, id(declaration, 1)?);
                let stride = member
                    .and_then(|member| self.declared.number(member, Decoration::MatrixStride));
                let stride = stride.unwrap_or(0);
                match member.is_some_and(|member| self.declared.has(member, Decoration::RowMajor)) {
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
                let stride = self.declared.number(own, Decoration::ArrayStride);
                Type::sequence(item, count, stride.unwrap_or(0))
            }
            Code::TypeStruct => {
                let members = (0..).zip(ids(declaration, 0)?).map(|(index, ty)| {
                    let member = (own.0, Some(index));
                    let offset = self.declared.number(member, Decoration::Offset);
                    Ok(Member {
                        name: self.declared.name(member),
                        offset: offset.unwrap_or(0),
                        ty: self.ty(Some(ty), Some(member))?,
                    })
                });
                Type::Struct(members.collect::<Modelled<_>>()?)
            }
            Code::TypeImage => Type::Handle(Some(texture(declaration, inner()?.kind())?)),
            Code::TypeSampler => Type::Handle(None),
            Code::TypeSampledImage => inner()?,
            _ => return Err(unmodelled(declaration)),
        })
    }
}

fn texture(declaration: &dr::Instruction, kind: Kind) -> Modelled<Texture> {
    let is = |index, value| id(declaration, index).map(|found| found == value);
    let named = |format: &Format| match declaration.operands.get(6) {
        Some(Operand::ImageFormat(declared)) => {
            format!("{declared:?}").eq_ignore_ascii_case(&format.glsl_name().replace('_', ""))
        }
        _ => false,
    };
    Ok(Texture {
        dimension: match (&declaration.operands[1], is(3, 1)?) {
            (Operand::Dim(spirv::Dim::Dim1D), false) => Dimension::D1,
            (Operand::Dim(spirv::Dim::Dim2D), false) => Dimension::D2,
            (Operand::Dim(spirv::Dim::Dim2D), true) => Dimension::D2Array,
            (Operand::Dim(spirv::Dim::Dim3D), _) => Dimension::D3,
            (Operand::Dim(spirv::Dim::DimCube), false) => Dimension::Cube,
            (Operand::Dim(spirv::Dim::DimCube), true) => Dimension::CubeArray,
            _ => return Err("a kind of texture that WebGPU lacks".into()),
        },
        kind,
        is_depth: is(2, 1)?,
        is_multisampled: is(4, 1)?,
        is_storage: is(5, 2)?,
        format: Format::ALL.iter().copied().find(named),
    })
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
