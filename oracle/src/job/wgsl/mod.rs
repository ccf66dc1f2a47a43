//! WGSL from anybody, as a valid naga module. Text that is past a limit never reaches naga or a driver.

mod limits;

use std::cell::Cell;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use shaderport_plan::wgsl::Parsed;

use crate::Error;
pub(crate) use limits::check_text;

/// Enough for the deepest WGSL within the limits. Only the part that is used takes memory.
const STACK_BYTES: usize = 128 << 20;

/// Runs `work` on a stack on which naga can recurse over any WGSL that [`parse_wgsl`] accepts.
pub fn with_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    thread_local!(static IS_LARGE: Cell<bool> = const { Cell::new(false) });
    if IS_LARGE.get() {
        return work();
    }
    let work = || {
        IS_LARGE.set(true);
        work()
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        let running = thread.spawn_scoped(scope, work).expect("a thread starts");
        running
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Parses and validates `text`, with every capability. Errors call it `file`.
///
/// # Errors
/// The text is invalid, or past a limit of docs/limits.md.
pub fn parse_wgsl(file: &str, text: &str) -> Result<(naga::Module, ModuleInfo), Error> {
    let located = |place: Option<naga::SourceLocation>, report: String| {
        let place = place.map_or(String::new(), |place| {
            format!(":{}:{}", place.line_number, place.line_position)
        });
        Error::new(format!("{file}{place}: {}", report.trim_end()))
    };
    check_text(file, text)?;
    with_large_stack(|| {
        let module = naga::front::wgsl::parse_str(text).map_err(|error| {
            located(
                error.location(text),
                error.emit_to_string_with_path(text, file),
            )
        })?;
        let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
        let info = validator.validate(&module).map_err(|error| {
            located(
                error.location(text),
                error.emit_to_string_with_path(text, file),
            )
        })?;
        limits::check_values(file, text, &module, &info)?;
        Ok((module, info))
    })
}

/// The last text that was parsed under each file name.
///
/// A library has a pass for each function, all in one file, so a module for each pass would be quadratic.
#[derive(Clone, Debug, Default)]
pub(crate) struct ParseCache(Arc<Mutex<HashMap<String, Parsed>>>);

impl ParseCache {
    pub fn get(&self, file: &str, text: &str) -> Result<Parsed, Error> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(parsed) = known.get(file).filter(|parsed| *parsed.text == *text) {
            return Ok(parsed.clone());
        }
        let (module, info) = parse_wgsl(file, text)?;
        let parsed = Parsed {
            text: text.into(),
            module: module.into(),
            info: info.into(),
        };
        known.insert(file.to_owned(), parsed.clone());
        Ok(parsed)
    }
}
