//! Keeps unattended runs within a share of the subscription's quota, and tells a person once.

use super::park;
use crate::engine::budget::Budget;
use crate::engine::decision::{Context, Decision};
use crate::engine::entry::Alert;
use crate::engine::event::{Event, Kind, Presence};
use crate::engine::quota::Quota;
use crate::engine::session::Session;
use crate::engine::settings::Settings;
use crate::engine::spending::Readings;
use crate::engine::words::signed;

/// A reading may lag a request behind, but not this many calls.
const CALLS_BEFORE_A_READING: u64 = 8;

/// Why no unattended run may start now, by the account's last reading.
pub fn refusal(quota: Option<&Quota>, settings: &Settings, now: u64) -> Option<String> {
    let limit = settings.budget(Budget::Quota).filter(|_| settings.enabled)?;
    let overrun = quota?.spent(limit, now)?.overrun(limit, now);
    Some(format!("{overrun}, so this run was not started. Runs go on after that reset."))
}

/// Takes in the reading that came with an event, or that none came.
pub fn check(
    session: &mut Session,
    event: &Event,
    quota: Option<&Quota>,
    context: &Context,
    decision: &mut Decision,
) {
    let Some(limit) = context.settings.budget(Budget::Quota) else { return };
    let is_unattended = context.presence == Presence::Absent;
    let is_finished = matches!(&event.kind, Kind::TurnEnded(turn) if !turn.forced);
    let readings = &mut session.spending.quota_readings;
    let Some(quota) = quota else {
        let is_overdue = is_finished || session.spending.calls.total >= CALLS_BEFORE_A_READING;
        if is_unattended && is_overdue && *readings == Readings::Awaited {
            *readings = Readings::Missing;
            decision.person.push(signed(&format!("{NO_READING}.")));
            decision.errors.push(NO_READING.to_owned());
        }
        return;
    };
    let spent = quota.spent(limit, context.now);
    let was_told = *readings == Readings::Over;
    *readings = if spent.is_some() { Readings::Over } else { Readings::Within };
    let Some(window) = spent else { return };
    let summary = window.overrun(limit, context.now);
    // A run that has finished spends no more, and has not failed.
    if is_unattended && !is_finished && decision.parked.is_none() {
        park::raise(session, Alert::Budget, summary, true, context.now, decision);
    } else if !was_told {
        decision.person.push(signed(&format!("{summary}. Unattended runs wait for that reset.")));
    }
}

pub const NO_READING: &str = "budget.quota cannot be kept, as no reading of the quota came from the \
    client. That takes a subscription, and `retry-breaker run` or the band";
