//! A `//!TEXTURE` block: texels that come with the shader, in hexadecimal.

use half::f16;
use itertools::Itertools;
use shaderport_manifest::{Filter, Format, Wrap};

use super::Block;
use crate::error::Result;

pub struct Table {
    pub name: String,
    /// Where its `bytes` are, among [`UserShader::files`](super::UserShader::files).
    pub file: String,
    /// One, two or three sides.
    pub size: Vec<u32>,
    pub format: Format,
    pub filter: Filter,
    pub wrap: Wrap,
    pub bytes: Vec<u8>,
}

impl Table {
    pub(super) fn parse(block: &Block, folder: &str) -> Result<Self> {
        block.takes_only(&["TEXTURE", "SIZE", "FORMAT", "FILTER", "BORDER"])?;
        let name = block.identifiers("TEXTURE")?.remove(0);
        let size = block.numbers::<u32>("SIZE")?;
        if !(1..=3).contains(&size.len()) || size.contains(&0) {
            return Err(block.error("SIZE", "a table needs a `//!SIZE` of one to three sides"));
        }
        let texels = size.iter().fold(1, |texels: usize, side| {
            texels.saturating_mul(*side as usize)
        });
        let bytes = from_hexadecimal(&block.body)
            .ok_or_else(|| block.error("TEXTURE", "the table's texels are not hexadecimal"))?;
        let (format, bytes) = convert(block.get("FORMAT").unwrap_or_default(), texels, bytes)
            .map_err(|cause| block.error("FORMAT", cause))?;
        let unknown = |name| block.error(name, format_args!("mpv has no such `//!{name}`"));
        let filter = match block.get("FILTER") {
            None | Some("NEAREST") => Filter::Nearest,
            Some("LINEAR") => Filter::Linear,
            _ => return Err(unknown("FILTER")),
        };
        let wrap = match block.get("BORDER") {
            None | Some("CLAMP") => Wrap::Clamp,
            Some("REPEAT") => Wrap::Repeat,
            Some("MIRROR") => Wrap::Mirror,
            _ => return Err(unknown("BORDER")),
        };
        Ok(Self {
            file: format!("{folder}/{name}.bin"),
            name,
            size,
            format,
            filter,
            wrap,
            bytes,
        })
    }
}

fn from_hexadecimal(text: &str) -> Option<Vec<u8>> {
    let digits = text
        .chars()
        .filter(|c| !c.is_whitespace())
        .map(|c| c.to_digit(16));
    let digits: Vec<u32> = digits.collect::<Option<_>>()?;
    let bytes = digits
        .iter()
        .tuples()
        .map(|(high, low)| (16 * high + low) as u8);
    digits.len().is_multiple_of(2).then(|| bytes.collect())
}

/// The format of WebGPU for mpv's `name`, and the texels in it.
fn convert(
    name: &str,
    texels: usize,
    mut bytes: Vec<u8>,
) -> std::result::Result<(Format, Vec<u8>), String> {
    let unknown = || format!("shaderport cannot import a table in the format `{name}`");
    let (channels, number) = name.split_at(
        name.find(|c: char| c.is_ascii_digit())
            .ok_or_else(unknown)?,
    );
    let (number, one) = match number {
        "8" => ("8unorm", vec![0xFF]),
        "16" => ("16unorm", vec![0xFF; 2]),
        "16f" | "16hf" => ("16float", f16::ONE.to_le_bytes().into()),
        "32f" => ("32float", 1f32.to_le_bytes().into()),
        _ => return Err(unknown()),
    };
    let stored = if channels == "rgb" { "rgba" } else { channels };
    let format = Format::from_name(&format!("{stored}{number}")).ok_or_else(unknown)?;
    let numbers = texels.saturating_mul(channels.len());
    // mpv's OpenGL renderer takes 32-bit floats for `16f`.
    if name.ends_with("16f") && bytes.len() == numbers.saturating_mul(4) {
        let floats = bytes
            .as_chunks()
            .0
            .iter()
            .map(|float| f32::from_le_bytes(*float));
        bytes = floats
            .flat_map(|float| f16::from_f32(float).to_le_bytes())
            .collect();
    }
    let wanted = numbers.saturating_mul(one.len());
    if bytes.len() != wanted {
        return Err(format!(
            "the table has {} bytes, and its size and format call for {wanted}",
            bytes.len()
        ));
    }
    if channels == "rgb" {
        let opaque = |texel: &[u8]| [texel, &one].concat();
        bytes = bytes.chunks(3 * one.len()).flat_map(opaque).collect();
    }
    Ok((format, bytes))
}
