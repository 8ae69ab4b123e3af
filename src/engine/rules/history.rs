//! All that the rules remember of one agent, and the one place that shows them a call.

use serde::{Deserialize, Serialize};

use super::moment::Moment;
use super::retry::{self, Retry};
use super::streak::Streak;
use super::{
    checks, cycle, futile_fix, nothing_new, oscillation, pipeline, repeat, review, same_error,
};
use crate::engine::call::{Call, Class, Milestone};
use crate::engine::record::CheckRun;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct History {
    retry: Option<Retry>,
    checks: checks::Checks,
    errors: same_error::Errors,
    results: repeat::Results,
    cycle: cycle::Cycle,
    returns: oscillation::Returns,
    readings: futile_fix::Readings,
    pipeline: pipeline::Pipeline,
    reviews: review::Reviews,
    novelty: nothing_new::Novelty,
    milestone: Option<Milestone>,
}

impl History {
    /// Takes in a call that ran. `siblings` are all the calls of its model message, and `run`
    /// is how its check went, if it has one.
    pub fn see(&mut self, call: &Call, siblings: &[Call], run: Option<CheckRun>, at: Moment) {
        if let Some(milestone) = call.milestone
            && self.milestone.replace(milestone) != Some(milestone)
        {
            self.reach(milestone);
        }
        if call.logged_failure.is_some_and(|failure| self.pipeline.see(failure, at)) {
            // A job that fails again for another reason has got further.
            self.errors = same_error::Errors::default();
        }
        if let Some(run) = run {
            self.checks.see(call, run, at);
        }
        if run.is_some_and(|run| run.advanced) {
            self.retry.take_if(|retry| retry.key == call.key);
        }
        if !run.is_some_and(|run| run.diagnostic) {
            retry::see(&mut self.retry, call, siblings, at);
            self.errors.see(call, run, at);
        }
        self.results.see(call, siblings, at);
        self.cycle.see(call, at);
        self.returns.see(call, run.filter(|run| !run.diagnostic), at);
        self.readings.see(call, at);
        self.reviews.see(call, at);
        self.novelty.see(call, at);
    }

    /// Progress ends the streaks of a repair. An error that no check here reports outlives a
    /// commit, since a commit is how a fix for it is tried: a failing CI run, a deployment.
    fn reach(&mut self, milestone: Milestone) {
        self.checks = checks::Checks::default();
        self.retry = None;
        self.readings = futile_fix::Readings::default();
        self.returns = oscillation::Returns::default();
        match milestone {
            Milestone::Commit(_) => {
                self.errors.forget_those_of_checks();
                self.pipeline.committed();
            }
            Milestone::Position(_) => self.errors = same_error::Errors::default(),
        }
    }

    /// The streaks that have reached their limit, the most telling first.
    pub fn crossed(&self, threshold: u32) -> Vec<Streak> {
        let mut streaks: Vec<Streak> = (self.retry.iter().map(|retry| retry.streak(threshold)))
            .chain(self.checks.streaks(threshold))
            .chain(self.errors.streaks(threshold))
            .chain(self.results.streaks(threshold))
            .chain(self.cycle.streak(threshold))
            .chain(self.returns.streaks(threshold))
            .chain(self.readings.streaks(threshold))
            .chain(self.pipeline.streak(threshold))
            .chain(self.reviews.streaks(threshold))
            .chain(self.novelty.streaks(threshold))
            .filter(|streak| streak.tally.count >= streak.limit)
            .collect();
        streaks.sort_by_key(|streak| streak.shape);
        streaks
    }

    /// The person stepped in. Only the history of oscillation outlives that, since it is
    /// often the person who reports each regression.
    pub fn start_afresh(&mut self) {
        *self = Self { returns: std::mem::take(&mut self.returns), ..Self::default() };
    }

    /// The call that failed last, until the agent moves on from it.
    pub fn failing_call(&self) -> Option<&Retry> {
        self.retry.as_ref()
    }

    /// That call, if its failure cannot clear by itself, so that one unchanged retry is too many.
    pub fn hopeless_call(&self) -> Option<&Retry> {
        self.failing_call().filter(|retry| retry.class == Class::Terminal)
    }
}
