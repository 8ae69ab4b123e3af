//! The worst that is open, as `check` reports it.

use super::open::Overview;
use crate::engine::quota::Quota;
use crate::engine::{Alert, Budget, Cause, ProjectHistory, Session, Settings, words};
use crate::store::pause::{Pause, Scope};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Health {
    Fine,
    Loop,
    Budget,
    Parked,
    Paused,
    Stalled,
    /// No run came when one was expected.
    Stale,
}

impl Health {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// The exit code. A higher one is worse.
    pub fn code(self) -> u8 {
        match self {
            Self::Fine => 0,
            Self::Loop | Self::Budget => 3,
            Self::Parked | Self::Paused => 4,
            Self::Stalled | Self::Stale => 5,
        }
    }
}

pub struct Verdict {
    pub health: Health,
    pub reason: String,
}

impl Default for Verdict {
    fn default() -> Self {
        Self { health: Health::Fine, reason: "no loop is open and nothing is paused".to_owned() }
    }
}

impl Verdict {
    /// Of two with the same code, the one added later stands.
    pub fn add(&mut self, health: Health, reason: String) {
        if health.code() >= self.health.code() {
            *self = Self { health, reason };
        }
    }

    pub fn add_session(&mut self, session: &Session, settings: &Settings, now: u64) {
        let mut overview = Overview::of(std::slice::from_ref(session), &[], now);
        // A budget may have been raised since, and a day's or a window's is not the session's.
        if !session.spending.is_over(settings) {
            overview.alerts.retain(|alert| alert.rule != Cause::Session(Alert::Budget));
        }
        self.add_open(&overview);
    }

    /// What holds for a project, whichever session was its last, or for one named `job` in it.
    pub fn add_project(
        &mut self,
        history: &ProjectHistory,
        job: Option<&str>,
        settings: &Settings,
        now: u64,
    ) {
        if !settings.enabled {
            return;
        }
        let mut overview = Overview::of(&[], std::slice::from_ref(history), now);
        let is_off = |cause| matches!(cause, Cause::Loop(rule) if !settings.applies(rule));
        overview.streaks.retain(|streak| !is_off(streak.entry.rule));
        overview.streaks.retain(|streak| job.is_none() || streak.entry.job.as_deref() == job);
        self.add_open(&overview);
        if let Some(overrun) = history.day.overrun(settings, now) {
            self.add(Health::Budget, overrun);
        }
    }

    pub fn add_quota(&mut self, quota: &Quota, settings: &Settings, now: u64) {
        if let Some(limit) = settings.budget(Budget::Quota).filter(|_| settings.enabled)
            && let Some(window) = quota.spent(limit, now)
        {
            self.add(Health::Budget, window.overrun(limit, now));
        }
    }

    pub fn add_pause(&mut self, pause: &Pause) {
        match pause.scope {
            Scope::Session(_) => self.add(Health::Parked, pause.reason.clone()),
            Scope::Project | Scope::Global => {
                self.add(Health::Paused, pause.describe().replacen("paused by ", "", 1));
            }
        }
    }

    fn add_open(&mut self, overview: &Overview) {
        for streak in overview.open_loops().rev() {
            self.add(Health::Loop, words::one_line(&streak.entry));
        }
        for alert in &overview.alerts {
            let is_stall = alert.rule == Cause::Session(Alert::Stall);
            let health = if is_stall { Health::Stalled } else { Health::Budget };
            self.add(health, alert.summary.clone());
        }
    }
}
