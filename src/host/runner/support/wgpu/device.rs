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

/// The value whose key `matches`. If there is none, `make` adds it, and the oldest goes if there are more than `limit`.
fn get_or_insert<K, V>(
    cache: &mut Vec<(K, V)>,
    limit: usize,
    matches: impl Fn(&K) -> bool,
    make: impl FnOnce() -> (K, V),
) -> &V {
    let found = cache.iter().position(|(key, _)| matches(key));
    let index = found.unwrap_or_else(|| {
        cache.truncate(limit - 1);
        cache.insert(0, make());
        0
    });
    &cache[index].1
}

/// `limit` is as a manifest spells it.
fn check_limit(name: &str, limit: &str, needed: u64, most: impl Into<u64>) -> Result<(), Error> {
    let most = most.into();
    if needed <= most {
        return Ok(());
    }
    Err(Error(format!(
        "`{name}` needs a `{limit}` of {needed}, and the device's is {most}: \
         raise it under [target.limits], and request the device with `LIMITS`"
    )))
}

/// Whether any frame has reached the queue. Each encoder that is still on its way there holds a clone.
#[derive(Default)]
struct Submitted(std::sync::Arc<std::sync::OnceLock<()>>);

impl Submitted {
    /// Whether there was no frame before the one in `encoder`, or all were dropped.
    fn is_first(&mut self, encoder: &wgpu::CommandEncoder) -> bool {
        let is_alone = std::sync::Arc::get_mut(&mut self.0).is_some();
        if self.0.get().is_some() {
            return false;
        }
        let submitted = self.0.clone();
        encoder.on_submitted_work_done(move || *submitted.get_or_init(|| ()));
        is_alone
    }
}

struct Gpu {
    device: wgpu::Device,
    queue: wgpu::Queue,
    limits: wgpu::Limits,
    /// Uniforms pass through it, so that frames can share a submission. No byte of it is written twice,
    /// since a frame may still wait to be submitted. A new one takes its place when it is full.
    staging: wgpu::Buffer,
    staged: u64,
}

#[allow(dead_code)]
impl Gpu {
    const STAGING_BYTES: u64 = 1 << 20;

    fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Self, Error> {
        let missing = FEATURES.difference(device.features());
        if !missing.is_empty() {
            return Err(Error(format!("the device lacks {missing:?}")));
        }
        Ok(Self {
            device: device.clone(),
            queue: queue.clone(),
            limits: device.limits(),
            staging: create_buffer(device, "staging", 0, wgpu::BufferUsages::COPY_SRC),
            staged: 0,
        })
    }

    fn upload(&mut self, encoder: &mut wgpu::CommandEncoder, to: &wgpu::Buffer, bytes: &[u8]) {
        let size = bytes.len() as u64;
        if self.staged + size > self.staging.size() {
            let (room, usage) = (size.max(Self::STAGING_BYTES), self.staging.usage());
            self.staging = create_buffer(&self.device, "staging", room, usage);
            self.staged = 0;
        }
        self.queue.write_buffer(&self.staging, self.staged, bytes);
        encoder.copy_buffer_to_buffer(&self.staging, self.staged, to, 0, size);
        self.staged += size;
    }

    fn create_encoder(&self) -> wgpu::CommandEncoder {
        self.device.create_command_encoder(&Default::default())
    }

    fn submit(&self, encoder: wgpu::CommandEncoder) {
        self.queue.submit([encoder.finish()]);
    }

    fn check_storage(&self, name: &str, bytes: u64) -> Result<(), Error> {
        let most = self.limits.max_storage_buffer_binding_size;
        check_limit(name, "max-storage-buffer-binding-size", bytes, most)?;
        check_limit(name, "max-buffer-size", bytes, self.limits.max_buffer_size)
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

/// wgpu adds a counter to each loop. shaderport proved that the loops of the text with the hash `proved` end.
fn runtime_checks(wgsl: &str, proved: u64) -> wgpu::ShaderRuntimeChecks {
    wgpu::ShaderRuntimeChecks {
        force_loop_bounding: hash_of_lines(wgsl) != proved,
        ..wgpu::ShaderRuntimeChecks::checked()
    }
}

/// Compiles `wgsl` without the loop counter, unless it was edited after the proof.
fn proved_shader(gpu: &Gpu, wgsl: &'static str, proved: u64) -> wgpu::ShaderModule {
    let (source, checks) = (wgsl_source(wgsl), runtime_checks(wgsl, proved));
    // SAFETY: the counter is off only for a text whose loops all end, and every other check stays on.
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
    Texture(Subresource),
    Buffer(wgpu::Buffer),
    Sampler(wgpu::Sampler),
}
