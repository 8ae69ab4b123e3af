//! What a project's sessions take, from the report's totals for each session.

use std::collections::BTreeSet;

use serde::Serialize;

use super::report::{Report, SessionTotals};
use crate::engine::DAY_SECONDS;
use crate::engine::prices::{self, Money};

/// A run is far above the usual at this many times the median.
const OUTLIER_FACTOR: u64 = 3;
/// With fewer runs there is no usual.
const RUNS_FOR_A_USUAL: usize = 3;
const MAX_OUTLIERS: usize = 3;

/// Its amounts are in tokens.
#[derive(Serialize)]
pub struct ProjectUsage<'a> {
    pub runs: usize,
    pub median: u64,
    pub largest: u64,
    pub latest: u64,
    pub runs_per_day: f64,
    pub projected_daily: u64,
    pub cache_share: f64,
    pub dollars: Dollars<'a>,
    #[serde(skip)]
    pub cache_is_never_hit: bool,
    /// The runs far above the usual, the latest first.
    #[serde(skip)]
    pub outliers: Vec<&'a SessionTotals>,
}

/// Estimates, from list prices.
#[derive(Serialize)]
pub struct Dollars<'a> {
    pub median: f64,
    pub largest: f64,
    pub latest: f64,
    pub projected_daily: f64,
    pub total: f64,
    pub prices_of: &'static str,
    pub unknown_models: &'a BTreeSet<String>,
    /// The tokens of those models, which are in none of the figures.
    pub unpriced_tokens: u64,
}

impl<'a> ProjectUsage<'a> {
    /// Without `runs_per_day`, the projection takes the rate so far.
    pub fn of(report: &'a Report, runs_per_day: Option<u64>) -> Self {
        let runs = &report.sessions;
        let tokens = || runs.iter().map(|run| run.effort.tokens);
        let costs = || runs.iter().map(|run| run.effort.cost);
        let usual = median(tokens());
        let usual_dollars = Money(median(costs().map(|cost| cost.0))).dollars();
        let totals = &report.totals;
        let span =
            runs.first().zip(runs.last()).map_or(0, |(first, last)| last.ended - first.ended);
        let rate_so_far = runs.len() as f64 / (span / DAY_SECONDS + 1) as f64;
        let runs_per_day = runs_per_day.map_or(rate_so_far, |count| count as f64);
        let is_outlier = |run: &&SessionTotals| {
            runs.len() >= RUNS_FOR_A_USUAL
                && run.effort.tokens > usual.saturating_mul(OUTLIER_FACTOR)
        };
        Self {
            runs: runs.len(),
            median: usual,
            largest: tokens().max().unwrap_or(0),
            latest: tokens().next_back().unwrap_or(0),
            runs_per_day,
            projected_daily: (usual as f64 * runs_per_day) as u64,
            cache_share: totals.cached_tokens as f64 / totals.effort.tokens.max(1) as f64,
            dollars: Dollars {
                median: usual_dollars,
                largest: costs().max().unwrap_or_default().dollars(),
                latest: costs().next_back().unwrap_or_default().dollars(),
                projected_daily: Money::from_dollars(usual_dollars * runs_per_day).dollars(),
                total: totals.effort.cost.dollars(),
                prices_of: prices::DATE,
                unknown_models: &totals.unknown_models,
                unpriced_tokens: totals.effort.unpriced_tokens,
            },
            cache_is_never_hit: totals.cached_tokens == 0 && totals.requests > 1,
            outliers: runs.iter().rev().filter(is_outlier).take(MAX_OUTLIERS).collect(),
        }
    }
}

pub fn median(values: impl Iterator<Item = u64>) -> u64 {
    let mut values: Vec<u64> = values.collect();
    values.sort_unstable();
    match values.len() {
        0 => 0,
        count => values[(count - 1) / 2].midpoint(values[count / 2]),
    }
}
