//! Puts upstream's texels into the form in which a port binds a lowered image, and takes them out again.
//!
//! It does what the port's host must do, from the same data, so the checks see only upstream's formats.

use shaderport_manifest::Format;
use shaderport_plan::interface::{BufferedImages, Slot};
use shaderport_plan::wiring::{Link, Wiring};
use shaderport_webgpu::image::BufferLayout;

use super::{Call, Written};
use crate::scene::encode::texels::Texels;

/// How far a 32-bit float may lie from the fraction that it stands for.
const FRACTION_ERROR: f64 = 1e-6;

/// What a call binds in place of its own textures.
pub(crate) struct Staged {
    /// Parallel to the call's.
    textures: Vec<Option<Texels>>,
    /// Each buffer's bytes, by its first image.
    buffers: Vec<(usize, Vec<u8>)>,
}

impl Staged {
    pub fn new<'s>(slots: impl Iterator<Item = &'s Slot>, wiring: &Wiring, call: &Call) -> Self {
        let mut staged = Self {
            textures: vec![None; call.textures.len()],
            buffers: Vec::new(),
        };
        for slot in slots {
            match *slot {
                Slot::Texture(index) | Slot::Image(index, _) => {
                    let (link, texels) = (&wiring.textures[index], &call.textures[index]);
                    // The checks may have widened a sampled texture further already.
                    if link.stored != link.format && texels.format == link.format {
                        staged.textures[index] = Some(texels.in_format(link.stored).into_owned());
                    }
                }
                Slot::Images(ref images) => {
                    (staged.buffers).push((images.indexes[0], call.pack(images)))
                }
                _ => {}
            }
        }
        staged
    }

    pub fn texture<'a>(&'a self, call: &'a Call, index: usize) -> &'a Texels {
        self.textures[index]
            .as_ref()
            .unwrap_or(&call.textures[index])
    }

    pub fn buffer(&self, images: &BufferedImages) -> &[u8] {
        let found = self.buffers.iter().find(|own| own.0 == images.indexes[0]);
        found.map_or(&[], |(_, bytes)| bytes)
    }

    /// What a pass wrote, in upstream's formats and in the order of the wiring's links. `written` has each
    /// thing as it was bound, with its place among those links.
    pub fn unstage<'s>(
        &self,
        slots: impl Iterator<Item = &'s Slot>,
        wiring: &Wiring,
        call: &Call,
        mut written: Vec<(usize, Texels)>,
    ) -> Result<Written, String> {
        for slot in slots {
            let Slot::Images(images) = slot else { continue };
            let own = written
                .extract_if(.., |(place, _)| *place == images.indexes[0])
                .last();
            let bytes = own
                .as_ref()
                .map_or(self.buffer(images), |(_, words)| &words.bytes);
            let all = call.unpack(images, bytes)?.into_iter();
            written.extend(all.filter(|(index, _)| wiring.textures[*index].written));
        }
        written.sort_by_key(|(place, _)| *place);
        let links = wiring.links().filter(|link| link.written);
        let in_upstreams_format = |(link, (place, texels)): (&Link, (usize, Texels))| {
            let texels = match wiring.interface.textures.get(place) {
                Some(slot) => narrowed(texels, link.format, &slot.names[0])?,
                None => texels,
            };
            Ok((link.resource, texels))
        };
        links.zip(written).map(in_upstreams_format).collect()
    }
}

impl Call {
    /// Where the images lie in their buffer.
    pub fn place(&self, images: &BufferedImages) -> BufferLayout {
        let all = images.indexes.iter().map(|&index| &self.textures[index]);
        let sizes = all.map(|image| image.size.extend(image.shape.layers).to_array());
        images
            .buffer
            .layout(images.stored, &sizes.collect::<Vec<_>>())
    }

    /// The bytes of the buffer that holds the images.
    pub fn pack(&self, images: &BufferedImages) -> Vec<u8> {
        let layout = self.place(images);
        let mut bytes = bytemuck::cast_slice(&layout.header).to_vec();
        bytes.resize(layout.bytes as usize, 0);
        for (&index, place) in images.indexes.iter().zip(layout.places) {
            let image = self.textures[index].in_format(images.stored);
            let rows = (image.bytes).chunks(image.size.x as usize * images.stored.bytes());
            let padded = bytes[place.offset as usize..].chunks_mut(place.bytes_per_row as usize);
            (padded.zip(rows)).for_each(|(to, row)| to[..row.len()].copy_from_slice(row));
        }
        bytes
    }

    /// Each image by its index, still in the stored format, from the buffer as the pass left it.
    pub fn unpack(
        &self,
        images: &BufferedImages,
        bytes: &[u8],
    ) -> Result<Vec<(usize, Texels)>, String> {
        let layout = self.place(images);
        if !bytes.starts_with(bytemuck::cast_slice(&layout.header)) {
            let name = &images.buffer.images[0];
            return Err(format!(
                "it overwrites the header of the buffer that holds `{name}`"
            ));
        }
        let image = |(&index, place): (&usize, shaderport_webgpu::image::Place)| {
            let Texels { size, shape, .. } = *self.textures[index];
            let padded = bytes[place.offset as usize..].chunks(place.bytes_per_row as usize);
            let rows = (padded.take((size.y * shape.layers) as usize))
                .map(|row| &row[..size.x as usize * images.stored.bytes()]);
            let bytes = rows.collect::<Vec<_>>().concat();
            (index, Texels::new(size, images.stored, shape, bytes))
        };
        let places = images.indexes.iter().zip(layout.places);
        Ok(places.map(image).collect())
    }
}

/// `stored` in upstream's format. A later pass would sample any value that the format cannot hold, so that is an error.
fn narrowed(stored: Texels, format: Format, name: &str) -> Result<Texels, String> {
    if stored.format == format {
        return Ok(stored);
    }
    let narrow = stored.in_format(format).into_owned();
    if narrow.in_format(stored.format).bytes == stored.bytes {
        return Ok(narrow);
    }
    let is_same = |(a, b): (f64, f64)| {
        let slack = if stored.format.bits() == 32 {
            FRACTION_ERROR
        } else {
            0.0
        };
        a == b || (a - b).abs() <= slack || (a.is_nan() && b.is_nan())
    };
    for plane in stored.shape.planes() {
        let (wide, kept) = (stored.plane(plane), narrow.plane(plane));
        let mut places = (0..wide.size.y).flat_map(|y| (0..wide.size.x).map(move |x| (x, y)));
        let differs =
            |&(x, y): &(u32, u32)| !wide.get(x, y).into_iter().zip(kept.get(x, y)).all(is_same);
        if let Some((x, y)) = places.find(differs) {
            let value = wide.get(x, y).map(|channel| channel as f32);
            return Err(format!(
                "it leaves {value:?} at texel ({x}, {y}) of `{name}`, which upstream's {format} cannot hold"
            ));
        }
    }
    Ok(narrow)
}
