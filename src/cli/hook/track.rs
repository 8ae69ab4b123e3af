//! Takes one event through the store: load, judge, save, and say what follows.

use std::path::Path;

use anyhow::{Context as _, Result};

use super::collisions;
use crate::breaker::{Context, Decision, Mode, Settings, words};
use crate::call::Call;
use crate::cli::effects;
use crate::cli::place::Place;
use crate::host::claude::event::{Event, Kind};
use crate::host::claude::observe::{ends_message, observe, waits_for_batch};
use crate::host::claude::reply::Reply;
use crate::host::claude::transcript::{TokenMeter, layout};
use crate::recover::fact::Fact;
use crate::recover::ledger::{Ledger, LedgerLine};
use crate::store::pause::Pause;
use crate::store::{LockedSession, Notice, SessionStore, Store};
use crate::text::safe;

/// Beyond this size the ledger's facts are folded into one line.
const MAX_LEDGER_BYTES: u64 = 256 << 10;

/// What an event needs from the session's state.
enum Need {
    Nothing,
    /// Only the messages that wait for the main thread.
    Notices,
    Gate(Box<Call>),
    Judgement {
        overdue: bool,
    },
}

/// Returns the session's pause, if this event parked it.
pub fn track(
    event: &Event,
    place: &Place,
    store: &Store,
    reply: &mut Reply,
) -> Result<Option<Pause>> {
    let settings = place.config().settings;
    if !settings.enabled {
        return Ok(None);
    }
    let files = store.session(event.session_id());
    let need = need(event, &files, &settings)?;
    if matches!(need, Need::Nothing) {
        return Ok(None);
    }
    let (mut locked, mut decision) = (files.lock()?, Decision::default());
    let is_new = locked.is_new();
    let root = place.project.root.to_string_lossy();
    let context = Context {
        now: place.now,
        settings: &settings,
        root: &root,
        on_default_branch: &|| place.project.is_on_default_branch(),
    };
    introduce(&mut locked, event, place, &mut decision);
    let mut calls = Vec::new();
    match need {
        Need::Gate(call) => {
            let batched = locked.files.is_batched();
            locked.session.gate(event.agent(), &call, batched, &context, &mut decision);
        }
        Need::Judgement { overdue } => {
            calls = judge(&mut locked, event, overdue, &context, &mut decision)?
        }
        Need::Nothing | Need::Notices => {}
    }
    let collision = collisions::find(store, &mut locked, event, &calls, &context, &mut decision);
    locked.save()?;
    effects::carry_out(store, event.session_id(), &decision, &settings);
    let parked = decision.parked.as_ref().and_then(|_| store.parked(event.session_id()));
    if let (Some(entry), None) = (&decision.parked, &parked) {
        decision.person.push(words::not_parked(entry));
    }
    let told =
        tell(&locked, event, decision, reply).and_then(|()| record_facts(&locked, event, &calls));
    told.unwrap_or_else(|error| {
        store.note_error(&format!("cannot update the session's side files: {error}"))
    });
    drop(locked);

    collisions::tell_other(store, event.session_id(), collision);
    if is_new {
        store.prune();
    }
    Ok(parked)
}

fn need(event: &Event, files: &SessionStore, settings: &Settings) -> Result<Need> {
    let otherwise = || {
        if event.agent().id.is_none() && files.has_notices() {
            Need::Notices
        } else {
            Need::Nothing
        }
    };
    if event.kind == Kind::PreToolUse {
        let call = (settings.mode != Mode::Observe).then(|| event.call()).flatten();
        let guarded = |call: &Call| {
            !call.moves.is_empty()
                || (!call.files.is_empty() && settings.scope.len() + settings.protect.len() > 0)
        };
        return Ok(call
            .filter(|call| guarded(call) || files.is_notable())
            .map_or_else(otherwise, |call| Need::Gate(Box::new(call))));
    }
    if !waits_for_batch(event) || !files.is_batched() {
        return Ok(Need::Judgement { overdue: false });
    }
    let Some(call) = event.call() else { return Ok(Need::Nothing) };
    let overdue = !files
        .put_aside(event.agent().id, &call)
        .context("cannot put an outcome aside for its batch")?;
    Ok(if overdue || event.launched_agent().is_some() {
        Need::Judgement { overdue }
    } else {
        otherwise()
    })
}

/// Notes what the event says about the session and its agent.
fn introduce(locked: &mut LockedSession, event: &Event, place: &Place, decision: &mut Decision) {
    let session = &mut locked.session;
    if session.id.is_empty() || event.starts_client() {
        (session.id, session.project) =
            (crate::breaker::shown_id(event.session_id()), place.project.name());
    }
    if let Some(transcript) =
        event.transcript_path().filter(|transcript| *transcript != session.transcript)
    {
        session.transcript = crate::text::clip(safe(transcript), 4096);
    }
    session.pid = crate::host::claude::client_pid();
    if let Some(agent) = event
        .agent()
        .id
        .filter(|agent| session.find(Some(agent)).is_none_or(|own| own.description.is_none()))
    {
        let description = event
            .transcript_path()
            .and_then(|main| layout::description(&layout::agent_file(Path::new(main), agent)?));
        description
            .into_iter()
            .for_each(|description| session.describe(agent, &description, place.now, decision));
    }
}

fn judge(
    locked: &mut LockedSession,
    event: &Event,
    overdue: bool,
    context: &Context,
    decision: &mut Decision,
) -> Result<Vec<Call>> {
    let waiting = if overdue || ends_message(event) {
        locked.take_waiting(event.agent().id)?
    } else {
        locked.files.is_batched().then(Vec::new)
    };
    if let Some(transcript) =
        event.transcript_path().filter(|_| context.settings.budget_tokens.is_some())
    {
        let mut meter: TokenMeter = locked.files.token_meter();
        let total = meter.advance(Path::new(transcript));
        if std::mem::replace(&mut locked.session.spending.tokens.total, total) != total {
            locked.save_token_meter(&meter)?;
        }
    }
    let batched = waiting.is_some();
    // A new client may be an older one that sends no batches, and so may one that let outcomes pile up.
    if (event.kind == Kind::PostToolBatch && !batched)
        || (batched && (overdue || event.starts_client()))
    {
        locked.set_batched(!batched)?;
    }
    Ok(observe(&mut locked.session, event, waiting, context, decision))
}

/// The main view shows nothing that a subagent's hook says, so that waits for the main thread's next event.
fn tell(
    locked: &LockedSession,
    event: &Event,
    decision: Decision,
    reply: &mut Reply,
) -> std::io::Result<()> {
    reply.terminal_sequence = effects::terminal_notification(&decision);
    (reply.deny, reply.model) = (decision.deny, decision.model);
    let mut later = Notice { person: decision.person, model: decision.parent };
    if event.agent().id.is_none() {
        reply.person = std::mem::take(&mut later.person);
        let due = locked.take_notices()?;
        reply.person.extend(due.person);
        if event.kind.reaches_model() { &mut reply.model } else { &mut later.model }
            .extend(due.model);
    }
    locked.leave_notice(&later)
}

fn record_facts(locked: &LockedSession, event: &Event, calls: &[Call]) -> std::io::Result<()> {
    let prompt =
        (event.kind == Kind::UserPromptSubmit && event.is_persons_prompt()).then(Fact::prompt);
    let facts: Vec<LedgerLine> = calls
        .iter()
        .filter_map(Fact::of)
        .chain(prompt)
        .map(Box::new)
        .map(LedgerLine::Fact)
        .collect();
    if !facts.is_empty() && locked.append_ledger(&facts)? > MAX_LEDGER_BYTES {
        locked.replace_ledger(&LedgerLine::Folded(Ledger::fold(locked.files.ledger())))?;
    }
    Ok(())
}
