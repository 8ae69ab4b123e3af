//! Follows the failures that an agent reads in CI logs, from one commit to the next.

use serde::{Deserialize, Serialize};

use super::moment::Moment;
use super::tally::Tally;
use crate::engine::call::{Call, Hash};
use crate::engine::recent::remember;

/// One log is often read through several filters.
const MAX_VIEWS: usize = 4;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CiLogs {
    /// The failures read since the latest commit, and those read before it.
    current: Vec<Hash>,
    earlier: Vec<Hash>,
    /// This run has been found to fail as the last did.
    counted: bool,
    /// The step at which its log was read.
    latest: u32,
    tally: Tally,
}

impl CiLogs {
    pub fn committed(&mut self) {
        if self.current.is_empty() {
            return;
        }
        if !std::mem::take(&mut self.counted) {
            self.tally = Tally { count: 1, first: self.latest, last: self.latest };
        }
        self.earlier = std::mem::take(&mut self.current);
    }

    /// Says whether the call read a log which shows that the last run's failure is gone.
    pub fn see(&mut self, call: &Call, at: Moment) -> bool {
        let Some(failure) = call.logged_failure else { return false };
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

    /// The runs in a row that have failed alike, unless the latest failed differently.
    pub fn alike(&self) -> Tally {
        if self.counted || self.current.is_empty() { self.tally } else { Tally::default() }
    }
}
