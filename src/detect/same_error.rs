//! `same-error`: different attempts hit one error, and nothing gets past it.

use serde::{Deserialize, Serialize};

use super::{Moment, PacedTally, Shape, Streak, latest};
use crate::call::{Call, Class, Hash};

const MAX_ERRORS: usize = 5;
const MAX_VENUES: usize = 4;
/// Attempts up to this many calls apart count in full, and an error not met again within twice as many is over.
const NEAR: u32 = 4;
/// Both distances, for an error that no investigation in between can change.
const STUBBORN_STRETCH: u32 = 12;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Errors(Vec<Wall>);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Wall {
    signature: Hash,
    silent: bool,
    /// Where it was met: a success in one of these places gets past it.
    venues: Vec<Hash>,
    paced: PacedTally,
    /// The one call that has met it, while that is one call and no retry can help.
    hopeless: Option<Hash>,
    /// The call cannot work, or one file keeps refusing.
    stubborn: bool,
}

impl Errors {
    pub fn see(&mut self, call: &Call, at: Moment) {
        self.0.retain(|wall| at.attempt.saturating_sub(wall.paced.tally.last) <= wall.stretch());
        let Some(failure) = call.failure() else {
            // Silent failures have only their silence in common, which any success breaks.
            return self.0.retain(|wall| !wall.silent && !wall.venues.contains(&call.venue));
        };
        if call.check.is_some() {
            // A check that now fails differently has got past its earlier error too.
            self.0
                .retain(|wall| wall.signature == failure.signature || wall.venues != [call.venue]);
        }
        let new =
            || Wall { signature: failure.signature, silent: failure.silent, ..Wall::default() };
        let wall = latest(&mut self.0, MAX_ERRORS, |wall| wall.signature == failure.signature, new);
        latest(&mut wall.venues, MAX_VENUES, |venue| *venue == call.venue, || call.venue);
        let subject = call.check.as_ref().map_or(call.key, |check| check.id);
        let same_call = wall.paced.tally.count == 0 || wall.hopeless == Some(subject);
        wall.hopeless = (same_call && failure.class == Class::Environment).then_some(subject);
        wall.stubborn = wall.hopeless.is_some() || call.on_file;
        let near = if wall.stubborn { STUBBORN_STRETCH } else { NEAR };
        wall.paced.add(at, near, wall.limit(at.threshold));
    }

    pub fn streaks(&self, threshold: u32) -> impl Iterator<Item = Streak> {
        self.0.iter().map(move |wall| Streak {
            shape: Shape::SameError,
            tally: wall.paced.tally,
            limit: wall.limit(threshold),
        })
    }
}

impl Wall {
    fn stretch(&self) -> u32 {
        if self.stubborn { STUBBORN_STRETCH } else { 2 * NEAR }
    }

    /// Different calls may be exploring, and get one more attempt than a call that cannot work.
    fn limit(&self, threshold: u32) -> u32 {
        threshold + u32::from(self.hopeless.is_none())
    }
}
