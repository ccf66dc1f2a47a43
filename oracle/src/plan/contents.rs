//! What textures and buffers hold when a frame starts, and contents that the manifest gives.

use std::sync::Arc;

use glam::{DVec2, UVec2};
use shaderport_manifest::{Buffer, Error, Format, Frame, Manifest, Text};

use super::interface::{Number, WordTypes};
use super::resources::{Contents, Kind, Resource, Resources};
use crate::encode::file;
use crate::encode::pattern::{Seeded, within};
use crate::encode::shape::Shape;
use crate::encode::texels::{Texel, Texels, to_bits};
use crate::expr::Expr;
use crate::expr::facts::{Facts, Scope};

#[derive(Clone, Copy)]
pub(crate) struct FrameStart<'a> {
    pub manifest: &'a Manifest,
    pub facts: &'a Facts,
    pub absent: bool,
    /// By resource.
    pub words: &'a [WordTypes],
}

impl Resources {
    /// `contents` without what the next frame has no use for, which in a large frame is hundreds of megabytes.
    pub fn lasting(&self, manifest: &Manifest, contents: &[Arc<Texels>]) -> Contents {
        let reads = manifest.passes.iter().flat_map(|pass| pass.read.values());
        let reads = reads
            .filter(|read| read.frame == Some(Frame::Previous))
            .map(|read| &read.resource);
        let writes = manifest.passes.iter().flat_map(|pass| pass.write.values());
        let names = reads.chain(writes.filter_map(|write| write.onto.as_ref()));
        let read_again: Vec<_> = names
            .filter_map(|name| Some(self[self.index(name)?].counterpart))
            .collect();
        let keep = |(resource, texels): (&Resource, &Arc<Texels>)| {
            let is_kept = manifest
                .textures
                .get(&resource.name)
                .is_some_and(|texture| texture.keep);
            match resource.kind == Kind::Buffer
                || is_kept
                || read_again.contains(&resource.counterpart)
            {
                true => texels.clone(),
                false => Arc::new(left_out(texels.format, texels.shape)),
            }
        };
        self.iter().zip(contents).map(keep).collect()
    }

    /// What a frame starts with: its inputs, then textures and buffers kept, cleared or seeded.
    /// `last` is the end of the previous frame.
    pub fn begin_frame(
        &self,
        start: &FrameStart<'_>,
        inputs: &[Arc<Texels>],
        last: Option<&Contents>,
    ) -> Result<Contents, Error> {
        let FrameStart {
            manifest, facts, ..
        } = *start;
        let scope = Scope::new(manifest, facts);
        let mut contents = inputs.to_vec();
        for (index, resource) in self.iter().enumerate().skip(inputs.len()) {
            let (name, size) = (&resource.name, facts.sizes[index]);
            let kept = last.map(|last| last[index].clone());
            contents.push(if let Some(buffer) = manifest.buffers.get(name) {
                let mut writes = manifest.passes.iter().flat_map(|pass| pass.write.values());
                let is_written = writes.any(|write| write.resource == *name);
                match kept {
                    Some(kept) if is_written && !buffer.clear => kept,
                    _ => Arc::new(fresh_buffer(
                        name,
                        buffer,
                        is_written,
                        &start.words[index],
                        &scope,
                    )?),
                }
            } else {
                let (texture, shape) = (&manifest.textures[name], facts.shapes[index]);
                match kept {
                    _ if resource.optional && start.absent => {
                        Arc::new(left_out(resource.format, shape))
                    }
                    Some(kept) if texture.keep => kept,
                    _ => Arc::new(cleared(
                        texture.clear_value.as_ref(),
                        size,
                        resource.format,
                        shape,
                        &scope,
                    )?),
                }
            });
        }
        Ok(contents)
    }
}

/// What a host binds for an optional texture that it leaves out: one texel of zeros.
pub(crate) fn left_out(format: Format, shape: Shape) -> Texels {
    let shape = Shape { levels: 1, ..shape };
    Texels::from_planes(UVec2::ONE, format, shape, |_, size| {
        Texels::zeroed(size, format)
    })
}

/// One number fills every channel. Channels that a vector leaves out are 0, 0, 0, 1.
fn texel(expr: &Expr, scope: &Scope<'_>) -> Result<Texel, Error> {
    match expr.eval(scope)?.parts[..] {
        [value] => Ok([value; 4]),
        [x, y] => Ok([x, y, 0.0, 1.0]),
        [x, y, z] => Ok([x, y, z, 1.0]),
        [x, y, z, w] => Ok([x, y, z, w]),
        _ => Err(expr.error(scope.manifest, "a texel has up to four components")),
    }
}

fn cleared(
    value: Option<&Text>,
    size: UVec2,
    format: Format,
    shape: Shape,
    scope: &Scope<'_>,
) -> Result<Texels, Error> {
    let value = match value {
        Some(text) => texel(&Expr::parse(scope.manifest, text)?, scope)?,
        None => [f64::from(format.is_depth()); 4],
    };
    let one = Texels::from_fn(UVec2::ONE, format, |_, _| value).bytes;
    // Zeros that are never written take no memory.
    let bytes = match one.iter().all(|&byte| byte == 0) {
        true => vec![0; shape.texels(size) * one.len()],
        false => one.repeat(shape.texels(size)),
    };
    Ok(Texels {
        size,
        format,
        shape,
        bytes,
    })
}

/// An input's `value`, at every texel of every plane.
pub(crate) fn of_expression(
    value: &Text,
    size: UVec2,
    format: Format,
    shape: Shape,
    scope: &Scope<'_>,
) -> Result<Texels, Error> {
    let expr = Expr::parse(scope.manifest, value)?;
    let mut failure = None;
    let texels = Texels::from_planes(size, format, shape, |plane, size| {
        let scope = (scope.clone())
            .with("element", f64::from(plane.element))
            .with("level", f64::from(plane.level))
            .with("layer", f64::from(plane.layer));
        Texels::from_fn(size, format, |x, y| {
            let at = DVec2::new(x.into(), y.into());
            let scope = scope
                .clone()
                .with("texel", at)
                .with("uv", (at + 0.5) / size.as_dvec2());
            let value = failure
                .is_none()
                .then(|| texel(&expr, &scope).map_err(|error| failure = Some(error)));
            value.and_then(Result::ok).unwrap_or_default()
        })
    });
    failure.map_or(Ok(texels), Err)
}

pub(crate) fn of_file(
    name: &Text,
    size: UVec2,
    format: Format,
    shape: Shape,
    manifest: &Manifest,
) -> Result<Texels, Error> {
    let bytes = manifest
        .files
        .get(name.as_str())
        .ok_or("it was not loaded".to_owned());
    let texels = bytes.and_then(|bytes| file::decode(name, bytes, size, format, shape));
    texels.map_err(|cause| manifest.error(name.span(), format!("`{name}` cannot be used: {cause}")))
}

fn fresh_buffer(
    name: &Text,
    buffer: &Buffer,
    is_written: bool,
    words: &WordTypes,
    scope: &Scope<'_>,
) -> Result<Texels, Error> {
    let (manifest, facts) = (scope.manifest, scope.facts);
    let size = facts.sizes[name.as_str()];
    if let Some(file) = &buffer.file {
        return of_file(file, size, Format::R32Uint, Shape::FLAT, manifest);
    }
    let word =
        |index: u32, value: f64| [to_bits(value, words.at(index as usize).format()).into(); 4];
    if let Some(text) = &buffer.value {
        let expr = Expr::parse(manifest, text)?;
        let value = |index| Ok(texel(&expr, &scope.clone().with("index", f64::from(index)))?[0]);
        let values = (0..size.x).map(value).collect::<Result<Vec<_>, Error>>()?;
        return Ok(Texels::from_fn(size, Format::R32Uint, |index, _| {
            word(index, values[index as usize])
        }));
    }
    if let Some(text) = &buffer.clear_value {
        let value = texel(&Expr::parse(manifest, text)?, scope)?[0];
        return Ok(Texels::from_fn(size, Format::R32Uint, |index, _| {
            word(index, value)
        }));
    }
    if buffer.clear || (is_written && buffer.range.is_none()) {
        return Ok(Texels::zeroed(size, Format::R32Uint));
    }
    let seeded = Seeded::new(facts.seed, name, facts.frame);
    Ok(Texels::from_fn(size, Format::R32Uint, |index, _| {
        let whole = words.at(index as usize) != Number::Float;
        let range = buffer
            .range
            .unwrap_or([0.0, if whole { 255.0 } else { 1.0 }]);
        word(index, within(range, seeded.at(index as usize), whole))
    }))
}
