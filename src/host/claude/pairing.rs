//! Turns events into attempts, so that each call is counted once and each model message is one attempt.
//!
//! Until a session has sent a PostToolBatch, each outcome is judged as it comes. From then on outcomes
//! wait for their batch, which also shows the calls that had no event of their own.

use super::event::{Event, Kind};
use crate::breaker::{Decision, Session};
use crate::call::{Call, Hash};

/// The attempts that an event completes. `waiting` is the agent's recorded outcomes, or `None` when
/// the session has sent no batch yet.
pub fn attempts(
    event: &Event,
    waiting: Option<Vec<Call>>,
    session: &mut Session,
    now: u64,
    decision: &mut Decision,
) -> Vec<Vec<Call>> {
    let batched = waiting.is_some();
    let mut waiting = waiting.unwrap_or_default();
    let mut current = match event.kind {
        Kind::PostToolBatch => event.batch(&mut waiting),
        Kind::PostToolUse | Kind::PostToolUseFailure if !batched => {
            event.call().into_iter().collect()
        }
        _ => Vec::new(),
    };
    if !batched && !current.is_empty() {
        // Calls without an id are known to the first batch by their key.
        let stand_in = |call: &Call| Hash::of("no id").and(call.key);
        let seen = session.seen(event.agent(), now, decision);
        if event.kind == Kind::PostToolBatch {
            current.retain(|call| !seen.contains(&stand_in(call)));
        } else {
            seen.extend(
                current
                    .iter()
                    .filter(|call| call.id.is_none())
                    .map(stand_in)
                    .filter(|id| !seen.contains(id))
                    .collect::<Vec<_>>(),
            );
        }
    }
    // Outcomes that no batch claimed are from an interrupted message, or came twice.
    waiting
        .retain(|call| call.id.is_some() || !current.iter().any(|claimed| claimed.key == call.key));
    let mut attempts: Vec<Vec<Call>> = waiting
        .into_iter()
        .filter(|call| call.id.is_none() || !current.iter().any(|claimed| claimed.id == call.id))
        .map(|call| vec![call])
        .collect();
    if event.kind == Kind::PostToolBatch || !current.is_empty() {
        attempts.push(current);
    }
    for calls in &mut attempts {
        drop_seen(calls, session.seen(event.agent(), now, decision), batched);
    }
    attempts
}

/// Doubled hooks deliver a call twice in quick succession, so a short memory is enough. The first batch
/// must find all of its calls there.
fn drop_seen(calls: &mut Vec<Call>, seen: &mut Vec<Hash>, batched: bool) {
    let capacity = if batched { 8 } else { 64 }.max(calls.len());
    calls.retain(|call| call.id.as_ref().is_none_or(|id| !seen.contains(&Hash::of(id))));
    seen.extend(calls.iter().filter_map(|call| call.id.as_ref()).map(Hash::of));
    seen.drain(..seen.len().saturating_sub(capacity));
}
