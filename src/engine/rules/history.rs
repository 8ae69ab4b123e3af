//! All that the rules remember of one agent.

use serde::{Deserialize, Serialize};

use super::list::{AgentRules, RuleSet};
use super::retry::FailingCall;
use super::rule::SeenCall;
use super::streak::Streak;
use crate::engine::call::{Class, Milestone};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct History {
    rules: AgentRules,
    /// The latest, since reaching the same one again is no progress.
    milestone: Option<Milestone>,
}

impl History {
    pub fn see(&mut self, seen: SeenCall) {
        if let Some(milestone) = seen.call.milestone
            && self.milestone.replace(milestone) != Some(milestone)
        {
            self.rules.each_mut().for_each(|rule| rule.see_milestone(milestone));
        }
        self.rules.each_mut().for_each(|rule| rule.see_call(seen));
    }

    /// The streaks that have reached their limit, the most telling first.
    pub fn crossed(&self, threshold: u32) -> Vec<Streak> {
        self.rules.crossed(threshold).map(|(streak, _)| streak).collect()
    }

    pub fn start_afresh(&mut self) {
        self.rules.start_afresh();
        self.milestone = None;
    }

    /// The number of the last edit before a streak of failed fixes began, if it is one.
    pub fn first_edit(&self, streak: Streak) -> Option<u32> {
        self.rules.futile_fix.first_edit(streak.tally)
    }

    /// The call that failed last, until the agent moves on from it.
    pub fn failing_call(&self) -> Option<&FailingCall> {
        self.rules.retry.0.as_ref()
    }

    /// That call, if its failure cannot clear by itself, so that one unchanged retry is too many.
    pub fn hopeless_call(&self) -> Option<&FailingCall> {
        self.failing_call().filter(|failing| failing.class == Class::Terminal)
    }
}
