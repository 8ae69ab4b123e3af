//! How each system lists processes, waits for them and ends them.

use std::collections::HashMap;
use std::io;
use std::process::{Child, ExitStatus};
use std::time::Duration;

use super::{Identity, Process};

#[cfg(target_os = "linux")]
mod linux {
    use std::fs;
    use std::os::unix::process::ExitStatusExt;

    use rustix::process::{WaitOptions, getpid, set_child_subreaper, wait};

    use super::*;

    /// The kernel reports hundredths of a second to programs, whatever its own tick.
    const TICK_MILLIS: u64 = 10;

    pub fn list() -> HashMap<u32, Process> {
        fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(read).collect()
    }

    fn read(entry: fs::DirEntry) -> Option<(u32, Process)> {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        let stat = fs::read(entry.path().join("stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        // The fields follow the program's name, which may hold anything.
        let fields: Vec<&str> = stat.rsplit_once(") ")?.1.split(' ').collect();
        let ticks: u64 =
            fields.get(11..15)?.iter().filter_map(|field| field.parse::<u64>().ok()).sum();
        let process = Process {
            parent: fields[1].parse().ok()?,
            started: fields.get(19)?.parse().ok()?,
            cpu: Duration::from_millis(ticks * TICK_MILLIS),
        };
        Some((pid, process)).filter(|_| fields[0] != "Z")
    }

    pub fn adopt_orphans() {
        let _ = set_child_subreaper(Some(getpid()));
    }

    /// Waits for all children that have ended, and returns this one's status if it is among them.
    pub fn reap(child: &mut Child) -> io::Result<Option<ExitStatus>> {
        let mut own = None;
        while let Ok(Some((pid, status))) = wait(WaitOptions::NOHANG) {
            if u32::try_from(pid.as_raw_pid()) == Ok(child.id()) {
                own = Some(ExitStatus::from_raw(status.as_raw()));
            }
        }
        Ok(own)
    }

    pub fn is_detached(pid: u32) -> bool {
        let variables = fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
        let mark = format!("{}=1", crate::system::DETACHED_VARIABLE);
        variables.split(|byte| *byte == 0).any(|variable| variable == mark.as_bytes())
    }
}

/// No other system hands orphans to this process, so a detached one is no descendant there.
#[cfg(not(target_os = "linux"))]
mod without_adoption {
    use super::*;

    pub fn adopt_orphans() {}

    pub fn reap(child: &mut Child) -> io::Result<Option<ExitStatus>> {
        child.try_wait()
    }

    pub fn is_detached(_pid: u32) -> bool {
        false
    }
}

/// `ps` rather than a crate: on macOS those link system frameworks that would slow every start of
/// the hook.
#[cfg(all(unix, any(test, not(target_os = "linux"))))]
mod ps {
    use std::process::{Command, Stdio};

    use super::*;

    pub fn list() -> HashMap<u32, Process> {
        let lister = Command::new("/bin/ps")
            .args(["-axo", "pid=,ppid=,state=,time=,lstart="])
            .envs([("LC_ALL", "C"), ("TZ", "UTC")])
            .stdout(Stdio::piped())
            .spawn();
        let Ok(lister) = lister else { return HashMap::new() };
        let own = lister.id();
        let output = lister.wait_with_output().map(|output| output.stdout).unwrap_or_default();
        let lines = String::from_utf8_lossy(&output);
        lines.lines().filter_map(read).filter(|(pid, _)| *pid != own).collect()
    }

    fn read(line: &str) -> Option<(u32, Process)> {
        let words: Vec<&str> = line.split_whitespace().collect();
        let [pid, parent, state, time, ref start @ ..] = words[..] else { return None };
        let seconds = time
            .split(':')
            .try_fold(0.0, |total, part| Some(total * 60.0 + part.parse::<f64>().ok()?))?;
        let started = jiff::Timestamp::strptime("%a %b %d %T %Y %z", start.join(" ") + " +0000");
        let process = Process {
            parent: parent.parse().ok()?,
            started: started.ok()?.as_second().try_into().ok()?,
            cpu: Duration::try_from_secs_f64(seconds).ok()?,
        };
        Some((pid.parse().ok()?, process)).filter(|_| !state.starts_with('Z'))
    }

    #[test]
    fn a_row_is_read_with_its_start() {
        let (pid, process) = read("  412     1 Ss   1:02.50 Fri Jan  2 00:00:05 1970").unwrap();
        assert_eq!((pid, process.parent, process.started), (412, 1, 86_405));
        assert_eq!(process.cpu, Duration::from_millis(62_500));
        assert!(list().contains_key(&std::process::id()));
    }
}

#[cfg(unix)]
mod unix {
    use rustix::process::Signal;

    use super::Identity;
    use crate::system::signals::send;

    pub fn terminate(target: Identity) {
        send(target.pid, Signal::TERM);
    }

    pub fn kill(target: Identity) {
        send(target.pid, Signal::KILL);
    }
}

#[cfg(windows)]
mod windows {
    use sysinfo::{Pid, ProcessRefreshKind, RefreshKind, System};

    use super::*;

    fn system() -> System {
        let processes = ProcessRefreshKind::nothing().with_cpu();
        System::new_with_specifics(RefreshKind::nothing().with_processes(processes))
    }

    pub fn list() -> HashMap<u32, Process> {
        let read = |process: &sysinfo::Process| Process {
            parent: process.parent().map_or(0, Pid::as_u32),
            started: process.start_time(),
            cpu: Duration::from_millis(process.accumulated_cpu_time()),
        };
        system().processes().iter().map(|(pid, process)| (pid.as_u32(), read(process))).collect()
    }

    /// Windows has no gentler way to end a console program from outside.
    pub fn terminate(target: Identity) {
        kill(target);
    }

    pub fn kill(target: Identity) {
        if let Some(process) = system().process(Pid::from_u32(target.pid))
            && process.start_time() == target.started
        {
            process.kill();
        }
    }
}

#[cfg(target_os = "linux")]
pub(super) use linux::*;
#[cfg(all(unix, not(target_os = "linux")))]
pub(super) use ps::*;
#[cfg(unix)]
pub(super) use unix::*;
#[cfg(windows)]
pub(super) use windows::*;
#[cfg(not(target_os = "linux"))]
pub(super) use without_adoption::*;
