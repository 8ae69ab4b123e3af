//! A project's `history.json`.

use serde_json::Value;

use super::json::each;
use super::rules;

pub fn history(history: &mut Value) {
    each(history, "circuit").into_iter().for_each(rules::circuit);
}
