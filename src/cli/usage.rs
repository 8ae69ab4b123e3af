//! `usage`: what this project's runs take, from their transcripts.

use std::collections::{BTreeSet, HashSet};
use std::io::Write;

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;

use crate::engine::event::{Kind, Usage as MessageUsage};
use crate::engine::prices::{self, Money};
use crate::engine::units::{parse_count, show_count};
use crate::host::transcript::{self, SessionFiles, Stream};
use crate::place::Place;
use crate::render::terminal::{YELLOW, json_line, local_time, short_id, table};

/// A run is far above the usual at this many times the median, given enough runs for there to be a
/// usual.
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
pub struct SessionUsage {
    session_id: String,
    ended: u64,
    messages: u64,
    pub calls: u64,
    pub tokens: u64,
    cached: u64,
    pub cost: Money,
    unpriced_models: BTreeSet<String>,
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
    dollars: Dollars,
    warnings: Vec<String>,
}

/// Estimates, from list prices.
#[derive(Serialize)]
struct Dollars {
    median: f64,
    largest: f64,
    latest: f64,
    projected_daily: f64,
    total: f64,
    prices_of: &'static str,
    unknown_models: BTreeSet<String>,
}

struct Message {
    time: u64,
    calls: u64,
    usage: MessageUsage,
}

/// The oldest first. A message that a fork copied counts for the run that made it.
pub fn past_runs(place: &Place) -> Vec<SessionUsage> {
    let sessions = transcript::sessions_of(&place.project.root);
    let mut read: Vec<_> = sessions.par_iter().map(|files| (files, messages(files))).collect();
    read.sort_by_key(|(_, messages)| messages.last().map(|message| message.time));
    let prices = place.config().settings.prices;
    let mut seen = HashSet::new();
    let runs = read.into_iter().map(|(files, messages)| {
        let session_id = files.opening().unwrap_or_default().session_id.unwrap_or_default();
        let mut run = SessionUsage { session_id, ..SessionUsage::default() };
        for Message { time, calls, usage } in messages {
            if !seen.insert(usage.message.then(time.to_le_bytes())) {
                continue;
            }
            let model = usage.model.as_deref().unwrap_or_default();
            run.ended = time / 1000;
            run.messages += 1;
            run.calls += calls;
            run.tokens = run.tokens.saturating_add(usage.tokens.total());
            run.cached = run.cached.saturating_add(usage.tokens.cache_read);
            run.cost = run.cost + prices.cost(model, usage.tokens);
            if usage.tokens.total() > 0 && !prices.knows(model) {
                run.unpriced_models.insert(prices::shown_model(model));
            }
        }
        run
    });
    runs.filter(|run| run.tokens > 0).collect()
}

fn messages(files: &SessionFiles) -> Vec<Message> {
    let (mut stream, mut messages) = (Stream::new(files), Vec::new());
    while let Ok(Some((record, _))) = stream
        .next_record()
        .inspect_err(|error| crate::render::terminal::complain(&format!("{error:#}")))
    {
        if let Kind::MessageEnded { calls, usage: Some(usage) } = record.event.kind {
            messages.push(Message { time: record.time, calls: calls.len() as u64, usage });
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
    let dollars = &usage.dollars;
    let amount =
        |count, cost| format!("{} tokens, {}", show_count(count), Money::from_dollars(cost));
    let rate = format!("{:.1}", usage.runs_per_day);
    let rows = [
        ("Runs", usage.runs.to_string()),
        ("Median", amount(usage.median, dollars.median)),
        ("Largest", amount(usage.largest, dollars.largest)),
        ("Latest", amount(usage.latest, dollars.latest)),
        (
            "Per day",
            format!(
                "{} (the median × {})",
                amount(usage.projected_daily, dollars.projected_daily),
                rate.trim_end_matches(".0")
            ),
        ),
        (
            "In all",
            format!(
                "{} (an estimate, at the list prices of {})",
                Money::from_dollars(dollars.total),
                dollars.prices_of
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

fn measure(runs: &[SessionUsage], runs_per_day: Option<u64>) -> Usage {
    let sum = |part: fn(&SessionUsage) -> u64| runs.iter().map(part).fold(0, u64::saturating_add);
    let median = median(runs.iter().map(|run| run.tokens));
    let days = runs
        .first()
        .zip(runs.last())
        .map_or(1, |(first, last)| last.ended.saturating_sub(first.ended) / 86_400 + 1);
    let runs_per_day = runs_per_day.map_or(runs.len() as f64 / days as f64, |count| count as f64);
    let mut warnings = Vec::new();
    if sum(|run| run.cached) == 0 && sum(|run| run.messages) > 1 {
        warnings.push(
            "The cache is never hit, so every request pays for the whole context. Check \
            that prompt caching is not disabled."
                .to_owned(),
        );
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
    let unknown_models: BTreeSet<String> =
        runs.iter().flat_map(|run| run.unpriced_models.clone()).collect();
    if !unknown_models.is_empty() {
        warnings.push(format!(
            "Unknown, and so priced as the dearest model: {}. The `prices` setting takes their \
             prices.",
            Vec::from_iter(unknown_models.iter().map(String::as_str)).join(", ")
        ));
    }
    let costs = || runs.iter().map(|run| run.cost);
    let median_cost = Money(self::median(costs().map(|cost| cost.0)));
    Usage {
        dollars: Dollars {
            median: median_cost.dollars(),
            largest: costs().max().unwrap_or_default().dollars(),
            latest: costs().next_back().unwrap_or_default().dollars(),
            projected_daily: Money::from_dollars(median_cost.dollars() * runs_per_day).dollars(),
            total: costs().sum::<Money>().dollars(),
            prices_of: prices::DATE,
            unknown_models,
        },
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
