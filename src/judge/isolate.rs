//! GPU work runs in a child process, so that a driver that hangs or crashes costs one verdict and no more.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::cli::output;
use crate::error::{Error, Result, Status};

/// Starts each message on the child's stdout, where drivers print too.
const MARK: &[u8] = b"shaderport-message:";
const CHILD_VARIABLE: &str = "SHADERPORT_CHILD";

/// Why a child gave no answer.
pub enum Lost {
    TimedOut,
    Crashed(ExitStatus),
}

/// This program run again. Dropping it kills it.
pub struct Child {
    process: std::process::Child,
    messages: Receiver<Vec<u8>>,
}

fn cannot_run(cause: impl std::fmt::Display) -> Error {
    Error::input(format_args!(
        "cannot run the process that does the GPU work: {cause}"
    ))
    .with_status(Status::CannotRun)
}

impl Child {
    /// `arguments` must lead it to call [`converse`].
    pub fn spawn(arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Self> {
        Self::spawn_for(arguments, false)
    }

    /// With `large_frames`, glibc gives each freed texture back at once, which is slower for small ones.
    pub fn spawn_for(
        arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
        large_frames: bool,
    ) -> Result<Self> {
        // With no desktop session, Mesa's layer that orders devices prints an error and has nothing to go by.
        let quiet_mesa = std::env::var_os("XDG_RUNTIME_DIR")
            .is_none()
            .then_some(("NODEVICE_SELECT", "1"));
        let mut process = Command::new(std::env::current_exe().map_err(cannot_run)?)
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
        Ok(Self { process, messages })
    }

    /// Its next message. An error that it sends is bad input.
    pub fn next<T: DeserializeOwned>(
        &mut self,
        limit: Duration,
    ) -> Result<std::result::Result<T, Lost>> {
        let message = match self.messages.recv_timeout(limit) {
            Ok(message) => serde_json::from_slice::<std::result::Result<T, String>>(&message).ok(),
            Err(RecvTimeoutError::Timeout) => return Ok(Err(Lost::TimedOut)),
            Err(RecvTimeoutError::Disconnected) => None,
        };
        match message {
            Some(message) => message.map(Ok).map_err(Error::rendered),
            None => Ok(Err(Lost::Crashed(self.end().map_err(cannot_run)?))),
        }
    }

    fn end(&mut self) -> std::io::Result<ExitStatus> {
        self.process.kill()?;
        self.process.wait()
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        // Nothing can be done about a process that will not go.
        let _ = self.end();
    }
}

/// Runs a child for one message.
pub fn ask<T: DeserializeOwned>(
    arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
    limit: Duration,
) -> Result<std::result::Result<T, Lost>> {
    Child::spawn(arguments)?.next(limit)
}

/// The child's end of the line.
pub struct Parent(());

impl Parent {
    pub fn tell(&self, message: &impl Serialize) -> Result<()> {
        send(&Ok::<_, String>(message))
    }
}

/// Sends a message on the way to the answer. If it is lost, so is the answer, which reports that.
pub fn mention(message: &impl Serialize) {
    let _ = send(&Ok::<_, String>(message));
}

fn send(message: &impl Serialize) -> Result<()> {
    let json = serde_json::to_vec(message).expect("messages have only string keys");
    let mut stdout = std::io::stdout().lock();
    let line = [b"\n", MARK, &json, b"\n"].concat();
    stdout
        .write_all(&line)
        .and_then(|()| stdout.flush())
        .map_err(cannot_run)
}

/// The child's side of [`Child`]. An error from `work` reaches the parent as bad input.
pub fn converse(work: impl FnOnce(&Parent) -> Result<()>) -> Result<Status> {
    if std::env::var_os(CHILD_VARIABLE).is_none() {
        return Err(Error::input(
            "this command is only for shaderport's own use",
        ));
    }
    // The parent holds the other end of stdin. If it is killed, a hung shader must not run on alone.
    std::thread::spawn(|| {
        let _ = std::io::stdin().read(&mut [0]);
        std::process::abort();
    });
    if let Err(error) = work(&Parent(())) {
        send(&Err::<(), _>(error.to_string()))?;
    }
    Ok(Status::Holds)
}

/// The child's side of [`ask`].
pub fn answer<T: Serialize>(work: impl FnOnce() -> Result<T>) -> Result<Status> {
    converse(|parent| parent.tell(&work()?))
}
