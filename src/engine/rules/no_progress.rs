//! `no-progress`: a check keeps failing in changing ways, or review and fix go round, and the
//! failures or findings never get fewer.

use serde::{Deserialize, Serialize};

use super::rule::{Rule, SeenCall};
use super::streak::{PATIENCE, Streak, Verdict};
use super::tally::Tally;
use super::wording::{Advice, FIND_THE_CAUSE, RuleInfo, Shape};
use crate::engine::call::{Hash, Milestone};
use crate::engine::recent::latest;
use crate::engine::record::Progress;

pub const INFO: RuleInfo = RuleInfo {
    name: "no-progress",
    shapes: &[&NO_PROGRESS, &ENDLESS_REVIEW],
    fixes_failed_at: Some(1),
    advises_by_class: true,
    remedy: FIND_THE_CAUSE,
    ..RuleInfo::PLAIN
};
const NO_PROGRESS: Shape = Shape {
    name: "no-progress",
    summary: "`{call}` failed {times} running with no fall in the number of errors",
    brief: Some("{call} failed {count}×"),
    advice: Advice {
        model: "The repair is not converging. Stop patching single errors, work out what they \
            have in common, or tell the user where you are stuck.",
        person: "The repair is not converging.",
    },
};
const ENDLESS_REVIEW: Shape = Shape {
    name: "endless-review",
    summary: "`{call}` reviewed {count} rounds of fixes with no fewer findings",
    brief: Some("{call} reviewed {count} rounds of fixes"),
    advice: Advice {
        model: "A reviewer can always find more. Decide which findings matter, fix what they have \
            in common, and tell the user what is left.",
        person: "Review and fix are not converging.",
    },
};

const MAX_PLATEAUS: usize = 8;
/// A review is allowed this many times the threshold in rounds.
const ROUNDS_FACTOR: u32 = 2;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct NoProgress(Vec<Plateau>);

/// The rounds of one check or one review since it last got further.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Plateau {
    subject: Hash,
    is_review: bool,
    /// For a check, those of its latest run: one that shows part of its output counts too few.
    fewest_findings: u32,
    /// A script that stops at its first failure shows progress only in how far it got.
    furthest: u32,
    /// Its failure has changed. One that stays the same is for the other rules.
    varied: bool,
    tally: Tally,
}

impl Rule for NoProgress {
    fn see_call(&mut self, SeenCall { call, run, progress, at, .. }: SeenCall) {
        let failures = call.failure().map_or(0, |failure| failure.count.unwrap_or(1));
        let (subject, findings) = match (run, call.review) {
            (Some(run), _) if progress != Progress::NotSought => (run.check, failures),
            (None, Some(review)) => (review.subject, review.findings),
            _ => return,
        };
        let reach = call.reach.unwrap_or(0);
        let is_own = |plateau: &Plateau| plateau.subject == subject;
        let got_further = |plateau: &Plateau| {
            progress == Progress::Made
                || findings < plateau.fewest_findings
                || (findings == plateau.fewest_findings && reach > plateau.furthest)
        };
        self.0.retain(|plateau| !(is_own(plateau) && got_further(plateau)));
        if findings == 0 {
            return;
        }
        let new = || Plateau { subject, fewest_findings: findings, ..Plateau::default() };
        let plateau = latest(&mut self.0, MAX_PLATEAUS, is_own, new);
        plateau.is_review = run.is_none();
        if !plateau.is_review {
            plateau.fewest_findings = findings;
        }
        plateau.varied |= plateau.tally.count > 0 && run.is_some_and(|run| run.differs);
        plateau.furthest = plateau.furthest.max(reach);
        plateau.tally.add(at);
    }

    /// Each round of a review may well end in a commit.
    fn see_milestone(&mut self, _: Milestone) {
        self.0.retain(|plateau| plateau.is_review);
    }

    fn streaks(&self, threshold: u32) -> Vec<Streak> {
        let streak = |plateau: &Plateau| {
            let (shape, factor, verdict) = if plateau.is_review {
                (&ENDLESS_REVIEW, ROUNDS_FACTOR, Verdict::Advisory)
            } else {
                (&NO_PROGRESS, PATIENCE, Verdict::Certain)
            };
            Streak { shape, tally: plateau.tally, limit: factor * threshold, verdict }
        };
        self.0.iter().filter(|plateau| plateau.is_review || plateau.varied).map(streak).collect()
    }
}
