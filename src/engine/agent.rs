//! What is remembered about one agent of a session, and the incident that it has open.

use serde::{Deserialize, Serialize};

use super::decision::Decision;
use super::entry::Ending;
use super::incident::Incident;
use super::pending::Unanswered;
use crate::engine::call::{Call, Change, Effect, Hash, Milestone};
use crate::engine::recent::latest;
use crate::engine::rules::{History, RuleSet};

/// An agent that has been idle for this long starts afresh.
pub const IDLE_SECONDS: u64 = 30 * 60;
/// As many as an incident has calls.
const MAX_CURRENT: usize = 8;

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
    /// The commit that it last came to in a rebase, a bisection or a step back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub position: Option<Hash>,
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

impl AgentState {
    /// The call's milestone, unless it only comes to the same commit again.
    pub fn reach(&mut self, call: &Call) -> Option<Milestone> {
        call.milestone.filter(|milestone| match *milestone {
            Milestone::Position(at) => self.position.replace(at) != Some(at),
            Milestone::Commit(_) => true,
        })
    }

    pub fn label(&self) -> String {
        let named =
            self.description.clone().or_else(|| self.kind.clone()).filter(|name| !name.is_empty());
        self.agent_id.as_ref().map_or_else(
            || self.main_name.clone().unwrap_or_else(|| "the agent".to_owned()),
            |id| {
                named.unwrap_or_else(|| format!("agent {}", id.chars().take(8).collect::<String>()))
            },
        )
    }

    pub fn is_idle(&self, now: u64) -> bool {
        now.saturating_sub(self.active_at) > IDLE_SECONDS
    }

    pub(super) fn close(&mut self, ending: Ending, decision: &mut Decision) {
        if let Some(incident) = self.incident.take() {
            incident.close(ending, decision);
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

    /// Whether there is any call of this agent's that the gate could deny as a repetition.
    pub(super) fn may_be_denied(&self) -> bool {
        self.incident.is_some() || self.history.hopeless_call().is_some()
    }

    /// Notes a call that the gate has let through.
    pub(super) fn note_start(&mut self, call: &Call) {
        let least = if waits_or_checks(call) { Effect::Run } else { Effect::Look };
        self.underway = self.underway.max(call.effect).max(least);
    }

    /// Keeps track of the calls whose results still stand, after one has run and been judged.
    pub(super) fn note_run(&mut self, call: &Call) {
        let current = self.current.get_or_insert_default();
        if waits_or_checks(call) {
            current.clear();
        } else if call.failure().is_none() {
            current.retain(|form| Some(*form) != call.file);
        }
        match &mut self.incident {
            // It was let through, so the agent heeded the denials before it.
            Some(incident) if incident.calls.keys.contains(&call.key) => incident.calls.denials = 0,
            _ if call.failure().is_none() => return,
            _ => {}
        }
        let form = exact_form(call);
        latest(current, MAX_CURRENT, |known| *known == form, || form);
    }

    /// A call that waits first may always show something new.
    pub(super) fn has_seen_result_of(&self, call: &Call) -> bool {
        !call.doubtful
            && self.current.as_ref().is_none_or(|current| current.contains(&exact_form(call)))
    }
}

/// A call with its filters and options. Under others it may show something new. An edit goes by its
/// file, since a host may refuse it only until that file has been read.
fn exact_form(call: &Call) -> Hash {
    match call.file {
        Some(file) if call.effect == Effect::Change || call.change == Change::Failed => file,
        _ => call.key.and(call.view),
    }
}

/// Whether it does more than look, although it is not known to change anything.
fn waits_or_checks(call: &Call) -> bool {
    match call.failure() {
        // A call that failed changed nothing, but it may have slept first.
        Some(_) => call.doubtful,
        None => call.waits || call.check.is_some(),
    }
}
