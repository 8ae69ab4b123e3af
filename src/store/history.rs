//! Each project's history: one small file, which all of its sessions change under one lock.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};

use super::versioned::Found;
use super::{Project, Store, files, git_files};
use crate::engine::call::Hash;
use crate::engine::step::{self, ProjectInput};
use crate::engine::text::safe;
use crate::engine::{Decision, ProjectHistory};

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
        let mut history: ProjectHistory = Found::at(&self.file()).usable()?;
        if history.incidents().next().is_some() {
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
        let (mut history, loaded) =
            Found::<ProjectHistory>::at(&path).for_update(&path, self.store)?;
        if let Some(project) = checkout {
            let repository = safe(&project.repository().to_string_lossy());
            let input = ProjectInput::Checkout { repository, root: project.name() };
            step::project(&mut history, input, decision);
        }
        see_commits(&mut history, decision);
        let result = change(&mut history, decision);
        let bytes = serde_json::to_vec(&history)?;
        if bytes != loaded {
            files::replace(&path, &bytes)
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(result)
    }
}

fn see_commits(history: &mut ProjectHistory, decision: &mut Decision) {
    let commit_of = |folder: &str| git_files::head(Path::new(folder));
    step::project(history, ProjectInput::Commits(&commit_of), decision);
}
