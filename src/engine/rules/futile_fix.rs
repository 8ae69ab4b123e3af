//! `futile-fix`: a check comes out the same although things were changed in between.

use serde::{Deserialize, Serialize};

use super::ci_logs::CiLogs;
use super::moment::Moment;
use super::per_check::PerCheck;
use super::rule::{Rule, SeenCall};
use super::streak::{Streak, Verdict};
use super::tally::PacedTally;
use super::wording::{Advice, FIND_THE_CAUSE, Precedence, RuleInfo, Shape};
use crate::engine::call::{Call, Hash, Milestone, Outcome};
use crate::engine::recent::latest;
use crate::engine::record::CheckRun;
use crate::engine::text::counted;

pub const INFO: RuleInfo = RuleInfo {
    name: "futile-fix",
    shapes: &[&SAME_FAILURE, &SAME_OUTPUT, &SAME_LOG],
    fixes_failed_at: Some(3),
    remedy: FIND_THE_CAUSE,
    ..RuleInfo::PLAIN
};
const SAME_FAILURE: Shape = Shape {
    name: "same-failure",
    summary: |call, count| {
        format!(
            "`{call}` failed the same way {} despite changes in between",
            counted(count, "time")
        )
    },
    brief: Some(|call, count| format!("{call} failed {count}×")),
    advice: ADVICE,
    precedence: Precedence::Class,
};
const SAME_OUTPUT: Shape = Shape {
    name: "same-output",
    summary: |call, count| {
        format!("`{call}` printed the same {} despite changes in between", counted(count, "time"))
    },
    brief: Some(|call, count| format!("{call} printed the same {count}×")),
    advice: ADVICE,
    precedence: Precedence::Class,
};
const SAME_LOG: Shape = Shape {
    name: "same-log",
    summary: |call, count| {
        format!("`{call}` showed the same failure in {count} runs despite changes in between")
    },
    brief: Some(|call, count| format!("{call} showed the same failure {count}×")),
    advice: ADVICE,
    precedence: Precedence::Shape,
};
const ADVICE: Advice = Advice {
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
#[serde(default)]
pub struct FutileFix {
    checks: PerCheck<Sameness>,
    readings: Readings,
    ci_logs: CiLogs,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Sameness {
    outcome: Hash,
    failed: bool,
    paced: PacedTally,
}

/// The results of commands that are no checks, but that show what an edit did.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
struct Readings(Vec<Reading>);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Reading {
    key: Hash,
    result: Hash,
    /// The count of changes after its last run.
    changes: u32,
    paced: PacedTally,
}

impl Rule for FutileFix {
    fn see_call(&mut self, SeenCall { call, run, at, .. }: SeenCall) {
        if let Some(run) = run {
            self.checks.of(run.check).see(call, run, at);
        }
        self.readings.see(call, at);
        self.ci_logs.see(call, at);
    }

    fn see_milestone(&mut self, milestone: Milestone) {
        self.checks = PerCheck::default();
        self.readings = Readings::default();
        if let Milestone::Commit(_) = milestone {
            self.ci_logs.committed();
        }
    }

    fn streaks(&self, threshold: u32) -> Vec<Streak> {
        let in_ci = Streak {
            shape: &SAME_LOG,
            tally: self.ci_logs.alike(),
            limit: threshold,
            verdict: Verdict::Doubtful,
        };
        let of_checks = self.checks.iter().map(|check| check.streak(threshold));
        of_checks.chain(self.readings.streaks(threshold)).chain([in_ci]).collect()
    }

    fn start_afresh(&mut self) {
        *self = Self::default();
    }
}

impl Readings {
    fn see(&mut self, call: &Call, at: Moment) {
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

    fn streaks(&self, threshold: u32) -> impl Iterator<Item = Streak> {
        self.0.iter().map(move |reading| Streak {
            shape: &SAME_OUTPUT,
            tally: reading.paced.tally,
            limit: READING_FACTOR * threshold,
            verdict: Verdict::Advisory,
        })
    }
}

impl Sameness {
    fn see(&mut self, call: &Call, run: CheckRun, at: Moment) {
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

    fn streak(&self, threshold: u32) -> Streak {
        let (shape, limit, verdict) = if self.failed {
            (&SAME_FAILURE, threshold, Verdict::Certain)
        } else {
            (&SAME_OUTPUT, threshold + BENEFIT_OF_DOUBT, Verdict::Advisory)
        };
        Streak { shape, tally: self.paced.tally, limit, verdict }
    }
}
