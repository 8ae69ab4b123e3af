//! What the hook records for recovery as calls go by. Pure.

use serde::{Deserialize, Serialize};

use crate::engine::call::{Call, Check, Effect, Failure, Hash};

/// What recovery needs to know of one call.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Fact {
    pub(super) effect: Effect,
    pub(super) files: Vec<String>,
    pub(super) commit: Option<String>,
    pub(super) check: Option<Check>,
    pub(super) view: Hash,
    pub(super) failure: Option<Failure>,
}

impl Fact {
    pub fn of(call: &Call) -> Option<Self> {
        if !call.ran() || (call.effect == Effect::Look && call.check.is_none()) {
            return None;
        }
        Some(Self {
            effect: if call.housekeeping { call.effect.min(Effect::Run) } else { call.effect },
            files: call.files.clone(),
            commit: call.commit.clone(),
            check: call.check.clone(),
            view: call.view,
            failure: call.failure().filter(|_| call.check.is_some()).cloned(),
        })
    }

    /// The person took a turn, and may have changed anything in an editor.
    pub fn prompt() -> Self {
        Self { effect: Effect::Run, ..Self::default() }
    }
}
