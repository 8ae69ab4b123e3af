//! Sums over all sessions, for each day and for each session.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::replay::Effort;

#[derive(Default, Serialize)]
pub struct ReportTotals {
    pub sessions: u64,
    #[serde(skip)]
    pub projects: BTreeSet<String>,
    #[serde(skip)]
    pub hosts: BTreeSet<String>,
    #[serde(flatten)]
    pub effort: Effort,
    pub failed: u64,
    pub loops: u64,
    pub in_loops: Effort,
    pub in_recurring: Effort,
    /// The models whose tokens are in no sum of dollars.
    pub unknown_models: BTreeSet<String>,
    /// The model requests that recorded their tokens, and how many of those the cache gave.
    #[serde(skip)]
    pub requests: u64,
    #[serde(skip)]
    pub cached_tokens: u64,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct DayTotals {
    pub failed: u64,
    /// Those of `failed` that keep coming back.
    pub recurring: u64,
    #[serde(flatten)]
    pub effort: Effort,
}

#[derive(Default)]
pub struct SessionTotals {
    pub id: String,
    /// The time of its last request, in seconds since 1970.
    pub ended: u64,
    pub effort: Effort,
}

impl ReportTotals {
    pub fn failed_share(&self) -> f64 {
        self.failed as f64 / self.effort.calls.max(1) as f64
    }
}
