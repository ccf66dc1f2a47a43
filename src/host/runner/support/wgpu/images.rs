fn extent_of_subresource(part: &Subresource) -> [u32; 3] {
    let (whole, level) = (part.texture.size(), part.level.unwrap_or(0));
    let size = whole.mip_level_size(level, part.texture.dimension());
    let depth = part.layer.map_or(size.depth_or_array_layers, |_| 1);
    [size.width, size.height, depth]
}

/// A storage buffer that stands for images which WebGPU cannot bind: a header, then their texels.
struct ImageBuffer {
    name: &'static str,
    texel_bytes: u32,
    row_alignment: u32,
    current: wgpu::Buffer,
    /// One for each header, since a pass may repeat over levels.
    cache: Vec<(Vec<[u32; 4]>, wgpu::Buffer)>,
}

#[allow(dead_code)]
impl ImageBuffer {
    fn new(gpu: &Gpu, name: &'static str, texel_bytes: u32, row_alignment: u32) -> Self {
        Self {
            name,
            texel_bytes,
            row_alignment,
            current: create_buffer(&gpu.device, name, 0, wgpu::BufferUsages::STORAGE),
            cache: Vec::new(),
        }
    }

    fn row_bytes(&self, width: u32) -> u32 {
        (width * self.texel_bytes).next_multiple_of(self.row_alignment)
    }

    /// The byte at which an image starts. Past the last, that is the size of the whole.
    fn start(&self, extents: &[[u32; 3]], index: usize) -> u64 {
        let header = match extents.len() {
            1 => 12u64.next_multiple_of(self.texel_bytes.into()),
            count => 16 * count as u64,
        };
        let bytes = |&[x, y, z]: &[u32; 3]| u64::from(self.row_bytes(x)) * u64::from(y * z);
        header + extents[..index].iter().map(bytes).sum::<u64>()
    }

    fn check(&self, gpu: &Gpu, extents: &[[u32; 3]]) -> Result<(), Error> {
        gpu.check_storage(self.name, self.start(extents, extents.len()))
    }

    /// Gives it the size and the header for `images`.
    fn fit<const N: usize>(&mut self, gpu: &Gpu, images: &[Subresource; N]) {
        self.fit_extents(gpu, images.each_ref().map(extent_of_subresource));
    }

    fn fit_extents<const N: usize>(&mut self, gpu: &Gpu, extents: [[u32; 3]; N]) {
        let (first, bytes) = (self.start(&extents, 0), self.start(&extents, N));
        let header: [[u32; 4]; N] = std::array::from_fn(|index| {
            let [width, height, depth] = extents[index];
            let texel = (self.start(&extents, index) - first) / u64::from(self.texel_bytes);
            [width, height, depth, texel as u32]
        });
        let make = || {
            let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC;
            let buffer = create_buffer(&gpu.device, self.name, bytes, usage);
            let words = &bytemuck::cast_slice(&header)[..first as usize];
            gpu.queue.write_buffer(&buffer, 0, words);
            (header.to_vec(), buffer)
        };
        self.current = get_or_insert(&mut self.cache, 32, |key| *key == header, make).clone();
    }

    fn all(&self) -> Bound {
        Bound::Buffer(self.current.clone())
    }
}

/// Copies one of `images` into their buffer, or back.
fn copy_lowered_image<const N: usize>(
    encoder: &mut wgpu::CommandEncoder,
    buffer: &ImageBuffer,
    images: &[Subresource; N],
    index: usize,
    is_back: bool,
) {
    let image = &images[index];
    let [width, height, depth_or_array_layers] = extent_of_subresource(image);
    let size = wgpu::Extent3d {
        width,
        height,
        depth_or_array_layers,
    };
    let mut texture = image.texture.as_image_copy();
    texture.mip_level = image.level.unwrap_or(0);
    texture.origin.z = image.layer.unwrap_or(0);
    let layout = wgpu::TexelCopyBufferLayout {
        offset: buffer.start(&images.each_ref().map(extent_of_subresource), index),
        bytes_per_row: Some(buffer.row_bytes(width)),
        rows_per_image: Some(height),
    };
    let buffer = &buffer.current;
    let buffer = wgpu::TexelCopyBufferInfo { buffer, layout };
    match is_back {
        false => encoder.copy_texture_to_buffer(texture, buffer, size),
        true => encoder.copy_buffer_to_texture(buffer, texture, size),
    }
}

/// Copies textures into the buffers that stand for them, or back. That is faster than copy commands.
#[derive(Clone)]
struct CopyPass {
    pass: ComputePass,
}

impl CopyPass {
    /// The width and height of what one workgroup copies.
    const TILE_SIDE: u32 = 32;

    fn new(gpu: &Gpu, name: &'static str, bindings: Bindings, wgsl: &'static str) -> Self {
        Self {
            pass: ComputePass::new(gpu, name, bindings, Stage::new(wgsl, &[])),
        }
    }

    fn run<const N: usize>(
        &self,
        gpu: &mut Gpu,
        encoder: &mut wgpu::CommandEncoder,
        mut bound: [Bound; N],
        exists: [bool; N],
    ) {
        let mut workgroups = [0; 3];
        for at in 0..N {
            let Bound::Texture(part) = &bound[at] else {
                continue;
            };
            // The images lie one below the other.
            let ([width, height, depth], [x, y, z]) = (extent_of_subresource(part), workgroups);
            let [across, down] = [width, height].map(|side| side.div_ceil(Self::TILE_SIDE));
            workgroups = [x.max(across), y + down, z.max(depth)];
            let ty = self.pass.bindings.entries[at].3;
            if matches!(ty, wgpu::BindingType::StorageTexture { .. }) && !exists[at] {
                let (device, cache) = self.pass.bindings.cache(gpu);
                let make = || (at, create_spare_texel(device, &part.texture));
                bound[at] = get_or_insert(&mut cache.spares, N, |key| *key == at, make).clone();
            }
        }
        let workgroups = workgroups.map(f64::from);
        self.pass.dispatch(gpu, encoder, &bound, workgroups);
    }
}

fn create_spare_texel(device: &wgpu::Device, like: &wgpu::Texture) -> Bound {
    let shape = Shape {
        format: like.format(),
        dimension: like.dimension(),
        usage: wgpu::TextureUsages::STORAGE_BINDING,
        ..DEFAULT_SHAPE
    };
    let texture = device.create_texture(&texture_descriptor("spare", &shape));
    Bound::Texture(Subresource::whole("spare", &texture))
}
