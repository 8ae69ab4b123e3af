//! `futile-fix`, for CI: fix after fix is pushed, and the log of each run states the same failure.

use serde::{Deserialize, Serialize};

use super::futile_fix::ADVICE;
use super::moment::Moment;
use super::streak::{Shape, Streak, Verdict};
use super::tally::Tally;
use super::wording::{Precedence, Wording};
use crate::engine::call::Hash;
use crate::engine::recent::remember;

pub const SAME_LOG: Wording = Wording {
    summary: |call, count| {
        format!("`{call}` showed the same failure in {count} runs despite changes in between")
    },
    advice: ADVICE,
    precedence: Precedence::Shape,
};

/// One log is often read through several filters.
const MAX_VIEWS: usize = 4;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Pipeline {
    /// The failures read since the latest commit, and those read before it.
    current: Vec<Hash>,
    earlier: Vec<Hash>,
    /// This run has been found to fail as the last did.
    counted: bool,
    /// The step at which its log was read.
    latest: u32,
    tally: Tally,
}

impl Pipeline {
    pub fn committed(&mut self) {
        if self.current.is_empty() {
            return;
        }
        if !std::mem::take(&mut self.counted) {
            self.tally = Tally { count: 1, first: self.latest, last: self.latest };
        }
        self.earlier = std::mem::take(&mut self.current);
    }

    /// Takes in the failure that a log states. Says whether it shows that the last run's is gone.
    pub fn see(&mut self, failure: Hash, at: Moment) -> bool {
        remember(&mut self.current, MAX_VIEWS, failure);
        if self.counted {
            return false;
        }
        self.counted = self.earlier.contains(&failure);
        self.latest = at.step;
        if self.counted {
            self.tally.add(at);
        }
        !self.counted && !self.earlier.is_empty()
    }

    pub fn streak(&self, threshold: u32) -> Option<Streak> {
        let is_live = self.counted || self.current.is_empty();
        let verdict = Verdict::Doubtful;
        let streak = Streak { shape: Shape::SameLog, tally: self.tally, limit: threshold, verdict };
        if is_live { Some(streak) } else { None }
    }
}
