//! What `uninstall` needs in order to give a settings file back as it was, byte for byte.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::json::items;
use crate::system::json_file::{Dialect, JsonFile, Spacing};

pub(super) const HOOKS: &str = "hooks";

/// What a wired file no longer shows of how it was before. It holds none of the person's settings.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct OriginalFile {
    missing: bool,
    /// The whole text, if the file had no settings in it.
    blank: Option<String>,
    /// The containers that were there and empty, as `/hooks` or `/hooks/EVENT`, with their insides.
    pub(super) empty: BTreeMap<String, String>,
    layout: Spacing,
}

impl OriginalFile {
    /// `original` is `None` when there was no file.
    pub fn of(original: Option<&str>) -> Self {
        let text = original.unwrap_or_default();
        let mut before = Self { missing: original.is_none(), ..Self::default() };
        let Ok(file) = JsonFile::parse(text, Dialect::Commented) else { return before };
        if text.chars().all(|c| c.is_whitespace() || "{}".contains(c)) {
            before.blank = original.map(str::to_owned);
        }
        if let Some(events) = file.value[HOOKS].as_object() {
            if events.is_empty() {
                before.empty.insert(format!("/{HOOKS}"), String::new());
            }
            for (event, _) in events.iter().filter(|(_, groups)| items(groups).is_empty()) {
                before.empty.insert(format!("/{HOOKS}/{event}"), String::new());
            }
        }
        before.layout = file.layout();
        before
    }

    /// The text of a file whose wiring is gone, or `None` if the file should go too.
    pub(super) fn restore(&self, file: &JsonFile) -> Option<String> {
        let is_empty = file
            .root()
            .children()
            .iter()
            .all(|node| node.is_token() || node.is_whitespace() || node.is_newline());
        match (is_empty, &self.blank) {
            (true, _) if self.missing => None,
            (true, Some(blank)) => Some(blank.clone()),
            _ => Some(file.text_in(&self.layout)),
        }
    }
}
