//! The files that format 1 kept beside a session's state, and whose contents are now inside it.

use std::fs;
use std::io;
use std::path::Path;

use serde_json::{Value, json};

use super::json::set;
use super::ledger;
use crate::store::files;

/// Its existence meant that the session reports the ends of messages. It held a file of outcomes
/// for each agent.
const WAITING: &str = "waiting";
/// The first release left outcomes in their file, and ended those that it had judged with this.
const JUDGED: &str = "judged";
const NOTICES: &str = "notices.jsonl";

fn lines(path: &Path) -> Vec<Value> {
    files::parse_lines(&files::read(path).ok().flatten().unwrap_or_default()).collect()
}

pub fn take_in(session: &mut Value, folder: &Path) {
    if let Ok(Some(lines)) = files::read(&folder.join(ledger::FILE)) {
        set(session, "record", json!(ledger::record(&lines)));
    }
    let waiting = waiting(session, &folder.join(WAITING));
    set(session, "waiting", waiting);
    let notices = lines(&folder.join(NOTICES));
    let queue = |reader: &str| {
        let mut texts = Vec::new();
        for text in notices.iter().filter_map(|notice| notice[reader].as_array()).flatten() {
            if !texts.contains(&text) {
                texts.push(text);
            }
        }
        json!({"texts": texts})
    };
    set(session, "notices", json!({"person": queue("person"), "model": queue("model")}));
}

fn waiting(session: &Value, folder: &Path) -> Value {
    let agents = session["loops"].as_array().into_iter().flatten();
    let known: Vec<&str> = agents.filter_map(|agent| agent["agent_id"].as_str()).collect();
    let mut calls = Vec::new();
    for file in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = file.file_name().to_string_lossy().into_owned();
        // An id that was not plain stands as its hash in the file's name.
        let agent_id = name.trim_end_matches(".jsonl").strip_prefix("agent-").map(|name| {
            known.iter().copied().find(|id| files::name_for(id) == name).unwrap_or(name)
        });
        let lines = lines(&file.path());
        let unjudged = lines.rsplit(|line| line == JUDGED).next().unwrap_or_default();
        calls.extend(
            unjudged.iter().filter(|line| line.is_object()).map(|call| json!([agent_id, call])),
        );
    }
    json!({"batched": folder.exists(), "calls": calls})
}

/// Called once format 2 has been saved.
pub fn remove(folder: &Path) -> io::Result<()> {
    for name in ["state.spare", NOTICES, ledger::FILE] {
        files::remove(&folder.join(name))?;
    }
    match fs::remove_dir_all(folder.join(WAITING)) {
        Err(error) if files::is_absent(&error) => Ok(()),
        removed => removed,
    }
}
