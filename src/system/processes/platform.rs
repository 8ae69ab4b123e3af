//! How each system lists processes, waits for them and ends them.

use std::collections::HashMap;
use std::io;
use std::process::{Child, ExitStatus};
use std::time::Duration;

/// Marks a program that is meant to outlive the run that started it.
pub const DETACHED_VARIABLE: &str = "RETRY_BREAKER_DETACHED";

#[derive(Clone, Copy, Debug)]
pub struct Process {
    pub parent: u32,
    /// In the system's own units.
    pub started: u64,
    /// Processor time, with that of the children which it has waited for where the system says.
    pub cpu: Duration,
}

/// The system uses an id again, so it takes the start time too to name one process.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Identity {
    pub pid: u32,
    pub started: u64,
}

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
        let is_zombie = fields[0] == "Z";
        if is_zombie {
            return None;
        }
        let process = Process {
            parent: fields[1].parse().ok()?,
            started: fields.get(19)?.parse().ok()?,
            cpu: Duration::from_millis(ticks * TICK_MILLIS),
        };
        Some((pid, process))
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
        let mark = format!("{DETACHED_VARIABLE}=1");
        variables.split(|byte| *byte == 0).any(|variable| variable == mark.as_bytes())
    }
}

#[cfg(not(target_os = "linux"))]
mod portable {
    use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, RefreshKind, System};

    use super::*;

    pub fn system() -> System {
        let processes = ProcessRefreshKind::nothing().with_cpu();
        System::new_with_specifics(RefreshKind::nothing().with_processes(processes))
    }

    pub fn list() -> HashMap<u32, Process> {
        let read = |process: &sysinfo::Process| Process {
            parent: process.parent().map_or(0, Pid::as_u32),
            started: process.start_time(),
            cpu: Duration::from_millis(process.accumulated_cpu_time()),
        };
        system()
            .processes()
            .iter()
            .filter(|(_, process)| process.status() != ProcessStatus::Zombie)
            .map(|(pid, process)| (pid.as_u32(), read(process)))
            .collect()
    }

    /// Only Linux lets a process adopt its descendants' orphans.
    pub fn adopt_orphans() {}

    pub fn reap(child: &mut Child) -> io::Result<Option<ExitStatus>> {
        child.try_wait()
    }

    /// A detached program is an orphan, so here it never shows up as a descendant.
    pub fn is_detached(_pid: u32) -> bool {
        false
    }
}

/// Asks a process to end, or with `by_force` kills it.
#[cfg(unix)]
pub fn end(target: Identity, by_force: bool) {
    use rustix::process::Signal;
    crate::system::signals::send(target.pid, if by_force { Signal::KILL } else { Signal::TERM });
}

/// Windows has no gentle way to end a console program from outside.
#[cfg(windows)]
pub fn end(target: Identity, _by_force: bool) {
    if let Some(process) = portable::system().process(sysinfo::Pid::from_u32(target.pid))
        && process.start_time() == target.started
    {
        process.kill();
    }
}

#[cfg(target_os = "linux")]
pub(super) use linux::*;
#[cfg(not(target_os = "linux"))]
pub(super) use portable::*;
