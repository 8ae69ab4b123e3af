//! Counts of repetitions.

use serde::{Deserialize, Serialize};

use crate::engine::record::Changes;

/// An agent that spends more calls than this on other things after a warning has left its loop.
/// Should it fall back in, that is counted afresh and is news.
const BREAK_AWAY: u32 = 6;

/// Where a call stands among its agent's calls and the session's changes. A rule that keeps `after`
/// and compares it with the next `before` never takes a call's own runs for a change.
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
#[serde(into = "[u32; 3]")]
pub struct Tally {
    pub count: u32,
    pub first: u32,
    pub last: u32,
}

impl Tally {
    /// Counts every call, also beside another in one message.
    pub(super) fn add_call(&mut self, at: Moment) {
        self.add(Moment { attempt: at.step, ..at });
    }

    /// Counts once for each model message.
    pub(super) fn add(&mut self, at: Moment) {
        if self.count == 0 {
            *self = Self { count: 1, first: at.step, last: at.step };
        } else if self.last < at.attempt {
            self.count = self.count.saturating_add(1);
            self.last = at.step;
        }
    }

    /// The calls between its latest time and the model message of this one.
    pub(super) fn gap(self, at: Moment) -> u32 {
        if self.count == 0 { 0 } else { at.attempt.saturating_sub(self.last) }
    }
}

/// A tally in which a repetition after a stretch of other work counts half, since looking into
/// a failure between attempts is what a healthy repair does too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct PacedTally {
    pub tally: Tally,
    half: bool,
}

impl PacedTally {
    /// One that comes more than `near` calls after the last counts half. `limit` is the count that
    /// makes an incident.
    pub(super) fn add(&mut self, at: Moment, near: u32, limit: u32) {
        let gap = self.tally.gap(at);
        if self.tally.count >= limit && gap > BREAK_AWAY {
            *self = Self::default();
        } else if gap > near {
            self.half = !self.half;
            if self.half {
                self.tally.last = at.step;
                return;
            }
        }
        self.tally.add(at);
    }
}

impl From<Tally> for [u32; 3] {
    fn from(tally: Tally) -> Self {
        [tally.count, tally.first, tally.last]
    }
}
