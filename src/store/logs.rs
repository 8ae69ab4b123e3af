//! The incident log and the hook's error log. Each is two files at most: a full one and the current
//! one.

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;
use std::{fs, io};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Store, files, migrate};
use crate::engine::Entry;
use crate::engine::text::shown;

const INCIDENTS: &str = "incidents.jsonl";
const MAX_INCIDENT_BYTES: u64 = 256 << 10;
const ERRORS: &str = "errors.jsonl";
const MAX_ERROR_BYTES: u64 = 16 << 10;
const ERROR_WIDTH: usize = 400;
/// Older hook errors are no longer worth a person's attention.
const RECENT_SECONDS: u64 = 24 * 60 * 60;

#[derive(Debug, Serialize, Deserialize)]
pub struct HookError {
    pub at: u64,
    pub message: String,
}

fn append<T: Serialize>(
    path: &Path,
    values: impl IntoIterator<Item = T>,
    max_bytes: u64,
) -> io::Result<()> {
    let bytes = files::json_lines(values)?;
    if !bytes.is_empty()
        && files::append(&files::create(path, files::options().append(true))?, &bytes)? > max_bytes
    {
        // Two hooks that both found it full must not rotate it twice.
        let _lock = match files::lock(&path.with_extension("lock"), Duration::from_millis(50)) {
            Err(error) if error.kind() == io::ErrorKind::TimedOut => return Err(error),
            // On a disk without locks it must stay bounded all the same.
            lock => lock.ok(),
        };
        if path.metadata().is_ok_and(|found| found.len() > max_bytes) {
            fs::rename(path, path.with_extension("1.jsonl"))?;
        }
    }
    Ok(())
}

fn read<T: DeserializeOwned>(path: &Path) -> Vec<T> {
    let halves = [path.with_extension("1.jsonl"), path.to_owned()]
        .map(|half| files::read(&half).ok().flatten().unwrap_or_default());
    halves.iter().flat_map(|bytes| files::parse_lines(bytes)).collect()
}

impl Store {
    pub fn log<'a>(&self, entries: impl IntoIterator<Item = &'a Entry>) -> io::Result<()> {
        append(&self.state_dir.join(INCIDENTS), entries, MAX_INCIDENT_BYTES)
    }

    /// Each incident in its last logged state, the newest first.
    pub fn incidents(&self) -> Vec<Entry> {
        let (mut entries, mut places) = (Vec::<Entry>::new(), HashMap::new());
        for mut line in read(&self.state_dir.join(INCIDENTS)) {
            migrate::entry(&mut line);
            let Ok(entry) = Entry::deserialize(line) else { continue };
            match *places.entry(entry.id).or_insert(entries.len()) {
                known if known < entries.len() => entries[known] = entry,
                _ => entries.push(entry),
            }
        }
        entries.reverse();
        entries
    }

    /// There is nowhere left to report a failure to do this.
    pub fn note_error(&self, message: &str) {
        let error = HookError { at: crate::system::now(), message: shown(message, ERROR_WIDTH) };
        let _ = append(&self.state_dir.join(ERRORS), [error], MAX_ERROR_BYTES);
    }

    /// The newest last.
    pub fn recent_errors(&self, now: u64) -> Vec<HookError> {
        read::<HookError>(&self.state_dir.join(ERRORS))
            .into_iter()
            .filter(|error| now.saturating_sub(error.at) < RECENT_SECONDS)
            .collect()
    }

    pub fn clear_errors(&self) -> io::Result<()> {
        let path = self.state_dir.join(ERRORS);
        files::remove(&path.with_extension("1.jsonl")).and_then(|()| files::remove(&path))
    }
}
