//! The report as one page that needs no network and no script. The template escapes every value.

use std::collections::BTreeSet;

use askama::Template;

use super::chart::Periods;
use super::wording::{self, counted};
use crate::engine::text::file_name;
use crate::engine::{Ending, Mark};
use crate::replay::{Found, Step};
use crate::views::report::recurring::Recurring;
use crate::views::report::{Report, RunGroup, RunOutcome};

const MAX_FAILURES: usize = 50;
/// More commits than this are folded.
const OPEN_COMMITS: usize = 3;

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    report: &'a Report,
    by_file: bool,
    subject: String,
    made_at: String,
    periods: Option<Periods>,
    run_groups: Vec<RunGroup<'a>>,
    failures: Vec<&'a Recurring>,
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
        periods: Periods::of(report),
        run_groups: RunGroup::all(&report.runs),
        failures: shown_failures(report),
    };
    page.render()
}

/// The costliest, and all that have a line to paste, in the report's order.
fn shown_failures(report: &Report) -> Vec<&Recurring> {
    let all = &report.recurring;
    let mut costliest: Vec<usize> = (0..all.len()).collect();
    costliest.sort_by_key(|index| std::cmp::Reverse(all[*index].weight));
    costliest.truncate(MAX_FAILURES);
    let is_shown = |index: &usize| all[*index].advice.is_some() || costliest.contains(index);
    (0..all.len()).filter(is_shown).map(|index| &all[index]).collect()
}

/// The outcomes that the runs on the page have, the worst first, each with its meaning.
fn outcomes(report: &Report) -> impl Iterator<Item = (&'static str, &'static str)> {
    let all: BTreeSet<RunOutcome> = report.runs.iter().map(|run| run.outcome).collect();
    all.into_iter().rev().map(RunOutcome::name_and_meaning)
}

/// The endings that the loops on the page have, each with its meaning.
fn endings(report: &Report) -> Vec<(&'static str, &'static str)> {
    let meanings = [
        (Ending::Open, "it may still be going on"),
        (Ending::Recovered, "the agent got past it"),
        (
            Ending::Lapsed,
            "it stopped with no sign of success: a prompt came, or the agent moved on",
        ),
        (Ending::Blocked, "the hook denied the call"),
        (Ending::Parked, "the hook paused the session"),
        (Ending::Dismissed, "you dismissed it"),
    ];
    let occurs = |ending| report.loops.iter().any(|past| past.entry.ended == ending);
    let used = meanings.into_iter().filter(|(ending, _)| occurs(*ending));
    used.map(|(ending, meaning)| (ending.name(), meaning)).collect()
}

/// A loop's calls in order, each with what marks it: `began`, `alarm`, `ended it` or nothing.
fn steps(found: &Found) -> impl Iterator<Item = (&Step, &'static str)> {
    let mark = |index| match index {
        _ if index + 1 == found.before.len() => "alarm",
        _ if Some(index) == found.began => "began",
        _ => "",
    };
    let rounds = found.before.iter().chain(&found.after).enumerate();
    let rounds = rounds.map(move |(index, step)| (step, mark(index)));
    rounds.chain(found.ended_by.iter().map(|step| (step, "ended it")))
}

/// A sentence's pieces, each with whether it stood between backticks.
fn pieces(sentence: &str) -> impl Iterator<Item = (&str, bool)> {
    sentence.split('`').enumerate().map(|(index, piece)| (piece, index % 2 == 1))
}

fn mark_name(step: &Step) -> &'static str {
    match step.mark {
        _ if step.is_forced_turn => "forced",
        Mark::Passed => "passed",
        Mark::Failed => "failed",
        Mark::Edited => "edited",
        Mark::Waited => "waited",
    }
}
