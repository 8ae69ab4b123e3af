//! `log`: past incidents, newest first.

use std::io::Write;

use anyhow::Result;

use super::since::Since;
use crate::engine::{Cause, Ending, Entry};
use crate::place::Place;
use crate::render::terminal::{BOLD, DIM, Dated, json_line, local_time, session_name};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    since: Since,
    /// Print one JSON object for each incident
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, place: &Place, out: &mut dyn Write) -> Result<()> {
    let mut entries = incidents(place)?;
    entries.retain(|entry| entry.at >= args.since.start(place.now));
    if args.json {
        return Ok(entries.iter().try_for_each(|entry| json_line(out, &Dated::from(entry)))?);
    }
    if entries.is_empty() {
        writeln!(out, "No incidents{}.", args.since.phrase())?;
    }
    for entry in &entries {
        writeln!(
            out,
            "{BOLD}{}  {}{BOLD:#}  {}  {}  {DIM}{}{DIM:#}",
            local_time(entry.at),
            entry.ended.name(),
            entry.kind(),
            entry.project,
            session_name(&entry.host, &entry.session_id)
        )?;
        writeln!(out, "  {}: {}", entry.label, entry.summary)?;
        if !entry.last_error.is_empty() {
            writeln!(out, "  last error: {}", entry.last_error)?;
        }
    }
    Ok(())
}

/// The log, brought up to date: it is not written each time a loop goes round, nor when one goes
/// idle.
pub fn incidents(place: &Place) -> Result<Vec<Entry>> {
    let store = place.store()?;
    let (mut entries, mut sessions) = (store.incidents(), std::collections::HashMap::new());
    let stuck_runs = store.stuck_runs();
    for entry in entries.iter_mut().filter(|entry| !matches!(entry.rule, Cause::Tripwire(_))) {
        let session = sessions
            .entry(entry.session_id.clone())
            .or_insert_with(|| store.session(&entry.session_id).read().unwrap_or_default());
        let mut live = session.alerts.iter().any(|alert| alert.id == entry.id);
        for each in &session.agents {
            if let Some(incident) =
                each.incident.as_ref().filter(|incident| incident.entry.id == entry.id)
            {
                (*entry, live) = (incident.entry.clone(), !each.is_idle(place.now));
            }
        }
        let wide =
            session.streaks(place.now).into_iter().filter(|streak| streak.entry.rule.is_wide());
        if let Some(open) = wide.chain(stuck_runs.clone()).find(|open| open.entry.id == entry.id) {
            (*entry, live) = (open.entry, true);
        }
        if !live && entry.ended == Ending::Open {
            entry.end(Ending::Lapsed);
        }
    }
    Ok(entries)
}
