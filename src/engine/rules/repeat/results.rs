//! `repeat`, for one call: it succeeds with the same result, with no change and no news in between.

use serde::{Deserialize, Serialize};

use crate::engine::call::{Call, Effect, Hash};
use crate::engine::recent::latest;
use crate::engine::rules::moment::Moment;
use crate::engine::rules::streak::{PATIENCE, Streak, Verdict};
use crate::engine::rules::tally::Tally;
use crate::engine::rules::wording::{Advice, NOTHING_TO_LEARN, Precedence, Shape};
use crate::engine::text::counted;

pub const SAME_RESULT: Shape = Shape {
    name: "same-result",
    summary: |call, count| format!("`{call}` gave the same result {}", counted(count, "time")),
    brief: Some(|call, count| format!("{call} repeated {count}×")),
    advice: NOTHING_TO_LEARN,
    precedence: Precedence::Class,
};
pub const POLL: Shape = Shape {
    name: "poll",
    summary: |call, count| format!("`{call}` showed no change in {count} rounds of waiting"),
    brief: Some(|call, count| format!("{call} showed no change {count}×")),
    advice: Advice {
        model: "Check that what you are waiting for is still alive. Wait longer between looks, or \
            tell the user what is holding you up.",
        person: "What it is waiting for may be stuck.",
    },
    precedence: Precedence::Shape,
};

/// A result is news unless it is among this many recent ones.
const MAX_RESULTS: usize = 12;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Results {
    known: Vec<Hash>,
    /// The results seen since the last news or change.
    stale: Vec<Stale>,
    changes: u32,
    /// The call before this one was a wait, which makes this one a poll.
    waited: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Stale {
    id: Hash,
    polled: bool,
    #[serde(default)]
    doubtful: bool,
    /// Other looks in the same messages have brought news.
    #[serde(default)]
    beside_news: bool,
    tally: Tally,
}

impl Results {
    pub fn see(&mut self, call: &Call, siblings: &[Call], at: Moment) {
        let id = call.with_outcome();
        let is_news = !self.known.contains(&id);
        if self.changes != at.before.certain || (is_news && call.effect != Effect::Look) {
            self.stale.clear();
        } else if is_news {
            // A look that is asked for beside a call was no reason to make that call again.
            self.stale.retain(|stale| siblings.iter().any(|it| it.with_outcome() == stale.id));
            self.stale.iter_mut().for_each(|stale| stale.beside_news = true);
        } else if at.after.certain != at.before.certain {
            self.stale.retain(|stale| stale.id == id);
        }
        latest(&mut self.known, MAX_RESULTS, |known| *known == id, || id);
        if call.failure().is_none() {
            let stale = latest(
                &mut self.stale,
                MAX_RESULTS,
                |stale| stale.id == id,
                || Stale { id, ..Stale::default() },
            );
            stale.polled |= call.waits || (self.waited && stale.tally.count > 0);
            stale.doubtful = call.doubtful;
            stale.tally.add(at);
        }
        (self.changes, self.waited) =
            (at.after.certain, call.waits || (self.waited && at.step > at.attempt));
    }

    pub fn streaks(&self, threshold: u32) -> impl Iterator<Item = Streak> {
        // Looks that share a stretch with a wait are part of the same poll.
        let waiting = self.stale.iter().any(|stale| stale.polled && stale.tally.count > 1);
        let doubtful = self.stale.iter().any(|stale| stale.doubtful && stale.tally.count > 1);
        self.stale.iter().map(move |stale| {
            let (shape, limit, verdict) = if waiting {
                (&POLL, PATIENCE * threshold, Verdict::Advisory)
            } else if doubtful {
                (&SAME_RESULT, PATIENCE * threshold, Verdict::Doubtful)
            } else {
                (&SAME_RESULT, threshold + 1, Verdict::doubtful_if(stale.beside_news))
            };
            Streak { shape, tally: stale.tally, limit, verdict }
        })
    }
}
