//! The manifest of a file of functions.

use shaderport_translate::{ResourceKind, Source, Stage};
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table};

use super::document::{Annotated, free, list};
use super::shaders::{stem, translate};
use super::{DraftRequest, main_files, plain_name};
use crate::error::{Error, Result};

pub fn write(draft: &mut DocumentMut, request: &DraftRequest) -> Result<()> {
    let file = main_file(request)?;
    let mut options = request.options();
    options.library = true;
    let source = Source::new(
        request.staged.path().join(file),
        request.snapshot.files[file].clone(),
        Stage::Fragment,
    );
    let reflection = translate(&source, &options)?.reflection;
    if !reflection.features.is_empty() {
        let features = list(reflection.features.iter().map(ToString::to_string));
        (draft.section("target")).guess("features", features, "it does not fit core WebGPU");
    }
    let mut pass = Table::new();
    pass.set(
        "name",
        Some(plain_name(stem(file)))
            .filter(|name| !name.is_empty())
            .unwrap_or("library".into()),
    );
    pass.set("library", file);
    draft.insert(
        "pass",
        Item::ArrayOfTables(ArrayOfTables::from_iter([pass])),
    );
    for resource in &reflection.resources {
        match &resource.kind {
            ResourceKind::Texture { .. } => draft.section("input").set(&resource.glsl_name, free()),
            ResourceKind::Buffer { members, .. } => {
                for member in members {
                    (draft.section("uniforms")).guess(
                        &member.glsl_name,
                        free(),
                        "free: the oracle searches it",
                    );
                }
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
