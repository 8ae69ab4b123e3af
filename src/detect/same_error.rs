//! `same-error`: different attempts hit one error, and nothing gets past it.

use serde::{Deserialize, Serialize};

use super::moment::Moment;
use super::recent::latest;
use super::streak::{Certainty, Shape, Streak};
use super::tally::PacedTally;
use super::wording::{About, CHANGE_APPROACH, Precedence, Wording};
use crate::call::{Call, Class, Hash};

pub const ABOUT: About = About { name: "same-error", fixes_failed_at: None };
pub const SAME_ERROR: Wording = Wording {
    summary: |call, count| {
        format!("{count} attempts hit the same error, the latest being `{call}`")
    },
    advice: CHANGE_APPROACH,
    precedence: Precedence::Class,
};

const MAX_ERRORS: usize = 5;
const MAX_TARGETS: usize = 4;
/// Attempts up to this many calls apart count in full, and an error not met again within twice as many is over.
const NEAR: u32 = 4;
/// Both distances, for an error that no investigation in between can change.
const LASTING_STRETCH: u32 = 12;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Errors(Vec<RecurringError>);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct RecurringError {
    signature: Hash,
    silent: bool,
    /// Where it was met: a success in one of these places gets past it.
    #[serde(rename = "venues")]
    targets: Vec<Hash>,
    paced: PacedTally,
    /// The one call that has met it, while that is one call and no retry can help.
    hopeless: Option<Hash>,
    /// The call cannot work, or one file keeps refusing.
    #[serde(rename = "stubborn")]
    lasting: bool,
    /// The latest attempt may be deliberate.
    #[serde(default)]
    doubtful: bool,
}

impl Errors {
    pub fn see(&mut self, call: &Call, at: Moment) {
        self.0.retain(|error| at.attempt.saturating_sub(error.paced.tally.last) <= error.stretch());
        let Some(failure) = call.failure() else {
            // Silent failures have only their silence in common, which any success breaks.
            return self.0.retain(|error| !error.silent && !error.targets.contains(&call.target));
        };
        if call.check.is_some() {
            // A check that now fails differently has got past its earlier error too.
            self.0.retain(|error| {
                error.signature == failure.signature || error.targets != [call.target]
            });
        }
        let new = || RecurringError {
            signature: failure.signature,
            silent: failure.silent,
            ..RecurringError::default()
        };
        let error =
            latest(&mut self.0, MAX_ERRORS, |error| error.signature == failure.signature, new);
        latest(&mut error.targets, MAX_TARGETS, |target| *target == call.target, || call.target);
        let subject = call.check.as_ref().map_or(call.key, |check| check.id);
        let same_call = error.paced.tally.count == 0 || error.hopeless == Some(subject);
        error.hopeless = (same_call && failure.class == Class::Environment).then_some(subject);
        error.lasting = error.hopeless.is_some() || call.on_file;
        error.doubtful = call.doubtful;
        let near = if error.lasting { LASTING_STRETCH } else { NEAR };
        error.paced.add(at, near, error.limit(at.threshold));
    }

    pub fn streaks(&self, threshold: u32) -> impl Iterator<Item = Streak> {
        self.0.iter().map(move |error| Streak {
            shape: Shape::SameError,
            tally: error.paced.tally,
            limit: error.limit(threshold),
            certainty: Certainty::doubtful_if(error.doubtful),
        })
    }
}

impl RecurringError {
    fn stretch(&self) -> u32 {
        if self.lasting { LASTING_STRETCH } else { 2 * NEAR }
    }

    /// Different calls may be exploring, and get one more attempt than a call that cannot work.
    fn limit(&self, threshold: u32) -> u32 {
        threshold + u32::from(self.hopeless.is_none())
    }
}
