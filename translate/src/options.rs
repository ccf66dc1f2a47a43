//! What the caller says about a translation.

use std::fmt;
use std::panic::RefUnwindSafe;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;

use crate::{Feature, Format, Language, Limit, Loss, Rewrite, SamplerState};

/// The pipeline stage that a shader runs in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    /// `.vert`
    Vertex,
    /// `.frag`
    Fragment,
    /// `.comp`
    Compute,
}

impl Stage {
    /// The stage that a file's name tells, in either case: `a.frag`, `a.FS`, `a.frag.glsl`.
    pub fn from_path(path: &Path) -> Option<Stage> {
        let name = path.file_name()?.to_string_lossy().to_lowercase();
        let (_, extension) = name
            .strip_suffix(".glsl")
            .or(name.strip_suffix(".hlsl"))
            .unwrap_or(&name)
            .rsplit_once('.')?;
        match extension {
            "vert" | "vs" | "vsh" | "vertex" | "glslv" => Some(Stage::Vertex),
            "frag" | "fs" | "fsh" | "fragment" | "glslf" | "ps" => Some(Stage::Fragment),
            "comp" | "cs" | "csh" | "compute" => Some(Stage::Compute),
            _ => None,
        }
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Stage::Vertex => "vertex",
            Stage::Fragment => "fragment",
            Stage::Compute => "compute",
        })
    }
}

impl FromStr for Stage {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let all = [Stage::Vertex, Stage::Fragment, Stage::Compute];
        let found = all.into_iter().find(|stage| stage.to_string() == name);
        found.ok_or(format!(
            "unknown stage `{name}`; the choices are vertex, fragment, compute"
        ))
    }
}

/// One shader, as saved.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Source {
    /// Names the file in errors. Its folder is searched first by `#include "..."`.
    pub path: PathBuf,
    /// UTF-8, or UTF-16 with a byte-order mark.
    pub bytes: Vec<u8>,
    /// The stage that it runs in.
    pub stage: Stage,
    /// Macros for this shader alone, after [`Options::defines`]: for a file that holds several stages.
    pub defines: Vec<(String, String)>,
    /// The language that it is written in, if its name or text should not tell.
    pub language: Option<Language>,
    /// In HLSL, the function that is the entry point, if not `main` or the only one of its stage.
    pub entry: Option<String>,
    /// The name of its entry point in the WGSL, if not `main`.
    pub entry_point: Option<String>,
}

impl Source {
    /// A shader from its bytes. `path` need not exist.
    pub fn new(path: impl Into<PathBuf>, bytes: impl Into<Vec<u8>>, stage: Stage) -> Self {
        Self {
            path: path.into(),
            bytes: bytes.into(),
            stage,
            defines: Vec::new(),
            language: None,
            entry: None,
            entry_point: None,
        }
    }

    /// The language that it is read as: [`Source::language`], or else what [`Language::detect`] finds.
    pub fn detected_language(&self) -> Language {
        let detect = || Language::detect(&self.path, &crate::source::decode(&self.bytes));
        self.language.unwrap_or_else(detect)
    }
}

/// Supplies included files in place of the disk.
#[derive(Clone)]
pub struct Files(pub(crate) Arc<ReadFile>);

type ReadFile = dyn Fn(&Path) -> Option<Vec<u8>> + Send + Sync + RefUnwindSafe;

impl Files {
    /// `read` is asked for each path that `#include` tries, with `.` and `..` resolved, until it gives one's bytes.
    pub fn new(
        read: impl Fn(&Path) -> Option<Vec<u8>> + Send + Sync + RefUnwindSafe + 'static,
    ) -> Self {
        Self(Arc::new(read))
    }
}

impl fmt::Debug for Files {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Files(..)")
    }
}

/// Tells how the host samples its textures, for the reads that WGSL has no sampler for.
#[derive(Clone)]
pub struct Samplers(Arc<States>);

type States = dyn Fn(&str, Option<&str>) -> Option<SamplerState> + Send + Sync + RefUnwindSafe;

impl Samplers {
    /// `state` is given the name of a texture, and that of its sampler if the two are separate.
    /// An element of an array or a struct is named as its binding is: `layers_0`, `material_diffuse`.
    pub fn new(
        state: impl Fn(&str, Option<&str>) -> Option<SamplerState>
        + Send
        + Sync
        + RefUnwindSafe
        + 'static,
    ) -> Self {
        Self(Arc::new(state))
    }

    /// Each state under the name of a combined sampler, or of a separate one.
    pub fn named(states: Vec<(String, SamplerState)>) -> Self {
        Self::new(move |texture, sampler| {
            let wanted = sampler.unwrap_or(texture);
            Some(states.iter().rfind(|(name, _)| name == wanted)?.1)
        })
    }

    pub(crate) fn state(&self, texture: &str, sampler: Option<&str>) -> Option<SamplerState> {
        self.0(texture, sampler)
    }
}

impl fmt::Debug for Samplers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Samplers(..)")
    }
}

/// How to translate. Start from `Options::default()` and set fields.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Macros, as name and replacement.
    pub defines: Vec<(String, String)>,
    /// Folders that `#include` searches.
    pub include_dirs: Vec<PathBuf>,
    /// A folder that no `#include` may leave, even through a symbolic link.
    pub include_root: Option<PathBuf>,
    /// Where included files come from, if not from the disk.
    pub files: Option<Files>,
    /// What the target has beyond core WebGPU.
    pub features: Vec<Feature>,
    /// The losses that the caller accepts. Each gets a warning, and any other is an error.
    pub allow: Vec<Loss>,
    /// The target's limits, where they differ from WebGPU's defaults.
    pub limits: Vec<(Limit, u32)>,
    /// Whether a shader that exceeds a limit is an error. Otherwise it gets a warning.
    pub refuse_beyond_limits: bool,
    /// Formats that replace those that images declare, by image name.
    pub format_overrides: Vec<(String, Format)>,
    /// Formats for images that declare none, by image name.
    pub image_formats: Vec<(String, Format)>,
    /// The state of the host's samplers. A read that needs one and gets none is a loss.
    pub samplers: Option<Samplers>,
    /// The values that the host gives specialization constants, by name. One that WGSL cannot leave open, such as
    /// the size of an array, is fixed at this value.
    pub constants: Vec<(String, f64)>,
    /// The loose uniforms that the host is known to set, so that their initial values are no loss.
    #[doc(hidden)]
    pub given_uniforms: Vec<String>,
    /// Whether the source is a Shadertoy `mainImage`. Its target and its 2D channels hold their top row first.
    pub shadertoy: bool,
    /// Whether the source is a library: it needs no `main`, and keeps every function, struct and constant of its own
    /// file. Its stage says only which built-ins it may use.
    pub library: bool,
    /// Applied in order, before anything is lowered to WGSL.
    pub rewrites: Vec<Rewrite>,
    /// The bind group of set 0, and of resources that name no set. Further sets follow it.
    pub group: u32,
    /// Whether a lone vertex or fragment shader will meet another that is translated apart. It then gets a warning if
    /// its locations or bindings had to be chosen.
    pub has_partner: bool,
    /// The host follows a port's description, so lowered images, bindings and limits need no warning.
    #[doc(hidden)]
    pub host_is_described: bool,
    /// For reading the data flow: every image stays a storage texture and needs no feature, and no load gets a guard.
    #[doc(hidden)]
    pub native_images: bool,
    /// The images that become buffers even if the target could bind them, since other passes have them so.
    #[doc(hidden)]
    pub buffered_images: Vec<String>,
    /// The arrays of images that are wired to a mip chain, each with the levels that the chain is sure to have.
    /// Elements that are different levels may each take their own form.
    #[doc(hidden)]
    pub chain_levels: Vec<(String, u32)>,
    /// Whether the typed tree is validated after each lowering, which is slow. A fault panics with the lowering's name.
    pub validate_tree: bool,
    /// For a port's variants: the group and binding that a resource of this WGSL name must have, and no other may.
    #[doc(hidden)]
    pub pinned_bindings: Vec<(String, (u32, u32))>,
}
