//! What `install` remembers about a settings file, so that `uninstall` can leave it as it was.

use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Store, files, migrate};
use crate::engine::call::Hash;

impl Store {
    fn install_note(&self, settings: &Path) -> PathBuf {
        self.state_dir
            .join("installs")
            .join(format!("{}.json", Hash::of(settings.as_os_str().as_encoded_bytes())))
    }

    pub fn note_install<T: Serialize>(&self, settings: &Path, note: &T) -> io::Result<()> {
        files::replace(&self.install_note(settings), &serde_json::to_vec(note)?)
    }

    pub fn recall_install<T: DeserializeOwned>(&self, settings: &Path) -> Option<T> {
        let bytes = files::read(&self.install_note(settings)).ok()??;
        let mut note = serde_json::from_slice(&bytes).ok()?;
        migrate::install_note(&mut note);
        serde_json::from_value(note).ok()
    }

    pub fn forget_install(&self, settings: &Path) -> io::Result<()> {
        files::remove(&self.install_note(settings))
    }
}
