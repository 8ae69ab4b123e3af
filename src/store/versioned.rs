//! Reads the JSON files that carry a format's number: a session's state and a project's history.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::migrate::{self, FORMAT};
use super::{Store, files};
use crate::engine::{ProjectHistory, Session};

pub trait Versioned: DeserializeOwned {
    /// What it is called in a message.
    const NAME: &str;

    fn empty() -> Self;

    fn version(&self) -> u32;

    /// `folder` is the one that holds its file.
    fn migrate(value: &mut Value, folder: &Path);
}

impl Versioned for Session {
    const NAME: &str = "state";

    fn empty() -> Self {
        Self { version: FORMAT, ..Self::default() }
    }

    fn version(&self) -> u32 {
        self.version
    }

    fn migrate(value: &mut Value, folder: &Path) {
        migrate::session(value, folder);
    }
}

impl Versioned for ProjectHistory {
    const NAME: &str = "history";

    fn empty() -> Self {
        Self { version: FORMAT, ..Self::default() }
    }

    fn version(&self) -> u32 {
        self.version
    }

    fn migrate(value: &mut Value, _: &Path) {
        migrate::history(value);
    }
}

pub enum Found<T> {
    Nothing,
    /// With the file's bytes.
    Current(T, Vec<u8>),
    Migrated(T),
    Newer,
    Unreadable,
}

impl<T: Versioned> Found<T> {
    /// Needs no lock, since these files are only ever replaced whole.
    pub fn at(path: &Path) -> Self {
        let bytes = match files::read(path) {
            Ok(Some(bytes)) => bytes,
            Ok(None) => return Self::Nothing,
            Err(_) => return Self::Unreadable,
        };
        if let Ok(current) = serde_json::from_slice::<T>(&bytes)
            && current.version() == FORMAT
        {
            return Self::Current(current, bytes);
        }
        let mut value: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        match value["version"].as_u64() {
            Some(1) => {
                T::migrate(&mut value, path.parent().unwrap_or(path));
                value["version"] = FORMAT.into();
                serde_json::from_value(value).map_or(Self::Unreadable, Self::Migrated)
            }
            Some(version) if version > FORMAT.into() => Self::Newer,
            _ => Self::Unreadable,
        }
    }

    pub fn usable(self) -> Option<T> {
        match self {
            Self::Current(value, _) | Self::Migrated(value) => Some(value),
            Self::Nothing | Self::Newer | Self::Unreadable => None,
        }
    }

    /// For the holder of the file's lock: the value to change, and the bytes that need no writing.
    pub fn for_update(self, path: &Path, store: &Store) -> Result<(T, Vec<u8>)> {
        match self {
            Self::Current(value, bytes) => Ok((value, bytes)),
            Self::Migrated(value) => Ok((value, Vec::new())),
            Self::Nothing => Ok((T::empty(), Vec::new())),
            Self::Newer => bail!(
                "{} was written by a newer retry-breaker and is left as it is: upgrade this one",
                path.display()
            ),
            Self::Unreadable => {
                let aside = path.with_extension("corrupt");
                fs::rename(path, &aside)
                    .with_context(|| format!("cannot set aside {}", path.display()))?;
                let name = T::NAME;
                store
                    .note_error(&format!("unreadable {name} was set aside as {}", aside.display()));
                Ok((T::empty(), Vec::new()))
            }
        }
    }
}
