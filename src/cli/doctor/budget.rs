//! Whether the budgets can be kept, and leave room for a usual run.

use super::Report;
use crate::cli::usage;
use crate::engine::prices::Money;
use crate::engine::{Budget, Settings, words};
use crate::place::Place;
use crate::views::usage::median;

pub(super) fn examine(settings: &Settings, place: &Place, report: &mut Report) {
    if settings.budgets.is_empty() {
        return;
    }
    let latest = place.own_sessions().unwrap_or_default().into_iter().next();
    if let Some(budget) = settings.transcript_budget()
        && latest.is_some_and(|session| session.spending.lacks_transcript)
    {
        let fix = "let the client save its sessions, or set budget.calls instead";
        report.fault("budget", words::budget_not_kept(budget), fix);
    }
    let runs = usage::project_report(place).sessions;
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
            report.fault(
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
    report.otherwise("budget", "not below this project's median run");
}
