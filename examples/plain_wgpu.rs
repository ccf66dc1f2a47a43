//! Upscales with the `temporal` port in plain wgpu, through its generated runner, and writes a PNG.
//!
//! ```sh
//! cargo run --example plain_wgpu -- upscaled.png
//! ```

use std::error::Error;

use half::f16;
use wgpu::TextureFormat::{R32Float, Rg32Float, Rgba16Float};
use wgpu::util::DeviceExt;

#[path = "../shaders/temporal/runner.rs"]
mod temporal;

const RENDER: [u32; 2] = [160, 90];
const OUTPUT: [u32; 2] = [320, 180];

type Picture = Result<Vec<[f32; 3]>, Box<dyn Error>>;

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).unwrap_or("upscaled.png".into());
    let to_byte = |linear: &f32| (linear.powf(1.0 / 2.2) * 255.0).round() as u8;
    let bytes: Vec<u8> = upscale(32)?.iter().flatten().map(to_byte).collect();
    image::save_buffer(&path, &bytes, OUTPUT[0], OUTPUT[1], image::ColorType::Rgb8)?;
    println!("wrote {path}");
    Ok(())
}

fn upscale(frames: u32) -> Picture {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&wgpu::DeviceDescriptor {
        required_features: temporal::FEATURES,
        required_limits: temporal::LIMITS,
        ..Default::default()
    }))?;
    let upload = |format, bytes: &[u8]| {
        let descriptor = wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d {
                width: RENDER[0],
                height: RENDER[1],
                depth_or_array_layers: 1,
            },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: wgpu::TextureUsages::TEXTURE_BINDING,
            view_formats: &[],
            texture_binding_view_dimension: None,
        };
        device.create_texture_with_data(&queue, &descriptor, Default::default(), bytes)
    };
    // The host's conventions: depth is reversed, and motion is plain UV, zero here.
    let texels = (RENDER[0] * RENDER[1]) as usize;
    let depth = upload(R32Float, bytemuck::cast_slice(&vec![0.02f32; texels]));
    let motion = upload(Rg32Float, &vec![0; 8 * texels]);

    let mut runner = temporal::Runner::new(&device, &queue, RENDER, OUTPUT)?;
    for number in 0..frames {
        let jitter = runner.jitter(number);
        let color = render(RENDER, jitter)
            .map(|[r, g, b]| [r, g, b, 1.0].map(|channel| f16::from_f32(channel).to_bits()));
        let inputs = temporal::Inputs {
            scene_color: &upload(Rgba16Float, bytemuck::cast_slice(&Vec::from_iter(color))),
            scene_depth: &depth,
            scene_velocity: &motion,
        };
        let frame = temporal::Frame {
            jitter,
            reset: false,
            near: 0.1,
            far: 100.0,
        };
        let mut encoder = device.create_command_encoder(&Default::default());
        runner.encode(&mut encoder, &inputs, &frame)?;
        queue.submit([encoder.finish()]);
    }
    read_back(&device, &queue, runner.resolved())
}

/// Stands in for the engine's renderer: a still wheel of spokes, finer than a pixel at the hub.
fn render([width, height]: [u32; 2], jitter: [f64; 2]) -> impl Iterator<Item = [f32; 3]> {
    (0..width * height).map(move |index| {
        let x = f64::from(index % width) + 0.5 + jitter[0] - f64::from(width) / 2.0;
        let y = f64::from(index / width) + 0.5 + jitter[1] - f64::from(height) / 2.0;
        let is_spoke = (y.atan2(x) * 36.0).sin() > 0.0;
        [[0.02, 0.04, 0.1], [0.9, 0.7, 0.2]][usize::from(is_spoke)]
    })
}

fn read_back(device: &wgpu::Device, queue: &wgpu::Queue, texture: &wgpu::Texture) -> Picture {
    // A copy needs rows that are a multiple of 256 bytes, as these are.
    let bytes_per_row = 8 * texture.width();
    let buffer = &device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: (bytes_per_row * texture.height()).into(),
        usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
        mapped_at_creation: false,
    });
    let layout = wgpu::TexelCopyBufferLayout {
        bytes_per_row: Some(bytes_per_row),
        ..Default::default()
    };
    let mut encoder = device.create_command_encoder(&Default::default());
    let target = wgpu::TexelCopyBufferInfo { buffer, layout };
    encoder.copy_texture_to_buffer(texture.as_image_copy(), target, texture.size());
    encoder.map_buffer_on_submit(buffer, wgpu::MapMode::Read, .., |_| {});
    queue.submit([encoder.finish()]);
    device.poll(wgpu::PollType::wait_indefinitely())?;
    let bytes = buffer.get_mapped_range(..)?;
    let texels = bytemuck::cast_slice::<u8, [u16; 4]>(&bytes).iter();
    let decode = |[r, g, b, _]: &[u16; 4]| [r, g, b].map(|bits| f16::from_bits(*bits).to_f32());
    Ok(texels.map(decode).collect())
}

#[test]
fn the_picture_converges_on_the_scene() {
    let mut truth = vec![0.0; (OUTPUT[0] * OUTPUT[1]) as usize];
    for sample in 0..16 {
        let samples = render(OUTPUT, temporal::jitter_at(2.0, sample));
        (truth.iter_mut().zip(samples)).for_each(|(sum, [red, ..])| *sum += red / 16.0);
    }
    let error = |frames| {
        let pairs = upscale(frames).unwrap().into_iter().zip(&truth);
        pairs.map(|([red, ..], truth)| (red - truth).powi(2)).sum()
    };
    let (first, settled): (f32, f32) = (error(1), error(32));
    assert!(settled < first / 4.0, "{first} at first, then {settled}");
}
