//! What a semantic wires an input or an output to.

use super::Checker;
use crate::Stage::{self, *};
use crate::tree::BuiltinValue::*;
use crate::tree::Side::{Inputs, Outputs};
use crate::tree::*;

/// What can have a semantic.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Owner {
    Parameter(VarId),
    Field(StructId, u32),
    Result(FunctionId),
}

/// A parameter, a member or a result.
pub(super) struct Slot {
    pub name: SmolStr,
    pub ty: Type,
    pub origin: Origin,
    pub owner: Owner,
    /// How the structs around it are interpolated.
    pub inherited: Varying,
}

/// What a declaration says of how it is wired.
#[derive(Clone, Default)]
pub(super) struct Wiring {
    /// As it is spelt.
    pub semantic: Option<SmolStr>,
    pub varying: Varying,
    /// The name in `[[vk::builtin(..)]]`.
    pub builtin: Option<SmolStr>,
    pub is_uniform: bool,
}

pub(super) enum Wire {
    /// With its type in WGSL.
    Builtin(BuiltinValue, Type),
    Location(Varying),
    PointSize,
    /// With the feature that WebGPU lacks.
    Missing(String),
}

/// A system value's name without `SV_`, where it is one, and its components in WGSL.
type Row = (&'static str, Stage, Side, BuiltinValue, Scalar, u8);

#[rustfmt::skip]
static SYSTEM_VALUES: &[Row] = &[
    ("VERTEXID", Vertex, Inputs, VertexIndex, Scalar::Uint, 1),
    ("INSTANCEID", Vertex, Inputs, InstanceIndex, Scalar::Uint, 1),
    ("VIEWID", Vertex, Inputs, ViewIndex, Scalar::Uint, 1),
    ("POSITION", Vertex, Outputs, Position, Scalar::Float, 4),
    ("CLIPDISTANCE", Vertex, Outputs, ClipDistances, Scalar::Float, 1),
    ("POSITION", Fragment, Inputs, Position, Scalar::Float, 4),
    ("ISFRONTFACE", Fragment, Inputs, FrontFacing, Scalar::Bool, 1),
    ("SAMPLEINDEX", Fragment, Inputs, SampleIndex, Scalar::Uint, 1),
    ("COVERAGE", Fragment, Inputs, SampleMask, Scalar::Uint, 1),
    ("PRIMITIVEID", Fragment, Inputs, PrimitiveIndex, Scalar::Uint, 1),
    ("VIEWID", Fragment, Inputs, ViewIndex, Scalar::Uint, 1),
    ("BARYCENTRICS", Fragment, Inputs, Barycentric, Scalar::Float, 3),
    ("DEPTH", Fragment, Outputs, FragDepth, Scalar::Float, 1),
    ("DEPTHGREATEREQUAL", Fragment, Outputs, FragDepth, Scalar::Float, 1),
    ("DEPTHLESSEQUAL", Fragment, Outputs, FragDepth, Scalar::Float, 1),
    ("COVERAGE", Fragment, Outputs, SampleMask, Scalar::Uint, 1),
    ("DISPATCHTHREADID", Compute, Inputs, GlobalInvocationId, Scalar::Uint, 3),
    ("GROUPTHREADID", Compute, Inputs, LocalInvocationId, Scalar::Uint, 3),
    ("GROUPINDEX", Compute, Inputs, LocalInvocationIndex, Scalar::Uint, 1),
    ("GROUPID", Compute, Inputs, WorkgroupId, Scalar::Uint, 3),
];

impl Wiring {
    /// The semantic in capitals, and its index.
    pub fn parts(&self) -> Option<(String, u32)> {
        let semantic = self.semantic.as_ref()?;
        let name = semantic.trim_end_matches(|letter: char| letter.is_ascii_digit());
        Some((
            name.to_ascii_uppercase(),
            semantic[name.len()..].parse::<u16>().unwrap_or(0).into(),
        ))
    }

    /// What the other stage knows it by. `TEXCOORD` is `TEXCOORD0`.
    pub fn link(&self) -> Option<SmolStr> {
        self.parts()
            .map(|(name, index)| format!("{name}{index}").into())
    }

    /// The stage that has it as an output, if only one can.
    pub fn stage(&self) -> Option<Stage> {
        match self.parts()?.0.as_str() {
            "SV_POSITION" => Some(Vertex),
            name => (name == "SV_TARGET" || name.starts_with("SV_DEPTH")).then_some(Fragment),
        }
    }

    pub fn wire(&self, stage: Stage, side: Side) -> Wire {
        match self.builtin.as_deref() {
            Some("PointSize") if (stage, side) == (Vertex, Outputs) => return Wire::PointSize,
            Some(other) => return Wire::Missing(format!("built-in `{other}` here")),
            None => {}
        }
        let (name, index) = self.parts().unwrap_or_default();
        let system = name.strip_prefix("SV_");
        let row = SYSTEM_VALUES
            .iter()
            .find(|row| (Some(row.0), row.1, row.2, 0) == (system, stage, side, index));
        match (row, name.as_str(), stage, side) {
            (Some(&(.., builtin, scalar, width)), ..) => {
                Wire::Builtin(builtin, Type::of_width(scalar, width))
            }
            (_, "SV_TARGET" | "COLOR", Fragment, Outputs) => Wire::Location(Varying {
                location: self.varying.location.or(Some(index)),
                ..self.varying
            }),
            (_, "SV_POSITION", Vertex, Inputs) => Wire::Location(self.varying),
            (_, _, Vertex, _) | (_, _, Fragment, Inputs) if system.is_none() => {
                Wire::Location(self.varying)
            }
            _ => Wire::Missing(format!(
                "`{}` {} a {stage} shader",
                self.semantic
                    .as_deref()
                    .unwrap_or("a value with no semantic"),
                if side == Inputs {
                    "going into"
                } else {
                    "coming out of"
                }
            )),
        }
    }
}

impl Checker<'_> {
    pub fn wiring(&self, slot: &Slot) -> Wiring {
        let own = self
            .own
            .wirings
            .get(&slot.owner)
            .cloned()
            .unwrap_or_default();
        let blend_source = own.varying.blend_source;
        Wiring {
            varying: Varying {
                blend_source,
                ..slot.inherited.refined(Some(own.varying))
            },
            ..own
        }
    }

    pub fn members_of(&self, slot: &Slot) -> Option<Vec<Slot>> {
        let Type::Struct(id) = slot.ty else {
            return None;
        };
        let member = |(field, index): (&Field, u32)| Slot {
            name: field.name.clone(),
            ty: field.ty.clone(),
            origin: field.origin,
            owner: Owner::Field(id, index),
            inherited: Varying {
                location: None,
                ..self.wiring(slot).varying
            },
        };
        Some(self.module[id].fields.iter().zip(0..).map(member).collect())
    }

    pub fn parameter_slot(&self, id: VarId) -> Slot {
        let Variable {
            name, ty, origin, ..
        } = &self.module[id];
        Slot {
            name: name.clone(),
            ty: ty.clone(),
            origin: *origin,
            owner: Owner::Parameter(id),
            inherited: Varying::default(),
        }
    }

    pub fn result_slot(&self, id: FunctionId) -> Slot {
        let semantic = self
            .own
            .wirings
            .get(&Owner::Result(id))
            .and_then(|wiring| wiring.semantic.clone());
        let Function { result, origin, .. } = &self.module[id];
        Slot {
            name: semantic.unwrap_or("result".into()),
            ty: result.clone(),
            origin: *origin,
            owner: Owner::Result(id),
            inherited: Varying::default(),
        }
    }
}
