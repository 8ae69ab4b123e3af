//! `futile-fix`: a check comes out the same although things were changed in between.

use serde::{Deserialize, Serialize};

use super::checks::Run;
use super::{Moment, Shape, Streak, Tally};
use crate::call::{Call, Hash, Outcome};

/// A script that reports no failure may be right, so its unchanged output gets this many more runs.
const BENEFIT_OF_DOUBT: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sameness {
    outcome: Hash,
    failed: bool,
    tally: Tally,
}

impl Sameness {
    pub fn see(&mut self, call: &Call, run: Run, at: Moment) {
        let (outcome, failed) = match &call.outcome {
            Outcome::Failed(failure) => (failure.signature, true),
            Outcome::Passed(result) if call.inconclusive => (*result, false),
            _ => return *self = Self::default(),
        };
        if self.outcome != outcome {
            *self = Self { outcome, failed, tally: Tally::start(at) };
        } else if run.changed {
            self.tally.add(at);
        }
    }

    pub fn streak(&self, threshold: u32) -> Streak {
        let (shape, limit) = if self.failed {
            (Shape::SameFailure, threshold)
        } else {
            (Shape::SameOutput, threshold + BENEFIT_OF_DOUBT)
        };
        Streak { shape, tally: self.tally, limit }
    }
}
