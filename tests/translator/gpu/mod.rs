//! Runs one GLSL program as it stands on a GL driver and, translated, on the oracle's runner.

mod gl;
mod texture;
mod webgpu;

pub use texture::{Format, Shape, Texture};

use shaderport_oracle::testing::runner::{Gpu, SAMPLES};
use shaderport_translate::{Feature, Rewrite, Samplers, Source, Stage, translate_pass};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

/// Width and height of what a draw covers.
pub const TARGET_SIZE: u32 = 16;

const COVERING_TRIANGLE: &str = "#version 450
void main() {
    gl_Position = vec4(gl_VertexID == 1 ? 3.0 : -1.0, gl_VertexID == 2 ? 3.0 : -1.0, 0.5, 1.0);
}
";

#[derive(Clone)]
pub enum Resource {
    Uniform(Vec<u32>),
    Storage(Vec<u32>),
    Sampled(Texture),
    Image(Texture),
    /// An `rgba8` texture that this draw fills, since samples cannot be uploaded.
    Multisampled(Box<Job>),
}

/// One workgroup of a compute shader, or two instances of a triangle.
#[derive(Clone)]
pub struct Job {
    stages: Vec<(Stage, String)>,
    resources: Vec<(u32, Resource)>,
    /// The `vec4`s of three vertices, for each location from 0.
    attributes: Vec<[[f32; 4]; 3]>,
    features: Vec<Feature>,
    rewrites: Vec<Rewrite>,
}

/// The words of each storage buffer and image in the order bound, then those of a draw's `rgba32float` target.
pub type Outputs = Vec<Vec<u32>>;

/// Both sides' results for one job.
pub struct Pair {
    pub gl: Outputs,
    pub wgpu: Outputs,
    pub wgsl: Vec<String>,
}

impl Job {
    fn new(stages: &[(Stage, &str)]) -> Self {
        Self {
            stages: stages
                .iter()
                .map(|&(stage, glsl)| (stage, glsl.into()))
                .collect(),
            resources: Vec::new(),
            attributes: Vec::new(),
            features: Vec::new(),
            rewrites: Vec::new(),
        }
    }

    pub fn compute(glsl: &str) -> Self {
        Self::new(&[(Stage::Compute, glsl)])
    }

    pub fn draw(vertex: &str, fragment: &str) -> Self {
        Self::new(&[(Stage::Vertex, vertex), (Stage::Fragment, fragment)])
    }

    pub fn fragment(glsl: &str) -> Self {
        Self::draw(COVERING_TRIANGLE, glsl)
    }

    pub fn bind(mut self, binding: u32, resource: Resource) -> Self {
        self.resources.push((binding, resource));
        self
    }

    pub fn attribute(mut self, values: [[f32; 4]; 3]) -> Self {
        self.attributes.push(values);
        self
    }

    pub fn with_all_features(mut self) -> Self {
        self.features = Feature::ALL.to_vec();
        self
    }

    /// For the WGSL alone.
    pub fn rewritten(mut self, rewrites: Vec<Rewrite>) -> Self {
        self.rewrites = rewrites;
        self
    }

    pub fn glsl(&self) -> String {
        self.stages.iter().map(|stage| stage.1.as_str()).collect()
    }

    fn is_draw(&self) -> bool {
        self.stages[0].0 == Stage::Vertex
    }

    pub fn translate(&self) -> Result<Vec<String>, String> {
        let source = |(stage, glsl): &(Stage, String)| {
            Source::new(
                std::path::PathBuf::from(format!("{stage}.shader")),
                glsl.clone().into_bytes(),
                *stage,
            )
        };
        let sources: Vec<_> = self.stages.iter().map(source).collect();
        let mut options = crate::options();
        options.features = self.features.clone();
        options.rewrites = self.rewrites.clone();
        // A job has one sampled texture wherever the WGSL needs to know its sampler.
        let state = self
            .resources
            .iter()
            .find_map(|(_, resource)| match resource {
                Resource::Sampled(texture) if texture.format.is_filtered() => {
                    "linear,less,unorm".parse().ok()
                }
                Resource::Sampled(_) => "nearest".parse().ok(),
                _ => None,
            });
        options.samplers = Some(Samplers::new(move |_, _| state));
        let translations = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            translate_pass(&sources, &options)
        }))
        .map_err(|_| "the translator panicked")?
        .map_err(|errors| errors.to_string())?;
        Ok(translations
            .into_iter()
            .map(|translation| translation.wgsl)
            .collect())
    }

    pub fn run_wgsl(&self, wgsl: &[String]) -> Result<Outputs, String> {
        // Submitting to one device from several tests at once can crash a driver.
        static IDLE: Mutex<Vec<Gpu>> = Mutex::new(Vec::new());
        let _turn = shaderport_oracle::testing::gpu();
        let idle = lock(&IDLE).pop();
        let gpu = idle.unwrap_or_else(|| Gpu::native().unwrap());
        let outputs = webgpu::run(&gpu, self, wgsl);
        lock(&IDLE).push(gpu);
        outputs
    }

    pub fn run_both(&self) -> Result<Pair, String> {
        static DRIVER: LazyLock<Mutex<gl::Driver>> = LazyLock::new(Default::default);
        let gl = lock(&DRIVER)
            .run(self)
            .map_err(|log| format!("the GL driver refused the test's own GLSL: {log}"))?;
        let wgsl = self.translate()?;
        let wgpu = self.run_wgsl(&wgsl)?;
        Ok(Pair { gl, wgpu, wgsl })
    }

    /// Every output must hold the same floats on both sides, or the same bits if `tolerance` is 0.
    #[track_caller]
    pub fn assert_sides_agree(&self, tolerance: f32) {
        let pair = self.run_both().unwrap_or_else(|fault| panic!("{fault}"));
        let last = pair.gl.last().unwrap();
        assert!(
            last.iter().any(|word| *word != last[0]),
            "the shader wrote nothing telling"
        );
        let mut faults = pair.tint_rejections();
        for (output, (gl, wgpu)) in pair.gl.iter().zip(&pair.wgpu).enumerate() {
            let differences = (0..gl.len()).filter(|&at| !same(gl[at], wgpu[at], tolerance));
            faults.extend(differences.take(8).map(|at| {
                format!(
                    "output {output}, word {at}: GL {}, wgpu {}",
                    show(gl[at]),
                    show(wgpu[at])
                )
            }));
        }
        assert!(
            faults.is_empty(),
            "{}\n{}",
            pair.wgsl.join("\n"),
            faults.join("\n")
        );
    }
}

impl Pair {
    pub fn modules(&self, name: &str) -> Vec<(String, String)> {
        self.wgsl
            .iter()
            .map(|wgsl| (name.into(), wgsl.clone()))
            .collect()
    }

    pub fn tint_rejections(&self) -> Vec<String> {
        crate::tint::rejections(&self.modules("stage"))
    }
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The same bits or, given a tolerance, floats that close: relatively above 1, absolutely below.
pub fn same(a: u32, b: u32, tolerance: f32) -> bool {
    let (x, y) = (f32::from_bits(a), f32::from_bits(b));
    a == b || (x - y).abs() < tolerance * x.abs().max(1.0)
}

pub fn show(word: u32) -> String {
    format!("{:?} ({word:#x})", f32::from_bits(word))
}
