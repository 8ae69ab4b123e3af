//! Whether the budgets can be kept, and leave room for a usual session.

use super::checkup::Checkup;
use crate::engine::guards::quota;
use crate::engine::prices::Money;
use crate::engine::{Budget, Readings, Session, Settings, words};
use crate::views::report::Report;
use crate::views::usage::median;
use crate::workspace::Workspace;

pub(super) fn examine(
    settings: &Settings,
    workspace: &Workspace,
    past: impl FnOnce() -> Report,
    checkup: &mut Checkup,
) {
    if settings.budgets.is_empty() {
        return;
    }
    let latest = workspace.own_sessions().unwrap_or_default().into_iter().next();
    if let Some(budget) = settings.transcript_budget()
        && latest.as_ref().is_some_and(|session| session.spending.lacks_transcript)
    {
        let fix = "let the client save its sessions, or set budget.calls instead";
        checkup.fault("budget", words::budget_not_kept(budget), fix);
    }
    if settings.budget(Budget::Quota).is_some() {
        examine_quota(latest.as_ref(), workspace, checkup);
    }
    let runs = past().sessions;
    for (&budget, &limit) in &settings.budgets {
        let amounts = runs.iter().map(|run| match budget {
            Budget::Calls => run.effort.calls,
            Budget::Tokens | Budget::DailyTokens => run.effort.tokens,
            Budget::Dollars | Budget::DailyDollars => run.effort.cost.0,
            Budget::Agents | Budget::Quota => 0,
        });
        let median = median(amounts);
        if limit < median {
            let name = budget.name();
            let double = median.saturating_mul(2);
            let roomy =
                if budget.is_money() { Money(double).dollars().ceil() as u64 } else { double };
            checkup.fault(
                "budget",
                format!(
                    "budget.{name} is {}, below this project's median session of {}",
                    budget.show(limit),
                    budget.show(median)
                ),
                format!("raise it, as in `retry-breaker config budget.{name} {roomy}`"),
            );
        }
    }
    checkup.pass_unless_failed("budget", "not below this project's median session");
}

fn examine_quota(latest: Option<&Session>, workspace: &Workspace, checkup: &mut Checkup) {
    let fix = "where there is no quota to read, set budget.daily-dollars instead";
    let is_missing = latest.is_some_and(|it| it.spending.quota_readings == Readings::Missing);
    match workspace.usual_host(latest).account() {
        Err(not_kept) => checkup.fault("budget", not_kept, fix),
        Ok(_) if is_missing => checkup.fault("budget", quota::NO_READING, fix),
        Ok(account) if workspace.store().is_ok_and(|store| store.quota(account).is_none()) => {
            let detail = "no reading of the quota has come yet, and until one does budget.quota \
                cannot be kept. `retry-breaker run` asks for them";
            checkup.pass_unless_failed("quota", detail);
        }
        Ok(_) => {}
    }
}
