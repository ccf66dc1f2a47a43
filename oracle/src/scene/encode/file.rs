//! A texture's contents from a file: a PNG or EXR picture, or raw bytes.

use std::io::Cursor;

use glam::UVec2;
use image::{DynamicImage, ImageFormat, ImageReader};
use shaderport_manifest::Format;

use super::shape::MeasuredShape;
use super::texels::Texels;

pub(crate) fn from_picture(picture: DynamicImage, format: Format) -> Texels {
    // The decoder scales PNG's whole numbers to 0..1; an integer texture wants them back.
    let steps = match picture.color().bytes_per_pixel() / picture.color().channel_count() {
        1 if format.is_integer() => 255.0,
        2 if format.is_integer() => 65535.0,
        _ => 1.0,
    };
    // A whole picture of floats would take up to 16 times the texture's memory.
    let width = picture.width();
    let row = |y| (y, picture.crop_imm(0, y, width, 1).into_rgba32f());
    let mut current = row(0);
    Texels::from_fn(UVec2::new(width, picture.height()), format, |x, y| {
        if current.0 != y {
            current = row(y);
        }
        current.1[(x, 0)].0.map(|value| f64::from(value) * steps)
    })
}

/// A picture has the first level's planes one below the other, and the other levels are generated.
/// Raw bytes hold that level or all. `Err` is what is wrong with the file.
pub(crate) fn decode(
    name: &str,
    bytes: &[u8],
    size: UVec2,
    format: Format,
    shape: MeasuredShape,
) -> Result<Texels, String> {
    let first_level = MeasuredShape { levels: 1, ..shape };
    let [all, first] = [shape, first_level].map(|shape| shape.texels(size) * format.bytes());
    let bytes = match ImageFormat::from_path(name).ok() {
        Some(kind) => {
            // The size comes first, since a small file can hold a huge picture.
            let height = size.y * first_level.planes().count() as u32;
            let header = ImageReader::with_format(Cursor::new(bytes), kind).into_dimensions();
            let found = UVec2::from(header.map_err(|cause| cause.to_string())?);
            if found != UVec2::new(size.x, height) {
                return Err(format!(
                    "it is {}x{}, and must be {}x{height}",
                    found.x, found.y, size.x
                ));
            }
            let picture = image::load_from_memory_with_format(bytes, kind);
            from_picture(picture.map_err(|cause| cause.to_string())?, format).bytes
        }
        None if bytes.len() == all => return Ok(Texels::new(size, format, shape, bytes.to_vec())),
        None if bytes.len() == first => bytes.to_vec(),
        None => return Err(format!("it has {} bytes, and must have {all}", bytes.len())),
    };
    let given = Texels::new(size, format, first_level, bytes);
    let plane = |plane| given.plane(plane).into_owned();
    Ok(Texels::with_levels(size, format, shape, plane))
}
