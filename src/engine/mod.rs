//! From a session's calls and the settings to a decision, and its wording. Pure.

mod agent;
mod apply;
mod budget;
pub mod call;
mod circuit;
mod entry;
pub mod event;
mod gate;
pub mod glob;
mod judge;
mod pairing;
pub mod prices;
mod project;
pub(crate) mod record;
pub mod rules;
mod scope;
mod session;
mod settings;
pub mod text;
mod tripwire;
mod unanswered;
pub(crate) mod units;
mod wide;
pub mod words;

pub use agent::IDLE_SECONDS;
pub use budget::{Budget, DAY_SECONDS, Reading, Spent};
pub use circuit::{Circuit, RunStage, RunUpdate};
pub use entry::{Cause, Ending, Entry, Lapse, Tripwire};
pub use pairing::Waiting;
pub use project::ProjectHistory;
pub use session::{Activity, LiveStreak, Session, shown_id};
pub use settings::{Mode, Settings};

use crate::engine::call::{Call, Effect};
use crate::engine::event::Presence;

/// What a judgement depends on, besides the session.
pub struct Context<'a> {
    /// Seconds since 1970.
    pub now: u64,
    pub settings: &'a Settings,
    /// The folder that `scope` and `protect` are relative to.
    pub root: &'a str,
    /// Asked only about a `git push` that names no branch.
    pub on_default_branch: &'a dyn Fn() -> bool,
    pub presence: Presence,
}

/// All that follows from one event.
#[derive(Debug, Default)]
pub struct Decision {
    pub person: Vec<String>,
    pub model: Vec<String>,
    /// For the main thread's model, about a subagent.
    pub parent: Vec<String>,
    pub deny: Option<String>,
    /// The incident for which the session must be parked.
    pub parked: Option<Entry>,
    /// New incidents, to log and to notify of.
    pub opened: Vec<Entry>,
    /// Later states of incidents, to log.
    pub updated: Vec<Entry>,
    /// The calls whose outcomes were judged.
    pub judged: Vec<Call>,
    /// For the project's history.
    pub runs: Vec<RunUpdate>,
    /// Why the run that this prompt would start must not reach the model.
    pub refusal: Option<String>,
}

impl Decision {
    fn park(&mut self, entry: &mut Entry) {
        entry.end(Ending::Parked);
        self.parked = Some(entry.clone());
    }

    fn report(&mut self, mut entry: Entry) {
        entry.end(Ending::Reported);
        let denied = if entry.ended == Ending::Blocked { " It was denied." } else { "" };
        self.person.push(words::signed(&format!("{}: {}.{denied}", entry.label, entry.summary)));
        self.opened.push(entry);
    }
}

/// A call in a strip of calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Passed,
    Failed,
    Edited,
    Waited,
}

impl Mark {
    pub const LEGEND: &str = ". passed  x failed  e edited  w waited";

    pub fn of(call: &Call) -> Self {
        match call {
            _ if call.failure().is_some() => Self::Failed,
            Call { effect: Effect::Change, .. } => Self::Edited,
            Call { waits: true, .. } => Self::Waited,
            _ => Self::Passed,
        }
    }

    pub fn symbol(self) -> char {
        match self {
            Self::Passed => '.',
            Self::Failed => 'x',
            Self::Edited => 'e',
            Self::Waited => 'w',
        }
    }
}
