//! `pause` and `resume`.

use std::io::Write;

use anyhow::{Context, Result};

use super::output::{path, short_id};
use super::place::Place;
use crate::recover::git::Git;
use crate::store::SessionStore;
use crate::store::pause::{self, Pause, Scope};

#[derive(clap::Args)]
pub struct PauseArgs {
    /// Shown to whoever meets the pause
    reason: Vec<String>,
    /// Pause every project, not only this one
    #[arg(long)]
    global: bool,
}

#[derive(clap::Args)]
pub struct ResumeArgs {
    /// Release only this session [default: this project's PAUSED files and parked sessions]
    session: Option<String>,
    /// Remove the PAUSED files that pause every project
    #[arg(long)]
    global: bool,
}

pub fn pause(args: &PauseArgs, place: &Place, out: &mut dyn Write) -> Result<()> {
    let file = match args.global {
        true => place.store()?.config_dir.join(pause::NAME),
        false => pause::free_place(&place.project).context(
            "something else is named PAUSED in each place for the switch: move it, or use --global",
        )?,
    };
    // What is there may be someone's note, or tracked by git, and it pauses already.
    let existing = place.switches().into_iter().find(|pause| pause.path == file);
    if let Some(pause) = existing.filter(|_| args.reason.is_empty() || Git::tracks(&file)) {
        return Ok(writeln!(out, "Already {}", pause.describe())?);
    }
    pause::write(&file, &args.reason.join(" "))
        .with_context(|| format!("cannot write {}", file.display()))?;
    let (scope, flag) =
        if args.global { ("any project", " --global") } else { ("this project", "") };
    Ok(writeln!(
        out,
        "Wrote {}. No tool can run in {scope} until `retry-breaker resume{flag}`.",
        path(&file)
    )?)
}

pub fn resume(args: &ResumeArgs, place: &Place, out: &mut dyn Write) -> Result<()> {
    // Like the switch itself, lifting it needs no store.
    let store = place.store.as_ref().ok();
    let sessions: Vec<SessionStore> = match (&args.session, &place.session, store) {
        (Some(id), ..) => vec![place.session_named(id)?],
        (None, Some(id), Some(store)) if !args.global => vec![store.session(id)],
        (None, None, Some(store)) if !args.global => {
            let parked = own_parked(place).into_iter().map(|(files, _)| files);
            parked.chain(store.notable_sessions().filter(|files| is_own(files, place))).collect()
        }
        _ => Vec::new(),
    };
    let mut lifted = 0;
    for files in sessions {
        lifted += usize::from(release(files, place, out)?);
    }
    let chosen = |pause: &Pause| {
        if args.global {
            pause.scope == Scope::Global
        } else {
            pause.scope == Scope::Project && args.session.is_none()
        }
    };
    for pause in place.switches().iter().filter(|pause| chosen(pause) && !Git::tracks(&pause.path))
    {
        pause.lift().with_context(|| format!("cannot remove {}", pause.shown_path()))?;
        writeln!(out, "Removed {}", pause.shown_path())?;
        lifted += 1;
    }

    let still_parked = own_parked(place).into_iter().map(|(_, pause)| pause);
    let remaining: Vec<Pause> = place.switches().into_iter().chain(still_parked).collect();
    for pause in &remaining {
        let way = if Git::tracks(&pause.path) {
            "git tracks it, so remove it with `git rm`".to_owned()
        } else {
            format!("lift it with `{}`", pause.resume_command())
        };
        writeln!(out, "Still paused by {}: {way}.", pause.shown_path())?;
    }
    if lifted == 0 && remaining.is_empty() {
        writeln!(out, "Nothing was paused.")?;
    }
    Ok(())
}

fn is_own(files: &SessionStore, place: &Place) -> bool {
    files.read().is_some_and(|session| place.project.covers(&session.project))
}

fn own_parked(place: &Place) -> Vec<(SessionStore<'_>, Pause)> {
    let Ok(store) = &place.store else { return Vec::new() };
    let with_files = store.all_parked().into_iter().filter_map(|pause| match &pause.scope {
        Scope::Session(name) => Some((store.session_named(name.clone()), pause)),
        _ => None,
    });
    with_files.filter(|(files, _)| is_own(files, place)).collect()
}

/// Gives a parked session, or one with a stall or a spent budget, fresh counts. Says whether it was either.
fn release(files: SessionStore, place: &Place, out: &mut dyn Write) -> Result<bool> {
    let (state, parked) = (files.read(), place.store()?.parked_by_name(files.name.clone()));
    if parked.is_none() && state.as_ref().is_none_or(|session| session.alerts.is_empty()) {
        return Ok(false);
    }
    let id = short_id(state.as_ref().map_or(&files.name, |session| &session.id));
    // The counts go first: a session released with its old ones would be parked again at once.
    if state.is_some() {
        files.discard_waiting()?;
        place.update(files, |session, decision| session.resume(decision))?;
    }
    if let Some(pause) = &parked {
        pause.lift().with_context(|| format!("cannot remove {}", pause.shown_path()))?;
        writeln!(out, "Removed {}", pause.shown_path())?;
    }
    writeln!(out, "Session {id} may go on, with fresh counts.")?;
    Ok(true)
}
