//! One session's loops and pause as rows, for the status line and for the band above the prompt.

use std::cmp::Reverse;

use serde::Serialize;

use crate::engine::call::Hash;
use crate::engine::rules::Rule;
use crate::engine::text::clip;
use crate::engine::{Cause, Entry};
use crate::place::Place;
use crate::store::pause::{Pause, Scope};

const MAX_LOOP_ROWS: usize = 3;
/// Leaves room for the count, even in a narrow terminal.
const CALL_WIDTH: usize = 60;

#[derive(Debug, Serialize)]
pub struct Band {
    pub rows: Vec<Row>,
    /// Every open loop, with or without a row, so that each can be announced once.
    loops: Vec<OpenLoop>,
    parked: bool,
    /// There is an incident to make a card from.
    can_start_afresh: bool,
}

#[derive(Debug, Serialize)]
pub struct Row {
    pub kind: RowKind,
    pub text: String,
    button: Option<Button>,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum RowKind {
    Pause,
    Loop,
    More,
}

#[derive(Debug, Serialize)]
struct Button {
    label: &'static str,
    /// A press is the same as typing this after `/retry-breaker`.
    words: String,
}

#[derive(Debug, Serialize)]
struct OpenLoop {
    id: Hash,
    agent_id: Option<String>,
    text: String,
}

impl Band {
    pub fn of(session_id: &str, place: &Place, pause: Option<&Pause>) -> Self {
        let open = open_loops(session_id, place);
        let mut rows = Vec::from_iter(pause.map(|pause| pause_row(pause, &open)));
        rows.extend(open.iter().take(MAX_LOOP_ROWS).map(loop_row));
        if open.len() > MAX_LOOP_ROWS {
            let text = format!("+{} more", open.len() - MAX_LOOP_ROWS);
            rows.push(Row { kind: RowKind::More, text, button: None });
        }
        let listed = |entry: &Entry| OpenLoop {
            id: entry.id,
            agent_id: entry.agent_id.clone(),
            text: format!("{}: {}", entry.label, entry.summary),
        };
        let parked = place.store.as_ref().is_ok_and(|store| store.parked(session_id).is_some());
        Self {
            rows,
            loops: open.iter().map(listed).collect(),
            parked,
            can_start_afresh: parked || !open.is_empty(),
        }
    }
}

/// The newest first.
fn open_loops(session_id: &str, place: &Place) -> Vec<Entry> {
    let files = place.store.as_ref().ok().map(|store| store.session(session_id));
    let session =
        files.filter(|files| files.is_notable()).and_then(|files| files.read()).unwrap_or_default();
    let stuck_runs = place.history().circuit.incident().map(|incident| incident.as_streak());
    let mut open: Vec<Entry> = session
        .streaks(place.now)
        .into_iter()
        .chain(stuck_runs.filter(|streak| streak.entry.session_id == session_id))
        .filter(|streak| streak.open && !streak.dismissed)
        .map(|streak| streak.entry)
        .collect();
    open.sort_by_key(|entry| Reverse(entry.at));
    open
}

/// What matters most comes first, since the row may be cut.
fn pause_row(pause: &Pause, open: &[Entry]) -> Row {
    let text = match (&pause.scope, pause.reason.as_str()) {
        (Scope::Session(_), _) if !open.is_empty() => {
            "[PAUSED] session parked until /retry-breaker resume".to_owned()
        }
        (Scope::Session(_), reason) => {
            format!("[PAUSED] session parked until /retry-breaker resume: {reason}")
        }
        (_, "") => format!("[PAUSED] by {}", pause.shown_path()),
        (_, reason) => format!("[PAUSED] {reason} ({})", pause.shown_path()),
    };
    let (label, words) = match pause.scope {
        Scope::Global => ("Resume all projects", "resume --global"),
        Scope::Project | Scope::Session(_) => ("Resume", "resume"),
    };
    Row { kind: RowKind::Pause, text, button: Some(Button { label, words: words.to_owned() }) }
}

fn loop_row(entry: &Entry) -> Row {
    let (verb, error) = match entry.rule {
        Cause::Loop(Rule::Oscillation) if entry.last_error.is_empty() => {
            ("flipped back", String::new())
        }
        _ if entry.last_error.is_empty() => ("repeated", String::new()),
        _ => ("failed", format!(" (last error: {})", entry.last_error)),
    };
    let call = clip(entry.call.clone(), CALL_WIDTH);
    let what = if entry.rule.is_wide() {
        entry.summary.clone()
    } else {
        format!("{call} {verb} {}×", entry.count)
    };
    let words = format!("dismiss --incident {}", entry.id.number());
    Row {
        kind: RowKind::Loop,
        text: format!("[LOOP] {}: {what}{error}", entry.label),
        button: Some(Button { label: "Dismiss", words }),
    }
}
