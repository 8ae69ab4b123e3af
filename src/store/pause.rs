//! The kill switch. Finding a `PAUSED` file takes no state, config or lock.

use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use super::project::OWN_FOLDER;
use super::{Project, Store, files, git_files};
use crate::engine::text::{safe, shown};

pub const NAME: &str = "PAUSED";
/// Where the file may lie, below each folder of a project.
const SUBFOLDERS: [&str; 3] = ["", OWN_FOLDER, ".loops"];
const REASON_BYTES: u64 = 4096;
const REASON_WIDTH: usize = 500;

#[derive(Clone, Debug, PartialEq)]
pub enum Scope {
    Project,
    Global,
    /// A parked session, by the name of its folder.
    Session(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pause {
    pub path: PathBuf,
    /// The file's first line, safe to show.
    pub reason: String,
    pub scope: Scope,
}

impl Pause {
    fn at(path: PathBuf, scope: impl FnOnce() -> Scope) -> Option<Self> {
        let found =
            path.metadata().ok().filter(|found| !found.is_dir() && is_spelled_exactly(&path))?;
        let mut start = Vec::new();
        if found.is_file() {
            // A switch that cannot be read is a switch all the same.
            let _ = files::options()
                .read(true)
                .open(&path)
                .and_then(|file| file.take(REASON_BYTES).read_to_end(&mut start));
        }
        let reason = shown(
            crate::engine::text::decode(&start).lines().next().unwrap_or_default(),
            REASON_WIDTH,
        );
        Some(Self { path, reason, scope: scope() })
    }

    pub fn shown_path(&self) -> String {
        safe(&self.path.to_string_lossy()).replace('\n', " ")
    }

    /// The command that lifts it.
    pub fn resume_command(&self) -> String {
        match &self.scope {
            Scope::Project => "retry-breaker resume".to_owned(),
            Scope::Global => "retry-breaker resume --global".to_owned(),
            // zsh would expand the `=` that opens a hashed name.
            Scope::Session(name) if name.starts_with('=') => {
                format!("retry-breaker resume '{name}'")
            }
            Scope::Session(name) => format!("retry-breaker resume {name}"),
        }
    }

    /// For the person: the file, and the reason in it.
    pub fn describe(&self) -> String {
        let reason =
            if self.reason.is_empty() { String::new() } else { format!(": {}", self.reason) };
        match self.scope {
            Scope::Session(_) => format!("session parked{reason}"),
            _ => format!("paused by {}{reason}", self.shown_path()),
        }
    }

    pub fn lift(&self) -> io::Result<()> {
        files::remove(&self.path)?;
        match (&self.scope, self.path.parent()) {
            (Scope::Session(_), Some(folder)) => fs::remove_dir(folder),
            _ => Ok(()),
        }
    }
}

/// A disk that ignores case would also find `paused`. If the folder cannot be listed, the switch
/// holds.
fn is_spelled_exactly(path: &Path) -> bool {
    let Some(Ok(entries)) = path.parent().map(fs::read_dir) else { return true };
    entries.flatten().any(|entry| entry.file_name() == NAME)
}

pub fn in_project(project: &Project) -> impl Iterator<Item = Pause> {
    project
        .folders()
        .flat_map(|folder| SUBFOLDERS.map(|below| folder.join(below).join(NAME)))
        .filter_map(|path| Pause::at(path, || Scope::Project))
}

/// `client_dir` is the folder of the agent's client's own settings.
pub fn global(store: Option<&Store>, client_dir: Option<PathBuf>) -> impl Iterator<Item = Pause> {
    let own = store.map(|store| store.config_dir.clone());
    let state =
        store.map(|store| store.state_dir.clone()).filter(|state| Some(state) != own.as_ref());
    [client_dir, own, state]
        .into_iter()
        .flatten()
        .filter_map(|folder| Pause::at(folder.join(NAME), || Scope::Global))
}

/// The switches of a main checkout's linked worktrees, each of which pauses that worktree alone.
pub fn in_worktrees(project: &Project) -> impl Iterator<Item = Pause> {
    let worktrees = git_files::worktrees(&project.root).into_iter();
    let files = worktrees.flat_map(|folder| SUBFOLDERS.map(|below| folder.join(below).join(NAME)));
    files.filter_map(|path| Pause::at(path, || Scope::Project))
}

/// Where a project's switch can be written without touching something else of that name: a folder,
/// a link, or on a disk that ignores case a file called `paused`.
pub fn free_place(project: &Project) -> Option<PathBuf> {
    SUBFOLDERS.into_iter().map(|below| project.root.join(below).join(NAME)).find(|path| match path
        .symlink_metadata()
    {
        Ok(found) => found.is_file() && is_spelled_exactly(path),
        Err(error) => error.kind() == io::ErrorKind::NotFound,
    })
}

pub fn write(path: &Path, reason: &str) -> io::Result<()> {
    let line = if reason.is_empty() { String::new() } else { safe(reason) + "\n" };
    files::create(path, files::options().write(true).truncate(true))?.write_all(line.as_bytes())
}

impl Store {
    pub(super) fn parking_place(&self, name: &str) -> PathBuf {
        self.state_dir.join("parked").join(name).join(NAME)
    }

    pub fn parked(&self, session_id: &str) -> Option<Pause> {
        self.parked_by_name(files::name_for(session_id))
    }

    pub fn parked_by_name(&self, name: String) -> Option<Pause> {
        Pause::at(self.parking_place(&name), || Scope::Session(name))
    }

    pub fn all_parked(&self) -> Vec<Pause> {
        self.names_in("parked").into_iter().filter_map(|name| self.parked_by_name(name)).collect()
    }

    pub fn park(&self, session_id: &str, reason: &str) -> io::Result<()> {
        write(&self.parking_place(&files::name_for(session_id)), reason)
    }
}
