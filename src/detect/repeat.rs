//! `repeat`, for one call: it succeeds with the same result, with no change and no news in between.

use serde::{Deserialize, Serialize};

use super::{Moment, PATIENCE, Shape, Streak, Tally, latest, step_id};
use crate::call::{Call, Hash};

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
    tally: Tally,
}

impl Results {
    pub fn see(&mut self, call: &Call, at: Moment) {
        let id = step_id(call);
        if !self.known.contains(&id) || self.changes != at.before.certain {
            self.stale.clear();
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
            stale.tally.add(at);
        }
        (self.changes, self.waited) =
            (at.after.certain, call.waits || (self.waited && at.step > at.attempt));
    }

    pub fn streaks(&self, threshold: u32) -> impl Iterator<Item = Streak> {
        // Looks that share a stretch with a wait are part of the same poll.
        let waiting = self.stale.iter().any(|stale| stale.polled && stale.tally.count > 1);
        self.stale.iter().map(move |stale| {
            let (shape, limit) = if waiting {
                (Shape::Poll, PATIENCE * threshold)
            } else {
                (Shape::SameResult, threshold + 1)
            };
            Streak { shape, tally: stale.tally, limit }
        })
    }
}
