//! `repeat`: one call, or a short cycle of calls, keeps giving the same results.

mod cycle;
mod results;

use serde::{Deserialize, Serialize};

use super::rule::{Rule, SeenCall};
use super::streak::Streak;
use super::wording::{RuleInfo, TAKE_ANOTHER_STEP};

pub const INFO: RuleInfo = RuleInfo {
    name: "repeat",
    shapes: &[&results::SAME_RESULT, &cycle::CYCLE, &results::POLL],
    remedy: TAKE_ANOTHER_STEP,
    ..RuleInfo::PLAIN
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Repeat {
    results: results::Results,
    cycle: cycle::Cycle,
}

impl Rule for Repeat {
    fn see_call(&mut self, SeenCall { call, siblings, at, .. }: SeenCall) {
        self.results.see(call, siblings, at);
        self.cycle.see(call, at);
    }

    fn streaks(&self, threshold: u32) -> Vec<Streak> {
        self.results.streaks(threshold).chain(self.cycle.streak(threshold)).collect()
    }

    fn start_afresh(&mut self) {
        *self = Self::default();
    }
}
