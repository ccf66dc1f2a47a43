//! Gives the caller's formats to the images that declare none.

use super::Shader;
use crate::Options;
use crate::builtins::textures::format;
use crate::diagnostic::Problem;
use crate::tree::*;

pub(super) fn run(shaders: &mut [Shader], options: &Options) {
    for Shader { module, problems } in shaders {
        give(module, &options.image_formats, problems);
    }
}

fn give(module: &mut Module, formats: &[(String, String)], problems: &mut Vec<Problem>) {
    for (name, given) in formats {
        let Some(known) = format(given) else {
            problems.push(
                Problem::unplaced(format!(
                    "`{given}`, given for `{name}`, is not a storage format"
                ))
                .help("name one as GLSL or WGSL does: `rgba16f` or `rgba16float`"),
            );
            continue;
        };
        if let Some(&Symbol::Var(id)) = module.globals.get(name.as_str()) {
            module[id].ty.change_innermost(|ty| {
                if let Type::Texture(texture) = ty {
                    texture.storage.format.get_or_insert(known);
                }
            });
        }
    }
}
