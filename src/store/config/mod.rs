//! Reads the layers of config: the user's file, then the project's, then the environment.

mod edit;
mod keys;
mod loosened;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde_json::Value;

pub use edit::set;
pub use keys::Key;

use super::{Project, Store, files};
use crate::engine::Settings;

const CONFIG_VERSION: u64 = 1;
pub const MODE_VARIABLE: &str = "RETRY_BREAKER_MODE";
const VARIABLES: [(Key, &str); 2] =
    [(Key::Threshold, "RETRY_BREAKER_THRESHOLD"), (Key::Mode, MODE_VARIABLE)];

#[derive(Default)]
pub struct Config {
    pub settings: Settings,
    /// Where each setting that is not at its default comes from. A later entry overrides an earlier
    /// one.
    sources: Vec<(Key, String)>,
    /// Layers that could not be used, each with its cause. The settings are those of the other
    /// layers.
    pub faults: Vec<String>,
    /// Keys that were passed over.
    pub ignored_keys: Vec<String>,
}

impl Store {
    pub fn config_file(&self) -> PathBuf {
        self.config_dir.join("config.json")
    }
}

impl Config {
    pub fn load(store: Option<&Store>, project: &Project) -> Self {
        let mut config = Self::default();
        if let Some(store) = store {
            config.add_file(&store.config_file(), true);
        }
        project.config_files().any(|file| config.add_file(&file, false));
        for (key, name) in VARIABLES {
            let Some(value) = std::env::var(name).ok().filter(|value| !value.is_empty()) else {
                continue;
            };
            match key.apply(&value.into(), &mut config.settings) {
                Ok(()) => config.sources.push((key, name.to_owned())),
                Err(cause) => config.faults.push(format!("{name}: {cause}")),
            }
        }
        config
    }

    /// For commands that should not go on with settings other than those the person wrote.
    pub fn sound(self) -> Result<Self> {
        if !self.faults.is_empty() {
            bail!("{}", self.faults.join("\n"));
        }
        Ok(self)
    }

    pub fn source(&self, key: Key) -> Option<&str> {
        self.sources.iter().rfind(|(known, _)| *known == key).map(|(_, source)| source.as_str())
    }

    /// Says whether the file exists. A project's file comes with a clone, so it is not `trusted` to
    /// name a program.
    fn add_file(&mut self, path: &Path, trusted: bool) -> bool {
        let Some(bytes) = files::read(path).transpose() else { return false };
        let layer = bytes.map_err(|error| error.to_string()).and_then(|bytes| parse(&bytes));
        if let Err(cause) = layer.and_then(|layer| self.add_layer(layer, path, trusted)) {
            self.faults.push(format!(
                "{} is not usable: {cause}. Correct the file or delete it",
                path.display()
            ));
        }
        true
    }

    /// A file with one bad value changes nothing.
    fn add_layer(
        &mut self,
        layer: Vec<(String, Value)>,
        path: &Path,
        trusted: bool,
    ) -> Result<(), String> {
        let file = path.display();
        let mut settings = self.settings.clone();
        let mut sources = Vec::new();
        for (name, value) in layer {
            match Key::named(&name) {
                Ok(Key::Notify) if !trusted => self.ignored_keys.push(format!(
                    "{file}: notify is ignored, as only the user's config may name a program"
                )),
                Ok(_) if value.is_null() => {}
                Ok(key) => {
                    key.apply(&value, &mut settings)
                        .map_err(|cause| format!("at `{name}`, {cause}"))?;
                    sources.push((key, file.to_string()));
                }
                Err(cause) => self.ignored_keys.push(format!("{file}: {cause}")),
            }
        }
        self.settings = settings;
        self.sources.extend(sources);
        Ok(())
    }
}

/// A file's settings, with those of a group under dotted names such as `rules.retry`.
fn parse(bytes: &[u8]) -> Result<Vec<(String, Value)>, String> {
    // Plain JSON, the common case, never touches the slower and more forgiving parser.
    let value = serde_json::from_slice(bytes).or_else(|_| {
        crate::system::json_file::parse_forgivingly(&crate::engine::text::decode(bytes))
    })?;
    let Value::Object(layer) = value else { return Err("it must hold one JSON object".to_owned()) };
    let mut members = Vec::new();
    for (name, value) in layer {
        match (name.as_str(), value) {
            ("version" | "$schema", _) => {}
            ("rules" | "budget", Value::Object(group)) => {
                members.extend(group.into_iter().map(|(key, it)| (format!("{name}.{key}"), it)));
            }
            (_, value) => members.push((name, value)),
        }
    }
    Ok(members)
}
