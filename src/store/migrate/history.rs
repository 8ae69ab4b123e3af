//! A project's `history.json`.

use serde_json::Value;

pub fn history(_history: &mut Value) {}
