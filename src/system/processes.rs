//! Follows a tree of processes. The client gives each command its own process group, so only descent
//! tells what belongs to a run.

use std::collections::HashMap;
use std::process::Child;
use std::time::{Duration, Instant};

/// A process is busy when it uses this share of a core. Idle servers and timers stay well below.
const BUSY_SHARE: f64 = 0.03;
/// The time between asking a tree to end and making it.
const GRACE: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Debug)]
struct Process {
    parent: u32,
    /// Processor time, with that of the children which it has waited for where the system says.
    cpu: Duration,
}

/// The live processes at one moment.
pub struct Table {
    processes: HashMap<u32, Process>,
    taken: Instant,
}

impl Table {
    pub fn read() -> Self {
        Self { processes: list(), taken: Instant::now() }
    }

    /// When the processes cannot be listed, none is taken for gone.
    pub fn may_be_alive(&self, pid: u32) -> bool {
        self.processes.is_empty() || self.processes.contains_key(&pid)
    }

    fn descendants(&self, roots: &[u32]) -> Vec<u32> {
        let mut found = roots.to_vec();
        let mut next = 0;
        while let Some(&parent) = found.get(next) {
            let children = self
                .processes
                .iter()
                .filter(|(pid, process)| process.parent == parent && !found.contains(pid));
            found.extend(children.map(|(pid, _)| *pid).collect::<Vec<_>>());
            next += 1;
        }
        found.split_off(roots.len())
    }

    /// Whether any descendant of `root`, other than those `excused`, has been working since `earlier`.
    pub fn is_busy(&self, earlier: &Self, root: u32, excused: &[u32]) -> bool {
        let enough = self.taken.duration_since(earlier.taken).mul_f64(BUSY_SHARE);
        let used = |pid: &u32| {
            self.processes[pid].cpu.saturating_sub(
                earlier.processes.get(pid).map_or(Duration::ZERO, |before| before.cpu),
            )
        };
        self.descendants(&[root])
            .iter()
            .filter(|pid| !excused.contains(pid))
            .any(|pid| used(pid) > enough)
    }
}

/// Makes orphaned descendants children of this process, so that they stay in its tree.
pub fn adopt_orphans() {
    #[cfg(target_os = "linux")]
    // SAFETY: this request takes no pointers.
    unsafe {
        libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1)
    };
}

/// Waits for the adopted orphans that have ended. Until then each would seem alive to a script that waits for it.
#[cfg(target_os = "linux")]
pub fn reap_orphans(own_child: &Child) {
    loop {
        // SAFETY: all zeroes are a valid `siginfo_t`, which is what `waitid` leaves when no child has ended.
        let ended = unsafe {
            let mut info: libc::siginfo_t = std::mem::zeroed();
            libc::waitid(
                libc::P_ALL,
                0,
                &raw mut info,
                libc::WEXITED | libc::WNOHANG | libc::WNOWAIT,
            );
            info.si_pid()
        };
        if ended <= 0
            || ended as u32 == own_child.id()
            // SAFETY: a null status pointer is allowed.
            || unsafe { libc::waitpid(ended, std::ptr::null_mut(), 0) } < 0
        {
            return;
        }
    }
}

/// No other system hands orphans to this process.
#[cfg(not(target_os = "linux"))]
pub fn reap_orphans(_own_child: &Child) {}

/// Terminates and then kills a child and its descendants. With `orphans`, all of this process's descendants.
pub fn stop_tree(child: &mut Child, orphans: bool) {
    let (started, own) = (Instant::now(), std::process::id());
    let (mut targets, mut asked) = (vec![child.id()], Vec::new());
    while started.elapsed() < 2 * GRACE {
        let table = Table::read();
        targets.extend(table.descendants(
            &[&targets[..], if orphans { std::slice::from_ref(&own) } else { &[] }].concat(),
        ));
        targets.retain(|pid| table.processes.contains_key(pid));
        if targets.is_empty() {
            break;
        }
        let force = started.elapsed() > GRACE;
        for &pid in &targets {
            if force || !asked.contains(&pid) {
                end(pid, force);
                asked.push(pid);
            }
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    let _ = child.kill().and_then(|()| child.wait());
    if orphans {
        reap_orphans(child);
    }
}

#[cfg(unix)]
fn end(pid: u32, force: bool) {
    super::signals::send(pid, if force { libc::SIGKILL } else { libc::SIGTERM });
}

#[cfg(target_os = "linux")]
fn list() -> HashMap<u32, Process> {
    // The kernel reports hundredths of a second to programs, whatever its own tick.
    const TICK_MILLIS: u64 = 10;
    let read = |entry: std::fs::DirEntry| {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        let stat = std::fs::read(entry.path().join("stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        // The fields follow the program's name, which may hold anything.
        let fields: Vec<&str> = stat.rsplit_once(") ")?.1.split(' ').collect();
        let ticks: u64 =
            fields.get(11..15)?.iter().filter_map(|field| field.parse::<u64>().ok()).sum();
        (fields[0] != "Z").then_some((
            pid,
            Process {
                parent: fields[1].parse().ok()?,
                cpu: Duration::from_millis(ticks * TICK_MILLIS),
            },
        ))
    };
    std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(read).collect()
}

/// `ps` rather than a crate: on macOS those link system frameworks that would slow every start of the hook.
#[cfg(all(unix, not(target_os = "linux")))]
fn list() -> HashMap<u32, Process> {
    let lister = std::process::Command::new("/bin/ps")
        .args(["-axo", "pid=,ppid=,state=,time="])
        .stdout(std::process::Stdio::piped())
        .spawn();
    let own = lister.as_ref().map_or(0, Child::id);
    let output =
        lister.and_then(Child::wait_with_output).map(|output| output.stdout).unwrap_or_default();
    let read = |line: &str| {
        let [pid, parent, state, time] = line.split_whitespace().collect::<Vec<_>>()[..] else {
            return None;
        };
        let seconds = time
            .split(':')
            .try_fold(0.0, |total, part| Some(total * 60.0 + part.parse::<f64>().ok()?))?;
        let process = Process {
            parent: parent.parse().ok()?,
            cpu: Duration::try_from_secs_f64(seconds).ok()?,
        };
        Some((pid.parse().ok()?, process)).filter(|(pid, _)| *pid != own && !state.starts_with('Z'))
    };
    String::from_utf8_lossy(&output).lines().filter_map(read).collect()
}

#[cfg(windows)]
fn system() -> sysinfo::System {
    sysinfo::System::new_with_specifics(
        sysinfo::RefreshKind::nothing()
            .with_processes(sysinfo::ProcessRefreshKind::nothing().with_cpu()),
    )
}

#[cfg(windows)]
fn list() -> HashMap<u32, Process> {
    let read = |process: &sysinfo::Process| Process {
        parent: process.parent().map_or(0, sysinfo::Pid::as_u32),
        cpu: Duration::from_millis(process.accumulated_cpu_time()),
    };
    system().processes().iter().map(|(pid, process)| (pid.as_u32(), read(process))).collect()
}

/// Windows has no gentler way to end a console program from outside.
#[cfg(windows)]
fn end(pid: u32, _force: bool) {
    system().process(sysinfo::Pid::from_u32(pid)).map(sysinfo::Process::kill);
}
