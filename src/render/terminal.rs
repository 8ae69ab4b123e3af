//! Terminal output that the commands share.

use std::io::{self, IsTerminal, Write};

use anstyle::{AnsiColor, Style};
use serde::Serialize;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::engine::Entry;
use crate::engine::text::safe;
use crate::engine::units::timestamp;
use crate::host;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();

pub fn complain(message: &str) {
    let _ = writeln!(io::stderr(), "retry-breaker: {}", safe(message));
}

pub fn json_line(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    writeln!(out, "{}", serde_json::to_string(value)?)
}

/// An incident for other programs: the log's fields, and its time in RFC 3339.
#[derive(Serialize)]
pub struct Dated<'a> {
    /// Recorded hook events carry no time.
    pub time: Option<String>,
    #[serde(flatten)]
    pub entry: &'a Entry,
}

impl<'a> From<&'a Entry> for Dated<'a> {
    fn from(entry: &'a Entry) -> Self {
        let time = if entry.at > 0 { Some(timestamp(entry.at).to_string()) } else { None };
        Self { time, entry }
    }
}

pub fn local_time(seconds: u64) -> String {
    timestamp(seconds)
        .to_zoned_datetime(jiff::tz::TimeZone::system())
        .strftime("%Y-%m-%d %H:%M")
        .to_string()
}

/// Enough of a session's id to name it in a command.
pub fn short_id(id: &str) -> String {
    crate::engine::shown_id(id).chars().take(if id.len() == 36 { 8 } else { 24 }).collect()
}

/// `session 825fa5f7`, after its host's name unless that is the default one.
pub fn session_name(host: &str, id: &str) -> String {
    let host = Some(host::stored(host)).filter(|host| !host.product().is_default);
    let prefix = host.map(|host| format!("{} ", host.name())).unwrap_or_default();
    format!("{prefix}session {}", short_id(id))
}

pub fn path(path: &std::path::Path) -> String {
    // A line break in a name could pass for a line of ours.
    safe(&path.to_string_lossy()).replace('\n', "\\n")
}

/// The width that `COLUMNS` gives.
pub fn asked_columns() -> Option<usize> {
    std::env::var("COLUMNS").ok()?.parse().ok().filter(|columns| *columns > 0)
}

/// Lines are not cut for a file or a pipe, unless `COLUMNS` asks for it.
pub fn columns() -> usize {
    let measured = terminal_size::terminal_size().filter(|_| io::stdout().is_terminal());
    asked_columns().or(measured.map(|(width, _)| width.0.into())).unwrap_or(usize::MAX)
}

/// The terminal's height, or what `LINES` gives, or else that of a usual window.
pub fn rows() -> usize {
    const USUAL_ROWS: usize = 40;
    let asked = std::env::var("LINES").ok().and_then(|rows| rows.parse().ok());
    let measured = terminal_size::terminal_size().filter(|_| io::stdout().is_terminal());
    asked.or(measured.map(|(_, height)| height.0.into())).unwrap_or(USUAL_ROWS)
}

/// Cuts a line to a width in terminal cells.
pub fn fit(text: &str, columns: usize) -> String {
    if text.width() <= columns {
        return text.to_owned();
    }
    let mut used = 0;
    let fits = |c: &char| {
        // A variation selector widens the symbol before it.
        used += if *c == '\u{fe0f}' { 1 } else { c.width().unwrap_or(0) };
        used < columns
    };
    let kept: String = text.chars().take_while(fits).collect();
    if columns > 0 { kept + "…" } else { kept }
}

/// Pads the cells so that the columns line up.
pub fn table(rows: &[Vec<String>]) -> Vec<String> {
    let width = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.width()).max().unwrap_or(0)
    };
    let widths: Vec<usize> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    let line = |row: &Vec<String>| {
        row.iter()
            .zip(&widths)
            .map(|(cell, width)| format!("{cell}{}", " ".repeat(width + 2 - cell.width())))
            .collect::<String>()
    };
    rows.iter().map(|row| line(row).trim_end().to_owned()).collect()
}
