//! What happens to a session other than by its own events.

use crate::engine::decision::Decision;
use crate::engine::entry::Alert;
use crate::engine::guards::{collision, park};
use crate::engine::session::{Activity, Session};

pub enum Command<'a> {
    /// Forget every streak.
    Reset,
    /// Forget every streak and alert, and grant the budget anew.
    Resume,
    /// Hide the live streaks, or only the incident with this id.
    Dismiss(Option<u64>),
    /// `watch` has seen no sign of life since the session was last active, at `since`.
    Stalled { since: u64, summary: String },
    /// `run` has ended the session, perhaps before any hook of it ran.
    Ended { id: &'a str, project: String, alert: Alert, summary: String },
    /// A pause has stopped this agent. The client sends no event that says so.
    Stopped { agent_id: Option<&'a str> },
    /// Another session has edited a file just after this one did.
    Collided { file: &'a str, other_id: &'a str },
}

/// Returns how many live streaks that ended or hid.
pub fn command(
    session: &mut Session,
    command: Command,
    now: u64,
    decision: &mut Decision,
) -> usize {
    match command {
        Command::Reset => return session.reset(now, decision),
        Command::Resume => return session.resume(now, decision),
        Command::Dismiss(None) => return session.dismiss(now, decision),
        Command::Dismiss(Some(id)) => return session.dismiss_incident(id, decision),
        Command::Stalled { since, summary } => {
            if session.active_at == since && !session.is_stalled() {
                park::raise(session, Alert::Stall, summary, false, now, decision);
            }
        }
        Command::Ended { id, project, alert, summary } => {
            if session.id.is_empty() {
                session.id = id.to_owned();
                session.project = project;
                session.active_at = now;
            }
            session.activity = Activity::Ended;
            park::raise(session, alert, summary, true, now, decision);
        }
        Command::Stopped { agent_id: None } => session.activity = Activity::Waiting,
        Command::Stopped { agent_id: Some(id) } => {
            session.agent_stopped(id, decision);
            session.notices.model.extend(&decision.parent);
        }
        Command::Collided { file, other_id } => {
            if let Some((person, model)) = collision::notice(session, file, other_id) {
                session.notices.person.extend(&[person]);
                session.notices.model.extend(&[model]);
            }
        }
    }
    0
}
