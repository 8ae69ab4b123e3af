//! `nothing-new`, for a check that is run again and again only to filter its output differently.

use serde::{Deserialize, Serialize};

use crate::engine::rules::moment::Moment;
use crate::engine::rules::streak::{Streak, Verdict};
use crate::engine::rules::tally::Tally;
use crate::engine::rules::wording::{Advice, Precedence, Shape};

pub const REFILTERED: Shape = Shape {
    name: "refiltered",
    summary: |call, count| {
        format!("`{call}` ran {count} times with nothing changed but its output filter")
    },
    brief: Some(|call, count| format!("{call} ran {count}× through other filters")),
    advice: Advice {
        model: "Each run does the same work again. Save the output to a file once, and search \
            that file.",
        person: "It runs one check again for each look at its output.",
    },
    precedence: Precedence::Shape,
};

/// Each run may show another part of the output, so it gets this many times the threshold.
const RUNS_FACTOR: u32 = 2;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Reruns(Tally);

impl Reruns {
    /// `only_filter_differs` compares this run with the one before it.
    pub fn see(&mut self, only_filter_differs: bool, at: Moment) {
        if !only_filter_differs {
            self.0 = Tally::default();
        }
        self.0.add(at);
    }

    pub fn streak(&self, threshold: u32) -> Streak {
        Streak {
            shape: &REFILTERED,
            tally: self.0,
            limit: RUNS_FACTOR * threshold,
            verdict: Verdict::Doubtful,
        }
    }
}
