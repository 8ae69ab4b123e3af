//! `stuck-runs`: run after run in one project ends on the same failure, or does the very same work.

use serde::{Deserialize, Serialize};

use crate::engine::call::Hash;
use crate::engine::record::{Obstacle, Run, Starter};
use crate::engine::rules::Advice;
use crate::engine::rules::streak::PATIENCE;
use crate::engine::rules::streak::{Shape, Streak, Verdict};
use crate::engine::rules::wording::{About, Precedence, Wording};

pub const ABOUT: About = About { name: "stuck-runs", fixes_failed_at: None };
pub const SAME_FAILURE: Wording = Wording {
    summary: |call, count| format!("{count} runs in a row ended on the same failure of `{call}`"),
    advice: FIND_THE_CAUSE,
    precedence: Precedence::Shape,
};
pub const SAME_WORK: Wording = Wording {
    summary: |_, count| format!("{count} runs in a row did the very same work"),
    advice: STOP_EARLY,
    precedence: Precedence::Shape,
};

const FIND_THE_CAUSE: Advice = Advice {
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
pub struct Runs {
    latest: Vec<Run>,
    /// How many runs before those were stuck in the same way.
    forgotten: u32,
}

impl Runs {
    /// Adds a run, or brings it up to date. Says whether it made progress, which ends any streak.
    pub fn record(&mut self, run: &Run) -> bool {
        let (length, obstacle) = self.alike();
        let spans_all = length == self.latest.len();
        if run.committed || obstacle.is_some_and(|obstacle| run.has_passed(obstacle)) {
            *self = Self::default();
            return true;
        }
        if let Some(known) = self.latest.iter_mut().find(|known| known.id == run.id) {
            known.clone_from(run);
        } else if run.calls > 0 && run.starter != Starter::Person {
            if self.latest.len() >= MAX_RUNS {
                self.latest.remove(0);
                self.forgotten = if spans_all { self.forgotten + 1 } else { 0 };
            }
            self.latest.push(run.clone());
        }
        false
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

    pub fn streak(&self, threshold: u32) -> Option<Streak> {
        let last = self.latest.last()?;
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
        if count < limit {
            return None;
        }
        let shape = if obstacle.is_some() { Shape::FailingRuns } else { Shape::IdenticalRuns };
        Some(Streak::of(shape, count, limit, verdict))
    }

    pub fn obstacle(&self) -> Option<&Obstacle> {
        self.alike().1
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
