//! What is remembered about one agent of a session, and the incident that it has open.

use serde::{Deserialize, Serialize};

use super::Decision;
use super::entry::{Ending, Entry};
use super::unanswered::Unanswered;
use crate::engine::call::{Effect, Hash};
use crate::engine::event::Client;
use crate::engine::rules::{Certainty, Changes, History, Shape};

/// An agent that has been idle for this long starts afresh.
pub const IDLE_SECONDS: u64 = 30 * 60;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AgentState {
    pub agent_id: Option<String>,
    pub kind: Option<String>,
    pub description: Option<String>,
    /// What the host calls its main thread, if this is that.
    pub main_name: Option<String>,
    pub active_at: u64,
    pub steps: u32,
    /// The latest calls counted, so that none is counted twice.
    pub seen: Vec<Hash>,
    pub history: History,
    pub incident: Option<Incident>,
    /// The first step of a retry streak that was dismissed before it became an incident.
    pub dismissed_retry: Option<u32>,
    /// The strongest effect of the calls that the gate has let through and that are not yet judged.
    pub underway: Effect,
    /// The failing and looping calls that have run since the agent last waited or passed a check,
    /// each with its options. `None` in state that was stored without them.
    pub current: Option<Vec<Hash>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unanswered: Vec<Unanswered>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Incident {
    pub entry: Entry,
    pub shape: Shape,
    /// That of its latest round. Read it through [`Incident::certainty`].
    pub certainty: Option<Certainty>,
    /// The calls that make up the loop.
    pub keys: Vec<Hash>,
    /// The count at which it warned, and that at which the model was last told.
    pub warned_at: u32,
    pub told_at: u32,
    /// The step, time and count of changes when the loop last went round.
    pub step: u32,
    pub time: u64,
    pub changes: Changes,
    pub denials: u32,
    /// The last call denied. It is cleared when its model message ends.
    pub denied: Option<Hash>,
    pub dismissed: bool,
}

impl Incident {
    pub fn certainty(&self) -> Certainty {
        self.certainty.unwrap_or(self.shape.implied_certainty())
    }

    pub(super) fn dismiss(&mut self, decision: &mut Decision) {
        self.dismissed = true;
        if self.entry.end(Ending::Dismissed) {
            decision.updated.push(self.entry.clone());
        }
    }
}

impl AgentState {
    pub fn label(&self) -> String {
        let named =
            self.description.clone().or_else(|| self.kind.clone()).filter(|name| !name.is_empty());
        self.agent_id.as_ref().map_or_else(
            || self.main_name.clone().unwrap_or_else(|| Client::default().agent),
            |id| {
                named.unwrap_or_else(|| format!("agent {}", id.chars().take(8).collect::<String>()))
            },
        )
    }

    pub fn is_idle(&self, now: u64) -> bool {
        now.saturating_sub(self.active_at) > IDLE_SECONDS
    }

    pub(super) fn close(&mut self, ending: Ending, decision: &mut Decision) {
        if let Some(mut incident) = self.incident.take() {
            incident.entry.end(ending);
            decision.updated.push(incident.entry);
        }
    }

    pub(super) fn start_afresh(&mut self, decision: &mut Decision) {
        self.close(Ending::Lapsed, decision);
        self.history.start_afresh();
        self.underway = Effect::Look;
    }

    pub(super) fn is_dismissed(&self) -> bool {
        self.history
            .failing_call()
            .is_some_and(|retry| self.dismissed_retry == Some(retry.tally.first))
    }
}
