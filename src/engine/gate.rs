//! Decides, in `block` and `pause` mode, whether a call may run.

use super::agent::AgentState;
use super::entry::Ending;
use super::session::Session;
use super::{Context, Decision, Mode, words};
use crate::engine::call::{Call, Class, Effect, Failure, Hash, Outcome};
use crate::engine::event::Agent;
use crate::engine::rules::{Certainty, Rule, latest};

/// A denial alone does not stop a loop, so this many of them park the session.
const DENIALS_THAT_PARK: u32 = 3;
/// Seconds for which a transient failure is held back, if the cool-down is not shorter.
const BACK_OFF: u64 = 30;
/// As many as an incident has calls.
const MAX_CURRENT: usize = 8;

/// A call with its filters and options. Under others it may show something new. An edit goes by its
/// file, since a host may refuse it only until that file has been read.
fn exact_form(call: &Call) -> Hash {
    match call.file {
        Some(file) if call.effect == Effect::Change || call.failed_change => file,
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

impl AgentState {
    fn may_deny(&self) -> bool {
        self.incident.is_some() || self.history.hopeless_call().is_some()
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
            Some(incident) if incident.keys.contains(&call.key) => incident.denials = 0,
            _ if call.failure().is_none() => return,
            _ => {}
        }
        let form = exact_form(call);
        latest(current, MAX_CURRENT, |known| *known == form, || form);
    }

    /// A call that waits first may always show something new.
    fn has_seen_result_of(&self, call: &Call) -> bool {
        !call.doubtful
            && self.current.as_ref().is_none_or(|current| current.contains(&exact_form(call)))
    }
}

impl Session {
    /// `batched` says whether the ends of model messages are reported, so that parallel calls can
    /// be told from retries.
    pub fn gate(
        &mut self,
        agent: Agent,
        call: &Call,
        batched: bool,
        context: &Context,
        decision: &mut Decision,
    ) {
        let last_active = self.find(agent.id).map_or(context.now, |own| own.active_at);
        let at = self.enter(agent, context.now, decision);
        // Asking is not yet doing, and the cool-down runs from the last call that ran.
        self.agents[at].active_at = last_active;
        if self.deny_tripwire(at, call, context, decision) {
            return;
        }
        if self.agents[at].has_seen_result_of(call)
            && !context.settings.ignores(call)
            && !self.has_change_underway(at)
        {
            self.deny_repetition(at, call, batched, context, decision);
        }
        // Noting it costs a write, which is spared while nothing could be denied.
        if decision.deny.is_none() && self.agents.iter().any(AgentState::may_deny) {
            let least = if waits_or_checks(call) { Effect::Run } else { Effect::Look };
            self.agents[at].underway = call.effect.max(least).max(self.agents[at].underway);
        }
    }

    /// Outcomes are judged when their model message ends, which is too late for an edit and its
    /// retest in one message. Of other agents only a certain change counts: a parent's call lasts
    /// as long as its subagent.
    fn has_change_underway(&self, at: usize) -> bool {
        self.agents[at].underway > Effect::Look
            || self.agents.iter().any(|each| each.underway == Effect::Change)
    }

    fn deny_repetition(
        &mut self,
        at: usize,
        call: &Call,
        batched: bool,
        context: &Context,
        decision: &mut Decision,
    ) {
        self.open_terminal_retry(at, call, context, decision);
        let Some(incident) = &mut self.agents[at].incident else { return };
        let wait = if incident.entry.class == Class::Transient {
            BACK_OFF.min(context.settings.cooldown)
        } else {
            context.settings.cooldown
        };
        let waited = context.now.abs_diff(incident.time);
        let holds =
            incident.keys.contains(&call.key) && incident.changes == self.changes && waited < wait;
        if !holds || incident.dismissed || incident.certainty() != Certainty::Certain {
            return;
        }
        decision.deny = Some(words::denial(&incident.entry, incident.shape, wait - waited));
        let id = call.id.as_ref().map(Hash::of);
        let counted =
            if batched { incident.denied.is_some() } else { id.is_some() && incident.denied == id };
        if !counted {
            incident.denials += 1;
            incident.denied = id;
        }
        if incident.denials >= DENIALS_THAT_PARK || context.settings.mode == Mode::Pause {
            decision.park(&mut incident.entry);
        } else if !incident.entry.end(Ending::Blocked) {
            return;
        }
        decision.updated.push(incident.entry.clone());
    }

    /// The first unchanged retry of a terminal failure is an incident before it has run.
    fn open_terminal_retry(
        &mut self,
        at: usize,
        call: &Call,
        context: &Context,
        decision: &mut Decision,
    ) {
        let AgentState { history, incident, active_at, .. } = &self.agents[at];
        let Some(retry) = history.hopeless_call().filter(|retry| retry.key == call.key) else {
            return;
        };
        let cooled = context.now.abs_diff(*active_at) >= context.settings.cooldown;
        if incident.is_some()
            || cooled
            || retry.changes != self.changes
            || !context.settings.applies(Rule::Retry)
        {
            return;
        }
        let failure =
            Failure { error: retry.error.clone(), class: retry.class, ..Failure::default() };
        let streak = retry.as_crossed();
        self.open(
            at,
            &Call { outcome: Outcome::Failed(failure), ..call.clone() },
            streak,
            context,
            decision,
        );
    }
}
