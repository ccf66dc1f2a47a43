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

/// A texture, or one level or layer of it.
#[derive(Clone, PartialEq)]
struct Part {
    texture: wgpu::Texture,
    level: Option<u32>,
    layer: Option<u32>,
}

impl Part {
    fn view(&self, dimension: wgpu::TextureViewDimension) -> wgpu::TextureView {
        self.texture.create_view(&wgpu::TextureViewDescriptor {
            dimension: Some(dimension),
            base_mip_level: self.level.unwrap_or(0),
            mip_level_count: self.level.map(|_| 1),
            base_array_layer: self.layer.unwrap_or(0),
            array_layer_count: self.layer.map(|_| 1),
            ..Default::default()
        })
    }
}

/// A texture as the manifest declares it.
#[derive(Clone, Copy)]
struct Shape {
    format: wgpu::TextureFormat,
    size: [f64; 2],
    layers: f64,
    levels: f64,
    samples: u32,
    dimension: wgpu::TextureDimension,
    usage: wgpu::TextureUsages,
}

const FLAT: Shape = Shape {
    format: wgpu::TextureFormat::Rgba16Float,
    size: [1.0, 1.0],
    layers: 1.0,
    levels: 1.0,
    samples: 1,
    dimension: wgpu::TextureDimension::D2,
    usage: wgpu::TextureUsages::TEXTURE_BINDING,
};

#[allow(dead_code)]
struct Texture {
    descriptor: wgpu::TextureDescriptor<'static>,
    current: wgpu::Texture,
    /// One texel of zeros, for when it is left out.
    blank: wgpu::Texture,
    /// Absent for an input.
    own: Option<wgpu::Texture>,
    /// The attachments that clear it.
    planes: Vec<(wgpu::TextureView, Option<u32>)>,
}

#[allow(dead_code)]
impl Texture {
    fn input(gpu: &Gpu, name: &'static str, shape: Shape) -> Result<Self, Error> {
        let [width, height] = shape.size.map(round_up);
        let most = gpu.device.limits().max_texture_dimension_2d;
        if width.min(height) == 0 || width.max(height) > most {
            return Err(Error(format!(
                "`{name}` would be {width}x{height}, and each side must be from 1 to {most}"
            )));
        }
        let size = wgpu::Extent3d {
            width,
            height,
            depth_or_array_layers: round_up(shape.layers),
        };
        let descriptor = wgpu::TextureDescriptor {
            label: Some(name),
            size,
            mip_level_count: (shape.levels as u32).clamp(1, size.max_mips(shape.dimension)),
            sample_count: shape.samples,
            dimension: shape.dimension,
            format: shape.format,
            usage: shape.usage,
            view_formats: &[],
            texture_binding_view_dimension: None,
        };
        let blank = gpu.device.create_texture(&wgpu::TextureDescriptor {
            size: size.mip_level_size(31, shape.dimension),
            mip_level_count: 1,
            ..descriptor
        });
        Ok(Self {
            descriptor,
            current: blank.clone(),
            blank,
            own: None,
            planes: Vec::new(),
        })
    }

    fn own(gpu: &Gpu, name: &'static str, mut shape: Shape) -> Result<Self, Error> {
        shape.usage |= wgpu::TextureUsages::TEXTURE_BINDING;
        if shape.samples == 1 {
            shape.usage |= wgpu::TextureUsages::COPY_SRC | wgpu::TextureUsages::COPY_DST;
        }
        let mut texture = Self::input(gpu, name, shape)?;
        texture.current = gpu.device.create_texture(&texture.descriptor);
        texture.own = Some(texture.current.clone());
        Ok(texture)
    }

    /// Takes the host's texture for this frame, if it is what the port was verified with.
    fn take(&mut self, given: Option<&wgpu::Texture>) -> Result<(), Error> {
        let Some(given) = given else {
            self.current = self.blank.clone();
            return Ok(());
        };
        let wanted = &self.descriptor;
        let sides = |size: wgpu::Extent3d| match size.depth_or_array_layers {
            1 => format!("{}x{}", size.width, size.height),
            layers => format!("{}x{}x{layers}", size.width, size.height),
        };
        let (levels, samples) = (wanted.mip_level_count, wanted.sample_count);
        let problem = if given.size() != wanted.size {
            format!("be {}, not {}", sides(wanted.size), sides(given.size()))
        } else if given.format() != wanted.format {
            format!("be {:?}, not {:?}", wanted.format, given.format())
        } else if given.dimension() != wanted.dimension {
            format!("be {:?}, not {:?}", wanted.dimension, given.dimension())
        } else if given.mip_level_count() != levels {
            format!("have {levels} levels, not {}", given.mip_level_count())
        } else if given.sample_count() != samples {
            format!("have {samples} samples, not {}", given.sample_count())
        } else if !given.usage().contains(wanted.usage) {
            format!("allow {:?}", wanted.usage.difference(given.usage()))
        } else {
            self.current = given.clone();
            return Ok(());
        };
        let name = wanted.label.unwrap_or_default();
        Err(Error(format!("`{name}` must {problem}")))
    }

    fn include(&mut self, is_included: bool) {
        let own = self.own.as_ref().filter(|_| is_included);
        self.current = own.unwrap_or(&self.blank).clone();
    }

    fn size(&self, level: f64) -> [f64; 2] {
        let wgpu::Extent3d { width, height, .. } = self.descriptor.size;
        [width, height].map(|side| (side >> (level as u32).min(31)).max(1).into())
    }

    fn levels(&self) -> f64 {
        self.descriptor.mip_level_count.into()
    }

    fn part(&self, level: Option<f64>, layer: Option<f64>) -> Part {
        let last = self.current.mip_level_count() - 1;
        Part {
            texture: self.current.clone(),
            level: level.map(|level| (level as u32).min(last)),
            layer: layer.map(|layer| layer as u32),
        }
    }

    fn target(&self, level: f64, layer: f64, clear: Option<[f64; 4]>) -> Target {
        Some((self.part(Some(level), Some(layer)), clear))
    }

    fn all(&self) -> Bound {
        Bound::Texture(self.part(None, None))
    }

    fn level(&self, level: f64) -> Bound {
        Bound::Texture(self.part(Some(level), None))
    }

    fn layer(&self, level: Option<f64>, layer: f64) -> Bound {
        Bound::Texture(self.part(level, Some(layer)))
    }
}

fn color_attachment(
    (view, slice): &(wgpu::TextureView, Option<u32>),
    clear: Option<[f64; 4]>,
) -> wgpu::RenderPassColorAttachment<'_> {
    let to_clear = |[r, g, b, a]: [f64; 4]| wgpu::LoadOp::Clear(wgpu::Color { r, g, b, a });
    wgpu::RenderPassColorAttachment {
        view,
        depth_slice: *slice,
        resolve_target: None,
        ops: wgpu::Operations {
            load: clear.map_or(wgpu::LoadOp::Load, to_clear),
            store: wgpu::StoreOp::Store,
        },
    }
}

fn depth_attachment(
    (view, _): &(wgpu::TextureView, Option<u32>),
    clear: Option<[f64; 4]>,
) -> wgpu::RenderPassDepthStencilAttachment<'_> {
    let to_clear = |[depth, ..]: [f64; 4]| wgpu::LoadOp::Clear(depth as f32);
    wgpu::RenderPassDepthStencilAttachment {
        view,
        depth_ops: Some(wgpu::Operations {
            load: clear.map_or(wgpu::LoadOp::Load, to_clear),
            store: wgpu::StoreOp::Store,
        }),
        stencil_ops: None,
    }
}

/// The view to draw into, and its slice if it is a volume's.
fn attachment_view(part: &Part) -> (wgpu::TextureView, Option<u32>) {
    if part.texture.dimension() != wgpu::TextureDimension::D3 {
        return (part.view(wgpu::TextureViewDimension::D2), None);
    }
    let mut volume = part.clone();
    let slice = volume.layer.take();
    (volume.view(wgpu::TextureViewDimension::D3), slice)
}

fn clear_texture(encoder: &mut wgpu::CommandEncoder, texture: &mut Texture, value: [f64; 4]) {
    if texture.current == texture.blank {
        return;
    }
    let descriptor = &texture.descriptor;
    if texture.planes.is_empty() {
        for level in 0..descriptor.mip_level_count {
            let size = descriptor.size.mip_level_size(level, descriptor.dimension);
            for layer in 0..size.depth_or_array_layers {
                let part = texture.part(Some(level.into()), Some(layer.into()));
                texture.planes.push(attachment_view(&part));
            }
        }
    }
    let is_depth = descriptor.format.has_depth_aspect();
    for plane in &texture.planes {
        let color = [Some(color_attachment(plane, Some(value)))];
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: descriptor.label,
            color_attachments: if is_depth { &[] } else { &color },
            depth_stencil_attachment: is_depth.then(|| depth_attachment(plane, Some(value))),
            ..Default::default()
        });
    }
}

fn copy_texture(encoder: &mut wgpu::CommandEncoder, from: &Texture, to: &Texture) {
    let (from, to) = (&from.current, &to.current);
    // They differ only where one is left out.
    if from.size() != to.size() {
        return;
    }
    for mip_level in 0..to.mip_level_count() {
        let [source, target] = [from, to].map(|texture| wgpu::TexelCopyTextureInfo {
            mip_level,
            ..texture.as_image_copy()
        });
        let size = to.size().mip_level_size(mip_level, to.dimension());
        encoder.copy_texture_to_texture(source, target, size);
    }
}

/// How the channels of a format, or the words of a buffer, hold a number.
#[derive(Clone, Copy)]
#[allow(dead_code)]
enum Encoding {
    Unorm,
    Snorm,
    Uint,
    Sint,
    Float,
}

fn encode_number(value: f64, encoding: Encoding, bits: u32) -> u32 {
    let mask = u32::MAX >> (32 - bits);
    let (top, signed_top) = (f64::from(mask), f64::from(mask >> 1));
    let stored = match encoding {
        Encoding::Unorm => (value.clamp(0.0, 1.0) * top).round(),
        Encoding::Snorm => (value.clamp(-1.0, 1.0) * signed_top).round(),
        Encoding::Uint => value.clamp(0.0, top).round(),
        Encoding::Sint => value.clamp(-signed_top - 1.0, signed_top).round(),
        Encoding::Float if bits == 32 => (value as f32).to_bits().into(),
        // Five bits of exponent. Only 16 bits have a sign.
        Encoding::Float => {
            let steps = f64::from(1 << (bits.min(15) - 5));
            let size = if bits == 16 { value.abs() } else { value };
            let exponent = size.log2().floor().clamp(-14.0, 16.0);
            let mantissa = (size / exponent.exp2() * steps).round_ties_even();
            let sign = f64::from(bits == 16 && value < 0.0) * 32768.0;
            sign + ((exponent + 14.0) * steps + mantissa).clamp(0.0, 31.0 * steps)
        }
    };
    stored as i64 as u32 & mask
}

/// `value` is given a texel's place, its UV, its layer and its level.
fn fill_texture(
    gpu: &Gpu,
    texture: &Texture,
    encoding: Encoding,
    channel_bits: &[u32],
    value: impl Fn([f64; 2], [f64; 2], f64, f64) -> [f64; 4],
) {
    let texel_bytes = channel_bits.iter().sum::<u32>() / 8;
    let descriptor = &texture.descriptor;
    for level in 0..descriptor.mip_level_count {
        let size = descriptor.size.mip_level_size(level, descriptor.dimension);
        let (width, height) = (size.width, size.height);
        let mut bytes = Vec::new();
        for index in 0..width * height * size.depth_or_array_layers {
            let [x, y] = [index % width, index / width % height].map(f64::from);
            let uv = [(x + 0.5) / f64::from(width), (y + 0.5) / f64::from(height)];
            let channels = value([x, y], uv, (index / width / height).into(), level.into());
            let mut texel = 0u128;
            for (&bits, channel) in channel_bits.iter().zip(channels).rev() {
                texel = (texel << bits) | u128::from(encode_number(channel, encoding, bits));
            }
            bytes.extend(&texel.to_le_bytes()[..texel_bytes as usize]);
        }
        let mut target = texture.current.as_image_copy();
        target.mip_level = level;
        let layout = wgpu::TexelCopyBufferLayout {
            offset: 0,
            bytes_per_row: Some(width * texel_bytes),
            rows_per_image: Some(height),
        };
        gpu.queue.write_texture(target, &bytes, layout, size);
    }
}

struct StorageBuffer {
    name: &'static str,
    /// Absent where any size will do.
    bytes: Option<u64>,
    current: wgpu::Buffer,
}

#[allow(dead_code)]
impl StorageBuffer {
    fn input(gpu: &Gpu, name: &'static str, bytes: Option<f64>) -> Self {
        Self {
            name,
            bytes: bytes.map(|bytes| 4 * u64::from(round_up(bytes / 4.0))),
            current: create_buffer(&gpu.device, name, 4, wgpu::BufferUsages::STORAGE),
        }
    }

    fn own(gpu: &Gpu, name: &'static str, bytes: f64) -> Result<Self, Error> {
        let mut buffer = Self::input(gpu, name, Some(bytes));
        let bytes = buffer.bytes.unwrap_or_default();
        let most = gpu.device.limits().max_storage_buffer_binding_size;
        if !(1..=most).contains(&bytes) {
            return Err(Error(format!(
                "`{name}` would have {bytes} bytes, and must have from 1 to {most}"
            )));
        }
        let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC;
        buffer.current = create_buffer(&gpu.device, name, bytes, usage);
        Ok(buffer)
    }

    /// Takes the host's buffer for this frame, if it is what the port was verified with.
    fn take(&mut self, given: &wgpu::Buffer) -> Result<(), Error> {
        let (name, size) = (self.name, given.size());
        if let Some(bytes) = self.bytes.filter(|bytes| *bytes != size) {
            let problem = format!("`{name}` must have {bytes} bytes, not {size}");
            return Err(Error(problem));
        }
        if !given.usage().contains(wgpu::BufferUsages::STORAGE) {
            return Err(Error(format!("`{name}` must allow STORAGE")));
        }
        self.current = given.clone();
        Ok(())
    }

    fn all(&self) -> Bound {
        Bound::Buffer(self.current.clone())
    }

    fn clear(&self, encoder: &mut wgpu::CommandEncoder) {
        encoder.clear_buffer(&self.current, 0, None);
    }

    fn copy_to(&self, encoder: &mut wgpu::CommandEncoder, to: &Self) {
        encoder.copy_buffer_to_buffer(&self.current, 0, &to.current, 0, None);
    }
}

/// `value` is given a word's index.
fn fill_buffer(gpu: &Gpu, buffer: &StorageBuffer, encoding: Encoding, value: impl Fn(f64) -> f64) {
    let word = |index| encode_number(value(index as f64), encoding, 32).to_le_bytes();
    let bytes: Vec<u8> = (0..buffer.current.size() / 4).flat_map(word).collect();
    gpu.queue.write_buffer(&buffer.current, 0, &bytes);
}

/// A storage buffer that stands for images which WebGPU cannot bind: a header, then their texels.
struct ImageBuffer {
    name: &'static str,
    texel_bytes: u32,
    buffer: wgpu::Buffer,
}

#[allow(dead_code)]
impl ImageBuffer {
    fn new(gpu: &Gpu, name: &'static str, texel_bytes: u32) -> Self {
        Self {
            name,
            texel_bytes,
            buffer: create_buffer(&gpu.device, name, 0, wgpu::BufferUsages::STORAGE),
        }
    }

    /// Where each image starts, the bytes in its rows and its size; and the bytes of the whole.
    fn places<const N: usize>(&self, images: &[Part; N]) -> ([(u64, u32, wgpu::Extent3d); N], u64) {
        let mut end = match N {
            1 => 12u64.next_multiple_of(self.texel_bytes.into()),
            _ => 16 * N as u64,
        };
        let places = images.each_ref().map(|image| {
            let (whole, level) = (image.texture.size(), image.level.unwrap_or(0));
            let mut size = whole.mip_level_size(level, image.texture.dimension());
            if image.layer.is_some() {
                size.depth_or_array_layers = 1;
            }
            let (start, row) = (end, (size.width * self.texel_bytes).next_multiple_of(256));
            end += u64::from(row) * u64::from(size.height * size.depth_or_array_layers);
            (start, row, size)
        });
        (places, end)
    }

    fn copy(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        image: &Part,
        (offset, row, size): (u64, u32, wgpu::Extent3d),
        is_back: bool,
    ) {
        let mut texture = image.texture.as_image_copy();
        texture.mip_level = image.level.unwrap_or(0);
        texture.origin.z = image.layer.unwrap_or(0);
        let buffer = wgpu::TexelCopyBufferInfo {
            buffer: &self.buffer,
            layout: wgpu::TexelCopyBufferLayout {
                offset,
                bytes_per_row: Some(row),
                rows_per_image: Some(size.height),
            },
        };
        match is_back {
            true => encoder.copy_buffer_to_texture(buffer, texture, size),
            false => encoder.copy_texture_to_buffer(texture, buffer, size),
        }
    }

    fn load<const N: usize>(
        &mut self,
        gpu: &mut Gpu,
        encoder: &mut wgpu::CommandEncoder,
        images: &[Part; N],
    ) -> Bound {
        let (places, bytes) = self.places(images);
        if bytes > self.buffer.size() {
            let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC;
            self.buffer = create_buffer(&gpu.device, self.name, bytes, usage);
        }
        let header = places.map(|(start, _, size)| {
            let first = ((start - places[0].0) / u64::from(self.texel_bytes)) as u32;
            [size.width, size.height, size.depth_or_array_layers, first]
        });
        let header = &bytemuck::cast_slice(&header)[..places[0].0 as usize];
        gpu.upload(encoder, &self.buffer, header);
        for (image, place) in images.iter().zip(places) {
            self.copy(encoder, image, place, false);
        }
        Bound::Buffer(self.buffer.clone())
    }

    /// Copies back the images whose indexes are in `written`.
    fn store<const N: usize>(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        images: &[Part; N],
        written: &[usize],
    ) {
        let (places, _) = self.places(images);
        for &index in written {
            // A short chain repeats its last level.
            if !images[..index].contains(&images[index]) {
                self.copy(encoder, &images[index], places[index], true);
            }
        }
    }
}

/// A uniform block, or the vertices of a full-screen triangle.
struct Block {
    words: Vec<u32>,
    buffer: wgpu::Buffer,
}

#[allow(dead_code)]
impl Block {
    fn new(gpu: &Gpu, name: &str, bytes: u32, usage: wgpu::BufferUsages) -> Self {
        Self {
            words: vec![0; bytes as usize / 4],
            buffer: create_buffer(&gpu.device, name, bytes.into(), usage),
        }
    }

    fn floats(&mut self, offset: usize, values: &[f64]) {
        for (word, value) in self.words[offset / 4..].iter_mut().zip(values) {
            *word = (*value as f32).to_bits();
        }
    }

    fn integers(&mut self, offset: usize, values: &[f64]) {
        for (word, value) in self.words[offset / 4..].iter_mut().zip(values) {
            *word = *value as i64 as u32;
        }
    }

    fn upload(&self, gpu: &mut Gpu, encoder: &mut wgpu::CommandEncoder) -> Bound {
        gpu.upload(encoder, &self.buffer, bytemuck::cast_slice(&self.words));
        Bound::Buffer(self.buffer.clone())
    }
}

fn create_sampler(
    gpu: &Gpu,
    filter: wgpu::FilterMode,
    mipmap_filter: wgpu::MipmapFilterMode,
    wrap: wgpu::AddressMode,
    compare: Option<wgpu::CompareFunction>,
) -> Bound {
    Bound::Sampler(gpu.device.create_sampler(&wgpu::SamplerDescriptor {
        mag_filter: filter,
        min_filter: filter,
        mipmap_filter,
        address_mode_u: wrap,
        address_mode_v: wrap,
        address_mode_w: wrap,
        compare,
        ..Default::default()
    }))
}

/// A binding's group, its number, the stages that see it and its type.
type Entry = (u32, u32, wgpu::ShaderStages, wgpu::BindingType);

/// A pass's layouts, and the bind groups for what it was lately given.
struct Bindings {
    entries: Vec<Entry>,
    layouts: Vec<wgpu::BindGroupLayout>,
    /// History and the host's textures take turns, so several sets stay in use.
    known: Vec<(Vec<Bound>, Vec<wgpu::BindGroup>)>,
    limit: usize,
}

impl Bindings {
    /// `runs` is how often the pass can run in a frame.
    fn new(gpu: &Gpu, runs: usize, entries: &[Entry]) -> Self {
        let layout = |group| {
            let own = entries.iter().filter(|entry| entry.0 == group);
            let own = own.map(|&(_, binding, visibility, ty)| wgpu::BindGroupLayoutEntry {
                binding,
                visibility,
                ty,
                count: None,
            });
            let descriptor = wgpu::BindGroupLayoutDescriptor {
                label: None,
                entries: &own.collect::<Vec<_>>(),
            };
            gpu.device.create_bind_group_layout(&descriptor)
        };
        let count = entries.last().map_or(0, |last| last.0 + 1);
        Self {
            entries: entries.to_vec(),
            layouts: (0..count).map(layout).collect(),
            known: Vec::new(),
            limit: 12 * runs,
        }
    }

    fn pipeline_layout(&self, gpu: &Gpu) -> wgpu::PipelineLayout {
        let descriptor = wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &self.layouts.iter().map(Some).collect::<Vec<_>>(),
            ..Default::default()
        };
        gpu.device.create_pipeline_layout(&descriptor)
    }

    /// `bound` is parallel to the entries.
    fn groups(&mut self, gpu: &Gpu, bound: &[Bound]) -> &[wgpu::BindGroup] {
        let group = |(group, layout): (u32, &wgpu::BindGroupLayout)| {
            let all = self.entries.iter().zip(bound);
            bind_group(gpu, layout, all.filter(|(entry, _)| entry.0 == group))
        };
        let groups = || (0..).zip(&self.layouts).map(group).collect::<Vec<_>>();
        let make = || (bound.to_vec(), groups());
        remembered(&mut self.known, self.limit, |key| key == bound, make).as_slice()
    }
}

fn bind_group<'a>(
    gpu: &Gpu,
    layout: &wgpu::BindGroupLayout,
    members: impl Iterator<Item = (&'a Entry, &'a Bound)>,
) -> wgpu::BindGroup {
    use wgpu::BindingType::{StorageTexture, Texture};
    let with_view = |(entry, bound): (&Entry, &'a Bound)| match (entry.3, bound) {
        (
            Texture { view_dimension, .. } | StorageTexture { view_dimension, .. },
            Bound::Texture(part),
        ) => (entry.1, bound, Some(part.view(view_dimension))),
        _ => (entry.1, bound, None),
    };
    let members: Vec<_> = members.map(with_view).collect();
    let entries = members.iter().filter_map(|&(binding, bound, ref view)| {
        let resource = match bound {
            Bound::Texture(_) => wgpu::BindingResource::TextureView(view.as_ref()?),
            Bound::Buffer(buffer) => buffer.as_entire_binding(),
            Bound::Sampler(sampler) => wgpu::BindingResource::Sampler(sampler),
        };
        Some(wgpu::BindGroupEntry { binding, resource })
    });
    gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout,
        entries: &entries.collect::<Vec<_>>(),
    })
}

/// A shader, and its specialization constants by their ids.
struct Stage<'a>(wgpu::ShaderModule, &'a [(&'a str, f64)]);

impl Stage<'_> {
    fn options(&self) -> wgpu::PipelineCompilationOptions<'_> {
        wgpu::PipelineCompilationOptions {
            constants: self.1,
            ..Default::default()
        }
    }
}

struct ComputePass {
    name: &'static str,
    bindings: Bindings,
    pipeline: wgpu::ComputePipeline,
}

impl ComputePass {
    fn new(gpu: &Gpu, name: &'static str, bindings: Bindings, stage: Stage<'_>) -> Self {
        let descriptor = wgpu::ComputePipelineDescriptor {
            label: Some(name),
            layout: Some(&bindings.pipeline_layout(gpu)),
            module: &stage.0,
            entry_point: None,
            compilation_options: stage.options(),
            cache: None,
        };
        Self {
            name,
            pipeline: gpu.device.create_compute_pipeline(&descriptor),
            bindings,
        }
    }

    fn forget(&mut self) {
        self.bindings.known.clear();
    }

    fn dispatch(
        &mut self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        bound: &[Bound],
        workgroups: [f64; 3],
    ) {
        let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
            label: Some(self.name),
            ..Default::default()
        });
        pass.set_pipeline(&self.pipeline);
        for (index, group) in (0..).zip(self.bindings.groups(gpu, bound)) {
            pass.set_bind_group(index, group, &[]);
        }
        let [x, y, z] = workgroups.map(round_up);
        pass.dispatch_workgroups(x, y, z);
    }
}

/// What a draw's pipeline has beside its shaders.
struct Raster<'a> {
    vertices: &'a [Option<wgpu::VertexBufferLayout<'a>>],
    targets: &'a [Option<wgpu::ColorTargetState>],
    depth: Option<(wgpu::TextureFormat, wgpu::CompareFunction)>,
    samples: u32,
}

/// What is drawn into, and the value that it is cleared to first.
type Target = Option<(Part, Option<[f64; 4]>)>;

struct DrawPass {
    name: &'static str,
    bindings: Bindings,
    pipeline: wgpu::RenderPipeline,
    views: Vec<(Part, (wgpu::TextureView, Option<u32>))>,
}

impl DrawPass {
    fn new(
        gpu: &Gpu,
        name: &'static str,
        bindings: Bindings,
        [vertex, fragment]: [Stage<'_>; 2],
        raster: Raster<'_>,
    ) -> Self {
        let depth_state = |(format, compare)| wgpu::DepthStencilState {
            format,
            depth_write_enabled: Some(true),
            depth_compare: Some(compare),
            stencil: Default::default(),
            bias: Default::default(),
        };
        let descriptor = wgpu::RenderPipelineDescriptor {
            label: Some(name),
            layout: Some(&bindings.pipeline_layout(gpu)),
            vertex: wgpu::VertexState {
                module: &vertex.0,
                entry_point: None,
                compilation_options: vertex.options(),
                buffers: raster.vertices,
            },
            fragment: Some(wgpu::FragmentState {
                module: &fragment.0,
                entry_point: None,
                compilation_options: fragment.options(),
                targets: raster.targets,
            }),
            primitive: Default::default(),
            depth_stencil: raster.depth.map(depth_state),
            multisample: wgpu::MultisampleState {
                count: raster.samples,
                ..Default::default()
            },
            multiview_mask: None,
            cache: None,
        };
        Self {
            name,
            pipeline: gpu.device.create_render_pipeline(&descriptor),
            bindings,
            views: Vec::new(),
        }
    }

    fn forget(&mut self) {
        self.bindings.known.clear();
        self.views.clear();
    }

    /// Begins the pass, with its pipeline and bind groups set.
    fn begin<'a, const N: usize>(
        &mut self,
        gpu: &Gpu,
        encoder: &'a mut wgpu::CommandEncoder,
        bound: &[Bound],
        targets: [Target; N],
        depth: Target,
    ) -> wgpu::RenderPass<'a> {
        let limit = self.bindings.limit * (N + 1);
        let mut viewed = |target: Target| {
            let (part, clear) = target?;
            let make = || (part.clone(), attachment_view(&part));
            let view = remembered(&mut self.views, limit, |key| *key == part, make);
            Some((view.clone(), clear))
        };
        let (targets, depth) = (targets.map(&mut viewed), viewed(depth));
        let colors = targets.each_ref().map(|target| {
            let (view, clear) = target.as_ref()?;
            Some(color_attachment(view, *clear))
        });
        let depth = depth.as_ref();
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some(self.name),
            color_attachments: &colors,
            depth_stencil_attachment: depth.map(|(view, clear)| depth_attachment(view, *clear)),
            ..Default::default()
        });
        pass.set_pipeline(&self.pipeline);
        for (index, group) in (0..).zip(self.bindings.groups(gpu, bound)) {
            pass.set_bind_group(index, group, &[]);
        }
        pass
    }
}

const MEAN_OF_FOUR: &str = "
@group(0) @binding(0) var above: texture_2d<f32>;
@vertex fn corner(@builtin(vertex_index) n: u32) -> @builtin(position) vec4f {
    return vec4f(f32(n & 1u) * 4.0 - 1.0, f32(n & 2u) * 2.0 - 1.0, 0.0, 1.0);
}
@fragment fn mean(@builtin(position) at: vec4f) -> @location(0) vec4f {
    let low = 2u * vec2u(at.xy);
    let high = min(low + 1u, textureDimensions(above) - 1u);
    let upper = textureLoad(above, low, 0) + textureLoad(above, vec2u(high.x, low.y), 0);
    let lower = textureLoad(above, vec2u(low.x, high.y), 0) + textureLoad(above, high, 0);
    return (upper + lower) / 4.0;
}";

/// The pass for [`generate_levels`] on a texture of `layers` layers.
fn create_downsampler(gpu: &Gpu, format: wgpu::TextureFormat, layers: usize) -> DrawPass {
    let above = wgpu::BindingType::Texture {
        sample_type: wgpu::TextureSampleType::Float { filterable: false },
        view_dimension: wgpu::TextureViewDimension::D2,
        multisampled: false,
    };
    let entries = [(0, 0, wgpu::ShaderStages::FRAGMENT, above)];
    let bindings = Bindings::new(gpu, 14 * layers, &entries);
    let shader = gpu.shader(MEAN_OF_FOUR);
    let stages = [Stage(shader.clone(), &[]), Stage(shader, &[])];
    let raster = Raster {
        vertices: &[],
        targets: &[Some(format.into())],
        depth: None,
        samples: 1,
    };
    DrawPass::new(gpu, "generate levels", bindings, stages, raster)
}

fn generate_levels(
    gpu: &Gpu,
    encoder: &mut wgpu::CommandEncoder,
    downsampler: &mut DrawPass,
    texture: &Texture,
) {
    for level in (1..texture.current.mip_level_count()).map(f64::from) {
        for layer in (0..texture.current.depth_or_array_layers()).map(f64::from) {
            let above = [texture.layer(Some(level - 1.0), layer)];
            let targets = [texture.target(level, layer, None)];
            let mut pass = downsampler.begin(gpu, encoder, &above, targets, None);
            pass.draw(0..3, 0..1);
        }
    }
}

/// Up or down, with both ends.
fn each_level([first, last]: [f64; 2]) -> impl Iterator<Item = f64> {
    let (first, last) = (first as i32, last as i32);
    (0..=(last - first).abs()).map(move |step| (first + step * (last - first).signum()).into())
}

fn pick_item(items: &[f64], index: f64) -> f64 {
    items[(index as usize).min(items.len() - 1)]
}

fn float_bits(value: f64) -> f64 {
    (value as f32).to_bits().into()
}

fn matrix_product(a: [f64; 16], b: [f64; 16]) -> [f64; 16] {
    std::array::from_fn(|at| (0..4).map(|n| a[4 * n + at % 4] * b[at / 4 * 4 + n]).sum())
}

fn matrix_transpose(matrix: [f64; 16]) -> [f64; 16] {
    std::array::from_fn(|at| matrix[at % 4 * 4 + at / 4])
}

fn matrix_inverse(matrix: [f64; 16]) -> [f64; 16] {
    let cofactor = |column: usize, row: usize| {
        let at = |i: usize, j: usize| matrix[(column + 1 + i % 3) % 4 * 4 + (row + 1 + j) % 4];
        let term = |i| at(i, 0) * (at(i + 1, 1) * at(i + 2, 2) - at(i + 2, 1) * at(i + 1, 2));
        [1.0, -1.0][(column + row) % 2] * (0..3).map(term).sum::<f64>()
    };
    let determinant: f64 = (0..4).map(|row| matrix[row] * cofactor(0, row)).sum();
    std::array::from_fn(|at| cofactor(at % 4, at / 4) / determinant)
}
