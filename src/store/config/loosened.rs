//! What a project's config takes away from the user's. It comes with a clone, so that is never
//! hidden.

use serde_json::Value;

use super::{Config, Key, VARIABLES};
use crate::engine::Settings;
use crate::store::Store;

impl Config {
    /// A sentence that names the file and the settings, if the project's config loosens any.
    pub fn loosened_by_project(&self, store: &Store) -> Option<String> {
        let mut users = Self::default();
        users.add_file(&store.config_file(), true);
        let is_variable = |source: &&str| VARIABLES.iter().any(|(_, name)| name == source);
        let mut file = None;
        let mut changes = Vec::new();
        for key in Key::all().filter(|key| is_looser(*key, &self.settings, &users.settings)) {
            let Some(source) = self.source(key).filter(|source| !is_variable(source)) else {
                continue;
            };
            file = Some(source);
            let now = key.get(&self.settings);
            let before = key.get(&users.settings);
            changes.push(format!("{} is {now} instead of {before}", key.name()));
        }
        Some(format!("{} loosens the guard: {}", file?, changes.join(", ")))
    }
}

fn is_looser(key: Key, now: &Settings, before: &Settings) -> bool {
    let has_more =
        |list: &[String], other: &[String]| list.iter().any(|each| !other.contains(each));
    match key {
        // `run` sets the mode itself, and a project cannot name a program.
        Key::Mode | Key::Notify => false,
        Key::Cooldown => now.cooldown < before.cooldown,
        Key::Budget(budget) => before
            .budget(budget)
            .is_some_and(|limit| now.budget(budget).is_none_or(|now| now > limit)),
        Key::Ignore => has_more(&now.ignore, &before.ignore),
        Key::Protect => has_more(&before.protect, &now.protect),
        Key::Scope => {
            !before.scope.is_empty()
                && (now.scope.is_empty() || has_more(&now.scope, &before.scope))
        }
        _ => match (key.get(now), key.get(before)) {
            (Value::Bool(now), Value::Bool(before)) => before && !now,
            // A limit that is no number is off.
            (now, Value::Number(limit)) => {
                now.as_f64().is_none_or(|now| Some(now) > limit.as_f64())
            }
            // Other prices can stretch a budget in dollars.
            (now @ Value::Object(_), before) => now != before,
            _ => false,
        },
    }
}
