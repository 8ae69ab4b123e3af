//! Decides, in `block` and `pause` mode, whether a call may run.

use super::entry::Ending;
use super::session::{Loop, Session};
use super::{Context, Decision, Mode, words};
use crate::call::{Call, Class, Effect, Failure, Hash, Outcome};
use crate::detect::{Certainty, Rule};
use crate::event::Agent;

/// A denial alone does not stop a loop, so this many of them park the session.
const DENIALS_THAT_PARK: u32 = 3;
/// Seconds for which a transient failure is held back, if the cool-down is not shorter.
const BACK_OFF: u64 = 30;

impl Loop {
    fn may_deny(&self) -> bool {
        self.incident.is_some() || self.history.hopeless_call().is_some()
    }
}

impl Session {
    /// `batched` says whether the ends of model messages are reported, so that parallel calls can be told from retries.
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
        self.loops[at].active_at = last_active;
        if self.deny_tripwire(at, call, context, decision) {
            return;
        }
        if !context.settings.ignores(call) && !self.has_change_underway(at) {
            self.deny_repetition(at, call, batched, context, decision);
        }
        // Noting it costs a write, which is spared while nothing could be denied.
        if decision.deny.is_none() && self.loops.iter().any(Loop::may_deny) {
            self.loops[at].underway = call.effect.max(self.loops[at].underway);
        }
    }

    /// Outcomes are judged when their model message ends, which is too late for an edit and its retest in
    /// one message. Of other agents only a certain change counts: a parent's call lasts as long as its subagent.
    fn has_change_underway(&self, at: usize) -> bool {
        self.loops[at].underway > Effect::Look
            || self.loops.iter().any(|each| each.underway == Effect::Change)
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
        let Some(incident) = &mut self.loops[at].incident else { return };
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
        let Loop { history, incident, active_at, .. } = &self.loops[at];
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
