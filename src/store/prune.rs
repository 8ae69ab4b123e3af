//! Removes old state, at most once a day.

use std::fs;
use std::time::{Duration, Instant, SystemTime};

use super::{Store, files};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const KEEP: Duration = Duration::from_secs(7 * DAY.as_secs());
/// A hook does this, so a backlog is worked off over several new sessions.
const TIME_LIMIT: Duration = Duration::from_millis(100);

fn older_than(time: Option<SystemTime>, age: Duration) -> bool {
    time.and_then(|time| time.elapsed().ok()).is_some_and(|elapsed| elapsed > age)
}

impl Store {
    /// Called when a session is first seen. Whatever cannot be removed is left for the next time.
    pub fn prune(&self) {
        let stamp = self.state_dir.join("pruned");
        let modified = |path: &std::path::Path| path.metadata().and_then(|found| found.modified()).ok();
        if modified(&stamp).and_then(|time| time.elapsed().ok()).is_some_and(|elapsed| elapsed < DAY) {
            return;
        }
        let started = Instant::now();
        for session in self.sessions().filter(|session| older_than(session.written_at(), KEEP)) {
            if started.elapsed() > TIME_LIMIT {
                return;
            }
            if !self.parking_place(&session.name).exists() {
                let _ = session.delete();
            }
        }
        for run in fs::read_dir(self.state_dir.join("runs")).into_iter().flatten().flatten() {
            if older_than(modified(&run.path()), KEEP) {
                let _ = files::remove(&run.path());
            }
        }
        let _ =
            files::create(&stamp, files::options().write(true)).and_then(|file| file.set_modified(SystemTime::now()));
    }
}
