//! `stuck-runs`: run after run in one project ends on the same failure, or does the very same work.

use serde::{Deserialize, Serialize};

use super::rule::{Happening, Rule};
use super::streak::{PATIENCE, Streak, Verdict};
use super::wording::{Advice, Course, FIND_THE_CAUSE, Precedence, Remedy, RuleInfo, Shape};
use crate::engine::call::Hash;
use crate::engine::record::{Obstacle, Run, Starter};

pub const INFO: RuleInfo = RuleInfo {
    name: "stuck-runs",
    shapes: &[&SAME_FAILURE, &SAME_WORK],
    remedy: FIND_THE_CAUSE,
    remedy_without_call: Some(Remedy {
        course: Course::Remove,
        reason: "every run finds the same, and does the same",
        next_action: "Check whether the job is finished, and if so end its schedule.",
    }),
    ..RuleInfo::PLAIN
};
const SAME_FAILURE: Shape = Shape {
    name: "failing-runs",
    summary: |call, count| format!("{count} runs in a row ended on the same failure of `{call}`"),
    brief: None,
    advice: DO_NOT_START_OVER,
    precedence: Precedence::Shape,
};
const SAME_WORK: Shape = Shape {
    name: "identical-runs",
    summary: |_, count| format!("{count} runs in a row did the very same work"),
    brief: None,
    advice: STOP_EARLY,
    precedence: Precedence::Shape,
};

const DO_NOT_START_OVER: Advice = Advice {
    model: "What those runs tried did not work, so do not start over in the same way. Find the \
        cause first. If it is not yours to fix, stop early and say what is needed.",
    person: "Another run is unlikely to do better.",
};
const STOP_EARLY: Advice = Advice {
    model: "If there is nothing new to do, say so and stop early.",
    person: "The job may be finished, or waiting for something that does not come.",
};

/// The card lists this many runs. Older ones are still counted.
const MAX_RUNS: usize = 50;

/// A project's runs since it last made progress, the latest last.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StuckRuns {
    latest: Vec<Run>,
    /// How many runs before those were stuck in the same way.
    forgotten: u32,
}

impl Rule for StuckRuns {
    fn see(&mut self, happening: Happening) {
        let Happening::Run(run) = happening else { return };
        if let Some(known) = self.latest.iter_mut().find(|known| known.id == run.id) {
            known.clone_from(run);
        } else if run.calls > 0 && run.starter != Starter::Person {
            if self.latest.len() >= MAX_RUNS {
                let spans_all = self.alike().0 == self.latest.len();
                self.forgotten = if spans_all { self.forgotten + 1 } else { 0 };
                self.latest.remove(0);
            }
            self.latest.push(run.clone());
        }
    }

    fn streaks(&self, threshold: u32) -> Vec<Streak> {
        let Some(last) = self.latest.last() else { return Vec::new() };
        let (length, obstacle) = self.alike();
        let count = length as u32 + if length == self.latest.len() { self.forgotten } else { 0 };
        let may_be_waiting = obstacle.is_none_or(Obstacle::is_an_absence);
        let (limit, verdict) = if last.waited && may_be_waiting {
            (threshold * PATIENCE, Verdict::Advisory)
        } else if matches!(self.in_streak(), [.., earlier, _] if last.had_another_job_than(earlier))
        {
            // Separate jobs may each get done beside a test that was failing already.
            (threshold, Verdict::Advisory)
        } else if last.starter == Starter::Timer && may_be_waiting && !last.changed {
            // A timer that only looks is a watch, and must be there when something does happen.
            (threshold, Verdict::Advisory)
        } else {
            (threshold, Verdict::Runaway)
        };
        let shape = if obstacle.is_some() { &SAME_FAILURE } else { &SAME_WORK };
        vec![Streak::of(shape, count, limit, verdict)]
    }

    fn obstacle(&self) -> Option<&Obstacle> {
        self.alike().1
    }

    fn start_afresh(&mut self) {
        *self = Self::default();
    }
}

impl StuckRuns {
    /// Whether a run has made a commit or got past the others' failure, which ends any streak.
    pub fn is_ended_by(&self, run: &Run) -> bool {
        run.committed || self.obstacle().is_some_and(|obstacle| run.has_passed(obstacle))
    }

    /// Whether a run shows nothing of the failure that the others ended on, since it gave up before
    /// it got there.
    pub fn is_dodged_by(&self, run: &Run) -> bool {
        self.alike().1.is_some_and(|met| !met.is_an_absence())
            && run.has_only_looked()
            && !run.committed
    }

    pub fn forget(&mut self, chosen: impl Fn(&Run) -> bool) {
        self.latest.retain(|run| !chosen(run));
    }

    pub fn ends_with(&self, run: Hash) -> bool {
        self.latest.last().is_some_and(|last| last.id == run)
    }

    pub fn were_asked(&self, prompt: Hash) -> bool {
        self.in_streak().iter().any(|run| run.prompt == prompt)
    }

    /// The runs of the present streak, the first first.
    pub fn in_streak(&self) -> &[Run] {
        &self.latest[self.latest.len() - self.alike().0..]
    }

    /// How many of the latest runs are alike, and the failure that they share, if any.
    fn alike(&self) -> (usize, Option<&Obstacle>) {
        let Some(last) = self.latest.last() else { return (0, None) };
        let failures = last.obstacles.iter().map(|met| (self.ended_on(met), Some(met)));
        let work = (self.same_work(), None);
        // Of several that are as long, the last counts: the most telling failure.
        std::iter::once(work).chain(failures).max_by_key(|(length, _)| *length).unwrap_or(work)
    }

    fn same_work(&self) -> usize {
        let Some(last) = self.latest.last() else { return 0 };
        self.latest.iter().rev().take_while(|run| run.did_the_same_as(last)).count()
    }

    fn ended_on(&self, obstacle: &Obstacle) -> usize {
        let met_it = |run: &&Run| run.obstacles.iter().any(|met| obstacle.repeats(met));
        self.latest.iter().rev().take_while(met_it).count()
    }
}
