//! What each event does to a session. The live hook and `replay` both go through here.

use super::event::{Event, Kind};
use super::pairing;
use crate::breaker::{Activity, Context, Decision, Session};
use crate::call::Call;
use crate::text::shown;

/// Returns the calls that were judged. `waiting` is as for [`pairing::attempts`].
pub fn observe(
    session: &mut Session,
    event: &Event,
    waiting: Option<Vec<Call>>,
    context: &Context,
    decision: &mut Decision,
) -> Vec<Call> {
    let (agent, now) = (event.agent(), context.now);
    let attempts = pairing::attempts(event, waiting, session, now, decision);
    for calls in &attempts {
        session.judge(agent, calls, context, decision);
    }
    match event.kind {
        Kind::UserPromptSubmit if event.is_persons_prompt() => {
            session.stir(Activity::Working, now, decision);
            session.person_stepped_in(decision);
        }
        Kind::UserPromptSubmit if event.is_task_notification() => {
            session.stir(Activity::Working, now, decision)
        }
        Kind::SessionStart if event.starts_client() => {
            session.stir(Activity::Waiting, now, decision)
        }
        Kind::Interrupt | Kind::PermissionRequest => session.stir(Activity::Waiting, now, decision),
        Kind::Stop | Kind::StopFailure => {
            session.stir(Activity::Waiting, now, decision);
            session.api_error =
                (event.kind == Kind::StopFailure).then(|| shown(&event.api_error(), 40));
        }
        Kind::SessionEnd => session.stir(Activity::Ended, now, decision),
        Kind::SubagentStop => session.agent_stopped(agent.id.unwrap_or_default(), decision),
        _ => {}
    }
    if let Some((id, description)) = event.launched_agent() {
        session.describe(&id, &description, now, decision);
    }
    attempts.into_iter().flatten().collect()
}

/// Whether, in a session that sends batches, this event's outcome can simply be put aside for its batch.
pub fn waits_for_batch(event: &Event) -> bool {
    matches!(event.kind, Kind::PostToolUse | Kind::PostToolUseFailure)
}

/// Whether this event closes its agent's model message, so that its waiting outcomes must be judged.
pub fn ends_message(event: &Event) -> bool {
    matches!(event.kind, Kind::PostToolBatch | Kind::Stop | Kind::SubagentStop | Kind::SessionEnd)
        || event.starts_client()
        || (event.kind == Kind::UserPromptSubmit && event.is_persons_prompt())
}
