//! The macros that exist before the first line.

use std::sync::Arc;

use lang_util::SmolStr;

use super::Preprocessor;
use super::expand::Macro;

impl Preprocessor<'_> {
    pub(super) fn predefine(&mut self, flags: &[&'static str]) {
        // Their values depend on where they are used.
        self.define_flags(&["__LINE__", "__FILE__"]);
        self.define_flags(flags);
    }

    pub(super) fn predefine_version(&mut self, compatibility: bool) {
        if self.unit.es {
            self.define_flags(&["GL_ES", "GL_es_profile"]);
            self.define_flags(shaderport_webgpu::extension::OF_ES);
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
        for name in names {
            Arc::make_mut(&mut self.unit.macros).insert(SmolStr::new_static(name), flag.clone());
        }
    }

    pub(super) fn predefined_value(&self, name: &super::RawToken) -> u32 {
        match name.text.as_str() {
            "__LINE__" => self.sources.line(name.site),
            "__FILE__" => self.expander.source_number,
            "__VERSION__" => self.unit.version,
            "__HLSL_VERSION" => 2021,
            _ => 1,
        }
    }
}
