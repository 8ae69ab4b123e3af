//! One session's loops and pause as rows, for the status line and for the band above the prompt.

use std::cmp::Reverse;

use anstyle::Style;
use serde::Serialize;

use super::terminal::{RED, YELLOW, fit};
use crate::engine::LiveStreak;
use crate::engine::call::Hash;
use crate::store::pause::{Pause, Scope};
use crate::views::overview::Overview;

const MAX_LOOP_ROWS: usize = 3;

#[derive(Serialize)]
pub struct Band {
    rows: Vec<BandRow>,
    /// Every open loop, with or without a row, so that each can be announced once.
    loops: Vec<OpenLoop>,
    parked: bool,
    /// There is an incident to make a card from.
    can_start_afresh: bool,
}

#[derive(Serialize)]
struct BandRow {
    kind: RowKind,
    text: String,
    button: Option<Button>,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum RowKind {
    Pause,
    Loop,
    More,
}

#[derive(Serialize)]
struct Button {
    label: &'static str,
    /// A press is the same as typing this after `/retry-breaker`.
    words: String,
}

#[derive(Serialize)]
struct OpenLoop {
    id: Hash,
    agent_id: Option<String>,
    text: String,
}

impl Band {
    /// Only the overview's first pause gets a row.
    pub fn of(overview: &Overview) -> Self {
        let mut open: Vec<&LiveStreak> = overview.open_loops().collect();
        open.sort_by_key(|streak| Reverse(streak.entry.at));
        let pause = overview.pauses.first().map(|pause| pause_row(pause, !open.is_empty()));
        let mut rows = Vec::from_iter(pause);
        rows.extend(open.iter().take(MAX_LOOP_ROWS).map(|streak| loop_row(streak)));
        if open.len() > MAX_LOOP_ROWS {
            let text = format!("+{} more", open.len() - MAX_LOOP_ROWS);
            rows.push(BandRow { kind: RowKind::More, text, button: None });
        }
        let loops = open.iter().map(|LiveStreak { entry, .. }| OpenLoop {
            id: entry.id,
            agent_id: entry.agent_id.clone(),
            text: format!("{}: {}", entry.label, entry.summary),
        });
        let parked = overview.is_parked();
        Self { rows, loops: loops.collect(), parked, can_start_afresh: parked || !open.is_empty() }
    }

    pub fn status_line(&self, columns: usize, coloured: bool) -> String {
        let line = |row: &BandRow| {
            let style = match row.kind {
                _ if !coloured => Style::new(),
                RowKind::Pause => RED,
                RowKind::Loop | RowKind::More => YELLOW,
            };
            format!("{style}{}{style:#}\n", fit(&row.text, columns))
        };
        self.rows.iter().map(line).collect()
    }
}

/// What matters most comes first, since the row may be cut.
fn pause_row(pause: &Pause, loops_follow: bool) -> BandRow {
    let text = match (&pause.scope, pause.reason.as_str()) {
        (Scope::Session(_), _) if loops_follow => {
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
    BandRow { kind: RowKind::Pause, text, button: Some(Button { label, words: words.to_owned() }) }
}

fn loop_row(streak: &LiveStreak) -> BandRow {
    let entry = &streak.entry;
    let mut text = format!("[LOOP] {}: {}", entry.label, streak.brief);
    if !entry.last_error.is_empty() {
        text += &format!(" (last error: {})", entry.last_error);
    }
    let words = format!("dismiss --incident {}", entry.id.number());
    BandRow { kind: RowKind::Loop, text, button: Some(Button { label: "Dismiss", words }) }
}
