//! What was named or found and then not read, so that a command can say so.

use std::collections::BTreeMap;
use std::fmt::Display;

const MAX_NAMED: usize = 3;

/// The names of files, folders and sessions, by the cause.
#[derive(Default)]
pub struct LeftOut(BTreeMap<String, Vec<String>>);

impl LeftOut {
    pub fn add(&mut self, name: impl Display, cause: impl Display) {
        self.0.entry(cause.to_string()).or_default().push(name.to_string());
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A line for each cause.
    pub fn notes(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|(cause, names)| {
            let named = names[..names.len().min(MAX_NAMED)].join(", ");
            match names.len().saturating_sub(MAX_NAMED) {
                0 => format!("left out {named}: {cause}"),
                more => format!("left out {named} and {more} more: {cause}"),
            }
        })
    }
}
