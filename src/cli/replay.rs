//! `replay`: what the hook would have caught in past sessions.

use std::io::Write;

use anyhow::Result;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::Misuse;
use super::recordings::{Sources, read_all};
use crate::breaker::{Cause, Mark};
use crate::call::Hash;
use crate::place::Place;
use crate::replay::{Found, Recording};
use crate::report::terminal::{BOLD, DIM, Dated, GREEN, RED, YELLOW, complain, json_line, path};
use crate::store::config::Key;
use crate::text::counted;
use crate::units::show_count;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    sources: Sources,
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
    calls_after: u64,
    tokens_after: u64,
}

pub fn run(args: &Args, place: &Place, out: &mut dyn Write) -> Result<()> {
    let mut settings = place.config().sound()?.settings;
    if let Some(threshold) = &args.threshold {
        Key::Threshold.apply(&threshold.as_str().into(), &mut settings).map_err(Misuse)?;
    }
    let recordings = args.sources.find(place)?;
    let played = read_all(&recordings, |recording| recording.play(&settings));

    // A fork copies its parent's rows into another file of the same folder.
    let (mut seen, mut found, mut calls) = (FxHashSet::default(), Vec::new(), 0_usize);
    let mut runs = Vec::new();
    for (recording, played) in recordings.iter().zip(played) {
        let file = recording.file();
        let Ok(played) = played.inspect_err(|error| complain(&format!("{error:#}"))) else {
            continue;
        };
        if played.damaged_lines > 0 {
            complain(&format!(
                "skipped {} in {}",
                counted(played.damaged_lines, "damaged line"),
                file.display()
            ));
        }
        let folder = Hash::of(
            if matches!(recording, Recording::HookEvents(..)) {
                file
            } else {
                file.parent().unwrap_or(file)
            }
            .as_os_str()
            .as_encoded_bytes(),
        );
        calls += played.calls.iter().filter(|call| seen.insert(folder.and(**call))).count();
        runs.extend(played.runs.into_iter().map(|run| (run, recording)));
        let wanted = |each: &Found| args.tripwires || matches!(each.entry.rule, Cause::Loop(_));
        found.extend(
            played
                .found
                .into_iter()
                .filter(|each| wanted(each) && seen.insert(folder.and(each.identity)))
                .map(|each| (each, recording)),
        );
    }
    found.extend(crate::replay::stuck_runs(runs, &settings));
    if args.json {
        for (each, _) in &found {
            json_line(
                out,
                &Row {
                    file: path(&each.file),
                    incident: Dated::from(&each.entry),
                    calls_after: each.calls_after,
                    tokens_after: each.tokens_after,
                },
            )?;
        }
        return Ok(());
    }
    for (each, recording) in &found {
        draw(each, matches!(recording, Recording::HookEvents(..)), out)?;
    }
    write!(
        out,
        "{BOLD}{} in {}{BOLD:#} ({})",
        counted(found.len(), "incident"),
        counted(calls, "call"),
        counted(recordings.len(), "session")
    )?;
    if found.is_empty() {
        return Ok(writeln!(out, ".")?);
    }
    let total = |part: fn(&Found) -> u64| {
        found.iter().map(|(each, _)| part(each)).fold(0, u64::saturating_add)
    };
    writeln!(
        out,
        "; {} came after an alarm.",
        spent(total(|each| each.calls_after), total(|each| each.tokens_after))
    )?;
    Ok(writeln!(out, "{DIM}{}  [ ] the alarm{DIM:#}", Mark::LEGEND)?)
}

/// Recorded hook events also show what the hook would have said.
fn draw(found: &Found, with_words: bool, out: &mut dyn Write) -> std::io::Result<()> {
    let entry = &found.entry;
    let strip = |marks: &[Mark]| -> String {
        let style = |mark| match mark {
            Mark::Failed => RED,
            Mark::Edited => YELLOW,
            Mark::Passed | Mark::Waited => GREEN,
        };
        marks.iter().map(|&mark| format!("{0}{1}{0:#}", style(mark), mark.symbol())).collect()
    };
    let (before, alarm) = found.before.split_at(found.before.len().saturating_sub(1));
    let more = if found.calls_after > found.after.len() as u64 { "…" } else { "" };
    writeln!(
        out,
        "{DIM}{}{DIM:#}\n  {BOLD}{}{BOLD:#}  {}: {}",
        path(&found.file),
        entry.kind(),
        entry.label,
        entry.summary
    )?;
    writeln!(
        out,
        "  {}[{}]{}{more}  {} after the alarm",
        strip(before),
        strip(alarm),
        strip(&found.after),
        spent(found.calls_after, found.tokens_after)
    )?;
    if !with_words && !entry.last_error.is_empty() {
        writeln!(out, "  {}", entry.last_error)?;
    }
    for (reader, texts) in [("To you:   ", &found.told_person), ("To Claude:", &found.told_model)]
        .into_iter()
        .filter(|_| with_words)
    {
        texts.iter().try_for_each(|text| {
            writeln!(out, "  {DIM}{reader}{DIM:#} {}", text.replace('\n', "\n             "))
        })?;
    }
    writeln!(out)
}

fn spent(calls: u64, tokens: u64) -> String {
    if tokens == 0 {
        counted(calls, "call")
    } else {
        format!("{} and {} tokens", counted(calls, "call"), show_count(tokens))
    }
}
