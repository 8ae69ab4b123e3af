//! The table of sessions that `watch` shows.

use std::io::{Result, Write};

use anstyle::Style;

use super::terminal::{BOLD, DIM, GREEN, RED, YELLOW, fit, local_time, short_id, table};
use crate::engine::Mark;
use crate::engine::text::file_name;
use crate::engine::units::{show_count, show_duration};
use crate::host;
use crate::views::overview::watch::{SessionState, WatchedSession};

const HEADINGS: [&str; 8] =
    ["PROJECT", "SESSION", "AGENT", "STATE", "IDLE", "TOKENS", "LATEST CALLS", "HOST"];
const NAME_COLUMNS: usize = 24;
/// The headings, the legend, a blank line and the cursor.
const FRAME_LINES: usize = 4;

pub fn plain(out: &mut dyn Write, sessions: &[WatchedSession]) -> Result<()> {
    if sessions.is_empty() {
        return writeln!(out, "No sessions.");
    }
    writeln!(out, "{}", lines(sessions).join("\n"))
}

/// A dated line for each session whose state has changed.
pub fn changes(out: &mut dyn Write, sessions: &[WatchedSession], now: u64) -> Result<()> {
    for (watched, line) in sessions.iter().zip(&lines(sessions)[1..]) {
        if watched.changed {
            writeln!(out, "{}  {line}", local_time(now))?;
        }
    }
    Ok(())
}

/// As much as fits the terminal, in colour.
pub fn screen(out: &mut dyn Write, sessions: &[WatchedSession]) -> Result<()> {
    let (width, height) = terminal_size::terminal_size()
        .map_or((100, 40), |(width, height)| (width.0.into(), usize::from(height.0)));
    let lines = lines(sessions);
    writeln!(out, "{BOLD}{}{BOLD:#}", fit(&lines[0], width))?;
    for (watched, line) in sessions.iter().zip(&lines[1..]).take(height.saturating_sub(FRAME_LINES))
    {
        let style = match watched.state {
            SessionState::Stalled | SessionState::Parked => RED,
            SessionState::Looping => YELLOW,
            SessionState::Working => GREEN,
            SessionState::Waiting => Style::new(),
            SessionState::Gone => DIM,
        };
        writeln!(out, "{style}{}{style:#}", fit(line, width))?;
    }
    writeln!(out, "\n{DIM}{}{DIM:#}", fit(&format!("{}    Ctrl-C quits", Mark::LEGEND), width))
}

/// "Claude in shop is looping".
pub fn headline(watched: &WatchedSession) -> String {
    let project = fit(file_name(&watched.session.project), NAME_COLUMNS);
    format!("{} in {project} is {}", fit(&watched.agent, NAME_COLUMNS), watched.state.name())
}

/// The headings, and then a line for each session.
fn lines(sessions: &[WatchedSession]) -> Vec<String> {
    let mut rows = vec![HEADINGS.map(str::to_owned).to_vec()];
    rows.extend(sessions.iter().map(|watched| {
        let session = &watched.session;
        vec![
            fit(file_name(&session.project), NAME_COLUMNS),
            short_id(&session.id),
            fit(&watched.agent, NAME_COLUMNS),
            watched.state.name(),
            show_duration(watched.idle),
            show_count(watched.tokens),
            session.strip.clone(),
            host::stored(&session.client.host).id().to_owned(),
        ]
    }));
    table(&rows)
}
