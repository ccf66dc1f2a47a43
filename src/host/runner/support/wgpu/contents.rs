/// How the channels of a format, or the words of a buffer, hold a number.
#[derive(Clone, Copy)]
#[allow(dead_code)]
enum Encoding {
    Unorm,
    Snorm,
    Uint,
    Sint,
    Float,
}

fn encode_number(value: f64, encoding: Encoding, bits: u32) -> u32 {
    let mask = u32::MAX >> (32 - bits);
    let (top, signed_top) = (f64::from(mask), f64::from(mask >> 1));
    let stored = match encoding {
        Encoding::Unorm => (value.clamp(0.0, 1.0) * top).round(),
        Encoding::Snorm => (value.clamp(-1.0, 1.0) * signed_top).round(),
        Encoding::Uint => value.clamp(0.0, top).round(),
        Encoding::Sint => value.clamp(-signed_top - 1.0, signed_top).round(),
        Encoding::Float if bits == 32 => (value as f32).to_bits().into(),
        // Five bits of exponent. Only 16 bits have a sign.
        Encoding::Float => {
            let steps = f64::from(1 << (bits.min(15) - 5));
            let size = if bits == 16 { value.abs() } else { value };
            let exponent = size.log2().floor().clamp(-14.0, 16.0);
            let mantissa = (size / exponent.exp2() * steps).round_ties_even();
            let sign = f64::from(bits == 16 && value < 0.0) * 32768.0;
            sign + ((exponent + 14.0) * steps + mantissa).clamp(0.0, 31.0 * steps)
        }
    };
    stored as i64 as u32 & mask
}

/// `value` is given a texel's place, its UV, its layer and its level.
fn fill_texture(
    gpu: &Gpu,
    texture: &Texture,
    encoding: Encoding,
    channel_bits: &[u32],
    value: impl Fn([f64; 2], [f64; 2], f64, f64) -> [f64; 4],
) {
    let texel_bytes = channel_bits.iter().sum::<u32>() / 8;
    let descriptor = &texture.descriptor;
    for level in 0..descriptor.mip_level_count {
        let size = descriptor.size.mip_level_size(level, descriptor.dimension);
        let (width, height) = (size.width, size.height);
        let mut bytes = Vec::new();
        for index in 0..width * height * size.depth_or_array_layers {
            let [x, y] = [index % width, index / width % height].map(f64::from);
            let uv = [(x + 0.5) / f64::from(width), (y + 0.5) / f64::from(height)];
            let channels = value([x, y], uv, (index / width / height).into(), level.into());
            let mut texel = 0u128;
            for (&bits, channel) in channel_bits.iter().zip(channels).rev() {
                texel = (texel << bits) | u128::from(encode_number(channel, encoding, bits));
            }
            bytes.extend(&texel.to_le_bytes()[..texel_bytes as usize]);
        }
        let mut target = texture.current.as_image_copy();
        target.mip_level = level;
        let layout = wgpu::TexelCopyBufferLayout {
            offset: 0,
            bytes_per_row: Some(width * texel_bytes),
            rows_per_image: Some(height),
        };
        gpu.queue.write_texture(target, &bytes, layout, size);
    }
}
