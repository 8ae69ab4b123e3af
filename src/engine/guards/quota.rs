//! Keeps unattended runs within a share of the subscription's quota, and tells a person once.

use super::park;
use crate::engine::budget::Budget;
use crate::engine::decision::{Context, Decision};
use crate::engine::entry::{Alert, Entry};
use crate::engine::event::{Event, Kind, Presence};
use crate::engine::quota::{OVERRUN_OPENING, Quota};
use crate::engine::session::Session;
use crate::engine::settings::Settings;
use crate::engine::spending::Readings;
use crate::engine::words::signed;

pub const NO_READING: &str = "budget.quota cannot be kept, as no reading of the quota came from \
    the client. That takes a subscription, and `retry-breaker run` or the band";
/// A reading may lag a request behind, but not this many calls.
const CALLS_BEFORE_A_READING: u64 = 8;

/// Why no unattended run may start now, by the account's last reading.
pub fn refusal(quota: Option<&Quota>, settings: &Settings, now: u64) -> Option<String> {
    let limit = settings.budget(Budget::Quota).filter(|_| settings.enabled)?;
    let overrun = quota?.spent(limit, now)?.overrun(limit, now);
    Some(format!("{overrun}, so this run was not started. Runs go on after that reset."))
}

/// Notes whether a reading came with an event, and says once if an unattended session gets none.
pub fn note_reading(
    session: &mut Session,
    event: &Event,
    has_come: bool,
    context: &Context,
    decision: &mut Decision,
) {
    let is_overdue = is_finished(event) || session.spending.calls.total >= CALLS_BEFORE_A_READING;
    let readings = &mut session.spending.quota_readings;
    if has_come {
        *readings = Readings::Coming;
    } else if is_overdue && *readings == Readings::Awaited && context.presence == Presence::Absent {
        *readings = Readings::Missing;
        decision.person.push(signed(&format!("{NO_READING}.")));
        decision.errors.push(NO_READING.to_owned());
    }
}

pub fn check(
    session: &mut Session,
    event: &Event,
    quota: &Quota,
    context: &Context,
    decision: &mut Decision,
) {
    let Some(limit) = context.settings.budget(Budget::Quota) else { return };
    let spent = quota.spent(limit, context.now);
    let was_told = std::mem::replace(&mut session.spending.is_over_quota, spent.is_some());
    let Some(window) = spent else { return };
    let summary = window.overrun(limit, context.now);
    // A run that has finished spends no more, and has not failed.
    if context.presence == Presence::Absent && !is_finished(event) && decision.parked.is_none() {
        park::raise(session, Alert::Budget, summary, true, context.now, decision);
    } else if !was_told {
        decision.person.push(signed(&format!("{summary}. Unattended runs wait for that reset.")));
    }
}

/// Whether a spent budget's incident is about the quota.
pub fn has_raised(incident: &Entry) -> bool {
    incident.summary.starts_with(OVERRUN_OPENING)
}

fn is_finished(event: &Event) -> bool {
    matches!(&event.kind, Kind::TurnEnded(turn) if !turn.forced)
}
