//! Calls whose failure a host does not report: it shows only in that their end never comes.

use crate::engine::decision::{Context, Decision};
use crate::engine::event::{Event, Kind};
use crate::engine::judge;
use crate::engine::pending::Unanswered;
use crate::engine::recent::remember;
use crate::engine::session::Session;

/// More than a model makes in parallel.
const MAX_UNANSWERED: usize = 8;

/// Judges the unanswered calls that this event shows to have failed. Parallel calls interleave,
/// so only a new attempt at the same thing shows that.
pub fn settle(session: &mut Session, event: &Event, context: &Context, decision: &mut Decision) {
    if session.find(event.agent().id).is_none_or(|own| own.unanswered.is_empty()) {
        return;
    }
    let at = session.enter(event.agent(), context.now, decision);
    let unanswered = &mut session.agents[at].unanswered;
    match (&event.kind, &event.if_unanswered) {
        (Kind::CallEnded { call, .. }, _) => {
            unanswered.retain(|open| open.call.id != call.id);
            for open in unanswered {
                open.call.doubtful |= call.waits || call.check.is_some();
            }
        }
        (_, Some(next)) => {
            let failed = unanswered.extract_if(.., |Unanswered { call, .. }| {
                let is_same =
                    call.key == next.key || (call.on_file() && call.target == next.target);
                is_same && call.id != next.id
            });
            for Unanswered { mut call, changes, at } in failed.collect::<Vec<_>>() {
                // It is judged late, and what happened meanwhile may let the new attempt pass.
                call.doubtful |= changes != session.changes
                    || context.now.abs_diff(at) >= context.settings.cooldown;
                judge::calls(
                    session,
                    event.agent(),
                    std::slice::from_ref(&call),
                    context,
                    decision,
                );
                decision.judged.push(call);
            }
        }
        _ if event.ends_message() => unanswered.clear(),
        _ => {}
    }
}

/// Remembers a call that is about to run.
pub fn await_answer(session: &mut Session, event: &Event, now: u64, decision: &mut Decision) {
    let is_let_through = decision.deny.is_none() && decision.parked.is_none();
    let Some(call) = event.if_unanswered.as_ref().filter(|_| is_let_through) else { return };
    let at = session.enter(event.agent(), now, decision);
    let started = Unanswered { call: call.clone(), changes: session.changes, at: now };
    let own = &mut session.agents[at];
    own.unanswered.retain(|open| open.call.id != call.id);
    remember(&mut own.unanswered, MAX_UNANSWERED, started);
}
