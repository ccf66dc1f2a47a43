/// How the result reaches the host's texture.
#[derive(Clone, Copy, PartialEq)]
enum Route {
    /// The passes write that texture in place of the runner's.
    Direct,
    /// The draw that writes the result has it as a second attachment.
    Mirrored,
    /// One more draw copies it there.
    Copied,
}

/// The host's texture for the result.
struct Target {
    /// What the passes need of a texture in the result's place, if no later frame reads the result.
    direct_usage: Option<wgpu::TextureUsages>,
    has_mirror: bool,
    given: Option<(Region, Route)>,
}

#[allow(dead_code)]
impl Target {
    fn new(direct_usage: Option<wgpu::TextureUsages>, has_mirror: bool) -> Self {
        Self {
            direct_usage,
            has_mirror,
            given: None,
        }
    }

    /// Takes the host's texture for this frame. It may be one of the `inputs`, which the passes then must not write.
    fn take(
        &mut self,
        given: Option<View<'_>>,
        result: &Texture,
        inputs: &[&Texture],
    ) -> Result<(), Error> {
        self.given = None;
        let Some(given) = given else {
            return Ok(());
        };
        let refusal = |problem| Error(format!("the target must {problem}"));
        let (shape, mut wanted) = (&result.shape, result.descriptor.clone());
        wanted.mip_level_count = 1;
        let region = given
            .region(&wanted, shape.other_formats)
            .map_err(refusal)?;
        let is_read = inputs.iter().any(|own| own.current == *given.texture);
        let is_free = given.is_filled_by(&region) && !is_read;
        let is_alike = given.is_exactly(&wanted)
            || (shape.takes_views && [given.format, given.texture.format()] == [shape.format; 2]);
        let allows = |usage| given.allows(usage).is_ok();
        let route = match self.direct_usage {
            Some(usage) if is_free && is_alike && allows(usage) => Route::Direct,
            _ if is_free && self.has_mirror => Route::Mirrored,
            _ => Route::Copied,
        };
        if route != Route::Direct {
            (given.allows(wgpu::TextureUsages::RENDER_ATTACHMENT)).map_err(refusal)?;
        }
        self.given = Some((region, route));
        Ok(())
    }

    fn by(&self, route: Route) -> Option<&Region> {
        let (region, own) = self.given.as_ref()?;
        (*own == route).then_some(region)
    }

    /// Puts the host's texture or the runner's own in the result's place.
    fn begin(&self, result: &mut Texture) {
        result.include(true);
        result.given = self.by(Route::Direct).map(|own| own.part.clone());
        if let Some(given) = &result.given {
            result.current = given.texture.clone();
        }
    }

    fn finish(&self, gpu: &mut Gpu, encoder: &mut wgpu::CommandEncoder, result: &Texture) {
        if let Some(to) = self.by(Route::Copied) {
            copy_region(gpu, encoder, &result.region(), to);
        }
    }
}

/// The shaders of the draw that writes the result, with a second output that holds the same colour.
#[derive(Clone)]
struct Mirror {
    stages: [Stage; 2],
    vertices: &'static [Option<wgpu::VertexBufferLayout<'static>>],
}

impl Mirror {
    /// `mirrored` takes the place of the fragment shader's `signature`.
    fn new(
        mut stages: [Stage; 2],
        vertices: &'static [Option<wgpu::VertexBufferLayout<'static>>],
        signature: &str,
        mirrored: &str,
    ) -> Self {
        let wgsl = stages[1].wgsl.replace("\r\n", "\n");
        stages[1].wgsl = wgsl.replacen(signature, mirrored, 1).into();
        Self { stages, vertices }
    }

    /// The like of `pass` that draws into the result and the target, which have these `formats`.
    fn pass(&self, gpu: &Gpu, pass: &DrawPass, formats: [wgpu::TextureFormat; 2]) -> DrawPass {
        gpu.pass_for((pass.name, formats[1]), || {
            let raster = Raster {
                vertices: self.vertices,
                targets: &formats.map(|format| Some(format.into())),
                depth: None,
                samples: 1,
            };
            let (bindings, stages) = (pass.bindings.clone(), self.stages.clone());
            DrawPass::new(gpu, pass.name, bindings, stages, raster)
        })
    }

    /// Begins `pass`, or its like that draws into the target too.
    fn begin<'a>(
        &self,
        gpu: &mut Gpu,
        encoder: &'a mut wgpu::CommandEncoder,
        pass: &DrawPass,
        bound: &[Bound],
        [result]: [Attachment; 1],
        target: &Target,
    ) -> wgpu::RenderPass<'a> {
        let (Some((own, clear)), Some(to)) = (&result, target.by(Route::Mirrored)) else {
            return pass.begin(gpu, encoder, bound, [result], None);
        };
        let both = self.pass(gpu, pass, [own.format, to.part.format]);
        let targets = [result.clone(), Some((to.part.clone(), *clear))];
        both.begin(gpu, encoder, bound, targets, None)
    }
}
