//! What a command or the hook works on: the store, the project, the session and the time.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::effects;
use crate::engine::quota::Quota;
use crate::engine::step::{self, Command, ProjectInput};
use crate::engine::{Decision, ProjectHistory, Refusal, Session};
use crate::host::transcript::{Discovered, Scope};
use crate::host::wiring::Folders;
use crate::host::{self, Host, Input};
use crate::render::terminal::short_id;
use crate::store::config::Config;
use crate::store::pause::{self, Pause};
use crate::store::{HistoryStore, Project, SessionStore, Store};
use crate::system;

pub struct Workspace {
    /// Why there is none, for the commands that need one.
    pub store: Result<Store, String>,
    pub project: Project,
    pub now: u64,
    /// The session that sent the event, or in which a slash command was typed.
    pub session: Option<String>,
    /// The project around the folder that the session has changed to, if it has.
    after_cd: Option<Project>,
}

impl Workspace {
    pub fn here() -> Result<Self> {
        let cwd = std::env::current_dir()
            .context("the working folder is gone: change to one that exists")?;
        Ok(Self::in_folder(&cwd))
    }

    pub fn in_folder(cwd: &Path) -> Self {
        Self::of(Project::of_working_folder(cwd, host::kill_switch_dir()))
    }

    pub fn of_event(host: &dyn Host, input: &Input) -> Self {
        let launch = input.launch_dir.clone().or_else(|| host.launch_dir());
        let cwd = (input.cwd.as_ref().map(PathBuf::from))
            .or_else(|| launch.clone())
            .or_else(|| std::env::current_dir().ok())
            .unwrap_or_default();
        let mut workspace = Self::of(Project::around(launch.as_deref().unwrap_or(&cwd), None));
        workspace.session = Some(input.session_id.clone());
        if cwd != workspace.project.start {
            workspace.after_cd = Some(Project::around(&cwd, launch.as_deref()));
        }
        workspace
    }

    fn of(project: Project) -> Self {
        let store = Store::locate().map_err(|error| error.to_string());
        Self { store, project, now: system::now(), session: None, after_cd: None }
    }

    pub fn store(&self) -> Result<&Store> {
        self.store.as_ref().map_err(|cause| anyhow::anyhow!("{cause}"))
    }

    pub fn config(&self) -> Config {
        Config::load(self.store.as_ref().ok(), &self.project)
    }

    /// Where a client started by this command would be.
    pub fn folders(&self) -> Folders {
        let main = Some(self.project.repository()).filter(|main| main.join(".git").exists());
        let Project { start, root, .. } = self.project.clone();
        Folders { start, root, main_checkout: main.map(Into::into) }
    }

    /// The first thing that pauses the session.
    pub fn pause(&self) -> Option<Pause> {
        let store = self.store.as_ref().ok();
        pause::in_project(&self.project)
            .next()
            .or_else(|| pause::in_project(self.after_cd.as_ref()?).next())
            .or_else(|| pause::global(store, host::kill_switch_dir()).next())
            .or_else(|| store?.parked(self.session.as_ref()?))
    }

    /// All that pauses the project, each file once.
    pub fn switches(&self) -> Vec<Pause> {
        let global = pause::global(self.store.as_ref().ok(), host::kill_switch_dir());
        let mut found: Vec<Pause> = global.collect();
        for pause in pause::in_project(&self.project) {
            if found.iter().all(|known| known.path != pause.path) {
                found.push(pause);
            }
        }
        found
    }

    /// This project's history, which its repository's worktrees share.
    pub fn history(&self) -> ProjectHistory {
        let store = self.store.as_ref().ok();
        store.and_then(|store| store.history(&self.project).read()).unwrap_or_default()
    }

    /// The host of the project's latest session or, before it has had one, the first that is wired.
    pub fn usual_host(&self, latest: Option<&Session>) -> &'static dyn Host {
        match latest {
            Some(session) => host::stored(&session.client.host),
            None => host::in_use(&self.folders())[0],
        }
    }

    /// The last reading for the account that a client started here would use.
    pub fn quota(&self, host: &dyn Host) -> Option<Quota> {
        self.store.as_ref().ok()?.quota(host.account().ok()?)
    }

    /// Tells whether a stored project is this one or, in a main checkout, one of its worktrees.
    pub fn coverage(&self) -> impl Fn(&str) -> bool {
        // The history still knows the worktrees that a schedule has used and removed.
        let is_main = self.project.repository() == self.project.root;
        let used = if is_main { self.history().checkouts } else { Vec::new() };
        move |stored| self.project.covers(stored) || used.iter().any(|(known, _)| known == stored)
    }

    /// Names the repository that a session's folder belongs to, also if that was a worktree which
    /// is gone.
    pub fn repositories(&self) -> impl Fn(&str) -> String + Sync + use<> {
        let histories = self.store.iter().flat_map(Store::histories);
        let known: Vec<ProjectHistory> = histories.filter_map(|files| files.read()).collect();
        move |folder| {
            let ran_there = |history: &&ProjectHistory| {
                history.checkouts.iter().any(|(checkout, _)| checkout == folder)
            };
            match known.iter().find(ran_there) {
                Some(history) if !Path::new(folder).exists() => history.repository.clone(),
                _ => Project::repository_of(folder),
            }
        }
    }

    /// The transcripts of a project's sessions, in whichever of its worktrees they ran.
    pub fn transcripts(&self, project: &Project) -> Discovered {
        let history = self.store.as_ref().ok().and_then(|store| store.history(project).read());
        let used = history.into_iter().flat_map(|history| history.checkouts);
        let mut checkouts = project.checkouts();
        checkouts.extend(used.map(|(folder, _)| PathBuf::from(folder)));
        let verdicts = RefCell::new(HashMap::new());
        let holds = |folder: &str| {
            let ran_here = || project.includes(Path::new(folder), &checkouts);
            *verdicts.borrow_mut().entry(folder.to_owned()).or_insert_with(ran_here)
        };
        Discovered::in_project(&Scope { root: &project.root, checkouts: &checkouts, holds: &holds })
    }

    /// The session with this id, or with an id that starts so.
    pub fn session_named(&self, id: &str) -> Result<SessionStore<'_>> {
        let mut found = self.store()?.sessions_named(id);
        match found.len() {
            1 => Ok(found.remove(0)),
            0 => bail!(
                "there is no session `{}`: `retry-breaker log` and `retry-breaker watch` list them",
                short_id(id)
            ),
            several => bail!("{several} sessions start with `{id}`: give more of the id"),
        }
    }

    /// This project's sessions, the most recently active first.
    pub fn own_sessions(&self) -> Result<Vec<Session>> {
        Ok(self.store()?.sessions_of(&self.project))
    }

    /// The sessions in any of the project's worktrees, or only those of a named job, the most
    /// recently active first.
    pub fn sessions_of_job(&self, name: Option<&str>) -> Result<Vec<Session>> {
        let checkouts = self.history().checkouts;
        let repository = self.project.repository().to_string_lossy();
        let is_own = |session: &Session| {
            let ran_here = || {
                self.project.covers(&session.project)
                    || checkouts.iter().any(|(known, _)| *known == session.project)
                    || Project::repository_of(&session.project) == repository
            };
            (name.is_none() || session.job.as_deref() == name) && ran_here()
        };
        Ok(self.store()?.sessions_that(is_own))
    }

    /// A mistyped name must not pass for a healthy job.
    pub fn require_job(&self, name: &str, sessions: &[Session]) -> Result<()> {
        let history = self.history();
        if sessions.is_empty() && history.jobs.named(name).is_none() {
            let names: Vec<&str> =
                history.jobs.iter().filter_map(|job| job.name.as_deref()).collect();
            let hint = if names.is_empty() {
                "`run --name` gives a job its name".to_owned()
            } else {
                format!("its jobs are {}", names.join(", "))
            };
            anyhow::bail!("no job named `{name}` has run in this project: {hint}");
        }
        Ok(())
    }

    /// Takes a command to a session, and carries out what follows. Returns that, and how many
    /// streaks it ended or hid.
    pub fn command(&self, files: SessionStore, command: Command) -> Result<(Decision, usize)> {
        let mut locked = files.lock()?;
        let mut decision = Decision::default();
        let count = step::command(&mut locked.session, command, system::now(), &mut decision);
        locked.save()?;
        effects::carry_out(self.store()?, &locked.session.id, &decision, &self.config().settings);
        Ok((decision, count))
    }

    /// The same for a project. One without a history is left without one.
    pub fn command_project(&self, files: &HistoryStore, input: ProjectInput) -> Result<usize> {
        if files.read().is_none() {
            return Ok(0);
        }
        let mut decision = Decision::default();
        let count = files.update(None, &mut decision, |history, decision| {
            step::project(history, input, decision)
        })?;
        self.store()?.log(&decision.updated).context("cannot write the incident log")?;
        Ok(count)
    }

    /// Notes a run that was not started. That may be the first that the project has seen.
    pub fn note_refusal(&self, refusal: Refusal, is_stuck: bool) -> Result<()> {
        let store = self.store()?;
        let mut decision = Decision::default();
        store.history(&self.project).update(
            Some(&self.project),
            &mut decision,
            |history, decision| {
                step::project(history, ProjectInput::Refused { refusal, is_stuck }, decision)
            },
        )?;
        store.log(&decision.updated).context("cannot write the incident log")
    }
}
