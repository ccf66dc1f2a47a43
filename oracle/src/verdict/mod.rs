//! The one value that a run of the oracle produces. Text, JSON and HTML are views of it.

mod coverage;
pub(crate) mod divergence;
mod json;
mod library;
mod proof;
mod text;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::grid::Grid;
use crate::named::named_enum;
pub use coverage::{Coverage, Effort, Line, Unreached};
pub use divergence::{Divergence, SourceLine};
pub use library::{FunctionProof, LibraryProof};
pub use proof::{InputValue, Proof, ProofLevel, StoppedAt};
pub(crate) use text::grouped;

/// Ends the label of a scene that runs without the optional inputs.
const WITHOUT_OPTIONAL: &str = ", optional inputs absent";

/// How a check, or a whole verdict, came out. The worse outcome compares greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    /// It ran and holds.
    Passed,
    /// It could not run here, which is never a pass.
    Skipped,
    /// It ran and does not hold.
    Failed,
}

/// What the oracle found, and what it judged with.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "json::Verdict", into = "json::Verdict")]
#[non_exhaustive]
pub struct Verdict {
    /// The port's name.
    pub port: String,
    /// What ran the port.
    pub adapter: Option<Adapter>,
    /// What ran upstream.
    pub reference: Option<ReferenceDriver>,
    /// The seed of scenes, patterns and uniform ranges.
    pub seed: u64,
    /// The SHA-256 of each file judged.
    pub hashes: IndexMap<String, String>,
    /// For each pass, its proof or why it has none. Empty if upstream could not be compiled.
    pub proofs: Vec<Proof>,
    /// Every check, in the order in which it ran.
    pub checks: Vec<Check>,
    /// What of the port ran in the upstream check, if that ran.
    pub coverage: Option<Coverage>,
    /// The `changes` rewrites that were off in the upstream check.
    pub rewrites_off: Vec<String>,
    /// What a port written by hand was declared to do otherwise, and was not held to.
    pub departures: Vec<String>,
    /// The values of the manifest that are marked as guesses. Both sides share them, so no comparison confirms them.
    pub guesses: Vec<shaderport_manifest::Guess>,
    /// Figures of the port's free runs against ground truth. No limit applies to them.
    pub metrics: Vec<Measurement>,
    /// What deserves a look although no check failed on it.
    pub warnings: Vec<String>,
    /// How upstream's text was changed so that the reference takes it.
    pub shim: Vec<Edit>,
    /// The worst frame of each target, when the job asked for them. Not part of the JSON.
    pub pictures: Vec<Picture>,
}

named_enum! {
    /// What a check compares.
    CheckKind, "check" {
        /// A pass that has no proof with upstream's, on the CPU.
        Proof "proof",
        /// One target of a pass with upstream's.
        Upstream "upstream",
        /// What a pass's barriers order with what upstream's do.
        Barriers "barriers",
        /// How the frame is wired with what its passes read and write.
        Frame "frame",
        /// The result after a cut with that of a fresh start.
        Cut "cut",
        /// A buffer or a texture with an `[[expect]]`.
        Expect "expect",
        /// The result with that of a known-good TAA.
        Resolve "resolve",
        /// The result with ground truth.
        Truth "truth",
        /// A metric with a `[[limit]]`.
        Limit "limit",
        /// Coverage with `min-coverage`.
        Coverage "coverage",
        /// What the port needs with what its target has.
        Target "target",
        /// Nothing was compared, since the run hung, crashed or could not start.
        Run "run",
    }
}

/// Which frames a check ran on.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SceneLabel {
    /// A built-in scene, or `patterns`, `search` or `captured frames`.
    pub name: String,
    /// Output size over render size, where the frames have one.
    pub ratio: Option<f64>,
    /// The optional inputs and textures were left out.
    pub lacks_optional_inputs: bool,
}

impl SceneLabel {
    pub(crate) fn new(name: &str, ratio: Option<f64>) -> Self {
        Self {
            name: name.to_owned(),
            ratio,
            lacks_optional_inputs: false,
        }
    }
}

/// One comparison and its outcome.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "json::Check", into = "json::Check")]
#[non_exhaustive]
pub struct Check {
    /// What it compares.
    pub kind: CheckKind,
    /// How it came out.
    pub outcome: Outcome,
    /// The pass, where it concerns one.
    pub pass: Option<String>,
    /// The texture, buffer or metric, where it concerns one.
    pub subject: Option<String>,
    /// The scene, where it concerns one.
    pub scene: Option<SceneLabel>,
    /// Changes when the rule or the scene does, so that an old verdict can be told from a comparable one.
    pub definition: String,
    /// What was measured, in a sentence.
    pub summary: String,
    /// What was measured, by name.
    pub figures: IndexMap<String, f64>,
    /// The first texel that differs, on a failure.
    pub first: Option<Outlier>,
    /// What else is known of a failure, such as why no line is named.
    pub hint: Option<String>,
    /// The lines at fault, on a failure that a replay explains. The likeliest is first.
    pub divergences: Vec<Divergence>,
}

/// The part of a resource that an outlier is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Area {
    /// Near a texture's edge, where a missing clamp shows.
    Border,
    /// The rest of a texture.
    Interior,
    /// Anywhere in a buffer.
    Buffer,
}

/// A texel on which the two sides differ.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outlier {
    /// Counted from 0.
    pub frame: u32,
    /// From the first texel in memory. In a buffer, the word's index and 0.
    pub texel: [u32; 2],
    /// The part of the resource that it is in.
    pub area: Area,
    /// Its level, layer or sample, such as `level 2`, in a texture that has several.
    pub plane: Option<String>,
    /// Upstream's channels, in the host's convention. Text, since JSON has no NaN.
    pub upstream: String,
    /// The port's channels.
    pub port: String,
}

impl Outlier {
    /// Its area and its plane, in words.
    fn region(&self) -> String {
        let area = match self.area {
            Area::Border => "border",
            Area::Interior => "interior",
            Area::Buffer => "buffer",
        };
        let plane = self.plane.as_ref().map(|plane| format!(" of {plane}"));
        area.to_owned() + &plane.unwrap_or_default()
    }
}

/// One figure, with its limits if it has any.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Measurement {
    pub metric: String,
    pub scene: String,
    pub region: String,
    /// Absent when the region is empty or the result is not finite. Neither passes a limit.
    pub value: Option<f64>,
    pub min: Option<f64>,
    pub max: Option<f64>,
    pub passed: bool,
}

/// One line of upstream that the shim changed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Edit {
    /// The upstream file.
    pub file: String,
    /// The line, counted with includes pasted in.
    pub line: usize,
    /// The line as upstream has it.
    pub before: String,
    /// The line as the driver got it.
    pub after: String,
}

/// One frame of one target on both sides, in the host's convention.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Picture {
    /// The pass that wrote it.
    pub pass: String,
    /// The texture.
    pub target: String,
    /// The scene and its ratio.
    pub scene: String,
    /// Counted from 0.
    pub frame: u32,
    /// What upstream wrote.
    pub reference: Grid<[f32; 4]>,
    /// What the port wrote.
    pub port: Grid<[f32; 4]>,
    /// The difference over its tolerance: above 1 is an outlier.
    pub error: Grid<f32>,
    /// How many texels of the whole frame are outliers.
    pub outliers: u64,
    /// Which of the frame's texels it holds, if [not all](crate::Job::texels_of_large_pictures).
    pub view: Option<String>,
    /// The frame's texel at which it starts.
    pub corner: [u32; 2],
    /// Each of its texels is the worst of a block this wide and high.
    pub step: u32,
    /// Of a shrunk picture, the part around its worst outlier.
    pub detail: Option<Box<Picture>>,
}

/// A wgpu adapter.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Adapter {
    /// The device's name.
    pub name: String,
    /// The API under wgpu.
    pub backend: String,
    /// The driver and its version.
    pub driver: String,
}

impl Adapter {
    /// What runs upstream beside it, unless the job says otherwise. Only Vulkan takes SPIR-V.
    pub fn default_reference(&self) -> ReferenceApi {
        match self.backend == wgpu::Backend::Vulkan.to_str() {
            true => ReferenceApi::Vulkan,
            false => ReferenceApi::Cpu,
        }
    }
}

named_enum! {
    /// The API that runs upstream's GLSL.
    #[derive(Default)]
    ReferenceApi, "reference" {
        /// Compiled by glslang, on the port's own adapter.
        #[default]
        Vulkan "vulkan",
        /// Compiled in the same way, and run by the machine that also proves and replays.
        Cpu "cpu",
        /// Compiled by an OpenGL driver, as stored verdicts may say. A job that asks for it is refused.
        Gl "gl",
    }
}

/// The driver that runs upstream.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ReferenceDriver {
    /// Its API. Only a stored verdict has OpenGL.
    #[serde(skip)]
    pub api: ReferenceApi,
    /// The device's name.
    pub renderer: String,
    /// The versions of the driver and of glslang.
    pub version: String,
}

impl Verdict {
    pub(crate) fn new(port: &str) -> Self {
        Self {
            port: port.to_owned(),
            ..Self::default()
        }
    }

    /// The verdict on a port whose run ended before anything was compared.
    pub fn unfinished(port: &str, outcome: Outcome, cause: impl Into<String>) -> Self {
        Self {
            checks: vec![Check::new(CheckKind::Run, outcome, cause)],
            ..Self::new(port)
        }
    }

    /// The worst outcome of its checks. With no checks, nothing has passed.
    pub fn outcome(&self) -> Outcome {
        self.checks
            .iter()
            .map(|check| check.outcome)
            .max()
            .unwrap_or(Outcome::Skipped)
    }

    /// The checks that failed.
    pub fn failures(&self) -> impl Iterator<Item = &Check> {
        self.checks
            .iter()
            .filter(|check| check.outcome == Outcome::Failed)
    }
}

impl Check {
    /// A check about nothing in particular.
    pub fn new(kind: CheckKind, outcome: Outcome, summary: impl Into<String>) -> Self {
        Self {
            kind,
            outcome,
            pass: None,
            subject: None,
            scene: None,
            definition: String::new(),
            summary: summary.into(),
            figures: IndexMap::new(),
            first: None,
            hint: None,
            divergences: Vec::new(),
        }
    }

    /// JSON has no NaN, so a figure that is not finite is left out.
    pub(crate) fn record(&mut self, name: &str, value: f64) {
        if value.is_finite() {
            self.figures.insert(name.to_owned(), value);
        }
    }
}

impl Measurement {
    /// The region that is all of the picture.
    pub(crate) const WHOLE: &str = "whole";
}

impl Outcome {
    pub(crate) fn of(holds: bool) -> Self {
        if holds { Self::Passed } else { Self::Failed }
    }
}
