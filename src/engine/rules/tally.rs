//! Counts of repetitions.

use serde::{Deserialize, Serialize};

use super::moment::Moment;

/// An agent that spends more calls than this on other things after a warning has left its loop.
/// Should it fall back in, that is counted afresh and is news.
const BREAK_AWAY: u32 = 6;

/// How often something happened, and the steps of the first and the latest time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "[u32; 3]", into = "[u32; 3]")]
pub struct Tally {
    pub count: u32,
    pub first: u32,
    pub last: u32,
}

impl Tally {
    pub(super) fn start(at: Moment) -> Self {
        Self { count: 1, first: at.step, last: at.step }
    }

    /// Counts every call, also beside another in one message.
    pub(super) fn add_call(&mut self, at: Moment) {
        self.add(Moment { attempt: at.step, ..at });
    }

    /// Counts once for each model message.
    pub(super) fn add(&mut self, at: Moment) {
        if self.count == 0 {
            *self = Self::start(at);
        } else if self.last < at.attempt {
            (self.count, self.last) = (self.count.saturating_add(1), at.step);
        }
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
    /// Repetitions up to `near` calls apart count in full. `limit` is the count that makes an
    /// incident.
    pub(super) fn add(&mut self, at: Moment, near: u32, limit: u32) {
        self.add_weighed(at, near, limit, Weight::Full);
    }

    pub(super) fn add_weighed(&mut self, at: Moment, near: u32, limit: u32, weight: Weight) {
        let gap = if self.tally.count > 0 { at.attempt.saturating_sub(self.tally.last) } else { 0 };
        if self.tally.count >= limit && gap > near.min(BREAK_AWAY) {
            *self = Self::default();
        } else if gap > near || (gap > 0 && weight == Weight::Half) {
            self.half = !self.half;
            if self.half {
                self.tally.last = at.step;
                return;
            }
        }
        self.tally.add(at);
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Weight {
    Full,
    Half,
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
