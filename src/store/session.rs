//! One session's folder: its locked state, and the side files that spare the hook a rewrite.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::versioned::Found;
use super::{Store, file_name, files, migrate};
use crate::engine::Session;
use crate::engine::call::Call;
use crate::engine::event::Event;
use crate::engine::words::signed;

/// The hook gives up on a lock after this long, and lets the call through.
const LOCK_PATIENCE: Duration = Duration::from_secs(1);
/// With this much waiting, batches are no longer coming.
const MAX_WAITING_BYTES: u64 = 256 << 10;

/// In files of waiting outcomes that format 1's first release wrote, this ends those it had judged.
const JUDGED: &[u8] = b"\n\"judged\"";
/// Of the messages that wait for the main thread, each reader gets this many in full.
const MAX_NOTICES: usize = 8;
/// Notices beyond this size are dropped, as only their number would be told.
const MAX_NOTICES_BYTES: u64 = 256 << 10;

const STATE: &str = "state.json";
const WAITING: &str = "waiting";
const NOTICES: &str = "notices.jsonl";
const TOKENS: &str = "tokens.json";

pub struct SessionStore<'a> {
    store: &'a Store,
    pub name: String,
    folder: PathBuf,
}

/// A message for the main thread's next event.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Notice {
    pub person: Vec<String>,
    pub model: Vec<String>,
}

pub struct LockedSession<'a> {
    pub files: SessionStore<'a>,
    pub session: Session,
    pub is_new: bool,
    /// What was on disk, so that nothing is written when nothing changed.
    loaded: Vec<u8>,
    was_notable: bool,
    was_batched: bool,
    /// The file of waiting outcomes that the state now includes.
    consumed: Option<PathBuf>,
    _lock: File,
}

impl Store {
    pub fn session(&self, id: &str) -> SessionStore<'_> {
        self.session_named(file_name(id))
    }

    pub fn session_named(&self, name: String) -> SessionStore<'_> {
        SessionStore { store: self, folder: self.state_dir.join("sessions").join(&name), name }
    }

    pub fn sessions(&self) -> impl Iterator<Item = SessionStore<'_>> {
        self.names_in("sessions").into_iter().map(|name| self.session_named(name))
    }

    /// The sessions with a streak or an alert, which are marked so that `status` need not read them
    /// all.
    pub fn notable_sessions(&self) -> impl Iterator<Item = SessionStore<'_>> {
        self.names_in("notable").into_iter().map(|name| self.session_named(name))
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
        self.marker().exists()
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
            was_notable: session.is_notable(),
            session,
            is_new,
            loaded,
            was_batched: false,
            consumed: None,
            files: self,
            _lock: lock,
        };
        if is_migrated { locked.finish_migration() } else { Ok(locked) }
    }

    /// Whether the session has sent a PostToolBatch.
    pub fn is_batched(&self) -> bool {
        self.folder.join(WAITING).exists()
    }

    /// Puts an outcome aside for its batch. Returns false if it must be judged now instead.
    ///
    /// This takes no lock: the host ends an agent's tool hooks before it sends that agent's batch.
    pub fn put_aside(&self, agent: Option<&str>, call: &Call) -> io::Result<bool> {
        let file = match files::options().append(true).create(true).open(self.waiting_file(agent)) {
            Err(error) if files::is_absent(&error) => return Ok(false),
            opened => opened?,
        };
        let has_room = file.metadata()?.len() < MAX_WAITING_BYTES;
        if has_room {
            files::append(&file, &files::json_lines([call])?)?;
        }
        Ok(has_room)
    }

    /// Drops the outcomes that wait for their batch, for a fresh count.
    pub fn discard_waiting(&self) -> io::Result<()> {
        let waiting = fs::read_dir(self.folder.join(WAITING)).into_iter().flatten().flatten();
        waiting.map(|entry| entry.path()).try_for_each(|path| files::remove(&path))
    }

    pub fn has_notices(&self) -> bool {
        self.folder.join(NOTICES).exists()
    }

    pub fn token_meter<T: DeserializeOwned + Default>(&self) -> T {
        files::read(&self.folder.join(TOKENS))
            .ok()
            .flatten()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok())
            .unwrap_or_default()
    }

    pub(super) fn delete(&self) -> io::Result<()> {
        self.unmark()?;
        fs::remove_dir_all(&self.folder)
    }

    pub(super) fn unmark(&self) -> io::Result<()> {
        files::remove(&self.marker())
    }

    fn marker(&self) -> PathBuf {
        self.store.state_dir.join("notable").join(&self.name)
    }

    fn waiting_file(&self, agent: Option<&str>) -> PathBuf {
        self.folder.join(WAITING).join(
            agent.map_or_else(
                || "main.jsonl".to_owned(),
                |id| format!("agent-{}.jsonl", file_name(id)),
            ),
        )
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

    /// Gives the session those of its waiting outcomes that the event may complete.
    pub fn load_waiting(&mut self, event: &Event) -> io::Result<()> {
        self.was_batched = self.files.is_batched();
        self.session.waiting.batched = self.was_batched;
        if !self.was_batched || !event.ends_calls() {
            return Ok(());
        }
        let path = self.files.waiting_file(event.agent().id);
        let Some(bytes) = files::read(&path)? else { return Ok(()) };
        let overdue = !event.ends_message() && bytes.len() as u64 >= MAX_WAITING_BYTES;
        if overdue || event.ends_message() {
            let start = memchr::memmem::rfind(&bytes, JUDGED).map_or(0, |at| at + JUDGED.len());
            let calls = files::parse_lines(&bytes[start..]);
            self.session.waiting.calls = calls.map(|call| (event.agent_id.clone(), call)).collect();
            self.session.waiting.batched = !overdue;
            self.consumed = Some(path);
        }
        Ok(())
    }

    pub fn leave_notice(&self, notice: &Notice) -> io::Result<()> {
        if notice.person.is_empty() && notice.model.is_empty() {
            return Ok(());
        }
        let file = files::create(&self.files.folder.join(NOTICES), files::options().append(true))?;
        if file.metadata()?.len() < MAX_NOTICES_BYTES {
            files::append(&file, &files::json_lines([notice])?)?;
        }
        Ok(())
    }

    pub fn take_notices(&self) -> io::Result<Notice> {
        let path = self.files.folder.join(NOTICES);
        let Some(bytes) = files::read(&path)? else { return Ok(Notice::default()) };
        let (person, model): (Vec<_>, Vec<_>) =
            files::parse_lines(&bytes).map(|notice: Notice| (notice.person, notice.model)).unzip();
        files::remove(&path)?;
        Ok(Notice { person: digest(person.concat()), model: digest(model.concat()) })
    }

    pub fn save_token_meter<T: Serialize>(&self, meter: &T) -> io::Result<()> {
        files::replace(&self.files.folder.join(TOKENS), &serde_json::to_vec(meter)?)
    }

    pub fn save(&mut self) -> Result<()> {
        let path = self.files.folder.join(STATE);
        self.write(&path).with_context(|| format!("cannot write {}", path.display()))
    }

    /// In an order that loses nothing if the process dies part way.
    fn write(&mut self, path: &std::path::Path) -> io::Result<()> {
        let mut bytes = Vec::with_capacity(self.loaded.len() + 512);
        serde_json::to_writer(&mut bytes, &self.session)?;
        let notable = self.session.is_notable();
        if notable && !self.files.is_notable() {
            files::create(&self.files.marker(), files::options().write(true))?;
        }
        if bytes != self.loaded {
            files::replace(path, &bytes)?;
        }
        if self.was_notable && !notable {
            self.files.unmark()?;
        }
        (self.loaded, self.was_notable) = (bytes, notable);
        if let Some(waiting) = self.consumed.take() {
            files::remove(&waiting)?;
        }
        let batched = self.session.waiting.batched;
        if batched != std::mem::replace(&mut self.was_batched, batched) {
            let folder = self.files.folder.join(WAITING);
            if batched { files::create_folder(&folder) } else { fs::remove_dir_all(folder) }?;
        }
        Ok(())
    }
}

/// Each message once, and of too many only the first few.
fn digest(mut texts: Vec<String>) -> Vec<String> {
    let mut known = std::collections::HashSet::new();
    texts.retain(|text| known.insert(text.clone()));
    if texts.len() > MAX_NOTICES + 1 {
        let more = texts.split_off(MAX_NOTICES).len();
        texts.push(signed(&format!("and {more} more, which `retry-breaker log` lists.")));
    }
    texts
}
