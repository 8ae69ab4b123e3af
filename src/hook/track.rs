//! Takes one event through the store: load, apply, save, and say what follows.

use std::io;
use std::path::Path;

use anyhow::{Context as _, Result};

use super::{collisions, project, spending};
use crate::engine::call::Hash;
use crate::engine::event::{Event, Kind, Presence, Reply};
use crate::engine::text::{clip, safe};
use crate::engine::{Context, Decision, Mode, Settings, words};
use crate::host::{Host, Input, Reach};
use crate::place::{Place, effects};
use crate::store::pause::Pause;
use crate::store::{LockedSession, Notice, RUN_VARIABLE, SessionStore, Store};

const MAX_PATH_WIDTH: usize = 4096;

/// Returns the session's pause, if this event parked it.
pub fn track(
    host: &'static dyn Host,
    input: &Input,
    place: &Place,
    store: &Store,
    reply: &mut Reply,
) -> Result<Option<Pause>> {
    let (event, session_id) = (&input.event, &input.session_id);
    let settings = place.config().settings;
    let files = store.session(session_id);
    if !settings.enabled || !needs_state(event, &files, &settings)? {
        return Ok(None);
    }
    let mut locked = files.lock()?;
    if locked.session.is_echo(event, wiring_mark, place.now) {
        return Ok(None);
    }
    let is_new = locked.is_new;
    let root = place.project.root.to_string_lossy();
    let context = Context {
        now: place.now,
        settings: &settings,
        root: &root,
        on_default_branch: &|| place.project.is_on_default_branch(),
        presence: presence(host),
    };
    locked.load_waiting(event)?;
    let introduced = introduce(&mut locked, host, input, place);
    let uncounted = spending::count(&mut locked, host, event, &context)?;
    let mut decision = locked.session.apply(event, &context);
    decision.updated.splice(..0, introduced.updated);
    if let Some(message) = uncounted {
        store.note_error(&message);
        decision.person.push(words::signed(&format!("{message}.")));
    }
    project::consult(store, &place.project, &mut locked.session, &context, &mut decision);
    let collision = collisions::find(store, &mut locked, event, &context, &mut decision);
    locked.save()?;
    effects::carry_out(store, session_id, &decision, &settings);
    let parked = decision.parked.as_ref().and_then(|_| store.parked(session_id));
    if let (Some(entry), None) = (&decision.parked, &parked) {
        decision.person.push(words::not_parked(entry));
    }
    if let Err(error) = tell(&locked, input, decision, reply) {
        store.note_error(&format!("cannot update the session's side files: {error}"));
    }
    drop(locked);

    collisions::tell_other(store, session_id, collision);
    if is_new {
        store.prune();
    }
    Ok(parked)
}

/// Most events are dealt with here, and are spared the lock and the state.
fn needs_state(event: &Event, files: &SessionStore, settings: &Settings) -> Result<bool> {
    let needed = match &event.kind {
        Kind::CallStarting(call) => {
            let has_scope = !settings.scope.is_empty() || !settings.protect.is_empty();
            event.if_unanswered.is_some()
                || settings.mode != Mode::Observe
                    && (files.is_notable()
                        || !call.moves.is_empty()
                        || (has_scope && !call.files.is_empty()))
        }
        Kind::CallEnded { call, launched } => {
            let waits = files.put_aside(event.agent().id, call);
            !waits.context("cannot put an outcome aside for its batch")? || launched.is_some()
        }
        Kind::Checkpoint => return Ok(false),
        _ => true,
    };
    Ok(needed || (event.agent_id.is_none() && files.has_notices()))
}

/// Notes what the input says about the session and its agent.
fn introduce(
    locked: &mut LockedSession,
    host: &dyn Host,
    input: &Input,
    place: &Place,
) -> Decision {
    let mut decision = Decision::default();
    let session = &mut locked.session;
    if session.id.is_empty() || matches!(input.event.kind, Kind::ClientStarted) {
        session.id = crate::engine::shown_id(&input.session_id);
        session.project = place.project.name();
        session.client = host.client();
    }
    session.pid = host.client_pid();
    let Some(transcript) = &input.transcript else { return decision };
    if *transcript != session.transcript {
        session.transcript = clip(safe(transcript), MAX_PATH_WIDTH);
    }
    if let Some(agent) = input.event.agent().id
        && session.find(Some(agent)).is_none_or(|own| own.description.is_none())
        && let Some(description) = host.describe_agent(Path::new(transcript), agent)
    {
        session.describe(agent, &description, place.now, &mut decision);
    }
    decision
}

/// Differs between the hooks that two wirings start for one event: by the binary's path, by its
/// arguments, or by the variables that a plugin or a shell adds.
fn wiring_mark() -> Hash {
    let words = std::env::args_os().chain(std::env::vars_os().map(|(name, _)| name));
    words.fold(Hash::default(), |mark, word| mark.then(word.as_encoded_bytes()))
}

/// `run` takes the client's output, so no terminal UI works under it.
fn presence(host: &dyn Host) -> Presence {
    match std::env::var_os(RUN_VARIABLE) {
        Some(_) => Presence::Absent,
        None => host.presence(),
    }
}

/// The main view shows nothing that a subagent's hook says, so that waits for the main thread's
/// next event. So does what this event cannot tell the model.
fn tell(
    locked: &LockedSession,
    input: &Input,
    decision: Decision,
    reply: &mut Reply,
) -> io::Result<()> {
    reply.terminal_sequence = effects::terminal_notification(&decision);
    reply.deny = decision.deny;
    reply.model = decision.model;
    reply.stop = decision.refusal.as_deref().map(words::signed);
    let mut later = Notice { person: decision.person, model: decision.parent };
    if input.event.agent_id.is_none() {
        let is_told =
            input.reach == Reach::Model || matches!(input.event.kind, Kind::CallEnded { .. });
        if !is_told && decision.parked.is_none() {
            later.model.append(&mut reply.model);
        }
        let due = locked.take_notices()?;
        reply.person = std::mem::take(&mut later.person);
        reply.person.extend(due.person.into_iter().chain(reply.stop.clone()));
        if input.reach == Reach::Model && reply.stop.is_none() {
            reply.model.extend(due.model);
        } else {
            later.model.extend(due.model);
        }
    }
    locked.leave_notice(&later)
}
