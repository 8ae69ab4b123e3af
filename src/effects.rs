//! Carries out what a decision asks for outside the state: parking, the logs and the `notify`
//! command.

use std::io;

use crate::engine::{Decision, Settings, words};
use crate::render::terminal::Dated;
use crate::store::Store;
use crate::system::spawn_detached;

/// One part's failure does not keep the others from happening, and is noted in the error log.
pub fn carry_out(store: &Store, session_id: &str, decision: &Decision, settings: &Settings) {
    let note = |what: &str, result: io::Result<()>| {
        if let Err(error) = result {
            store.note_error(&format!("cannot {what}: {error}"));
        }
    };
    if let Some(entry) = &decision.parked {
        note("park the session", store.park(session_id, &words::parking_reason(entry)));
    }
    note("write the incident log", store.log(decision.opened.iter().chain(&decision.updated)));
    decision.errors.iter().for_each(|error| store.note_error(error));
    let Some((program, args)) = settings.notify.split_first() else { return };
    for entry in decision.news() {
        let json = serde_json::to_string(&Dated::from(entry)).unwrap_or_default() + "\n";
        let started = spawn_detached(program, args, json.as_bytes());
        note(&format!("start the notify command `{program}`"), started.map(drop));
    }
}
