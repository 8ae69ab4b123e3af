//! Changes one setting in a config file, keeping the rest as the person wrote it.

use std::path::Path;

use anyhow::{Context, Result, bail};
use serde_json::Value;

use super::{CONFIG_VERSION, Config, Key};
use crate::store::files;
use crate::system::json_file::{Dialect, JsonFile, input_value, properties_named};
use crate::system::user_file::UserFile;

/// `None` removes the setting. A `private` file is created for its owner alone.
pub fn set(path: &Path, key: Key, value: Option<&Value>, private: bool) -> Result<()> {
    let mut current = Config::default();
    current.add_file(path, true);
    current.sound()?;
    let saved = UserFile::open(path)?;
    let file = JsonFile::read(&saved, Dialect::Commented).with_context(|| saved.left_alone())?;
    if file.value["version"].as_u64().is_some_and(|version| version > CONFIG_VERSION) {
        bail!(
            "{} was written by a newer retry-breaker and is left as it is: upgrade this one",
            path.display()
        );
    }
    if saved.text.is_none() {
        if value.is_none() {
            return Ok(());
        }
        file.root().append("version", CONFIG_VERSION.into());
        if private {
            files::create(path, files::options().write(true))
                .with_context(|| format!("cannot create {}", path.display()))?;
        }
    }
    // A key may stand twice, and a grouped one also by its dotted name. Only one may remain.
    let (group, name) = key.place();
    let mut found = properties_named(&file.root(), &key.name());
    if let Some(group) = group.and_then(|group| file.root().object_value(group)) {
        found.extend(properties_named(&group, name));
    }
    if let Some(value) = value {
        let holder =
            || group.map_or_else(|| file.root(), |group| file.root().object_value_or_set(group));
        match found.pop() {
            Some(last) => last.set_value(input_value(value)),
            None => drop(holder().append(name, input_value(value))),
        }
    }
    found.into_iter().for_each(|property| property.remove());
    saved.save(&file.text())
}
