//! The translator for JavaScript, which sends a request and gets a reply, both as JSON. `src/module.ts` is the other side.
//!
//! The host owns no memory in here: it fills and reads buffers only during a call of one of its imports.
#![cfg(any(target_family = "wasm", clippy))]

mod messages;

use std::path::Path;

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    /// Looks an included file up, and gives its length, or -1. Its bytes are then pending.
    fn open(path: *const u8, length: usize) -> isize;
    /// Makes the bytes of the request's source at `index` pending, and gives their length.
    safe fn source(index: usize) -> usize;
    /// Copies the pending bytes.
    fn take(target: *mut u8);
    fn reply(text: *const u8, length: usize);
}

fn pending(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    // SAFETY: the host writes the `length` bytes that it announced.
    unsafe { take(bytes.as_mut_ptr()) };
    bytes
}

fn include(path: &Path) -> Option<Vec<u8>> {
    let path = path.to_string_lossy();
    // SAFETY: the host only reads the string, and only during the call.
    let length = unsafe { open(path.as_ptr(), path.len()) };
    usize::try_from(length).ok().map(pending)
}

/// Answers the pending request, which is `length` bytes long.
#[unsafe(no_mangle)]
pub extern "C" fn translate(length: usize) {
    let text =
        messages::answer(&pending(length), |index| pending(source(index)), include).to_string();
    // SAFETY: as for `open`.
    unsafe { reply(text.as_ptr(), text.len()) };
}
