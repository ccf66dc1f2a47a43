//! The macros and extensions that upstream finds at home, and that glslang has otherwise.

use std::collections::BTreeSet;

use shaderport_webgpu::{Feature, extension};

use super::spellings::{Profile, Version};
use super::{Settings, Shader};
use shaderport_plan::interface::Stage;

/// The starts of words that glslang takes only with an extension, which upstream's host may have
/// enabled for it.
const NEEDED: [(&[&str], &str); 6] = [
    (&["nonuniformEXT"], "GL_EXT_nonuniform_qualifier"),
    (&["demote"], "GL_EXT_demote_to_helper_invocation"),
    (&["scalar"], "GL_EXT_scalar_block_layout"),
    (&["gl_BaryCoordEXT"], "GL_EXT_fragment_shader_barycentric"),
    (&["gl_ViewIndex"], "GL_EXT_multiview"),
    (
        &[
            "texture1D",
            "texture2D",
            "texture3D",
            "textureCube",
            "utexture",
            "itexture",
            "subpassLoad",
        ],
        "GL_EXT_samplerless_texture_functions",
    ),
];

const SUBGROUP_EXTENSIONS: [&str; 6] = [
    "arithmetic",
    "ballot",
    "quad",
    "shuffle",
    "shuffle_relative",
    "vote",
];

/// Older names of subgroup operations. Their own SPIR-V needs extensions that wgpu does not enable.
const SUBGROUP_NAMES: [(&str, &str); 7] = [
    ("gl_SubGroupSizeARB", "gl_SubgroupSize"),
    ("gl_SubGroupInvocationARB", "gl_SubgroupInvocationID"),
    ("allInvocationsARB", "subgroupAll"),
    ("anyInvocationARB", "subgroupAny"),
    ("allInvocationsEqualARB", "subgroupAllEqual"),
    ("readInvocationARB", "subgroupShuffle"),
    ("readFirstInvocationARB", "subgroupBroadcastFirst"),
];

/// wgpu has no subpasses, so an input attachment is a texture that is loaded at the fragment.
const SUBPASS_INPUTS: &str = "\
#define subpassInput texture2D
#define isubpassInput itexture2D
#define usubpassInput utexture2D
#define subpassLoad(s) texelFetch(s, ivec2(gl_FragCoord.xy), 0)
";

/// The limits that a shader can read, at WebGPU's defaults.
const LIMITS: [(&str, &str); 6] = [
    (
        "8",
        "gl_MaxDrawBuffers gl_MaxClipDistances gl_MaxClipPlanes gl_MaxLights",
    ),
    ("8", "gl_MaxTextureCoords gl_MaxTextureUnits"),
    (
        "16",
        "gl_MaxVertexAttribs gl_MaxVaryingVectors gl_MaxTextureImageUnits gl_MaxVertexTextureImageUnits",
    ),
    ("32", "gl_MaxCombinedTextureImageUnits"),
    (
        "4096",
        "gl_MaxVertexUniformVectors gl_MaxFragmentUniformVectors",
    ),
    (
        "16384",
        "gl_MaxVertexUniformComponents gl_MaxFragmentUniformComponents",
    ),
];

impl Shader {
    /// Gives the predefined macros the values that they have where upstream runs.
    ///
    /// glslang defines `VULKAN` and the macro of every extension that it can parse, whatever the
    /// target has. So all such names are changed, and only the target's are defined.
    pub(super) fn predefine(&mut self, version: Version, settings: &Settings) {
        let is_reserved = |word: &str| word.starts_with("GL_") || word == "VULKAN";
        let own = |word: &str| match is_reserved(word) {
            true => format!("SHADERPORT_{word}"),
            false => word.to_owned(),
        };
        let mut reserved = BTreeSet::new();
        for at in 1..self.code.len() {
            if is_reserved(self.word(at)) && self.word(at - 1) != "extension" {
                reserved.insert(self.word(at).to_owned());
                self.set(at, own(self.word(at)));
            }
        }
        for (name, value) in &settings.defines {
            self.define(&own(name), &value.replace('\n', " "));
        }
        let number = version.number.unwrap_or(110);
        let mut extensions = Vec::from_iter(extension::available(&settings.features));
        extensions.extend(extension::OF_ES.iter().filter(|_| version.is_es()));
        for name in reserved {
            let is_defined = match name.as_str() {
                _ if settings.defines.iter().any(|(given, _)| *given == name) => false,
                "GL_ES" | "GL_es_profile" => version.is_es(),
                "GL_core_profile" => number >= 150 && version.profile == Profile::Core,
                "GL_compatibility_profile" => {
                    number >= 150 && version.profile == Profile::Compatibility
                }
                "GL_FRAGMENT_PRECISION_HIGH" => version.is_es() || number >= 130,
                "GL_VERTEX_SHADER" => self.stage == Stage::Vertex,
                "GL_FRAGMENT_SHADER" => self.stage == Stage::Fragment,
                "GL_COMPUTE_SHADER" => self.stage == Stage::Compute,
                other => extensions.contains(&other),
            };
            if is_defined {
                self.define(&own(&name), "1");
            }
            self.renamed.push((own(&name), name));
        }
        self.rename("__VERSION__", &number.to_string());
        for (value, names) in LIMITS {
            for name in names.split(' ') {
                self.rename(name, value);
            }
        }
    }

    pub(super) fn enable_extensions(&mut self, settings: &Settings) {
        for (old, new) in SUBGROUP_NAMES {
            self.rename(old, new);
        }
        let uses = |starts: &[&str]| {
            self.words()
                .any(|word| starts.iter().any(|start| word.starts_with(start)))
        };
        let needed = NEEDED.iter().filter(|(starts, _)| uses(starts));
        let mut needed: Vec<String> = needed.map(|(_, name)| (*name).to_owned()).collect();
        if uses(&["subgroup", "gl_Subgroup", "gl_NumSubgroups"]) {
            needed.extend(SUBGROUP_EXTENSIONS.map(|name| format!("GL_KHR_shader_subgroup_{name}")));
        }
        // It changes which overload a call takes, so code under `#if` must not bring it in.
        if settings.features.contains(&Feature::F16) && uses(&["float16_t", "f16vec", "f16mat"]) {
            needed.push("GL_EXT_shader_explicit_arithmetic_types_float16".into());
        }
        for name in needed {
            self.header += &format!("#extension {name} : enable\n");
        }
        if self.mentions("subpassLoad") {
            self.header += SUBPASS_INPUTS;
        }
    }
}
