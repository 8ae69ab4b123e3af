//! One loop's bounded history, and the rules that count streaks in it. Pure.

mod checks;
mod cycle;
mod futile_fix;
mod no_progress;
mod oscillation;
mod repeat;
mod retry;
mod same_error;

use serde::{Deserialize, Serialize};

use crate::call::{Call, Effect, Hash};
pub use retry::Retry;

/// Waiting is allowed this many times the threshold, and so is a repair that does not converge.
const PATIENCE: u32 = 4;
/// An agent that spends more calls than this on other things after a warning has left its loop. Should it
/// fall back in, that is counted afresh and is news.
const BREAK_AWAY: u32 = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    Retry,
    FutileFix,
    SameError,
    Repeat,
    Oscillation,
    NoProgress,
}

impl Rule {
    pub const ALL: [Self; 6] = [
        Self::Retry,
        Self::FutileFix,
        Self::SameError,
        Self::Repeat,
        Self::Oscillation,
        Self::NoProgress,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Retry => "retry",
            Self::FutileFix => "futile-fix",
            Self::SameError => "same-error",
            Self::Repeat => "repeat",
            Self::Oscillation => "oscillation",
            Self::NoProgress => "no-progress",
        }
    }
}

/// The form that a streak takes. When several cross together, the first here names the incident.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Shape {
    FailureReturns,
    FileReturns,
    SameFailure,
    SameOutput,
    Retry,
    SameError,
    SameResult,
    Cycle,
    Poll,
    NoProgress,
}

impl Shape {
    /// Waiting may be right, and so may an output that reports no failure, so neither is ever stopped.
    pub fn only_warns(self) -> bool {
        matches!(self, Self::Poll | Self::SameOutput)
    }

    pub fn rule(self) -> Rule {
        match self {
            Self::FailureReturns | Self::FileReturns => Rule::Oscillation,
            Self::SameFailure | Self::SameOutput => Rule::FutileFix,
            Self::Retry => Rule::Retry,
            Self::SameError => Rule::SameError,
            Self::SameResult | Self::Cycle | Self::Poll => Rule::Repeat,
            Self::NoProgress => Rule::NoProgress,
        }
    }
}

/// How many changes a session has seen, by any of its agents.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Changes {
    /// Calls that were meant to change something.
    pub certain: u32,
    /// Those, and calls that may have.
    pub possible: u32,
}

impl Changes {
    pub fn after(self, call: &Call) -> Self {
        self.after_effect(if call.ran() { call.effect } else { Effect::Look })
    }

    pub fn after_effect(self, effect: Effect) -> Self {
        let count = |least| u32::from(effect >= least);
        Self {
            certain: self.certain.wrapping_add(count(Effect::Change)),
            possible: self.possible.wrapping_add(count(Effect::Run)),
        }
    }
}

/// Where a call stands in its loop. A rule that keeps `after` and compares it with the next `before`
/// never takes a call's own runs for a change.
#[derive(Clone, Copy, Debug)]
pub struct Moment {
    pub step: u32,
    /// The step of the first call in the same model message.
    pub attempt: u32,
    pub before: Changes,
    pub after: Changes,
    pub threshold: u32,
}

/// How often something happened, and the steps of the first and the latest time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "[u32; 3]", into = "[u32; 3]")]
pub struct Tally {
    pub count: u32,
    pub first: u32,
    pub last: u32,
}

impl Tally {
    fn start(at: Moment) -> Self {
        Self { count: 1, first: at.step, last: at.step }
    }

    /// Counts once for each model message.
    fn add(&mut self, at: Moment) {
        if self.count == 0 {
            *self = Self::start(at);
        } else if self.last < at.attempt {
            (self.count, self.last) = (self.count.saturating_add(1), at.step);
        }
    }
}

/// A tally in which a repetition after a stretch of other work counts half, since looking into a failure
/// between attempts is what a healthy repair does too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
struct PacedTally {
    tally: Tally,
    half: bool,
}

impl PacedTally {
    /// Repetitions up to `near` calls apart count in full. `limit` is the count that makes an incident.
    fn add(&mut self, at: Moment, near: u32, limit: u32) {
        let gap = if self.tally.count > 0 { at.attempt.saturating_sub(self.tally.last) } else { 0 };
        if self.tally.count >= limit && gap > near.min(BREAK_AWAY) {
            *self = Self::default();
        } else if gap > near {
            self.half = !self.half;
            if self.half {
                return self.tally.last = at.step;
            }
        }
        self.tally.add(at);
    }
}

impl From<[u32; 3]> for Tally {
    fn from([count, first, last]: [u32; 3]) -> Self {
        Self { count, first, last }
    }
}

impl From<Tally> for [u32; 3] {
    fn from(tally: Tally) -> Self {
        [tally.count, tally.first, tally.last]
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Streak {
    pub shape: Shape,
    pub tally: Tally,
    /// The count at which it becomes an incident.
    pub limit: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct History {
    pub retry: Option<Retry>,
    checks: checks::Checks,
    errors: same_error::Errors,
    results: repeat::Results,
    cycle: cycle::Cycle,
    returns: oscillation::Returns,
}

impl History {
    /// Takes in a call that ran. `siblings` are all the calls of its model message.
    pub fn see(&mut self, call: &Call, siblings: &[Call], at: Moment) {
        let run = self.checks.see(call, at);
        if !run.is_some_and(|run| run.diagnostic) {
            retry::see(&mut self.retry, call, siblings, at);
            self.errors.see(call, at);
        }
        self.results.see(call, at);
        self.cycle.see(call, at);
        self.returns.see(call, run.filter(|run| !run.diagnostic), at);
    }

    /// The streaks that have reached their limit, the most telling first.
    pub fn crossed(&self, threshold: u32) -> Vec<Streak> {
        let mut streaks: Vec<Streak> = (self.retry.iter().map(|retry| retry.streak(threshold)))
            .chain(self.checks.streaks(threshold))
            .chain(self.errors.streaks(threshold))
            .chain(self.results.streaks(threshold))
            .chain(self.cycle.streak(threshold))
            .chain(self.returns.streaks(threshold))
            .filter(|streak| streak.tally.count >= streak.limit)
            .collect();
        streaks.sort_by_key(|streak| streak.shape);
        streaks
    }

    /// The person stepped in. Only the history of oscillation outlives that, since it is often the
    /// person who reports each regression.
    pub fn start_afresh(&mut self) {
        self.checks.start_afresh();
        *self = Self {
            checks: std::mem::take(&mut self.checks),
            returns: std::mem::take(&mut self.returns),
            ..Self::default()
        };
    }

    /// The names in the commands and failures of the checks that are failing now, if any is.
    pub fn failing_names(&self) -> Option<Vec<Hash>> {
        self.checks.failing_names()
    }

    /// Whether this call's check has both passed and failed with nothing changed.
    pub fn is_flaky(&self, call: &Call) -> bool {
        self.checks.is_flaky(call)
    }
}

/// Moves the entry that `matches`, or a new one, to the end of a list that keeps its latest `capacity`.
pub fn latest<T>(
    list: &mut Vec<T>,
    capacity: usize,
    matches: impl Fn(&T) -> bool,
    new: impl FnOnce() -> T,
) -> &mut T {
    match list.iter().position(matches) {
        Some(at) => list[at..].rotate_left(1),
        None => remember(list, capacity, new()),
    }
    let last = list.len() - 1;
    &mut list[last]
}

/// Appends to a list that keeps its latest `capacity` entries.
pub fn remember<T>(list: &mut Vec<T>, capacity: usize, entry: T) {
    list.drain(..(list.len() + 1).saturating_sub(capacity).min(list.len()));
    list.push(entry);
}

/// A call together with what came of it.
fn step_id(call: &Call) -> Hash {
    call.key.and(match &call.outcome {
        crate::call::Outcome::Passed(result) => *result,
        _ => call.failure().map_or(call.view, |failure| failure.signature),
    })
}
