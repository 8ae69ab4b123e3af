//! The phrases that the report's screen, page and JSON share.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::engine::Scope;
use crate::engine::prices::{self, Money};
use crate::engine::text::redact::redact;
use crate::engine::units::{show_count, show_duration};
use crate::host;
use crate::render::markdown;
use crate::render::terminal::{local_time, path, short_id};
use crate::replay::Effort;
use crate::views::report::recurring::Recurring;
use crate::views::report::{MAX_RUNS, PastLoop, Report, ReportTotals, RunGroup};

pub fn task(task: &str) -> &str {
    if task.is_empty() { "(no prompt recorded)" } else { task }
}

/// "81,516".
pub fn number(count: u64) -> String {
    with_separators(&count.to_string())
}

/// "1 call", "81,516 calls".
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    with_separators(&crate::engine::text::counted(count, noun))
}

/// "$1,204.50".
pub fn money(amount: Money) -> String {
    format!("${}", with_separators(amount.to_string().trim_start_matches('$')))
}

/// Groups the digits that a text starts with.
fn with_separators(text: &str) -> String {
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    let mut grouped = text.to_owned();
    for at in (1..digits).rev().skip(2).step_by(3) {
        grouped.insert(at, ',');
    }
    grouped
}

/// "12 runs in the last 12h, 3 need you".
pub fn runs_heading(report: &Report) -> String {
    let needing = match runs_needing_person(report) {
        0 => "none needs you".to_owned(),
        1 => "1 needs you".to_owned(),
        several => format!("{} need you", number(several)),
    };
    let which = if report.runs.len() == MAX_RUNS { "The latest " } else { "" };
    format!("{which}{} {}, {needing}", counted(report.runs.len(), "run"), period(report))
}

pub fn runs_needing_person(report: &Report) -> u64 {
    report.runs.iter().filter(|run| run.outcome.is_bad()).count() as u64
}

/// "in the last 12h", or "from 2026-03-02 to 2026-03-20". Empty without times.
pub fn period(report: &Report) -> String {
    let mut dates = report.days.keys();
    match (report.since, dates.next(), dates.next_back()) {
        (Some(seconds), ..) => format!("in the last {}", show_duration(seconds)),
        (None, Some(first), Some(last)) => format!("from {first} to {last}"),
        (None, Some(only), None) => format!("on {only}"),
        (None, None, _) => String::new(),
    }
}

/// "14 calls, 1.2M tokens, $0.84", as far as the transcripts recorded them.
pub fn effort(effort: Effort) -> String {
    let calls = counted(effort.calls, "call");
    if effort.tokens == 0 {
        return calls;
    }
    format!("{calls}, {}, {}", tokens(effort), dollars(effort))
}

pub fn tokens(effort: Effort) -> String {
    format!("{} tokens", show_count(effort.tokens))
}

/// No figure is made up for a model without a price.
pub fn dollars(effort: Effort) -> String {
    match effort.unpriced_tokens {
        0 => money(effort.cost),
        unpriced if unpriced == effort.tokens => "unpriced".to_owned(),
        _ => format!("at least {}", money(effort.cost)),
    }
}

/// Dollars, or else tokens, or else calls.
pub fn cost(effort: Effort) -> String {
    match effort.tokens {
        0 if effort.calls == 0 => "–".to_owned(),
        0 => counted(effort.calls, "call"),
        all if all == effort.unpriced_tokens => tokens(effort),
        _ => dollars(effort),
    }
}

pub fn percent(share: f64) -> String {
    let places = if share > 0.0 && share < 0.1 { 1 } else { 0 };
    format!("{:.places$}%", share * 100.0)
}

/// Empty for recorded hook events, which have no times.
pub fn time(at: u64) -> String {
    if at == 0 { String::new() } else { local_time(at) }
}

pub fn date(at: u64) -> String {
    time(at).split(' ').next().unwrap_or_default().to_owned()
}

/// Where a failure was met. Empty if the report is about one project.
pub fn projects(failure: &Recurring, report: &Report) -> String {
    match (failure.seen.projects.first(), failure.seen.projects.len()) {
        (Some(only), 1) => project(only, report),
        (_, several) => counted(several, "project"),
    }
}

/// Its folder's name, with as much of its path as tells it from the others. Empty if the report is
/// about one project.
pub fn project(project: &str, report: &Report) -> String {
    let all = &report.totals.projects;
    if all.len() < 2 {
        return String::new();
    }
    let mut endings = project.rmatch_indices(['/', '\\']).map(|(at, _)| &project[at..]);
    let own = endings.find(|end| all.iter().all(|it| it == project || !it.ends_with(end)));
    one_line(own.map_or(project, |ending| &ending[1..]))
}

/// The files from which the sessions' agents read their instructions.
pub fn instruction_files(report: &Report) -> String {
    let products = report.totals.hosts.iter().map(|id| host::stored(id).product());
    let files: BTreeSet<&str> = products.map(|product| product.instructions_file).collect();
    Vec::from_iter(files).join(" or ")
}

pub fn line_to_paste(failure: &Recurring) -> Option<String> {
    failure.advice.as_ref().map(markdown::phrase)
}

/// Each project's lines, none of them twice.
pub fn lines_by_project(report: &Report) -> BTreeMap<&str, Vec<String>> {
    let mut by_project = BTreeMap::<&str, Vec<String>>::new();
    for failure in &report.recurring {
        if let Some((project, line)) = failure.seen.projects.first().zip(line_to_paste(failure)) {
            let lines = by_project.entry(project).or_default();
            if !lines.contains(&line) {
                lines.push(line);
            }
        }
    }
    by_project
}

pub fn price_note(totals: &ReportTotals) -> String {
    if totals.effort.tokens == 0 {
        return "These sessions recorded no tokens, so costs are in calls.".to_owned();
    }
    let mut note = format!("Dollars are an estimate, at the list prices of {}.", prices::DATE);
    if !totals.unknown_models.is_empty() {
        let models: Vec<&str> = totals.unknown_models.iter().map(String::as_str).collect();
        let tokens = show_count(totals.effort.unpriced_tokens);
        note += &format!(" They leave out {tokens} unpriced tokens, of {}.", models.join(", "));
    }
    note
}

/// "3 runs, 2 commits, 41 calls, 2.1M tokens, $1.90; shop; the latest is session 5f0c2d9e".
pub fn work(group: &RunGroup, project: &str) -> String {
    let (runs, latest) = (group.0.len(), group.latest());
    let mut parts = Vec::new();
    if runs > 1 {
        parts.push(counted(runs, "run"));
    } else if latest.ended > latest.started {
        parts.push(show_duration(latest.ended - latest.started));
    }
    let retries: usize = group.0.iter().map(|run| run.earlier_attempts.len()).sum();
    if retries > 0 {
        parts.push(counted(runs + retries, "attempt"));
    }
    if !group.commits().is_empty() {
        parts.push(counted(group.commits().len(), "commit"));
    }
    // Of a run that only the log knows, the calls were not counted.
    if group.effort() != Effort::default() {
        parts.push(effort(group.effort()));
    }
    let session = match short_id(&latest.session_id) {
        id if id.is_empty() => String::new(),
        id if runs > 1 => format!("the latest is session {id}"),
        id => format!("session {id}"),
    };
    joined(&[&parts.join(", "), project, &session], "; ")
}

/// The command that prints a loop's card, if one can. `by_file` says that the transcripts were
/// named by their paths, so that an id may not find them.
pub fn card_command(past: &PastLoop, by_file: bool) -> Option<String> {
    let which = if past.is_one_of_several {
        format!("--incident {} ", past.entry.id.number())
    } else {
        String::new()
    };
    if past.was_logged || !by_file {
        let id = short_id(&past.entry.session_id);
        let separator = if id.starts_with('-') { "-- " } else { "" };
        return Some(format!(
            "retry-breaker card {which}{separator}{}",
            shlex::try_quote(&id).ok()?
        ));
    }
    // No one transcript shows that runs were stuck.
    if past.entry.rule.scope() == Scope::Project {
        return None;
    }
    let file = shell_word(past.replayed.as_ref()?.transcript.as_ref()?)?;
    let separator = if file.starts_with('-') { "=" } else { " " };
    Some(format!("retry-breaker card {which}--transcript{separator}{file}"))
}

/// The path as a shell reads it, in printable characters. `None` if it seems to hold a secret.
fn shell_word(file: &Path) -> Option<String> {
    if matches!(redact(&file.to_string_lossy()), Cow::Owned(_)) {
        return None;
    }
    if let Some(text) = file.to_str().filter(|text| one_line(&path(file)) == *text) {
        return Some(shlex::try_quote(text).ok()?.into_owned());
    }
    let escape = |byte: &u8| match byte {
        b'/' | b'.' | b'_' | b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' => {
            char::from(*byte).to_string()
        }
        _ => format!("\\{byte:03o}"),
    };
    let escaped: String = file.as_os_str().as_encoded_bytes().iter().map(escape).collect();
    Some(format!("\"$(printf '{escaped}')\""))
}

/// Joins the parts that are not empty.
pub fn joined(parts: &[&str], separator: &str) -> String {
    let filled: Vec<&str> = parts.iter().copied().filter(|part| !part.is_empty()).collect();
    filled.join(separator)
}

fn one_line(text: &str) -> String {
    text.replace(['\n', '\t'], " ")
}
