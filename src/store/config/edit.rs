//! Changes one setting in a config file, keeping the rest as the person wrote it.

use std::path::Path;

use anyhow::{Context, Result, bail};
use serde_json::Value;

use super::{CONFIG_VERSION, Config, Key};
use crate::json_file::{Dialect, JsonFile, input_value};
use crate::store::files;

/// `None` removes the setting. A `private` file is created for its owner alone.
pub fn set(path: &Path, key: Key, value: Option<&Value>, private: bool) -> Result<()> {
    let mut current = Config::default();
    current.add_file(path, true);
    current.sound()?;
    let file = JsonFile::open(path, Dialect::Commented)?;
    if file.value["version"].as_u64().is_some_and(|version| version > CONFIG_VERSION) {
        bail!("{} was written by a newer retry-breaker and is left as it is: upgrade this one", path.display());
    }
    if !file.exists() {
        if value.is_none() {
            return Ok(());
        }
        file.root().append("version", input_value(&CONFIG_VERSION.into()));
        if private {
            files::create(path, files::options().write(true))
                .with_context(|| format!("cannot create {}", path.display()))?;
        }
    }
    // A grouped key may also have been written by its dotted name.
    let (group, name) = key.place();
    let holder = || group.map_or_else(|| file.root(), |group| file.root().object_value_or_set(group));
    let nested = || group.and_then(|group| file.root().object_value(group)?.get(name));
    match (file.root().get(&key.name()).or_else(nested), value) {
        (Some(property), Some(value)) => property.set_value(input_value(value)),
        (Some(property), None) => property.remove(),
        (None, Some(value)) => drop(holder().append(name, input_value(value))),
        (None, None) => {}
    }
    file.save(&file.text())
}
