/// One of the host's textures, or a part of it. Make one with `View::from`, of a texture or of a view.
#[derive(Clone, Copy, Debug)]
pub struct View<'a> {
    texture: &'a wgpu::Texture,
    view: Option<&'a wgpu::TextureView>,
    format: wgpu::TextureFormat,
    level: Option<u32>,
    layer: Option<u32>,
    origin: Option<[u32; 2]>,
}

impl<'a> From<&'a wgpu::Texture> for View<'a> {
    fn from(texture: &'a wgpu::Texture) -> Self {
        Self {
            texture,
            view: None,
            format: texture.format(),
            level: None,
            layer: None,
            origin: None,
        }
    }
}

/// wgpu does not tell what a view shows, so name its `level` and its `format` if they are not the texture's first.
impl<'a> From<&'a wgpu::TextureView> for View<'a> {
    fn from(view: &'a wgpu::TextureView) -> Self {
        Self {
            view: Some(view),
            ..view.texture().into()
        }
    }
}

#[allow(dead_code)]
impl View<'_> {
    /// From this mip level on.
    pub fn level(mut self, level: u32) -> Self {
        self.level = Some(level);
        self
    }

    /// From this layer on.
    pub fn layer(mut self, layer: u32) -> Self {
        self.layer = Some(layer);
        self
    }

    /// In another of the texture's `view_formats`.
    pub fn format(mut self, format: wgpu::TextureFormat) -> Self {
        self.format = format;
        self
    }

    /// The picture is a viewport of a larger texture, and this is its top left texel.
    pub fn origin(mut self, origin: [u32; 2]) -> Self {
        self.origin = Some(origin);
        self
    }

    /// Of the level that it starts at.
    fn extent(&self) -> wgpu::Extent3d {
        let level = self.level.unwrap_or(0).min(31);
        (self.texture.size()).mip_level_size(level, self.texture.dimension())
    }

    /// The texels that stand for a texture like `wanted`. `Err` says what the view must be or have.
    fn region(
        &self,
        wanted: &wgpu::TextureDescriptor<'static>,
        other_formats: &[wgpu::TextureFormat],
    ) -> Result<Region, String> {
        let (texture, extent) = (self.texture, self.extent());
        let (size, origin) = (wanted.size, self.origin.unwrap_or_default());
        let (levels, layers) = (wanted.mip_level_count, size.depth_or_array_layers);
        // With no first one named, all must be used, unless the host's view has picked them.
        let fits = |first: Option<u32>, count: u32, all: u32| match first {
            Some(first) => first.saturating_add(count) <= all,
            None => count == all || (count < all && self.view.is_some()),
        };
        let is_inside = match self.origin {
            Some([x, y]) => {
                fits(Some(x), size.width, extent.width) && fits(Some(y), size.height, extent.height)
            }
            None => (size.width, size.height) == (extent.width, extent.height),
        };
        let sides = |size: wgpu::Extent3d| match size.depth_or_array_layers {
            1 => format!("{}x{}", size.width, size.height),
            layers => format!("{}x{}x{layers}", size.width, size.height),
        };
        if !is_inside || !fits(self.layer, layers, extent.depth_or_array_layers) {
            let (size, extent) = (sides(size), sides(extent));
            let ([x, y], layer) = (origin, self.layer.unwrap_or(0));
            return Err(match (self.origin, self.layer) {
                (None, None) => format!("be {size}, not {extent}"),
                _ => {
                    format!("have {size} texels from ({x}, {y}) of layer {layer}, and is {extent}")
                }
            });
        }
        if self.format != wanted.format && !other_formats.contains(&self.format) {
            let mut problem = format!("be {:?}, not {:?}", wanted.format, self.format);
            if !other_formats.is_empty() {
                problem += &format!("; it may also be one of {other_formats:?}");
            }
            return Err(problem);
        }
        if self.format.remove_srgb_suffix() != texture.format().remove_srgb_suffix() {
            return Err(format!("be viewed as {:?}", texture.format()));
        }
        let (dimension, samples) = (texture.dimension(), texture.sample_count());
        if dimension != wanted.dimension {
            return Err(format!("be {:?}, not {dimension:?}", wanted.dimension));
        }
        if !fits(self.level, levels, texture.mip_level_count()) {
            let needed = levels.saturating_add(self.level.unwrap_or(0));
            let all = texture.mip_level_count();
            return Err(format!("have {needed} levels, not {all}"));
        }
        if samples != wanted.sample_count {
            let needed = wanted.sample_count;
            return Err(format!("have {needed} samples, not {samples}"));
        }
        let part = Subresource {
            level: self.level,
            layer: self.layer,
            counts: [levels, layers],
            format: self.format,
            view: self.view.cloned(),
            ..Subresource::whole(wanted.label.unwrap_or_default(), texture)
        };
        let size = [size.width, size.height];
        Ok(Region { part, origin, size })
    }

    /// Whether it is no smaller than its level.
    fn is_filled_by(&self, region: &Region) -> bool {
        region.size == [self.extent().width, self.extent().height]
    }

    /// Whether its whole texture is one like `wanted`.
    fn is_exactly(&self, wanted: &wgpu::TextureDescriptor<'_>) -> bool {
        let texture = self.texture;
        (texture.size(), texture.mip_level_count()) == (wanted.size, wanted.mip_level_count)
            && [texture.format(), self.format] == [wanted.format; 2]
    }

    fn allows(&self, usage: wgpu::TextureUsages) -> Result<(), String> {
        match usage.difference(self.texture.usage()) {
            missing if missing.is_empty() => Ok(()),
            missing => Err(format!("allow {missing:?}")),
        }
    }
}

/// Takes the host's texture for this frame, if the port reads it as the one that it was verified with.
fn take_input(input: &mut Texture, given: Option<View<'_>>) -> Result<(), Error> {
    (input.current, input.given, input.pending) = (input.blank.clone(), None, None);
    let Some(given) = given else {
        return Ok(());
    };
    let (name, shape, wanted) = (input.name, input.shape, &input.descriptor);
    let refusal = |problem| Error(format!("`{name}` must {problem}"));
    let region = given.region(wanted, shape.other_formats).map_err(refusal)?;
    let fits = given.is_exactly(wanted) || (shape.takes_views && given.is_filled_by(&region));
    let as_it_is = match fits {
        true => given.allows(shape.usage),
        false => Err(format!("be a whole texture of {:?}", shape.format)),
    };
    if as_it_is.is_ok() {
        input.current = given.texture.clone();
        input.given = shape.takes_views.then_some(region.part);
    } else if shape.staged_as.is_some() {
        (given.allows(wgpu::TextureUsages::TEXTURE_BINDING)).map_err(refusal)?;
        input.pending = Some(region);
    } else {
        return as_it_is.map_err(refusal);
    }
    Ok(())
}

/// For an input of fewer than 16 bits. A half would round the values of its own format, which would round those of any other.
fn pick_staging_format(_: &Gpu, input: &mut Texture) {
    let format = match &input.pending {
        Some(from) if from.part.format == input.shape.format => input.shape.format,
        Some(_) => wgpu::TextureFormat::Rgba16Float,
        None => return,
    };
    input.shape.staged_as = Some(format);
    input.own.take_if(|own| own.format() != format);
}

/// Draws an input that the passes cannot have as it is into a texture of the size that they expect.
/// A viewport needs that: a shader would find the larger texture's size, UVs and edges.
fn stage_input(gpu: &mut Gpu, encoder: &mut wgpu::CommandEncoder, input: &mut Texture) {
    let (Some(from), Some(format)) = (input.pending.take(), input.shape.staged_as) else {
        return;
    };
    let descriptor = wgpu::TextureDescriptor {
        format,
        usage: input.shape.usage | wgpu::TextureUsages::RENDER_ATTACHMENT,
        ..input.descriptor
    };
    let own = (input.own).get_or_insert_with(|| gpu.device.create_texture(&descriptor));
    input.current = own.clone();
    copy_region(gpu, encoder, &from, &input.region());
}
