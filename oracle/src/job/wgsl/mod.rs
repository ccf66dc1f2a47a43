//! WGSL from anybody, as a valid naga module. Text that is past a limit never reaches naga or a driver.

mod limits;

use std::cell::Cell;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::ScopedJoinHandle;

use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;
use shaderport_plan::wgsl::Parsed;

use crate::Error;

/// Enough for the deepest WGSL within the limits. Only the part that is used takes memory.
const STACK_BYTES: usize = 128 << 20;
/// Each counts in full against a limit on the process's memory.
const MAX_LARGE_STACKS: usize = 4;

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
        joined(thread.spawn_scoped(scope, work).expect("a thread starts"))
    })
}

/// What `thread` gives. Its panic goes on in this thread.
pub(crate) fn joined<T>(thread: ScopedJoinHandle<'_, T>) -> T {
    (thread.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Does `work` on several of `items` at once, on stacks as large as [`with_large_stack`] gives.
pub(crate) fn map_with_large_stacks<I: Sync, T: Send>(
    items: &[I],
    work: impl Fn(&I) -> T + Sync,
) -> Vec<T> {
    let threads = rayon::current_num_threads()
        .min(items.len())
        .min(MAX_LARGE_STACKS);
    let pool = ThreadPoolBuilder::new()
        .num_threads(threads)
        .stack_size(STACK_BYTES);
    match (threads > 1).then(|| pool.build()) {
        Some(Ok(pool)) => pool.install(|| items.par_iter().map(&work).collect()),
        _ => items.iter().map(work).collect(),
    }
}

/// Parses and validates `text`, with every capability. Errors call it `file`.
///
/// # Errors
/// The text is invalid, or past a limit of docs/limits.md.
pub fn parse_wgsl(file: &str, text: &str) -> Result<(naga::Module, ModuleInfo), Error> {
    parse(file, text).map_err(|invalid| invalid.error)
}

/// Why a text is refused.
pub(crate) struct Invalid {
    /// The whole report.
    pub error: Error,
    /// Its gist, for a line that was written elsewhere.
    pub cause: String,
    pub line: Option<u32>,
    /// A name that nothing declares, if that is the cause.
    pub missing: Option<String>,
}

pub(crate) fn parse(file: &str, text: &str) -> Result<(naga::Module, ModuleInfo), Invalid> {
    let located = |place: Option<naga::SourceLocation>, cause: String, report: String| {
        let position = place.map_or(String::new(), |place| {
            format!(":{}:{}", place.line_number, place.line_position)
        });
        let missing = cause.strip_prefix("no definition in scope for identifier: ");
        Invalid {
            error: Error::new(format!("{file}{position}: {}", report.trim_end())),
            missing: missing.map(|name| name.trim_matches('`').to_owned()),
            line: place.map(|place| place.line_number),
            cause,
        }
    };
    limits::check_text(text).map_err(|excess| excess.in_file(file))?;
    with_large_stack(|| {
        let module = naga::front::wgsl::parse_str(text).map_err(|error| {
            located(
                error.location(text),
                error.message().to_owned(),
                error.emit_to_string_with_path(text, file),
            )
        })?;
        let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
        let info = validator.validate(&module).map_err(|error| {
            let outermost: &dyn std::error::Error = error.as_inner();
            let causes = std::iter::successors(Some(outermost), |cause| cause.source());
            let cause = Vec::from_iter(causes.map(ToString::to_string)).join(": ");
            located(
                error.location(text),
                cause,
                error.emit_to_string_with_path(text, file),
            )
        })?;
        limits::check_values(text, &module, &info).map_err(|excess| excess.in_file(file))?;
        Ok((module, info))
    })
}

/// The limits that must hold before any parser gets the text.
pub(crate) fn check_text(file: &str, text: &str) -> Result<(), Error> {
    limits::check_text(text).map_err(|excess| excess.in_file(file).error)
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
