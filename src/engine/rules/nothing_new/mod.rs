//! `nothing-new`: the calls differ, but they bring only what the agent has already seen.

mod novelty;
mod refilter;
mod seen;

use serde::{Deserialize, Serialize};

use super::per_check::PerCheck;
use super::rule::{Rule, SeenCall};
use super::streak::Streak;
use super::wording::{RuleInfo, TAKE_ANOTHER_STEP};
use crate::engine::call::Milestone;

pub const INFO: RuleInfo = RuleInfo {
    name: "nothing-new",
    shapes: &[&novelty::NOTHING_FOUND, &refilter::REFILTERED, &novelty::NOTHING_NEW],
    remedy: TAKE_ANOTHER_STEP,
    ..RuleInfo::PLAIN
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct NothingNew {
    novelty: novelty::Novelty,
    checks: PerCheck<refilter::Reruns>,
}

impl Rule for NothingNew {
    fn see_call(&mut self, SeenCall { call, run, at, .. }: SeenCall) {
        if let Some(run) = run {
            self.checks.of(run.check).see(run.refiltered, at);
        }
        self.novelty.see(call, at);
    }

    fn see_milestone(&mut self, _: Milestone) {
        self.checks = PerCheck::default();
        self.novelty.forget_empty_answers();
    }

    fn streaks(&self, threshold: u32) -> Vec<Streak> {
        let of_checks = self.checks.iter().map(|check| check.streak(threshold));
        of_checks.chain(self.novelty.streaks(threshold)).collect()
    }

    fn start_afresh(&mut self) {
        *self = Self::default();
    }
}
