//! Where and when a command or the hook runs: the store, the project and the time.

pub mod effects;

use anyhow::{Context, Result, bail};

use crate::engine::{Decision, ProjectHistory, Session};
use crate::host::wiring::Site;
use crate::render::terminal::short_id;
use crate::store::config::Config;
use crate::store::pause::{self, Pause};
use crate::store::{HistoryStore, Project, SessionStore, Store};

pub struct Place {
    /// Why there is none, for the commands that need one.
    pub store: Result<Store, String>,
    pub project: Project,
    pub now: u64,
    /// The session in which a slash command was typed.
    pub session: Option<String>,
}

impl Place {
    pub fn here() -> Result<Self> {
        let cwd = std::env::current_dir()
            .context("the working folder is gone: change to one that exists")?;
        Ok(Self::at(Project::of_working_folder(&cwd)))
    }

    pub fn at(project: Project) -> Self {
        Self {
            store: Store::locate().map_err(|error| error.to_string()),
            project,
            now: crate::system::now(),
            session: None,
        }
    }

    pub fn store(&self) -> Result<&Store> {
        self.store.as_ref().map_err(|cause| anyhow::anyhow!("{cause}"))
    }

    pub fn config(&self) -> Config {
        Config::load(self.store.as_ref().ok(), &self.project)
    }

    /// Where a client started by this command would be.
    pub fn site(&self) -> Site {
        let main = Some(self.project.repository()).filter(|main| main.join(".git").exists());
        let Project { start, root, .. } = self.project.clone();
        Site { start, root, main_checkout: main.map(Into::into) }
    }

    pub fn switches(&self) -> Vec<Pause> {
        pause::switches(&self.project, self.store.as_ref().ok())
    }

    /// This project's history, which its repository's worktrees share.
    pub fn history(&self) -> ProjectHistory {
        let store = self.store.as_ref().ok();
        store.and_then(|store| store.history(&self.project).read()).unwrap_or_default()
    }

    /// Tells whether a stored project is this one or, in a main checkout, one of its worktrees.
    pub fn coverage(&self) -> impl Fn(&str) -> bool {
        // The history still knows the worktrees that a schedule has used and removed.
        let is_main = self.project.repository() == self.project.root;
        let used = if is_main { self.history().checkouts } else { Vec::new() };
        move |stored| self.project.covers(stored) || used.iter().any(|(known, _)| known == stored)
    }

    /// The session with this id, or with an id that starts so.
    pub fn session_named(&self, id: &str) -> Result<SessionStore<'_>> {
        let store = self.store()?;
        if store.session(id).written_at().is_some() || store.parked(id).is_some() {
            return Ok(store.session(id));
        }
        let named = |files: &SessionStore| {
            files.name.starts_with(id)
                || (files.name.starts_with('=')
                    && files.read().is_some_and(|session| session.id.starts_with(id)))
        };
        let mut found: Vec<SessionStore> =
            store.sessions().filter(|files| !id.is_empty() && named(files)).collect();
        match found.len() {
            1 => Ok(found.remove(0)),
            0 => {
                bail!(
                    "there is no session `{}`: `retry-breaker log` and `retry-breaker watch` list \
                     them",
                    short_id(id)
                )
            }
            several => bail!("{several} sessions start with `{id}`: give more of the id"),
        }
    }

    /// This project's sessions, the most recently active first.
    pub fn own_sessions(&self) -> Result<Vec<Session>> {
        let own = self.store()?.sessions().filter_map(|files| {
            Some((
                files.read().filter(|session| self.project.owns(&session.project))?,
                files.written_at(),
            ))
        });
        let mut sessions: Vec<_> = own.collect();
        sessions.sort_by_key(|(session, written)| std::cmp::Reverse((session.active_at, *written)));
        Ok(sessions.into_iter().map(|(session, _)| session).collect())
    }

    /// Changes a project's history under its lock, and logs what follows.
    pub fn update_history<T>(
        &self,
        files: &HistoryStore,
        change: impl FnOnce(&mut ProjectHistory, &mut Decision) -> T,
    ) -> Result<T> {
        let mut decision = Decision::default();
        let result = files.update(None, &mut decision, change)?;
        self.store()?.log(&decision.updated).context("cannot write the incident log")?;
        Ok(result)
    }

    /// Changes a session under its lock, and carries out what follows.
    pub fn update<T>(
        &self,
        files: SessionStore,
        change: impl FnOnce(&mut Session, &mut Decision) -> T,
    ) -> Result<T> {
        let (mut locked, mut decision) = (files.lock()?, Decision::default());
        let result = change(&mut locked.session, &mut decision);
        locked.save()?;
        effects::carry_out(self.store()?, &locked.session.id, &decision, &self.config().settings);
        Ok(result)
    }
}
