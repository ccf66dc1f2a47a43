//! The macros that exist before the first line.

use std::sync::Arc;

use lang_util::SmolStr;

use super::Preprocessor;
use super::expand::Macro;
use crate::{Feature, Stage};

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

const ES_EXTENSIONS: &[&str] = &[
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

impl Preprocessor<'_> {
    pub(super) fn predefine(&mut self, stage: Stage) {
        // Their values depend on where they are used.
        self.define_flags(&["__LINE__", "__FILE__", "__VERSION__"]);
        self.define_flags(EXTENSIONS);
        for &feature in &self.options.features {
            self.define_flags(extensions_of(feature));
        }
        self.define_flags(match stage {
            Stage::Vertex => &["GL_VERTEX_SHADER"],
            Stage::Fragment => &["GL_FRAGMENT_SHADER"],
            Stage::Compute => &["GL_COMPUTE_SHADER"],
        });
    }

    pub(super) fn predefine_version(&mut self, compatibility: bool) {
        if self.unit.es {
            self.define_flags(&["GL_ES", "GL_es_profile"]);
            self.define_flags(ES_EXTENSIONS);
        } else if self.unit.version >= 150 {
            self.define_flags(if compatibility {
                &["GL_compatibility_profile"]
            } else {
                &["GL_core_profile"]
            });
        }
        if self.unit.es || self.unit.version >= 130 {
            self.define_flags(&["GL_FRAGMENT_PRECISION_HIGH"]);
        }
    }

    fn define_flags(&mut self, names: &[&'static str]) {
        let flag = Arc::new(Macro::default());
        let macros = Arc::make_mut(&mut self.unit.macros);
        macros.extend(
            names
                .iter()
                .map(|name| (SmolStr::new_static(name), flag.clone())),
        );
    }

    pub(super) fn predefined_value(&self, name: &super::Item) -> u32 {
        match name.text.as_str() {
            "__LINE__" => self.sources.line(name.site),
            "__FILE__" => self.expander.source_number,
            "__VERSION__" => self.unit.version,
            _ => 1,
        }
    }
}
