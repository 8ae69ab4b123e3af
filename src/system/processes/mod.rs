//! Follows a tree of processes. A client gives each command its own process group, so what belongs
//! to a run is found by following parents, not by its group.

mod platform;

use std::collections::HashMap;
use std::io;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

pub use platform::DETACHED_VARIABLE;
use platform::{Identity, Process};

/// A process is busy when it uses this share of a core. Idle servers and timers stay well below.
const BUSY_SHARE: f64 = 0.03;
/// The time between asking processes to end and killing them.
const GRACE: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(50);

/// The live processes at one moment.
pub struct Processes {
    live: HashMap<u32, Process>,
    taken: Instant,
}

impl Processes {
    pub fn read() -> Self {
        Self { live: platform::list(), taken: Instant::now() }
    }

    /// True for any id when the processes cannot be listed.
    pub fn may_be_alive(&self, pid: u32) -> bool {
        self.live.is_empty() || self.live.contains_key(&pid)
    }

    fn identify(&self, pid: u32) -> Option<Identity> {
        Some(Identity { pid, started: self.live.get(&pid)?.started })
    }

    fn find(&self, identity: Identity) -> Option<&Process> {
        self.live.get(&identity.pid).filter(|process| process.started == identity.started)
    }

    /// Those of `roots` that still live, and their descendants.
    fn trees(&self, roots: impl IntoIterator<Item = Identity>) -> Vec<Identity> {
        let mut found: Vec<Identity> =
            roots.into_iter().filter(|root| self.find(*root).is_some()).collect();
        let mut next = 0;
        while let Some(&parent) = found.get(next) {
            for (&pid, process) in &self.live {
                let child = Identity { pid, started: process.started };
                // Windows keeps a dead parent's id, which a younger process may have by now.
                let is_child = process.parent == parent.pid && child.started >= parent.started;
                if is_child && !found.contains(&child) {
                    found.push(child);
                }
            }
            next += 1;
        }
        found
    }

    fn descendants(&self, root: u32) -> impl Iterator<Item = Identity> {
        self.trees(self.identify(root)).into_iter().skip(1)
    }

    pub fn descends_from(&self, pid: u32, root: u32) -> bool {
        self.descendants(root).any(|descendant| descendant.pid == pid)
    }

    /// Whether any descendant of `root` outside `ignored` has been working since `earlier`.
    pub fn is_busy(&self, earlier: &Self, root: u32, ignored: &[u32]) -> bool {
        let enough = self.taken.duration_since(earlier.taken).mul_f64(BUSY_SHARE);
        let cpu = |when: &Self, identity| when.find(identity).map_or(Duration::ZERO, |at| at.cpu);
        self.descendants(root)
            .filter(|identity| !ignored.contains(&identity.pid))
            .any(|identity| cpu(self, identity).saturating_sub(cpu(earlier, identity)) > enough)
    }
}

/// Terminates and then kills a process and its descendants. This process is spared, and so are
/// those that [`crate::system::spawn_detached`] started: a notification should outlast the run it
/// is about.
pub fn end_tree(root: u32) {
    let started = Instant::now();
    let mut processes = Processes::read();
    let mut members: Vec<Identity> = processes.identify(root).into_iter().collect();
    let mut asked = Vec::new();
    while started.elapsed() < 2 * GRACE {
        members = processes.trees(members);
        let is_spared = |pid| pid == std::process::id() || platform::is_detached(pid);
        let targets: Vec<Identity> =
            members.iter().copied().filter(|member| !is_spared(member.pid)).collect();
        if targets.is_empty() {
            return;
        }
        for target in targets {
            let by_force = started.elapsed() > GRACE;
            if by_force || !asked.contains(&target) {
                platform::end(target, by_force);
                asked.push(target);
            }
        }
        std::thread::sleep(POLL);
        processes = Processes::read();
    }
}

/// A child whose orphans stay this process's descendants, on the systems that allow that.
pub struct ChildTree {
    child: Child,
    status: Option<ExitStatus>,
}

impl ChildTree {
    pub fn start(command: &mut Command) -> io::Result<Self> {
        platform::adopt_orphans();
        Ok(Self { child: command.spawn()?, status: None })
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// The child's status, once it has ended. This also waits for the orphans that have ended,
    /// since until then each would seem alive to a script that waits for it.
    pub fn status(&mut self) -> io::Result<Option<ExitStatus>> {
        self.status = self.status.or(platform::reap(&mut self.child)?);
        Ok(self.status)
    }

    /// Ends all this process's descendants.
    pub fn end(&mut self) -> io::Result<()> {
        end_tree(std::process::id());
        // Where the processes cannot be listed, the child at least is known.
        if self.status()?.is_none() {
            self.child.kill()?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each process as its id, its parent's and its start.
    fn processes(rows: &[(u32, u32, u64)]) -> Processes {
        let process = |&(pid, parent, started)| (pid, Process { parent, started, cpu: POLL });
        Processes { live: rows.iter().map(process).collect(), taken: Instant::now() }
    }

    #[test]
    fn a_process_older_than_its_parent_is_not_its_child() {
        let now = processes(&[(10, 1, 500), (11, 10, 500), (12, 10, 100), (13, 12, 600)]);
        assert_eq!([11, 12, 13].map(|pid| now.descends_from(pid, 10)), [true, false, false]);
    }

    #[test]
    fn an_id_that_is_used_again_names_another_process() {
        let ours = processes(&[(10, 1, 500)]).identify(10);
        assert_eq!(processes(&[(10, 1, 900), (11, 10, 950)]).trees(ours), []);
    }
}
