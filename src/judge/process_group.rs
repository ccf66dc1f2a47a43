//! The child process and the programs that it starts, such as glslang, end together and leave no core file.

pub use system::{kill, kill_own, lead, likely_cause, prepare_child};

#[cfg(unix)]
mod system {
    use std::os::unix::process::{CommandExt, ExitStatusExt};
    use std::process::{Child, Command, ExitStatus};

    /// Makes the process of `command` the leader of a new group.
    pub fn lead(command: &mut Command) -> &mut Command {
        command.process_group(0)
    }

    /// What the child does first.
    pub fn prepare_child() {
        let none = libc::rlimit {
            rlim_cur: 0,
            rlim_max: 0,
        };
        // SAFETY: `none` outlives the call, and no signal handler is installed.
        unsafe {
            // A core file would land in the user's project.
            libc::setrlimit(libc::RLIMIT_CORE, &none);
            // Its group is in the terminal's background, where printing may otherwise stop it.
            libc::signal(libc::SIGTTOU, libc::SIG_IGN);
        }
    }

    /// `leader` must not have been waited for.
    pub fn kill(leader: &mut Child) {
        kill_group(leader.id());
    }

    /// Kills this process and the group that it leads.
    pub fn kill_own() -> ! {
        kill_group(std::process::id());
        std::process::abort()
    }

    fn kill_group(leader: u32) {
        // SAFETY: it takes no pointer.
        unsafe { libc::killpg(leader as libc::pid_t, libc::SIGKILL) };
    }

    pub fn likely_cause(status: ExitStatus) -> Option<&'static str> {
        match status.signal()? {
            libc::SIGSEGV | libc::SIGBUS | libc::SIGILL | libc::SIGFPE => {
                Some("most likely inside a driver")
            }
            libc::SIGKILL => Some("most likely since the system ran out of memory or time for it"),
            libc::SIGABRT => Some("and any reason that it gave is printed above"),
            _ => None,
        }
    }
}

#[cfg(not(unix))]
mod system {
    use std::process::{Child, Command, ExitStatus};

    pub fn lead(command: &mut Command) -> &mut Command {
        command
    }

    pub fn prepare_child() {}

    pub fn kill(leader: &mut Child) {
        let _ = leader.kill();
    }

    pub fn kill_own() -> ! {
        std::process::abort()
    }

    pub fn likely_cause(_: ExitStatus) -> Option<&'static str> {
        None
    }
}
