//! The manifest of a file of functions.

use shaderport_translate::{ResourceKind, Stage};

use super::document::free;
use super::model::{Draft, Pass, derived};
use super::shaders::{NOTHING_ADDED, translate};
use super::{DraftRequest, main_files, plain_name};
use crate::error::{Error, Result};

pub fn fill(draft: &mut Draft, request: &DraftRequest) -> Result<()> {
    let file = main_file(request)?;
    let mut options = request.options();
    options.library = true;
    let source = request.source(file, Stage::Fragment);
    let reflection = translate(&source, &options)
        .map_err(|error| error.help(NOTHING_ADDED))?
        .reflection;
    draft.target.require(reflection.features);
    let name = plain_name(main_files::stem(file));
    let mut pass = Pass::named(if name.is_empty() { "library" } else { &name });
    pass.library = Some(file.to_owned());
    draft.passes.push(pass);
    for resource in reflection.resources {
        match resource.kind {
            ResourceKind::Texture { .. } => _ = draft.input(&resource.glsl_name),
            ResourceKind::Buffer { members, .. } => {
                let searched = derived(free(), "free: the oracle searches it");
                let names = members.into_iter().map(|member| member.glsl_name);
                draft
                    .uniforms
                    .extend(names.map(|name| (name, searched.clone())));
            }
            _ => {}
        }
    }
    Ok(())
}

/// The file that was named, or else the only one that no other includes.
fn main_file<'a>(request: &'a DraftRequest) -> Result<&'a str> {
    match (&request.snapshot.named, &main_files::roots(request.snapshot)[..]) {
        (Some(file), _) => Ok(file),
        (None, [file]) => Ok(file),
        _ => Err(Error::input("--library takes one file, and the source has several")
            .help("pick it with --path; a file of nothing but `#include` lines offers all that it includes")),
    }
}
