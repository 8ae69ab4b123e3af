//! `dismiss` and `reset`.

use std::io::Write;

use anyhow::Result;

use crate::engine::Session;
use crate::engine::step::{Command, ProjectInput};
use crate::engine::text::counted;
use crate::store::{HistoryStore, Project, SessionStore};
use crate::workspace::Workspace;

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

pub fn dismiss(args: &DismissArgs, workspace: &Workspace, out: &mut dyn Write) -> Result<()> {
    let sessions: Vec<SessionStore> = match (&args.within.session, &workspace.session) {
        (Some(id), _) => vec![workspace.session_named(id)?],
        (None, Some(id)) => vec![workspace.store()?.session(id)],
        (None, None) => workspace.store()?.notable_sessions().collect(),
    };
    let mut dismissed = 0;
    for files in sessions.into_iter().filter(|files| files.read().is_some()) {
        let (_, hidden) = workspace.command(files, Command::Dismiss(args.incident))?;
        dismissed += hidden;
    }
    for files in projects_in_view(args, workspace)? {
        dismissed += workspace.command_project(&files, ProjectInput::Dismiss(args.incident))?;
    }
    Ok(writeln!(out, "Dismissed {}.", counted(dismissed, "streak"))?)
}

pub fn reset(args: &Args, workspace: &Workspace, out: &mut dyn Write) -> Result<()> {
    let only = args
        .session
        .as_deref()
        .map(|id| workspace.session_named(id))
        .transpose()?
        .map(|files| files.read().unwrap_or_default().id);
    let mut cleared = clear(workspace, |session| only.as_ref().is_none_or(|id| *id == session.id))?;
    if only.is_none() {
        cleared += close_circuits(workspace, workspace.store()?.histories())?;
        workspace.store()?.clear_errors()?;
    }
    Ok(writeln!(out, "Cleared {}.", counted(cleared, "streak"))?)
}

/// Forgets these projects' runs, and returns how many of the projects were stuck.
pub fn close_circuits<'a>(
    workspace: &Workspace,
    projects: impl IntoIterator<Item = HistoryStore<'a>>,
) -> Result<usize> {
    projects.into_iter().map(|files| workspace.command_project(&files, ProjectInput::Reset)).sum()
}

/// The project whose stuck runs a session is shown, or else all projects.
fn projects_in_view<'a>(
    args: &DismissArgs,
    workspace: &'a Workspace,
) -> Result<Vec<HistoryStore<'a>>> {
    let store = workspace.store()?;
    Ok(match (&args.within.session, &workspace.session) {
        (Some(id), _) => {
            let session = workspace.session_named(id)?.read().unwrap_or_default();
            vec![store.history(&Project::around(session.project.as_ref(), None))]
        }
        (None, Some(_)) => vec![store.history(&workspace.project)],
        (None, None) => store.histories().collect(),
    })
}

/// Forgets the history of the chosen sessions, and returns how many live streaks that ended.
pub fn clear(workspace: &Workspace, chosen: impl Fn(&Session) -> bool) -> Result<usize> {
    let mut cleared = 0;
    for files in workspace.store()?.sessions() {
        if files.read().is_some_and(|session| chosen(&session)) {
            let (_, ended) = workspace.command(files, Command::Reset)?;
            cleared += ended;
        }
    }
    Ok(cleared)
}
