//! Sums over all sessions, and for each day.

use std::collections::BTreeSet;

use super::notes::Message;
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
    /// The models that were priced as the dearest.
    pub unpriced_models: BTreeSet<String>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Day {
    pub effort: Effort,
    pub failed: u64,
    /// Those of `failed` that keep coming back.
    pub recurring: u64,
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

impl Day {
    pub(super) fn add(&mut self, message: &Message) {
        self.effort += message.effort;
        self.failed += message.failed;
    }
}
