//! What a host does for the images that the translator lowered.

use std::collections::BTreeMap;

use serde::Serialize;
use shaderport_manifest::{Error, Manifest};
use shaderport_translate::image::LoweredImage;

use super::wiring::Declared;
use super::{Format, Part};
use crate::project::port::Translated;

/// A texture, or one level of it, that a binding's buffer stands for while its pass runs.
///
/// Before the pass, the host copies the texture into its place in the buffer.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct BufferedImage {
    /// In the GLSL: `trail`, or `mips[3]`.
    pub name: String,
    /// The manifest's input or texture.
    pub resource: Option<String>,
    /// Whether that is as the previous frame left it.
    pub previous_frame: bool,
    /// The part of the texture. An `element` is a level if the texture has several;
    /// those past the last level stand for that level, and are not copied back.
    #[serde(flatten)]
    pub part: Part,
    /// Whether the host copies it back into the texture after the pass.
    pub copied_back: bool,
}

/// Parallel to the images of the buffer, if `lowered` is one.
pub(super) fn buffered(
    lowered: &LoweredImage,
    declared: Option<Declared<'_>>,
) -> Vec<BufferedImage> {
    let names = lowered
        .buffer()
        .iter()
        .flat_map(|buffer| &buffer.images)
        .collect::<Vec<_>>();
    let image = |name: &String| {
        let wired = declared.and_then(|declared| declared.wired(name));
        let is_written = wired.as_ref().is_some_and(|wired| wired.write.is_some());
        BufferedImage {
            name: name.clone(),
            resource: wired.as_ref().map(|wired| wired.resource.to_string()),
            previous_frame: wired.as_ref().is_some_and(|wired| wired.previous_frame),
            part: wired.map(|wired| wired.part()).unwrap_or_default(),
            copied_back: lowered.written && (declared.is_none() || is_written),
        }
    };
    names.into_iter().map(image).collect()
}

/// By texture, upstream's format and the wider one that the host creates it with.
pub(super) type Widened = BTreeMap<String, (Format, Format)>;

pub(super) fn widened(manifest: &Manifest, translated: &[Translated]) -> Widened {
    let mut widened = Widened::new();
    for (pass, translated) in manifest.passes.iter().zip(translated) {
        let declared = Declared {
            manifest,
            pass,
            widened: &Widened::new(),
        };
        let resources = (translated.modules()).flat_map(|module| &module.reflection.resources);
        for resource in resources {
            let Some(image) = (resource.lowered.as_ref()).filter(|own| own.stored != own.format)
            else {
                continue;
            };
            let own = std::slice::from_ref(&resource.glsl_name);
            for name in image.buffer().map_or(own, |buffer| &buffer.images) {
                let wired = declared.wired(name);
                let formats = (image.format, image.stored);
                widened.extend(wired.map(|wired| (wired.resource.to_string(), formats)));
            }
        }
    }
    widened
}

/// A fragment shader's output has the channels of upstream's format, which a wider target does not take.
/// Nor does an image that another pass keeps in upstream's format.
pub(crate) fn check_targets(manifest: &Manifest, translated: &[Translated]) -> Result<(), Error> {
    let widened = widened(manifest, translated);
    for (pass, translated) in manifest.passes.iter().zip(translated) {
        for output in &translated.shader.reflection.outputs {
            let texture = (pass.write.get(output.glsl_name.as_str())).map(|write| &write.resource);
            if let Some((name, (own, wider))) =
                texture.and_then(|name| Some((name, widened.get(&**name)?)))
            {
                let message = format!(
                    "`{name}` is drawn into as {own}, and is also an image, which core WebGPU needs as {wider}"
                );
                let help = "give it a format that core WebGPU can store, or name the feature that has this one under [target]";
                return Err(manifest.error(name.span(), message).help(help));
            }
        }
        let declared = Declared {
            manifest,
            pass,
            widened: &widened,
        };
        let resources = (translated.modules()).flat_map(|module| &module.reflection.resources);
        let native = resources
            .filter(|own| own.lowered.is_none() && own.ty.contains("texture_storage_"))
            .filter_map(|own| Some(declared.wired(&own.glsl_name)?.resource));
        for name in native {
            if let Some((own, wider)) = widened.get(&**name) {
                let message = format!(
                    "`{name}` is an image of {own} in pass `{}`, and the target needs it as {wider} in another",
                    pass.name
                );
                let help = format!("give it `format = \"{wider}\"`");
                return Err(manifest.error(name.span(), message).help(help));
            }
        }
    }
    Ok(())
}
