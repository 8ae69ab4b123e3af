//! The report for other programs. Fields are only ever added.

use std::collections::BTreeSet;

use serde::Serialize;

use super::wording::card_command;
use crate::engine::phrase::Phrase;
use crate::engine::quota::Quota;
use crate::engine::units::timestamp;
use crate::render::strip::Strip;
use crate::render::terminal::Dated;
use crate::replay::Effort;
use crate::views::report::recurring::Recurring;
use crate::views::report::{PastLoop, Report, Run};

#[derive(Serialize)]
pub struct ReportJson<'a> {
    since_seconds: Option<u64>,
    totals: TotalsRow<'a>,
    recurring: Vec<RecurringRow<'a>>,
    loops: Vec<LoopRow<'a>>,
    runs: Vec<RunRow<'a>>,
    days: Vec<DayRow>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    quota: &'a [Quota],
}

#[derive(Serialize)]
struct TotalsRow<'a> {
    sessions: u64,
    projects: usize,
    #[serde(flatten)]
    effort: Effort,
    failed: u64,
    failed_share: f64,
    loops: u64,
    in_loops: Effort,
    in_recurring: Effort,
    prices_of: &'static str,
    unknown_models: &'a BTreeSet<String>,
    unpriced_tokens: u64,
}

#[derive(Serialize)]
struct RecurringRow<'a> {
    error: &'a str,
    call: &'a str,
    worked: Option<&'a str>,
    sessions: u64,
    count: u64,
    kind: &'static str,
    example: &'a str,
    worked_in: usize,
    advice: Option<&'a Phrase>,
    first: Option<String>,
    last: Option<String>,
    last_session_id: &'a str,
    stopped: bool,
    projects: &'a BTreeSet<String>,
    #[serde(flatten)]
    effort: Effort,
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
struct RunRow<'a> {
    session_id: &'a str,
    project: &'a str,
    task: Option<&'a str>,
    started: Option<String>,
    ended: Option<String>,
    outcome: &'static str,
    reason: Option<&'a str>,
    commits: &'a [String],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    earlier_attempts: &'a [String],
    failed: u64,
    #[serde(flatten)]
    effort: Effort,
}

#[derive(Serialize)]
struct DayRow {
    date: String,
    failed: u64,
    recurring: u64,
    #[serde(flatten)]
    effort: Effort,
}

impl<'a> ReportJson<'a> {
    pub fn of(report: &'a Report, quota: &'a [Quota], by_file: bool) -> Self {
        let totals = &report.totals;
        let days = report.days.iter().map(|(date, day)| DayRow {
            date: date.to_string(),
            failed: day.failed,
            recurring: day.recurring,
            effort: day.effort,
        });
        Self {
            quota,
            since_seconds: report.since,
            totals: TotalsRow {
                sessions: totals.sessions,
                projects: totals.projects.len(),
                effort: totals.effort,
                failed: totals.failed,
                failed_share: totals.failed_share(),
                loops: totals.loops,
                in_loops: totals.in_loops,
                in_recurring: totals.in_recurring,
                prices_of: crate::engine::prices::DATE,
                unknown_models: &totals.unpriced_models,
                unpriced_tokens: totals.effort.unpriced_tokens,
            },
            recurring: report.recurring.iter().map(RecurringRow::of).collect(),
            loops: report.loops.iter().map(|past| LoopRow::of(past, by_file)).collect(),
            runs: report.runs.iter().map(RunRow::of).collect(),
            days: days.collect(),
        }
    }
}

impl<'a> RecurringRow<'a> {
    fn of(failure: &'a Recurring) -> Self {
        Self {
            error: &failure.error,
            call: &failure.call,
            worked: failure.worked.as_deref(),
            sessions: failure.sessions,
            count: failure.count,
            kind: failure.kind.name(),
            example: &failure.example,
            worked_in: failure.worked_in,
            advice: failure.advice.as_ref(),
            first: time(failure.first_at),
            last: time(failure.last_at),
            last_session_id: &failure.last_session,
            stopped: failure.has_stopped,
            projects: &failure.projects,
            effort: failure.effort,
        }
    }
}

impl<'a> LoopRow<'a> {
    fn of(past: &'a PastLoop, by_file: bool) -> Self {
        Self {
            incident: Dated::from(&past.entry),
            task: filled(past.task()),
            strip: past.replayed.as_ref().map(|found| Strip::of(found).to_string()),
            card: card_command(past, by_file),
            effort: past.effort(),
        }
    }
}

impl<'a> RunRow<'a> {
    fn of(run: &'a Run) -> Self {
        Self {
            session_id: &run.session_id,
            project: &run.project,
            task: filled(&run.task),
            started: time(run.started),
            ended: time(run.ended),
            outcome: run.outcome.name(),
            reason: filled(&run.reason).filter(|_| run.outcome.is_bad()),
            commits: &run.commits,
            earlier_attempts: &run.earlier_attempts,
            failed: run.failed,
            effort: run.effort,
        }
    }
}

fn time(at: u64) -> Option<String> {
    if at == 0 { None } else { Some(timestamp(at).to_string()) }
}

fn filled(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}
