//! `futile-fix`: a check comes out the same although things were changed in between.

use serde::{Deserialize, Serialize};

use super::moment::Moment;
use super::streak::{Shape, Streak, Verdict};
use super::tally::PacedTally;
use super::wording::{About, Advice, Precedence, Wording};
use crate::engine::call::{Call, Hash, Outcome};
use crate::engine::recent::latest;
use crate::engine::record::CheckRun;
use crate::engine::text::counted;

pub const ABOUT: About = About { name: "futile-fix", fixes_failed_at: Some(3) };
pub const SAME_FAILURE: Wording = Wording {
    summary: |call, count| {
        format!(
            "`{call}` failed the same way {} despite changes in between",
            counted(count, "time")
        )
    },
    advice: ADVICE,
    precedence: Precedence::Class,
};
pub const SAME_OUTPUT: Wording = Wording {
    summary: |call, count| {
        format!("`{call}` printed the same {} despite changes in between", counted(count, "time"))
    },
    advice: ADVICE,
    precedence: Precedence::Class,
};
pub const ADVICE: Advice = Advice {
    model: "Your changes are not affecting the result. Check that the code you edit is the code \
        that runs, and find the cause before you edit again.",
    person: "The changes are not reaching the cause.",
};

/// A script that reports no failure may be right, so its unchanged output gets this many more runs.
const BENEFIT_OF_DOUBT: u32 = 1;
/// Nothing says that a result which is read off is wrong, so it gets this many times the threshold.
const READING_FACTOR: u32 = 2;
const MAX_READINGS: usize = 3;
/// Runs up to this many calls apart count in full.
const NEAR: u32 = 8;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sameness {
    outcome: Hash,
    failed: bool,
    paced: PacedTally,
}

/// The results of commands that are no checks, but that show what an edit did.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Readings(Vec<Reading>);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Reading {
    key: Hash,
    result: Hash,
    /// The count of changes after its last run.
    changes: u32,
    paced: PacedTally,
}

impl Readings {
    pub fn see(&mut self, call: &Call, at: Moment) {
        let result = call.with_outcome();
        self.0.retain(|reading| reading.key != call.key || reading.result == result);
        if !call.inconclusive || call.check.is_some() {
            return;
        }
        let new = || Reading { key: call.key, result, ..Reading::default() };
        let reading = latest(&mut self.0, MAX_READINGS, |reading| reading.key == call.key, new);
        if reading.paced.tally.count == 0 || reading.changes != at.before.certain {
            reading.paced.add(at, NEAR, READING_FACTOR * at.threshold);
        }
        reading.changes = at.after.certain;
    }

    pub fn streaks(&self, threshold: u32) -> impl Iterator<Item = Streak> {
        self.0.iter().map(move |reading| Streak {
            shape: Shape::SameOutput,
            tally: reading.paced.tally,
            limit: READING_FACTOR * threshold,
            verdict: Verdict::Advisory,
        })
    }
}

impl Sameness {
    pub fn see(&mut self, call: &Call, run: CheckRun, at: Moment) {
        let (outcome, failed) = match &call.outcome {
            _ if run.diagnostic => return,
            Outcome::Failed(failure) => (failure.signature, true),
            Outcome::Passed(result) if call.inconclusive => (*result, false),
            _ => return *self = Self::default(),
        };
        if self.outcome != outcome || run.advanced {
            *self = Self { outcome, failed, paced: PacedTally::default() };
        } else if !run.edited {
            return;
        }
        self.paced.add(at, NEAR, self.streak(at.threshold).limit);
    }

    pub fn streak(&self, threshold: u32) -> Streak {
        let (shape, limit, verdict) = if self.failed {
            (Shape::SameFailure, threshold, Verdict::Certain)
        } else {
            (Shape::SameOutput, threshold + BENEFIT_OF_DOUBT, Verdict::Advisory)
        };
        Streak { shape, tally: self.paced.tally, limit, verdict }
    }
}
