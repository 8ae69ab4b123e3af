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

use serde::{Deserialize, Serialize};

use crate::engine::call::{Call, Effect, Hash};

/// What the rules for a whole session remember.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SessionRules {
    #[serde(rename = "respawn")]
    pub subagents: Subagents,
    #[serde(rename = "idle_turns")]
    pub turns: IdleTurns,
    #[serde(rename = "compaction")]
    pub compactions: Compactions,
}

impl SessionRules {
    pub fn start_afresh(&mut self) {
        self.subagents.start_afresh();
        self.turns.start_afresh();
        self.compactions = Compactions::default();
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
