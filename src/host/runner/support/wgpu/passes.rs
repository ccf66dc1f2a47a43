fn create_sampler(
    gpu: &Gpu,
    name: &str,
    filter: wgpu::FilterMode,
    mipmap_filter: wgpu::MipmapFilterMode,
    wrap: wgpu::AddressMode,
    compare: Option<wgpu::CompareFunction>,
) -> Bound {
    Bound::Sampler(gpu.device.create_sampler(&wgpu::SamplerDescriptor {
        label: Some(name),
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

/// What a pass made for the resources of its last few runs.
/// History and the host's textures alternate between frames, so several sets stay in use.
#[derive(Default)]
#[allow(dead_code)]
struct PassCache {
    groups: Vec<(Vec<Bound>, Vec<wgpu::BindGroup>)>,
    views: Vec<(Subresource, AttachmentView)>,
    /// By binding, one texel that is written in place of a level that a short chain lacks.
    spares: Vec<(usize, Bound)>,
}

/// A pass's layouts.
#[derive(Clone)]
struct Bindings {
    name: &'static str,
    entries: std::sync::Arc<[Entry]>,
    layouts: std::sync::Arc<[wgpu::BindGroupLayout]>,
    pipeline_layout: wgpu::PipelineLayout,
    /// How many sets of bind groups are kept.
    limit: usize,
    has_immediates: bool,
}

#[allow(dead_code)]
impl Bindings {
    /// `runs` is how often the pass can run in a frame.
    fn new(gpu: &Gpu, name: &'static str, runs: usize, entries: &[Entry]) -> Self {
        let layout = |group| {
            let own = entries.iter().filter(|entry| entry.0 == group);
            let own = own.map(|&(_, binding, visibility, ty)| wgpu::BindGroupLayoutEntry {
                binding,
                visibility,
                ty,
                count: None,
            });
            let descriptor = wgpu::BindGroupLayoutDescriptor {
                label: Some(name),
                entries: &own.collect::<Vec<_>>(),
            };
            gpu.device.create_bind_group_layout(&descriptor)
        };
        let count = entries.last().map_or(0, |last| last.0 + 1);
        let layouts: std::sync::Arc<[_]> = (0..count).map(layout).collect();
        let descriptor = wgpu::PipelineLayoutDescriptor {
            label: Some(name),
            bind_group_layouts: &layouts.iter().map(Some).collect::<Vec<_>>(),
            ..Default::default()
        };
        Self {
            name,
            entries: entries.into(),
            pipeline_layout: gpu.device.create_pipeline_layout(&descriptor),
            layouts,
            limit: 12 * runs,
            has_immediates: false,
        }
    }

    fn with_immediates(mut self, gpu: &Gpu, immediate_size: u32) -> Self {
        let descriptor = wgpu::PipelineLayoutDescriptor {
            label: Some(self.name),
            bind_group_layouts: &self.layouts.iter().map(Some).collect::<Vec<_>>(),
            immediate_size,
        };
        self.pipeline_layout = gpu.device.create_pipeline_layout(&descriptor);
        self.has_immediates = true;
        self
    }

    fn cache<'a>(&self, gpu: &'a mut Gpu) -> (&'a wgpu::Device, &'a mut PassCache) {
        let cache = gpu.caches.entry(self.pipeline_layout.clone());
        (&gpu.device, cache.or_default())
    }

    /// `bound` is parallel to the entries.
    fn groups<'a>(&self, gpu: &'a mut Gpu, bound: &[Bound]) -> &'a [wgpu::BindGroup] {
        let (device, cache) = self.cache(gpu);
        let group = |(group, layout): (u32, &wgpu::BindGroupLayout)| {
            let all = self.entries.iter().zip(bound);
            let members = all.filter(|(entry, _)| entry.0 == group);
            bind_group(device, self.name, layout, members)
        };
        let groups = || (0..).zip(&*self.layouts).map(group).collect::<Vec<_>>();
        let make = || (bound.to_vec(), groups());
        get_or_insert(&mut cache.groups, self.limit, |key| key == bound, make).as_slice()
    }
}

fn bind_group<'a>(
    device: &wgpu::Device,
    name: &str,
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
    device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: Some(name),
        layout,
        entries: &entries.collect::<Vec<_>>(),
    })
}

#[derive(Clone)]
struct ComputePass {
    name: &'static str,
    bindings: Bindings,
    pipeline: wgpu::ComputePipeline,
}

#[allow(dead_code)]
impl ComputePass {
    fn new(gpu: &Gpu, name: &'static str, bindings: Bindings, stage: Stage) -> Self {
        let descriptor = wgpu::ComputePipelineDescriptor {
            label: Some(name),
            layout: Some(&bindings.pipeline_layout),
            module: &stage.module(gpu, name),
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

    fn check(&self, gpu: &Gpu, workgroups: [f64; 3]) -> Result<(), Error> {
        let needed = round_up(workgroups.into_iter().fold(0.0, f64::max)).into();
        let limit = "max-compute-workgroups-per-dimension";
        let most = gpu.limits.max_compute_workgroups_per_dimension;
        check_limit(self.name, limit, needed, most)
    }

    fn dispatch(
        &self,
        gpu: &mut Gpu,
        encoder: &mut wgpu::CommandEncoder,
        bound: &[Bound],
        workgroups: [f64; 3],
    ) {
        let [x, y, z] = workgroups.map(round_up);
        self.begin(gpu, encoder, bound).dispatch_workgroups(x, y, z);
    }

    fn dispatch_indirect(
        &self,
        gpu: &mut Gpu,
        encoder: &mut wgpu::CommandEncoder,
        bound: &[Bound],
        arguments: &wgpu::Buffer,
        offset: u64,
    ) {
        let mut pass = self.begin(gpu, encoder, bound);
        pass.dispatch_workgroups_indirect(arguments, offset);
    }

    fn begin<'a>(
        &self,
        gpu: &mut Gpu,
        encoder: &'a mut wgpu::CommandEncoder,
        bound: &[Bound],
    ) -> wgpu::ComputePass<'a> {
        let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
            label: Some(self.name),
            timestamp_writes: gpu.timer.of_compute(self.name),
        });
        pass.set_pipeline(&self.pipeline);
        if self.bindings.has_immediates {
            pass.set_immediates(0, bytemuck::cast_slice(&gpu.immediates));
        }
        for (index, group) in (0..).zip(self.bindings.groups(gpu, bound)) {
            pass.set_bind_group(index, group, &[]);
        }
        pass
    }
}

/// A pass whose last workgroup runs in a second dispatch, so that it sees what the others stored.
#[derive(Clone)]
struct SplitPass([ComputePass; 2]);

impl SplitPass {
    fn new(gpu: &Gpu, name: &'static str, bindings: Bindings, stages: [Stage; 2]) -> Self {
        Self(stages.map(|stage| ComputePass::new(gpu, name, bindings.clone(), stage)))
    }

    fn check(&self, gpu: &Gpu, workgroups: [f64; 3]) -> Result<(), Error> {
        self.0[0].check(gpu, workgroups)
    }

    fn dispatch(
        &self,
        gpu: &mut Gpu,
        encoder: &mut wgpu::CommandEncoder,
        bound: &[Bound],
        first: [f64; 3],
        second: [f64; 3],
    ) {
        // An empty dispatch has no workgroup to hold back.
        if first.map(round_up).contains(&0) {
            return;
        }
        let mut pass = self.0[0].begin(gpu, encoder, bound);
        for (own, workgroups) in self.0.iter().zip([first, second]) {
            let [x, y, z] = workgroups.map(round_up);
            pass.set_pipeline(&own.pipeline);
            pass.dispatch_workgroups(x, y, z);
        }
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
type Attachment = Option<(Subresource, Option<[f64; 4]>)>;

#[derive(Clone)]
#[allow(dead_code)]
struct DrawPass {
    name: &'static str,
    bindings: Bindings,
    pipeline: wgpu::RenderPipeline,
}

#[allow(dead_code)]
impl DrawPass {
    fn new(
        gpu: &Gpu,
        name: &'static str,
        bindings: Bindings,
        [vertex, fragment]: [Stage; 2],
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
            layout: Some(&bindings.pipeline_layout),
            vertex: wgpu::VertexState {
                module: &vertex.module(gpu, name),
                entry_point: None,
                compilation_options: vertex.options(),
                buffers: raster.vertices,
            },
            fragment: Some(wgpu::FragmentState {
                module: &fragment.module(gpu, name),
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
        }
    }

    /// Begins the pass, with its pipeline and bind groups set.
    fn begin<'a, const N: usize>(
        &self,
        gpu: &mut Gpu,
        encoder: &'a mut wgpu::CommandEncoder,
        bound: &[Bound],
        targets: [Attachment; N],
        depth: Attachment,
    ) -> wgpu::RenderPass<'a> {
        let limit = self.bindings.limit * (N + 1);
        let views = &mut self.bindings.cache(gpu).1.views;
        let mut viewed = |target: Attachment| {
            let (part, clear) = target?;
            let make = || (part.clone(), attachment_view(&part));
            let view = get_or_insert(views, limit, |key| *key == part, make);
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
            timestamp_writes: gpu.timer.of_draw(self.name),
            ..Default::default()
        });
        pass.set_pipeline(&self.pipeline);
        if self.bindings.has_immediates {
            pass.set_immediates(0, bytemuck::cast_slice(&gpu.immediates));
        }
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
    let bindings = Bindings::new(gpu, "generate levels", 14 * layers, &entries);
    let stages = [MEAN_OF_FOUR; 2].map(|wgsl| Stage::new(wgsl, &[]));
    let raster = Raster {
        vertices: &[],
        targets: &[Some(format.into())],
        depth: None,
        samples: 1,
    };
    DrawPass::new(gpu, "generate levels", bindings, stages, raster)
}

fn generate_levels(
    gpu: &mut Gpu,
    encoder: &mut wgpu::CommandEncoder,
    downsampler: &DrawPass,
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
