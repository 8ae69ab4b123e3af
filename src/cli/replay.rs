//! `replay`: what the hook would have caught in past sessions.

use std::io::Write;

use anyhow::Result;
use serde::Serialize;

use super::Misuse;
use super::playback::{Listener, play_all};
use super::recordings::{Extent, Sources};
use super::since::Since;
use crate::engine::call::Hash;
use crate::engine::text::counted;
use crate::engine::units::show_count;
use crate::engine::{Cause, Mark};
use crate::place::Place;
use crate::render::strip::Strip;
use crate::render::terminal::{BOLD, DIM, Dated, fit, json_line, local_time, path};
use crate::replay::{Applied, Effort, Found, Originals, Recording};
use crate::store::config::Key;

const TASK_COLUMNS: usize = 80;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    sources: Sources,
    #[command(flatten)]
    since: Since,
    /// Use this threshold, not the configured one
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    threshold: Option<String>,
    /// Show desperate moves as well as loops
    #[arg(long)]
    tripwires: bool,
    /// Print one JSON object for each incident
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Row<'a> {
    file: String,
    #[serde(flatten)]
    incident: Dated<'a>,
    task: Option<&'a str>,
    calls_after: u64,
    tokens_after: u64,
}

/// What all recordings held from `start` on.
#[derive(Default)]
struct Findings {
    start: u64,
    found: Vec<Found>,
    calls: u64,
    sessions: usize,
}

impl Listener for Findings {
    /// Each event's identity, time and number of calls.
    type Notes = Vec<(Hash, u64, u64)>;

    fn note(&self, notes: &mut Self::Notes, applied: &Applied) {
        if applied.at >= self.start {
            notes.push((applied.identity, applied.at, applied.effort.calls));
        }
    }

    fn add_notes(&mut self, notes: Self::Notes, originals: &mut Originals) {
        self.sessions += usize::from(!notes.is_empty());
        for (identity, at, calls) in notes {
            if calls > 0 && originals.is_own(identity, at) {
                self.calls += calls;
            }
        }
    }

    fn add_incident(&mut self, found: Found) {
        if found.entry.at >= self.start {
            self.found.push(found);
        }
    }
}

pub fn run(args: &Args, place: &Place, out: &mut dyn Write) -> Result<()> {
    let mut settings = place.config().sound()?.settings;
    if let Some(threshold) = &args.threshold {
        Key::Threshold.apply(&threshold.as_str().into(), &mut settings).map_err(Misuse)?;
    }
    let recordings = args.sources.find(place)?;
    args.since.warn_of_undated(&recordings);
    let mut findings = Findings { start: args.since.start(place.now), ..Findings::default() };
    play_all(&recordings, &settings, &mut findings);
    findings.found.retain(|each| args.tripwires || matches!(each.entry.rule, Cause::Loop(_)));
    findings.found.sort_by_key(|each| each.entry.at);
    if args.json {
        return Ok(findings.found.iter().try_for_each(|each| json_line(out, &Row::of(each)))?);
    }
    for each in &findings.found {
        let holds_it = |recording: &Recording| match recording {
            Recording::HookEvents(_, file) => *file == each.file,
            Recording::Transcript(_) => false,
        };
        draw(each, recordings.iter().any(holds_it), out)?;
    }
    Ok(sum_up(&findings, args, out)?)
}

impl<'a> Row<'a> {
    fn of(found: &'a Found) -> Self {
        Self {
            file: path(&found.file),
            incident: Dated::from(&found.entry),
            task: Some(found.task.as_str()).filter(|task| !task.is_empty()),
            calls_after: found.spent_after.calls,
            tokens_after: found.spent_after.tokens,
        }
    }
}

fn sum_up(findings: &Findings, args: &Args, out: &mut dyn Write) -> std::io::Result<()> {
    write!(
        out,
        "{BOLD}{} in {}{BOLD:#} ({}{})",
        counted(findings.found.len(), "incident"),
        counted(findings.calls, "call"),
        counted(findings.sessions, "session"),
        args.since.phrase()
    )?;
    if findings.found.is_empty() {
        writeln!(out, ".")?;
    } else {
        let after = findings.found.iter().map(|each| each.spent_after).sum();
        writeln!(out, "; {} came after an alarm.", spent(after))?;
        writeln!(out, "{DIM}{}  [ ] the alarm{DIM:#}", Mark::LEGEND)?;
    }
    if findings.sessions == 0 {
        return Ok(());
    }
    let sources = match args.sources.extent() {
        Extent::ThisProject => "",
        Extent::AllProjects => " --all",
        Extent::Paths => " PATH",
    };
    writeln!(out, "`retry-breaker report{sources}` shows the failures that keep coming back.")
}

/// Recorded hook events also show what the hook would have said.
fn draw(found: &Found, with_words: bool, out: &mut dyn Write) -> std::io::Result<()> {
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
    let agent = format!("To {}:", crate::host::stored(&entry.host).agent_name());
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
