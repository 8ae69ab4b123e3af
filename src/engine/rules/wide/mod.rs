//! The rules for loops that are wider than one agent's calls: across runs, subagents, forced turns
//! and compactions.

pub(super) mod compaction;
pub(super) mod idle_turns;
pub(super) mod respawn;
pub(super) mod stuck_runs;

pub use compaction::Compactions;
pub use idle_turns::IdleTurns;
pub use respawn::Subagents;
pub use stuck_runs::Runs;

use serde::{Deserialize, Serialize};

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
