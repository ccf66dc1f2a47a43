//! How a stage's inputs and outputs are wired.

use super::{Binary, Class, Variable};

/// An input or output that WebGPU itself feeds or reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BuiltinValue {
    VertexIndex,
    InstanceIndex,
    ViewIndex,
    Position,
    ClipDistances,
    FrontFacing,
    SampleIndex,
    SampleMask,
    PrimitiveIndex,
    Barycentric,
    FragDepth,
    GlobalInvocationId,
    LocalInvocationId,
    LocalInvocationIndex,
    WorkgroupId,
    NumWorkgroups,
    SubgroupSize,
    SubgroupInvocationId,
    SubgroupId,
    NumSubgroups,
}

impl BuiltinValue {
    pub fn wgsl(self) -> &'static str {
        match self {
            Self::VertexIndex => "vertex_index",
            Self::InstanceIndex => "instance_index",
            Self::ViewIndex => "view_index",
            Self::Position => "position",
            Self::ClipDistances => "clip_distances",
            Self::FrontFacing => "front_facing",
            Self::SampleIndex => "sample_index",
            Self::SampleMask => "sample_mask",
            Self::PrimitiveIndex => "primitive_index",
            Self::Barycentric => "barycentric",
            Self::FragDepth => "frag_depth",
            Self::GlobalInvocationId => "global_invocation_id",
            Self::LocalInvocationId => "local_invocation_id",
            Self::LocalInvocationIndex => "local_invocation_index",
            Self::WorkgroupId => "workgroup_id",
            Self::NumWorkgroups => "num_workgroups",
            Self::SubgroupSize => "subgroup_size",
            Self::SubgroupInvocationId => "subgroup_invocation_id",
            Self::SubgroupId => "subgroup_id",
            Self::NumSubgroups => "num_subgroups",
        }
    }
}

/// What a variable of the language needs beyond its class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Predeclared {
    Plain,
    PointSize,
    PointCoord,
    /// A fragment's position whose `w` is that of clip space, and not its reciprocal.
    ClipW,
    /// A ballot of the lanes whose numbers compare so with the invocation's own.
    LaneMask(Binary),
    /// A fixed-function varying.
    Varying {
        /// The name by which the fragment shader knows it.
        link: &'static str,
        /// Its location when the stages are translated apart.
        location: u32,
        /// The vertex shader's value is clamped to 0..1.
        clamped: bool,
    },
}

/// Where in a pixel a varying is interpolated, if not at its centre.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sampling {
    Centroid,
    Sample,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Interpolation {
    #[default]
    Smooth,
    Flat,
    Linear,
}

/// How a stage input or output is wired.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Varying {
    pub location: Option<u32>,
    pub builtin: Option<BuiltinValue>,
    pub interpolation: Interpolation,
    pub sampling: Option<Sampling>,
    /// The dual-source blending index.
    pub blend_source: Option<u32>,
}

impl Varying {
    /// A block's wiring with what one of its members says for itself.
    pub fn refined(self, member: Option<Varying>) -> Varying {
        let Some(own) = member else { return self };
        Varying {
            location: own.location.or(self.location),
            interpolation: if own.interpolation == Interpolation::Smooth {
                self.interpolation
            } else {
                own.interpolation
            },
            sampling: own.sampling.or(self.sampling),
            ..self
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    Inputs,
    Outputs,
}

impl Side {
    pub fn class_of(self, builtin: BuiltinValue) -> Class {
        self.class(Varying {
            builtin: Some(builtin),
            ..Varying::default()
        })
    }

    pub fn class(self, varying: Varying) -> Class {
        match self {
            Side::Inputs => Class::Input(varying),
            Side::Outputs => Class::Output(varying),
        }
    }

    /// The variable's wiring, if it is on this side.
    pub fn wiring(self, variable: &Variable) -> Option<Varying> {
        match (self, variable.class) {
            (Side::Inputs, Class::Input(varying)) | (Side::Outputs, Class::Output(varying)) => {
                Some(varying)
            }
            _ => None,
        }
    }
}
