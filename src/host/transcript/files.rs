//! Finds transcripts, and the files that make up one session.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use tempfile::TempDir;

use crate::engine::event::Kind;
use crate::host::reading::{Lines, Listing, Opening, files_below};
use crate::host::{self, Calls, Host};

/// How many lines may pass before a file of hook events must have shown one.
const PEEKED_LINES: usize = 200;

/// A session's main file and its subagents' files. Either may be missing.
#[derive(Clone)]
pub struct SessionFiles {
    pub host: &'static dyn Host,
    pub main: Option<PathBuf>,
    pub agents: Vec<PathBuf>,
    /// Holds the files, where the host had to export them. It goes with its last owner.
    pub temporary: Option<Arc<TempDir>>,
}

#[derive(Clone, Copy)]
pub enum Format {
    Empty,
    Transcript(&'static dyn Host),
    HookEvents(&'static dyn Host),
    Other,
}

impl Format {
    pub fn of(path: &Path) -> io::Result<Self> {
        let first_line = Lines::glance(path)?.next_line()?.unwrap_or_default().into_owned();
        // The default host comes last, since it takes the most for its own.
        for &host in host::ALL.iter().rev() {
            let format = host.transcripts();
            if format.may_open_with(&first_line) && format.opening(path)?.is_some() {
                return Ok(Self::Transcript(host));
            }
        }
        let mut lines = Lines::glance(path)?;
        let mut format = Self::Empty;
        for _ in 0..PEEKED_LINES {
            let Some(line) = lines.next_line()? else { break };
            if let Some(host) = host::sender_of(&line) {
                return Ok(Self::HookEvents(host));
            }
            let input = host::DEFAULT.decode(&line, Calls::Skip).unwrap_or_default();
            if !matches!(input.event.kind, Kind::Other) {
                format = Self::HookEvents(host::DEFAULT);
            } else if matches!(format, Self::Empty) {
                format = Self::Other;
            }
        }
        Ok(format)
    }
}

impl SessionFiles {
    fn none(host: &'static dyn Host) -> Self {
        Self { host, main: None, agents: Vec::new(), temporary: None }
    }

    /// One transcript with its subagents' files, whether they lie beside it or below it.
    pub fn of(host: &'static dyn Host, main: &Path) -> Self {
        let format = host.transcripts();
        if format.main_of(main).is_some() {
            return Self { agents: vec![main.to_owned()], ..Self::none(host) };
        }
        let folder = main.parent().filter(|folder| !folder.as_os_str().is_empty());
        let entries =
            fs::read_dir(folder.unwrap_or(Path::new("."))).into_iter().flatten().flatten();
        let is_own = |file: &PathBuf| {
            file.extension() == main.extension()
                && format.main_of(file).is_some_and(|owner| owner.file_name() == main.file_name())
        };
        let mut agents = format.subagent_files(main);
        agents.extend(entries.map(|entry| main.with_file_name(entry.file_name())).filter(is_own));
        agents.sort();
        agents.dedup();
        Self { main: Some(main.to_owned()), agents, ..Self::none(host) }
    }

    pub fn all(&self) -> impl Iterator<Item = &PathBuf> {
        self.main.iter().chain(&self.agents)
    }

    pub fn first(&self) -> &Path {
        self.all().next().map_or(Path::new(""), PathBuf::as_path)
    }

    /// A transcript that names no session is known by its file's name.
    pub fn opening(&self) -> io::Result<Opening> {
        let mut opening = self.host.transcripts().opening(self.first())?.unwrap_or_default();
        let stem = self.first().file_stem().unwrap_or_default();
        opening.session_id.get_or_insert_with(|| stem.to_string_lossy().into_owned());
        Ok(opening)
    }

    pub fn started_in(&self, project: &Path) -> bool {
        let mut folders =
            self.all().filter_map(|file| self.host.transcripts().opening(file).ok()??.cwd);
        folders.next().is_some_and(|cwd| Path::new(&cwd).starts_with(project))
    }
}

/// Puts each subagent's file with its session's.
pub fn group(host: &'static dyn Host, files: Vec<PathBuf>) -> Vec<SessionFiles> {
    let mut sessions = BTreeMap::new();
    for file in files {
        let main = host.transcripts().main_of(&file);
        let is_main = main.is_none();
        let session = sessions
            .entry(main.unwrap_or_else(|| file.clone()))
            .or_insert_with(|| SessionFiles::none(host));
        if is_main {
            session.main = Some(file);
        } else if !session.agents.contains(&file) {
            session.agents.push(file);
        }
    }
    sessions.into_values().collect()
}

fn listed(host: &'static dyn Host, listing: Listing) -> Vec<SessionFiles> {
    let sessions = group(host, listing.files).into_iter();
    sessions.map(|files| SessionFiles { temporary: listing.temporary.clone(), ..files }).collect()
}

fn kept_by(host: &dyn Host) -> Vec<PathBuf> {
    host.transcripts().folder().and_then(|folder| files_below(&folder).ok()).unwrap_or_default()
}

/// The past sessions of every project, on every host.
pub fn all_sessions() -> Vec<SessionFiles> {
    host::ALL.iter().flat_map(|&host| group(host, kept_by(host))).collect()
}

/// The sessions started in a project or in one of its subfolders, on every host.
pub fn sessions_of(project: &Path) -> Vec<SessionFiles> {
    let of_host = |&host: &&'static dyn Host| {
        host.transcripts().files_of(project).map(|listing| listed(host, listing)).unwrap_or_else(
            || {
                let mut sessions = group(host, kept_by(host));
                sessions.retain(|files| files.started_in(project));
                sessions
            },
        )
    };
    host::ALL.iter().flat_map(of_host).collect()
}

/// A session's transcript, at the path that was recorded or else wherever its host keeps it.
pub fn find(host: &'static dyn Host, recorded: &str, session_id: &str) -> Option<SessionFiles> {
    let names_session = |file: &PathBuf| {
        let path = file.with_extension("");
        let mut names = path.iter().rev().take(2);
        names.any(|name| name.to_string_lossy().ends_with(session_id))
            && host.transcripts().main_of(file).is_none()
    };
    let main = Some(PathBuf::from(recorded))
        .filter(|path| path.is_file())
        .or_else(|| kept_by(host).into_iter().find(names_session));
    main.map(|main| SessionFiles::of(host, &main))
        .or_else(|| listed(host, host.transcripts().export(session_id)?).pop())
}
