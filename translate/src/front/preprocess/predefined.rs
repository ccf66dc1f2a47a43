//! The macros that exist before the first line.

use std::sync::Arc;

use lang_util::SmolStr;

use super::Preprocessor;
use super::expand::Macro;

/// What `#version 300 es` and its kin add.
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

impl Preprocessor<'_> {
    pub(super) fn predefine(&mut self, flags: &[&'static str]) {
        // Their values depend on where they are used.
        self.define_flags(&["__LINE__", "__FILE__"]);
        self.define_flags(flags);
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

    pub(super) fn predefined_value(&self, name: &super::RawToken) -> u32 {
        match name.text.as_str() {
            "__LINE__" => self.sources.line(name.site),
            "__FILE__" => self.expander.source_number,
            "__VERSION__" => self.unit.version,
            _ => 1,
        }
    }
}
