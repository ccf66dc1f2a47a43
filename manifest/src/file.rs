//! Reads the files of a project, which may be anybody's: no file can fill memory or block for ever.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

/// Reads a regular file of at most `limit` bytes, which is a whole number of MiB.
///
/// # Errors
/// The file cannot be read, is too large, or is a folder, a device or a pipe.
pub fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    // This comes before opening it, since opening a pipe waits for a writer.
    let found = fs::metadata(path)?;
    if !found.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if found.len() > limit {
        return Err(too_large(limit));
    }
    read_stream(File::open(path)?, limit)
}

/// Reads `stream` to its end.
///
/// # Errors
/// It fails, or gives more than `limit` bytes.
pub fn read_stream(stream: impl Read, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    stream.take(limit + 1).read_to_end(&mut bytes)?;
    match bytes.len() as u64 > limit {
        true => Err(too_large(limit)),
        false => Ok(bytes),
    }
}

fn too_large(limit: u64) -> io::Error {
    let message = format!("it is over the file size limit of {} MiB", limit >> 20);
    io::Error::new(io::ErrorKind::FileTooLarge, message)
}
