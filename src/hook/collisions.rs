//! Notices two live sessions editing one file, and tells both.

use std::time::Duration;

use anyhow::Result;

use crate::engine::event::Event;
use crate::engine::guards::collision;
use crate::engine::{Activity, Context, Decision};
use crate::store::{LockedSession, Notice, Store};
use crate::system::processes::Processes;

/// The hook may have waited for its own lock already, so it cannot wait long for another.
const LOCK_PATIENCE: Duration = Duration::from_millis(100);

pub struct Collision {
    file: String,
    /// The other session's folder.
    other: String,
}

/// Records this message's edits, and tells this session of any collision.
pub fn find(
    store: &Store,
    locked: &mut LockedSession,
    event: &Event,
    context: &Context,
    decision: &mut Decision,
) -> Option<Collision> {
    let mut first = None;
    let calls = std::mem::take(&mut decision.judged);
    for (call, file) in calls
        .iter()
        .filter(|call| call.ran() && context.settings.tripwires)
        .flat_map(|call| call.files.iter().map(move |file| (call, file)))
    {
        // What commands write outside the project is scratch, shared by accident and harmlessly.
        if call.revision.is_none() && crate::engine::text::relative(file, context.root) == file {
            continue;
        }
        let Ok(Some(other)) = store.note_edit(file, &locked.files.name, context.now) else {
            continue;
        };
        // A client that was killed, or that has no SessionEnd wired, never says that it ended.
        let live = store.session_named(other.clone()).read().filter(|session| {
            // A client that has moved on to this session says nothing of the last one's end.
            let was_left = session.activity == Activity::Waiting
                && session.pid.is_some_and(|pid| locked.session.pid == Some(pid));
            session.activity != Activity::Ended
                && !was_left
                && session.pid.is_none_or(|pid| Processes::read().may_be_alive(pid))
        });
        if let (Some(session), None) = (live, &first)
            && collision::report(
                &mut locked.session,
                event.agent(),
                call,
                file,
                &session.id,
                context.now,
                decision,
            )
        {
            first = Some(Collision { file: file.clone(), other });
        }
    }
    decision.judged = calls;
    first
}

/// Called with this session's lock released, so that two sessions cannot wait on each other.
pub fn tell_other(store: &Store, own_id: &str, collision: Option<Collision>) {
    let tell = |Collision { file, other }| -> Result<()> {
        let mut locked = store.session_named(other).lock_within(LOCK_PATIENCE)?;
        if let Some((person, model)) = collision::notice(&mut locked.session, &file, own_id) {
            locked.leave_notice(&Notice { person: vec![person], model: vec![model] })?;
        }
        locked.save()
    };
    if let Some(Err(error)) = collision.map(tell) {
        store.note_error(&format!("{error:#}"));
    }
}
