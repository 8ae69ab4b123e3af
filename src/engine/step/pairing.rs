//! Turns events into attempts, so that each call is counted once and a model message is one
//! attempt.
//!
//! Until a session has reported the end of a message, each outcome is judged as it comes, and calls
//! that overlap in time are one attempt. From then on outcomes wait for that report, which also shows
//! the calls that had no event of their own.

use crate::engine::call::{Call, Hash};
use crate::engine::decision::Decision;
use crate::engine::event::{Agent, Event, Kind};
use crate::engine::pending::{Signal, Waiting};
use crate::engine::recent::remember;
use crate::engine::session::Session;

/// A hook that is wired twice delivers a call twice within this many seconds. Behind a gateway,
/// calls that share an id come a model request apart.
const ECHO_SECONDS: u64 = 2;
/// Doubled hooks follow each other closely, so a short memory is enough.
const SEEN_CALLS: usize = 8;
/// The first report of a message must find all of its calls.
const SEEN_BEFORE_BATCHES: usize = 128;
/// With this many outcomes waiting, the ends of messages are no longer being reported.
const MAX_WAITING: usize = 200;
/// A call that is denied never gets a result, so the oldest announcements must give way.
const MAX_ANNOUNCED: usize = 32;

/// Whether another wiring has just delivered this same signal. `wiring` tells them apart.
pub fn is_echo(
    session: &mut Session,
    event: &Event,
    wiring: impl FnOnce() -> Hash,
    now: u64,
) -> bool {
    let what = match &event.kind {
        Kind::Prompt(prompt) => prompt.digest(),
        Kind::TurnEnded(_) => Hash::of("end"),
        Kind::Compacted => Hash::of("compaction"),
        _ => return false,
    };
    let signal = Signal { what, wiring: wiring(), at: now };
    let is_echo = session.last_signal.is_some_and(|last| {
        last.what == what && last.wiring != signal.wiring && now.abs_diff(last.at) <= ECHO_SECONDS
    });
    if !is_echo {
        session.last_signal = Some(signal);
    }
    is_echo
}

/// The attempts that an event completes.
pub fn attempts(
    session: &mut Session,
    event: &Event,
    now: u64,
    decision: &mut Decision,
) -> Vec<Vec<Call>> {
    session.waiting.batched &= event.ends_message() || session.waiting.calls.len() < MAX_WAITING;
    let batched = session.waiting.batched;
    let mut recorded = Vec::new();
    if event.ends_message() || (event.ends_calls() && !batched) {
        let own = session.waiting.calls.extract_if(.., |(agent, _)| *agent == event.agent_id);
        recorded.extend(own.map(|(_, call)| call));
    }
    let current = match &event.kind {
        Kind::CallEnded { call, .. } if batched => {
            session.waiting.calls.push((event.agent_id.clone(), Call::clone(call)));
            None
        }
        Kind::CallStarting(call) if !batched => {
            let announcement = announcement(session, event.agent(), call);
            remember(&mut session.waiting.announced, MAX_ANNOUNCED, announcement);
            None
        }
        Kind::CallEnded { call, .. } => {
            let overlapped = take_overlap(session, event.agent(), call);
            let mut calls = vec![(Call { overlapped, ..Call::clone(call) }, Source::Event)];
            drop_echoes(session, event.agent(), &mut calls, now, decision);
            Some(calls).filter(|calls| !calls.is_empty())
        }
        Kind::MessageEnded { calls, .. } if !calls.is_empty() => {
            let mut calls = claim(calls, &mut recorded);
            drop_echoes(session, event.agent(), &mut calls, now, decision);
            session.waiting.batched = true;
            session.waiting.announced.clear();
            Some(calls)
        }
        // The next client may be an older one, which sends no batches.
        Kind::ClientStarted | Kind::SessionEnded => {
            session.waiting = Waiting::default();
            None
        }
        _ => None,
    };
    // Outcomes that no batch claimed are from an interrupted message.
    recorded.dedup_by(|a, b| a.id.is_some() && is_same(a, b));
    let mut attempts: Vec<_> = recorded.into_iter().map(|call| vec![call]).collect();
    attempts.extend(current.map(|calls| calls.into_iter().map(|(call, _)| call).collect()));
    attempts
}

/// A call of an agent's, and the number of its steps so far. The call goes by its key, as some hosts
/// give its start and its end no common id.
fn announcement(session: &Session, agent: Agent, call: &Call) -> (Hash, u32) {
    (call.key.then(agent.id.unwrap_or_default()), session.find(agent.id).map_or(0, |own| own.steps))
}

/// The number of steps that an agent has made since it announced a call which has now ended.
fn take_overlap(session: &mut Session, agent: Agent, call: &Call) -> u32 {
    let (name, steps) = announcement(session, agent, call);
    let announced = &mut session.waiting.announced;
    // An earlier announcement of the same call may never have been followed by a run.
    let latest = announced.iter().rposition(|(known, _)| *known == name);
    latest.map_or(0, |at| steps.saturating_sub(announced.remove(at).1))
}

/// Drops the calls that were counted before, and remembers the others.
fn drop_echoes(
    session: &mut Session,
    agent: Agent,
    calls: &mut Vec<(Call, Source)>,
    now: u64,
    decision: &mut Decision,
) {
    let batched = session.waiting.batched;
    let last_active = session.find(agent.id).map_or(now, |own| own.active_at);
    let is_recent = now.abs_diff(last_active) <= ECHO_SECONDS;
    let at = session.enter(agent, now, decision);
    let seen = &mut session.agents[at].seen;
    calls.retain(|(call, source)| {
        let Seen(name, key) = Seen::of(call);
        let judged_at = seen.iter().position(|known| *known == name);
        match (source, judged_at) {
            (Source::Waiting, _) => true,
            // Its own event was judged as it came, and may have spelt the input differently.
            (Source::Batch, Some(at)) => {
                seen.remove(at);
                false
            }
            _ => !(is_recent && call.id.is_some() && seen.contains(&key)),
        }
    });
    for (call, source) in calls.iter() {
        let Seen(name, key) = Seen::of(call);
        seen.extend(matches!(source, Source::Event).then_some(name).into_iter().chain([key]));
    }
    let capacity = if batched { SEEN_CALLS } else { SEEN_BEFORE_BATCHES }.max(calls.len());
    seen.drain(..seen.len().saturating_sub(capacity));
}

/// Where the account of a call comes from.
enum Source {
    Event,
    /// Its own event, which waited for the batch.
    Waiting,
    Batch,
}

/// The calls of a message. A call's own event knows its outcome better than the batch's text does,
/// so those found in `recorded` are taken from there, along with their copies.
fn claim(calls: &[Call], recorded: &mut Vec<Call>) -> Vec<(Call, Source)> {
    let claim_one = |listed: &Call| {
        let has_own_id =
            listed.id.is_some() && calls.iter().filter(|other| other.id == listed.id).count() == 1;
        let by_id = recorded.iter().position(|call| has_own_id && call.id == listed.id);
        match by_id.or_else(|| recorded.iter().position(|call| is_same(call, listed))) {
            Some(at) => (recorded.remove(at), Source::Waiting),
            None => (listed.clone(), Source::Batch),
        }
    };
    let claimed: Vec<_> = calls.iter().map(claim_one).collect();
    recorded.retain(|call| !claimed.iter().any(|(other, _)| is_same(call, other)));
    claimed
}

fn is_same(a: &Call, b: &Call) -> bool {
    a.key == b.key && (a.id.is_none() || b.id.is_none() || a.id == b.id)
}

/// How a counted call is remembered: by its id, or its key if it has none, and by both together.
struct Seen(Hash, Hash);

impl Seen {
    fn of(call: &Call) -> Self {
        let name = call.id.as_ref().map_or(call.key, Hash::of);
        Self(name, name.and(call.key))
    }
}
