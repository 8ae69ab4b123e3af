//! Keeps a session and its project's day within their budgets.

use super::park;
use crate::engine::budget::{Budget, Level};
use crate::engine::decision::{Context, Decision, RunStage};
use crate::engine::entry::{Alert, Ending};
use crate::engine::event::Presence;
use crate::engine::record::Starter;
use crate::engine::session::Session;
use crate::engine::settings::{Mode, Settings};
use crate::engine::spending::Day;
use crate::engine::words::signed;

pub fn check_session(session: &mut Session, context: &Context, decision: &mut Decision) {
    session.spending.meter(Budget::Agents).total = session.rules.respawn.started;
    for budget in [Budget::Calls, Budget::Tokens, Budget::Dollars, Budget::Agents] {
        check(session, budget, context, decision);
    }
}

/// Adds the session's spending to its project's day, and checks the daily budgets.
pub fn check_day(session: &mut Session, day: &mut Day, context: &Context, decision: &mut Decision) {
    session.spending.settle_with(day, context.now);
    let last = decision.runs.last().map(|report| (report.stage, report.run.starter));
    if let Some((RunStage::Starting, starter)) = last
        && (starter == Starter::Timer || context.presence == Presence::Absent)
    {
        decision.refusal = refusal(day, context.settings, context.now);
    }
    // A run that is over, or that never starts, leaves nothing to park.
    if decision.refusal.is_none() && session.runs.current.is_some() {
        for budget in Budget::DAILY {
            check(session, budget, context, decision);
        }
    }
}

/// Why no unattended run may start now, if a daily budget is spent.
pub fn refusal(day: &Day, settings: &Settings, now: u64) -> Option<String> {
    if !settings.enabled || settings.mode == Mode::Observe {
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
    let meter = session.spending.meter(budget);
    let used = meter.total.saturating_sub(meter.granted_at);
    let level = limit.map_or(Level::Within, |limit| budget.level(used, limit));
    let has_risen = level > std::mem::replace(&mut meter.level, level);
    // A session that is still making calls is not parked, so it is parked again each time.
    let parks = level == Level::Spent && context.settings.mode != Mode::Observe;
    let raised = meter.alert.take_if(|_| level < Level::Spent || parks);
    if level < Level::Spent && raised.is_some() {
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
        decision.person.push(signed(&format!("{summary}.")));
    }
    if level < Level::Spent {
        return;
    }
    let alert = match session.incidents.iter_mut().find(|open| Some(open.entry.id) == raised) {
        Some(open) => {
            open.entry.summary = summary;
            park::now(&mut open.entry, decision);
            decision.updated.push(open.entry.clone());
            open.entry.id
        }
        None => park::raise(session, Alert::Budget, summary, parks, context.now, decision),
    };
    session.spending.meter(budget).alert = Some(alert);
}
