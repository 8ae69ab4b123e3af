//! How each recent session stands, from one look to the next.

use std::collections::HashMap;
use std::path::Path;
use std::time::{Duration, SystemTime};

use super::open::Overview;
use crate::engine::units::show_duration;
use crate::engine::{Activity, Session};
use crate::host;
use crate::host::transcript::{TokenMeter, subagent_files};
use crate::store::Store;
use crate::system::{self, processes::Processes};

/// The silence after which `run` and `watch` call a session stalled, unless told otherwise.
pub const DEFAULT_STALL: &str = "15m";
/// A session that has been silent for longer drops out of view, unless it is parked.
const IN_VIEW_SECONDS: u64 = 12 * 60 * 60;

/// The worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SessionState {
    Stalled,
    Parked,
    Looping,
    Working,
    Waiting,
    Gone,
}

impl SessionState {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn is_bad(self) -> bool {
        self <= Self::Looping
    }
}

pub struct WatchedSession {
    pub session: Session,
    /// The agent that is looping, or else the one that was active last.
    pub agent: String,
    pub state: SessionState,
    /// Its state differs from that at the last look.
    pub changed: bool,
    /// The seconds since its last sign of life.
    pub idle: u64,
    pub tokens: u64,
}

pub struct Watcher {
    stall: Duration,
    /// By the name of the session's files.
    last_looks: HashMap<String, LastLook>,
    processes: Processes,
}

#[derive(Default)]
struct LastLook {
    meter: TokenMeter,
    busy_at: u64,
    state: Option<SessionState>,
}

impl Watcher {
    /// A working session counts as stalled after `stall` with no sign of life.
    pub fn new(stall: Duration) -> Self {
        Self { stall, last_looks: HashMap::new(), processes: Processes::read() }
    }

    /// The worst first.
    pub fn look(&mut self, store: &Store, now: u64) -> Vec<WatchedSession> {
        let earlier = std::mem::replace(&mut self.processes, Processes::read());
        let mut watched = Vec::new();
        for files in store.sessions() {
            let is_parked = store.parked_by_name(files.name.clone()).is_some();
            let written_at = files.written_at().map_or(0, system::seconds);
            if (is_parked || now.saturating_sub(written_at) < IN_VIEW_SECONDS)
                && let Some(session) = files.read()
            {
                watched.push(self.follow(files.name, session, is_parked, &earlier, now));
            }
        }
        watched.sort_by_key(|each| (each.state, each.idle));
        watched
    }

    fn follow(
        &mut self,
        name: String,
        session: Session,
        is_parked: bool,
        earlier: &Processes,
        now: u64,
    ) -> WatchedSession {
        let last = self.last_looks.entry(name).or_default();
        if session.pid.is_some_and(|pid| self.processes.is_busy(earlier, pid, &[])) {
            last.busy_at = now;
        }
        let grew_at = transcript_grew(&session).map_or(0, system::seconds);
        let idle = now.saturating_sub(session.active_at.max(last.busy_at).max(grew_at));
        let overview = Overview::of(std::slice::from_ref(&session), &[], now);
        let looping = overview.open_loops().next();
        let is_gone = session.activity == Activity::Ended
            || session.pid.is_some_and(|pid| !self.processes.may_be_alive(pid));
        let state = match session.activity {
            _ if is_parked => SessionState::Parked,
            _ if is_gone => SessionState::Gone,
            Activity::Working if Duration::from_secs(idle) >= self.stall => SessionState::Stalled,
            _ if looping.is_some() => SessionState::Looping,
            Activity::Working => SessionState::Working,
            _ => SessionState::Waiting,
        };
        let agent = looping
            .map(|streak| streak.entry.label.clone())
            .or_else(|| Some(session.agents.last()?.label()))
            .unwrap_or_else(|| session.client.agent.clone());
        let reading = last.meter.advance(
            host::stored(&session.client.host),
            Path::new(&session.transcript),
            None,
            Vec::new,
            &Default::default(),
            session.active_at,
        );
        let changed = last.state.replace(state) != Some(state);
        WatchedSession { session, agent, state, changed, idle, tokens: reading.total.tokens }
    }
}

/// When one of the session's transcripts last grew, which is a sign of life between hook events.
pub fn transcript_grew(session: &Session) -> Option<SystemTime> {
    let main = Path::new(&session.transcript);
    let written_at = main.metadata().and_then(|found| found.modified()).ok();
    let mut files = subagent_files(host::stored(&session.client.host), main, written_at);
    files.push(main.to_owned());
    files.iter().filter_map(|file| file.metadata().ok()?.modified().ok()).max()
}

pub fn stall_summary(seconds: u64) -> String {
    format!("the run stalled, with no sign of life for {}", show_duration(seconds.max(1)))
}
