//! Turns what format 1 stored into format 2. Every old name and shape is known here, and nowhere
//! else. It works on JSON values, so that the engine's types are free to change.

mod history;
mod json;
mod ledger;
mod meter;
mod rules;
mod session;
mod side_files;

use serde_json::Value;

pub use history::history;
pub use meter::meter;
pub use session::session;
pub use side_files::remove as remove_side_files;

/// The format that this release writes.
pub const FORMAT: u32 = 2;

/// The only host of the first release, which therefore stored no host's name.
const FIRST_HOST: &str = "claude";

/// A line of the incident log, or the same inside a session or a history. It carries no version.
pub fn entry(entry: &mut Value) {
    json::default(entry, "host", FIRST_HOST);
}

/// What `install` noted of a settings file. It carries no version either.
pub fn install_note(note: &mut Value) {
    json::rename(note, "hollow", "empty");
}

/// The slash command's file as the first release wrote it, which `install` may replace.
pub const FIRST_SLASH_COMMAND: &str = "---
description: Show or change what retry-breaker is doing
argument-hint: \"[status | threshold N | mode M | off | on | dismiss | pause | resume]\"
disable-model-invocation: true
---
Tell the user that retry-breaker's hook did not answer this command, so it is not installed or not \
wired, and that `retry-breaker doctor` says which. Do nothing else.
";
