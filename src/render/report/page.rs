//! The report as one page that needs no network and no script. The template escapes every value.

use askama::Template;

use super::chart::{self, Chart};
use super::wording::{self, NO_TASK};
use crate::engine::Mark;
use crate::engine::text::{counted, file_name};
use crate::engine::units::show_count;
use crate::replay::{Found, Step};
use crate::views::report::{Report, RunGroup};

const MAX_FAILURES: usize = 50;

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    report: &'a Report,
    by_file: bool,
    subject: String,
    made_at: String,
    figures: Vec<Figure>,
    charts: Vec<Chart>,
    run_groups: Vec<RunGroup<'a>>,
    advice: Vec<String>,
}

struct Figure {
    value: String,
    name: &'static str,
    note: String,
}

pub fn render(report: &Report, by_file: bool, now: u64) -> askama::Result<String> {
    let projects = &report.totals.projects;
    let subject = match (projects.first(), projects.len()) {
        (Some(only), 1) if !only.is_empty() => file_name(only).to_owned(),
        (_, 0 | 1) => "Past sessions".to_owned(),
        (_, several) => counted(several, "project"),
    };
    let page = Page {
        report,
        by_file,
        subject,
        made_at: wording::time(now),
        figures: figures(report),
        charts: chart::all(report),
        run_groups: RunGroup::all(&report.runs),
        advice: wording::lines_to_paste(report, MAX_FAILURES),
    };
    page.render()
}

fn figures(report: &Report) -> Vec<Figure> {
    let totals = &report.totals;
    let calls = counted(totals.effort.calls, "call");
    let figure = |value, name, note| Figure { value, name, note };
    let mut figures = vec![
        figure(totals.sessions.to_string(), "Sessions", calls),
        figure(wording::percent(totals.failed_share()), "Failed", counted(totals.failed, "call")),
    ];
    if totals.effort.tokens > 0 {
        let tokens = format!("{} tokens", show_count(totals.effort.tokens));
        figures.push(figure(wording::dollars(totals.effort), "Estimated cost", tokens));
    }
    figures.extend([
        figure(
            wording::cost(totals.in_recurring),
            "In recurring failures",
            counted(report.recurring.len(), "failure"),
        ),
        figure(wording::cost(totals.in_loops), "In loops", counted(totals.loops, "loop")),
    ]);
    figures
}

/// A loop's calls in order, each with whether the alarm came at it.
fn steps(found: &Found) -> impl Iterator<Item = (&Step, bool)> {
    let all = found.before.iter().chain(&found.after).enumerate();
    all.map(|(index, step)| (step, index + 1 == found.before.len()))
}

/// A sentence's pieces, each with whether it stood between backticks.
fn pieces(sentence: &str) -> impl Iterator<Item = (&str, bool)> {
    sentence.split('`').enumerate().map(|(index, piece)| (piece, index % 2 == 1))
}

fn mark_name(step: &Step) -> &'static str {
    match step.mark {
        Mark::Passed => "passed",
        Mark::Failed => "failed",
        Mark::Edited => "edited",
        Mark::Waited => "waited",
    }
}

fn or_no_task(task: &str) -> &str {
    if task.is_empty() { NO_TASK } else { task }
}
