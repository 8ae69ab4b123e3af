//! Decides, in `block` and `pause` mode, whether a call may run.

use super::{park, tripwire};
use crate::engine::agent::AgentState;
use crate::engine::call::{Call, Class, Effect, Failure, Hash, Outcome};
use crate::engine::decision::{Context, Decision};
use crate::engine::entry::Ending;
use crate::engine::event::Agent;
use crate::engine::rules::Verdict;
use crate::engine::session::Session;
use crate::engine::settings::Mode;
use crate::engine::words;

/// A denial alone does not stop a loop, so this many of them park the session.
const DENIALS_THAT_PARK: u32 = 3;
/// Seconds for which a transient failure is held back, if the cool-down is not shorter.
const BACK_OFF: u64 = 30;

/// `batched` says whether the ends of model messages are reported, so that parallel calls can be
/// told from retries.
pub fn admit(
    session: &mut Session,
    agent: Agent,
    call: &Call,
    batched: bool,
    context: &Context,
    decision: &mut Decision,
) {
    let last_active = session.find(agent.id).map_or(context.now, |agent| agent.active_at);
    let index = session.enter(agent, context.now, decision);
    // The cool-down runs from the last call that ran, and this one has not run yet.
    session.agents[index].active_at = last_active;
    if tripwire::deny(session, index, call, context, decision) {
        return;
    }
    if session.agents[index].has_seen_result_of(call)
        && !context.settings.ignores(call)
        && !has_change_underway(session, index)
    {
        open_terminal_retry(session, index, call, context, decision);
        deny_repetition(session, index, call, batched, context, decision);
    }
    // Noting the call costs a write, which is spared while nothing could be denied.
    if decision.deny.is_none() && session.agents.iter().any(AgentState::may_be_denied) {
        session.agents[index].note_start(call);
    }
}

/// Outcomes are judged when their model message ends, which is too late for an edit and its retest
/// in one message. Another agent's call counts only if it surely changes something: the call that
/// started this subagent is under way for as long as the subagent runs.
fn has_change_underway(session: &Session, index: usize) -> bool {
    session.agents[index].underway > Effect::Look
        || session.agents.iter().any(|agent| agent.underway == Effect::Change)
}

fn deny_repetition(
    session: &mut Session,
    index: usize,
    call: &Call,
    batched: bool,
    context: &Context,
    decision: &mut Decision,
) {
    let Some(incident) = &mut session.agents[index].incident else { return };
    let Some(shape) = incident.shape else { return };
    let wait = if incident.entry.class == Class::Transient {
        BACK_OFF.min(context.settings.cooldown)
    } else {
        context.settings.cooldown
    };
    let calls = &mut incident.calls;
    let waited = context.now.abs_diff(calls.time);
    let is_unchanged =
        calls.keys.contains(&call.key) && calls.changes == session.changes && waited < wait;
    if !is_unchanged || incident.dismissed || incident.verdict != Verdict::Certain {
        return;
    }
    decision.deny = Some(words::denial(&incident.entry, shape, wait - waited));
    let id = call.id.as_ref().map(Hash::of);
    let is_counted =
        if batched { calls.denied.is_some() } else { id.is_some() && calls.denied == id };
    if !is_counted {
        calls.denials += 1;
        calls.denied = id;
    }
    if calls.denials >= DENIALS_THAT_PARK || context.settings.mode == Mode::Pause {
        park::now(&mut incident.entry, decision);
        decision.updated.push(incident.entry.clone());
    } else {
        incident.mark(Ending::Blocked, decision);
    }
}

/// The first unchanged retry of a terminal failure is an incident before it has run.
fn open_terminal_retry(
    session: &mut Session,
    index: usize,
    call: &Call,
    context: &Context,
    decision: &mut Decision,
) {
    let agent = &session.agents[index];
    let Some(retry) = agent.history.hopeless_call().filter(|retry| retry.key == call.key) else {
        return;
    };
    let streak = retry.as_crossed();
    let has_cooled = context.now.abs_diff(agent.active_at) >= context.settings.cooldown;
    if agent.incident.is_some()
        || has_cooled
        || retry.changes != session.changes
        || !context.settings.applies(streak.shape.rule())
    {
        return;
    }
    let failure = Failure { error: retry.error.clone(), class: retry.class, ..Failure::default() };
    let failed = Call { outcome: Outcome::Failed(failure), ..call.clone() };
    let advice = words::advice_for(streak.shape, &failed, session.record.is_flaky(call));
    let mut incident = session.new_loop(index, &failed, streak, context.now, decision);
    let parked = park::if_due(&mut incident, streak, context.settings, decision);
    incident.tell(advice, &[], parked, decision);
    session.agents[index].incident = Some(incident);
}
