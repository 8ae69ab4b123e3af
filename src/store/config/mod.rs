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
        if let Err(cause) = layer.and_then(|layer| self.add_layer(&layer, path, trusted)) {
            self.faults.push(format!(
                "{} is not usable: {cause}. Correct the file or delete it",
                path.display()
            ));
        }
        true
    }

    fn add_layer(
        &mut self,
        layer: &serde_json::Map<String, Value>,
        path: &Path,
        trusted: bool,
    ) -> Result<(), String> {
        let (mut settings, mut sources) = (self.settings.clone(), Vec::new());
        for (name, value) in
            layer.iter().filter(|(name, _)| *name != "version" && *name != "$schema")
        {
            let members: Vec<(String, &Value)> =
                match value.as_object().filter(|_| name == "rules" || name == "budget") {
                    Some(group) => group
                        .iter()
                        .map(|(member, value)| (format!("{name}.{member}"), value))
                        .collect(),
                    None => vec![(name.clone(), value)],
                };
            for (name, value) in members {
                match Key::named(&name) {
                    Ok(Key::Notify) if !trusted => self.ignored_keys.push(format!(
                        "{}: notify is ignored, as only the user's config may name a program",
                        path.display()
                    )),
                    Ok(_) if value.is_null() => {}
                    Ok(key) => {
                        key.apply(value, &mut settings)
                            .map_err(|cause| format!("at `{name}`, {cause}"))?;
                        sources.push((key, path.display().to_string()));
                    }
                    Err(cause) => self.ignored_keys.push(format!("{}: {cause}", path.display())),
                }
            }
        }
        self.settings = settings;
        self.sources.extend(sources);
        Ok(())
    }
}

fn parse(bytes: &[u8]) -> Result<serde_json::Map<String, Value>, String> {
    // Plain JSON, the common case, never touches the slower and more forgiving parser.
    let value = serde_json::from_slice(bytes).or_else(|_| {
        crate::system::json_file::parse_forgivingly(&crate::engine::text::decode(bytes))
    })?;
    match value {
        Value::Object(layer) => Ok(layer),
        _ => Err("it must hold one JSON object".to_owned()),
    }
}
