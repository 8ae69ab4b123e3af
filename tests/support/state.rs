//! Looks into a sandbox's store, and puts it into the states that tests start from.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::Sandbox;
use super::steps::Said;

/// A step that fails in no special way.
pub fn failure() -> Value {
    json!({"bash": "npm run migrate", "fail": "Exit code 1\n> migrate\nTypeError: rows is undefined"})
}

/// Every file and folder below `folder`.
pub fn everything_under(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let mut found: Vec<PathBuf> =
        entries.flat_map(|path| [everything_under(&path), vec![path]].concat()).collect();
    found.sort();
    found
}

#[track_caller]
pub fn assert_mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is missing from:\n{text}");
    }
}

impl Sandbox {
    /// A sandbox in which each of these has been given to `retry-breaker config`.
    pub fn with(settings: &[&str]) -> Self {
        let sandbox = Self::new();
        for setting in settings {
            sandbox.run(&["config"].into_iter().chain(setting.split(' ')).collect::<Vec<_>>()).ok();
        }
        sandbox
    }

    pub fn times(&self, times: usize, step: &Value) -> Vec<Said> {
        (0..times).map(|_| self.step(step.clone())).collect()
    }

    /// The counts of the live streaks.
    pub fn counts(&self) -> Vec<u64> {
        self.status()["streaks"]
            .as_array()
            .unwrap()
            .iter()
            .map(|streak| streak["count"].as_u64().unwrap())
            .collect()
    }

    /// How many hooks gave up on a lock since the last call, as they do on a machine that is slow
    /// enough. No hook may have met any other error.
    pub fn take_lock_timeouts(&self) -> u64 {
        let status = self.status();
        let errors = status["hook_errors"].as_array().unwrap();
        assert!(errors.iter().all(|it| it.to_string().contains("held the lock")), "{errors:?}");
        for file in ["errors.jsonl", "errors.1.jsonl"] {
            let _ = std::fs::remove_file(self.store.join(file));
        }
        errors.len() as u64
    }

    /// Where `docs/storage.md` says that it is. Tests may damage the file, but never look inside.
    pub fn state_file(&self, session: &str) -> PathBuf {
        self.store.join("sessions").join(session).join("state.json")
    }
}
