//! The report as one screen of a terminal.

use std::fmt::{self, Write};

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use super::wording::{self, counted, joined};
use crate::engine::Mark;
use crate::engine::text::plain;
use crate::render::strip::Strip;
use crate::render::terminal::{BOLD, DIM, GREEN, RED, fit};
use crate::views::report::recurring::Recurring;
use crate::views::report::{PastLoop, Report, RunGroup};

/// How much is shown, from the most to the least. The first that fits the screen is used, and the
/// page and the JSON have the rest.
const LIMITS: [Limits; 6] = [
    Limits { run_groups: 12, commits: 3, failures: 10, loops: 3 },
    Limits { run_groups: 12, commits: 1, failures: 5, loops: 3 },
    Limits { run_groups: 6, commits: 1, failures: 4, loops: 2 },
    Limits { run_groups: 6, commits: 0, failures: 3, loops: 1 },
    Limits { run_groups: 3, commits: 0, failures: 2, loops: 1 },
    Limits { run_groups: 2, commits: 0, failures: 1, loops: 0 },
];
/// A strip has at most this many marks on either side of its alarm.
const STRIP_REACH: usize = 8;
const PLAIN: Style = Style::new();

#[derive(Clone, Copy)]
struct Limits {
    run_groups: usize,
    commits: usize,
    failures: usize,
    loops: usize,
}

struct Screen<'a> {
    report: &'a Report,
    by_file: bool,
    columns: usize,
    limits: Limits,
    out: String,
}

pub fn render(
    report: &Report,
    by_file: bool,
    columns: usize,
    rows: usize,
) -> Result<String, fmt::Error> {
    if report.totals.sessions == 0 && report.loops.is_empty() && report.runs.is_empty() {
        let period = wording::period(report);
        return Ok(format!("{}.\n", joined(&["No sessions", &period], " ")));
    }
    let mut text = String::new();
    for limits in LIMITS {
        let mut screen = Screen { report, by_file, columns, limits, out: String::new() };
        screen.runs()?;
        screen.failures()?;
        screen.loops()?;
        screen.totals()?;
        text = screen.out;
        let rows_of = |line: &str| plain(line).width().div_ceil(columns).max(1);
        // The shell's prompt takes the last row.
        if text.lines().map(rows_of).sum::<usize>() < rows {
            break;
        }
    }
    Ok(text)
}

impl Screen<'_> {
    /// One line of pieces, cut where it meets the screen's edge.
    fn line(&mut self, pieces: &[(Style, &str)]) -> fmt::Result {
        let mut room = self.columns;
        for (style, text) in pieces {
            let text = fit(text, room);
            room -= text.width().min(room);
            write!(self.out, "{style}{text}{style:#}")?;
        }
        writeln!(self.out)
    }

    fn heading(&mut self, title: &str, hidden: usize) -> fmt::Result {
        let note = format!("  ({} more with --html or --json)", wording::number(hidden as u64));
        self.line(&[(BOLD, title), (DIM, if hidden > 0 { &note } else { "" })])
    }

    fn runs(&mut self) -> fmt::Result {
        let mut groups = RunGroup::all(&self.report.runs);
        if groups.is_empty() {
            return Ok(());
        }
        let hidden = groups.split_off(groups.len().min(self.limits.run_groups));
        let hidden = hidden.iter().map(|group| group.0.len()).sum();
        self.heading(&wording::runs_heading(self.report), hidden)?;
        groups.iter().try_for_each(|group| self.run_group(group))?;
        writeln!(self.out)
    }

    fn run_group(&mut self, group: &RunGroup) -> fmt::Result {
        let run = group.latest();
        let task = wording::task(&run.task);
        let times = if group.0.len() > 1 { format!(" {}×", group.0.len()) } else { String::new() };
        self.line(&[
            (PLAIN, &format!("{}  ", wording::time(group.first().started))),
            (if run.outcome.is_bad() { RED } else { GREEN }, run.outcome.name()),
            (PLAIN, &format!("{times}  {task}")),
        ])?;
        let work = wording::work(group, &wording::project(&run.project, self.report));
        self.line(&[(DIM, &format!("   {work}"))])?;
        if !run.reason.is_empty() {
            self.line(&[(PLAIN, &format!("   {}", run.reason))])?;
        }
        let commits = group.commits();
        let latest = &commits[commits.len().saturating_sub(self.limits.commits)..];
        latest.iter().try_for_each(|commit| self.line(&[(PLAIN, &format!("   {commit}"))]))
    }

    fn failures(&mut self) -> fmt::Result {
        let all = &self.report.recurring;
        if all.is_empty() {
            return writeln!(self.out, "{BOLD}No failure keeps coming back.{BOLD:#}\n");
        }
        let mut shown: Vec<&Recurring> = all.iter().take(self.limits.failures).collect();
        self.heading("Failures that keep coming back", all.len() - shown.len())?;
        if shown.iter().any(|failure| failure.advice.is_some()) {
            let files = wording::instruction_files(self.report);
            self.line(&[(DIM, &format!("Each line after a dash is to paste into {files}."))])?;
        }
        // A project's failures stand together, at the place of its first.
        shown.sort_by_key(|failure| {
            all.iter().position(|first| first.seen.projects == failure.seen.projects)
        });
        for (index, failure) in shown.iter().enumerate() {
            let projects = wording::projects(failure, self.report);
            if !projects.is_empty()
                && (index == 0 || shown[index - 1].seen.projects != failure.seen.projects)
            {
                self.line(&[(BOLD, &projects)])?;
            }
            self.failure(index + 1, failure)?;
        }
        writeln!(self.out)
    }

    fn failure(&mut self, rank: usize, failure: &Recurring) -> fmt::Result {
        self.line(&[(PLAIN, &format!("{rank}. ")), (RED, &failure.error)])?;
        let last = match (wording::date(failure.seen.last), failure.stopped) {
            (date, _) if date.is_empty() => date,
            (date, false) => format!("last on {date}"),
            (date, true) => format!("stopped after {date}"),
        };
        let sessions = counted(failure.seen.sessions, "session");
        let how_often = format!("{} in {sessions}", counted(failure.seen.count, "time"));
        let facts = joined(&[&how_often, &last, &wording::cost(failure.seen.effort)], ", ");
        self.line(&[(DIM, &format!("   {facts}"))])?;
        if let Some(line) = wording::line_to_paste(failure) {
            // Text to copy is never cut.
            return writeln!(self.out, "   {GREEN}- {line}{GREEN:#}");
        }
        self.line(&[(PLAIN, &format!("   {}", failure.call))])?;
        match &failure.worked {
            Some(worked) => self.line(&[(DIM, "   what worked: "), (PLAIN, worked)]),
            None => Ok(()),
        }
    }

    fn loops(&mut self) -> fmt::Result {
        let all = &self.report.loops;
        if all.is_empty() {
            return writeln!(self.out, "{BOLD}No loops.{BOLD:#}\n");
        }
        let shown = &all[..all.len().min(self.limits.loops)];
        self.heading("Loops", all.len() - shown.len())?;
        shown.iter().try_for_each(|past| self.past_loop(past))?;
        if shown.iter().any(|past| past.replayed.is_some()) {
            self.line(&[(DIM, &format!("   {}  [ ] the alarm", Mark::LEGEND))])?;
        }
        writeln!(self.out)
    }

    fn past_loop(&mut self, past: &PastLoop) -> fmt::Result {
        let entry = &past.entry;
        let project = wording::project(&past.project, self.report);
        let heading =
            joined(&[&wording::time(entry.at), entry.ended.name(), &project, past.task()], "  ");
        self.line(&[(PLAIN, &heading)])?;
        let mut room = self.columns.saturating_sub(3);
        write!(self.out, "   ")?;
        if let Some(found) = &past.replayed {
            let strip = Strip::of(found).within(STRIP_REACH);
            room = room.saturating_sub(strip.to_string().width() + 2);
            write!(self.out, "{strip:#}  ")?;
        }
        writeln!(self.out, "{}", fit(&entry.summary, room))?;
        match wording::card_command(past, self.by_file) {
            Some(command) => writeln!(self.out, "   {DIM}{command}{DIM:#}"),
            None => Ok(()),
        }
    }

    fn totals(&mut self) -> fmt::Result {
        let totals = &self.report.totals;
        if totals.sessions == 0 {
            return writeln!(self.out, "No transcript was read, so there are no totals.");
        }
        let projects = match totals.projects.len() {
            0 | 1 => String::new(),
            several => format!("in {several} projects"),
        };
        let period = wording::period(self.report);
        let sessions = joined(&[&counted(totals.sessions, "session"), &projects, &period], " ");
        self.line(&[(BOLD, "Totals"), (PLAIN, &format!("  {sessions}"))])?;
        let failed = wording::percent(totals.failed_share());
        let all = format!("{}; {failed} of the calls failed", wording::effort(totals.effort));
        self.line(&[(PLAIN, &format!("   {all}"))])?;
        let parts = [("recurring failures", totals.in_recurring), ("loops", totals.in_loops)];
        for (name, effort) in parts.into_iter().filter(|(_, effort)| effort.calls > 0) {
            self.line(&[(PLAIN, &format!("   {} went into {name}", wording::effort(effort)))])?;
        }
        writeln!(self.out, "   {DIM}{}{DIM:#}", wording::price_note(totals))
    }
}
