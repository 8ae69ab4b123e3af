//! Carries out a decision outside the session's state: parking, the log and notifications.

use crate::engine::text::shown;
use crate::engine::{Decision, Entry, Settings, words};
use crate::render::terminal::Dated;
use crate::store::Store;

const NOTIFICATION_WIDTH: usize = 160;

/// One step's failure does not keep the others from happening, and is noted in the error log.
pub fn carry_out(store: &Store, session_id: &str, decision: &Decision, settings: &Settings) {
    let note = |what: &str, result: std::io::Result<()>| {
        result.unwrap_or_else(|error| store.note_error(&format!("cannot {what}: {error}")))
    };
    if let Some(entry) = &decision.parked {
        note("park the session", store.park(session_id, &words::parking_reason(entry)));
    }
    note("write the incident log", store.log(decision.opened.iter().chain(&decision.updated)));
    if let Some((program, args)) = settings.notify.split_first() {
        for entry in news(decision) {
            let json = serde_json::to_string(&Dated::from(entry)).unwrap_or_default() + "\n";
            note(
                &format!("start the notify command `{program}`"),
                crate::system::spawn_detached(program, args, json.as_bytes()).map(drop),
            );
        }
    }
}

/// The incidents that opened, and one that parked the session later on.
fn news(decision: &Decision) -> impl Iterator<Item = &Entry> {
    let parked = decision
        .parked
        .iter()
        .filter(|parked| decision.opened.iter().all(|opened| opened.id != parked.id));
    decision.opened.iter().chain(parked)
}

pub fn terminal_notification(decision: &Decision) -> Option<String> {
    let (entry, parked) =
        (news(decision).last()?, if decision.parked.is_some() { "parked: " } else { "" });
    Some(notification(&format!("{parked}{}: {}", entry.label, entry.summary)))
}

/// Terminals that know both sequences would show both, so one is chosen.
pub fn notification(text: &str) -> String {
    let text = shown(text, NOTIFICATION_WIDTH).replace(';', ",");
    let term = std::env::var("TERM").unwrap_or_default();
    if std::env::var_os("VTE_VERSION").is_some()
        || term.starts_with("rxvt")
        || term.starts_with("foot")
    {
        format!("\x1b]777;notify;retry-breaker;{text}\x07")
    } else {
        format!("\x1b]9;{}\x07", words::signed(&text))
    }
}
