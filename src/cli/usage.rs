//! `usage`: what this project's runs take, from their transcripts.

use std::collections::HashSet;
use std::io::Write;

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;

use super::output::{YELLOW, json_line, local_time, short_id, table};
use super::place::Place;
use crate::call::Hash;
use crate::event::{Kind, Tokens};
use crate::host::transcript::{self, SessionFiles, Stream};
use crate::units::{parse_count, show_count};

/// A run is far above the usual at this many times the median, given enough runs for there to be a usual.
const OUTLIER_FACTOR: u64 = 3;
const RUNS_FOR_A_USUAL: usize = 3;

#[derive(clap::Args)]
pub struct Args {
    /// Project the daily total for this many runs a day [default: the rate so far]
    #[arg(long, value_name = "N", value_parser = parse_count, allow_hyphen_values = true)]
    runs_per_day: Option<u64>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Debug, Default)]
pub struct Run {
    session_id: String,
    ended: u64,
    messages: u64,
    pub calls: u64,
    pub tokens: u64,
    cached: u64,
}

#[derive(Serialize)]
struct Usage {
    runs: usize,
    median: u64,
    largest: u64,
    latest: u64,
    runs_per_day: f64,
    projected_daily: u64,
    cache_share: f64,
    warnings: Vec<String>,
}

struct Message {
    id: Hash,
    time: u64,
    calls: u64,
    tokens: Tokens,
}

/// The oldest first. A message that a fork copied counts for the run that made it.
pub fn past_runs(place: &Place) -> Vec<Run> {
    let sessions = transcript::sessions_of(&place.project.root);
    let mut read: Vec<_> = sessions.par_iter().map(|files| (files, messages(files))).collect();
    read.sort_by_key(|(_, messages)| messages.last().map(|message| message.time));
    let mut seen = HashSet::new();
    let runs = read.into_iter().map(|(files, messages)| {
        let session_id = files.opening().unwrap_or_default().session_id.unwrap_or_default();
        messages
            .iter()
            .filter(|message| seen.insert(message.id.then(message.time.to_le_bytes())))
            .fold(Run { session_id, ..Run::default() }, |run, message| Run {
                ended: message.time / 1000,
                messages: run.messages + 1,
                calls: run.calls + message.calls,
                tokens: run.tokens.saturating_add(message.tokens.total()),
                cached: run.cached.saturating_add(message.tokens.cache_read),
                ..run
            })
    });
    runs.filter(|run| run.tokens > 0).collect()
}

fn messages(files: &SessionFiles) -> Vec<Message> {
    let (mut stream, mut messages) = (Stream::new(files), Vec::new());
    while let Ok(Some((record, _))) =
        stream.next_record().inspect_err(|error| super::output::complain(&format!("{error:#}")))
    {
        if let Kind::MessageEnded { calls, usage: Some(usage) } = record.event.kind {
            messages.push(Message {
                id: usage.message,
                time: record.time,
                calls: calls.len() as u64,
                tokens: usage.tokens,
            });
        }
    }
    messages
}

pub fn median(values: impl Iterator<Item = u64>) -> u64 {
    let mut values: Vec<u64> = values.collect();
    values.sort_unstable();
    if values.is_empty() {
        0
    } else {
        values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
    }
}

pub fn run(args: &Args, place: &Place, out: &mut dyn Write) -> Result<()> {
    let runs = past_runs(place);
    let usage = measure(&runs, args.runs_per_day);
    if args.json {
        return Ok(json_line(out, &usage)?);
    }
    if runs.is_empty() {
        return Ok(writeln!(out, "This project has no past sessions with recorded usage.")?);
    }
    let tokens = |count| format!("{} tokens", show_count(count));
    let rate = format!("{:.1}", usage.runs_per_day);
    let rows = [
        ("Runs", usage.runs.to_string()),
        ("Median", tokens(usage.median)),
        ("Largest", tokens(usage.largest)),
        ("Latest", tokens(usage.latest)),
        (
            "Per day",
            format!(
                "{} (the median × {})",
                tokens(usage.projected_daily),
                rate.trim_end_matches(".0")
            ),
        ),
        ("From cache", format!("{:.0}%", usage.cache_share * 100.0)),
    ];
    writeln!(out, "{}", table(&rows.map(|(name, value)| vec![name.to_owned(), value])).join("\n"))?;
    Ok(usage
        .warnings
        .iter()
        .try_for_each(|warning| writeln!(out, "{YELLOW}{warning}{YELLOW:#}"))?)
}

fn measure(runs: &[Run], runs_per_day: Option<u64>) -> Usage {
    let sum = |part: fn(&Run) -> u64| runs.iter().map(part).fold(0, u64::saturating_add);
    let median = median(runs.iter().map(|run| run.tokens));
    let days = runs
        .first()
        .zip(runs.last())
        .map_or(1, |(first, last)| last.ended.saturating_sub(first.ended) / 86_400 + 1);
    let runs_per_day = runs_per_day.map_or(runs.len() as f64 / days as f64, |count| count as f64);
    let mut warnings = Vec::new();
    if sum(|run| run.cached) == 0 && sum(|run| run.messages) > 1 {
        warnings.push("The cache is never hit, so every request pays for the whole context. Check that prompt caching is not disabled.".to_owned());
    }
    let outliers = runs.iter().rev().filter(|run| {
        runs.len() >= RUNS_FOR_A_USUAL && run.tokens > median.saturating_mul(OUTLIER_FACTOR)
    });
    warnings.extend(outliers.take(3).map(|run| {
        format!(
            "Session {} ({}) is far above the usual: {} tokens, {} times the median.",
            short_id(&run.session_id),
            local_time(run.ended),
            show_count(run.tokens),
            run.tokens / median.max(1)
        )
    }));
    Usage {
        runs: runs.len(),
        median,
        largest: runs.iter().map(|run| run.tokens).max().unwrap_or(0),
        latest: runs.last().map_or(0, |run| run.tokens),
        runs_per_day,
        projected_daily: (median as f64 * runs_per_day) as u64,
        cache_share: sum(|run| run.cached) as f64 / sum(|run| run.tokens).max(1) as f64,
        warnings,
    }
}
