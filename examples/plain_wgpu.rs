//! Runs the `temporal` port in plain wgpu, with nothing but its generated files, and writes a PNG.
//!
//! ```sh
//! cargo run --example plain_wgpu -- upscaled.png
//! ```

use std::error::Error;

use wgpu::util::DeviceExt;

#[path = "../shaders/temporal/bindings.rs"]
mod temporal;
use temporal::{prepare, resolve};

const RENDER: [u32; 2] = [160, 90];
const OUTPUT: [u32; 2] = [320, 180];
const FRAMES: u32 = 32;
const NEAR: f32 = 0.1;
const FAR: f32 = 100.0;

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).unwrap_or("upscaled.png".into());
    let picture = upscale(FRAMES)?;
    let to_byte = |linear: &f32| (linear.powf(1.0 / 2.2) * 255.0).round() as u8;
    let bytes: Vec<u8> = picture.iter().flatten().map(to_byte).collect();
    image::save_buffer(&path, &bytes, OUTPUT[0], OUTPUT[1], image::ColorType::Rgb8)?;
    println!("wrote {path}");
    Ok(())
}

/// Stands in for the engine's renderer: a still wheel of spokes, finer than a pixel at the hub.
fn shade(u: f32, v: f32) -> [f32; 3] {
    let angle = (v - 0.5).atan2((u - 0.5) * 16.0 / 9.0);
    if (angle * 36.0).sin() > 0.0 {
        [0.9, 0.7, 0.2]
    } else {
        [0.02, 0.04, 0.1]
    }
}

fn halton(mut index: u32, base: u32) -> f32 {
    let (mut sum, mut step) = (0.0, 1.0);
    while index > 0 {
        step /= base as f32;
        sum += step * (index % base) as f32;
        index /= base;
    }
    sum
}

fn upscale(frames: u32) -> Result<Vec<[f32; 3]>, Box<dyn Error>> {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&wgpu::DeviceDescriptor {
        required_features: prepare::FEATURES | resolve::FEATURES,
        ..Default::default()
    }))?;
    let gpu = Gpu { device, queue };
    let prepare_pass = gpu.pipeline(
        prepare::VERTEX_WGSL,
        prepare::WGSL,
        prepare::GROUP_0,
        prepare::TARGETS,
    );
    let resolve_pass = gpu.pipeline(
        resolve::VERTEX_WGSL,
        resolve::WGSL,
        resolve::GROUP_0,
        resolve::TARGETS,
    );

    // The host's conventions: depth is reversed, and motion is plain UV, zero here.
    let texels = (RENDER[0] * RENDER[1]) as usize;
    let depth = gpu.input(wgpu::TextureFormat::R32Float, &vec![0.02; texels]);
    let motion = gpu.input(wgpu::TextureFormat::Rg32Float, &vec![0.0; 2 * texels]);
    let guides = [(); 2].map(|()| gpu.target(RENDER));
    let results = [(); 2].map(|()| gpu.target(OUTPUT));
    let nearest = gpu.sampler(wgpu::FilterMode::Nearest);
    let linear = gpu.sampler(wgpu::FilterMode::Linear);
    let (render_size, output_size) = (
        RENDER.map(|side| side as f32),
        OUTPUT.map(|side| side as f32),
    );

    for frame in 0..frames {
        let jitter = [halton(frame + 1, 2) - 0.5, halton(frame + 1, 3) - 0.5];
        let samples =
            (0..RENDER[1]).flat_map(|y| (0..RENDER[0]).map(move |x| (x as f32, y as f32)));
        let samples = samples.map(|(x, y)| {
            shade(
                (x + 0.5 + jitter[0]) / render_size[0],
                (y + 0.5 + jitter[1]) / render_size[1],
            )
        });
        let color: Vec<f32> = samples.flat_map(|[r, g, b]| [r, g, b, 1.0]).collect();
        let color = gpu.input(wgpu::TextureFormat::Rgba32Float, &color);
        let (now, before) = (frame as usize % 2, (frame as usize + 1) % 2);

        let params = gpu.uniforms(&prepare::PrepareParams {
            texelSize: render_size.map(f32::recip),
            jitter,
            depthToInverse: [1.0 / FAR - 1.0 / NEAR, 1.0 / NEAR],
            ..Default::default()
        });
        let bindings = [
            (prepare::binding::PARAMS, params.as_entire_binding()),
            (prepare::binding::SCENE_DEPTH, view(&depth)),
            (prepare::binding::SCENE_VELOCITY, view(&motion)),
            (prepare::binding::PREVIOUS_GUIDE, view(&guides[before])),
        ];
        gpu.draw(&prepare_pass, &bindings, [&nearest, &linear], &guides[now]);

        let params = gpu.uniforms(&resolve::ResolveParams {
            renderSize: render_size,
            outputSize: output_size,
            jitter,
            areaRatio: (output_size[0] * output_size[1]) / (render_size[0] * render_size[1]),
            keepHistory: if frame == 0 { 0.0 } else { 1.0 },
        });
        let bindings = [
            (resolve::binding::PARAMS, params.as_entire_binding()),
            (resolve::binding::SCENE_COLOR, view(&color)),
            (resolve::binding::GUIDE, view(&guides[now])),
            (resolve::binding::HISTORY, view(&results[before])),
        ];
        gpu.draw(&resolve_pass, &bindings, [&nearest, &linear], &results[now]);
    }
    gpu.read_back(results[(frames as usize + 1) % 2].texture())
}

fn view(texture: &wgpu::TextureView) -> wgpu::BindingResource<'_> {
    wgpu::BindingResource::TextureView(texture)
}

struct Gpu {
    device: wgpu::Device,
    queue: wgpu::Queue,
}

struct Pass {
    pipeline: wgpu::RenderPipeline,
    entries: &'static [wgpu::BindGroupLayoutEntry],
}

impl Gpu {
    fn pipeline(
        &self,
        vertex: &str,
        fragment: &str,
        entries: &'static [wgpu::BindGroupLayoutEntry],
        targets: &[Option<wgpu::ColorTargetState>],
    ) -> Pass {
        let [vertex, fragment] = [vertex, fragment].map(|wgsl| {
            self.device
                .create_shader_module(wgpu::ShaderModuleDescriptor {
                    label: None,
                    source: wgpu::ShaderSource::Wgsl(wgsl.into()),
                })
        });
        let group = self
            .device
            .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
                label: None,
                entries,
            });
        let layout = self
            .device
            .create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                bind_group_layouts: &[Some(&group)],
                ..Default::default()
            });
        let pipeline = self
            .device
            .create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: None,
                layout: Some(&layout),
                vertex: wgpu::VertexState {
                    module: &vertex,
                    entry_point: None,
                    compilation_options: Default::default(),
                    buffers: &[],
                },
                fragment: Some(wgpu::FragmentState {
                    module: &fragment,
                    entry_point: None,
                    compilation_options: Default::default(),
                    targets,
                }),
                primitive: Default::default(),
                depth_stencil: None,
                multisample: Default::default(),
                multiview_mask: None,
                cache: None,
            });
        Pass { pipeline, entries }
    }

    /// Draws the full-screen triangle. The layout says which sampler each sampler binding takes.
    fn draw(
        &self,
        pass: &Pass,
        bindings: &[(u32, wgpu::BindingResource)],
        [nearest, linear]: [&wgpu::Sampler; 2],
        target: &wgpu::TextureView,
    ) {
        let samplers = pass.entries.iter().filter_map(|entry| match entry.ty {
            wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Filtering) => {
                Some((entry.binding, wgpu::BindingResource::Sampler(linear)))
            }
            wgpu::BindingType::Sampler(_) => {
                Some((entry.binding, wgpu::BindingResource::Sampler(nearest)))
            }
            _ => None,
        });
        let entries = bindings
            .iter()
            .cloned()
            .chain(samplers)
            .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource });
        let group = self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pass.pipeline.get_bind_group_layout(0),
            entries: &entries.collect::<Vec<_>>(),
        });
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut render = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: target,
                depth_slice: None,
                resolve_target: None,
                ops: Default::default(),
            })],
            ..Default::default()
        });
        render.set_pipeline(&pass.pipeline);
        render.set_bind_group(0, &group, &[]);
        render.draw(0..3, 0..1);
        drop(render);
        self.queue.submit([encoder.finish()]);
    }

    fn uniforms(&self, value: &impl bytemuck::Pod) -> wgpu::Buffer {
        self.device
            .create_buffer_init(&wgpu::util::BufferInitDescriptor {
                label: None,
                contents: bytemuck::bytes_of(value),
                usage: wgpu::BufferUsages::UNIFORM,
            })
    }

    fn sampler(&self, filter: wgpu::FilterMode) -> wgpu::Sampler {
        self.device.create_sampler(&wgpu::SamplerDescriptor {
            mag_filter: filter,
            min_filter: filter,
            ..Default::default()
        })
    }

    fn input(&self, format: wgpu::TextureFormat, values: &[f32]) -> wgpu::TextureView {
        let descriptor = describe(RENDER, format, wgpu::TextureUsages::COPY_DST);
        let texture = self.device.create_texture_with_data(
            &self.queue,
            &descriptor,
            Default::default(),
            bytemuck::cast_slice(values),
        );
        texture.create_view(&Default::default())
    }

    fn target(&self, size: [u32; 2]) -> wgpu::TextureView {
        let usage = wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC;
        self.device
            .create_texture(&describe(size, wgpu::TextureFormat::Rgba16Float, usage))
            .create_view(&Default::default())
    }

    fn read_back(&self, texture: &wgpu::Texture) -> Result<Vec<[f32; 3]>, Box<dyn Error>> {
        // A copy needs rows that are a multiple of 256 bytes, as these are.
        let bytes_per_row = 8 * texture.width();
        let buffer = self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: (bytes_per_row * texture.height()).into(),
            usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
            mapped_at_creation: false,
        });
        let layout = wgpu::TexelCopyBufferLayout {
            bytes_per_row: Some(bytes_per_row),
            ..Default::default()
        };
        let mut encoder = self.device.create_command_encoder(&Default::default());
        encoder.copy_texture_to_buffer(
            texture.as_image_copy(),
            wgpu::TexelCopyBufferInfo {
                buffer: &buffer,
                layout,
            },
            texture.size(),
        );
        encoder.map_buffer_on_submit(&buffer, wgpu::MapMode::Read, .., |_| {});
        self.queue.submit([encoder.finish()]);
        self.device.poll(wgpu::PollType::wait_indefinitely())?;
        let bytes = buffer.get_mapped_range(..)?;
        let texels = bytemuck::cast_slice::<u8, [u16; 4]>(&bytes).iter();
        Ok(texels
            .map(|[r, g, b, _]| [r, g, b].map(|bits| half::f16::from_bits(*bits).to_f32()))
            .collect())
    }
}

fn describe(
    [width, height]: [u32; 2],
    format: wgpu::TextureFormat,
    usage: wgpu::TextureUsages,
) -> wgpu::TextureDescriptor<'static> {
    wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d {
            width,
            height,
            depth_or_array_layers: 1,
        },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: usage | wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
        texture_binding_view_dimension: None,
    }
}

#[test]
fn the_picture_converges_on_the_scene() {
    let error = |frames| {
        let picture = upscale(frames).unwrap();
        let squares = picture.iter().zip(0..).map(|(pixel, index)| {
            let (x, y) = ((index % OUTPUT[0]) as f32, (index / OUTPUT[0]) as f32);
            let offsets =
                (0..16).map(|at| ((at % 4) as f32 / 4.0 + 0.125, (at / 4) as f32 / 4.0 + 0.125));
            let red: f32 = offsets
                .map(|(dx, dy)| shade((x + dx) / OUTPUT[0] as f32, (y + dy) / OUTPUT[1] as f32)[0])
                .sum();
            (pixel[0] - red / 16.0).powi(2)
        });
        squares.sum::<f32>() / picture.len() as f32
    };
    let (first, settled) = (error(1), error(FRAMES));
    assert!(
        settled < first / 4.0,
        "mean squared error {first} after one frame, {settled} after all"
    );
}
