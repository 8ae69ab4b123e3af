//! `same-error`: different attempts hit one error, and nothing gets past it.

use serde::{Deserialize, Serialize};

use super::{Moment, Shape, Streak, Tally, latest};
use crate::call::{Call, Hash};

const MAX_ERRORS: usize = 5;
const MAX_VENUES: usize = 4;
/// An error not met again within this many calls is over.
const STRETCH: u32 = 8;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Errors(Vec<Wall>);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Wall {
    signature: Hash,
    silent: bool,
    /// Where it was met: a success in one of these places gets past it.
    venues: Vec<Hash>,
    tally: Tally,
}

impl Errors {
    pub fn see(&mut self, call: &Call, at: Moment) {
        self.0.retain(|wall| at.attempt.saturating_sub(wall.tally.last) <= STRETCH);
        let Some(failure) = call.failure() else {
            // Silent failures have only their silence in common, which any success breaks.
            return self.0.retain(|wall| !wall.silent && !wall.venues.contains(&call.venue));
        };
        if call.check.is_some() {
            // A check that now fails differently has got past its earlier error too.
            self.0.retain(|wall| wall.signature == failure.signature || wall.venues != [call.venue]);
        }
        let new = || Wall { signature: failure.signature, silent: failure.silent, ..Wall::default() };
        let wall = latest(&mut self.0, MAX_ERRORS, |wall| wall.signature == failure.signature, new);
        latest(&mut wall.venues, MAX_VENUES, |venue| *venue == call.venue, || call.venue);
        wall.tally.add(at);
    }

    pub fn streaks(&self, threshold: u32) -> impl Iterator<Item = Streak> {
        self.0.iter().map(move |wall| Streak { shape: Shape::SameError, tally: wall.tally, limit: threshold + 1 })
    }
}
