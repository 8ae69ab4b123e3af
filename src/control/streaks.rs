//! Hides or forgets live streaks. Each function returns how many that was.

use anyhow::Result;

use crate::engine::Session;
use crate::engine::step::{Command, ProjectInput};
use crate::store::{HistoryStore, Project};
use crate::workspace::Workspace;

/// Acts on the session that is named, or else the one in which the command was typed, or else all.
pub fn dismiss(
    session: Option<&str>,
    incident: Option<u64>,
    workspace: &Workspace,
) -> Result<usize> {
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
    Ok(dismissed)
}

pub fn reset_session(id: &str, workspace: &Workspace) -> Result<usize> {
    let id = workspace.session_named(id)?.read().unwrap_or_default().id;
    reset(workspace, |session| session.id == id, [])
}

pub fn reset_project(workspace: &Workspace) -> Result<usize> {
    let project = &workspace.project;
    let history = workspace.store()?.history(project);
    reset(workspace, |session| project.covers(&session.project), [history])
}

pub fn reset_all(workspace: &Workspace) -> Result<usize> {
    reset(workspace, |_| true, workspace.store()?.histories())
}

fn reset<'a>(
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
