//! Evaluates the size and shape of every resource for one frame, within the oracle's limits.

use glam::UVec2;
use shaderport_manifest::{Dimension, Error, MAX_TEXTURE_SIDE, Manifest};
use shaderport_plan::Expression;
use shaderport_plan::resources::{Resource, ResourceKind};

use super::facts::{Facts, Scope};
use crate::scene::encode::shape::MeasuredShape;

/// Core WebGPU's largest storage binding.
const MAX_BUFFER_BYTES: f64 = (128 << 20) as f64;
/// Core WebGPU's longest side of a volume.
const MAX_VOLUME_SIDE: u32 = 2048;
/// Both sides hold a few copies of each frame's resources in main memory.
const MAX_FRAME_BYTES: usize = 1 << 30;

/// Rounds up, but not for the sake of a rounding error.
pub(crate) fn whole(extent: f64) -> f64 {
    (extent - 1e-6).ceil()
}

/// Fills `facts.sizes` and `facts.shapes`, in the order of the resources.
pub(crate) fn measure(
    manifest: &Manifest,
    resources: &[Resource],
    facts: &mut Facts,
) -> Result<(), Error> {
    let mut bytes = 0;
    for resource in resources {
        let scope = Scope::new(manifest, facts);
        let (size, shape, what) = match resource.kind {
            ResourceKind::Buffer => (
                buffer(resource, &scope)?,
                MeasuredShape::FLAT,
                "textures and buffers",
            ),
            _ => texture(resource, &scope).map(|(size, shape)| (size, shape, "textures"))?,
        };
        bytes += shape.texels(size) * resource.format.bytes();
        if bytes > MAX_FRAME_BYTES {
            let at = resource.bytes.as_ref().unwrap_or(&resource.shape.extent);
            return Err(at.error(
                manifest,
                format!("a frame's {what} together exceed the limit of 1 GiB"),
            ));
        }
        facts.sizes.insert(resource.name.to_string(), size);
        facts.shapes.insert(resource.name.to_string(), shape);
    }
    for (name, texture) in &manifest.textures {
        if let Some(from) = &texture.from
            && facts.sizes[from.as_str()] != facts.sizes[name.as_str()]
        {
            let message = format!("`{name}` must be the size of `{from}`");
            return Err(manifest.error(from.span(), message));
        }
    }
    Ok(())
}

/// Its words, and 1.
fn buffer(buffer: &Resource, scope: &Scope<'_>) -> Result<UVec2, Error> {
    let size = (buffer.bytes.clone()).unwrap_or_else(|| Expression::of(&buffer.name));
    let wrong = "`bytes` must be one number, from 1 to the limit of 128 MiB";
    match scope.eval(&size)?.parts[..] {
        [bytes] if (1.0..=MAX_BUFFER_BYTES).contains(&bytes) => {
            Ok(UVec2::new(whole(bytes / 4.0) as u32, 1))
        }
        _ => Err(size.error(scope.manifest, wrong)),
    }
}

fn texture(texture: &Resource, scope: &Scope<'_>) -> Result<(UVec2, MeasuredShape), Error> {
    let Resource { name, shape, .. } = texture;
    let refuse = |message: String| shape.extent.error(scope.manifest, message);
    let extent = scope.eval(&shape.extent)?.parts;
    let sides = shape.sides(name, &extent).map_err(refuse)?.map(whole);
    let [width, height, layers] = sides;
    let (most, depth) = match shape.dimension {
        Dimension::D3 => (MAX_VOLUME_SIDE, layers),
        _ => (MAX_TEXTURE_SIDE, 1.0),
    };
    if !sides.iter().all(|side| (1.0..=most.into()).contains(side)) {
        let limit = format!("each side must be from 1 to the texture size limit of {most}");
        return Err(refuse(format!(
            "`{name}` would be {width}x{height}; {limit}"
        )));
    }
    if shape.is_cube() && width != height {
        let message = format!("`{name}` would be {width}x{height}, but a cube's faces are square");
        return Err(refuse(message));
    }
    let levels = shape.most_levels(|levels| match scope.eval(levels)?.parts[..] {
        [count] if count >= 1.0 => Ok(count),
        _ => Err(levels.error(scope.manifest, "`levels` is \"all\" or a number from 1")),
    })?;
    let shape = MeasuredShape {
        dimension: shape.dimension,
        layers: layers as u32,
        levels: (levels as u32).min((width.max(height).max(depth) as u32).ilog2() + 1),
        samples: shape.samples,
        elements: shape.count,
    };
    Ok((UVec2::new(width as u32, height as u32), shape))
}
