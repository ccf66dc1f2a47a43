/// A texture, or some levels and layers of it.
#[derive(Clone, PartialEq)]
struct Subresource {
    name: &'static str,
    texture: wgpu::Texture,
    /// The first level and the first layer, unless it has them all.
    level: Option<u32>,
    layer: Option<u32>,
    /// How many levels and layers it has from those on.
    counts: [u32; 2],
    format: wgpu::TextureFormat,
    /// The view of it that the host brought.
    view: Option<wgpu::TextureView>,
}

#[allow(dead_code)]
impl Subresource {
    fn whole(name: &'static str, texture: &wgpu::Texture) -> Self {
        Self {
            name,
            texture: texture.clone(),
            level: None,
            layer: None,
            counts: [1, 1],
            format: texture.format(),
            view: None,
        }
    }

    /// For a binding, which sees only the depth of a texture that has a stencil too.
    fn view(&self, dimension: wgpu::TextureViewDimension) -> wgpu::TextureView {
        match self.format.has_stencil_aspect() {
            true => self.view_of(dimension, wgpu::TextureAspect::DepthOnly),
            false => self.view_of(dimension, wgpu::TextureAspect::All),
        }
    }

    fn view_of(
        &self,
        dimension: wgpu::TextureViewDimension,
        aspect: wgpu::TextureAspect,
    ) -> wgpu::TextureView {
        let format = Some(self.format).filter(|own| *own != self.texture.format());
        // The view would inherit a usage that no sRGB format has.
        let usage = self.texture.usage() - wgpu::TextureUsages::STORAGE_BINDING;
        let descriptor = wgpu::TextureViewDescriptor {
            label: Some(self.name),
            format,
            dimension: Some(dimension),
            usage: format.map(|_| usage),
            aspect,
            base_mip_level: self.level.unwrap_or(0),
            mip_level_count: self.level.map(|_| self.counts[0]),
            base_array_layer: self.layer.unwrap_or(0),
            array_layer_count: self.layer.map(|_| self.counts[1]),
            ..Default::default()
        };
        (self.view.clone()).unwrap_or_else(|| self.texture.create_view(&descriptor))
    }
}

/// A rectangle in the first level of a subresource.
#[derive(Clone)]
#[allow(dead_code)]
struct Region {
    part: Subresource,
    origin: [u32; 2],
    size: [u32; 2],
}

/// A texture as the manifest declares it.
#[derive(Clone, Copy)]
#[allow(dead_code)]
struct Shape {
    format: wgpu::TextureFormat,
    size: [f64; 2],
    layers: f64,
    levels: f64,
    samples: u32,
    dimension: wgpu::TextureDimension,
    usage: wgpu::TextureUsages,
    /// The other formats that the host's texture may have.
    other_formats: &'static [wgpu::TextureFormat],
    /// The passes can have any view of the host's texture in its place, since they only bind it whole.
    takes_views: bool,
    /// The format into which an input is drawn that the passes cannot have as it is.
    staged_as: Option<wgpu::TextureFormat>,
}

const DEFAULT_SHAPE: Shape = Shape {
    format: wgpu::TextureFormat::Rgba16Float,
    size: [1.0, 1.0],
    layers: 1.0,
    levels: 1.0,
    samples: 1,
    dimension: wgpu::TextureDimension::D2,
    usage: wgpu::TextureUsages::TEXTURE_BINDING,
    other_formats: &[],
    takes_views: false,
    staged_as: None,
};

#[allow(unexpected_cfgs)]
fn texture_descriptor(name: &'static str, shape: &Shape) -> wgpu::TextureDescriptor<'static> {
    let size = wgpu::Extent3d {
        width: round_up(shape.size[0]),
        height: round_up(shape.size[1]),
        depth_or_array_layers: round_up(shape.layers),
    };
    let levels = (shape.levels as u32).min(size.max_mips(shape.dimension));
    wgpu::TextureDescriptor {
        label: Some(name),
        size,
        mip_level_count: levels.max(1),
        sample_count: shape.samples,
        dimension: shape.dimension,
        format: shape.format,
        usage: shape.usage,
        view_formats: &[],
        // For wgpu 30, which lacks this field, give your crate a feature `wgpu-30` and turn it on.
        #[cfg(not(feature = "wgpu-30"))]
        texture_binding_view_dimension: None,
    }
}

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
    name: &'static str,
    shape: Shape,
    descriptor: wgpu::TextureDescriptor<'static>,
    current: wgpu::Texture,
    /// One texel of zeros, for when it is left out.
    blank: wgpu::Texture,
    is_input: bool,
    /// An input has one only once it has been staged.
    own: Option<wgpu::Texture>,
    /// The part of the host's texture that passes get in its place.
    given: Option<Subresource>,
    /// What has yet to be drawn into `own`.
    pending: Option<Region>,
    /// For each texture that it has lately been, a view of each level and layer to clear it through.
    clear_views: Vec<(Subresource, Vec<AttachmentView>)>,
}

/// The view to draw into, and its slice if it is a volume's.
type AttachmentView = (wgpu::TextureView, Option<u32>);

#[allow(dead_code)]
impl Texture {
    fn input(gpu: &Gpu, name: &'static str, shape: Shape) -> Result<Self, Error> {
        Self::with_blank(gpu, name, shape, None)
    }

    /// An input that has this `blank`, or else a new one.
    fn with_blank(
        gpu: &Gpu,
        name: &'static str,
        shape: Shape,
        blank: Option<&wgpu::Texture>,
    ) -> Result<Self, Error> {
        let descriptor = texture_descriptor(name, &shape);
        let size = descriptor.size;
        let (width, height, layers) = (size.width, size.height, size.depth_or_array_layers);
        if width.min(height).min(layers) == 0 {
            let size = format!("{width}x{height}x{layers}");
            return Err(Error(format!("`{name}` would be {size}, which is empty")));
        }
        check_texture(gpu, name, size, shape.dimension)?;
        let one_texel = wgpu::TextureDescriptor {
            size: size.mip_level_size(31, shape.dimension),
            mip_level_count: 1,
            ..descriptor
        };
        let blank = (blank.cloned()).unwrap_or_else(|| gpu.device.create_texture(&one_texel));
        Ok(Self {
            name,
            shape,
            descriptor,
            current: blank.clone(),
            blank,
            is_input: true,
            own: None,
            given: None,
            pending: None,
            clear_views: Vec::new(),
        })
    }

    fn own(gpu: &Gpu, name: &'static str, mut shape: Shape) -> Result<Self, Error> {
        shape.usage |= wgpu::TextureUsages::TEXTURE_BINDING;
        if shape.samples == 1 {
            shape.usage |= wgpu::TextureUsages::COPY_SRC | wgpu::TextureUsages::COPY_DST;
        }
        let mut texture = Self::input(gpu, name, shape)?;
        texture.allocate(gpu);
        Ok(texture)
    }

    /// Makes it one of the runner's own.
    fn allocate(&mut self, gpu: &Gpu) {
        self.current = gpu.device.create_texture(&self.descriptor);
        (self.own, self.is_input) = (Some(self.current.clone()), false);
    }

    fn include(&mut self, is_included: bool) {
        let own = self.own.as_ref().filter(|_| is_included);
        self.current = own.unwrap_or(&self.blank).clone();
    }

    /// Takes the texture that `owner` has now, unless the host has given one for this frame.
    fn share(&mut self, owner: &Texture) {
        if self.given.is_none() {
            self.current = owner.current.clone();
        }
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
        self.given.clone().unwrap_or_else(|| Subresource {
            level: level.map(|level| (level as u32).min(last)),
            layer: layer.map(|layer| layer as u32),
            ..Subresource::whole(self.name, &self.current)
        })
    }

    /// All of the first level of its first layer.
    fn region(&self) -> Region {
        Region {
            part: self.subresource(Some(0.0), Some(0.0)),
            origin: [0, 0],
            size: [self.current.width(), self.current.height()],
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
    (view, slice): &AttachmentView,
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
    (view, _): &AttachmentView,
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

fn attachment_view(part: &Subresource) -> AttachmentView {
    use wgpu::TextureViewDimension::{D2, D3};
    if part.texture.dimension() != wgpu::TextureDimension::D3 {
        return (part.view_of(D2, wgpu::TextureAspect::All), None);
    }
    let mut volume = part.clone();
    let slice = volume.layer.take();
    (volume.view(D3), slice)
}

fn clear_texture(
    gpu: &mut Gpu,
    encoder: &mut wgpu::CommandEncoder,
    texture: &mut Texture,
    value: [f64; 4],
) {
    if texture.current == texture.blank {
        return;
    }
    let (descriptor, whole) = (&texture.descriptor, texture.subresource(None, None));
    let mut cache = std::mem::take(&mut texture.clear_views);
    let make = || {
        let mut views = Vec::new();
        for level in 0..descriptor.mip_level_count {
            let size = descriptor.size.mip_level_size(level, descriptor.dimension);
            for layer in 0..size.depth_or_array_layers {
                let part = texture.subresource(Some(level.into()), Some(layer.into()));
                views.push(attachment_view(&part));
            }
        }
        (whole.clone(), views)
    };
    let is_depth = descriptor.format.has_depth_aspect();
    for view in get_or_insert(&mut cache, 12, |key| *key == whole, make) {
        let color = [Some(color_attachment(view, Some(value)))];
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: descriptor.label,
            color_attachments: if is_depth { &[] } else { &color },
            depth_stencil_attachment: is_depth.then(|| depth_attachment(view, Some(value))),
            timestamp_writes: gpu.timer.of_draw(texture.name),
            ..Default::default()
        });
    }
    texture.clear_views = cache;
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
