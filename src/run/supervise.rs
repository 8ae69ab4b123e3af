//! Watches the command until it ends, or has to be ended.

use std::io;
use std::process::ExitStatus;
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use super::sessions::Sessions;
use super::streams::OutputRelay;
use crate::system::processes::{self, ChildTree, Processes};
use crate::system::signals::Forwarder;

/// How often the child and the signals are looked at.
const TICK: Duration = Duration::from_millis(20);
/// How often the hooks' reports are read.
const LISTEN_EVERY: Duration = Duration::from_millis(200);
/// Listing the processes costs more, so signs of life are looked for less often.
const MAX_SAMPLE: Duration = Duration::from_secs(5);
const SAMPLES_PER_STALL: u32 = 4;
/// A longer gap between two ticks means that the run was suspended, which must not count as
/// silence.
const LONGEST_TICK: Duration = Duration::from_millis(100);
/// The time that a held client gets to end by itself. It waits for its background jobs for ever.
pub const HELD_PATIENCE: Duration = Duration::from_secs(3);

pub enum Finish {
    Exited(ExitStatus),
    /// A session is paused or parked, and the command still runs.
    Held,
    Stalled,
    OutOfTime,
}

pub struct Supervisor<'a> {
    pub child: ChildTree,
    pub output: OutputRelay,
    pub sessions: Sessions<'a>,
    pub forwarder: &'a mut Forwarder,
}

/// The signs of life at one moment.
struct SignsOfLife {
    processes: Processes,
    taken: Instant,
    taken_on: SystemTime,
}

impl SignsOfLife {
    fn take() -> Self {
        Self { processes: Processes::read(), taken: Instant::now(), taken_on: SystemTime::now() }
    }
}

impl Supervisor<'_> {
    pub fn watch(&mut self, stall: Duration, deadline: Option<Instant>) -> io::Result<Finish> {
        let mut sample = SignsOfLife::take();
        let mut listened = Instant::now();
        let mut silence = Duration::ZERO;
        loop {
            let tick = Instant::now();
            self.forwarder.pass_to(self.child.pid());
            if let Some(status) = self.child.status()? {
                return Ok(Finish::Exited(status));
            }
            let sample_is_due = sample.taken.elapsed() >= MAX_SAMPLE.min(stall / SAMPLES_PER_STALL);
            if sample_is_due || listened.elapsed() >= LISTEN_EVERY {
                listened = Instant::now();
                if self.sessions.listen() {
                    silence = Duration::ZERO;
                }
                if self.end_lingering_clients() {
                    return Ok(Finish::Held);
                }
            }
            if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                return Ok(Finish::OutOfTime);
            }
            if sample_is_due {
                let earlier = std::mem::replace(&mut sample, SignsOfLife::take());
                if self.shows_life(&earlier, &sample) {
                    silence = Duration::ZERO;
                } else if silence >= stall {
                    let is_held = self.sessions.latest_is_held();
                    return Ok(if is_held { Finish::Held } else { Finish::Stalled });
                }
            }
            thread::sleep(TICK);
            silence += tick.elapsed().min(LONGEST_TICK);
        }
    }

    fn shows_life(&mut self, earlier: &SignsOfLife, now: &SignsOfLife) -> bool {
        let own = std::process::id();
        self.output.is_flowing()
            || self.sessions.transcripts_grew(earlier.taken_on)
            || now.processes.is_busy(&earlier.processes, own, &self.sessions.clients())
    }

    /// A script goes on when its client has been ended. Says whether the whole command must end.
    fn end_lingering_clients(&mut self) -> bool {
        for client in self.sessions.lingering(HELD_PATIENCE) {
            let Some(pid) = client.filter(|pid| *pid != self.child.pid()) else { return true };
            if Processes::read().descends_from(pid, std::process::id()) {
                processes::end_tree(pid);
            }
        }
        false
    }
}
