//! Removes old state, at most once a day.

use std::collections::BTreeMap;
use std::fs;
use std::time::{Duration, Instant, SystemTime};

use super::versioned::Found;
use super::{Store, files};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const KEEP: Duration = Duration::from_secs(7 * DAY.as_secs());
/// Longer than the time between the runs of a monthly schedule.
const KEEP_HISTORY: Duration = Duration::from_secs(45 * DAY.as_secs());
/// A hook does this, so a backlog is worked off over several new sessions.
const TIME_LIMIT: Duration = Duration::from_millis(100);
const LAST_ACTIVE: &str = "last-active.json";
const MAX_PROJECTS: usize = 200;

fn older_than(time: Option<SystemTime>, age: Duration) -> bool {
    time.and_then(|time| time.elapsed().ok()).is_some_and(|elapsed| elapsed > age)
}

impl Store {
    /// Called when a session is first seen. Whatever cannot be removed is left for the next time.
    pub fn prune(&self) {
        let stamp = self.state_dir.join("pruned");
        let modified =
            |path: &std::path::Path| path.metadata().and_then(|found| found.modified()).ok();
        if modified(&stamp)
            .and_then(|time| time.elapsed().ok())
            .is_some_and(|elapsed| elapsed < DAY)
        {
            return;
        }
        if !self.prune_sessions() {
            return;
        }
        for run in fs::read_dir(self.state_dir.join("runs")).into_iter().flatten().flatten() {
            if older_than(modified(&run.path()), KEEP) {
                let _ = files::remove(&run.path());
            }
        }
        self.prune_backups();
        for history in self.histories() {
            let written = modified(&history.file()).or_else(|| modified(&history.folder));
            if older_than(written, KEEP_HISTORY) {
                let _ = fs::remove_dir_all(&history.folder);
            }
        }
        let _ = files::create(&stamp, files::options().write(true))
            .and_then(|file| file.set_modified(SystemTime::now()));
    }

    pub(super) fn prune_backups(&self) {
        for backup in fs::read_dir(self.state_dir.join("backups")).into_iter().flatten().flatten() {
            if older_than(backup.metadata().and_then(|found| found.modified()).ok(), KEEP) {
                let _ = fs::remove_dir_all(backup.path());
            }
        }
    }

    /// When each project was last active, as far as its pruned sessions go. A monthly schedule's
    /// heartbeat needs that.
    pub fn last_active_of_pruned(&self) -> BTreeMap<String, u64> {
        let bytes =
            files::read(&self.state_dir.join(LAST_ACTIVE)).ok().flatten().unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    /// Says whether it got through them all.
    fn prune_sessions(&self) -> bool {
        let Ok(_lock) = files::lock(&self.state_dir.join("prune.lock"), Duration::ZERO) else {
            return false;
        };
        let (started, mut last_active) = (Instant::now(), self.last_active_of_pruned());
        let mut old = self.sessions().filter(|files| older_than(files.written_at(), KEEP));
        let finished = old.all(|files| {
            let found = files.find();
            if !self.parking_place(&files.name).exists() && !matches!(found, Found::Newer) {
                if let Some(session) = found.usable() {
                    let known = last_active.entry(session.project).or_default();
                    *known = session.active_at.max(*known);
                }
                let _ = files.delete();
            }
            started.elapsed() < TIME_LIMIT
        });
        let mut times: Vec<u64> = last_active.values().copied().collect();
        times.sort_unstable();
        if let Some(oldest_kept) = times.get(times.len().saturating_sub(MAX_PROJECTS)) {
            last_active.retain(|_, time| *time >= *oldest_kept);
            let _ = files::replace(
                &self.state_dir.join(LAST_ACTIVE),
                &serde_json::to_vec(&last_active).unwrap_or_default(),
            );
        }
        finished
    }
}
