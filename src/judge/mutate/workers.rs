//! The child processes that judge a port's mutants, each its own share. One that hangs or crashes is replaced.

use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use shaderport_oracle::{HostFault, Job, Recording, Scrutiny};

use super::fate::{Fate, MutantJudge};
use super::{Mutant, mutants};
use crate::error::{Error, Result, Status};
use crate::generate::Generated;
use crate::judge::cores;
use crate::judge::isolate::{self, Child, NoAnswer};
use crate::project::port::Port;

/// A mutant has hung when it takes this many times as long as the port itself, and at least `MIN_TIME_LIMIT`.
const TIME_FACTOR: u32 = 4;
const MIN_TIME_LIMIT: Duration = Duration::from_secs(10);
/// Each worker records upstream anew, which pays only if it gets so many mutants.
const LEAST_SHARE: usize = 24;

/// The child's first message, on the unbroken port.
#[derive(Serialize, Deserialize)]
enum Start {
    Passes(Duration),
    Fails(String),
    CannotRun(String),
}

/// Each later message.
#[derive(Serialize, Deserialize)]
struct Answer {
    fate: Fate,
    /// The child's device is lost, so the next mutant needs another.
    is_last: bool,
}

/// Every `step`th mutant from `first` on.
#[derive(Clone, Copy, clap::Args)]
pub struct Share {
    #[arg(long)]
    first: usize,
    #[arg(long)]
    step: usize,
}

pub struct Workers<'a> {
    pub port: &'a str,
    pub mutants: &'a [Mutant],
    /// For the reference and the unbroken run.
    pub timeout: Duration,
    /// What each child is told besides its share.
    pub flags: Vec<String>,
}

impl Workers<'_> {
    /// The fate of each mutant, in their order. `on_fate` sees them as they come.
    pub fn judge(&self, mut on_fate: impl FnMut(&Fate)) -> Result<Vec<Fate>> {
        let step = cores::children_at_once(self.mutants.len() / LEAST_SHARE, true);
        let mut fates = Vec::new();
        std::thread::scope(|scope| {
            let (sender, receiver) = mpsc::channel();
            let start = |first| {
                let sender = sender.clone();
                scope.spawn(move || self.judge_share(Share { first, step }, &sender))
            };
            let threads = Vec::from_iter((0..step).map(start));
            drop(sender);
            fates.extend(receiver.iter().inspect(|(_, fate)| on_fate(fate)));
            (threads.into_iter()).try_for_each(|thread| thread.join().expect("it only waits"))
        })?;
        fates.sort_by_key(|(index, _)| *index);
        Ok(fates.into_iter().map(|(_, fate)| fate).collect())
    }

    fn judge_share(&self, share: Share, fates: &Sender<(usize, Fate)>) -> Result<()> {
        let own = self.mutants.iter().enumerate();
        let mut running = None;
        for (first, mutant) in own.skip(share.first).step_by(share.step) {
            let rest = Share { first, ..share };
            let (mut child, mut time_limit) = match running.take() {
                Some(running) => running,
                None => self.start(rest, None)?,
            };
            // `verify` fails a port that hangs or crashes, so such a mutant is caught. The next gets a new process.
            let lost = |how: String| Answer {
                fate: Fate::caught(mutant, how, None),
                is_last: true,
            };
            let Answer { fate, is_last } = match child.next(time_limit)? {
                Ok(answer) => answer,
                Err(NoAnswer::Crashed(crash)) => lost(format!("crashing: {crash}")),
                Err(NoAnswer::TimedOut) => {
                    drop(child);
                    let seconds = time_limit.as_secs();
                    (child, time_limit) = self.start(rest, Some(seconds))?;
                    let answer = child.next(self.timeout)?;
                    answer.unwrap_or_else(|_| lost(format!("hanging for {seconds} s")))
                }
            };
            running = (!is_last).then_some((child, time_limit));
            fates.send((first, fate)).expect("the receiver outlives us");
        }
        Ok(())
    }

    /// A child, and how long to wait for each of its mutants. `waited` is the seconds in which the first has given no verdict already.
    fn start(&self, share: Share, waited: Option<u64>) -> Result<(Child, Duration)> {
        let arguments = [
            "judge-mutants".to_owned(),
            format!("--port={}", self.port),
            format!("--first={}", share.first),
            format!("--step={}", share.step),
        ];
        let waited = waited.map(|seconds| format!("--waited={seconds}"));
        let mut child = Child::spawn(arguments.iter().chain(&waited).chain(&self.flags))?;
        let (status, cause) = match child.next(self.timeout)? {
            Ok(Start::Passes(took)) => return Ok((child, MIN_TIME_LIMIT.max(took * TIME_FACTOR))),
            Ok(Start::CannotRun(cause)) => (
                Status::CannotRun,
                format!("the oracle cannot run here\n{cause}"),
            ),
            Ok(Start::Fails(check)) => (
                Status::Failed,
                format!("it fails as it is, so every mutant would\n{check}"),
            ),
            Err(NoAnswer::TimedOut) => (
                Status::Failed,
                format!(
                    "it has no verdict after {} s; if it is only slow, raise --timeout",
                    self.timeout.as_secs()
                ),
            ),
            Err(NoAnswer::Crashed(crash)) => (Status::Failed, crash.to_string()),
        };
        Err(
            Error::rendered(format_args!("{}: not mutated: {cause}", self.port))
                .with_status(status),
        )
    }
}

/// The child's side.
pub fn serve(
    port: &Port,
    job: &Job,
    scrutiny: Scrutiny,
    share: Share,
    mut waited: Option<u64>,
) -> Result<()> {
    let began = Instant::now();
    let reference = match Recording::record(job)? {
        Ok(reference) => reference,
        Err(cause) => return isolate::tell(&Start::CannotRun(cause)),
    };
    if let Some(check) =
        reference.judge(&job.wgsl, job.unchanged.as_ref(), &HostFault::default())?
    {
        return isolate::tell(&Start::Fails(check.to_string()));
    }
    isolate::tell(&Start::Passes(began.elapsed()))?;
    let judge = MutantJudge {
        port,
        job,
        reference: &reference,
        scrutiny,
    };
    let all = mutants(port, &Generated::of(port)?)?;
    for mutant in all.iter().skip(share.first).step_by(share.step) {
        let fate = match waited.take() {
            Some(seconds) => judge.fate_after_timeout(mutant, seconds),
            None => judge.fate(mutant),
        };
        let is_last = reference.has_lost_device();
        isolate::tell(&Answer { fate, is_last })?;
    }
    Ok(())
}
