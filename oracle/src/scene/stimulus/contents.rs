//! What a texture or a buffer holds before any pass writes it.

use glam::{DVec2, UVec2};
use shaderport_manifest::{Error, Format};
use shaderport_plan::Expression;
use shaderport_plan::data::DataFiles;
use shaderport_plan::interface::{Number, WordTypes};
use shaderport_plan::resources::{Contents, Resource};

use super::facts::Scope;
use crate::scene::encode::file;
use crate::scene::encode::pattern::{Seeded, within};
use crate::scene::encode::shape::MeasuredShape;
use crate::scene::encode::texels::{Texel, Texels, to_bits};

/// What a host binds for an optional texture that it leaves out: one texel of zeros.
pub(crate) fn left_out(format: Format, shape: MeasuredShape) -> Texels {
    Texels::zeroed(UVec2::ONE, format, MeasuredShape { levels: 1, ..shape })
}

/// One number fills every channel. Channels that a vector leaves out are 0, 0, 0, 1.
fn texel(value: &Expression, scope: &Scope<'_>) -> Result<Texel, Error> {
    match scope.eval(value)?.parts[..] {
        [value] => Ok([value; 4]),
        [x, y] => Ok([x, y, 0.0, 1.0]),
        [x, y, z] => Ok([x, y, z, 1.0]),
        [x, y, z, w] => Ok([x, y, z, w]),
        _ => Err(value.error(scope.manifest, "a texel has up to four components")),
    }
}

/// `None` for a texture that the host fills.
pub(crate) fn of_texture(
    texture: &Resource,
    data: &DataFiles,
    scope: &Scope<'_>,
) -> Result<Option<Texels>, Error> {
    let (name, format) = (texture.name.as_str(), texture.format);
    let (size, shape) = (scope.facts.sizes[name], scope.facts.shapes[name]);
    Ok(Some(match &texture.contents {
        Contents::Host | Contents::Input { .. } => return Ok(None),
        Contents::File { path } => of_file(texture, path, data, scope)?,
        Contents::Computed { value } => computed(value, size, format, shape, scope)?,
        Contents::Cleared { value } => {
            let value = texel(value, scope)?;
            let one = Texels::from_fn(UVec2::ONE, format, |_, _| value).bytes;
            match one.iter().all(|&byte| byte == 0) {
                true => Texels::zeroed(size, format, shape),
                false => Texels::new(size, format, shape, one.repeat(shape.texels(size))),
            }
        }
    }))
}

fn computed(
    value: &Expression,
    size: UVec2,
    format: Format,
    shape: MeasuredShape,
    scope: &Scope<'_>,
) -> Result<Texels, Error> {
    let mut failure = None;
    let texels = Texels::from_planes(size, format, shape, |plane, size| {
        let scope = (scope.clone())
            .with("element", f64::from(plane.element))
            .with("level", f64::from(plane.level))
            .with("layer", f64::from(plane.layer));
        Texels::from_fn(size, format, |x, y| {
            let at = DVec2::new(x.into(), y.into());
            let uv = (at + 0.5) / size.as_dvec2();
            let scope = scope.clone().with("texel", at).with("uv", uv);
            let value = (failure.is_none())
                .then(|| texel(value, &scope).map_err(|error| failure = Some(error)));
            value.and_then(Result::ok).unwrap_or_default()
        })
    });
    failure.map_or(Ok(texels), Err)
}

fn of_file(
    resource: &Resource,
    path: &str,
    data: &DataFiles,
    scope: &Scope<'_>,
) -> Result<Texels, Error> {
    let (manifest, name) = (scope.manifest, resource.name.as_str());
    let (size, shape) = (scope.facts.sizes[name], scope.facts.shapes[name]);
    let bytes = data.get(path).ok_or("it was not loaded".to_owned());
    let texels = bytes.and_then(|bytes| file::decode(path, bytes, size, resource.format, shape));
    let at = manifest.data_files().find(|file| file.as_str() == path);
    let at = at.map_or(0..0, |file| file.span());
    texels.map_err(|cause| manifest.error(at, format!("`{path}` cannot be used: {cause}")))
}

/// One that the host fills gets seeded values.
pub(crate) fn of_buffer(
    buffer: &Resource,
    words: &WordTypes,
    data: &DataFiles,
    scope: &Scope<'_>,
) -> Result<Texels, Error> {
    let (Resource { name, format, .. }, facts) = (buffer, scope.facts);
    let size = facts.sizes[name.as_str()];
    let filled = |value: &dyn Fn(usize) -> f64| {
        let word = |index: usize| to_bits(value(index), words.at(index).format());
        Texels::from_fn(size, *format, |index, _| [word(index as usize).into(); 4])
    };
    Ok(match &buffer.contents {
        Contents::File { path } => of_file(buffer, path, data, scope)?,
        Contents::Computed { value } => {
            let at = |index| Ok(texel(value, &scope.clone().with("index", f64::from(index)))?[0]);
            let values = (0..size.x).map(at).collect::<Result<Vec<_>, Error>>()?;
            filled(&|index| values[index])
        }
        Contents::Cleared { value } => match texel(value, scope)?[0] {
            zero if zero.to_bits() == 0 => Texels::zeroed(size, *format, MeasuredShape::FLAT),
            value => filled(&|_| value),
        },
        Contents::Host | Contents::Input { .. } => {
            let seeded = Seeded::new(facts.seed, name, facts.frame);
            let range = scope.manifest.buffers[name].range;
            filled(&|index| {
                let whole = words.at(index) != Number::Float;
                let range = range.unwrap_or([0.0, if whole { 255.0 } else { 1.0 }]);
                within(range, seeded.at(index), whole)
            })
        }
    })
}
