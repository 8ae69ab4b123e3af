//! The report for other programs. Fields are only ever added.

use serde::Serialize;

use super::wording::card_command;
use crate::engine::prices;
use crate::engine::quota::Quota;
use crate::render::strip::Strip;
use crate::render::terminal::Dated;
use crate::replay::Effort;
use crate::views::report::recurring::Recurring;
use crate::views::report::{DayTotals, PastLoop, PastRun, Report, ReportTotals};

#[derive(Serialize)]
pub struct ReportJson<'a> {
    since_seconds: Option<u64>,
    totals: TotalsRow<'a>,
    recurring: &'a [Recurring],
    loops: Vec<LoopRow<'a>>,
    runs: &'a [PastRun],
    days: Vec<DayRow<'a>>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    quota: &'a [Quota],
}

#[derive(Serialize)]
struct TotalsRow<'a> {
    #[serde(flatten)]
    totals: &'a ReportTotals,
    projects: usize,
    failed_share: f64,
    prices_of: &'static str,
    unpriced_tokens: u64,
}

#[derive(Serialize)]
struct LoopRow<'a> {
    #[serde(flatten)]
    incident: Dated<'a>,
    task: Option<&'a str>,
    strip: Option<String>,
    card: Option<String>,
    #[serde(flatten)]
    effort: Effort,
}

#[derive(Serialize)]
struct DayRow<'a> {
    date: String,
    #[serde(flatten)]
    totals: &'a DayTotals,
}

impl<'a> ReportJson<'a> {
    pub fn of(report: &'a Report, quota: &'a [Quota], by_file: bool) -> Self {
        let totals = &report.totals;
        let days = report.days.iter();
        Self {
            quota,
            since_seconds: report.since,
            totals: TotalsRow {
                totals,
                projects: totals.projects.len(),
                failed_share: totals.failed_share(),
                prices_of: prices::DATE,
                unpriced_tokens: totals.effort.unpriced_tokens,
            },
            recurring: &report.recurring,
            loops: report.loops.iter().map(|past| LoopRow::of(past, by_file)).collect(),
            runs: &report.runs,
            days: days.map(|(date, totals)| DayRow { date: date.to_string(), totals }).collect(),
        }
    }
}

impl<'a> LoopRow<'a> {
    fn of(past: &'a PastLoop, by_file: bool) -> Self {
        Self {
            incident: Dated::from(&past.entry),
            task: Some(past.task()).filter(|task| !task.is_empty()),
            strip: past.replayed.as_ref().map(|found| Strip::of(found).to_string()),
            card: card_command(past, by_file),
            effort: past.effort(),
        }
    }
}
