//! `dismiss` and `reset`.

use std::io::Write;

use anyhow::Result;

use super::place::Place;
use crate::breaker::Session;
use crate::store::SessionStore;
use crate::text::counted;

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
    Ok(writeln!(out, "Dismissed {}.", counted(dismissed, "streak"))?)
}

pub fn reset(args: &Args, place: &Place, out: &mut dyn Write) -> Result<()> {
    let only = args
        .session
        .as_deref()
        .map(|id| place.session_named(id))
        .transpose()?
        .map(|files| files.read().unwrap_or_default().id);
    let cleared = clear(place, |session| only.as_ref().is_none_or(|id| *id == session.id))?;
    if only.is_none() {
        place.store()?.clear_errors()?;
    }
    Ok(writeln!(out, "Cleared {}.", counted(cleared, "streak"))?)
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
