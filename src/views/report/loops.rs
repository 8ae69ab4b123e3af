//! The loops that a replay finds, joined with those that the hook logged at the time.

use crate::engine::{Cause, Ending, Entry, IDLE_SECONDS, Scope};
use crate::replay::{Effort, Found};

/// The totals count older ones too, and `replay` lists them.
const MAX_LOOPS: usize = 200;
/// In seconds. The hook notes the time when it runs, and a transcript when a result arrived.
pub const CLOCK_SLACK: u64 = 60;

pub struct PastLoop {
    pub entry: Entry,
    pub project: String,
    pub was_logged: bool,
    /// Its session has other incidents too.
    pub shares_session: bool,
    /// `None` when only the log knows of it.
    pub replayed: Option<Found>,
}

impl PastLoop {
    /// Only the log knows that a loop was blocked, parked or dismissed.
    pub(super) fn replayed(found: Found, logged: Option<Entry>, now: u64) -> Self {
        let was_logged = logged.is_some();
        let mut entry = found.entry.clone();
        match logged {
            Some(logged) => entry = logged,
            // A stuck schedule stays so, however long it is until its next run.
            None if entry.rule.scope() == Scope::Project => {}
            None if now.saturating_sub(found.last_round_at) > IDLE_SECONDS => {
                entry.end(Ending::Lapsed);
            }
            None => {}
        }
        Self {
            entry,
            project: String::new(),
            was_logged,
            shares_session: false,
            replayed: Some(found),
        }
    }

    pub(super) fn logged(entry: Entry) -> Self {
        Self {
            entry,
            project: String::new(),
            was_logged: true,
            shares_session: false,
            replayed: None,
        }
    }

    pub fn task(&self) -> &str {
        self.replayed.as_ref().map_or("", |found| &found.task)
    }

    /// From its first round to its last.
    pub fn effort(&self) -> Effort {
        self.replayed.iter().flat_map(|found| [found.spent_before, found.spent_after]).sum()
    }
}

/// The hook and a replay give one loop different ids, and times that are a little apart.
pub fn is_same(logged: &Entry, found: &Found, project_of: &dyn Fn(&str) -> String) -> bool {
    let replayed = &found.entry;
    // Stuck runs belong to their project, and are logged under the latest one's session.
    let is_of_project = logged.rule.scope() == Scope::Project
        && project_of(&replayed.project) == project_of(&logged.project);
    if logged.session_id != replayed.session_id && !is_of_project {
        return false;
    }
    let while_it_lasted = (replayed.at.saturating_sub(CLOCK_SLACK)
        ..=found.last_round_at + CLOCK_SLACK)
        .contains(&logged.at);
    let is_alike =
        logged.rule == replayed.rule && (logged.rule.is_wide() || logged.call == replayed.call);
    let at_one_call = logged.tool_use_id.is_some() && logged.tool_use_id == replayed.tool_use_id;
    is_alike && while_it_lasted || at_one_call && matches!(logged.rule, Cause::Loop(_))
}

#[derive(Default)]
pub struct Loops(Vec<PastLoop>);

impl Loops {
    pub fn add(&mut self, past: PastLoop) {
        let place = self.0.partition_point(|known| known.entry.at > past.entry.at);
        self.0.insert(place, past);
        self.0.truncate(MAX_LOOPS);
    }

    pub fn finish(self) -> Vec<PastLoop> {
        self.0
    }
}
