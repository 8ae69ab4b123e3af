//! The worst that is open, as `check` reports it.

use serde::Serialize;

use super::open::Overview;
use crate::engine::quota::Quota;
use crate::engine::text::counted;
use crate::engine::{Alert, Budget, Cause, LiveStreak, ProjectHistory, Session, Settings, words};
use crate::store::pause::{Pause, Scope};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Health {
    Fine,
    Loop,
    Budget,
    /// The model's API ended a run.
    ApiError,
    Refused,
    Parked,
    Paused,
    Stalled,
    /// No run came when one was expected.
    Stale,
}

impl Health {
    pub fn name(self) -> String {
        match self {
            Self::ApiError => "api-error".to_owned(),
            _ => format!("{self:?}").to_lowercase(),
        }
    }

    /// The exit code. A higher one is worse.
    fn code(self) -> u8 {
        match self {
            Self::Fine => 0,
            Self::Loop | Self::Budget | Self::ApiError => 3,
            Self::Refused | Self::Parked | Self::Paused => 4,
            Self::Stalled | Self::Stale => 5,
        }
    }
}

#[derive(Serialize)]
pub struct Assessment {
    /// The exit code.
    pub code: u8,
    #[serde(rename = "state")]
    pub health: Health,
    pub reason: String,
}

impl Default for Assessment {
    fn default() -> Self {
        let reason = "no loop is open and nothing is paused".to_owned();
        Self { code: 0, health: Health::Fine, reason }
    }
}

impl Assessment {
    /// Of two with the same code, the one added later stands. Says whether this one does.
    pub fn add(&mut self, health: Health, reason: String) -> bool {
        let stands = health.code() >= self.code;
        if stands {
            *self = Self { code: health.code(), health, reason };
        }
        stands
    }

    pub fn add_session(&mut self, session: &Session, settings: &Settings, now: u64) {
        let overview = Overview::of(std::slice::from_ref(session), &[], now);
        for streak in overview.open_loops().rev() {
            self.add(Health::Loop, words::one_line(&streak.entry));
        }
        for alert in overview.alerts {
            if alert.rule == Cause::Session(Alert::Stall) {
                self.add(Health::Stalled, alert.summary);
            } else if session.spending.is_over(settings) {
                // Otherwise the budget has been raised since, or was the day's or the quota.
                self.add(Health::Budget, alert.summary);
            }
        }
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
        let streaks = Overview::of(&[], std::slice::from_ref(history), now).streaks;
        for streak in streaks.into_iter().rev() {
            if job.is_none() || streak.entry.job.as_deref() == job {
                self.add_stuck_runs(streak, settings);
            }
        }
        if let Some(overrun) = history.day.overrun(settings, now) {
            self.add(Health::Budget, overrun);
        }
    }

    pub fn add_stuck_runs(&mut self, streak: LiveStreak, settings: &Settings) {
        let is_off = matches!(streak.entry.rule, Cause::Loop(rule) if !settings.applies(rule));
        if settings.enabled && !is_off && !streak.dismissed {
            self.add(Health::Loop, words::one_line(&streak.entry));
        }
    }

    /// Other sessions that are parked do not change the exit code, but the reason names them.
    pub fn mention_parked(&mut self, others: usize) {
        if self.health == Health::Fine && others > 0 {
            let parked = counted(others, "other session");
            let verb = if others == 1 { "is" } else { "are" };
            self.reason =
                format!("no loop is open, but {parked} {verb} parked: see `retry-breaker status`");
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
            _ => self.add(Health::Paused, pause.describe().replacen("paused by ", "", 1)),
        };
    }
}
