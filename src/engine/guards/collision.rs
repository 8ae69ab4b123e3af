//! Tells two live sessions that they are editing one file.

use super::tripwire;
use crate::engine::call::{Call, Hash};
use crate::engine::decision::Decision;
use crate::engine::entry::{Cause, Tripwire};
use crate::engine::event::Agent;
use crate::engine::session::{Session, shown_id};
use crate::engine::text::relative;
use crate::engine::words::signed;

/// Another live session has just edited a file that this one has edited too. Says whether that is
/// news.
pub fn report(
    session: &mut Session,
    agent: Agent,
    call: &Call,
    file: &str,
    other: &str,
    now: u64,
    decision: &mut Decision,
) -> bool {
    let Some(summary) = summary_if_news(session, file, other) else { return false };
    decision.model.push(to_model(&summary));
    let cause = Cause::Tripwire(Tripwire::Collision);
    let entry = session.entry(session.find(agent.id), cause, Some(call), summary, now);
    tripwire::tell_person(entry, decision);
    true
}

/// What to tell the person and the model of the session that edited first, unless they know.
pub fn notice(session: &mut Session, file: &str, other: &str) -> Option<(String, String)> {
    let summary = summary_if_news(session, file, other)?;
    Some((signed(&format!("{}: {summary}.", session.client.agent)), to_model(&summary)))
}

fn summary_if_news(session: &mut Session, file: &str, other: &str) -> Option<String> {
    if !tripwire::is_news(session, Hash::of(file).then(other)) {
        return None;
    }
    let other: String = shown_id(other).chars().take(8).collect();
    Some(format!("session {other} is editing {} too", relative(file, &session.project)))
}

fn to_model(summary: &str) -> String {
    signed(&format!(
        "{summary}. Read the file again before your next edit, and keep the other \
        session's changes."
    ))
}
