//! `futile-fix`: a check comes out the same although things were changed in between.

use serde::{Deserialize, Serialize};

use super::checks::Run;
use super::{Moment, PacedTally, Shape, Streak};
use crate::call::{Call, Hash, Outcome};

/// A script that reports no failure may be right, so its unchanged output gets this many more runs.
const BENEFIT_OF_DOUBT: u32 = 1;
/// Runs up to this many calls apart count in full.
const NEAR: u32 = 8;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sameness {
    outcome: Hash,
    failed: bool,
    paced: PacedTally,
}

impl Sameness {
    pub fn see(&mut self, call: &Call, run: Run, at: Moment) {
        let (outcome, failed) = match &call.outcome {
            _ if run.diagnostic => return,
            Outcome::Failed(failure) => (failure.signature, true),
            Outcome::Passed(result) if call.inconclusive => (*result, false),
            _ => return *self = Self::default(),
        };
        if self.outcome != outcome {
            *self = Self { outcome, failed, paced: PacedTally::default() };
        } else if !run.changed {
            return;
        }
        self.paced.add(at, NEAR, self.streak(at.threshold).limit);
    }

    pub fn streak(&self, threshold: u32) -> Streak {
        let (shape, limit) = if self.failed {
            (Shape::SameFailure, threshold)
        } else {
            (Shape::SameOutput, threshold + BENEFIT_OF_DOUBT)
        };
        Streak { shape, tally: self.paced.tally, limit }
    }
}
