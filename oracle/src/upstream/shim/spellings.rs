//! Names that mean something else, or nothing, in the dialect that glslang compiles.

use shaderport_plan::interface::Stage;

use super::{FRAG_COLOR, Settings, Shader, TARGET_HEIGHT};

/// Keywords of 450 that were plain names before the ES and the desktop version given.
const LATER_KEYWORDS: [(&str, u32, u32); 7] = [
    ("sample", 320, 400),
    ("patch", 320, 400),
    ("precise", 320, 400),
    ("subroutine", 300, 400),
    ("buffer", 310, 430),
    ("shared", 310, 140),
    ("texture", 300, 130),
];
/// Macros of ES whose extensions are core in 450.
const ES_MACROS: [&str; 9] = [
    "GL_es_profile",
    "GL_EXT_draw_buffers",
    "GL_EXT_frag_depth",
    "GL_EXT_gpu_shader5",
    "GL_EXT_shader_io_blocks",
    "GL_EXT_shader_texture_lod",
    "GL_EXT_texture_cube_map_array",
    "GL_OES_standard_derivatives",
    "GL_OES_texture_3D",
];
/// glslang defines the macro of every extension that it can parse, whatever the device has. These
/// are hidden unless the target has the feature named, so that upstream takes its fallback.
const OPTIONAL_EXTENSIONS: [(&str, Option<&str>); 10] = [
    ("GL_KHR_shader_subgroup_", Some("subgroups")),
    (
        "GL_EXT_shader_explicit_arithmetic_types_float16",
        Some("f16"),
    ),
    ("GL_EXT_nonuniform_qualifier", Some("binding-arrays")),
    ("GL_EXT_fragment_shader_barycentric", Some("barycentrics")),
    ("GL_EXT_multiview", Some("multiview")),
    ("GL_EXT_shader_", None),
    ("GL_AMD_", None),
    ("GL_NV_", None),
    ("GL_INTEL_", None),
    ("VULKAN", None),
];
/// wgpu has no subpasses, so an input attachment is a texture that is loaded at the fragment.
const SUBPASS_INPUTS: &str = "\
#extension GL_EXT_samplerless_texture_functions : enable
#define subpassInput texture2D
#define isubpassInput itexture2D
#define usubpassInput utexture2D
#define subpassLoad(s) texelFetch(s, ivec2(gl_FragCoord.xy), 0)
";

#[derive(Clone, Copy)]
pub(super) struct Version {
    pub number: Option<u32>,
    pub es: bool,
}

impl Shader {
    pub(super) fn respell(&mut self, version: Version, settings: &Settings) {
        self.edit_macros(version, settings);
        self.rename("gl_VertexID", "gl_VertexIndex");
        self.rename("gl_InstanceID", "gl_InstanceIndex");
        for (keyword, since_es, since_desktop) in LATER_KEYWORDS {
            let since = if version.es { since_es } else { since_desktop };
            if version
                .number
                .map_or_else(|| self.names_a_sampler(keyword), |number| number < since)
            {
                self.alias(keyword, &format!("{keyword}_"));
            }
        }
        self.modernise();
        if self.names_a_sampler("sampler") {
            self.alias("sampler", "sampler_");
        }
        if self.mentions("subpassLoad") {
            self.header += SUBPASS_INPUTS;
        }
        if self.alias("gl_FragData", "shaderport_FragData") {
            self.header += "layout(location = 0) out vec4 shaderport_FragData[8];\n";
        }
    }

    /// Vulkan's origin is always the first row in memory. OpenGL's `origin_upper_left` is the last.
    pub fn flip_frag_coord(&mut self) {
        let redeclared = self
            .declarations
            .iter()
            .filter(|found| found.name == "gl_FragCoord");
        for head in Vec::from_iter(redeclared.map(|found| found.head.clone())) {
            self.erase(head.start..head.end + 1);
        }
        self.rename("gl_FragCoord", "shaderport_FragCoord");
        self.header += &format!(
            "uniform float {TARGET_HEIGHT};\n\
             #define shaderport_FragCoord vec4(gl_FragCoord.x, {TARGET_HEIGHT} - gl_FragCoord.y, gl_FragCoord.zw)\n"
        );
    }

    /// Renames a variable, and remembers upstream's name for it.
    fn alias(&mut self, from: &str, to: &str) -> bool {
        self.renamed.push((to.to_owned(), from.to_owned()));
        self.rename(from, to)
    }

    /// Whether a variable or a parameter is declared as `sampler2D word`.
    fn names_a_sampler(&self, word: &str) -> bool {
        let is_sampler_type = |ty: &str| {
            ty.trim_start_matches(['i', 'u'])
                .strip_prefix("sampler")
                .is_some_and(|rest| {
                    ["1D", "2D", "3D", "Cube"]
                        .iter()
                        .any(|shape| rest.starts_with(shape))
                })
        };
        (1..self.code.len()).any(|at| self.word(at) == word && is_sampler_type(self.word(at - 1)))
    }

    /// Gives the predefined macros the values that they have where upstream runs.
    fn edit_macros(&mut self, version: Version, settings: &Settings) {
        if version.es {
            for name in ["GL_ES"].into_iter().chain(ES_MACROS) {
                let own = name.replacen("GL", "SHADERPORT", 1);
                if self.rename_macro(|word| word == name, |_| own.clone()) {
                    self.header += &format!("#define {own} 1\n");
                }
            }
        }
        self.rename("__VERSION__", &version.number.unwrap_or(110).to_string());
        let is_hidden = |word: &str| {
            let mut optional = OPTIONAL_EXTENSIONS.iter();
            let found = optional.find(|(start, _)| {
                word == *start || word.starts_with("GL_") && word.starts_with(start)
            });
            found.is_some_and(|(_, feature)| {
                !settings
                    .features
                    .iter()
                    .any(|name| Some(name.as_str()) == *feature)
            })
        };
        let own = |word: &str| format!("SHADERPORT_OWN_{word}");
        self.rename_macro(is_hidden, own);
        for (name, _) in settings.defines.iter().filter(|(name, _)| is_hidden(name)) {
            self.header = self.header.replace(
                &format!("#define {name} "),
                &format!("#define {} ", own(name)),
            );
        }
    }

    /// As `rename`, but `#extension` keeps its name.
    fn rename_macro(&mut self, is_it: impl Fn(&str) -> bool, new: impl Fn(&str) -> String) -> bool {
        let places = (1..self.code.len())
            .filter(|&at| is_it(self.word(at)) && self.word(at - 1) != "extension");
        let places: Vec<usize> = places.collect();
        places
            .iter()
            .for_each(|&at| self.set(at, new(self.word(at))));
        !places.is_empty()
    }

    /// Spellings that the core profile dropped.
    fn modernise(&mut self) {
        self.rename("attribute", "in");
        self.rename(
            "varying",
            if self.stage == Stage::Vertex {
                "out"
            } else {
                "in"
            },
        );
        self.rename("gl_FragDepthEXT", "gl_FragDepth");
        for at in 0..self.code.len() {
            // A macro may stand for the function's name alone.
            let is_alias = self.word(at.wrapping_sub(2)) == "define";
            if let Some(modern) = modern_lookup(self.word(at))
                && (is_alias || self.word(at + 1) == "(")
                && self.word(at.wrapping_sub(1)) != "define"
            {
                self.set(at, modern);
            }
        }
        if self.alias("gl_FragColor", FRAG_COLOR) {
            self.header += &format!("layout(location = 0) out vec4 {FRAG_COLOR};\n");
        }
    }
}

/// `textureLod` for `textureCubeLodEXT`.
fn modern_lookup(word: &str) -> Option<String> {
    let shaped = word.strip_prefix("texture")?;
    let rest = ["1D", "2D", "3D", "Cube"]
        .iter()
        .find_map(|shape| shaped.strip_prefix(shape))?;
    let rest = rest.trim_end_matches("EXT").trim_end_matches("ARB");
    ["", "Lod", "Grad", "Proj", "ProjLod", "ProjGrad"]
        .contains(&rest)
        .then(|| format!("texture{rest}"))
}
