//! The translated side. Resources are bound where the GLSL asked for them, so a moved binding fails.

use super::{Format, Job, Outputs, Resource, SAMPLES, Shape, TARGET_SIZE, Texture};
use bytemuck::cast_slice;
use wgpu::util::{BufferInitDescriptor, DeviceExt};
use wgpu::{BindingType, BufferUsages, TextureFormat, TextureUsages, TextureViewDimension};

pub struct Device {
    device: wgpu::Device,
    queue: wgpu::Queue,
}

enum Object {
    Buffer(wgpu::Buffer),
    Texture(wgpu::TextureView),
    Sampler(wgpu::Sampler),
}

impl Default for Device {
    fn default() -> Self {
        let instance =
            wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let adapter = pollster::block_on(instance.request_adapter(&Default::default()))
            .expect("no adapter: run scripts/setup");
        let descriptor = wgpu::DeviceDescriptor {
            required_features: adapter.features()
                - wgpu::Features::all_experimental_mask()
                - wgpu::Features::MAPPABLE_PRIMARY_BUFFERS,
            required_limits: adapter.limits(),
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).unwrap();
        Self { device, queue }
    }
}

impl Device {
    pub fn run(&self, job: &Job, wgsl: &[String]) -> Result<Outputs, String> {
        let scope = self.device.push_error_scope(wgpu::ErrorFilter::Validation);
        let target = job
            .is_draw()
            .then(|| self.target(TextureFormat::Rgba32Float, 1));
        let objects = self.submit(job, wgsl, target.as_ref());
        if let Some(error) = pollster::block_on(scope.pop()) {
            return Err(format!("{}\n{error}", wgsl.join("\n")));
        }
        let resources = job.resources.iter().zip(objects?);
        let written = resources.filter(|((_, resource), _)| {
            matches!(resource, Resource::Storage(_) | Resource::Image(_))
        });
        let written = written
            .map(|(_, object)| object)
            .chain(target.map(Object::Texture));
        Ok(written.map(|object| self.read_back(&object)).collect())
    }

    fn submit(
        &self,
        job: &Job,
        wgsl: &[String],
        target: Option<&wgpu::TextureView>,
    ) -> Result<Vec<Object>, String> {
        let objects = job
            .resources
            .iter()
            .map(|(_, resource)| self.create(resource))
            .collect::<Result<Vec<_>, _>>()?;
        let (group_layout, group) = self.bind(job, wgsl, &objects)?;
        let layout = self
            .device
            .create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                bind_group_layouts: &[Some(&group_layout)],
                ..Default::default()
            });
        let compile = |wgsl: &String| {
            self.device
                .create_shader_module(wgpu::ShaderModuleDescriptor {
                    label: None,
                    source: wgpu::ShaderSource::Wgsl(wgsl.into()),
                })
        };
        let modules: Vec<_> = wgsl.iter().map(compile).collect();
        let mut encoder = self.device.create_command_encoder(&Default::default());
        if let Some(view) = target {
            let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                    view,
                    depth_slice: None,
                    resolve_target: None,
                    ops: Default::default(),
                })],
                ..Default::default()
            });
            pass.set_pipeline(&self.render_pipeline(job, &layout, &modules, view.texture()));
            pass.set_bind_group(0, &group, &[]);
            for (slot, values) in (0..).zip(&job.attributes) {
                pass.set_vertex_buffer(slot, self.buffer(cast_slice(values)).slice(..));
            }
            pass.draw(0..3, 0..2);
        } else {
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(&self.device.create_compute_pipeline(
                &wgpu::ComputePipelineDescriptor {
                    label: None,
                    layout: Some(&layout),
                    module: &modules[0],
                    entry_point: Some("main"),
                    compilation_options: Default::default(),
                    cache: None,
                },
            ));
            pass.set_bind_group(0, &group, &[]);
            pass.dispatch_workgroups(1, 1, 1);
        }
        self.queue.submit([encoder.finish()]);
        Ok(objects)
    }

    fn render_pipeline(
        &self,
        job: &Job,
        layout: &wgpu::PipelineLayout,
        modules: &[wgpu::ShaderModule],
        target: &wgpu::Texture,
    ) -> wgpu::RenderPipeline {
        let attributes: Vec<_> = (0..job.attributes.len() as u32)
            .map(|location| wgpu::vertex_attr_array![location => Float32x4])
            .collect();
        let buffers: Vec<_> = attributes
            .iter()
            .map(|attributes| {
                Some(wgpu::VertexBufferLayout {
                    array_stride: 16,
                    step_mode: Default::default(),
                    attributes,
                })
            })
            .collect();
        self.device
            .create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: None,
                layout: Some(layout),
                vertex: wgpu::VertexState {
                    module: &modules[0],
                    entry_point: Some("main"),
                    compilation_options: Default::default(),
                    buffers: &buffers,
                },
                fragment: Some(wgpu::FragmentState {
                    module: &modules[1],
                    entry_point: Some("main"),
                    compilation_options: Default::default(),
                    targets: &[Some(target.format().into())],
                }),
                primitive: Default::default(),
                depth_stencil: None,
                multisample: wgpu::MultisampleState {
                    count: target.sample_count(),
                    ..Default::default()
                },
                multiview_mask: None,
                cache: None,
            })
    }

    fn bind(
        &self,
        job: &Job,
        wgsl: &[String],
        objects: &[Object],
    ) -> Result<(wgpu::BindGroupLayout, wgpu::BindGroup), String> {
        let mut entries: Vec<(wgpu::BindGroupLayoutEntry, &Object)> = Vec::new();
        let samplers: Vec<_> = job
            .resources
            .iter()
            .map(|(_, resource)| self.sampler(resource))
            .collect();
        for wgsl in wgsl {
            let module =
                naga::front::wgsl::parse_str(wgsl).map_err(|error| error.emit_to_string(wgsl))?;
            let globals = || {
                module.global_variables.iter().filter_map(|(_, global)| {
                    Some((global.name.as_deref()?, global.binding?.binding, global))
                })
            };
            let visibility = match module.entry_points[0].stage {
                naga::ShaderStage::Vertex => wgpu::ShaderStages::VERTEX,
                naga::ShaderStage::Fragment => wgpu::ShaderStages::FRAGMENT,
                _ => wgpu::ShaderStages::COMPUTE,
            };
            for (name, binding, global) in globals() {
                if let Some((entry, _)) = entries
                    .iter_mut()
                    .find(|(entry, _)| entry.binding == binding)
                {
                    entry.visibility |= visibility;
                    continue;
                }
                let split_from =
                    globals().find(|(texture, ..)| name == format!("{texture}_sampler"));
                let declared = split_from.map_or(binding, |(_, binding, _)| binding);
                let index = job
                    .resources
                    .iter()
                    .position(|(binding, _)| *binding == declared)
                    .ok_or(format!("{wgsl}\n`{name}` moved to binding {binding}"))?;
                let ty = binding_type(&module, global, &job.resources[index].1);
                let object = if split_from.is_some() {
                    &samplers[index]
                } else {
                    &objects[index]
                };
                entries.push((
                    wgpu::BindGroupLayoutEntry {
                        binding,
                        visibility,
                        ty,
                        count: None,
                    },
                    object,
                ));
            }
        }
        let layout = self
            .device
            .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
                label: None,
                entries: &entries.iter().map(|(entry, _)| *entry).collect::<Vec<_>>(),
            });
        let bound = entries.iter().map(|(entry, object)| wgpu::BindGroupEntry {
            binding: entry.binding,
            resource: match object {
                Object::Buffer(buffer) => buffer.as_entire_binding(),
                Object::Texture(view) => wgpu::BindingResource::TextureView(view),
                Object::Sampler(sampler) => wgpu::BindingResource::Sampler(sampler),
            },
        });
        let group = self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &layout,
            entries: &bound.collect::<Vec<_>>(),
        });
        Ok((layout, group))
    }

    fn create(&self, resource: &Resource) -> Result<Object, String> {
        Ok(match resource {
            Resource::Uniform(words) | Resource::Storage(words) => {
                Object::Buffer(self.buffer(cast_slice(words)))
            }
            Resource::Sampled(texture) => {
                Object::Texture(self.upload(texture, TextureUsages::TEXTURE_BINDING))
            }
            Resource::Image(texture) => Object::Texture(self.upload(
                texture,
                TextureUsages::STORAGE_BINDING | TextureUsages::COPY_SRC,
            )),
            Resource::Multisampled(fill) => {
                let target = self.target(TextureFormat::Rgba8Unorm, SAMPLES);
                self.submit(fill, &fill.translate()?, Some(&target))?;
                Object::Texture(target)
            }
        })
    }

    fn buffer(&self, contents: &[u8]) -> wgpu::Buffer {
        let usage = BufferUsages::STORAGE
            | BufferUsages::UNIFORM
            | BufferUsages::VERTEX
            | BufferUsages::COPY_SRC;
        self.device.create_buffer_init(&BufferInitDescriptor {
            label: None,
            contents,
            usage,
        })
    }

    fn sampler(&self, resource: &Resource) -> Object {
        let mut descriptor = wgpu::SamplerDescriptor::default();
        if is_filtered(resource) {
            descriptor.mag_filter = wgpu::FilterMode::Linear;
            descriptor.min_filter = wgpu::FilterMode::Linear;
            descriptor.mipmap_filter = wgpu::MipmapFilterMode::Linear;
        }
        if matches!(resource, Resource::Sampled(texture) if texture.format == Format::Depth16) {
            descriptor.compare = Some(wgpu::CompareFunction::Less);
        }
        Object::Sampler(self.device.create_sampler(&descriptor))
    }

    fn target(&self, format: TextureFormat, sample_count: u32) -> wgpu::TextureView {
        let usage = TextureUsages::RENDER_ATTACHMENT
            | TextureUsages::TEXTURE_BINDING
            | TextureUsages::COPY_SRC;
        let descriptor = wgpu::TextureDescriptor {
            sample_count,
            ..flat([TARGET_SIZE, TARGET_SIZE, 1], format, usage)
        };
        self.device
            .create_texture(&descriptor)
            .create_view(&Default::default())
    }

    fn upload(&self, texture: &Texture, usage: TextureUsages) -> wgpu::TextureView {
        let dimension = view_dimension(texture.shape);
        let descriptor = wgpu::TextureDescriptor {
            mip_level_count: texture.levels,
            dimension: dimension.compatible_texture_dimension(),
            ..flat(texture.size(0), texture.format.wgpu(), usage)
        };
        let words: Vec<_> = (0..texture.levels)
            .flat_map(|level| texture.words(level))
            .collect();
        self.device
            .create_texture_with_data(
                &self.queue,
                &descriptor,
                wgpu::util::TextureDataOrder::MipMajor,
                cast_slice(&words),
            )
            .create_view(&wgpu::TextureViewDescriptor {
                dimension: Some(dimension),
                ..Default::default()
            })
    }

    fn read_back(&self, object: &Object) -> Vec<u32> {
        let staging = |size| {
            let usage = BufferUsages::MAP_READ | BufferUsages::COPY_DST;
            self.device.create_buffer(&wgpu::BufferDescriptor {
                label: None,
                size,
                usage,
                mapped_at_creation: false,
            })
        };
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let copy = match object {
            Object::Buffer(buffer) => {
                let copy = staging(buffer.size());
                encoder.copy_buffer_to_buffer(buffer, 0, &copy, 0, None);
                copy
            }
            Object::Texture(view) => {
                let texture = view.texture();
                let row = texture.width() * texture.format().block_copy_size(None).unwrap();
                let copy =
                    staging((row * texture.height() * texture.depth_or_array_layers()).into());
                let layout = wgpu::TexelCopyBufferLayout {
                    offset: 0,
                    bytes_per_row: Some(row),
                    rows_per_image: Some(texture.height()),
                };
                encoder.copy_texture_to_buffer(
                    texture.as_image_copy(),
                    wgpu::TexelCopyBufferInfo {
                        buffer: &copy,
                        layout,
                    },
                    texture.size(),
                );
                copy
            }
            Object::Sampler(_) => unreachable!("a sampler is never written"),
        };
        self.queue.submit([encoder.finish()]);
        copy.map_async(wgpu::MapMode::Read, .., Result::unwrap);
        self.device
            .poll(wgpu::PollType::wait_indefinitely())
            .unwrap();
        let bytes = copy.get_mapped_range(..).unwrap();
        cast_slice(&bytes).to_vec()
    }
}

fn flat(
    [width, height, depth_or_array_layers]: [u32; 3],
    format: TextureFormat,
    usage: TextureUsages,
) -> wgpu::TextureDescriptor<'static> {
    wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d {
            width,
            height,
            depth_or_array_layers,
        },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
        texture_binding_view_dimension: None,
    }
}

fn is_filtered(resource: &Resource) -> bool {
    matches!(resource, Resource::Sampled(texture) if texture.format.is_filtered())
}

fn view_dimension(shape: Shape) -> TextureViewDimension {
    match shape {
        Shape::Flat => TextureViewDimension::D2,
        Shape::Array => TextureViewDimension::D2Array,
        Shape::Volume => TextureViewDimension::D3,
        Shape::Cube => TextureViewDimension::Cube,
        Shape::CubeArray => TextureViewDimension::CubeArray,
    }
}

/// The resource decides the type; the WGSL only its access, which the translator may narrow.
fn binding_type(
    module: &naga::Module,
    global: &naga::GlobalVariable,
    resource: &Resource,
) -> BindingType {
    use naga::{ImageClass, StorageAccess, TypeInner};
    use wgpu::{BufferBindingType, SamplerBindingType, StorageTextureAccess, TextureSampleType};
    let buffer = |ty| BindingType::Buffer {
        ty,
        has_dynamic_offset: false,
        min_binding_size: None,
    };
    match (&module.types[global.ty].inner, resource) {
        (TypeInner::Sampler { comparison: true }, _) => {
            BindingType::Sampler(SamplerBindingType::Comparison)
        }
        (TypeInner::Sampler { .. }, _) if is_filtered(resource) => {
            BindingType::Sampler(SamplerBindingType::Filtering)
        }
        (TypeInner::Sampler { .. }, _) => BindingType::Sampler(SamplerBindingType::NonFiltering),
        (
            TypeInner::Image {
                class: ImageClass::Storage { access, .. },
                ..
            },
            Resource::Image(texture),
        ) => BindingType::StorageTexture {
            access: match *access {
                StorageAccess::LOAD => StorageTextureAccess::ReadOnly,
                StorageAccess::STORE => StorageTextureAccess::WriteOnly,
                access if access.contains(StorageAccess::ATOMIC) => StorageTextureAccess::Atomic,
                _ => StorageTextureAccess::ReadWrite,
            },
            format: texture.format.wgpu(),
            view_dimension: view_dimension(texture.shape),
        },
        (_, Resource::Sampled(texture) | Resource::Image(texture)) => BindingType::Texture {
            sample_type: texture.format.wgpu().sample_type(None, None).unwrap(),
            view_dimension: view_dimension(texture.shape),
            multisampled: false,
        },
        (_, Resource::Multisampled(_)) => BindingType::Texture {
            sample_type: TextureSampleType::Float { filterable: false },
            view_dimension: TextureViewDimension::D2,
            multisampled: true,
        },
        (_, Resource::Uniform(_)) => buffer(BufferBindingType::Uniform),
        (_, Resource::Storage(_)) => buffer(BufferBindingType::Storage {
            read_only: global.space
                == naga::AddressSpace::Storage {
                    access: StorageAccess::LOAD,
                },
        }),
    }
}
