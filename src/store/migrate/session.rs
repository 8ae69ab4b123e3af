//! A session's `state.json`, and the files that format 1 kept beside it.

use std::io;
use std::path::Path;

use serde_json::{Value, json};

use super::json::{default, each};
use super::{FIRST_HOST, entry, ledger, rules};
use crate::store::files;

/// Only reads `folder`, since the session may not be locked.
pub fn session(session: &mut Value, folder: &Path) {
    default(session, "client", json!({"host": FIRST_HOST, "agent": "Claude"}));
    each(session, "alerts/*").into_iter().for_each(entry);
    each(session, "loops/*").into_iter().for_each(agent);
    rules::session(session);
    if let Ok(Some(lines)) = files::read(&folder.join(ledger::FILE)) {
        session["record"] = json!(ledger::record(&lines));
    }
}

fn agent(agent: &mut Value) {
    each(agent, "incident/entry").into_iter().for_each(entry);
}

/// Called once format 2 has been saved, which holds what these files held.
pub fn remove_side_files(folder: &Path) -> io::Result<()> {
    files::remove(&folder.join(ledger::FILE))?;
    files::remove(&folder.join("state.spare"))
}
