//! Joins what sessions have open with what their projects have.

use crate::engine::{Entry, LiveStreak, ProjectHistory, Session, shown_id};
use crate::store::pause::{Pause, Scope};
use crate::store::{Project, Store};

#[derive(Default)]
pub struct Overview {
    pub pauses: Vec<Pause>,
    /// The sessions' streaks, and then the projects'.
    pub streaks: Vec<LiveStreak>,
    /// Stalls and spent budgets.
    pub alerts: Vec<Entry>,
}

impl Overview {
    pub fn of(sessions: &[Session], projects: &[ProjectHistory], now: u64) -> Self {
        let of_sessions = sessions.iter().flat_map(|session| session.streaks(now));
        let of_projects =
            projects.iter().flat_map(ProjectHistory::incidents).map(|open| open.as_streak());
        Self {
            pauses: Vec::new(),
            streaks: of_sessions.chain(of_projects).collect(),
            alerts: sessions.iter().flat_map(|session| session.alerts().cloned()).collect(),
        }
    }

    /// One session, with those of its project's loops in which it was the latest to take part.
    pub fn of_session(store: &Store, project: &Project, session_id: &str, now: u64) -> Self {
        let files = store.session(session_id);
        let session = if files.is_notable() { files.read() } else { None };
        let history = store.history(project).read();
        let mut overview = Self::of(session.as_slice(), history.as_slice(), now);
        let own_id = shown_id(session_id);
        overview.streaks.retain(|streak| streak.entry.session_id == own_id);
        overview.pauses.extend(store.parked(session_id));
        overview
    }

    /// The streaks that have crossed their threshold, and that the person has not dismissed.
    pub fn open_loops(&self) -> impl DoubleEndedIterator<Item = &LiveStreak> {
        self.streaks.iter().filter(|streak| streak.open && !streak.dismissed)
    }

    pub fn is_parked(&self) -> bool {
        self.pauses.iter().any(|pause| matches!(pause.scope, Scope::Session(_)))
    }
}

/// The history of every project in the store.
pub(super) fn all_projects(store: &Store) -> Vec<ProjectHistory> {
    store.histories().filter_map(|files| files.read()).collect()
}
