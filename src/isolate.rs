//! GPU work runs in a child process, so that a driver that hangs or crashes costs one verdict and no more.

use std::ffi::OsStr;
use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, Result, Status};
use crate::files;

const POLL: Duration = Duration::from_millis(20);
/// Names the file in which the child leaves its answer. Its stdout is no good: drivers print there.
const ANSWER_VARIABLE: &str = "SHADERPORT_ANSWER";

/// Why a child gave no answer.
pub enum Lost {
    TimedOut,
    Crashed(std::process::ExitStatus),
}

/// Runs this program again with `arguments`, which must lead it to call [`answer`].
pub fn ask<T: DeserializeOwned>(
    arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
    limit: Duration,
) -> Result<std::result::Result<T, Lost>> {
    let failed = |cause: std::io::Error| {
        Error::input(format_args!(
            "cannot run the process that does the GPU work: {cause}"
        ))
        .with_status(Status::CannotRun)
    };
    let answer = tempfile::NamedTempFile::new()
        .map_err(failed)?
        .into_temp_path();
    let mut child = Command::new(std::env::current_exe().map_err(failed)?)
        .args(arguments)
        .env(ANSWER_VARIABLE, &answer)
        .stdin(Stdio::piped())
        .stdout(std::io::stderr())
        .spawn()
        .map_err(failed)?;
    let started = Instant::now();
    let ended = loop {
        if let Some(status) = child.try_wait().map_err(failed)? {
            break Lost::Crashed(status);
        }
        if started.elapsed() > limit {
            child.kill().map_err(failed)?;
            break Lost::TimedOut;
        }
        std::thread::sleep(POLL);
    };
    // An answer stands even if the driver then failed to shut down.
    let bytes = std::fs::read(&answer).map_err(failed)?;
    match serde_json::from_slice::<std::result::Result<T, String>>(&bytes) {
        Ok(Ok(answer)) => Ok(Ok(answer)),
        Ok(Err(bad_input)) => Err(Error::rendered(bad_input)),
        Err(_) => Ok(Err(ended)),
    }
}

/// The child's side of [`ask`]. An error from `work` reaches the parent as bad input.
pub fn answer<T: Serialize>(work: impl FnOnce() -> Result<T>) -> Result<Status> {
    let path = std::env::var_os(ANSWER_VARIABLE)
        .ok_or_else(|| Error::input("this command is only for shaderport's own use"))?;
    // The parent holds the other end of stdin. If it is killed, a hung shader must not run on alone.
    std::thread::spawn(|| {
        let _ = std::io::stdin().read(&mut [0]);
        std::process::abort();
    });
    let answer = work().map_err(|error| error.to_string());
    files::write(
        Path::new(&path),
        &serde_json::to_vec(&answer).expect("answers have only string keys"),
    )?;
    Ok(Status::Holds)
}
