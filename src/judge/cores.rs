//! Spreads child processes over the machine's cores.

use std::sync::{Mutex, mpsc};
use std::time::Duration;

use super::isolate;
use crate::error::{Result, Status};

const PROBE_LIMIT: Duration = Duration::from_secs(30);
/// A large port takes a gigabyte, and each child has several threads of its own.
const MAX_AT_ONCE: usize = 8;

/// How many of `wanted` children may run at once. A real GPU gets one, since a shader that hung it would fail the others too.
pub fn children_at_once(wanted: usize, uses_adapter: bool) -> usize {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let most = wanted.min(cores).min(MAX_AT_ONCE);
    let is_software = || matches!(isolate::ask(["probe-adapter"], PROBE_LIMIT), Ok(Ok(true)));
    match most > 1 && (!uses_adapter || is_software()) {
        true => most,
        false => 1,
    }
}

pub fn run_child() -> Result<Status> {
    isolate::answer(|| Ok(shaderport_oracle::is_adapter_software()))
}

/// Does `work` on `at_once` items at a time, and has `show` follow each in their order: it gets
/// the steps that `work` tells of, and once those have ended it can take the result.
pub fn in_order<I: Sync, S: Send, T: Send>(
    items: &[I],
    at_once: usize,
    work: impl Fn(&I, &dyn Fn(S)) -> T + Sync,
    mut show: impl FnMut(&I, mpsc::IntoIter<S>, &dyn Fn() -> T),
) {
    let channels = items.iter().map(|item| {
        let ((tell, steps), (give, result)) = (mpsc::channel(), mpsc::channel());
        ((item, tell, give), (item, steps, result))
    });
    let (pending, shown): (Vec<_>, Vec<_>) = channels.unzip();
    let pending = Mutex::new(pending.into_iter());
    let next = || pending.lock().expect("nothing panics under it").next();
    let worker = || {
        while let Some((item, tell, give)) = next() {
            _ = give.send(work(item, &|step| _ = tell.send(step)));
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..at_once {
            scope.spawn(|| shaderport_oracle::with_large_stack(worker));
        }
        for (item, steps, result) in shown {
            show(item, steps.into_iter(), &|| {
                result.recv().expect("its work has ended")
            });
        }
    });
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn items_that_run_together_are_shown_in_their_order() {
        let (both, mut shown) = (Barrier::new(2), Vec::new());
        let work = |&item: &u32, tell: &dyn Fn(u32)| {
            // The first cannot go on until the second has told its step.
            if item == 1 {
                both.wait();
            }
            tell(10 * item);
            if item == 2 {
                both.wait();
            }
            100 * item
        };
        in_order(&[1, 2, 3], 2, work, |_, steps, result| {
            shown.extend(steps);
            shown.push(result());
        });
        assert_eq!(shown, [10, 100, 20, 200, 30, 300]);
    }
}
