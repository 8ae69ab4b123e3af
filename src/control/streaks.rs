//! Hides or forgets live streaks.

use std::io::Write;

use anyhow::Result;

use crate::engine::Session;
use crate::engine::step::{Command, ProjectInput};
use crate::engine::text::counted;
use crate::store::{HistoryStore, Project};
use crate::workspace::Workspace;

/// Acts on the session that is named, or else the one in which the command was typed, or else all.
pub fn dismiss(
    session: Option<&str>,
    incident: Option<u64>,
    workspace: &Workspace,
    out: &mut dyn Write,
) -> Result<()> {
    let store = workspace.store()?;
    let (sessions, projects) = match (session, &workspace.session) {
        (Some(id), _) => {
            let files = workspace.session_named(id)?;
            let folder = files.read().unwrap_or_default().project;
            (vec![files], vec![store.history(&Project::around(folder.as_ref(), None))])
        }
        (None, Some(id)) => (vec![store.session(id)], vec![store.history(&workspace.project)]),
        (None, None) => (store.notable_sessions().collect(), store.histories().collect()),
    };
    let mut dismissed = 0;
    for files in sessions.into_iter().filter(|files| files.read().is_some()) {
        let (_, hidden) = workspace.command(files, Command::Dismiss(incident))?;
        dismissed += hidden;
    }
    for files in projects {
        dismissed += workspace.command_project(&files, ProjectInput::Dismiss(incident))?;
    }
    Ok(writeln!(out, "Dismissed {}.", counted(dismissed, "streak"))?)
}

/// Acts on the session that is named, or else on all, and then on the hook's errors too.
pub fn reset(session: Option<&str>, workspace: &Workspace, out: &mut dyn Write) -> Result<()> {
    let cleared = if let Some(id) = session {
        let id = workspace.session_named(id)?.read().unwrap_or_default().id;
        forget(workspace, |session| session.id == id, [])?
    } else {
        workspace.store()?.clear_errors()?;
        reset_all(workspace)?
    };
    Ok(writeln!(out, "Cleared {}.", counted(cleared, "streak"))?)
}

pub fn reset_project(workspace: &Workspace) -> Result<usize> {
    let project = &workspace.project;
    let history = workspace.store()?.history(project);
    forget(workspace, |session| project.covers(&session.project), [history])
}

pub fn reset_all(workspace: &Workspace) -> Result<usize> {
    forget(workspace, |_| true, workspace.store()?.histories())
}

/// Returns how many streaks that ended.
fn forget<'a>(
    workspace: &Workspace,
    is_chosen: impl Fn(&Session) -> bool,
    projects: impl IntoIterator<Item = HistoryStore<'a>>,
) -> Result<usize> {
    let mut cleared = 0;
    for files in workspace.store()?.sessions() {
        if files.read().is_some_and(|session| is_chosen(&session)) {
            let (_, ended) = workspace.command(files, Command::Reset)?;
            cleared += ended;
        }
    }
    for files in projects {
        cleared += workspace.command_project(&files, ProjectInput::Reset)?;
    }
    Ok(cleared)
}
