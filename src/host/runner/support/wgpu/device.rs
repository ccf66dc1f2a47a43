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

fn check_subgroup_size(gpu: &Gpu, least: u32) -> Result<(), Error> {
    let lanes = gpu.device.adapter_info().subgroup_min_size;
    if lanes >= least {
        return Ok(());
    }
    Err(Error(format!(
        "the port's `min-subgroup-size` is {least}, and the device's subgroups may have only {lanes} lanes"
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

/// The device, and what one runner keeps to record its frames.
#[allow(dead_code)]
struct Gpu {
    device: wgpu::Device,
    queue: wgpu::Queue,
    limits: wgpu::Limits,
    /// Uniforms pass through it, so that frames can share a submission. No byte of it is written twice,
    /// since a frame may still wait to be submitted. A new one takes its place when it is full.
    staging: wgpu::Buffer,
    staged: u64,
    /// The uniforms of a draw that copies a region.
    rectangles: wgpu::Buffer,
    /// By the layout of each pass. They hold on to the textures that the pass last used.
    caches: std::collections::HashMap<wgpu::PipelineLayout, PassCache>,
    /// The pipelines for the formats of the host's textures. All runners of one `Pipelines` have the same list.
    by_format: std::sync::Arc<std::sync::Mutex<Vec<(FormatKey, DrawPass)>>>,
    timer: Timer,
    /// For the next pass that has any.
    immediates: Vec<u32>,
}

/// A pass's name, and the format that it draws into.
type FormatKey = (&'static str, wgpu::TextureFormat);

/// The host's queries, and the passes of this frame that have taken two each.
#[derive(Default)]
struct Timer {
    queries: Option<(wgpu::QuerySet, std::ops::Range<u32>)>,
    passes: Vec<&'static str>,
}

#[allow(dead_code)]
impl Timer {
    fn set(
        &mut self,
        queries: Option<(&wgpu::QuerySet, std::ops::Range<u32>)>,
    ) -> Result<(), Error> {
        let has = |set: &wgpu::QuerySet, count| {
            matches!(set.ty(), wgpu::QueryType::Timestamp) && set.count() >= count
        };
        self.queries = match queries {
            Some((set, range)) if !has(set, range.end) => {
                let problem = format!("the query set must have {} timestamps", range.end);
                return Err(Error(problem));
            }
            _ => queries.map(|(set, range)| (set.clone(), range)),
        };
        Ok(())
    }

    /// The set and the first of the pass's two queries, while any are left.
    fn take(&mut self, pass: &'static str) -> Option<(&wgpu::QuerySet, u32)> {
        let (set, range) = self.queries.as_ref()?;
        let last = range.clone().nth(2 * self.passes.len() + 1)?;
        self.passes.push(pass);
        Some((set, last - 1))
    }

    fn of_compute(&mut self, pass: &'static str) -> Option<wgpu::ComputePassTimestampWrites<'_>> {
        let (query_set, first) = self.take(pass)?;
        Some(wgpu::ComputePassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: Some(first),
            end_of_pass_write_index: Some(first + 1),
        })
    }

    fn of_draw(&mut self, pass: &'static str) -> Option<wgpu::RenderPassTimestampWrites<'_>> {
        let (query_set, first) = self.take(pass)?;
        Some(wgpu::RenderPassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: Some(first),
            end_of_pass_write_index: Some(first + 1),
        })
    }
}

#[allow(dead_code)]
impl Gpu {
    const STAGING_BYTES: u64 = 1 << 20;

    fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        Self {
            device: device.clone(),
            queue: queue.clone(),
            limits: device.limits(),
            staging: create_buffer(device, "staging", 0, wgpu::BufferUsages::COPY_SRC),
            staged: 0,
            rectangles: create_buffer(device, "rectangles", 32, wgpu::BufferUsages::UNIFORM),
            caches: Default::default(),
            immediates: Vec::new(),
            by_format: Default::default(),
            timer: Timer::default(),
        }
    }

    /// For another runner of the same pipelines.
    fn share(&self) -> Self {
        Self {
            by_format: self.by_format.clone(),
            ..Self::new(&self.device, &self.queue)
        }
    }

    fn check_features(&self, features: wgpu::Features) -> Result<(), Error> {
        match features.difference(self.device.features()) {
            missing if missing.is_empty() => Ok(()),
            missing => Err(Error(format!("the device lacks {missing:?}"))),
        }
    }

    fn pass_for(&self, key: FormatKey, make: impl FnOnce() -> DrawPass) -> DrawPass {
        let passes = self.by_format.lock();
        let mut passes = passes.unwrap_or_else(std::sync::PoisonError::into_inner);
        get_or_insert(&mut passes, usize::MAX, |own| *own == key, || (key, make())).clone()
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
        let label = Some("first contents");
        (self.device).create_command_encoder(&wgpu::CommandEncoderDescriptor { label })
    }

    fn submit(&self, encoder: wgpu::CommandEncoder) {
        self.queue.submit([encoder.finish()]);
    }

    fn check_storage(&self, name: &str, bytes: u64) -> Result<(), Error> {
        let most = self.limits.max_storage_buffer_binding_size;
        check_limit(name, "max-storage-buffer-binding-size", bytes, most)?;
        check_limit(name, "max-buffer-size", bytes, self.limits.max_buffer_size)
    }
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
