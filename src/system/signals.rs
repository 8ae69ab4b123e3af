//! Signals, on the systems that have them.

#[cfg(unix)]
mod unix {
    use std::io::{self, Read, Write};
    use std::process::{Child, Command, Stdio};
    use std::sync::atomic::{AtomicUsize, Ordering};
    use std::sync::{Arc, LazyLock};
    use std::time::Duration;

    use rustix::process::{Pid, Signal, getpgid, getpgrp, kill_process};
    use signal_hook::consts::{
        SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXFSZ,
    };
    use signal_hook::iterator::Signals;

    /// Signals this close together count as one: `timeout` signals its child and then its group.
    const MERGE_WINDOW: Duration = Duration::from_millis(50);

    /// Catches the signals that would end this process, in order to pass them on.
    pub struct Forwarder {
        signals: Signals,
        probe: Option<GroupProbe>,
        has_passed_any: bool,
    }

    impl Forwarder {
        pub fn start() -> io::Result<Self> {
            // A signal that is ignored, as under `nohup`, must stay ignored for the child.
            let ending = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2];
            let signals = Signals::new(ending.into_iter().filter(|signal| !is_ignored(*signal)))?;
            Ok(Self { signals, probe: GroupProbe::start(), has_passed_any: false })
        }

        /// Says whether no signal has come so far, and if so gets ready for another child. Ending
        /// the last one's processes has ended the probe too.
        pub fn renew(&mut self) -> bool {
            self.has_passed_any |= self.signals.pending().next().is_some();
            if !self.has_passed_any {
                self.probe = GroupProbe::start();
            }
            !self.has_passed_any
        }

        /// Sends the caught signals on, except one that went to the whole group. Ctrl-C has reached
        /// the child already, and a client takes a second one as an order to quit at once.
        pub fn pass_to(&mut self, pid: u32) {
            let mut caught: Vec<i32> = self.signals.pending().collect();
            if caught.is_empty() {
                return;
            }
            self.has_passed_any = true;
            std::thread::sleep(MERGE_WINDOW);
            let to_group = self.probe.as_mut().is_some_and(GroupProbe::was_signalled);
            caught.extend(self.signals.pending());
            if to_group {
                self.probe = GroupProbe::start();
            }
            if to_group && to_pid(pid).is_some_and(|pid| getpgid(Some(pid)) == Ok(getpgrp())) {
                return;
            }
            caught.sort_unstable();
            caught.dedup();
            for signal in caught.into_iter().filter_map(Signal::from_named_raw) {
                send(pid, signal);
            }
        }
    }

    /// An idle process in our group. A signal does not say whether it went to the whole group, so
    /// we look whether it has killed this process too.
    struct GroupProbe(Child);

    impl GroupProbe {
        fn start() -> Option<Self> {
            let mut shell = Command::new("/bin/sh");
            shell.args(["-c", "trap exit QUIT; while read -r _; do echo; done"]).env_clear();
            shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
            shell.spawn().ok().map(Self)
        }

        fn was_signalled(&mut self) -> bool {
            let (Some(ask), Some(answer)) = (&mut self.0.stdin, &mut self.0.stdout) else {
                return false;
            };
            ask.write_all(b"\n").and_then(|()| answer.read_exact(&mut [0])).is_err()
        }
    }

    /// No crate offers this question as a safe call.
    fn is_ignored(signal: i32) -> bool {
        // SAFETY: all zeroes are a valid `sigaction`, and with no new action the call only fills
        // in the old one.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &raw mut action) == 0
                && action.sa_sigaction == libc::SIG_IGN
        }
    }

    /// Zero and negative numbers would address whole groups.
    fn to_pid(pid: u32) -> Option<Pid> {
        Pid::from_raw(pid.try_into().ok()?)
    }

    pub fn send(pid: u32, signal: Signal) {
        if let Some(pid) = to_pid(pid) {
            let _ = kill_process(pid, signal);
        }
    }

    static INTERRUPTION: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

    /// From now on Ctrl-C and its like are only noted, for a command that must clean up first.
    pub fn defer_interruptions() -> io::Result<()> {
        for signal in [SIGHUP, SIGINT, SIGTERM].into_iter().filter(|signal| !is_ignored(*signal)) {
            signal_hook::flag::register_usize(signal, INTERRUPTION.clone(), signal as usize)?;
        }
        Ok(())
    }

    /// The exit code of the signal that was deferred, if one has come.
    pub fn interruption() -> Option<u8> {
        let signal = INTERRUPTION.load(Ordering::Relaxed);
        (signal > 0).then_some(128 + signal as u8)
    }

    /// Unlike ignoring a signal, this is not inherited by the programs that we start.
    fn catch_and_forget(signal: i32) {
        let _ = signal_hook::flag::register(signal, Arc::default());
    }

    /// Makes a write past the file size limit an error, like any other full disk.
    pub fn survive_file_size_limit() {
        catch_and_forget(SIGXFSZ);
    }

    /// Under a parent that ignores SIGCHLD, the system would throw our children's statuses away.
    pub fn keep_exit_statuses() {
        catch_and_forget(SIGCHLD);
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
    pub struct Forwarder;

    impl Forwarder {
        pub fn start() -> std::io::Result<Self> {
            Ok(Self)
        }

        pub fn renew(&mut self) -> bool {
            true
        }

        pub fn pass_to(&mut self, _pid: u32) {}
    }

    pub fn defer_interruptions() -> std::io::Result<()> {
        Ok(())
    }

    pub fn interruption() -> Option<u8> {
        None
    }

    pub fn survive_file_size_limit() {}

    pub fn keep_exit_statuses() {}

    pub fn exit_code(status: std::process::ExitStatus) -> i32 {
        status.code().unwrap_or(1)
    }
}

#[cfg(not(unix))]
pub use other::*;
#[cfg(unix)]
pub use unix::*;
