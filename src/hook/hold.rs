//! Stops an agent that is paused or parked.

use std::time::Duration;

use anyhow::Result;

use crate::engine::event::{Event, Kind, Reply, Sender};
use crate::engine::words::signed;
use crate::engine::{Activity, Decision};
use crate::host::{Host, Input};
use crate::place::Place;
use crate::render::terminal::short_id;
use crate::store::pause::{Pause, Scope};
use crate::store::{Notice, SessionStore};

/// The stop must not wait on the state.
const LOCK_PATIENCE: Duration = Duration::from_millis(100);

pub fn hold(host: &dyn Host, input: &Input, pause: &Pause, place: &Place, reply: &mut Reply) {
    let event = &input.event;
    let files = place.store.as_ref().ok().map(|store| store.session(&input.session_id));
    // The client drops the person's message when PostToolUse stops a run, and the batch follows at
    // once.
    if matches!(event.kind, Kind::CallEnded { .. })
        && files.as_ref().is_some_and(SessionStore::is_batched)
    {
        return;
    }
    let (told, stop) = wording(host, pause, &input.session_id);
    if let Kind::Prompt(prompt) = &event.kind {
        let session = files.as_ref().and_then(SessionStore::read).unwrap_or_default();
        match session.runs.sender_of(prompt, place.now) {
            // A request would be wasted, since whatever the model tried would be denied.
            Sender::Person | Sender::Repeat if is_parked(input, place) => {
                let unsent = "Your prompt was not sent. Send it again after that.";
                reply.answer = Some(format!("{told}\n{unsent}"));
                return;
            }
            // Under a kill switch the person may still talk to the model. Nothing else may wake it.
            Sender::Person | Sender::Repeat => return reply.person.push(told),
            Sender::Machine => return,
            Sender::Timer | Sender::Agent | Sender::FinishedTask => {}
        }
    }
    reply.person.push(told);
    reply.stop = Some(stop);
    // Only `watch` and the parent's notice depend on this.
    let _ = files.filter(|files| files.written_at().is_some()).map(|files| note_stop(event, files));
}

pub fn is_parked(input: &Input, place: &Place) -> bool {
    place.store.as_ref().is_ok_and(|store| store.parked(&input.session_id).is_some())
}

/// For the person, and for the model. The reason goes to the person alone: a `PAUSED` file is no
/// more to be trusted than tool output. The client shows the person both, one below the other.
fn wording(host: &dyn Host, pause: &Pause, session_id: &str) -> (String, String) {
    let (way_on, stop) = match &pause.scope {
        Scope::Session(_) => (
            format!(
                "`retry-breaker card` says what happened. To go on, {}run `retry-breaker resume \
                 {}`.",
                if host.has_slash_command() { "type /retry-breaker resume, or " } else { "" },
                short_id(session_id)
            ),
            "this session is parked. No tool can run until the user resumes it.".to_owned(),
        ),
        _ => (
            format!("To go on, delete that file or run `{}`.", pause.resume_command()),
            format!("no tool can run until the user removes {}.", pause.shown_path()),
        ),
    };
    (signed(&format!("{}\n{way_on}", pause.describe())), signed(&stop))
}

/// The client sends neither Stop nor SubagentStop for an agent that a hook has stopped.
fn note_stop(event: &Event, files: SessionStore) -> Result<()> {
    let (mut locked, mut decision) = (files.lock_within(LOCK_PATIENCE)?, Decision::default());
    match event.agent().id {
        Some(agent) => locked.session.agent_stopped(agent, &mut decision),
        None => locked.session.activity = Activity::Waiting,
    }
    locked.leave_notice(&Notice { model: decision.parent, ..Notice::default() })?;
    locked.save()
}
