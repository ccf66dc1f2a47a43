//! The GLSL extensions whose macros are defined for a target. A shader that tests for any other
//! takes its fallback, in the port and in the reference alike.

use crate::Feature;

/// Those of a target with `features`.
pub fn available(features: &[Feature]) -> impl Iterator<Item = &'static str> {
    let optional = features.iter().flat_map(|&feature| extensions_of(feature));
    EXTENSIONS.iter().chain(optional).copied()
}

/// Extensions whose built-ins translate with no feature.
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

/// What `#version 300 es` and its kin add.
pub const OF_ES: &[&str] = &[
    "GL_EXT_draw_buffers",
    "GL_EXT_frag_depth",
    "GL_EXT_gpu_shader5",
    "GL_EXT_shader_io_blocks",
    "GL_EXT_shader_texture_lod",
    "GL_EXT_texture_cube_map_array",
    "GL_OES_standard_derivatives",
    "GL_OES_texture_3D",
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
