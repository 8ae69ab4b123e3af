//! Counts the changes that a session makes, so that two moments can be compared.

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
