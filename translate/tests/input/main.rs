//! What the translator makes of its input: rewrites, files as people save them, limits and damaged text.

mod boundary;
mod files;
mod fuzz;
mod headers;
mod hlsl;
mod limits;
mod lowerings;
mod rewrites;
mod syntax;

use shaderport_translate::{Diagnostics, Options, Source, Stage, Translation};

/// The default options, with the tree validated after each lowering.
fn options() -> Options {
    let mut options = Options::default();
    options.validate_tree = true;
    options
}

fn fragment(text: impl Into<Vec<u8>>, options: &Options) -> Result<Translation, Diagnostics> {
    shaderport_translate::translate(&Source::new("test.frag", text, Stage::Fragment), options)
}
