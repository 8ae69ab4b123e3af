//! Looks into a sandbox's store, and puts it into the states that tests start from.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::steps::Said;
use super::{SESSION, Sandbox};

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

    pub fn state_file(&self, session: &str) -> PathBuf {
        self.store.join("sessions").join(session).join("state.json")
    }

    /// Moves the default session's stored times into the past, or with a negative number into the
    /// future.
    pub fn let_pass(&self, seconds: i64) {
        self.let_pass_in(SESSION, seconds);
    }

    pub fn let_pass_in(&self, session: &str, seconds: i64) {
        self.let_pass_in_file(&self.state_file(session), seconds);
    }

    pub fn let_pass_in_file(&self, file: &Path, seconds: i64) {
        fn shift(value: &mut Value, seconds: i64) {
            match value {
                Value::Array(items) => items.iter_mut().for_each(|item| shift(item, seconds)),
                Value::Object(fields) => {
                    for (name, field) in fields {
                        match field
                            .as_i64()
                            .filter(|_| ["active_at", "time", "at"].contains(&name.as_str()))
                        {
                            Some(time) => *field = json!(time - seconds),
                            None => shift(field, seconds),
                        }
                    }
                }
                _ => {}
            }
        }
        let mut state = serde_json::from_str(&self.read(file)).unwrap();
        shift(&mut state, seconds);
        self.write(file, state.to_string());
    }
}
