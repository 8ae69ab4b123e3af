//! `dismiss` and `reset`.

use std::io::Write;

use anyhow::Result;

use crate::engine::text::counted;
use crate::engine::{Ending, Session};
use crate::place::Place;
use crate::store::{HistoryStore, Project, SessionStore};

#[derive(clap::Args)]
pub struct Args {
    /// A session's id, or its start [default: all sessions]
    session: Option<String>,
}

#[derive(clap::Args)]
pub struct DismissArgs {
    #[command(flatten)]
    within: Args,
    /// Hide only the loop with this id, as `status --json` gives it
    #[arg(long, value_name = "ID")]
    incident: Option<u64>,
}

pub fn dismiss(args: &DismissArgs, place: &Place, out: &mut dyn Write) -> Result<()> {
    let sessions: Vec<SessionStore> = match (&args.within.session, &place.session) {
        (Some(id), _) => vec![place.session_named(id)?],
        (None, Some(id)) => vec![place.store()?.session(id)],
        (None, None) => place.store()?.notable_sessions().collect(),
    };
    let mut dismissed = 0;
    for files in sessions.into_iter().filter(|files| files.read().is_some()) {
        dismissed += place.update(files, |session, decision| match args.incident {
            Some(id) => session.dismiss_incident(id, decision),
            None => session.dismiss(place.now, decision),
        })?;
    }
    for files in stuck_projects(args, place)? {
        let hid = place.update_history(&files, |all, decision| all.circuit.dismiss(decision))?;
        dismissed += usize::from(hid);
    }
    Ok(writeln!(out, "Dismissed {}.", counted(dismissed, "streak"))?)
}

pub fn reset(args: &Args, place: &Place, out: &mut dyn Write) -> Result<()> {
    let only = args
        .session
        .as_deref()
        .map(|id| place.session_named(id))
        .transpose()?
        .map(|files| files.read().unwrap_or_default().id);
    let mut cleared = clear(place, |session| only.as_ref().is_none_or(|id| *id == session.id))?;
    if only.is_none() {
        cleared += close_circuits(place, place.store()?.histories())?;
        place.store()?.clear_errors()?;
    }
    Ok(writeln!(out, "Cleared {}.", counted(cleared, "streak"))?)
}

/// Forgets these projects' runs, and returns how many of the projects were stuck.
pub fn close_circuits<'a>(
    place: &Place,
    projects: impl IntoIterator<Item = HistoryStore<'a>>,
) -> Result<usize> {
    let mut closed = 0;
    for files in projects.into_iter().filter(|files| files.read().is_some()) {
        closed += place.update_history(&files, |history, decision| {
            let live = usize::from(history.circuit.incident().is_some());
            history.circuit.close(Ending::Lapsed, decision);
            live
        })?;
    }
    Ok(closed)
}

/// The projects whose stuck runs a session is shown, or else all that have any.
fn stuck_projects<'a>(args: &DismissArgs, place: &'a Place) -> Result<Vec<HistoryStore<'a>>> {
    let store = place.store()?;
    let mut chosen = match (&args.within.session, &place.session) {
        (Some(id), _) => {
            let session = place.session_named(id)?.read().unwrap_or_default();
            vec![store.history(&Project::around(session.project.as_ref(), None))]
        }
        (None, Some(_)) => vec![store.history(&place.project)],
        (None, None) => store.histories().collect(),
    };
    chosen.retain(|files| {
        let open = files.read().and_then(|all| Some(all.circuit.incident()?.entry.id.number()));
        open.is_some_and(|open| args.incident.is_none_or(|named| named == open))
    });
    Ok(chosen)
}

/// Forgets the history of the chosen sessions, and returns how many live streaks that ended.
pub fn clear(place: &Place, chosen: impl Fn(&Session) -> bool) -> Result<usize> {
    let mut cleared = 0;
    for files in place
        .store()?
        .sessions()
        .filter(|files| files.read().is_some_and(|session| chosen(&session)))
    {
        files.discard_waiting()?;
        cleared += place.update(files, |session, decision| {
            let live = session.streaks(place.now).len();
            session.reset(decision);
            live
        })?;
    }
    Ok(cleared)
}
