//! Prints a lowered tree, and has naga validate the text.

mod expr;
mod fullscreen;
mod items;
mod slices;
mod stmt;
mod types;
mod validate;
mod writer;

pub(crate) use fullscreen::fullscreen_vertex;
pub(crate) use items::interpolation;
pub(crate) use types::{identifier_of, type_name};
pub(crate) use validate::validate;
pub(crate) use writer::Printed;

use crate::tree::Module;

struct Printer<'a> {
    module: &'a Module,
    out: writer::Writer,
}

pub(crate) fn print(module: &Module) -> Printed {
    let mut printer = Printer {
        module,
        out: Default::default(),
    };
    printer.items();
    printer.out.finish(&module.rewrite_names)
}
