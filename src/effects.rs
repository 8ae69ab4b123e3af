//! Carries out what a decision asks for outside the state: parking, the logs and the `notify`
//! command. Errors go to the error log.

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

/// For the commands that a client starts, which must not disturb its session.
pub fn exit_on_panic() {
    crate::system::signals::survive_file_size_limit();
    std::panic::set_hook(Box::new(|panic| {
        note_error(&format!("a bug, which is worth reporting: {panic}"));
        std::process::exit(0);
    }));
}

pub fn note_error(message: &str) {
    if let Ok(store) = Store::locate() {
        store.note_error(message);
    }
}
