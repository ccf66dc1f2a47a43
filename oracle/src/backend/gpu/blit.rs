//! Draws that move texels where WebGPU has no copy: into depth, and into or out of samples.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use shaderport_manifest::{Compare, Format, Scalar};

use super::pipeline::depth_state;
use crate::backend::gpu::{Gpu, convert};
use crate::scene::encode::shape::SAMPLES;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Route {
    /// From a layer of an array to a whole target.
    LayerToTarget,
    /// From each layer of an array to the sample of that number.
    LayerToSample,
    /// From a sample to a whole target.
    SampleToTarget,
}

/// A device's blit pipelines, by their target's format.
#[derive(Clone, Default)]
pub(super) struct Blits(Arc<Mutex<HashMap<(Route, Format), wgpu::RenderPipeline>>>);

fn wgsl(route: Route, format: Format) -> String {
    let scalar = match format.scalar() {
        Scalar::Uint => "u32",
        Scalar::Sint => "i32",
        _ => "f32",
    };
    let (source, level, mask) = match route {
        Route::LayerToTarget => ("2d_array", ", 0", "1u"),
        Route::LayerToSample => ("2d_array", ", 0", "1u << index"),
        Route::SampleToTarget => ("multisampled_2d", "", "1u"),
    };
    let (output, channel) = match format.is_depth() {
        true => ("@builtin(frag_depth) value: f32".into(), ".x"),
        false => (format!("@location(0) value: vec4<{scalar}>"), ""),
    };
    format!(
        "@group(0) @binding(0) var source: texture_{source}<{scalar}>;
        struct Corner {{ @builtin(position) at: vec4f, @location(0) @interpolate(flat) index: u32 }}
        struct Out {{ {output}, @builtin(sample_mask) mask: u32 }}
        @vertex fn corner(@builtin(vertex_index) n: u32, @builtin(instance_index) index: u32) -> Corner {{
            return Corner(vec4f(f32(n & 1u) * 4.0 - 1.0, f32(n & 2u) * 2.0 - 1.0, 0.0, 1.0), index);
        }}
        @fragment fn load(corner: Corner) -> Out {{
            let index = corner.index;
            return Out(textureLoad(source, vec2i(corner.at.xy), index{level}){channel}, {mask});
        }}"
    )
}

fn pipeline(device: &wgpu::Device, route: Route, format: Format) -> wgpu::RenderPipeline {
    let module = device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: Some("blit"),
        source: wgpu::ShaderSource::Wgsl(wgsl(route, format).into()),
    });
    let count = match route {
        Route::LayerToSample => SAMPLES,
        _ => 1,
    };
    let color = [Some(convert::format(format).into())];
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some("blit"),
        layout: None,
        vertex: wgpu::VertexState {
            module: &module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &[],
        },
        fragment: Some(wgpu::FragmentState {
            module: &module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: if format.is_depth() { &[] } else { &color },
        }),
        primitive: Default::default(),
        depth_stencil: format
            .is_depth()
            .then(|| depth_state(format, Compare::Always)),
        multisample: wgpu::MultisampleState {
            count,
            ..Default::default()
        },
        multiview_mask: None,
        cache: None,
    })
}

pub(super) fn color_attachment(view: &wgpu::TextureView) -> wgpu::RenderPassColorAttachment<'_> {
    wgpu::RenderPassColorAttachment {
        view,
        depth_slice: None,
        resolve_target: None,
        ops: wgpu::Operations {
            load: wgpu::LoadOp::Load,
            store: wgpu::StoreOp::Store,
        },
    }
}

pub(super) fn depth_attachment(
    view: &wgpu::TextureView,
) -> wgpu::RenderPassDepthStencilAttachment<'_> {
    wgpu::RenderPassDepthStencilAttachment {
        view,
        depth_ops: Some(wgpu::Operations {
            load: wgpu::LoadOp::Load,
            store: wgpu::StoreOp::Store,
        }),
        stencil_ops: None,
    }
}

impl Gpu {
    /// `indices` are the source's layers or samples.
    pub(super) fn blit(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        (route, format): (Route, Format),
        source: &wgpu::TextureView,
        indices: std::ops::Range<u32>,
        target: &wgpu::TextureView,
    ) {
        let mut known = self.blits.0.lock().unwrap_or_else(PoisonError::into_inner);
        let pipeline = known
            .entry((route, format))
            .or_insert_with(|| pipeline(&self.device, route, format));
        let group = self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &[wgpu::BindGroupEntry {
                binding: 0,
                resource: wgpu::BindingResource::TextureView(source),
            }],
        });
        let color = [Some(color_attachment(target))];
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: if format.is_depth() { &[] } else { &color },
            depth_stencil_attachment: format.is_depth().then(|| depth_attachment(target)),
            ..Default::default()
        });
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.draw(0..3, indices);
    }
}
