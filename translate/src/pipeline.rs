//! The stages of a translation, in order.

use crate::diagnostic::{Problem, render};
use crate::source::Sources;
use crate::{Diagnostics, Options, Reflection, Source, Translation};

pub(crate) fn run(_: &[Source], _: &Options) -> Result<Vec<Translation>, Diagnostics> {
    Err(render(
        &[Problem::unplaced("lowering is not written yet")],
        &Sources::default(),
    ))
}

pub(crate) fn fullscreen_vertex(_: &Reflection) -> String {
    String::new()
}
