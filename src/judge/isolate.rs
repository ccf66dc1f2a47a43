//! GPU work runs in a child process, so that a driver that hangs or crashes costs one verdict and no more.

use std::ffi::OsStr;
use std::fmt;
use std::io::{BufRead, BufReader, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::process_group;
use crate::cli::output;
use crate::error::{Error, Result, Status};

/// Starts each message on the child's stdout, where drivers print too.
const MARK: &[u8] = b"shaderport-message:";
const CHILD_VARIABLE: &str = "SHADERPORT_CHILD";
/// How long a child that has run out of time gets to say where it is stuck.
const QUERY_LIMIT: Duration = Duration::from_secs(5);

/// One line from the child.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Reply<T> {
    Message(T),
    BadInput(String),
    Panicked(String),
    /// Answers a byte on its stdin: how long it has waited for a compiler, if it is waiting.
    Compiler(Option<Duration>),
}

/// Why a child gave no answer, where the shaders or the driver may be the cause.
pub enum NoAnswer {
    TimedOut,
    Crashed(Crash),
}

/// How a child died. `Display` gives a sentence with the likely cause.
pub struct Crash(ExitStatus);

impl fmt::Display for Crash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the process that ran the shaders crashed ({})", self.0)?;
        process_group::likely_cause(self.0).map_or(Ok(()), |cause| write!(f, ", {cause}"))
    }
}

/// This program run again. Dropping it kills it, and whatever it started.
pub struct Child {
    process: std::process::Child,
    messages: Receiver<Vec<u8>>,
    has_ended: bool,
}

fn cannot_run(cause: impl std::fmt::Display) -> Error {
    Error::input(format_args!(
        "cannot run the process that does the GPU work: {cause}"
    ))
    .with_status(Status::CannotRun)
}

impl Child {
    /// `arguments` must lead it to call [`serve`].
    pub fn spawn(arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Self> {
        Self::spawn_for(arguments, false)
    }

    /// With `large_frames`, glibc returns each freed texture's memory at once. That would slow down small frames.
    pub fn spawn_for(
        arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
        large_frames: bool,
    ) -> Result<Self> {
        // With no desktop session, Mesa's layer that orders devices prints an error and has nothing to go by.
        let quiet_mesa = std::env::var_os("XDG_RUNTIME_DIR")
            .is_none()
            .then_some(("NODEVICE_SELECT", "1"));
        let mut command = Command::new(std::env::current_exe().map_err(cannot_run)?);
        let mut process = process_group::lead(&mut command)
            .args(arguments)
            .envs(quiet_mesa)
            .envs(large_frames.then_some(("MALLOC_MMAP_THRESHOLD_", "1048576")))
            .env(CHILD_VARIABLE, "1")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .map_err(cannot_run)?;
        let stdout = BufReader::new(process.stdout.take().expect("it is piped"));
        let (sender, messages) = mpsc::channel();
        std::thread::spawn(move || {
            for line in stdout.split(b'\n').map_while(std::io::Result::ok) {
                match line.strip_prefix(MARK) {
                    Some(message) => drop(sender.send(message.to_vec())),
                    None if line.is_empty() => {}
                    None => output::report(String::from_utf8_lossy(&line)),
                }
            }
        });
        Ok(Self {
            process,
            messages,
            has_ended: false,
        })
    }

    /// Its next message. `Err` is bad input, a panic, or a compiler that hangs.
    pub fn next<T: DeserializeOwned>(
        &mut self,
        limit: Duration,
    ) -> Result<std::result::Result<T, NoAnswer>> {
        let (mut wait, mut has_asked) = (limit, false);
        loop {
            let line = self
                .messages
                .recv_timeout(wait)
                .or_else(|cause| match cause {
                    RecvTimeoutError::Timeout => {
                        has_asked = true;
                        self.ask_where_it_is()
                    }
                    RecvTimeoutError::Disconnected => Err(cause),
                });
            let reply = match line {
                Ok(line) => serde_json::from_slice(&line).ok(),
                Err(RecvTimeoutError::Timeout) => return Ok(Err(NoAnswer::TimedOut)),
                Err(RecvTimeoutError::Disconnected) => None,
            };
            return match reply {
                Some(Reply::Message(message)) => Ok(Ok(message)),
                Some(Reply::BadInput(text)) => Err(Error::rendered(text)),
                Some(Reply::Panicked(cause)) => Err(Error::input(format_args!(
                    "shaderport panicked: {cause}\nthis is a fault in shaderport, not in the port or the driver"
                ))
                .with_status(Status::Failed)),
                // The answer to an earlier query, which a message overtook.
                Some(Reply::Compiler(_)) if !has_asked => continue,
                Some(Reply::Compiler(None)) => Ok(Err(NoAnswer::TimedOut)),
                // Starting the compiler was progress, so it gets the whole limit.
                Some(Reply::Compiler(Some(time))) if time < limit => {
                    wait = limit - time;
                    continue;
                }
                Some(Reply::Compiler(Some(_))) => Err(Error::input(format_args!(
                    "upstream's compiler was still running after {} s. If it is only slow, raise --timeout",
                    limit.as_secs()
                ))
                .with_status(Status::CannotRun)),
                None => {
                    process_group::kill(&mut self.process);
                    let status = self.process.wait().map_err(cannot_run)?;
                    self.has_ended = true;
                    Ok(Err(NoAnswer::Crashed(Crash(status))))
                }
            };
        }
    }

    fn ask_where_it_is(&mut self) -> std::result::Result<Vec<u8>, RecvTimeoutError> {
        // If it has just died, its stdout says so next.
        let _ = self
            .process
            .stdin
            .as_mut()
            .map(|stdin| stdin.write_all(b"?"));
        self.messages.recv_timeout(QUERY_LIMIT)
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        // Once it has been waited for, its id may be another process's.
        if !self.has_ended {
            process_group::kill(&mut self.process);
            let _ = self.process.wait();
        }
    }
}

/// Runs a child for one message.
pub fn ask<T: DeserializeOwned>(
    arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
    limit: Duration,
) -> Result<std::result::Result<T, NoAnswer>> {
    Child::spawn(arguments)?.next(limit)
}

/// Sends a message from the child to its parent.
pub fn tell(message: &impl Serialize) -> Result<()> {
    send(&Reply::Message(message))
}

fn send(reply: &Reply<impl Serialize>) -> Result<()> {
    let json = serde_json::to_vec(reply).expect("messages have only string keys");
    let mut stdout = std::io::stdout().lock();
    let line = [b"\n", MARK, &json, b"\n"].concat();
    stdout
        .write_all(&line)
        .and_then(|()| stdout.flush())
        .map_err(cannot_run)
}

/// The child's side of [`Child`]. An error from `work` reaches the parent as bad input.
pub fn serve(work: impl FnOnce() -> Result<()>) -> Result<Status> {
    if std::env::var_os(CHILD_VARIABLE).is_none() {
        return Err(Error::input(
            "this command is only for shaderport's own use",
        ));
    }
    process_group::prepare_child();
    // The parent holds the other end of stdin. If it is killed, a hung shader must not run on alone.
    std::thread::spawn(|| {
        while std::io::stdin().read_exact(&mut [0]).is_ok() {
            let _ = send(&Reply::<()>::Compiler(
                shaderport_oracle::compiler_running_time(),
            ));
        }
        process_group::kill_own();
    });
    failure_of(work).iter().try_for_each(send)?;
    Ok(Status::Holds)
}

fn failure_of(work: impl FnOnce() -> Result<()>) -> Option<Reply<()>> {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(result) => result.err().map(|error| Reply::BadInput(error.to_string())),
        Err(panic) => {
            let formatted = panic.downcast_ref::<String>().map(String::as_str);
            let text = formatted.or(panic.downcast_ref::<&str>().copied());
            Some(Reply::Panicked(text.unwrap_or("see above").to_owned()))
        }
    }
}

/// The child's side of [`ask`].
pub fn answer<T: Serialize>(work: impl FnOnce() -> Result<T>) -> Result<Status> {
    serve(|| tell(&work()?))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_not_blamed_on_the_driver() {
        let reply = failure_of(|| panic!("index {} is out of range", 7)).unwrap();
        let (sender, messages) = mpsc::channel();
        sender.send(serde_json::to_vec(&reply).unwrap()).unwrap();
        let mut child = Child {
            process: Command::new("true").spawn().unwrap(),
            messages,
            has_ended: false,
        };
        let error = child.next::<()>(Duration::MAX).err().unwrap();
        assert_eq!(error.status, Status::Failed);
        assert!(
            error
                .cause()
                .starts_with("shaderport panicked: index 7 is out of range")
        );
    }
}
