//! Signals, on the systems that have them.

#[cfg(unix)]
mod unix {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    use signal_hook::iterator::SignalsInfo;
    use signal_hook::iterator::exfiltrator::WithRawSiginfo;

    /// Catches the signals that would end this process, in order to pass them on.
    pub struct Relay(SignalsInfo<WithRawSiginfo>);

    impl Relay {
        pub fn start() -> std::io::Result<Self> {
            // Catching one that is ignored, as under `nohup`, would let it reach the child after all.
            let signals = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2];
            SignalsInfo::new(signals.into_iter().filter(|signal| !is_ignored(*signal))).map(Self)
        }

        pub fn pass_to(&mut self, pid: u32) {
            for signal in self.0.pending() {
                // SAFETY: the kernel fills in the sender for all of the signals caught here.
                let from_terminal =
                    matches!(signal.si_signo, SIGINT | SIGQUIT) && unsafe { signal.si_pid() } == 0;
                // Ctrl-C has reached the child already, and a second one means more to it.
                if !from_terminal {
                    send(pid, signal.si_signo);
                }
            }
        }
    }

    fn is_ignored(signal: i32) -> bool {
        // SAFETY: all zeroes are a valid `sigaction`, and with no new action the call only fills in the old one.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &raw mut action) == 0
                && action.sa_sigaction == libc::SIG_IGN
        }
    }

    pub fn send(pid: u32, signal: i32) -> bool {
        // Zero and negative numbers would address whole groups.
        // SAFETY: `kill` takes no pointers.
        i32::try_from(pid).is_ok_and(|pid| pid > 0 && unsafe { libc::kill(pid, signal) } == 0)
    }

    /// Makes a write past the file size limit an error, like any other full disk.
    pub fn survive_file_size_limit() {
        // SAFETY: ignoring a signal installs no handler.
        unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
    }

    /// As a shell reports it: 128 plus the signal for a program that one ended.
    pub fn exit_code(status: std::process::ExitStatus) -> i32 {
        status
            .code()
            .or(std::os::unix::process::ExitStatusExt::signal(&status).map(|signal| 128 + signal))
            .unwrap_or(1)
    }
}

#[cfg(not(unix))]
mod other {
    /// The console gives Ctrl-C to every process attached to it, so there is nothing to pass on.
    pub struct Relay;

    impl Relay {
        pub fn start() -> std::io::Result<Self> {
            Ok(Self)
        }

        pub fn pass_to(&mut self, _pid: u32) {}
    }

    pub fn survive_file_size_limit() {}

    pub fn exit_code(status: std::process::ExitStatus) -> i32 {
        status.code().unwrap_or(1)
    }
}

#[cfg(not(unix))]
pub use other::*;
#[cfg(unix)]
pub use unix::*;
