//! `statusline`: this session's loops, for Claude Code's status line.

use std::io::{self, Write};
use std::process::Stdio;

use super::Exit;
use super::hook;
use super::output::{RED, YELLOW, fit};
use super::place::Place;
use crate::breaker::{Cause, Entry};
use crate::detect::Rule;
use crate::hook::Location;
use crate::host::{self, intake};
use crate::store::pause::{Pause, Scope};

const MAX_ROWS: usize = 3;

#[derive(Default, clap::Args)]
pub struct Args {
    /// Show this shell command's output below
    #[arg(long, value_name = "COMMAND", allow_hyphen_values = true)]
    then: Option<String>,
    /// Show the status line of the user's or project's settings below
    #[arg(long)]
    inherit: bool,
}

/// The forms that `install` writes, without the cost of building the whole command line's grammar.
pub fn quickly(arguments: &[std::ffi::OsString]) -> Option<Exit> {
    run(&match arguments {
        [] => Args::default(),
        [flag] if flag == "--inherit" => Args { then: None, inherit: true },
        [flag, command] if flag == "--then" => {
            Args { then: Some(command.to_str()?.to_owned()), inherit: false }
        }
        _ => return None,
    });
    Some(Exit::FINE)
}

pub fn run(args: &Args) {
    hook::exit_quietly_on_panic();
    let input = intake::read(io::stdin().lock()).map(|input| input.bytes).unwrap_or_default();
    let json = intake::repair(&input);
    let status = host::DEFAULT.decode(&json).unwrap_or_default();
    let location = Location::of(host::DEFAULT, &status);
    let place = &location.place;
    let rows = rows(&status.session_id, place, location.pause(&status.session_id));
    let _ = io::stdout().write_all(rows.as_bytes());

    let wiring = crate::host::DEFAULT.wiring();
    let inherited =
        || args.inherit.then(|| wiring.inherited_status_line(&place.project.start)).flatten();
    if let Some(mut below) = args
        .then
        .clone()
        .or_else(inherited)
        .and_then(|line| wiring.shell(&line).stdin(Stdio::piped()).spawn().ok())
    {
        let _ = below.stdin.take().map(|mut stdin| stdin.write_all(&input));
        let _ = below.wait();
    }
}

fn rows(session_id: &str, place: &Place, pause: Option<Pause>) -> String {
    let files = place.store.as_ref().ok().map(|store| store.session(session_id));
    let session =
        files.filter(|files| files.is_notable()).and_then(|files| files.read()).unwrap_or_default();
    let streaks = session.streaks(place.now);
    let open: Vec<&Entry> = streaks
        .iter()
        .filter(|streak| streak.open && !streak.dismissed)
        .map(|streak| &streak.entry)
        .collect();

    let mut rows: Vec<_> =
        pause.iter().map(|pause| (RED, pause_row(pause, !open.is_empty()))).collect();
    rows.extend(open.iter().take(MAX_ROWS).map(|entry| (YELLOW, row(entry))));
    rows.extend(
        (open.len() > MAX_ROWS).then(|| (YELLOW, format!("+{} more", open.len() - MAX_ROWS))),
    );
    if rows.is_empty() {
        return String::new();
    }
    let columns = std::env::var("COLUMNS")
        .ok()
        .and_then(|columns| columns.parse().ok())
        .filter(|columns| *columns > 0)
        .unwrap_or(usize::MAX);
    let coloured = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    rows.iter()
        .map(|(style, text)| {
            if coloured {
                format!("{style}{}{style:#}\n", fit(text, columns))
            } else {
                fit(text, columns) + "\n"
            }
        })
        .collect()
}

/// What matters most comes first, since the row may be cut.
fn pause_row(pause: &Pause, loops_follow: bool) -> String {
    match (&pause.scope, pause.reason.as_str()) {
        (Scope::Session(_), _) if loops_follow => {
            "[PAUSED] session parked until /retry-breaker resume".to_owned()
        }
        (Scope::Session(_), reason) => {
            format!("[PAUSED] session parked until /retry-breaker resume: {reason}")
        }
        (_, "") => format!("[PAUSED] by {}", pause.shown_path()),
        (_, reason) => format!("[PAUSED] {reason} ({})", pause.shown_path()),
    }
}

fn row(entry: &Entry) -> String {
    let (verb, error) = match entry.rule {
        Cause::Loop(Rule::Oscillation) if entry.last_error.is_empty() => {
            ("flipped back", String::new())
        }
        _ if entry.last_error.is_empty() => ("repeated", String::new()),
        _ => ("failed", format!(" (last error: {})", entry.last_error)),
    };
    format!(
        "[LOOP] {}: {} {verb} {}×{error}",
        entry.label,
        crate::text::clip(entry.call.clone(), 60),
        entry.count
    )
}
