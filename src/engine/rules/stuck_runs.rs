//! `stuck-runs`: run after run of one job ends on the same failure, makes the very same change, or
//! is ended by the model's API.

use serde::{Deserialize, Serialize};

use super::rule::{Happening, Rule};
use super::streak::{Streak, Verdict};
use super::wording::{Advice, Course, FIND_THE_CAUSE, Remedy, RuleInfo, Shape};
use crate::engine::record::{Movement, Obstacle, RECENT_ROUNDS, Run, Starter};

pub const INFO: RuleInfo = RuleInfo {
    name: "stuck-runs",
    shapes: &[&SAME_FAILURE, &SAME_CHANGE, &ACROSS_JOBS, &DYING],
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
    summary: "{count} runs in a row ended on the same failure of `{call}`",
    brief: None,
    advice: Advice {
        model: "What those runs tried did not work, so do not start over in the same way. Find \
            the cause first. If it is not yours to fix, stop early and say what is needed.",
        person: "Another run is unlikely to do better.",
    },
};
const SAME_CHANGE: Shape = Shape {
    name: "identical-runs",
    summary: "{count} runs in a row made the very same change",
    brief: None,
    advice: Advice {
        model: "Find out why that change does not last. If there is nothing new to do, say so and \
            stop early.",
        person: "The change does not last, or the job is finished.",
    },
};
const ACROSS_JOBS: Shape = Shape {
    name: "failing-jobs",
    summary: "{count} different jobs ended on the same failure of `{call}`",
    brief: None,
    advice: Advice {
        model: "That failure was there before this run.",
        person: "None is refused for that. If they are one job, give it a name with `run --name`.",
    },
};
const DYING: Shape = Shape {
    name: "dying-runs",
    summary: "{count} runs in a row were ended by the model's API",
    brief: None,
    advice: Advice {
        model: "Their work may be unfinished.",
        person: "Check the account's usage limit and its login.",
    },
};

/// The card lists this many runs. Older ones are still counted.
const MAX_RUNS: usize = 20;

/// A job's runs since it last made progress, the latest last.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StuckRuns {
    latest: Vec<Run>,
    /// How many runs before those were stuck in the same way.
    forgotten: u32,
    /// The runs that the API has ended since one last got its answer. They show nothing of the work,
    /// so they are counted apart, and end no other streak.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    died: Vec<Run>,
    died_earlier: u32,
}

impl Rule for StuckRuns {
    fn see(&mut self, happening: Happening) {
        let Happening::Run(run) = happening else { return };
        if run.starter != Starter::Person {
            self.see_api(run);
        }
        if let Some(known) = self.latest.iter_mut().find(|known| known.id == run.id) {
            known.clone_from(run);
        } else if run.calls > 0 && run.starter != Starter::Person && run.api_failure.is_none() {
            self.make_room();
            self.latest.push(run.clone());
        }
    }

    fn streaks(&self, threshold: u32) -> Vec<Streak> {
        if self.is_dying() {
            // Such a run costs nothing, and only another one can show that the API is back.
            let count = self.died.len() as u32 + self.died_earlier;
            return vec![Streak::of(&DYING, count, threshold, Verdict::Advisory)];
        }
        let (runs, obstacle) = self.alike();
        let Some((last, earlier)) = runs.split_last() else { return Vec::new() };
        let forgotten = if runs.len() == self.latest.len() { self.forgotten } else { 0 };
        let (shape, verdict) = match obstacle {
            None => (&SAME_CHANGE, Verdict::Advisory),
            Some(_) if self.spans_jobs() => (&ACROSS_JOBS, Verdict::Advisory),
            Some(met) if last.may_work_beside(met, recent(earlier)) => {
                (&SAME_FAILURE, Verdict::Advisory)
            }
            Some(_) => (&SAME_FAILURE, Verdict::Runaway),
        };
        vec![Streak::of(shape, runs.len() as u32 + forgotten, threshold, verdict)]
    }

    fn obstacle(&self) -> Option<&Obstacle> {
        if self.is_dying() { self.died.last()?.api_failure.as_ref() } else { self.alike().1 }
    }

    fn runs(&self) -> &[Run] {
        if self.is_dying() { &self.died } else { self.alike().0 }
    }

    fn forget_runs(&mut self, chosen: &dyn Fn(&Run) -> bool) {
        self.latest.retain(|run| !chosen(run));
        self.died.retain(|run| !chosen(run));
    }
}

impl StuckRuns {
    fn is_dying(&self) -> bool {
        self.died.len() > self.alike().0.len()
    }

    fn see_api(&mut self, run: &Run) {
        if run.api_failure.is_none() {
            self.died.clear();
            self.died_earlier = 0;
            return;
        }
        self.died.retain(|known| known.id != run.id);
        self.died.push(run.clone());
        if self.died.len() > MAX_RUNS {
            self.died.remove(0);
            self.died_earlier += 1;
        }
    }

    /// Forgets the runs that no later one can be like, and the oldest if there are still too many.
    fn make_room(&mut self) {
        let failures = self.latest.last().into_iter().flat_map(Run::failures);
        let lengths = failures.map(|met| self.ended_on(met).len());
        let kept = lengths.fold(self.same_change().len(), usize::max).min(MAX_RUNS - 1);
        let dropped = self.latest.len() - kept;
        if dropped > 0 {
            let was_in_streak = self.runs().len() == self.latest.len();
            self.forgotten = if was_in_streak { self.forgotten + dropped as u32 } else { 0 };
            self.latest.drain(..dropped);
        }
    }

    /// The latest runs that are alike, and the failure that they share, if any.
    fn alike(&self) -> (&[Run], Option<&Obstacle>) {
        let mut longest = (self.same_change(), None);
        // The most telling failure comes last, and so wins among those that are as long.
        for met in self.latest.last().into_iter().flat_map(Run::failures) {
            let mut runs = self.ended_on(met);
            if met.is_a_red_check() && !self.spans_jobs() {
                runs = since_moving_on(runs);
            }
            if runs.len() >= longest.0.len() {
                longest = (runs, Some(met));
            }
        }
        longest
    }

    fn same_change(&self) -> &[Run] {
        let Some(last) = self.latest.last() else { return &[] };
        self.latest_that(|run| run.has_edited() && run.did_the_same_as(last))
    }

    fn ended_on(&self, obstacle: &Obstacle) -> &[Run] {
        self.latest_that(|run| run.failures().any(|met| obstacle.repeats(met)))
    }

    fn latest_that(&self, holds: impl Fn(&Run) -> bool) -> &[Run] {
        let length = self.latest.iter().rev().take_while(|run| holds(run)).count();
        &self.latest[self.latest.len() - length..]
    }

    fn spans_jobs(&self) -> bool {
        matches!(&self.latest[..], [.., earlier, last] if earlier.job() != last.job())
    }
}

/// Of runs that ended on one red check, those from the last that moved on to other files. The check
/// was red before that run began, so it says nothing against the work.
fn since_moving_on(runs: &[Run]) -> &[Run] {
    let moves_on = |&index: &usize| {
        let (run, earlier) = (&runs[index], &runs[..index]);
        run.movement_from(recent(earlier)) == Movement::Wholly
            && earlier.iter().all(|other| !run.did_the_same_as(other))
    };
    &runs[(1..runs.len()).rfind(moves_on).unwrap_or(0)..]
}

fn recent(runs: &[Run]) -> &[Run] {
    &runs[runs.len().saturating_sub(RECENT_ROUNDS)..]
}
