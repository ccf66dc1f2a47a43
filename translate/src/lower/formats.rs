//! Gives the caller's formats to the images that declare none, and to those whose own it overrides.
//! An image that still has none takes the format that holds its element type, if it declares one.

use super::Shader;
use crate::diagnostic::Problem;
use crate::tree::*;
use crate::{Format, Options};

pub(super) fn run(shaders: &mut [Shader], options: &Options) {
    for Shader { module, problems } in shaders {
        give(module, &options.image_formats, problems);
        for (name, format) in &options.format_overrides {
            change(module, name, |own| *own = Some(format.name()));
        }
        for id in module.global_ids() {
            module[id].ty.change_innermost(|ty| match ty {
                Type::Texture(image) if image.kind == TextureKind::Image => {
                    image.storage.format = image.storage.format.or_else(|| lossless(image));
                }
                _ => {}
            });
        }
    }
}

/// The smallest format of core WebGPU that keeps every value of the element type.
fn lossless(image: &TextureType) -> Option<&'static str> {
    let channels = ["r", "rg", "rgba", "rgba"][usize::from(image.element?.channels) - 1];
    let kind = match image.scalar {
        Scalar::Int => "sint",
        Scalar::Uint => "uint",
        _ => "float",
    };
    Storage::format_named(&format!("{channels}32{kind}"))
}

fn give(module: &mut Module, formats: &[(String, Format)], problems: &mut Vec<Problem>) {
    for (name, given) in formats {
        let Some(known) = Storage::format_named(given.name()) else {
            problems.push(
                Problem::unplaced(format!(
                    "`{given}`, given for `{name}`, is not a storage format"
                ))
                .help("name one such as `rgba16float`, or `rgba16f`"),
            );
            continue;
        };
        change(module, name, |own| *own = own.or(Some(known)));
    }
}

fn change(module: &mut Module, image: &str, change: impl FnOnce(&mut Option<&'static str>)) {
    if let Some(&Symbol::Var(id)) = module.globals.get(image) {
        module[id].ty.change_innermost(|ty| {
            if let Type::Texture(texture) = ty {
                change(&mut texture.storage.format);
            }
        });
    }
}
