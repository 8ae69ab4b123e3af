//! Writes and removes `PAUSED` files, and releases parked sessions and refused runs.

use std::io::Write;

use anyhow::{Context, Result};

use crate::engine::step::{Command, ProjectInput, Whose};
use crate::render::terminal::{path, short_id};
use crate::restart::git::Git;
use crate::store::config::Config;
use crate::store::pause::{self, Pause, Scope};
use crate::store::{Project, SessionStore};
use crate::workspace::Workspace;

/// With `global` it pauses every project.
pub fn pause(reason: &str, global: bool, workspace: &Workspace, out: &mut dyn Write) -> Result<()> {
    let project = &workspace.project;
    let file = if global {
        workspace.store()?.config_dir.join(pause::NAME)
    } else {
        pause::free_place(project).context(
            "something else is named PAUSED in each place for the switch: move it, or use --global",
        )?
    };
    // A file that is there already may hold someone's note, or be tracked by git.
    let existing = workspace.switches().into_iter().find(|pause| pause.path == file);
    if let Some(pause) = existing.filter(|_| reason.is_empty() || Git::tracks(&file)) {
        return Ok(writeln!(out, "Already {}", pause.describe())?);
    }
    pause::write(&file, reason).with_context(|| format!("cannot write {}", file.display()))?;
    let (scope, flag) = if global {
        ("any project", " --global")
    } else if project.repository() == project.root {
        ("this project", "")
    } else {
        ("this worktree", "")
    };
    let file = path(&file);
    writeln!(out, "Wrote {file}. No tool can run in {scope} until `retry-breaker resume{flag}`.")?;
    Ok(())
}

/// Releases what `global` or a `job` covers, or one `session`, or else all of this project. With
/// `global`, a session may be named too.
pub fn resume(
    session: Option<&str>,
    job: Option<&str>,
    global: bool,
    workspace: &Workspace,
    out: &mut dyn Write,
) -> Result<()> {
    let mut release = Release { workspace, out, count: 0 };
    // A project goes before its sessions, which a spent daily budget would park again at once.
    match (session, job) {
        (id, _) if global => {
            if let Some(id) = id {
                release.session(workspace.session_named(id)?)?;
            }
            release.switches(Scope::Global)?;
        }
        (None, None) => {
            release.project(&workspace.project, None)?;
            own_sessions(workspace).into_iter().try_for_each(|files| release.session(files))?;
            release.switches(Scope::Project)?;
        }
        (Some(id), _) => {
            let files = workspace.session_named(id)?;
            match files.read() {
                Some(session) => {
                    let project = Project::around(session.project.as_ref(), None);
                    release.project(&project, Some(&session.id))?;
                }
                None => release.project(&workspace.project, None)?,
            }
            release.session(files)?;
        }
        (None, Some(name)) => {
            let sessions = workspace.sessions_of_job(Some(name))?;
            workspace.require_job(name, &sessions)?;
            let store = workspace.store()?;
            let input = ProjectInput::Resume(Whose::Job(name));
            if workspace.command_project(&store.history(&workspace.project), input)? > 0 {
                writeln!(release.out, "The runs of {name} may go on, with fresh counts.")?;
                release.count += 1;
            }
            sessions.iter().try_for_each(|session| release.session(store.session(&session.id)))?;
        }
    }
    release.say_what_remains()
}

struct Release<'a> {
    workspace: &'a Workspace,
    out: &'a mut dyn Write,
    /// How many things it has released.
    count: usize,
}

impl Release<'_> {
    /// For one `session`, stuck runs are released only if it was the last of them.
    fn project(&mut self, project: &Project, session: Option<&str>) -> Result<()> {
        // A `PAUSED` file works without a store, and so must its removal.
        let Ok(store) = self.workspace.store() else { return Ok(()) };
        let files = store.history(project);
        let settings = &Config::load(Some(store), project).settings;
        let whose = session.map_or(Whose::Everyones, Whose::Session);
        let renewal = ProjectInput::RenewDay { settings, now: self.workspace.now };
        for (input, line) in [
            (ProjectInput::Resume(whose), "This project's runs may go on, with fresh counts."),
            (renewal, "This project's daily budget is granted anew."),
        ] {
            if self.workspace.command_project(&files, input)? > 0 {
                writeln!(self.out, "{line}")?;
                self.count += 1;
            }
        }
        Ok(())
    }

    /// Gives fresh counts to a session that is parked, or has an incident open as a whole.
    fn session(&mut self, files: SessionStore) -> Result<()> {
        let state = files.read();
        let parked = self.workspace.store()?.parked_by_name(files.name.clone());
        if parked.is_none() && state.as_ref().is_none_or(|session| session.incidents.is_empty()) {
            return Ok(());
        }
        let id = short_id(state.as_ref().map_or(&files.name, |session| &session.id));
        // The counts go first: a session released with its old ones would be parked again at once.
        if state.is_some() {
            self.workspace.command(files, Command::Resume)?;
        }
        if let Some(pause) = &parked {
            self.remove(pause)?;
        }
        self.count += 1;
        Ok(writeln!(self.out, "Session {id} may go on, with fresh counts.")?)
    }

    fn switches(&mut self, scope: Scope) -> Result<()> {
        let mut switches = self.workspace.switches();
        // A band's button or a slash command speaks for its own session's folder only.
        if self.workspace.session.is_none() {
            switches.extend(pause::in_worktrees(&self.workspace.project));
        }
        switches.retain(|pause| pause.scope == scope && !Git::tracks(&pause.path));
        self.count += switches.len();
        switches.iter().try_for_each(|pause| self.remove(pause))
    }

    fn remove(&mut self, pause: &Pause) -> Result<()> {
        pause.lift().with_context(|| format!("cannot remove {}", pause.shown_path()))?;
        Ok(writeln!(self.out, "Removed {}", pause.shown_path())?)
    }

    fn say_what_remains(self) -> Result<()> {
        let mut remaining = self.workspace.switches();
        remaining.extend(own_parked(self.workspace).into_iter().map(|(_, pause)| pause));
        for pause in &remaining {
            let way = if Git::tracks(&pause.path) {
                "git tracks it, so remove it with `git rm`".to_owned()
            } else {
                format!("lift it with `{}`", pause.resume_command())
            };
            writeln!(self.out, "Still paused by {}: {way}.", pause.shown_path())?;
        }
        if self.count == 0 && remaining.is_empty() {
            writeln!(self.out, "Nothing was paused.")?;
        }
        Ok(())
    }
}

/// The session in which the command was typed, or else all of the project's that may be held.
fn own_sessions(workspace: &Workspace) -> Vec<SessionStore<'_>> {
    let Ok(store) = workspace.store() else { return Vec::new() };
    if let Some(id) = &workspace.session {
        return vec![store.session(id)];
    }
    let covers = workspace.coverage();
    let parked = own_parked(workspace).into_iter().map(|(files, _)| files);
    parked.chain(store.notable_sessions().filter(|files| is_own(files, &covers))).collect()
}

pub fn own_parked(workspace: &Workspace) -> Vec<(SessionStore<'_>, Pause)> {
    let Ok(store) = workspace.store() else { return Vec::new() };
    let with_files = store.all_parked().into_iter().filter_map(|pause| match &pause.scope {
        Scope::Session(name) => Some((store.session_named(name.clone()), pause)),
        _ => None,
    });
    let covers = workspace.coverage();
    with_files.filter(|(files, _)| is_own(files, &covers)).collect()
}

fn is_own(files: &SessionStore, covers: impl Fn(&str) -> bool) -> bool {
    files.read().is_some_and(|session| covers(&session.project))
}
