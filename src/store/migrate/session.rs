//! A session's `state.json`.

use std::path::Path;

use serde_json::{Value, json};

use super::json::{default, each, rename};
use super::{FIRST_HOST, entry, rules, side_files};

/// Only reads `folder`, since the session may not be locked.
pub fn session(session: &mut Value, folder: &Path) {
    default(session, "client", json!({"host": FIRST_HOST, "agent": "Claude"}));
    each(session, "alerts/*").into_iter().for_each(entry);
    each(session, "loops/*").into_iter().for_each(agent);
    rules::session(session);
    side_files::take_in(session, folder);
    for calls in ["waiting/calls/*/1", "loops/*/unanswered/*/call"] {
        each(session, calls).into_iter().for_each(call);
    }
    rename(session, "loops", "agents");
}

fn agent(agent: &mut Value) {
    each(agent, "incident/entry").into_iter().for_each(entry);
}

fn call(call: &mut Value) {
    rename(call, "venue", "target");
    if let Some(moves) = call.get_mut("moves").and_then(Value::as_array_mut) {
        let dropped = ["delete-suite", "no-verify", "recursive-delete", "edit-settings"];
        moves.retain(|made| !dropped.iter().any(|name| made == name));
    }
    let changes =
        [("failed_change", "failed"), ("housekeeping", "housekeeping"), ("probes", "probe")];
    if let Some((_, change)) = changes.iter().find(|(flag, _)| call[flag] == true) {
        call["change"] = Value::from(*change);
    }
}
