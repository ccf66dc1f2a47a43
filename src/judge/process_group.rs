//! The child process and the programs that it starts, such as glslang, end together and leave no core file.

pub use system::{kill, kill_own, lead, likely_cause, prepare_child};

const IN_A_DRIVER: &str = "most likely inside a driver";
const OUT_OF_RESOURCES: &str = "most likely since the system ran out of memory or time for it";
const ABORTED: &str = "and any reason that it gave is printed above";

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
            libc::SIGSEGV | libc::SIGBUS | libc::SIGILL | libc::SIGFPE => Some(super::IN_A_DRIVER),
            libc::SIGKILL => Some(super::OUT_OF_RESOURCES),
            libc::SIGABRT => Some(super::ABORTED),
            _ => None,
        }
    }
}

/// The child puts itself into a job that only it holds open, so Windows ends the job's processes when the child ends.
#[cfg(windows)]
mod system {
    use std::process::{Child, Command, ExitStatus};
    use std::ptr::null;

    use windows_sys::Win32::Foundation::{
        STATUS_ACCESS_VIOLATION, STATUS_ILLEGAL_INSTRUCTION, STATUS_NO_MEMORY,
        STATUS_STACK_BUFFER_OVERRUN,
    };
    use windows_sys::Win32::System::JobObjects::{
        AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION,
        JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
        JobObjectExtendedLimitInformation, SetInformationJobObject,
    };
    use windows_sys::Win32::System::Threading::{GetCurrentProcess, TerminateProcess};

    pub fn lead(command: &mut Command) -> &mut Command {
        command
    }

    pub fn prepare_child() {
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        // Without the second, a crash waits for somebody to close its dialog.
        limits.BasicLimitInformation.LimitFlags =
            JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
        let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits));
        // SAFETY: `limits` outlives the call that reads it. If there is no job, the later calls only fail.
        unsafe {
            let job = CreateJobObjectW(null(), null());
            SetInformationJobObject(job, class, (&raw const limits).cast(), size as u32);
            AssignProcessToJobObject(job, GetCurrentProcess());
        }
    }

    pub fn kill(leader: &mut Child) {
        let _ = leader.kill();
    }

    /// `exit` would wait for a hung driver to unload, and `abort` would file a crash report.
    pub fn kill_own() -> ! {
        // SAFETY: it takes no pointer.
        unsafe { TerminateProcess(GetCurrentProcess(), 1) };
        std::process::abort()
    }

    pub fn likely_cause(status: ExitStatus) -> Option<&'static str> {
        match status.code()? {
            STATUS_ACCESS_VIOLATION | STATUS_ILLEGAL_INSTRUCTION => Some(super::IN_A_DRIVER),
            STATUS_NO_MEMORY => Some(super::OUT_OF_RESOURCES),
            // This is how a program aborts.
            STATUS_STACK_BUFFER_OVERRUN => Some(super::ABORTED),
            _ => None,
        }
    }
}
