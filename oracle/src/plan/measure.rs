//! Works out the size and shape of every resource for one frame, within the oracle's limits.

use glam::UVec2;
use shaderport_manifest::{DeclaredShape, Error, MAX_TEXTURE_SIDE, Manifest, Text};
use shaderport_webgpu::Dimension;

use crate::encode::shape::Shape;
use crate::expr::Expr;
use crate::expr::facts::{Facts, Scope};

/// Core WebGPU's largest storage binding.
const MAX_BUFFER_BYTES: f64 = (128 << 20) as f64;
/// Core WebGPU's longest side of a volume.
const MAX_VOLUME_SIDE: u32 = 2048;
/// Both sides hold a few copies of each frame's resources in main memory.
const MAX_FRAME_BYTES: usize = 1 << 30;
/// A cube, a volume and a 1D texture do not follow the render size unless the manifest says so.
const DEFAULT_SIDE: f64 = 32.0;

/// Rounds up, but not for the sake of a rounding error.
pub(crate) fn whole(extent: f64) -> f64 {
    (extent - 1e-6).ceil()
}

/// Fills `facts.sizes` and `facts.shapes`, in the order of the resources.
pub(crate) fn measure(manifest: &Manifest, facts: &mut Facts) -> Result<(), Error> {
    let inputs = manifest
        .inputs
        .iter()
        .map(|(name, input)| (name, input.shape(), input.format()));
    let textures = manifest.textures.iter().map(|(name, texture)| {
        let counterpart = texture
            .from
            .as_ref()
            .map_or(texture, |from| &manifest.textures[from]);
        let size = texture.size.as_ref().or(counterpart.size.as_ref());
        (
            name,
            DeclaredShape {
                size,
                ..counterpart.shape()
            },
            texture.format(),
        )
    });
    let mut bytes = 0;
    for (name, declared, format) in inputs.chain(textures) {
        let (size, shape) = texture(name, declared, &Scope::new(manifest, facts))?;
        bytes += shape.texels(size) * format.bytes();
        if bytes > MAX_FRAME_BYTES {
            let at = declared.size.unwrap_or(name).span();
            return Err(manifest.error(at, "a frame's textures together exceed the limit of 1 GiB"));
        }
        facts.sizes.insert(name.to_string(), size);
        facts.shapes.insert(name.to_string(), shape);
    }
    for (name, texture) in &manifest.textures {
        let differs = |from: &&Text| facts.sizes[from.as_str()] != facts.sizes[name.as_str()];
        if let Some(from) = texture.from.as_ref().filter(differs) {
            return Err(manifest.error(
                from.span(),
                format!("`{name}` must be the size of `{from}`"),
            ));
        }
    }
    for (name, buffer) in &manifest.buffers {
        let expr = Expr::parse(manifest, buffer.bytes.as_ref().unwrap_or(name))?;
        let words = match expr.eval(&Scope::new(manifest, facts))?.parts[..] {
            [bytes] if (1.0..=MAX_BUFFER_BYTES).contains(&bytes) => whole(bytes / 4.0) as u32,
            _ => {
                return Err(expr.error(
                    manifest,
                    "`bytes` must be one number, from 1 to the limit of 128 MiB",
                ));
            }
        };
        bytes += 4 * words as usize;
        if bytes > MAX_FRAME_BYTES {
            let message = "a frame's textures and buffers together exceed the limit of 1 GiB";
            return Err(expr.error(manifest, message));
        }
        facts.sizes.insert(name.to_string(), UVec2::new(words, 1));
        facts.shapes.insert(name.to_string(), Shape::FLAT);
    }
    Ok(())
}

fn texture(
    name: &Text,
    declared: DeclaredShape<'_>,
    scope: &Scope<'_>,
) -> Result<(UVec2, Shape), Error> {
    let (manifest, dimension) = (scope.manifest, declared.dimension);
    let refuse = |message: String| manifest.error(declared.size.unwrap_or(name).span(), message);
    let parts = match (declared.size, dimension) {
        (Some(size), _) => Expr::parse(manifest, size)?.eval(scope)?.parts,
        (None, Dimension::D2 | Dimension::D2Array) => {
            scope.facts.render_size.as_dvec2().to_array().to_vec()
        }
        (None, Dimension::D1) => vec![DEFAULT_SIDE],
        (None, _) => vec![DEFAULT_SIDE; 2],
    };
    let is_cube = matches!(dimension, Dimension::Cube | Dimension::CubeArray);
    let layers = f64::from(declared.layers);
    let sides = match (dimension, &parts[..]) {
        (Dimension::D1, &[width] | &[width, _]) => [width, 1.0, layers],
        (Dimension::D3, &[width, height, depth]) => [width, height, depth],
        (_, &[side]) if is_cube => [side, side, layers],
        (_, &[width, height]) => [width, height, layers],
        _ => {
            return Err(refuse(format!(
                "the size of `{name}` needs a width and a height"
            )));
        }
    };
    let [width, height, layers] = sides.map(whole);
    let most = if dimension == Dimension::D3 {
        MAX_VOLUME_SIDE
    } else {
        MAX_TEXTURE_SIDE
    };
    if ![width, height, layers]
        .iter()
        .all(|side| (1.0..=most.into()).contains(side))
    {
        let limit = format!("each side must be from 1 to the texture size limit of {most}");
        return Err(refuse(format!(
            "`{name}` would be {width}x{height}; {limit}"
        )));
    }
    if is_cube && width != height {
        return Err(refuse(format!(
            "`{name}` would be {width}x{height}, but a cube's faces are square"
        )));
    }
    let depth = if dimension == Dimension::D3 {
        layers
    } else {
        1.0
    };
    let all_levels = (width.max(height).max(depth) as u32).ilog2() + 1;
    let shape = Shape {
        dimension,
        layers: layers as u32,
        levels: declared
            .levels
            .map_or(Ok(1), |levels| level_count(levels, all_levels, scope))?,
        samples: declared.samples,
        elements: declared.count,
    };
    Ok((UVec2::new(width as u32, height as u32), shape))
}

/// The oracle's small sizes have fewer levels than a host's, so a count above `all` means all.
fn level_count(levels: &Text, all: u32, scope: &Scope<'_>) -> Result<u32, Error> {
    if levels.as_str() == "all" {
        return Ok(all);
    }
    let expr = Expr::parse(scope.manifest, levels)?;
    match expr.eval(scope)?.parts[..] {
        [count] if count >= 1.0 => Ok((count as u32).min(all)),
        _ => Err(expr.error(scope.manifest, "`levels` is \"all\" or a number from 1")),
    }
}
