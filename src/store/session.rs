//! One session's folder: its locked state, and how far its transcripts have been read.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::project::Project;
use super::versioned::Found;
use super::{Store, files, migrate};
use crate::engine::Session;

/// The hook gives up on a lock after this long, and lets the call through.
const LOCK_PATIENCE: Duration = Duration::from_secs(1);

const STATE: &str = "state.json";
const TOKENS: &str = "tokens.json";

pub struct SessionStore<'a> {
    store: &'a Store,
    pub name: String,
    folder: PathBuf,
}

pub struct LockedSession<'a> {
    pub files: SessionStore<'a>,
    pub session: Session,
    pub is_new: bool,
    /// What was on disk, so that nothing is written when nothing changed.
    loaded: Vec<u8>,
    loaded_marks: Vec<Mark>,
    _lock: File,
}

/// What an empty file tells of a session, so that its state need not be read to know it.
#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Notable,
    FollowsCallStarts,
}

impl Mark {
    fn all_of(session: &Session) -> Vec<Self> {
        let notable = session.is_notable().then_some(Self::Notable);
        let follows = session.follows_call_starts().then_some(Self::FollowsCallStarts);
        notable.into_iter().chain(follows).collect()
    }
}

impl Store {
    pub fn session(&self, id: &str) -> SessionStore<'_> {
        self.session_named(files::name_for(id))
    }

    pub fn session_named(&self, name: String) -> SessionStore<'_> {
        SessionStore { store: self, folder: self.state_dir.join("sessions").join(&name), name }
    }

    pub fn sessions(&self) -> impl Iterator<Item = SessionStore<'_>> {
        self.names_in("sessions").into_iter().map(|name| self.session_named(name))
    }

    /// The sessions with a streak, an alert or a notice, which are marked so that `status` need not
    /// read them all.
    pub fn notable_sessions(&self) -> impl Iterator<Item = SessionStore<'_>> {
        self.names_in("notable").into_iter().map(|name| self.session_named(name))
    }

    /// The session with this id, or else those whose ids start so.
    pub fn sessions_named(&self, id: &str) -> Vec<SessionStore<'_>> {
        if self.session(id).written_at().is_some() || self.parked(id).is_some() {
            return vec![self.session(id)];
        }
        let is_named = |files: &SessionStore| {
            let is_hashed = files.name.starts_with('=');
            files.name.starts_with(id)
                || (is_hashed && files.read().is_some_and(|session| session.id.starts_with(id)))
        };
        self.sessions().filter(|files| !id.is_empty() && is_named(files)).collect()
    }

    /// A project's sessions, the most recently active first.
    pub fn sessions_of(&self, project: &Project) -> Vec<Session> {
        self.sessions_that(|session| project.owns(&session.project))
    }

    /// The most recently active first.
    pub fn sessions_that(&self, is_wanted: impl Fn(&Session) -> bool) -> Vec<Session> {
        let read = |files: SessionStore| Some((files.read()?, files.written_at()));
        let is_own = |(session, _): &(Session, _)| is_wanted(session);
        let mut sessions: Vec<_> = self.sessions().filter_map(read).filter(is_own).collect();
        sessions.sort_by_key(|(session, written)| std::cmp::Reverse((session.active_at, *written)));
        sessions.into_iter().map(|(session, _)| session).collect()
    }

    pub(super) fn names_in(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.state_dir.join(folder)).into_iter().flatten().flatten();
        entries
            .filter_map(|entry| entry.file_name().into_string().ok())
            .filter(|name| !name.starts_with('.'))
            .collect()
    }
}

impl<'a> SessionStore<'a> {
    pub fn read(&self) -> Option<Session> {
        self.find().usable()
    }

    pub(super) fn find(&self) -> Found<Session> {
        Found::at(&self.folder.join(STATE))
    }

    pub fn written_at(&self) -> Option<SystemTime> {
        self.folder
            .join(STATE)
            .metadata()
            .or_else(|_| self.folder.metadata())
            .and_then(|found| found.modified())
            .ok()
    }

    pub fn is_notable(&self) -> bool {
        self.marker(Mark::Notable).exists()
    }

    /// Whether the state has any use for the start of an ordinary call.
    pub fn awaits_calls(&self) -> bool {
        self.is_notable() || self.marker(Mark::FollowsCallStarts).exists()
    }

    pub fn lock(self) -> Result<LockedSession<'a>> {
        self.lock_within(LOCK_PATIENCE)
    }

    pub fn lock_within(self, patience: Duration) -> Result<LockedSession<'a>> {
        let path = self.folder.join(STATE);
        let lock = files::lock(&self.folder.join("state.lock"), patience)
            .with_context(|| format!("cannot lock {}", path.display()))?;
        let found = self.find();
        let is_new = matches!(found, Found::Nothing);
        let is_migrated = matches!(found, Found::Migrated(_));
        let (session, loaded) = found.for_update(&path, self.store)?;
        let locked = LockedSession {
            loaded_marks: Mark::all_of(&session),
            session,
            is_new,
            loaded,
            files: self,
            _lock: lock,
        };
        if is_migrated { locked.finish_migration() } else { Ok(locked) }
    }

    pub fn token_meter<T: DeserializeOwned + Default>(&self) -> T {
        files::read(&self.folder.join(TOKENS))
            .ok()
            .flatten()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok())
            .and_then(|stored| serde_json::from_value(migrate::meter(stored)).ok())
            .unwrap_or_default()
    }

    /// Only the holder of the session's lock may call this.
    pub fn save_token_meter<T: Serialize>(&self, meter: &T) -> io::Result<()> {
        files::swap(&self.folder.join(TOKENS), &serde_json::to_vec(meter)?)
    }

    pub(super) fn delete(&self) -> io::Result<()> {
        files::remove(&self.marker(Mark::Notable))?;
        fs::remove_dir_all(&self.folder)
    }

    fn marker(&self, mark: Mark) -> PathBuf {
        match mark {
            Mark::Notable => self.store.state_dir.join("notable").join(&self.name),
            Mark::FollowsCallStarts => self.folder.join("unbatched"),
        }
    }
}

impl LockedSession<'_> {
    fn finish_migration(mut self) -> Result<Self> {
        self.save()?;
        let folder = &self.files.folder;
        migrate::remove_side_files(folder)
            .with_context(|| format!("cannot remove old files from {}", folder.display()))?;
        Ok(self)
    }

    pub fn save(&mut self) -> Result<()> {
        let path = self.files.folder.join(STATE);
        self.write(&path).with_context(|| format!("cannot write {}", path.display()))
    }

    /// In an order that loses nothing if the process dies part way.
    fn write(&mut self, path: &std::path::Path) -> io::Result<()> {
        let mut bytes = Vec::with_capacity(self.loaded.len() + 512);
        serde_json::to_writer(&mut bytes, &self.session)?;
        let marks = Mark::all_of(&self.session);
        for marker in marks.iter().map(|mark| self.files.marker(*mark)) {
            if !marker.exists() {
                files::create(&marker, files::options().write(true))?;
            }
        }
        if bytes != self.loaded {
            files::swap(path, &bytes)?;
        }
        for lost in self.loaded_marks.iter().filter(|mark| !marks.contains(mark)) {
            files::remove(&self.files.marker(*lost))?;
        }
        self.loaded = bytes;
        self.loaded_marks = marks;
        Ok(())
    }
}
