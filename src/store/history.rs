//! Each project's history: one small file, which all of its sessions change under one lock.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::{Project, Store, files, git_files};
use crate::engine::call::Hash;
use crate::engine::text::safe;
use crate::engine::{Decision, LiveStreak, ProjectHistory};

const HISTORY_VERSION: u32 = 1;
/// The hook gives up on a lock after this long, and lets the run go on.
const LOCK_PATIENCE: Duration = Duration::from_secs(1);
const HISTORY: &str = "history.json";

pub struct HistoryStore<'a> {
    store: &'a Store,
    pub(super) folder: PathBuf,
}

impl Store {
    pub fn history(&self, project: &Project) -> HistoryStore<'_> {
        // By components, so that the kind of slash does not matter.
        let parts = project.repository().iter();
        let name = parts.fold(Hash::default(), |hash, part| hash.then(part.as_encoded_bytes()));
        self.history_named(&name.to_string())
    }

    pub fn histories(&self) -> impl Iterator<Item = HistoryStore<'_>> {
        self.names_in("projects").into_iter().map(|name| self.history_named(&name))
    }

    /// Every project's open `stuck-runs` incident.
    pub fn stuck_runs(&self) -> Vec<LiveStreak> {
        let open = |files: HistoryStore| Some(files.read()?.circuit.incident()?.as_streak());
        self.histories().filter_map(open).collect()
    }

    fn history_named(&self, name: &str) -> HistoryStore<'_> {
        HistoryStore { store: self, folder: self.state_dir.join("projects").join(name) }
    }
}

impl HistoryStore<'_> {
    pub(super) fn file(&self) -> PathBuf {
        self.folder.join(HISTORY)
    }

    pub fn exists(&self) -> bool {
        self.file().exists()
    }

    /// Takes no lock, as the file is only ever replaced whole. A commit made since it was written
    /// has its effect on what is returned.
    pub fn read(&self) -> Option<ProjectHistory> {
        let history = serde_json::from_slice(&files::read(&self.file()).ok()??).ok();
        let mut history =
            history.filter(|read: &ProjectHistory| read.version == HISTORY_VERSION)?;
        if history.circuit.incident().is_some() {
            see_commits(&mut history, &mut Decision::default());
        }
        Some(history)
    }

    /// Changes the history under its lock. `checkout` is the one in which a session is running.
    pub fn update<T>(
        &self,
        checkout: Option<&Project>,
        decision: &mut Decision,
        change: impl FnOnce(&mut ProjectHistory, &mut Decision) -> T,
    ) -> Result<T> {
        let path = self.file();
        let _lock = files::lock(&path.with_extension("lock"), LOCK_PATIENCE)
            .with_context(|| format!("cannot lock {}", path.display()))?;
        let loaded = self.load(&path)?;
        let mut history = loaded.clone();
        if let Some(project) = checkout {
            history.repository = safe(&project.repository().to_string_lossy());
            history.add_checkout(&history.repository.clone());
            history.add_checkout(&project.name());
        }
        see_commits(&mut history, decision);
        let result = change(&mut history, decision);
        if history != loaded {
            files::replace(&path, &serde_json::to_vec(&history)?)
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(result)
    }

    fn load(&self, path: &Path) -> Result<ProjectHistory> {
        let fresh = ProjectHistory { version: HISTORY_VERSION, ..ProjectHistory::default() };
        let read = files::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        let Some(bytes) = read else { return Ok(fresh) };
        match serde_json::from_slice::<ProjectHistory>(&bytes) {
            Ok(history) if history.version == HISTORY_VERSION => return Ok(history),
            _ if files::version_of(&bytes).is_some_and(|version| version > HISTORY_VERSION) => {
                bail!(
                    "{} was written by a newer retry-breaker and is left as it is: upgrade this \
                     one",
                    path.display()
                )
            }
            _ => {}
        }
        let aside = path.with_extension("corrupt");
        fs::rename(path, &aside).with_context(|| format!("cannot set aside {}", path.display()))?;
        self.store.note_error(&format!("unreadable history was set aside as {}", aside.display()));
        Ok(fresh)
    }
}

fn see_commits(history: &mut ProjectHistory, decision: &mut Decision) {
    for (folder, _) in history.checkouts.clone() {
        history.see_commit(&folder, git_files::head(Path::new(&folder)), decision);
    }
}
