//! The built-in variables. Each is declared when a shader first names it.

use crate::Stage::{self, Compute, Fragment, Vertex};
use crate::front::glsl::type_named;
use crate::tree::BuiltinValue::{self, *};
use crate::tree::{
    Binary, Class, Field, Module, Predeclared, Side, Struct, Symbol, Type, Variable, Varying,
};
use Wiring::*;

#[derive(Clone, Copy)]
enum Wiring {
    In(BuiltinValue),
    Out(BuiltinValue),
    /// A fixed-function attribute or fragment output, with its customary location.
    Located(Side, u32),
    /// A fixed-function varying: an output of the vertex shader, and an input of the fragment shader.
    Passed(Predeclared),
    Uniform,
    /// Nothing in WebGPU feeds it or reads it.
    Unwired(Predeclared),
}

const fn passed(link: &'static str, location: u32, clamped: bool) -> Wiring {
    Passed(Predeclared::Varying {
        link,
        location,
        clamped,
    })
}

const TEX_COORD: Wiring = passed("gl_TexCoord", 0, false);
const COLOR: Wiring = passed("gl_Color", 8, true);
const SECONDARY_COLOR: Wiring = passed("gl_SecondaryColor", 9, true);
const FOG: Wiring = passed("gl_FogFragCoord", 10, false);

/// A name, the stages that have it, its type (`[]` for an array sized by its use) and its wiring.
#[rustfmt::skip]
static TABLE: &[(&str, &[Stage], &str, Wiring)] = &[
    ("gl_VertexIndex", &[Vertex], "int", In(VertexIndex)),
    ("gl_VertexID", &[Vertex], "int", In(VertexIndex)),
    ("gl_InstanceIndex", &[Vertex], "int", In(InstanceIndex)),
    ("gl_InstanceID", &[Vertex], "int", In(InstanceIndex)),
    ("gl_ViewIndex", &[Vertex, Fragment], "int", In(ViewIndex)),
    ("gl_ViewID_OVR", &[Vertex, Fragment], "uint", In(ViewIndex)),
    ("gl_Position", &[Vertex], "vec4", Out(Position)),
    ("gl_ClipDistance", &[Vertex], "float[]", Out(ClipDistances)),
    ("gl_PointSize", &[Vertex], "float", Unwired(Predeclared::PointSize)),

    ("gl_FragCoord", &[Fragment], "vec4", In(Position)),
    ("gl_FrontFacing", &[Fragment], "bool", In(FrontFacing)),
    ("gl_SampleID", &[Fragment], "int", In(SampleIndex)),
    ("gl_SampleMaskIn", &[Fragment], "int[1]", In(SampleMask)),
    ("gl_PrimitiveID", &[Fragment], "int", In(PrimitiveIndex)),
    ("gl_BaryCoordEXT", &[Fragment], "vec3", In(Barycentric)),
    ("gl_BaryCoordNV", &[Fragment], "vec3", In(Barycentric)),
    ("gl_PointCoord", &[Fragment], "vec2", Unwired(Predeclared::PointCoord)),
    ("gl_FragDepth", &[Fragment], "float", Out(FragDepth)),
    ("gl_FragDepthEXT", &[Fragment], "float", Out(FragDepth)),
    ("gl_SampleMask", &[Fragment], "int[1]", Out(SampleMask)),
    ("gl_FragColor", &[Fragment], "vec4", Located(Side::Outputs, 0)),
    ("gl_FragData", &[Fragment], "vec4[]", Located(Side::Outputs, 0)),

    ("gl_GlobalInvocationID", &[Compute], "uvec3", In(GlobalInvocationId)),
    ("gl_LocalInvocationID", &[Compute], "uvec3", In(LocalInvocationId)),
    ("gl_LocalInvocationIndex", &[Compute], "uint", In(LocalInvocationIndex)),
    ("gl_WorkGroupID", &[Compute], "uvec3", In(WorkgroupId)),
    ("gl_NumWorkGroups", &[Compute], "uvec3", In(NumWorkgroups)),
    ("gl_SubgroupSize", &[Fragment, Compute], "uint", In(SubgroupSize)),
    ("gl_SubgroupInvocationID", &[Fragment, Compute], "uint", In(SubgroupInvocationId)),
    ("gl_SubGroupSizeARB", &[Fragment, Compute], "uint", In(SubgroupSize)),
    ("gl_SubGroupInvocationARB", &[Fragment, Compute], "uint", In(SubgroupInvocationId)),
    ("gl_SubgroupEqMask", &[Fragment, Compute], "uvec4", Unwired(Predeclared::LaneMask(Binary::Equal))),
    ("gl_SubgroupLtMask", &[Fragment, Compute], "uvec4", Unwired(Predeclared::LaneMask(Binary::Less))),
    ("gl_SubgroupLeMask", &[Fragment, Compute], "uvec4", Unwired(Predeclared::LaneMask(Binary::LessEqual))),
    ("gl_SubgroupGtMask", &[Fragment, Compute], "uvec4", Unwired(Predeclared::LaneMask(Binary::Greater))),
    ("gl_SubgroupGeMask", &[Fragment, Compute], "uvec4", Unwired(Predeclared::LaneMask(Binary::GreaterEqual))),
    ("gl_SubgroupID", &[Compute], "uint", In(SubgroupId)),
    ("gl_NumSubgroups", &[Compute], "uint", In(NumSubgroups)),

    ("gl_Vertex", &[Vertex], "vec4", Located(Side::Inputs, 0)),
    ("gl_Normal", &[Vertex], "vec3", Located(Side::Inputs, 2)),
    ("gl_Color", &[Vertex], "vec4", Located(Side::Inputs, 3)),
    ("gl_MultiTexCoord0", &[Vertex], "vec4", Located(Side::Inputs, 8)),
    ("gl_MultiTexCoord1", &[Vertex], "vec4", Located(Side::Inputs, 9)),
    ("gl_MultiTexCoord2", &[Vertex], "vec4", Located(Side::Inputs, 10)),
    ("gl_MultiTexCoord3", &[Vertex], "vec4", Located(Side::Inputs, 11)),
    ("gl_MultiTexCoord4", &[Vertex], "vec4", Located(Side::Inputs, 12)),
    ("gl_MultiTexCoord5", &[Vertex], "vec4", Located(Side::Inputs, 13)),
    ("gl_MultiTexCoord6", &[Vertex], "vec4", Located(Side::Inputs, 14)),
    ("gl_MultiTexCoord7", &[Vertex], "vec4", Located(Side::Inputs, 15)),
    ("gl_SecondaryColor", &[Vertex], "vec4", Located(Side::Inputs, 4)),
    ("gl_FogCoord", &[Vertex], "float", Located(Side::Inputs, 5)),
    ("gl_FrontSecondaryColor", &[Vertex], "vec4", SECONDARY_COLOR),
    ("gl_FogFragCoord", &[Vertex], "float", FOG),
    ("gl_SecondaryColor", &[Fragment], "vec4", SECONDARY_COLOR),
    ("gl_FogFragCoord", &[Fragment], "float", FOG),
    ("gl_FrontColor", &[Vertex], "vec4", COLOR),
    ("gl_TexCoord", &[Vertex], "vec4[]", TEX_COORD),
    ("gl_Color", &[Fragment], "vec4", COLOR),
    ("gl_TexCoord", &[Fragment], "vec4[]", TEX_COORD),
    ("gl_ModelViewMatrix", &[Vertex, Fragment], "mat4", Uniform),
    ("gl_ModelViewMatrixInverse", &[Vertex, Fragment], "mat4", Uniform),
    ("gl_ProjectionMatrix", &[Vertex, Fragment], "mat4", Uniform),
    ("gl_ProjectionMatrixInverse", &[Vertex, Fragment], "mat4", Uniform),
    ("gl_ModelViewProjectionMatrix", &[Vertex, Fragment], "mat4", Uniform),
    ("gl_NormalMatrix", &[Vertex, Fragment], "mat3", Uniform),
    ("gl_TextureMatrix", &[Vertex, Fragment], "mat4[]", Uniform),
    ("gl_ModelViewMatrixTranspose", &[Vertex, Fragment], "mat4", Uniform),
    ("gl_ModelViewMatrixInverseTranspose", &[Vertex, Fragment], "mat4", Uniform),
    ("gl_ModelViewProjectionMatrixInverse", &[Vertex, Fragment], "mat4", Uniform),
    ("gl_NormalScale", &[Vertex, Fragment], "float", Uniform),
    ("gl_ClipPlane", &[Vertex, Fragment], "vec4[]", Uniform),
    ("gl_TextureEnvColor", &[Vertex, Fragment], "vec4[]", Uniform),
    ("gl_EyePlaneS", &[Vertex, Fragment], "vec4[]", Uniform),
    ("gl_EyePlaneT", &[Vertex, Fragment], "vec4[]", Uniform),
    ("gl_EyePlaneR", &[Vertex, Fragment], "vec4[]", Uniform),
    ("gl_EyePlaneQ", &[Vertex, Fragment], "vec4[]", Uniform),
    ("gl_DepthRange", &[Vertex, Fragment], "gl_DepthRangeParameters", Uniform),
    ("gl_Fog", &[Vertex, Fragment], "gl_FogParameters", Uniform),
    ("gl_FrontMaterial", &[Vertex, Fragment], "gl_MaterialParameters", Uniform),
    ("gl_BackMaterial", &[Vertex, Fragment], "gl_MaterialParameters", Uniform),
    ("gl_LightSource", &[Vertex, Fragment], "gl_LightSourceParameters[]", Uniform),
    ("gl_LightModel", &[Vertex, Fragment], "gl_LightModelParameters", Uniform),
    ("gl_FrontLightModelProduct", &[Vertex, Fragment], "gl_LightModelProducts", Uniform),
    ("gl_BackLightModelProduct", &[Vertex, Fragment], "gl_LightModelProducts", Uniform),
    ("gl_FrontLightProduct", &[Vertex, Fragment], "gl_LightProducts[]", Uniform),
    ("gl_BackLightProduct", &[Vertex, Fragment], "gl_LightProducts[]", Uniform),
];

/// The structs of the fixed-function state: each with its types, and the fields of each type.
#[rustfmt::skip]
static STRUCTS: &[(&str, &[(&str, &str)])] = &[
    ("gl_DepthRangeParameters", &[("float", "near far diff")]),
    ("gl_FogParameters", &[("vec4", "color"), ("float", "density start end scale")]),
    ("gl_MaterialParameters", &[("vec4", "emission ambient diffuse specular"), ("float", "shininess")]),
    ("gl_LightSourceParameters", &[
        ("vec4", "ambient diffuse specular position halfVector"),
        ("vec3", "spotDirection"),
        ("float", "spotExponent spotCutoff spotCosCutoff constantAttenuation linearAttenuation quadraticAttenuation"),
    ]),
    ("gl_LightModelParameters", &[("vec4", "ambient")]),
    ("gl_LightModelProducts", &[("vec4", "sceneColor")]),
    ("gl_LightProducts", &[("vec4", "ambient diffuse specular")]),
];

/// The type that a word of the table names. A struct is added to the module when first named.
fn named_type(word: &str, module: &mut Module) -> Option<Type> {
    let Some((_, groups)) = STRUCTS.iter().find(|entry| entry.0 == word) else {
        return type_named(word);
    };
    if let Some(Symbol::Struct(id)) = module.globals.get(word) {
        return Some(Type::Struct(*id));
    }
    let mut fields = Vec::new();
    for (ty, names) in *groups {
        let ty = type_named(ty)?;
        let field = |name| Field::new(name, ty.clone(), Default::default());
        fields.extend(names.split(' ').map(field));
    }
    let id = module.add_struct(Struct {
        name: word.into(),
        fields,
        ..Struct::default()
    });
    module.globals.insert(word.into(), Symbol::Struct(id));
    Some(Type::Struct(id))
}

/// The limits that a shader can read, at WebGPU's defaults.
#[rustfmt::skip]
static LIMITS: &[(&str, i32)] = &[
    ("gl_MaxDrawBuffers", 8), ("gl_MaxVertexAttribs", 16), ("gl_MaxVaryingVectors", 16), ("gl_MaxTextureImageUnits", 16),
    ("gl_MaxClipDistances", 8), ("gl_MaxTextureCoords", 8), ("gl_MaxLights", 8),
    ("gl_MaxClipPlanes", 8),
    ("gl_MaxTextureUnits", 8),
    ("gl_MaxVertexTextureImageUnits", 16),
    ("gl_MaxCombinedTextureImageUnits", 32),
    ("gl_MaxVertexUniformVectors", 4096),
    ("gl_MaxFragmentUniformVectors", 4096),
    ("gl_MaxVertexUniformComponents", 16384),
    ("gl_MaxFragmentUniformComponents", 16384),
    ("gl_MinProgramTexelOffset", -8),
    ("gl_MaxProgramTexelOffset", 7),
];

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    TABLE.iter().map(|row| row.0)
}

pub(crate) fn limit(name: &str) -> Option<i32> {
    Some(LIMITS.iter().find(|entry| entry.0 == name)?.1)
}

pub(crate) fn find(name: &str, module: &mut Module) -> Option<Variable> {
    let stage = module.stage;
    let &(_, _, ty, kind) = TABLE
        .iter()
        .find(|row| row.0 == name && row.1.contains(&stage))?;
    let ty = match ty.split_once('[') {
        Some((element, size)) => Type::array(named_type(element, module)?, u32::from(size == "1]")),
        None => named_type(ty, module)?,
    };
    let class = match kind {
        In(builtin) => Side::Inputs.class_of(builtin),
        Out(builtin) => Side::Outputs.class_of(builtin),
        Located(side, location) => side.class(Varying {
            location: Some(location),
            ..Varying::default()
        }),
        Passed(_) if stage == Vertex => Class::Output(Varying::default()),
        Passed(_) => Class::Input(Varying::default()),
        Uniform => Class::LooseUniform,
        Unwired(_) => Class::Private,
    };
    let mut variable = Variable::new(name, ty, class);
    if let Passed(predeclared) | Unwired(predeclared) = kind {
        variable.predeclared = Some(predeclared);
    }
    Some(variable)
}

/// The first name of a built-in value: the one that the stage has, if it has one.
pub(crate) fn name_of(builtin: BuiltinValue, stage: Stage) -> &'static str {
    let rows = TABLE
        .iter()
        .filter(|row| matches!(row.3, In(value) | Out(value) if value == builtin));
    rows.min_by_key(|row| !row.1.contains(&stage))
        .map_or("builtin", |row| row.0)
}
