//! The rules for loops that are wider than one agent's calls: across runs, subagents, forced turns
//! and compactions.

pub(super) mod compaction;
mod edited;
pub(super) mod idle_turns;
mod obstacle;
pub(super) mod respawn;
pub(super) mod stuck_runs;

pub use compaction::Compactions;
pub use idle_turns::IdleTurns;
pub use obstacle::Obstacle;
pub use respawn::Subagents;
pub use stuck_runs::{RunRecord, Runs, Starter};

use super::Advice;
use crate::engine::call::{Call, Effect, Hash};

/// A wide rule's streak that has reached its limit.
#[derive(Clone)]
pub struct WideStreak {
    pub count: u32,
    /// It quotes no tool output.
    pub summary: String,
    pub advice: Advice,
    /// The failure that every round ended on, if that is what makes it a streak.
    pub obstacle: Option<Obstacle>,
    pub stops: Stops,
}

/// The modes in which a streak stops the work, at its present count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stops {
    Never,
    InPauseMode,
    OutsideObserve,
}

/// A round of a wide loop costs many requests, so `block` mode waits for only this many times the
/// count at which it warned.
const PARKING_FACTOR: u32 = 2;

impl Stops {
    fn at(count: u32, limit: u32) -> Self {
        if count >= limit.saturating_mul(PARKING_FACTOR) {
            Self::OutsideObserve
        } else {
            Self::InPauseMode
        }
    }
}

/// A call with what came of it, in which more tests passing beside a failure are news too.
fn experience(call: &Call) -> Hash {
    let passes = call.failure().and_then(|failure| failure.passes).unwrap_or_default();
    call.with_outcome().then(passes.to_le_bytes())
}

fn made_a_change(call: &Call) -> bool {
    call.commit.is_some() || (call.effect == Effect::Change && call.failure().is_none())
}
