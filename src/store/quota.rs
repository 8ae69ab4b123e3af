//! Each account's last reading of its quota, which all projects share, and the files by which a
//! client hands readings on.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Store, files};
use crate::engine::call::Hash;
use crate::engine::quota::Quota;

/// A reading that says the same is written again only after this many seconds.
const REFRESH_SECONDS: u64 = 60;
const LOCK_PATIENCE: Duration = Duration::from_millis(500);

fn read(path: &Path) -> Option<Quota> {
    serde_json::from_slice(&files::read(path).ok()??).ok()
}

impl Store {
    fn quota_file(&self, account: Hash) -> PathBuf {
        self.state_dir.join("quota").join(format!("{account}.json"))
    }

    pub fn quota(&self, account: Hash) -> Option<Quota> {
        read(&self.quota_file(account))
    }

    /// Each account's last reading, without the windows that have been reset since.
    pub fn quotas(&self, now: u64) -> Vec<Quota> {
        let mut names = self.names_in("quota");
        names.retain(|name| name.ends_with(".json"));
        names.sort();
        let current = |name: &String| {
            let quota = read(&self.state_dir.join("quota").join(name))?;
            let windows: Vec<_> = quota.open_windows(now).copied().collect();
            Some(Quota { windows, ..quota }).filter(|quota| !quota.windows.is_empty())
        };
        names.iter().filter_map(current).collect()
    }

    /// Keeps a reading, unless another session has brought a later one.
    pub fn note_quota(&self, account: Hash, quota: &Quota) -> io::Result<()> {
        let path = self.quota_file(account);
        let is_news = || {
            read(&path).is_none_or(|known| {
                let wait = if known.windows == quota.windows { REFRESH_SECONDS } else { 0 };
                quota.at >= known.at.saturating_add(wait)
            })
        };
        if !is_news() {
            return Ok(());
        }
        let _lock = files::lock(&path.with_extension("lock"), LOCK_PATIENCE)?;
        if is_news() { files::replace(&path, &serde_json::to_vec(quota)?) } else { Ok(()) }
    }

    /// Brings a host's helper files up to date, and returns their folder.
    pub fn keep_helper(&self, host: &str, texts: &[(&str, &str)]) -> io::Result<PathBuf> {
        let folder = std::path::absolute(self.state_dir.join("helpers").join(host))?;
        let _lock = files::lock(&folder.with_extension("lock"), LOCK_PATIENCE)?;
        for (name, text) in texts {
            let path = folder.join(name);
            if files::read(&path)?.as_deref() != Some(text.as_bytes()) {
                files::replace(&path, text.as_bytes())?;
            }
        }
        Ok(folder)
    }
}
