//! The loops that a replay finds, joined with those that the hook logged at the time.

use crate::engine::{Ending, Entry, IDLE_SECONDS, Scope};
use crate::replay::{Effort, Found};

pub struct PastLoop {
    pub entry: Entry,
    pub project: String,
    pub was_logged: bool,
    /// Its session or its log has other incidents too.
    pub is_one_of_several: bool,
    /// `None` when only the log knows of it.
    pub replayed: Option<Found>,
}

impl PastLoop {
    pub(super) fn replayed(found: Found, project: String, now: u64) -> Self {
        let mut entry = found.entry.clone();
        // A stuck schedule stays so, however long it is until its next run.
        let can_lapse = entry.rule.scope() != Scope::Project;
        if can_lapse && now.saturating_sub(found.last_round_at) > IDLE_SECONDS {
            entry.end(Ending::Lapsed);
        }
        Self { was_logged: false, replayed: Some(found), ..Self::logged(entry, project) }
    }

    pub(super) fn logged(entry: Entry, project: String) -> Self {
        Self { entry, project, was_logged: true, is_one_of_several: false, replayed: None }
    }

    pub fn task(&self) -> &str {
        self.replayed.as_ref().map_or("", |found| &found.task)
    }

    /// From its first round to its last.
    pub fn effort(&self) -> Effort {
        self.replayed.iter().flat_map(|found| [found.spent_before, found.spent_after]).sum()
    }

    /// Whether two loops can be one. The hook and a replay give a loop different ids and times.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        let (own, theirs) = (&self.entry, &other.entry);
        // Stuck runs belong to their project, and are logged under the latest one's session.
        if own.rule.scope() == Scope::Project {
            return own.rule == theirs.rule && self.project == other.project;
        }
        let is_alike = own.rule == theirs.rule && (own.rule.is_wide() || own.call == theirs.call);
        own.session_id == theirs.session_id && (is_alike || self.fired_with(other))
    }

    fn fired_with(&self, other: &Self) -> bool {
        self.entry.tool_use_id.is_some() && self.entry.tool_use_id == other.entry.tool_use_id
    }
}

/// Makes one loop of each pair that is alike. Where there is a choice, those that fired at one call
/// are paired first, and then the nearest in time. The log's entry is kept, since only the log
/// knows that a loop was blocked, parked or dismissed.
pub(super) fn join(mut logged: Vec<PastLoop>, replayed: Vec<PastLoop>) -> Vec<PastLoop> {
    let mut pairs = Vec::new();
    for (in_log, one) in logged.iter().enumerate() {
        for (in_replay, other) in replayed.iter().enumerate().filter(|(_, it)| one.is_like(it)) {
            let distance = (!one.fired_with(other), one.entry.at.abs_diff(other.entry.at));
            pairs.push((distance, in_log, in_replay));
        }
    }
    pairs.sort_unstable();
    let mut unpaired: Vec<_> = replayed.into_iter().map(Some).collect();
    for (_, in_log, in_replay) in pairs {
        if logged[in_log].replayed.is_none() {
            logged[in_log].replayed = unpaired[in_replay].take().and_then(|past| past.replayed);
        }
    }
    logged.extend(unpaired.into_iter().flatten());
    logged
}
