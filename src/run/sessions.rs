//! The run's sessions, as their hooks report them.

use std::time::{Duration, Instant, SystemTime};

use crate::engine::{Ending, Entry, Session, words};
use crate::render::terminal::short_id;
use crate::store::{RunFeed, RunReport, Store, current_run};
use crate::system::processes::Processes;
use crate::views::overview::Overview;
use crate::views::overview::watch::transcript_grew;
use crate::workspace::Workspace;

pub struct Sessions<'a> {
    workspace: &'a Workspace,
    store: &'a Store,
    feed: RunFeed,
    /// The one that reported last is last.
    known: Vec<KnownSession>,
}

#[derive(Default)]
struct KnownSession {
    id: String,
    /// The process that its hooks named last.
    named_pid: Option<u32>,
    /// That process, unless it is none of this run's: a variable can be inherited from outside.
    client: Option<u32>,
    /// Why a hook stopped it, if one did.
    stopped: Option<String>,
    held_since: Option<Instant>,
    /// Its client has been ended for lingering, or had ended already.
    is_client_ended: bool,
}

/// A session that has ended inside a loop, or was parked in one.
pub struct Stuck {
    pub session: Session,
    pub entry: Entry,
}

impl<'a> Sessions<'a> {
    pub fn new(workspace: &'a Workspace, store: &'a Store, feed: RunFeed) -> Self {
        Self { workspace, store, feed, known: Vec::new() }
    }

    /// Says whether any hook has reported since the last call.
    pub fn listen(&mut self) -> bool {
        let news = self.feed.news();
        let any = !news.is_empty();
        for report in news {
            // This run may have been started inside another, which must hear of its sessions too.
            if let Some(outer_run) = current_run() {
                let _ = self.store.report_to_run(&outer_run, &report);
            }
            self.add(report);
        }
        any
    }

    fn add(&mut self, report: RunReport) {
        let mut session = match self.known.iter().position(|known| known.id == report.session_id) {
            Some(at) => self.known.remove(at),
            None => KnownSession { id: report.session_id, ..KnownSession::default() },
        };
        if session.named_pid != report.pid {
            let processes = Processes::read();
            session.named_pid = report.pid;
            session.client = report.pid.filter(|pid| {
                !processes.may_be_alive(*pid) || processes.descends_from(*pid, std::process::id())
            });
            session.held_since = None;
            session.is_client_ended = false;
        }
        session.stopped = report.paused.or(session.stopped);
        // After a fresh start one client has had several sessions, and belongs to the latest only.
        for other in self.known.iter_mut().filter(|other| other.client == session.client) {
            other.client = None;
            other.named_pid = None;
        }
        self.known.push(session);
    }

    /// A `run --attempts` inside this run has moved on from these, so they decide nothing here.
    pub fn forget_earlier_attempts(&mut self) {
        let states = self.known.iter().filter_map(|known| self.store.session(&known.id).read());
        let earlier: Vec<String> = states.flat_map(|state| state.runs.earlier_attempts).collect();
        self.known.retain(|known| !earlier.contains(&known.id));
    }

    pub fn latest(&self) -> Option<&str> {
        self.known.last().map(|session| session.id.as_str())
    }

    pub fn made_a_call(&self) -> bool {
        let mut states = self.known.iter().filter_map(|known| self.store.session(&known.id).read());
        states.any(|state| state.agents.iter().any(|agent| agent.steps > 0))
    }

    /// The clients' own processes, which use some processor time even while nothing happens.
    pub fn clients(&self) -> Vec<u32> {
        self.known.iter().filter_map(|session| session.client).collect()
    }

    pub fn transcripts_grew(&self, since: SystemTime) -> bool {
        self.known
            .iter()
            .filter_map(|session| transcript_grew(&self.store.session(&session.id).read()?))
            .any(|grew| grew > since && grew <= SystemTime::now())
    }

    fn is_held(&self, session: &KnownSession) -> bool {
        self.store.parked(&session.id).is_some()
            || (session.stopped.is_some() && !self.workspace.switches().is_empty())
    }

    pub fn latest_is_held(&self) -> bool {
        self.known.last().is_some_and(|session| self.is_held(session))
    }

    /// The clients of the sessions that have been held for this long, each once. They can do
    /// nothing more, but may still be waiting for something. `None` stands for one whose process is
    /// unknown.
    pub fn lingering(&mut self, patience: Duration) -> Vec<Option<u32>> {
        let mut lingering = Vec::new();
        for at in 0..self.known.len() {
            let session = &self.known[at];
            // A command that has gone on to another session is left to it.
            let can_be_ended = session.client.is_some() || at + 1 == self.known.len();
            let is_held = can_be_ended && !session.is_client_ended && self.is_held(session);
            let session = &mut self.known[at];
            if !is_held {
                session.held_since = None;
            } else if session.held_since.get_or_insert_with(Instant::now).elapsed() > patience {
                session.is_client_ended = true;
                lingering.push(session.client);
            }
        }
        lingering
    }

    /// The open loop of a parked session, or else of the last one to report. A script that went on
    /// to another session has dealt with the earlier ones itself.
    pub fn stuck(&self) -> Option<Stuck> {
        let is_parked = |session: &&KnownSession| self.store.parked(&session.id).is_some();
        let parked = self.known.iter().rfind(is_parked);
        let session = self.store.session(&parked.or(self.known.last())?.id).read()?;
        let overview = Overview::of(std::slice::from_ref(&session), &[], session.active_at);
        let entry = overview.open_loops().rev().max_by_key(|it| it.entry.ended)?.entry.clone();
        Some(Stuck { session, entry })
    }

    /// Whether a pause or a refusal, and not a loop of its own, stopped one of the sessions.
    pub fn was_stopped_from_outside(&self) -> bool {
        self.known.iter().any(|it| it.stopped.is_some() && self.store.parked(&it.id).is_none())
    }

    /// What to tell the person, if a hook kept the run from finishing its work.
    pub fn why_halted(&self) -> Option<String> {
        let parked = |session: &KnownSession| {
            let description = self.store.parked(&session.id)?.describe();
            Some(format!("{description}\n{}", card_hint(&session.id)))
        };
        let cut_short = |session: &KnownSession| {
            let state = self.store.session(&session.id).read()?;
            let streaks = state.streaks(crate::system::now()).into_iter();
            let mut denied = streaks.filter(|streak| streak.entry.ended == Ending::Blocked);
            let looped = denied.find(|streak| !streak.dismissed)?;
            let product = crate::host::stored(&state.client.host).product();
            Some(words::one_line(&looped.entry)).filter(|_| product.ends_loops_in_silence)
        };
        let latest_first = || self.known.iter().rev();
        latest_first().find_map(parked).or_else(|| {
            let stopped = latest_first().find_map(|session| session.stopped.clone());
            let cause = stopped.or_else(|| cut_short(self.known.last()?))?;
            Some(format!("the run was stopped: {cause}"))
        })
    }
}

pub fn card_hint(session_id: &str) -> String {
    format!("For a recovery card, run `retry-breaker card {}`.", short_id(session_id))
}
