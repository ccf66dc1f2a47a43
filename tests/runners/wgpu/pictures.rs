//! Draws into textures of any format, and reads them as a shader would.

use wgpu::TextureFormat as Format;
use wgpu::TextureUsages as Usage;

use crate::host::{Host, Made};

pub const DRAWN: Usage = Usage::TEXTURE_BINDING.union(Usage::RENDER_ATTACHMENT);

/// The view of one level and layer.
pub fn plane(texture: &wgpu::Texture, level: u32, layer: u32) -> wgpu::TextureView {
    texture.create_view(&wgpu::TextureViewDescriptor {
        dimension: Some(wgpu::TextureViewDimension::D2),
        base_mip_level: level,
        mip_level_count: Some(1),
        base_array_layer: layer,
        array_layer_count: Some(1),
        ..Default::default()
    })
}

impl Host {
    /// `size` is its width, height, layers and levels.
    pub fn blank(&self, format: Format, size: [u32; 4], usage: Usage) -> wgpu::Texture {
        let [width, height, depth_or_array_layers, mip_level_count] = size;
        self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d {
                width,
                height,
                depth_or_array_layers,
            },
            mip_level_count,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage,
            view_formats: &[format.add_srgb_suffix()],
            texture_binding_view_dimension: None,
        })
    }

    /// `value` is a `vec4f` in WGSL, of the texel's place `p` and of the texture `source`.
    fn paint_from(&self, view: &wgpu::TextureView, value: &str, source: &wgpu::TextureView) {
        let (device, format) = (&self.device, view.texture().format());
        let is_depth = format.has_depth_aspect();
        let (output, channels) = match is_depth {
            true => ("@builtin(frag_depth) f32", "r"),
            false => ("@location(0) vec4f", "rgba"),
        };
        let wgsl = format!(
            "@group(0) @binding(0) var source: texture_2d<f32>;
            @vertex fn v(@builtin(vertex_index) n: u32) -> @builtin(position) vec4f {{
                return vec4f(f32(n & 1) * 4 - 1, f32(n & 2) * 2 - 1, 0, 1);
            }}
            @fragment fn f(@builtin(position) at: vec4f) -> {output} {{
                _ = textureDimensions(source);
                let p = floor(at.xy);
                return ({value}).{channels};
            }}"
        );
        let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label: None,
            source: wgpu::ShaderSource::Wgsl(wgsl.into()),
        });
        let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers: &[],
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &[(!is_depth).then(|| format.into())],
            }),
            primitive: Default::default(),
            depth_stencil: is_depth.then_some(wgpu::DepthStencilState {
                format,
                depth_write_enabled: Some(true),
                depth_compare: Some(wgpu::CompareFunction::Always),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        });
        let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &[wgpu::BindGroupEntry {
                binding: 0,
                resource: wgpu::BindingResource::TextureView(source),
            }],
        });
        let mut encoder = self.encoder();
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[(!is_depth).then(|| wgpu::RenderPassColorAttachment {
                view,
                depth_slice: None,
                resolve_target: None,
                ops: Default::default(),
            })],
            depth_stencil_attachment: is_depth.then(|| wgpu::RenderPassDepthStencilAttachment {
                view,
                depth_ops: Some(Default::default()),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.draw(0..3, 0..1);
        drop(pass);
        self.queue.submit([encoder.finish()]);
    }

    pub fn paint(&self, view: &wgpu::TextureView, value: &str) {
        let unused = self.blank(Format::R8Unorm, [1; 4], DRAWN);
        self.paint_from(view, value, &plane(&unused, 0, 0));
    }

    /// A flat texture that holds `value`.
    pub fn painted(&self, format: Format, [width, height]: [u32; 2], value: &str) -> wgpu::Texture {
        let texture = self.blank(format, [width, height, 1, 1], DRAWN);
        self.paint(&plane(&texture, 0, 0), value);
        texture
    }

    /// Fails unless each texel of the view is within `tolerance` of `value`.
    #[track_caller]
    pub fn expect(&self, view: &wgpu::TextureView, value: &str, tolerance: f32) {
        let size = [view.texture().width(), view.texture().height(), 1, 1];
        let errors = self.blank(Format::Rgba32Float, size, DRAWN | Usage::COPY_SRC);
        let error = format!("textureLoad(source, vec2u(p), 0) - ({value})");
        self.paint_from(&plane(&errors, 0, 0), &error, view);
        let errors: Vec<f32> = bytemuck::pod_collect_to_vec(&self.read(Made::Texture(&errors)));
        let is_near = errors.iter().all(|error| error.abs() <= tolerance);
        assert!(is_near, "not {value}: off by {errors:.3?}");
    }
}
