//! The one-letter marks with which `watch` and `replay` draw a strip of calls.

use super::call::{Call, Effect};

/// A call in a strip of calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Passed,
    Failed,
    Edited,
    Waited,
}

impl Mark {
    pub const LEGEND: &str = ". passed  x failed  e edited  w waited";

    pub fn of(call: &Call) -> Self {
        match call {
            _ if call.failure().is_some() => Self::Failed,
            Call { effect: Effect::Change, .. } => Self::Edited,
            Call { waits: true, .. } => Self::Waited,
            _ => Self::Passed,
        }
    }

    pub fn symbol(self) -> char {
        match self {
            Self::Passed => '.',
            Self::Failed => 'x',
            Self::Edited => 'e',
            Self::Waited => 'w',
        }
    }
}
