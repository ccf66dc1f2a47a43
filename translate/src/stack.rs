//! A translation runs on a stack of its own, so that the limits hold whatever thread calls.

use crate::limits::STACK_BYTES;
use crate::{Diagnostic, Diagnostics};

pub(crate) fn on_own_stack<T: Send>(
    work: impl FnOnce() -> Result<T, Diagnostics> + Send,
) -> Result<T, Diagnostics> {
    run(work).map_err(|cause| {
        let message = format!("cannot make a stack: {cause}");
        Diagnostics(vec![Diagnostic::plain(message, &[])])
    })?
}

/// Switching stacks is far cheaper than a thread, which starts with cold caches and a heap of its own.
#[cfg(all(unix, any(target_arch = "x86_64", target_arch = "aarch64")))]
fn run<T: Send>(work: impl FnOnce() -> T + Send) -> std::io::Result<T> {
    let stack = corosensei::stack::DefaultStack::new(STACK_BYTES)?;
    Ok(corosensei::on_stack(stack, work))
}

#[cfg(not(all(unix, any(target_arch = "x86_64", target_arch = "aarch64"))))]
fn run<T: Send>(work: impl FnOnce() -> T + Send) -> std::io::Result<T> {
    // WebAssembly has no threads. Its stack is sized when it is linked.
    if cfg!(target_family = "wasm") {
        return Ok(work());
    }
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        let outcome = thread.spawn_scoped(scope, work)?.join();
        Ok(outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
