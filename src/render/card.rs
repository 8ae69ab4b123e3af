//! A recovery card as Markdown, for a person.

use std::fmt::{self, Write};

use super::markdown::{self, code, escaped, fenced, phrase, quotation};
use super::terminal::{local_time, short_id};
use crate::engine::Ending;
use crate::engine::record::State;
use crate::engine::rules::Course;
use crate::engine::text::counted;
use crate::views::card::{AttemptRow, Card, FindingRow};

/// A longer list is cut, so that a card can be read at a sitting. Its JSON has everything.
const MAX_LISTED: usize = 12;

pub fn render(card: &Card) -> Result<String, fmt::Error> {
    let mut out = String::new();
    let session = escaped(&card.incident.session_id);
    writeln!(out, "# Recovery card\n\nSession {session} in {}", escaped(&card.incident.project))?;
    goal(&mut out, card)?;
    progress(&mut out, card)?;
    trouble(&mut out, card)?;
    findings(&mut out, card)?;
    attempts(&mut out, card)?;
    runs(&mut out, card)?;
    other_incidents(&mut out, card)?;
    git_state(&mut out, card)?;
    waiting(&mut out, card)?;
    resolution(&mut out, card)?;
    Ok(out)
}

fn goal(out: &mut String, card: &Card) -> fmt::Result {
    writeln!(out, "\n## Original goal\n")?;
    match &card.goal {
        Some(goal) => writeln!(out, "{}", quotation(goal))?,
        None if card.transcript_found => {
            writeln!(out, "Unknown: the transcript holds no request.")?
        }
        None => writeln!(out, "Unknown: the transcript was not found.")?,
    }
    let work = &card.work;
    for request in work.requests.iter().skip(1) {
        writeln!(out, "\nThen:\n\n{}", quotation(request))?;
    }
    if work.requests_left_out > 0 {
        writeln!(out, "\nLeft out here: {}.", counted(work.requests_left_out, "other request"))?;
    }
    if let Some(plan) = &work.plan {
        writeln!(out, "\nThe plan that was agreed:\n\n{}", quotation(plan))?;
    }
    Ok(())
}

fn progress(out: &mut String, card: &Card) -> fmt::Result {
    let passing = card.passing_checks.iter().rev().map(|check| {
        let when = if check.since_last_edit { "" } else { " (before the last edit)" };
        format!("{}{when}", code(&check.command))
    });
    let rows = [
        ("Files changed", code_list(&card.files_changed)),
        ("Commits made", code_list(&card.commits)),
        ("Checks that pass", list(passing)),
    ];
    section(out, "Actual progress", &rows)
}

/// Leaves out the rows that are empty, and the heading too if all are.
fn section(out: &mut String, heading: &str, rows: &[(&str, String)]) -> fmt::Result {
    let mut filled = rows.iter().filter(|(_, text)| !text.is_empty()).peekable();
    if filled.peek().is_some() {
        writeln!(out, "\n## {heading}\n")?;
    }
    filled.try_for_each(|(name, text)| writeln!(out, "- {name}: {text}"))
}

fn trouble(out: &mut String, card: &Card) -> fmt::Result {
    let incident = &card.incident;
    writeln!(out, "\n## What went wrong\n\n{}.\n", markdown::incident(incident))?;
    writeln!(out, "Rule `{}`: {}.", incident.rule.name(), outcome(incident.ended))?;
    if !incident.last_error.is_empty() {
        writeln!(out, "\n{}", fenced(&incident.last_error))?;
    }
    Ok(())
}

fn outcome(ending: Ending) -> &'static str {
    match ending {
        Ending::Open => "it is still open",
        Ending::Reported => "it was reported",
        Ending::Lapsed => "it ended with no sign of success",
        Ending::Recovered => "the agent got past it",
        Ending::Dismissed => "it was dismissed",
        Ending::Blocked => "it was blocked",
        Ending::Parked => "the session was parked",
    }
}

fn findings(out: &mut String, card: &Card) -> fmt::Result {
    if !card.findings.is_empty() {
        writeln!(out, "\nFindings:\n")?;
    }
    for finding in &card.findings {
        let subject = subject(finding, card);
        writeln!(out, "- {subject}: **{}**{}", finding.state.name(), history(finding))?;
        if !finding.error.is_empty() {
            writeln!(out, "  {}", code(&finding.error))?;
        }
    }
    for [first, second] in &card.pairs {
        writeln!(
            out,
            "\nA pair: {} and {} keep breaking each other. \
             Run both together and look for one cause.",
            phrase(first),
            phrase(second)
        )?;
    }
    Ok(())
}

fn attempts(out: &mut String, card: &Card) -> fmt::Result {
    if !card.attempts.is_empty() {
        writeln!(out, "\nAttempts:\n")?;
    }
    for (number, attempt) in (1..).zip(&card.attempts) {
        writeln!(out, "{number}. {}", describe(attempt))?;
    }
    Ok(())
}

fn runs(out: &mut String, card: &Card) -> fmt::Result {
    if !card.runs.is_empty() {
        writeln!(out, "\nRuns:\n")?;
    }
    for (number, run) in (1..).zip(&card.runs) {
        let session = escaped(&short_id(&run.session_id));
        write!(out, "{number}. {}, session {session}, ", local_time(run.at))?;
        if run.calls == 0 {
            writeln!(out, "no calls.")?;
        } else if run.tried.is_empty() {
            writeln!(out, "{} that only looked or checked.", counted(run.calls, "call"))?;
        } else {
            writeln!(out, "{}. Tried {}.", counted(run.calls, "call"), code_list(&run.tried))?;
        }
    }
    Ok(())
}

fn other_incidents(out: &mut String, card: &Card) -> fmt::Result {
    if !card.other_incidents.is_empty() {
        writeln!(out, "\nAlso in this session:\n")?;
    }
    for other in card.other_incidents.iter().take(MAX_LISTED) {
        let what = markdown::incident(other);
        writeln!(out, "- {what} (`{}`: {})", other.rule.name(), outcome(other.ended))?;
    }
    Ok(())
}

fn git_state(out: &mut String, card: &Card) -> fmt::Result {
    writeln!(out, "\n## Git state\n")?;
    let Some(git) = &card.git else {
        let reason = card.git_unknown.as_deref().unwrap_or_default();
        return writeln!(out, "Unknown: {}.", escaped(reason));
    };
    match &git.branch {
        Some(branch) => write!(out, "Branch {}", code(branch))?,
        None => write!(out, "Detached HEAD")?,
    }
    match &git.head {
        Some(head) => writeln!(out, ", at {}.", code(head))?,
        None => writeln!(out, ", no commits yet.")?,
    }
    if git.status.is_empty() {
        return writeln!(out, "The working tree is clean.");
    }
    let changes = format!("{}\n\n{}", git.status.join("\n"), git.diff_stat.join("\n"));
    writeln!(out, "\n{}", fenced(changes.trim_end()))
}

fn waiting(out: &mut String, card: &Card) -> fmt::Result {
    let tasks = card
        .open_tasks
        .iter()
        .map(|task| escaped(&format!("{} ({})", task.title, task.status.replace('_', " "))));
    let agents = card.waiting_agents.iter().map(|agent| escaped(agent));
    let rows = [("Open tasks", list(tasks)), ("Agents waiting", list(agents))];
    section(out, "What waits behind it", &rows)
}

fn resolution(out: &mut String, card: &Card) -> fmt::Result {
    let resolution = &card.resolution;
    let verdict = match resolution.verdict {
        Course::Retry => "**Retry** it as it is",
        Course::FixEnvironment => "**Fix the environment** first",
        Course::Reshape => "**Reshape** the task",
        Course::Remove => "**Remove** the task",
    };
    writeln!(out, "\n## Drafted resolution\n\n{verdict}: {}.\n", resolution.reason)?;
    writeln!(out, "- Next action: {}", phrase(&resolution.next_action))?;
    if let Some(command) = &resolution.verify {
        writeln!(out, "- Verify with: {}", markdown::command(command))?;
    }
    writeln!(
        out,
        "- Start afresh: `retry-breaker snapshot`, then `{} \"$(retry-breaker card --prompt)\"`",
        crate::host::stored(&card.incident.host).product().start_command
    )
}

/// The test, its check, and the check's folder if that is not the project's own.
pub(super) fn subject(finding: &FindingRow, card: &Card) -> String {
    let mut subject = code(&finding.command);
    if let Some(test) = &finding.test {
        subject = format!("{} in {subject}", code(test));
    }
    let folder = crate::engine::text::relative(&finding.folder, &card.incident.project);
    if !folder.is_empty() && folder != card.incident.project {
        subject = format!("{subject} (in {})", code(folder));
    }
    subject
}

fn history(finding: &FindingRow) -> String {
    match finding.state {
        _ if finding.predates_work => ", as it did before this work began".to_owned(),
        State::Flaky => {
            ", as it passed and failed with nothing changed. Look for timing, order or shared state"
                .to_owned()
        }
        State::Unverified => format!(
            ", as it has not run since the last edit. It last {}",
            if finding.last_run_failed { "failed" } else { "passed" }
        ),
        State::Regressed if !finding.broken_by.is_empty() => {
            format!(" after edits to {}", code_list(&finding.broken_by))
        }
        State::Failing if finding.failed_fixes > 0 => {
            format!(" after {}", counted(finding.failed_fixes, "attempt"))
        }
        _ => String::new(),
    }
}

pub(super) fn describe(attempt: &AttemptRow) -> String {
    let results = [
        ("fixed", &attempt.fixed),
        ("broke", &attempt.broke),
        ("still failing:", &attempt.still_failing),
        ("fails differently:", &attempt.changed),
        ("found failing:", &attempt.found),
    ];
    let results: Vec<String> = results
        .iter()
        .filter(|(_, titles)| !titles.is_empty())
        .map(|(verb, titles)| format!("{verb} {}", list(titles.iter().map(phrase))))
        .collect();
    let edits = match (attempt.at, &attempt.edited[..]) {
        (0, _) => "Before any edit".to_owned(),
        (_, []) => "After a command".to_owned(),
        (_, files) => format!("Edited {}", code_list(files)),
    };
    format!("{edits}; {}.", results.join("; "))
}

fn code_list(items: &[String]) -> String {
    list(items.iter().map(|item| code(item)))
}

fn list(items: impl Iterator<Item = String>) -> String {
    let items: Vec<String> = items.collect();
    match items.len() {
        0..=MAX_LISTED => items.join(", "),
        all => format!("{} and {} more", items[..MAX_LISTED].join(", "), all - MAX_LISTED),
    }
}
