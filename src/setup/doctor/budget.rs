//! Whether the budgets can be kept, and leave room for a usual run.

use super::checkup::Checkup;
use crate::engine::prices::Money;
use crate::engine::{Budget, Settings, words};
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
        && latest.is_some_and(|session| session.spending.lacks_transcript)
    {
        let fix = "let the client save its sessions, or set budget.calls instead";
        checkup.fault("budget", words::budget_not_kept(budget), fix);
    }
    let runs = past().sessions;
    for (&budget, &limit) in &settings.budgets {
        let amounts = runs.iter().map(|run| match budget {
            Budget::Calls => run.effort.calls,
            Budget::Tokens | Budget::DailyTokens => run.effort.tokens,
            Budget::Dollars | Budget::DailyDollars => run.effort.cost.0,
            Budget::Agents => 0,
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
                    "budget.{name} is {}, below this project's median run of {}",
                    budget.show(limit),
                    budget.show(median)
                ),
                format!("raise it, as in `retry-breaker config budget.{name} {roomy}`"),
            );
        }
    }
    checkup.pass_unless_failed("budget", "not below this project's median run");
}
