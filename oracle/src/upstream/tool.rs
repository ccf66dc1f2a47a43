//! Runs an installed program, so that it neither hangs us, outlives us nor leaves a file behind.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::PathBuf;
use std::process::{Command, Output};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// How often a running program is looked at.
const POLL: Duration = Duration::from_millis(2);

/// When each program that is running started.
static STARTS: Mutex<Vec<Instant>> = Mutex::new(Vec::new());

fn starts() -> MutexGuard<'static, Vec<Instant>> {
    STARTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// How long this process has waited for the oldest compiler that still runs. It tells a hung compiler from a hung driver.
pub fn compiler_running_time() -> Option<Duration> {
    starts().iter().map(Instant::elapsed).max()
}

/// As [`Command::output`], but after `limit` the program is killed and the error is `TimedOut`.
pub(crate) fn output_within(command: &mut Command, limit: Duration) -> io::Result<Output> {
    // Unlike a pipe, a file never fills, and needs no thread to read it.
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command
        .stdout(stdout.try_clone()?)
        .stderr(stderr.try_clone()?);
    #[cfg(target_os = "linux")]
    // SAFETY: `prctl` is a plain system call, which is allowed between fork and exec.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(command, || {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            Ok(())
        });
    }
    let (mut child, start) = (command.spawn()?, Instant::now());
    starts().push(start);
    let status = loop {
        if let Some(status) = child.try_wait().transpose() {
            break status;
        }
        if start.elapsed() > limit {
            let message = format!("it was stopped at the time limit of {} s", limit.as_secs());
            let timed_out = io::Error::new(io::ErrorKind::TimedOut, message);
            break child.kill().and_then(|()| child.wait()).and(Err(timed_out));
        }
        std::thread::sleep(POLL);
    };
    starts().retain(|other| *other != start);
    Ok(Output {
        status: status?,
        stdout: contents(&stdout)?,
        stderr: contents(&stderr)?,
    })
}

fn contents(mut file: &File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// A file for a program to write. Under Linux it is in no folder, so not even a kill leaves it behind.
pub(crate) struct OutputFile {
    pub path: PathBuf,
    _file: Option<File>,
    _name: Option<tempfile::TempPath>,
}

impl OutputFile {
    pub fn new() -> io::Result<Self> {
        #[cfg(target_os = "linux")]
        if let Ok(process) = std::fs::canonicalize("/proc/self") {
            let file = tempfile::tempfile()?;
            let descriptor = std::os::fd::AsRawFd::as_raw_fd(&file);
            return Ok(Self {
                path: process.join(format!("fd/{descriptor}")),
                _file: Some(file),
                _name: None,
            });
        }
        // It is closed, since on Windows a program may ask to be its only writer.
        let name = tempfile::NamedTempFile::new()?.into_temp_path();
        Ok(Self {
            path: name.to_path_buf(),
            _file: None,
            _name: Some(name),
        })
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_program_that_hangs_is_stopped() {
        let hung = output_within(Command::new("sleep").arg("600"), Duration::ZERO);
        assert_eq!(hung.unwrap_err().kind(), io::ErrorKind::TimedOut);
    }
}
