//! `no-progress`, for reviews: review and fix go round, and the findings never get fewer.

use serde::{Deserialize, Serialize};

use crate::engine::call::{Call, Hash};
use crate::engine::recent::latest;
use crate::engine::rules::moment::Moment;
use crate::engine::rules::streak::{Streak, Verdict};
use crate::engine::rules::tally::Tally;
use crate::engine::rules::wording::{Advice, Precedence, Shape};

pub const ENDLESS_REVIEW: Shape = Shape {
    name: "endless-review",
    summary: |call, count| {
        format!("`{call}` reviewed {count} rounds of fixes with no fewer findings")
    },
    brief: Some(|call, count| format!("{call} reviewed {count} rounds of fixes")),
    advice: Advice {
        model: "A reviewer can always find more. Decide which findings matter, fix what they have \
            in common, and tell the user what is left.",
        person: "Review and fix are not converging.",
    },
    precedence: Precedence::Shape,
};

const MAX_REVIEWS: usize = 3;
/// A review is allowed this many times the threshold in rounds.
const ROUNDS_FACTOR: u32 = 2;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Reviews(Vec<Rounds>);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Rounds {
    subject: Hash,
    fewest_findings: u32,
    /// The count of changes after the latest round.
    changes: u32,
    tally: Tally,
}

impl Reviews {
    pub fn see(&mut self, call: &Call, at: Moment) {
        let Some(review) = call.review else { return };
        let is_own = |rounds: &Rounds| rounds.subject == review.subject;
        self.0.retain(|rounds| !is_own(rounds) || review.findings >= rounds.fewest_findings);
        if review.findings == 0 {
            return;
        }
        let rounds = latest(&mut self.0, MAX_REVIEWS, is_own, || Rounds {
            subject: review.subject,
            fewest_findings: review.findings,
            ..Rounds::default()
        });
        if rounds.tally.count == 0 || rounds.changes != at.before.certain {
            rounds.tally.add(at);
        }
        rounds.changes = at.after.certain;
    }

    pub fn streaks(&self, threshold: u32) -> impl Iterator<Item = Streak> {
        self.0.iter().map(move |rounds| Streak {
            shape: &ENDLESS_REVIEW,
            tally: rounds.tally,
            limit: ROUNDS_FACTOR * threshold,
            verdict: Verdict::Advisory,
        })
    }
}
