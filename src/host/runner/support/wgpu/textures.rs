/// A texture, or one level or layer of it.
#[derive(Clone, PartialEq)]
struct Subresource {
    texture: wgpu::Texture,
    level: Option<u32>,
    layer: Option<u32>,
}

impl Subresource {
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

const DEFAULT_SHAPE: Shape = Shape {
    format: wgpu::TextureFormat::Rgba16Float,
    size: [1.0, 1.0],
    layers: 1.0,
    levels: 1.0,
    samples: 1,
    dimension: wgpu::TextureDimension::D2,
    usage: wgpu::TextureUsages::TEXTURE_BINDING,
};

fn check_texture(
    gpu: &Gpu,
    name: &str,
    size: wgpu::Extent3d,
    dimension: wgpu::TextureDimension,
) -> Result<(), Error> {
    let (side, layers) = (size.width.max(size.height), size.depth_or_array_layers);
    let check = |limit, needed: u32, most: u32| check_limit(name, limit, needed.into(), most);
    match dimension {
        wgpu::TextureDimension::D1 => {
            let most = gpu.limits.max_texture_dimension_1d;
            check("max-texture-dimension-1d", side, most)
        }
        wgpu::TextureDimension::D2 => {
            let most = gpu.limits.max_texture_dimension_2d;
            check("max-texture-dimension-2d", side, most)?;
            let most = gpu.limits.max_texture_array_layers;
            check("max-texture-array-layers", layers, most)
        }
        wgpu::TextureDimension::D3 => {
            let most = gpu.limits.max_texture_dimension_3d;
            check("max-texture-dimension-3d", side.max(layers), most)
        }
    }
}

#[allow(dead_code)]
struct Texture {
    descriptor: wgpu::TextureDescriptor<'static>,
    current: wgpu::Texture,
    /// One texel of zeros, for when it is left out.
    blank: wgpu::Texture,
    /// Absent for an input.
    own: Option<wgpu::Texture>,
    /// A view of each level and layer, to clear it through.
    clear_views: Vec<(wgpu::TextureView, Option<u32>)>,
}

#[allow(dead_code)]
impl Texture {
    fn input(gpu: &Gpu, name: &'static str, shape: Shape) -> Result<Self, Error> {
        let [width, height] = shape.size.map(round_up);
        let layers = round_up(shape.layers);
        if width.min(height).min(layers) == 0 {
            let size = format!("{width}x{height}x{layers}");
            return Err(Error(format!("`{name}` would be {size}, which is empty")));
        }
        let size = wgpu::Extent3d {
            width,
            height,
            depth_or_array_layers: layers,
        };
        check_texture(gpu, name, size, shape.dimension)?;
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
            clear_views: Vec::new(),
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

    /// Of a level or of one layer of it, when the texture is not left out.
    fn extent(&self, level: Option<f64>, layer: Option<f64>) -> [u32; 3] {
        let whole = &self.descriptor;
        let level = (level.unwrap_or(0.0) as u32).min(whole.mip_level_count - 1);
        let size = whole.size.mip_level_size(level, whole.dimension);
        let depth = layer.map_or(size.depth_or_array_layers, |_| 1);
        [size.width, size.height, depth]
    }

    fn levels(&self) -> f64 {
        self.descriptor.mip_level_count.into()
    }

    fn subresource(&self, level: Option<f64>, layer: Option<f64>) -> Subresource {
        let last = self.current.mip_level_count() - 1;
        Subresource {
            texture: self.current.clone(),
            level: level.map(|level| (level as u32).min(last)),
            layer: layer.map(|layer| layer as u32),
        }
    }

    fn target(&self, level: f64, layer: f64, clear: Option<[f64; 4]>) -> Attachment {
        Some((self.subresource(Some(level), Some(layer)), clear))
    }

    fn all(&self) -> Bound {
        Bound::Texture(self.subresource(None, None))
    }

    fn level(&self, level: f64) -> Bound {
        Bound::Texture(self.subresource(Some(level), None))
    }

    fn layer(&self, level: Option<f64>, layer: f64) -> Bound {
        Bound::Texture(self.subresource(level, Some(layer)))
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
fn attachment_view(part: &Subresource) -> (wgpu::TextureView, Option<u32>) {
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
    if texture.clear_views.is_empty() {
        for level in 0..descriptor.mip_level_count {
            let size = descriptor.size.mip_level_size(level, descriptor.dimension);
            for layer in 0..size.depth_or_array_layers {
                let part = texture.subresource(Some(level.into()), Some(layer.into()));
                texture.clear_views.push(attachment_view(&part));
            }
        }
    }
    let is_depth = descriptor.format.has_depth_aspect();
    for view in &texture.clear_views {
        let color = [Some(color_attachment(view, Some(value)))];
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: descriptor.label,
            color_attachments: if is_depth { &[] } else { &color },
            depth_stencil_attachment: is_depth.then(|| depth_attachment(view, Some(value))),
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
