/// Why a runner cannot be made, or cannot take a frame.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(String);

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

/// The jitter for a frame, in render pixels, where the output is `ratio` times as wide as the render.
/// Each texel shows the scene this far right of and below its centre.
#[allow(dead_code)]
pub fn jitter_at(ratio: f64, frame: u32) -> [f64; 2] {
    // Halton (2, 3), with eight samples to an output pixel.
    let phases = (8.0 * ratio * ratio).ceil().max(1.0) as u32;
    [2, 3].map(|base| {
        let (mut index, mut place, mut sum) = (frame % phases + 1, 1.0, -0.5);
        while index > 0 {
            place /= f64::from(base);
            sum += place * f64::from(index % base);
            index /= base;
        }
        sum
    })
}

/// Rounds up, but not for the sake of a rounding error.
fn round_up(extent: f64) -> u32 {
    (extent - 1e-6).ceil() as u32
}

/// The value whose key `matches`. If there is none, `make` adds it, in place of the oldest past `limit`.
fn remembered<K, V>(
    known: &mut Vec<(K, V)>,
    limit: usize,
    matches: impl Fn(&K) -> bool,
    make: impl FnOnce() -> (K, V),
) -> &V {
    let found = known.iter().position(|(key, _)| matches(key));
    let index = found.unwrap_or_else(|| {
        known.truncate(limit - 1);
        known.insert(0, make());
        0
    });
    &known[index].1
}

struct Gpu {
    device: wgpu::Device,
    queue: wgpu::Queue,
    /// A ring that uniforms pass through, so that frames can share a submission.
    staging: wgpu::Buffer,
    staged: u64,
}

#[allow(dead_code)]
impl Gpu {
    fn new(device: &wgpu::Device, queue: &wgpu::Queue, staging_bytes: u64) -> Result<Self, Error> {
        let missing = FEATURES.difference(device.features());
        if !missing.is_empty() {
            return Err(Error(format!("the device lacks {missing:?}")));
        }
        let usage = wgpu::BufferUsages::COPY_SRC;
        Ok(Self {
            device: device.clone(),
            queue: queue.clone(),
            staging: create_buffer(device, "staging", staging_bytes, usage),
            staged: 0,
        })
    }

    fn upload(&mut self, encoder: &mut wgpu::CommandEncoder, to: &wgpu::Buffer, bytes: &[u8]) {
        let size = bytes.len() as u64;
        if self.staged + size > self.staging.size() {
            self.staged = 0;
        }
        self.queue.write_buffer(&self.staging, self.staged, bytes);
        encoder.copy_buffer_to_buffer(&self.staging, self.staged, to, 0, size);
        self.staged += size;
    }

    fn shader(&self, wgsl: &'static str) -> wgpu::ShaderModule {
        self.device.create_shader_module(wgsl_source(wgsl))
    }
}

fn wgsl_source(wgsl: &'static str) -> wgpu::ShaderModuleDescriptor<'static> {
    wgpu::ShaderModuleDescriptor {
        label: None,
        source: wgpu::ShaderSource::Wgsl(wgsl.into()),
    }
}

/// Compiles `wgsl` without the counter that wgpu adds to each loop.
///
/// # Safety
/// Every loop in it must end.
unsafe fn shader_with_finite_loops(gpu: &Gpu, wgsl: &'static str) -> wgpu::ShaderModule {
    let checks = wgpu::ShaderRuntimeChecks {
        force_loop_bounding: false,
        ..wgpu::ShaderRuntimeChecks::checked()
    };
    let source = wgsl_source(wgsl);
    // SAFETY: the caller vouches for the loops, and every other check stays on.
    unsafe { gpu.device.create_shader_module_trusted(source, checks) }
}

fn create_buffer(
    device: &wgpu::Device,
    label: &str,
    size: u64,
    usage: wgpu::BufferUsages,
) -> wgpu::Buffer {
    device.create_buffer(&wgpu::BufferDescriptor {
        label: Some(label),
        size,
        usage: usage | wgpu::BufferUsages::COPY_DST,
        mapped_at_creation: false,
    })
}

/// What goes into one binding.
#[derive(Clone, PartialEq)]
#[allow(dead_code)]
enum Bound {
    Texture(Part),
    Buffer(wgpu::Buffer),
    Sampler(wgpu::Sampler),
}
