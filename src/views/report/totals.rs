//! Sums over all sessions, for each day and for each session.

use std::collections::BTreeSet;

use super::messages::Message;
use crate::replay::Effort;

#[derive(Debug, Default)]
pub struct Totals {
    pub sessions: u64,
    pub projects: BTreeSet<String>,
    pub hosts: BTreeSet<String>,
    pub effort: Effort,
    pub failed: u64,
    pub loops: u64,
    pub in_loops: Effort,
    pub in_recurring: Effort,
    /// The models whose tokens are in no sum of dollars.
    pub unpriced_models: BTreeSet<String>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct DayTotals {
    pub effort: Effort,
    pub failed: u64,
    /// Those of `failed` that keep coming back.
    pub recurring: u64,
}

#[derive(Debug, Default)]
pub struct SessionTotals {
    pub id: String,
    /// The time of its last request, in seconds since 1970.
    pub ended: u64,
    pub requests: u64,
    pub effort: Effort,
    pub cached_tokens: u64,
}

impl SessionTotals {
    pub(super) fn add(&mut self, message: &Message) {
        self.effort += message.effort;
        self.cached_tokens = self.cached_tokens.saturating_add(message.cached_tokens);
        if message.effort.tokens > 0 {
            self.requests += 1;
            self.ended = message.at;
        }
    }
}

impl Totals {
    pub(super) fn add(&mut self, message: &Message) {
        self.effort += message.effort;
        self.failed += message.failed;
    }

    pub fn failed_share(&self) -> f64 {
        self.failed as f64 / self.effort.calls.max(1) as f64
    }
}

impl DayTotals {
    pub(super) fn add(&mut self, message: &Message) {
        self.effort += message.effort;
        self.failed += message.failed;
    }
}
