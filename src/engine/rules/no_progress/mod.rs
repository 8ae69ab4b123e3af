//! `no-progress`: a check keeps failing, in changing ways, and gets no further.

mod review;

use serde::{Deserialize, Serialize};

use super::moment::Moment;
use super::per_check::PerCheck;
use super::rule::{Rule, SeenCall};
use super::streak::{PATIENCE, Streak, Verdict};
use super::tally::Tally;
use super::wording::{Advice, FIND_THE_CAUSE, Precedence, RuleInfo, Shape};
use crate::engine::call::{Call, Milestone};
use crate::engine::record::CheckRun;
use crate::engine::text::counted;

pub const INFO: RuleInfo = RuleInfo {
    name: "no-progress",
    shapes: &[&NO_PROGRESS, &review::ENDLESS_REVIEW],
    fixes_failed_at: Some(1),
    remedy: FIND_THE_CAUSE,
    ..RuleInfo::PLAIN
};
const NO_PROGRESS: Shape = Shape {
    name: "no-progress",
    summary: |call, count| {
        let times = counted(count, "time");
        format!("`{call}` failed {times} running with no fall in the number of errors")
    },
    brief: Some(|call, count| format!("{call} failed {count}×")),
    advice: Advice {
        model: "The repair is not converging. Stop patching single errors, work out what they \
            have in common, or tell the user where you are stuck.",
        person: "The repair is not converging.",
    },
    precedence: Precedence::Class,
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct NoProgress {
    checks: PerCheck<Plateau>,
    reviews: review::Reviews,
}

impl Rule for NoProgress {
    fn see_call(&mut self, SeenCall { call, run, at, .. }: SeenCall) {
        if let Some(run) = run {
            self.checks.of(run.check).see(call, run, at);
        }
        self.reviews.see(call, at);
    }

    fn see_milestone(&mut self, _: Milestone) {
        self.checks = PerCheck::default();
    }

    fn streaks(&self, threshold: u32) -> Vec<Streak> {
        let of_checks = self.checks.iter().map(|check| check.streak(threshold));
        of_checks.chain(self.reviews.streaks(threshold)).collect()
    }

    fn start_afresh(&mut self) {
        *self = Self::default();
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Plateau {
    /// The number of failures in the last run.
    failures: u32,
    most_passes: u32,
    #[serde(default)]
    furthest: u32,
    varied: bool,
    tally: Tally,
}

impl Plateau {
    fn see(&mut self, call: &Call, run: CheckRun, at: Moment) {
        if run.diagnostic {
            return;
        }
        let Some(failure) = call.failure() else { return *self = Self::default() };
        let failures = failure.count.unwrap_or(1);
        // A runner that stops at its first failure shows progress only in how far it got.
        let passes = failure.passes.unwrap_or(0);
        let reach = call.reach.unwrap_or(0);
        let further =
            passes > self.most_passes || (failures == self.failures && reach > self.furthest);
        if failures < self.failures || further || run.advanced {
            *self = Self::default();
        }
        self.varied |= self.tally.count > 0 && run.failed_before != Some(failure.signature);
        (self.failures, self.most_passes) = (failures, self.most_passes.max(passes));
        self.furthest = self.furthest.max(reach);
        self.tally.add(at);
    }

    fn streak(&self, threshold: u32) -> Streak {
        Streak {
            shape: &NO_PROGRESS,
            tally: if self.varied { self.tally } else { Tally::default() },
            limit: PATIENCE * threshold,
            verdict: Verdict::Certain,
        }
    }
}
