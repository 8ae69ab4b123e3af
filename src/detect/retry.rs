//! `retry`: the same call fails again and again.

use serde::{Deserialize, Serialize};

use super::{Changes, Moment, Shape, Streak, Tally};
use crate::call::{Call, Class, ErrorLine, Hash, Label};

/// After this many other successes in a row, the agent has moved on.
const SUCCESSES_THAT_END_IT: u32 = 5;
/// A terminal failure cannot go away by itself, so one unchanged retry is already too many.
const TERMINAL_LIMIT: u32 = 2;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Retry {
    pub key: Hash,
    pub tally: Tally,
    pub call: Label,
    pub error: ErrorLine,
    pub class: Class,
    pub changes: Changes,
    view: Hash,
    signature: Hash,
    successes: u32,
    hopeless: bool,
}

pub(super) fn see(streak: &mut Option<Retry>, call: &Call, siblings: &[Call], at: Moment) {
    let own = streak.take_if(|retry| retry.key == call.key);
    if let Some(retry) = streak {
        // What runs beside the streak's call neither ends nor replaces it.
        if siblings.iter().any(|sibling| sibling.key == retry.key && sibling.ran()) {
            return;
        }
        retry.successes += u32::from(!call.waits);
    }
    let Some(failure) = call.failure() else {
        streak.take_if(|retry| retry.successes >= SUCCESSES_THAT_END_IT);
        return;
    };
    let (mut tally, mut hopeless) = (Tally::start(at), false);
    if let Some(earlier) = own {
        let (changed, differs) =
            (earlier.changes != at.before, earlier.signature != failure.signature);
        // Through another filter, another part of the same output is news rather than a retry.
        if !(differs && (changed || earlier.view != call.view)) {
            tally = earlier.tally;
            tally.add(at);
            hopeless = failure.class == Class::Terminal && (earlier.hopeless || !changed);
        }
    }
    *streak = Some(Retry {
        key: call.key,
        tally,
        call: call.label.clone(),
        error: failure.error.clone(),
        class: failure.class,
        changes: at.after,
        view: call.view,
        signature: failure.signature,
        successes: 0,
        hopeless,
    });
}

impl Retry {
    pub(super) fn streak(&self, threshold: u32) -> Streak {
        Streak {
            shape: Shape::Retry,
            tally: self.tally,
            limit: if self.hopeless { TERMINAL_LIMIT } else { threshold },
        }
    }
}
