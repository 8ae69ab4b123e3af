//! The settings, and what is open in every session and project.

use std::cmp::Reverse;

use rayon::prelude::*;
use serde::Serialize;

use super::open::{Overview, all_projects};
use crate::engine::quota::Quota;
use crate::engine::{Alert, Cause, Entry, LiveStreak, Mode, Session, Settings};
use crate::store::pause::{Pause, Scope};
use crate::store::{HookError, Store};

/// How long tripwires, missed heartbeats and the service's errors stay in view.
const RECENT_SECONDS: u64 = 24 * 60 * 60;
const MAX_RECENT: usize = 10;

#[derive(Serialize)]
pub struct Status {
    pub enabled: bool,
    pub mode: Mode,
    pub threshold: u32,
    pub paused: Vec<Paused>,
    /// Open loops first, and the newest first.
    pub streaks: Vec<LiveStreak>,
    /// Open stalls and spent budgets, and recent tripwires and missed heartbeats.
    pub alerts: Vec<Entry>,
    pub api_errors: Vec<ApiError>,
    /// Each account's last reading.
    pub quota: Vec<Quota>,
    pub hook_errors: Vec<HookError>,
}

#[derive(Serialize)]
pub struct Paused {
    path: String,
    reason: String,
    /// Set for a parked session.
    session_id: Option<String>,
    #[serde(skip)]
    pub pause: Pause,
}

#[derive(Serialize)]
pub struct ApiError {
    pub project: String,
    pub host: String,
    pub session_id: String,
    pub error: String,
    pub at: u64,
}

impl Status {
    /// `switches` are the `PAUSED` files of the project in question.
    pub fn gather(store: &Store, switches: Vec<Pause>, settings: &Settings, now: u64) -> Self {
        let is_recent = |at: u64| now.saturating_sub(at) < RECENT_SECONDS;
        let notable: Vec<_> = store.notable_sessions().collect();
        let sessions: Vec<_> = notable.par_iter().filter_map(|files| files.read()).collect();
        let Overview { mut streaks, mut alerts, .. } =
            Overview::of(&sessions, &all_projects(store), now);
        streaks.sort_by_key(|streak| Reverse((streak.open, streak.entry.at)));
        let events = store.incidents().into_iter().filter(is_single_event);
        alerts.extend(events.filter(|entry| is_recent(entry.at)).take(MAX_RECENT));
        let pauses = switches.into_iter().chain(store.all_parked());
        let api_errors = sessions.into_iter().filter_map(ApiError::of);
        Self {
            enabled: settings.enabled,
            mode: settings.mode,
            threshold: settings.threshold,
            paused: pauses.map(|pause| Paused::of(pause, store)).collect(),
            streaks,
            alerts,
            api_errors: api_errors.filter(|error| is_recent(error.at)).collect(),
            quota: store.quotas(now),
            hook_errors: store.recent_errors(now),
        }
    }
}

/// Tripwires and missed heartbeats are over as soon as they happen, so only the log has them.
fn is_single_event(entry: &Entry) -> bool {
    matches!(entry.rule, Cause::Tripwire(_) | Cause::Session(Alert::Heartbeat))
}

impl Paused {
    fn of(pause: Pause, store: &Store) -> Self {
        let session_id = match &pause.scope {
            Scope::Session(name) => {
                let session = store.session_named(name.clone()).read();
                Some(session.map_or(name.clone(), |session| session.id))
            }
            Scope::Project | Scope::Global => None,
        };
        Self { path: pause.shown_path(), reason: pause.reason.clone(), session_id, pause }
    }
}

impl ApiError {
    fn of(session: Session) -> Option<Self> {
        Some(Self {
            error: session.api_error?,
            project: session.project,
            host: session.client.host,
            session_id: session.id,
            at: session.active_at,
        })
    }
}
