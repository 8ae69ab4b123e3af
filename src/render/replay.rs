//! What `replay` prints.

use std::io::{Result, Write};

use serde::Serialize;

use super::strip::Strip;
use super::terminal::{BOLD, DIM, Dated, fit, json_line, local_time, path};
use crate::engine::Mark;
use crate::engine::text::counted;
use crate::engine::units::show_count;
use crate::replay::{Effort, Found};
use crate::views::replay::PastIncidents;

const TASK_COLUMNS: usize = 80;

#[derive(Serialize)]
struct FoundJson<'a> {
    file: String,
    #[serde(flatten)]
    incident: Dated<'a>,
    task: Option<&'a str>,
    calls_after: u64,
    tokens_after: u64,
}

pub fn json(out: &mut dyn Write, found: &Found) -> Result<()> {
    let json = FoundJson {
        file: path(&found.file),
        incident: Dated::from(&found.entry),
        task: Some(found.task.as_str()).filter(|task| !task.is_empty()),
        calls_after: found.spent_after.calls,
        tokens_after: found.spent_after.tokens,
    };
    json_line(out, &json)
}

/// `period` ends the count of sessions, and `sources` is what points `report` at the same ones.
pub fn totals(
    out: &mut dyn Write,
    past: &PastIncidents,
    period: &str,
    sources: &str,
) -> Result<()> {
    write!(
        out,
        "{BOLD}{} in {}{BOLD:#} ({}{})",
        counted(past.found.len(), "incident"),
        counted(past.calls, "call"),
        counted(past.sessions, "session"),
        period
    )?;
    if past.found.is_empty() {
        writeln!(out, ".")?;
    } else {
        let after = past.found.iter().map(|each| each.spent_after).sum();
        writeln!(out, "; {} came after an alarm.", spent(after))?;
        writeln!(out, "{DIM}{}  [ ] the alarm{DIM:#}", Mark::LEGEND)?;
    }
    if past.sessions == 0 {
        return Ok(());
    }
    writeln!(out, "`retry-breaker report{sources}` shows the failures that keep coming back.")
}

/// `with_words` adds what the hook would have said.
pub fn incident(out: &mut dyn Write, found: &Found, with_words: bool) -> Result<()> {
    let entry = &found.entry;
    let file = path(&found.file);
    if entry.at > 0 {
        let heading = format!("{}  {}", local_time(entry.at), fit(&found.task, TASK_COLUMNS));
        writeln!(out, "{BOLD}{}{BOLD:#}\n  {DIM}{file}{DIM:#}", heading.trim_end())?;
    } else {
        writeln!(out, "{DIM}{file}{DIM:#}")?;
    }
    writeln!(out, "  {BOLD}{}{BOLD:#}  {}: {}", entry.kind(), entry.label, entry.summary)?;
    writeln!(out, "  {:#}  {} after the alarm", Strip::of(found), spent(found.spent_after))?;
    if !with_words && !entry.last_error.is_empty() {
        writeln!(out, "  {}", entry.last_error)?;
    }
    let agent = format!("To {}:", crate::host::stored(&entry.host).product().agent_name);
    let person = format!("{:1$}", "To you:", agent.len());
    let next_line = format!("\n{:1$}", "", agent.len() + 3);
    for (reader, texts) in [(&person, &found.told_person), (&agent, &found.told_model)] {
        for text in texts.iter().filter(|_| with_words) {
            writeln!(out, "  {DIM}{reader}{DIM:#} {}", text.replace('\n', &next_line))?;
        }
    }
    writeln!(out)
}

fn spent(Effort { calls, tokens, .. }: Effort) -> String {
    if tokens == 0 {
        counted(calls, "call")
    } else {
        format!("{} and {} tokens", counted(calls, "call"), show_count(tokens))
    }
}
