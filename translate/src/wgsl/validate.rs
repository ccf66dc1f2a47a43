//! Nothing is written that naga refuses.

use super::Printed;
use crate::diagnostic::Problem;
use crate::tree::Module;
use itertools::Itertools;
use naga::valid::{Capabilities, ValidationFlags, Validator};
use std::error::Error;

/// Parses and validates the WGSL. The lowerings have already refused what the target lacks.
///
/// Gives the WGSL in slices, if a function was long enough to be validated that way.
pub(crate) fn validate(module: &Module, printed: &Printed) -> Result<Option<String>, Problem> {
    match super::slices::of(module).map(|sliced| super::print(&sliced)) {
        Some(sliced) if by_naga(&sliced).is_ok() => Ok(Some(sliced.text)),
        _ => by_naga(printed).map(|()| None),
    }
}

pub(super) fn by_naga(printed: &Printed) -> Result<(), Problem> {
    let text = &printed.text;
    let module = naga::front::wgsl::parse_str(text)
        .map_err(|error| our_fault(printed, error.message().into(), error.location(text)))?;
    let outcome = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module);
    outcome.map(drop).map_err(|error| {
        let first: &dyn Error = error.as_inner();
        let mut causes = std::iter::successors(Some(first), |&cause| cause.source());
        our_fault(
            printed,
            causes.join(": "),
            error.spans().last().map(|(span, _)| span.location(text)),
        )
    })
}

fn our_fault(printed: &Printed, cause: String, location: Option<naga::SourceLocation>) -> Problem {
    let message = format!("naga refuses the WGSL for this: {cause}");
    let line = location.map(|location| location.line_number as usize - 1);
    let span = line.and_then(|line| printed.spans.iter().take(line + 1).flatten().next_back());
    let problem = match span {
        Some(span) => Problem::error(*span, message),
        None => Problem::unplaced(message),
    };
    let wgsl = line
        .and_then(|line| printed.text.lines().nth(line))
        .map(|wgsl| format!("the WGSL is: {}", wgsl.trim()));
    wgsl.into_iter()
        .fold(problem, Problem::help)
        .help("this is a fault in shaderport, not in your shader")
}
