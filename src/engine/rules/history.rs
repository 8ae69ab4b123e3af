//! All that the rules remember of one agent.

use super::list::{History, RuleSet};
use super::retry::FailingCall;
use super::rule::SeenCall;
use super::streak::Streak;
use crate::engine::call::{Class, Milestone};
use crate::engine::record::Progress;

impl History {
    pub fn see_milestone(&mut self, milestone: Milestone) {
        self.each_mut().for_each(|rule| rule.see_milestone(milestone));
    }

    pub fn see_call(&mut self, mut seen: SeenCall) {
        if seen.progress == Progress::None
            && let Some(earlier) = self.failing_call().filter(|it| it.key == seen.call.key)
        {
            let shows_news = || self.nothing_new.shows_news(seen.call);
            seen.progress = earlier.progress_in(seen.call, seen.at, shows_news);
        }
        self.each_mut().for_each(|rule| rule.see_call(seen));
    }

    /// The number of the last edit before a streak of failed fixes began, if it is one.
    pub fn first_edit(&self, streak: Streak) -> Option<u32> {
        self.futile_fix.first_edit(streak.tally)
    }

    /// The call that failed last, until the agent moves on from it.
    pub fn failing_call(&self) -> Option<&FailingCall> {
        self.retry.0.as_ref()
    }

    /// That call, if its failure cannot clear by itself, so that one unchanged retry is too many.
    pub fn hopeless_call(&self) -> Option<&FailingCall> {
        self.failing_call().filter(|failing| failing.class == Class::Terminal)
    }
}
