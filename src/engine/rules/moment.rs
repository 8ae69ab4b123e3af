//! Where a call stands among its agent's calls and the session's changes.

use serde::{Deserialize, Serialize};

use crate::engine::call::{Call, Effect};

/// How many changes a session has seen, by any of its agents.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Changes {
    /// Calls that were meant to change something.
    pub certain: u32,
    /// Those, and calls that may have.
    pub possible: u32,
}

impl Changes {
    pub fn after(self, call: &Call) -> Self {
        self.after_effect(if call.ran() { call.effect } else { Effect::Look })
    }

    pub fn after_effect(self, effect: Effect) -> Self {
        let count = |least| u32::from(effect >= least);
        Self {
            certain: self.certain.wrapping_add(count(Effect::Change)),
            possible: self.possible.wrapping_add(count(Effect::Run)),
        }
    }
}

/// Where a call stands in its loop. A rule that keeps `after` and compares it with the next
/// `before` never takes a call's own runs for a change.
#[derive(Clone, Copy, Debug)]
pub struct Moment {
    pub step: u32,
    /// The step of the first call in the same model message.
    pub attempt: u32,
    pub before: Changes,
    pub after: Changes,
    pub threshold: u32,
}
