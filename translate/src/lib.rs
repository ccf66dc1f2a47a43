//! Translates GLSL and HLSL to readable WGSL and applies declared rewrites.
//!
//! It needs no GPU, so a `build.rs` can depend on it.
//!
//! ```
//! use shaderport_translate::{Options, Source, Stage, translate};
//!
//! let glsl = "#version 450
//! layout(location = 0) in vec2 uv;
//! layout(location = 0) out vec4 color;
//! void main() {
//!     float fade = 1.0 - length(uv); // darker toward the corner
//!     color = vec4(fade);
//! }";
//! let port = translate(&Source::new("fade.frag", glsl, Stage::Fragment), &Options::default())?;
//! assert!(port.wgsl.contains("let fade = 1.0 - length(in.uv); // darker toward the corner"));
//! # Ok::<(), shaderport_translate::Diagnostics>(())
//! ```
//!
//! A [`Rewrite`] declares a departure from the GLSL, and how many places it must change:
//!
//! ```
//! use shaderport_translate::{Action, Options, Rewrite, Source, Stage, Step, check_sites, translate};
//!
//! let glsl = "#version 450
//! layout(binding = 0) uniform sampler2D Depth;
//! layout(location = 0) out float nearness;
//! void main() { nearness = texelFetch(Depth, ivec2(gl_FragCoord.xy), 0).r; }";
//! let reverse = Step::new(Action::map_read("Depth", "r", "1.0 - value", false), Some(1));
//! let mut options = Options::default();
//! options.rewrites.push(Rewrite::new("reversed-depth", vec![reverse]));
//!
//! let port = translate(&Source::new("depth.frag", glsl, Stage::Fragment), &options)?;
//! check_sites(&options.rewrites, &port.matches)?;
//! assert!(port.wgsl.contains("1.0 - textureLoad(Depth"));
//! # Ok::<(), shaderport_translate::Diagnostics>(())
//! ```
#![warn(missing_docs)]

mod diagnostic;
#[cfg(feature = "testing")]
mod dump;
mod front;
mod library;
mod limits;
mod loops;
mod lower;
mod options;
mod pipeline;
mod reflect;
mod rewrite;
pub mod shadertoy;
mod source;
mod stack;
mod tree;
mod wgsl;

pub use diagnostic::{Diagnostic, Diagnostics};
#[doc(hidden)]
pub use loops::has_only_finite_loops;
pub use options::{Files, Options, Samplers, Source, Stage};
pub use reflect::{
    Attribute, Function, Member, Parameter, Reflection, Resource, ResourceKind, ValueType,
};
#[doc(hidden)]
pub use reflect::{Composition, placement};
pub use rewrite::{Action, Matches, Pruned, Rewrite, Site, Step, check_sites, unknown_resources};
pub use shaderport_webgpu::{
    Compare, Feature, Filter, Format, Language, Limit, Loss, SamplerState, Wrap, image,
};
pub use source::Location;

use std::path::PathBuf;

/// One shader in WGSL, validated by naga.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Translation {
    /// The WGSL. Its entry point is `main`, unless [`Source::entry_point`] names another.
    pub wgsl: String,
    /// What the host must know, and each place where a loss in [`Options::allow`] applies.
    pub warnings: Diagnostics,
    /// What the host must bind and feed.
    pub reflection: Reflection,
    /// Every file that was read.
    pub files: Vec<PathBuf>,
    /// For each line of the WGSL, the source that it came from.
    pub source_map: Vec<Option<Location>>,
    /// What each step of each rewrite matched. [`check_sites`] checks the counts.
    pub matches: Vec<Matches>,
    /// The code that the rewrites left with no use.
    pub pruned: Vec<Pruned>,
    /// For analysis, where naga would be slow to parse a very long function `f`: the WGSL with its earlier
    /// statements moved to functions `f·N`, with N statements to go. Each declares again the locals that it uses.
    #[doc(hidden)]
    pub sliced_wgsl: Option<String>,
}

impl Translation {
    /// The WGSL as a browser takes it. Only a shader with subgroups differs: it needs directives that wgpu refuses.
    pub fn browser_wgsl(&self) -> String {
        match self.reflection.features.contains(&Feature::Subgroups) {
            true => shaderport_webgpu::subgroups::for_browser(&self.wgsl),
            false => self.wgsl.clone(),
        }
    }
}

/// Translates one shader.
///
/// # Errors
/// The source is invalid, needs something that the target lacks, or does not fit a rewrite.
///
/// ```
/// # use shaderport_translate::{Options, Source, Stage, translate};
/// let source = Source::new("bad.frag", "void main() {\n gl_FragColor = tint;\n}", Stage::Fragment);
/// let errors = translate(&source, &Options::default()).unwrap_err();
/// let first = errors.iter().next().unwrap();
/// assert!(first.message().contains("`tint`"));
/// assert_eq!(first.location().unwrap().line, 2);
/// ```
pub fn translate(source: &Source, options: &Options) -> Result<Translation, Diagnostics> {
    translate_pass(std::slice::from_ref(source), options).map(|mut shaders| shaders.remove(0))
}

/// Translates the shaders of one pipeline, and gives one translation for each source.
///
/// Varyings with no location are paired by name, and a resource has the same binding in each stage.
///
/// ```
/// # use shaderport_translate::{Options, Source, Stage, translate_pass};
/// let vertex = "#version 330
/// in vec4 position; out float fog; out vec4 tint;
/// void main() { gl_Position = position; fog = position.z; tint = position; }";
/// let fragment = "#version 330
/// in vec4 tint; out vec4 color;
/// void main() { color = tint; }";
/// let sources = [Source::new("a.vert", vertex, Stage::Vertex), Source::new("a.frag", fragment, Stage::Fragment)];
/// let pass = translate_pass(&sources, &Options::default())?;
/// let sent = pass[0].reflection.outputs.iter().find(|output| output.glsl_name == "tint").unwrap();
/// assert_eq!(pass[1].reflection.inputs[0].location, sent.location);
/// # Ok::<(), shaderport_translate::Diagnostics>(())
/// ```
///
/// # Errors
/// As for [`translate`]; or a fragment shader reads a varying that the vertex shader lacks.
pub fn translate_pass(
    sources: &[Source],
    options: &Options,
) -> Result<Vec<Translation>, Diagnostics> {
    pipeline::run(sources, options, &mut |_| {})
}

/// The functions of an HLSL file that can be its entry point, each with its stage. [`Source::stage`] is not read.
///
/// GLSL gives none: its entry point is `main`, and its text does not tell the stage.
///
/// ```
/// # use shaderport_translate::{Options, Source, Stage, entry_points};
/// let source = Source::new("fill.hlsl", "[numthreads(8, 8, 1)] void Fill() {}", Stage::Fragment);
/// assert_eq!(entry_points(&source, &Options::default())?, [("Fill".to_owned(), Stage::Compute)]);
/// # Ok::<(), shaderport_translate::Diagnostics>(())
/// ```
///
/// # Errors
/// There is none, and the file has errors.
pub fn entry_points(
    source: &Source,
    options: &Options,
) -> Result<Vec<(String, Stage)>, Diagnostics> {
    pipeline::entry_points(source, options)
}

/// Translates, and calls `lap` with the name of each phase as it ends. It is for the benchmarks.
#[cfg(feature = "testing")]
pub fn translate_in_laps(
    source: &Source,
    options: &Options,
    lap: pipeline::Lap,
) -> Result<Vec<Translation>, Diagnostics> {
    pipeline::run(std::slice::from_ref(source), options, lap)
}

/// The typed tree as text: first as it is read, under the name `input`, and then after each lowering that runs.
/// Each ends with the errors and warnings so far.
#[cfg(feature = "testing")]
pub fn dump_trees(
    sources: &[Source],
    options: &Options,
) -> Result<Vec<(&'static str, String)>, Diagnostics> {
    pipeline::dump_trees(sources, options)
}

/// A vertex shader for a fragment shader that has none: one triangle, drawn with three vertices, that covers the target.
///
/// Each of the fragment shader's floating-point inputs gets the UV, whose (0, 0) is the first texel in memory.
pub fn fullscreen_vertex(fragment: &Reflection) -> String {
    wgsl::fullscreen_vertex(fragment)
}

/// The GLSL prototypes of the built-ins that touch no memory, for generated tests.
#[cfg(feature = "testing")]
pub fn builtin_signatures() -> Vec<String> {
    front::builtin_signatures()
}

/// The names of HLSL's intrinsics, so that a test can tell that it has them all.
#[cfg(feature = "testing")]
pub fn intrinsic_names() -> Vec<&'static str> {
    front::intrinsic_names().collect()
}
