//! A wgpu host that gives a runner a recorded frame, and reads back what it made.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use shaderport::host::{Dimension, Format};
use shaderport_oracle::testing::runner::Texels;
use wgpu::TextureUsages as Usage;
use wgpu::util::DeviceExt;

use crate::recording::{Frame, Recording};

pub struct Host {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    /// Kept from frame to frame, as a host would.
    textures: RefCell<HashMap<(String, [u32; 2]), wgpu::Texture>>,
    buffers: RefCell<HashMap<String, wgpu::Buffer>>,
}

/// What a runner's accessor gives.
pub enum Made<'a> {
    Texture(&'a wgpu::Texture),
    Buffer(&'a wgpu::Buffer),
}

thread_local!(static MADE: Cell<usize> = const { Cell::new(0) });

/// wgpu's log names each call.
struct Counter;

impl log::Log for Counter {
    fn enabled(&self, _: &log::Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &log::Record<'_>) {
        let text = record.args().to_string();
        let is_new = ["Device::create_", "Texture::create_"]
            .iter()
            .any(|call| text.starts_with(call));
        MADE.set(MADE.get() + usize::from(is_new));
    }

    fn flush(&self) {}
}

pub fn objects_made_by(work: impl FnOnce()) -> usize {
    // Another test may have set it.
    let _ = log::set_logger(&Counter);
    log::set_max_level(log::LevelFilter::Trace);
    MADE.set(0);
    work();
    log::set_max_level(log::LevelFilter::Off);
    MADE.get()
}

fn format(format: Format) -> wgpu::TextureFormat {
    match format {
        Format::Rgba16Float => wgpu::TextureFormat::Rgba16Float,
        Format::Rgba8Unorm => wgpu::TextureFormat::Rgba8Unorm,
        Format::R32Float => wgpu::TextureFormat::R32Float,
        Format::Rg32Float => wgpu::TextureFormat::Rg32Float,
        other => panic!("no test has an input of {other}"),
    }
}

/// Each level of a texture, with its size and the bytes in its rows.
fn levels(
    texture: &wgpu::Texture,
) -> impl Iterator<Item = (wgpu::TexelCopyTextureInfo<'_>, wgpu::Extent3d, u32)> {
    (0..texture.mip_level_count()).map(|mip_level| {
        let size = texture
            .size()
            .mip_level_size(mip_level, texture.dimension());
        let info = wgpu::TexelCopyTextureInfo {
            mip_level,
            ..texture.as_image_copy()
        };
        (
            info,
            size,
            size.width * texture.format().block_copy_size(None).unwrap(),
        )
    })
}

fn layout(bytes_per_row: u32, size: wgpu::Extent3d) -> wgpu::TexelCopyBufferLayout {
    wgpu::TexelCopyBufferLayout {
        offset: 0,
        bytes_per_row: Some(bytes_per_row),
        rows_per_image: Some(size.height),
    }
}

impl Host {
    /// With no features and the default limits.
    pub fn new() -> Self {
        Self::with(wgpu::Features::empty())
    }

    pub fn with(required_features: wgpu::Features) -> Self {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
        let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
        let descriptor = wgpu::DeviceDescriptor {
            required_features,
            required_limits: wgpu::Limits {
                max_immediate_size: 64
                    * u32::from(required_features.contains(wgpu::Features::IMMEDIATES)),
                ..Default::default()
            },
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).unwrap();
        Self {
            device,
            queue,
            textures: RefCell::default(),
            buffers: RefCell::default(),
        }
    }

    pub fn encoder(&self) -> wgpu::CommandEncoder {
        self.device.create_command_encoder(&Default::default())
    }

    pub fn create(&self, texels: &Texels, usage: Usage) -> wgpu::Texture {
        assert_ne!(texels.shape.dimension, Dimension::D3);
        self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d {
                width: texels.size.x,
                height: texels.size.y,
                depth_or_array_layers: texels.shape.layers,
            },
            mip_level_count: texels.shape.levels,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: format(texels.format),
            usage,
            view_formats: &[],
            texture_binding_view_dimension: None,
        })
    }

    /// The input `name`, with its first `given` levels.
    pub fn levels_of(&self, frame: &Frame, name: &str, given: usize) -> wgpu::Texture {
        let (texels, mut textures) = (&frame.oracle.stored[name], self.textures.borrow_mut());
        let usage =
            Usage::TEXTURE_BINDING | Usage::COPY_DST | Usage::COPY_SRC | Usage::RENDER_ATTACHMENT;
        let texture = textures.entry((name.into(), texels.size.into()));
        let texture = texture.or_insert_with(|| self.create(texels, usage));
        let mut bytes = &texels.bytes[..];
        for (target, size, row) in levels(texture).take(given) {
            let own = bytes.split_off(..(row * size.height * size.depth_or_array_layers) as usize);
            self.queue
                .write_texture(target, own.unwrap(), layout(row, size), size);
        }
        texture.clone()
    }

    pub fn forget_inputs(&self) {
        self.textures.take();
    }

    pub fn texture(&self, frame: &Frame, name: &str) -> wgpu::Texture {
        self.levels_of(frame, name, usize::MAX)
    }

    fn filled(&self, contents: &[u8], usage: wgpu::BufferUsages) -> wgpu::Buffer {
        self.device
            .create_buffer_init(&wgpu::util::BufferInitDescriptor {
                label: None,
                contents,
                usage,
            })
    }

    pub fn buffer(&self, frame: &Frame, name: &str) -> wgpu::Buffer {
        let (bytes, mut buffers) = (&frame.oracle.start[name].bytes, self.buffers.borrow_mut());
        let usage = wgpu::BufferUsages::STORAGE
            | wgpu::BufferUsages::COPY_DST
            | wgpu::BufferUsages::COPY_SRC;
        let buffer = buffers
            .entry(name.into())
            .or_insert_with(|| self.filled(bytes, usage));
        self.queue.write_buffer(buffer, 0, bytes);
        buffer.clone()
    }

    /// Draws what the oracle drew in the pass `name`.
    pub fn draw(
        &self,
        recording: &Recording,
        frame: &Frame,
        name: &str,
    ) -> impl Fn(&mut wgpu::RenderPass<'_>) {
        let given = &frame.oracle.calls[name];
        let pass = recording
            .description
            .passes
            .iter()
            .find(|pass| pass.name == name);
        let layouts = pass.unwrap().vertex_buffers.iter();
        let buffers = layouts
            .map(|layout| self.filled(&given.vertex_bytes(layout), wgpu::BufferUsages::VERTEX));
        let buffers: Vec<_> = buffers.collect();
        move |pass| {
            (0..)
                .zip(&buffers)
                .for_each(|(slot, buffer)| pass.set_vertex_buffer(slot, buffer.slice(..)));
            pass.draw(0..given.vertices, 0..given.instances);
        }
    }

    fn read_back(
        &self,
        size: u64,
        copy: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer),
    ) -> Vec<u8> {
        let usage = wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ;
        let buffer = self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: false,
        });
        let mut encoder = self.encoder();
        copy(&mut encoder, &buffer);
        encoder.map_buffer_on_submit(&buffer, wgpu::MapMode::Read, .., |_| {});
        self.queue.submit([encoder.finish()]);
        self.device
            .poll(wgpu::PollType::wait_indefinitely())
            .unwrap();
        buffer.get_mapped_range(..).unwrap().to_vec()
    }

    pub fn read(&self, made: Made<'_>) -> Vec<u8> {
        let texture = match made {
            Made::Texture(texture) => texture,
            Made::Buffer(from) => {
                return self.read_back(from.size(), |encoder, to| {
                    encoder.copy_buffer_to_buffer(from, 0, to, 0, None)
                });
            }
        };
        let mut bytes = Vec::new();
        for (source, size, row) in levels(texture) {
            let padded = row.next_multiple_of(256);
            let all = self.read_back(
                (padded * size.height * size.depth_or_array_layers).into(),
                |encoder, buffer| {
                    let layout = layout(padded, size);
                    encoder.copy_texture_to_buffer(
                        source,
                        wgpu::TexelCopyBufferInfo { buffer, layout },
                        size,
                    );
                },
            );
            bytes.extend(
                all.chunks(padded as usize)
                    .flat_map(|own| &own[..row as usize]),
            );
        }
        bytes
    }
}
