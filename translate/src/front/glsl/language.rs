//! GLSL as the rest of the translator sees it.

use super::builtins::{self, textures, variables};
use super::{pattern, spelling};
use crate::diagnostic::Problem;
use crate::front::preprocess::Preprocessed;
use crate::front::{FrontEnd, Pattern, Scope};
use crate::source::Span;
use crate::tree::*;
use crate::{Feature, Stage};

#[derive(Debug)]
pub(crate) struct Glsl;

impl Language for Glsl {
    fn name(&self) -> &'static str {
        "GLSL"
    }

    fn type_name(&self, module: &Module, ty: &Type) -> String {
        spelling::type_name(module, ty)
    }

    fn variable_name(&self, module: &Module, builtin: BuiltinValue) -> &'static str {
        variables::name_of(builtin, module.stage)
    }

    fn is_reserved(&self, name: &str) -> bool {
        name.starts_with("gl_")
    }

    fn is_call_of(&self, module: &Module, name: &str, expr: &Expr) -> bool {
        let types = || Vec::from_iter(expr.args.iter().map(|arg| arg.ty.clone()));
        match &expr.op {
            // Several names may share a built-in, and differ in their types.
            Op::Builtin(builtin) => {
                builtins::resolve(name, &types()).is_some_and(|(named, signature, _)| {
                    let first = signature.params.first().map(|param| &param.0);
                    named == *builtin
                        && signature.result == expr.ty
                        && first == expr.args.first().map(|arg| &arg.ty)
                })
            }
            Op::Texture(call) => textures::resolve(name, &types()).is_some_and(|(named, _)| {
                TextureCall {
                    clamped: call.clamped,
                    ..named
                } == **call
            }),
            Op::Construct => match spelling::type_named(name) {
                Some(ty) => ty == expr.ty,
                None => expr.ty.spelling(module) == name,
            },
            _ => false,
        }
    }

    fn coerce(&self, expr: Expr, ty: &Type) -> Option<Expr> {
        super::coerce(expr, ty)
    }
}

impl FrontEnd for Glsl {
    fn predefined(&self, stage: Stage, features: &[Feature]) -> Vec<&'static str> {
        let stage = match stage {
            Stage::Vertex => "GL_VERTEX_SHADER",
            Stage::Fragment => "GL_FRAGMENT_SHADER",
            Stage::Compute => "GL_COMPUTE_SHADER",
        };
        let optional = features.iter().flat_map(|&feature| extensions_of(feature));
        let extensions = EXTENSIONS.iter().chain(optional).copied();
        extensions.chain([stage, "__VERSION__"]).collect()
    }

    fn declarations(
        &self,
        text: &Preprocessed,
        macro_uses: &[Preprocessed],
        module: &mut Module,
        problems: &mut Vec<Problem>,
    ) {
        super::check(text, macro_uses, module, problems);
    }

    fn expression(
        &self,
        text: &Preprocessed,
        module: &mut Module,
        visible: &Scope,
        problems: &mut Vec<Problem>,
    ) -> Option<Expr> {
        super::check_expression(text, module, visible, problems)
    }

    fn pattern(
        &self,
        text: &Preprocessed,
        span: Span,
        module: &Module,
    ) -> Result<Pattern, Problem> {
        pattern::parse(text, span, module)
    }
}

/// Extensions whose built-ins translate with no feature. A shader that tests for any other takes its fallback.
const EXTENSIONS: &[&str] = &[
    "GL_ARB_arrays_of_arrays",
    "GL_ARB_compute_shader",
    "GL_ARB_derivative_control",
    "GL_ARB_draw_buffers",
    "GL_ARB_enhanced_layouts",
    "GL_ARB_explicit_attrib_location",
    "GL_ARB_explicit_uniform_location",
    "GL_ARB_gpu_shader5",
    "GL_ARB_separate_shader_objects",
    "GL_ARB_shader_bit_encoding",
    "GL_ARB_shader_image_load_store",
    "GL_ARB_shader_image_size",
    "GL_ARB_shader_storage_buffer_object",
    "GL_ARB_shader_texture_lod",
    "GL_ARB_shading_language_420pack",
    "GL_ARB_shading_language_packing",
    "GL_ARB_texture_cube_map_array",
    "GL_ARB_texture_gather",
    "GL_ARB_texture_multisample",
    "GL_ARB_texture_query_levels",
    "GL_ARB_uniform_buffer_object",
    "GL_EXT_control_flow_attributes",
    "GL_EXT_samplerless_texture_functions",
    "GL_GOOGLE_cpp_style_line_directive",
    "GL_GOOGLE_include_directive",
];

fn extensions_of(feature: Feature) -> &'static [&'static str] {
    match feature {
        Feature::F16 => &["GL_EXT_shader_explicit_arithmetic_types_float16"],
        Feature::Subgroups => &[
            "GL_ARB_shader_group_vote",
            "GL_KHR_shader_subgroup_arithmetic",
            "GL_KHR_shader_subgroup_ballot",
            "GL_KHR_shader_subgroup_basic",
            "GL_KHR_shader_subgroup_quad",
            "GL_KHR_shader_subgroup_shuffle",
            "GL_KHR_shader_subgroup_shuffle_relative",
            "GL_KHR_shader_subgroup_vote",
        ],
        Feature::TextureAtomics => &["GL_OES_shader_image_atomic"],
        Feature::BindingArrays => &["GL_EXT_nonuniform_qualifier"],
        Feature::Barycentrics => &["GL_EXT_fragment_shader_barycentric"],
        Feature::Multiview => &["GL_EXT_multiview"],
        Feature::DualSourceBlending => &["GL_EXT_blend_func_extended"],
        _ => &[],
    }
}
