//! Keeps a session and its project's day within their budgets. Whoever sets one has asked to be
//! stopped, so they hold in every mode.

use super::park;
use crate::engine::budget::{Budget, Level};
use crate::engine::call::Hash;
use crate::engine::decision::{Context, Decision, RunStage};
use crate::engine::entry::{Alert, Ending};
use crate::engine::event::Presence;
use crate::engine::record::Starter;
use crate::engine::session::Session;
use crate::engine::settings::Settings;
use crate::engine::spending::Day;
use crate::engine::words::signed;

pub fn check_session(session: &mut Session, context: &Context, decision: &mut Decision) {
    session.spending.agents.total = session.rules.respawn.started;
    for budget in Budget::OF_SESSION {
        check(session, budget, context, decision);
    }
}

/// A launch may be reported only when its subagent has finished, so one counts from its first call.
pub fn admit_agent(session: &mut Session, id: &str, context: &Context, decision: &mut Decision) {
    if context.settings.budget(Budget::Agents).is_some() {
        session.rules.respawn.note_agent(Hash::of(id), context.now);
        session.spending.agents.total = session.rules.respawn.started;
        check(session, Budget::Agents, context, decision);
    }
}

/// Adds the session's spending to its project's day, and checks the daily budgets.
pub fn check_day(session: &mut Session, day: &mut Day, context: &Context, decision: &mut Decision) {
    session.spending.settle_with(day, context.now);
    if decision.refusal.is_none() && starts_unattended_run(context, decision) {
        decision.refusal = refusal(day, context.settings, context.now);
    }
    // A run that is over, or that never starts, leaves nothing to park.
    if decision.refusal.is_none() && session.runs.current.is_some() {
        for budget in Budget::DAILY {
            check(session, budget, context, decision);
        }
    }
}

pub fn starts_unattended_run(context: &Context, decision: &Decision) -> bool {
    decision.runs.last().is_some_and(|update| {
        update.stage == RunStage::Starting
            && (update.run.starter == Starter::Timer || context.presence == Presence::Absent)
    })
}

/// Why no unattended run may start now, if a daily budget is spent.
pub fn refusal(day: &Day, settings: &Settings, now: u64) -> Option<String> {
    if !settings.enabled {
        return None;
    }
    Some(format!(
        "{}, so this run was not started. Runs go on once enough of that is 24 hours old, or \
        after `retry-breaker resume`.",
        day.overrun(settings, now)?
    ))
}

fn check(session: &mut Session, budget: Budget, context: &Context, decision: &mut Decision) {
    let limit = context.settings.budget(budget);
    let Some(meter) = session.spending.meter(budget) else { return };
    let used = meter.used();
    let level = limit.map_or(Level::Within, |limit| budget.level(used, limit));
    let has_risen = level > std::mem::replace(&mut meter.level, level);
    // A call after the budget is spent means that the session was released, so it is parked again.
    let parks = level == Level::Spent;
    let raised = meter.alert.take();
    if !parks && raised.is_some() {
        session.close_incidents(|alert| Some(alert.id) == raised, Ending::Lapsed, decision);
    }
    let Some(limit) = limit.filter(|_| has_risen || parks) else { return };
    let mut summary = budget.summary(used, limit);
    if let Some(model) = session.spending.unpriced_model.as_ref().filter(|_| budget.is_money()) {
        summary += &format!(", with the unknown model {model} priced as the dearest");
    }
    let advice = "Bring the work to a safe stop, and say what is left to do.";
    decision.model.push(signed(&format!("{summary}. {advice}")));
    if !parks {
        return decision.person.push(signed(&format!("{summary}.")));
    }
    let alert = match session.incidents.iter_mut().find(|open| Some(open.entry.id) == raised) {
        Some(open) => {
            open.entry.summary = summary;
            park::now(&mut open.entry, decision);
            decision.updated.push(open.entry.clone());
            open.entry.id
        }
        None => park::raise(session, Alert::Budget, summary, true, context.now, decision),
    };
    if let Some(meter) = session.spending.meter(budget) {
        meter.alert = Some(alert);
    }
}
