//! `pause` and `resume`.

use std::io::Write;

use anyhow::{Context, Result};

use crate::engine::Session;
use crate::engine::step::{Command, ProjectInput};
use crate::render::terminal::{path, short_id};
use crate::restart::git::Git;
use crate::store::config::Config;
use crate::store::pause::{self, Pause, Scope};
use crate::store::{Project, SessionStore, Store};
use crate::workspace::Workspace;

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

pub fn pause(args: &PauseArgs, workspace: &Workspace, out: &mut dyn Write) -> Result<()> {
    let file = match args.global {
        true => workspace.store()?.config_dir.join(pause::NAME),
        false => pause::free_place(&workspace.project).context(
            "something else is named PAUSED in each place for the switch: move it, or use --global",
        )?,
    };
    // What is there may be someone's note, or tracked by git, and it pauses already.
    let existing = workspace.switches().into_iter().find(|pause| pause.path == file);
    if let Some(pause) = existing.filter(|_| args.reason.is_empty() || Git::tracks(&file)) {
        return Ok(writeln!(out, "Already {}", pause.describe())?);
    }
    pause::write(&file, &args.reason.join(" "))
        .with_context(|| format!("cannot write {}", file.display()))?;
    let (scope, flag) = match args.global {
        true => ("any project", " --global"),
        false if workspace.project.repository() != workspace.project.root => ("this worktree", ""),
        false => ("this project", ""),
    };
    Ok(writeln!(
        out,
        "Wrote {}. No tool can run in {scope} until `retry-breaker resume{flag}`.",
        path(&file)
    )?)
}

pub fn resume(args: &ResumeArgs, workspace: &Workspace, out: &mut dyn Write) -> Result<()> {
    // Like the switch itself, lifting it needs no store.
    let store = workspace.store.as_ref().ok();
    let sessions: Vec<SessionStore> = match (&args.session, &workspace.session, store) {
        (Some(id), ..) => vec![workspace.session_named(id)?],
        (None, Some(id), Some(store)) if !args.global => vec![store.session(id)],
        (None, None, Some(store)) if !args.global => {
            let parked = own_parked(workspace).into_iter().map(|(files, _)| files);
            let covers = workspace.coverage();
            parked.chain(store.notable_sessions().filter(|files| is_own(files, &covers))).collect()
        }
        _ => Vec::new(),
    };
    let mut lifted = 0;
    // The project goes first: a session released into a spent day would be parked again at once.
    if let Some(store) = store.filter(|_| !args.global) {
        let state = args.session.as_ref().and_then(|_| sessions.first()?.read());
        let project = state.as_ref().map(|session| Project::around(session.project.as_ref(), None));
        let named = state.as_ref().map(|session| session.id.as_str());
        let project = project.as_ref().unwrap_or(&workspace.project);
        lifted += release_project(store, project, named, workspace, out)?;
    }
    for files in sessions {
        lifted += usize::from(release(files, workspace, out)?);
    }
    let chosen = |pause: &Pause| {
        if args.global {
            pause.scope == Scope::Global
        } else {
            pause.scope == Scope::Project && args.session.is_none()
        }
    };
    // A band's button or a slash command speaks for its own session's folder only.
    let mut switches = workspace.switches();
    switches
        .extend(pause::in_worktrees(&workspace.project).filter(|_| workspace.session.is_none()));
    for pause in switches.iter().filter(|pause| chosen(pause) && !Git::tracks(&pause.path)) {
        pause.lift().with_context(|| format!("cannot remove {}", pause.shown_path()))?;
        writeln!(out, "Removed {}", pause.shown_path())?;
        lifted += 1;
    }

    let still_parked = own_parked(workspace).into_iter().map(|(_, pause)| pause);
    let remaining: Vec<Pause> = workspace.switches().into_iter().chain(still_parked).collect();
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

fn is_own(files: &SessionStore, covers: impl Fn(&str) -> bool) -> bool {
    files.read().is_some_and(|session| covers(&session.project))
}

fn own_parked(workspace: &Workspace) -> Vec<(SessionStore<'_>, Pause)> {
    let Ok(store) = &workspace.store else { return Vec::new() };
    let with_files = store.all_parked().into_iter().filter_map(|pause| match &pause.scope {
        Scope::Session(name) => Some((store.session_named(name.clone()), pause)),
        _ => None,
    });
    let covers = workspace.coverage();
    with_files.filter(|(files, _)| is_own(files, &covers)).collect()
}

/// Lets a project's runs go on, and says how many things had held them. For one `session`, stuck
/// runs are released only if it was the last of them.
fn release_project(
    store: &Store,
    project: &Project,
    session: Option<&str>,
    workspace: &Workspace,
    out: &mut dyn Write,
) -> Result<usize> {
    let files = store.history(project);
    let settings = &Config::load(Some(store), project).settings;
    let renewal = ProjectInput::RenewDay { settings, now: workspace.now };
    let mut released = 0;
    for (input, line) in [
        (ProjectInput::Resume(session), "This project's runs may go on, with fresh counts."),
        (renewal, "This project's daily budget is granted anew."),
    ] {
        if workspace.command_project(&files, input)? > 0 {
            writeln!(out, "{line}")?;
            released += 1;
        }
    }
    Ok(released)
}

/// Gives fresh counts to a session that is parked, stalled, over a budget or in a wide loop. Says
/// whether it was any of those.
fn release(files: SessionStore, workspace: &Workspace, out: &mut dyn Write) -> Result<bool> {
    let (state, parked) = (files.read(), workspace.store()?.parked_by_name(files.name.clone()));
    let is_fine = |session: &Session| session.incidents.is_empty();
    if parked.is_none() && state.as_ref().is_none_or(is_fine) {
        return Ok(false);
    }
    let id = short_id(state.as_ref().map_or(&files.name, |session| &session.id));
    // The counts go first: a session released with its old ones would be parked again at once.
    if state.is_some() {
        workspace.command(files, Command::Resume)?;
    }
    if let Some(pause) = &parked {
        pause.lift().with_context(|| format!("cannot remove {}", pause.shown_path()))?;
        writeln!(out, "Removed {}", pause.shown_path())?;
    }
    writeln!(out, "Session {id} may go on, with fresh counts.")?;
    Ok(true)
}
